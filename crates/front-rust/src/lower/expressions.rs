//! The value of each kind of expression.

use lanewright_ir::Op;

use super::places::Purpose;
use super::{Lowered, Lowerer, Typed};
use crate::tree::{Child, Expr, Kind, Literal, Probe};
use crate::{Scalar, Type};

/// The most bytes that a private array may have.
const MAX_ARRAY_BYTES: u64 = 16 << 20;

impl Lowerer {
    pub(super) fn value(&mut self, expr: &'static Expr) -> Lowered<Typed> {
        self.at(expr.0, |this| this.value_here(expr))
    }

    pub(super) fn values(&mut self, exprs: &'static [Expr]) -> Lowered<Vec<Typed>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub(super) fn value_or_unit(&mut self, expr: Option<Child>) -> Lowered<Typed> {
        expr.map_or(Ok(Typed::unit()), |expr| self.value(expr))
    }

    fn value_here(&mut self, expr: &'static Expr) -> Lowered<Typed> {
        match expr.1 {
            Kind::Literal(literal, probe) => self.literal(literal, self.ty(probe)?),
            Kind::CastLiteral(literal, probe) => self.literal(literal, type_before_cast(literal, self.ty(probe)?)),
            Kind::Constant(probe) => self.constant(probe),
            Kind::Text(_) | Kind::Ignored => Ok(Typed::unit()),
            Kind::Variable(_) | Kind::Deref(_) | Kind::Field(..) | Kind::Index { .. } => {
                let place = self.place(expr, Purpose::Read)?;
                Ok(self.load(&place))
            }
            Kind::Borrow { operand, is_mutable } => {
                let place = self.place(operand, if is_mutable { Purpose::Mutate } else { Purpose::Borrow })?;
                Ok(self.borrow(&place))
            }

            Kind::Negate(operand, probe) => self.prefix_operator(operand, probe, true),
            Kind::Not(operand, probe) => self.prefix_operator(operand, probe, false),
            Kind::Binary(operator, left, right, probe) => self.infix_operator(operator, left, right, probe),
            Kind::Update(operator, left, right, probe) => self.update(operator, left, right, probe),
            Kind::And(..) | Kind::Or(..) | Kind::Let(..) => self.condition_value(expr),
            Kind::Assign(left, right) => {
                let value = self.value(right)?;
                self.assign_to(left, value).map(|()| Typed::unit())
            }
            Kind::Cast(operand, probe) => {
                let value = self.value(operand)?;
                self.cast(value, &self.ty(probe)?)
            }

            Kind::Tuple(fields) => Ok(Typed::tuple(&self.values(fields)?)),
            Kind::Array(elements, probe) => {
                let elements = self.values(elements)?;
                self.array(self.ty(probe)?, elements)
            }
            Kind::Repeat(element, probe) => self.repeat(element, probe),
            Kind::Construct { name, fields, rest, ty } => self.construct(name, fields, rest, self.ty(ty)?),
            Kind::Range { start, end, is_inclusive } => {
                let [start, end] = [start, end].map(|bound| bound.map(|bound| self.value(bound)).transpose());
                Ok(self.range(start?, end?, is_inclusive))
            }

            Kind::Block { label, statements, tail } => self.block(label, statements, tail),
            Kind::If(condition, then, otherwise) => self.if_else(condition, then, otherwise),
            Kind::Match(scrutinee, arms) => self.match_arms(scrutinee, arms),
            Kind::Loop { label, unroll, body } => self.endless_loop(label, unroll, body),
            Kind::For { label, unroll, pattern, source, body } => self.for_loop(label, unroll, pattern, source, body),
            Kind::Break(label, value) => self.break_to(label, value),
            Kind::Continue(label) => self.continue_at(label),
            Kind::Return(value) => {
                let value = self.value_or_unit(value)?;
                self.return_value(value)
            }
            Kind::Try(operand, returned) => self.try_operator(operand, &self.ty(returned)?),

            Kind::Call(call) => self.call(call),
            Kind::Closure(closure) => Ok(self.closure(closure)),
            Kind::CallClosure(callee, arguments) => {
                let (callee, arguments) = (self.value(callee)?, self.values(arguments)?);
                self.call_closure(&callee.ty, arguments)
            }
            Kind::Intrinsic(name, arguments, probe) => {
                let arguments = self.values(arguments)?;
                self.intrinsic(name, &arguments, self.ty(probe)?)
            }
            Kind::Print(pieces, arguments) => self.print(pieces, arguments),
            Kind::Fail(message) => Err(self.fail(message)),
        }
    }

    fn assign_to(&mut self, target: &'static Expr, value: Typed) -> Lowered<()> {
        match target.1 {
            Kind::Ignored => Ok(()),
            Kind::Tuple(targets) => (0..targets.len()).try_for_each(|at| self.assign_to(&targets[at], value.field(at))),
            Kind::Array(targets, _) => {
                let whole = self.keep("", &value);
                targets.iter().zip(0..).try_for_each(|(target, index)| {
                    let index = self.size(index);
                    let element = self.element(&whole, index);
                    let element = self.load(&element);
                    self.assign_to(target, element)
                })
            }
            Kind::Variable(variable) if self.frames[self.frame].variables[variable].is_none() => {
                self.bind(variable, &value);
                Ok(())
            }
            Kind::Variable(_) | Kind::Deref(_) | Kind::Field(..) | Kind::Index { .. } | Kind::Constant(_) => {
                let place = self.place(target, Purpose::Mutate)?;
                self.assign(&place, value)
            }
            _ => Err(self.error("a kernel cannot assign to this; take the value apart with `let` first")),
        }
    }

