//! Holds each instruction to its operation's type rule.

use smallvec::SmallVec;

use super::{Check, require};
use crate::*;

pub fn check_instruction(module: &Module, function: &Function, data: &ValueData) -> Check {
    let (op, result, operands) = (data.op, data.ty, of(function, &data.operands));
    let all_alike = |count: u8| operands.len() == count.into() && operands.iter().all(|&ty| ty == result);
    let fits = match (op.info().rule, &operands[..]) {
        (TypeRule::Leaf, _) => return Err(format!("`{}` is not an instruction", op.info().name)),
        (TypeRule::Integer(count), _) => result.is_integer() && all_alike(count),
        (TypeRule::Bitwise, _) => (result.is_integer() || result == Type::Bool) && all_alike(2),
        (TypeRule::Float(count), _) => result.is_float() && all_alike(count),
        (TypeRule::Compare, &[a, b]) => {
            let comparable = if let Op::FCmp(_) = op { a.is_float() } else { a.is_integer() || is_pointer(a) };
            comparable && a == b && result == Type::Bool
        }
        (TypeRule::Convert, &[from]) => from != result && converts(op, from, result),
        (TypeRule::Compare | TypeRule::Convert, _) => false,
        (TypeRule::Special, _) => {
            special(module, function, op, result, &operands)
                || views_and_arrays(&module.types, op, result, &operands)
                || device(module, op, result, &operands)
        }
    };
    require!(fits, "this `{}` cannot take ({}) and give `{result}`", op.info().name, list(&operands));
    if op == Op::NewArray {
        let layout =
            module.types.array_layout(result, data.operands.iter().map(|&extent| function.as_constant(extent)));
        require!(layout.is_some(), "a new array has constant extents, and is smaller than 4 GiB");
    }
    Ok(())
}

fn converts(op: Op, from: Type, to: Type) -> bool {
    match op {
        Op::Trunc => from.is_integer() && to.is_integer() && to.bits() < from.bits(),
        Op::ZExt | Op::SExt => (from.is_integer() || from == Type::Bool) && to.is_integer() && to.bits() > from.bits(),
        Op::FConvert => from.is_float() && to.is_float(),
        Op::FloatToSigned | Op::FloatToUnsigned => from.is_float() && is_word(to),
        Op::SignedToFloat | Op::UnsignedToFloat => is_word(from) && to.is_float(),
        Op::Bitcast => [from, to].iter().all(|ty| ty.number().is_some() || ty.is_handle()) && from.bits() == to.bits(),
        Op::ImageFormat => from == Type::Image && to == Type::I32,
        Op::PointerToInt => is_pointer(from) && to.is_integer(),
        Op::IntToPointer => from.is_integer() && is_pointer(to),
        Op::CastSpace => is_pointer(from) && is_pointer(to),
        _ => false,
    }
}

fn special(module: &Module, function: &Function, op: Op, result: Type, operands: &[Type]) -> bool {
    let types = &module.types;
    let field = |aggregate, index| types.field(aggregate, index).map(|field| field.ty);
    match (op, result, operands) {
        (Op::Select, _, &[Type::Bool, b, c]) => b == result && c == result,
        (Op::Aggregate, _, _) => {
            result.is_aggregate()
                && operands.len() == types.field_count(result) as usize
                && operands.iter().zip(0..).all(|(&ty, index)| field(result, index) == Some(ty))
        }
        (Op::Extract(index), _, &[a]) => field(a, index) == Some(result),
        (Op::Insert(index), _, &[a, b]) => a == result && field(a, index) == Some(b),
        (Op::SlotAddress(slot), Type::Pointer(AddressSpace::Private), []) => function.slots.is_valid(slot),
        (Op::GlobalAddress(global), Type::Pointer(space), []) => {
            module.globals.get(global).is_some_and(|global| global.space == space)
        }
        (Op::Offset, Type::Pointer(_), &[a, Type::I64]) => a == result,
        (Op::IsInSpace(space), Type::Bool, [Type::Pointer(AddressSpace::Generic)]) => {
            !matches!(space, AddressSpace::Constant | AddressSpace::Generic)
        }
        (Op::Load(_), _, [Type::Pointer(_)]) => is_storable(result),
        (Op::Store(_), Type::Void, &[a, b]) => is_writable(a) && is_storable(b),
        (Op::Copy(..), Type::Void, &[a, Type::Pointer(_)]) | (Op::Zero(..), Type::Void, &[a]) => is_writable(a),
        (Op::Atomic(..), _, &[a, b]) => is_writable(a) && is_word(result) && b == result,
        (Op::CompareExchange(_), _, &[a, b, c]) => is_writable(a) && is_word(result) && b == result && c == result,
        (Op::Fence(_) | Op::Barrier | Op::SubGroupBarrier, Type::Void, []) => true,
        (Op::WorkItem(_, dimension), Type::I64, []) => dimension < 3,
        (Op::Call(callee), _, _) => module
            .functions
            .get(callee)
            .is_some_and(|callee| callee.result == result && *of(callee, callee.params()) == *operands),
        _ => false,
    }
}

