//! The choices that affect only speed: how many lanes, and how many vectors in a gang.
//!
//! Costs are rough cycles on a recent x86 core.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{AddressSpace, LaunchFacts, Op, Terminator, Type, Value};

use super::divergence::Variation;
use super::regions::{Plan, Region};
use super::tiling::{MAX_GANG, Survey, Tiling};
use super::widen::Gang;
use crate::vir::Target;

/// How often a block is taken to run, at this depth of loops.
pub fn frequency(depth: u32) -> f32 {
    16f32.powi(depth.min(6) as i32)
}

/// `targets` go from the most lanes to one.
pub fn choose_target(survey: &Survey, facts: &LaunchFacts, targets: &[Target], most_lanes: Option<u32>) -> Target {
    /// Beyond this, the private variables of a gang would crowd the caches, and the frame.
    const MOST_PRIVATE_BYTES: u64 = 1 << 20;
    let one_lane = targets[targets.len() - 1];
    if survey.may_wait || survey.private_bytes > MOST_PRIVATE_BYTES {
        return one_lane;
    }
    if let Some(most) = most_lanes {
        return targets.iter().copied().find(|target| target.lanes <= most).unwrap_or(one_lane);
    }
    let throughput = |target: &Target| {
        // Data that takes two registers gains nothing from the extra lanes, and loses half the registers.
        let wide_cost = if target.lanes * 8 > target.register_bytes { 1.0 + 1.6 * survey.wide_share } else { 1.0 };
        let masking_cost = if target.lanes > 1 { 1.25 } else { 1.0 };
        target.lanes as f32 * Tiling::efficiency(survey, facts, target.lanes) / (wide_cost * masking_cost)
    };
    targets.iter().copied().max_by(|a, b| throughput(a).total_cmp(&throughput(b))).unwrap_or(one_lane)
}

/// Gathers cost more than scalar loads, and a loop runs as long as its slowest lane. A kernel that is mostly those
/// is better off without vectors.
pub fn one_lane_is_faster(plan: &Plan) -> bool {
    const UNEVEN_TRIPS: f32 = 1.8;
    const MISPREDICTION: f32 = 3.0;
    let lanes = plan.target.lanes as f32;
    let (mut scalar, mut vector) = (0.0, 0.0);
    for region in &plan.regions {
        for (index, step) in region.order.steps.iter().enumerate().filter(|(_, step)| !step.cold) {
            let block = &region.function[step.block];
            let uneven = step.header.is_some_and(|header| trips_depend_on_data(region, header));
            let splits = region.shapes.divergence.branches[index].contains(Variation::LANE);
            let ends_trip =
                block.terminator.successors().any(|target| region.order.stop(index, target).index().is_none());
            let (mut in_scalars, mut in_vectors) =
                if splits { (if ends_trip { 0.5 } else { MISPREDICTION }, 2.0) } else { (0.5, 0.5) };
            for &value in &block.instructions {
                let (one, all) = instruction_cost(region, value, plan.target);
                (in_scalars, in_vectors) = (in_scalars + one, in_vectors + all);
            }
            scalar += frequency(step.depth) * in_scalars * lanes;
            vector += frequency(step.depth) * in_vectors * if uneven { UNEVEN_TRIPS } else { 1.0 };
        }
    }
    scalar < vector
}

/// Whether lanes leave a loop at times that depend on more than their ids.
fn trips_depend_on_data(region: &Region, header: usize) -> bool {
    let steps = &region.order.steps[header..region.order.steps[header].loop_end.unwrap_or(header)];
    let on_data = |terminator: &Terminator| {
        terminator
            .operand()
            .is_some_and(|condition| region.shapes.of(condition).is_varying() && !region.is_guard(condition))
    };
    region.shapes.divergence.loops[header].contains(Variation::LANE)
        && steps.iter().any(|step| on_data(&region.function[step.block].terminator))
}

/// What an instruction costs for one work-item alone, and for a vector of them.
fn instruction_cost(region: &Region, value: Value, target: Target) -> (f32, f32) {
    let (function, lanes) = (&region.function, target.lanes as f32);
    let data = &function[value];
    let scalar = match data.op {
        Op::Trunc | Op::Offset | Op::Extract(_) | Op::Aggregate | Op::CastSpace | Op::Bitcast => return (0.0, 0.0),
        Op::Atomic(..) | Op::CompareExchange(_) => {
            let owned = function[data.operands[0]].ty == Type::Pointer(AddressSpace::Local);
            let one = if owned { 1.5 } else { 10.0 };
            return (
                one,
                if region.shapes.of(data.operands[0]).is_uniform() { one + lanes } else { (one + 0.5) * lanes },
            );
        }
        Op::Load(_) | Op::Store(_) => {
            let per_lane = if data.ty == Type::Void { 1.5 } else { 1.3 };
            return (0.7, if is_consecutive(region, value) { 1.0 } else { 3.0 + per_lane * lanes });
        }
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem if data.ty == Type::I64 => return (8.0, 10.0 * lanes),
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => return (6.0, 1.5 * lanes),
        Op::FDiv | Op::Sqrt => 4.0,
        _ if data.ty.is_float() => 0.5,
        _ => 0.35,
    };
    (scalar, scalar * registers_for(region, value, target).max(1) as f32)
}

