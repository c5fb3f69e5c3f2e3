//! Device memory.

#![expect(unsafe_code, reason = "device memory")]

mod checked;

use std::alloc::{self, Layout};
use std::ops::{Range, RangeInclusive};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use memmap2::MmapMut;

use crate::accelerator::{Accelerator, Memory, Mirror};
use crate::{Error, ErrorKind, Result, lock, system};

const HUGE_PAGE: usize = 2 << 20;

/// The bytes that belong to nobody after an allocation: its own size, within these bounds. Kernels that were written
/// for GPUs, whose allocations are coarse, often run a little past the end, which would corrupt the host's heap.
const SLACK: RangeInclusive<usize> = 256..=4096;

/// Bytes that kernels can reach. Clones share them.
///
/// No Rust reference to the bytes outlives a call, except as atomics. Whoever enqueues a command that touches
/// them promises, through the `unsafe` function that made the command, that nothing races with it.
///
/// They lie in the host's memory. An accelerator works on a mirror of them, so whoever goes to them by their address
/// must [claim](Self::claim) them first. The methods that copy do that themselves.
#[derive(Clone)]
pub struct Buffer(Arc<Allocation>);

/// What one side is about to do with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Read,
    Change,
    /// Write them all, and read none.
    Replace,
}

struct Allocation {
    start: NonNull<u8>,
    size: usize,
    owner: Owner,
    /// Only a buffer that is no part has one, on the accelerator that last used it.
    mirror: OnceLock<Mutex<Option<Mirror>>>,
    on_release: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
    for_checks: checked::Notes,
}

enum Owner {
    Heap(Layout),
    Pages { _mapping: MmapMut },
    Parent(Buffer),
    Host,
}

// SAFETY: the pointer is to plain bytes that no thread owns, and access to them is ordered as `Buffer` describes.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocation {}

impl Buffer {
    /// The size of the widest OpenCL type. Every buffer that is not the host's or a part starts at a multiple of it.
    pub const ALIGNMENT: usize = 128;

    pub fn zeroed(size: usize) -> Result<Buffer> {
        let buffer = if size >= HUGE_PAGE { Buffer::on_pages(size) } else { Buffer::on_heap(size) };
        buffer.ok_or_else(|| out_of_memory(size))
    }

    /// Zeroed, and at a multiple of a power of two.
    pub fn aligned(size: usize, alignment: usize) -> Result<Buffer> {
        if alignment <= Self::ALIGNMENT {
            return Buffer::zeroed(size);
        }
        let room = Buffer::zeroed(size.saturating_add(alignment))?;
        room.part(room.as_ptr().addr().wrapping_neg() % alignment, size)
    }

    /// Zeroed, and costing only the pages that are touched.
    pub(crate) fn sparse(size: usize) -> Result<Buffer> {
        let mut mapping = MmapMut::map_anon(size).map_err(|_| out_of_memory(size))?;
        Ok(Buffer::new(NonNull::from(&mut mapping[..]).cast(), size, Owner::Pages { _mapping: mapping }))
    }

