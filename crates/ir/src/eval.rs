//! The meaning of every pure scalar operation, shared by the constant folder and the interpreter.

use half::f16;

use crate::{Estimate, FloatCondition, IMAGE_FORMAT_SHIFT, IntCondition, Op, Rounding, Type, TypeRule};

/// The bits that `op` gives for these operands, or `None` if it is not a pure scalar operation on so many.
///
/// `operand_type` is the type of the first operand. Scalars are zero-extended to 64 bits, in and out.
#[inline]
pub fn evaluate(op: Op, result_type: Type, operand_type: Type, operands: &[u64]) -> Option<u64> {
    let bits = match (op, operands) {
        (Op::Const(bits), []) => bits,
        (Op::Undef, []) => 0,
        (Op::ICmp(condition), &[a, b]) => compare_integers(condition, operand_type, a, b).into(),
        (Op::FCmp(condition), &[a, b]) => {
            compare_floats(condition, float_value(operand_type, a), float_value(operand_type, b)).into()
        }
        (Op::Select, &[condition, b, c]) if !result_type.is_aggregate() => [c, b][usize::from(condition != 0)],
        (Op::Offset, &[a, b]) => a.wrapping_add(b),
        _ => match op.info().rule {
            TypeRule::Integer(_) | TypeRule::Bitwise => integer(op, result_type, operands)?,
            TypeRule::Float(_) => float(op, result_type, operands)?,
            TypeRule::Convert => convert(op, result_type, operand_type, *operands.first()?)?,
            TypeRule::Leaf | TypeRule::Compare | TypeRule::Special => return None,
        },
    };
    Some(bits & result_type.all_ones())
}

/// The number that a float's bits stand for. Every `f16` and `f32` is exactly an `f64`.
#[inline]
pub fn float_value(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the float of type `ty` that is nearest to `value`.
#[inline]
pub fn float_bits(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Keeps inexactness in the last bit, so that rounding the result again is the same as rounding once.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

#[inline]
fn integer(op: Op, ty: Type, operands: &[u64]) -> Option<u64> {
    let width = ty.bits();
    let (a, b) = match (op, operands) {
        (Op::Abs, &[a]) => return Some(ty.sign_extend(a).unsigned_abs()),
        (Op::LeadingZeros, &[a]) => return Some((a.leading_zeros() - (64 - width)).into()),
        (Op::CountOnes, &[a]) => return Some(a.count_ones().into()),
        (_, &[a, b]) => (a, b),
        _ => return None,
    };
    let (signed_a, signed_b) = (ty.sign_extend(a), ty.sign_extend(b));
    let count = b as u32 & width.saturating_sub(1);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SDiv | Op::UDiv if b == 0 => u64::MAX,
        Op::SRem | Op::URem if b == 0 => a,
        Op::SDiv => signed_a.wrapping_div(signed_b) as u64,
        Op::UDiv => a / b,
        Op::SRem => signed_a.wrapping_rem(signed_b) as u64,
        Op::URem => a % b,
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count,
        Op::LShr => a >> count,
        Op::AShr => (signed_a >> count) as u64,
        Op::RotateLeft => a << count | a.checked_shr(width - count).unwrap_or(0),
        _ => return None,
    })
}

#[inline]
fn compare_integers(condition: IntCondition, ty: Type, a: u64, b: u64) -> bool {
    use IntCondition::*;
    let order = if condition.is_signed() { ty.sign_extend(a).cmp(&ty.sign_extend(b)) } else { a.cmp(&b) };
    match condition {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        SignedLt | UnsignedLt => order.is_lt(),
        SignedLe | UnsignedLe => order.is_le(),
        SignedGt | UnsignedGt => order.is_gt(),
        SignedGe | UnsignedGe => order.is_ge(),
    }
}

