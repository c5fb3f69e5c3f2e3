#!/usr/bin/env python3
"""Measures every math function through `lanewright run`, against the bounds of the OpenCL C specification."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from accuracy_cases import CASES, Case
from accuracy_inputs import Array, Real, arguments, every_half, partners
from accuracy_screen import block_starts, screen_source

KERNEL = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void measure(global const {real} *xs, global const {second} *ys, global {real} *results) {{
    size_t i = get_global_id(0);
    {real} x = xs[i], other;
    {second} y = ys[i];
    int whole;
    results[i] = {expression};
}}
"""
C_TYPES = {"float16": "half", "float32": "float", "float64": "double", "int32": "int"}

# Runs a kernel's source with build options on two arrays, and gives its results.
Runner = Callable[[str, list[str], Array, Array], Array]
# The arguments `x` and `y` to measure a case on: one pair of arrays for each type.
Trials = Callable[[Case], Iterator[tuple[Array, Array]]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the path of the lanewright command")
    parser.add_argument("functions", nargs="*", help="measure only these")
    parser.add_argument("--samples", type=int, default=20_000, help="for each kind of input (default: %(default)s)")
    parser.add_argument("--exhaustive", action="store_true", help="take every half and every float as `x`")
    options = parser.parse_args()
    if unknown := set(options.functions) - {case.function for case in CASES}:
        parser.error(f"no such function: {', '.join(sorted(unknown))}")
    if np.finfo(np.longdouble).nmant < 63:
        parser.error("the references need a long double of at least 64 bits of precision")

    cases = [case for case in CASES if not options.functions or case.function in options.functions]
    run = partial(run_command, options.command)
    trials = partial(exhaustive, run=run) if options.exhaustive else sampled
    with np.errstate(all="ignore"):
        return report(cases, partial(trials, samples=options.samples), run)


def run_command(command: str, source: str, options: list[str], x: Array, y: Array) -> Array:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "measure.cl").write_text(source)
        launch = [command, "run", str(folder / "measure.cl"), *options, "--global", str(len(x))]
        for parameter, values in ("xs", x), ("ys", y):
            np.save(folder / parameter, values)
            launch += ["--arg", f"{parameter}={folder / parameter}.npy"]
        launch += ["--arg", f"results=zeros:{len(x)}", "--save", f"results={folder / 'results.npy'}"]
        subprocess.run(launch, check=True, stdout=subprocess.DEVNULL)
        return np.load(folder / "results.npy")


def sampled(case: Case, samples: int) -> Iterator[tuple[Array, Array]]:
    for real in case.types:
        x, y = drawn(case, real, samples)
        if real == np.float16:
            more = every_half()[:: case.cost]
            x, y = np.concatenate([x, more]), np.concatenate([y, partners(y, len(more))])
        yield x, y


def exhaustive(case: Case, samples: int, run: Runner) -> Iterator[tuple[Array, Array]]:
    if np.float16 in case.types:
        yield every_half(), partners(drawn(case, np.float16, samples)[1], len(every_half()))
    if np.float32 in case.types and case.screened:
        starts = block_starts()[case.accepts(block_starts())]
        y = partners(drawn(case, np.float32, samples)[1], len(starts))
        x = run(screen_source(case.expression, C_TYPES[y.dtype.name], case.ceiling), [], starts, y)
        yield x, y
        # A wrong double would draw the screen away from a wrong float in the same block.
        if np.float64 in case.types:
            yield x.astype(np.float64), y.astype(np.float64) if y.dtype == np.float32 else y


def drawn(case: Case, real: Real, samples: int) -> tuple[Array, Array]:
    # The halves are so few that each is tried anyway.
    return arguments(case.inputs, real, max(1, samples // case.cost // (10 if real == np.float16 else 1)))


def report(cases: list[Case], trials: Trials, run: Runner) -> int:
    """Prints a line for each case and type, and gives the exit status."""
    outcomes = []

    def note(case: Case, real: str, passed: bool, details: str) -> None:
        print(f"{'ok' if passed else 'FAIL':4} {real:6} {case.label:22} {details}", flush=True)
        outcomes.append(passed)

    for case in cases:
        try:
            for x, y in trials(case):
                kept = case.accepts(x)
                note(case, C_TYPES[x.dtype.name], *measure(case, x[kept], y[kept], run))
        except subprocess.CalledProcessError as error:
            note(case, "", False, f"the command ended with status {error.returncode}")
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) else 1


def measure(case: Case, x: Array, y: Array, run: Runner) -> tuple[bool, str]:
    source = KERNEL.format(real=C_TYPES[x.dtype.name], second=C_TYPES[y.dtype.name], expression=case.expression)
    results = run(source, list(case.options), x, y)
    exact = case.exact(x, y)
    errors = ulp_errors(results, exact, case.prescribed(x, y, exact))
    errors[np.abs(results) > case.ceiling] = np.inf
    bounds = np.broadcast_to(case.bounds(x, exact), errors.shape)

    worst = int(np.argmax(errors / np.maximum(bounds, 0.25)))
    passed = bool(np.all(errors <= bounds))
    details = f"{float(errors[worst]):7.2f} of {float(bounds[worst]):.4g} ULP"
    if not passed:
        details += f" at x={x[worst]!s}, y={y[worst]!s}: {results[worst]!s} instead of {exact[worst]!s}"
    return passed, details


def ulp_errors(results: Array, exact: Array, prescribed: Array) -> Array:
    """Each result's distance from the exact value. It is infinite where a sign, NaN or prescribed result is wrong."""
    form = np.finfo(results.dtype)
    rounded = exact.astype(results.dtype)
    same = (results == rounded) & (np.signbit(results) == np.signbit(rounded)) | np.isnan(results) & np.isnan(exact)

    # An infinite result counts as the first power of two out of range.
    beyond = np.ldexp(np.longdouble(1), form.maxexp)
    distance = np.abs(np.clip(results.astype(np.longdouble), -beyond, beyond) - np.clip(exact, -beyond, beyond))
    _, exponent = np.frexp(np.clip(np.abs(exact), form.smallest_normal, form.max))
    errors = np.ldexp(distance, form.nmant + 1 - exponent)
    errors[np.signbit(results) != np.signbit(exact)] = np.inf
    return np.where(prescribed | np.isnan(errors), np.where(same, 0, np.inf), errors)


if __name__ == "__main__":
    sys.exit(main())
