//! Keeps a buffer and its copy on an accelerator coherent, moving only the bytes that the other side has changed.
//!
//! It tracks ranges, since the host may work on one part of a buffer while a kernel works on another.

#![expect(unsafe_code, reason = "device memory")]

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use rangemap::RangeSet;

use super::{Accelerator, Memory};
use crate::{Intent, Result};

pub(crate) struct Mirror {
    accelerator: Arc<dyn Accelerator>,
    pub memory: Arc<dyn Memory>,
    host: NonNull<[u8]>,
    /// These two never overlap. Elsewhere, both sides agree.
    newer_on_host: RangeSet<usize>,
    newer_on_device: RangeSet<usize>,
}

impl Mirror {
    /// # Safety
    /// The host's bytes must outlive this, and nothing may touch a range of them while it is passed to a method.
    pub unsafe fn new(accelerator: &Arc<dyn Accelerator>, host: NonNull<[u8]>) -> Result<Mirror> {
        let (memory, newer_on_host) = (accelerator.allocate(host.len())?, RangeSet::from([0..host.len(); 1]));
        Ok(Mirror { accelerator: accelerator.clone(), memory, host, newer_on_host, newer_on_device: RangeSet::new() })
    }

    pub fn is_on(&self, accelerator: &Arc<dyn Accelerator>) -> bool {
        Arc::ptr_eq(&self.accelerator, accelerator)
    }

    /// The range is not empty.
    pub fn hand_to_host(&mut self, range: Range<usize>, intent: Intent) -> Result<()> {
        if intent != Intent::Replace {
            for stale in within(&self.newer_on_device, &range) {
                // SAFETY: the range lies in the host's bytes, which nothing else touches, as `new` requires.
                let bytes = unsafe { self.part(&stale).as_mut() };
                self.memory.download(stale.start, bytes)?;
            }
        }
        self.newer_on_device.remove(range.clone());
        if intent != Intent::Read {
            self.newer_on_host.insert(range);
        }
        Ok(())
    }

    /// The range is not empty.
    pub fn hand_to_device(&mut self, range: Range<usize>, intent: Intent) -> Result<()> {
        for stale in within(&self.newer_on_host, &range) {
            // SAFETY: as in `hand_to_host`.
            self.memory.upload(stale.start, unsafe { self.part(&stale).as_ref() })?;
        }
        self.newer_on_host.remove(range.clone());
        if intent != Intent::Read {
            self.newer_on_device.insert(range);
        }
        Ok(())
    }

    fn part(&self, range: &Range<usize>) -> NonNull<[u8]> {
        assert!(range.end <= self.host.len());
        // SAFETY: the range was just checked.
        NonNull::slice_from_raw_parts(unsafe { self.host.cast::<u8>().add(range.start) }, range.len())
    }
}

fn within<'a>(set: &'a RangeSet<usize>, bounds: &'a Range<usize>) -> impl Iterator<Item = Range<usize>> + 'a {
    set.overlapping(bounds).map(|range| range.start.max(bounds.start)..range.end.min(bounds.end))
}
