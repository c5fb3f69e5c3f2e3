//! Functions that work across a vector's components.

use lanewright_ir::{Op, Type, Value};

use super::{Call, Shape, float};
use crate::emitter::{Emitter, Parts};
use crate::types::Scalar;

pub fn dot(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let (left, right) = (emitter.parts(args[0]), emitter.parts(args[1]));
    let first = emitter.fusible(Op::FMul, left[0], right[0]);
    left.iter().zip(&right).skip(1).fold(first, |sum, (&x, &y)| float::mad(emitter, call, &[x, y, sum]))
}

/// The products are not fused, so that parallel vectors give exactly zero.
pub fn cross(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let (left, right) = (emitter.parts(args[0]), emitter.parts(args[1]));
    let component = |(i, j): (usize, usize)| {
        let products = [emitter.op(Op::FMul, &[left[i], right[j]]), emitter.op(Op::FMul, &[left[j], right[i]])];
        emitter.op(Op::FSub, &products)
    };
    let mut parts: Parts = [(1, 2), (2, 0), (0, 1)].map(component).into_iter().collect();
    parts.resize(call.width.into(), emitter.number(call.element, 0.0));
    emitter.vector(&parts)
}

/// `length`, `distance` and `normalize` stay calls, such as `length_f32x3`, for the optimizer to recognize.
pub fn geometric(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    if call.element == Scalar::Half {
        return float::widened(emitter, call, args, geometric);
    }
    let speed = if call.is_relaxed && !call.builtin.name.starts_with("fast_") { "fast_" } else { "" };
    let name = format!("{speed}{}_{}x{}", call.builtin.name, call.element.suffix(), call.width);
    let result = if call.builtin.result == Shape::Same { emitter.ty(args[0]) } else { call.element.ir() };
    emitter.call_library(&name, result, args)
}

/// `any` and `all`.
pub fn reduce_top_bits(emitter: &mut Emitter, op: Op, vector: Value) -> Value {
    let parts = emitter.parts(vector);
    let top_bits: Parts = parts.into_iter().map(|part| emitter.is_negative(part)).collect();
    let holds = top_bits[1..].iter().fold(top_bits[0], |sum, &bit| emitter.op(op, &[sum, bit]));
    emitter.cast(Op::ZExt, holds, Type::I32)
}

pub fn select(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let is_set = if call.width == 1 { emitter.is_nonzero(args[2]) } else { emitter.is_negative(args[2]) };
    emitter.select(is_set, args[1], args[0])
}

/// Each bit of an index, from the lowest up, halves the candidates. Higher bits are ignored.
pub fn shuffle(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let (&indices, vectors) = args.split_last().expect("a shuffle has arguments");
    let sources: Parts = vectors.iter().flat_map(|&vector| emitter.parts(vector)).collect();
    let indices = emitter.parts(indices);
    let pick = |index: Value| {
        if let Some(index) = emitter.function.as_constant(index) {
            return sources[index as usize % sources.len()];
        }
        let halve = |candidates: Parts, bit: u32| {
            let masked = emitter.binary_constant(Op::And, index, 1 << bit);
            let is_set = emitter.is_nonzero(masked);
            candidates.chunks(2).map(|pair| emitter.select(is_set, pair[1], pair[0])).collect()
        };
        (0..sources.len().ilog2()).fold(sources.clone(), halve)[0]
    };
    let parts: Parts = indices.into_iter().map(pick).collect();
    emitter.vector(&parts)
}
