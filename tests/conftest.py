"""These tests use the release build as its users do. Run `cargo build --release` first."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"


@pytest.fixture(scope="session")
def command():
    return BUILD / "lanewright"


@pytest.fixture(scope="session")
def driver():
    return BUILD / "liblanewright_opencl.so"
