//! What instructions cost, and from that how many lanes a kernel gets.
//!
//! Costs are rough cycles on a recent x86 core.

use lanewright_ir::{AddressSpace, LaunchFacts, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::divergence::Variation;
use super::prepare::promises;
use super::regions::{Plan, Region};
use super::tiling::{MAX_GANG, Survey, Tiling};
use crate::Error;
use crate::vir::Target;

/// How often a block is taken to run, at this depth of loops.
pub fn frequency(depth: u32) -> f32 {
    16f32.powi(depth.min(6) as i32)
}

/// `targets` go from the most lanes to one.
pub fn choose_target(
    survey: &Survey,
    facts: &LaunchFacts,
    targets: &[Target],
    most_lanes: Option<u32>,
) -> Result<Target, Error> {
    let Some(size) = survey.exchanges_in else { return Ok(choose_freely(survey, facts, targets, most_lanes)) };
    // A sub-group must run in step, so it is one vector, or some of one gang.
    let mut possible =
        targets.iter().filter(|target| target.lanes > 1 && (1..=MAX_GANG).contains(&(size / target.lanes)));
    let wanted = possible.clone().find(|target| most_lanes.map_or(target.is_natural(), |most| target.lanes <= most));
    wanted.or(possible.next_back()).copied().ok_or_else(|| {
        let most = targets[0].lanes * MAX_GANG;
        Error::Unsupported(format!("this CPU has sub-groups of 1, and of 4 to {most} work-items, but not of {size}"))
    })
}

fn choose_freely(survey: &Survey, facts: &LaunchFacts, targets: &[Target], most_lanes: Option<u32>) -> Target {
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
        // A promise is made to save gathers, which cost more than half the lanes.
        let gather_cost = if survey
            .promises_for
            .is_some_and(|size| target.lanes > 1 && !promises::hold_for(size, facts, target.lanes))
        {
            2.5
        } else {
            1.0
        };
        target.lanes as f32 * Tiling::efficiency(survey, facts, target.lanes) / (wide_cost * masking_cost * gather_cost)
    };
    let most = Tiling::most_lanes(survey, facts);
    let possible = targets.iter().copied().filter(|target| target.is_natural() && target.lanes <= most);
    possible.max_by(|a, b| throughput(a).total_cmp(&throughput(b))).unwrap_or(one_lane)
}

/// What a work-item costs.
pub struct Estimate {
    pub in_vectors: f32,
    /// Gathers cost more than scalar loads, and a loop runs as long as its slowest lane. A kernel that is mostly those
    /// is better off without vectors.
    pub alone: f32,
}

pub fn estimate(plan: &Plan) -> Estimate {
    const UNEVEN_TRIPS: f32 = 1.8;
    const MISPREDICTION: f32 = 3.0;
    let lanes = plan.target.lanes as f32;
    let (mut scalar, mut vector) = (0.0, 0.0);
    for region in &plan.regions {
        for (index, step) in region.order.steps.iter().enumerate().filter(|(_, step)| !step.cold) {
            let block = &region.function[step.block];
            let uneven = step.header.is_some_and(|header| region.trips_depend_on_data(header));
            let splits = region.shapes.divergence.branches[index].contains(Variation::LANE);
            let ends_trip =
                block.terminator.successors().any(|target| region.order.stop(index, target).index().is_none());
            let (mut in_scalars, mut in_vectors) =
                if splits { (if ends_trip { 0.5 } else { MISPREDICTION }, 2.0) } else { (0.5, 0.5) };
            for &value in &block.instructions {
                let (one, all) = instruction_cost(region, value, plan.target);
                (in_scalars, in_vectors) = (in_scalars + one, in_vectors + all);
            }
            // One work-item alone also waits for the values that go round a loop.
            scalar += frequency(step.depth) * in_scalars.max(if uneven { recurrence(region, index) } else { 0.0 });
            vector += frequency(step.depth) * in_vectors * if uneven { UNEVEN_TRIPS } else { 1.0 };
        }
    }
    Estimate { in_vectors: vector / lanes, alone: scalar }
}

