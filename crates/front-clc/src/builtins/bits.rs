//! Bit fields, reversals and dot products of bytes.

use lanewright_ir::{Op, Type, Value};

use super::Expansion::{PerComponent, Whole};
use super::Shape::{self, *};
use super::table::{INT, INTEGERS, UINT, WORDS, row};
use super::{Builtin, Call, Expand, integer};
use crate::emitter::{Emitter, Parts};
use crate::types::Scalar;

pub const CHARS: Shape = Vector(Scalar::Char, 4);
pub const UCHARS: Shape = Vector(Scalar::UChar, 4);

pub static ROWS: &[Builtin] = &[
    row("bitfield_insert", INTEGERS, Same, &[Same, Same, UINT, UINT], PerComponent(insert)),
    row("bitfield_extract_signed", INTEGERS, Signed, FIELD, PerComponent(|e, c, a| extract(e, c, Op::AShr, a))),
    row("bitfield_extract_unsigned", INTEGERS, Unsigned, FIELD, PerComponent(|e, c, a| extract(e, c, Op::LShr, a))),
    row("bit_reverse", INTEGERS, Same, &[Same], PerComponent(|e, _, a| reverse(e, a[0], 1))),
    row("dot_acc_sat", WORDS, UINT, &[UCHARS, UCHARS, UINT], Whole(dot_of_vectors)),
    row("dot_acc_sat", WORDS, INT, &[CHARS, CHARS, INT], Whole(dot_of_vectors)),
    row("dot_acc_sat", WORDS, INT, &[UCHARS, CHARS, INT], Whole(dot_of_vectors)),
    row("dot_acc_sat", WORDS, INT, &[CHARS, UCHARS, INT], Whole(dot_of_vectors)),
    packed("dot_4x8packed_uu_uint", UINT, &[UINT, UINT], |e, c, a| dot(e, c, [false, false], a)),
    packed("dot_4x8packed_ss_int", INT, &[UINT, UINT], |e, c, a| dot(e, c, [true, true], a)),
    packed("dot_4x8packed_us_int", INT, &[UINT, UINT], |e, c, a| dot(e, c, [false, true], a)),
    packed("dot_4x8packed_su_int", INT, &[UINT, UINT], |e, c, a| dot(e, c, [true, false], a)),
    packed("dot_acc_sat_4x8packed_uu_uint", UINT, &[UINT, UINT, UINT], |e, c, a| dot(e, c, [false, false], a)),
    packed("dot_acc_sat_4x8packed_ss_int", INT, &[UINT, UINT, INT], |e, c, a| dot(e, c, [true, true], a)),
    packed("dot_acc_sat_4x8packed_us_int", INT, &[UINT, UINT, INT], |e, c, a| dot(e, c, [false, true], a)),
    packed("dot_acc_sat_4x8packed_su_int", INT, &[UINT, UINT, INT], |e, c, a| dot(e, c, [true, false], a)),
];

const FIELD: &[Shape] = &[Same, UINT, UINT];

const fn packed(name: &'static str, result: Shape, parameters: &'static [Shape], expand: Expand) -> Builtin {
    row(name, WORDS, result, parameters, Whole(expand))
}

/// The number of bits above a field of `count` bits that starts at bit 0.
fn spare_bits(emitter: &mut Emitter, call: &Call, count: Value) -> Value {
    let operands = [
        emitter.constant(call.element.ir(), call.element.ir().bits().into()),
        emitter.convert(count, Scalar::UInt, call.element),
    ];
    emitter.op(Op::Sub, &operands)
}

// Shifts take their count modulo the width, so an empty field is a case of its own.

fn insert(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let offset = emitter.convert(args[2], Scalar::UInt, call.element);
    let operands = [emitter.constant(call.element.ir(), u64::MAX), spare_bits(emitter, call, args[3])];
    let ones = emitter.op(Op::LShr, &operands);
    let [field, mask] = [args[1], ones].map(|value| emitter.op(Op::Shl, &[value, offset]));
    let (merged, is_empty) = (integer::bitselect(emitter, call, &[args[0], field, mask]), emitter.is_zero(args[3]));
    emitter.select(is_empty, args[0], merged)
}

fn extract(emitter: &mut Emitter, call: &Call, shift_down: Op, args: &[Value]) -> Value {
    let (spare, offset) = (spare_bits(emitter, call, args[2]), emitter.convert(args[1], Scalar::UInt, call.element));
    let above = emitter.op(Op::Sub, &[spare, offset]);
    let topmost = emitter.op(Op::Shl, &[args[0], above]);
    let field = emitter.op(shift_down, &[topmost, spare]);
    let (is_empty, zero) = (emitter.is_zero(args[2]), emitter.constant(call.element.ir(), 0));
    emitter.select(is_empty, zero, field)
}

/// Reverses the order of an integer's pieces of `piece` bits, by exchanging neighbours of growing size.
pub fn reverse(emitter: &mut Emitter, value: Value, piece: u32) -> Value {
    let ty = emitter.ty(value);
    let half = ty.bits() / 2;
    let exchange = |value: Value, size: u32| {
        let lower_pieces = emitter.constant(ty, u64::MAX / ((1 << size) + 1));
        let (lower, upper) = (emitter.op(Op::And, &[value, lower_pieces]), emitter.shift(Op::LShr, value, size));
        let moved = [emitter.shift(Op::Shl, lower, size), emitter.op(Op::And, &[upper, lower_pieces])];
        emitter.op(Op::Or, &moved)
    };
    let halves = (piece.ilog2()..half.ilog2()).map(|power| 1 << power).fold(value, exchange);
    emitter.shift(Op::RotateLeft, halves, half)
}

pub fn dot_of_vectors(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    dot(emitter, call, [0, 1].map(|side| call.builtin.parameters[side] == CHARS), args)
}

/// Each of the first two arguments is four bytes, as a vector or in a word. A third is added, with saturation.
fn dot(emitter: &mut Emitter, call: &Call, are_signed: [bool; 2], args: &[Value]) -> Value {
    let [left, right] = [0, 1].map(|side| {
        let bytes = emitter.reinterpret(args[side], Scalar::UChar, 4);
        let extend = if are_signed[side] { Op::SExt } else { Op::ZExt };
        emitter.parts(bytes).into_iter().map(|byte| emitter.cast(extend, byte, Type::I32)).collect::<Parts>()
    });
    let products: Parts = left.into_iter().zip(right).map(|(a, b)| emitter.op(Op::Mul, &[a, b])).collect();
    let sum = products[1..].iter().fold(products[0], |sum, &product| emitter.op(Op::Add, &[sum, product]));
    let Some(&accumulator) = args.get(2) else { return sum };
    let element = Scalar::integer(4, are_signed.contains(&true));
    integer::add_sat(emitter, &Call { element, ..*call }, &[sum, accumulator])
}
