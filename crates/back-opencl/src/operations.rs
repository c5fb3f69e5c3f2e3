//! Replaces the operations that OpenCL lacks, or leaves undefined where the IR does not.
//!
//! The optimizer moves a division out from under its guard because the IR's cannot trap, so the guard must come back.

use std::mem;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    Access, Block, Builder, Cfg, Edge, FloatCondition, Function, IntCondition, Module, Op, Query, SubGroupQuery,
    Terminator, Type, Value, ValueData, float_bits,
};
use lanewright_opt::{Error, Substitution, reinterpret, remove_dead_code};

use crate::{Native, instructions, is_pure_call, unsupported};

pub fn restrict(module: &Module, function: &mut Function) -> Result<(), Error> {
    let mut substitution = Substitution::default();
    for &block in Cfg::new(function).order() {
        let (listed, terminator) =
            (mem::take(&mut function[block].instructions), mem::take(&mut function[block].terminator));
        let location = function[block].location;
        let mut builder = Builder::new(function, block);
        for value in listed {
            builder.location = builder.function[value].location;
            if let Op::Load(_) | Op::Store(_) | Op::Atomic(..) = builder.function[value].op {
                let address = builder.function[value].operands[0];
                builder.function[value].operands[0] = nearby(&mut builder, address);
            }
            let data = builder.function[value].clone();
            match replacement(module, &mut builder, &data) {
                Some(new) => substitution.replace(value, new),
                None => builder.function[builder.block].instructions.push(value),
            }
        }
        builder.location = location;
        builder.terminate(terminator);
        part_edges(&mut builder);
    }
    substitution.apply(function);
    remove_unused(module, function);
    let refused =
        instructions(function).into_iter().find_map(|value| Some((value, obstacle(module, function, value)?)));
    refused.map_or(Ok(()), |(value, what)| Err(unsupported(module, function, value, what)))
}

/// The optimizer takes any call to have effects, which a math function with one result has not.
fn remove_unused(module: &Module, function: &mut Function) {
    remove_dead_code(function);
    let order = Cfg::new(function).order().to_vec();
    let mut is_used = SecondaryMap::<Value, bool>::new();
    order.iter().flat_map(|&block| function[block].terminator.uses()).for_each(|value| is_used[value] = true);
    for value in instructions(function).into_iter().rev() {
        is_used[value] |= !(function[value].op.is_pure() || is_pure_call(module, function, value));
        if is_used[value] {
            function[value].operands.iter().for_each(|&operand| is_used[operand] = true);
        }
    }
    order.into_iter().for_each(|block| function[block].instructions.retain(|&value| is_used[value]));
}

fn replacement(module: &Module, builder: &mut Builder, data: &ValueData) -> Option<Value> {
    let (op, ty) = (data.op, data.ty);
    let is_pointer = |builder: &Builder, value| builder.ty(value).address_space().is_some();
    Some(match (op, &data.operands[..]) {
        (Op::SDiv | Op::UDiv | Op::SRem | Op::URem, &[a, b]) => guarded_division(builder, op, a, b)?,
        (Op::FloatToUnsigned, &[a]) => guarded_conversion(builder, a, ty),
        (Op::ICmp(_), &[a, b]) if is_pointer(builder, a) => {
            let addresses = [a, b].map(|pointer| reinterpret(builder, pointer, Type::I64));
            builder.emit(op, ty, &addresses)
        }
        (Op::CastSpace, &[a]) => reinterpret(builder, a, ty),
        // A pointer has 8 bytes in memory, whatever the device's width.
        (Op::Load(access), &[address]) if ty.address_space().is_some() => {
            let bits = builder.load(Type::I64, address, access);
            reinterpret(builder, bits, ty)
        }
        (Op::Store(_), &[address, stored]) if is_pointer(builder, stored) => {
            let bits = reinterpret(builder, stored, Type::I64);
            builder.emit(op, ty, &[address, bits])
        }
        (Op::Copy(access, size) | Op::Zero(access, size), pointers) => move_words(builder, access, size, pointers),
        (Op::AssumeUniform, &[a]) => a,
        (Op::Aggregate, parts) => original_vector(builder.function, parts, ty)?,
        (Op::FirstActive | Op::Shuffle(_), [a, lane @ ..]) if !matches!(ty, Type::I32 | Type::I64 | Type::F32) => {
            across_lanes(builder, op, *a, lane)
        }
        (Op::BlockRead, &[block]) => block_read(builder, block, ty),
        (Op::WarpSize | Op::SubGroup(SubGroupQuery::Size), _) => sub_group_size(builder),
        (Op::WorkItem(Query::EnqueuedLocalSize, axis), _) if !builder.function.kernel.as_ref()?.allows_short_groups => {
            builder.emit(Op::WorkItem(Query::LocalSize, axis), ty, &[])
        }
        (Op::Call(callee), &[image, kind, bits, at])
            if Native::of(&module.functions[callee]) == Some(Native::ReadImage) =>
        {
            let sampler = sampler_of(builder.function, bits)?;
            builder.emit(op, ty, &[image, kind, sampler, at])
        }
        _ => return None,
    })
}