    pub(super) fn range(&mut self, start: Option<Typed>, end: Option<Typed>, is_inclusive: bool) -> Typed {
        let spent = (is_inclusive && start.is_some()).then(|| Typed::bool(self.truth(false)));
        let [first, last] = [&start, &end].map(|bound| bound.as_ref().map(|bound| bound.ty.clone()));
        let parts: Vec<_> = [start, end, spent].into_iter().flatten().collect();
        Typed::of_parts(Type::range(first, last, is_inclusive), &parts)
    }

    fn array(&mut self, ty: Type, elements: Vec<Typed>) -> Lowered<Typed> {
        self.generate(ty, true, |this, index| Ok(elements[this.known(index).unwrap_or(0) as usize].clone()))
    }

    /// An array with `element` of each index. A large one is filled by a loop, unless it is `written_out`.
    pub(super) fn generate(
        &mut self,
        ty: Type,
        written_out: bool,
        mut element: impl FnMut(&mut Self, lanewright_ir::Value) -> Lowered<Typed>,
    ) -> Lowered<Typed> {
        let Type::Array(element_type, length) = &ty else { return Err(self.error(format!("`{ty}` is not an array"))) };
        self.check_array_size(&ty)?;
        if !ty.is_bulk() {
            let part = |index| {
                let index = self.size(index);
                let part = element(self, index)?;
                self.coerce(part, element_type)
            };
            return Ok(Typed::of_parts(ty.clone(), &(0..*length).map(part).collect::<Lowered<Vec<_>>>()?));
        }
        let whole = self.temporary("", ty.clone());
        let mut fill = |this: &mut Self, index| {
            let (value, place) = (element(this, index)?, this.element(&whole, index));
            this.assign(&place, value)
        };
        if written_out {
            for index in 0..*length {
                let index = self.size(index);
                fill(self, index)?;
            }
        } else {
            let count = self.size(*length);
            self.count_up(count, fill)?;
        }
        Ok(Typed::new(ty, &[whole.pointer]))
    }

    fn check_array_size(&self, ty: &Type) -> Lowered<()> {
        if ty.layout().size > MAX_ARRAY_BYTES {
            return Err(self.error(format!("`{ty}` passes the {} MiB of private memory", MAX_ARRAY_BYTES >> 20)));
        }
        Ok(())
    }

    fn repeat(&mut self, element: &'static Expr, probe: Probe) -> Lowered<Typed> {
        let ty = self.ty(probe)?;
        self.check_array_size(&ty)?;
        let mut innermost = element;
        while let Kind::Repeat(inner, _) = innermost.1 {
            innermost = inner;
        }
        let value = self.value(innermost)?;
        if ty.is_bulk() && value.leaves.iter().all(|&leaf| self.known(leaf) == Some(0)) {
            let (array_type, extents) = self.array_type(&ty);
            let array = self.emit(Op::NewArray, array_type, &extents);
            return Ok(Typed::new(ty, &[self.array_element(array, &[])]));
        }
        self.filled(ty, &value)
    }

    /// An array, perhaps of arrays, with one value everywhere.
    fn filled(&mut self, ty: Type, value: &Typed) -> Lowered<Typed> {
        match ty.element().filter(|_| ty.unify(&value.ty).is_none()).cloned() {
            Some(element) => self.generate(ty, false, |this, _| this.filled(element.clone(), value)),
            None => Ok(value.clone()),
        }
    }

    fn construct(
        &mut self,
        name: &str,
        fields: &'static [(&str, Expr)],
        rest: Option<Child>,
        ty: Type,
    ) -> Lowered<Typed> {
        let index = if ty.is_enum() { Some(self.variant_index(&ty, name)?) } else { None };
        let record = index.map_or(&ty, |index| &ty.fields()[index + 1].ty);
        let mut parts = vec![None; record.fields().len()];
        let mismatch = format!("`{name}` is not a structure or a variant; give a function a name in snake case");
        for (field, expr) in fields {
            let position = record.field_index(field).ok_or_else(|| self.error(&mismatch))?;
            let value = self.value(expr)?;
            parts[position] = Some(self.coerce(value, &record.fields()[position].ty)?);
        }
        let rest = rest.map(|rest| self.value(rest)).transpose()?;
        let parts = parts.into_iter().enumerate().map(|(at, part)| part.or_else(|| Some(rest.as_ref()?.field(at))));
        let parts: Vec<Typed> = parts.collect::<Option<_>>().ok_or_else(|| self.error(&mismatch))?;
        let value = Typed::of_parts(record.clone(), &parts);
        Ok(index.map(|index| self.variant(&ty, index as u32, &value)).unwrap_or(value))
    }

    pub(super) fn variant_index(&self, ty: &Type, name: &str) -> Lowered<usize> {
        let index = ty.fields()[1..].iter().position(|variant| variant.name == name);
        index.ok_or_else(|| self.error(format!("`{name}` is not a variant of `{ty}`; use the variant's own name")))
    }
}

fn type_before_cast(literal: Literal, target: Type) -> Type {
    match (literal, target.scalar()) {
        (Literal::Integer(_), Some(Scalar::Char)) => Type::Scalar(Scalar::Unsigned(8)),
        (Literal::Integer(_), Some(scalar)) if scalar.is_integer() => target,
        (Literal::Float(..), Some(scalar)) if scalar.is_float() => target,
        (Literal::Integer(_), _) => Type::Scalar(Scalar::Signed(32)),
        (Literal::Float(..), _) => Type::Scalar(Scalar::Float(64)),
    }
}
