//! `as`, which saturates from floats to integers and wraps between integers.

use lanewright_ir::{self as ir, FloatCondition, IntCondition, Op, Value};

use super::{Lowered, Lowerer, Typed};
use crate::types::RecordKind;
use crate::{Scalar, Type};

impl Lowerer {
    pub(super) fn cast(&mut self, value: Typed, ty: &Type) -> Lowered<Typed> {
        let result = match (&value.ty, value.ty.kind(), ty.scalar()) {
            (&Type::Scalar(from), _, Some(to)) => self.convert(value.first(), from, to),
            (_, Some(RecordKind::Enum(_, discriminants)), Some(to)) if !discriminants.is_empty() => {
                self.discriminant(value.first(), discriminants, to.ir())
            }
            _ => return self.coerce(value, ty),
        };
        Ok(Typed::new(ty.clone(), &[result]))
    }

    pub(super) fn convert(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            (false, false) => self.resize(value, to.ir(), from.is_signed()),
            (true, true) => self.emit(Op::FConvert, to.ir(), &[value]),
            (true, false) => self.saturate(value, to),
            (false, true) if from.ir().bits() < 32 => {
                let word = self.resize(value, ir::Type::I32, from.is_signed());
                self.emit(Op::SignedToFloat, to.ir(), &[word])
            }
            (false, true) => {
                self.emit(if from.is_signed() { Op::SignedToFloat } else { Op::UnsignedToFloat }, to.ir(), &[value])
            }
        }
    }

    fn saturate(&mut self, value: Value, to: Scalar) -> Value {
        let (least, most) = to.limits();
        let [low, high] = [least, most].map(|limit| self.real(value, limit as f64));
        // The greater of NaN and a number is the number.
        let raised = self.binary(Op::FMax, value, low);
        let result = if to.ir().bits() < 32 {
            let clamped = self.binary(Op::FMin, raised, high);
            let word = self.emit(Op::FloatToSigned, ir::Type::I32, &[clamped]);
            self.resize(word, to.ir(), false)
        } else if to.is_signed() {
            let (result, greatest) =
                (self.emit(Op::FloatToSigned, to.ir(), &[value]), self.number(to.ir(), most as u64));
            let is_too_large = self.fcmp(FloatCondition::Ge, value, high);
            self.select(is_too_large, greatest, result)
        } else {
            self.emit(Op::FloatToUnsigned, to.ir(), &[raised])
        };
        if !to.is_signed() {
            return result;
        }
        let (is_number, zero) = (self.fcmp(FloatCondition::Ordered, value, value), self.like(result, 0));
        self.select(is_number, result, zero)
    }

    pub(super) fn discriminant(&mut self, index: Value, discriminants: &[i128], ty: ir::Type) -> Value {
        let wide = self.resize(index, ty, false);
        let mut result = self.binary_with(Op::Add, wide, discriminants[0]);
        for (&number, position) in discriminants.iter().zip(0..).filter(|&(n, at)| *n != discriminants[0] + at) {
            let (is_this, number) = (self.icmp_with(IntCondition::Eq, index, position), self.like(result, number));
            result = self.select(is_this, number, result);
        }
        result
    }
}
