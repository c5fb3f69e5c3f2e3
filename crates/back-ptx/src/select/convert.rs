//! Conversions.

use lanewright_ir::{Op, Type, Value, float_bits};

use super::Selector;
use super::integer::Sign;
use crate::code::{Class, Operand};

impl Selector<'_, '_> {
    /// Between integers and pointers.
    pub(super) fn resize(&mut self, op: Op, to: Type, value: Value) -> Operand {
        let from = self.function[value].ty;
        let operand = if to.bits() > from.bits() { self.extended(value, Sign::of(op)) } else { self.operand(value) };
        match (from.bits(), to.bits()) {
            (64, ..64) => self.truncate(operand),
            (..64, 64) => self.widen(operand, Sign::of(op)),
            // An immediate is kept extended from its own width.
            _ => {
                if let Operand::Integer(number) = operand {
                    to.sign_extend(number as u64).into()
                } else {
                    operand
                }
            }
        }
    }

    pub(super) fn reinterpret(&mut self, to: Type, value: Value) -> Operand {
        let (from, operand) = (self.function[value].ty, self.operand(value));
        let bits = self.in_register(Class::of(from), operand).into();
        match (from, to) {
            (Type::F16, _) => self.pack(from, bits),
            (_, Type::F16) => self.unpack(to, bits),
            _ => bits,
        }
    }

    /// Any scalar, in a word or a long.
    pub(super) fn pack(&mut self, ty: Type, operand: Operand) -> Operand {
        match ty {
            Type::Bool => self.choose(Class::Word, &operand, 1.into(), 0.into()),
            Type::F16 => self.compute(Class::Word, "cvt.u32.u16", [operand]),
            _ => operand,
        }
    }

    pub(super) fn unpack(&mut self, ty: Type, packed: Operand) -> Operand {
        match ty {
            Type::Bool => self.compute(Class::Predicate, "setp.ne.b32", [packed, 0.into()]),
            Type::F16 => self.compute(Class::Half, "cvt.u16.u32", [packed]),
            _ => packed,
        }
    }

    pub(super) fn convert_to_float(&mut self, op: Op, to: Type, value: Value) -> Operand {
        let (from, sign) = (self.function[value].ty, Sign::of(op));
        let (mnemonic, operand) = match op {
            Op::FConvert if to.bits() > from.bits() => (format!("cvt.{to}.{from}"), self.operand(value)),
            Op::FConvert => (format!("cvt.rn.{to}.{from}"), self.operand(value)),
            _ if self.fits_word(value, sign) => (format!("cvt.rn.{to}.{}", sign.on(Type::I32)), self.low_word(value)),
            _ => (format!("cvt.rn.{to}.{}", sign.on(from)), self.operand(value)),
        };
        self.compute(Class::of(to), mnemonic, [operand])
    }

    /// `cvt` saturates, which is the IR's result at one end of the range. A test catches the other end, and NaN.
    pub(super) fn convert_to_integer(&mut self, op: Op, to: Type, value: Value) -> Operand {
        let (class, sign, (number, from)) = (Class::of(to), Sign::of(op), self.at_least_single(value));
        let (test, bound, pinned) = match sign {
            Sign::Signed => ("lt", 2f64.powi(to.bits() as i32 - 1), i64::MIN >> (64 - to.bits())),
            Sign::Unsigned => ("gt", -1.0, -1),
        };
        let bound = float_bits(from, bound);
        let bound = if from == Type::F32 { Operand::Single(bound as u32) } else { Operand::Double(bound) };
        let saturated = self.compute(class, format!("cvt.rzi.{}.{from}", sign.on(to)), [number.clone()]);
        let is_right = self.compute(Class::Predicate, format!("setp.{test}.{from}"), [number, bound]);
        self.choose(class, &is_right, saturated, pinned.into())
    }
}
