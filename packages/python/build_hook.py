"""Builds the command and the driver with Cargo, and puts them in the wheel."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILD = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
SHIPPED = {"lanewright", "liblanewright_opencl.so"}


class Cargo(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("the driver is compiled, so it cannot be edited in place; install without -e")
        if sys.platform != "linux":
            raise RuntimeError("the wheel is for Linux; elsewhere, install the command with Cargo")
        if not shutil.which("cargo"):
            raise RuntimeError("building Lanewright needs Rust 1.95 or later, from https://rustup.rs")
        # Cargo's settings may put the files anywhere, so it is asked.
        messages = map(json.loads, subprocess.check_output(BUILD, cwd=self.root).splitlines())
        built = (Path(name) for message in messages for name in message.get("filenames", []))
        build_data["force_include"].update(
            {str(file): f"lanewright/{file.name}" for file in built if file.name in SHIPPED}
        )
        # The loader in PyOpenCL's wheel reads this folder as well as the system's.
        build_data["force_include"]["packages/python/lanewright.icd"] = "pyopencl/.libs/lanewright.icd"
        # Nothing links to Python, so one wheel serves every version of it.
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag()}")


def platform_tag() -> str:
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")
