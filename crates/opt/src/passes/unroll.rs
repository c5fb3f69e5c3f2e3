//! `unroll`: replaces a loop whose trip count is known by that many copies of its body.
//!
//! ```text
//! head(i):                                 store p + 0, x
//!     store p + i, x             =>        store p + 1, x
//!     branch i < 1, head(i + 1), out       jump out
//! ```
//!
//! It takes small loops, loops that index a private array by their counter, and loops with a hint. Other exits are
//! copied with the body, and a value used after the loop comes from the copy that ran last. A loop with a barrier
//! or another convergent operation stays. One run takes one level of a nest, innermost first. The loops that are left
//! go to `unroll-partially`.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Function, Op, Slot, Unroll, Value};

use super::unroll_partially;
use crate::Error;
use crate::analysis::{
    Dependence, Loop, Loops, Origin, Origins, TripCount, cold_blocks, defining_blocks, instructions, table, uses_in,
};
use crate::edit::{Cloner, redirect, repair_ssa, take_edge};
use crate::pass::{Change, Context};

/// The most trips, and the most instructions in all copies together.
#[derive(Clone, Copy)]
struct Allowance {
    trips: usize,
    size: usize,
}

const SMALL: Allowance = Allowance { trips: 32, size: 320 };
const FREES_ARRAY: Allowance = Allowance { trips: 256, size: 4096 };
pub const HINTED_SIZE: usize = 16_384;
/// No loop is unrolled in a function that has this many instructions, or would then have.
pub const FUNCTION_SIZE: usize = 100_000;
/// An array of more bytes would not fit in registers anyway.
const MAX_ARRAY: u64 = 1024;

pub const CONVERGENT: &str = "work-items must run this loop's barrier, call or sub-group operation together";

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    Ok(run_fully(function, context)?.max(unroll_partially::run(function, context)?))
}

pub fn run_fully(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let chosen = choose(function, context);
    if chosen.is_empty() {
        return Ok(Change::Nothing);
    }
    let (cfg, _, loops) = context.analyses.all(function);
    let is_used_after = used_after(function, cfg, loops, chosen.iter().map(|&(current, _)| current));
    let mut cloner = Cloner::default();
    let mut versions = Vec::new();
    for &(current, trips) in &chosen {
        let blocks = loops.blocks(current);
        let results = results_of(function, blocks, &is_used_after);
        let (header, latch) = (blocks[0], cfg.predecessors(blocks[0])[1]);
        function[header].unroll = Unroll::Unspecified;
        let mut copies = Vec::new();
        for trip in 0..=trips.count {
            if trip > 0 {
                cloner.copy(function, blocks);
            }
            copies.push([header, trips.block, latch].map(|block| cloner.block(block)));
            versions.extend(results.iter().map(|&value| (value, cloner.value(value))));
        }
        cloner.forget(function, blocks);
        link(function, &copies, trips.edge);
    }
    context.analyses.clear();
    repair_ssa(function, &context.analyses, &versions);
    Ok(Change::ControlFlow)
}

/// Leads each copy, given as its header, its counted exit and its latch, to the next, and the last one out.
fn link(function: &mut Function, copies: &[[Block; 3]], exit_edge: usize) {
    for (trip, &[header, exit, latch]) in copies.iter().enumerate() {
        let Some(&[next, ..]) = copies.get(trip + 1) else { return take_edge(function, exit, exit_edge) };
        take_edge(function, exit, 1 - exit_edge);
        redirect(function, latch, header, next);
    }
}

