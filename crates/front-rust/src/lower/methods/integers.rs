//! The methods of integers.

use lanewright_ir::{self as ir, IntCondition::*, Op, Value};

use super::{Found, Lowered, Lowerer, Typed};
use crate::tree::Operator;
use crate::{Scalar, Type};

impl Lowerer {
    pub(super) fn integer_method(&mut self, name: &str, scalar: Scalar, a: Value, others: &[Value]) -> Found {
        if let Some((family @ ("wrapping" | "overflowing" | "checked" | "saturating"), operation)) =
            name.split_once('_')
        {
            return self.overflow_method(family, operation, scalar, a, others);
        }
        let (bits, is_signed) = (scalar.ir().bits(), scalar.is_signed());
        let (min, max) = if is_signed { (Op::SMin, Op::SMax) } else { (Op::UMin, Op::UMax) };
        let mut ty = scalar;
        let value = match (name, others) {
            ("min" | "lesser", &[b]) => self.binary(min, a, b),
            ("max" | "greater", &[b]) => self.binary(max, a, b),
            ("clamp", &[low, high]) => {
                let is_ordered = self.compare(Operator::Le, scalar, low, high);
                self.check(is_ordered, "`clamp` needs min <= max");
                let raised = self.binary(max, a, low);
                self.binary(min, raised, high)
            }
            ("abs", []) => self.unary(Op::Abs, a),
            ("unsigned_abs", []) => {
                ty = with_sign(scalar, false);
                self.unary(Op::Abs, a)
            }
            ("abs_diff", &[b]) => {
                ty = with_sign(scalar, false);
                let (greater, lesser) = (self.binary(max, a, b), self.binary(min, a, b));
                self.binary(Op::Sub, greater, lesser)
            }
            ("cast_signed" | "cast_unsigned", []) => {
                ty = with_sign(scalar, name == "cast_signed");
                a
            }
            ("signum", []) => {
                let raised = self.binary_with(Op::SMax, a, -1);
                self.binary_with(Op::SMin, raised, 1)
            }
            ("pow", &[exponent]) => self.power(scalar, a, exponent)?,
            ("isqrt", []) => self.square_root(scalar, a),
            ("midpoint", &[b]) => self.midpoint(a, b, is_signed),
            ("div_euclid" | "rem_euclid" | "div_ceil" | "next_multiple_of", &[b]) => {
                self.rounded_division(name, scalar, a, b)
            }
            ("next_power_of_two", []) => {
                let (below, one, all) = (self.binary_with(Op::Sub, a, 1), self.like(a, 1), self.like(a, -1));
                let zeros = self.unary(Op::LeadingZeros, below);
                let ones = self.binary(Op::LShr, all, zeros);
                let (next, is_least) = (self.binary(Op::Add, ones, one), self.icmp(UnsignedLe, a, one));
                self.select(is_least, one, next)
            }
            ("rotate_left" | "rotate_right", &[count]) => {
                let count = if name == "rotate_left" { count } else { self.negate(count) };
                let count = self.resize(count, scalar.ir(), false);
                self.binary(Op::RotateLeft, a, count)
            }
            ("swap_bytes" | "to_be" | "from_be", []) => self.reverse_runs(a, 8),
            ("reverse_bits", []) => self.reverse_runs(a, 1),
            ("to_le" | "from_le", []) => a,
            ("ilog2", []) => {
                self.check_logarithm(a, is_signed);
                let zeros = self.unary(Op::LeadingZeros, a);
                let (zeros, top) =
                    (self.resize(zeros, ir::Type::I32, false), self.number(ir::Type::I32, (bits - 1).into()));
                ty = Scalar::Unsigned(32);
                self.binary(Op::Sub, top, zeros)
            }
            ("ilog10", []) => {
                self.check_logarithm(a, is_signed);
                ty = Scalar::Unsigned(32);
                let powers = (1..).map(|exponent| 10i128.pow(exponent)).take_while(|&power| power <= scalar.limits().1);
                powers.fold(self.number(ir::Type::I32, 0), |count, power| {
                    let reaches = self.icmp_with(UnsignedGe, a, power);
                    let reaches = self.resize(reaches, ir::Type::I32, false);
                    self.binary(Op::Add, count, reaches)
                })
            }
            _ => return Ok(self.bit_count(name, a).or_else(|| self.integer_test(name, a, others).map(Typed::bool))),
        };
        Ok(Some(Typed::new(Type::Scalar(ty), &[value])))
    }

