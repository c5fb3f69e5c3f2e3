//! The algebra of integers and truth values.

use lanewright_ir::{Flags, IntCondition, Op, Type, Value, evaluate};

use super::{Node, Simplifier};
use crate::analysis::Range;

impl Simplifier<'_> {
    pub(super) fn integer(&mut self, node: Node) -> Option<Value> {
        if node.op.info().associative
            && let Some(value) = self.join_constants(node)
        {
            return Some(value);
        }
        match node.op {
            Op::Add => self.sum(node).or_else(|| self.rotation(node)),
            Op::Sub => self.difference(node),
            Op::Mul => self.product(node),
            Op::And | Op::Or | Op::Xor => self.bitwise(node).or_else(|| self.rotation(node)),
            Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft => self.shift(node),
            Op::SMin => self.extreme(node, IntCondition::SignedLe),
            Op::SMax => self.extreme(node, IntCondition::SignedGe),
            Op::UMin => self.extreme(node, IntCondition::UnsignedLe),
            Op::UMax => self.extreme(node, IntCondition::UnsignedGe),
            Op::Abs => self.range(node.a).is_non_negative().then_some(node.a),
            _ => None,
        }
    }

    /// `(x op 1) op 2` is `x op (1 op 2)`.
    fn join_constants(&mut self, Node { op, ty, flags, a, b, .. }: Node) -> Option<Value> {
        let (second, (x, first)) = (self.constant(b)?, self.with_constant(a, op)?);
        let (is_exact, _) = Range::cannot_wrap(op, ty, Range::constant(ty, first), Range::constant(ty, second));
        let flags = if is_exact { flags & self.function[a].flags & Flags::NO_SIGNED_WRAP } else { Flags::empty() };
        Some(self.flagged_constant(op, flags, x, evaluate(op, ty, ty, &[first, second])?))
    }

    fn sum(&mut self, Node { a, b, .. }: Node) -> Option<Value> {
        if self.constant(b) == Some(0) {
            return Some(a);
        }
        [(a, b), (b, a)].into_iter().find_map(|(difference, other)| {
            let Node { a: x, b: y, .. } = self.as_op(difference, Op::Sub)?;
            match (self.constant(x), self.constant(other)) {
                _ if y == other => Some(x),
                (Some(0), _) | (Some(_), Some(_)) => {
                    let total = self.binary(Op::Add, other, x);
                    Some(self.binary(Op::Sub, total, y))
                }
                _ => None,
            }
        })
    }

    fn difference(&mut self, Node { ty, flags, a, b, .. }: Node) -> Option<Value> {
        if a == b {
            return Some(self.function.constant(ty, 0));
        }
        if let Some(bits) = self.constant(b) {
            let is_least = ty.sign_extend(bits) == Range::full(ty).min;
            let flags = if is_least { Flags::empty() } else { flags & Flags::NO_SIGNED_WRAP };
            return Some(self.flagged_constant(Op::Add, flags, a, bits.wrapping_neg()));
        }
        match (self.node(a), self.node(b)) {
            (Node { op: Op::Add, a: x, b: y, .. }, _) if x == b || y == b => Some(if x == b { y } else { x }),
            (_, Node { op: Op::Sub, a: x, b: y, .. }) if x == a => Some(y),
            (_, Node { op: Op::Sub, a: x, b: y, .. }) if self.constant(x) == Some(0) => {
                Some(self.binary(Op::Add, a, y))
            }
            (_, Node { op: Op::And, a: x, b: mask, .. }) if x == a => {
                Some(self.binary_constant(Op::And, a, !self.constant(mask)?))
            }
            _ => None,
        }
    }

    fn product(&mut self, Node { ty, flags, a, b, .. }: Node) -> Option<Value> {
        match ty.sign_extend(self.constant(b)?) {
            -1 => Some(self.negate(a)),
            factor if factor > 0 && factor.count_ones() == 1 => {
                Some(self.flagged_constant(Op::Shl, flags, a, factor.ilog2().into()))
            }
            _ => None,
        }
    }

    fn bitwise(&mut self, Node { op, ty, a, b, .. }: Node) -> Option<Value> {
        match (op, self.constant(b)) {
            (Op::Xor, _) if a == b => return Some(self.function.constant(ty, 0)),
            _ if a == b => return Some(a),
            (Op::And, Some(0)) => return Some(b),
            (Op::And, Some(mask)) if self.range(a).bits & !mask == 0 => return Some(a),
            (Op::Or | Op::Xor, Some(0)) => return Some(a),
            (Op::Or, Some(mask)) if self.range(a).bits & !mask == 0 => return Some(b),
            _ => {}
        }
        match (self.node(a), self.node(b)) {
            (Node { op: Op::ICmp(condition), a: x, b: y, .. }, Node { op: Op::Const(1), .. }) if op == Op::Xor => {
                Some(self.compare(condition.inverted(), x, y))
            }
            (Node { op: Op::Xor, a: x, b: y, .. }, _) if op == Op::Xor && (x == b || y == b) => {
                Some(if x == b { y } else { x })
            }
            // C works on truth values as integers.
            (Node { op: extend @ (Op::ZExt | Op::SExt), a: x, .. }, Node { op: other, a: y, .. })
                if extend == other && self.ty(x) == Type::Bool && self.ty(y) == Type::Bool =>
            {
                let narrow = self.binary(op, x, y);
                Some(self.emit(extend, ty, &[narrow]))
            }
            _ => None,
        }
    }

    /// Two opposite shifts of one value, whose counts add up to the width.
    fn rotation(&mut self, Node { op, ty, a, b, .. }: Node) -> Option<Value> {
        let (left, right) = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(a, b)| Some((self.as_op(a, Op::Shl)?, self.as_op(b, Op::LShr)?)))?;
        let width = u64::from(ty.bits());
        let is_rest_of = |count: Value, other: Value| {
            self.as_op(count, Op::Sub)
                .is_some_and(|rest| rest.b == other && self.constant(rest.a).is_some_and(|whole| whole % width == 0))
        };
        let is_rotation = match (self.constant(left.b), self.constant(right.b)) {
            (Some(up), Some(down)) => op != Op::And && up % width + down % width == width,
            // With a count of zero the two halves overlap, which only `or` forgives.
            _ => op == Op::Or && (is_rest_of(left.b, right.b) || is_rest_of(right.b, left.b)),
        };
        (is_rotation && left.a == right.a).then(|| self.binary(Op::RotateLeft, left.a, left.b))
    }

    fn shift(&mut self, Node { op, ty, flags, a, b, .. }: Node) -> Option<Value> {
        let last_bit = u64::from(ty.bits() - 1);
        if op == Op::AShr && self.range(a).is_non_negative() {
            return Some(self.binary(Op::LShr, a, b));
        }
        let Some(count) = self.constant(b) else {
            let (count, mask) = self.with_constant(b, Op::And)?;
            return (mask & last_bit == last_bit).then(|| self.binary(op, a, count));
        };
        if count == 0 {
            return Some(a);
        }
        if count > last_bit {
            return Some(self.binary_constant(op, a, count & last_bit));
        }
        let inner = self.node(a);
        let first = self.constant(inner.b).filter(|&first| inner.arity == 2 && first <= last_bit)?;
        match (inner.op, op) {
            (Op::Shl, Op::Shl) | (Op::LShr, Op::LShr) if first + count > last_bit => {
                Some(self.function.constant(ty, 0))
            }
            (Op::Shl, Op::Shl) => Some(self.flagged_constant(op, flags & inner.flags, inner.a, first + count)),
            (Op::LShr, Op::LShr) | (Op::RotateLeft, Op::RotateLeft) => {
                Some(self.binary_constant(op, inner.a, first + count))
            }
            (Op::AShr, Op::AShr) => Some(self.binary_constant(op, inner.a, last_bit.min(first + count))),
            (Op::Shl, Op::LShr) if first == count => {
                Some(self.binary_constant(Op::And, inner.a, ty.all_ones() >> count))
            }
            (Op::LShr | Op::AShr, Op::Shl) if first == count => {
                Some(self.binary_constant(Op::And, inner.a, u64::MAX << count))
            }
            _ => None,
        }
    }

    /// A minimum or maximum, which is its first operand where `first_wins` holds.
    fn extreme(&self, Node { a, b, .. }: Node, first_wins: IntCondition) -> Option<Value> {
        let wins = |a, b| a == b || Range::compare(first_wins, self.range(a), self.range(b)) == Some(true);
        [(a, b), (b, a)].into_iter().find(|&(a, b)| wins(a, b)).map(|(winner, _)| winner)
    }
}