/// The longest time from a parameter of a small loop's header to its own next value.
fn recurrence(region: &Region, header: usize) -> f32 {
    const MOST_WORK: usize = 1000;
    let (function, steps) = (&region.function, &region.order.steps);
    let blocks = || steps[header..steps[header].loop_end.unwrap_or(header)].iter().map(|step| &function[step.block]);
    let params = &function[steps[header].block].params;
    let of_param = |&param: &Value| {
        let mut ready = FxHashMap::from_iter([(param, 0.0)]);
        for block in blocks() {
            for &value in &block.instructions {
                let start = function[value].operands.iter().filter_map(|operand| ready.get(operand).copied());
                let latency = if let Op::Load(_) = function[value].op { 6.0 } else { 1.0 };
                if let Some(start) = start.reduce(f32::max) {
                    ready.insert(value, start + latency);
                }
            }
            for edge in block.terminator.edges() {
                for (arg, &next) in edge.args.iter().zip(&function[edge.target].params) {
                    ready.get(arg).copied().map(|time| ready.insert(next, time));
                }
            }
        }
        ready[&param]
    };
    let work = blocks().take(MOST_WORK).map(|block| (1 + block.instructions.len()) * params.len()).sum::<usize>();
    if work < MOST_WORK { params.iter().map(of_param).fold(0.0, f32::max) } else { 0.0 }
}

/// What an instruction costs for one work-item alone, and for a vector of them.
pub fn instruction_cost(region: &Region, value: Value, target: Target) -> (f32, f32) {
    let (function, lanes) = (&region.function, target.lanes as f32);
    let data = &function[value];
    let scalar = match data.op {
        super::bounds::CHECK
        | Op::Trunc
        | Op::Offset
        | Op::Extract(_)
        | Op::Aggregate
        | Op::CastSpace
        | Op::Bitcast => return (0.0, 0.0),
        Op::Atomic(..) | Op::CompareExchange(_) => {
            let owned = function[data.operands[0]].ty == Type::Pointer(AddressSpace::Local);
            let one = if owned { 1.5 } else { 10.0 };
            return (
                one,
                if region.shapes.of(data.operands[0]).is_uniform() { one + lanes } else { (one + 0.5) * lanes },
            );
        }
        Op::Load(_) if let Some(table) = region.tables.get(&value) => {
            return (0.7, 2.0 + 0.6 * table.words as f32 / lanes);
        }
        Op::Load(_) | Op::Store(_) => {
            let moved = data.operands.get(1).map_or(data.ty, |&stored| function[stored].ty);
            // A row is one plain access for each lane, and a transposition.
            let (elements, per_lane) =
                if let Type::Vector(_, count) = moved { (count.into(), 0.7) } else { (1.0, 1.4) };
            let is_whole = elements <= 2.0 || region.shapes.of(data.operands[0]).is_uniform();
            let is_one_access = region.packs.of(value).is_some() || (is_consecutive(region, value) && is_whole);
            return (0.7 * elements, if is_one_access { elements } else { 3.0 + per_lane * lanes });
        }
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem if data.ty == Type::I64 => {
            return (12.0, lanes * if target.all_integer_operations { 1.5 } else { 14.0 });
        }
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => return (6.0, 1.5 * lanes),
        Op::FDiv | Op::Sqrt => 4.0,
        Op::Mul if data.ty == Type::I64 => return (1.0, 2.5 * registers_for(region, value, target).max(1) as f32),
        Op::RotateLeft if !target.all_integer_operations => return (0.35, 1.0),
        _ if data.ty.is_float() => 0.5,
        _ => 0.35,
    };
    (scalar, scalar * registers_for(region, value, target).max(1) as f32)
}

/// Whether a load or store is, or probably is, of neighbouring addresses.
pub fn is_consecutive(region: &Region, access: Value) -> bool {
    let data = &region.function[access];
    let bytes = match data.operands.get(1).map_or(data.ty, |&stored| region.function[stored].ty) {
        Type::Vector(number, count) => Type::from(number).bytes() * u32::from(count),
        scalar => scalar.bytes(),
    };
    let shape = region.shapes.of(data.operands[0]);
    shape.is_uniform() || shape.stride.is_some_and(|stride| stride >= 0 && stride <= bytes.into())
}

/// How many vector registers each part of a value takes.
pub fn registers_for(region: &Region, value: Value, target: Target) -> u32 {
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

pub fn has_gathers(region: &Region) -> bool {
    accesses(region).any(|(_, access)| !is_consecutive(region, access) && region.packs.of(access).is_none())
}

/// Whether work-items in neighbouring rows are likely to share cache lines.
pub fn prefers_blocks(region: &Region) -> bool {
    rows_share_loads(region) || has_gathers(region)
}
