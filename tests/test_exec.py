"""`lanewright exec`, on a PyOpenCL program that knows nothing of it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import os, sys
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue, data = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * 64)
fill = cl.Program(context, "kernel void fill(global int *a) {\\n a[get_global_id(0)] = 1;\\n}").build().fill
for _ in range(3):
    try:
        fill(queue, (int(sys.argv[1]),), None, data).wait()
    except cl.Error:
        pass
print(os.getpid(), *sys.argv[3:])
sys.exit(int(sys.argv[2]))
"""


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def run(flags, *arguments):
        words = [command, "exec", *flags, "--", sys.executable, "-c", PROGRAM, *arguments]
        return subprocess.run(words, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize("mode", ["bounds", "all"])
def test_a_check_that_fires_fails_a_program_that_ignores_it(run, mode):
    assert run(["--check", mode], "64", "0").returncode == 0
    faulty = run(["--check", mode], "80", "0")
    assert faulty.returncode == 1
    assert "work-item 64 writes 4 bytes at index 64 of `a`, whose length is 64" in faulty.stderr
    assert "2 | a[get_global_id(0)] = 1;" in faulty.stderr
    assert faulty.stderr.endswith("checks fired in 3 launches\n")


def test_the_program_keeps_its_arguments_and_its_status(run):
    ended = run([], "64", "7", "-cl-std=CL3.0", "--profile")
    assert (ended.returncode, ended.stdout.split()[1:], ended.stderr) == (7, ["-cl-std=CL3.0", "--profile"], "")


def test_a_profile_counts_builds_and_launches(run, tmp_path):
    ended = run(["--trace", tmp_path / "trace.json"], "64", "0")
    name, builds, variants, _, launches, *_ = ended.stderr.splitlines()[1].split()
    assert (name, builds, variants, launches) == ("fill", "1", "1", "3")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events] == ["build fill", "compile fill", "fill", "fill", "fill"]
    names_for_perf = Path(f"/tmp/perf-{int(ended.stdout)}.map")
    assert names_for_perf.read_text().split()[2:] == ["fill"]
    names_for_perf.unlink()


def test_a_missing_program_is_named(command):
    ended = subprocess.run([command, "exec", "--", "./absent"], capture_output=True, text=True, check=False)
    assert ended.returncode == 1
    assert "cannot run ./absent" in ended.stderr
