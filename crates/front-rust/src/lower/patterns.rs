//! Tests a place against a pattern, and binds the pattern's variables.

use lanewright_ir::{Block, IntCondition, Op, Value};

use super::{Lowered, Lowerer, Place, Typed};
use crate::Type;
use crate::tree::{Bound, Operator, Pattern, Variable};

impl Pattern {
    /// Whether it has a `ref`, and so needs the scrutinee's own place.
    pub(super) fn borrows(&self) -> bool {
        matches!(self, Pattern::Bind { is_reference: true, .. }) || self.children().into_iter().any(Pattern::borrows)
    }

    fn children(&self) -> Vec<&'static Pattern> {
        match *self {
            Pattern::Any | Pattern::Equal(_) | Pattern::Range { .. } => Vec::new(),
            Pattern::Bind { inner, .. } | Pattern::Deref(inner) => vec![inner],
            Pattern::Record { fields, after, .. } => fields.iter().map(|field| &field.1).chain(after).collect(),
            Pattern::Elements { before, rest, after } => before.iter().chain(rest).chain(after).collect(),
            Pattern::Or(alternatives) => alternatives.iter().collect(),
        }
    }
}

/// How a match goes on.
#[derive(Clone, Copy)]
struct Mode {
    /// Where to go if the pattern does not match. There is none if it must.
    otherwise: Option<Block>,
    /// A reference has been followed without a `&` in the pattern, so variables are bound by reference.
    is_behind_reference: bool,
}

impl Lowerer {
    pub(super) fn bind_pattern(&mut self, pattern: &'static Pattern, value: &Typed) -> Lowered<()> {
        if let Pattern::Bind { variable, is_reference: false, inner: Pattern::Any } = *pattern {
            self.frames[self.frame].variables[variable] = Some(self.keep(self.variable_name(variable), value));
            return Ok(());
        }
        let place = self.keep("", value);
        self.match_pattern(pattern, &place, None)
    }

    /// Goes on where the pattern matches.
    pub(super) fn match_pattern(
        &mut self,
        pattern: &'static Pattern,
        place: &Place,
        otherwise: Option<Block>,
    ) -> Lowered<()> {
        self.pattern(pattern, place, Mode { otherwise, is_behind_reference: false })
    }

    /// For a `let` with no value. Where the type is not written, the first assignment gives it.
    pub(super) fn declare(&mut self, pattern: &'static Pattern, ty: Option<Type>) {
        if let Pattern::Bind { variable, .. } = *pattern {
            self.frames[self.frame].variables[variable] = ty.map(|ty| self.temporary(self.variable_name(variable), ty));
        }
        pattern.children().into_iter().for_each(|child| self.declare(child, None));
    }

    /// The alternatives of a pattern bind the same variable, so it keeps its slot.
    pub(super) fn bind(&mut self, variable: Variable, value: &Typed) {
        let place = self.frames[self.frame].variables[variable].take().filter(|place| place.ty == value.ty);
        let place = place.unwrap_or_else(|| self.temporary(self.variable_name(variable), value.ty.clone()));
        self.store(&place, value);
        self.frames[self.frame].variables[variable] = Some(place);
    }

    fn pattern(&mut self, pattern: &'static Pattern, place: &Place, mut mode: Mode) -> Lowered<()> {
        let place = match *pattern {
            Pattern::Any => return Ok(()),
            Pattern::Bind { variable, is_reference, inner } => {
                self.pattern(inner, place, mode)?;
                let value =
                    if is_reference || mode.is_behind_reference { self.borrow(place) } else { self.load(place) };
                self.bind(variable, &value);
                return Ok(());
            }
            Pattern::Deref(inner) => {
                let target = self.peel_to(place.clone(), place.ty.depth().saturating_sub(1))?;
                return self.pattern(inner, &target, Mode { is_behind_reference: false, ..mode });
            }
            Pattern::Or(alternatives) => {
                let attempt = |this: &mut Self, it, otherwise| this.pattern(it, place, Mode { otherwise, ..mode });
                return self.any_of(alternatives, mode.otherwise, attempt);
            }
            _ => {
                mode.is_behind_reference |= place.ty.depth() > 0;
                self.peel(place.clone())?
            }
        };
        match (pattern, mode.otherwise) {
            (&Pattern::Record { name, fields, after }, _) => self.record(name, fields, after, place, mode),
            (&Pattern::Elements { before, rest, after }, _) => self.elements(before, rest, after, &place, mode),
            (&Pattern::Equal(bound), Some(otherwise)) => self.bounded(Operator::Eq, &place, bound, otherwise),
            (&Pattern::Range { start, end, is_inclusive }, Some(otherwise)) => {
                start.map(|start| self.bounded(Operator::Ge, &place, start, otherwise)).transpose()?;
                let below = if is_inclusive { Operator::Le } else { Operator::Lt };
                end.map_or(Ok(()), |end| self.bounded(below, &place, end, otherwise))
            }
            _ => Ok(()),
        }
    }

