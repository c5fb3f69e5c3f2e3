//! Reads, writes, copies and fills of a run of bytes in a buffer.

use std::ffi::c_void;

use lanewright_runtime::{Buffer, Command};
use opencl_sys::*;

use super::{Direction, buffer_of, filling};
use crate::boundary::{In, OrCode, Ref, Result, require};
use crate::memory::{Memory, host_buffer};
use crate::queue::Request;

pub fn read(
    request: Request,
    memory: Ref<Memory>,
    is_blocking: bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
) -> Result<()> {
    let command = exchange(Direction::Read, &memory, region(&request, &memory, offset, size)?, host)?;
    request.submit(CL_COMMAND_READ_BUFFER, command, is_blocking)
}

pub fn write(
    request: Request,
    memory: Ref<Memory>,
    is_blocking: bool,
    offset: usize,
    size: usize,
    host: In<c_void>,
) -> Result<()> {
    let command = exchange(Direction::Write, &memory, region(&request, &memory, offset, size)?, host.as_ptr())?;
    request.submit(CL_COMMAND_WRITE_BUFFER, command, is_blocking)
}

fn exchange(direction: Direction, memory: &Memory, region: Buffer, host: *const c_void) -> Result<Command> {
    // SAFETY: the application keeps these bytes until the command has finished.
    let on_host = unsafe { host_buffer(host, region.size()) }?;
    let (source, destination) = direction.order(memory, region, on_host)?;
    Ok(Command::host(move || destination.copy_from(&source)))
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
    request.submit(CL_COMMAND_COPY_BUFFER, copying_apart(source, destination)?, false)
}

pub fn fill(
    request: Request,
    memory: Ref<Memory>,
    pattern: In<c_void>,
    length: usize,
    offset: usize,
    size: usize,
) -> Result<()> {
    let command = filling(region(&request, &memory, offset, size)?, offset, pattern, length)?;
    request.submit(CL_COMMAND_FILL_BUFFER, command, false)
}

pub(super) fn region(request: &Request, memory: &Memory, offset: usize, size: usize) -> Result<Buffer> {
    buffer_of(request, memory)?.part(offset, size).or_code()
}

pub(super) fn copying_apart(source: Buffer, destination: Buffer) -> Result<Command> {
    require(!source.overlaps(&destination), CL_MEM_COPY_OVERLAP)?;
    Ok(Command::host(move || destination.copy_from(&source)))
}
