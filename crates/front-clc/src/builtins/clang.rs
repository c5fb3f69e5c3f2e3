//! The `__builtin_` functions that programs use because Clang has them.

use lanewright_ir::{Access, IntCondition, Op, Terminator, Type, Value};

use super::Expansion::{Effect, PerComponent, Whole};
use super::Shape::*;
use super::table::{INT, INTEGERS, SIZE, WORDS, row};
use super::{Builtin, Call, Expand, bits, integer, names};
use crate::emitter::Emitter;
use crate::types::Scalar;

pub static ROWS: &[Builtin] = &[
    count("__builtin_clz", |e, c, a| counted(e, c, Op::LeadingZeros, a[0])),
    count("__builtin_popcount", |e, c, a| counted(e, c, Op::CountOnes, a[0])),
    count("__builtin_ctz", trailing_zeros),
    count("__builtin_ffs", first_set),
    count("__builtin_parity", parity),
    row("__builtin_bswap", INTEGERS, Same, &[Same], PerComponent(|e, _, a| bits::reverse(e, a[0], 8))),
    row("__builtin_bitreverse", INTEGERS, Same, &[Same], PerComponent(|e, _, a| bits::reverse(e, a[0], 1))),
    row("__builtin_rotateleft", INTEGERS, Same, &[Same, Same], PerComponent(|e, _, a| e.op(Op::RotateLeft, a))),
    row("__builtin_rotateright", INTEGERS, Same, &[Same, Same], PerComponent(rotate_right)),
    row("__builtin_abs", INTEGERS, Same, &[Same], PerComponent(integer::abs)),
    row("__builtin_memcpy", WORDS, First, &[AnyTarget, AnySource, SIZE], Whole(copy)),
    row("__builtin_memmove", WORDS, First, &[AnyTarget, AnySource, SIZE], Whole(copy_overlapping)),
    row("__builtin_memset", WORDS, First, &[AnyTarget, Fixed(Scalar::UChar), SIZE], Whole(fill)),
    row("__builtin_prefetch", WORDS, Void, &[AnySource, INT, INT], Effect(|_, _, _| ())).optional(2),
    // Carrying on is as right as anything else, and kinder.
    row("__builtin_unreachable", WORDS, Void, &[], Effect(|_, _, _| ())),
    row("__builtin_trap", WORDS, Void, &[], Effect(trap)),
];

// Each takes two 64-bit operands that are followed by whether they are signed, and then the pointer for the result.
pub static ADD_OVERFLOW: Builtin = row("add_overflow", INTEGERS, Void, &[], Whole(|e, c, a| checked(e, c, sum, a)));
pub static SUB_OVERFLOW: Builtin = row("sub_overflow", INTEGERS, Void, &[], Whole(|e, c, a| checked(e, c, gap, a)));
pub static MUL_OVERFLOW: Builtin = row("mul_overflow", INTEGERS, Void, &[], Whole(|e, c, a| checked(e, c, product, a)));

/// C's math functions that OpenCL C has under the same names.
const MATH: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "copysign",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp10",
    "exp2",
    "expm1",
    "fabs",
    "fdim",
    "floor",
    "fma",
    "fmax",
    "fmin",
    "fmod",
    "frexp",
    "hypot",
    "ilogb",
    "ldexp",
    "lgamma",
    "log",
    "log10",
    "log1p",
    "log2",
    "logb",
    "modf",
    "nextafter",
    "pow",
    "remainder",
    "remquo",
    "rint",
    "round",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "tgamma",
    "trunc",
];

/// C's tests that take any float.
const TESTS: &[&str] = &[
    "isfinite",
    "isgreater",
    "isgreaterequal",
    "isinf",
    "isless",
    "islessequal",
    "islessgreater",
    "isnan",
    "isnormal",
    "isunordered",
    "signbit",
];

const fn count(name: &'static str, expand: Expand) -> Builtin {
    row(name, INTEGERS, INT, &[Same], PerComponent(expand)).widths(1..=1)
}

