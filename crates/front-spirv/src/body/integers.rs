//! Integer arithmetic. One of an odd width is computed in the next wider type, and its unused bits are kept zero.

use lanewright_front_clc::shared::{Emitter, Overload, Parts, Scalar};
use lanewright_ir::{self as ir, Flags, IntCondition, Value};
use spirv::Op;

use super::values::{one, overload};
use super::{Body, Computation, wide};
use crate::fault::{Result, require};

impl Body<'_, '_> {
    pub(super) fn integer_arithmetic(&mut self, this: &Computation) -> Result<Parts> {
        let bits = this.ty.integer_bits()?;
        if this.op == Op::BitCount {
            let operand = self.operand(this.operands.get(0)?)?;
            require(operand.ty.integer_bits()? <= 64, "the integer is too wide")?;
            let counts = self.emit(|e| operand.parts.iter().map(|&part| e.op(ir::Op::CountOnes, &[part])).collect());
            return self.adapted(counts, &this.ty);
        }
        let left = self.operand_like(this.operands.get(0)?, &this.ty)?;
        let right = match this.op {
            Op::SNegate | Op::Not => left.clone(),
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                let counts = self.operand(this.operands.get(1)?)?;
                require(counts.ty.integer_bits().is_ok() && counts.ty.width() == this.ty.width(), "a bad shift count")?;
                counts.parts
            }
            _ => self.operand_like(this.operands.get(1)?, &this.ty)?,
        };
        if bits > 64 {
            return self.emit(|e| wide::arithmetic(e, this.op, bits, &left, &right));
        }
        let no_wrap = self.unit.annotations.of(this.id).flags & (Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP);
        Ok(self.emit(|e| left.into_iter().zip(right).map(|(a, b)| compute(e, this.op, no_wrap, bits, a, b)).collect()))
    }

    pub(super) fn compare_integers(&mut self, this: &Computation) -> Result<Parts> {
        let (left, right) = self.pair(this.operands)?;
        let (bits, condition) = (left.ty.integer_bits()?, condition(this.op));
        if bits > 64 {
            return Ok(one(self.emit(|e| wide::compare(e, condition, bits, &left.parts, &right))));
        }
        Ok(self.emit(|e| {
            let compare = |(a, b)| {
                let [a, b] = match compared_pointers(e, [a, b]) {
                    Some(pointers) => pointers,
                    None => [a, b].map(|value| if condition.is_signed() { sign_filled(e, value, bits) } else { value }),
                };
                e.compare(ir::Op::ICmp(condition), a, b)
            };
            left.parts.into_iter().zip(right).map(compare).collect()
        }))
    }

    /// Gives the low halves, then the high halves or the carries.
    pub(super) fn double_width(&mut self, this: &Computation) -> Result<Parts> {
        let (left, right) = self.pair(this.operands)?;
        let ty = left.ty.integer_bits().and(left.ty.scalar(false))?.ir();
        Ok(self.emit(|e| {
            let both = |(a, b)| {
                let (low, below) = match this.op {
                    Op::IAddCarry => (e.op(ir::Op::Add, &[a, b]), None),
                    Op::ISubBorrow => (e.op(ir::Op::Sub, &[a, b]), Some([a, b])),
                    Op::UMulExtended => return (e.op(ir::Op::Mul, &[a, b]), e.op(ir::Op::UMulHigh, &[a, b])),
                    _ => return (e.op(ir::Op::Mul, &[a, b]), e.op(ir::Op::SMulHigh, &[a, b])),
                };
                let [less, greater] = below.unwrap_or([low, a]);
                let carries = e.compare(ir::Op::ICmp(IntCondition::UnsignedLt), less, greater);
                (low, e.cast(ir::Op::ZExt, carries, ty))
            };
            let (lows, highs): (Parts, Parts) = left.parts.into_iter().zip(right).map(both).unzip();
            lows.into_iter().chain(highs).collect()
        }))
    }

    pub(super) fn bit_field(&mut self, this: &Computation) -> Result<Parts> {
        let (name, values) = match this.op {
            Op::BitFieldInsert => ("bitfield_insert", 2),
            Op::BitFieldSExtract => ("bitfield_extract_signed", 1),
            Op::BitFieldUExtract => ("bitfield_extract_unsigned", 1),
            _ => ("bit_reverse", 1),
        };
        let mut args = Parts::new();
        for (index, &id) in this.operands.0.iter().enumerate() {
            let operand = self.operand(id)?;
            args.push(if index < values { self.whole(&operand)? } else { self.integer_as(id, Scalar::UInt)? });
        }
        self.builtin(name, overload(&this.ty, false)?, &args)
    }

    /// The factors are four bytes each, as vectors or in words.
    pub(super) fn dot_of_bytes(&mut self, this: &Computation) -> Result<Parts> {
        let (left, right) = self.pair(this.operands)?;
        require(left.ty.integer_bits()? * u32::from(left.ty.width()) == 32, "a dot product takes four bytes")?;
        let word = |e: &mut Emitter, parts: &[Value]| {
            let bytes = e.vector(parts);
            e.reinterpret(bytes, Scalar::UInt, 1)
        };
        let mut args = self.emit(|e| Parts::from_slice(&[word(e, &left.parts), word(e, &right)]));
        let accumulates = this.op >= Op::SDotAccSat;
        if accumulates {
            args.extend(self.operand_like(this.operands.get(2)?, &this.ty)?);
        }
        let signs = match this.op {
            Op::SDot | Op::SDotAccSat => "ss_int",
            Op::UDot | Op::UDotAccSat => "uu_uint",
            _ => "su_int",
        };
        let name = format!("dot{}_4x8packed_{signs}", if accumulates { "_acc_sat" } else { "" });
        self.builtin(&name, Overload::of(Scalar::Int, 1), &args)
    }
}

