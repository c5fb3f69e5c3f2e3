//! Gives generic pointers the address spaces that they are known to be in.

use lanewright_ir::{AddressSpace, Builder, Cfg, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::{Substitution, rewrite_block};
use crate::Remarker;
use crate::analysis::{GENERIC, instructions};
use crate::pass::Change;

/// How many of an operation's first operands are addresses that may be in any space.
pub fn address_count(op: Op) -> usize {
    match op {
        Op::Copy(..) => 2,
        Op::Load(_) | Op::Store(_) | Op::Zero(..) | Op::Atomic(..) | Op::CompareExchange(_) => 1,
        _ => 0,
    }
}

/// Casts, offsets, selects and block parameters change their types. Casts are added where another type is needed.
pub fn respace(
    function: &mut Function,
    cfg: &Cfg,
    remarks: Remarker,
    space_of: impl Fn(Value) -> Option<AddressSpace>,
) -> Change {
    let params = cfg.order()[1..].iter().flat_map(|&block| function[block].params.iter().copied());
    let flexible = |&value: &Value| {
        function[value].ty == GENERIC
            && matches!(function[value].op, Op::Param | Op::CastSpace | Op::Offset | Op::Select)
    };
    let retyped: FxHashMap<Value, AddressSpace> = params
        .chain(instructions(function, cfg.order()))
        .filter(flexible)
        .filter_map(|value| Some((value, space_of(value)?)))
        .collect();
    retyped.iter().for_each(|(&value, &space)| function[value].ty = Type::Pointer(space));

    let mut substitution = Substitution::default();
    let mut changed = !retyped.is_empty();
    for &block in cfg.order() {
        rewrite_block(function, block, |builder, user| {
            let (op, ty) = (builder.function[user].op, builder.ty(user));
            for index in 0..builder.function[user].operands.len() {
                let operand = builder.function[user].operands[index];
                let wanted = match op {
                    Op::CastSpace if builder.ty(operand) == ty => {
                        substitution.replace(user, operand);
                        return false;
                    }
                    Op::Offset | Op::Select if builder.ty(operand).address_space().is_some() => ty,
                    _ if index < address_count(op)
                        && (builder.ty(operand) == GENERIC || retyped.contains_key(&operand)) =>
                    {
                        let space = space_of(operand);
                        match space {
                            Some(space) => {
                                remarks.did(builder.location, format_args!("this access is to {space:?} memory"))
                            }
                            None => remarks.declined(builder.location, "this pointer may be in several address spaces"),
                        }
                        changed |= space.is_some();
                        space.map_or(GENERIC, Type::Pointer)
                    }
                    _ if retyped.contains_key(&operand) => GENERIC,
                    _ => continue,
                };
                builder.function[user].operands[index] = coerce(builder, operand, wanted);
            }
            true
        });
        let mut terminator = std::mem::take(&mut function[block].terminator);
        let targets =
            terminator.successors().flat_map(|target| &function[target].params).map(|&param| function[param].ty);
        let wanted: Vec<Type> = terminator.operand().map(|_| function.result).into_iter().chain(targets).collect();
        let mut builder = Builder { location: function[block].location, function, block };
        for (value, wanted) in terminator.uses_mut().zip(wanted).filter(|(_, wanted)| wanted.address_space().is_some())
        {
            *value = coerce(&mut builder, *value, wanted);
        }
        function[block].terminator = terminator;
    }
    substitution.apply(function);
    Change::Values.when(changed)
}

/// A pointer as one of type `wanted`. Anything else stays as it is.
pub fn coerce(builder: &mut Builder, value: Value, wanted: Type) -> Value {
    match builder.ty(value) {
        Type::Pointer(_) if builder.function[value].op == Op::Undef => builder.function.undef(wanted),
        ty @ Type::Pointer(_) if ty != wanted => builder.emit(Op::CastSpace, wanted, &[value]),
        _ => value,
    }
}
