//! The commands that move bytes.

#![expect(clippy::too_many_arguments, reason = "the specification's signatures")]

pub mod buffer;
pub mod image;
pub mod map;
pub mod rectangle;
pub mod shared;

use std::ffi::c_void;

use lanewright_runtime::{Buffer, Command, Pitches, Strided};
use opencl_sys::*;

use crate::boundary::{In, OrCode, Result, require};
use crate::memory::{Memory, host_buffer};
use crate::queue::Request;

/// Which way bytes go between a memory object and the application's own memory.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Read,
    Write,
}

impl Direction {
    /// Checks that the host may do this, and gives the source and the destination.
    fn order<T>(self, memory: &Memory, in_object: T, on_host: T) -> Result<(T, T)> {
        memory.check_host_access(self == Direction::Read, self == Direction::Write)?;
        Ok(if self == Direction::Read { (in_object, on_host) } else { (on_host, in_object) })
    }
}

fn copying_box((source, destination): (Strided, Strided)) -> Command {
    Command::host(move || destination.copy_from(&source))
}

fn buffer_of<'a>(request: &Request, memory: &'a Memory) -> Result<&'a Buffer> {
    request.admit(&memory.context).and_then(|()| memory.as_buffer())
}

/// An origin or a region.
fn triple(values: In<usize>) -> Result<[usize; 3]> {
    // SAFETY: such a parameter is null or three sizes.
    unsafe { values.cast::<[usize; 3]>().read() }.ok_or(CL_INVALID_VALUE)
}

/// A box in the application's own memory.
///
/// # Safety
/// It must stay valid for as long as it is used.
unsafe fn host_box(host: *const c_void, origin: [usize; 3], size: [usize; 3], pitches: Pitches) -> Result<Strided> {
    let end = pitches.offset_of(origin).and_then(|offset| offset.checked_add(pitches.span_of(size)?));
    // SAFETY: only the box is ever touched, and the caller vouches for that.
    Strided::within(&unsafe { host_buffer(host, end.ok_or(CL_INVALID_VALUE)?) }?, origin, size, pitches).or_code()
}

/// Repeats the application's pattern over bytes that start at a multiple of its length from their origin.
fn filling(destination: Buffer, offset: usize, pattern: In<c_void>, length: usize) -> Result<Command> {
    require(length.is_power_of_two() && length <= Buffer::ALIGNMENT, CL_INVALID_VALUE)?;
    require(offset.is_multiple_of(length) && destination.size().is_multiple_of(length), CL_INVALID_VALUE)?;
    // SAFETY: `length` is the pattern's size.
    let pattern = unsafe { pattern.cast::<u8>().slice(length).map(<[u8]>::to_vec) }.ok_or(CL_INVALID_VALUE)?;
    Ok(Command::host(move || {
        destination.fill(&pattern);
        Ok(())
    }))
}
