//! Float functions that take a few operations, and calls of the library for the rest.

use lanewright_ir::{self as ir, Access, FloatCondition, IntCondition, Layout, Op, Value};

use super::{Call, Expand, Shape, integer};
use crate::emitter::{Emitter, Parts};
use crate::types::{Scalar, Type};

/// The functions whose result for a `half` is not that for a `float`, rounded.
const WITH_HALF_FORMS: [&str; 3] = ["fract", "nan", "nextafter"];

/// Calls the library's scalar function for each component. A second result comes back through a private variable.
pub fn library(emitter: &mut Emitter, call: &Call, arguments: &[Value]) -> Value {
    let scalar = |shape| call.value_type(shape).and_then(Type::element).expect("the library deals in numbers");
    let result = scalar(call.builtin.result);
    let real = if result.is_float() { result } else { call.element };
    let has_form = real != Scalar::Half || WITH_HALF_FORMS.contains(&call.builtin.name);
    let computed = |scalar: Scalar| if scalar == real && !has_form { Scalar::Float } else { scalar };
    let accuracy = if call.is_relaxed && real == Scalar::Float { "_relaxed" } else { "" };
    let name = format!("{}{accuracy}_{}", call.builtin.name, computed(real).suffix());
    let compute = |emitter: &mut Emitter, parts: &[Value]| {
        let widen = |&part| if has_form { part } else { recast(emitter, part, Scalar::Half, Scalar::Float) };
        let operands: Parts = parts.iter().map(widen).collect();
        let value = small_power(emitter, call.builtin.name, computed(real), &operands)
            .unwrap_or_else(|| emitter.call_library(&name, computed(result).ir(), &operands));
        emitter.convert(value, computed(result), result)
    };
    let second = match call.builtin.parameters.last() {
        Some(Shape::Out) => call.element,
        Some(Shape::OutInts) => Scalar::Int,
        _ => return emitter.map(call.width, arguments, compute),
    };
    let stored = computed(second);
    let temporary = emitter.slot("", Layout { size: stored.bytes().into(), align: stored.bytes() });
    let mut operands = Parts::from(arguments);
    let target = std::mem::replace(&mut operands[arguments.len() - 1], temporary);
    let mut seconds = Parts::new();
    let first = emitter.map(call.width, &operands, |emitter, parts| {
        let first = compute(emitter, parts);
        let value = emitter.load_aligned(stored.ir(), temporary, stored.bytes());
        seconds.push(emitter.convert(value, stored, second));
        first
    });
    let seconds = emitter.vector(&seconds);
    emitter.store(target, seconds, Access::aligned(second.bytes()));
    first
}

/// Multiplies out a power whose exponent is a small whole constant. That rounds at most seven times, and no step
/// overflows or underflows unless the result does.
fn small_power(emitter: &mut Emitter, name: &str, real: Scalar, operands: &[Value]) -> Option<Value> {
    let bits_of: fn(Scalar, i32) -> u64 = match name {
        "pow" => |real, whole| real.bits_of(whole.into()),
        "pown" => |_, whole| whole.cast_unsigned().into(),
        _ => return None,
    };
    let bits = emitter.function.as_constant(operands[1])?;
    let exponent = (-4..=8).find(|&whole| whole != 0 && bits_of(real, whole) == bits)?;
    let one = emitter.number(real, 1.0);
    let base = if exponent < 0 { emitter.op(Op::FDiv, &[one, operands[0]]) } else { operands[0] };
    let count = exponent.unsigned_abs();
    Some((0..count.ilog2()).rev().fold(base, |power, bit| {
        let square = emitter.op(Op::FMul, &[power, power]);
        if count >> bit & 1 == 1 { emitter.op(Op::FMul, &[square, base]) } else { square }
    }))
}

/// Computes a function of several steps for `half` in `float`, so that it rounds and overflows only once.
pub fn widened(emitter: &mut Emitter, call: &Call, args: &[Value], expand: Expand) -> Value {
    if call.element != Scalar::Half {
        return expand(emitter, call, args);
    }
    let floats: Parts = args.iter().map(|&value| recast(emitter, value, Scalar::Half, Scalar::Float)).collect();
    let result = expand(emitter, &Call { element: Scalar::Float, ..*call }, &floats);
    recast(emitter, result, Scalar::Float, Scalar::Half)
}

