//! Sub-groups: OpenCL C 3.0's functions, and those of Khronos's and Intel's extensions.
//!
//! No sub-group has more than 32 lanes, so only the first component of a ballot is ever set.

use lanewright_ir::{Access, FloatCondition, IntCondition, Op, Query, Shuffle, SubGroupQuery, Type, Value};

use super::Expansion::{self, Effect, PerComponent, Whole};
use super::Shape::{self, *};
use super::shape::ImageUse;
use super::table::{ALL, INT, INTEGERS, UINT, WORDS, row};
use super::work_group::{collective, combine};
use super::{Builtin, Call, Expand, atomic, work_item};
use crate::emitter::{Emitter, Parts};
use crate::types::Scalar;

const BALLOT: Shape = Vector(Scalar::UInt, 4);

pub static ROWS: &[Builtin] = &[
    // Queries
    query("get_sub_group_size", |e, _, _| own_size(e)),
    query("get_max_sub_group_size", |e, _, _| ask(e, SubGroupQuery::Size)),
    query("get_num_sub_groups", |e, _, _| ask(e, SubGroupQuery::Count)),
    query("get_enqueued_num_sub_groups", |e, _, _| enqueued_count(e)),
    query("get_sub_group_id", |e, _, _| ask(e, SubGroupQuery::Id)),
    query("get_sub_group_local_id", |e, _, _| lane(e)),
    row("sub_group_barrier", WORDS, Void, &[UINT, UINT], Effect(barrier)).optional(1),
    row("assume_uniform", ALL, Same, &[Same], Expansion::Op(Op::AssumeUniform)),
    // Votes
    row("sub_group_all", WORDS, INT, &[INT], Whole(all)),
    row("sub_group_any", WORDS, INT, &[INT], Whole(any)),
    row("sub_group_non_uniform_all", WORDS, INT, &[INT], Whole(all)),
    row("sub_group_non_uniform_any", WORDS, INT, &[INT], Whole(any)),
    row("sub_group_non_uniform_all_equal", ALL, INT, &[Same], Whole(all_equal)).widths(1..=1),
    row("sub_group_elect", WORDS, INT, &[], Whole(elect)),
    // Ballots
    row("sub_group_ballot", WORDS, BALLOT, &[INT], Whole(ballot)),
    row("sub_group_inverse_ballot", WORDS, INT, &[BALLOT], Whole(ballot_bit)),
    row("sub_group_ballot_bit_extract", WORDS, INT, &[BALLOT, UINT], Whole(ballot_bit)),
    on_ballot("sub_group_ballot_bit_count", |e, _, a| over_lanes(e, Op::CountOnes, Lanes::All, a[0])),
    on_ballot("sub_group_ballot_inclusive_scan", |e, _, a| over_lanes(e, Op::CountOnes, Lanes::UpToOwn, a[0])),
    on_ballot("sub_group_ballot_exclusive_scan", |e, _, a| over_lanes(e, Op::CountOnes, Lanes::Below, a[0])),
    on_ballot("sub_group_ballot_find_lsb", lowest_bit),
    on_ballot("sub_group_ballot_find_msb", highest_bit),
    mask("get_sub_group_eq_mask", |e, _, _| difference(e, Lanes::UpToOwn, Lanes::Below)),
    mask("get_sub_group_ge_mask", |e, _, _| difference(e, Lanes::All, Lanes::Below)),
    mask("get_sub_group_gt_mask", |e, _, _| difference(e, Lanes::All, Lanes::UpToOwn)),
    mask("get_sub_group_le_mask", |e, _, _| difference(e, Lanes::UpToOwn, Lanes::None)),
    mask("get_sub_group_lt_mask", |e, _, _| difference(e, Lanes::Below, Lanes::None)),
    // Values of other lanes
    row("sub_group_broadcast_first", ALL, Same, &[Same], Expansion::Op(Op::FirstActive)),
    shuffle("sub_group_broadcast", Shuffle::Absolute),
    shuffle("sub_group_non_uniform_broadcast", Shuffle::Absolute),
    shuffle("sub_group_shuffle", Shuffle::Absolute),
    shuffle("sub_group_shuffle_xor", Shuffle::Xor),
    shuffle("sub_group_shuffle_up", Shuffle::Up),
    shuffle("sub_group_shuffle_down", Shuffle::Down),
    row("sub_group_rotate", ALL, Same, &[Same, INT], PerComponent(rotate)),
    row("sub_group_clustered_rotate", ALL, Same, &[Same, INT, UINT], PerComponent(rotate)),
    row("intel_sub_group_shuffle_down", ALL, Same, &[Same, Same, UINT], PerComponent(shuffle_down_from_two)),
    row("intel_sub_group_shuffle_up", ALL, Same, &[Same, Same, UINT], PerComponent(shuffle_up_from_two)),
    // Reductions and scans
    collective("sub_group_reduce", ALL),
    collective("sub_group_scan_inclusive", ALL),
    collective("sub_group_scan_exclusive", ALL),
    collective("sub_group_non_uniform_reduce", ALL),
    collective("sub_group_non_uniform_scan_inclusive", ALL),
    collective("sub_group_non_uniform_scan_exclusive", ALL),
    row("sub_group_clustered_reduce", ALL, Same, &[Same, UINT], PerComponent(combine)),
    // Blocks
    row("intel_sub_group_block_read", INTEGERS, Same, &[Source], Whole(read_block)),
    row("intel_sub_group_block_read", INTEGERS, Same, &[Image(ImageUse::ReadBlock), Position], Whole(read_rows)),
    row("intel_sub_group_block_write", INTEGERS, Void, &[Target, Same], Effect(write_block)),
    row("intel_sub_group_block_write", INTEGERS, Void, WRITTEN_ROWS, Effect(write_rows)),
];

