//! `lower-views`: turns a view into a structure of pointer and length, wherever it is kept or passed, and the operations
//! on it into arithmetic. `lower-structures` then splits that structure like any other.
//!
//! ```text
//!                                          base = extract 0 view
//!     part = sub_view view, i, n  =>       start = offset base, i * 4
//!                                          part = aggregate start, n
//! ```

use lanewright_ir::{Builder, Composite, Module, Op, Type, TypeTable, Value};

use crate::Error;
use crate::edit::{make_structures, redefine, rewrite_block};
use crate::pass::{Change, ModuleContext};

pub fn run(module: &mut Module, context: &ModuleContext) -> Result<Change, Error> {
    lower(module, context, |composite| matches!(composite, Composite::View { .. }), expand)
}

/// Lowers one kind of composite. `expand` redefines an instruction if it is an operation on that kind.
pub fn lower(
    module: &mut Module,
    context: &ModuleContext,
    is_lowered: fn(&Composite) -> bool,
    expand: fn(&mut Builder, &TypeTable, Value) -> Option<()>,
) -> Result<Change, Error> {
    if !module.types.iter().any(|(_, composite)| is_lowered(composite)) {
        return Ok(Change::Nothing);
    }
    context.on_each_function(module, |function, context| {
        for &block in context.analyses.cfg(function).order() {
            rewrite_block(function, block, |builder, value| {
                let name = builder.function[value].op.info().name;
                if expand(builder, &context.module.types, value).is_some() {
                    context.remarks.did(builder.location, format_args!("lowered `{name}`"));
                }
                true
            });
        }
        Ok(Change::Values)
    })?;
    make_structures(module, is_lowered);
    Ok(Change::Values)
}

fn expand(builder: &mut Builder, types: &TypeTable, value: Value) -> Option<()> {
    let data = builder.function[value].clone();
    let (Op::ViewElement | Op::SubView | Op::ViewCast | Op::ViewCastSpace | Op::ViewHead(_) | Op::ViewTail(_)) =
        data.op
    else {
        return None;
    };
    let (view, rest) = data.operands.split_first()?;
    let stride = types.stride(builder.ty(*view))?;
    let pointer = builder.emit(Op::Extract(0), types.field(builder.ty(*view), 0)?.ty, &[*view]);
    if data.op == Op::ViewElement {
        let bytes = builder.binary_constant(Op::Mul, rest[0], stride);
        redefine(builder.function, value, Op::Offset, &[pointer, bytes]);
        return Some(());
    }
    let length = rest.get(1).copied().unwrap_or_else(|| builder.emit(Op::Extract(1), Type::I64, &[*view]));
    let parts = Parts { pointer, length, stride };
    let fields = match data.op {
        Op::SubView => [parts.element(builder, rest[0]), length],
        Op::ViewCast => {
            let bytes = builder.binary_constant(Op::Mul, length, stride);
            [pointer, builder.binary_constant(Op::UDiv, bytes, types.stride(data.ty)?)]
        }
        Op::ViewHead(align) => [pointer, parts.head_length(builder, align)],
        Op::ViewTail(align) => {
            let head = parts.head_length(builder, align);
            [parts.element(builder, head), builder.binary(Op::Sub, length, head)]
        }
        _ => [builder.emit(Op::CastSpace, types.field(data.ty, 0)?.ty, &[pointer]), length],
    };
    redefine(builder.function, value, Op::Aggregate, &fields);
    Some(())
}

struct Parts {
    pointer: Value,
    length: Value,
    stride: u64,
}

impl Parts {
    fn element(&self, builder: &mut Builder, index: Value) -> Value {
        let bytes = builder.binary_constant(Op::Mul, index, self.stride);
        builder.binary(Op::Offset, self.pointer, bytes)
    }

    fn head_length(&self, builder: &mut Builder, align: u32) -> Value {
        let (zero, address) =
            (builder.constant(Type::I64, 0), builder.emit(Op::PointerToInt, Type::I64, &[self.pointer]));
        let negated = builder.binary(Op::Sub, zero, address);
        let gap = builder.binary_constant(Op::And, negated, u64::from(align) - 1);
        let rounded_up = builder.binary_constant(Op::Add, gap, self.stride - 1);
        let count = builder.binary_constant(Op::UDiv, rounded_up, self.stride);
        builder.binary(Op::UMin, count, self.length)
    }
}
