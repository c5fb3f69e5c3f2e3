//! From ids to IR values and back, with the checks of their types.

use std::rc::Rc;

use lanewright_front_clc::shared::{Emitter, Overload, Parts, Scalar};
use lanewright_ir::{self as ir, Access, Global, Op, Value};

use super::Body;
use crate::binary::{Id, Words};
use crate::constants::Definition;
use crate::fault::{Fault, Result, malformed, require, unsupported};
use crate::types::{Kind, Leaf, Type};

/// A value: one scalar for each of its type's leaves.
#[derive(Clone)]
pub(super) struct Operand {
    pub ty: Rc<Type>,
    pub parts: Parts,
}

impl Body<'_, '_> {
    /// A pointer may be to another space than its type says, if it comes from a built-in variable.
    pub(super) fn define(&mut self, id: Id, ty: Rc<Type>, parts: Parts) -> Result<()> {
        let fits = |(leaf, &part): (&Leaf, &Value)| match (leaf.ty, self.function[part].ty) {
            (ir::Type::Pointer(_), ir::Type::Pointer(_)) => true,
            (wanted, given) => wanted == given,
        };
        let leaves = ty.leaves()?;
        require(leaves.len() == parts.len() && leaves.iter().zip(&parts).all(fits), "the result has the wrong type")?;
        self.unit.scalars.spend(parts.len() as u64)?;
        self.unit.check_bound(id)?;
        match self.values.insert(id, Operand { ty, parts }) {
            Some(_) => malformed(format_args!("%{id} is defined twice")),
            None => Ok(()),
        }
    }

    pub(super) fn operand(&mut self, id: Id) -> Result<Operand> {
        let operand = match self.values.get(&id) {
            Some(known) => known.clone(),
            None => self.declared(id)?,
        };
        self.unit.scalars.spend(operand.parts.len() as u64 / 4).map(|()| operand)
    }

    /// Makes anew, where it is used, what is declared outside the function.
    fn declared(&mut self, id: Id) -> Result<Operand> {
        let Some((ty, definition)) = self.unit.definitions.get(&id).cloned() else {
            return malformed(format_args!("%{id} is used where it is not defined"));
        };
        let parts = match definition {
            Definition::Undefined => self.undefined(&ty)?,
            Definition::Constant(contents) => {
                let leaves = ty.leaves()?;
                self.emit(|e| leaves.iter().map(|leaf| constant(e, leaf.ty, contents.read(leaf))).collect())
            }
            Definition::BuiltIn(built_in) => {
                let pointee = self.unit.pointee(&ty)?;
                let (parts, slot) = (self.built_in(built_in, &pointee)?, self.emit(|e| e.slot("", pointee.layout)));
                self.write(slot, &Operand { ty: pointee.clone(), parts }, Access::aligned(pointee.layout.align))?;
                one(slot)
            }
            Definition::PrivateTable(table) => {
                let layout = self.unit.module.globals[table].layout;
                let Ok(size) = u32::try_from(layout.size) else { return unsupported("a private table of 4 GiB") };
                one(self.emit(|e| {
                    let (slot, source) = (e.slot("table", layout), address_of(e, table));
                    e.emit(Op::Copy(Access::aligned(layout.align), size), ir::Type::Void, &[slot, source]);
                    slot
                }))
            }
        };
        Ok(Operand { ty, parts })
    }

    pub(super) fn undefined(&mut self, ty: &Type) -> Result<Parts> {
        // The unused bits of an odd integer must be zero even so.
        let leaf = |leaf: &Leaf| match leaf.bits == leaf.ty.bits() {
            true => self.function.undef(leaf.ty),
            false => self.function.constant(leaf.ty, 0),
        };
        Ok(ty.leaves()?.iter().map(leaf).collect())
    }

    /// An operand that must have this type.
    pub(super) fn operand_like(&mut self, id: Id, ty: &Type) -> Result<Parts> {
        let operand = self.operand(id)?;
        if operand.ty.is_like(ty) { Ok(operand.parts) } else { malformed(format_args!("%{id} has the wrong type")) }
    }

    /// The first two operands, which must have one type.
    pub(super) fn pair(&mut self, operands: Words) -> Result<(Operand, Parts)> {
        let first = self.operand(operands.get(0)?)?;
        let second = self.operand_like(operands.get(1)?, &first.ty)?;
        Ok((first, second))
    }

