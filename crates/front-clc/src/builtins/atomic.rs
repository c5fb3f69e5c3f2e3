//! Atomics, fences and barriers: those of OpenCL C 1.2, and C11's.

use lanewright_ir::{Access, AddressSpace, AtomicKind, IntCondition, MemoryOrder, Op, Ordering, Scope, Type, Value};

use super::Expansion::{self, Effect, Whole};
use super::Shape::{self, *};
use super::table::{UINT, WORDS, row};
use super::{Builtin, Call, Elements, Expand};
use crate::emitter::Emitter;
use crate::types::Scalar::{Bool, Double, Float, Int, Long, UInt, ULong};

pub const INTEGERS: Elements = Elements(&[Int, UInt, Long, ULong]);
pub const NUMBERS: Elements = Elements(&[Int, UInt, Long, ULong, Float, Double]);

/// Each row also serves its `_explicit` form, which gives an order and perhaps a scope.
pub static ROWS: &[Builtin] = &[
    row("atomic_init", NUMBERS, Void, &[Atomic, Element], Effect(initialize)).widths(1..=1),
    ordered("atomic_load", NUMBERS, Element, &[Atomic, UINT, UINT], Whole(load)),
    ordered("atomic_store", NUMBERS, Void, &[Atomic, Element, UINT, UINT], Effect(store)),
    fetch("atomic_exchange", NUMBERS, |e, _, a| modify(e, AtomicKind::Exchange, a)),
    fetch("atomic_fetch_add", INTEGERS, |e, _, a| modify(e, AtomicKind::Add, a)),
    fetch("atomic_fetch_sub", INTEGERS, |e, _, a| modify(e, AtomicKind::Sub, a)),
    fetch("atomic_fetch_and", INTEGERS, |e, _, a| modify(e, AtomicKind::And, a)),
    fetch("atomic_fetch_or", INTEGERS, |e, _, a| modify(e, AtomicKind::Or, a)),
    fetch("atomic_fetch_xor", INTEGERS, |e, _, a| modify(e, AtomicKind::Xor, a)),
    fetch("atomic_fetch_min", INTEGERS, |e, c, a| modify(e, minimum(c), a)),
    fetch("atomic_fetch_max", INTEGERS, |e, c, a| modify(e, maximum(c), a)),
    ordered("atomic_compare_exchange_strong", NUMBERS, Fixed(Bool), COMPARED, Whole(compare_exchange)).optional(3),
    ordered("atomic_compare_exchange_weak", NUMBERS, Fixed(Bool), COMPARED, Whole(compare_exchange)).optional(3),
    ordered("atomic_flag_test_and_set", WORDS, Fixed(Bool), &[Atomic, UINT, UINT], Whole(test_and_set)),
    ordered("atomic_flag_clear", WORDS, Void, &[Atomic, UINT, UINT], Effect(clear)),
    row("atomic_work_item_fence", WORDS, Void, &[UINT, UINT, UINT], Effect(work_item_fence)),
    row("work_group_barrier", WORDS, Void, &[UINT, UINT], Effect(|e, _, a| barrier(e, Op::Barrier, a))).optional(1),
];

const COMPARED: &[Shape] = &[Atomic, Target, Element, UINT, UINT, UINT];

/// `CLK_LOCAL_MEM_FENCE`
const LOCAL_FENCE: u64 = 1;
/// `CLK_GLOBAL_MEM_FENCE`
const GLOBAL_FENCE: u64 = 2;

const fn ordered(
    name: &'static str,
    elements: Elements,
    result: Shape,
    parameters: &'static [Shape],
    expansion: Expansion,
) -> Builtin {
    row(name, elements, result, parameters, expansion).widths(1..=1).optional(2)
}

const fn fetch(name: &'static str, elements: Elements, expand: Expand) -> Builtin {
    ordered(name, elements, Element, &[Atomic, Element, UINT, UINT], Whole(expand))
}

