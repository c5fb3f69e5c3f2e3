//! Conversions: those that C makes unasked, and casts.

use lanewright_ir::AddressSpace;

use super::Checker;
use crate::context::{Fault, Result, fail};
use crate::source::Position;
use crate::token::Kind;
use crate::tree::{Expr, ExprId, ExprKind};
use crate::types::{Qualified, Scalar, Type, space_name};

impl Checker<'_, '_> {
    /// An expression as an operand: a place is read, and an array becomes a pointer to its first element.
    pub fn value(&mut self, expr: ExprId) -> Result<ExprId> {
        let node @ Expr { ty, qualifiers, position, .. } = self.program[expr];
        Ok(match ty {
            Type::Array(element, _) => {
                self.mark_as_changing(expr);
                let element = Qualified { ty: self.program.types.get(element).ty, qualifiers };
                let pointer = self.program.types.pointer_to(element, AddressSpace::Private);
                self.node(ExprKind::AddressOf(expr), pointer, position)
            }
            _ if node.is_place() => {
                self.layout(ty, position)?;
                self.node(ExprKind::Load(expr), ty, position)
            }
            _ => expr,
        })
    }

    /// An expression that is evaluated only for its effects.
    pub fn discarded(&mut self, expr: ExprId) -> Result<ExprId> {
        if self.ty(expr) == Type::Void { Ok(expr) } else { self.value(expr) }
    }

    /// An expression that is compared with zero, to choose a path.
    pub fn condition(&mut self, expr: ExprId) -> Result<ExprId> {
        let value = self.value(expr)?;
        let help = match self.ty(value) {
            Type::Scalar(_) | Type::Pointer(_) => return Ok(self.convert(value, Type::BOOL)),
            Type::Vector(..) => "reduce a vector with `any` or `all`",
            _ => "test a number or a pointer",
        };
        fail(self.position(expr), format!("`{}` cannot be a condition", self.describe(self.ty(value))), help)
    }

    /// Converts as an assignment does.
    pub fn assigned(&mut self, expr: ExprId, to: Type) -> Result<ExprId> {
        let value = self.value(expr)?;
        let from = self.ty(value);
        match (from, to) {
            _ if from == to => {}
            // True is all ones in a vector.
            (Type::BOOL, Type::Vector(element, _)) if !element.is_float() => {
                let negated = self.unary(Kind::Minus, value, self.position(expr))?;
                return Ok(self.convert(negated, to));
            }
            (Type::Scalar(_), Type::Scalar(_) | Type::Vector(..)) | (Type::Pointer(_), Type::BOOL) => {}
            (_, Type::Pointer(_)) if self.is_null(value) => return Ok(self.constant(to, 0, self.position(expr))),
            (_, Type::Opaque(_)) if self.converts_to_opaque(value, to) => {}
            (Type::Pointer(_), Type::Pointer(_)) => self.check_pointer_assignment(from, to, self.position(expr))?,
            _ => return Err(self.cannot_convert(from, to, self.position(expr))),
        }
        Ok(self.convert(value, to))
    }

    pub fn cast(&mut self, to: Type, expr: ExprId, position: Position) -> Result<ExprId> {
        let value = self.discarded(expr)?;
        let from = self.ty(value);
        match (from, to) {
            (_, Type::Void) => {}
            (_, Type::Pointer(_)) if self.is_null(value) => return Ok(self.constant(to, 0, position)),
            (Type::Pointer(_), Type::Pointer(_)) if self.encloses(from, to) || self.encloses(to, from) => {}
            (Type::Pointer(_), Type::Pointer(_)) => return Err(self.cannot_convert(from, to, position)),
            (Type::Pointer(_), _) if to.is_integer() => {}
            (_, Type::Pointer(_)) if from.is_integer() => {}
            _ => return self.assigned(value, to),
        }
        Ok(self.convert(value, to))
    }

    /// Converts a value, which the caller has checked it may.
    pub(super) fn convert(&mut self, mut value: ExprId, to: Type) -> ExprId {
        if self.ty(value) == to {
            return value;
        }
        if let Type::Vector(element, _) = to {
            value = self.convert(value, Type::Scalar(element));
        }
        self.node(ExprKind::Convert(value), to, self.position(value))
    }

    pub(super) fn promoted(&mut self, value: ExprId) -> ExprId {
        match self.ty(value) {
            Type::Scalar(scalar) => self.convert(value, Type::Scalar(scalar.promoted())),
            _ => value,
        }
    }

    /// The type that the usual arithmetic conversions give two values, if they have one.
    pub(super) fn common_type(&self, left: ExprId, right: ExprId) -> Option<Type> {
        // A scalar may not outrank the vector's elements. Other compilers let a constant do so, as in `bytes + 1`.
        let widens = |value: ExprId, scalar: Scalar, element: Scalar| match (scalar.is_float(), element.is_float()) {
            (false, true) => true,
            (true, false) => false,
            _ => scalar.bytes() <= element.bytes() || self.program.bits(value).is_some(),
        };
        match (self.ty(left), self.ty(right)) {
            (Type::Scalar(a), Type::Scalar(b)) => Some(Type::Scalar(a.max(b).promoted())),
            (Type::Scalar(scalar), vector @ Type::Vector(element, _)) => {
                widens(left, scalar, element).then_some(vector)
            }
            (vector @ Type::Vector(element, _), Type::Scalar(scalar)) => {
                widens(right, scalar, element).then_some(vector)
            }
            (a, b) => (a == b && a.is_vector()).then_some(a),
        }
    }

