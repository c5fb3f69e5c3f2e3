//! Blocks, branches and loops.

use lanewright_ir::{Block, IntCondition, Value};

use super::places::Purpose;
use super::{Lowered, Lowerer, Place, Stop, Typed, reached};
use crate::tree::{Arm, Child, Expr, Kind, Label, Pattern, Statement, Unroll};

/// Where several paths meet, each with a value.
pub(super) struct Join {
    block: Block,
    /// Present once a path has arrived.
    place: Option<Place>,
}

pub(super) struct Target {
    label: Label,
    header: Block,
    end: Join,
}

impl Lowerer {
    pub(super) fn join(&mut self) -> Join {
        Join { block: self.new_block(), place: None }
    }

    /// Ends the current path at the join, unless it has ended already.
    pub(super) fn arrive(&mut self, join: &mut Join, value: Lowered<Typed>) -> Lowered<()> {
        let Some(value) = reached(value)? else { return Ok(()) };
        let place = join.place.get_or_insert_with(|| self.temporary("", value.ty.clone()));
        let value = self.coerce(value, &place.ty)?;
        place.ty = value.ty.clone();
        self.store(place, &value);
        self.jump(join.block);
        Ok(())
    }

    /// Goes on after the join.
    pub(super) fn finish(&mut self, join: Join) -> Lowered<Typed> {
        let place = join.place.ok_or(Stop::Diverged)?;
        self.body.block = join.block;
        Ok(self.load(&place))
    }

    /// The value of `then`, or that of `otherwise` if `then` leaves for the block that it is given.
    pub(super) fn either(
        &mut self,
        then: impl FnOnce(&mut Self, Block) -> Lowered<Typed>,
        otherwise: impl FnOnce(&mut Self) -> Lowered<Typed>,
    ) -> Lowered<Typed> {
        let (mut join, second) = (self.join(), self.new_block());
        let value = then(self, second);
        self.arrive(&mut join, value)?;
        self.body.block = second;
        let value = otherwise(self);
        self.arrive(&mut join, value)?;
        self.finish(join)
    }

    /// Whether `work` gets to its end without leaving for the block that it is given.
    pub(super) fn test(&mut self, work: impl FnOnce(&mut Self, Block) -> Lowered<()>) -> Lowered<Value> {
        let holds = |this: &mut Self, fails| work(this, fails).map(|()| Typed::bool(this.truth(true)));
        Ok(self.either(holds, |this| Ok(Typed::bool(this.truth(false))))?.first())
    }

    pub(super) fn condition_value(&mut self, expr: &'static Expr) -> Lowered<Typed> {
        self.test(|this, otherwise| this.condition(expr, otherwise)).map(Typed::bool)
    }

    /// Goes on where the condition holds.
    fn condition(&mut self, expr: &'static Expr, otherwise: Block) -> Lowered<()> {
        self.at(expr.0, |this| match expr.1 {
            Kind::And(left, right) => this.condition(left, otherwise).and_then(|()| this.condition(right, otherwise)),
            Kind::Or(left, right) => {
                let first = |this: &mut Self, second| this.condition(left, second).map(|()| Typed::unit());
                this.either(first, |this| this.condition(right, otherwise).map(|()| Typed::unit())).map(drop)
            }
            Kind::Let(pattern, scrutinee) => {
                let place = this.scrutinee(scrutinee)?;
                this.match_pattern(pattern, &place, Some(otherwise))
            }
            _ => {
                let value = this.value(expr)?;
                this.require(value.first(), otherwise);
                Ok(())
            }
        })
    }

    fn scrutinee(&mut self, expr: &'static Expr) -> Lowered<Place> {
        self.place(expr, Purpose::Borrow)
    }

    pub(super) fn if_else(&mut self, condition: Child, then: Child, otherwise: Option<Child>) -> Lowered<Typed> {
        let then = |this: &mut Self, second| this.condition(condition, second).and_then(|()| this.value(then));
        self.either(then, |this| this.value_or_unit(otherwise))
    }

