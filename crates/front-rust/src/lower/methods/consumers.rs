//! The methods of iterators and ranges that give something other than an iterator.

use lanewright_ir::{Block, IntCondition, Op};

use super::iterators::End;
use super::{Found, Lowered, Lowerer, Place, Typed};
use crate::lower::reached;
use crate::tree::Operator;
use crate::types::RecordKind;
use crate::{Scalar, Type};

impl Lowerer {
    pub(super) fn iterator_method(
        &mut self,
        name: &str,
        receiver: &Place,
        arguments: &[Typed],
        result: Option<&Type>,
    ) -> Found {
        let it = &self.peel(receiver.clone())?;
        if let Some(&RecordKind::Range { is_inclusive }) = it.ty.kind()
            && let Some(found) = self.range_method(name, it, is_inclusive, arguments)?
        {
            return Ok(Some(found));
        }
        let zero = Typed::usize(self.size(0));
        Ok(Some(match (name, arguments) {
            ("next", []) => self.optional(|this, done| this.pull(it, End::Front, done))?,
            ("next_back", []) => self.optional(|this, done| this.pull(it, End::Back, done))?,
            ("nth", [index]) => {
                self.pass_over(it, End::Front, index.first())?;
                self.optional(|this, done| this.next(it, done))?
            }
            ("len", []) => Typed::usize(self.remaining(it)?),
            ("by_ref", []) => self.borrow(it),
            ("count", []) => {
                self.fold(it, zero, |this, count, _| Ok(Typed::usize(this.binary_with(Op::Add, count.first(), 1))))?
            }
            ("for_each", [work]) => {
                self.fold(it, Typed::unit(), |this, _, item| this.call_closure(&work.ty, vec![item]))?
            }
            ("fold", [first, step]) => {
                self.fold(it, first.clone(), |this, so_far, item| this.call_closure(&step.ty, vec![so_far, item]))?
            }
            ("sum" | "product", []) => {
                let Some(&Type::Scalar(scalar)) = result else { return Ok(None) };
                self.total(it, scalar, if name == "sum" { Operator::Add } else { Operator::Mul })?
            }
            ("reduce", [step]) => {
                self.reduce(it, |this, so_far, item| this.call_closure(&step.ty, vec![so_far, item]))?
            }
            ("min" | "max", []) => self.reduce(it, |this, so_far, item| this.extreme(&so_far, &item, name == "max"))?,
            ("min_by" | "max_by", [compare]) => self.reduce(it, |this, so_far, item| {
                let references = [&so_far, &item].map(|value| {
                    let place = this.keep("", value);
                    this.borrow(&place)
                });
                let is_greater = this.is_greater_by(&compare.ty, references.into())?;
                let (greater, other) = if name == "max_by" { (&so_far, &item) } else { (&item, &so_far) };
                Ok(this.choose(is_greater, greater, other))
            })?,
            ("min_by_key" | "max_by_key", [key]) => self.extreme_by_key(it, &key.ty, name == "max_by_key")?,
            ("last", []) => self.reduce(it, |_, _, item| Ok(item))?,
            ("find", [test]) => self.search(it, |this, item, again| this.filter(&test.ty, item, again))?,
            ("find_map", [map]) => self.search(it, |this, item, again| {
                this.call_closure(&map.ty, vec![item]).and_then(|option| this.unwrap(&option, again))
            })?,
            ("any" | "all" | "position", [test]) => self.first_position(name, it, test)?,
            _ => {
                // An adaptor of a reference draws from the iterator that this leads to.
                let inner = self.load(receiver);
                return self.adaptor(name, inner, arguments);
            }
        }))
    }

