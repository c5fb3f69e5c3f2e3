//! Functions that a whole work-group calls together, and the operators of reductions and scans.

use lanewright_ir::{IntCondition, Op, Query, Type, Value};

use super::Expansion::{PerComponent, Whole};
use super::Shape::*;
use super::table::{ALL, INT, SIZE, UINT, WORDS, row};
use super::{Builtin, Call, Elements, atomic, work_item};
use crate::emitter::{Emitter, Parts};
use crate::types::Scalar::{Double, Float, Half, Int, Long, UInt, ULong};

pub static ROWS: &[Builtin] = &[
    row("get_enqueued_local_size", WORDS, SIZE, &[UINT], Whole(enqueued_size)),
    row("get_global_linear_id", WORDS, SIZE, &[], Whole(work_item::global_linear_id)),
    row("get_local_linear_id", WORDS, SIZE, &[], Whole(work_item::local_linear_id)),
    row("get_fence", WORDS, UINT, &[AnySource], Whole(atomic::flags_for)),
    row("work_group_all", WORDS, INT, &[INT], Whole(|e, c, a| vote(e, c, Operator::LogicalAnd, a))),
    row("work_group_any", WORDS, INT, &[INT], Whole(|e, c, a| vote(e, c, Operator::LogicalOr, a))),
    row("work_group_broadcast", ALL, Same, &[Same, SIZE, SIZE, SIZE], PerComponent(broadcast)).optional(2),
    collective("work_group_reduce", PROMOTED),
    collective("work_group_scan_inclusive", PROMOTED),
    collective("work_group_scan_exclusive", PROMOTED),
];

/// A work-group has no collectives of narrower integers, so a sum of bytes is an `int` and does not wrap.
const PROMOTED: Elements = Elements(&[Int, UInt, Long, ULong, Half, Float, Double]);

/// What a reduction or a scan combines values with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
}

/// How a function's name ends for each. A longer ending comes before those that it ends with.
const ENDINGS: [(Operator, &str); 10] = [
    (Operator::LogicalAnd, "_logical_and"),
    (Operator::LogicalOr, "_logical_or"),
    (Operator::LogicalXor, "_logical_xor"),
    (Operator::Add, "_add"),
    (Operator::Mul, "_mul"),
    (Operator::Min, "_min"),
    (Operator::Max, "_max"),
    (Operator::And, "_and"),
    (Operator::Or, "_or"),
    (Operator::Xor, "_xor"),
];

impl Operator {
    /// Takes an operator off the end of a name.
    pub fn split(name: &str) -> Option<(&str, Operator)> {
        ENDINGS.iter().find_map(|&(operator, ending)| Some((name.strip_suffix(ending)?, operator)))
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Operator::And | Operator::Or | Operator::Xor)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Operator::LogicalAnd | Operator::LogicalOr | Operator::LogicalXor)
    }

    /// The library has no logical operators, since the bitwise ones do for 0 and 1.
    fn in_library(self) -> &'static str {
        match self {
            Operator::Add => "add",
            Operator::Mul => "mul",
            Operator::Min => "min",
            Operator::Max => "max",
            Operator::And | Operator::LogicalAnd => "and",
            Operator::Or | Operator::LogicalOr => "or",
            Operator::Xor | Operator::LogicalXor => "xor",
        }
    }
}

/// A reduction or a scan, whose name lacks its operator.
pub(super) const fn collective(name: &'static str, elements: Elements) -> Builtin {
    row(name, elements, Same, &[Same], PerComponent(combine))
}

/// Calls the library's function that is named as the row is.
pub fn combine(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    call_collective(emitter, call.builtin.name, call, args)
}

fn call_collective(emitter: &mut Emitter, stem: &str, call: &Call, args: &[Value]) -> Value {
    let name = format!("{stem}_{}_{}", call.operator.in_library(), call.element.suffix());
    if !call.operator.is_logical() {
        return emitter.call_library(&name, call.element.ir(), args);
    }
    let (holds, mut operands) = (emitter.is_nonzero(args[0]), Parts::from_slice(args));
    operands[0] = emitter.cast(Op::ZExt, holds, Type::I32);
    let result = emitter.call_library(&name, Type::I32, &operands);
    emitter.binary_constant(Op::And, result, 1)
}

fn vote(emitter: &mut Emitter, call: &Call, operator: Operator, args: &[Value]) -> Value {
    call_collective(emitter, "work_group_reduce", &Call { operator, element: Int, ..*call }, args)
}

/// A dimension that the call leaves out has the id 0.
fn broadcast(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let mut is_source = emitter.constant(Type::Bool, 1);
    for dimension in 0..3 {
        let wanted = args.get(1 + usize::from(dimension)).copied().unwrap_or_else(|| emitter.constant(Type::I64, 0));
        let own = work_item::ask(emitter, Query::LocalId, dimension);
        let agrees = emitter.icmp(IntCondition::Eq, own, wanted);
        is_source = emitter.op(Op::And, &[is_source, agrees]);
    }
    let bits = emitter.bits_of(args[0]);
    let word = emitter.ty(bits);
    let operands = [emitter.cast(Op::ZExt, bits, Type::I64), emitter.cast(Op::ZExt, is_source, Type::I32)];
    let shared = emitter.call_library("work_group_broadcast_u64", Type::I64, &operands);
    let shared = emitter.cast(Op::Trunc, shared, word);
    emitter.cast(Op::Bitcast, shared, call.element.ir())
}

fn enqueued_size(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    work_item::query(emitter, Query::EnqueuedLocalSize, args[0])
}
