//! Arithmetic, conversions, comparisons and vectors.

use lanewright_ir::{self as ir, Flags, FloatCondition, IntCondition, Rounding, Type, Value};
use spirv::{Decoration, FPFastMathMode, Op, OpenclStd100Op as Std};

use crate::Writer;
use crate::assembler::Id;

impl Writer<'_, '_> {
    pub(crate) fn arithmetic(&mut self, value: Value) -> Id {
        let (data, mut operands) = (&self.function[value], self.operands(value));
        let is_bool = data.ty == Type::Bool;
        let op = match data.op {
            ir::Op::Add => Op::IAdd,
            ir::Op::Sub => Op::ISub,
            ir::Op::Mul => Op::IMul,
            ir::Op::SDiv => Op::SDiv,
            ir::Op::UDiv => Op::UDiv,
            ir::Op::SRem => Op::SRem,
            ir::Op::URem => Op::UMod,
            ir::Op::And if is_bool => Op::LogicalAnd,
            ir::Op::Or if is_bool => Op::LogicalOr,
            ir::Op::Xor if is_bool => Op::LogicalNotEqual,
            ir::Op::And => Op::BitwiseAnd,
            ir::Op::Or => Op::BitwiseOr,
            ir::Op::Xor => Op::BitwiseXor,
            ir::Op::Shl => Op::ShiftLeftLogical,
            ir::Op::LShr => Op::ShiftRightLogical,
            ir::Op::AShr => Op::ShiftRightArithmetic,
            ir::Op::FAdd => Op::FAdd,
            ir::Op::FSub => Op::FSub,
            ir::Op::FMul => Op::FMul,
            ir::Op::FDiv => Op::FDiv,
            ir::Op::FNeg => Op::FNegate,
            other => {
                let ty = self.type_of(value);
                return self.out().extended(function_for(other), ty, &operands);
            }
        };
        if matches!(data.op, ir::Op::Shl | ir::Op::LShr | ir::Op::AShr) {
            operands[1] = self.shift_count(data.operands[1]);
        }
        let id = self.emit_as(value, op, &operands);
        self.grant_liberties(id, op, data.flags);
        id
    }

    /// SPIR-V leaves a shift by the width or more undefined.
    fn shift_count(&mut self, count: Value) -> Id {
        let ty = self.function[count].ty;
        let mask = u64::from(ty.bits() - 1);
        if let Some(count) = self.function.as_constant(count) {
            return self.out().constant(ty, count & mask);
        }
        let operands = [self.operand(count), self.out().constant(ty, mask)];
        self.emit(ty, Op::BitwiseAnd, &operands)
    }