    fn check_logarithm(&mut self, a: Value, is_signed: bool) {
        let is_positive = self.icmp_with(if is_signed { SignedGt } else { UnsignedGt }, a, 0);
        self.check(is_positive, "argument of integer logarithm must be positive");
    }

    fn bit_count(&mut self, name: &str, a: Value) -> Option<Typed> {
        let a = match name {
            "count_ones" | "leading_zeros" | "trailing_zeros" => a,
            "count_zeros" | "leading_ones" | "trailing_ones" => self.not(a),
            _ => return None,
        };
        let count = match name.split_once('_')?.0 {
            "count" => self.unary(Op::CountOnes, a),
            "leading" => self.unary(Op::LeadingZeros, a),
            _ => {
                let (below, inverse) = (self.binary_with(Op::Sub, a, 1), self.not(a));
                let run = self.binary(Op::And, below, inverse);
                self.unary(Op::CountOnes, run)
            }
        };
        Some(Typed::new(Type::U32, &[self.resize(count, ir::Type::I32, false)]))
    }

    fn integer_test(&mut self, name: &str, a: Value, others: &[Value]) -> Option<Value> {
        Some(match (name, others) {
            ("is_positive", []) => self.icmp_with(SignedGt, a, 0),
            ("is_negative", []) => self.icmp_with(SignedLt, a, 0),
            ("is_power_of_two", []) => {
                let ones = self.unary(Op::CountOnes, a);
                self.icmp_with(Eq, ones, 1)
            }
            // The IR's remainder by zero is the dividend, which suits.
            ("is_multiple_of", &[b]) => {
                let rest = self.binary(Op::URem, a, b);
                self.icmp_with(Eq, rest, 0)
            }
            _ => return None,
        })
    }

    fn overflow_method(&mut self, family: &str, operation: &str, scalar: Scalar, a: Value, others: &[Value]) -> Found {
        let is_division = matches!(operation, "div" | "rem");
        let Some((value, overflows, is_upward)) = self.overflowing(operation, scalar, a, others)? else {
            return Ok(None);
        };
        if operation == "pow" && family != "wrapping" {
            return Ok(None);
        }
        let result = Typed::new(Type::Scalar(scalar), &[value]);
        let is_defined = if is_division { self.icmp_with(Ne, others[0], 0) } else { self.truth(true) };
        if family != "checked" {
            self.check(is_defined, "attempt to divide by zero");
        }
        Ok(Some(match family {
            "wrapping" => result,
            "overflowing" => Typed::tuple(&[result, Typed::bool(overflows)]),
            "checked" => {
                let fits = self.not(overflows);
                let is_some = self.binary(Op::And, fits, is_defined);
                self.option(is_some, &result)
            }
            _ => {
                let (least, most) = scalar.limits();
                let [least, most] = [least, most].map(|limit| self.like(a, limit));
                let limit = self.select(is_upward, most, least);
                Typed::new(result.ty, &[self.select(overflows, limit, value)])
            }
        }))
    }

