//! Instructions on floats. An approximate one gives the nearest result.

use anyhow::{Result, bail, ensure};
use lanewright_ir::{Estimate, FloatCondition, Op, Rounding, Type, Value, float_bits};
use lanewright_opt::reinterpret;

use super::body::{Body, Instruction};
use super::syntax::Kind;

impl Body<'_, '_> {
    pub(super) fn float(&mut self, instruction: &Instruction) -> Result<()> {
        let (mut kind, ty) = (instruction.kind()?, instruction.kind()?.ty);
        let flush = |this: &mut Self, value| if instruction.has("ftz") { this.flush(value) } else { value };
        let sources = self.sources(instruction, instruction.kinds[instruction.kinds.len() - 1])?;
        let sources: Vec<Value> = sources.into_iter().map(|source| flush(self, source)).collect();
        let is_directed = ["rz", "rm", "rp"].iter().any(|mode| instruction.has(mode));
        ensure!(!is_directed || ty == Type::F32 && instruction.name != "cvt", "its rounding is not known");
        let plain = [
            ("add", Op::FAdd),
            ("sub", Op::FSub),
            ("mul", Op::FMul),
            ("div", Op::FDiv),
            ("fma", Op::Fma),
            ("sqrt", Op::Sqrt),
        ];
        let estimates = [
            ("ex2", Estimate::Exp2),
            ("lg2", Estimate::Log2),
            ("sin", Estimate::Sin),
            ("cos", Estimate::Cos),
            ("rsqrt", Estimate::Rsqrt),
        ];
        let mut table = plain.into_iter().chain(estimates.map(|(name, function)| (name, Op::Estimate(function))));
        let mut result = match (table.find(|row| row.0 == instruction.name), instruction.name, &sources[..]) {
            (Some((_, op)), ..) if is_directed => self.directed(instruction, op, &sources),
            (Some((_, op)), ..) => self.builder.emit(op, ty, &sources),
            (_, "rcp", &[a]) => {
                let one = self.real(ty, 1.0);
                self.builder.binary(Op::FDiv, one, a)
            }
            (_, name @ ("neg" | "abs"), &[a]) => {
                let changed = self.builder.unary(if name == "neg" { Op::FNeg } else { Op::FAbs }, a);
                let is_nan = self.builder.fcmp(FloatCondition::Unordered, a, a);
                self.unless(is_nan, ty.all_ones() >> 1, changed)
            }
            (_, "copysign", &[a, b]) => {
                let [a, b] = [(a, !(ty.all_ones() >> 1)), (b, ty.all_ones() >> 1)].map(|(value, mask)| {
                    let bits = self.bits(value);
                    self.builder.binary_constant(Op::And, bits, mask)
                });
                let bits = self.builder.binary(Op::Or, a, b);
                reinterpret(&mut self.builder, bits, ty)
            }
            (_, name @ ("min" | "max"), &[a, b]) => {
                // Of two zeros, the negative one is less.
                let (op, on_tie) = if name == "min" { (Op::FMin, Op::Or) } else { (Op::FMax, Op::And) };
                let [x, y] = [a, b].map(|value| self.bits(value));
                let tied = self.builder.binary(on_tie, x, y);
                let (tied, apart) = (reinterpret(&mut self.builder, tied, ty), self.builder.binary(op, a, b));
                let is_tie = self.builder.fcmp(FloatCondition::Eq, a, b);
                self.builder.select(is_tie, tied, apart)
            }
            (_, "setp", &[a, b]) => {
                kind = Kind::PREDICATE;
                self.test(instruction.modifiers[0], a, b)?
            }
            (_, "cvt", &[a]) => self.convert(instruction, a),
            _ => bail!("it is not known"),
        };
        if instruction.has("sat") && ty.is_float() {
            let [zero, one] = [0.0, 1.0].map(|bound| self.real(ty, bound));
            let positive = self.builder.binary(Op::FMax, result, zero);
            result = self.builder.binary(Op::FMin, positive, one);
        }
        let result = flush(self, result);
        self.set(&instruction.operands[0], result, kind)
    }

    fn test(&mut self, name: &str, a: Value, b: Value) -> Result<Value> {
        let is_unordered = self.builder.fcmp(FloatCondition::Unordered, a, b);
        let is_ordered = self.builder.fcmp(FloatCondition::Ordered, a, b);
        let relation = FloatCondition::ALL.iter().find(|condition| condition.name() == &name[..2]);
        Ok(match (name, relation.map(|&condition| self.builder.fcmp(condition, a, b))) {
            ("nan", _) => is_unordered,
            ("num", _) => is_ordered,
            (_, Some(holds)) if name.ends_with('u') => self.builder.binary(Op::Or, holds, is_unordered),
            (_, Some(holds)) => self.builder.binary(Op::And, holds, is_ordered),
            _ => bail!("no such test"),
        })
    }

