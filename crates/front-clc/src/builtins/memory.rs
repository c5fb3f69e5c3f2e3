//! Vector loads and stores, atomics, fences and barriers.

use lanewright_ir::{Access, AddressSpace, AtomicKind, MemoryOrder, Op, Ordering, Rounding, Scope, Type, Value};

use super::Call;
use crate::emitter::Emitter;
use crate::types::Scalar;

pub fn load(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    load_elements(emitter, call, call.element, args[0], args[1])
}

pub fn store(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    store_elements(emitter, call, call.element, args[0], &args[1..]);
}

pub fn load_halves(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let halves = load_elements(emitter, call, Scalar::UShort, args[0], args[1]);
    emitter.map(call.width, &[halves], |emitter, bits| emitter.call_library("from_half_f32", Type::F32, bits))
}

pub fn store_halves(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    // The library numbers the modes in this order.
    let modes = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];
    let mode = modes.iter().position(|&mode| Some(mode) == call.rounding).unwrap_or(0);
    let operands = [args[0], emitter.constant(Type::I32, mode as u64)];
    let name = format!("to_half_{}", call.suffix());
    let halves = emitter.map(call.width, &operands, |emitter, parts| emitter.call_library(&name, Type::I16, parts));
    store_elements(emitter, call, Scalar::UShort, halves, &args[1..]);
}

fn load_elements(emitter: &mut Emitter, call: &Call, element: Scalar, index: Value, pointer: Value) -> Value {
    let address = emitter.advance(pointer, index, stride(call, element));
    let ty = if call.width == 1 { element.ir() } else { Type::Vector(element.number(), call.width) };
    emitter.load_aligned(ty, address, element.bytes())
}

fn store_elements(emitter: &mut Emitter, call: &Call, element: Scalar, value: Value, index_and_pointer: &[Value]) {
    let address = emitter.advance(index_and_pointer[1], index_and_pointer[0], stride(call, element));
    emitter.store(address, value, Access::aligned(element.bytes()));
}

/// In the aligned forms, three elements take the room of four.
fn stride(call: &Call, element: Scalar) -> i64 {
    let count = if call.builtin.name.ends_with("a_half") { call.width.next_power_of_two() } else { call.width };
    i64::from(count) * i64::from(element.bytes())
}

/// With no second argument, the operand is 1.
pub fn atomic(emitter: &mut Emitter, kind: AtomicKind, args: &[Value]) -> Value {
    let operand = args.get(1).copied().unwrap_or_else(|| emitter.constant(Type::I32, 1));
    let ordering = ordering(emitter, args[0], MemoryOrder::Relaxed);
    emitter.emit(Op::Atomic(kind, ordering), Type::I32, &[args[0], operand])
}

pub fn atomic_min(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    atomic(emitter, call.choose(AtomicKind::SignedMin, AtomicKind::UnsignedMin), args)
}

pub fn atomic_max(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    atomic(emitter, call.choose(AtomicKind::SignedMax, AtomicKind::UnsignedMax), args)
}

// The specification promises no order for the two exchanges, but programs build locks from them without fences.

pub fn exchange(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let (bits, ordering) = (emitter.bits_of(args[1]), ordering(emitter, args[0], MemoryOrder::AcquireRelease));
    let old = emitter.emit(Op::Atomic(AtomicKind::Exchange, ordering), Type::I32, &[args[0], bits]);
    emitter.cast(Op::Bitcast, old, call.element.ir())
}

pub fn compare_exchange(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let ordering = ordering(emitter, args[0], MemoryOrder::AcquireRelease);
    emitter.emit(Op::CompareExchange(ordering), Type::I32, args)
}

fn ordering(emitter: &Emitter, pointer: Value, order: MemoryOrder) -> Ordering {
    let is_local = emitter.ty(pointer) == Type::Pointer(AddressSpace::Local);
    Ordering { order, scope: if is_local { Scope::WorkGroup } else { Scope::Device } }
}

/// A fence that names only local memory concerns only the group. Any other is used to publish to other groups.
pub fn fence(emitter: &mut Emitter, _: &Call, args: &[Value]) {
    let scope = if emitter.function.as_constant(args[0]) == Some(1) { Scope::WorkGroup } else { Scope::Device };
    emitter.emit(Op::Fence(Ordering { order: MemoryOrder::AcquireRelease, scope }), Type::Void, &[]);
}

/// The IR's barrier orders all memory within the group. A second argument may ask for a wider scope.
pub fn barrier(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    if args.get(1).is_some_and(|&scope| emitter.function.as_constant(scope).is_none_or(|scope| scope > 1)) {
        fence(emitter, call, args);
    }
    emitter.emit(Op::Barrier, Type::Void, &[]);
}
