//! Reads, writes and copies of a box of bytes in a buffer.

use std::ffi::c_void;

use lanewright_runtime::{Pitches, Strided};
use opencl_sys::*;

use super::{Direction, buffer_of, copying_box, host_box, triple};
use crate::boundary::{In, OrCode, Ref, Result, require};
use crate::memory::Memory;
use crate::queue::Request;

/// Where a box lies on one side of a transfer.
struct Place {
    origin: [usize; 3],
    size: [usize; 3],
    pitches: Pitches,
}

impl Place {
    fn new(origin: In<usize>, size: In<usize>, row: usize, slice: usize) -> Result<Place> {
        let (origin, size) = (triple(origin)?, triple(size)?);
        let pitches = Pitches { row, slice }.completed(size[0], size[1]).ok_or(CL_INVALID_VALUE)?;
        require(pitches.slice.is_multiple_of(pitches.row), CL_INVALID_VALUE).map(|()| Place { origin, size, pitches })
    }

    fn within(&self, request: &Request, memory: &Memory) -> Result<Strided> {
        Strided::within(buffer_of(request, memory)?, self.origin, self.size, self.pitches).or_code()
    }
}

/// A read or a write, whose signatures differ only in the `const` of the last pointer.
pub fn exchange<const READS: bool, Host: Into<In<c_void>>>(
    request: Request,
    memory: Ref<Memory>,
    is_blocking: bool,
    buffer_origin: In<usize>,
    host_origin: In<usize>,
    size: In<usize>,
    buffer_row: usize,
    buffer_slice: usize,
    host_row: usize,
    host_slice: usize,
    host: Host,
) -> Result<()> {
    let (direction, kind) = if READS {
        (Direction::Read, CL_COMMAND_READ_BUFFER_RECT)
    } else {
        (Direction::Write, CL_COMMAND_WRITE_BUFFER_RECT)
    };
    let in_buffer = Place::new(buffer_origin, size, buffer_row, buffer_slice)?.within(&request, &memory)?;
    let place = Place::new(host_origin, size, host_row, host_slice)?;
    // SAFETY: the application keeps these bytes until the command has finished.
    let on_host = unsafe { host_box(host.into().as_ptr(), place.origin, place.size, place.pitches) }?;
    request.submit(kind, copying_box(direction.order(&memory, in_buffer, on_host)?), is_blocking)
}

pub fn copy(
    request: Request,
    from: Ref<Memory>,
    to: Ref<Memory>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    size: In<usize>,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
) -> Result<()> {
    let (source, destination) =
        (Place::new(from_origin, size, from_row, from_slice)?, Place::new(to_origin, size, to_row, to_slice)?);
    require(from != to || source.pitches == destination.pitches, CL_INVALID_VALUE)?;
    let (source, destination) = (source.within(&request, &from)?, destination.within(&request, &to)?);
    require(!source.overlaps(&destination), CL_MEM_COPY_OVERLAP)?;
    request.submit(CL_COMMAND_COPY_BUFFER_RECT, copying_box((source, destination)), false)
}
