//! `convert_T`, with saturation and rounding modes.

use lanewright_ir::{FloatCondition, IntCondition, Op, Rounding, Type, Value};

use super::{Call, integer};
use crate::emitter::Emitter;
use crate::types::Scalar;

pub fn convert(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let (from, to, mut value) = (call.element, call.target, args[0]);
    if (from == Scalar::Half) != (to == Scalar::Half) && !(from.is_float() && to.is_float()) {
        // The bounds of most integer types are no `half`s. A `float` holds every `half`, and every integer in their
        // range, so going by way of one rounds no differently.
        let float = convert(emitter, &Call { target: Scalar::Float, ..*call }, args);
        return convert(emitter, &Call { element: Scalar::Float, ..*call }, &[float]);
    }
    if to.is_float() {
        let nearest = emitter.convert(value, from, to);
        let is_exact = from == to || from.bytes() < to.bytes();
        return match call.rounding {
            Some(Rounding::NearestEven) | None => nearest,
            Some(_) if is_exact => nearest,
            Some(rounding) => redirect(emitter, call, value, nearest, rounding),
        };
    }
    if let Some(rounding) = call.rounding.filter(|&rounding| from.is_float() && rounding != Rounding::TowardZero) {
        value = emitter.op(Op::Round(rounding), &[value]);
    }
    match (call.saturates, from.is_float()) {
        (false, _) => emitter.convert(value, from, to),
        (true, false) => saturate_integer(emitter, call, value),
        (true, true) => saturate_float(emitter, call, value),
    }
}

fn least(scalar: Scalar) -> i128 {
    if scalar.is_signed() { -i128::from(scalar.greatest()) - 1 } else { 0 }
}

fn saturate_integer(emitter: &mut Emitter, call: &Call, mut value: Value) -> Value {
    let (from, to) = (call.element, call.target);
    if least(from) < least(to) {
        let bound = emitter.constant(from.ir(), least(to) as u64);
        value = integer::max(emitter, call, &[value, bound]);
    }
    if from.greatest() > to.greatest() {
        let bound = emitter.constant(from.ir(), to.greatest());
        value = integer::min(emitter, call, &[value, bound]);
    }
    emitter.convert(value, from, to)
}

/// NaN gives zero.
fn saturate_float(emitter: &mut Emitter, call: &Call, value: Value) -> Value {
    let (from, to) = (call.element, call.target);
    let lowest = emitter.number(from, least(to) as f64);
    let raised = emitter.binary(Op::FMax, value, lowest);
    let converted = emitter.convert(raised, from, to);
    let (is_too_large, greatest) = (is_beyond(emitter, value, from, to), emitter.constant(to.ir(), to.greatest()));
    let result = emitter.select(is_too_large, greatest, converted);
    if !to.is_signed() {
        return result;
    }
    let (is_nan, zero) = (emitter.fcmp(FloatCondition::Unordered, value, value), emitter.constant(to.ir(), 0));
    emitter.select(is_nan, zero, result)
}

/// Whether a float has reached the power of two that follows the integer type's greatest value.
fn is_beyond(emitter: &mut Emitter, value: Value, float: Scalar, integer: Scalar) -> Value {
    let bound = emitter.number(float, (u128::from(integer.greatest()) + 1) as f64);
    emitter.fcmp(FloatCondition::Ge, value, bound)
}

/// Moves `nearest` to the next float if it was rounded against the direction that is asked for.
fn redirect(emitter: &mut Emitter, call: &Call, exact: Value, nearest: Value, rounding: Rounding) -> Value {
    let (went_up, went_down) = rounding_direction(emitter, call, exact, nearest);
    let (bits, is_negative) = (emitter.bits_of(nearest), emitter.is_negative(nearest));
    let ty = emitter.ty(bits);
    let (outward, inward) = (emitter.constant(ty, 1), emitter.constant(ty, u64::MAX));
    let (is_wrong, step) = match rounding {
        Rounding::Up => (went_down, emitter.select(is_negative, inward, outward)),
        Rounding::Down => (went_up, emitter.select(is_negative, outward, inward)),
        _ => (emitter.select(is_negative, went_down, went_up), inward),
    };
    let moved = emitter.op(Op::Add, &[bits, step]);
    let bits = emitter.select(is_wrong, moved, bits);
    emitter.cast(Op::Bitcast, bits, call.target.ir())
}

/// Whether `nearest` is above `exact`, and whether it is below.
fn rounding_direction(emitter: &mut Emitter, call: &Call, exact: Value, nearest: Value) -> (Value, Value) {
    let back = emitter.convert(nearest, call.target, call.element);
    if call.element.is_float() {
        return (emitter.fcmp(FloatCondition::Gt, back, exact), emitter.fcmp(FloatCondition::Lt, back, exact));
    }
    let greater = call.choose(IntCondition::SignedGt, IntCondition::UnsignedGt);
    let (is_above, is_below) = (emitter.icmp(greater, back, exact), emitter.icmp(greater, exact, back));
    let (overflowed, never) = (is_beyond(emitter, nearest, call.target, call.element), emitter.constant(Type::Bool, 0));
    (emitter.op(Op::Or, &[overflowed, is_above]), emitter.select(overflowed, never, is_below))
}
