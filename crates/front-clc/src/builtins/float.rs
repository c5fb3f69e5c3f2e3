//! Float functions that take a few operations, and calls of the library for the rest.

use lanewright_ir::{Access, FloatCondition, IntCondition, Layout, Op, Value};

use super::{Call, Shape, integer};
use crate::emitter::{Emitter, Parts};
use crate::types::{Scalar, Type};

/// Calls the library's scalar function for each component. A second result comes back through a private variable.
pub fn library(e: &mut Emitter, call: &Call, arguments: &[Value]) -> Value {
    let scalar = |shape| call.value_type(shape).and_then(Type::element).expect("the library deals in numbers");
    let result = scalar(call.builtin.result);
    let real = Call { element: if result.is_float() { result } else { call.element }, ..*call };
    let accuracy = if call.is_relaxed && real.element == Scalar::Float { "_relaxed" } else { "" };
    let name = format!("{}{accuracy}_{}", call.builtin.name, real.suffix());
    let second = match call.builtin.parameters.last() {
        Some(Shape::Out) => call.element,
        Some(Shape::OutInts) => Scalar::Int,
        _ => return e.map(call.width, arguments, |e, parts| e.call_library(&name, result.ir(), parts)),
    };
    let temporary = e.slot("", Layout { size: second.bytes().into(), align: second.bytes() });
    let mut operands = Parts::from(arguments);
    let target = std::mem::replace(&mut operands[arguments.len() - 1], temporary);
    let mut seconds = Parts::new();
    let first = e.map(call.width, &operands, |e, parts| {
        let first = e.call_library(&name, result.ir(), parts);
        seconds.push(e.load_aligned(second.ir(), temporary, second.bytes()));
        first
    });
    let seconds = e.vector(&seconds);
    e.store(target, seconds, Access::aligned(second.bytes()));
    first
}

pub fn mad(e: &mut Emitter, _: &Call, a: &[Value]) -> Value {
    let product = e.fusible(Op::FMul, a[0], a[1]);
    e.fusible(Op::FAdd, product, a[2])
}

pub fn reciprocal(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let one = e.number(call.element, 1.0);
    e.op(Op::FDiv, &[one, a[0]])
}

pub fn copysign(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let (magnitude, sign) = (magnitude_bits(e, call, a[0]), e.bits_of(a[1]));
    let sign = e.binary_constant(Op::And, sign, call.element.bits_of(-0.0));
    let bits = e.op(Op::Or, &[magnitude, sign]);
    e.cast(Op::Bitcast, bits, call.element.ir())
}

pub fn degrees(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let factor = e.number(call.element, 1f64.to_degrees());
    e.op(Op::FMul, &[a[0], factor])
}

pub fn radians(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let factor = e.number(call.element, 1f64.to_radians());
    e.op(Op::FMul, &[a[0], factor])
}

/// A zero keeps its sign, and NaN gives zero.
pub fn sign(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let zero = e.number(call.element, 0.0);
    let cases = [(FloatCondition::Unordered, 0.0), (FloatCondition::Gt, 1.0), (FloatCondition::Lt, -1.0)];
    cases.into_iter().fold(a[0], |otherwise, (condition, result)| {
        let (holds, result) = (e.fcmp(condition, a[0], zero), e.number(call.element, result));
        e.select(holds, result, otherwise)
    })
}

pub fn step(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let [zero, one] = [0.0, 1.0].map(|value| e.number(call.element, value));
    let is_below = e.compare(Op::FCmp(FloatCondition::Lt), a[1], a[0]);
    e.select(is_below, zero, one)
}

pub fn mix(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let span = e.op(Op::FSub, &[a[1], a[0]]);
    mad(e, call, &[span, a[2], a[0]])
}

pub fn smoothstep(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let [zero, one, minus_two, three] = [0.0, 1.0, -2.0, 3.0].map(|value| e.number(call.element, value));
    let distances = [e.op(Op::FSub, &[a[2], a[0]]), e.op(Op::FSub, &[a[1], a[0]])];
    let ratio = e.op(Op::FDiv, &distances);
    let t = integer::clamp(e, call, &[ratio, zero, one]);
    let factors = [e.op(Op::FMul, &[t, t]), mad(e, call, &[t, minus_two, three])];
    e.op(Op::FMul, &factors)
}

pub fn is_less_or_greater(e: &mut Emitter, _: &Call, a: &[Value]) -> Value {
    let either = [FloatCondition::Lt, FloatCondition::Gt].map(|condition| e.fcmp(condition, a[0], a[1]));
    e.op(Op::Or, &either)
}

// The tests of a float's class look at its bits, so that they still work when arithmetic is promised to be finite.

pub fn is_infinite(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    compare_magnitude(e, call, a[0], IntCondition::Eq, f64::INFINITY)
}

pub fn is_finite(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    compare_magnitude(e, call, a[0], IntCondition::SignedLt, f64::INFINITY)
}

pub fn is_normal(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let least = if call.element == Scalar::Float { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let both = [is_finite(e, call, a), compare_magnitude(e, call, a[0], IntCondition::SignedGe, least)];
    e.op(Op::And, &both)
}

fn compare_magnitude(e: &mut Emitter, call: &Call, value: Value, condition: IntCondition, bound: f64) -> Value {
    let (magnitude, bound) = (magnitude_bits(e, call, value), e.number(call.element, bound));
    let bound = e.bits_of(bound);
    e.icmp(condition, magnitude, bound)
}

fn magnitude_bits(e: &mut Emitter, call: &Call, value: Value) -> Value {
    let bits = e.bits_of(value);
    e.binary_constant(Op::And, bits, !call.element.bits_of(-0.0))
}
