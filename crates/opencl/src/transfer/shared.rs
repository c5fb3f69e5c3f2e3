//! Copies, fills, maps and migrations of shared virtual memory.

use std::ffi::c_void;

use lanewright_runtime::{Buffer, Command};
use opencl_sys::*;

use super::buffer::copying_apart;
use super::filling;
use super::map::{check_map_flags, check_migration_flags};
use crate::boundary::{In, OrCode, Out, Result, require};
use crate::memory::host_buffer;
use crate::queue::Request;

pub fn copy(request: Request, is_blocking: bool, to: *mut c_void, from: In<c_void>, size: usize) -> Result<()> {
    let command = copying_apart(region(&request, from.as_ptr(), size)?, region(&request, to, size)?)?;
    request.submit(CL_COMMAND_SVM_MEMCPY, command, is_blocking)
}

pub fn fill(request: Request, start: *mut c_void, pattern: In<c_void>, length: usize, size: usize) -> Result<()> {
    let command = filling(region(&request, start, size)?, start.addr(), pattern, length)?;
    request.submit(CL_COMMAND_SVM_MEMFILL, command, false)
}

pub fn map(request: Request, is_blocking: bool, flags: cl_map_flags, start: *mut c_void, size: usize) -> Result<()> {
    require(region(&request, start, size)?.size() > 0, CL_INVALID_VALUE)?;
    check_map_flags(flags)?;
    request.submit(CL_COMMAND_SVM_MAP, Command::nothing(), is_blocking)
}

pub fn unmap(request: Request, start: *mut c_void) -> Result<()> {
    require(!start.is_null(), CL_INVALID_VALUE)?;
    request.submit(CL_COMMAND_SVM_UNMAP, Command::nothing(), false)
}

pub fn migrate(
    request: Request,
    count: cl_uint,
    pointers: Out<*const c_void>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
) -> Result<()> {
    let pointers = pointers.as_input();
    // SAFETY: `count` is the length of both lists.
    let (pointers, sizes) =
        unsafe { (pointers.slice(count as usize).unwrap_or_default(), sizes.slice(count as usize)) };
    require(!pointers.is_empty(), CL_INVALID_VALUE)?;
    check_migration_flags(flags)?;
    for (index, &start) in pointers.iter().enumerate() {
        region(&request, start, sizes.map_or(0, |sizes| sizes[index]))?;
    }
    request.submit(CL_COMMAND_SVM_MIGRATE_MEM, Command::nothing(), false)
}

/// Bytes of the host's. If they start in one of the context's allocations, they must end in it, and keep it alive.
fn region(request: &Request, start: *const c_void, size: usize) -> Result<Buffer> {
    match request.queue.context.shared.containing(start.addr() as u64) {
        Some(allocation) => allocation.part(start.addr() - allocation.as_ptr().addr(), size).or_code(),
        // SAFETY: the application keeps these bytes until the command has finished.
        None => unsafe { host_buffer(start, size) },
    }
}
