//! Comparisons of integers, and selects.

use lanewright_ir::{Flags, FloatCondition, IntCondition, Op, Type, Value, evaluate, float_value};

use super::{Node, Simplifier};
use crate::analysis::Range;

impl Simplifier<'_> {
    /// An operation on a value that is one of two constants gives one of two constants.
    pub(super) fn fold_both_ways(&mut self, node: Node) -> Option<Value> {
        let second = match node.arity {
            1 => 0,
            2 => self.constant(node.b)?,
            _ => return None,
        };
        let choice = self.node(node.a);
        let either = match choice.op {
            Op::Select => [self.constant(choice.b)?, self.constant(choice.c)?],
            Op::ZExt if self.ty(choice.a) == Type::Bool => [1, 0],
            Op::SExt if self.ty(choice.a) == Type::Bool => [choice.ty.all_ones(), 0],
            _ => return None,
        };
        let [if_true, if_false] =
            either.map(|first| evaluate(node.op, node.ty, choice.ty, &[first, second][..node.arity.into()]));
        let arms = [if_true?, if_false?].map(|bits| self.function.constant(node.ty, bits));
        Some(self.emit(Op::Select, node.ty, &[choice.a, arms[0], arms[1]]))
    }

    pub(super) fn comparison(&mut self, condition: IntCondition, a: Value, b: Value) -> Option<Value> {
        use IntCondition::*;
        if self.constant(a).is_some() {
            return Some(self.compare(condition.swapped(), b, a));
        }
        if let Some(holds) = self.outcome(condition, a, b) {
            return Some(self.function.constant(Type::Bool, holds.into()));
        }
        match (condition, self.node(a), self.constant(b)) {
            (UnsignedGt, _, Some(0)) => Some(self.compare(Ne, a, b)),
            (Eq | Ne, Node { op: Op::Sub | Op::Xor, a: x, b: y, .. }, Some(0)) => Some(self.compare(condition, x, y)),
            _ => self.narrow_comparison(condition, a, b),
        }
    }

    fn outcome(&self, condition: IntCondition, a: Value, b: Value) -> Option<bool> {
        if a == b {
            return evaluate(Op::ICmp(condition), Type::Bool, Type::I64, &[0, 0]).map(|holds| holds != 0);
        }
        Range::compare(condition, self.range(a), self.range(b)).or_else(|| {
            let opposite = self.find(Node::new(Op::ICmp(condition.inverted()), Type::Bool, Flags::empty(), &[a, b]))?;
            self.range(opposite).as_constant(Type::Bool).map(|holds| holds == 0)
        })
    }

    fn narrow_comparison(&mut self, condition: IntCondition, a: Value, b: Value) -> Option<Value> {
        use IntCondition::*;
        let fits_word = |value| self.is_narrow(value) && self.range(value).fits(Type::I32);
        if self.ty(a) == Type::I64 && fits_word(a) && fits_word(b) {
            let [a, b] = [a, b].map(|wide| self.emit(Op::Trunc, Type::I32, &[wide]));
            return Some(self.compare(condition, a, b));
        }
        let Node { op: extend @ (Op::ZExt | Op::SExt), a: x, .. } = self.node(a) else { return None };
        let narrow = self.ty(x);
        let y = match self.constant(b) {
            Some(bits) if evaluate(extend, self.ty(b), narrow, &[bits & narrow.all_ones()]) == Some(bits) => {
                self.function.constant(narrow, bits)
            }
            _ => self.as_op(b, extend).map(|other| other.a).filter(|&y| self.ty(y) == narrow)?,
        };
        let condition = match (condition, extend) {
            (Eq | Ne, _) if narrow == Type::Bool => {
                let differ = self.binary(Op::Xor, x, y);
                return Some(if condition == Ne { differ } else { self.not(differ) });
            }
            _ if narrow == Type::Bool => return None,
            (SignedLt, Op::ZExt) => UnsignedLt,
            (SignedLe, Op::ZExt) => UnsignedLe,
            (SignedGt, Op::ZExt) => UnsignedGt,
            (SignedGe, Op::ZExt) => UnsignedGe,
            _ => condition,
        };
        Some(self.compare(condition, x, y))
    }

    pub(super) fn selection(&mut self, Node { ty, a: condition, b, c, .. }: Node) -> Option<Value> {
        let is_undefined = |value: Value| self.function[value].op == Op::Undef;
        match self.constant(condition) {
            Some(holds) => return Some(if holds != 0 { b } else { c }),
            None if b == c || is_undefined(c) => return Some(b),
            None if is_undefined(b) => return Some(c),
            None => {}
        }
        if let Some((inner, 1)) = self.with_constant(condition, Op::Xor) {
            return Some(self.emit(Op::Select, ty, &[inner, c, b]));
        }
        let on_same_condition = |arm| self.as_op(arm, Op::Select).filter(|inner| inner.a == condition);
        let arms = (on_same_condition(b).map_or(b, |inner| inner.b), on_same_condition(c).map_or(c, |inner| inner.c));
        match ty {
            _ if arms != (b, c) => Some(self.emit(Op::Select, ty, &[condition, arms.0, arms.1])),
            Type::Bool => self.logical_selection(condition, b, c),
            _ if ty.is_integer() => self.integer_selection(condition, b, c),
            _ => self.float_selection(condition, b, c),
        }
    }

    fn logical_selection(&mut self, condition: Value, b: Value, c: Value) -> Option<Value> {
        let (op, test, other) = match (self.constant(b), self.constant(c)) {
            (Some(1), _) => (Op::Or, condition, c),
            (_, Some(0)) => (Op::And, condition, b),
            (Some(_), _) => (Op::And, self.not(condition), c),
            (_, Some(_)) => (Op::Or, self.not(condition), b),
            _ if b == condition => (Op::Or, condition, c),
            _ if c == condition => (Op::And, condition, b),
            _ => return None,
        };
        Some(self.binary(op, test, other))
    }

    fn integer_selection(&mut self, condition: Value, b: Value, c: Value) -> Option<Value> {
        use IntCondition::*;
        let ty = self.ty(b);
        if let (Some(if_true), Some(if_false)) = (self.constant(b), self.constant(c))
            && if_true.min(if_false) == 0
            && [1, ty.all_ones()].contains(&(if_true | if_false))
        {
            let test = if if_true == 0 { self.not(condition) } else { condition };
            return Some(self.emit(if if_true | if_false == 1 { Op::ZExt } else { Op::SExt }, ty, &[test]));
        }
        let Node { op: Op::ICmp(relation), a: x, b: y, .. } = self.node(condition) else { return None };
        // From here on the select reads `x relation y ? x : other`.
        let (relation, other) = if b == x { (relation, c) } else { (c == x).then_some((relation.inverted(), b))? };
        let is_negation = self.as_op(other, Op::Sub).is_some_and(|sub| self.constant(sub.a) == Some(0) && sub.b == x);
        let op = match relation {
            SignedGt | SignedGe if is_negation && self.constant(y) == Some(0) => {
                return Some(self.emit(Op::Abs, ty, &[x]));
            }
            _ if other != y => return None,
            Eq => return Some(y),
            Ne => return Some(x),
            SignedLt | SignedLe => Op::SMin,
            SignedGt | SignedGe => Op::SMax,
            UnsignedLt | UnsignedLe => Op::UMin,
            UnsignedGt | UnsignedGe => Op::UMax,
        };
        Some(self.binary(op, x, y))
    }

    /// `b < c ? b : c` is the minimum, unless `c` is NaN.
    fn float_selection(&mut self, condition: Value, b: Value, c: Value) -> Option<Value> {
        let test = self.node(condition);
        let op = match test.op {
            Op::FCmp(FloatCondition::Lt) => Op::FMin,
            Op::FCmp(FloatCondition::Gt) => Op::FMax,
            _ => return None,
        };
        let is_number = !float_value(self.ty(c), self.constant(c)?).is_nan();
        (is_number && (test.a, test.b) == (b, c)).then(|| self.binary(op, b, c))
    }
}