const WRITTEN_ROWS: &[Shape] = &[Image(ImageUse::WriteBlock), Position, Same];

const fn query(name: &'static str, expand: Expand) -> Builtin {
    row(name, WORDS, UINT, &[], Whole(expand))
}

const fn on_ballot(name: &'static str, expand: Expand) -> Builtin {
    row(name, WORDS, UINT, &[BALLOT], Whole(expand))
}

const fn mask(name: &'static str, expand: Expand) -> Builtin {
    row(name, WORDS, BALLOT, &[], Whole(expand))
}

const fn shuffle(name: &'static str, kind: Shuffle) -> Builtin {
    row(name, ALL, Same, &[Same, UINT], Expansion::Op(Op::Shuffle(kind)))
}

fn ask(emitter: &mut Emitter, query: SubGroupQuery) -> Value {
    emitter.emit(Op::SubGroup(query), Type::I32, &[])
}

fn lane(emitter: &mut Emitter) -> Value {
    ask(emitter, SubGroupQuery::Lane)
}

/// The last sub-group has what the others leave.
fn own_size(emitter: &mut Emitter) -> Value {
    let (size, id) = (ask(emitter, SubGroupQuery::Size), ask(emitter, SubGroupQuery::Id));
    let operands = [volume(emitter, Query::LocalSize), emitter.op(Op::Mul, &[id, size])];
    let left = emitter.op(Op::Sub, &operands);
    emitter.op(Op::UMin, &[size, left])
}

fn enqueued_count(emitter: &mut Emitter) -> Value {
    let volume = volume(emitter, Query::EnqueuedLocalSize);
    let operands = [emitter.binary_constant(Op::Sub, volume, 1), ask(emitter, SubGroupQuery::Size)];
    let last = emitter.op(Op::UDiv, &operands);
    emitter.binary_constant(Op::Add, last, 1)
}

fn volume(emitter: &mut Emitter, size: Query) -> Value {
    let volume = work_item::group_volume(emitter, size);
    emitter.cast(Op::Trunc, volume, Type::I32)
}

fn barrier(emitter: &mut Emitter, _: &Call, args: &[Value]) {
    atomic::barrier(emitter, Op::SubGroupBarrier, args);
}

/// The active lanes in which a truth value holds.
fn lanes_where(emitter: &mut Emitter, holds: Value) -> Value {
    let lanes = emitter.emit(Op::Ballot, Type::I64, &[holds]);
    emitter.cast(Op::Trunc, lanes, Type::I32)
}

fn in_no_lane(emitter: &mut Emitter, holds: Value) -> Value {
    let lanes = lanes_where(emitter, holds);
    emitter.is_zero(lanes)
}

fn all(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let fails = emitter.is_zero(args[0]);
    in_no_lane(emitter, fails)
}

fn any(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let holds = emitter.is_nonzero(args[0]);
    let lanes = lanes_where(emitter, holds);
    emitter.is_nonzero(lanes)
}

fn all_equal(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let first = emitter.op(Op::FirstActive, args);
    let test = if call.element.is_float() { Op::FCmp(FloatCondition::Ne) } else { Op::ICmp(IntCondition::Ne) };
    let differs = emitter.compare(test, args[0], first);
    in_no_lane(emitter, differs)
}

fn elect(emitter: &mut Emitter, _: &Call, _: &[Value]) -> Value {
    let own = lane(emitter);
    let first = emitter.op(Op::FirstActive, &[own]);
    emitter.icmp(IntCondition::Eq, own, first)
}

fn ballot(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let holds = emitter.is_nonzero(args[0]);
    let lanes = lanes_where(emitter, holds);
    as_ballot(emitter, lanes)
}

fn as_ballot(emitter: &mut Emitter, lanes: Value) -> Value {
    let zero = emitter.constant(Type::I32, 0);
    emitter.vector(&[lanes, zero, zero, zero])
}

/// With no second argument, the work-item's own bit.
fn ballot_bit(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let operands = [emitter.part(args[0], 0), args.get(1).copied().unwrap_or_else(|| lane(emitter))];
    let shifted = emitter.op(Op::LShr, &operands);
    emitter.binary_constant(Op::And, shifted, 1)
}

/// The sets of lanes that start at the first.
#[derive(Clone, Copy)]
enum Lanes {
    None,
    Below,
    UpToOwn,
    All,
}

