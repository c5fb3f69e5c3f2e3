//! Makes iterators. One is a record of its state, whose first field is the iterator that it draws from.
//!
//! | Adaptor | Further fields |
//! |---|---|
//! | `References`, `Values` | the slice or the array; the first field is a range of indices |
//! | `Chunks`, `Windows` | the slice, the size, and whether every chunk is whole |
//! | `Stepped` | the step; the first field is an inclusive range, whose end may not count |
//! | `StepBy` | the step, and how many items to pass over before the next |
//! | `Enumerate`, `Take`, `Skip` | a count |
//! | `Zip`, `Chain` | the other iterator |
//! | `Map`, `Filter`, `FilterMap` | the closure |
//! | `TakeWhile` | the closure, and whether it has refused an item |

use lanewright_ir::{IntCondition, Op, Value};

use super::iterators::End;
use super::{Found, Lowered, Lowerer, Typed};
use crate::Type;
use crate::types::{Adaptor, RecordKind};

impl Lowerer {
    /// `IntoIterator::into_iter`.
    pub(in crate::lower) fn iterator_of(&mut self, value: Typed) -> Lowered<Typed> {
        match (&value.ty, value.ty.kind()) {
            (_, Some(RecordKind::Range { .. } | RecordKind::Iterator(_))) => Ok(value),
            (&Type::Array(_, length), _) => {
                let count = self.size(length);
                Ok(self.indexed_iterator(Adaptor::Values, value, count, &[]))
            }
            (Type::Reference(target), _) if target.element().is_some() => {
                let count = self.deref(&value)?.length.unwrap_or(value.leaves[1]);
                Ok(self.indexed_iterator(Adaptor::References, value, count, &[]))
            }
            (Type::Reference(target), _)
                if matches!(target.kind(), Some(RecordKind::Range { .. } | RecordKind::Iterator(_))) =>
            {
                Ok(value)
            }
            (ty, _) => {
                Err(self.error(format!("a kernel cannot iterate over `{ty}`; use a range, a slice or an array")))
            }
        }
    }

    pub(super) fn indexed_iterator(&mut self, adaptor: Adaptor, source: Typed, count: Value, more: &[Typed]) -> Typed {
        let zero = self.size(0);
        let indices = self.range(Some(Typed::usize(zero)), Some(Typed::usize(count)), false);
        iterator(adaptor, &[&[indices, source], more].concat())
    }

    pub(super) fn adaptor(&mut self, name: &str, inner: Typed, arguments: &[Typed]) -> Found {
        let (zero, no) = (Typed::usize(self.size(0)), Typed::bool(self.truth(false)));
        Ok(Some(match (name, arguments.first().cloned()) {
            ("rev", None) => iterator(Adaptor::Rev, &[inner]),
            ("enumerate", None) => iterator(Adaptor::Enumerate, &[inner, zero]),
            ("copied" | "cloned", None) => iterator(Adaptor::Copied, &[inner]),
            ("zip", Some(other)) => iterator(Adaptor::Zip, &[inner, self.iterator_of(other)?]),
            ("chain", Some(other)) => iterator(Adaptor::Chain, &[inner, self.iterator_of(other)?]),
            ("take", Some(count)) => iterator(Adaptor::Take, &[inner, count]),
            ("map", Some(map)) => iterator(Adaptor::Map, &[inner, map]),
            ("filter", Some(test)) => iterator(Adaptor::Filter, &[inner, test]),
            ("filter_map", Some(map)) => iterator(Adaptor::FilterMap, &[inner, map]),
            ("take_while", Some(test)) => iterator(Adaptor::TakeWhile, &[inner, test, no]),
            ("skip", Some(count))
                if inner.ty.contains(&|ty| matches!(ty, Type::Closure(_))) || inner.ty.depth() > 0 =>
            {
                iterator(Adaptor::Skip, &[inner, count])
            }
            // Nothing can tell when these items are passed over, so it is done now, outside the loop.
            ("skip", Some(count)) => {
                let place = self.keep("", &inner);
                self.pass_over(&place, End::Front, count.first())?;
                self.load(&place)
            }
            ("step_by", Some(step)) => {
                let is_positive = self.icmp_with(IntCondition::Ne, step.first(), 0);
                self.check(is_positive, "the step of `step_by` must not be zero");
                self.stepped(&inner, &step).unwrap_or_else(|| iterator(Adaptor::StepBy, &[inner, step, zero]))
            }
            _ => return Ok(None),
        }))
    }

    /// A range that counts in steps, so that its numbers stay an affine function of the trip.
    fn stepped(&mut self, range: &Typed, step: &Typed) -> Option<Typed> {
        let &RecordKind::Range { is_inclusive } = range.ty.kind()? else { return None };
        range.ty.field_index("end")?;
        let mut state = self.range(Some(range.field(0)), Some(range.field(1)), true);
        if is_inclusive {
            state.leaves[2] = range.leaves[2];
        }
        // A step that the type cannot hold ends the range after one number, and so does the greatest that it can hold,
        // unless the range spans the whole type.
        let ty = self.type_of(range.first());
        if ty.bits() < 64 && self.known(step.first()).is_none_or(|step| step > ty.all_ones()) {
            let is_huge = self.icmp_with(IntCondition::UnsignedGt, step.first(), ty.all_ones().into());
            let scalar = range.field(0).ty.scalar()?;
            let lesser = if scalar.is_signed() { Op::SMin } else { Op::UMin };
            let is_open = self.compare(crate::tree::Operator::Lt, scalar, range.first(), range.leaves[1]);
            let extra = if is_inclusive { self.like(range.first(), 0) } else { self.resize(is_open, ty, false) };
            let after_first = self.binary(Op::Add, range.first(), extra);
            let short = self.binary(lesser, after_first, range.leaves[1]);
            state.leaves[1] = self.select(is_huge, short, range.leaves[1]);
        }
        let step = self.binary_with(Op::UMin, step.first(), ty.all_ones().into());
        let step = Typed::new(range.field(0).ty, &[self.resize(step, ty, false)]);
        Some(iterator(Adaptor::Stepped { is_inclusive }, &[state, step]))
    }
}

fn iterator(adaptor: Adaptor, fields: &[Typed]) -> Typed {
    Typed::of_parts(Type::numbered(RecordKind::Iterator(adaptor), fields.iter().map(|field| field.ty.clone())), fields)
}
