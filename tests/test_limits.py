"""Large and hostile programs, with 2 GiB and 10 seconds of processor time: by the command, and on a host's small stack."""

import os
import resource
import subprocess
import sys
from functools import reduce

import numpy as np
import pytest
from conftest import ROOT

ITEMS = 16

HOST = """
import ctypes as C, sys, threading
from pathlib import Path
import numpy as np
from opencl import Device, Job
from workload import Launch

@C.CFUNCTYPE(None, C.c_char_p, C.c_void_p, C.c_size_t, C.c_void_p)
def tell(message, *_):
    print(message.decode(), file=sys.stderr)

def work(path, items):
    device, results = Device(gpu=False), np.zeros(items, np.uint32)
    device.context = device.create("clCreateContext", None, 1, C.byref(device.id), tell, None)
    device.queue = device.create("clCreateCommandQueue", device.context, device.id, C.c_uint64(0))
    job = Job(device, Launch([results], (items,), (items,)))
    job.bind(device.build(path.read_bytes() if path.suffix == ".spv" else path.read_text(), "k", ""))()
    device.transfer("clEnqueueReadBuffer", job.buffers[0], results)
    np.save("p.npy", results)

threading.stack_size(48 << 10)
thread = threading.Thread(target=work, args=(Path(sys.argv[1]), int(sys.argv[2])))
thread.start()
thread.join()
sys.exit(not Path("p.npy").exists())
"""


def kernel(body, before=""):
    return f"{before}\nkernel void k(global uint *p) {{ uint n = get_global_id(0), r = 0; {body} p[n] = r; }}\n"


def repeat(text, count):
    """`$` counts from 1, and `@` is one less."""
    return "".join(text.replace("$", str(n)).replace("@", str(n - 1)) for n in range(1, count + 1))


def calls(body, depth=40, use=None):
    functions = "uint f0(uint x) { return x * x + 1; }" + repeat(f"uint f$(uint x) {{ {body} }}\n", depth)
    return kernel(use or f"r = f{depth}(n);", functions)


EITHER = "return x & 1 ? f@(x >> 1) + $ : f@(x * 5 + 1) ^ $;"


def either(x, depth=40):
    if depth == 0:
        return x * x + 1
    return either(x >> 1, depth - 1) + depth if x & 1 else either((x * 5 + 1) % 2**32, depth - 1) ^ depth


def squares(x, count):
    return reduce(lambda x, addend: (x * x + addend) % 2**32, range(1, count + 1), x)


REFUSED = {
    "parentheses": (kernel(f"r = {'(' * 100_000}n{')' * 100_000};"), "nesting is deeper"),
    "blocks": (kernel("if (n) {" * 100_000 + "}" * 100_000), "nesting is deeper"),
    "casts": (kernel(f"r = {'(int)' * 100_000}n;"), "nesting is deeper"),
    "stars": (kernel(f"int {'*' * 100_000}a;"), "nesting is deeper"),
    "macros": (kernel("r = M40 1;", "#define M0 1+\n" + repeat("#define M$ M@ M@\n", 40)), "macros expand"),
    "arguments": (kernel(f"r = {'D(' * 40}1{')' * 40};", "#define D(x) x+x"), "macros expand"),
    "inclusion": ('#include "k.cl"\n' * 2, "nested deeper"),
    "recursion": (
        kernel("r = f(n);", "uint g(uint); uint f(uint x) { return g(x); } uint g(uint x) { return f(x); }"),
        "recursive",
    ),
    "array": (kernel("uint a[1000000000]; a[n] = 1; r = a[p[0]];"), "limit"),
    "arrays": (kernel(repeat("uint a$[3000000]; a$[n] = n; r += a$[p[0]];", 3)), "private memory"),
    "local": (kernel("local uint a[30000000]; a[n] = 1; r = a[p[0]];"), "local memory"),
    "comment": (kernel("") + "/* ", "never closed"),
    "bytes": (" " * (65 << 20), "limit of 64 MiB"),
    "tokens": (kernel(";" * 9_000_000), "limit of 8388608 tokens"),
}

