//! A buffer that touches a page which faults.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use memmap2::{MmapOptions, MmapRaw};

/// A multiple of every page size on which machine code runs.
const GUARD: usize = 4096;
/// Fills the rest of the buffer's pages, where a stray write would not fault.
const CANARY: u8 = 0xc5;

#[derive(Clone, Copy)]
pub enum Edge {
    Start,
    End,
}

pub struct Guarded {
    pages: MmapRaw,
    /// Counted from the end of the first guard.
    extent: Range<usize>,
}

#[allow(unsafe_code)]
impl Guarded {
    pub fn new(contents: &[u8], guarded: Edge) -> io::Result<Guarded> {
        let room = contents.len().next_multiple_of(GUARD);
        let start = match guarded {
            Edge::Start => 0,
            Edge::End => room - contents.len(),
        };
        let mut pages = MmapOptions::new().len(room + 2 * GUARD).map_anon()?;
        pages[GUARD..][..room].fill(CANARY);
        pages[GUARD + start..][..contents.len()].copy_from_slice(contents);
        let pages = MmapRaw::from(pages);
        // Elsewhere, only the canaries show a stray write.
        #[cfg(unix)]
        for guard in [0, GUARD + room] {
            // SAFETY: the page is part of this mapping, and no reference to it is ever made again.
            if unsafe { libc::mprotect(pages.as_mut_ptr().add(guard).cast(), GUARD, libc::PROT_NONE) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(Guarded { pages, extent: start..start + contents.len() })
    }

    pub fn bytes(&self) -> &[AtomicU8] {
        &self.room()[self.extent.clone()]
    }

    pub fn address(&self) -> u64 {
        self.bytes().as_ptr() as u64
    }

    pub fn contents(&self) -> Vec<u8> {
        self.bytes().iter().map(|byte| byte.load(Relaxed)).collect()
    }

    pub fn was_overrun(&self) -> bool {
        let (before, after) = (&self.room()[..self.extent.start], &self.room()[self.extent.end..]);
        before.iter().chain(after).any(|byte| byte.load(Relaxed) != CANARY)
    }

    fn room(&self) -> &[AtomicU8] {
        // SAFETY: what lies between the guards is readable, writable and initialized for as long as `self` lives.
        unsafe { std::slice::from_raw_parts(self.pages.as_ptr().add(GUARD).cast(), self.pages.len() - 2 * GUARD) }
    }
}
