//! Machine code in executable memory, and the one way into it.

#![allow(unsafe_code)]

use memmap2::{Mmap, MmapMut};

use crate::vectorize::Interface;
use crate::{Code, Error};

pub struct Executable {
    pages: Mmap,
    flushes_subnormals: bool,
    pub(crate) interface: Interface,
    /// How much memory the code needs below the frame.
    pub(crate) spill_bytes: usize,
    stack_bytes: usize,
}

impl Executable {
    /// The pages are written, then made executable: they are never both.
    pub(crate) fn new(code: &dyn Code, interface: Interface) -> Result<Executable, Error> {
        let mut pages = MmapMut::map_anon(code.bytes().len())?;
        pages.copy_from_slice(code.bytes());
        let (pages, spill_bytes, stack_bytes) = (pages.make_exec()?, code.spill_bytes(), code.stack_bytes());
        #[cfg(target_arch = "aarch64")]
        {
            use wasmtime_internal_jit_icache_coherence::{clear_cache, pipeline_flush_mt};
            // SAFETY: the range is our own mapping, and every core's pipeline is flushed before the code can run.
            let flushed = unsafe { clear_cache(pages.as_ptr().cast(), pages.len()) }.and_then(|()| pipeline_flush_mt());
            flushed.map_err(|error| Error::Unsupported(format!("cannot make new code visible to the CPU: {error}")))?;
        }
        Ok(Executable { pages, flushes_subnormals: false, interface, spill_bytes, stack_bytes })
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
        /// Any thread has this much to spare.
        const SMALL_STACK: usize = 4 << 10;
        // SAFETY: the pages hold code for an instruction set that `Compiled::load` found on this CPU, and the caller
        // vouches for the frame.
        let run = || unsafe { enter(self.pages.as_ptr(), frame, self.flushes_subnormals) };
        match self.stack_bytes {
            ..SMALL_STACK => run(),
            bytes => stacker::maybe_grow(bytes + 4 * SMALL_STACK, bytes + 16 * SMALL_STACK, run),
        }
    }
}

/// Calls `code` with rounding to the nearest and no traps, then puts back the caller's mode and status flags.
///
/// # Safety
///
/// `code` is a function of one pointer in the System V convention, and may be given `frame`.
#[cfg(target_arch = "x86_64")]
unsafe fn enter(code: *const u8, frame: *mut u64, flushes_subnormals: bool) {
    const DEFAULT_MODE: u32 = 0x1f80;
    const STATUS_FLAGS: u32 = 0x3f;
    const FLUSH_OPERANDS_AND_RESULTS: u32 = 0x8040;
    let mode = DEFAULT_MODE | if flushes_subnormals { FLUSH_OPERANDS_AND_RESULTS } else { 0 };
    let mut saved = 0u32;
    // SAFETY: the caller vouches for the call. The mode is restored within the block.
    unsafe {
        std::arch::asm!(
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
            in("rsi") code,
            in("rdi") frame,
            clobber_abi("sysv64"),
        );
    }
}

/// The same for a function in the platform's C convention.
#[cfg(target_arch = "aarch64")]
unsafe fn enter(code: *const u8, frame: *mut u64, flushes_subnormals: bool) {
    const FLUSH_TO_ZERO: u64 = 1 << 24;
    // SAFETY: the caller vouches for the call, which preserves x20 and x21. The mode is restored within the block.
    unsafe {
        std::arch::asm!(
            "mrs x20, fpcr",
            "mrs x21, fpsr",
            "msr fpcr, x2",
            "blr x1",
            "msr fpcr, x20",
            "msr fpsr, x21",
            in("x0") frame,
            in("x1") code,
            in("x2") if flushes_subnormals { FLUSH_TO_ZERO } else { 0 },
            out("x20") _,
            out("x21") _,
            clobber_abi("C"),
        );
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
unsafe fn enter(_: *const u8, _: *mut u64, _: bool) {
    unreachable!("no code loads on this architecture");
}