    /// The wrapped result, whether it overflowed, and if so whether upward.
    fn overflowing(
        &mut self,
        operation: &str,
        scalar: Scalar,
        a: Value,
        others: &[Value],
    ) -> Lowered<Option<(Value, Value, Value)>> {
        let (is_signed, yes, no) = (scalar.is_signed(), self.truth(true), self.truth(false));
        let (less, greater) = if is_signed { (SignedLt, SignedGt) } else { (UnsignedLt, UnsignedGt) };
        Ok(Some(match (operation, others) {
            ("add" | "add_signed" | "add_unsigned" | "sub" | "sub_signed" | "sub_unsigned", &[b]) => {
                let adds = operation.starts_with("add");
                let value = self.binary(if adds { Op::Add } else { Op::Sub }, a, b);
                let has_sign = operation.ends_with("_signed") || (is_signed && !operation.ends_with("_unsigned"));
                let is_negative = if has_sign { self.icmp_with(SignedLt, b, 0) } else { no };
                let went_back = self.icmp(if adds { less } else { greater }, value, a);
                let is_upward = if adds { self.not(is_negative) } else { is_negative };
                (value, self.binary(Op::Xor, went_back, is_negative), is_upward)
            }
            ("mul", &[b]) => {
                let value = self.binary(Op::Mul, a, b);
                let high = self.binary(if is_signed { Op::SMulHigh } else { Op::UMulHigh }, a, b);
                let sign = i128::from(scalar.ir().bits()) - 1;
                let expected = if is_signed { self.binary_with(Op::AShr, value, sign) } else { self.like(a, 0) };
                let is_upward = if is_signed { self.icmp_with(SignedGe, high, 0) } else { yes };
                (value, self.icmp(Ne, high, expected), is_upward)
            }
            ("div" | "rem", &[b]) => {
                let ops = if operation == "div" { [Op::UDiv, Op::SDiv] } else { [Op::URem, Op::SRem] };
                let fits = self.quotient_fits(scalar, a, b);
                (self.binary(ops[usize::from(is_signed)], a, b), self.not(fits), yes)
            }
            ("neg", []) => {
                let overflows = self.icmp_with(if is_signed { Eq } else { Ne }, a, scalar.limits().0);
                (self.negate(a), overflows, yes)
            }
            ("abs", []) => (self.unary(Op::Abs, a), self.icmp_with(Eq, a, scalar.limits().0), yes),
            ("shl" | "shr", &[count]) => {
                let value =
                    self.arithmetic(if operation == "shl" { Operator::Shl } else { Operator::Shr }, scalar, a, count);
                (value, self.icmp_with(UnsignedGe, count, scalar.ir().bits().into()), yes)
            }
            ("pow", &[exponent]) => (self.power(scalar, a, exponent)?, no, yes),
            _ => return Ok(None),
        }))
    }

    /// By squaring, from the exponent's lowest bit.
    pub(super) fn power(&mut self, scalar: Scalar, base: Value, exponent: Value) -> Lowered<Value> {
        let (multiply, one) =
            if scalar.is_float() { (Op::FMul, self.real(base, 1.0)) } else { (Op::Mul, self.like(base, 1)) };
        let (header, done) = (self.new_block(), self.new_block());
        if self.known(exponent).is_some() {
            self.body.function[header].unroll = ir::Unroll::Fully;
        }
        let [product, square, left] =
            [base, base, exponent].map(|it| self.body.function.add_param(header, self.body.function[it].ty));
        self.builder().jump(header, &[one, base, exponent]);
        self.body.block = header;
        let goes_on = self.icmp_with(Ne, left, 0);
        self.require(goes_on, done);
        let (bit, greater) = (self.binary_with(Op::And, left, 1), self.binary(multiply, product, square));
        let is_odd = self.icmp_with(Ne, bit, 0);
        let next = [
            self.select(is_odd, greater, product),
            self.binary(multiply, square, square),
            self.binary_with(Op::LShr, left, 1),
        ];
        self.builder().jump(header, &next);
        self.body.block = done;
        Ok(product)
    }

    /// The root of the nearest double is at most one too large.
    fn square_root(&mut self, scalar: Scalar, a: Value) -> Value {
        if scalar.is_signed() {
            let is_natural = self.icmp_with(SignedGe, a, 0);
            self.check(is_natural, "argument of integer square root cannot be negative");
        }
        let (double, wide) = (Scalar::Float(64), self.resize(a, ir::Type::I64, false));
        let real = self.convert(wide, Scalar::Usize, double);
        let root = self.unary(Op::Sqrt, real);
        let root = self.convert(root, double, Scalar::Usize);
        let root = self.binary_with(Op::UMin, root, u32::MAX.into());
        let square = self.binary(Op::Mul, root, root);
        let is_too_large = self.icmp(UnsignedGt, square, wide);
        let excess = self.resize(is_too_large, ir::Type::I64, false);
        let root = self.binary(Op::Sub, root, excess);
        self.resize(root, scalar.ir(), false)
    }

    /// Rounds toward zero.
    pub(super) fn midpoint(&mut self, a: Value, b: Value, is_signed: bool) -> Value {
        let (common, different) = (self.binary(Op::And, a, b), self.binary(Op::Xor, a, b));
        let half = self.binary_with(if is_signed { Op::AShr } else { Op::LShr }, different, 1);
        let floor = self.binary(Op::Add, common, half);
        if !is_signed {
            return floor;
        }
        let is_negative = self.icmp_with(SignedLt, floor, 0);
        let is_negative = self.resize(is_negative, self.type_of(a), false);
        let carry = self.binary(Op::And, is_negative, different);
        self.binary(Op::Add, floor, carry)
    }

