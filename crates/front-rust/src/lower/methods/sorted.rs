//! Sorts slices, and searches sorted ones.

use lanewright_ir::{self as ir, IntCondition::*, Op, Value};

use super::{Found, Lowered, Lowerer, Place, Typed};
use crate::Type;
use crate::tree::Operator;

impl Lowerer {
    pub(super) fn sorted_method(&mut self, name: &str, slice: &Place, length: Value, arguments: &[Typed]) -> Found {
        Ok(Some(match (name, arguments) {
            ("sort" | "sort_unstable", []) => {
                self.sort(slice, length, |this, a, b| this.compare_places(Operator::Gt, a, b))?
            }
            ("sort_by" | "sort_unstable_by", [compare]) => self.sort(slice, length, |this, a, b| {
                let references = vec![this.borrow(a), this.borrow(b)];
                this.is_greater_by(&compare.ty, references)
            })?,
            ("sort_by_key" | "sort_unstable_by_key", [key]) => self.sort(slice, length, |this, a, b| {
                let (a, b) = (this.key_of(&key.ty, a)?, this.key_of(&key.ty, b)?);
                this.compare_places(Operator::Gt, &a, &b)
            })?,
            ("partition_point", [test]) => Typed::usize(self.bisect(slice, length, |this, element| {
                let reference = this.borrow(element);
                Ok(this.call_closure(&test.ty, vec![reference])?.first())
            })?),
            ("binary_search", [wanted]) => self.binary_search(slice, length, wanted)?,
            _ => return Ok(None),
        }))
    }

    /// Whether a closure that gives an `Ordering` gives `Greater`.
    pub(super) fn is_greater_by(&mut self, compare: &Type, references: Vec<Typed>) -> Lowered<Value> {
        let ordering = self.call_closure(compare, references)?;
        Ok(self.icmp_with(Eq, ordering.first(), 2))
    }

    /// What a closure gives for a reference to this.
    pub(super) fn key_of(&mut self, key: &Type, place: &Place) -> Lowered<Place> {
        let reference = self.borrow(place);
        self.call_closure(key, vec![reference]).map(|key| self.keep("", &key))
    }

    /// By insertion, which is stable, needs no memory and suits the few elements that a work-item has.
    fn sort(
        &mut self,
        slice: &Place,
        length: Value,
        is_greater: impl FnOnce(&mut Self, &Place, &Place) -> Lowered<Value>,
    ) -> Lowered<Typed> {
        self.count_up(length, |this, newest| {
            let settled = this.new_block();
            this.count_up(newest, |this, moves| {
                let index = this.binary(Op::Sub, newest, moves);
                let before = this.binary_with(Op::Sub, index, 1);
                let (a, b) = (this.element(slice, before), this.element(slice, index));
                let is_misplaced = is_greater(this, &a, &b)?;
                this.require(is_misplaced, settled);
                this.swap(&a, &b);
                Ok(())
            })?;
            this.enter(settled);
            Ok(())
        })?;
        Ok(Typed::unit())
    }

    /// The number of elements at the front for which a test holds.
    fn bisect(
        &mut self,
        slice: &Place,
        length: Value,
        holds: impl FnOnce(&mut Self, &Place) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let (header, done, zero) = (self.new_block(), self.new_block(), self.size(0));
        let [low, high] = [(); 2].map(|()| self.body.function.add_param(header, ir::Type::I64));
        self.builder().jump(header, &[zero, length]);
        self.body.block = header;
        let is_open = self.icmp(UnsignedLt, low, high);
        self.require(is_open, done);
        let middle = self.midpoint(low, high, false);
        let (element, after) = (self.element(slice, middle), self.binary_with(Op::Add, middle, 1));
        let is_before = holds(self, &element)?;
        let next = [self.select(is_before, after, low), self.select(is_before, high, middle)];
        self.builder().jump(header, &next);
        self.body.block = done;
        Ok(low)
    }

    /// Of several that match, it finds the last.
    fn binary_search(&mut self, slice: &Place, length: Value, wanted: &Typed) -> Lowered<Typed> {
        let (wanted, ty) = (self.deref(wanted)?, Type::result(Type::USIZE, Type::USIZE));
        let end = self.bisect(slice, length, |this, element| this.compare_places(Operator::Le, element, &wanted))?;
        let found = |this: &mut Self, absent| {
            let (has_any, last) = (this.icmp_with(Ne, end, 0), this.binary_with(Op::Sub, end, 1));
            this.require(has_any, absent);
            let element = this.element(slice, last);
            this.require_equal(&element, &wanted, absent)?;
            Ok(this.variant(&ty, 0, &Typed::usize(last)))
        };
        self.either(found, |this| Ok(this.variant(&ty, 1, &Typed::usize(end))))
    }
}
