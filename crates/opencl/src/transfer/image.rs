//! Reads, writes, copies and fills of a box of texels in an image.

use std::ffi::c_void;

use lanewright_runtime::{ChannelOrder, Command, Pitches, Strided};
use opencl_sys::*;

use super::{Direction, buffer_of, copying_box, host_box, triple};
use crate::boundary::{In, OrCode, Ref, Result, require};
use crate::memory::Memory;
use crate::memory::image::{by_axis, complete_pitches, has_slices};
use crate::queue::Request;

/// A read or a write, whose signatures differ only in the `const` of the last pointer.
pub fn exchange<const READS: bool, Host: Into<In<c_void>>>(
    request: Request,
    memory: Ref<Memory>,
    is_blocking: bool,
    origin: In<usize>,
    size: In<usize>,
    row: usize,
    slice: usize,
    host: Host,
) -> Result<()> {
    let (direction, kind) =
        if READS { (Direction::Read, CL_COMMAND_READ_IMAGE) } else { (Direction::Write, CL_COMMAND_WRITE_IMAGE) };
    let (texels, image) = (region(&request, &memory, origin, size)?, memory.as_image()?);
    require(slice == 0 || has_slices(image.kind), CL_INVALID_VALUE)?;
    let pitches = complete_pitches(image.kind, image.format, triple(size)?, Pitches { row, slice });
    let pitches = by_axis(image.kind, pitches.ok_or(CL_INVALID_VALUE)?);
    // SAFETY: the application keeps these bytes until the command has finished.
    let on_host = unsafe { host_box(host.into().as_ptr(), [0; 3], texels.size(), pitches) }?;
    request.submit(kind, copying_box(direction.order(&memory, texels, on_host)?), is_blocking)
}

pub fn copy(
    request: Request,
    from: Ref<Memory>,
    to: Ref<Memory>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    size: In<usize>,
) -> Result<()> {
    require(from.as_image()?.format == to.as_image()?.format, CL_IMAGE_FORMAT_MISMATCH)?;
    let (source, destination) = (region(&request, &from, from_origin, size)?, region(&request, &to, to_origin, size)?);
    require(!source.overlaps(&destination), CL_MEM_COPY_OVERLAP)?;
    request.submit(CL_COMMAND_COPY_IMAGE, copying_box((source, destination)), false)
}

pub fn copy_to_buffer(
    request: Request,
    image: Ref<Memory>,
    buffer: Ref<Memory>,
    origin: In<usize>,
    size: In<usize>,
    offset: usize,
) -> Result<()> {
    let (texels, bytes) = beside_buffer(&request, &image, &buffer, origin, size, offset)?;
    request.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, copying_box((texels, bytes)), false)
}

pub fn copy_from_buffer(
    request: Request,
    buffer: Ref<Memory>,
    image: Ref<Memory>,
    offset: usize,
    origin: In<usize>,
    size: In<usize>,
) -> Result<()> {
    let (texels, bytes) = beside_buffer(&request, &image, &buffer, origin, size, offset)?;
    request.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, copying_box((bytes, texels)), false)
}

/// A box of texels, and the same box packed into a buffer.
fn beside_buffer(
    request: &Request,
    image: &Memory,
    buffer: &Ref<Memory>,
    origin: In<usize>,
    size: In<usize>,
    offset: usize,
) -> Result<(Strided, Strided)> {
    let bytes = buffer_of(request, buffer)?;
    require(!image.is_view_of(buffer), CL_INVALID_MEM_OBJECT)?;
    let texels = region(request, image, origin, size)?;
    let size @ [width, height, _] = texels.size();
    let packed = Strided::within(bytes, [offset, 0, 0], size, Pitches { row: width, slice: width * height });
    Ok((texels, packed.or_code()?))
}

pub fn fill(
    request: Request,
    memory: Ref<Memory>,
    colour: In<c_void>,
    origin: In<usize>,
    size: In<usize>,
) -> Result<()> {
    let (texels, format) = (region(&request, &memory, origin, size)?, memory.as_image()?.format);
    // SAFETY: a depth is one number of four bytes, and a colour is four.
    let colour = unsafe {
        if format.order == ChannelOrder::Depth {
            colour.cast::<u32>().read().map(|depth| [depth; 4])
        } else {
            colour.cast().read()
        }
    };
    let texel = format.encode(colour.ok_or(CL_INVALID_VALUE)?);
    request.submit(CL_COMMAND_FILL_IMAGE, Command::host(move || texels.fill(&texel)), false)
}

pub(super) fn region(request: &Request, memory: &Memory, origin: In<usize>, size: In<usize>) -> Result<Strided> {
    request.admit(&memory.context)?;
    memory.as_image()?.region(triple(origin)?, triple(size)?).or_code()
}