    fn grant_liberties(&mut self, id: Id, op: Op, flags: Flags) {
        let out = self.out();
        if matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical) {
            let promises = [
                (Flags::NO_SIGNED_WRAP, Decoration::NoSignedWrap),
                (Flags::NO_UNSIGNED_WRAP, Decoration::NoUnsignedWrap),
            ];
            let made = promises.into_iter().filter(|&(flag, _)| flags.contains(flag));
            made.for_each(|(_, decoration)| out.hints.add(Op::Decorate, &[id, decoration as u32]));
        }
        let modes = [
            (Flags::FINITE, FPFastMathMode::NOT_NAN | FPFastMathMode::NOT_INF),
            (Flags::NO_SIGNED_ZERO, FPFastMathMode::NSZ),
            (Flags::UNSAFE_MATH, FPFastMathMode::ALLOW_RECIP),
            (Flags::FINITE | Flags::NO_SIGNED_ZERO | Flags::UNSAFE_MATH, FPFastMathMode::FAST),
        ];
        let mode: FPFastMathMode =
            modes.into_iter().filter(|&(flag, _)| flags.contains(flag)).map(|row| row.1).collect();
        if matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv) && !mode.is_empty() {
            out.decorate(id, Decoration::FPFastMathMode, &[mode.bits()]);
        }
    }

    pub(crate) fn conversion(&mut self, value: Value) -> Id {
        let data = &self.function[value];
        let operand = self.operand(data.operands[0]);
        let op = match data.op {
            _ if self.function[data.operands[0]].ty == Type::Bool => {
                let truth = if data.op == ir::Op::SExt { data.ty.all_ones() } else { 1 };
                let [if_true, if_false] = [truth, 0].map(|bits| self.out().constant(data.ty, bits));
                return self.emit_as(value, Op::Select, &[operand, if_true, if_false]);
            }
            ir::Op::Trunc | ir::Op::ZExt => Op::UConvert,
            ir::Op::SExt => Op::SConvert,
            ir::Op::FConvert => Op::FConvert,
            ir::Op::FloatToSigned => Op::ConvertFToS,
            ir::Op::FloatToUnsigned => Op::ConvertFToU,
            ir::Op::SignedToFloat => Op::ConvertSToF,
            ir::Op::UnsignedToFloat => Op::ConvertUToF,
            ir::Op::PointerToInt => Op::ConvertPtrToU,
            ir::Op::IntToPointer => Op::ConvertUToPtr,
            _ => Op::Bitcast,
        };
        self.emit_as(value, op, &[operand])
    }

    /// Comparisons, selections, and the parts of vectors.
    pub(crate) fn choice(&mut self, value: Value) -> Id {
        let (data, mut operands) = (&self.function[value], self.operands(value));
        let op = match data.op {
            ir::Op::ICmp(condition) => integer_comparison(condition),
            ir::Op::FCmp(condition) => float_comparison(condition),
            ir::Op::Aggregate => Op::CompositeConstruct,
            ir::Op::Extract(index) => {
                operands.push(index);
                Op::CompositeExtract
            }
            ir::Op::Insert(index) => {
                operands = vec![operands[1], operands[0], index];
                Op::CompositeInsert
            }
            _ => {
                (1..3).for_each(|arm| operands[arm] = self.operand_like(data.operands[arm], value));
                Op::Select
            }
        };
        self.emit_as(value, op, &operands)
    }
}

fn function_for(op: ir::Op) -> Std {
    match op {
        ir::Op::SMulHigh => Std::s_mul_hi,
        ir::Op::UMulHigh => Std::u_mul_hi,
        ir::Op::SMin => Std::s_min,
        ir::Op::SMax => Std::s_max,
        ir::Op::UMin => Std::u_min,
        ir::Op::UMax => Std::u_max,
        ir::Op::Abs => Std::s_abs,
        ir::Op::RotateLeft => Std::rotate,
        ir::Op::LeadingZeros => Std::clz,
        ir::Op::CountOnes => Std::popcount,
        ir::Op::Fma => Std::fma,
        ir::Op::Sqrt => Std::sqrt,
        ir::Op::FAbs => Std::fabs,
        ir::Op::FMin => Std::fmin,
        ir::Op::FMax => Std::fmax,
        ir::Op::Round(Rounding::NearestEven) => Std::rint,
        ir::Op::Round(Rounding::Down) => Std::floor,
        ir::Op::Round(Rounding::Up) => Std::ceil,
        ir::Op::Round(Rounding::TowardZero) => Std::trunc,
        other => unreachable!("`{}` is not arithmetic", other.info().name),
    }
}

fn integer_comparison(condition: IntCondition) -> Op {
    match condition {
        IntCondition::Eq => Op::IEqual,
        IntCondition::Ne => Op::INotEqual,
        IntCondition::SignedLt => Op::SLessThan,
        IntCondition::SignedLe => Op::SLessThanEqual,
        IntCondition::SignedGt => Op::SGreaterThan,
        IntCondition::SignedGe => Op::SGreaterThanEqual,
        IntCondition::UnsignedLt => Op::ULessThan,
        IntCondition::UnsignedLe => Op::ULessThanEqual,
        IntCondition::UnsignedGt => Op::UGreaterThan,
        IntCondition::UnsignedGe => Op::UGreaterThanEqual,
    }
}

fn float_comparison(condition: FloatCondition) -> Op {
    match condition {
        FloatCondition::Eq => Op::FOrdEqual,
        FloatCondition::Ne => Op::FUnordNotEqual,
        FloatCondition::Lt => Op::FOrdLessThan,
        FloatCondition::Le => Op::FOrdLessThanEqual,
        FloatCondition::Gt => Op::FOrdGreaterThan,
        FloatCondition::Ge => Op::FOrdGreaterThanEqual,
        FloatCondition::Ordered => Op::Ordered,
        FloatCondition::Unordered => Op::Unordered,
    }
}
