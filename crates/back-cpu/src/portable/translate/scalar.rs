//! Integer arithmetic on scalars, and the ways between scalars and vectors.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use lanewright_ir::{IntCondition, Op};
use smallvec::smallvec;

use super::{Pieces, Translator, piece_type};
use crate::graph::Node;
use crate::vir::Ty;

impl Translator<'_> {
    /// Cranelift spells most of these alike for vectors, so lanes come here too.
    pub(super) fn scalar_arithmetic(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let emit = self.emit();
        match op {
            Op::Add => emit.iadd(a, b),
            Op::Sub => emit.isub(a, b),
            Op::Mul => emit.imul(a, b),
            Op::SMulHigh => emit.smulhi(a, b),
            Op::UMulHigh => emit.umulhi(a, b),
            Op::SDiv => emit.sdiv(a, b),
            Op::UDiv => emit.udiv(a, b),
            Op::And => emit.band(a, b),
            Op::Or => emit.bor(a, b),
            Op::Xor => emit.bxor(a, b),
            Op::Shl => emit.ishl(a, b),
            Op::LShr => emit.ushr(a, b),
            Op::AShr => emit.sshr(a, b),
            Op::RotateLeft => emit.rotl(a, b),
            Op::LeadingZeros => emit.clz(a),
            Op::CountOnes => emit.popcnt(a),
            Op::Trunc => emit.ireduce(ty, a),
            Op::ZExt => emit.uextend(ty, a),
            Op::SExt => emit.sextend(ty, a),
            Op::Select => emit.select(a, operands[1], b),
            Op::ICmp(condition) => {
                let holds = emit.icmp(condition_code(condition), a, b);
                self.emit().uextend(ty, holds)
            }
            _ => unreachable!("the vector IR has no {op:?} of {ty}"),
        }
    }

    pub(super) fn trailing_zeros(&mut self, bits: Node) -> Value {
        let bits = self.scalar(bits);
        let count = self.emit().ctz(bits);
        self.resize(count, types::I64)
    }

    /// Drops high bits, or adds zeros.
    pub(super) fn resize(&mut self, integer: Value, ty: Type) -> Value {
        match self.type_of(integer).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.emit().uextend(ty, integer),
            std::cmp::Ordering::Equal => integer,
            std::cmp::Ordering::Greater => self.emit().ireduce(ty, integer),
        }
    }

    pub(super) fn splat(&mut self, scalar: Node, ty: Ty) -> Pieces {
        let scalar = self.scalar(scalar);
        let element = if ty == Ty::Mask { self.emit().ineg(scalar) } else { scalar };
        smallvec![self.emit().splat(piece_type(ty), element); self.piece_count(ty)]
    }

    pub(super) fn first_lane(&mut self, vector: Node) -> Value {
        let (ty, pieces) = (self.vir[vector].ty, self.pieces(vector));
        let first = self.lane(&pieces, 0);
        if ty == Ty::Mask { self.emit().band_imm_u(first, 1) } else { first }
    }

    pub(super) fn bits(&mut self, mask: Node) -> Value {
        if self.lanes == 1 {
            return self.first_lane(mask);
        }
        let pieces = self.pieces(mask);
        let first = self.emit().vhigh_bits(types::I32, pieces[0]);
        (1..).zip(&pieces[1..]).fold(first, |bits, (index, &piece)| {
            let more = self.emit().vhigh_bits(types::I32, piece);
            let more = self.emit().ishl_imm_u(more, 4 * index);
            self.emit().bor(bits, more)
        })
    }

    pub(super) fn lane(&mut self, pieces: &[Value], lane: usize) -> Value {
        let per_piece = self.type_of(pieces[0]).lane_count() as usize;
        self.emit().extractlane(pieces[lane / per_piece], (lane % per_piece) as u8)
    }

    /// The vector whose lanes `lane` gives one by one.
    pub(super) fn vector_of(&mut self, ty: Ty, mut lane: impl FnMut(&mut Self, usize) -> Value) -> Pieces {
        let per_piece = (piece_type(ty).lane_count() as usize).min(self.lanes);
        let starts = (0..self.lanes).step_by(per_piece);
        let piece = |start: usize| {
            let first = lane(self, start);
            (1..per_piece).fold(self.emit().splat(piece_type(ty), first), |piece, index| {
                let element = lane(self, start + index);
                self.emit().insertlane(piece, element, index as u8)
            })
        };
        starts.map(piece).collect()
    }
}

pub(super) fn condition_code(condition: IntCondition) -> IntCC {
    match condition {
        IntCondition::Eq => IntCC::Equal,
        IntCondition::Ne => IntCC::NotEqual,
        IntCondition::SignedLt => IntCC::SignedLessThan,
        IntCondition::SignedLe => IntCC::SignedLessThanOrEqual,
        IntCondition::SignedGt => IntCC::SignedGreaterThan,
        IntCondition::SignedGe => IntCC::SignedGreaterThanOrEqual,
        IntCondition::UnsignedLt => IntCC::UnsignedLessThan,
        IntCondition::UnsignedLe => IntCC::UnsignedLessThanOrEqual,
        IntCondition::UnsignedGt => IntCC::UnsignedGreaterThan,
        IntCondition::UnsignedGe => IntCC::UnsignedGreaterThanOrEqual,
    }
}