/// An address that ends in constant steps, as one step that is taken where it is used. There it costs no register.
fn nearby(builder: &mut Builder, mut address: Value) -> Value {
    let mut bytes = 0u64;
    while let (Op::Offset, &[base, step]) = (builder.function[address].op, &builder.function[address].operands[..])
        && let Some(step) = builder.function.as_constant(step)
    {
        (address, bytes) = (base, bytes.wrapping_add(step));
    }
    builder.offset_by(address, bytes)
}

/// The vector that has been taken apart into just these components.
fn original_vector(function: &Function, parts: &[Value], ty: Type) -> Option<Value> {
    let whole = *function[*parts.first()?].operands.first().filter(|&&whole| function[whole].ty == ty)?;
    let is_in_place =
        |(&part, index): (&Value, u32)| function[part].op == Op::Extract(index) && function[part].operands[0] == whole;
    parts.iter().zip(0..).all(is_in_place).then_some(whole)
}

/// What is left that neither language can say.
fn obstacle(module: &Module, function: &Function, value: Value) -> Option<&'static str> {
    let data = &function[value];
    let types = || data.operands.iter().map(|&operand| function[operand].ty).chain([data.ty]);
    let native = if let Op::Call(callee) = data.op { Native::of(&module.functions[callee]) } else { None };
    let is_argument = |operand: Value| function.params().contains(&operand);
    match (native, &data.operands[..]) {
        (Some(Native::ReadImage), &[_, _, sampler, _])
            if function[sampler].ty != Type::Sampler
                || !(is_argument(sampler) || function.as_constant(sampler).is_some()) =>
        {
            Some("a choice among samplers")
        }
        (Some(Native::ReadImage | Native::WriteImage { .. } | Native::QueryImage(_)), &[image, ..]) => {
            (!is_argument(image)).then_some("a choice among images")
        }
        _ if types().any(Type::is_handle) => Some("this use of an image, or one from a binary or a linked program,"),
        _ if types().any(|ty| matches!(ty, Type::Composite(_))) => Some("a structure as a value"),
        _ => None,
    }
}

/// The library takes a sampler's bits.
fn sampler_of(function: &mut Function, mut value: Value) -> Option<Value> {
    while matches!(function[value].op, Op::Trunc | Op::Bitcast) {
        value = function[value].operands[0];
    }
    match function.as_constant(value) {
        Some(bits) => Some(function.constant(Type::Sampler, bits)),
        None => (function[value].ty == Type::Sampler).then_some(value),
    }
}

/// Divides by 1 in place of 0 and -1.
fn guarded_division(builder: &mut Builder, op: Op, a: Value, b: Value) -> Option<Value> {
    let (ty, is_signed) = (builder.ty(a), matches!(op, Op::SDiv | Op::SRem));
    if builder.function.as_signed_constant(b).is_some_and(|divisor| divisor != 0 && !(is_signed && divisor == -1)) {
        return None;
    }
    let [zero, one, all_ones] = [0, 1, u64::MAX].map(|bits| builder.constant(ty, bits));
    let is_zero = builder.icmp(IntCondition::Eq, b, zero);
    let is_minus_one = is_signed.then(|| builder.icmp(IntCondition::Eq, b, all_ones));
    let is_special = is_minus_one.map_or(is_zero, |is_minus_one| builder.binary(Op::Or, is_zero, is_minus_one));
    let divisor = builder.select(is_special, one, b);
    let mut result = builder.binary(op, a, divisor);
    if let Some(is_minus_one) = is_minus_one.filter(|_| op == Op::SDiv) {
        let negated = builder.binary(Op::Sub, zero, a);
        result = builder.select(is_minus_one, negated, result);
    }
    Some(builder.select(is_zero, if matches!(op, Op::SDiv | Op::UDiv) { all_ones } else { a }, result))
}

