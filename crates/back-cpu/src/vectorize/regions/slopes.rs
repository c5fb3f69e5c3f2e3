//! Finds the loads that would be gathers, but whose lanes probably lie close together, as in resampling.
//!
//! A value's *slope* is a guess at how much it changes from one lane to the next. The code tests the guess.

use lanewright_ir::{Op, Value};
use rustc_hash::FxHashSet;

use super::Region;
use crate::vectorize::prepare::is_narrow_address;

/// In bytes: two vectors then hold every lane's element.
const MOST_SLOPE: f64 = 8.0;
/// What an integer factor or divisor that is not known is taken for. It is mostly the length of a row.
const ROW: f64 = 1024.0;
/// How many operations are looked at for one address.
const MOST_STEPS: u32 = 64;

pub fn find_gentle_loads(region: &Region) -> FxHashSet<Value> {
    let function = &region.function;
    let is_gentle = |&load: &Value| {
        let (Op::Load(access), &[pointer]) = (function[load].op, &function[load].operands[..]) else { return false };
        !access.volatile
            && region.shapes.of(pointer).is_varying()
            && is_narrow_address(function, pointer)
            && Slopes { region, steps: MOST_STEPS }.of(pointer).is_some_and(|slope| slope <= MOST_SLOPE)
    };
    region.order.steps.iter().flat_map(|step| &function[step.block].instructions).copied().filter(is_gentle).collect()
}

struct Slopes<'a> {
    region: &'a Region,
    steps: u32,
}

impl Slopes<'_> {
    fn of(&mut self, value: Value) -> Option<f64> {
        let (data, shape) = (&self.region.function[value], self.region.shapes.of(value));
        if let Some(stride) = shape.exact_stride() {
            return Some(stride.unsigned_abs() as f64);
        }
        self.steps = self.steps.checked_sub(1)?;
        Some(match (data.op, &data.operands[..]) {
            (Op::Add | Op::Sub | Op::Offset | Op::FAdd | Op::FSub, &[a, b]) => self.of(a)? + self.of(b)?,
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::FMin | Op::FMax, &[a, b]) | (Op::Select, &[_, a, b]) => {
                self.of(a)?.max(self.of(b)?)
            }
            (Op::Mul | Op::FMul, &[a, b]) => self.of_product(a, b)?,
            (Op::Fma, &[a, b, c]) => self.of_product(a, b)? + self.of(c)?,
            (Op::Shl, &[a, b]) => self.of(a)? * self.size(b)?.exp2(),
            (Op::LShr | Op::AShr, &[a, b]) => self.of(a)? / self.size(b)?.exp2().min(ROW),
            (Op::SDiv | Op::UDiv | Op::FDiv, &[a, b]) => self.of(a)? / self.size(b)?,
            // The main step of a division by a reciprocal.
            (Op::UMulHigh | Op::SMulHigh, &[a, b]) => self.size(b).and(self.of(a))?,
            (Op::SExt | Op::ZExt | Op::Trunc | Op::Abs | Op::FAbs | Op::FNeg | Op::Round(_), &[a])
            | (Op::SignedToFloat | Op::UnsignedToFloat | Op::FloatToSigned | Op::FloatToUnsigned, &[a]) => {
                self.of(a)?
            }
            _ => shape.stride?.unsigned_abs() as f64,
        })
    }

    fn of_product(&mut self, a: Value, b: Value) -> Option<f64> {
        let (varying, factor) = if self.region.shapes.of(a).is_uniform() { (b, a) } else { (a, b) };
        Some(self.size(factor)? * self.of(varying)?)
    }

    /// The magnitude of a uniform value. A float is taken for a scale near one.
    fn size(&self, value: Value) -> Option<f64> {
        let function = &self.region.function;
        let known = || function.as_signed_constant(value).map_or(ROW, |constant| constant.unsigned_abs() as f64);
        self.region.shapes.of(value).is_uniform().then(|| if function[value].ty.is_float() { 1.0 } else { known() })
    }
}
