//! What a work-item can ask about its launch.

use lanewright_ir::{IntCondition, Op, Query, Type, Value};

use super::Call;
use crate::emitter::Emitter;

/// Past the third dimension, sizes are 1 and all else is 0.
pub fn query(e: &mut Emitter, query: Query, dimension: Value) -> Value {
    let is_size = matches!(query, Query::GlobalSize | Query::LocalSize | Query::GroupCount);
    let beyond = e.constant(Type::I64, is_size.into());
    match e.function.as_constant(dimension) {
        Some(known @ 0..3) => ask(e, query, known as u8),
        Some(_) => beyond,
        None => (0..3).rev().fold(beyond, |otherwise, candidate| {
            let number = e.constant(Type::I32, candidate.into());
            let (is_chosen, answer) = (e.icmp(IntCondition::Eq, dimension, number), ask(e, query, candidate));
            e.select(is_chosen, answer, otherwise)
        }),
    }
}

pub fn dimensions(e: &mut Emitter, _: &Call, _: &[Value]) -> Value {
    let count = ask(e, Query::Dimensions, 0);
    e.cast(Op::Trunc, count, Type::I32)
}

pub fn global_linear_id(e: &mut Emitter, _: &Call, _: &[Value]) -> Value {
    linear(e, Query::GlobalSize, |e, dimension| {
        let operands = [Query::GlobalId, Query::GlobalOffset].map(|query| ask(e, query, dimension));
        e.op(Op::Sub, &operands)
    })
}

pub fn local_linear_id(e: &mut Emitter, _: &Call, _: &[Value]) -> Value {
    linear(e, Query::LocalSize, |e, dimension| ask(e, Query::LocalId, dimension))
}

fn linear(e: &mut Emitter, size: Query, id: fn(&mut Emitter, u8) -> Value) -> Value {
    [1, 0].into_iter().fold(id(e, 2), |outer, dimension| {
        let (size, id) = (ask(e, size, dimension), id(e, dimension));
        let start = e.op(Op::Mul, &[outer, size]);
        e.op(Op::Add, &[start, id])
    })
}

fn ask(e: &mut Emitter, query: Query, dimension: u8) -> Value {
    e.emit(Op::WorkItem(query, dimension), Type::I64, &[])
}
