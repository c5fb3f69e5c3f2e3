//! Integer arithmetic. PTX leaves a division by zero open and clamps a long shift, so both get what the IR pins.

use lanewright_ir::{IntCondition, Op, Type, Value};

use super::Selector;
use crate::code::{Class, Operand};

/// How the bits above a narrow integer are filled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub fn of(op: Op) -> Sign {
        use Op::*;
        let is_signed =
            matches!(op, SMulHigh | SDiv | SRem | SMin | SMax | Abs | AShr | SExt | FloatToSigned | SignedToFloat);
        if is_signed { Sign::Signed } else { Sign::Unsigned }
    }

    pub fn letter(self) -> char {
        if self == Sign::Signed { 's' } else { 'u' }
    }

    /// The type of a whole register that holds `ty`.
    pub fn on(self, ty: Type) -> String {
        format!("{}{}", self.letter(), ty.bits().max(32))
    }
}

impl Selector<'_, '_> {
    /// An operation whose low bits depend only on its operands' low bits.
    pub(super) fn wrapping(&mut self, op: Op, ty: Type, operands: &[Value]) -> Operand {
        let class = Class::of(ty);
        if let Some(sign) = self.word_sign(operands).filter(|_| op == Op::Mul) {
            let factors = [0, 1].map(|index| self.low_word(operands[index]));
            return self.compute(class, format!("mul.wide.{}32", sign.letter()), factors);
        }
        let [a, b] = [0, 1].map(|index| self.operand(operands[index]));
        match op {
            Op::Xor if self.function.as_constant(operands[1]) == Some(ty.all_ones()) => {
                self.compute(class, format!("not.{}", class.bits()), [a])
            }
            Op::And | Op::Or | Op::Xor => self.compute(class, format!("{}.{}", op.info().name, class.bits()), [a, b]),
            Op::Mul => self.compute(class, format!("mul.lo.{}", Sign::Signed.on(ty)), [a, b]),
            _ => self.compute(class, format!("{}.{}", op.info().name, Sign::Signed.on(ty)), [a, b]),
        }
    }

    /// How these `i64`s can all be had back from their low words.
    fn word_sign(&self, values: &[Value]) -> Option<Sign> {
        [Sign::Signed, Sign::Unsigned].into_iter().find(|&sign| values.iter().all(|&value| self.fits_word(value, sign)))
    }

    pub(super) fn fits_word(&self, value: Value, sign: Sign) -> bool {
        let range = self.range(value);
        self.function[value].ty == Type::I64
            && if sign == Sign::Signed { range.fits(Type::I32) } else { range.unsigned_max() <= u32::MAX.into() }
    }

    /// The low 32 bits of an `i64`.
    pub(super) fn low_word(&mut self, value: Value) -> Operand {
        match (self.function[value].op, &self.function[value].operands[..]) {
            (op @ (Op::SExt | Op::ZExt), &[narrow]) => self.extended(narrow, Sign::of(op)),
            _ => {
                let whole = self.operand(value);
                self.truncate(whole)
            }
        }
    }

    pub(super) fn truncate(&mut self, long: Operand) -> Operand {
        match long {
            Operand::Integer(number) => i64::from(number as i32).into(),
            _ => self.compute(Class::Word, "cvt.u32.u64", [long]),
        }
    }

    /// An integer or a truth value, with every bit of a word or a long defined.
    pub(super) fn extended(&mut self, value: Value, sign: Sign) -> Operand {
        let (ty, operand) = (self.function[value].ty, self.operand(value));
        match (operand, sign) {
            (whole, _) if ty.bits() >= 32 => whole,
            (holds, _) if ty == Type::Bool => {
                self.choose(Class::Word, &holds, (if sign == Sign::Signed { -1 } else { 1 }).into(), 0.into())
            }
            (Operand::Integer(number), Sign::Signed) => number.into(),
            (Operand::Integer(number), Sign::Unsigned) => (number & ty.all_ones() as i64).into(),
            (loaded, Sign::Unsigned) if self.is_loaded(value) => loaded,
            (narrow, Sign::Unsigned) => self.compute(Class::Word, "and.b32", [narrow, (ty.all_ones() as i64).into()]),
            (narrow, Sign::Signed) => self.compute(Class::Word, format!("cvt.s32.s{}", ty.bits()), [narrow]),
        }
    }

    /// A load clears the bits above.
    fn is_loaded(&self, value: Value) -> bool {
        let data = &self.function[value];
        let source = if let Op::Extract(_) = data.op { &self.function[data.operands[0]] } else { data };
        matches!(source.op, Op::Load(_))
    }

