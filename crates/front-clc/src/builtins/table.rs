//! The core's built-in functions: each one's name, element types, result and parameters, and how it becomes IR.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use lanewright_ir::{AtomicKind, FloatCondition, Op, Query, Rounding};
use rustc_hash::FxHashMap;

use super::Expansion::{self, Effect, PerComponent, Whole};
use super::Shape::{self, *};
use super::bits::{CHARS, UCHARS};
use super::float::widened;
use super::{Builtin, Elements, Expand};
use super::{atomic, bits, clang, convert, float, image, integer, memory, sub_group, vector, work_group, work_item};
use crate::types::Scalar::*;

pub const INTEGERS: Elements = Elements(&[Char, UChar, Short, UShort, Int, UInt, Long, ULong]);
pub const WORDS: Elements = Elements(&[Int, UInt]);
const FLOATS: Elements = Elements(&[Float, Double, Half]);
pub const ALL: Elements = Elements(&[Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double]);

pub const INT: Shape = Fixed(Int);
pub const UINT: Shape = Fixed(UInt);
pub const SIZE: Shape = Fixed(ULong);

/// The rows of this name.
pub fn rows(name: &str) -> &'static [Builtin] {
    static BY_NAME: LazyLock<FxHashMap<&str, &[Builtin]>> = LazyLock::new(|| {
        let families = [CORE, atomic::ROWS, bits::ROWS, clang::ROWS, image::ROWS, sub_group::ROWS, work_group::ROWS];
        let namesakes = families.into_iter().flat_map(|family| family.chunk_by(|a, b| a.name == b.name));
        namesakes.map(|rows| (rows[0].name, rows)).collect()
    });
    BY_NAME.get(name).copied().unwrap_or_default()
}

