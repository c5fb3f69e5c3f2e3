//! The parts of the standard library that kernels can use. Each function here gives `None` for a name that it lacks.

mod adaptors;
mod ascii;
mod atomics;
mod consumers;
mod floats;
mod integers;
mod iterators;
mod options;
mod slices;
mod sorted;

use lanewright_ir::{self as ir, Op};

use super::{Lowered, Lowerer, Place, Typed};
use crate::tree::{Call, Operator, Style};
use crate::types::RecordKind;
use crate::{Fact, Scalar, Type};

type Found = Lowered<Option<Typed>>;

/// Whether a method of this name takes `&mut self`.
pub(super) fn mutates(name: &str) -> bool {
    name.contains("_mut")
        || name.starts_with("sort")
        || matches!(name, "swap" | "fill" | "reverse" | "copy_from_slice" | "replace" | "next")
}

impl Lowerer {
    /// `core::mem::swap(a, b)`, `u32::from(a)` or `f32::sqrt(a)`.
    pub(super) fn standard_function(&mut self, call: &'static Call, arguments: &[Typed]) -> Found {
        let result = self.type_if_known(call.result);
        if let Style::Free(probe) = call.style {
            let Fact::Path(path) = *self.fact(probe) else { return Ok(None) };
            return self.free_function(path.split('<').next().unwrap_or(path), arguments, result);
        }
        let Some((first, others)) = arguments.split_first() else { return Ok(None) };
        match (call.name, result) {
            ("from", Some(ty)) => self.converted(first.clone(), &ty),
            ("try_from", Some(ty)) => self.try_converted(first.clone(), &ty),
            ("from_bits", Some(Type::Scalar(to))) if to.is_float() => {
                Ok(Some(Typed::new(Type::Scalar(to), &[self.emit(Op::Bitcast, to.ir(), &[first.first()])])))
            }
            ("from_le_bytes" | "from_ne_bytes" | "from_be_bytes", Some(Type::Scalar(to))) => {
                Ok(Some(self.join_bytes(first, to, call.name == "from_be_bytes")))
            }
            _ => {
                let receiver = self.keep("", first);
                self.standard_method(call, receiver, others)
            }
        }
    }

