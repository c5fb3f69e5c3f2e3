//! Float arithmetic and comparisons.

use lanewright_front_clc::shared::{Emitter, Parts};
use lanewright_ir::{self as ir, Flags, FloatCondition, Value};
use spirv::Op;

use super::values::overload;
use super::{Body, Computation};
use crate::fault::{Result, require};

impl Body<'_, '_> {
    pub(super) fn float_arithmetic(&mut self, this: &Computation) -> Result<Parts> {
        require(this.ty.is_float(), "a float is needed")?;
        let op = match this.op {
            Op::FNegate => ir::Op::FNeg,
            Op::FAdd => ir::Op::FAdd,
            Op::FSub => ir::Op::FSub,
            Op::FMul | Op::VectorTimesScalar => ir::Op::FMul,
            Op::FDiv => ir::Op::FDiv,
            _ => return self.call_library_for(this),
        };
        let mut flags = self.unit.annotations.of(this.id).flags - Flags::NO_SIGNED_WRAP - Flags::NO_UNSIGNED_WRAP;
        if self.unit.contracts && matches!(op, ir::Op::FAdd | ir::Op::FSub | ir::Op::FMul) {
            flags |= Flags::CONTRACT;
        }
        let left = self.operand_like(this.operands.get(0)?, &this.ty)?;
        let right = match this.op {
            Op::FNegate => left.clone(),
            Op::VectorTimesScalar => self.operand_like(this.operands.get(1)?, this.ty.component())?,
            _ => self.operand_like(this.operands.get(1)?, &this.ty)?,
        };
        let (ty, count) = (this.ty.scalar(true)?.ir(), if op == ir::Op::FNeg { 1 } else { 2 });
        let pairs = left.into_iter().zip(right.iter().cycle());
        Ok(self.emit(|e| pairs.map(|(a, &b)| e.apply(op, flags, ty, &[a, b][..count])).collect()))
    }

    /// `OpDot`, `OpFRem` and `OpFMod`.
    fn call_library_for(&mut self, this: &Computation) -> Result<Parts> {
        let (left, right) = self.pair(this.operands)?;
        let (args, overload) = (self.wholes(this.operands)?, overload(&left.ty, true)?);
        if this.op == Op::Dot && overload.width > 4 && left.ty.is_float() {
            return Ok(self.emit(|e| {
                let products = left.parts.into_iter().zip(right).map(|(a, b)| e.fusible(ir::Op::FMul, a, b));
                let products: Parts = products.collect();
                products.into_iter().reduce(|sum, term| e.fusible(ir::Op::FAdd, sum, term)).into_iter().collect()
            }));
        }
        let results = self.builtin(if this.op == Op::Dot { "dot" } else { "fmod" }, overload, &args)?;
        if this.op != Op::FMod {
            return Ok(results);
        }
        Ok(self
            .emit(|e| results.into_iter().zip(right).map(|(rest, divisor)| with_sign_of(e, rest, divisor)).collect()))
    }

    pub(super) fn compare_floats(&mut self, this: &Computation) -> Result<Parts> {
        use FloatCondition::*;
        let (left, right) = self.pair(this.operands)?;
        require(left.ty.is_float(), "a float is needed")?;
        let (any_of, negates): (&[FloatCondition], bool) = match this.op {
            Op::FOrdEqual => (&[Eq], false),
            Op::FUnordNotEqual => (&[Ne], false),
            Op::FOrdNotEqual | Op::LessOrGreater => (&[Lt, Gt], false),
            Op::FUnordEqual => (&[Lt, Gt], true),
            Op::FOrdLessThan => (&[Lt], false),
            Op::FUnordLessThan => (&[Ge], true),
            Op::FOrdGreaterThan => (&[Gt], false),
            Op::FUnordGreaterThan => (&[Le], true),
            Op::FOrdLessThanEqual => (&[Le], false),
            Op::FUnordLessThanEqual => (&[Gt], true),
            Op::FOrdGreaterThanEqual => (&[Ge], false),
            Op::FUnordGreaterThanEqual => (&[Lt], true),
            Op::Ordered => (&[Ordered], false),
            _ => (&[Unordered], false),
        };
        Ok(self.emit(|e| {
            let compare = |(a, b)| {
                let tests: Parts = any_of.iter().map(|&test| e.compare(ir::Op::FCmp(test), a, b)).collect();
                let holds = if tests.len() == 1 { tests[0] } else { e.op(ir::Op::Or, &tests) };
                if negates { e.binary_constant(ir::Op::Xor, holds, 1) } else { holds }
            };
            left.parts.into_iter().zip(right).map(compare).collect()
        }))
    }

    pub(super) fn classify(&mut self, this: &Computation) -> Result<Parts> {
        let name = match this.op {
            Op::IsNan => "isnan",
            Op::IsInf => "isinf",
            Op::IsFinite => "isfinite",
            Op::IsNormal => "isnormal",
            _ => "signbit",
        };
        let operand = self.operand(this.operands.get(0)?)?;
        let value = self.whole(&operand)?;
        let truths = self.builtin(name, overload(&operand.ty, true)?, &[value])?;
        self.adapted(truths, &this.ty)
    }
}

/// Turns a remainder that has the dividend's sign into one that has the divisor's.
fn with_sign_of(emitter: &mut Emitter, remainder: Value, divisor: Value) -> Value {
    let signs = [emitter.is_negative(remainder), emitter.is_negative(divisor)];
    let tests = [emitter.op(ir::Op::Xor, &signs), emitter.is_nonzero(remainder)];
    let (has_other_sign, moved) = (emitter.op(ir::Op::And, &tests), emitter.op(ir::Op::FAdd, &[remainder, divisor]));
    emitter.select(has_other_sign, moved, remainder)
}
