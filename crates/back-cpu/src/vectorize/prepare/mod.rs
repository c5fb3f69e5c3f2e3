//! Rewrites a kernel, still for one work-item, so that it depends only on inputs whose shapes are known.
//!
//! Afterwards it has no work-item queries, variables or bulk copies. It has one thing that the IR otherwise lacks: a
//! *narrow address*, which is an `Offset` of an input by an `i32`. See `narrow`.

mod bulk;
pub mod checks;
mod inputs;
mod legalize;
mod narrow;
mod private;
pub mod promises;

use lanewright_ir::{Function, LaunchFacts, Module};
pub use legalize::legalize;
pub use narrow::is_narrow_address;

use super::tiling::Tiling;
use crate::Error;
use crate::frame::{Frame, Word};

pub struct Prepared {
    /// It has a parameter for each input.
    pub function: Function,
    pub inputs: Vec<Input>,
    pub frame: Frame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The work-item's position in its tile on an axis, as an `i64`.
    Position(usize),
    /// Its lane in its vector, as an `i32`.
    Lane,
    /// A number for its vector, as an `i32`, which no other vector has while its private variables live.
    Vector,
    /// A word of the frame. If it is an address, `size` may tell how many bytes are there.
    Word { word: Word, size: Option<u32> },
    /// The address of some bytes of the frame.
    Storage { offset: u32, size: Option<u32> },
}

pub fn prepare(
    module: &Module,
    mut function: Function,
    facts: &LaunchFacts,
    tiling: &Tiling,
) -> Result<Prepared, Error> {
    promises::resolve(&mut function, facts, tiling.lanes);
    bulk::expand(&mut function);
    let interleaved = private::interleavable(&function, tiling.lanes);
    let (mut prepared, notes) = inputs::lower(module, function, facts, tiling, &interleaved)?;
    // One lane is better served by the processor's own 64-bit addressing.
    if tiling.lanes > 1 {
        narrow::narrow(&mut prepared.function, &notes);
    }
    lanewright_opt::tidy(&mut prepared.function);
    Ok(prepared)
}