/// Converts a number or a vector if its element is `from`.
fn recast(emitter: &mut Emitter, value: Value, from: Scalar, to: Scalar) -> Value {
    let width = if let ir::Type::Vector(_, width) = emitter.ty(value) { width } else { 1 };
    if emitter.ty(value) != from.ir_times(width) {
        return value;
    }
    emitter.map(width, &[value], |emitter, parts| emitter.convert(parts[0], from, to))
}

pub fn mad(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let product = emitter.fusible(Op::FMul, args[0], args[1]);
    emitter.fusible(Op::FAdd, product, args[2])
}

pub fn reciprocal(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let one = emitter.number(call.element, 1.0);
    call.apply(emitter, Op::FDiv, &[one, args[0]])
}

pub fn copysign(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let (magnitude, sign) = (magnitude_bits(emitter, call, args[0]), emitter.bits_of(args[1]));
    let sign = emitter.binary_constant(Op::And, sign, call.element.bits_of(-0.0));
    let bits = emitter.op(Op::Or, &[magnitude, sign]);
    emitter.cast(Op::Bitcast, bits, call.element.ir())
}

pub fn degrees(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let factor = emitter.number(call.element, 1f64.to_degrees());
    emitter.op(Op::FMul, &[args[0], factor])
}

pub fn radians(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let factor = emitter.number(call.element, 1f64.to_radians());
    emitter.op(Op::FMul, &[args[0], factor])
}

/// A zero keeps its sign, and NaN gives zero.
pub fn sign(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let zero = emitter.number(call.element, 0.0);
    let cases = [(FloatCondition::Unordered, 0.0), (FloatCondition::Gt, 1.0), (FloatCondition::Lt, -1.0)];
    cases.into_iter().fold(args[0], |otherwise, (condition, result)| {
        let (holds, result) = (emitter.fcmp(condition, args[0], zero), emitter.number(call.element, result));
        emitter.select(holds, result, otherwise)
    })
}

pub fn step(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let [zero, one] = [0.0, 1.0].map(|value| emitter.number(call.element, value));
    let is_below = emitter.compare(Op::FCmp(FloatCondition::Lt), args[1], args[0]);
    emitter.select(is_below, zero, one)
}

pub fn mix(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let span = emitter.op(Op::FSub, &[args[1], args[0]]);
    mad(emitter, call, &[span, args[2], args[0]])
}

pub fn smoothstep(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let [zero, one, minus_two, three] = [0.0, 1.0, -2.0, 3.0].map(|value| emitter.number(call.element, value));
    let distances = [emitter.op(Op::FSub, &[args[2], args[0]]), emitter.op(Op::FSub, &[args[1], args[0]])];
    let ratio = emitter.op(Op::FDiv, &distances);
    let t = integer::clamp(emitter, call, &[ratio, zero, one]);
    let factors = [emitter.op(Op::FMul, &[t, t]), mad(emitter, call, &[t, minus_two, three])];
    emitter.op(Op::FMul, &factors)
}

pub fn is_less_or_greater(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let either = [FloatCondition::Lt, FloatCondition::Gt].map(|condition| emitter.fcmp(condition, args[0], args[1]));
    emitter.op(Op::Or, &either)
}

// The tests of a float's class look at its bits, so that they still work when arithmetic is promised to be finite.

pub fn is_infinite(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    compare_magnitude(emitter, call, args[0], IntCondition::Eq, f64::INFINITY)
}

pub fn is_finite(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    compare_magnitude(emitter, call, args[0], IntCondition::SignedLt, f64::INFINITY)
}

pub fn is_normal(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let least = ir::float_value(call.element.ir(), 1 << call.element.fraction_bits());
    let both =
        [is_finite(emitter, call, args), compare_magnitude(emitter, call, args[0], IntCondition::SignedGe, least)];
    emitter.op(Op::And, &both)
}

fn compare_magnitude(emitter: &mut Emitter, call: &Call, value: Value, condition: IntCondition, bound: f64) -> Value {
    let (magnitude, bound) = (magnitude_bits(emitter, call, value), emitter.number(call.element, bound));
    let bound = emitter.bits_of(bound);
    emitter.icmp(condition, magnitude, bound)
}

fn magnitude_bits(emitter: &mut Emitter, call: &Call, value: Value) -> Value {
    let bits = emitter.bits_of(value);
    emitter.binary_constant(Op::And, bits, !call.element.bits_of(-0.0))
}