/// Whether a load or store is, or probably is, of neighbouring addresses.
fn is_consecutive(region: &Region, access: Value) -> bool {
    let data = &region.function[access];
    let bytes = match data.operands.get(1).map_or(data.ty, |&stored| region.function[stored].ty) {
        Type::Vector(number, count) => Type::from(number).bytes() * u32::from(count),
        scalar => scalar.bytes(),
    };
    let shape = region.shapes.of(data.operands[0]);
    shape.is_uniform() || shape.stride.is_some_and(|stride| stride > 0 && stride <= bytes.into())
}

/// How many vector registers each part of a value takes.
fn registers_for(region: &Region, value: Value, target: Target) -> u32 {
    match region.function[value].ty {
        _ if !region.shapes.of(value).is_varying() => 0,
        Type::Void | Type::Vector(..) | Type::Pointer(_) => 0,
        Type::Bool => u32::from(!target.native_masks),
        ty => (target.lanes * ty.bytes().max(4)).div_ceil(target.register_bytes),
    }
}

fn accesses(region: &Region) -> impl Iterator<Item = (u32, Value)> {
    let instructions = region
        .order
        .steps
        .iter()
        .flat_map(|step| region.function[step.block].instructions.iter().map(|&value| (step.depth, value)));
    instructions.filter(|&(_, value)| matches!(region.function[value].op, Op::Load(_) | Op::Store(_)))
}

/// Whether a loop loads vectors that are the same for every row, as a matrix product does.
fn rows_share_loads(region: &Region) -> bool {
    accesses(region).any(|(depth, access)| {
        let shape = region.shapes.of(region.function[access].operands[0]);
        (depth > 0 || !region.carried_in.is_empty()) && !shape.is_uniform() && !shape.variation.contains(Variation::Y)
    })
}

/// Whether work-items in neighbouring rows are likely to share cache lines.
pub fn prefers_blocks(region: &Region) -> bool {
    rows_share_loads(region) || accesses(region).any(|(_, access)| !is_consecutive(region, access))
}

/// As many vectors as the registers hold, since their independent chains hide each other's latency.
pub fn choose_gang(plan: &Plan, region: &Region, most_vectors: Option<u32>) -> Gang {
    /// More vector instructions than this cost more to compile and to fetch than they gain.
    const MOST_INSTRUCTIONS: usize = 1200;
    let (target, tiling) = (plan.target, &plan.tiling);
    let size: usize = region.order.steps.iter().map(|step| region.function[step.block].instructions.len()).sum();
    let pressure = pressure(region, target);
    let fits =
        |vectors: u32| vectors * pressure <= target.registers + 1 && vectors as usize * size <= MOST_INSTRUCTIONS;
    let most = most_vectors.or([MAX_GANG, 2].into_iter().find(|&vectors| fits(vectors))).unwrap_or(1).min(target.lanes);

    let shapes = [(4, 1), (2, 2), (1, 4), (2, 1), (1, 2), (1, 1)].map(|(across, down)| Gang { across, down });
    let possible =
        |gang: &Gang| gang.size() as u32 <= most && tiling.fits_gang(0, gang.across) && tiling.fits_gang(1, gang.down);
    let by_rows = rows_share_loads(region);
    let merit = |gang: &Gang| {
        (gang.size(), !tiling.has_tail(gang.across * target.lanes), if by_rows { gang.down } else { gang.across })
    };
    shapes.into_iter().filter(possible).max_by_key(merit).unwrap_or(Gang { across: 1, down: 1 })
}

/// The most vector registers that one vector needs at once, in the blocks that run most.
fn pressure(region: &Region, target: Target) -> u32 {
    let (function, steps) = (&region.function, &region.order.steps);
    let deepest = steps.iter().filter(|step| !step.cold).map(|step| step.depth).max().unwrap_or(0);
    // Going backward, a value is live from its last use in such a block to its definition.
    let mut is_live = SecondaryMap::<Value, bool>::with_capacity(function.values.len());
    let (mut live, mut peak) = (0, 0);
    for step in steps.iter().rev().filter(|step| !step.cold) {
        let (block, counts) = (&function[step.block], step.depth == deepest);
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
