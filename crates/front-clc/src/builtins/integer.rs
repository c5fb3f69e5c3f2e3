//! Integer functions, and those that serve floats as well. Each is given one component of every argument.

use lanewright_ir::{IntCondition, Op, Value};

use super::Call;
use crate::emitter::Emitter;
use crate::types::Scalar;

pub fn min(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    e.op(if call.element.is_float() { Op::FMin } else { call.choose(Op::SMin, Op::UMin) }, a)
}

pub fn max(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    e.op(if call.element.is_float() { Op::FMax } else { call.choose(Op::SMax, Op::UMax) }, a)
}

pub fn clamp(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let raised = max(e, call, &a[..2]);
    min(e, call, &[raised, a[2]])
}

pub fn abs(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    if call.element.is_signed() { e.op(Op::Abs, a) } else { a[0] }
}

pub fn abs_diff(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let ordered = [max(e, call, a), min(e, call, a)];
    e.op(Op::Sub, &ordered)
}

pub fn add_sat(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    if !call.element.is_signed() {
        let room = e.binary_constant(Op::Xor, a[0], u64::MAX);
        let step = e.op(Op::UMin, &[a[1], room]);
        return e.op(Op::Add, &[a[0], step]);
    }
    let sum = e.op(Op::Add, a);
    saturate_signed(e, call, a[0], sum, [a[1], sum])
}

pub fn sub_sat(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    if !call.element.is_signed() {
        let greater = e.op(Op::UMax, a);
        return e.op(Op::Sub, &[greater, a[1]]);
    }
    let difference = e.op(Op::Sub, a);
    saturate_signed(e, call, a[0], difference, [a[0], a[1]])
}

/// `result` overflowed if its sign differs from that of `first`, and the signs of `pair` differ too.
fn saturate_signed(e: &mut Emitter, call: &Call, first: Value, result: Value, pair: [Value; 2]) -> Value {
    let differences = [e.op(Op::Xor, &[first, result]), e.op(Op::Xor, &pair)];
    let both = e.op(Op::And, &differences);
    let (overflowed, limit) = (e.is_negative(both), limit_toward(e, call, first));
    e.select(overflowed, limit, result)
}

/// The least signed number if `value` is negative, otherwise the greatest.
fn limit_toward(e: &mut Emitter, call: &Call, value: Value) -> Value {
    let sign = sign_fill(e, call, value);
    e.binary_constant(Op::Xor, sign, call.element.greatest())
}

fn sign_fill(e: &mut Emitter, call: &Call, value: Value) -> Value {
    e.shift(Op::AShr, value, call.element.ir().bits() - 1)
}

/// `x + y` is `2 * (x & y) + (x ^ y)`.
pub fn hadd(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    average(e, call, a, Op::And, Op::Add)
}

/// `x + y` is `2 * (x | y) - (x ^ y)`.
pub fn rhadd(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    average(e, call, a, Op::Or, Op::Sub)
}

fn average(e: &mut Emitter, call: &Call, a: &[Value], merge: Op, correct: Op) -> Value {
    let (merged, differing) = (e.op(merge, a), e.op(Op::Xor, a));
    let half = e.shift(call.choose(Op::AShr, Op::LShr), differing, 1);
    e.op(correct, &[merged, half])
}

pub fn mul_hi(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    e.op(call.choose(Op::SMulHigh, Op::UMulHigh), &a[..2])
}

pub fn mad_hi(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let high = mul_hi(e, call, a);
    e.op(Op::Add, &[high, a[2]])
}

pub fn mad24(e: &mut Emitter, _: &Call, a: &[Value]) -> Value {
    let product = e.op(Op::Mul, &a[..2]);
    e.op(Op::Add, &[product, a[2]])
}

/// Works at twice the width, in two halves. The result fits if the upper half only extends the lower.
pub fn mad_sat(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let (ty, low, high) = (call.element.ir(), mad24(e, call, a), mul_hi(e, call, a));
    let carries = e.icmp(IntCondition::UnsignedLt, low, a[2]);
    let carry = e.cast(Op::ZExt, carries, ty);
    let mut high = e.op(Op::Add, &[high, carry]);
    let (mut extension, mut limit) = (e.constant(ty, 0), e.constant(ty, u64::MAX));
    if call.element.is_signed() {
        let addend_high = sign_fill(e, call, a[2]);
        high = e.op(Op::Add, &[high, addend_high]);
        (extension, limit) = (sign_fill(e, call, low), limit_toward(e, call, high));
    }
    let fits = e.icmp(IntCondition::Eq, high, extension);
    e.select(fits, low, limit)
}

pub fn ctz(e: &mut Emitter, _: &Call, a: &[Value]) -> Value {
    let masks = [e.binary_constant(Op::Sub, a[0], 1), e.binary_constant(Op::Xor, a[0], u64::MAX)];
    let trailing = e.op(Op::And, &masks);
    e.op(Op::CountOnes, &[trailing])
}

pub fn upsample(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let wide = Scalar::integer(2 * call.element.bytes(), false).ir();
    let (high, low) = (e.cast(Op::ZExt, a[0], wide), e.cast(Op::ZExt, a[1], wide));
    let high = e.shift(Op::Shl, high, call.element.ir().bits());
    e.op(Op::Or, &[high, low])
}

pub fn bitselect(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let [if_clear, if_set, mask] = [a[0], a[1], a[2]].map(|value| e.bits_of(value));
    let differing = e.op(Op::Xor, &[if_clear, if_set]);
    let flipped = e.op(Op::And, &[differing, mask]);
    let bits = e.op(Op::Xor, &[if_clear, flipped]);
    e.cast(Op::Bitcast, bits, call.element.ir())
}