    pub(super) fn match_arms(&mut self, scrutinee: Child, arms: &'static [Arm]) -> Lowered<Typed> {
        let (place, mut join) = (self.scrutinee(scrutinee)?, self.join());
        for (index, arm) in arms.iter().enumerate() {
            let next = self.new_block();
            let matched = match &arm.guard {
                // rustc has proved that what no earlier arm took matches the last.
                None => self.match_pattern(&arm.pattern, &place, (index + 1 < arms.len()).then_some(next)),
                Some(guard) => self.guarded(&arm.pattern, &place, guard, next),
            };
            let value = matched.and_then(|()| self.value(&arm.body));
            self.arrive(&mut join, value)?;
            self.body.block = next;
        }
        self.finish(join)
    }

    /// The guard is tried for each alternative that matches.
    fn guarded(&mut self, pattern: &'static Pattern, place: &Place, guard: Child, next: Block) -> Lowered<()> {
        let alternatives = if let Pattern::Or(all) = pattern { *all } else { std::slice::from_ref(pattern) };
        self.any_of(alternatives, Some(next), |this, alternative, fails| {
            this.match_pattern(alternative, place, fails)?;
            this.condition(guard, fails.unwrap_or(next))
        })
    }

    pub(super) fn block(
        &mut self,
        label: Option<Label>,
        statements: &'static [Statement],
        tail: Option<Child>,
    ) -> Lowered<Typed> {
        let contents = |this: &mut Self| {
            statements.iter().try_for_each(|statement| this.statement(statement))?;
            this.value_or_unit(tail)
        };
        let Some(label) = label else { return contents(self) };
        let end = self.join();
        self.within(Target { label, header: self.body.block, end }, contents)
    }

    fn statement(&mut self, statement: &'static Statement) -> Lowered<()> {
        let (pattern, ty, value, otherwise) = match statement {
            Statement::Expr(expr) => return self.value(expr).map(drop),
            Statement::Let { pattern, ty, value, otherwise } => (pattern, ty, value, otherwise),
        };
        let ty = ty.and_then(|probe| self.type_if_known(probe));
        let Some(expr) = value else {
            self.declare(pattern, ty);
            return Ok(());
        };
        self.at(expr.0, |this| {
            if let Some(otherwise) = otherwise {
                let (place, fails) = (this.scrutinee(expr)?, this.new_block());
                let matched = this.match_pattern(pattern, &place, Some(fails));
                let rest = std::mem::replace(&mut this.body.block, fails);
                reached(this.value(otherwise))?;
                this.body.block = rest;
                return matched;
            }
            if pattern.borrows() {
                let place = this.scrutinee(expr)?;
                return this.match_pattern(pattern, &place, None);
            }
            let mut value = this.value(expr)?;
            if let Some(ty) = &ty {
                value = this.coerce(value, ty)?;
            }
            this.bind_pattern(pattern, &value)
        })
    }

    /// Lowers a loop or a labelled block, and goes on after it.
    fn within(&mut self, target: Target, contents: impl FnOnce(&mut Self) -> Lowered<Typed>) -> Lowered<Typed> {
        self.body.targets.push(target);
        let value = contents(self);
        let mut end = self.body.targets.pop().expect("pushed above").end;
        self.arrive(&mut end, value)?;
        self.finish(end)
    }

    fn start_loop(&mut self, label: Label, unroll: Unroll) -> Target {
        let header = self.new_block();
        self.body.function[header].unroll = unroll;
        self.enter(header);
        Target { label, header, end: self.join() }
    }

    pub(super) fn endless_loop(&mut self, label: Label, unroll: Unroll, body: Child) -> Lowered<Typed> {
        let target = self.start_loop(label, unroll);
        self.within(target, |this| this.value(body).and_then(|_| this.continue_at(label)))
    }

