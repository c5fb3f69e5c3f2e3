//! The methods of `Option`, `Result` and `Ordering`.

use lanewright_ir::{self as ir, Block, FloatCondition, IntCondition, Op, Value};

use super::{Found, Lowered, Lowerer, Place, Typed};
use crate::lower::{Stop, reached};
use crate::tree::{Call, Kind, Operator};
use crate::types::RecordKind;
use crate::{DeviceType, Scalar, Type};

impl Lowerer {
    /// The indices of the variants `Some` and `None`, or `Ok` and `Err`.
    pub(in crate::lower) fn outcomes(&self, ty: &Type) -> Lowered<(usize, usize)> {
        match ty.kind() {
            Some(RecordKind::Enum("Option", _)) => Ok((1, 0)),
            Some(RecordKind::Enum("Result", _)) => Ok((0, 1)),
            _ => Err(self.error(format!("`{ty}` is not an `Option` or a `Result`"))),
        }
    }

    pub(super) fn option(&mut self, is_some: Value, value: &Typed) -> Typed {
        let tag = Typed::new(Type::U32, &[self.resize(is_some, ir::Type::I32, false)]);
        Typed::of_parts(Type::option(value.ty.clone()), &[tag, value.clone()])
    }

    /// `Some` of what `work` gives, or `None` if it leaves for the block that it is given.
    pub(super) fn optional(&mut self, work: impl FnOnce(&mut Self, Block) -> Lowered<Typed>) -> Lowered<Typed> {
        let (mut join, none) = (self.join(), self.new_block());
        let Some(value) = reached(work(self, none))? else {
            return Err(self.error("the closure here never returns; use `if` or `match` instead"));
        };
        let ty = Type::option(value.ty.clone());
        let some = self.variant(&ty, 1, &value);
        self.arrive(&mut join, Ok(some))?;
        self.body.block = none;
        let none = self.variant(&ty, 0, &Typed::unit());
        self.arrive(&mut join, Ok(none))?;
        self.finish(join)
    }

    /// Goes on with what an `Option` holds, if it holds something.
    pub(super) fn unwrap(&mut self, option: &Typed, otherwise: Block) -> Lowered<Typed> {
        let (good, _) = self.outcomes(&option.ty)?;
        let is_good = self.icmp_with(IntCondition::Eq, option.first(), good as i128);
        self.require(is_good, otherwise);
        Ok(option.field(good + 1).field(0))
    }

    pub(super) fn option_method(&mut self, call: &'static Call, place: &Place, arguments: &[Typed]) -> Found {
        let ((good, bad), this) = (self.outcomes(&place.ty)?, self.load(place));
        let is_good = self.icmp_with(IntCondition::Eq, this.first(), good as i128);
        let (inner, failure) = (this.field(good + 1).field(0), this.field(bad + 1));
        let reasons: Vec<Typed> = (0..failure.ty.fields().len()).map(|index| failure.field(index)).collect();
        let result = self.ty(call.result);
        let apply = |lowerer: &mut Self, closure: &Typed, otherwise| {
            lowerer.require(is_good, otherwise);
            lowerer.call_closure(&closure.ty, vec![inner.clone()])
        };
        Ok(Some(match (call.name, arguments) {
            ("is_some" | "is_ok", []) => Typed::bool(is_good),
            ("is_none" | "is_err", []) => Typed::bool(self.not(is_good)),
            ("unwrap", []) | ("expect", [_]) => {
                let message = match call.arguments.last().map(|argument| &argument.1) {
                    Some(&Kind::Text(message)) => message.to_owned(),
                    _ if good == 1 => "called `Option::unwrap()` on a `None` value".to_owned(),
                    _ => "called `Result::unwrap()` on an `Err` value".to_owned(),
                };
                self.check(is_good, &message);
                inner
            }
            ("unwrap_unchecked", []) => inner,
            ("unwrap_or", [other]) => self.choose(is_good, &inner, other),
            ("unwrap_or_default", []) if inner.ty.scalar().is_some() => {
                let zero = self.like(inner.first(), 0);
                Typed::new(inner.ty.clone(), &[self.select(is_good, inner.first(), zero)])
            }
            ("or", [other]) if good == 1 => self.choose(is_good, &this, other),
            ("ok", []) => self.option(is_good, &inner),
            ("ok_or", [error]) => {
                let (ty, is_bad) = (Type::result(inner.ty.clone(), error.ty.clone()), self.not(is_good));
                let tag = Typed::new(Type::U32, &[self.resize(is_bad, ir::Type::I32, false)]);
                Typed::of_parts(ty, &[tag, inner, error.clone()])
            }
            ("zip", [other]) => {
                let tag = self.binary(Op::And, this.first(), other.first());
                let is_some = self.icmp_with(IntCondition::Ne, tag, 0);
                self.option(is_some, &Typed::tuple(&[inner, other.field(2).field(0)]))
            }
            ("unwrap_or_else" | "or_else", [make]) if good == 1 || call.name != "or_else" => {
                let kept = if call.name == "or_else" { this } else { inner };
                let keep = |lowerer: &mut Self, otherwise| {
                    lowerer.require(is_good, otherwise);
                    Ok(kept)
                };
                self.either(keep, |lowerer| lowerer.call_closure(&make.ty, reasons))?
            }
            ("map_or", [other, map]) => self.either(|it, none| apply(it, map, none), |_| Ok(other.clone()))?,
            ("map_or_else", [make, map]) => {
                self.either(|it, none| apply(it, map, none), |it| it.call_closure(&make.ty, reasons))?
            }
            ("is_some_and" | "is_ok_and" | "is_none_or", [test]) => {
                let other = Typed::bool(self.truth(call.name == "is_none_or"));
                self.either(|it, none| apply(it, test, none), |_| Ok(other))?
            }
            ("map" | "and_then", [map]) => {
                let ty = result?;
                let mapped = |lowerer: &mut Self, otherwise| {
                    let value = apply(lowerer, map, otherwise)?;
                    Ok(if call.name == "map" { lowerer.variant(&ty, good as u32, &value) } else { value })
                };
                self.either(mapped, |lowerer| Ok(lowerer.variant(&ty, bad as u32, &failure)))?
            }
            ("map_err", [map]) => {
                let ty = result?;
                let keep = |lowerer: &mut Self, otherwise| {
                    lowerer.require(is_good, otherwise);
                    Ok(lowerer.variant(&ty, good as u32, &inner))
                };
                self.either(keep, |it| {
                    it.call_closure(&map.ty, reasons).map(|error| it.variant(&ty, bad as u32, &error))
                })?
            }
            ("filter", [test]) => self.optional(|lowerer, none| {
                lowerer.require(is_good, none);
                lowerer.filter(&test.ty, inner, none)
            })?,
            ("copied" | "cloned", []) if good == 1 => self.optional(|lowerer, none| {
                lowerer.require(is_good, none);
                lowerer.deref(&inner).map(|target| lowerer.load(&target))
            })?,
            ("as_ref" | "as_mut", []) if good == 1 => {
                let variant = self.field(place, 2);
                let payload = self.field(&variant, 0);
                let reference = self.borrow(&payload);
                self.option(is_good, &reference)
            }
            ("take", []) | ("replace", [_]) => {
                let new = self.variant(&place.ty, arguments.len() as u32, arguments.first().unwrap_or(&Typed::unit()));
                self.store(place, &new);
                this
            }
            _ => return Ok(None),
        }))
    }