fn views_and_arrays(types: &TypeTable, op: Op, result: Type, operands: &[Type]) -> bool {
    use Composite::{NdArray, View};
    let Some((&first, rest)) = operands.split_first() else { return false };
    let are_indices = |list: &[Type], count: u8| list.len() == count.into() && list.iter().all(|&ty| ty == Type::I64);
    match (op, types.composite(first), types.composite(result)) {
        (Op::ViewElement, Some(&View { space, .. }), _) => result == Type::Pointer(space) && are_indices(rest, 1),
        (Op::SubView, Some(View { .. }), _) => result == first && are_indices(rest, 2),
        (Op::ViewCast, Some(View { space: from, .. }), Some(View { space: to, .. })) => {
            from == to && rest.is_empty() && types.stride(result) != Some(0)
        }
        (Op::ViewCastSpace, Some(View { element: from, .. }), Some(View { element: to, .. })) => {
            from == to && result != first && rest.is_empty()
        }
        (Op::ViewHead(align) | Op::ViewTail(align), Some(View { .. }), _) => {
            result == first && rest.is_empty() && align.is_power_of_two() && types.stride(first) != Some(0)
        }
        (Op::NewArray, _, Some(&NdArray { rank, .. })) => are_indices(operands, rank),
        (Op::ArrayElement, Some(&NdArray { rank, .. }), _) => {
            result == Type::Pointer(AddressSpace::Private) && are_indices(rest, rank)
        }
        (Op::ArrayExtent(dimension), Some(&NdArray { rank, .. }), _) => {
            result == Type::I64 && rest.is_empty() && dimension < rank
        }
        _ => false,
    }
}

/// Images, sub-groups and the target.
fn device(module: &Module, op: Op, result: Type, operands: &[Type]) -> bool {
    use AddressSpace::{Global, Private};
    const TEXEL: Type = Type::Vector(Number::F32, 4);
    match (op, result, operands) {
        (Op::ImageSample, TEXEL, [Type::Image, Type::Sampler, Type::F32, Type::F32])
        | (Op::ImageWrite, Type::Void, [Type::Image, Type::I32, Type::I32, TEXEL])
        | (Op::Ballot, Type::I64, [Type::Bool])
        | (Op::SubGroup(_) | Op::TargetKind | Op::WarpSize, Type::I32, []) => true,
        (Op::AssumeUniform | Op::FirstActive, _, &[a]) | (Op::Shuffle(_), _, &[a, Type::I32]) => {
            a == result && !a.is_aggregate()
        }
        (Op::BlockRead, _, &[Type::Pointer(space)]) => {
            space != Private && (result.number().is_some() || matches!(result, Type::Vector(..)))
        }
        (Op::Print, Type::Void, [Type::Pointer(Global), rest @ ..]) => rest.iter().all(|ty| !ty.is_aggregate()),
        (Op::Assert(message), Type::Void, [Type::Bool]) => module.globals.is_valid(message),
        _ => false,
    }
}

fn is_word(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::I64)
}

fn is_pointer(ty: Type) -> bool {
    ty.address_space().is_some()
}

fn is_writable(pointer: Type) -> bool {
    pointer.address_space().is_some_and(|space| space != AddressSpace::Constant)
}

fn is_storable(ty: Type) -> bool {
    !matches!(ty, Type::Void | Type::Bool)
}

pub fn of(function: &Function, values: &[Value]) -> SmallVec<[Type; 4]> {
    values.iter().map(|&value| function[value].ty).collect()
}

pub fn list(types: &[Type]) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
}