pub fn minimum(call: &Call) -> AtomicKind {
    call.choose(AtomicKind::SignedMin, AtomicKind::UnsignedMin)
}

pub fn maximum(call: &Call) -> AtomicKind {
    call.choose(AtomicKind::SignedMax, AtomicKind::UnsignedMax)
}

/// With no second argument, the operand is 1.
pub fn legacy(emitter: &mut Emitter, call: &Call, kind: AtomicKind, args: &[Value]) -> Value {
    let operand = args.get(1).copied().unwrap_or_else(|| emitter.number(call.element, 1.0));
    let ordering = within_reach(emitter, args[0], MemoryOrder::Relaxed, Scope::Device);
    read_modify_write(emitter, kind, ordering, args[0], operand)
}

// The specification promises no order for the two old exchanges, but programs build locks from them without fences.

pub fn legacy_exchange(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let ordering = within_reach(emitter, args[0], MemoryOrder::AcquireRelease, Scope::Device);
    read_modify_write(emitter, AtomicKind::Exchange, ordering, args[0], args[1])
}

pub fn legacy_compare_exchange(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let ordering = within_reach(emitter, args[0], MemoryOrder::AcquireRelease, Scope::Device);
    emitter.emit(Op::CompareExchange(ordering), call.element.ir(), args)
}

/// Any fence that is not only for local memory is used to publish to other groups.
pub fn legacy_fence(emitter: &mut Emitter, _: &Call, args: &[Value]) {
    flagged_fence(emitter, args[0], MemoryOrder::AcquireRelease, Scope::Device);
}

/// The IR's barriers order all memory among those who wait. A second argument may ask for a wider scope.
pub fn barrier(emitter: &mut Emitter, barrier: Op, args: &[Value]) {
    let covered = if barrier == Op::Barrier { Scope::WorkGroup } else { Scope::SubGroup };
    if let Some(scope) = args.get(1).map(|&scope| scope_of(emitter, scope)).filter(|&scope| scope > covered) {
        flagged_fence(emitter, args[0], MemoryOrder::AcquireRelease, scope);
    }
    emitter.emit(barrier, Type::Void, &[]);
}

/// `get_fence`
pub fn flags_for(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let is_local = emitter.is_in_space(args[0], AddressSpace::Local);
    let [local, global] = [LOCAL_FENCE, GLOBAL_FENCE].map(|flag| emitter.constant(Type::I32, flag));
    emitter.select(is_local, local, global)
}

fn work_item_fence(emitter: &mut Emitter, _: &Call, args: &[Value]) {
    flagged_fence(emitter, args[0], order_of(emitter, args[1]), scope_of(emitter, args[2]));
}

fn flagged_fence(emitter: &mut Emitter, flags: Value, order: MemoryOrder, scope: Scope) {
    let is_local = emitter.function.as_constant(flags) == Some(LOCAL_FENCE);
    fence(emitter, Ordering { order, scope: if is_local { scope.min(Scope::WorkGroup) } else { scope } });
}

fn fence(emitter: &mut Emitter, ordering: Ordering) {
    if ordering.order != MemoryOrder::Relaxed {
        emitter.emit(Op::Fence(ordering), Type::Void, &[]);
    }
}

fn initialize(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    emitter.store(args[0], args[1], Access::aligned(call.element.bytes()));
}

/// A sequentially consistent store pays for that order, so that a load need only acquire.
fn load(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let ordering = ordering(emitter, args[0], &args[1..]);
    let value = emitter.load(call.element.ir(), args[0], indivisible(call));
    fence(emitter, Ordering { order: ordering.order.min(MemoryOrder::Acquire), ..ordering });
    value
}

fn store(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    let ordering = ordering(emitter, args[0], &args[2..]);
    if ordering.order == MemoryOrder::SequentiallyConsistent {
        read_modify_write(emitter, AtomicKind::Exchange, ordering, args[0], args[1]);
    } else {
        fence(emitter, ordering);
        emitter.store(args[0], args[1], indivisible(call));
    }
}

