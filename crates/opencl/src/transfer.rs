//! The commands that move a buffer's bytes. A buffer is host memory, so mapping one moves nothing.

use std::ffi::c_void;

use lanewright_runtime::{Buffer, Command, lock};
use opencl_sys::*;

use crate::boundary::{In, OrCode, Out, Ref, Result, require};
use crate::memory::{Memory, host_buffer};
use crate::queue::{Queue, Request};

pub fn read(
    request: Request,
    memory: Ref<Memory>,
    is_blocking: bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
) -> Result<()> {
    let source = region(&request, &memory, offset, size)?;
    // SAFETY: the application keeps these bytes until the command has finished.
    let destination = unsafe { host_buffer(host, size) }.ok_or(CL_INVALID_VALUE)?;
    memory.check_host_access(true, false)?;
    request.submit(CL_COMMAND_READ_BUFFER, copying(source, destination), is_blocking)
}

pub fn write(
    request: Request,
    memory: Ref<Memory>,
    is_blocking: bool,
    offset: usize,
    size: usize,
    host: In<c_void>,
) -> Result<()> {
    let destination = region(&request, &memory, offset, size)?;
    // SAFETY: the application keeps these bytes until the command has finished, and they are only read.
    let source = unsafe { host_buffer(host.as_ptr(), size) }.ok_or(CL_INVALID_VALUE)?;
    memory.check_host_access(false, true)?;
    request.submit(CL_COMMAND_WRITE_BUFFER, copying(source, destination), is_blocking)
}

pub fn copy(
    request: Request,
    from: Ref<Memory>,
    to: Ref<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
) -> Result<()> {
    let (source, destination) = (region(&request, &from, from_offset, size)?, region(&request, &to, to_offset, size)?);
    require(!source.overlaps(&destination), CL_MEM_COPY_OVERLAP)?;
    request.submit(CL_COMMAND_COPY_BUFFER, copying(source, destination), false)
}

pub fn fill(
    request: Request,
    memory: Ref<Memory>,
    pattern: In<c_void>,
    length: usize,
    offset: usize,
    size: usize,
) -> Result<()> {
    let destination = region(&request, &memory, offset, size)?;
    require(length.is_power_of_two() && length <= Buffer::ALIGNMENT, CL_INVALID_VALUE)?;
    require(offset.is_multiple_of(length) && size.is_multiple_of(length), CL_INVALID_VALUE)?;
    // SAFETY: `length` is the pattern's size.
    let pattern = unsafe { pattern.cast::<u8>().slice(length).map(<[u8]>::to_vec) }.ok_or(CL_INVALID_VALUE)?;
    let command = Command::host(move || {
        destination.fill(&pattern);
        Ok(())
    });
    request.submit(CL_COMMAND_FILL_BUFFER, command, false)
}

#[expect(clippy::too_many_arguments, reason = "the specification's signature")]
pub fn map(
    queue: Ref<Queue>,
    memory: Ref<Memory>,
    is_blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: In<cl_event>,
    event: Out<cl_event>,
) -> Result<*mut c_void> {
    // SAFETY: `count` is the length of this list of handles.
    let request = unsafe { Request::new(queue, count, waits, event) }?;
    let start = region(&request, &memory, offset, size)?.as_ptr();
    let are_flags_valid = flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    require(size > 0 && are_flags_valid, CL_INVALID_VALUE)?;
    memory.check_host_access(flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0)?;
    request.submit(CL_COMMAND_MAP_BUFFER, Command::nothing(), is_blocking)?;
    lock(&memory.maps).push(start.addr());
    Ok(start.cast())
}

pub fn unmap(request: Request, memory: Ref<Memory>, start: *mut c_void) -> Result<()> {
    request.admit(&memory.context)?;
    let mut maps = lock(&memory.maps);
    let position = maps.iter().rposition(|&address| address == start.addr()).ok_or(CL_INVALID_VALUE)?;
    maps.swap_remove(position);
    drop(maps);
    request.submit(CL_COMMAND_UNMAP_MEM_OBJECT, Command::nothing(), false)
}

fn region(request: &Request, memory: &Memory, offset: usize, size: usize) -> Result<Buffer> {
    request.admit(&memory.context)?;
    memory.buffer.part(offset, size).or_code()
}

fn copying(source: Buffer, destination: Buffer) -> Command {
    Command::host(move || {
        destination.copy_from(&source);
        Ok(())
    })
}
