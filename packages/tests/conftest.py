"""These test the packages as users get them. The wheel must be installed, and `dist` must hold it and the .deb."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def nothing_is_set(monkeypatch, tmp_path):
    """Each test runs in an empty folder, with no variable that could lead to a driver."""
    for name in [name for name in os.environ if name.startswith(("OCL_", "OPENCL_", "PYOPENCL_", "LANEWRIGHT_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    return lambda *words: subprocess.check_output(words, text=True, timeout=300)


@pytest.fixture
def count_primes(run):
    """Checks that a command runs a kernel."""

    def check(command):
        printed = run(command, "run", ROOT / "examples/primes.cl", "--global", "10000", "--arg", "count=zeros:1")
        assert printed == "count = [1229]\n"

    return check


@pytest.fixture
def dist():
    return ROOT / "dist"
