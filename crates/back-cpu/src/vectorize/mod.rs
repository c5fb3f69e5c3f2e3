//! Turns a kernel, which describes one work-item, into a vector program, which runs a tile of them.
//!
//! A *lane* is a work-item. A *vector* is a run of lanes along x. A *gang* is the vectors, one to four, whose
//! instructions are interleaved so that the core has independent work. A *tile* is what one call of the code runs: a
//! work-group, or any box of work-items if the kernel cannot tell the difference.
//!
//! 1. `tiling`, `axes` and `cost` choose the lanes and what a tile is. Later, `interleaving` chooses the gangs.
//! 2. `prepare` rewrites ids, arguments and variables in terms of a few inputs, and narrows addresses.
//! 3. `regions` cuts the kernel at its barriers.
//! 4. `order` and `shapes` find each region's structure, and how each of its values varies over the lanes.
//! 5. `schedule` writes the loops over gangs and the steps between regions. Inside them, `linearize` turns control
//!    flow into masks, and `widen` turns instructions into vector code.

mod axes;
mod bounds;
mod cost;
mod divergence;
mod interleaving;
mod linearize;
mod loop_exits;
mod observe;
mod order;
mod polling;
mod prepare;
mod regions;
mod schedule;
mod shapes;
mod split;
mod tiling;
mod widen;

use axes::LaneAxis;
pub use bounds::{Object, Site};
use lanewright_ir::{Function, KernelFailure, LaunchFacts, Module};
use lanewright_opt::Check;
pub use observe::{Observation, Observations, Observed, OneLane, Parting, Pattern, Spread};
use regions::Plan;
use tiling::Tiling;

use crate::frame::Frame;
use crate::overruns::Records;
use crate::vir::{Program, Target};
use crate::{Error, Overrides};

/// What a launch must know about the code.
pub struct Interface {
    pub frame: Frame,
    pub axis: LaneAxis,
    pub tiling: Tiling,
    pub failures: Vec<KernelFailure>,
    /// The choices that were made, in words.
    pub summary: String,
    pub checks: Option<(Records, Vec<Site>)>,
    pub observations: Observations,
}

/// Lanes leave x only for a clear gain, since authors mostly choose it well.
const WORTH_TURNING: f32 = 0.7;

struct Candidate {
    plan: Plan,
    axis: LaneAxis,
    estimate: cost::Estimate,
    /// With the lanes that have no work-item.
    cost: f32,
}

/// `targets` go from the most lanes to one.
pub fn vectorize(
    module: &Module,
    kernel: &Function,
    facts: &LaunchFacts,
    targets: &[Target],
    overrides: Overrides,
) -> Result<(Program, Interface), Error> {
    let mut kernel = kernel.clone();
    prepare::legalize(module, &mut kernel)?;
    let failures = prepare::checks::gather(module, &mut kernel);
    lanewright_opt::merge_accesses(module, &mut kernel, overrides.checks_bounds.then_some(Check::Bounds));
    let survey = tiling::Survey::of(&kernel);
    let sites = overrides.checks_bounds.then(|| bounds::insert_checks(module, &mut kernel, facts));
    let plan_for = |axis: LaneAxis, targets: &[Target]| {
        let (mut kernel, facts) = (kernel.clone(), axis.turn_facts(facts));
        axis.turn_kernel(&mut kernel);
        let target = cost::choose_target(&survey, &facts, targets, overrides.lanes)?;
        let tiling = Tiling::choose(&survey, &facts, target.lanes);
        let efficiency = Tiling::efficiency(&survey, &facts, target.lanes);
        let plan = Plan::new(prepare::prepare(module, kernel, &facts, &tiling)?, tiling, target)?;
        let estimate = cost::estimate(&plan);
        Ok::<_, Error>(Candidate { cost: estimate.in_vectors / efficiency, estimate, plan, axis })
    };
    let mut best = plan_for(LaneAxis::X, targets)?;
    if !survey.may_wait && best.plan.regions.iter().any(cost::has_gathers) {
        for axis in LaneAxis::alternatives(&kernel, facts) {
            let turned = plan_for(axis, targets)?;
            if turned.cost < WORTH_TURNING * best.cost {
                best = turned;
            }
        }
    }
    let mut observations = if overrides.observes {
        observe::observe(&best.plan, &survey, facts, targets, best.axis)
    } else {
        Observations::default()
    };
    let is_free = overrides.lanes.is_none() && survey.exchanges_in.is_none();
    if is_free && best.plan.target.lanes > 1 && best.estimate.alone < best.estimate.in_vectors {
        best = plan_for(best.axis, &targets[targets.len() - 1..])?;
        observations.one_lane = Some(OneLane::Cheaper);
    }
    best.plan.records =
        sites.as_ref().map(|sites| Records::reserve(&mut best.plan.frame, sites.len(), survey.may_wait)).transpose()?;
    let checks = best.plan.records.zip(sites);
    let (program, interface) = schedule::schedule(module, best.plan, best.axis, overrides.gang, failures);
    Ok((program, Interface { checks, observations, ..interface }))
}