    /// A pointer, and the type that it points to.
    pub(super) fn pointer(&mut self, id: Id) -> Result<(Value, Rc<Type>)> {
        let operand = self.operand(id)?;
        self.unit.pointee(&operand.ty).map(|pointee| (operand.parts[0], pointee))
    }

    /// An integer of any width up to 64 bits, as a `scalar`, which says whether it is signed.
    pub(super) fn integer_as(&mut self, id: Id, scalar: Scalar) -> Result<Value> {
        let operand = self.operand(id)?;
        let Kind::Int(bits @ ..=64) = operand.ty.kind else { return malformed("an integer is needed") };
        Ok(self.emit(|e| super::integers::resize(e, operand.parts[0], bits, scalar.is_signed(), scalar.ir())))
    }

    /// A scalar or a vector as one IR value, as built-in functions take it. A truth value becomes an `int`.
    pub(super) fn whole(&mut self, operand: &Operand) -> Result<Value> {
        let is_single = operand.parts.len() == operand.ty.width().into();
        let is_composite = matches!(operand.ty.kind, Kind::Array(..) | Kind::Struct(_));
        require(is_single && !is_composite, "a scalar or a vector is needed")?;
        Ok(self.emit(|e| {
            let widen = |&part| if operand.ty.is_bool() { e.cast(Op::ZExt, part, ir::Type::I32) } else { part };
            let parts: Parts = operand.parts.iter().map(widen).collect();
            e.vector(&parts)
        }))
    }

    pub(super) fn wholes(&mut self, ids: Words) -> Result<Parts> {
        ids.0.iter().map(|&id| self.operand(id).and_then(|operand| self.whole(&operand))).collect()
    }

    /// Calls one of OpenCL C's built-in functions, and gives the scalars of its result.
    pub(super) fn builtin(&mut self, name: &str, overload: Overload, args: &[Value]) -> Result<Parts> {
        let overload = Overload { is_relaxed: self.unit.options.fast_relaxed_math, ..overload };
        self.emit(|e| match e.call_builtin(name, overload, args) {
            Ok(result) => Ok(result.map_or(Parts::new(), |value| e.parts(value))),
            Err(_) => Err(Fault::malformed(format_args!("`{name}` cannot take operands of these types"))),
        })
    }

    /// Makes a built-in function's integers what `ty` asks for: truth values, or integers of another width.
    pub(super) fn adapted(&mut self, parts: Parts, ty: &Type) -> Result<Parts> {
        let leaves = ty.leaves()?;
        require(leaves.len() == parts.len(), "the result has the wrong type")?;
        Ok(self.emit(|e| {
            let adapt = |(part, leaf): (Value, &Leaf)| match (e.ty(part), leaf.ty) {
                (from, ir::Type::Bool) if from.is_integer() => e.is_nonzero(part),
                (from, to) if from.is_integer() && to.is_integer() => {
                    let resized = super::integers::resize(e, part, from.bits(), false, to);
                    super::integers::wrap(e, resized, leaf.bits)
                }
                _ => part,
            };
            parts.into_iter().zip(leaves).map(adapt).collect()
        }))
    }
}

/// Picks the overload for a number or a vector, or for the `int` that a truth value becomes.
pub(super) fn overload(ty: &Type, is_signed: bool) -> Result<Overload> {
    Ok(Overload::of(if ty.is_bool() { Scalar::Int } else { ty.scalar(is_signed)? }, ty.width()))
}

/// For a function that has only one form.
pub(super) const ONLY: Overload = Overload::of(Scalar::UInt, 1);

pub(super) fn one(value: Value) -> Parts {
    Parts::from_slice(&[value])
}

fn address_of(emitter: &mut Emitter, variable: Global) -> Value {
    let space = emitter.module.globals[variable].space;
    emitter.emit(Op::GlobalAddress(variable), ir::Type::Pointer(space), &[])
}

fn constant(emitter: &mut Emitter, ty: ir::Type, (bits, variable): (u64, Option<Global>)) -> Value {
    let Some(variable) = variable else { return emitter.constant(ty, bits) };
    let start = address_of(emitter, variable);
    let address = emitter.offset_by(start, bits);
    emitter.cast(if ty.is_integer() { Op::PointerToInt } else { Op::CastSpace }, address, ty)
}
