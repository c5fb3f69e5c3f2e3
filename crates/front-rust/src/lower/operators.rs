//! Operators, with the meaning that they have in a release build: integers wrap, a shift takes its count modulo the
//! width, and only division can fail.

use lanewright_ir::{FloatCondition, IntCondition, Op, Value};

use super::places::Purpose;
use super::{Lowered, Lowerer, Place, Stop, Typed};
use crate::tree::{Expr, Operator, Probe};
use crate::types::RecordKind;
use crate::{Define, Fact, Scalar, Type};

impl Lowerer {
    pub(super) fn user_operator(&self, probe: Probe) -> Option<Define> {
        if let Fact::Function(define) = *self.fact(probe) { Some(define) } else { None }
    }

    pub(super) fn not_on_device(&self, name: &str, ty: &Type) -> Stop {
        self.error(format!("only the host has `{name}` for `{ty}`; put `#[lanewright::device]` on its `impl` block"))
    }

    pub(super) fn prefix_operator(&mut self, operand: &'static Expr, probe: Probe, negates: bool) -> Lowered<Typed> {
        let value = self.value(operand)?;
        if let Some(define) = self.user_operator(probe) {
            return self.call_device(define, vec![value]);
        }
        self.prefix(value, negates)
    }

    pub(super) fn prefix(&mut self, value: Typed, negates: bool) -> Lowered<Typed> {
        let value = self.peel_value(value)?;
        let result = match value.ty.scalar() {
            None => return Err(self.not_on_device(if negates { "Neg" } else { "Not" }, &value.ty)),
            Some(_) if !negates => self.not(value.first()),
            Some(Scalar::Float(_)) => self.unary(Op::FNeg, value.first()),
            Some(_) => self.negate(value.first()),
        };
        Ok(Typed::new(value.ty, &[result]))
    }

    pub(super) fn negate(&mut self, integer: Value) -> Value {
        let zero = self.like(integer, 0);
        self.binary(Op::Sub, zero, integer)
    }

    pub(super) fn infix_operator(
        &mut self,
        operator: Operator,
        left: &'static Expr,
        right: &'static Expr,
        probe: Probe,
    ) -> Lowered<Typed> {
        if operator.is_comparison() {
            let (a, b) = (self.comparand(left)?, self.comparand(right)?);
            return self.comparison(operator, a, b, probe).map(Typed::bool);
        }
        let (a, b) = (self.value(left)?, self.value(right)?);
        match self.user_operator(probe) {
            Some(define) => self.call_device(define, vec![a, b]),
            None => self.infix(operator, a, b),
        }
    }

    /// A scalar, which is read at once, or a reference to anything else.
    fn comparand(&mut self, expr: &'static Expr) -> Lowered<Typed> {
        use crate::tree::Kind::{Deref, Index};
        let value = if let Deref(_) | Index { .. } = expr.1 {
            let place = self.place(expr, Purpose::Borrow)?;
            if place.ty.scalar().is_some() { self.load(&place) } else { self.borrow(&place) }
        } else {
            self.value(expr)?
        };
        Ok(value)
    }

    pub(super) fn comparison(&mut self, operator: Operator, a: Typed, b: Typed, probe: Probe) -> Lowered<Value> {
        let user = self.user_operator(probe);
        if let (Some(scalar), Some(_), None) = (a.ty.scalar(), b.ty.scalar(), user) {
            return Ok(self.compare(operator, scalar, a.first(), b.first()));
        }
        let (a, b) = (self.referent(&a)?, self.referent(&b)?);
        if let Fact::HostEquality = self.fact(probe) {
            return Err(self.not_on_device("PartialEq", &a.ty));
        }
        if let (Fact::DerivedOrder, Some(RecordKind::Enum(_, discriminants))) = (self.fact(probe), a.ty.kind()) {
            let wide = if discriminants.iter().any(|&it| it < 0) { Scalar::Isize } else { Scalar::Usize };
            let [a, b] = [&a, &b].map(|place| {
                let index = self.load(place).first();
                self.discriminant(index, discriminants, wide.ir())
            });
            return Ok(self.compare(operator, wide, a, b));
        }
        let Some(define) = user else { return self.compare_places(operator, &a, &b) };
        let arguments = vec![self.borrow(&a), self.borrow(&b)];
        let result = self.call_device(define, arguments)?;
        Ok(match operator {
            Operator::Eq => result.first(),
            Operator::Ne => self.not(result.first()),
            // An `Option` of an `Ordering`, whose second variant is `Equal`.
            _ => {
                let (is_some, equal) =
                    (self.icmp_with(IntCondition::Eq, result.first(), 1), self.like(result.first(), 1));
                let holds = self.compare(operator, Scalar::Unsigned(32), result.leaves[1], equal);
                self.binary(Op::And, is_some, holds)
            }
        })
    }

