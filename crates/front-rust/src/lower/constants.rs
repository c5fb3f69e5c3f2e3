//! Literals, and the constants whose values the host has computed.

use lanewright_ir::{self as ir, AddressSpace, GlobalData, Layout, Linkage, Op, Value};

use super::places::Purpose;
use super::{Lowered, Lowerer, Place, Typed};
use crate::tree::{Literal, Probe};
use crate::types::{Leaf, RecordKind};
use crate::{Datum, Fact, Scalar, Type};

impl Lowerer {
    pub(super) fn literal(&mut self, literal: Literal, ty: Type) -> Lowered<Typed> {
        let (scalar, bits) = match (literal, ty.scalar()) {
            (Literal::Float(single, _), Some(scalar @ Scalar::Float(32))) => (scalar, single.to_bits().into()),
            (Literal::Float(_, double), Some(scalar @ Scalar::Float(_))) => (scalar, double.to_bits()),
            (Literal::Integer(number), Some(scalar))
                if !scalar.is_float() && number.unsigned_abs() <= scalar.ir().all_ones().into() =>
            {
                (scalar, number as u64)
            }
            _ => return Err(self.error(format!("this literal does not fit `{ty}`; give it a suffix, such as `u64`"))),
        };
        Ok(Typed::new(ty, &[self.number(scalar.ir(), bits)]))
    }

    fn constant_fact(&self, probe: Probe) -> Lowered<(Type, Datum)> {
        match self.fact(probe) {
            Fact::Constant(ty, _) if ty.contains(&|ty| ty.kind() == Some(&RecordKind::Atomic)) => {
                Err(self.error("a kernel cannot share a static with the host; pass a reference as an argument"))
            }
            Fact::Constant(ty, datum) => Ok((ty.clone(), datum.clone())),
            _ => Err(self.error("this is not a constant")),
        }
    }

    pub(super) fn constant(&mut self, probe: Probe) -> Lowered<Typed> {
        let (ty, datum) = self.constant_fact(probe)?;
        self.datum(&ty, &datum)
    }

    /// Tables lie in constant memory, or in global memory if they are borrowed, since only that has generic addresses.
    pub(super) fn constant_place(&mut self, probe: Probe, purpose: Purpose) -> Lowered<Place> {
        let (ty, datum) = self.constant_fact(probe)?;
        let is_table = ty.contains(&|ty| ty.element().is_some()) && !ty.contains(&|ty| ty.target().is_some());
        if !is_table || (purpose != Purpose::Read && !ty.contains(&Type::is_bulk)) {
            let value = self.datum(&ty, &datum)?;
            return Ok(self.keep("", &value));
        }
        let space = if purpose == Purpose::Read { AddressSpace::Constant } else { AddressSpace::Global };
        let pointer = self.table(&ty, &datum, space)?;
        Ok(self.place_at(ty, pointer))
    }

    fn datum(&mut self, ty: &Type, datum: &Datum) -> Lowered<Typed> {
        let parts = match (ty, datum) {
            (Type::Scalar(scalar), &(Datum::Bits(bits) | Datum::Stride(bits))) => {
                return Ok(Typed::new(ty.clone(), &[self.number(scalar.ir(), bits)]));
            }
            (Type::Reference(target), Datum::Parts(parts)) => {
                let (whole, datum) = match &**target {
                    Type::Slice(element) => (Type::Array(element.clone(), parts.len() as u64), datum),
                    other => (other.clone(), &parts[0]),
                };
                let pointer = self.table(&whole, datum, AddressSpace::Global)?;
                let place = self.place_at(whole, pointer);
                return Ok(Typed { ty: ty.clone(), ..self.borrow(&place) });
            }
            _ if ty.is_bulk() => {
                let pointer = self.table(ty, datum, AddressSpace::Constant)?;
                let place = self.place_at(ty.clone(), pointer);
                return Ok(self.load(&place));
            }
            (_, &Datum::Variant(index, ref parts)) => {
                let payload = self.datum(&ty.fields()[index as usize + 1].ty, &Datum::Parts(parts.clone()))?;
                return Ok(self.variant(ty, index, &payload));
            }
            (_, Datum::Parts(parts)) => parts,
            _ => return Err(self.error(format!("a kernel cannot have a constant of type `{ty}`"))),
        };
        let part = |(index, part)| self.datum(ty.element().unwrap_or_else(|| field_type(ty, index)), part);
        let parts = parts.iter().enumerate().map(part).collect::<Lowered<Vec<_>>>()?;
        Ok(Typed::of_parts(ty.clone(), &parts))
    }

    fn table(&mut self, ty: &Type, datum: &Datum, space: AddressSpace) -> Lowered<Value> {
        if ty.contains(&|ty| ty.target().is_some()) {
            return Err(self.error("a kernel's constant table cannot hold references; use an array of arrays"));
        }
        let mut bytes = vec![0; ty.layout().size as usize];
        write(ty, datum, &mut bytes);
        Ok(self.bytes(bytes, ty.layout().align, space))
    }

    pub(super) fn bytes(&mut self, bytes: Vec<u8>, align: u32, space: AddressSpace) -> Value {
        let global = *self.tables.entry((space, align, bytes)).or_insert_with_key(|(.., contents)| {
            self.module.globals.push(GlobalData {
                name: format!("constant.{}", self.module.globals.len()),
                linkage: Linkage::Internal,
                space,
                layout: Layout { size: (contents.len() as u64).max(1), align },
                contents: contents.clone(),
                relocations: Vec::new(),
            })
        });
        self.emit(Op::GlobalAddress(global), ir::Type::Pointer(space), &[])
    }

    /// A value of an enum. The fields of its other variants mean nothing.
    pub(super) fn variant(&mut self, ty: &Type, index: u32, payload: &Typed) -> Typed {
        let mut value = Typed::new(ty.clone(), &[self.number(ir::Type::I32, index.into())]);
        for (field, position) in ty.fields()[1..].iter().zip(0..) {
            value.leaves.extend(if position == index { payload.clone() } else { self.blank(&field.ty) }.leaves);
        }
        value
    }

    fn blank(&mut self, ty: &Type) -> Typed {
        let blank = |(_, leaf): (u64, Leaf)| match leaf {
            Leaf::Scalar(scalar) => self.number(scalar.ir(), 0),
            Leaf::Pointer => self.body.function.undef(leaf.ir()),
            Leaf::Bulk(layout) => self.slot("", layout),
        };
        Typed { ty: ty.clone(), leaves: ty.leaves().into_iter().map(blank).collect() }
    }
}

fn field_type(ty: &Type, index: usize) -> &Type {
    &ty.fields()[index].ty
}

/// Lays out a value that has no references at the start of `bytes`.
pub fn write(ty: &Type, datum: &Datum, bytes: &mut [u8]) {
    match datum {
        Datum::Bits(bits) | Datum::Stride(bits) => {
            let size = ty.layout().size as usize;
            bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        Datum::Variant(index, parts) => {
            bytes[..4].copy_from_slice(&index.to_le_bytes());
            let variant = &ty.fields()[*index as usize + 1];
            write(&variant.ty, &Datum::Parts(parts.clone()), &mut bytes[variant.offset as usize..]);
        }
        Datum::Parts(parts) => {
            for (index, part) in parts.iter().enumerate() {
                let (ty, offset) = match ty.element() {
                    Some(element) => (element, index as u64 * element.layout().size),
                    None => (field_type(ty, index), ty.fields()[index].offset),
                };
                write(ty, part, &mut bytes[offset as usize..]);
            }
        }
        Datum::Memory(_) => {}
    }
}