    /// Goes on after the first alternative whose `attempt` does not leave for the block that it is given.
    pub(super) fn any_of(
        &mut self,
        alternatives: &'static [Pattern],
        otherwise: Option<Block>,
        mut attempt: impl FnMut(&mut Self, &'static Pattern, Option<Block>) -> Lowered<()>,
    ) -> Lowered<()> {
        let mut join = self.join();
        for (index, alternative) in alternatives.iter().enumerate() {
            let next = self.new_block();
            let outcome =
                attempt(self, alternative, if index + 1 < alternatives.len() { Some(next) } else { otherwise });
            self.arrive(&mut join, outcome.map(|()| Typed::unit()))?;
            self.body.block = next;
        }
        self.finish(join).map(drop)
    }

    fn bounded(&mut self, operator: Operator, place: &Place, bound: Bound, otherwise: Block) -> Lowered<()> {
        let bound = match bound {
            Bound::Literal(literal) => self.literal(literal, place.ty.clone())?,
            Bound::Constant(probe) => self.constant(probe)?,
        };
        let bound = self.keep("", &bound);
        let holds = self.compare_places(operator, place, &bound)?;
        self.require(holds, otherwise);
        Ok(())
    }

    pub(super) fn is_variant(&mut self, place: &Place, index: usize) -> Value {
        let tag = self.field(place, 0);
        let tag = self.load(&tag).first();
        self.icmp_with(IntCondition::Eq, tag, index as i128)
    }

    fn record(
        &mut self,
        name: &str,
        fields: &'static [(&str, Pattern)],
        after: &'static [Pattern],
        mut place: Place,
        mode: Mode,
    ) -> Lowered<()> {
        if place.ty.is_enum() {
            let index = self.variant_index(&place.ty, name)?;
            if let Some(otherwise) = mode.otherwise {
                let is_this = self.is_variant(&place, index);
                self.require(is_this, otherwise);
            }
            place = self.field(&place, index + 1);
        }
        let count = place.ty.fields().len();
        if place.ty.kind().is_none() {
            return Err(self.error(format!("`{name}` is not a variant; give a constant a name in capitals")));
        }
        let named = fields.iter().map(|(name, pattern)| (place.ty.field_index(name), pattern));
        let last = after.iter().enumerate().map(|(at, pattern)| ((count + at).checked_sub(after.len()), pattern));
        for (index, pattern) in named.chain(last) {
            let field = self.field(&place, index.ok_or_else(|| self.error(format!("`{}` lacks a field", place.ty)))?);
            self.pattern(pattern, &field, mode)?;
        }
        Ok(())
    }

    fn elements(
        &mut self,
        before: &'static [Pattern],
        rest: Option<&'static Pattern>,
        after: &'static [Pattern],
        place: &Place,
        mode: Mode,
    ) -> Lowered<()> {
        let length = place.length.ok_or_else(|| self.error(format!("`{}` has no elements", place.ty)))?;
        let named = (before.len() + after.len()) as i128;
        if let Some(otherwise) = mode.otherwise {
            let fits =
                self.icmp_with(if rest.is_some() { IntCondition::UnsignedGe } else { IntCondition::Eq }, length, named);
            self.require(fits, otherwise);
        }
        let zero = self.size(0);
        let tail = self.binary_with(Op::Sub, length, after.len() as i128);
        for (patterns, start) in [(before, zero), (after, tail)] {
            for (pattern, offset) in patterns.iter().zip(0..) {
                let index = self.binary_with(Op::Add, start, offset);
                let element = self.element(place, index);
                self.pattern(pattern, &element, mode)?;
            }
        }
        let Some(rest) = rest else { return Ok(()) };
        let (start, count) = (self.size(before.len() as u64), self.binary_with(Op::Sub, length, named));
        let mut middle = self.sub_slice(place, start, count);
        if let Type::Array(element, length) = &place.ty {
            middle.ty = Type::Array(element.clone(), length - named as u64);
        }
        self.pattern(rest, &middle, mode)
    }
}
