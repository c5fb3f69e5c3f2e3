//! Functions that work across a vector's components.

use lanewright_ir::{Op, Type, Value};

use super::{Call, Shape, float};
use crate::emitter::{Emitter, Parts};

pub fn dot(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let (left, right) = (e.parts(a[0]), e.parts(a[1]));
    let first = e.fusible(Op::FMul, left[0], right[0]);
    left.iter().zip(&right).skip(1).fold(first, |sum, (&x, &y)| float::mad(e, call, &[x, y, sum]))
}

/// The products are not fused, so that parallel vectors give exactly zero.
pub fn cross(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let (left, right) = (e.parts(a[0]), e.parts(a[1]));
    let component = |(i, j): (usize, usize)| {
        let products = [e.op(Op::FMul, &[left[i], right[j]]), e.op(Op::FMul, &[left[j], right[i]])];
        e.op(Op::FSub, &products)
    };
    let mut parts: Parts = [(1, 2), (2, 0), (0, 1)].map(component).into_iter().collect();
    parts.resize(call.width.into(), e.number(call.element, 0.0));
    e.vector(&parts)
}

/// `length`, `distance` and `normalize` stay calls, such as `length_f32x3`, for the optimizer to recognize.
pub fn geometric(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let speed = if call.is_relaxed && !call.builtin.name.starts_with("fast_") { "fast_" } else { "" };
    let name = format!("{speed}{}_{}x{}", call.builtin.name, call.suffix(), call.width);
    let result = if call.builtin.result == Shape::Same { e.ty(a[0]) } else { call.element.ir() };
    e.call_library(&name, result, a)
}

/// `any` and `all`.
pub fn reduce_top_bits(e: &mut Emitter, op: Op, vector: Value) -> Value {
    let parts = e.parts(vector);
    let top_bits: Parts = parts.into_iter().map(|part| e.is_negative(part)).collect();
    let holds = top_bits[1..].iter().fold(top_bits[0], |sum, &bit| e.op(op, &[sum, bit]));
    e.cast(Op::ZExt, holds, Type::I32)
}

pub fn select(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let is_set = if call.width == 1 { e.is_nonzero(a[2]) } else { e.is_negative(a[2]) };
    e.select(is_set, a[1], a[0])
}

/// Each bit of an index, from the lowest up, halves the candidates. Higher bits are ignored.
pub fn shuffle(e: &mut Emitter, _: &Call, a: &[Value]) -> Value {
    let (&indices, vectors) = a.split_last().expect("a shuffle has arguments");
    let sources: Parts = vectors.iter().flat_map(|&vector| e.parts(vector)).collect();
    let indices = e.parts(indices);
    let pick = |index: Value| {
        if let Some(index) = e.function.as_constant(index) {
            return sources[index as usize % sources.len()];
        }
        let halve = |candidates: Parts, bit: u32| {
            let masked = e.binary_constant(Op::And, index, 1 << bit);
            let is_set = e.is_nonzero(masked);
            candidates.chunks(2).map(|pair| e.select(is_set, pair[1], pair[0])).collect()
        };
        (0..sources.len().ilog2()).fold(sources.clone(), halve)[0]
    };
    let parts: Parts = indices.into_iter().map(pick).collect();
    e.vector(&parts)
}
