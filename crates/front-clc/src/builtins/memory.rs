//! Vector loads and stores, atomics, fences and barriers.

use lanewright_ir::{Access, AddressSpace, AtomicKind, MemoryOrder, Op, Ordering, Rounding, Scope, Type, Value};

use super::Call;
use crate::emitter::Emitter;
use crate::types::Scalar;

pub fn load(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    load_elements(e, call, call.element, a[0], a[1])
}

pub fn store(e: &mut Emitter, call: &Call, a: &[Value]) {
    store_elements(e, call, call.element, a[0], &a[1..]);
}

pub fn load_halves(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let halves = load_elements(e, call, Scalar::UShort, a[0], a[1]);
    e.map(call.width, &[halves], |e, bits| e.call_library("from_half_f32", Type::F32, bits))
}

pub fn store_halves(e: &mut Emitter, call: &Call, a: &[Value]) {
    // The library numbers the modes in this order.
    let modes = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];
    let mode = modes.iter().position(|&mode| Some(mode) == call.rounding).unwrap_or(0);
    let operands = [a[0], e.constant(Type::I32, mode as u64)];
    let name = format!("to_half_{}", call.suffix());
    let halves = e.map(call.width, &operands, |e, parts| e.call_library(&name, Type::I16, parts));
    store_elements(e, call, Scalar::UShort, halves, &a[1..]);
}

fn load_elements(e: &mut Emitter, call: &Call, element: Scalar, index: Value, pointer: Value) -> Value {
    let address = e.advance(pointer, index, stride(call, element));
    let ty = if call.width == 1 { element.ir() } else { Type::Vector(element.number(), call.width) };
    e.load_aligned(ty, address, element.bytes())
}

fn store_elements(e: &mut Emitter, call: &Call, element: Scalar, value: Value, index_and_pointer: &[Value]) {
    let address = e.advance(index_and_pointer[1], index_and_pointer[0], stride(call, element));
    e.store(address, value, Access::aligned(element.bytes()));
}

/// In the aligned forms, three elements take the room of four.
fn stride(call: &Call, element: Scalar) -> i64 {
    let count = if call.builtin.name.ends_with("a_half") { call.width.next_power_of_two() } else { call.width };
    i64::from(count) * i64::from(element.bytes())
}

/// With no second argument, the operand is 1.
pub fn atomic(e: &mut Emitter, kind: AtomicKind, a: &[Value]) -> Value {
    let operand = a.get(1).copied().unwrap_or_else(|| e.constant(Type::I32, 1));
    let ordering = ordering(e, a[0], MemoryOrder::Relaxed);
    e.emit(Op::Atomic(kind, ordering), Type::I32, &[a[0], operand])
}

pub fn atomic_min(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    atomic(e, call.choose(AtomicKind::SignedMin, AtomicKind::UnsignedMin), a)
}

pub fn atomic_max(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    atomic(e, call.choose(AtomicKind::SignedMax, AtomicKind::UnsignedMax), a)
}

// The specification promises no order for the two exchanges, but programs build locks from them without fences.

pub fn exchange(e: &mut Emitter, call: &Call, a: &[Value]) -> Value {
    let (bits, ordering) = (e.bits_of(a[1]), ordering(e, a[0], MemoryOrder::AcquireRelease));
    let old = e.emit(Op::Atomic(AtomicKind::Exchange, ordering), Type::I32, &[a[0], bits]);
    e.cast(Op::Bitcast, old, call.element.ir())
}

pub fn compare_exchange(e: &mut Emitter, _: &Call, a: &[Value]) -> Value {
    let ordering = ordering(e, a[0], MemoryOrder::AcquireRelease);
    e.emit(Op::CompareExchange(ordering), Type::I32, a)
}

fn ordering(e: &Emitter, pointer: Value, order: MemoryOrder) -> Ordering {
    let is_local = e.ty(pointer) == Type::Pointer(AddressSpace::Local);
    Ordering { order, scope: if is_local { Scope::WorkGroup } else { Scope::Device } }
}

/// A fence that names only local memory concerns only the group. Any other is used to publish to other groups.
pub fn fence(e: &mut Emitter, _: &Call, a: &[Value]) {
    let scope = if e.function.as_constant(a[0]) == Some(1) { Scope::WorkGroup } else { Scope::Device };
    e.emit(Op::Fence(Ordering { order: MemoryOrder::AcquireRelease, scope }), Type::Void, &[]);
}

/// The IR's barrier orders all memory within the group. A second argument may ask for a wider scope.
pub fn barrier(e: &mut Emitter, call: &Call, a: &[Value]) {
    if a.get(1).is_some_and(|&scope| e.function.as_constant(scope).is_none_or(|scope| scope > 1)) {
        fence(e, call, a);
    }
    e.emit(Op::Barrier, Type::Void, &[]);
}
