//! `unroll-partially`: runs as many trips at a time as a loop's hint says, and the remainder in the loop as it was.
//!
//! ```text
//! head(i): unroll 2                    guard(j):
//!     branch i < n, body, out              branch j < n and n - j > 1, twice, head(j)
//! body:                          =>    twice:
//!     work i                               work j
//!     jump head(i + 1)                     work j + 1
//!                                          jump guard(j + 2)
//! ```
//!
//! The guard measures the distance to the bound as an unsigned number of the counter's width, so it is right up to the
//! ends of the counter's range. Other exits are copied with the body.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Edge, Function, IntCondition, Op, Operands, Terminator, Unroll, Value};

use super::unroll::{CONVERGENT, FUNCTION_SIZE, HINTED_SIZE, is_convergent, results_of, size_of, used_after};
use crate::Error;
use crate::analysis::{Analyses, Loop, defining_blocks, passed};
use crate::edit::{Cloner, normalize_loops, redirect, repair_ssa, take_edge};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    if !function.blocks.values().any(|block| matches!(block.unroll, Unroll::Times(2..))) {
        return Ok(Change::Nothing);
    }
    let normalized = normalize_loops(function, &mut context.analyses);
    let plans = choose(function, context);
    if plans.is_empty() {
        return Ok(normalized);
    }
    let (cfg, _, loops) = context.analyses.all(function);
    let is_used_after = used_after(function, cfg, loops, plans.iter().map(|plan| plan.id));
    let (mut cloner, mut versions) = (Cloner::default(), Vec::new());
    for plan in &plans {
        let blocks = loops.blocks(plan.id);
        let (header, results) = (blocks[0], results_of(function, blocks, &is_used_after));
        let &[preheader, latch] = cfg.predecessors(header) else { continue };
        versions.extend(results.iter().map(|&value| (value, value)));
        function[header].unroll = Unroll::Unspecified;
        let guard = function.add_block();
        redirect(function, preheader, header, guard);
        // From the last copy to the first, so that each knows the next.
        let mut next = guard;
        for _ in 0..plan.copies {
            cloner.copy(function, blocks);
            versions.extend(results.iter().map(|&value| (value, cloner.value(value))));
            take_edge(function, cloner.block(plan.counter.exit), plan.counter.stay);
            redirect(function, cloner.block(latch), cloner.block(header), next);
            next = cloner.block(header);
        }
        cloner.forget(function, blocks);
        plan.fill_guard(function, guard, [next, header]);
    }
    context.analyses.clear();
    repair_ssa(function, &context.analyses, &versions);
    Ok(Change::ControlFlow)
}

struct Plan {
    id: Loop,
    copies: u64,
    counter: Counter,
}

/// A loop goes on while `parameter + lead` stands in `relation` to `bound`, and each trip adds `step`.
struct Counter {
    exit: Block,
    /// Which of the exit's edges stays in the loop.
    stay: usize,
    /// Which of the header's parameters.
    index: usize,
    lead: i64,
    step: i64,
    relation: IntCondition,
    bound: Value,
}

/// None is inside another.
fn choose(function: &Function, context: &Context) -> Vec<Plan> {
    let (cfg, _, loops) = context.analyses.all(function);
    let homes = defining_blocks(function, cfg);
    let mut room = FUNCTION_SIZE.saturating_sub(size_of(function, cfg.order()));
    let mut holds_chosen = SecondaryMap::<Loop, bool>::new();
    let mut plans = Vec::new();
    for id in loops.iter().rev() {
        let (header, blocks) = (&function[loops.header(id)], loops.blocks(id));
        if let Unroll::Times(count @ 2..) = header.unroll {
            let size = size_of(function, blocks);
            let copies = (count as usize).min(HINTED_SIZE.min(room) / size) as u64;
            let counter = Counter::find(function, &context.analyses, &homes, id)
                .filter(|counter| counter.spans(function, copies));
            let decline = |reason| context.remarks.declined(header.location, reason);
            match counter {
                _ if holds_chosen[id] || copies < 2 => decline("copies of this loop would be too large"),
                _ if is_convergent(function, blocks) => decline(CONVERGENT),
                None => decline("this loop does not count by a small constant toward a fixed bound"),
                Some(counter) => {
                    context
                        .remarks
                        .did(header.location, format_args!("runs {copies} trips at a time, then a remainder"));
                    room -= size * copies as usize;
                    holds_chosen[id] = true;
                    plans.push(Plan { id, copies, counter });
                }
            }
        }
        if let Some(parent) = loops.parent(id) {
            holds_chosen[parent] |= holds_chosen[id];
        }
    }
    plans
}

