//! Rewrites a kernel, still for one work-item, so that it depends only on inputs whose shapes are known.
//!
//! Afterwards it has no work-item queries, variables or bulk copies. It has one thing that the IR otherwise lacks: a
//! *narrow address*, which is an `Offset` of an input by an `i32`. See `narrow`.

mod bulk;
mod inputs;
mod narrow;
mod private;
pub mod promises;

use lanewright_ir::{Cfg, Function, LaunchFacts, Module, Op, Type};
pub use narrow::is_narrow_address;

use super::tiling::Tiling;
use crate::Error;
use crate::frame::{Frame, Word};

const MAX_PRIVATE_BYTES: u64 = 16 << 20;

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
    narrow::narrow(&mut prepared.function, &notes);
    lanewright_opt::tidy(&mut prepared.function);
    Ok(prepared)
}

pub fn refuse_unsupported(module: &Module, function: &Function) -> Result<(), Error> {
    for &value in Cfg::new(function).order().iter().flat_map(|&block| &function[block].instructions) {
        let data = &function[value];
        let at = || module.describe(data.location);
        if data.ty == Type::F16 || data.operands.iter().any(|&operand| function[operand].ty == Type::F16) {
            return Err(Error::Unsupported(format!("{}: the CPU back end does not compute in half precision", at())));
        }
        if matches!(
            data.op,
            Op::ImageSample
                | Op::ImageWrite
                | Op::SubGroup(_)
                | Op::FirstActive
                | Op::Shuffle(_)
                | Op::BlockRead
                | Op::Ballot
                | Op::SubGroupBarrier
                | Op::IsInSpace(_)
        ) && !promises::is_redundant_read(function, value)
        {
            return Err(Error::Unsupported(format!("{}: the CPU back end cannot run `{}`", at(), data.op.info().name)));
        }
        if matches!(data.op, Op::Call(_)) || data.ty.is_aggregate() {
            return Err(Error::Internal(format!("{}: `{}` reached the CPU back end", at(), data.op.info().name)));
        }
    }
    if function.values.values().any(|data| data.ty.is_handle()) {
        return Err(Error::Unsupported(format!("`{}`: the CPU back end has no images or samplers", function.name)));
    }
    let private_bytes = function.slots.values().fold(0, |sum: u64, slot| sum.saturating_add(slot.layout.size));
    if private_bytes > MAX_PRIVATE_BYTES {
        return Err(Error::Limit(format!(
            "kernel `{}` needs {private_bytes} bytes of private memory for each work-item; the limit is {MAX_PRIVATE_BYTES}",
            function.name
        )));
    }
    Ok(())
}
