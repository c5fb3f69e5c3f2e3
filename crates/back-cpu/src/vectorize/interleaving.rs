//! Chooses each region's gang. More vectors hide more latency and share more scalar work, until they spill.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Op, Type, Value};

use super::cost::{instruction_cost, is_consecutive, prefers_blocks, registers_for};
use super::divergence::Variation;
use super::order::Step;
use super::regions::{Plan, Region};
use super::tiling::MAX_GANG;
use super::widen::Gang;
use crate::vir::Target;

/// More vector instructions than this cost more to compile and to fetch than they gain.
const MOST_INSTRUCTIONS: usize = 8000;

pub fn choose_gangs(plan: &Plan, most_vectors: Option<u32>) -> Vec<Gang> {
    // The regions that have no loop run one after another, so they share a budget.
    let has_loop = |region: &Region| region.order.steps.iter().any(|step| step.depth > 0);
    let straight: usize = plan.regions.iter().filter(|region| !has_loop(region)).map(size).sum();
    let best =
        |region| if has_loop(region) || straight <= MOST_INSTRUCTIONS { best_size(region, plan.target) } else { 1 };
    plan.regions.iter().map(|region| choose_gang(plan, region, most_vectors.unwrap_or_else(|| best(region)))).collect()
}

fn size(region: &Region) -> usize {
    region.order.steps.iter().map(|step| region.function[step.block].instructions.len()).sum()
}

fn choose_gang(plan: &Plan, region: &Region, most_vectors: u32) -> Gang {
    let (target, tiling) = (plan.target, &plan.tiling);
    let most = most_vectors.clamp(tiling.sub_group_vectors, target.lanes);
    let shapes = [(4, 1), (2, 2), (1, 4), (2, 1), (1, 2), (1, 1)].map(|(across, down)| Gang { across, down });
    let possible =
        |gang: &Gang| gang.size() as u32 <= most && tiling.fits_gang(0, gang.across) && tiling.fits_gang(1, gang.down);
    let by_rows = prefers_blocks(region);
    let merit = |gang: &Gang| {
        (gang.size(), !tiling.has_tail(gang.across * target.lanes), if by_rows { gang.down } else { gang.across })
    };
    shapes.into_iter().filter(possible).max_by_key(merit).unwrap_or(Gang { across: 1, down: 1 })
}

fn best_size(region: &Region, target: Target) -> u32 {
    /// What doubling a little code must gain to be worth its compile time.
    const DOUBLING_COST: f32 = 1.05;
    /// What spilling every value would add to the work.
    const SPILL_COST: f32 = 0.7;
    let (size, pace, pressure) = (size(region), Pace::of(region, target), pressure(region, target));
    let cycles_per_vector = |&vectors: &u32| {
        let spilled = 1.0 - (target.registers as f32 / (vectors * pressure) as f32).min(1.0);
        let busy = pace.work * (1.0 + SPILL_COST * spilled) + pace.shared_work / vectors as f32;
        // A core overlaps the two imperfectly.
        let cycles = busy.hypot(pace.latency / vectors as f32);
        cycles * (DOUBLING_COST + size as f32 / MOST_INSTRUCTIONS as f32).powi(vectors.ilog2() as i32)
    };
    let sizes = [1, 2, MAX_GANG].into_iter().filter(|&vectors| vectors as usize * size <= MOST_INSTRUCTIONS);
    sizes.min_by(|a, b| cycles_per_vector(a).total_cmp(&cycles_per_vector(b))).unwrap_or(1)
}

/// The blocks that run most: those in the deepest loops.
fn is_hot(region: &Region) -> impl Fn(&Step) -> bool {
    let deepest = region.order.steps.iter().filter(|step| !step.cold).map(|step| step.depth).max();
    move |step| !step.cold && Some(step.depth) == deepest
}

/// The cycles that one pass through the hot blocks takes for one vector.
#[derive(Default)]
struct Pace {
    /// If the core is always busy.
    work: f32,
    /// Of branches and uniform instructions, which a gang does once.
    shared_work: f32,
    /// Along the longest chain of instructions that wait for each other.
    latency: f32,
}

impl Pace {
    fn of(region: &Region, target: Target) -> Pace {
        /// A core looks about this far ahead, in cycles of work, so it overlaps shorter passes by itself.
        const LOOK_AHEAD: f32 = 24.0;
        let function = &region.function;
        let (mut pace, mut in_loop) = (Pace::default(), false);
        let mut ready = SecondaryMap::<Value, f32>::with_capacity(function.values.len());
        let is_hot = is_hot(region);
        for step in region.order.steps.iter().filter(|step| is_hot(step)) {
            (pace.shared_work, in_loop) = (pace.shared_work + 1.0, step.depth > 0);
            for &value in &function[step.block].instructions {
                let (cost, shape) = (instruction_cost(region, value, target).1, region.shapes.of(value));
                *if shape.is_varying() || !function[value].op.is_pure() {
                    &mut pace.work
                } else {
                    &mut pace.shared_work
                } += cost;
                let start = function[value].operands.iter().map(|&operand| ready[operand]).fold(0.0, f32::max);
                ready[value] = start + if shape.is_varying() { latency(region, value) } else { 0.0 };
                pace.latency = pace.latency.max(ready[value]);
            }
            for edge in function[step.block].terminator.edges() {
                edge.args
                    .iter()
                    .zip(&function[edge.target].params)
                    .for_each(|(&arg, &param)| ready[param] = ready[param].max(ready[arg]));
            }
        }
        if !in_loop {
            pace.latency *= (pace.work / LOOK_AHEAD).min(1.0);
        }
        pace
    }
}

fn latency(region: &Region, value: Value) -> f32 {
    let data = &region.function[value];
    match data.op {
        Op::Load(_) if is_consecutive(region, value) => 7.0,
        Op::Load(_) | Op::SDiv | Op::UDiv | Op::SRem | Op::URem => 30.0,
        Op::FDiv | Op::Sqrt => 13.0,
        Op::Bitcast | Op::Trunc | Op::Extract(_) | Op::Aggregate | Op::Offset => 0.0,
        Op::Mul if data.ty == Type::I64 => 8.0,
        Op::Mul | Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::SignedToFloat | Op::FloatToSigned | Op::Round(_) => {
            4.0
        }
        _ => 1.0,
    }
}

/// The most vector registers that one vector needs at once, in the blocks that run most.
fn pressure(region: &Region, target: Target) -> u32 {
    let (function, steps) = (&region.function, &region.order.steps);
    let is_hot = is_hot(region);
    // Going backward, a value is live from its last use in such a block to its definition.
    let mut is_live = SecondaryMap::<Value, bool>::with_capacity(function.values.len());
    let (mut live, mut peak) = (0, 0);
    for step in steps.iter().rev().filter(|step| !step.cold) {
        let (block, counts) = (&function[step.block], is_hot(step));
        let mut mark = |value: Value, now_live: bool| {
            if std::mem::replace(&mut is_live[value], now_live) != now_live {
                let registers = registers_for(region, value, target);
                live = if now_live { live + registers } else { live - registers };
            }
            let masks =
                step.header.is_some_and(|header| region.shapes.divergence.loops[header].contains(Variation::LANE));
            peak = peak.max(if counts { live + u32::from(masks && !target.native_masks) } else { 0 });
        };
        block.terminator.uses().filter(|_| counts).for_each(|value| mark(value, true));
        for &value in block.instructions.iter().rev() {
            mark(value, false);
            function[value].operands.iter().filter(|_| counts).for_each(|&operand| mark(operand, true));
        }
        block.params.iter().for_each(|&param| mark(param, false));
    }
    peak
}
