//! `specialize-arguments`: makes the facts of a launch constants, and marks arguments that lie apart `restrict`.
//!
//! ```text
//!     size = work_item local_size 0        half = lshr 64, 1
//!     half = lshr size, 1        =>
//! ```

use lanewright_ir::{Function, Op, ParamKind, Type};

use crate::Error;
use crate::analysis::Range;
use crate::edit::{Substitution, rewrite_block};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let Some(launch) = context.launch else { return Ok(Change::Nothing) };
    for param in function.kernel.iter_mut().flat_map(|kernel| &mut kernel.params) {
        param.is_restrict |= match param.kind {
            ParamKind::Scalar | ParamKind::Bytes(_) => false,
            ParamKind::Buffer { .. } => launch.disjoint_buffers,
            ParamKind::Local { .. } => true,
        };
    }
    let mut substitution = Substitution::default();
    for &block in context.analyses.cfg(function).order() {
        rewrite_block(function, block, |builder, value| {
            let Op::WorkItem(query, dimension) = builder.function[value].op else { return true };
            let Some(bits) = Range::of_query(query, dimension, Some(launch)).as_constant(Type::I64) else {
                return true;
            };
            substitution.replace(value, builder.constant(Type::I64, bits));
            false
        });
    }
    substitution.apply(function);
    Ok(Change::Values)
}
