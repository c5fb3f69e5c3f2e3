//! `hoist-checks`: makes a check that every trip of a loop passes into one in front of the loop.
//!
//! ```text
//!                                          ok = n == 0 or row + n - 1 < length
//! head(k):                                 branch ok, head(0), broken
//!     branch k < n, body, out    =>    head(k):
//! body:                                    branch k < n, body, out
//!     branch row + k < length, ..      body:
//! ```
//!
//! An index that never falls from one trip to the next is in bounds on all of them if it is on the last. The loop must
//! have no other way out than its count and failures, so a launch fails after this exactly if it did before. It may
//! fail sooner, and so at another of its checks. A loop that prints or talks to other work-items keeps its checks.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    Block, Builder, Edge, Effects, Flags, Function, IntCondition, Op, Operands, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::analysis::{Loop, Loops, defining_blocks, instructions, passed_to};
use crate::edit::{normalize_loops, take_edge};
use crate::pass::{Change, Context};

/// How many operations deep a condition is taken apart.
const MOST_DEPTH: u32 = 16;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    if !function.blocks.values().any(|block| matches!(block.terminator, Terminator::Fail(_))) {
        return Ok(Change::Nothing);
    }
    let mut change = normalize_loops(function, &mut context.analyses);
    let (cfg, dominators, loops) = context.analyses.all(function);
    let homes = defining_blocks(function, cfg);
    for id in loops.iter() {
        let (Some(preheader), Some(latch)) = (loops.preheader(id, function, cfg), loops.latches(id, cfg).next()) else {
            continue;
        };
        let is_check = |&block: &Block| loops.innermost(block) == Some(id) && failing_side(function, block).is_some();
        let Some(first) = loops.blocks(id).iter().copied().find(is_check) else { continue };
        let Some(count) = Count::of(function, loops, id, &homes, [preheader, latch]) else {
            context
                .remarks
                .declined(function[first].location, "this loop is not a plain count, so it keeps its checks");
            continue;
        };
        let mut hoister =
            Hoister { loops, id, homes: &homes, count, trends: FxHashMap::default(), copies: FxHashMap::default() };
        let entry = function[preheader].terminator.clone();
        let mut builder = Builder::new(function, preheader);
        // No-wrap flags may rest on a check that stays, or on an inner loop's having ended. They then say nothing about
        // a last trip that would never be reached.
        let mut trusts_flags = true;
        for &block in loops.blocks(id).iter().filter(|&&block| dominators.dominates(block, latch)) {
            trusts_flags &= loops.innermost(block) == Some(id);
            let (function, location) = (&*builder.function, builder.function[block].location);
            let side = failing_side(function, block).filter(|_| loops.innermost(block) == Some(id));
            let (Some(side), Some(condition)) = (side, function[block].terminator.operand()) else { continue };
            if hoister.trend(function, condition, MOST_DEPTH) != Trend::Fixed
                && !(trusts_flags && hoister.is_strictest_last(function, condition, side == 1, MOST_DEPTH))
            {
                context.remarks.declined(location, "this check may fail on an early trip, and pass on the last");
                trusts_flags = false;
                continue;
            }
            context.remarks.did(location, "checks once, before the loop");
            builder.location = location;
            hoister.hoist(&mut builder, block, condition, side);
            builder.terminate(entry.clone());
            change = Change::ControlFlow;
        }
    }
    Ok(change)
}

/// Which of a branch's edges leads to nothing but a failure.
fn failing_side(function: &Function, block: Block) -> Option<usize> {
    let Terminator::Branch(_, edges) = &function[block].terminator else { return None };
    edges.iter().position(|edge| {
        let target = &function[edge.target];
        matches!(target.terminator, Terminator::Fail(_)) && target.instructions.is_empty() && target.params.is_empty()
    })
}

/// A loop that goes on while `counter < bound`, and adds 1 on each trip.
struct Count {
    counter: Value,
    first: Value,
    bound: Value,
    relation: IntCondition,
}

impl Count {
    fn of(
        function: &Function,
        loops: &Loops,
        id: Loop,
        homes: &SecondaryMap<Value, Option<Block>>,
        [preheader, latch]: [Block; 2],
    ) -> Option<Count> {
        let (header, blocks) = (loops.header(id), loops.blocks(id));
        let leaves_early = |&block: &Block| loops.exit_edge(id, function, block) != failing_side(function, block);
        let is_seen = |value: Value| function[value].op.effects().contains(Effects::SYNCHRONIZES);
        if blocks[1..].iter().any(leaves_early) || instructions(function, blocks).any(is_seen) {
            return None;
        }
        let test = &function[function[header].terminator.operand()?];
        let (Op::ICmp(relation), &[counter, bound]) = (test.op, &test.operands[..]) else { return None };
        let relation = if loops.exit_edge(id, function, header)? == 1 { relation } else { relation.inverted() };
        let passed = |from: Block| passed_to(function, from, header, counter);
        let next = &function[passed(latch)?];
        let adds_one =
            next.op == Op::Add && next.operands[0] == counter && function.as_constant(next.operands[1]) == Some(1);
        let is_fixed = homes[bound].is_none_or(|home| !loops.contains(id, home));
        (adds_one && is_fixed && matches!(relation, IntCondition::UnsignedLt | IntCondition::SignedLt))
            .then_some(Count { counter, first: passed(preheader)?, bound, relation })
    }
}