fn indivisible(call: &Call) -> Access {
    Access { volatile: true, ..Access::aligned(call.element.bytes()) }
}

fn modify(emitter: &mut Emitter, kind: AtomicKind, args: &[Value]) -> Value {
    let ordering = ordering(emitter, args[0], &args[2..]);
    read_modify_write(emitter, kind, ordering, args[0], args[1])
}

fn read_modify_write(emitter: &mut Emitter, kind: AtomicKind, ordering: Ordering, at: Value, operand: Value) -> Value {
    let bits = emitter.bits_of(operand);
    let (word, ty) = (emitter.ty(bits), emitter.ty(operand));
    let old = emitter.emit(Op::Atomic(kind, ordering), word, &[at, bits]);
    emitter.cast(Op::Bitcast, old, ty)
}

/// The order on failure is never the stronger, so that on success serves for both.
fn compare_exchange(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let order = args.get(3).map_or(MemoryOrder::SequentiallyConsistent, |&order| order_of(emitter, order));
    let scope = args.get(5).map_or(Scope::Device, |&scope| scope_of(emitter, scope));
    let ordering = within_reach(emitter, args[0], order, scope);
    let (desired, access) = (emitter.bits_of(args[2]), Access::aligned(call.element.bytes()));
    let word = emitter.ty(desired);
    let expected = emitter.load(call.element.ir(), args[1], access);
    let expected = emitter.bits_of(expected);
    let found = emitter.emit(Op::CompareExchange(ordering), word, &[args[0], expected, desired]);
    let has_failed = emitter.icmp(IntCondition::Ne, found, expected);
    emitter.only_if(has_failed, |emitter| {
        let found = emitter.cast(Op::Bitcast, found, call.element.ir());
        emitter.store(args[1], found, access);
    });
    let has_succeeded = emitter.icmp(IntCondition::Eq, found, expected);
    emitter.cast(Op::ZExt, has_succeeded, Bool.ir())
}

fn test_and_set(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let (ordering, set) = (ordering(emitter, args[0], &args[1..]), emitter.constant(Type::I32, 1));
    let old = read_modify_write(emitter, AtomicKind::Exchange, ordering, args[0], set);
    emitter.convert(old, Int, Bool)
}

fn clear(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    let operands = [&[args[0], emitter.constant(Type::I32, 0)], &args[1..]].concat();
    store(emitter, call, &operands);
}

/// `given` are the order and the scope, as far as the call has them.
fn ordering(emitter: &Emitter, pointer: Value, given: &[Value]) -> Ordering {
    let order = given.first().map_or(MemoryOrder::SequentiallyConsistent, |&order| order_of(emitter, order));
    let scope = given.get(1).map_or(Scope::Device, |&scope| scope_of(emitter, scope));
    within_reach(emitter, pointer, order, scope)
}

/// Nobody outside the group can see its local memory.
fn within_reach(emitter: &Emitter, pointer: Value, order: MemoryOrder, scope: Scope) -> Ordering {
    let is_local = emitter.ty(pointer) == Type::Pointer(AddressSpace::Local);
    Ordering { order, scope: if is_local { scope.min(Scope::WorkGroup) } else { scope } }
}

// The numbers are those of `names::enumerator`. One that is not known yet counts as the strongest.

fn order_of(emitter: &Emitter, order: Value) -> MemoryOrder {
    match emitter.function.as_constant(order) {
        Some(0) => MemoryOrder::Relaxed,
        Some(2) => MemoryOrder::Acquire,
        Some(3) => MemoryOrder::Release,
        Some(4) => MemoryOrder::AcquireRelease,
        _ => MemoryOrder::SequentiallyConsistent,
    }
}

fn scope_of(emitter: &Emitter, scope: Value) -> Scope {
    match emitter.function.as_constant(scope) {
        Some(0 | 4) => Scope::SubGroup,
        Some(1) => Scope::WorkGroup,
        Some(2) => Scope::Device,
        _ => Scope::System,
    }
}