    /// Where a value, or what its references lead to, is kept.
    pub(super) fn referent(&mut self, value: &Typed) -> Lowered<Place> {
        let place = if value.ty.depth() > 0 { self.deref(value)? } else { self.keep("", value) };
        self.peel(place)
    }

    pub(super) fn update(
        &mut self,
        operator: Operator,
        left: &'static Expr,
        right: &'static Expr,
        probe: Probe,
    ) -> Lowered<Typed> {
        // The order is rustc's: a trait's method has its receiver first, and a number's operator its right side.
        if let Some(define) = self.user_operator(probe) {
            let place = self.place(left, Purpose::Mutate)?;
            let arguments = vec![self.borrow(&place), self.value(right)?];
            return self.call_device(define, arguments);
        }
        let (b, place) = (self.value(right)?, self.place(left, Purpose::Mutate)?);
        if place.ty.scalar().is_none() {
            return Err(self.not_on_device(&format!("{operator:?}Assign"), &place.ty));
        }
        let a = self.load(&place);
        let result = self.infix(operator, a, b)?;
        self.store(&place, &result);
        Ok(Typed::unit())
    }

    pub(super) fn infix(&mut self, operator: Operator, a: Typed, b: Typed) -> Lowered<Typed> {
        let (a, b) = (self.peel_value(a)?, self.peel_value(b)?);
        let (Some(scalar), Some(_)) = (a.ty.scalar(), b.ty.scalar()) else {
            return Err(self.not_on_device(&format!("{operator:?}<{}>", b.ty), &a.ty));
        };
        Ok(Typed::new(a.ty.clone(), &[self.arithmetic(operator, scalar, a.first(), b.first())]))
    }

    pub(super) fn arithmetic(&mut self, operator: Operator, scalar: Scalar, a: Value, mut b: Value) -> Value {
        let pick = |float, signed, unsigned| match scalar {
            Scalar::Float(_) => float,
            _ if scalar.is_signed() => signed,
            _ => unsigned,
        };
        let op = match operator {
            Operator::Add => pick(Op::FAdd, Op::Add, Op::Add),
            Operator::Sub => pick(Op::FSub, Op::Sub, Op::Sub),
            Operator::Mul => pick(Op::FMul, Op::Mul, Op::Mul),
            Operator::Div => pick(Op::FDiv, Op::SDiv, Op::UDiv),
            Operator::Rem if scalar.is_float() => return self.call_library("fmod", &[a, b]),
            Operator::Rem => pick(Op::SRem, Op::SRem, Op::URem),
            Operator::BitAnd => Op::And,
            Operator::BitOr => Op::Or,
            Operator::BitXor => Op::Xor,
            Operator::Shl => Op::Shl,
            Operator::Shr => pick(Op::AShr, Op::AShr, Op::LShr),
            _ => return self.compare(operator, scalar, a, b),
        };
        match op {
            Op::Shl | Op::AShr | Op::LShr => b = self.resize(b, scalar.ir(), false),
            Op::SDiv | Op::UDiv => self.check_division(scalar, a, b, "divide", "by zero"),
            Op::SRem | Op::URem => {
                self.check_division(scalar, a, b, "calculate the remainder", "with a divisor of zero")
            }
            _ => {}
        }
        self.binary(op, a, b)
    }