    pub(super) fn for_loop(
        &mut self,
        label: Label,
        unroll: Unroll,
        pattern: &'static Pattern,
        source: Child,
        body: Child,
    ) -> Lowered<Typed> {
        let source = self.value(source)?;
        if let (Unroll::Fully, true) = (unroll, self.frames[self.frame].definition.function.is_library)
            && let [Some(start), Some(end)] = source.leaves.iter().map(|&it| self.known(it)).collect::<Vec<_>>()[..]
        {
            return self.over_axes(start..end, pattern, body);
        }
        let iterator = self.iterator_of(source)?;
        let (iterator, done) = (self.keep("", &iterator), self.new_block());
        let target = self.start_loop(label, unroll);
        self.within(target, |this| {
            let trip = this.next(&iterator, done).and_then(|item| this.bind_pattern(pattern, &item));
            reached(trip.and_then(|()| this.value(body)).and_then(|_| this.continue_at(label)))?;
            this.body.block = done;
            Ok(Typed::unit())
        })
    }

    /// Writes out a library function's loop over the axes of a view, so that its extents are registers at every level.
    fn over_axes(&mut self, axes: std::ops::Range<u64>, pattern: &'static Pattern, body: Child) -> Lowered<Typed> {
        for axis in axes {
            let axis = self.size(axis);
            self.bind_pattern(pattern, &Typed::usize(axis))?;
            if let Pattern::Bind { variable, .. } = *pattern {
                self.body
                    .counters
                    .extend(self.frames[self.frame].variables[variable].as_ref().map(|it| (it.pointer, axis)));
            }
            self.value(body)?;
        }
        Ok(Typed::unit())
    }

    fn target(&self, label: Label) -> Lowered<usize> {
        let index = self.body.targets.iter().rposition(|target| target.label == label);
        index.ok_or_else(|| self.error("this is outside its loop"))
    }

    pub(super) fn break_to(&mut self, label: Label, value: Option<Child>) -> Lowered<Typed> {
        let (value, index) = (self.value_or_unit(value), self.target(label)?);
        let mut target = self.body.targets.remove(index);
        let outcome = self.arrive(&mut target.end, value);
        self.body.targets.insert(index, target);
        outcome.and(Err(Stop::Diverged))
    }

    pub(super) fn continue_at(&mut self, label: Label) -> Lowered<Typed> {
        Err(self.jump(self.body.targets[self.target(label)?].header))
    }

    /// Lowers the body of a function or a closure, and goes on after it.
    pub(super) fn returning(&mut self, contents: impl FnOnce(&mut Self) -> Lowered<Typed>) -> Lowered<Typed> {
        let join = self.join();
        self.body.returns.push(join);
        let value = contents(self);
        let mut join = self.body.returns.pop().expect("pushed above");
        if join.place.is_none() {
            return value;
        }
        self.arrive(&mut join, value)?;
        self.finish(join)
    }

    pub(super) fn return_value(&mut self, value: Typed) -> Lowered<Typed> {
        let mut join = self.body.returns.pop().ok_or_else(|| self.error("this is outside a function"))?;
        let outcome = self.arrive(&mut join, Ok(value));
        self.body.returns.push(join);
        outcome.and(Err(Stop::Diverged))
    }

    /// `operand?`, in a function or closure whose result has the type `returned`.
    pub(super) fn try_operator(&mut self, operand: Child, returned: &crate::Type) -> Lowered<Typed> {
        let value = self.value(operand)?;
        let (good, bad) = self.outcomes(&value.ty)?;
        let has_failed = self.icmp_with(IntCondition::Eq, value.first(), bad as i128);
        self.when(has_failed, |this| {
            let reason = value.field(bad + 1);
            if !returned.is_enum() || returned.fields()[bad + 1].ty != reason.ty {
                return Err(this.error("in a kernel, `?` cannot convert an error; use `map_err` first"));
            }
            let result = this.variant(returned, bad as u32, &reason);
            this.return_value(result).map(drop)
        })?;
        Ok(value.field(good + 1).field(0))
    }
}
