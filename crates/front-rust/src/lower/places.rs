//! Places: variables, fields, elements, and what references lead to.

use lanewright_ir::{self as ir, Access, AddressSpace, Composite, IntCondition, Layout, Op, Value};
use smallvec::SmallVec;

use super::{Lowered, Lowerer, Place, Typed};
use crate::tree::{Expr, Kind, Probe, Variable};
use crate::types::{Leaf, POINTER, RecordKind};
use crate::{Fact, Scalar, Type};

/// What a place is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Read,
    Borrow,
    Mutate,
}

impl Lowerer {
    /// An expression that is not a place is kept in a temporary one.
    pub(super) fn place(&mut self, expr: &'static Expr, purpose: Purpose) -> Lowered<Place> {
        self.at(expr.0, |this| match expr.1 {
            Kind::Variable(variable) => this.frames[this.frame].variables[variable]
                .clone()
                .ok_or_else(|| this.error("this variable has no value yet")),
            Kind::Constant(_) if purpose == Purpose::Mutate => {
                Err(this.error("a kernel cannot change a constant or a static; pass a `&mut` argument instead"))
            }
            Kind::Constant(probe) => this.constant_place(probe, purpose),
            Kind::Deref(operand) => {
                let reference = this.value(operand)?;
                this.deref(&reference)
            }
            Kind::Field(base, name) => {
                let base = this.place(base, purpose)?;
                let base = this.peel(base)?;
                let index = base.ty.field_index(name).filter(|_| !base.ty.is_enum());
                let missing = || this.error(format!("a kernel cannot reach `{name}` through `{}`", base.ty));
                let index = index.ok_or_else(missing)?;
                Ok(this.field(&base, index))
            }
            Kind::Index { base, index, shared, mutable } => {
                this.indexed(base, index, if purpose == Purpose::Mutate { mutable } else { shared }, purpose)
            }
            _ => {
                let value = this.value(expr)?;
                Ok(this.keep("", &value))
            }
        })
    }

    fn indexed(&mut self, base: &'static Expr, index: &'static Expr, probe: Probe, purpose: Purpose) -> Lowered<Place> {
        let operator = if let Fact::Function(define) = *self.fact(probe) { Some(define) } else { None };
        let place = self.place(base, purpose)?;
        let place = self.peel(place)?;
        let index = self.value(index)?;
        if let Some(define) = operator {
            let receiver = self.borrow(&place);
            let element = self.call_device(define, vec![receiver, index])?;
            return self.deref(&element);
        }
        let (is_inside, element) = self.subscript(&place, &index)?;
        if self.checks_bounds && self.known(is_inside) != Some(1) {
            let what = if index.ty.scalar().is_some() { "index" } else { "range" };
            let subject = self.name_of(base).map(|name| format!(" of `{name}`")).unwrap_or_default();
            self.check(is_inside, &format!("{what} out of bounds{subject}"));
        }
        Ok(element)
    }

    /// The variable that a place is part of, unless that is hidden in a library function.
    fn name_of(&self, expr: &Expr) -> Option<String> {
        let frame = Some(&self.frames[self.frame]).filter(|frame| frame.caller.is_none())?;
        match expr.1 {
            Kind::Variable(variable) => Some(frame.definition.function.variables[variable].into()),
            Kind::Field(base, name) => Some(format!("{}.{name}", self.name_of(base)?)),
            Kind::Deref(base) | Kind::Index { base, .. } => self.name_of(base),
            _ => None,
        }
    }

    /// Whether an index or a range lies within an array or a slice, and the place that it then names.
    pub(super) fn subscript(&mut self, whole: &Place, index: &Typed) -> Lowered<(Value, Place)> {
        let Some(length) = whole.length else { return Err(self.not_on_device("Index", &whole.ty)) };
        let Some(&RecordKind::Range { is_inclusive }) = index.ty.kind() else {
            if index.ty != Type::USIZE {
                return Err(self.error(format!("a kernel cannot index with `{}`", index.ty)));
            }
            return Ok((
                self.icmp(IntCondition::UnsignedLt, index.first(), length),
                self.element(whole, index.first()),
            ));
        };
        let [start, end] = ["start", "end"].map(|name| Some(index.field(index.ty.field_index(name)?).first()));
        let (start, mut end) = (start.unwrap_or_else(|| self.size(0)), end.unwrap_or(length));
        let fits =
            self.icmp(if is_inclusive { IntCondition::UnsignedLt } else { IntCondition::UnsignedLe }, end, length);
        if is_inclusive {
            end = self.binary_with(Op::Add, end, 1);
        }
        let is_ordered = self.icmp(IntCondition::UnsignedLe, start, end);
        let count = self.binary(Op::Sub, end, start);
        Ok((self.binary(Op::And, is_ordered, fits), self.sub_slice(whole, start, count)))
    }

