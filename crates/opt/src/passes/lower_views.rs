//! `lower-views`: turns the indexing of a view into pointer arithmetic. What is left of a view is a pair of pointer
//! and length, which `lower-structures` splits like any other.
//!
//! ```text
//!                                          base = extract 0 view
//!     p = view_element view, i   =>        bytes = mul i, 4
//!                                          p = offset base, bytes
//! ```

use lanewright_ir::{Composite, Function, Op, Type};

use crate::Error;
use crate::edit::{redefine, rewrite_block};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let types = &context.module.types;
    if !types.iter().any(|(_, composite)| matches!(composite, Composite::View { .. })) {
        return Ok(Change::Nothing);
    }
    let mut changed = false;
    for &block in context.analyses.cfg(function).order() {
        rewrite_block(function, block, |builder, value| {
            if let (Op::ViewElement, &[view, index]) =
                (builder.function[value].op, &builder.function[value].operands[..])
                && let Type::Composite(id) = builder.ty(view)
                && let Composite::View { element, .. } = *types.get(id)
            {
                let base = builder.emit(Op::Extract(0), builder.ty(value), &[view]);
                let bytes = builder.binary_constant(Op::Mul, index, types.layout(element).size);
                redefine(builder.function, value, Op::Offset, &[base, bytes]);
                changed = true;
            }
            true
        });
    }
    Ok(Change::Values.when(changed))
}