    /// Goes on with the value if the closure accepts a reference to it.
    pub(super) fn filter(&mut self, closure: &Type, value: Typed, otherwise: Block) -> Result<Typed, Stop> {
        let place = self.keep("", &value);
        let reference = self.borrow(&place);
        let holds = self.call_closure(closure, vec![reference])?;
        self.require(holds.first(), otherwise);
        Ok(value)
    }

    /// `cmp`, `partial_cmp` or `total_cmp`.
    pub(super) fn three_way(&mut self, name: &str, mut scalar: Scalar, mut a: Value, mut b: Value) -> Typed {
        if name == "total_cmp" {
            scalar = Scalar::Signed(scalar.ir().bits());
            [a, b] = [a, b].map(|float| {
                let bits = self.as_integer(float);
                let sign = self.binary_with(Op::AShr, bits, i128::from(scalar.ir().bits()) - 1);
                let flipped = self.binary_with(Op::LShr, sign, 1);
                self.binary(Op::Xor, bits, flipped)
            });
        }
        let [above, not_below] = [Operator::Gt, Operator::Ge].map(|operator| {
            let holds = self.compare(operator, scalar, a, b);
            self.resize(holds, ir::Type::I32, false)
        });
        let ordering = Typed::new(std::cmp::Ordering::describe(), &[self.binary(Op::Add, above, not_below)]);
        if name != "partial_cmp" {
            return ordering;
        }
        let is_some = if scalar.is_float() { self.fcmp(FloatCondition::Ordered, a, b) } else { self.truth(true) };
        self.option(is_some, &ordering)
    }

    pub(super) fn ordering_method(&mut self, name: &str, place: &Place, arguments: &[Typed]) -> Found {
        use IntCondition::*;
        if place.ty != std::cmp::Ordering::describe() {
            return Ok(None);
        }
        let this = self.load(place);
        let tests = [
            ("is_eq", Eq),
            ("is_ne", Ne),
            ("is_lt", SignedLt),
            ("is_le", SignedLe),
            ("is_gt", SignedGt),
            ("is_ge", SignedGe),
        ];
        Ok(Some(match (name, arguments, tests.into_iter().find(|test| test.0 == name)) {
            (_, [], Some((_, condition))) => Typed::bool(self.icmp_with(condition, this.first(), 1)),
            ("reverse", [], _) => {
                let greater = self.like(this.first(), 2);
                Typed::new(this.ty.clone(), &[self.binary(Op::Sub, greater, this.first())])
            }
            ("then", [other], _) => {
                let is_equal = self.icmp_with(Eq, this.first(), 1);
                self.choose(is_equal, other, &this)
            }
            _ => return Ok(None),
        }))
    }
}