    /// Checks nothing.
    pub(super) fn element(&mut self, whole: &Place, index: Value) -> Place {
        let element = whole.ty.element().expect("only arrays and slices have a length").clone();
        let is_private = self.type_of(whole.pointer) == ir::Type::Pointer(AddressSpace::Private);
        let mut row_of = None;
        let pointer = match (&whole.ty, self.known(index)) {
            // An address that is plainly constant lets the array become registers early.
            (Type::Array(..), Some(index)) if whole.row_of.is_none() => {
                self.builder().offset_by(whole.pointer, index.wrapping_mul(element.layout().size))
            }
            (Type::Array(..), _) if is_private => {
                let (array, mut indices) =
                    whole.row_of.clone().unwrap_or_else(|| (self.as_array(whole), SmallVec::new()));
                indices.push(index);
                row_of = matches!(element, Type::Array(..)).then(|| (array, indices.clone()));
                self.array_element(array, &indices)
            }
            _ => {
                let view = self.as_view(whole);
                self.emit(Op::ViewElement, self.type_of(whole.pointer), &[view, index])
            }
        };
        Place { row_of, ..self.place_at(element, pointer) }
    }

    /// Checks nothing.
    pub(super) fn sub_slice(&mut self, whole: &Place, start: Value, count: Value) -> Place {
        let view = self.as_view(whole);
        let part = self.emit(Op::SubView, self.type_of(view), &[view, start, count]);
        let pointer = self.emit(Op::Extract(0), self.type_of(whole.pointer), &[part]);
        let ty = Type::Slice(whole.ty.element().unwrap_or(&whole.ty).clone().into());
        Place { ty, pointer, length: Some(count), row_of: None }
    }

    pub(super) fn as_view(&mut self, whole: &Place) -> Value {
        let ty = self.view_type(whole.ty.element().unwrap_or(&whole.ty), whole.pointer);
        let length = whole.length.unwrap_or_else(|| self.size(1));
        self.emit(Op::Aggregate, ty, &[whole.pointer, length])
    }

    pub(super) fn view_type(&mut self, element: &Type, pointer: Value) -> ir::Type {
        let space = self.type_of(pointer).address_space().unwrap_or(AddressSpace::Generic);
        let element = self.stored_type(element);
        self.module.types.intern(Composite::View { element, space })
    }

    fn as_array(&mut self, whole: &Place) -> Value {
        let (ty, mut operands) = self.array_type(&whole.ty);
        operands.insert(0, whole.pointer);
        self.emit(Op::Aggregate, ty, &operands)
    }

    /// The IR's type for an array of arrays, and its extents.
    pub(super) fn array_type(&mut self, mut ty: &Type) -> (ir::Type, Vec<Value>) {
        let mut extents = Vec::new();
        while let Type::Array(element, length) = ty {
            extents.push(self.size(*length));
            ty = element;
        }
        let element = self.stored_type(ty);
        (self.module.types.intern(Composite::NdArray { element, rank: extents.len() as u8 }), extents)
    }

    /// The indices that are missing at the end are zero.
    pub(super) fn array_element(&mut self, array: Value, indices: &[Value]) -> Value {
        let mut operands = [&[array], indices].concat();
        let count = self.module.types.field_count(self.type_of(array));
        operands.resize(count as usize, self.size(0));
        self.emit(Op::ArrayElement, ir::Type::Pointer(AddressSpace::Private), &operands)
    }

    /// Elements are read and written leaf by leaf, so the IR need know only the size of a record.
    fn stored_type(&mut self, ty: &Type) -> ir::Type {
        let opaque = Composite::Struct { fields: Vec::new(), layout: ty.layout() };
        ty.scalar().map_or_else(|| self.module.types.intern(opaque), Scalar::in_memory)
    }

    pub(super) fn place_at(&mut self, ty: Type, pointer: Value) -> Place {
        let length = if let Type::Array(_, length) = ty { Some(self.size(length)) } else { None };
        Place { ty, pointer, length, row_of: None }
    }

    pub(super) fn field(&mut self, whole: &Place, index: usize) -> Place {
        let field = &whole.ty.fields()[index];
        let pointer = self.builder().offset_by(whole.pointer, field.offset);
        self.place_at(field.ty.clone(), pointer)
    }

    pub(super) fn deref(&mut self, reference: &Typed) -> Lowered<Place> {
        let Some(target) = reference.ty.target() else {
            return Err(self.error(format!("a kernel cannot dereference `{}`; use a method or a field", reference.ty)));
        };
        let place = self.place_at(target.clone(), reference.first());
        Ok(Place { length: place.length.or(reference.leaves.get(1).copied()), ..place })
    }

    /// Follows references until there is none.
    pub(super) fn peel(&mut self, place: Place) -> Lowered<Place> {
        self.peel_to(place, 0)
    }

