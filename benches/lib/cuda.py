"""The few calls of NVIDIA's driver that run a workload's PTX, whichever compiler made it."""

from __future__ import annotations

import ctypes as C
from typing import Any

import numpy as np
from workload import Launch, Local, Out, Same

Handle = C.c_void_p
Address = C.c_uint64
Size = C.c_size_t


class Gpu:
    """The first GPU, with its context current."""

    def __init__(self) -> None:
        self.library = C.CDLL("libcuda.so.1")
        device, context, name = C.c_int(), Handle(), C.create_string_buffer(256)
        self.call("cuInit", 0)
        self.call("cuDeviceGet", C.byref(device), 0)
        self.call("cuDeviceGetName", name, len(name), device)
        self.call("cuDevicePrimaryCtxRetain", C.byref(context), device)
        self.call("cuCtxPushCurrent_v2", context)
        self.name, self.events = name.value.decode(), [Handle(), Handle()]
        for event in self.events:
            self.call("cuEventCreate", C.byref(event), 0)

    def call(self, name: str, *args: Any) -> None:
        if status := getattr(self.library, name)(*args):
            raise RuntimeError(f"{name} returned {status}")

    def load(self, ptx: str, name: str) -> Handle:
        module, function = Handle(), Handle()
        self.call("cuModuleLoadDataEx", C.byref(module), ptx.encode(), 0, None, None)
        self.call("cuModuleGetFunction", C.byref(function), module, name.encode())
        return function


def group_size(launch: Launch) -> tuple[int, ...]:
    """Where the workload leaves it open, the widest row of at most 256 that divides the launch."""
    width = max(size for size in range(1, 257) if launch.global_size[0] % size == 0)
    return launch.local_size or (width, 1, 1)[: len(launch.global_size)]


class Job:
    """A launch with its buffers on the GPU. It may have one local argument."""

    def __init__(self, gpu: Gpu, launch: Launch) -> None:
        self.gpu, self.launch = gpu, launch
        self.starts = {
            index: np.ascontiguousarray(arg.start() if isinstance(arg, Out) else arg)
            for index, arg in enumerate(launch.args)
            if isinstance(arg, (Out, np.ndarray))
        }
        self.buffers = {index: Address() for index in self.starts}
        for index, start in self.starts.items():
            gpu.call("cuMemAlloc_v2", C.byref(self.buffers[index]), Size(start.nbytes))

    def argument(self, index: int, arg: Any) -> bytes:
        if isinstance(arg, Local):
            return bytes(4)
        buffer = self.buffers.get(arg.index if isinstance(arg, Same) else index)
        return arg.tobytes() if buffer is None else bytes(buffer)

    def run(self, function: Handle, repeats: int = 1) -> float:
        """The seconds that each launch takes, by the GPU's clock."""
        block = [*group_size(self.launch), 1, 1][:3]
        grid = [size // width for size, width in zip([*self.launch.global_size, 1, 1], block, strict=False)]
        shared = sum(arg.size for arg in self.launch.args if isinstance(arg, Local))
        values = [self.argument(index, arg) for index, arg in enumerate(self.launch.args)]
        arguments, milliseconds = (C.c_char_p * len(values))(*values), C.c_float()
        self.gpu.call("cuEventRecord", self.gpu.events[0], None)
        for _ in range(repeats):
            self.gpu.call("cuLaunchKernel", function, *grid, *block, shared, None, arguments, None)
        self.gpu.call("cuEventRecord", self.gpu.events[1], None)
        self.gpu.call("cuStreamSynchronize", None)
        self.gpu.call("cuEventElapsedTime", C.byref(milliseconds), *self.gpu.events)
        return milliseconds.value / 1e3 / repeats

    def check(self, function: Handle) -> None:
        for index, start in self.starts.items():
            self.gpu.call(
                "cuMemcpyHtoDAsync_v2", self.buffers[index], Handle(start.ctypes.data), Size(start.nbytes), None
            )
        self.run(function)
        for index, arg in enumerate(self.launch.args):
            if isinstance(arg, Out):
                got = np.empty(arg.expected.size, arg.expected.dtype)
                self.gpu.call(
                    "cuMemcpyDtoHAsync_v2", Handle(got.ctypes.data), self.buffers[index], Size(got.nbytes), None
                )
                self.gpu.call("cuStreamSynchronize", None)
                if fault := arg.mismatch(got):
                    raise RuntimeError(f"argument {index}: {fault}")

    def release(self) -> None:
        for buffer in self.buffers.values():
            self.gpu.call("cuMemFree_v2", buffer)