fn bits_for(emitter: &mut Emitter, lanes: Lanes) -> Value {
    let (seed, count) = match lanes {
        Lanes::None => return emitter.constant(Type::I32, 0),
        Lanes::Below => (1, lane(emitter)),
        Lanes::UpToOwn => (2, lane(emitter)),
        Lanes::All => {
            let size = ask(emitter, SubGroupQuery::Size);
            (2, emitter.binary_constant(Op::Sub, size, 1))
        }
    };
    let seed = emitter.constant(Type::I32, seed);
    let next = emitter.op(Op::Shl, &[seed, count]);
    emitter.binary_constant(Op::Sub, next, 1)
}

fn difference(emitter: &mut Emitter, larger: Lanes, smaller: Lanes) -> Value {
    let sets = [bits_for(emitter, larger), bits_for(emitter, smaller)];
    let lanes = emitter.op(Op::Xor, &sets);
    as_ballot(emitter, lanes)
}

/// Applies `op` to a ballot's bits for some lanes.
fn over_lanes(emitter: &mut Emitter, op: Op, lanes: Lanes, ballot: Value) -> Value {
    let operands = [emitter.part(ballot, 0), bits_for(emitter, lanes)];
    let bits = emitter.op(Op::And, &operands);
    emitter.op(op, &[bits])
}

fn lowest_bit(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let bits = emitter.part(args[0], 0);
    super::integer::ctz(emitter, call, &[bits])
}

fn highest_bit(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let above = over_lanes(emitter, Op::LeadingZeros, Lanes::All, args[0]);
    emitter.binary_constant(Op::Xor, above, 31)
}

/// Within clusters of the size that a third argument gives, or else within the whole sub-group.
fn rotate(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let size = args.get(2).copied().unwrap_or_else(|| ask(emitter, SubGroupQuery::Size));
    let (own, within) = (lane(emitter), emitter.binary_constant(Op::Sub, size, 1));
    let moved = emitter.op(Op::Add, &[own, args[1]]);
    let changed = emitter.op(Op::Xor, &[own, moved]);
    let changed = emitter.op(Op::And, &[changed, within]);
    emitter.op(Op::Shuffle(Shuffle::Xor), &[args[0], changed])
}

fn shuffle_down_from_two(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    shuffle_from_two(emitter, Op::Add, args[0], args[1], args[2])
}

fn shuffle_up_from_two(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    shuffle_from_two(emitter, Op::Sub, args[1], args[0], args[2])
}

/// A step past either end of the sub-group wraps around, and finds `beyond` in place of `current`.
fn shuffle_from_two(emitter: &mut Emitter, step: Op, current: Value, beyond: Value, distance: Value) -> Value {
    let (own, size) = (lane(emitter), ask(emitter, SubGroupQuery::Size));
    let operands = [emitter.op(step, &[own, distance]), emitter.binary_constant(Op::Sub, size, 1)];
    let (source, is_inside) =
        (emitter.op(Op::And, &operands), emitter.icmp(IntCondition::UnsignedLt, operands[0], size));
    let [current, beyond] = [current, beyond].map(|value| emitter.op(Op::Shuffle(Shuffle::Absolute), &[value, source]));
    emitter.select(is_inside, current, beyond)
}

/// The address of a lane's element in each row of a block.
fn block_addresses(emitter: &mut Emitter, call: &Call, block: Value) -> Parts {
    let (own, size) = (lane(emitter), ask(emitter, SubGroupQuery::Size));
    let address = |row: u8| {
        let start = emitter.binary_constant(Op::Mul, size, row.into());
        let index = emitter.op(Op::Add, &[start, own]);
        let index = emitter.cast(Op::ZExt, index, Type::I64);
        emitter.advance(block, index, call.element.bytes().into())
    };
    (0..call.width).map(address).collect()
}

fn read_block(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let addresses = block_addresses(emitter, call, args[0]);
    let load = |address| emitter.load_aligned(call.element.ir(), address, call.element.bytes());
    let parts: Parts = addresses.into_iter().map(load).collect();
    emitter.vector(&parts)
}

fn write_block(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    for (address, part) in block_addresses(emitter, call, args[0]).into_iter().zip(emitter.parts(args[1])) {
        emitter.store(address, part, Access::aligned(call.element.bytes()));
    }
}

/// The library moves one element of each lane, in one row of the image.
fn row_operands(emitter: &mut Emitter, args: &[Value], row: u8) -> [Value; 3] {
    let top = emitter.part(args[1], 1);
    [args[0], emitter.part(args[1], 0), emitter.binary_constant(Op::Add, top, row.into())]
}

fn read_rows(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let name = format!("image_block_read_{}", call.element.suffix());
    let read = |row| {
        let operands = row_operands(emitter, args, row);
        emitter.call_library(&name, call.element.ir(), &operands)
    };
    let parts: Parts = (0..call.width).map(read).collect();
    emitter.vector(&parts)
}

fn write_rows(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    let name = format!("image_block_write_{}", call.element.suffix());
    for (row, part) in (0..).zip(emitter.parts(args[2])) {
        let [image, x, y] = row_operands(emitter, args, row);
        emitter.call_library(&name, Type::Void, &[image, x, y, part]);
    }
}