/// The loops to unroll. None is inside another.
fn choose(function: &Function, context: &Context) -> Vec<(Loop, TripCount)> {
    let (cfg, dominators, loops) = context.analyses.all(function);
    if loops.is_empty() {
        return Vec::new();
    }
    let mut room = FUNCTION_SIZE.saturating_sub(size_of(function, cfg.order()));
    let cold = cold_blocks(function, cfg, dominators);
    let indexes_array = array_indexing(function, cfg);
    let mut holds_chosen = SecondaryMap::<Loop, bool>::new();
    let mut chosen = Vec::new();
    for current in loops.iter().rev() {
        let (header, blocks) = (loops.header(current), loops.blocks(current));
        let is_innermost = || blocks.iter().all(|&block| loops.innermost(block) == Some(current));
        let unasked = if instructions(function, blocks).any(|value| indexes_array[value]) {
            Some(FREES_ARRAY)
        } else {
            (is_innermost() && !cold[header]).then_some(SMALL)
        };
        let hinted = |trips: u32| Some(Allowance { trips: trips as usize, size: HINTED_SIZE });
        let allowances = match function[header].unroll {
            Unroll::Times(0 | 1) => [None, None],
            Unroll::Times(count) => [hinted(count), unasked],
            Unroll::Fully => [hinted(context.target.unroll_limit), None],
            Unroll::Unspecified => [None, unasked],
        };
        let (size, location) = (size_of(function, blocks), function[header].location);
        match allowances.into_iter().flatten().map(|most| most.trips.min(most.size.min(room) / size)).max() {
            _ if holds_chosen[current] => {}
            None => context.remarks.declined(location, "this loop is cold, holds another, or has a hint against it"),
            Some(_) if is_convergent(function, blocks) => context.remarks.declined(location, CONVERGENT),
            Some(limit) => match TripCount::of(function, (cfg, dominators, loops), current, limit as u32) {
                None => context
                    .remarks
                    .declined(location, format_args!("this loop is not known to end within {limit} trips")),
                Some(trips) => {
                    context.remarks.did(location, format_args!("unrolled a loop that repeats {} times", trips.count));
                    room -= size * trips.count as usize;
                    holds_chosen[current] = true;
                    chosen.push((current, trips));
                }
            },
        }
        if let Some(parent) = loops.parent(current) {
            holds_chosen[parent] |= holds_chosen[current];
        }
    }
    chosen
}

pub fn size_of(function: &Function, blocks: &[Block]) -> usize {
    blocks.iter().map(|&block| function[block].instructions.len() + 1).sum()
}

pub fn is_convergent(function: &Function, blocks: &[Block]) -> bool {
    instructions(function, blocks).any(|value| function[value].op.is_convergent())
}

/// The values of a loop's blocks that are used outside it.
pub fn results_of(function: &Function, blocks: &[Block], is_used_after: &SecondaryMap<Value, bool>) -> Vec<Value> {
    let values = blocks.iter().flat_map(|&block| function[block].params.iter().chain(&function[block].instructions));
    values.copied().filter(|&value| is_used_after[value]).collect()
}

/// Marks the offsets that keep a private array in memory, where unrolling could make them all constant.
fn array_indexing(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, bool> {
    let mut marks = SecondaryMap::new();
    if function.slots.is_empty() {
        return marks;
    }
    let origins = Origins::new(function, cfg);
    let from_run_time = Dependence::new(function, cfg, |value| {
        let op = function[value].op;
        matches!(op, Op::Param | Op::WorkItem(..)) || !op.is_pure()
    });
    let indexed_slot = |value: Value| match (function[value].op, origins.of(value)) {
        (Op::Offset, Origin::Slot(slot)) if function.as_constant(function[value].operands[1]).is_none() => {
            Some((value, slot))
        }
        _ => None,
    };
    let offsets: Vec<_> = instructions(function, cfg.order()).filter_map(indexed_slot).collect();
    let mut stays = SecondaryMap::<Slot, bool>::new();
    for &(offset, slot) in &offsets {
        stays[slot] |= from_run_time.includes(offset) || function.slots[slot].layout.size > MAX_ARRAY;
    }
    offsets.iter().for_each(|&(offset, slot)| marks[offset] = !stays[slot]);
    marks
}

/// Marks the values of chosen loops that are used outside them.
pub fn used_after(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
    chosen: impl Iterator<Item = Loop>,
) -> SecondaryMap<Value, bool> {
    let mut owners = SecondaryMap::<Block, Option<Loop>>::new();
    for current in chosen {
        loops.blocks(current).iter().for_each(|&block| owners[block] = Some(current));
    }
    let homes = defining_blocks(function, cfg);
    let mut marks = table(function);
    for &block in cfg.order() {
        for value in uses_in(function, block) {
            marks[value] |= homes[value].is_some_and(|home| owners[home] != owners[block]);
        }
    }
    marks
}