    fn check_division(&mut self, scalar: Scalar, a: Value, b: Value, verb: &str, zero: &str) {
        let is_not_zero = self.icmp_with(IntCondition::Ne, b, 0);
        self.check(is_not_zero, &format!("attempt to {verb} {zero}"));
        let fits = self.quotient_fits(scalar, a, b);
        self.check(fits, &format!("attempt to {verb} with overflow"));
    }

    pub(super) fn quotient_fits(&mut self, scalar: Scalar, a: Value, b: Value) -> Value {
        let is_other = self.icmp_with(IntCondition::Ne, b, -1);
        if !scalar.is_signed() || self.known(is_other) == Some(1) {
            return self.truth(true);
        }
        let is_above_least = self.icmp_with(IntCondition::Ne, a, scalar.limits().0);
        self.binary(Op::Or, is_other, is_above_least)
    }

    pub(super) fn compare(&mut self, operator: Operator, scalar: Scalar, a: Value, b: Value) -> Value {
        use {FloatCondition as F, IntCondition::*};
        let (float, signed, unsigned) = match operator {
            Operator::Ne => (F::Ne, Ne, Ne),
            Operator::Lt => (F::Lt, SignedLt, UnsignedLt),
            Operator::Le => (F::Le, SignedLe, UnsignedLe),
            Operator::Gt => (F::Gt, SignedGt, UnsignedGt),
            Operator::Ge => (F::Ge, SignedGe, UnsignedGe),
            _ => (F::Eq, Eq, Eq),
        };
        if scalar.is_float() {
            return self.fcmp(float, a, b);
        }
        let [a, b] = [a, b].map(|value| self.resize(value, scalar.in_memory(), false));
        self.icmp(if scalar.is_signed() { signed } else { unsigned }, a, b)
    }

    /// Compares as the standard library and its derives do.
    pub(super) fn compare_places(&mut self, operator: Operator, a: &Place, b: &Place) -> Lowered<Value> {
        let (a, b) = (self.peel(a.clone())?, self.peel(b.clone())?);
        if let Some(scalar) = a.ty.scalar().filter(|_| a.ty == b.ty) {
            let (a, b) = (self.load(&a), self.load(&b));
            return Ok(self.compare(operator, scalar, a.first(), b.first()));
        }
        match operator {
            Operator::Eq => self.test(|this, differ| this.require_equal(&a, &b, differ)),
            Operator::Ne => self.compare_places(Operator::Eq, &a, &b).map(|equal| self.not(equal)),
            _ if a.ty.kind() == Some(&RecordKind::Tuple) => {
                let mut result = self.truth(matches!(operator, Operator::Le | Operator::Ge));
                for index in (0..a.ty.fields().len()).rev() {
                    let (x, y) = (self.field(&a, index), self.field(&b, index));
                    let (equal, holds) =
                        (self.compare_places(Operator::Eq, &x, &y)?, self.compare_places(operator, &x, &y)?);
                    result = self.select(equal, result, holds);
                }
                Ok(result)
            }
            _ => Err(self.not_on_device("PartialOrd", &a.ty)),
        }
    }

    pub(super) fn require_equal(&mut self, a: &Place, b: &Place, differ: lanewright_ir::Block) -> Lowered<()> {
        let (a, b) = (self.peel(a.clone())?, self.peel(b.clone())?);
        if let (Some(length), Some(other)) = (a.length, b.length) {
            let is_as_long = self.icmp(IntCondition::Eq, length, other);
            self.require(is_as_long, differ);
            return self.count_up(length, |this, index| {
                let (x, y) = (this.element(&a, index), this.element(&b, index));
                this.require_equal(&x, &y, differ)
            });
        }
        if a.ty.unify(&b.ty).is_none() {
            return Err(self.not_on_device(&format!("PartialEq<{}>", b.ty), &a.ty));
        }
        if a.ty.scalar().is_some() {
            let equal = self.compare_places(Operator::Eq, &a, &b)?;
            self.require(equal, differ);
        }
        for index in 0..a.ty.fields().len() {
            let (x, y) = (self.field(&a, index), self.field(&b, index));
            let matters = if a.ty.is_enum() && index > 0 { self.is_variant(&a, index - 1) } else { self.truth(true) };
            self.when(matters, |this| this.require_equal(&x, &y, differ))?;
        }
        Ok(())
    }
}
