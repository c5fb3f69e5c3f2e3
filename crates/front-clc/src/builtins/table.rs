//! Every built-in function: its name, its element types, its result, its parameters, and how it becomes IR.

use std::ops::RangeInclusive;

use lanewright_ir::{AtomicKind, FloatCondition, Op, Query, Rounding};

use super::Expansion::{self, Effect, PerComponent, Whole};
use super::Shape::{self, *};
use super::{Builtin, Elements, Expand, convert, float, integer, memory, vector, work_item};
use crate::types::Scalar::*;

const INTEGERS: Elements = Elements(&[Char, UChar, Short, UShort, Int, UInt, Long, ULong]);
const WORDS: Elements = Elements(&[Int, UInt]);
const FLOATS: Elements = Elements(&[Float, Double]);
const ALL: Elements = Elements(&[Char, UChar, Short, UShort, Int, UInt, Long, ULong, Float, Double]);

const UINT: Shape = Fixed(UInt);
const SIZE: Shape = Fixed(ULong);

pub static TABLE: &[Builtin] = &[
    // Work-items
    query("get_global_id", |e, _, a| work_item::query(e, Query::GlobalId, a[0])),
    query("get_local_id", |e, _, a| work_item::query(e, Query::LocalId, a[0])),
    query("get_group_id", |e, _, a| work_item::query(e, Query::GroupId, a[0])),
    query("get_global_size", |e, _, a| work_item::query(e, Query::GlobalSize, a[0])),
    query("get_local_size", |e, _, a| work_item::query(e, Query::LocalSize, a[0])),
    query("get_enqueued_local_size", |e, _, a| work_item::query(e, Query::LocalSize, a[0])),
    query("get_num_groups", |e, _, a| work_item::query(e, Query::GroupCount, a[0])),
    query("get_global_offset", |e, _, a| work_item::query(e, Query::GlobalOffset, a[0])),
    row("get_work_dim", WORDS, UINT, &[], Whole(work_item::dimensions)),
    row("get_global_linear_id", WORDS, SIZE, &[], Whole(work_item::global_linear_id)),
    row("get_local_linear_id", WORDS, SIZE, &[], Whole(work_item::local_linear_id)),
    row("assume_uniform", ALL, Same, &[Same], Expansion::Op(Op::AssumeUniform)),
    // Synchronization
    row("barrier", WORDS, Void, &[UINT], Effect(memory::barrier)),
    row("work_group_barrier", WORDS, Void, &[UINT], Effect(memory::barrier)),
    row("work_group_barrier", WORDS, Void, &[UINT, UINT], Effect(memory::barrier)),
    row("mem_fence", WORDS, Void, &[UINT], Effect(memory::fence)),
    row("read_mem_fence", WORDS, Void, &[UINT], Effect(memory::fence)),
    row("write_mem_fence", WORDS, Void, &[UINT], Effect(memory::fence)),
    atomic("atomic_add", &[Atomic, Element], |e, _, a| memory::atomic(e, AtomicKind::Add, a)),
    atomic("atomic_sub", &[Atomic, Element], |e, _, a| memory::atomic(e, AtomicKind::Sub, a)),
    atomic("atomic_and", &[Atomic, Element], |e, _, a| memory::atomic(e, AtomicKind::And, a)),
    atomic("atomic_or", &[Atomic, Element], |e, _, a| memory::atomic(e, AtomicKind::Or, a)),
    atomic("atomic_xor", &[Atomic, Element], |e, _, a| memory::atomic(e, AtomicKind::Xor, a)),
    atomic("atomic_inc", &[Atomic], |e, _, a| memory::atomic(e, AtomicKind::Add, a)),
    atomic("atomic_dec", &[Atomic], |e, _, a| memory::atomic(e, AtomicKind::Sub, a)),
    atomic("atomic_min", &[Atomic, Element], memory::atomic_min),
    atomic("atomic_max", &[Atomic, Element], memory::atomic_max),
    atomic("atomic_cmpxchg", &[Atomic, Element, Element], memory::compare_exchange),
    row("atomic_xchg", Elements(&[Int, UInt, Float]), Element, &[Atomic, Element], Whole(memory::exchange))
        .widths(1..=1),
    // Loads and stores
    row("vload", ALL, Same, &[SIZE, Source], Whole(memory::load)),
    row("vstore", ALL, Void, &[Same, SIZE, Target], Effect(memory::store)),
    row("vload_half", Elements(&[Float]), Same, &[SIZE, HalfSource], Whole(memory::load_halves)),
    row("vloada_half", Elements(&[Float]), Same, &[SIZE, HalfSource], Whole(memory::load_halves)),
    row("vstore_half", FLOATS, Void, &[Same, SIZE, HalfTarget], Effect(memory::store_halves)),
    row("vstorea_half", FLOATS, Void, &[Same, SIZE, HalfTarget], Effect(memory::store_halves)),
    row("prefetch", ALL, Void, &[Data, SIZE], Effect(|_, _, _| ())),
    // Conversions
    row("convert_", ALL, Converted, &[Same], PerComponent(convert::convert)),
    // Integers
    row("abs", INTEGERS, Unsigned, &[Same], PerComponent(integer::abs)),
    row("abs_diff", INTEGERS, Unsigned, &[Same, Same], PerComponent(integer::abs_diff)),
    row("add_sat", INTEGERS, Same, &[Same, Same], PerComponent(integer::add_sat)),
    row("sub_sat", INTEGERS, Same, &[Same, Same], PerComponent(integer::sub_sat)),
    row("hadd", INTEGERS, Same, &[Same, Same], PerComponent(integer::hadd)),
    row("rhadd", INTEGERS, Same, &[Same, Same], PerComponent(integer::rhadd)),
    row("mul_hi", INTEGERS, Same, &[Same, Same], PerComponent(integer::mul_hi)),
    row("mad_hi", INTEGERS, Same, &[Same, Same, Same], PerComponent(integer::mad_hi)),
    row("mad_sat", INTEGERS, Same, &[Same, Same, Same], PerComponent(integer::mad_sat)),
    row("clz", INTEGERS, Same, &[Same], Expansion::Op(Op::LeadingZeros)),
    row("ctz", INTEGERS, Same, &[Same], PerComponent(integer::ctz)),
    row("popcount", INTEGERS, Same, &[Same], Expansion::Op(Op::CountOnes)),
    row("rotate", INTEGERS, Same, &[Same, Same], Expansion::Op(Op::RotateLeft)),
    row(
        "upsample",
        Elements(&[Char, UChar, Short, UShort, Int, UInt]),
        Wider,
        &[Same, Unsigned],
        PerComponent(integer::upsample),
    ),
    row("mul24", WORDS, Same, &[Same, Same], Expansion::Op(Op::Mul)),
    row("mad24", WORDS, Same, &[Same, Same, Same], PerComponent(integer::mad24)),
    // Common functions
    row("min", ALL, Same, &[Same, Same], PerComponent(integer::min)),
    row("max", ALL, Same, &[Same, Same], PerComponent(integer::max)),
    row("clamp", ALL, Same, &[Same, Same, Same], PerComponent(integer::clamp)),
    row("degrees", FLOATS, Same, &[Same], PerComponent(float::degrees)),
    row("radians", FLOATS, Same, &[Same], PerComponent(float::radians)),
    row("sign", FLOATS, Same, &[Same], PerComponent(float::sign)),
    row("step", FLOATS, Same, &[Same, Same], PerComponent(float::step)),
    row("mix", FLOATS, Same, &[Same, Same, Same], PerComponent(float::mix)),
    row("smoothstep", FLOATS, Same, &[Same, Same, Same], PerComponent(float::smoothstep)),
    // Geometry
    row("dot", FLOATS, Element, &[Same, Same], Whole(vector::dot)).widths(1..=4),
    row("cross", FLOATS, Same, &[Same, Same], Whole(vector::cross)).widths(3..=4),
    row("length", FLOATS, Element, &[Same], Whole(vector::geometric)).widths(1..=4),
    row("fast_length", FLOATS, Element, &[Same], Whole(vector::geometric)).widths(1..=4),
    row("distance", FLOATS, Element, &[Same, Same], Whole(vector::geometric)).widths(1..=4),
    row("fast_distance", FLOATS, Element, &[Same, Same], Whole(vector::geometric)).widths(1..=4),
    row("normalize", FLOATS, Same, &[Same], Whole(vector::geometric)).widths(1..=4),
    row("fast_normalize", FLOATS, Same, &[Same], Whole(vector::geometric)).widths(1..=4),
    // Relations
    relation("isequal", &[Same, Same], |e, _, a| e.fcmp(FloatCondition::Eq, a[0], a[1])),
    relation("isnotequal", &[Same, Same], |e, _, a| e.fcmp(FloatCondition::Ne, a[0], a[1])),
    relation("isgreater", &[Same, Same], |e, _, a| e.fcmp(FloatCondition::Gt, a[0], a[1])),
    relation("isgreaterequal", &[Same, Same], |e, _, a| e.fcmp(FloatCondition::Ge, a[0], a[1])),
    relation("isless", &[Same, Same], |e, _, a| e.fcmp(FloatCondition::Lt, a[0], a[1])),
    relation("islessequal", &[Same, Same], |e, _, a| e.fcmp(FloatCondition::Le, a[0], a[1])),
    relation("isordered", &[Same, Same], |e, _, a| e.fcmp(FloatCondition::Ordered, a[0], a[1])),
    relation("isunordered", &[Same, Same], |e, _, a| e.fcmp(FloatCondition::Unordered, a[0], a[1])),
    relation("islessgreater", &[Same, Same], float::is_less_or_greater),
    relation("isnan", &[Same], |e, _, a| e.fcmp(FloatCondition::Unordered, a[0], a[0])),
    relation("isinf", &[Same], float::is_infinite),
    relation("isfinite", &[Same], float::is_finite),
    relation("isnormal", &[Same], float::is_normal),
    relation("signbit", &[Same], |e, _, a| e.is_negative(a[0])),
    row("any", INTEGERS, Fixed(Int), &[Same], Whole(|e, _, a| vector::reduce_top_bits(e, Op::Or, a[0]))),
    row("all", INTEGERS, Fixed(Int), &[Same], Whole(|e, _, a| vector::reduce_top_bits(e, Op::And, a[0]))),
    row("select", ALL, Same, &[Same, Same, Mask], PerComponent(vector::select)),
    row("bitselect", ALL, Same, &[Same, Same, Same], PerComponent(integer::bitselect)),
    row("shuffle", ALL, Shuffled, &[Same, Indices], Whole(vector::shuffle)).widths(2..=16),
    row("shuffle2", ALL, Shuffled, &[Same, Same, Indices], Whole(vector::shuffle)).widths(2..=16),
    // Math that takes a few operations
    row("fabs", FLOATS, Same, &[Same], Expansion::Op(Op::FAbs)),
    row("sqrt", FLOATS, Same, &[Same], Expansion::Op(Op::Sqrt)),
    row("floor", FLOATS, Same, &[Same], Expansion::Op(Op::Round(Rounding::Down))),
    row("ceil", FLOATS, Same, &[Same], Expansion::Op(Op::Round(Rounding::Up))),
    row("trunc", FLOATS, Same, &[Same], Expansion::Op(Op::Round(Rounding::TowardZero))),
    row("rint", FLOATS, Same, &[Same], Expansion::Op(Op::Round(Rounding::NearestEven))),
    row("fmin", FLOATS, Same, &[Same, Same], Expansion::Op(Op::FMin)),
    row("fmax", FLOATS, Same, &[Same, Same], Expansion::Op(Op::FMax)),
    row("native_divide", FLOATS, Same, &[Same, Same], Expansion::Op(Op::FDiv)),
    row("fma", FLOATS, Same, &[Same, Same, Same], Expansion::Op(Op::Fma)),
    row("native_recip", FLOATS, Same, &[Same], PerComponent(float::reciprocal)),
    row("copysign", FLOATS, Same, &[Same, Same], PerComponent(float::copysign)),
    row("mad", FLOATS, Same, &[Same, Same, Same], PerComponent(float::mad)),
    // Math from the library
    math("acos", &[Same]),
    math("acosh", &[Same]),
    math("acospi", &[Same]),
    math("asin", &[Same]),
    math("asinh", &[Same]),
    math("asinpi", &[Same]),
    math("atan", &[Same]),
    math("atanh", &[Same]),
    math("atanpi", &[Same]),
    math("cbrt", &[Same]),
    math("cos", &[Same]),
    math("cosh", &[Same]),
    math("cospi", &[Same]),
    math("erf", &[Same]),
    math("erfc", &[Same]),
    math("exp", &[Same]),
    math("exp10", &[Same]),
    math("exp2", &[Same]),
    math("expm1", &[Same]),
    math("lgamma", &[Same]),
    math("log", &[Same]),
    math("log10", &[Same]),
    math("log1p", &[Same]),
    math("log2", &[Same]),
    math("logb", &[Same]),
    math("round", &[Same]),
    math("rsqrt", &[Same]),
    math("sin", &[Same]),
    math("sinh", &[Same]),
    math("sinpi", &[Same]),
    math("tan", &[Same]),
    math("tanh", &[Same]),
    math("tanpi", &[Same]),
    math("tgamma", &[Same]),
    math("atan2", &[Same, Same]),
    math("atan2pi", &[Same, Same]),
    math("fdim", &[Same, Same]),
    math("fmod", &[Same, Same]),
    math("hypot", &[Same, Same]),
    math("maxmag", &[Same, Same]),
    math("minmag", &[Same, Same]),
    math("nextafter", &[Same, Same]),
    math("pow", &[Same, Same]),
    math("powr", &[Same, Same]),
    math("remainder", &[Same, Same]),
    math("ldexp", &[Same, Each(Int)]),
    math("pown", &[Same, Each(Int)]),
    math("rootn", &[Same, Each(Int)]),
    math("fract", &[Same, Out]),
    math("modf", &[Same, Out]),
    math("sincos", &[Same, Out]),
    math("frexp", &[Same, OutInts]),
    math("lgamma_r", &[Same, OutInts]),
    math("remquo", &[Same, Same, OutInts]),
    row("ilogb", FLOATS, Each(Int), &[Same], Whole(float::library)),
    row("nan", Elements(&[UInt, ULong]), Floats, &[Same], Whole(float::library)),
];

const fn row(
    name: &'static str,
    elements: Elements,
    result: Shape,
    parameters: &'static [Shape],
    expansion: Expansion,
) -> Builtin {
    Builtin { name, elements, widths: 1..=16, result, parameters, expansion }
}

const fn query(name: &'static str, expand: Expand) -> Builtin {
    row(name, WORDS, SIZE, &[UINT], Whole(expand))
}

const fn atomic(name: &'static str, parameters: &'static [Shape], expand: Expand) -> Builtin {
    row(name, WORDS, Element, parameters, Whole(expand)).widths(1..=1)
}

const fn relation(name: &'static str, parameters: &'static [Shape], expand: Expand) -> Builtin {
    row(name, FLOATS, Truth, parameters, PerComponent(expand))
}

const fn math(name: &'static str, parameters: &'static [Shape]) -> Builtin {
    row(name, FLOATS, Same, parameters, Whole(float::library))
}

impl Builtin {
    const fn widths(self, widths: RangeInclusive<u8>) -> Builtin {
        Builtin { widths, ..self }
    }
}
