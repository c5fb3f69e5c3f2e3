//! The algebra of floats. No rule here changes how a result rounds; `contract` has those.

use lanewright_ir::{Flags, Op, Type, Value, float_bits, float_value};

use super::{Node, Simplifier};

impl Simplifier<'_> {
    pub(super) fn float(&mut self, node: Node) -> Option<Value> {
        let Node { op, flags, a, b, .. } = node;
        let negated = |value| self.as_op(value, Op::FNeg).map(|negation| negation.a);
        match (op, negated(a), negated(b)) {
            (Op::FNeg, Some(x), _) => Some(x),
            (Op::FAbs, Some(x), _) => Some(self.flagged(op, flags, &[x])),
            (Op::FAbs | Op::Round(_), ..) => (self.function[a].op == op).then_some(a),
            (Op::FAdd, _, Some(y)) => Some(self.flagged(Op::FSub, flags, &[a, y])),
            (Op::FAdd, Some(x), _) => Some(self.flagged(Op::FSub, flags, &[b, x])),
            (Op::FSub, _, Some(y)) => Some(self.flagged(Op::FAdd, flags, &[a, y])),
            (Op::FMul | Op::FDiv | Op::Fma, Some(x), Some(y)) => Some(self.make(Node { a: x, b: y, ..node }, None)),
            (Op::FMul | Op::FDiv | Op::Fma, Some(x), _) if self.constant(b).is_some() => {
                let y = self.flagged(Op::FNeg, flags, &[b]);
                Some(self.make(Node { a: x, b: y, ..node }, None))
            }
            (Op::FMin | Op::FMax, ..) => (a == b).then_some(a),
            _ => self.float_with_constant(node),
        }
    }

    fn float_with_constant(&mut self, Node { op, ty, flags, a, b, c, .. }: Node) -> Option<Value> {
        let number = float_value(ty, self.constant(b)?);
        let any_zero = flags.contains(Flags::NO_SIGNED_ZERO);
        let is_fusible = self.function[a].op == Op::FMul && self.function[a].flags.contains(Flags::CONTRACT);
        match (op, number) {
            // Without its own sum, the product might fuse with that of another expression.
            (Op::FAdd | Op::FSub, 0.0) if is_fusible && !flags.contains(Flags::UNSAFE_MATH) => None,
            (Op::FAdd, 0.0) if any_zero || number.is_sign_negative() => Some(a),
            (Op::FSub, 0.0) if any_zero || number.is_sign_positive() => Some(a),
            (Op::FMul, 0.0) if any_zero && flags.contains(Flags::FINITE) => Some(b),
            (Op::FMul | Op::FDiv, 1.0) => Some(a),
            (Op::FMul | Op::FDiv, -1.0) => Some(self.flagged(Op::FNeg, flags, &[a])),
            (Op::Fma, 1.0) => Some(self.flagged(Op::FAdd, flags - Flags::CONTRACT, &[a, c])),
            (Op::FDiv, _) => {
                let is_power_of_two = number.is_normal() && number.to_bits() << 12 == 0;
                let reciprocal = exactly(ty, number.recip()).filter(|_| is_power_of_two)?;
                Some(self.flagged_constant(Op::FMul, flags, a, reciprocal))
            }
            _ => None,
        }
    }

    /// One operation in `f64` on numbers that are `f32`, rounded to `f32`, is that operation in `f32`.
    pub(super) fn float_conversion(&mut self, ty: Type, inner: Node) -> Option<Value> {
        let narrow = |this: &mut Self, wide: Value| match this.constant(wide) {
            Some(bits) => exactly(ty, float_value(inner.ty, bits)).map(|bits| this.function.constant(ty, bits)),
            None => this.as_op(wide, Op::FConvert).map(|conversion| conversion.a).filter(|&x| this.ty(x) == ty),
        };
        match inner.op {
            _ if inner.ty.bits() < ty.bits() => None,
            Op::FConvert => (self.ty(inner.a) == ty).then_some(inner.a),
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Sqrt | Op::FNeg | Op::FAbs if ty == Type::F32 => {
                let operands = [narrow(self, inner.a)?, narrow(self, inner.b)?];
                Some(self.flagged(inner.op, inner.flags, &operands[..inner.arity.into()]))
            }
            _ => None,
        }
    }
}

/// The bits of a number that the type holds without rounding.
fn exactly(ty: Type, number: f64) -> Option<u64> {
    Some(float_bits(ty, number)).filter(|&bits| float_value(ty, bits) == number)
}
