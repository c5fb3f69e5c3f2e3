//! Division and remainder: narrower, by shifts, and by multiplication (Granlund and Montgomery, 1994).

use lanewright_ir::{IntCondition, Op, Type, Value};

use super::{Node, Simplifier};
use crate::analysis::Range;

impl Simplifier<'_> {
    pub(super) fn division(&mut self, Node { op, ty, a, b, .. }: Node) -> Option<Value> {
        let is_remainder = matches!(op, Op::SRem | Op::URem);
        let (dividends, divisors) = (self.range(a), self.range(b));
        let are_natural = dividends.is_non_negative() && divisors.is_non_negative();
        let is_signed = matches!(op, Op::SDiv | Op::SRem) && !are_natural;
        if !is_signed && Range::compare(IntCondition::UnsignedLt, dividends, divisors) == Some(true) {
            return Some(if is_remainder { a } else { self.function.constant(ty, 0) });
        }
        if let Some(count) = self.as_power_of_two(b).filter(|_| !is_signed) {
            if !is_remainder {
                return Some(self.binary(Op::LShr, a, count));
            }
            let mask = self.binary_constant(Op::Add, b, u64::MAX);
            return Some(self.binary(Op::And, a, mask));
        }
        if ty == Type::I64 && are_natural && dividends.fits(Type::I32) && divisors.fits(Type::I32) {
            let [a, b] = [a, b].map(|wide| self.emit(Op::Trunc, Type::I32, &[wide]));
            let narrow = self.binary(if is_remainder { Op::SRem } else { Op::SDiv }, a, b);
            return Some(self.emit(Op::SExt, ty, &[narrow]));
        }
        let divisor = self.constant(b).filter(|&divisor| divisor != 0)?;
        let is_shift = is_signed && ty.sign_extend(divisor).unsigned_abs().is_power_of_two();
        if !is_shift && !self.is_lowered {
            let unsigned = if is_remainder { Op::URem } else { Op::UDiv };
            return (!is_signed && op != unsigned).then(|| self.binary(unsigned, a, b));
        }
        let quotient = if is_signed {
            self.signed_quotient(a, ty.sign_extend(divisor))
        } else {
            self.unsigned_quotient(a, divisor)
        };
        if !is_remainder {
            return Some(quotient);
        }
        let multiple = self.binary(Op::Mul, quotient, b);
        Some(self.binary(Op::Sub, a, multiple))
    }

    fn as_power_of_two(&mut self, value: Value) -> Option<Value> {
        match self.constant(value) {
            Some(bits) => bits.is_power_of_two().then(|| self.function.constant(self.ty(value), bits.ilog2().into())),
            None => self.as_op(value, Op::Shl).filter(|shift| self.constant(shift.a) == Some(1)).map(|shift| shift.b),
        }
    }

    /// The divisor is not a power of two.
    fn unsigned_quotient(&mut self, a: Value, divisor: u64) -> Value {
        let ty = self.ty(a);
        let (width, log) = (ty.bits(), divisor.ilog2() + 1);
        if log == width {
            let divisor = self.function.constant(ty, divisor);
            let is_one = self.compare(IntCondition::UnsignedGe, a, divisor);
            return self.emit(Op::ZExt, ty, &[is_one]);
        }
        // `a * ceil(2^shift / divisor) >> shift` is exact while the multiplier's error, times `a`, is below 2^shift.
        let (most, divisor) = (u128::from(self.range(a).unsigned_max()), u128::from(divisor));
        let multiplier = |shift: u32| (1u128 << shift).div_ceil(divisor);
        let is_exact = |&shift: &u32| (multiplier(shift) * divisor - (1 << shift)) * most < 1 << shift;
        if let Some(shift) = (0..width).find(is_exact).filter(|&shift| (multiplier(shift) * most) >> width == 0) {
            let product = self.binary_constant(Op::Mul, a, multiplier(shift) as u64);
            return self.binary_constant(Op::LShr, product, shift.into());
        }
        if let Some(shift) = (width..width + log).find(is_exact) {
            let high = self.binary_constant(Op::UMulHigh, a, multiplier(shift) as u64);
            return self.binary_constant(Op::LShr, high, (shift - width).into());
        }
        // The multiplier has one bit too many. Its top bit adds `a`, in a way that cannot overflow.
        let high = self.binary_constant(Op::UMulHigh, a, multiplier(width + log) as u64);
        let rest = self.binary(Op::Sub, a, high);
        let half = self.binary_constant(Op::LShr, rest, 1);
        let mean = self.binary(Op::Add, half, high);
        self.binary_constant(Op::LShr, mean, (log - 1).into())
    }

    fn signed_quotient(&mut self, a: Value, divisor: i64) -> Value {
        let (width, magnitude) = (self.ty(a).bits(), divisor.unsigned_abs());
        let log = magnitude.ilog2();
        let quotient = if magnitude == 1 {
            a
        } else if magnitude.is_power_of_two() {
            // A negative number gains `magnitude - 1` first, so that the shift rounds it toward zero.
            let signs = self.binary_constant(Op::AShr, a, (log - 1).into());
            let bias = self.binary_constant(Op::LShr, signs, (width - log).into());
            let biased = self.binary(Op::Add, a, bias);
            self.binary_constant(Op::AShr, biased, log.into())
        } else {
            let magnitude = u128::from(magnitude);
            let multiplier = |shift: u32| (1u128 << (width + shift)).div_ceil(magnitude);
            let is_exact = |&shift: &u32| multiplier(shift) * magnitude - (1 << (width + shift)) <= 2 << shift;
            let shift = (0..log).find(is_exact).unwrap_or(log);
            let mut high = self.binary_constant(Op::SMulHigh, a, multiplier(shift) as u64);
            // A multiplier with its top bit set was read as negative.
            if multiplier(shift) >> (width - 1) != 0 {
                high = self.binary(Op::Add, high, a);
            }
            let floor = self.binary_constant(Op::AShr, high, shift.into());
            let is_negative = self.binary_constant(Op::LShr, a, (width - 1).into());
            self.binary(Op::Add, floor, is_negative)
        };
        if divisor < 0 { self.negate(quotient) } else { quotient }
    }
}
