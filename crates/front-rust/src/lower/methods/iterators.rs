//! Draws items from iterators. Running out is a branch and not an `Option`, so a `for` over a range is a plain loop.

use lanewright_ir::{self as ir, Block, Flags, IntCondition::*, Op, Value};

use super::{Lowered, Lowerer, Place, Typed};
use crate::lower::reached;
use crate::tree::Operator;
use crate::types::{Adaptor, RecordKind};
use crate::{Scalar, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Front,
    Back,
}

impl End {
    fn opposite(self) -> End {
        if self == End::Front { End::Back } else { End::Front }
    }
}

/// The state of a range of integers.
struct Counter {
    scalar: Scalar,
    start: Value,
    /// An endless range has none.
    end: Option<Value>,
    is_inclusive: bool,
    /// The last number has been given, and `start` may have wrapped.
    spent: Option<Value>,
}

impl Lowerer {
    /// Goes on with the next item, or leaves for `done`.
    pub(in crate::lower) fn next(&mut self, iterator: &Place, done: Block) -> Lowered<Typed> {
        self.pull(iterator, End::Front, done)
    }

    pub(super) fn pull(&mut self, iterator: &Place, end: End, done: Block) -> Lowered<Typed> {
        let it = &self.peel(iterator.clone())?;
        let Some(&RecordKind::Iterator(adaptor)) = it.ty.kind() else { return self.count(it, None, None, end, done) };
        let inner = &self.field(it, 0);
        let second = it.ty.fields().get(1).map_or(&it.ty, |field| &field.ty);
        match adaptor {
            Adaptor::References | Adaptor::Values | Adaptor::Chunks | Adaptor::Windows => {
                let index = self.pull(inner, end, done)?.first();
                self.item_at(it, adaptor, index)
            }
            Adaptor::Stepped { is_inclusive } => {
                let step = self.get_field(it, 1);
                self.count(inner, Some(step), Some(is_inclusive), end, done)
            }
            Adaptor::Rev => self.pull(inner, end.opposite(), done),
            Adaptor::Copied => {
                let reference = self.pull(inner, end, done)?;
                self.deref(&reference).map(|place| self.load(&place))
            }
            Adaptor::Map => self.pull(inner, end, done).and_then(|item| self.call_closure(second, vec![item])),
            Adaptor::Filter | Adaptor::FilterMap => {
                let again = self.new_block();
                self.enter(again);
                let item = self.pull(inner, end, done)?;
                if adaptor == Adaptor::Filter {
                    return self.filter(second, item, again);
                }
                self.call_closure(second, vec![item]).and_then(|option| self.unwrap(&option, again))
            }
            Adaptor::TakeWhile => {
                let (has_refused, [yes, no]) = (self.get_field(it, 2), [true, false].map(|holds| self.truth(holds)));
                let goes_on = self.not(has_refused);
                self.require(goes_on, done);
                let item = self.pull(inner, end, done)?;
                self.set_field(it, 2, yes);
                let item = self.filter(second, item, done)?;
                self.set_field(it, 2, no);
                Ok(item)
            }
            Adaptor::Enumerate => {
                let (item, count) = (self.pull(inner, end, done)?, self.get_field(it, 1));
                let index = if end == End::Front {
                    let next = self.increment(count, Scalar::Usize);
                    self.set_field(it, 1, next);
                    count
                } else {
                    let left = self.remaining(inner)?;
                    self.binary(Op::Add, count, left)
                };
                Ok(Typed::tuple(&[Typed::usize(index), item]))
            }
            Adaptor::Zip => {
                let other = &self.field(it, 1);
                if end == End::Back {
                    let shared = self.remaining(it)?;
                    self.trim(inner, shared)?;
                    self.trim(other, shared)?;
                }
                Ok(Typed::tuple(&[self.pull(inner, end, done)?, self.pull(other, end, done)?]))
            }
            Adaptor::Chain => {
                let other = &self.field(it, 1);
                let (first, then) = if end == End::Front { (inner, other) } else { (other, inner) };
                self.either(|this, empty| this.pull(first, end, empty), |this| this.pull(then, end, done))
            }
            Adaptor::Take => {
                let count = self.get_field(it, 1);
                let (is_wanted, fewer) = (self.icmp_with(Ne, count, 0), self.binary_with(Op::Sub, count, 1));
                self.require(is_wanted, done);
                if end == End::Back {
                    self.trim(inner, count)?;
                }
                self.set_field(it, 1, fewer);
                self.pull(inner, end, done)
            }
            Adaptor::Skip | Adaptor::StepBy => self.pull_skipping(it, inner, adaptor, end, done),
        }
    }

