//! What a work-item can ask about its launch.

use lanewright_ir::{IntCondition, Op, Query, Type, Value};

use super::Call;
use crate::emitter::Emitter;

pub fn query(emitter: &mut Emitter, query: Query, dimension: Value) -> Value {
    let beyond = emitter.constant(Type::I64, query.is_size().into());
    match emitter.function.as_constant(dimension) {
        Some(known @ 0..3) => ask(emitter, query, known as u8),
        Some(_) => beyond,
        None => (0..3).rev().fold(beyond, |otherwise, candidate| {
            let number = emitter.constant(Type::I32, candidate.into());
            let (is_chosen, answer) =
                (emitter.icmp(IntCondition::Eq, dimension, number), ask(emitter, query, candidate));
            emitter.select(is_chosen, answer, otherwise)
        }),
    }
}

pub fn dimensions(emitter: &mut Emitter, _: &Call, _: &[Value]) -> Value {
    let count = ask(emitter, Query::Dimensions, 0);
    emitter.cast(Op::Trunc, count, Type::I32)
}

pub fn global_linear_id(emitter: &mut Emitter, _: &Call, _: &[Value]) -> Value {
    linear(emitter, Query::GlobalSize, |emitter, dimension| {
        let operands = [Query::GlobalId, Query::GlobalOffset].map(|query| ask(emitter, query, dimension));
        emitter.op(Op::Sub, &operands)
    })
}

pub fn local_linear_id(emitter: &mut Emitter, _: &Call, _: &[Value]) -> Value {
    linear(emitter, Query::LocalSize, |emitter, dimension| ask(emitter, Query::LocalId, dimension))
}

/// The product of a group's three sizes.
pub fn group_volume(emitter: &mut Emitter, size: Query) -> Value {
    let [x, y, z] = [0, 1, 2].map(|dimension| ask(emitter, size, dimension));
    let area = emitter.op(Op::Mul, &[x, y]);
    emitter.op(Op::Mul, &[area, z])
}

fn linear(emitter: &mut Emitter, size: Query, id: fn(&mut Emitter, u8) -> Value) -> Value {
    [1, 0].into_iter().fold(id(emitter, 2), |outer, dimension| {
        let (size, id) = (ask(emitter, size, dimension), id(emitter, dimension));
        let start = emitter.op(Op::Mul, &[outer, size]);
        emitter.op(Op::Add, &[start, id])
    })
}

pub fn ask(emitter: &mut Emitter, query: Query, dimension: u8) -> Value {
    emitter.emit(Op::WorkItem(query, dimension), Type::I64, &[])
}
