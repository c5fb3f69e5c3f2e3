//! Memory that the host and kernels know by the same addresses, so that it can hold pointers.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::{Buffer, Result, lock};

/// A set of allocations, which a kernel may reach without being passed them.
#[derive(Default)]
pub struct SharedMemory(Mutex<BTreeMap<u64, Buffer>>);

impl SharedMemory {
    /// It stays until [`Self::free`]. The alignment is a power of two.
    pub fn allocate(&self, size: usize, alignment: usize) -> Result<Buffer> {
        let buffer = Buffer::aligned(size, alignment)?;
        lock(&self.0).insert(buffer.address(), buffer.clone());
        Ok(buffer)
    }

    /// Does nothing unless an allocation starts there.
    pub fn free(&self, address: u64) {
        let freed = lock(&self.0).remove(&address);
        // Giving pages back is slow, so it waits until the lock is free.
        drop(freed);
    }

    pub fn containing(&self, address: u64) -> Option<Buffer> {
        let allocations = lock(&self.0);
        let (start, buffer) = allocations.range(..=address).next_back()?;
        (address - start < buffer.size() as u64).then(|| buffer.clone())
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub(crate) fn allocations(&self) -> Vec<Buffer> {
        lock(&self.0).values().cloned().collect()
    }
}
