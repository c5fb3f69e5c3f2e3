//! Buffers on another vendor's device.

#![expect(unsafe_code, reason = "device memory")]

use std::sync::{Arc, Mutex};

use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, cl_mem};

use super::Foreign;
use crate::accelerator::Memory;
use crate::{Result, lock};

pub struct Allocation {
    buffer: Mutex<Buffer<u8>>,
    device: Arc<Foreign>,
}

impl Allocation {
    pub(super) fn new(device: &Arc<Foreign>, size: usize) -> Result<Allocation> {
        let context = &device.session()?.context;
        // SAFETY: no memory of the host's is lent.
        let buffer = unsafe { Buffer::create(context, CL_MEM_READ_WRITE, size, std::ptr::null_mut()) };
        let buffer = buffer.map_err(device.failed(&format!("allocating {size} bytes")))?;
        Ok(Allocation { buffer: Mutex::new(buffer), device: device.clone() })
    }

    pub fn handle(&self) -> cl_mem {
        lock(&self.buffer).get()
    }
}

impl Memory for Allocation {
    fn upload(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let queue = &self.device.session()?.queue;
        // SAFETY: the call blocks, so the bytes outlive it, and the driver checks the range.
        let copied = unsafe { queue.enqueue_write_buffer(&mut lock(&self.buffer), CL_BLOCKING, offset, bytes, &[]) };
        copied.map(drop).map_err(self.device.failed("a copy to the device"))
    }

    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let queue = &self.device.session()?.queue;
        // SAFETY: as in `upload`.
        let copied = unsafe { queue.enqueue_read_buffer(&lock(&self.buffer), CL_BLOCKING, offset, bytes, &[]) };
        copied.map(drop).map_err(self.device.failed("a copy from the device"))
    }
}