    fn free_function(&mut self, path: &str, arguments: &[Typed], result: Option<Type>) -> Found {
        Ok(Some(match (path, arguments, result) {
            ("core::cmp::min" | "core::cmp::max", [a, b], _) => self.extreme(a, b, path.ends_with("max"))?,
            ("core::mem::drop", _, _) => Typed::unit(),
            ("core::mem::swap", [a, b], _) => {
                let (a, b) = (self.deref(a)?, self.deref(b)?);
                self.swap(&a, &b)
            }
            ("core::mem::replace", [target, value], _) => {
                let place = self.deref(target)?;
                let old = self.load(&place);
                self.assign(&place, value.clone())?;
                old
            }
            ("core::array::from_fn", [make], Some(ty)) => {
                self.generate(ty, false, |this, index| this.call_closure(&make.ty, vec![Typed::usize(index)]))?
            }
            ("core::iter::adapters::zip::zip", [a, b], _) => {
                let a = self.iterator_of(a.clone())?;
                return self.adaptor("zip", a, std::slice::from_ref(b));
            }
            ("core::sync::atomic::fence", [order], _) => {
                let ordering = self.ordering(order);
                self.emit(Op::Fence(ordering), ir::Type::Void, &[]);
                Typed::unit()
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn standard_method(&mut self, call: &'static Call, receiver: Place, arguments: &[Typed]) -> Found {
        let (name, result) = (call.name, self.type_if_known(call.result));
        let subject = self.peel(receiver.clone())?;
        let found = match (&subject.ty, subject.ty.kind()) {
            (&Type::Scalar(scalar), _) => {
                let value = self.load(&subject).first();
                self.scalar_method(name, scalar, value, arguments)?
            }
            (Type::Array(..) | Type::Slice(_), _) => self.slice_method(name, &subject, arguments, result.as_ref())?,
            (_, Some(RecordKind::Atomic)) => self.atomic_method(name, &subject, arguments)?,
            (_, Some(RecordKind::Enum("Option" | "Result", _))) => self.option_method(call, &subject, arguments)?,
            (_, Some(RecordKind::Enum("Ordering", _))) => self.ordering_method(name, &subject, arguments)?,
            (_, Some(RecordKind::Range { .. } | RecordKind::Iterator(_))) => {
                self.iterator_method(name, &receiver, arguments, result.as_ref())?
            }
            _ => None,
        };
        if found.is_some() {
            return Ok(found);
        }
        // What is left takes the receiver with as many references as it has.
        let value = |this: &mut Self| {
            if let Type::Slice(_) = receiver.ty { this.borrow(&receiver) } else { this.load(&receiver) }
        };
        match (name, arguments, result) {
            ("clone", [], result) => {
                let place = self.peel_to(receiver.clone(), result.map_or(0, |ty| ty.depth()))?;
                Ok(Some(self.load(&place)))
            }
            ("into_iter", [], _) => {
                let value = value(self);
                self.iterator_of(value).map(Some)
            }
            ("cast_to", [], Some(ty)) if subject.ty.scalar().is_some() => {
                let value = self.load(&subject);
                self.cast(value, &ty).map(Some)
            }
            ("into", [], Some(ty)) => {
                let value = value(self);
                self.converted(value, &ty)
            }
            ("try_into", [], Some(ty)) => {
                let value = value(self);
                self.try_converted(value, &ty)
            }
            ("min" | "max", [other], _) => {
                let value = value(self);
                self.extreme(&value, other, name == "max").map(Some)
            }
            _ => Ok(None),
        }
    }

    fn scalar_method(&mut self, name: &str, scalar: Scalar, a: ir::Value, arguments: &[Typed]) -> Found {
        use Operator::*;
        let this = Typed::new(Type::Scalar(scalar), &[a]);
        let operators = [Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge];
        let operator = operators.into_iter().find(|operator| format!("{operator:?}").eq_ignore_ascii_case(name));
        Ok(Some(match (name, arguments, operator) {
            (_, [b], Some(operator)) => {
                let result = self.infix(operator, this, b.clone())?;
                if operator.is_comparison() { Typed::bool(result.first()) } else { result }
            }
            ("neg" | "not", [], _) => self.prefix(this, name == "neg")?,
            ("cmp" | "partial_cmp" | "total_cmp", [b], _) => {
                let b = self.peel_value(b.clone())?.first();
                self.three_way(name, scalar, a, b)
            }
            ("then_some", [value], _) => self.option(a, value),
            ("then", [make], _) => self.optional(|this, none| {
                this.require(a, none);
                this.call_closure(&make.ty, Vec::new())
            })?,
            ("to_le_bytes" | "to_ne_bytes" | "to_be_bytes", [], _) => self.split_bytes(a, name == "to_be_bytes"),
            (_, [], _) if name.contains("_ascii") => return Ok(self.ascii_method(name, scalar, a)),
            _ => {
                let others: Vec<_> = arguments.iter().filter_map(|it| it.ty.scalar().map(|_| it.first())).collect();
                return match scalar {
                    _ if others.len() < arguments.len() => Ok(None),
                    Scalar::Float(_) => self.float_method(name, scalar, a, &others),
                    _ if scalar.is_integer() => self.integer_method(name, scalar, a, &others),
                    _ => Ok(None),
                };
            }
        }))
    }

    /// `Ord::max` gives the second of two that are equal, and `Ord::min` the first.
    fn extreme(&mut self, a: &Typed, b: &Typed, is_max: bool) -> Lowered<Typed> {
        let (x, y) = (self.referent(a)?, self.referent(b)?);
        let is_second_less = self.compare_places(Operator::Lt, &y, &x)?;
        let (if_less, otherwise) = if is_max { (a, b) } else { (b, a) };
        Ok(self.choose(is_second_less, if_less, otherwise))
    }

    fn choose(&mut self, condition: ir::Value, if_true: &Typed, if_false: &Typed) -> Typed {
        let leaves = if_true.leaves.iter().zip(&if_false.leaves).map(|(&a, &b)| self.select(condition, a, b)).collect();
        Typed { ty: if_true.ty.unify(&if_false.ty).unwrap_or_else(|| if_true.ty.clone()), leaves }
    }

    fn swap(&mut self, a: &Place, b: &Place) -> Typed {
        let (x, y) = (self.load(a), self.load(b));
        self.store(a, &y);
        self.store(b, &x);
        Typed::unit()
    }

    /// The standard library's `From`, between numbers and between tuples and arrays.
    fn converted(&mut self, value: Typed, ty: &Type) -> Found {
        let is_sequence =
            |ty: &Type| ty.kind() == Some(&RecordKind::Tuple) || (ty.element().is_some() && !ty.is_bulk());
        match (value.ty.scalar(), ty.scalar()) {
            (Some(_), Some(_)) => self.cast(value, ty).map(Some),
            _ if value.ty == *ty || (is_sequence(&value.ty) && is_sequence(ty)) => {
                Ok(Some(Typed { ty: ty.clone(), ..value }))
            }
            _ => Ok(None),
        }
    }

    /// `TryFrom`, between integers and from a slice to an array.
    fn try_converted(&mut self, value: Typed, result: &Type) -> Found {
        let Some(ty) = result.fields().get(1).and_then(|ok| ok.ty.fields().first()).map(|it| &it.ty) else {
            return Ok(None);
        };
        let converted = |this: &mut Self, fails| match (value.ty.scalar(), ty.scalar(), ty.target().unwrap_or(ty)) {
            (Some(from), Some(to), _) if from.is_integer() && to.is_integer() => {
                let fits = this.fits(value.first(), from, to);
                this.require(fits, fails);
                this.cast(value.clone(), ty)
            }
            (_, _, array @ &Type::Array(_, length)) if value.ty.target().is_some_and(|it| it.element().is_some()) => {
                let fits = this.icmp_with(ir::IntCondition::Eq, value.leaves[1], length.into());
                this.require(fits, fails);
                let place = this.place_at(array.clone(), value.first());
                Ok(if ty.depth() > 0 { this.borrow(&place) } else { this.load(&place) })
            }
            _ => Err(this.not_on_device("TryFrom", ty)),
        };
        let succeeds = |this: &mut Self, fails| converted(this, fails).map(|value| this.variant(result, 0, &value));
        self.either(succeeds, |this| Ok(this.variant(result, 1, &Typed::unit()))).map(Some)
    }
}
