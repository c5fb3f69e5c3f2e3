//! Generic pointers whose space is known only at run time become integers, with the space in a few high bits. An access
//! through one tests those bits.
//!
//! ```text
//!     g: ptr.generic = cast_space tile         g = pointer_to_int tile | LOCAL
//!     x = load g                         =>    branch g is local: load.local, else private: load.private, else load.global
//! ```

use std::mem;

use lanewright_ir::{AddressSpace, Builder, Cfg, Function, IntCondition, Op, Operands, Query, Type, Value, ValueData};
use lanewright_opt::Substitution;
use lanewright_opt::analysis::GENERIC;

/// In an address these four bits are all clear or all set, even where the top byte is put to other uses. So a global
/// one needs no tag.
const TAG_SHIFT: u64 = 52;
const TAG_BITS: u64 = 0xf << TAG_SHIFT;
const TAGS: [(AddressSpace, u64); 2] = [(AddressSpace::Private, 1), (AddressSpace::Local, 2)];

pub fn lower(function: &mut Function) {
    if function.result != GENERIC && function.values.values().all(|data| data.ty != GENERIC) {
        return;
    }
    let was_generic: Vec<bool> = function.values.values().map(|data| data.ty == GENERIC).collect();
    let is_generic = |value: Value| was_generic.get(value.as_u32() as usize) == Some(&true);
    function.retype(|ty| if ty == GENERIC { Type::I64 } else { ty });
    let mut substitution = Substitution::default();
    for &block in Cfg::new(function).order() {
        let (listed, terminator) =
            (mem::take(&mut function[block].instructions), mem::take(&mut function[block].terminator));
        let location = function[block].location;
        let mut builder = Builder::new(function, block);
        for value in listed {
            let data = builder.function[value].clone();
            builder.location = data.location;
            match replacement(&mut builder, &data, is_generic(value), &is_generic) {
                Some(new) => substitution.replace(value, new),
                None => builder.function[builder.block].instructions.push(value),
            }
        }
        builder.location = location;
        builder.terminate(terminator);
    }
    substitution.apply(function);
}

fn replacement(
    builder: &mut Builder,
    data: &ValueData,
    gives_generic: bool,
    is_generic: &impl Fn(Value) -> bool,
) -> Option<Value> {
    let first = *data.operands.first()?;
    Some(match (data.op, is_generic(first)) {
        (Op::Offset, true) => builder.binary(Op::Add, first, data.operands[1]),
        (Op::PointerToInt, true) => builder.resize(first, data.ty, Op::ZExt),
        (Op::IntToPointer, _) if gives_generic => builder.resize(first, Type::I64, Op::ZExt),
        (Op::CastSpace, true) => untagged(builder, first, data.ty.address_space()?),
        (Op::CastSpace, false) if gives_generic => tagged(builder, first),
        (Op::IsInSpace(AddressSpace::Global), _) => {
            let [private, local] = TAGS.map(|(_, tag)| has_tag(builder, first, tag));
            let elsewhere = builder.binary(Op::Or, private, local);
            builder.binary_constant(Op::Xor, elsewhere, 1)
        }
        (Op::IsInSpace(space), _) => has_tag(builder, first, tag_of(space)?),
        (Op::Load(_) | Op::Store(_) | Op::Zero(..) | Op::Atomic(..) | Op::CompareExchange(_) | Op::BlockRead, true) => {
            in_each_space(builder, data, &data.operands, &[0])
        }
        (Op::Copy(..), _) => {
            let generic: Vec<usize> = (0..2).filter(|&index| is_generic(data.operands[index])).collect();
            generic.first()?;
            in_each_space(builder, data, &data.operands, &generic)
        }
        _ => return None,
    })
}

fn tag_of(space: AddressSpace) -> Option<u64> {
    TAGS.iter().find(|row| row.0 == space).map(|row| row.1)
}

fn has_tag(builder: &mut Builder, pointer: Value, tag: u64) -> Value {
    let (own, tag) =
        (builder.binary_constant(Op::And, pointer, TAG_BITS), builder.constant(Type::I64, tag << TAG_SHIFT));
    builder.icmp(IntCondition::Eq, own, tag)
}

/// A null pointer stays null.
fn tagged(builder: &mut Builder, pointer: Value) -> Value {
    let address = builder.emit(Op::PointerToInt, Type::I64, &[pointer]);
    let Some(tag) = builder.ty(pointer).address_space().and_then(tag_of) else { return address };
    let mut marked = builder.binary_constant(Op::Or, address, tag << TAG_SHIFT);
    if builder.ty(pointer) == Type::Pointer(AddressSpace::Private) {
        marked = seen_to_vary(builder, marked);
    }
    // A variable may have the address zero in its own space.
    let mut base = pointer;
    while builder.function[base].op == Op::Offset {
        base = builder.function[base].operands[0];
    }
    match builder.function[base].op {
        Op::SlotAddress(_) | Op::GlobalAddress(_) => marked,
        Op::Param if builder.function.kernel.is_some() && builder.function.params().contains(&base) => marked,
        _ => {
            let null = builder.constant(builder.ty(pointer), 0);
            let (is_null, zero) = (builder.icmp(IntCondition::Eq, pointer, null), builder.constant(Type::I64, 0));
            builder.select(is_null, zero, marked)
        }
    }
}

/// Adds a zero that seems to depend on the work-item. In a kernel with a barrier, the vectorizer of Intel's CPU runtime
/// otherwise reads garbage through a private address that has been an integer.
fn seen_to_vary(builder: &mut Builder, address: Value) -> Value {
    let id = builder.emit(Op::WorkItem(Query::GlobalId, 0), Type::I64, &[]);
    let zero = builder.binary_constant(Op::LShr, id, 63);
    builder.binary(Op::Add, address, zero)
}

fn untagged(builder: &mut Builder, pointer: Value, space: AddressSpace) -> Value {
    let address = tag_of(space).map_or(pointer, |_| builder.binary_constant(Op::And, pointer, !TAG_BITS));
    builder.emit(Op::IntToPointer, Type::Pointer(space), &[address])
}

/// Emits an access once for each space of each of the `generic` operands, of which there are two at most.
fn in_each_space(builder: &mut Builder, access: &ValueData, operands: &[Value], generic: &[usize]) -> Value {
    let Some((&index, rest)) = generic.split_first() else { return builder.emit(access.op, access.ty, operands) };
    let join = builder.function.add_block();
    let result = (access.ty != Type::Void).then(|| builder.function.add_param(join, access.ty));
    let mut last = operands[index];
    let is_shared = matches!(access.op, Op::Atomic(..) | Op::CompareExchange(_) | Op::BlockRead);
    for space in [AddressSpace::Private, AddressSpace::Local, AddressSpace::Global].into_iter().skip(is_shared.into()) {
        let [taken, otherwise] = [(); 2].map(|()| builder.function.add_block());
        match tag_of(space).map(|tag| has_tag(builder, operands[index], tag)) {
            Some(is_there) => builder.branch(is_there, taken, otherwise),
            None => builder.jump(taken, &[]),
        }
        builder.block = taken;
        let mut specific = Operands::from_slice(operands);
        specific[index] = untagged(builder, operands[index], space);
        last = in_each_space(builder, access, &specific, rest);
        builder.jump(join, result.map(|_| last).as_slice());
        builder.block = otherwise;
    }
    builder.block = join;
    result.unwrap_or(last)
}
