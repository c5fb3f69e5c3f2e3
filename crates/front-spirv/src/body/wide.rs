//! Integers of 65 to 128 bits, as a low and a high word. Clang makes them when it puts a sum over a loop in closed form.

use lanewright_front_clc::shared::{Emitter, Parts};
use lanewright_ir::{IntCondition, Op, Type, Value};
use spirv::Op as Spv;

use super::integers::{sign_filled, wrap};
use crate::fault::{Result, unsupported};

pub(super) fn arithmetic(emitter: &mut Emitter, op: Spv, bits: u32, a: &[Value], b: &[Value]) -> Result<Parts> {
    let mut each = |op: Op| [0, 1].map(|word| emitter.op(op, &[a[word], b[word]]));
    let [low, high] = match op {
        Spv::BitwiseAnd => each(Op::And),
        Spv::BitwiseOr => each(Op::Or),
        Spv::BitwiseXor => each(Op::Xor),
        Spv::Not => [0, 1].map(|word| emitter.binary_constant(Op::Xor, a[word], u64::MAX)),
        Spv::IAdd => with_carry(emitter, Op::Add, a, b),
        Spv::ISub => with_carry(emitter, Op::Sub, a, b),
        Spv::SNegate => {
            let zero = emitter.constant(Type::I64, 0);
            with_carry(emitter, Op::Sub, &[zero, zero], a)
        }
        Spv::IMul => {
            let terms = [(Op::UMulHigh, a[0], b[0]), (Op::Mul, a[1], b[0]), (Op::Mul, a[0], b[1])];
            let [carried, first, second] = terms.map(|(op, x, y)| emitter.op(op, &[x, y]));
            let crossed = emitter.op(Op::Add, &[first, second]);
            [emitter.op(Op::Mul, &[a[0], b[0]]), emitter.op(Op::Add, &[carried, crossed])]
        }
        Spv::ShiftLeftLogical => shift(emitter, Op::Shl, [a[0], a[1]], b[0]),
        Spv::ShiftRightLogical => shift(emitter, Op::LShr, [a[0], a[1]], b[0]),
        Spv::ShiftRightArithmetic => {
            let high = sign_filled(emitter, a[1], bits - 64);
            shift(emitter, Op::AShr, [a[0], high], b[0])
        }
        _ => return unsupported(format_args!("a division of integers of {bits} bits")),
    };
    Ok(Parts::from_slice(&[low, wrap(emitter, high, bits - 64)]))
}

pub(super) fn compare(emitter: &mut Emitter, condition: IntCondition, bits: u32, a: &[Value], b: &[Value]) -> Value {
    use IntCondition::*;
    let unsigned = match condition {
        SignedLt => UnsignedLt,
        SignedLe => UnsignedLe,
        SignedGt => UnsignedGt,
        SignedGe => UnsignedGe,
        other => other,
    };
    let highs =
        [a[1], b[1]].map(|high| if condition.is_signed() { sign_filled(emitter, high, bits - 64) } else { high });
    let tests = [(Eq, highs), (unsigned, [a[0], b[0]]), (condition, highs)];
    let [highs_agree, by_lows, by_highs] = tests.map(|(test, [x, y])| emitter.compare(Op::ICmp(test), x, y));
    emitter.select(highs_agree, by_lows, by_highs)
}

fn with_carry(emitter: &mut Emitter, op: Op, a: &[Value], b: &[Value]) -> [Value; 2] {
    let low = emitter.op(op, &[a[0], b[0]]);
    let (less, greater) = if op == Op::Add { (low, a[0]) } else { (a[0], b[0]) };
    let carries = emitter.compare(Op::ICmp(IntCondition::UnsignedLt), less, greater);
    let operands = [emitter.op(op, &[a[1], b[1]]), emitter.cast(Op::ZExt, carries, Type::I64)];
    [low, emitter.op(op, &operands)]
}

/// Bits move from one word, the giver, into the other.
fn shift(emitter: &mut Emitter, op: Op, [low, high]: [Value; 2], count: Value) -> [Value; 2] {
    let count = emitter.cast(Op::ZExt, count, Type::I64);
    let (giver, taker, along, against) =
        if op == Op::Shl { (low, high, Op::Shl, Op::LShr) } else { (high, low, Op::LShr, Op::Shl) };
    // In two steps, since a shift by 64 is one by nothing.
    let operands = [emitter.shift(against, giver, 1), emitter.binary_constant(Op::Xor, count, 63)];
    let pieces = [emitter.op(along, &[taker, count]), emitter.op(against, &operands)];
    let (near, moved) = (emitter.op(Op::Or, &pieces), emitter.op(op, &[giver, count]));
    let filling = if op == Op::AShr { emitter.shift(op, giver, 63) } else { emitter.constant(Type::I64, 0) };
    let whole_word = emitter.binary_constant(Op::And, count, 64);
    let is_far = emitter.is_nonzero(whole_word);
    let (giver, taker) = (emitter.select(is_far, filling, moved), emitter.select(is_far, moved, near));
    if op == Op::Shl { [giver, taker] } else { [taker, giver] }
}
