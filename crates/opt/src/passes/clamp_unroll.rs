//! `clamp-unroll`: gives a hint to unroll fully a count, so that no later stage copies a loop without bound.
//!
//! ```text
//! head(i): unroll fully          =>    head(i): unroll 256
//! ```
//!
//! The count is the target's limit, or less if so many copies would pass the size budget. A hint that has a count
//! keeps it.

use lanewright_ir::{Function, Unroll};

use super::unroll::{HINTED_SIZE, size_of};
use crate::Error;
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    if function.blocks.values().all(|block| block.unroll != Unroll::Fully) {
        return Ok(Change::Nothing);
    }
    let loops = context.analyses.loops(function);
    let mut change = Change::Nothing;
    for current in loops.iter() {
        let header = loops.header(current);
        if function[header].unroll == Unroll::Fully {
            let fitting = HINTED_SIZE / size_of(function, loops.blocks(current));
            let count = context.target.unroll_limit.min(fitting as u32).max(1);
            function[header].unroll = Unroll::Times(count);
            context.remarks.did(function[header].location, format_args!("allows {count} copies of this loop"));
            change = Change::Values;
        }
    }
    Ok(change)
}