    pub(super) fn peel_to(&mut self, mut place: Place, depth: usize) -> Lowered<Place> {
        while place.ty.depth() > depth {
            let reference = self.load(&place);
            place = self.deref(&reference)?;
        }
        Ok(place)
    }

    pub(super) fn peel_value(&mut self, value: Typed) -> Lowered<Typed> {
        if value.ty.depth() == 0 {
            return Ok(value);
        }
        let place = self.deref(&value)?;
        let place = self.peel(place)?;
        Ok(self.load(&place))
    }

    pub(super) fn borrow(&mut self, place: &Place) -> Typed {
        let pointer = self.in_space(place.pointer, AddressSpace::Generic);
        Typed { ty: place.ty.clone().reference(), leaves: [pointer].into_iter().chain(place.length).collect() }
    }

    pub(super) fn temporary(&mut self, name: &str, ty: Type) -> Place {
        let pointer = self.slot(name, ty.layout());
        self.place_at(ty, pointer)
    }

    /// A place that holds the value. A large array is one already, and nothing else knows of it.
    pub(super) fn keep(&mut self, name: &str, value: &Typed) -> Place {
        if value.ty.is_bulk() {
            if let Op::SlotAddress(slot) = self.body.function[value.first()].op {
                self.body.function.slots[slot].name = name.into();
            }
            return self.place_at(value.ty.clone(), value.first());
        }
        let place = self.temporary(name, value.ty.clone());
        self.store(&place, value);
        place
    }

    pub(super) fn variable_name(&self, variable: Variable) -> &'static str {
        self.frames[self.frame].definition.function.variables[variable]
    }

    pub(super) fn load(&mut self, place: &Place) -> Typed {
        if let Some(&counter) = self.body.counters.get(&place.pointer) {
            return Typed::new(place.ty.clone(), &[counter]);
        }
        let load = |(offset, leaf): (u64, Leaf)| {
            let pointer = self.builder().offset_by(place.pointer, offset);
            match leaf {
                Leaf::Bulk(layout) => {
                    let copy = self.slot("", layout);
                    self.copy(copy, pointer, layout);
                    copy
                }
                Leaf::Pointer => self.builder().load(POINTER, pointer, Access::aligned(8)),
                Leaf::Scalar(scalar) => {
                    let ty = scalar.in_memory();
                    let bits = self.builder().load(ty, pointer, Access::aligned(ty.bytes()));
                    if scalar == Scalar::Bool { self.icmp_with(IntCondition::Ne, bits, 0) } else { bits }
                }
            }
        };
        Typed { ty: place.ty.clone(), leaves: place.ty.leaves().into_iter().map(load).collect() }
    }

    pub(super) fn store(&mut self, place: &Place, value: &Typed) {
        for ((offset, leaf), &part) in place.ty.leaves().into_iter().zip(&value.leaves) {
            let pointer = self.builder().offset_by(place.pointer, offset);
            let part = match leaf {
                Leaf::Bulk(layout) => {
                    self.copy(pointer, part, layout);
                    continue;
                }
                Leaf::Scalar(Scalar::Bool) => self.resize(part, Scalar::Bool.in_memory(), false),
                Leaf::Scalar(_) | Leaf::Pointer => part,
            };
            let access = Access::aligned(self.type_of(part).bytes());
            self.builder().store(pointer, part, access);
        }
    }

    pub(super) fn copy(&mut self, to: Value, from: Value, Layout { size, align }: Layout) {
        match u32::try_from(size) {
            Ok(0) => {}
            Ok(size) => drop(self.emit(Op::Copy(Access::aligned(align), size), ir::Type::Void, &[to, from])),
            Err(_) => {
                let never = self.truth(false);
                self.check(never, "an array of 4 GiB or more cannot be copied");
            }
        }
    }

    /// Makes the coercions that rustc made to give a value this type.
    pub(super) fn coerce(&mut self, mut value: Typed, ty: &Type) -> Lowered<Typed> {
        while ty.depth() > 0 && value.ty.depth() > ty.depth() {
            let place = self.deref(&value)?;
            value = self.load(&place);
        }
        match value.ty.unify(ty) {
            Some(ty) => Ok(Typed { ty, ..value }),
            None => Err(self.error(format!("a kernel cannot turn this `{}` into a `{ty}`", value.ty))),
        }
    }

    /// Stores a value whose type may differ by a coercion.
    pub(super) fn assign(&mut self, place: &Place, value: Typed) -> Lowered<()> {
        let value = self.coerce(value, &place.ty)?;
        if value.ty != place.ty {
            return Err(self.error(format!("write the type of this variable, which holds a `{}` here", value.ty)));
        }
        self.store(place, &value);
        Ok(())
    }
}