fn compute(emitter: &mut Emitter, op: Op, no_wrap: Flags, bits: u32, a: Value, b: Value) -> Value {
    let ty = emitter.ty(a);
    let b = resize(emitter, b, emitter.ty(b).bits(), false, ty);
    let (operation, a, b) = match op {
        Op::SNegate => (ir::Op::Sub, emitter.constant(ty, 0), a),
        Op::Not => (ir::Op::Xor, a, emitter.constant(ty, u64::MAX)),
        Op::IAdd => (ir::Op::Add, a, b),
        Op::ISub => (ir::Op::Sub, a, b),
        Op::IMul => (ir::Op::Mul, a, b),
        Op::UDiv => (ir::Op::UDiv, a, b),
        Op::UMod => (ir::Op::URem, a, b),
        Op::SDiv => (ir::Op::SDiv, sign_filled(emitter, a, bits), sign_filled(emitter, b, bits)),
        Op::SRem | Op::SMod => (ir::Op::SRem, sign_filled(emitter, a, bits), sign_filled(emitter, b, bits)),
        Op::BitwiseOr => (ir::Op::Or, a, b),
        Op::BitwiseXor => (ir::Op::Xor, a, b),
        Op::BitwiseAnd => (ir::Op::And, a, b),
        Op::ShiftLeftLogical => (ir::Op::Shl, a, b),
        Op::ShiftRightLogical => (ir::Op::LShr, a, b),
        _ => (ir::Op::AShr, sign_filled(emitter, a, bits), b),
    };
    let may_promise = bits == ty.bits() && matches!(operation, ir::Op::Add | ir::Op::Sub | ir::Op::Mul | ir::Op::Shl);
    let mut result = emitter.apply(operation, if may_promise { no_wrap } else { Flags::empty() }, ty, &[a, b]);
    if op == Op::SMod {
        let signs = emitter.op(ir::Op::Xor, &[result, b]);
        let tests = [emitter.is_negative(signs), emitter.is_nonzero(result)];
        let (has_other_sign, moved) = (emitter.op(ir::Op::And, &tests), emitter.op(ir::Op::Add, &[result, b]));
        result = emitter.select(has_other_sign, moved, result);
    }
    wrap(emitter, result, bits)
}

fn condition(op: Op) -> IntCondition {
    match op {
        Op::IEqual => IntCondition::Eq,
        Op::INotEqual => IntCondition::Ne,
        Op::UGreaterThan => IntCondition::UnsignedGt,
        Op::SGreaterThan => IntCondition::SignedGt,
        Op::UGreaterThanEqual => IntCondition::UnsignedGe,
        Op::SGreaterThanEqual => IntCondition::SignedGe,
        Op::ULessThan => IntCondition::UnsignedLt,
        Op::SLessThan => IntCondition::SignedLt,
        Op::ULessThanEqual => IntCondition::UnsignedLe,
        _ => IntCondition::SignedLe,
    }
}

/// Pointers are compared as integers. Comparing them as themselves keeps what they point to from escaping.
fn compared_pointers(emitter: &mut Emitter, integers: [Value; 2]) -> Option<[Value; 2]> {
    let source = |value: Value| {
        let data = &emitter.function[value];
        (data.op == ir::Op::PointerToInt).then(|| data.operands[0])
    };
    let sources = integers.map(source);
    let ty = emitter.ty(sources[0].or(sources[1])?);
    let mut pointer = |side: usize| match sources[side] {
        Some(pointer) => (emitter.ty(pointer) == ty).then_some(pointer),
        None => (emitter.function.as_constant(integers[side]) == Some(0)).then(|| emitter.constant(ty, 0)),
    };
    Some([pointer(0)?, pointer(1)?])
}

/// Clears all but the lowest `bits`.
pub(super) fn wrap(emitter: &mut Emitter, value: Value, bits: u32) -> Value {
    if bits >= emitter.ty(value).bits() { value } else { emitter.binary_constant(ir::Op::And, value, (1 << bits) - 1) }
}

/// Copies the highest of `bits` into all those above.
pub(super) fn sign_filled(emitter: &mut Emitter, value: Value, bits: u32) -> Value {
    let unused = emitter.ty(value).bits() - bits;
    let raised = emitter.shift(ir::Op::Shl, value, unused);
    emitter.shift(ir::Op::AShr, raised, unused)
}

/// An integer of `bits` as one of the type `to`.
pub(super) fn resize(emitter: &mut Emitter, value: Value, bits: u32, is_signed: bool, to: ir::Type) -> Value {
    let value = if is_signed { sign_filled(emitter, value, bits) } else { value };
    let extend = if is_signed { ir::Op::SExt } else { ir::Op::ZExt };
    emitter.cast(if to.bits() < emitter.ty(value).bits() { ir::Op::Trunc } else { extend }, value, to)
}
