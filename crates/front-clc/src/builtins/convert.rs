//! `convert_T`, with saturation and rounding modes.

use lanewright_ir::{FloatCondition, IntCondition, Op, Rounding, Type, Value};

use super::{Call, integer};
use crate::emitter::Emitter;
use crate::types::Scalar;

pub fn convert(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let (from, to, mut value) = (call.element, call.target, a[0]);
    if to.is_float() {
        let nearest = e.convert(value, from, to);
        let is_exact = from == to || from.bytes() < to.bytes();
        return match call.rounding {
            Some(Rounding::NearestEven) | None => nearest,
            Some(_) if is_exact => nearest,
            Some(rounding) => redirect(e, call, value, nearest, rounding),
        };
    }
    if let Some(rounding) = call.rounding.filter(|&rounding| from.is_float() && rounding != Rounding::TowardZero) {
        value = e.op(Op::Round(rounding), &[value]);
    }
    match (call.saturates, from.is_float()) {
        (false, _) => e.convert(value, from, to),
        (true, false) => saturate_integer(e, call, value),
        (true, true) => saturate_float(e, call, value),
    }
}

fn least(scalar: Scalar) -> i128 {
    if scalar.is_signed() { -i128::from(scalar.greatest()) - 1 } else { 0 }
}

fn saturate_integer(e: &mut Emitter, call: &Call, mut value: Value) -> Value {
    let (from, to) = (call.element, call.target);
    if least(from) < least(to) {
        let bound = e.constant(from.ir(), least(to) as u64);
        value = integer::max(e, call, &[value, bound]);
    }
    if from.greatest() > to.greatest() {
        let bound = e.constant(from.ir(), to.greatest());
        value = integer::min(e, call, &[value, bound]);
    }
    e.convert(value, from, to)
}

/// NaN gives zero.
fn saturate_float(e: &mut Emitter, call: &Call, value: Value) -> Value {
    let (from, to) = (call.element, call.target);
    let lowest = e.number(from, least(to) as f64);
    let raised = e.binary(Op::FMax, value, lowest);
    let converted = e.convert(raised, from, to);
    let (is_too_large, greatest) = (is_beyond(e, value, from, to), e.constant(to.ir(), to.greatest()));
    let result = e.select(is_too_large, greatest, converted);
    if !to.is_signed() {
        return result;
    }
    let (is_nan, zero) = (e.fcmp(FloatCondition::Unordered, value, value), e.constant(to.ir(), 0));
    e.select(is_nan, zero, result)
}

/// Whether a float has reached the power of two that follows the integer type's greatest value.
fn is_beyond(e: &mut Emitter, value: Value, float: Scalar, integer: Scalar) -> Value {
    let bound = e.number(float, (u128::from(integer.greatest()) + 1) as f64);
    e.fcmp(FloatCondition::Ge, value, bound)
}

/// Moves `nearest` to the next float if it was rounded against the direction that is asked for.
fn redirect(e: &mut Emitter, call: &Call, exact: Value, nearest: Value, rounding: Rounding) -> Value {
    let (went_up, went_down) = rounding_direction(e, call, exact, nearest);
    let (bits, is_negative) = (e.bits_of(nearest), e.is_negative(nearest));
    let ty = e.ty(bits);
    let (outward, inward) = (e.constant(ty, 1), e.constant(ty, u64::MAX));
    let (is_wrong, step) = match rounding {
        Rounding::Up => (went_down, e.select(is_negative, inward, outward)),
        Rounding::Down => (went_up, e.select(is_negative, outward, inward)),
        _ => (e.select(is_negative, went_down, went_up), inward),
    };
    let moved = e.op(Op::Add, &[bits, step]);
    let bits = e.select(is_wrong, moved, bits);
    e.cast(Op::Bitcast, bits, call.target.ir())
}

/// Whether `nearest` is above `exact`, and whether it is below.
fn rounding_direction(e: &mut Emitter, call: &Call, exact: Value, nearest: Value) -> (Value, Value) {
    let back = e.convert(nearest, call.target, call.element);
    if call.element.is_float() {
        return (e.fcmp(FloatCondition::Gt, back, exact), e.fcmp(FloatCondition::Lt, back, exact));
    }
    let greater = call.choose(IntCondition::SignedGt, IntCondition::UnsignedGt);
    let (is_above, is_below) = (e.icmp(greater, back, exact), e.icmp(greater, exact, back));
    let (overflowed, never) = (is_beyond(e, nearest, call.target, call.element), e.constant(Type::Bool, 0));
    (e.op(Op::Or, &[overflowed, is_above]), e.select(overflowed, never, is_below))
}
