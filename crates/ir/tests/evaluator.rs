use lanewright_ir::Type::*;
use lanewright_ir::{Access, FloatCondition, IntCondition, Op, Rounding, Type, evaluate};

fn single(number: f32) -> u64 {
    number.to_bits().into()
}

fn check(cases: &[(Op, Type, Type, &[u64], u64)]) {
    for &(op, result_type, operand_type, operands, expected) in cases {
        assert_eq!(evaluate(op, result_type, operand_type, operands), Some(expected), "{op:?} {operands:x?}");
    }
}

#[test]
fn integers_follow_the_pinned_rules() {
    check(&[
        (Op::SDiv, I8, I8, &[0xf9, 2], 0xfd),
        (Op::SDiv, I32, I32, &[5, 0], 0xffff_ffff),
        (Op::SDiv, I64, I64, &[1 << 63, u64::MAX], 1 << 63),
        (Op::SDiv, I16, I16, &[0x8000, 0xffff], 0x8000),
        (Op::SRem, I8, I8, &[0xf9, 2], 0xff),
        (Op::SRem, I64, I64, &[1 << 63, u64::MAX], 0),
        (Op::URem, I32, I32, &[9, 0], 9),
        (Op::SMulHigh, I64, I64, &[u64::MAX, 2], u64::MAX),
        (Op::UMulHigh, I8, I8, &[0xff, 0xff], 0xfe),
        (Op::Abs, I8, I8, &[0x80], 0x80),
        (Op::Shl, I32, I32, &[1, 33], 2),
        (Op::AShr, I16, I16, &[0x8000, 31], 0xffff),
        (Op::RotateLeft, I8, I8, &[0x81, 9], 0x03),
        (Op::RotateLeft, I64, I64, &[5, 64], 5),
        (Op::LeadingZeros, I16, I16, &[0], 16),
        (Op::ICmp(IntCondition::SignedLt), Bool, I8, &[0x80, 1], 1),
        (Op::ICmp(IntCondition::UnsignedLt), Bool, I8, &[0x80, 1], 0),
        (Op::SExt, I16, Bool, &[1], 0xffff),
    ]);
}

#[test]
fn floats_follow_the_pinned_rules() {
    let (nan, near_one) = (single(f32::NAN), single(1.0 + f32::EPSILON));
    check(&[
        (Op::FMin, F32, F32, &[single(1.0), nan], single(1.0)),
        (Op::FMax, F32, F32, &[nan, single(1.0)], single(1.0)),
        (Op::FMin, F32, F32, &[single(-0.0), 0], 0),
        (Op::FNeg, F32, F32, &[0x7f80_0001], 0xff80_0001),
        (
            Op::Fma,
            F32,
            F32,
            &[near_one, near_one, single(-1.0 - 2.0 * f32::EPSILON)],
            single(f32::EPSILON * f32::EPSILON),
        ),
        (Op::FMul, F32, F32, &[single(f32::MIN_POSITIVE), single(0.5)], 0x0040_0000),
        (Op::Round(Rounding::NearestEven), F32, F32, &[single(2.5)], single(2.0)),
        (Op::Round(Rounding::Up), F32, F32, &[single(-0.5)], single(-0.0)),
        (Op::FCmp(FloatCondition::Ne), Bool, F32, &[nan, nan], 1),
        (Op::FCmp(FloatCondition::Ge), Bool, F32, &[nan, nan], 0),
    ]);
}

#[test]
fn conversions_round_once_and_pin_overflow() {
    let above_half_way = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
    check(&[
        (Op::FConvert, F16, F64, &[above_half_way.to_bits()], 0x3c01),
        (Op::SignedToFloat, F32, I64, &[(1 << 60) + (1 << 36) + 1], single(2f32.powi(60)) + 1),
        (Op::FloatToSigned, I32, F32, &[single(2f32.powi(31))], 1 << 31),
        (Op::FloatToSigned, I32, F64, &[2_147_483_647.9f64.to_bits()], 0x7fff_ffff),
        (Op::FloatToSigned, I64, F32, &[single(f32::NAN)], 1 << 63),
        (Op::FloatToUnsigned, I32, F32, &[single(-0.9)], 0),
        (Op::FloatToUnsigned, I32, F32, &[single(-1.0)], 0xffff_ffff),
    ]);
}

#[test]
fn what_is_not_pure_arithmetic_has_no_value() {
    assert_eq!(evaluate(Op::Load(Access::aligned(4)), I32, I64, &[0]), None);
    assert_eq!(evaluate(Op::Add, I32, I32, &[0]), None);
}
