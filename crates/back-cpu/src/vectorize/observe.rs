//! What the vectorizer has made of each instruction, for the kernel's author.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{AddressSpace, LaunchFacts, Location, Op, Type, Value};

use super::axes::LaneAxis;
use super::cost::{frequency, instruction_cost, is_consecutive};
use super::divergence::Variation;
use super::prepare::Input;
use super::regions::{Plan, Region};
use super::tiling::{Survey, Tiling};
use crate::frame::Word;
use crate::vir::Target;

/// About vectors, even where the cost model has gone on to choose one lane.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    pub all: Vec<Observation>,
    pub lanes: u32,
    /// The most that the instruction set has.
    pub most_lanes: u32,
    /// The share of lanes that have a work-item.
    pub efficiency: f32,
    pub one_lane: Option<OneLane>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OneLane {
    /// A loop may wait for another work-item.
    MayWait,
    /// Gathers and uneven loops would make vectors slower.
    Cheaper,
    /// The group, or the room for private memory, is too small for more.
    NoRoom,
}

#[derive(Clone, Debug)]
pub struct Observation {
    pub location: Location,
    pub what: Observed,
    /// How often it is taken to run, for each run of the kernel.
    pub frequency: f32,
    /// Rough cycles for a vector, each time.
    pub cycles: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observed {
    Value {
        op: Op,
        ty: Type,
        spread: Spread,
    },
    Access {
        op: Op,
        space: AddressSpace,
        argument: Option<usize>,
        pattern: Pattern,
    },
    /// Of floats, by a divisor that is the same for all lanes or for all trips of the loop.
    SteadyDivision,
    Branch {
        parting: Parting,
        ends_loop: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    Uniform,
    /// It grows evenly from lane to lane.
    Affine,
    Varying,
}

/// Whether the lanes of a vector go different ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parting {
    Never,
    /// The test is of ids against a bound, so few vectors have lanes on both sides.
    AtAnEdge,
    Anywhere,
}

/// Where neighbouring lanes read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pattern {
    Uniform,
    Consecutive,
    /// A test at run time finds whether they are.
    ProbablyConsecutive,
    /// Anywhere in a table that fits in registers.
    Table,
    /// This many bytes apart.
    Strided(i64),
    Scattered,
    /// Wherever some loaded values say.
    Indirect,
}

pub fn observe(plan: &Plan, survey: &Survey, facts: &LaunchFacts, targets: &[Target], axis: LaneAxis) -> Observations {
    let lanes = plan.target.lanes;
    Observations {
        all: of_instructions(plan),
        lanes,
        most_lanes: targets[0].lanes,
        efficiency: Tiling::efficiency(survey, &axis.turn_facts(facts), lanes),
        one_lane: (lanes == 1).then_some(if survey.may_wait { OneLane::MayWait } else { OneLane::NoRoom }),
    }
}

fn of_instructions(plan: &Plan) -> Vec<Observation> {
    let mut all = Vec::new();
    for region in &plan.regions {
        let mut depths = SecondaryMap::<Value, u32>::new();
        for (index, step) in region.order.steps.iter().enumerate() {
            // A region that starts at a barrier in a loop runs as often as that loop's body.
            let is_repeated = plan.regions.iter().any(|other| other.exits.next_regions.len() > 1);
            let depth = step.depth
                + u32::from(
                    is_repeated && !region.exits.next_regions.is_empty() && !std::ptr::eq(region, &plan.regions[0]),
                );
            let (block, frequency) = (&region.function[step.block], if step.cold { 0.0 } else { frequency(depth) });
            block.params.iter().chain(&block.instructions).for_each(|&value| depths[value] = step.depth);
            for &value in &block.instructions {
                let data = &region.function[value];
                let is_steady = |divisor: Value| region.shapes.of(divisor).is_uniform() || depths[divisor] < step.depth;
                let divides =
                    data.op == Op::FDiv && region.shapes.of(value).is_varying() && is_steady(data.operands[1]);
                let (location, (_, cycles)) =
                    (region.function[value].location, instruction_cost(region, value, plan.target));
                all.extend(
                    divides
                        .then_some(Observed::SteadyDivision)
                        .or_else(|| instruction(plan, region, value))
                        .map(|what| Observation { location, what, frequency, cycles }),
                );
            }
            if let [_, _] = block.terminator.edges() {
                let leaves = |target| region.order.steps[region.order.index(target)].is_exit;
                let parting = match block.terminator.operand() {
                    _ if !region.shapes.divergence.branches[index].contains(Variation::LANE) => Parting::Never,
                    Some(condition) if region.is_guard(condition) => Parting::AtAnEdge,
                    _ => Parting::Anywhere,
                };
                let what = Observed::Branch { parting, ends_loop: block.terminator.successors().any(leaves) };
                let cycles = if parting == Parting::Anywhere { 2.0 } else { 0.5 };
                all.push(Observation { location: block.location, what, frequency, cycles });
            }
        }
    }
    all
}

fn instruction(plan: &Plan, region: &Region, value: Value) -> Option<Observed> {
    let data = &region.function[value];
    if !matches!(data.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareExchange(_)) {
        let spread = region
            .shapes
            .of(value)
            .exact_stride()
            .map_or(Spread::Varying, |stride| if stride == 0 { Spread::Uniform } else { Spread::Affine });
        return (data.ty.number().is_some() || data.ty == Type::Bool).then_some(Observed::Value {
            op: data.op,
            ty: data.ty,
            spread,
        });
    }
    let (pointer, shape) = (data.operands[0], region.shapes.of(data.operands[0]));
    let pattern = match shape.exact_stride() {
        Some(0) => Pattern::Uniform,
        _ if region.tables.contains_key(&value) => Pattern::Table,
        Some(_) if is_consecutive(region, value) || region.packs.of(value).is_some() => Pattern::Consecutive,
        None if is_consecutive(region, value) => Pattern::ProbablyConsecutive,
        None if depends_on_data(region, pointer) => Pattern::Indirect,
        _ => shape.stride.map_or(Pattern::Scattered, Pattern::Strided),
    };
    let bases = std::iter::successors(Some(pointer), |&inner| {
        Some(&region.function[inner]).filter(|it| it.op == Op::Offset).map(|it| it.operands[0])
    });
    let input = bases
        .last()
        .and_then(|base| plan.inputs.get(region.function.params().iter().position(|&param| param == base)?));
    let argument = if let Some(&Input::Word { word: Word::Argument(index), .. }) = input { Some(index) } else { None };
    Some(Observed::Access { op: data.op, space: region.function[pointer].ty.address_space()?, argument, pattern })
}

/// Whether a varying load is among the nearest values that a pointer is computed from.
fn depends_on_data(region: &Region, pointer: Value) -> bool {
    const MOST_VALUES: usize = 64;
    let mut pending = vec![pointer];
    for _ in 0..MOST_VALUES {
        let Some(data) = pending.pop().map(|value| &region.function[value]) else { break };
        if let Op::Load(_) = data.op {
            return true;
        }
        pending.extend(data.operands.iter().filter(|&&operand| region.shapes.of(operand).is_varying()));
    }
    false
}