    fn range_method(&mut self, name: &str, range: &Place, is_inclusive: bool, arguments: &[Typed]) -> Found {
        let [start, end] = ["start", "end"].map(|name| Some(self.field(range, range.ty.field_index(name)?)));
        let below = if is_inclusive { Operator::Le } else { Operator::Lt };
        let (mut holds, pairs) = match (name, arguments) {
            ("start", []) => return Ok(start.map(|start| self.borrow(&start))),
            ("end", []) => return Ok(end.map(|end| self.borrow(&end))),
            ("is_empty", []) => (self.truth(true), vec![(below, start, end)]),
            ("contains", [item]) => {
                let item = Some(self.referent(item)?);
                (self.truth(true), vec![(Operator::Le, start, item.clone()), (below, item, end)])
            }
            _ => return Ok(None),
        };
        for (operator, a, b) in pairs {
            if let (Some(a), Some(b)) = (a, b) {
                let is_ordered = self.compare_places(operator, &a, &b)?;
                holds = self.binary(Op::And, holds, is_ordered);
            }
        }
        if let Some(index) = range.ty.field_index("spent") {
            let spent = self.load(range).field(index).first();
            let is_fresh = self.not(spent);
            holds = self.binary(Op::And, holds, is_fresh);
        }
        Ok(Some(Typed::bool(if name == "is_empty" { self.not(holds) } else { holds })))
    }

    fn fold(
        &mut self,
        it: &Place,
        first: Typed,
        step: impl FnOnce(&mut Self, Typed, Typed) -> Lowered<Typed>,
    ) -> Lowered<Typed> {
        let (state, header, done) = (self.temporary("", first.ty.clone()), self.new_block(), self.new_block());
        self.store(&state, &first);
        self.enter(header);
        let trip = self.next(it, done).and_then(|item| {
            let so_far = self.load(&state);
            let next = step(self, so_far, item)?;
            self.assign(&state, next)
        });
        if reached(trip)?.is_some() {
            self.jump(header);
        }
        self.body.block = done;
        Ok(self.load(&state))
    }

    fn reduce(&mut self, it: &Place, step: impl FnOnce(&mut Self, Typed, Typed) -> Lowered<Typed>) -> Lowered<Typed> {
        self.optional(|this, empty| this.next(it, empty).and_then(|first| this.fold(it, first, step)))
    }

    /// The closure is called once for each item, so its result is carried along with the best one.
    fn extreme_by_key(&mut self, it: &Place, key: &Type, is_max: bool) -> Lowered<Typed> {
        let with_key = |this: &mut Self, item: Typed| {
            let place = this.keep("", &item);
            this.key_of(key, &place).map(|key| Typed::tuple(&[this.load(&key), item]))
        };
        self.optional(|this, empty| {
            let first = this.next(it, empty).and_then(|item| with_key(this, item))?;
            let best = this.fold(it, first, |this, so_far, item| {
                let item = with_key(this, item)?;
                let (old, new) = (this.keep("", &so_far.field(0)), this.keep("", &item.field(0)));
                let is_better = this.compare_places(if is_max { Operator::Ge } else { Operator::Lt }, &new, &old)?;
                Ok(this.choose(is_better, &item, &so_far))
            })?;
            Ok(best.field(1))
        })
    }

    /// The sum of no floats is minus zero.
    fn total(&mut self, it: &Place, scalar: Scalar, operator: Operator) -> Lowered<Typed> {
        let (model, is_sum) = (self.number(scalar.ir(), 0), operator == Operator::Add);
        let first = if scalar.is_float() {
            self.real(model, if is_sum { -0.0 } else { 1.0 })
        } else {
            self.like(model, (!is_sum).into())
        };
        self.fold(it, Typed::new(Type::Scalar(scalar), &[first]), |this, so_far, item| {
            this.infix(operator, so_far, item)
        })
    }

    /// What `accept` gives for the first item for which it does not leave for the block that it is given.
    fn search(&mut self, it: &Place, accept: impl FnOnce(&mut Self, Typed, Block) -> Lowered<Typed>) -> Lowered<Typed> {
        self.optional(|this, done| {
            let again = this.new_block();
            this.enter(again);
            this.next(it, done).and_then(|item| accept(this, item, again))
        })
    }

    fn first_position(&mut self, name: &str, it: &Place, test: &Typed) -> Lowered<Typed> {
        let inner = self.borrow(it);
        let numbered = self.adaptor("enumerate", inner, &[])?.expect("a known adaptor");
        let numbered = self.keep("", &numbered);
        let position = self.search(&numbered, |this, pair, again| {
            let holds = this.call_closure(&test.ty, vec![pair.field(1)])?.first();
            let stops = if name == "all" { this.not(holds) } else { holds };
            this.require(stops, again);
            Ok(pair.field(0))
        })?;
        Ok(match name {
            "position" => position,
            _ => Typed::bool(self.icmp_with(IntCondition::Eq, position.first(), (name == "any").into())),
        })
    }
}
