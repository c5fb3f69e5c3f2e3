//! What only a checked launch needs to know about a buffer.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering::Relaxed};

use lanewright_interp::NEVER_WRITTEN;

use super::Buffer;

#[derive(Default)]
pub(super) struct Notes {
    is_read_only: AtomicBool,
    /// One for each byte, in a buffer that is no part and started with no contents.
    marks: OnceLock<Box<[AtomicU16]>>,
}

impl Buffer {
    /// It holds for this part alone, and not for the whole or for other parts.
    pub fn forbid_writes_by_kernels(&self) {
        self.0.for_checks.is_read_only.store(true, Relaxed);
    }

    /// From now on, a byte counts as uninitialized until a kernel writes it, or the host claims it to do so.
    pub fn mark_unwritten(&self) {
        self.0.for_checks.marks.get_or_init(|| (0..self.size()).map(|_| AtomicU16::new(NEVER_WRITTEN)).collect());
    }

    pub(super) fn mark_written(&self) {
        self.marks().unwrap_or_default().iter().for_each(|mark| mark.store(0, Relaxed));
    }

    pub(crate) fn is_read_only_to_kernels(&self) -> bool {
        self.0.for_checks.is_read_only.load(Relaxed)
    }

    pub(crate) fn marks(&self) -> Option<&[AtomicU16]> {
        let (root, range) = self.place();
        root.for_checks.marks.get().map(|marks| &marks[range])
    }

    /// An address for the interpreter, so far from other buffers' that an overrun of one never lands in another.
    /// The bits above the host's depend on these bytes' place alone, and stay below those of local and private memory.
    pub(crate) fn distant_address(&self) -> u64 {
        const ZONES: u64 = 16381;
        let zone = (self.address() * 127 + self.size() as u64) % ZONES + 1;
        self.address() + (zone << 48)
    }
}
