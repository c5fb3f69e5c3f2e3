//! The methods of slices and arrays.

use lanewright_ir::{IntCondition::*, Op, Value};

use super::{Found, Lowered, Lowerer, Place, Typed};
use crate::Type;
use crate::types::{Adaptor, RecordKind};

impl Lowerer {
    pub(super) fn slice_method(
        &mut self,
        name: &str,
        slice: &Place,
        arguments: &[Typed],
        result: Option<&Type>,
    ) -> Found {
        let Some(length) = slice.length else { return Ok(None) };
        let zero = self.size(0);
        Ok(Some(match (name.strip_suffix("_mut").unwrap_or(name), arguments) {
            ("len", []) => Typed::usize(length),
            ("is_empty", []) => Typed::bool(self.icmp(Eq, length, zero)),
            ("as_slice" | "as_mut_slice", []) => self.borrow_part(slice, zero, length),
            ("get", [index]) => self.get(slice, index)?,
            ("first", []) => self.get(slice, &Typed::usize(zero))?,
            ("last", []) => {
                let last = self.binary_with(Op::Sub, length, 1);
                self.get(slice, &Typed::usize(last))?
            }
            ("get_unchecked", [index]) => {
                let (_, place) = self.subscript(slice, index)?;
                self.borrow(&place)
            }
            ("split_at", [middle]) => {
                let (is_inside, rest) =
                    (self.icmp(UnsignedLe, middle.first(), length), self.binary(Op::Sub, length, middle.first()));
                self.check_bounds(is_inside, "`split_at` is out of bounds");
                Typed::tuple(&[
                    self.borrow_part(slice, zero, middle.first()),
                    self.borrow_part(slice, middle.first(), rest),
                ])
            }
            (end @ ("split_first" | "split_last"), []) => {
                let (has_any, rest, one) =
                    (self.icmp(Ne, length, zero), self.binary_with(Op::Sub, length, 1), self.size(1));
                let (index, start) = if end == "split_first" { (zero, one) } else { (rest, zero) };
                let element = self.element(slice, index);
                let parts = Typed::tuple(&[self.borrow(&element), self.borrow_part(slice, start, rest)]);
                self.option(has_any, &parts)
            }
            ("iter", []) => {
                let source = self.borrow(slice);
                self.indexed_iterator(Adaptor::References, source, length, &[])
            }
            (kind @ ("chunks" | "chunks_exact" | "windows"), [size]) => self.pieces(kind, slice, length, size),
            ("swap", [a, b]) => {
                let [a, b] = [a, b].map(|index| {
                    let is_inside = self.icmp(UnsignedLt, index.first(), length);
                    self.check_bounds(is_inside, "index out of bounds");
                    self.element(slice, index.first())
                });
                self.swap(&a, &b)
            }
            ("contains", [wanted]) => {
                let wanted = self.deref(wanted)?;
                if wanted.ty.contains(&|ty| matches!(ty.kind(), Some(RecordKind::Struct(_) | RecordKind::Enum(..)))) {
                    return Err(
                        self.error("`contains` cannot see this type's `==`; write `.iter().any(|it| *it == ..)`")
                    );
                }
                let is_absent = self.test(|this, found| {
                    this.count_up(length, |this, index| {
                        let element = this.element(slice, index);
                        let differs = this.compare_places(crate::tree::Operator::Ne, &element, &wanted)?;
                        this.require(differs, found);
                        Ok(())
                    })
                })?;
                Typed::bool(self.not(is_absent))
            }
            ("map", [map]) => {
                let ty = result.cloned().ok_or_else(|| self.error("this has a type that kernels cannot use"))?;
                let whole = self.load(slice);
                let whole = self.keep("", &whole);
                self.generate(ty, false, |this, index| {
                    let element = this.element(&whole, index);
                    let element = this.load(&element);
                    this.call_closure(&map.ty, vec![element])
                })?
            }
            _ => return self.slice_update(name, slice, length, arguments),
        }))
    }

    fn slice_update(&mut self, name: &str, slice: &Place, length: Value, arguments: &[Typed]) -> Found {
        match (name, arguments) {
            ("fill", [value]) => self.count_up(length, |this, index| {
                let element = this.element(slice, index);
                this.assign(&element, value.clone())
            }),
            ("copy_from_slice", [source]) => {
                let source = self.referent(source)?;
                let is_as_long = self.icmp(Eq, length, source.length.unwrap_or(length));
                self.check_bounds(is_as_long, "the slices of `copy_from_slice` differ in length");
                self.count_up(length, |this, index| {
                    let (to, from) = (this.element(slice, index), this.element(&source, index));
                    let value = this.load(&from);
                    this.assign(&to, value)
                })
            }
            ("reverse", []) => {
                let (half, last) = (self.binary_with(Op::LShr, length, 1), self.binary_with(Op::Sub, length, 1));
                self.count_up(half, |this, index| {
                    let opposite = this.binary(Op::Sub, last, index);
                    let (a, b) = (this.element(slice, index), this.element(slice, opposite));
                    this.swap(&a, &b);
                    Ok(())
                })
            }
            _ => return self.sorted_method(name, slice, length, arguments),
        }
        .map(|()| Some(Typed::unit()))
    }

    pub(super) fn borrow_part(&mut self, slice: &Place, start: Value, count: Value) -> Typed {
        let part = self.sub_slice(slice, start, count);
        self.borrow(&part)
    }

    fn get(&mut self, slice: &Place, index: &Typed) -> Lowered<Typed> {
        let (is_inside, place) = self.subscript(slice, index)?;
        let reference = self.borrow(&place);
        Ok(self.option(is_inside, &reference))
    }

    fn pieces(&mut self, kind: &str, slice: &Place, length: Value, size: &Typed) -> Typed {
        let (width, zero) = (size.first(), self.size(0));
        let is_positive = self.icmp_with(Ne, width, 0);
        self.check(is_positive, &format!("the size of `{kind}` must not be zero"));
        let whole = self.binary(Op::UDiv, length, width);
        let covered = self.binary(Op::Mul, whole, width);
        let (adaptor, covered, count) = match kind {
            "chunks_exact" => (Adaptor::Chunks, covered, whole),
            "chunks" => {
                let has_rest = self.icmp(Ne, covered, length);
                let rest = self.resize(has_rest, lanewright_ir::Type::I64, false);
                (Adaptor::Chunks, length, self.binary(Op::Add, whole, rest))
            }
            _ => {
                let overlap = self.binary_with(Op::Sub, width, 1);
                let overlap = self.binary(Op::UMin, overlap, length);
                (Adaptor::Windows, length, self.binary(Op::Sub, length, overlap))
            }
        };
        let source = self.borrow_part(slice, zero, covered);
        let is_exact = Typed::bool(self.truth(kind == "chunks_exact"));
        self.indexed_iterator(adaptor, source, count, &[size.clone(), is_exact])
    }
}