impl Counter {
    fn find(
        function: &Function,
        analyses: &Analyses,
        homes: &SecondaryMap<Value, Option<Block>>,
        id: Loop,
    ) -> Option<Counter> {
        let (cfg, dominators, loops) = analyses.all(function);
        let (header, latch) = (loops.header(id), loops.latches(id, cfg).next()?);
        let next = passed(function, latch, header)?;
        let at_exit = |&exit: &Block| {
            let stay = 1 - loops.exit_edge(id, function, exit)?;
            let test = &function[function[exit].terminator.operand()?];
            let (Op::ICmp(relation), &[a, b]) = (test.op, &test.operands[..]) else { return None };
            let relation = if stay == 0 { relation } else { relation.inverted() };
            [(a, relation, b), (b, relation.swapped(), a)].into_iter().find_map(|(tested, relation, bound)| {
                let (param, lead) = plus_constant(function, tested);
                let index = function[header].params.iter().position(|&other| other == param)?;
                let (base, step) = plus_constant(function, next[index]);
                let is_fixed = homes[bound].is_none_or(|home| !loops.contains(id, home));
                (base == param && is_fixed).then_some(Counter { exit, stay, index, lead, step, relation, bound })
            })
        };
        let on_every_trip = |&&block: &&Block| loops.innermost(block) == Some(id) && dominators.dominates(block, latch);
        loops.blocks(id).iter().filter(on_every_trip).filter_map(at_exit).find(Counter::nears_its_bound)
    }

    fn nears_its_bound(&self) -> bool {
        use IntCondition::*;
        match self.relation {
            SignedLt | SignedLe | UnsignedLt | UnsignedLe => self.step > 0,
            SignedGt | SignedGe | UnsignedGt | UnsignedGe => self.step < 0,
            Ne => self.step != 0,
            Eq => false,
        }
    }

    /// Whether the counter's type holds the distance of so many trips.
    fn spans(&self, function: &Function, trips: u64) -> bool {
        self.step
            .unsigned_abs()
            .checked_mul(trips)
            .is_some_and(|distance| distance <= function[self.bound].ty.all_ones())
    }
}

fn plus_constant(function: &Function, value: Value) -> (Value, i64) {
    let sum = match (function[value].op, &function[value].operands[..]) {
        (Op::Add, &[a, b]) => function.as_signed_constant(b).map(|number| (a, number)),
        (Op::Sub, &[a, b]) => function.as_signed_constant(b).map(|number| (a, number.wrapping_neg())),
        _ => None,
    };
    sum.unwrap_or((value, 0))
}

impl Plan {
    /// Leads to the first copy if the tests of all copies would pass, and otherwise to the remainder.
    fn fill_guard(&self, function: &mut Function, guard: Block, [first_copy, remainder]: [Block; 2]) {
        use IntCondition::*;
        let Counter { index, lead, step, relation, bound, .. } = self.counter;
        let params = function[remainder].params.clone();
        let args: Operands = params.iter().map(|&param| function.add_param(guard, function[param].ty)).collect();
        (function[guard].unroll, function[remainder].unroll) = (Unroll::Times(1), Unroll::Times(1));
        let location = function[remainder].location;
        let mut builder = Builder { function, block: guard, location };
        // A loop that tests its next counter is guarded by the counter and one more step. Else the guard would share that
        // sum with the first copy, and rotation would hide from the back end that the copies' addresses are neighbours.
        let (lead, steps) = if lead == step { (0, self.copies) } else { (lead, self.copies - 1) };
        let tested = builder.binary_constant(Op::Add, args[index], lead as u64);
        let first_passes = builder.icmp(relation, tested, bound);
        let distance =
            if step > 0 { builder.binary(Op::Sub, bound, tested) } else { builder.binary(Op::Sub, tested, bound) };
        let needed = builder.constant(builder.ty(bound), step.unsigned_abs() * steps);
        let may_reach_bound = matches!(relation, SignedLe | UnsignedLe | SignedGe | UnsignedGe);
        let last_passes = builder.icmp(if may_reach_bound { UnsignedGe } else { UnsignedGt }, distance, needed);
        let all_pass = builder.binary(Op::And, first_passes, last_passes);
        builder.terminate(Terminator::Branch(all_pass, [first_copy, remainder].map(|target| Edge::new(target, &args))));
    }
}
