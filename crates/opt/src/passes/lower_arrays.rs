//! `lower-arrays`: turns an N-dimensional array into a private variable, and its indexing into row-major arithmetic.
//!
//! ```text
//!                                          p = slot_address @array
//!     a = new_array 1000, 1000             zero size 4000000 p
//!     q = array_element a, y, x  =>        a = aggregate p, 1000, 1000
//!                                          q = offset p, (y * 1000 + x) * 4
//! ```
//!
//! What is left of an array is a structure of its pointer and extents, which `lower-structures` splits like any other.

use lanewright_ir::{Access, AddressSpace, Builder, Composite, Module, Op, Operands, SlotData, Type, TypeTable, Value};

use super::lower_views::lower;
use crate::Error;
use crate::edit::redefine;
use crate::pass::{Change, ModuleContext};

const POINTER: Type = Type::Pointer(AddressSpace::Private);

pub fn run(module: &mut Module, context: &ModuleContext) -> Result<Change, Error> {
    lower(module, context, |composite| matches!(composite, Composite::NdArray { .. }), expand)
}

fn expand(builder: &mut Builder, types: &TypeTable, value: Value) -> Option<()> {
    let data = builder.function[value].clone();
    let (op, operands) = match (data.op, &data.operands[..]) {
        (Op::NewArray, extents) => {
            let layout =
                types.array_layout(data.ty, extents.iter().map(|&extent| builder.function.as_constant(extent)))?;
            let slot = builder.function.slots.push(SlotData { name: "array".into(), layout });
            let pointer = builder.emit(Op::SlotAddress(slot), POINTER, &[]);
            builder.emit(Op::Zero(Access::aligned(layout.align), layout.size as u32), Type::Void, &[pointer]);
            (Op::Aggregate, [pointer].iter().chain(extents).copied().collect())
        }
        (Op::ArrayElement, &[array, ref indices @ ..]) => {
            let mut position = *indices.first()?;
            for (&index, field) in indices.iter().zip(1..).skip(1) {
                let extent = builder.emit(Op::Extract(field), Type::I64, &[array]);
                let start = builder.binary(Op::Mul, position, extent);
                position = builder.binary(Op::Add, start, index);
            }
            let bytes = builder.binary_constant(Op::Mul, position, types.stride(builder.ty(array))?);
            (Op::Offset, Operands::from_slice(&[builder.emit(Op::Extract(0), POINTER, &[array]), bytes]))
        }
        (Op::ArrayExtent(dimension), _) => (Op::Extract(1 + u32::from(dimension)), data.operands.clone()),
        _ => return None,
    };
    redefine(builder.function, value, op, &operands);
    Some(())
}