/// `name` lacks the `__builtin_`. Its ending gives its type, in one of C's several ways.
pub fn find(name: &str) -> Option<Call> {
    let own = |stem: &str| names::row(&format!("__builtin_{stem}"));
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    if let ("bswap", bits @ ("16" | "32" | "64"))
    | ("bitreverse" | "rotateleft" | "rotateright", bits @ ("8" | "16" | "32" | "64")) = name.split_at(stem.len())
    {
        return Some(own(stem)?.with_element(Scalar::integer(bits.parse::<u32>().ok()? / 8, false)));
    }
    let stem = name.trim_end_matches('l');
    if let ("clz" | "ctz" | "ffs" | "parity" | "popcount", length @ ("" | "l" | "ll")) = name.split_at(stem.len()) {
        return Some(own(stem)?.with_element(if length.is_empty() { Scalar::UInt } else { Scalar::ULong }));
    }
    match name {
        "abs" => Some(own("abs")?.with_element(Scalar::Int)),
        "labs" | "llabs" => Some(own("abs")?.with_element(Scalar::Long)),
        "memcpy_inline" => own("memcpy"),
        "memcpy" | "memmove" | "memset" | "prefetch" | "trap" | "unreachable" => own(name),
        _ if TESTS.contains(&name) => names::row(name),
        _ => [("", Scalar::Double), ("f", Scalar::Float), ("f16", Scalar::Half)].into_iter().find_map(|(end, ty)| {
            Some(names::row(name.strip_suffix(end).filter(|stem| MATH.contains(stem))?)?.with_element(ty))
        }),
    }
}

fn counted(emitter: &mut Emitter, call: &Call, op: Op, value: Value) -> Value {
    let count = emitter.op(op, &[value]);
    emitter.convert(count, call.element, Scalar::Int)
}

fn trailing_zeros(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let count = integer::ctz(emitter, call, args);
    emitter.convert(count, call.element, Scalar::Int)
}

/// Counts from 1, and gives 0 for 0.
fn first_set(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let below = trailing_zeros(emitter, call, args);
    let (place, is_set) = (emitter.binary_constant(Op::Add, below, 1), emitter.is_nonzero(args[0]));
    let zero = emitter.constant(Type::I32, 0);
    emitter.select(is_set, place, zero)
}

fn parity(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let count = counted(emitter, call, Op::CountOnes, args[0]);
    emitter.binary_constant(Op::And, count, 1)
}

fn rotate_right(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let zero = emitter.number(call.element, 0.0);
    let count = emitter.op(Op::Sub, &[zero, args[1]]);
    emitter.op(Op::RotateLeft, &[args[0], count])
}

fn trap(emitter: &mut Emitter, _: &Call, _: &[Value]) {
    emitter.terminate(Terminator::Fail("`__builtin_trap` was called".into()));
    emitter.block = emitter.function.add_block();
}

fn known_size(emitter: &Emitter, size: Value) -> Option<u32> {
    emitter.function.as_constant(size)?.try_into().ok().filter(|&size| size > 0)
}

fn for_each_byte(emitter: &mut Emitter, size: Value, body: impl FnOnce(&mut Emitter, Value)) {
    let [zero, one] = [0, 1].map(|number| emitter.constant(Type::I64, number));
    emitter.count(zero, size, one, body);
}

fn copy_byte(emitter: &mut Emitter, args: &[Value], index: Value) {
    let (to, from) = (emitter.advance(args[0], index, 1), emitter.advance(args[1], index, 1));
    let byte = emitter.load_aligned(Type::I8, from, 1);
    emitter.store(to, byte, Access::aligned(1));
}

fn copy(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    match known_size(emitter, args[2]) {
        Some(size) => _ = emitter.emit(Op::Copy(Access::aligned(1), size), Type::Void, &args[..2]),
        None => for_each_byte(emitter, args[2], |emitter, index| copy_byte(emitter, args, index)),
    }
    args[0]
}