ACCEPTED = {
    "sum": (kernel(f"r = n{repeat(' + (n ^ $)', 5000)};"), lambda n: n + sum(n ^ term for term in range(1, 5001))),
    "sum of calls": (
        kernel(
            f"r = 0{repeat(' + f(n + $)', 3000)};", f"uint f(uint x) {{ {repeat('x = x * x + $;', 100)} return x; }}"
        ),
        lambda n: sum(squares(n + term, 100) for term in range(1, 3001)),
    ),
    "else ifs": (kernel(repeat("if (n * 60 == $) r = $ * $; else ", 900) + "r = 7;"), lambda n: (n * 60) ** 2 or 7),
    "conditionals": (kernel(f"r = {repeat('n * 60 == $ ? $ + 1 : ', 900)}7;"), lambda n: n * 60 + 1 if n else 7),
    "cases": (kernel(f"switch (n * 60) {{ {repeat('case $: r++;', 900)} }}"), lambda n: 901 - n * 60 if n else 0),
    "nesting": (kernel(repeat("if (n * 30 != $) { r++;", 450) + "}" * 450), lambda n: n * 30 - 1 if n else 450),
    "zeroed array": (kernel("uint a[1000000] = {0}; a[n] = 5; r = a[3] + a[999999 - n];"), lambda n: 5 * (n == 3)),
    "zeroed table": (
        kernel("r = a[999999 - n];", "constant uint a[1000000] = {[999997] = 2};"),
        lambda n: 2 * (n == 2),
    ),
    "equal calls": (calls("return f@(x) + f@(x) + 1;"), lambda n: (n * n + 2 << 40) - 1),
    "either call": (calls(EITHER), either),
    "calls 500 deep": (calls(EITHER, 500), lambda n: either(n, 500)),
    "calls between votes": (
        calls(EITHER, use="if (n & 1) r = f40(n); r = f40(sub_group_reduce_max(r));"),
        lambda n: either(max(either(lane) % 2**32 for lane in range(n // 8 * 8 + 1, n // 8 * 8 + 8, 2))),
    ),
    "chain of calls": (calls("return f@(x) + $;", 5000), lambda n: n * n + 1 + 5000 * 5001 // 2),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.fixture
def capped(tmp_path, driver):
    # Each thread takes address space, and machines differ in how many they would start.
    variables = {"LANEWRIGHT_THREADS": "2", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    variables |= {"OCL_ICD_VENDORS": str(driver), "PYTHONPATH": str(ROOT / "benches/lib")}

    def capped(*words):
        environment = os.environ | variables
        return subprocess.run(
            words, cwd=tmp_path, env=environment, preexec_fn=cap, capture_output=True, text=True, check=False
        )

    return capped


@pytest.fixture(params=["command", "driver"])
def run(request, capped, command, tmp_path):
    def run(source, name="k.cl"):
        (tmp_path / name).write_bytes(source if isinstance(source, bytes) else source.encode())
        if request.param == "driver":
            return capped(sys.executable, "-c", HOST, name, str(ITEMS))
        return capped(
            command, "run", name, f"--global={ITEMS}", f"--local={ITEMS}", f"--arg=p=zeros:{ITEMS}", "--save=p=p.npy"
        )

    return run


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused_with_its_cause(run, name):
    source, cause = REFUSED[name]
    ended = run(source)
    assert (ended.returncode, cause in ended.stderr) == (1, True), ended.stderr[:1000]


@pytest.mark.parametrize("fraction", [0.1, 0.5, 0.99])
def test_spirv_that_is_cut_off_is_refused(run, capped, command, tmp_path, fraction):
    (tmp_path / "whole.cl").write_text(kernel("r = n * 3;"))
    assert capped(command, "compile", "whole.cl", "--target=spirv", "-o", "whole.spv").returncode == 0
    whole = (tmp_path / "whole.spv").read_bytes()
    ended = run(whole[: int(len(whole) * fraction) // 4 * 4], "k.spv")
    assert (ended.returncode, "k.spv" in ended.stderr or "SPIR-V" in ended.stderr) == (1, True), ended.stderr


@pytest.mark.parametrize("name", ACCEPTED)
def test_runs_rightly(run, tmp_path, name):
    source, result = ACCEPTED[name]
    ended = run(source)
    assert ended.returncode == 0, ended.stderr[:1000]
    assert np.load(tmp_path / "p.npy").tolist() == [result(n) % 2**32 for n in range(ITEMS)]


@pytest.mark.parametrize("target", ["avx2", "ptx", "spirv", "opencl-c"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_compiles_for_each_target(capped, command, tmp_path, target, level):
    endless = [calls("return f@(x) + f@(x + $);"), calls("return f@(f@(x));")]
    for source in [*endless, *(ACCEPTED[name][0] for name in ["sum", "else ifs", "zeroed table"])]:
        (tmp_path / "k.cl").write_text(source)
        ended = capped(command, "compile", "k.cl", level, f"--target={target}", "-o", "code")
        assert ended.returncode == 0, ended.stderr[:1000]