    fn rounded_division(&mut self, name: &str, scalar: Scalar, a: Value, b: Value) -> Value {
        let (quotient, rest) =
            (self.arithmetic(Operator::Div, scalar, a, b), self.arithmetic(Operator::Rem, scalar, a, b));
        let (is_off, plain, adjusted) = match name {
            "div_ceil" => (self.icmp_with(Ne, rest, 0), quotient, self.binary_with(Op::Add, quotient, 1)),
            "next_multiple_of" => {
                let missing = self.binary(Op::Sub, b, rest);
                (self.icmp_with(Ne, rest, 0), a, self.binary(Op::Add, a, missing))
            }
            _ if !scalar.is_signed() => return if name == "div_euclid" { quotient } else { rest },
            "div_euclid" => {
                let sign = self.binary_with(Op::AShr, b, i128::from(scalar.ir().bits()) - 1);
                let sign = self.binary_with(Op::Or, sign, 1);
                (self.icmp_with(SignedLt, rest, 0), quotient, self.binary(Op::Sub, quotient, sign))
            }
            _ => {
                let size = self.unary(Op::Abs, b);
                (self.icmp_with(SignedLt, rest, 0), rest, self.binary(Op::Add, rest, size))
            }
        };
        self.select(is_off, adjusted, plain)
    }

    /// Reverses the order of the runs of this many bits.
    fn reverse_runs(&mut self, mut value: Value, mut run: u32) -> Value {
        while run < self.type_of(value).bits() {
            let even = i128::from(u64::MAX / ((1 << run) + 1));
            let (low, high) = (self.binary_with(Op::And, value, even), self.binary_with(Op::LShr, value, run.into()));
            let (raised, lowered) = (self.binary_with(Op::Shl, low, run.into()), self.binary_with(Op::And, high, even));
            value = self.binary(Op::Or, raised, lowered);
            run *= 2;
        }
        value
    }

    pub(in crate::lower) fn as_integer(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        ir::Type::integer(ty.bits()).filter(|_| ty.is_float()).map_or(value, |to| self.emit(Op::Bitcast, to, &[value]))
    }

    pub(super) fn split_bytes(&mut self, value: Value, is_big_endian: bool) -> Typed {
        let (bits, count) = (self.as_integer(value), self.type_of(value).bytes());
        let byte = |index: u32| {
            let shifted =
                self.binary_with(Op::LShr, bits, (8 * if is_big_endian { count - 1 - index } else { index }).into());
            self.resize(shifted, ir::Type::I8, false)
        };
        Typed {
            ty: Type::Array(Type::Scalar(Scalar::Unsigned(8)).into(), count.into()),
            leaves: (0..count).map(byte).collect(),
        }
    }

    pub(super) fn join_bytes(&mut self, bytes: &Typed, to: Scalar, is_big_endian: bool) -> Typed {
        let (ty, count) = (ir::Type::integer(to.ir().bits()).unwrap_or(ir::Type::I64), bytes.leaves.len());
        let mut value = self.number(ty, 0);
        for (index, &byte) in bytes.leaves.iter().enumerate() {
            let wide = self.resize(byte, ty, false);
            let placed =
                self.binary_with(Op::Shl, wide, 8 * if is_big_endian { count - 1 - index } else { index } as i128);
            value = self.binary(Op::Or, value, placed);
        }
        Typed::new(Type::Scalar(to), &[if to.is_float() { self.emit(Op::Bitcast, to.ir(), &[value]) } else { value }])
    }

    /// Whether an integer has the same value in another type.
    pub(super) fn fits(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let ((least, most), (low, high)) = (from.limits(), to.limits());
        let [low, high] = [low.max(least), high.min(most)].map(|limit| self.like(value, limit));
        let (is_above, is_below) =
            (self.compare(Operator::Ge, from, value, low), self.compare(Operator::Le, from, value, high));
        self.binary(Op::And, is_above, is_below)
    }
}

fn with_sign(scalar: Scalar, is_signed: bool) -> Scalar {
    match (scalar, is_signed) {
        (Scalar::Isize | Scalar::Usize, true) => Scalar::Isize,
        (Scalar::Isize | Scalar::Usize, false) => Scalar::Usize,
        (_, true) => Scalar::Signed(scalar.ir().bits()),
        (_, false) => Scalar::Unsigned(scalar.ir().bits()),
    }
}
