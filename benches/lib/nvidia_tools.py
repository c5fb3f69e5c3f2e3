"""NVIDIA's compilers, from their pip packages: NVRTC makes PTX of a workload, and ptxas machine code of PTX."""

from __future__ import annotations

import ctypes as C
import re
import subprocess
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile

TOOLKIT = Path(sysconfig.get_path("purelib")) / "nvidia" / "cu13"
PRELUDE = Path(__file__).with_name("opencl_in_cuda.h")
INSTRUCTION_BYTES, OPCODE_BITS, NOP = 16, 0xFFF, 0x918

# What no macro can do.
REWRITES = [
    (r"#pragma OPENCL.*", ""),
    (r"\(((?:float|double|uint)\d+)\)\(", r"\1("),
    # A local argument stays a parameter, which is not used, so that both compilers' kernels are launched alike.
    (r"(kernel void[^{]*)local (\w+) \*(\w+)([^{]*\{)", r"\1uint \3_offset\4 extern __shared__ \2 \3[];"),
    (r"\blocal (\w+ \*)", r"\1"),
    (r"\blocal ", "__shared__ "),
    (r"\bglobal ", ""),
    (r"\bconstant ", "const "),
    (r"v\.sFEDCBA9876543210", "reversed(v)"),
    (r"v\.even = select\(v\.odd, v\.hi, v\.lo > v\.hi\)", "v = with_even_selected(v)"),
]


def as_cuda(source: str, offset: tuple[int, ...] | None) -> str:
    for pattern, replacement in REWRITES:
        source = re.sub(pattern, replacement, source)
    offsets = "".join(f"#define OFFSET_{axis} {at}\n" for axis, at in enumerate([*(offset or ()), 0, 0, 0][:3]))
    return offsets + PRELUDE.read_text() + source


class Nvrtc:
    def __init__(self) -> None:
        C.CDLL(str(next(TOOLKIT.glob("lib/libnvrtc-builtins.so.*"))))
        self.library = C.CDLL(str(TOOLKIT / "lib" / "libnvrtc.so.13"))

    def compile(self, source: str, architecture: str) -> str:
        program = C.c_void_p()
        self.library.nvrtcCreateProgram(C.byref(program), source.encode(), b"workload.cu", 0, None, None)
        options = [f"-arch={architecture.replace('sm', 'compute')}".encode(), b"-default-device", b"-w"]
        if self.library.nvrtcCompileProgram(program, len(options), (C.c_char_p * len(options))(*options)):
            raise RuntimeError(self.fetch(program, "ProgramLog"))
        text = self.fetch(program, "PTX")
        self.library.nvrtcDestroyProgram(C.byref(program))
        return text

    def fetch(self, program: C.c_void_p, what: str) -> str:
        size = C.c_size_t()
        getattr(self.library, f"nvrtcGet{what}Size")(program, C.byref(size))
        text = C.create_string_buffer(size.value)
        getattr(self.library, f"nvrtcGet{what}")(program, text)
        return text.value.decode()


@dataclass
class Assembled:
    registers: int
    # All of the kernel's and its callees', without the padding.
    instructions: int
    spilled_bytes: int


def assemble(ptx: str, architecture: str) -> Assembled:
    with tempfile.TemporaryDirectory() as scratch:
        source, binary = Path(scratch, "in.ptx"), Path(scratch, "out.cubin")
        source.write_text(ptx)
        command: list[str | Path] = [TOOLKIT / "bin" / "ptxas", "-v", f"-arch={architecture}", source, "-o", binary]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stdout)
        with binary.open("rb") as file:
            code = b"".join(part.data() for part in ELFFile(file).iter_sections() if part.name.startswith(".text."))
    opcodes = (int.from_bytes(code[at : at + 2], "little") for at in range(0, len(code), INSTRUCTION_BYTES))
    return Assembled(
        registers=max(map(int, re.findall(r"Used (\d+) registers", done.stdout))),
        instructions=sum(opcode & OPCODE_BITS != NOP for opcode in opcodes),
        spilled_bytes=sum(map(int, re.findall(r"(\d+) bytes spill stores", done.stdout))),
    )
