//! Vector loads and stores, copies by a whole group, and the address spaces of generic pointers.

use lanewright_ir::{Access, AddressSpace, Op, Query, Type, Value};

use super::Expansion::Whole;
use super::table::{WORDS, row};
use super::{Builtin, Call, Shape, convert, work_item};
use crate::emitter::Emitter;
use crate::types::Scalar;

/// Takes a generic pointer, and the null pointer of the address space that is wanted.
pub static TO_SPACE: Builtin = row("to_space", WORDS, Shape::Void, &[], Whole(to_space));

pub fn load(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    load_elements(emitter, call, call.element, args[0], args[1])
}

pub fn store(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    store_elements(emitter, call, call.element, args[0], &args[1..]);
}

pub fn load_halves(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let halves = load_elements(emitter, call, Scalar::Half, args[0], args[1]);
    emitter.map(call.width, &[halves], |emitter, parts| emitter.convert(parts[0], Scalar::Half, Scalar::Float))
}

pub fn store_halves(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    let narrowing = Call { target: Scalar::Half, ..*call };
    let halves = emitter.map(call.width, &args[..1], |emitter, parts| convert::convert(emitter, &narrowing, parts));
    store_elements(emitter, call, Scalar::Half, halves, &args[1..]);
}

fn load_elements(emitter: &mut Emitter, call: &Call, element: Scalar, index: Value, pointer: Value) -> Value {
    let address = emitter.advance(pointer, index, stride(call, element));
    emitter.load_aligned(element.ir_times(call.width), address, element.bytes())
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

/// The work-items share the copy out and make it at once, so waiting for it is a barrier. A stride, if there is one,
/// belongs to the side that is not in local memory. Three components are copied as four.
pub fn copy_by_group(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let (target, source, count) = (args[0], args[1], args[2]);
    let width = call.width.next_power_of_two();
    let (ty, size) = (call.element.ir_times(width), call.element.bytes() * u32::from(width));
    let stride = if args.len() == 5 { args[3] } else { emitter.constant(Type::I64, 1) };
    let (first, step) =
        (work_item::local_linear_id(emitter, call, &[]), work_item::group_volume(emitter, Query::LocalSize));
    let is_gather = emitter.is_in_space(target, AddressSpace::Local);
    emitter.count(first, count, step, |emitter, index| {
        let strided = emitter.op(Op::Mul, &[index, stride]);
        let (from, to) = (emitter.select(is_gather, strided, index), emitter.select(is_gather, index, strided));
        let (from, to) = (emitter.advance(source, from, size.into()), emitter.advance(target, to, size.into()));
        let access = Access::aligned(call.element.bytes());
        // Padding may be undefined, so it moves as bytes and never becomes a value.
        if call.width == 3 {
            emitter.emit(Op::Copy(access, size), Type::Void, &[to, from]);
        } else {
            let value = emitter.load_aligned(ty, from, call.element.bytes());
            emitter.store(to, value, access);
        }
    });
    args[args.len() - 1]
}

fn to_space(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let ty = emitter.ty(args[1]);
    let is_inside = emitter.is_in_space(args[0], ty.address_space().expect("the second argument is a null pointer"));
    let narrowed = emitter.cast(Op::CastSpace, args[0], ty);
    emitter.select(is_inside, narrowed, args[1])
}