    /// The pointer type that two values can both take, if they have one.
    pub(super) fn common_pointer(&mut self, left: ExprId, right: ExprId) -> Option<Type> {
        let (a, b) = (self.ty(left), self.ty(right));
        match (self.program.types.pointee(a), self.program.types.pointee(b)) {
            (Some(_), _) if self.is_null(right) => Some(a),
            (_, Some(_)) if self.is_null(left) => Some(b),
            (Some(first), Some(second)) => {
                let (outer, inner) = match (self.encloses(a, b), self.encloses(b, a)) {
                    (true, _) => (first, second),
                    (_, true) => (second, first),
                    _ => return self.generic_pointer_to_both(first, second),
                };
                Some(self.pointer_to_either(outer, inner))
            }
            _ => None,
        }
    }

    fn generic_pointer_to_both(&mut self, mut first: Qualified, second: Qualified) -> Option<Type> {
        let is_constant = [first, second].iter().any(|pointee| pointee.qualifiers.space() == AddressSpace::Constant);
        first.qualifiers.space = Some(AddressSpace::Generic);
        (self.context.options.has_generic_space() && !is_constant).then(|| self.pointer_to_either(first, second))
    }

    fn pointer_to_either(&mut self, outer: Qualified, inner: Qualified) -> Type {
        let ty = if outer.ty == inner.ty { outer.ty } else { Type::Void };
        let pointee = Qualified { ty, qualifiers: outer.qualifiers.union(inner.qualifiers) };
        self.program.types.pointer_to(pointee, AddressSpace::Generic)
    }

    /// Whether the address space of the pointer type `outer` holds that of `inner`.
    pub(super) fn encloses(&self, outer: Type, inner: Type) -> bool {
        let space = |ty| self.program.types.pointee(ty).map(|pointee| pointee.qualifiers.space());
        match (space(outer), space(inner)) {
            (Some(AddressSpace::Generic), Some(inner)) => inner != AddressSpace::Constant,
            (outer, inner) => outer.is_some() && outer == inner,
        }
    }

    /// Whether a value is `0` or `NULL`, which belong to every address space.
    pub(super) fn is_null(&self, value: ExprId) -> bool {
        let is_plain_void =
            |pointee: Qualified| pointee.ty == Type::Void && pointee.qualifiers.space() == self.default_pointee_space();
        let ty = self.ty(value);
        (ty.is_integer() || self.program.types.pointee(ty).is_some_and(is_plain_void))
            && self.program.bits(value) == Some(0)
    }

    /// A sampler is made from its bits, and an event from 0.
    pub(super) fn converts_to_opaque(&self, value: ExprId, to: Type) -> bool {
        (to == Type::SAMPLER && self.ty(value).is_integer()) || (to == Type::EVENT && self.is_null(value))
    }

    fn check_pointer_assignment(&mut self, from: Type, to: Type, position: Position) -> Result<()> {
        let pointees = self.program.types.pointee(from).zip(self.program.types.pointee(to));
        let Some((source, target)) = pointees.filter(|_| self.encloses(to, from)) else {
            return Err(self.cannot_convert(from, to, position));
        };
        let differs = source.ty != target.ty && source.ty != Type::Void && target.ty != Type::Void;
        if differs || (source.qualifiers.is_const && !target.qualifiers.is_read_only()) {
            let message = format!("`{}` is used as `{}`", self.describe(from), self.describe(to));
            self.context.warn(position, message, "add a cast if that is meant");
        }
        Ok(())
    }

    fn cannot_convert(&self, from: Type, to: Type, position: Position) -> Fault {
        let target = self.describe(to);
        let help = match (from, to, self.program.types.pointee(from)) {
            (Type::Vector(_, a), Type::Vector(_, b), _) if a == b => {
                format!("use `convert_{target}` to keep the values, or `as_{target}` to keep the bits")
            }
            (Type::Vector(..), Type::Vector(..) | Type::Scalar(_), _) => {
                "pick components, as in `v.x` or `v.xy`".into()
            }
            (_, Type::Pointer(_), Some(pointee)) => {
                let space = space_name(pointee.qualifiers.space());
                let could_be_generic = self.default_pointee_space() == AddressSpace::Private
                    && self.program.types.pointee(to).is_some_and(|to| to.qualifiers.space() == AddressSpace::Private)
                    && pointee.qualifiers.space() != AddressSpace::Constant;
                let other_way = if could_be_generic { ", or build with `-cl-std=CL2.0`" } else { "" };
                format!("a pointer keeps its address space; declare the other one `{space}` too{other_way}")
            }
            (Type::Pointer(_), Type::Scalar(_), _) => "read through the pointer with `*` or `[]`".into(),
            (Type::Scalar(_), Type::Pointer(_), _) => "take an address with `&`".into(),
            _ => format!("give a value of type `{target}`"),
        };
        Fault::new(position, format!("cannot convert `{}` to `{target}`", self.describe(from)), help)
    }
}