fn guarded_conversion(builder: &mut Builder, float: Value, to: Type) -> Value {
    let from = builder.ty(float);
    let [low, high] = [-1.0, 2f64.powi(to.bits() as i32)].map(|bound| builder.constant(from, float_bits(from, bound)));
    let (above, below) = (builder.fcmp(FloatCondition::Gt, float, low), builder.fcmp(FloatCondition::Lt, float, high));
    let (fits, converted) = (builder.binary(Op::And, above, below), builder.emit(Op::FloatToUnsigned, to, &[float]));
    let all_ones = builder.constant(to, u64::MAX);
    builder.select(fits, converted, all_ones)
}

/// A loop that copies from the second pointer to the first, or clears the first if there is no second.
fn move_words(builder: &mut Builder, access: Access, size: u32, pointers: &[Value]) -> Value {
    let bytes = access.align().min(4).min(1 << size.trailing_zeros().min(2));
    let (word, access) =
        (Type::integer(8 * bytes).unwrap_or(Type::I8), Access { volatile: access.volatile, ..Access::aligned(bytes) });
    let [header, body, exit]: [Block; 3] = [(); 3].map(|()| builder.function.add_block());
    let [zero, count] = [0, size / bytes].map(|number| builder.constant(Type::I64, number.into()));
    let index = builder.function.add_param(header, Type::I64);
    builder.jump(header, &[zero]);
    builder.block = header;
    let goes_on = builder.icmp(IntCondition::UnsignedLt, index, count);
    builder.branch(goes_on, body, exit);
    builder.block = body;
    let offset = builder.binary_constant(Op::Mul, index, bytes.into());
    let addresses: Vec<Value> = pointers.iter().map(|&pointer| builder.binary(Op::Offset, pointer, offset)).collect();
    let moved = match addresses.get(1) {
        Some(&source) => builder.load(word, source, access),
        None => builder.constant(word, 0),
    };
    let store = builder.emit(Op::Store(access), Type::Void, &[addresses[0], moved]);
    let next = builder.binary_constant(Op::Add, index, 1);
    builder.jump(header, &[next]);
    builder.block = exit;
    store
}

/// Every device moves integers of 32 and 64 bits between lanes.
fn across_lanes(builder: &mut Builder, op: Op, value: Value, lane: &[Value]) -> Value {
    let ty = builder.ty(value);
    let own = Type::integer(ty.bits()).unwrap_or(Type::Bool);
    let (bits, word) = (reinterpret(builder, value, own), if own == Type::I64 { own } else { Type::I32 });
    let widened = builder.resize(bits, word, Op::ZExt);
    let moved = builder.emit(op, word, &[&[widened], lane].concat());
    if ty == Type::Bool {
        let zero = builder.constant(word, 0);
        return builder.icmp(IntCondition::Ne, moved, zero);
    }
    let bits = builder.resize(moved, own, Op::ZExt);
    reinterpret(builder, bits, ty)
}

fn sub_group_size(builder: &mut Builder) -> Value {
    match builder.function.kernel.as_ref().and_then(|kernel| kernel.required_sub_group_size) {
        Some(size) => builder.constant(Type::I32, size.into()),
        None => builder.emit(Op::SubGroup(SubGroupQuery::Size), Type::I32, &[]),
    }
}

fn block_read(builder: &mut Builder, block: Value, ty: Type) -> Value {
    let (element, rows) = if let Type::Vector(number, width) = ty { (number.into(), width) } else { (ty, 1) };
    let (size, mut index) = (sub_group_size(builder), builder.emit(Op::SubGroup(SubGroupQuery::Lane), Type::I32, &[]));
    let mut parts = Vec::new();
    for _ in 0..rows {
        let wide = builder.resize(index, Type::I64, Op::ZExt);
        let bytes = builder.binary_constant(Op::Mul, wide, element.bytes().into());
        let address = builder.binary(Op::Offset, block, bytes);
        parts.push(builder.load(element, address, Access::aligned(element.bytes())));
        index = builder.binary(Op::Add, index, size);
    }
    if rows == 1 { parts[0] } else { builder.emit(Op::Aggregate, ty, &parts) }
}

/// A phi tells its values apart by the blocks that they come from.
fn part_edges(builder: &mut Builder) {
    let Terminator::Branch(_, [first, second]) = &builder.function[builder.block].terminator else { return };
    if first.target == second.target {
        let middle = builder.function.add_block();
        let edge = mem::replace(&mut builder.function[builder.block].terminator.edges_mut()[1], Edge::new(middle, &[]));
        builder.function[middle].terminator = Terminator::Jump(edge);
    }
}
