#!/usr/bin/env python3
"""Derives the math library's polynomials, split constants and tables, and writes its *_constants.h headers."""

import argparse
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from mpmath import mp, mpf
from remez import Curve, minimax

LIBRARY = Path(__file__).resolve().parent.parent / "crates/builtins/library/math"
mp.prec = 240

T = TypeVar("T")
Lines = Iterator[str]
Interval = tuple[mpf, mpf]


@dataclass(frozen=True)
class Format:
    """A floating-point format, and how definitions are spelled in it."""

    width: int
    precision: int
    bias: int

    def pick(self, single: T, double: T) -> T:
        return single if self.width == 32 else double

    def round(self, value: mpf, rounding: str = "n") -> mpf:
        return mpf(value, prec=self.precision, rounding=rounding)

    def literal(self, value: mpf) -> str:
        return re.sub(r"\.?0*p", "p", float(self.round(value)).hex()) + self.pick("f", "")

    def constant(self, name: str, value: mpf) -> str:
        literal = self.literal(value)
        return f"#define {name} ({literal})" if value < 0 else f"#define {name} {literal}"

    def pair(self, name: str, value: mpf) -> Lines:
        yield self.constant(f"{name}_HIGH", value)
        yield self.constant(f"{name}_LOW", value - self.round(value))

    def polynomial(
        self, name: str, target: Curve, weight: Curve, interval: Interval, terms: int, *, from_one: bool = False
    ) -> Lines:
        """A macro in Horner's form. `weight` turns its error into the error of the function that uses it.

        With `from_one`, the constant term is exactly 1 and `terms` counts the others.
        """
        if from_one:
            rest, error = minimax(lambda x: (target(x) - 1) / x, lambda x: x * weight(x), *interval, terms)
            coefficients = [mpf(1), *rest]
        else:
            coefficients, error = minimax(target, weight, *interval, terms)
        last, *others = [self.literal(coefficient) for coefficient in reversed(coefficients)]
        steps = [f"x, {coefficient})" for coefficient in others]
        rows = [", ".join(steps[start : start + 3]) for start in range(0, len(steps), 3)]
        yield f"// Error 2^{float(mp.log(error, 2)):.1f} before rounding."
        yield f"#define {name}(x) \\\n    " + ", \\\n    ".join(["fma(" * len(steps) + last, *rows])

    def relative(self, name: str, target: Curve, interval: Interval, terms: int, *, from_one: bool = False) -> Lines:
        """A polynomial with the least relative error."""
        return self.polynomial(name, target, lambda x: 1 / target(x), interval, terms, from_one=from_one)

    def odd_tail(self, name: str, function: Curve, limit: mpf, terms: int) -> Lines:
        """The P for which x + x^3 P(x^2) has the least relative error from `function` up to `limit`."""
        ratio = over_root(function)
        return self.polynomial(name, lambda z: (ratio(z) - 1) / z, lambda z: z / ratio(z), (0, limit**2), terms)


SINGLE = Format(32, 24, 127)
DOUBLE = Format(64, 53, 1023)

# The range of the offset that split.h gives, and the largest f / (2 + f) in it.
SPLIT_POINT = mpf(float.fromhex("0x1.6a0ap-1"))
OFFSETS = (SPLIT_POINT - 1, 2 * SPLIT_POINT - 1)
LARGEST_QUOTIENT = OFFSETS[1] / (2 + OFFSETS[1])


def over_root(function: Curve) -> Curve:
    """function(x) / x in terms of x^2."""
    return lambda z: function(mp.sqrt(z)) / mp.sqrt(z)


def around_zero(radius: mpf) -> Interval:
    """A little more than the radius, because reductions choose their multiple from a rounded product."""
    return -radius * mpf("1.0001"), radius * mpf("1.0001")


def ln2(form: Format) -> Lines:
    yield from form.pair("LN2", mp.ln2)
    yield form.constant("LOG2_E", 1 / mp.ln2)


def pi(form: Format) -> Lines:
    yield from form.pair("PI", mp.pi)
    yield form.constant("INVERSE_PI", 1 / mp.pi)


def exp(form: Format) -> Lines:
    yield form.constant("LOG2_10", mp.log(10, 2))
    yield from form.pair("LOG10_2", mp.log10(2))
    yield from form.relative("EXP", mp.exp, around_zero(mp.ln2 / 2), form.pick(5, 11), from_one=True)
    yield from form.relative("EXP10", lambda r: 10**r, around_zero(mp.log10(2) / 2), form.pick(6, 11), from_one=True)


