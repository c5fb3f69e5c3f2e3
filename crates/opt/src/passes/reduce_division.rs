//! `reduce-division`: divides by a uniform or loop-invariant 32-bit value with a multiplication.
//!
//! ```text
//!                                   l = 32 - leading_zeros(d - 1)
//! udiv n, d             =>          m = 2^32 * (2^l - d) / d + 1                   (depend on d alone)
//!                                   t = umul_high m, n
//!                                   (t + ((n - t) >> min(l, 1))) >> max(l - 1, 0)
//! ```
//!
//! This is Granlund and Montgomery's method, exact for every `n` and `d`. It pays only if what depends on `d` is done
//! less often than the division: outside a loop, or once for many lanes. Later passes share and hoist that part.

use lanewright_ir::{Block, Builder, Function, IntCondition, Op, TargetKind, Type, Value};

use crate::Error;
use crate::analysis::{Spread, instructions};
use crate::edit::{redefine, rewrite_block};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let (cfg, _, loops) = context.analyses.all(function);
    let is_division = |function: &Function, value: Value| {
        let data = &function[value];
        matches!(data.op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem)
            && data.ty == Type::I32
            && function.as_constant(data.operands[1]).is_none()
    };
    if !instructions(function, cfg.order()).any(|value| is_division(function, value)) {
        return Ok(Change::Nothing);
    }
    let uniformity = context.uniformity(function);
    let pays = |block: Block, dividend: Value, divisor: Value| {
        let is_outside = |value: Value| {
            loops.innermost(block).is_some_and(|id| uniformity.home(value).is_none_or(|home| !loops.contains(id, home)))
        };
        // A CPU computes what the whole launch shares once for thousands of work-items. A GPU has each compute it.
        let is_fixed = uniformity.home(divisor).is_none_or(|home| loops.innermost(home).is_none());
        let shared =
            is_fixed && uniformity.at(loops, divisor, block) == Spread::Grid && context.target.kind == TargetKind::Cpu;
        (is_outside(divisor) && !is_outside(dividend))
            || (shared && !uniformity.at(loops, dividend, block).is_uniform())
    };
    let mut changed = false;
    for &block in cfg.order() {
        rewrite_block(function, block, |builder, value| {
            if is_division(builder.function, value) {
                let (op, operands) = (builder.function[value].op, builder.function[value].operands.clone());
                if pays(block, operands[0], operands[1]) {
                    context.remarks.did(builder.location, "divides by multiplying with a reciprocal of the divisor");
                    multiply_instead(builder, value, op, operands[0], operands[1]);
                    changed = true;
                } else {
                    context.remarks.declined(builder.location, "the divisor changes as often as the dividend");
                }
            }
            true
        });
    }
    Ok(Change::Values.when(changed))
}

fn multiply_instead(builder: &mut Builder, division: Value, op: Op, n: Value, d: Value) {
    let quotient = if matches!(op, Op::SDiv | Op::SRem) {
        let (magnitude_n, magnitude_d) = (builder.unary(Op::Abs, n), builder.unary(Op::Abs, d));
        let (magnitude, signs) = (unsigned_quotient(builder, magnitude_n, magnitude_d), builder.binary(Op::Xor, n, d));
        let negative = builder.binary_constant(Op::AShr, signs, 31);
        let flipped = builder.binary(Op::Xor, magnitude, negative);
        builder.binary(Op::Sub, flipped, negative)
    } else {
        unsigned_quotient(builder, n, d)
    };
    if matches!(op, Op::SRem | Op::URem) {
        let product = builder.binary(Op::Mul, quotient, d);
        redefine(builder.function, division, Op::Sub, &[n, product]);
    } else {
        // A quotient by zero has every bit set.
        let zero = builder.constant(Type::I32, 0);
        let by_zero = builder.icmp(IntCondition::Eq, d, zero);
        let ones = builder.emit(Op::SExt, Type::I32, &[by_zero]);
        redefine(builder.function, division, Op::Or, &[quotient, ones]);
    }
    builder.function[division].flags = Default::default();
}

fn unsigned_quotient(builder: &mut Builder, n: Value, d: Value) -> Value {
    let (below, width) = (builder.binary_constant(Op::Add, d, u64::MAX), builder.constant(Type::I32, 32));
    let zeros = builder.unary(Op::LeadingZeros, below);
    let log = builder.binary(Op::Sub, width, zeros);
    let [wide_log, wide_d] = [log, d].map(|value| builder.emit(Op::ZExt, Type::I64, &[value]));
    let one = builder.constant(Type::I64, 1);
    let power = builder.binary(Op::Shl, one, wide_log);
    let excess = builder.binary(Op::Sub, power, wide_d);
    let scaled = builder.binary_constant(Op::Shl, excess, 32);
    let fraction = builder.binary(Op::UDiv, scaled, wide_d);
    let fraction = builder.emit(Op::Trunc, Type::I32, &[fraction]);
    let (multiplier, first_shift) =
        (builder.binary_constant(Op::Add, fraction, 1), builder.binary_constant(Op::UMin, log, 1));
    let second_shift = builder.binary(Op::Sub, log, first_shift);

    let estimate = builder.binary(Op::UMulHigh, n, multiplier);
    let rest = builder.binary(Op::Sub, n, estimate);
    let half_rest = builder.binary(Op::LShr, rest, first_shift);
    let sum = builder.binary(Op::Add, estimate, half_rest);
    builder.binary(Op::LShr, sum, second_shift)
}
