//! Conversions of half-precision floats, which lie in the low bits of 32-bit lanes.
//!
//! Where the target has no instruction, they use no subnormal `f32`, so that they are right when those are flushed.

use lanewright_ir::{IntCondition, Op, Type, float_bits, float_value};

use super::{Builder, Element, Ty, Vop};
use crate::graph::Node;

/// How many more bits of fraction a float has, and how much greater its exponent's bias is.
const EXTRA_BITS: i64 = 13;
const EXTRA_BIAS: i64 = (127 - 15) << 23;
const HALF_INFINITY: i64 = 0x7c00;
const HALF_LEAST_NORMAL: i64 = 0x400;
const SINGLE_INFINITY: i64 = 0x7f80_0000;

impl Builder {
    pub fn widen_half(&mut self, to: Element, half: Node) -> Node {
        let ty = Ty::Lanes(Element::F32);
        let single = match self.graph.constant(half) {
            Some(bits) => self.constant(ty, float_bits(Type::F32, float_value(Type::F16, bits)) as i64),
            None if self.target.converts_halves => self.add(Vop::FromHalf, ty, &[half]),
            None => self.half_to_single(half),
        };
        if to.is_wide() { self.convert(Op::FConvert, to, single) } else { single }
    }

    pub fn round_to_half(&mut self, a: Node) -> Node {
        let single = if self.ty(a).element().is_wide() { self.round_to_odd(a) } else { a };
        if self.target.converts_halves {
            self.add(Vop::ToHalf, Ty::Lanes(Element::I32), &[single])
        } else {
            self.single_to_half(single)
        }
    }

    fn half_to_single(&mut self, half: Node) -> Node {
        let magnitude = self.with_constant(Op::And, half, 0x7fff);
        let shifted = self.with_constant(Op::Shl, magnitude, EXTRA_BITS);
        let (normal, special) =
            (self.with_constant(Op::Add, shifted, EXTRA_BIAS), self.with_constant(Op::Or, shifted, SINGLE_INFINITY));
        let units = self.convert(Op::SignedToFloat, Element::F32, magnitude);
        let subnormal = self.float_with(Op::FMul, units, 1.0 / f64::from(1 << 24));
        let subnormal = self.bitcast(Element::I32, subnormal);
        let finite = self.where_below(magnitude, HALF_LEAST_NORMAL, subnormal, normal);
        let unsigned = self.where_below(magnitude, HALF_INFINITY, finite, special);
        let sign = self.with_constant(Op::And, half, 0x8000);
        let sign = self.with_constant(Op::Shl, sign, 16);
        let bits = self.binary(Op::Or, unsigned, sign);
        self.bitcast(Element::F32, bits)
    }

    fn single_to_half(&mut self, single: Node) -> Node {
        let bits = self.bitcast(Element::I32, single);
        let magnitude = self.with_constant(Op::And, bits, i32::MAX.into());
        // Adding just under half a unit, and the last bit that is kept, rounds to the nearest and ties to even.
        let kept = self.with_constant(Op::LShr, magnitude, EXTRA_BITS);
        let last = self.with_constant(Op::And, kept, 1);
        let rounded = self.binary(Op::Add, magnitude, last);
        let rounded = self.with_constant(Op::Add, rounded, (1 << (EXTRA_BITS - 1)) - 1 - EXTRA_BIAS);
        let normal = self.with_constant(Op::LShr, rounded, EXTRA_BITS);
        let normal = self.with_constant(Op::SMin, normal, HALF_INFINITY);
        // The last bit of 0.5 is worth the least half, so this sum rounds a subnormal one.
        let small = self.bitcast(Element::F32, magnitude);
        let sum = self.float_with(Op::FAdd, small, 0.5);
        let sum = self.bitcast(Element::I32, sum);
        let subnormal = self.with_constant(Op::Sub, sum, 0.5f32.to_bits().into());
        let number = self.where_below(magnitude, (HALF_LEAST_NORMAL << EXTRA_BITS) + EXTRA_BIAS, subnormal, normal);
        let payload = self.with_constant(Op::And, kept, HALF_LEAST_NORMAL - 1);
        let quiet_nan = self.with_constant(Op::Or, payload, HALF_INFINITY | HALF_LEAST_NORMAL >> 1);
        let unsigned = self.where_below(magnitude, SINGLE_INFINITY + 1, number, quiet_nan);
        let sign = self.with_constant(Op::LShr, bits, 16);
        let sign = self.with_constant(Op::And, sign, 0x8000);
        self.binary(Op::Or, unsigned, sign)
    }

    fn where_below(&mut self, a: Node, limit: i64, if_below: Node, otherwise: Node) -> Node {
        let is_below = self.compare_constant(IntCondition::SignedLt, a, limit);
        self.select(is_below, if_below, otherwise)
    }

    /// A double as a float that keeps inexactness in its last bit, so that rounding it again is as rounding once.
    fn round_to_odd(&mut self, a: Node) -> Node {
        const DROPPED: i64 = (1 << 29) - 1;
        let bits = self.bitcast(Element::I64, a);
        let dropped = self.with_constant(Op::And, bits, DROPPED);
        let sticky = self.with_constant(Op::Add, dropped, DROPPED);
        let marked = self.binary(Op::Or, bits, sticky);
        let coarse = self.with_constant(Op::And, marked, !DROPPED);
        let coarse = self.bitcast(Element::F64, coarse);
        self.convert(Op::FConvert, Element::F32, coarse)
    }
}