def exp2(form: Format) -> Lines:
    yield from form.relative("EXP2", lambda r: 2**r, around_zero(mpf(0.5)), form.pick(5, 11), from_one=True)


def hyperbolic(form: Format) -> Lines:
    interval = around_zero(mp.ln2 / 2)
    yield from form.polynomial(
        "EXPM1", lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r), interval, form.pick(5, 10)
    )
    yield from form.odd_tail("SINH", mp.sinh, interval[1], form.pick(2, 5))
    yield from form.polynomial(
        "COSH", lambda z: (mp.cosh(mp.sqrt(z)) - 1) / z, lambda z: z, (0, interval[1] ** 2), form.pick(3, 5)
    )


def log(form: Format) -> Lines:
    yield form.constant("LOG10_2", mp.log10(2))
    yield from form.pair("LOG10_E", 1 / mp.ln10)
    if form is SINGLE:
        yield from form.polynomial("LOG", lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / mp.log1p(f), OFFSETS, 8)
    else:
        ratio = over_root(mp.atanh)
        yield from form.polynomial(
            "LOG", lambda z: 2 * (ratio(z) - 1) / z, lambda z: z / 2, (0, LARGEST_QUOTIENT**2), 7
        )


def log_relaxed(form: Format) -> Lines:
    def absolute(name: str, base: mpf) -> Lines:
        return form.polynomial(name, lambda f: mp.log(1 + f, base) / f, lambda f: f, OFFSETS, 8)

    if form is SINGLE:
        yield form.constant("LOG10_2", mp.log10(2))
        yield from absolute("LOG", mp.e)
        yield from absolute("LOG2", mpf(2))
        yield from absolute("LOG10", mpf(10))


def power(form: Format) -> Lines:
    slope, ratio, interval = 2 / mp.ln2, over_root(mp.atanh), (0, LARGEST_QUOTIENT**2)
    yield from form.polynomial(
        "EXP2_TAIL",
        lambda r: (mp.expm1(r * mp.ln2) - r * mp.ln2) / r**2,
        lambda r: r**2 / 2**r,
        around_zero(mpf(0.5)),
        form.pick(5, 10),
    )
    yield from form.pair("SLOPE", slope)
    if form is SINGLE:
        yield from form.polynomial(
            "LOG2_SERIES", lambda z: slope * (ratio(z) - 1) / z, lambda z: z / slope, interval, 3
        )
    else:
        yield from form.pair("THIRD_SLOPE", slope / 3)
        yield from form.polynomial(
            "LOG2_SERIES", lambda z: slope * (ratio(z) - 1 - z / 3) / z**2, lambda z: z**2 / slope, interval, 7
        )


def cbrt(form: Format) -> Lines:
    yield form.constant("CBRT_2", mp.cbrt(2))
    yield form.constant("CBRT_HALF", mp.cbrt(0.5))
    yield from form.relative("CBRT", lambda f: mp.cbrt(1 + f), OFFSETS, form.pick(5, 10))


def trig(form: Format) -> Lines:
    moderate = mpf(2) ** form.pick(17, 40)
    yield form.constant("MODERATE_ANGLE", moderate)
    rest = +mp.pi
    for name in "FIRST", "SECOND", "THIRD":
        part = form.round(rest, "d")
        rest -= part
        yield form.constant(f"PI_{name}", part)

    # The product that picks the multiple is off by up to two roundings, so the rest overshoots by as much.
    overshoot = 2 * moderate / 2**form.precision
    wide, narrow = (0, (mp.pi / 2 + overshoot) ** 2), (0, (mp.pi / 4 + overshoot) ** 2)
    yield from form.relative("WIDE_SIN", over_root(mp.sin), wide, form.pick(4, 8), from_one=True)
    yield from form.relative("SIN", over_root(mp.sin), narrow, form.pick(3, 6), from_one=True)
    yield from form.relative("COS", lambda z: mp.cos(mp.sqrt(z)), narrow, form.pick(3, 6), from_one=True)


def tanpi(form: Format) -> Lines:
    ratio = over_root(lambda r: mp.tan(mp.pi * r))
    yield from form.polynomial(
        "TANPI", lambda z: (ratio(z) - mp.pi) / z, lambda z: z / ratio(z), (0, mpf(0.25) ** 2), form.pick(7, 14)
    )


