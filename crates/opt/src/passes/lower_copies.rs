//! `lower-copies`: turns small copies and clearings into scalar loads and stores.
//!
//! ```text
//!                                          a = load align 4 from
//!     copy size 6 align 4 to, from  =>     b = load align 4 (from + 4)
//!                                          store align 4 to, a
//!                                          store align 4 (to + 4), b
//! ```
//!
//! The two ranges of a copy are the same or apart, so its pieces may go in any order.

use lanewright_ir::{Access, Builder, Field, Function, Op, Type, Value};
use smallvec::SmallVec;

use crate::Error;
use crate::edit::{access_at, rewrite_block};
use crate::pass::{Change, Context};

const MAX_SIZE: u32 = 256;
/// This many loads come before their stores, so that `merge-accesses` can join both.
const BATCH: usize = 4;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let small = |op| match op {
        Op::Copy(access, size) | Op::Zero(access, size) if size <= MAX_SIZE => Some((access, size)),
        _ => None,
    };
    let mut changed = false;
    for &block in context.analyses.cfg(function).order() {
        if function[block].instructions.iter().any(|&value| small(function[value].op).is_some()) {
            changed = true;
            rewrite_block(function, block, |builder, value| {
                let Some((access, size)) = small(builder.function[value].op) else { return true };
                context.remarks.did(builder.location, format_args!("moves {size} bytes as scalars"));
                expand(builder, value, access, &words(0, size.into(), access).collect::<Vec<_>>());
                false
            });
        }
    }
    Ok(Change::Values.when(changed))
}

/// Covers the bytes from `start` to `end` with aligned integers of up to 32 bits, the width of a lane.
pub fn words(mut start: u64, end: u64, access: Access) -> impl Iterator<Item = Field> {
    std::iter::from_fn(move || {
        let room = end.saturating_sub(start).min(access_at(access, start).align().into());
        let ty = [Type::I32, Type::I16, Type::I8].into_iter().find(|ty| u64::from(ty.bytes()) <= room)?;
        let field = Field { offset: start, ty };
        start += u64::from(ty.bytes());
        Some(field)
    })
}

/// Emits a copy or a clearing as accesses to `fields`, which cover its bytes.
pub fn expand(builder: &mut Builder, instruction: Value, access: Access, fields: &[Field]) {
    let operands = &builder.function[instruction].operands;
    let (destination, source) = (operands[0], operands.get(1).copied());
    for batch in fields.chunks(BATCH) {
        let fetch = |field: &Field| match source {
            Some(source) => {
                let address = builder.offset_by(source, field.offset);
                builder.load(field.ty, address, access_at(access, field.offset))
            }
            None => builder.constant(field.ty, 0),
        };
        let values: SmallVec<[Value; BATCH]> = batch.iter().map(fetch).collect();
        for (field, value) in batch.iter().zip(values) {
            let address = builder.offset_by(destination, field.offset);
            builder.store(address, value, access_at(access, field.offset));
        }
    }
}