    fn pull_skipping(&mut self, it: &Place, inner: &Place, adaptor: Adaptor, end: End, done: Block) -> Lowered<Typed> {
        let last = it.ty.fields().len() - 1;
        let (skipped, one) = (self.get_field(it, last), self.size(1));
        let step = if adaptor == Adaptor::StepBy { self.get_field(it, 1) } else { one };
        if end == End::Front {
            let gap = self.binary(Op::Sub, step, one);
            self.pass_over(inner, end, skipped)?;
            self.set_field(it, last, gap);
        } else {
            let left = self.remaining(inner)?;
            let has_more = self.icmp(UnsignedGt, left, skipped);
            self.require(has_more, done);
            let span = self.binary(Op::Sub, left, skipped);
            let span = self.binary(Op::Sub, span, one);
            let excess = self.binary(Op::URem, span, step);
            self.pass_over(inner, end, excess)?;
        }
        self.pull(inner, end, done)
    }

    fn item_at(&mut self, it: &Place, adaptor: Adaptor, index: Value) -> Lowered<Typed> {
        let source = self.field(it, 1);
        let source = if adaptor == Adaptor::Values { source } else { self.peel(source)? };
        if let Adaptor::References | Adaptor::Values = adaptor {
            let element = self.element(&source, index);
            return Ok(if adaptor == Adaptor::Values { self.load(&element) } else { self.borrow(&element) });
        }
        let size = self.get_field(it, 2);
        if adaptor == Adaptor::Windows {
            return Ok(self.borrow_part(&source, index, size));
        }
        let (start, is_exact) = (self.binary(Op::Mul, index, size), self.get_field(it, 3));
        let left = self.binary(Op::Sub, source.length.unwrap_or(size), start);
        let short = self.binary(Op::UMin, size, left);
        let count = self.select(is_exact, size, short);
        Ok(self.borrow_part(&source, start, count))
    }

    fn counter(&mut self, range: &Place, is_inclusive: Option<bool>) -> Lowered<Counter> {
        let [start, end, spent] =
            ["start", "end", "spent"].map(|name| Some(self.get_field(range, range.ty.field_index(name)?)));
        let scalar = range.ty.fields().first().and_then(|field| field.ty.scalar()).filter(|it| it.is_integer());
        let (Some(scalar), Some(start)) = (scalar, start) else {
            return Err(
                self.error(format!("a kernel cannot iterate over this `{}`; use a range of integers", range.ty))
            );
        };
        Ok(Counter { scalar, start, end, is_inclusive: is_inclusive.unwrap_or(spent.is_some()), spent })
    }

    fn has_more(&mut self, counter: &Counter) -> Value {
        let Some(end) = counter.end else { return self.truth(true) };
        let operator = if counter.is_inclusive { Operator::Le } else { Operator::Lt };
        let is_inside = self.compare(operator, counter.scalar, counter.start, end);
        let Some(spent) = counter.spent else { return is_inside };
        let is_fresh = self.not(spent);
        self.binary(Op::And, is_inside, is_fresh)
    }

    /// Draws from a range.
    fn count(
        &mut self,
        range: &Place,
        step: Option<Value>,
        is_inclusive: Option<bool>,
        from: End,
        done: Block,
    ) -> Lowered<Typed> {
        let counter = self.counter(range, is_inclusive)?;
        let Counter { scalar, start, end, spent, .. } = counter;
        let has_more = self.has_more(&counter);
        self.require(has_more, done);
        let step = step.unwrap_or_else(|| self.like(start, 1));
        let item = match (from, end, spent) {
            (End::Back, Some(end), _) => {
                let mut last = if counter.is_inclusive { end } else { self.binary_with(Op::Sub, end, 1) };
                if self.known(step) != Some(1) {
                    let span = self.binary(Op::Sub, last, start);
                    let excess = self.binary(Op::URem, span, step);
                    last = self.binary(Op::Sub, last, excess);
                }
                let new_end = if counter.is_inclusive { self.binary_with(Op::Sub, last, 1) } else { last };
                self.set_field(range, 1, new_end);
                if counter.is_inclusive {
                    let has_wrapped = self.icmp_with(Eq, last, scalar.limits().0);
                    self.set_field(range, 2, has_wrapped);
                }
                last
            }
            (_, Some(_), None) => {
                let next = self.increment(start, scalar);
                self.set_field(range, 0, next);
                start
            }
            _ => {
                let next = self.binary(Op::Add, start, step);
                self.set_field(range, 0, next);
                if spent.is_some() {
                    let most = self.like(start, scalar.limits().1);
                    let limit = self.binary(Op::Sub, most, step);
                    let has_wrapped = self.compare(Operator::Gt, scalar, start, limit);
                    self.set_field(range, 2, has_wrapped);
                }
                start
            }
        };
        Ok(Typed::new(Type::Scalar(scalar), &[item]))
    }