    /// Zeroed, and between wide stretches of forbidden pages, so that an overrun faults and harms nothing else.
    pub fn guarded(size: usize) -> Result<Buffer> {
        const GUARD: usize = 16 << 20;
        const LARGEST_PAGE: usize = 64 << 10;
        let total = size.checked_next_multiple_of(LARGEST_PAGE).and_then(|room| room.checked_add(2 * GUARD));
        let mut mapping = total.and_then(|total| MmapMut::map_anon(total).ok()).ok_or_else(|| out_of_memory(size))?;
        let end = mapping.len() - GUARD;
        system::prefer_huge_pages(&mapping);
        let start = NonNull::from(&mut mapping[..]).cast::<u8>();
        // SAFETY: both guards are whole pages of the mapping that nothing will touch, and the buffer lies between.
        unsafe {
            system::forbid_access(start, GUARD);
            system::forbid_access(start.add(end), GUARD);
            let start = start.add(end - size.next_multiple_of(Self::ALIGNMENT));
            Ok(Buffer::new(start, size, Owner::Pages { _mapping: mapping }))
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Buffer> {
        let buffer = Buffer::zeroed(bytes.len())?;
        buffer.write(bytes);
        Ok(buffer)
    }

    /// Uses the host's own memory, in place.
    ///
    /// # Safety
    /// The `size` bytes at `start` must stay valid, with no Rust reference to them, for as long as they are used
    /// through this buffer.
    pub unsafe fn from_host(start: NonNull<u8>, size: usize) -> Buffer {
        Buffer::new(start, size, Owner::Host)
    }

    fn on_heap(size: usize) -> Option<Buffer> {
        let layout = Layout::from_size_align(size + size.clamp(*SLACK.start(), *SLACK.end()), Self::ALIGNMENT).ok()?;
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
        // SAFETY: the allocation has more than `size` bytes.
        unsafe { start.write_bytes(0, size) };
        Some(Buffer::new(start, size, Owner::Heap(layout)))
    }

    fn on_pages(size: usize) -> Option<Buffer> {
        // Buffers that all started on a huge page would have their n-th elements compete for one cache set.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let stagger = COUNT.fetch_add(1, Relaxed) % 16 * 41 * Self::ALIGNMENT;
        let mut mapping = MmapMut::map_anon(size.checked_add(HUGE_PAGE + stagger + SLACK.end())?).ok()?;
        system::prefer_huge_pages(&mapping);
        let skipped = mapping.as_ptr().addr().wrapping_neg() % HUGE_PAGE + stagger;
        let start = NonNull::from(&mut mapping[skipped..]).cast();
        Some(Buffer::new(start, size, Owner::Pages { _mapping: mapping }))
    }

    fn new(start: NonNull<u8>, size: usize, owner: Owner) -> Buffer {
        Buffer(Arc::new(Allocation {
            start,
            size,
            owner,
            mirror: OnceLock::new(),
            on_release: Mutex::default(),
            for_checks: Default::default(),
        }))
    }

    /// Some of this buffer's bytes, as a buffer that keeps this one alive.
    pub fn part(&self, offset: usize, size: usize) -> Result<Buffer> {
        if offset.checked_add(size).is_none_or(|end| end > self.size()) {
            let message = format!("{size} bytes at offset {offset} do not lie in a buffer of {} bytes", self.size());
            return Err(ErrorKind::OutOfBounds.because(message));
        }
        // SAFETY: the offset is within the allocation, or at its end.
        let start = unsafe { self.0.start.add(offset) };
        Ok(Buffer::new(start, size, Owner::Parent(self.clone())))
    }

    pub fn size(&self) -> usize {
        self.0.size
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.0.start.as_ptr()
    }

    /// The address by which kernels know the first byte.
    pub fn address(&self) -> u64 {
        self.as_ptr().expose_provenance() as u64
    }

    pub fn overlaps(&self, other: &Buffer) -> bool {
        let end = |buffer: &Buffer| buffer.address() + buffer.size() as u64;
        self.address() < end(other) && other.address() < end(self)
    }

    /// Makes the host's bytes current, until an accelerator is next given them. Fails if that has lost its own.
    pub fn claim(&self, intent: Intent) -> Result<()> {
        if intent != Intent::Read {
            self.mark_written();
        }
        self.take_back(intent)
    }

    /// A checked kernel marks just the bytes that it writes.
    pub(crate) fn claim_for_kernel(&self) -> Result<()> {
        self.take_back(Intent::Change)
    }

    fn take_back(&self, intent: Intent) -> Result<()> {
        let (root, range) = self.place();
        let Some(mirror) = root.mirror.get().filter(|_| !range.is_empty()) else { return Ok(()) };
        lock(mirror).as_mut().map_or(Ok(()), |mirror| mirror.hand_to_host(range, intent))
    }

    /// Makes an accelerator's copy of these bytes current, and gives its place. The buffer is not empty.
    pub(crate) fn lend_to(
        &self,
        accelerator: &Arc<dyn Accelerator>,
        intent: Intent,
    ) -> Result<(Arc<dyn Memory>, usize)> {
        let (root, range) = self.place();
        let mut slot = lock(root.mirror.get_or_init(Mutex::default));
        if let Some(elsewhere) = slot.as_mut().filter(|mirror| !mirror.is_on(accelerator)) {
            elsewhere.hand_to_host(0..root.size, Intent::Read)?;
            *slot = None;
        }
        let mirror = match &mut *slot {
            Some(mirror) => mirror,
            None => {
                let bytes = NonNull::slice_from_raw_parts(root.start, root.size);
                // SAFETY: the allocation owns the mirror, and access to its bytes is ordered as `Buffer` describes.
                slot.insert(unsafe { Mirror::new(accelerator, bytes) }?)
            }
        };
        mirror.hand_to_device(range.clone(), intent)?;
        Ok((mirror.memory.clone(), range.start))
    }

    pub(crate) fn is_the_hosts(&self) -> bool {
        matches!(self.place().0.owner, Owner::Host)
    }

    /// Whether the two are parts of one whole.
    pub(crate) fn is_kin_to(&self, other: &Buffer) -> bool {
        std::ptr::eq(self.place().0, other.place().0)
    }

    /// The whole of which this is a part, and where in that it lies.
    fn place(&self) -> (&Allocation, Range<usize>) {
        let mut root = &*self.0;
        while let Owner::Parent(parent) = &root.owner {
            root = &parent.0;
        }
        let offset = self.as_ptr().addr() - root.start.addr().get();
        (root, offset..offset + self.size())
    }

    fn replace(&self) {
        self.claim(Intent::Replace).expect("nothing is fetched of what is replaced");
    }

    /// Copies the whole buffer out, now.
    ///
    /// # Panics
    /// If the sizes differ.
    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        assert_eq!(bytes.len(), self.size());
        self.claim(Intent::Read)?;
        // SAFETY: both ranges are valid for this size, and no reference such as `bytes` points into a buffer.
        unsafe { self.as_ptr().copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    /// Replaces the whole buffer, now.
    ///
    /// # Panics
    /// If the sizes differ.
    pub fn write(&self, bytes: &[u8]) {
        assert_eq!(bytes.len(), self.size());
        self.replace();
        // SAFETY: as in `read`.
        unsafe { self.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size()];
        self.read(&mut bytes).map(|()| bytes)
    }

    /// Copies as much of `source` as fits, now. The two may overlap.
    pub fn copy_from(&self, source: &Buffer) -> Result<()> {
        source.claim(Intent::Read)?;
        self.claim(if self.size() <= source.size() { Intent::Replace } else { Intent::Change })?;
        self.copy_part(0, source, 0, self.size().min(source.size()));
        Ok(())
    }

    /// Copies `size` bytes from an offset in `source` to one in this buffer, now. Both have been claimed.
    ///
    /// # Panics
    /// If either range is out of bounds.
    pub(crate) fn copy_part(&self, to: usize, source: &Buffer, from: usize, size: usize) {
        assert!(size <= self.size().saturating_sub(to) && size <= source.size().saturating_sub(from));
        // SAFETY: both ranges were just checked.
        unsafe { self.as_ptr().add(to).copy_from(source.as_ptr().add(from), size) }
    }

    /// Repeats a pattern over the whole buffer, now.
    pub fn fill(&self, pattern: &[u8]) {
        self.replace();
        // A block of many repeats lets each copy run at full speed.
        let block = pattern.repeat((self.size().min(4096) / pattern.len().max(1)).max(1));
        for offset in (0..self.size()).step_by(block.len().max(1)) {
            let length = block.len().min(self.size() - offset);
            // SAFETY: `length` bytes remain in both, and the block is a separate allocation.
            unsafe { self.as_ptr().add(offset).copy_from_nonoverlapping(block.as_ptr(), length) }
        }
    }

    /// Calls `callback` once no clone, part or command is left. The last one given is called first.
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.0.on_release).push(Box::new(callback));
    }

    pub(crate) fn as_atomics(&self) -> &[AtomicU8] {
        // SAFETY: an `AtomicU8` has a byte's layout, the bytes live as long as `self`, and atomics may alias.
        unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), self.size()) }
    }
}

fn out_of_memory(size: usize) -> Error {
    ErrorKind::OutOfMemory.because(format!("cannot allocate a buffer of {size} bytes"))
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let callbacks = std::mem::take(&mut *lock(&self.on_release));
        callbacks.into_iter().rev().for_each(|callback| callback());
        if let Owner::Heap(layout) = self.owner {
            // SAFETY: `on_heap` allocated this pointer with this layout, and nothing else refers to it any more.
            unsafe { alloc::dealloc(self.start.as_ptr(), layout) }
        }
    }
}
