//! Conversions of numbers and of pointers, and reinterpretations of bits.

use lanewright_front_clc::shared::{Emitter, Overload, Parts, Scalar};
use lanewright_ir::{self as ir, Value};
use spirv::Op;

use super::integers::{resize, sign_filled, wrap};
use super::values::{Operand, one};
use super::{Body, Computation};
use crate::annotations::rounding_suffix;
use crate::fault::{Result, malformed, require, unsupported};
use crate::support::needs_wide_pointers;
use crate::types::{Kind, Leaf, Type};

impl Body<'_, '_> {
    pub(super) fn convert(&mut self, this: &Computation) -> Result<Parts> {
        let Operand { ty: source, parts } = self.operand(this.operands.get(0)?)?;
        let (from_signed, to_signed) = match this.op {
            Op::SatConvertSToU => (true, false),
            Op::SatConvertUToS => (false, true),
            op => [matches!(op, Op::SConvert | Op::ConvertFToS | Op::ConvertSToF); 2].into(),
        };
        let from_float = matches!(this.op, Op::ConvertFToS | Op::ConvertFToU | Op::FConvert);
        let to_float = matches!(this.op, Op::ConvertSToF | Op::ConvertUToF | Op::FConvert);
        require(source.is_float() == from_float && this.ty.is_float() == to_float, "a conversion has other types")?;
        let decorations = self.unit.annotations.of(this.id);
        let saturates = !to_float && (decorations.saturates || from_signed != to_signed);
        let rounding = rounding_suffix(decorations.rounding);
        if !from_float && !to_float && !saturates {
            let from = this.ty.integer_bits().and(source.integer_bits())?;
            let leaves = this.ty.component().leaves()?;
            let each = |e: &mut Emitter, words| change_width(e, words, from, from_signed, leaves);
            require(source.width() == this.ty.width(), "a conversion changes the number of components")?;
            return Ok(
                self.emit(|e| parts.chunks(from.div_ceil(64) as usize).flat_map(|words| each(e, words)).collect())
            );
        }
        let ((from, from_bits), (to, to_bits)) = (holder(&source, from_signed)?, holder(&this.ty, to_signed)?);
        if saturates && to_bits != to.ir().bits() {
            return unsupported(format_args!("saturation to {to_bits} bits"));
        }
        let mut converted = Parts::new();
        for part in parts {
            let value = if from_signed && !from_float { self.emit(|e| sign_filled(e, part, from_bits)) } else { part };
            let result = if saturates || !rounding.is_empty() {
                let name = format!("convert_{}{}{rounding}", to.name(), if saturates { "_sat" } else { "" });
                self.builtin(&name, Overload::of(from, 1), &[value])?[0]
            } else {
                self.emit(|e| e.convert(value, from, to))
            };
            converted.push(self.emit(|e| wrap(e, result, to_bits)));
        }
        Ok(converted)
    }

    pub(super) fn convert_pointer(&mut self, this: &Computation) -> Result<Parts> {
        let id = this.operands.get(0)?;
        let &[to] = this.ty.leaves()? else { return malformed("the result has the wrong type") };
        if this.op == Op::ConvertUToPtr {
            let (address, space) = (self.integer_as(id, Scalar::ULong)?, to.ty.address_space());
            require(space.is_some(), "the result has the wrong type")?;
            if self.unit.pointer_bits == Some(32) && self.function.as_constant(address) != Some(0) {
                return needs_wide_pointers("make a pointer from an integer");
            }
            return Ok(one(self.emit(|e| e.cast(ir::Op::IntToPointer, address, to.ty))));
        }
        let (pointer, _) = self.pointer(id)?;
        let is_whole = Some(to.bits) >= self.unit.pointer_bits;
        self.emit(|e| match (this.op, to.ty) {
            (Op::ConvertPtrToU, ty) if ty.is_integer() => {
                let address = e.cast(ir::Op::PointerToInt, pointer, if is_whole { ty } else { ir::Type::I64 });
                let address = e.cast(ir::Op::Trunc, address, ty);
                Ok(one(wrap(e, address, to.bits)))
            }
            (Op::GenericCastToPtrExplicit, ir::Type::Pointer(space)) => {
                let (is_inside, null) = (e.is_in_space(pointer, space), e.constant(to.ty, 0));
                let narrowed = e.cast(ir::Op::CastSpace, pointer, to.ty);
                Ok(one(e.select(is_inside, narrowed, null)))
            }
            (Op::PtrCastToGeneric | Op::GenericCastToPtr, ir::Type::Pointer(_)) => {
                Ok(one(e.cast(ir::Op::CastSpace, pointer, to.ty)))
            }
            _ => malformed("the result has the wrong type"),
        })
    }