    /// For a number that is known to be below another.
    fn increment(&mut self, value: Value, scalar: Scalar) -> Value {
        let flags = if scalar.is_signed() { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
        let one = self.like(value, 1);
        self.builder().emit_with(Op::Add, flags, scalar.ir(), &[value, one])
    }

    /// `ExactSizeIterator::len`.
    pub(super) fn remaining(&mut self, iterator: &Place) -> Lowered<Value> {
        let it = &self.peel(iterator.clone())?;
        let Some(&RecordKind::Iterator(adaptor)) = it.ty.kind() else { return self.numbers_left(it, None, None) };
        let inner = &self.field(it, 0);
        if let Adaptor::Stepped { is_inclusive } = adaptor {
            let step = self.get_field(it, 1);
            return self.numbers_left(inner, Some(step), Some(is_inclusive));
        }
        let left = self.remaining(inner)?;
        Ok(match adaptor {
            Adaptor::Zip | Adaptor::Take => {
                let second = self.field(it, 1);
                let other = if adaptor == Adaptor::Zip { self.remaining(&second)? } else { self.load(&second).first() };
                self.binary(Op::UMin, left, other)
            }
            Adaptor::Skip | Adaptor::StepBy => {
                let skipped = self.get_field(it, it.ty.fields().len() - 1);
                let (has_more, span, zero) =
                    (self.icmp(UnsignedGt, left, skipped), self.binary(Op::Sub, left, skipped), self.size(0));
                let step = if adaptor == Adaptor::StepBy { self.get_field(it, 1) } else { self.size(1) };
                let span = self.binary_with(Op::Sub, span, 1);
                let further = self.binary(Op::UDiv, span, step);
                let count = self.binary_with(Op::Add, further, 1);
                self.select(has_more, count, zero)
            }
            Adaptor::Chain | Adaptor::Filter | Adaptor::FilterMap | Adaptor::TakeWhile => {
                return Err(self.error("the length of this iterator is not known"));
            }
            _ => left,
        })
    }

    fn numbers_left(&mut self, range: &Place, step: Option<Value>, is_inclusive: Option<bool>) -> Lowered<Value> {
        let counter = self.counter(range, is_inclusive)?;
        let Some(end) = counter.end else { return Ok(self.size(u64::MAX)) };
        let mut span = self.binary(Op::Sub, end, counter.start);
        span = self.binary_with(Op::Sub, span, (!counter.is_inclusive).into());
        span = step.map_or(span, |step| self.binary(Op::UDiv, span, step));
        span = self.resize(span, ir::Type::I64, false);
        let (has_more, count, zero) = (self.has_more(&counter), self.binary_with(Op::Add, span, 1), self.size(0));
        Ok(self.select(has_more, count, zero))
    }

    /// Drops items from the back until at most `length` are left.
    fn trim(&mut self, iterator: &Place, length: Value) -> Lowered<()> {
        let left = self.remaining(iterator)?;
        let kept = self.binary(Op::UMin, left, length);
        let excess = self.binary(Op::Sub, left, kept);
        self.pass_over(iterator, End::Back, excess)
    }

    /// Drops up to `count` items.
    pub(super) fn pass_over(&mut self, iterator: &Place, end: End, count: Value) -> Lowered<()> {
        let it = &self.peel(iterator.clone())?;
        match it.ty.kind() {
            Some(RecordKind::Range { is_inclusive: false }) => {
                let left = self.remaining(it)?;
                let (index, op) = if end == End::Front { (0, Op::Add) } else { (1, Op::Sub) };
                let (bound, count) = (self.get_field(it, index), self.binary(Op::UMin, count, left));
                let count = self.resize(count, self.type_of(bound), false);
                let bound = self.binary(op, bound, count);
                self.set_field(it, index, bound);
                Ok(())
            }
            Some(&RecordKind::Iterator(
                adaptor @ (Adaptor::References
                | Adaptor::Values
                | Adaptor::Chunks
                | Adaptor::Windows
                | Adaptor::Copied
                | Adaptor::Rev),
            )) => {
                let inner = self.field(it, 0);
                self.pass_over(&inner, if adaptor == Adaptor::Rev { end.opposite() } else { end }, count)
            }
            _ => {
                let done = self.new_block();
                reached(self.count_up(count, |this, _| this.pull(it, end, done).map(drop)))?;
                self.enter(done);
                Ok(())
            }
        }
    }

    fn get_field(&mut self, record: &Place, index: usize) -> Value {
        let field = self.field(record, index);
        self.load(&field).first()
    }

    fn set_field(&mut self, record: &Place, index: usize, value: Value) {
        let field = self.field(record, index);
        self.store(&field, &Typed::new(field.ty.clone(), &[value]));
    }
}
