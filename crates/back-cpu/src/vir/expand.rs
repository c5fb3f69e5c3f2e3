//! Arithmetic that a target lacks, or that traps on it, in terms of arithmetic that it has.

use lanewright_ir::{FloatCondition, IntCondition, Op, Rounding};

use super::{Builder, Element, Ty, Vop};
use crate::graph::Node;

const TWO_31: f64 = (1u64 << 31) as f64;
const TWO_32: f64 = (1u64 << 32) as f64;
const TWO_52: f64 = (1u64 << 52) as f64;

impl Builder {
    /// Whether `compute` takes this operation on lanes. The others must be done lane by lane.
    pub fn can_compute_lanes(&self, op: Op, element: Element) -> bool {
        self.target.all_integer_operations
            || !(element.is_wide() && matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem))
    }

    /// An integer operation of the scalar IR, on scalars or on lanes, with the results that the IR pins.
    pub fn compute(&mut self, op: Op, args: &[Node]) -> Node {
        let (a, b, ty) = (args[0], args[args.len() - 1], self.ty(args[0]));
        let (lanes, wide) = (!ty.is_scalar(), ty.element().is_wide());
        let basic = lanes && !self.target.all_integer_operations;
        let width = i64::from(ty.element().bytes() * 8);
        match op {
            Op::SRem | Op::URem => {
                let quotient = self.compute(if op == Op::SRem { Op::SDiv } else { Op::UDiv }, args);
                let product = self.compute(Op::Mul, &[quotient, b]);
                self.binary(Op::Sub, a, product)
            }
            Op::SDiv | Op::UDiv if lanes && wide => self.divide_wide_lanes(op, a, b),
            Op::SDiv | Op::UDiv if lanes => self.divide_lanes(op, a, b),
            Op::SDiv | Op::UDiv => self.divide_scalars(op, a, b),
            Op::AShr if basic && wide => {
                let sign = self.sign(a);
                let magnitude = self.binary(Op::Xor, a, sign);
                let shifted = self.compute(Op::LShr, &[magnitude, b]);
                self.binary(Op::Xor, shifted, sign)
            }
            Op::Shl | Op::LShr | Op::AShr if lanes => {
                let count = self.reduced_count(b, width);
                self.binary(op, a, count)
            }
            Op::RotateLeft if basic || (!lanes && self.graph.constant(b).is_none()) => {
                let rest = self.negate(b);
                let (up, down) = (self.compute(Op::Shl, args), self.compute(Op::LShr, &[a, rest]));
                self.binary(Op::Or, up, down)
            }
            Op::SMin | Op::SMax | Op::UMin | Op::UMax if !lanes || (basic && wide) => {
                let condition = match op {
                    Op::SMin => IntCondition::SignedLt,
                    Op::SMax => IntCondition::SignedGt,
                    Op::UMin => IntCondition::UnsignedLt,
                    _ => IntCondition::UnsignedGt,
                };
                let wins = self.compare(condition, a, b);
                self.select(wins, a, b)
            }
            Op::Abs if !lanes || (basic && wide) => {
                let sign = self.sign(a);
                let flipped = self.binary(Op::Xor, a, sign);
                self.binary(Op::Sub, flipped, sign)
            }
            Op::Mul
                if lanes
                    && self.graph.constant(b).is_some_and(|factor| factor > 2 && (factor - 1).is_power_of_two()) =>
            {
                let less_one = self.with_constant(Op::Add, b, -1);
                let shifted = self.binary(Op::Mul, a, less_one);
                self.binary(Op::Add, shifted, a)
            }
            Op::Mul if basic && wide && !self.graph.constant(b).is_some_and(u64::is_power_of_two) => {
                self.multiply_wide(a, b)
            }
            Op::UMulHigh | Op::SMulHigh if lanes && wide => self.multiply_wide_high(op, a, b),
            Op::LeadingZeros if basic => self.leading_zeros(a),
            _ if args.len() == 1 => self.convert(op, ty.element(), a),
            _ => self.binary(op, a, b),
        }
    }

    /// A shift count modulo the width. A uniform one is reduced before it is spread.
    fn reduced_count(&mut self, count: Node, width: i64) -> Node {
        let scalar = if self.graph[count].op == Vop::Splat { self.graph[count].args[0] } else { count };
        let reduced = self.with_constant(Op::And, scalar, width - 1);
        self.splat(reduced)
    }

    pub fn negate(&mut self, a: Node) -> Node {
        let zero = self.constant(self.ty(a), 0);
        self.binary(Op::Sub, zero, a)
    }

    /// All ones where `a` is negative, and zero elsewhere.
    fn sign(&mut self, a: Node) -> Node {
        let top = self.with_constant(Op::LShr, a, i64::from(self.ty(a).element().bytes() * 8 - 1));
        self.negate(top)
    }

    /// `if_equal` where `a` equals `constant`, and `otherwise` elsewhere.
    pub(super) fn where_equal(&mut self, a: Node, constant: i64, if_equal: Node, otherwise: Node) -> Node {
        let equal = self.compare_constant(IntCondition::Eq, a, constant);
        self.select(equal, if_equal, otherwise)
    }

    fn divide_scalars(&mut self, op: Op, a: Node, b: Node) -> Node {
        let [one, all_ones] = [1, -1].map(|bits| self.constant(self.ty(a), bits));
        let (mut dividend, mut divisor) = (a, self.where_equal(b, 0, one, b));
        if op == Op::SDiv {
            let negated = self.negate(a);
            (dividend, divisor) = (self.where_equal(b, -1, negated, a), self.where_equal(b, -1, one, divisor));
        }
        let quotient = self.binary(op, dividend, divisor);
        self.where_equal(b, 0, all_ones, quotient)
    }

    /// A double holds the quotient of two 32-bit integers precisely enough to truncate it.
    fn divide_lanes(&mut self, op: Op, a: Node, b: Node) -> Node {
        let (to_float, to_integer) = if op == Op::SDiv {
            (Op::SignedToFloat, Op::FloatToSigned)
        } else {
            (Op::UnsignedToFloat, Op::FloatToUnsigned)
        };
        let [x, y] = [a, b].map(|operand| self.convert_number(to_float, Element::F64, operand));
        let exact = self.binary(Op::FDiv, x, y);
        let quotient = if op == Op::UDiv && !self.target.all_integer_operations {
            // The quotient is in range, so this needs none of a full conversion's tests.
            let whole = self.convert(Op::Round(Rounding::TowardZero), Element::F64, exact);
            let bits = self.whole_to_bits(whole);
            self.convert(Op::Trunc, Element::I32, bits)
        } else {
            self.convert(to_integer, Element::I32, exact)
        };
        let all_ones = self.constant(self.ty(a), -1);
        self.where_equal(b, 0, all_ones, quotient)
    }

    /// Multiplies by a reciprocal that is a little too small, then does the same with the remainder. The first step
    /// leaves a quotient below 2^16, and the second falls short of that by at most 1.
    fn divide_wide_lanes(&mut self, op: Op, a: Node, b: Node) -> Node {
        /// More than the five roundings in a step can add.
        const ALMOST_ONE: f64 = 1.0 - 4.0 * f64::EPSILON;
        let [mut rest, divisor] =
            [a, b].map(|operand| if op == Op::SDiv { self.compute(Op::Abs, &[operand]) } else { operand });
        let whole = self.convert(Op::UnsignedToFloat, Element::F64, divisor);
        let almost_one = self.float_constant(whole, ALMOST_ONE);
        let (reciprocal, mut quotient) = (self.binary(Op::FDiv, almost_one, whole), self.constant(self.ty(a), 0));
        for _ in 0..2 {
            let dividend = self.convert(Op::UnsignedToFloat, Element::F64, rest);
            let estimate = self.binary(Op::FMul, dividend, reciprocal);
            let step = self.convert(Op::FloatToUnsigned, Element::I64, estimate);
            let product = self.binary(Op::Mul, step, divisor);
            (quotient, rest) = (self.binary(Op::Add, quotient, step), self.binary(Op::Sub, rest, product));
        }
        let (is_short, next) =
            (self.compare(IntCondition::UnsignedGe, rest, divisor), self.with_constant(Op::Add, quotient, 1));
        quotient = self.select(is_short, next, quotient);
        if op == Op::SDiv {
            let (signs, negated) = (self.binary(Op::Xor, a, b), self.negate(quotient));
            let is_negative = self.compare_constant(IntCondition::SignedLt, signs, 0);
            quotient = self.select(is_negative, negated, quotient);
        }
        let all_ones = self.constant(self.ty(a), -1);
        self.where_equal(b, 0, all_ones, quotient)
    }

    /// Adding 1.5 * 2^52 to a small whole double leaves it, in two's complement, in the low bits.
    fn whole_to_bits(&mut self, whole: Node) -> Node {
        let aligned = self.float_with(Op::FAdd, whole, 1.5 * TWO_52);
        self.bitcast(Element::I64, aligned)
    }

    fn multiply_halves(&mut self, a: Node, b: Node) -> Node {
        if [a, b].iter().any(|&factor| self.graph.constant(factor) == Some(0)) {
            return self.constant(self.ty(a), 0);
        }
        let ty = self.ty(a);
        self.add(Vop::MulLowHalves, ty, &[a, b])
    }

    fn high_half(&mut self, a: Node) -> Node {
        if self.graph[a].op == Vop::Arith(Op::ZExt) {
            self.constant(self.ty(a), 0)
        } else {
            self.with_constant(Op::LShr, a, 32)
        }
    }

    fn multiply_wide(&mut self, a: Node, b: Node) -> Node {
        let (a_high, b_high) = (self.high_half(a), self.high_half(b));
        let [low, left, right] = [(a, b), (a_high, b), (a, b_high)].map(|(x, y)| self.multiply_halves(x, y));
        let middle = self.binary(Op::Add, left, right);
        let middle = self.with_constant(Op::Shl, middle, 32);
        self.binary(Op::Add, low, middle)
    }

    fn multiply_wide_high(&mut self, op: Op, a: Node, b: Node) -> Node {
        let (a_high, b_high) = (self.high_half(a), self.high_half(b));
        let [low, left, right, mut high] =
            [(a, b), (a_high, b), (a, b_high), (a_high, b_high)].map(|(x, y)| self.multiply_halves(x, y));
        let carry = self.high_half(low);
        let left = self.binary(Op::Add, left, carry);
        let left_low = self.with_constant(Op::And, left, u32::MAX.into());
        let right = self.binary(Op::Add, right, left_low);
        for middle in [left, right] {
            let carry = self.high_half(middle);
            high = self.binary(Op::Add, high, carry);
        }
        if op == Op::SMulHigh {
            for (factor, other) in [(a, b), (b, a)] {
                let sign = self.sign(factor);
                let excess = self.binary(Op::And, sign, other);
                high = self.binary(Op::Sub, high, excess);
            }
        }
        high
    }

    fn leading_zeros(&mut self, a: Node) -> Node {
        if self.ty(a).element().is_wide() {
            let (low, high) = self.halves(a);
            let (in_low, in_high) = (self.leading_zeros(low), self.leading_zeros(high));
            let in_both = self.with_constant(Op::Add, in_low, 32);
            let count = self.where_equal(high, 0, in_both, in_high);
            return self.convert(Op::ZExt, Element::I64, count);
        }
        // The float's exponent tells the highest bit. Clearing the bit 8 below it keeps the rounding from carrying.
        let shifted = self.with_constant(Op::LShr, a, 8);
        let keep = self.not(shifted);
        let sparse = self.binary(Op::And, a, keep);
        let float = self.convert(Op::SignedToFloat, Element::F32, sparse);
        let bits = self.bitcast(Element::I32, float);
        let sign_and_exponent = self.with_constant(Op::LShr, bits, 23);
        let top_exponent = self.constant(self.ty(a), 127 + 31);
        let count = self.binary(Op::Sub, top_exponent, sign_and_exponent);
        let count = self.with_constant(Op::SMax, count, 0);
        self.with_constant(Op::SMin, count, 32)
    }

    /// For each lane, the lane of the two 32-bit vectors together that `indices` names, modulo their length.
    pub fn permute_two(&mut self, [a, b]: [Node; 2], indices: Node) -> Node {
        let ty = self.ty(a);
        if self.target.native_masks {
            return self.add(Vop::PermuteTwo, ty, &[a, b, indices]);
        }
        let [low, high] = [a, b].map(|vector| self.add(Vop::Permute, ty, &[vector, indices]));
        let lanes = self.target.lanes;
        let bit = self.with_constant(Op::And, indices, lanes.into());
        self.where_equal(bit, 0, low, high)
    }

    /// The low and the high 32 bits of 64-bit lanes.
    pub fn halves(&mut self, a: Node) -> (Node, Node) {
        (self.convert(Op::Trunc, Element::I32, a), self.add(Vop::HighHalves, Ty::Lanes(Element::I32), &[a]))
    }

    /// A conversion between integer lanes and float lanes, in either direction.
    pub fn convert_number(&mut self, op: Op, to: Element, a: Node) -> Node {
        let from = self.ty(a).element();
        let integer = if to.is_float() { from } else { to };
        let signed = matches!(op, Op::SignedToFloat | Op::FloatToSigned);
        if self.target.all_integer_operations || (signed && integer == Element::I32) {
            return self.convert(op, to, a);
        }
        match (from, to) {
            (Element::I32, Element::F64) => {
                let lowered = self.with_constant(Op::Xor, a, i32::MIN.into());
                let lowered = self.convert(Op::SignedToFloat, to, lowered);
                self.float_with(Op::FAdd, lowered, TWO_31)
            }
            (Element::I32, _) => {
                let (high, low) = (self.with_constant(Op::LShr, a, 16), self.with_constant(Op::And, a, 0xffff));
                let [high, low] = [high, low].map(|half| self.convert(Op::SignedToFloat, to, half));
                self.scale_and_add(high, 65536.0, low)
            }
            (Element::I64, Element::F64) => {
                let (low, high) = self.halves(a);
                let (high, low) =
                    (self.convert_number(op, to, high), self.convert_number(Op::UnsignedToFloat, to, low));
                self.scale_and_add(high, TWO_32, low)
            }
            (Element::I64, _) => self.wide_to_single(op, a),
            (_, Element::I32) => self.float_to_unsigned(a),
            _ => self.float_to_wide(signed, a),
        }
    }

    fn float_constant(&mut self, like: Node, number: f64) -> Node {
        let ty = self.ty(like);
        self.constant(
            ty,
            if ty.element().is_wide() { number.to_bits() } else { (number as f32).to_bits().into() } as i64,
        )
    }

    fn scale_and_add(&mut self, a: Node, scale: f64, addend: Node) -> Node {
        let (scale, ty) = (self.float_constant(a, scale), self.ty(a));
        self.add(Vop::Arith(Op::Fma), ty, &[a, scale, addend])
    }

    pub(super) fn float_with(&mut self, op: Op, a: Node, number: f64) -> Node {
        let (b, ty) = (self.float_constant(a, number), self.ty(a));
        self.add(Vop::Arith(op), if matches!(op, Op::FCmp(_)) { Ty::Mask } else { ty }, &[a, b])
    }

    /// Goes through a double, exactly: bits that it cannot hold become one sticky bit, so there is one rounding.
    fn wide_to_single(&mut self, op: Op, a: Node) -> Node {
        let dropped = self.with_constant(Op::And, a, 0x7ff);
        let sticky = self.with_constant(Op::Add, dropped, 0x7ff);
        let marked = self.binary(Op::Or, a, sticky);
        let coarse = self.with_constant(Op::And, marked, !0x7ff);
        let biased = self.with_constant(Op::Add, a, if op == Op::SignedToFloat { 1 << 52 } else { 0 });
        let excess = self.with_constant(Op::LShr, biased, 53);
        let exact = self.where_equal(excess, 0, a, coarse);
        let double = self.convert_number(op, Element::F64, exact);
        self.convert(Op::FConvert, Element::F32, double)
    }

    /// `result` where `low <= whole < high`, and `otherwise` elsewhere, NaN included.
    fn within(&mut self, whole: Node, (low, high): (f64, f64), result: Node, otherwise: i64) -> Node {
        let above = self.float_with(Op::FCmp(FloatCondition::Ge), whole, low);
        let below = self.float_with(Op::FCmp(FloatCondition::Lt), whole, high);
        let (inside, otherwise) = (self.binary(Op::And, above, below), self.constant(self.ty(result), otherwise));
        self.select(inside, result, otherwise)
    }

    fn float_to_unsigned(&mut self, a: Node) -> Node {
        let whole = self.convert(Op::Round(Rounding::TowardZero), self.ty(a).element(), a);
        let (large, lowered) =
            (self.float_with(Op::FCmp(FloatCondition::Ge), whole, TWO_31), self.float_with(Op::FSub, whole, TWO_32));
        let congruent = self.select(large, lowered, whole);
        let result = self.convert(Op::FloatToSigned, Element::I32, congruent);
        self.within(whole, (0.0, TWO_32), result, -1)
    }

    fn float_to_wide(&mut self, signed: bool, a: Node) -> Node {
        let double = if self.ty(a).element().is_wide() { a } else { self.convert(Op::FConvert, Element::F64, a) };
        let whole = self.convert(Op::Round(Rounding::TowardZero), Element::F64, double);
        let scaled = self.float_with(Op::FMul, whole, 1.0 / TWO_32);
        let high = self.convert(Op::Round(Rounding::Down), Element::F64, scaled);
        let low = self.scale_and_add(high, -TWO_32, whole);
        let [high, low] = [high, low].map(|half| self.whole_to_bits(half));
        let (high, low) = (self.with_constant(Op::Shl, high, 32), self.with_constant(Op::And, low, u32::MAX.into()));
        let result = self.binary(Op::Or, high, low);
        let limit = TWO_32 * TWO_31;
        if signed {
            self.within(whole, (-limit, limit), result, i64::MIN)
        } else {
            self.within(whole, (0.0, 2.0 * limit), result, -1)
        }
    }
}