    fn convert(&mut self, instruction: &Instruction, mut source: Value) -> Value {
        let (to, from) = (instruction.kinds[0], instruction.kinds[1]);
        let modes = [
            ("rni", Rounding::NearestEven),
            ("rmi", Rounding::Down),
            ("rpi", Rounding::Up),
            ("rzi", Rounding::TowardZero),
        ];
        for (_, rounding) in modes.into_iter().filter(|(mode, _)| instruction.has(mode)) {
            source = self.builder.unary(Op::Round(rounding), source);
        }
        if !from.ty.is_float() {
            let (extend, op) =
                if from.is_signed { (Op::SExt, Op::SignedToFloat) } else { (Op::ZExt, Op::UnsignedToFloat) };
            let long = self.builder.resize(source, Type::I64, extend);
            return self.builder.emit(op, to.ty, &[long]);
        }
        if to.ty.is_float() {
            return self.recast(source, to.ty);
        }
        // It saturates. NaN gives zero, unless a double or a long is involved.
        let (greatest, sign_bit) = (to.ty.all_ones() >> u32::from(to.is_signed), !(to.ty.all_ones() >> 1));
        let (least, source) = (if to.is_signed { sign_bit } else { 0 }, self.recast(source, Type::F64));
        let mut whole =
            self.builder.emit(if to.is_signed { Op::FloatToSigned } else { Op::FloatToUnsigned }, Type::I64, &[source]);
        let for_nan = if from.ty == Type::F64 || to.ty == Type::I64 { sign_bit } else { 0 };
        let ends = [
            (FloatCondition::Ge, greatest as f64, greatest),
            (FloatCondition::Le, least as i64 as f64, least),
            (FloatCondition::Unordered, 0.0, for_nan),
        ];
        for (condition, bound, bits) in ends {
            let bound = self.real(Type::F64, bound);
            let is_past = self.builder.fcmp(condition, source, bound);
            whole = self.unless(is_past, bits, whole);
        }
        self.builder.resize(whole, to.ty, Op::ZExt)
    }

    /// Takes a double's result for the exact one, and steps the nearest single if that lies on the wrong side of it.
    fn directed(&mut self, instruction: &Instruction, op: Op, sources: &[Value]) -> Value {
        let doubles: Vec<Value> = sources.iter().map(|&source| self.recast(source, Type::F64)).collect();
        let exact = self.builder.emit(op, Type::F64, &doubles);
        let nearest = self.recast(exact, Type::F32);
        let back = self.recast(nearest, Type::F64);
        let [back_size, exact_size] = [back, exact].map(|value| self.builder.unary(Op::FAbs, value));
        let is_outward = self.builder.fcmp(FloatCondition::Gt, back_size, exact_size);
        let is_wrong = match instruction.has("rz") {
            true => is_outward,
            false => self.builder.fcmp(
                if instruction.has("rm") { FloatCondition::Gt } else { FloatCondition::Lt },
                back,
                exact,
            ),
        };
        let (bits, one) = (self.bits(nearest), self.builder.constant(Type::I32, 1));
        let step = self.unless(is_outward, u64::MAX, one);
        let stepped = self.builder.binary(Op::Add, bits, step);
        let chosen = self.builder.select(is_wrong, stepped, bits);
        reinterpret(&mut self.builder, chosen, Type::F32)
    }

    fn flush(&mut self, value: Value) -> Value {
        if self.builder.ty(value) != Type::F32 {
            return value;
        }
        let (size, least) = (self.builder.unary(Op::FAbs, value), self.real(Type::F32, f32::MIN_POSITIVE.into()));
        let (is_subnormal, zero) =
            (self.builder.fcmp(FloatCondition::Lt, size, least), self.builder.binary_constant(Op::FMul, value, 0));
        self.builder.select(is_subnormal, zero, value)
    }

    fn recast(&mut self, value: Value, to: Type) -> Value {
        if self.builder.ty(value) == to { value } else { self.builder.emit(Op::FConvert, to, &[value]) }
    }

    fn real(&mut self, ty: Type, number: f64) -> Value {
        self.builder.constant(ty, float_bits(ty, number))
    }

    fn bits(&mut self, value: Value) -> Value {
        let integer = Type::integer(self.builder.ty(value).bits()).expect("a float has a width");
        reinterpret(&mut self.builder, value, integer)
    }
}
