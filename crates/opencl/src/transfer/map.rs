//! Maps and migrations of memory objects. A map brings bytes back from a GPU. Otherwise nothing moves until a
//! command needs it, but each keeps its place in the queue.

use std::ffi::c_void;

use lanewright_runtime::{Buffer, Command, Intent, lock};
use opencl_sys::*;

use crate::boundary::{In, Out, Ref, Result, require};
use crate::memory::Memory;
use crate::queue::{Queue, Request};

pub fn buffer(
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
    let bytes = super::buffer::region(&request, &memory, offset, size)?;
    require(size > 0, CL_INVALID_VALUE)?;
    map(request, CL_COMMAND_MAP_BUFFER, &memory, flags, bytes, is_blocking)
}

pub fn image(
    queue: Ref<Queue>,
    memory: Ref<Memory>,
    is_blocking: bool,
    flags: cl_map_flags,
    origin: In<usize>,
    size: In<usize>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    count: cl_uint,
    waits: In<cl_event>,
    event: Out<cl_event>,
) -> Result<*mut c_void> {
    // SAFETY: `count` is the length of this list of handles.
    let request = unsafe { Request::new(queue, count, waits, event) }?;
    let (bytes, pitches) = (super::image::region(&request, &memory, origin, size)?.span().clone(), memory.pitches()?);
    require(!row_pitch.is_null() && (pitches.slice == 0 || !slice_pitch.is_null()), CL_INVALID_VALUE)?;
    row_pitch.set(|| pitches.row);
    slice_pitch.set(|| pitches.slice);
    map(request, CL_COMMAND_MAP_IMAGE, &memory, flags, bytes, is_blocking)
}

fn map(
    request: Request,
    kind: cl_command_type,
    memory: &Memory,
    flags: cl_map_flags,
    bytes: Buffer,
    is_blocking: bool,
) -> Result<*mut c_void> {
    check_map_flags(flags)?;
    memory.check_host_access(flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0)?;
    let (start, intent) = (bytes.as_ptr(), if flags == CL_MAP_READ { Intent::Read } else { Intent::Change });
    request.submit(kind, Command::host(move || bytes.claim(intent)), is_blocking)?;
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

pub fn migrate(request: Request, count: cl_uint, objects: In<cl_mem>, flags: cl_mem_migration_flags) -> Result<()> {
    require(count > 0, CL_INVALID_VALUE)?;
    // SAFETY: `count` is the length of this list of handles.
    let objects = unsafe { objects.objects::<Memory>(count, CL_INVALID_VALUE) }?;
    objects.iter().try_for_each(|memory| request.admit(&memory.context))?;
    check_migration_flags(flags)?;
    request.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::nothing(), false)
}

pub(super) fn check_map_flags(flags: cl_map_flags) -> Result<()> {
    require(flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE)
}

pub(super) fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    require(flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0, CL_INVALID_VALUE)
}
