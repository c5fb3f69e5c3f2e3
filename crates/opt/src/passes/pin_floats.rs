//! `pin-floats`: gives every float operation one result, to the bit, whatever the level and the target.
//!
//! ```text
//!     p = fmul contract a, b               p = fmul a, b
//!     s = fadd contract p, c     =>        t = fadd p, c
//!     store q, s                           s = select (t is NaN), 0x7fc00000, t
//!                                          store q, s
//! ```
//!
//! Without their flags, operations round as IEEE 754 says. That leaves open only which NaN they give, so a result whose
//! bits can be seen gets the one quiet NaN in place of any other.

use lanewright_ir::{Flags, FloatCondition, Function, Op, Type};

use crate::Error;
use crate::analysis::{instructions, table};
use crate::edit::{redefine, rewrite_block};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let order = context.analyses.cfg(function).order();
    let mut is_seen = table::<bool>(function);
    let viewers = instructions(function, order).map(|value| &function[value]);
    for viewer in viewers.filter(|data| !makes_nan(data.op) && !matches!(data.op, Op::FCmp(_))) {
        viewer.operands.iter().for_each(|&operand| is_seen[operand] = true);
    }
    order.iter().flat_map(|&block| function[block].terminator.uses()).for_each(|value| is_seen[value] = true);

    let mut changed = false;
    for &block in order {
        rewrite_block(function, block, |builder, value| {
            let data = builder.function[value].clone();
            builder.function[value].flags &= Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
            let is_pinned = makes_nan(data.op) && is_seen[value];
            if is_pinned {
                let result = builder.emit(data.op, data.ty, &data.operands);
                let is_nan = builder.fcmp(FloatCondition::Unordered, result, result);
                let nan = builder.constant(data.ty, quiet_nan(data.ty));
                redefine(builder.function, value, Op::Select, &[is_nan, nan, result]);
            }
            if is_pinned || builder.function[value].flags != data.flags {
                context.remarks.did(data.location, format_args!("pinned the result of `{}`", data.op.info().name));
                changed = true;
            }
            true
        });
    }
    Ok(Change::Values.when(changed))
}

/// The other float operations only pass on, or change the sign of, a NaN that they are given.
fn makes_nan(op: Op) -> bool {
    matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::Sqrt | Op::Round(_) | Op::FConvert)
}

fn quiet_nan(ty: Type) -> u64 {
    match ty {
        Type::F16 => 0x7e00,
        Type::F32 => 0x7fc0_0000,
        _ => 0x7ff8 << 48,
    }
}
