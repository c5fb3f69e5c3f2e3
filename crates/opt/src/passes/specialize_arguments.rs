//! `specialize-arguments`: makes the facts of a launch and its specialized arguments constants, and marks arguments
//! that lie apart `restrict`. The runtime keeps a variant of the kernel for each set of these that it has met.
//!
//! ```text
//!     size = work_item local_size 0        half = lshr 64, 1
//!     half = lshr size, 1        =>
//! ```

use lanewright_ir::{Function, LaunchFacts, Op, ParamKind, Type, Value};

use crate::Error;
use crate::analysis::Range;
use crate::edit::{Substitution, rewrite_block};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let Some(launch) = context.launch else { return Ok(Change::Nothing) };
    for param in function.kernel.iter_mut().flat_map(|kernel| &mut kernel.params) {
        param.is_restrict |= match param.kind {
            ParamKind::Scalar | ParamKind::Image(..) | ParamKind::Sampler | ParamKind::Bytes(_) => false,
            ParamKind::Buffer { .. } => launch.disjoint_buffers,
            ParamKind::Local { .. } => true,
        };
    }
    let known = marked_arguments(function, context, launch);
    let mut substitution = Substitution::default();
    for &(param, bits) in &known {
        let ty = function[param].ty;
        if ty != Type::Image {
            substitution.replace(param, function.constant(ty, bits));
        }
    }
    for &block in context.analyses.cfg(function).order() {
        rewrite_block(function, block, |builder, value| {
            let data = &builder.function[value];
            let (name, bits) = match data.op {
                Op::WorkItem(query, axis) => {
                    (query.name(), Range::of_query(query, axis, Some(launch)).as_constant(Type::I64))
                }
                Op::ImageFormat => {
                    (data.op.info().name, known.iter().find(|known| known.0 == data.operands[0]).map(|known| known.1))
                }
                _ => return true,
            };
            let Some(bits) = bits else { return true };
            context.remarks.did(builder.location, format_args!("`{name}` is {bits}"));
            substitution.replace(value, builder.constant(builder.ty(value), bits));
            false
        });
    }
    substitution.apply(function);
    Ok(Change::Values)
}

/// Each with its bits, or if it is an image with its format.
fn marked_arguments(function: &Function, context: &Context, launch: &LaunchFacts) -> Vec<(Value, u64)> {
    let mut known = Vec::new();
    let records = function.kernel.iter().flat_map(|kernel| &kernel.params).zip(function.params());
    let marked: Vec<_> = records
        .filter(|(record, _)| record.is_specialized)
        .map(|(record, &param)| (record.name.clone(), param))
        .collect();
    for (index, (name, param)) in marked.into_iter().enumerate() {
        let (location, most) = (function[param].location, LaunchFacts::MAX_SPECIALIZED);
        match launch.specialized.get(index) {
            Some(&Some(bits)) => {
                known.push((param, bits));
                context.remarks.did(location, format_args!("`{name}` has the bits {bits:#x}"));
            }
            Some(None) => context.remarks.declined(location, format_args!("the value of `{name}` is not known")),
            None => {
                context.remarks.declined(location, format_args!("{most} arguments before `{name}` are specialized"))
            }
        }
    }
    known
}
