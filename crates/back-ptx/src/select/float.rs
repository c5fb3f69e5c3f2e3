//! Float arithmetic. Each instruction names its rounding, which keeps ptxas from fusing what the IR has not.

use lanewright_ir::{Estimate, Flags, FloatCondition, Op, Rounding, Type, Value, ValueData, float_value};

use super::Selector;
use crate::Error;
use crate::code::{Class, Operand};

impl Selector<'_, '_> {
    pub(super) fn arithmetic(&mut self, data: &ValueData) -> Operand {
        let may_estimate = data.ty == Type::F32 && data.flags.contains(Flags::UNSAFE_MATH);
        let is_one = |value| self.function.as_constant(value).is_some_and(|bits| float_value(data.ty, bits) == 1.0);
        let mut operands = &data.operands[..];
        let name = match data.op {
            Op::FAdd => "add.rn",
            Op::FSub => "sub.rn",
            Op::FMul => "mul.rn",
            Op::Fma => "fma.rn",
            Op::FDiv if may_estimate => "div.full",
            Op::FDiv if is_one(operands[0]) => {
                operands = &operands[1..];
                "rcp.rn"
            }
            Op::FDiv => "div.rn",
            Op::Sqrt if may_estimate => "sqrt.approx",
            Op::Sqrt => "sqrt.rn",
            Op::Round(rounding) => {
                let mode = match rounding {
                    Rounding::NearestEven => "rni",
                    Rounding::Down => "rmi",
                    Rounding::Up => "rpi",
                    Rounding::TowardZero => "rzi",
                };
                let operand = self.operand(operands[0]);
                return self.compute(Class::of(data.ty), format!("cvt.{mode}.{0}.{0}", data.ty), [operand]);
            }
            _ => unreachable!("no other operation is sent here"),
        };
        if data.ty == Type::F16 && matches!(data.op, Op::FDiv | Op::Sqrt) {
            // A single has more than twice a half's digits, so rounding twice changes no quotient or root.
            let operands: Vec<_> = operands.iter().map(|&operand| self.at_least_single(operand).0).collect();
            let single = self.compute(Class::Word, format!("{name}.f32"), operands);
            return self.compute(Class::Half, "cvt.rn.f16.f32", [single]);
        }
        let operands: Vec<_> = operands.iter().map(|&operand| self.operand(operand)).collect();
        self.compute(Class::of(data.ty), format!("{name}.{}", data.ty), operands)
    }

    pub(super) fn at_least_single(&mut self, value: Value) -> (Operand, Type) {
        match (self.operand(value), self.function[value].ty) {
            (half, Type::F16) => (self.compute(Class::Word, "cvt.f32.f16", [half]), Type::F32),
            wide => wide,
        }
    }

    /// `neg` and `abs` cost nothing, but may give any NaN for a NaN.
    pub(super) fn change_sign(&mut self, op: Op, ty: Type, value: Value) -> Operand {
        let (class, operand, magnitude) = (Class::of(ty), self.operand(value), ty.all_ones() >> 1);
        match (op, ty == Type::F16 || self.unit.options.is_exact) {
            (Op::FNeg, false) => self.compute(class, format!("neg.{ty}"), [operand]),
            (_, false) => self.compute(class, format!("abs.{ty}"), [operand]),
            (_, true) => {
                let (name, mask) = if op == Op::FNeg { ("xor", magnitude + 1) } else { ("and", magnitude) };
                let bits = self.in_register(class, operand);
                self.compute(class, format!("{name}.{}", class.bits()), [bits.into(), (mask as i64).into()])
            }
        }
    }

    /// `min` and `max` differ from the IR's only in taking -0 to be less than 0.
    pub(super) fn extreme(&mut self, op: Op, ty: Type, operands: &[Value]) -> Operand {
        let (class, [a, b]) = (Class::of(ty), [0, 1].map(|index| self.operand(operands[index])));
        if ty != Type::F16 && !self.unit.options.is_exact {
            return self.compute(class, format!("{}.{ty}", if op == Op::FMin { "min" } else { "max" }), [a, b]);
        }
        let condition = if op == Op::FMin { FloatCondition::Lt } else { FloatCondition::Gt };
        let reasons = [
            self.compare_floats(condition, operands),
            self.compare_floats(FloatCondition::Unordered, &[operands[1]; 2]),
        ];
        let takes_first = self.compute(Class::Predicate, "or.pred", reasons);
        self.choose(class, &takes_first, a, b)
    }

    pub(super) fn estimate(&mut self, function: Estimate, ty: Type, value: Value) -> Result<Operand, Error> {
        if ty != Type::F32 {
            return Err(self.unsupported(&format!("an estimate of type {ty}")));
        }
        let mnemonic = match function {
            Estimate::Exp2 => "ex2.approx.ftz.f32",
            Estimate::Log2 => "lg2.approx.f32",
            Estimate::Sin => "sin.approx.f32",
            Estimate::Cos => "cos.approx.f32",
            Estimate::Rsqrt => "rsqrt.approx.f32",
        };
        let operand = self.operand(value);
        Ok(self.compute(Class::Word, mnemonic, [operand]))
    }

    pub(super) fn compare_floats(&mut self, condition: FloatCondition, operands: &[Value]) -> Operand {
        let name = match condition {
            FloatCondition::Ne => "neu",
            FloatCondition::Ordered => "num",
            FloatCondition::Unordered => "nan",
            FloatCondition::Eq | FloatCondition::Lt | FloatCondition::Le | FloatCondition::Gt | FloatCondition::Ge => {
                condition.name()
            }
        };
        let pair = [0, 1].map(|index| self.operand(operands[index]));
        self.compute(Class::Predicate, format!("setp.{name}.{}", self.function[operands[0]].ty), pair)
    }
}