/// Works in `f64`. It has more than twice the digits of the narrower types, so rounding twice changes no sum,
/// product, quotient or root.
#[inline]
fn float(op: Op, ty: Type, operands: &[u64]) -> Option<u64> {
    let number = |bits| float_value(ty, bits);
    let magnitude = ty.all_ones() >> 1;
    let result = match (op, operands) {
        (Op::FNeg, &[a]) => return Some(a ^ !magnitude),
        (Op::FAbs, &[a]) => return Some(a & magnitude),
        (Op::FMin, &[a, b]) => return Some(if number(a) < number(b) || number(b).is_nan() { a } else { b }),
        (Op::FMax, &[a, b]) => return Some(if number(a) > number(b) || number(b).is_nan() { a } else { b }),
        (Op::FAdd, &[a, b]) => number(a) + number(b),
        (Op::FSub, &[a, b]) => number(a) - number(b),
        (Op::FMul, &[a, b]) => number(a) * number(b),
        (Op::FDiv, &[a, b]) => number(a) / number(b),
        (Op::Fma, &[a, b, c]) if ty == Type::F32 => {
            (number(a) as f32).mul_add(number(b) as f32, number(c) as f32).into()
        }
        (Op::Fma, &[a, b, c]) => number(a).mul_add(number(b), number(c)),
        (Op::Sqrt, &[a]) => number(a).sqrt(),
        (Op::Round(Rounding::NearestEven), &[a]) => number(a).round_ties_even(),
        (Op::Round(Rounding::Down), &[a]) => number(a).floor(),
        (Op::Round(Rounding::Up), &[a]) => number(a).ceil(),
        (Op::Round(Rounding::TowardZero), &[a]) => number(a).trunc(),
        (Op::Estimate(Estimate::Exp2), &[a]) => number(a).exp2(),
        (Op::Estimate(Estimate::Log2), &[a]) => number(a).log2(),
        (Op::Estimate(Estimate::Sin), &[a]) => number(a).sin(),
        (Op::Estimate(Estimate::Cos), &[a]) => number(a).cos(),
        (Op::Estimate(Estimate::Rsqrt), &[a]) => number(a).sqrt().recip(),
        _ => return None,
    };
    Some(float_bits(ty, result))
}

#[inline]
fn compare_floats(condition: FloatCondition, a: f64, b: f64) -> bool {
    match condition {
        FloatCondition::Eq => a == b,
        FloatCondition::Ne => a != b,
        FloatCondition::Lt => a < b,
        FloatCondition::Le => a <= b,
        FloatCondition::Gt => a > b,
        FloatCondition::Ge => a >= b,
        FloatCondition::Ordered => !a.is_nan() && !b.is_nan(),
        FloatCondition::Unordered => a.is_nan() || b.is_nan(),
    }
}

#[inline]
fn convert(op: Op, to: Type, from: Type, a: u64) -> Option<u64> {
    let sign_bit = || 1u64 << (to.bits() - 1);
    Some(match op {
        Op::Trunc | Op::ZExt | Op::Bitcast | Op::PointerToInt | Op::IntToPointer | Op::CastSpace => a,
        Op::ImageFormat => a >> IMAGE_FORMAT_SHIFT,
        Op::SExt => from.sign_extend(a) as u64,
        Op::FConvert => float_bits(to, float_value(from, a)),
        Op::FloatToSigned => {
            let (whole, limit) = (float_value(from, a).trunc(), sign_bit() as f64);
            if (-limit..limit).contains(&whole) { whole as i64 as u64 } else { sign_bit() }
        }
        Op::FloatToUnsigned => {
            let (whole, limit) = (float_value(from, a).trunc(), sign_bit() as f64 * 2.0);
            if (0.0..limit).contains(&whole) { whole as u64 } else { u64::MAX }
        }
        // A long integer would be rounded twice on its way through `f64`.
        Op::SignedToFloat if to == Type::F32 => (from.sign_extend(a) as f32).to_bits().into(),
        Op::UnsignedToFloat if to == Type::F32 => (a as f32).to_bits().into(),
        Op::SignedToFloat => float_bits(to, from.sign_extend(a) as f64),
        Op::UnsignedToFloat => float_bits(to, a as f64),
        _ => return None,
    })
}