/// Starts at the end that the target does not overwrite first.
fn copy_overlapping(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let [to, from] = [args[0], args[1]].map(|pointer| emitter.cast(Op::PointerToInt, pointer, Type::I64));
    let goes_down = emitter.icmp(IntCondition::UnsignedLt, to, from);
    let last = emitter.binary_constant(Op::Sub, args[2], 1);
    for_each_byte(emitter, args[2], |emitter, forward| {
        let backward = emitter.op(Op::Sub, &[last, forward]);
        let index = emitter.select(goes_down, forward, backward);
        copy_byte(emitter, args, index);
    });
    args[0]
}

fn fill(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    match known_size(emitter, args[2]).filter(|_| emitter.function.as_constant(args[1]) == Some(0)) {
        Some(size) => _ = emitter.emit(Op::Zero(Access::aligned(1), size), Type::Void, &args[..1]),
        None => for_each_byte(emitter, args[2], |emitter, index| {
            let address = emitter.advance(args[0], index, 1);
            emitter.store(address, args[1], Access::aligned(1));
        }),
    }
    args[0]
}

/// A signed number of 128 bits. It is exact, or else too large for any type.
#[derive(Clone, Copy)]
struct Wide {
    high: Value,
    low: Value,
}

impl Wide {
    fn extend(emitter: &mut Emitter, low: Value, is_signed: bool) -> Wide {
        Wide { high: if is_signed { emitter.shift(Op::AShr, low, 63) } else { emitter.constant(Type::I64, 0) }, low }
    }
}

/// Stores the result's low bits, and gives whether they lost anything.
fn checked(emitter: &mut Emitter, call: &Call, operate: fn(&mut Emitter, Wide, Wide) -> Wide, args: &[Value]) -> Value {
    let [a, b] = [0, 2].map(|at| {
        let is_signed = emitter.function.as_constant(args[at + 1]) == Some(1);
        Wide::extend(emitter, args[at], is_signed)
    });
    let exact = operate(emitter, a, b);
    let result = emitter.convert(exact.low, Scalar::ULong, call.element);
    emitter.store(args[4], result, Access::aligned(call.element.bytes()));
    let kept = emitter.convert(result, call.element, Scalar::ULong);
    let kept = Wide::extend(emitter, kept, call.element.is_signed());
    let lost = [emitter.op(Op::Xor, &[exact.low, kept.low]), emitter.op(Op::Xor, &[exact.high, kept.high])];
    let lost = emitter.op(Op::Or, &lost);
    emitter.convert(lost, Scalar::ULong, Scalar::Bool)
}

fn sum(emitter: &mut Emitter, a: Wide, b: Wide) -> Wide {
    let low = emitter.op(Op::Add, &[a.low, b.low]);
    with_carry(emitter, Op::Add, [a.high, b.high], low, [low, a.low])
}

fn gap(emitter: &mut Emitter, a: Wide, b: Wide) -> Wide {
    let low = emitter.op(Op::Sub, &[a.low, b.low]);
    with_carry(emitter, Op::Sub, [a.high, b.high], low, [a.low, b.low])
}

/// There is a carry if the first of `compared` is below the second.
fn with_carry(emitter: &mut Emitter, op: Op, highs: [Value; 2], low: Value, compared: [Value; 2]) -> Wide {
    let carries = emitter.icmp(IntCondition::UnsignedLt, compared[0], compared[1]);
    let operands = [emitter.op(op, &highs), emitter.cast(Op::ZExt, carries, Type::I64)];
    Wide { high: emitter.op(op, &operands), low }
}

/// The greatest product is `2^65 - 1` short of `2^128`, so one that wraps is still far below any type's range.
fn product(emitter: &mut Emitter, a: Wide, b: Wide) -> Wide {
    let terms = [(Op::UMulHigh, a.low, b.low), (Op::Mul, a.high, b.low), (Op::Mul, a.low, b.high)];
    let [first, second, third] = terms.map(|(op, x, y)| emitter.op(op, &[x, y]));
    let high = emitter.op(Op::Add, &[first, second]);
    Wide { high: emitter.op(Op::Add, &[high, third]), low: emitter.op(Op::Mul, &[a.low, b.low]) }
}