/// Rows that share a name stand together.
pub static CORE: &[Builtin] = &[
    // Work-items
    query("get_global_id", |e, _, a| work_item::query(e, Query::GlobalId, a[0])),
    query("get_local_id", |e, _, a| work_item::query(e, Query::LocalId, a[0])),
    query("get_group_id", |e, _, a| work_item::query(e, Query::GroupId, a[0])),
    query("get_global_size", |e, _, a| work_item::query(e, Query::GlobalSize, a[0])),
    query("get_local_size", |e, _, a| work_item::query(e, Query::LocalSize, a[0])),
    query("get_num_groups", |e, _, a| work_item::query(e, Query::GroupCount, a[0])),
    query("get_global_offset", |e, _, a| work_item::query(e, Query::GlobalOffset, a[0])),
    row("get_work_dim", WORDS, UINT, &[], Whole(work_item::dimensions)),
    // Synchronization
    row("barrier", WORDS, Void, &[UINT], Effect(|e, _, a| atomic::barrier(e, Op::Barrier, a))),
    row("mem_fence", WORDS, Void, &[UINT], Effect(atomic::legacy_fence)),
    row("read_mem_fence", WORDS, Void, &[UINT], Effect(atomic::legacy_fence)),
    row("write_mem_fence", WORDS, Void, &[UINT], Effect(atomic::legacy_fence)),
    atomic("atomic_add", &[Atomic, Element], |e, c, a| atomic::legacy(e, c, AtomicKind::Add, a)),
    atomic("atomic_sub", &[Atomic, Element], |e, c, a| atomic::legacy(e, c, AtomicKind::Sub, a)),
    atomic("atomic_and", &[Atomic, Element], |e, c, a| atomic::legacy(e, c, AtomicKind::And, a)),
    atomic("atomic_or", &[Atomic, Element], |e, c, a| atomic::legacy(e, c, AtomicKind::Or, a)),
    atomic("atomic_xor", &[Atomic, Element], |e, c, a| atomic::legacy(e, c, AtomicKind::Xor, a)),
    atomic("atomic_inc", &[Atomic], |e, c, a| atomic::legacy(e, c, AtomicKind::Add, a)),
    atomic("atomic_dec", &[Atomic], |e, c, a| atomic::legacy(e, c, AtomicKind::Sub, a)),
    atomic("atomic_min", &[Atomic, Element], |e, c, a| atomic::legacy(e, c, atomic::minimum(c), a)),
    atomic("atomic_max", &[Atomic, Element], |e, c, a| atomic::legacy(e, c, atomic::maximum(c), a)),
    atomic("atomic_cmpxchg", &[Atomic, Element, Element], atomic::legacy_compare_exchange),
    row("atomic_xchg", atomic::NUMBERS, Element, &[Atomic, Element], Whole(atomic::legacy_exchange)).widths(1..=1),
    // Loads and stores
    row("vload", ALL, Same, &[SIZE, Source], Whole(memory::load)),
    row("vstore", ALL, Void, &[Same, SIZE, Target], Effect(memory::store)),
    row("vload_half", Elements(&[Float]), Same, &[SIZE, HalfSource], Whole(memory::load_halves)),
    row("vloada_half", Elements(&[Float]), Same, &[SIZE, HalfSource], Whole(memory::load_halves)),
    row("vstore_half", Elements(&[Float, Double]), Void, &[Same, SIZE, HalfTarget], Effect(memory::store_halves)),
    row("vstorea_half", Elements(&[Float, Double]), Void, &[Same, SIZE, HalfTarget], Effect(memory::store_halves)),
    row("prefetch", WORDS, Void, &[AnySource, SIZE], Effect(|_, _, _| ())),
    row("async_work_group_copy", ALL, Event, &[Out, In, SIZE, Event], Whole(memory::copy_by_group)),
    row("async_work_group_strided_copy", ALL, Event, &[Out, In, SIZE, SIZE, Event], Whole(memory::copy_by_group)),
    row("wait_group_events", WORDS, Void, &[INT, AnySource], Effect(|e, _, _| atomic::barrier(e, Op::Barrier, &[]))),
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
    row("degrees", FLOATS, Same, &[Same], PerComponent(|e, c, a| widened(e, c, a, float::degrees))),
    row("radians", FLOATS, Same, &[Same], PerComponent(|e, c, a| widened(e, c, a, float::radians))),
    row("sign", FLOATS, Same, &[Same], PerComponent(float::sign)),
    row("step", FLOATS, Same, &[Same, Same], PerComponent(float::step)),
    row("mix", FLOATS, Same, &[Same, Same, Same], PerComponent(|e, c, a| widened(e, c, a, float::mix))),
    row("smoothstep", FLOATS, Same, &[Same, Same, Same], PerComponent(|e, c, a| widened(e, c, a, float::smoothstep))),
    // Geometry
    row("dot", FLOATS, Element, &[Same, Same], Whole(|e, c, a| widened(e, c, a, vector::dot))).widths(1..=4),
    row("dot", WORDS, UINT, &[UCHARS, UCHARS], Whole(bits::dot_of_vectors)),
    row("dot", WORDS, INT, &[CHARS, CHARS], Whole(bits::dot_of_vectors)),
    row("dot", WORDS, INT, &[UCHARS, CHARS], Whole(bits::dot_of_vectors)),
    row("dot", WORDS, INT, &[CHARS, UCHARS], Whole(bits::dot_of_vectors)),
    row("cross", FLOATS, Same, &[Same, Same], Whole(|e, c, a| widened(e, c, a, vector::cross))).widths(3..=4),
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
    row("any", INTEGERS, INT, &[Same], Whole(|e, _, a| vector::reduce_top_bits(e, Op::Or, a[0]))),
    row("all", INTEGERS, INT, &[Same], Whole(|e, _, a| vector::reduce_top_bits(e, Op::And, a[0]))),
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
    row("nan", Elements(&[UShort, UInt, ULong]), Floats, &[Same], Whole(float::library)),
];

pub(super) const fn row(
    name: &'static str,
    elements: Elements,
    result: Shape,
    parameters: &'static [Shape],
    expansion: Expansion,
) -> Builtin {
    Builtin { name, elements, widths: 1..=16, result, parameters, optional: 0, expansion }
}

const fn query(name: &'static str, expand: Expand) -> Builtin {
    row(name, WORDS, SIZE, &[UINT], Whole(expand))
}

const fn atomic(name: &'static str, parameters: &'static [Shape], expand: Expand) -> Builtin {
    row(name, atomic::INTEGERS, Element, parameters, Whole(expand)).widths(1..=1)
}

const fn relation(name: &'static str, parameters: &'static [Shape], expand: Expand) -> Builtin {
    row(name, FLOATS, Truth, parameters, PerComponent(expand))
}

const fn math(name: &'static str, parameters: &'static [Shape]) -> Builtin {
    row(name, FLOATS, Same, parameters, Whole(float::library))
}

impl Builtin {
    pub(super) const fn optional(self, optional: u8) -> Builtin {
        Builtin { optional, ..self }
    }

    pub(super) const fn widths(self, widths: RangeInclusive<u8>) -> Builtin {
        Builtin { widths, ..self }
    }
}
