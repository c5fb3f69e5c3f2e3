import sys
from pathlib import Path

import pytest

SQUARES = """
import numpy as np, pyopencl as cl, pyopencl.array
(platform,) = (platform for platform in cl.get_platforms() if platform.name == "Lanewright")
numbers = cl.array.arange(cl.CommandQueue(cl.Context(platform.get_devices())), 1000, dtype=np.int32)
assert (numbers * numbers).get().sum() == 332833500
"""
NUMPY = """
import numpy
assert (numpy.ones((64, 64)) @ numpy.ones((64, 64))).sum() == 64**3
"""
NUMBA = """
import numba
assert numba.njit(lambda x: x * x + 1)(7) == 50
"""
LLVMLITE = """
import ctypes, llvmlite.binding as llvm
llvm.initialize_native_target(), llvm.initialize_native_asmprinter()
module = llvm.parse_assembly("define i32 @seven() { ret i32 7 }")
engine = llvm.create_mcjit_compiler(module, llvm.Target.from_default_triple().create_target_machine())
assert ctypes.CFUNCTYPE(ctypes.c_int)(engine.get_function_address("seven"))() == 7
"""


def test_the_wheel_is_small(dist):
    (wheel,) = dist.glob("*.whl")
    assert wheel.stat().st_size < 10_000_000


def test_the_command_runs_a_kernel(count_primes):
    count_primes(Path(sys.executable).with_name("lanewright"))


@pytest.mark.parametrize("position", range(4))
def test_pyopencl_finds_the_driver_before_and_after_other_compilers(run, position):
    steps = [NUMPY, LLVMLITE, NUMBA]
    steps.insert(position, SQUARES)
    assert run(sys.executable, "-c", "".join([*steps, SQUARES, "print('done')"])) == "done\n"


def test_exec_gives_a_program_this_driver_alone(run):
    listing = "import pyopencl; print(*{platform.name for platform in pyopencl.get_platforms()})"
    assert run(sys.executable, "-m", "lanewright", "exec", "--", sys.executable, "-c", listing) == "Lanewright\n"
