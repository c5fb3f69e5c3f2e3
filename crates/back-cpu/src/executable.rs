//! Machine code in executable memory, and the one way into it.

#![allow(unsafe_code)]

use memmap2::{Mmap, MmapMut};

use crate::Error;
use crate::vectorize::Interface;
use crate::x86::Code;

pub struct Executable {
    pages: Mmap,
    flushes_subnormals: bool,
    pub(crate) interface: Interface,
    /// How much memory the code needs below the frame.
    pub(crate) spill_bytes: usize,
}

impl Executable {
    /// The pages are written, then made executable: they are never both.
    pub(crate) fn new(code: &Code, interface: Interface) -> Result<Executable, Error> {
        let mut pages = MmapMut::map_anon(code.bytes.len())?;
        pages.copy_from_slice(&code.bytes);
        let spill_bytes = code.spill_bytes as usize;
        Ok(Executable { pages: pages.make_exec()?, flushes_subnormals: false, interface, spill_bytes })
    }

    /// Where the code lies.
    pub fn addresses(&self) -> std::ops::Range<usize> {
        self.pages.as_ptr().addr()..self.pages.as_ptr().addr() + self.pages.len()
    }

    /// Lets arithmetic take subnormal operands and results for zero, which some CPUs do many times faster.
    pub fn flushing_subnormals(self, flushes_subnormals: bool) -> Executable {
        Executable { flushes_subnormals, ..self }
    }

    /// Runs one tile, with its own floating-point mode whatever the caller's is.
    ///
    /// # Safety
    ///
    /// `frame` is aligned to a page, has the interface's size above it and `spill_bytes` below, and its words describe
    /// a tile of a launch that the code was compiled for. All that the kernel reads or writes is valid for that.
    pub(crate) unsafe fn run_tile(&self, frame: *mut u64) {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::asm;
            /// Round to nearest, keep subnormals, mask all exceptions.
            const DEFAULT_MODE: u32 = 0x1f80;
            const STATUS_FLAGS: u32 = 0x3f;
            const FLUSH_OPERANDS_AND_RESULTS: u32 = 0x8040;
            let mode = DEFAULT_MODE | if self.flushes_subnormals { FLUSH_OPERANDS_AND_RESULTS } else { 0 };
            let mut saved = 0u32;
            // SAFETY: the pages hold a System V function of one pointer, for an instruction set that `Compiled::load`
            // found on this CPU, and the caller vouches for the pointer. The mode is restored within the block.
            unsafe {
                asm!(
                    "stmxcsr [r12]",
                    "mov eax, [r12]",
                    "and eax, {controls}",
                    "cmp eax, [r13]",
                    "je 2f",
                    "ldmxcsr [r13]",
                    "2: call rsi",
                    "ldmxcsr [r12]",
                    controls = const !STATUS_FLAGS as i32,
                    in("r12") &raw mut saved,
                    in("r13") &raw const mode,
                    in("rsi") self.pages.as_ptr(),
                    in("rdi") frame,
                    clobber_abi("sysv64"),
                );
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        unreachable!("no code loads on this architecture: {:?} {frame:?}", self.pages);
    }
}
