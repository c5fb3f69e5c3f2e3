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
//! stays. One run takes one level of a nest, innermost first.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Effects, Function, Op, Slot, Unroll, Value};

use crate::Error;
use crate::analysis::{
    Analyses, Dependence, Loop, Loops, Origin, Origins, TripCount, cold_blocks, defining_blocks, instructions, table,
    uses_in,
};
use crate::edit::{Cloner, repair_ssa, take_edge};
use crate::pass::{Change, Context};

/// The most trips, and the most instructions in all copies together.
#[derive(Clone, Copy)]
struct Allowance {
    trips: usize,
    size: usize,
}

const SMALL: Allowance = Allowance { trips: 32, size: 320 };
const FREES_ARRAY: Allowance = Allowance { trips: 256, size: 4096 };
const HINTED: Allowance = Allowance { trips: 256, size: 16_384 };
/// No loop is unrolled in a function that has this many instructions, or would then have.
const FUNCTION_SIZE: usize = 100_000;
/// An array of more bytes would not fit in registers anyway.
const MAX_ARRAY: u64 = 1024;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let chosen = choose(function, &context.analyses);
    if chosen.is_empty() {
        return Ok(Change::Nothing);
    }
    let (cfg, _, loops) = context.analyses.all(function);
    let is_used_after = used_after(function, cfg, loops, &chosen);
    let mut cloner = Cloner::default();
    let mut versions = Vec::new();
    for &(current, trips) in &chosen {
        let blocks = loops.blocks(current);
        let values =
            blocks.iter().flat_map(|&block| function[block].params.iter().chain(&function[block].instructions));
        let results: Vec<Value> = values.copied().filter(|&value| is_used_after[value]).collect();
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
        let edges = function[latch].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = next);
    }
}

/// The loops to unroll. None is inside another.
fn choose(function: &Function, analyses: &Analyses) -> Vec<(Loop, TripCount)> {
    let (cfg, dominators, loops) = analyses.all(function);
    if loops.is_empty() {
        return Vec::new();
    }
    let size_of = |blocks: &[Block]| blocks.iter().map(|&block| function[block].instructions.len() + 1).sum::<usize>();
    let mut room = FUNCTION_SIZE.saturating_sub(size_of(cfg.order()));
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
        let allowances = match function[header].unroll {
            Unroll::Times(0 | 1) => [None, None],
            Unroll::Times(count) => [Some(Allowance { trips: HINTED.trips.min(count as usize), ..HINTED }), unasked],
            Unroll::Fully => [Some(HINTED), None],
            Unroll::Unspecified => [None, unasked],
        };
        let size = size_of(blocks);
        let limit = allowances.into_iter().flatten().map(|most| most.trips.min(most.size.min(room) / size)).max();
        let is_convergent =
            || instructions(function, blocks).any(|value| function[value].op.effects().contains(Effects::CONVERGENT));
        if let Some(limit) = limit.filter(|_| !holds_chosen[current] && !is_convergent())
            && let Some(trips) = TripCount::of(function, (cfg, dominators, loops), current, limit as u32)
        {
            room -= size * trips.count as usize;
            holds_chosen[current] = true;
            chosen.push((current, trips));
        }
        if let Some(parent) = loops.parent(current) {
            holds_chosen[parent] |= holds_chosen[current];
        }
    }
    chosen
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
fn used_after(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
    chosen: &[(Loop, TripCount)],
) -> SecondaryMap<Value, bool> {
    let mut owners = SecondaryMap::<Block, Option<Loop>>::new();
    for &(current, _) in chosen {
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
