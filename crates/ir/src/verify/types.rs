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
        (TypeRule::Special, _) => special(module, function, op, result, &operands),
    };
    require!(fits, "this `{}` cannot take ({}) and give `{result}`", op.info().name, list(&operands));
    Ok(())
}

fn converts(op: Op, from: Type, to: Type) -> bool {
    match op {
        Op::Trunc => from.is_integer() && to.is_integer() && to.bits() < from.bits(),
        Op::ZExt | Op::SExt => (from.is_integer() || from == Type::Bool) && to.is_integer() && to.bits() > from.bits(),
        Op::FConvert => from.is_float() && to.is_float(),
        Op::FloatToSigned | Op::FloatToUnsigned => from.is_float() && is_word(to),
        Op::SignedToFloat | Op::UnsignedToFloat => is_word(from) && to.is_float(),
        Op::Bitcast => from.number().is_some() && to.number().is_some() && from.bits() == to.bits(),
        Op::PointerToInt => is_pointer(from) && to == Type::I64,
        Op::IntToPointer => from == Type::I64 && is_pointer(to),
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
        (Op::ViewElement, Type::Pointer(_), &[a @ Type::Composite(id), Type::I64]) => {
            matches!(types.get(id), Composite::View { .. }) && field(a, 0) == Some(result)
        }
        (Op::Load(_), _, [Type::Pointer(_)]) => is_storable(result),
        (Op::Store(_), Type::Void, &[a, b]) => is_writable(a) && is_storable(b),
        (Op::Copy(..), Type::Void, &[a, Type::Pointer(_)]) | (Op::Zero(..), Type::Void, &[a]) => is_writable(a),
        (Op::Atomic(..), _, &[a, b]) => is_writable(a) && is_word(result) && b == result,
        (Op::CompareExchange(_), _, &[a, b, c]) => is_writable(a) && is_word(result) && b == result && c == result,
        (Op::Fence(_) | Op::Barrier, Type::Void, []) => true,
        (Op::WorkItem(_, dimension), Type::I64, []) => dimension < 3,
        (Op::Call(callee), _, _) => module
            .functions
            .get(callee)
            .is_some_and(|callee| callee.result == result && *of(callee, callee.params()) == *operands),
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