    pub(super) fn bitcast(&mut self, this: &Computation) -> Result<Parts> {
        let source = self.operand(this.operands.get(0)?)?;
        match (&source.ty.kind, &this.ty.kind) {
            (Kind::Pointer(from, _), Kind::Pointer(to, _)) => {
                let holds_pointer = |ty: &Type| self.unit.pointee(ty).map(|to| matches!(to.kind, Kind::Pointer(..)));
                if self.unit.pointer_bits == Some(32) && holds_pointer(&source.ty)? != holds_pointer(&this.ty)? {
                    return needs_wide_pointers("look at the bytes of a pointer");
                }
                let (pointer, ty) = (source.parts[0], ir::Type::Pointer(*to));
                Ok(one(if from == to { pointer } else { self.emit(|e| e.cast(ir::Op::CastSpace, pointer, ty)) }))
            }
            (Kind::Pointer(..), _) => self.convert_pointer(&this.as_op(Op::ConvertPtrToU)),
            (_, Kind::Pointer(..)) => self.convert_pointer(&this.as_op(Op::ConvertUToPtr)),
            _ => {
                let (from, to) = (source.ty.leaves()?, this.ty.leaves()?);
                let size = |leaves: &[Leaf]| {
                    let bits = |leaf: &Leaf| (leaf.ty.number().is_some() || leaf.bits == 1).then_some(leaf.bits);
                    leaves.iter().map(bits).sum::<Option<u32>>().filter(|_| leaves.len() <= 16)
                };
                require(
                    size(from).is_some() && size(from) == size(to),
                    "a bitcast takes numbers, and keeps their size",
                )?;
                Ok(self.emit(|e| regroup(e, &source.parts, from, to)))
            }
        }
    }
}

impl<'w> Computation<'w> {
    fn as_op(&self, op: Op) -> Computation<'w> {
        Computation { op, ty: self.ty.clone(), ..*self }
    }
}

/// The type of OpenCL C that holds a number, and how many of its bits are used.
fn holder(ty: &Type, is_signed: bool) -> Result<(Scalar, u32)> {
    match ty.component().kind {
        Kind::Int(bits @ ..=64) => Ok((Scalar::integer(ty.component().layout.align, is_signed), bits)),
        _ => ty.scalar(is_signed).map(|scalar| (scalar, scalar.ir().bits())),
    }
}

/// Converts one integer of `bits`, which has one word or two, to one that has the leaves `to`.
fn change_width(emitter: &mut Emitter, words: &[Value], bits: u32, is_signed: bool, to: &[Leaf]) -> Parts {
    let low = resize(emitter, words[0], bits.min(64), is_signed, to[0].ty);
    let mut parts = one(wrap(emitter, low, to[0].bits));
    if let Some(leaf) = to.get(1) {
        let high = match words.get(1) {
            Some(&high) => resize(emitter, high, bits - 64, is_signed, leaf.ty),
            None if is_signed => emitter.shift(ir::Op::AShr, low, 63),
            None => emitter.constant(leaf.ty, 0),
        };
        parts.push(wrap(emitter, high, leaf.bits));
    }
    parts
}

/// Cuts one run of bits at other places.
fn regroup(emitter: &mut Emitter, parts: &[Value], from: &[Leaf], to: &[Leaf]) -> Parts {
    let starts = |leaves: &[Leaf]| -> Vec<u32> {
        leaves.iter().scan(0, |next, leaf| Some(std::mem::replace(next, *next + leaf.bits))).collect()
    };
    let as_integer = |&part| match emitter.ty(part) {
        ir::Type::Bool => emitter.cast(ir::Op::ZExt, part, ir::Type::I8),
        _ => emitter.bits_of(part),
    };
    let integers: Parts = parts.iter().map(as_integer).collect();
    let sources: Vec<_> = starts(from).into_iter().zip(from).zip(integers).collect();
    let assemble = |(start, leaf): (u32, &Leaf)| {
        let ty = ir::Type::integer(leaf.ty.bits()).unwrap_or(ir::Type::I8);
        let mut sum = None;
        for &((at, _), source) in
            sources.iter().filter(|((at, from), _)| *at < start + leaf.bits && start < at + from.bits)
        {
            let piece = emitter.shift(ir::Op::LShr, source, start.saturating_sub(at));
            let piece = resize(emitter, piece, 0, false, ty);
            let piece = emitter.shift(ir::Op::Shl, piece, at.saturating_sub(start));
            sum = Some(sum.map_or(piece, |sum| emitter.op(ir::Op::Or, &[sum, piece])));
        }
        let sum = sum.unwrap_or_else(|| emitter.constant(ty, 0));
        let bits = wrap(emitter, sum, leaf.bits);
        if leaf.ty == ir::Type::Bool { emitter.is_nonzero(bits) } else { emitter.cast(ir::Op::Bitcast, bits, leaf.ty) }
    };
    starts(to).into_iter().zip(to).map(assemble).collect()
}