def trig_large(form: Format) -> Lines:
    # Enough bits for the largest exponent, then the zeros after the point that the number closest to a multiple of
    # pi / 2 has (fewer than precision + 12), then a full result.
    count = -(-(form.bias + 2 * form.precision + 16) // form.precision)
    # The digits are scaled up, and the angle down, so that the last digit is a normal number.
    scale = mpf(2) ** (4 * form.precision)
    with mp.workprec((count + 2) * form.precision):
        bits = int(mp.ldexp(1 / mp.pi, count * form.precision))
    yield form.constant("DIGIT_SCALE", scale)
    yield f"#define INVERSE_PI_DIGITS_COUNT {count}"
    yield "static constant real INVERSE_PI_DIGITS[INVERSE_PI_DIGITS_COUNT] = {"
    for place in range(1, count + 1):
        digit = (bits >> (count - place) * form.precision) % 2**form.precision
        yield f"    {form.literal(mp.ldexp(digit * scale, -place * form.precision))},"
    yield "};"


def asin(form: Format) -> Lines:
    yield from form.odd_tail("ASIN", mp.asin, mpf(0.5), form.pick(5, 12))


def atan(form: Format) -> Lines:
    yield from form.odd_tail("ATAN", mp.atan, mpf(1), form.pick(7, 19))


def erf(form: Format) -> Lines:
    saturation = mpf(form.pick(4, 6))
    middle = mpf(2)
    yield form.constant("ERF_SATURATION", saturation)
    yield form.constant("ERF_MIDDLE", middle)
    yield from form.relative("ERF", over_root(mp.erf), (0, 1), form.pick(6, 12))
    yield from form.polynomial(
        "LOG2_ERFC",
        lambda d: mp.log(mp.erfc(middle + d), 2),
        lambda d: mp.erfc(middle + d) * mp.ln2,
        (1 - middle, saturation - middle),
        form.pick(6, 15),
    )

    underflow = mp.ceil(mp.sqrt((form.bias + form.precision) * mp.ln2))
    pivot = mpf(form.pick(2, 4))

    def scaled_erfc(t: mpf) -> mpf:
        a = pivot * (1 + t) / (1 - t)
        return mp.erfc(a) * mp.exp(a * a) * (a + pivot)

    yield form.constant("ERFC_UNDERFLOW", underflow)
    yield form.constant("ERFC_PIVOT", pivot)
    yield from form.relative(
        "SCALED_ERFC", scaled_erfc, (-1, (underflow - pivot) / (underflow + pivot)), form.pick(10, 21)
    )


def gamma(form: Format) -> Lines:
    start = mpf(10)

    def stirling(t: mpf) -> mpf:
        return mp.exp(mp.loggamma(1 / t) - (1 / t - 0.5) * (-mp.log(t) - 1))

    yield form.constant("STIRLING_START", start)
    # Past this, Gamma(a) overflows and Gamma(-a) underflows, however close to a pole.
    yield form.constant("GAMMA_SATURATION", mpf(form.pick(50, 200)))
    yield from form.pair("LOG2_E", 1 / mp.ln2)
    yield from form.relative("RECIPROCAL_GAMMA", lambda r: (mp.rgamma(1 + r) - 1) / r, (-0.5, 0.5), form.pick(8, 15))
    yield from form.relative("STIRLING", stirling, (0, 1 / start), form.pick(3, 9))


FAMILIES: list[Callable[[Format], Lines]] = [
    ln2, pi, exp, exp2, hyperbolic, log, log_relaxed, power, cbrt, trig, tanpi, trig_large, asin, atan, erf, gamma,
]  # fmt: skip


def header(family: Callable[[Format], Lines]) -> str:
    double = list(family(DOUBLE))
    lines = [f"// Generated by `{family.__name__}` in scripts/coefficients.py. Do not edit.", "#if WIDTH == 32"]
    lines += [*family(SINGLE), *(["#else", *double] if double else []), "#endif", ""]
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a header is out of date")
    check = parser.parse_args().check

    headers = {LIBRARY / f"{family.__name__}_constants.h": header(family) for family in FAMILIES}
    stale = [path for path, text in headers.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        if check:
            print(f"{path.name} is out of date: run scripts/coefficients.py", file=sys.stderr)
        else:
            path.write_text(headers[path])
    return 1 if check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