/// What a value does from one trip to the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trend {
    Fixed,
    /// As an unsigned number, it never falls.
    Rising,
    Unknown,
}

struct Hoister<'a> {
    loops: &'a Loops,
    id: Loop,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    count: Count,
    trends: FxHashMap<Value, Trend>,
    /// What each value is on the last trip.
    copies: FxHashMap<Value, Value>,
}

impl Hoister<'_> {
    fn is_outside(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.loops.contains(self.id, home))
    }

    /// Whether the condition is `wanted` on every trip if it is on the last.
    fn is_strictest_last(&mut self, function: &Function, condition: Value, wanted: bool, depth: u32) -> bool {
        use IntCondition::*;
        let data = &function[condition];
        match (data.op, &data.operands[..]) {
            _ if depth == 0 => false,
            _ if self.trend(function, condition, depth) == Trend::Fixed => true,
            (Op::And | Op::Or, &[a, b]) => {
                [a, b].iter().all(|&term| self.is_strictest_last(function, term, wanted, depth / 2))
            }
            (Op::ICmp(relation), &[a, b]) => {
                let trends = [a, b].map(|side| self.trend(function, side, depth));
                match if wanted { relation } else { relation.inverted() } {
                    UnsignedLt | UnsignedLe => trends == [Trend::Rising, Trend::Fixed],
                    UnsignedGt | UnsignedGe => trends == [Trend::Fixed, Trend::Rising],
                    _ => false,
                }
            }
            _ => false,
        }
    }

    fn trend(&mut self, function: &Function, value: Value, depth: u32) -> Trend {
        let Count { counter, first, relation, .. } = self.count;
        let data = &function[value];
        if value == counter {
            let is_natural =
                !relation.is_signed() || function.as_signed_constant(first).is_some_and(|first| first >= 0);
            return if is_natural { Trend::Rising } else { Trend::Unknown };
        }
        if self.is_outside(value) {
            return Trend::Fixed;
        }
        if let Some(&known) = self.trends.get(&value) {
            return known;
        }
        if depth == 0 || !data.op.is_pure() || data.op == Op::Param {
            return Trend::Unknown;
        }
        let operands: Vec<Trend> =
            data.operands.iter().map(|&operand| self.trend(function, operand, depth - 1)).collect();
        let keeps_order = match data.op {
            Op::Add | Op::Mul => data.flags.contains(Flags::NO_UNSIGNED_WRAP),
            Op::Shl => data.flags.contains(Flags::NO_UNSIGNED_WRAP) && operands[1] == Trend::Fixed,
            Op::LShr | Op::UDiv => operands[1] == Trend::Fixed,
            op => matches!(op, Op::ZExt | Op::SExt | Op::UMin | Op::UMax),
        };
        let trend = match operands.into_iter().max().unwrap_or(Trend::Fixed) {
            Trend::Rising if !keeps_order => Trend::Unknown,
            trend => trend,
        };
        *self.trends.entry(value).or_insert(trend)
    }

    /// Moves the check that ends `block` to the builder, which goes on in a new block.
    fn hoist(&mut self, builder: &mut Builder, block: Block, condition: Value, failing_side: usize) {
        let Count { first, bound, relation, .. } = self.count;
        let broken = builder.function[block].terminator.edges()[failing_side].target;
        take_edge(builder.function, block, 1 - failing_side);
        // A loop with no trips checks nothing.
        let (last, passes_if_true) = (self.on_last_trip(builder, condition), failing_side == 1);
        let trips = builder.icmp(if passes_if_true { relation.inverted() } else { relation }, first, bound);
        let test = builder.emit(if passes_if_true { Op::Or } else { Op::And }, Type::Bool, &[trips, last]);
        let rest = builder.function.add_block();
        let mut edges = [Edge::new(rest, &[]), Edge::new(rest, &[])];
        edges[failing_side].target = broken;
        builder.terminate(Terminator::Branch(test, edges));
        builder.block = rest;
    }

    fn on_last_trip(&mut self, builder: &mut Builder, value: Value) -> Value {
        if self.is_outside(value) {
            return value;
        }
        if let Some(&known) = self.copies.get(&value) {
            return known;
        }
        let data = builder.function[value].clone();
        let copy = if value == self.count.counter {
            builder.binary_constant(Op::Add, self.count.bound, u64::MAX)
        } else {
            let operands: Operands = data.operands.iter().map(|&operand| self.on_last_trip(builder, operand)).collect();
            // The flags hold if the loop has a trip, and otherwise the result does not matter.
            builder.emit_with(data.op, data.flags, data.ty, &operands)
        };
        *self.copies.entry(value).or_insert(copy)
    }
}