    /// An operation that sees all of its operands' bits.
    pub(super) fn extending(&mut self, op: Op, ty: Type, operands: &[Value]) -> Operand {
        let (class, sign) = (Class::of(ty), Sign::of(op));
        let operands: Vec<_> = operands.iter().map(|&operand| self.extended(operand, sign)).collect();
        let name = match op {
            Op::SMin | Op::UMin => "min",
            Op::SMax | Op::UMax => "max",
            Op::Abs => "abs",
            _ if ty.bits() >= 32 => "mul.hi",
            _ => {
                let product = self.compute(class, "mul.lo.s32", operands);
                return self.compute(class, "shr.u32", [product, i64::from(ty.bits()).into()]);
            }
        };
        self.compute(class, format!("{name}.{}", sign.on(ty)), operands)
    }

    pub(super) fn divide(&mut self, op: Op, ty: Type, operands: &[Value]) -> Operand {
        let (class, sign, is_quotient) = (Class::of(ty), Sign::of(op), matches!(op, Op::SDiv | Op::UDiv));
        let [a, b] = [0, 1].map(|index| self.extended(operands[index], sign));
        let name = if is_quotient { "div" } else { "rem" };
        let result = self.compute(class, format!("{name}.{}", sign.on(ty)), [a.clone(), b.clone()]);
        let divisor = self.range(operands[1]);
        if divisor.min > 0 || divisor.max < 0 {
            return result;
        }
        let is_zero = self.compute(Class::Predicate, format!("setp.eq.{}", class.bits()), [b, 0.into()]);
        self.choose(class, &is_zero, if is_quotient { (-1).into() } else { a }, result)
    }

    pub(super) fn shift(&mut self, op: Op, ty: Type, operands: &[Value]) -> Operand {
        let (class, width) = (Class::of(ty), i64::from(ty.bits()));
        // ptxas folds this form into the addition that makes an address of it.
        if let (Op::Shl, Some(count @ ..31)) = (op, self.function.as_constant(operands[1]))
            && let Some(sign) = self.word_sign(&operands[..1])
        {
            let factors = [self.low_word(operands[0]), (1 << count).into()];
            return self.compute(class, format!("mul.wide.{}32", sign.letter()), factors);
        }
        let count = if class == Class::Long { self.low_word(operands[1]) } else { self.operand(operands[1]) };
        if (op, ty) == (Op::RotateLeft, Type::I32) {
            let bits = self.operand(operands[0]);
            return self.compute(class, "shf.l.wrap.b32", [bits.clone(), bits, count]);
        }
        let count = match count {
            Operand::Integer(number) => (number & (width - 1)).into(),
            short if width >= 32 && self.range(operands[1]).unsigned_max() < width as u64 => short,
            any => self.compute(Class::Word, "and.b32", [any, (width - 1).into()]),
        };
        let (left, right) = (format!("shl.{}", class.bits()), format!("shr.{}", Sign::of(op).on(ty)));
        let bits = if op == Op::Shl { self.operand(operands[0]) } else { self.extended(operands[0], Sign::of(op)) };
        if op != Op::RotateLeft {
            return self.compute(class, if op == Op::Shl { left } else { right }, [bits, count]);
        }
        // A shift by the whole width gives zero.
        let rest = self.compute(Class::Word, "sub.s32", [width.into(), count.clone()]);
        let halves = [self.compute(class, left, [bits.clone(), count]), self.compute(class, right, [bits, rest])];
        self.compute(class, format!("or.{}", class.bits()), halves)
    }

    pub(super) fn count_bits(&mut self, op: Op, ty: Type, operand: Value) -> Operand {
        let (bits, name) = (self.extended(operand, Sign::Unsigned), if op == Op::CountOnes { "popc" } else { "clz" });
        let count = self.compute(Class::Word, format!("{name}.{}", Class::of(ty).bits()), [bits]);
        match (op, ty.bits()) {
            (_, 64) => self.widen(count, Sign::Unsigned),
            (Op::LeadingZeros, width @ ..32) => {
                self.compute(Class::Word, "sub.s32", [count, i64::from(32 - width).into()])
            }
            _ => count,
        }
    }

    pub(super) fn widen(&mut self, word: Operand, sign: Sign) -> Operand {
        match (word, sign) {
            (Operand::Integer(number), Sign::Signed) => i64::from(number as i32).into(),
            (Operand::Integer(number), Sign::Unsigned) => i64::from(number as u32).into(),
            (word, _) => self.compute(Class::Long, format!("cvt.{0}64.{0}32", sign.letter()), [word]),
        }
    }

    pub(super) fn compare_integers(&mut self, condition: IntCondition, operands: &[Value]) -> Operand {
        let sign = if condition.is_signed() { Sign::Signed } else { Sign::Unsigned };
        let (name, mut ty) = (condition.name(), self.function[operands[0]].ty);
        let pair = if operands.iter().all(|&operand| self.fits_word(operand, sign)) {
            ty = Type::I32;
            [0, 1].map(|index| self.low_word(operands[index]))
        } else {
            [0, 1].map(|index| self.extended(operands[index], sign))
        };
        self.compute(Class::Predicate, format!("setp.{}.{}", &name[name.len() - 2..], sign.on(ty)), pair)
    }
}
