//! Integer functions, and those that serve floats as well. Each is given one component of every argument.

use lanewright_ir::{IntCondition, Op, Value};

use super::Call;
use crate::emitter::Emitter;
use crate::types::Scalar;

pub fn min(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    emitter.op(if call.element.is_float() { Op::FMin } else { call.choose(Op::SMin, Op::UMin) }, args)
}

pub fn max(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    emitter.op(if call.element.is_float() { Op::FMax } else { call.choose(Op::SMax, Op::UMax) }, args)
}

pub fn clamp(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let raised = max(emitter, call, &args[..2]);
    min(emitter, call, &[raised, args[2]])
}

pub fn abs(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    if call.element.is_signed() { emitter.op(Op::Abs, args) } else { args[0] }
}

pub fn abs_diff(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let ordered = [max(emitter, call, args), min(emitter, call, args)];
    emitter.op(Op::Sub, &ordered)
}

pub fn add_sat(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    if !call.element.is_signed() {
        let room = emitter.binary_constant(Op::Xor, args[0], u64::MAX);
        let step = emitter.op(Op::UMin, &[args[1], room]);
        return emitter.op(Op::Add, &[args[0], step]);
    }
    let sum = emitter.op(Op::Add, args);
    saturate_signed(emitter, call, args[0], sum, [args[1], sum])
}

pub fn sub_sat(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    if !call.element.is_signed() {
        let greater = emitter.op(Op::UMax, args);
        return emitter.op(Op::Sub, &[greater, args[1]]);
    }
    let difference = emitter.op(Op::Sub, args);
    saturate_signed(emitter, call, args[0], difference, [args[0], args[1]])
}

/// `result` overflowed if its sign differs from that of `first`, and the signs of `pair` differ too.
fn saturate_signed(emitter: &mut Emitter, call: &Call, first: Value, result: Value, pair: [Value; 2]) -> Value {
    let differences = [emitter.op(Op::Xor, &[first, result]), emitter.op(Op::Xor, &pair)];
    let both = emitter.op(Op::And, &differences);
    let (overflowed, limit) = (emitter.is_negative(both), limit_toward(emitter, call, first));
    emitter.select(overflowed, limit, result)
}

/// The least signed number if `value` is negative, otherwise the greatest.
fn limit_toward(emitter: &mut Emitter, call: &Call, value: Value) -> Value {
    let sign = sign_fill(emitter, call, value);
    emitter.binary_constant(Op::Xor, sign, call.element.greatest())
}

fn sign_fill(emitter: &mut Emitter, call: &Call, value: Value) -> Value {
    emitter.shift(Op::AShr, value, call.element.ir().bits() - 1)
}

/// `x + y` is `2 * (x & y) + (x ^ y)`.
pub fn hadd(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    average(emitter, call, args, Op::And, Op::Add)
}

/// `x + y` is `2 * (x | y) - (x ^ y)`.
pub fn rhadd(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    average(emitter, call, args, Op::Or, Op::Sub)
}

fn average(emitter: &mut Emitter, call: &Call, args: &[Value], merge: Op, correct: Op) -> Value {
    let (merged, differing) = (emitter.op(merge, args), emitter.op(Op::Xor, args));
    let half = emitter.shift(call.choose(Op::AShr, Op::LShr), differing, 1);
    emitter.op(correct, &[merged, half])
}

pub fn mul_hi(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    emitter.op(call.choose(Op::SMulHigh, Op::UMulHigh), &args[..2])
}

pub fn mad_hi(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let high = mul_hi(emitter, call, args);
    emitter.op(Op::Add, &[high, args[2]])
}

pub fn mad24(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let product = emitter.op(Op::Mul, &args[..2]);
    emitter.op(Op::Add, &[product, args[2]])
}

/// Works at twice the width, in two halves. The result fits if the upper half only extends the lower.
pub fn mad_sat(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let (ty, low, high) = (call.element.ir(), mad24(emitter, call, args), mul_hi(emitter, call, args));
    let carries = emitter.icmp(IntCondition::UnsignedLt, low, args[2]);
    let carry = emitter.cast(Op::ZExt, carries, ty);
    let mut high = emitter.op(Op::Add, &[high, carry]);
    let (mut extension, mut limit) = (emitter.constant(ty, 0), emitter.constant(ty, u64::MAX));
    if call.element.is_signed() {
        let addend_high = sign_fill(emitter, call, args[2]);
        high = emitter.op(Op::Add, &[high, addend_high]);
        (extension, limit) = (sign_fill(emitter, call, low), limit_toward(emitter, call, high));
    }
    let fits = emitter.icmp(IntCondition::Eq, high, extension);
    emitter.select(fits, low, limit)
}

pub fn ctz(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let masks = [emitter.binary_constant(Op::Sub, args[0], 1), emitter.binary_constant(Op::Xor, args[0], u64::MAX)];
    let trailing = emitter.op(Op::And, &masks);
    emitter.op(Op::CountOnes, &[trailing])
}

pub fn upsample(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let wide = Scalar::integer(2 * call.element.bytes(), false).ir();
    let (high, low) = (emitter.cast(Op::ZExt, args[0], wide), emitter.cast(Op::ZExt, args[1], wide));
    let high = emitter.shift(Op::Shl, high, call.element.ir().bits());
    emitter.op(Op::Or, &[high, low])
}

pub fn bitselect(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let [if_clear, if_set, mask] = [args[0], args[1], args[2]].map(|value| emitter.bits_of(value));
    let differing = emitter.op(Op::Xor, &[if_clear, if_set]);
    let flipped = emitter.op(Op::And, &[differing, mask]);
    let bits = emitter.op(Op::Xor, &[if_clear, flipped]);
    emitter.cast(Op::Bitcast, bits, call.element.ir())
}
