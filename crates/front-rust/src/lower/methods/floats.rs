//! The methods of floats.

use std::f64::consts::PI;

use lanewright_ir::{self as ir, FloatCondition::*, IntCondition, Op, Rounding, Value};

use super::{Found, Lowerer, Typed};
use crate::{Scalar, Type};

impl Lowerer {
    pub(super) fn float_method(&mut self, name: &str, scalar: Scalar, a: Value, others: &[Value]) -> Found {
        let [zero, one] = [0.0, 1.0].map(|number| self.real(a, number));
        let value = match (name, others) {
            ("abs", []) => self.unary(Op::FAbs, a),
            ("sqrt", []) => self.unary(Op::Sqrt, a),
            ("floor", []) => self.unary(Op::Round(Rounding::Down), a),
            ("ceil", []) => self.unary(Op::Round(Rounding::Up), a),
            ("trunc", []) => self.unary(Op::Round(Rounding::TowardZero), a),
            ("round_ties_even", []) => self.unary(Op::Round(Rounding::NearestEven), a),
            ("min" | "lesser", &[b]) => self.binary(Op::FMin, a, b),
            ("max" | "greater", &[b]) => self.binary(Op::FMax, a, b),
            ("mul_add", &[b, c]) => self.emit(Op::Fma, scalar.ir(), &[a, b, c]),
            ("recip", []) => self.binary(Op::FDiv, one, a),
            ("copysign", &[b]) => self.copy_sign(a, b),
            ("fract", []) => {
                let whole = self.unary(Op::Round(Rounding::TowardZero), a);
                self.binary(Op::FSub, a, whole)
            }
            ("signum", []) => {
                let (unit, is_nan) = (self.copy_sign(one, a), self.fcmp(Unordered, a, a));
                self.select(is_nan, a, unit)
            }
            ("clamp", &[low, high]) => {
                let is_ordered = self.fcmp(Le, low, high);
                self.check(is_ordered, "`clamp` needs min <= max, and neither NaN");
                let is_below = self.fcmp(Lt, a, low);
                let raised = self.select(is_below, low, a);
                let is_above = self.fcmp(Gt, raised, high);
                self.select(is_above, high, raised)
            }
            ("to_degrees" | "to_radians", []) => {
                let radian = if scalar == Scalar::Float(32) { 1f32.to_radians().into() } else { PI / 180.0 };
                let factor = self.real(a, if name == "to_degrees" { 180.0 / PI } else { radian });
                self.binary(Op::FMul, a, factor)
            }
            ("powi", &[exponent]) => {
                let size = self.unary(Op::Abs, exponent);
                let power = self.power(scalar, a, size)?;
                let (is_negative, inverse) =
                    (self.icmp_with(IntCondition::SignedLt, exponent, 0), self.binary(Op::FDiv, one, power));
                self.select(is_negative, inverse, power)
            }
            ("log", &[base]) => {
                let [above, below] = [a, base].map(|number| self.call_library("log", &[number]));
                self.binary(Op::FDiv, above, below)
            }
            ("rem_euclid" | "div_euclid", &[b]) => {
                let rest = self.call_library("fmod", &[a, b]);
                let (plain, step) = if name == "rem_euclid" {
                    (rest, self.unary(Op::FAbs, b))
                } else {
                    let (quotient, opposite) = (self.binary(Op::FDiv, a, b), self.unary(Op::FNeg, b));
                    (self.unary(Op::Round(Rounding::TowardZero), quotient), self.copy_sign(one, opposite))
                };
                let (is_negative, adjusted) = (self.fcmp(Lt, rest, zero), self.binary(Op::FAdd, plain, step));
                self.select(is_negative, adjusted, plain)
            }
            ("sin_cos", []) => {
                let parts =
                    ["sin", "cos"].map(|name| Typed::new(Type::Scalar(scalar), &[self.call_library(name, &[a])]));
                return Ok(Some(Typed::tuple(&parts)));
            }
            ("to_bits", []) => {
                return Ok(Some(Typed::new(Type::Scalar(Scalar::Unsigned(scalar.ir().bits())), &[self.as_integer(a)])));
            }
            _ => match library_name(name) {
                Some(name) => self.call_library(name, &[&[a], others].concat()),
                None => return Ok(self.float_test(name, scalar, a).map(Typed::bool)),
            },
        };
        Ok(Some(Typed::new(Type::Scalar(scalar), &[value])))
    }

    fn float_test(&mut self, name: &str, scalar: Scalar, a: Value) -> Option<Value> {
        let (size, infinity, bits) = (self.unary(Op::FAbs, a), self.real(a, f64::INFINITY), self.as_integer(a));
        Some(match name {
            "is_nan" => self.fcmp(Unordered, a, a),
            "is_infinite" => self.fcmp(Eq, size, infinity),
            "is_finite" => self.fcmp(Lt, size, infinity),
            "is_sign_negative" => self.icmp_with(IntCondition::SignedLt, bits, 0),
            "is_sign_positive" => self.icmp_with(IntCondition::SignedGe, bits, 0),
            "is_normal" => {
                let least = self
                    .real(a, if scalar.ir() == ir::Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE });
                let (is_large, is_finite) = (self.fcmp(Ge, size, least), self.fcmp(Lt, size, infinity));
                self.binary(Op::And, is_large, is_finite)
            }
            _ => return None,
        })
    }

    fn copy_sign(&mut self, size: Value, sign: Value) -> Value {
        let (ty, [size, sign]) = (self.type_of(size), [size, sign].map(|value| self.as_integer(value)));
        let top = 1 << (ty.bits() - 1);
        let (size, sign) = (self.binary_with(Op::And, size, top - 1), self.binary_with(Op::And, sign, top));
        let bits = self.binary(Op::Or, size, sign);
        self.emit(Op::Bitcast, ty, &[bits])
    }
}

fn library_name(method: &str) -> Option<&str> {
    Some(match method {
        "ln" => "log",
        "ln_1p" => "log1p",
        "exp_m1" => "expm1",
        "powf" => "pow",
        "round" | "exp" | "exp2" | "log2" | "log10" | "cbrt" | "hypot" | "sin" | "cos" | "tan" | "asin" | "acos"
        | "atan" | "atan2" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh" | "atanh" => method,
        _ => return None,
    })
}
