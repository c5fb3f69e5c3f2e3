//! Why the passes run in their order, and the tests that hold the tables to it.

use lanewright_ir::TargetKind;

use super::{Pipelines, Stage};
use crate::passes::*;
use crate::{Config, Level, Pass, Target};

/// Each holds wherever both passes run.
#[derive(Clone, Copy)]
enum Constraint {
    /// The second runs before the first ever does.
    Needs(&'static Pass, &'static Pass),
    /// The second runs after the last run of the first.
    FollowedBy(&'static Pass, &'static Pass),
}

use Constraint::{FollowedBy, Needs};

/// What a change to the tables must keep, in each stage, at each level and for each target.
const CONSTRAINTS: &[(Constraint, &str)] = &[
    (Needs(&SSA_STRUCTURES, &LOWER_ARRAYS), "an array is a variable only once it is lowered"),
    (Needs(&LOWER_STRUCTURES, &LOWER_VIEWS), "a view is a structure only once it is lowered"),
    (FollowedBy(&SPECIALIZE_ACCELERATOR, &INLINE), "a target's expansions may call its helpers"),
    (FollowedBy(&SPECIALIZE_ACCELERATOR, &UNREACHABLE_CODE), "the code for other targets must go"),
    (Needs(&UNROLL, &SPECIALIZE_ARGUMENTS), "many trip counts are facts of the launch"),
    (Needs(&UNROLL, &MAKE_REDUCIBLE), "a cycle with several entries is not a loop, and no later pass makes one"),
    (Needs(&ROTATE_LOOPS, &HOIST_CHECKS), "checks leave only a loop whose test is at its head"),
    (Needs(&UNROLL, &CLAMP_UNROLL), "a hint needs its count"),
    (Needs(&UNROLL_PARTIALLY, &UNROLL), "a loop that can go altogether needs no remainder"),
    (FollowedBy(&UNROLL, &SSA_STRUCTURES), "unrolling makes the indices of private arrays constant"),
    (Needs(&LOWER_COPIES, &SSA_STRUCTURES), "promotion splits a copy where the fields lie"),
    (Needs(&IF_CONVERT, &FORWARD_MEMORY), "an arm whose loads are gone may become a select"),
    (
        FollowedBy(&ROTATE_LOOPS, &LOOP_INVARIANT_MOTION),
        "a rotated loop's body is certain to run, so its loads can move",
    ),
    (FollowedBy(&INFER_KERNEL_ADDRESS_SPACES, &INFER_LOCAL_ADDRESS_SPACES), "spaces spread from the parameters"),
    (Needs(&INFER_LOCAL_ADDRESS_SPACES, &SSA_STRUCTURES), "a pointer that is kept in memory has no known space"),
    (Needs(&CARRY_STORES, &ROTATE_LOOPS), "it takes only the loads in a loop's header"),
    (Needs(&REDUCE_STRENGTH, &LOOP_INVARIANT_MOTION), "it takes only what lies outside a loop to be invariant"),
    (FollowedBy(&REDUCE_DIVISION, &LOOP_INVARIANT_MOTION), "it pays once the divisor's share has left the loop"),
    (FollowedBy(&CODE_PLACEMENT_AGGRESSIVE, &CLUSTER_MEMORY), "sinking would scatter a cluster again"),
    (FollowedBy(&MERGE_ACCESSES, &CLUSTER_MEMORY), "a cluster's size counts the accesses that will run"),
    (FollowedBy(&LOOP_INVARIANT_MOTION, &UNIFORM_ASSUMPTIONS), "an address read from one lane can no longer move"),
    (FollowedBy(&SIMPLIFY_CONTROL_FLOW, &GATHER_LANES), "threading jumps would part the lanes again"),
    (FollowedBy(&UNIFORM_ASSUMPTIONS, &GATHER_LANES), "reading the first active lane needs to know which are"),
    (Needs(&SIMPLIFY, &PIN_FLOATS), "a liberty cannot be taken back"),
    (Needs(&CONTRACT, &PROMOTE_LOCALS), "a product that passes through a variable fuses too"),
];

/// What the backend stage of a GPU has at each level, in this order, with other passes between.
const SKELETON: [&str; 3] = [
    "lower-arrays lower-views specialize-accelerator inline unreachable-code dead-code",
    "lower-arrays lower-views specialize-accelerator inline unreachable-code dead-code
     lower-structures unreachable-code dead-code ssa-structures infer-address-spaces
     cleanup-blocks simplify-control-flow",
    "lower-arrays lower-views specialize-accelerator inline unreachable-code dead-code
     infer-kernel-address-spaces lower-structures unreachable-code dead-code ssa-structures infer-local-address-spaces
     cleanup-blocks simplify-control-flow dead-code code-placement-aggressive loop-invariant-motion",
];

const LEVELS: [Level; 3] = [Level::O0, Level::O1, Level::O2];

fn order(stage: Stage, level: Level, kind: TargetKind, pipelines: &Pipelines) -> Vec<&'static str> {
    let config = Config { level, target: Target::new(kind), pipelines: pipelines.clone(), ..Config::default() };
    let mut names = Vec::new();
    stage.steps(&config).iter().for_each(|step| step.visit(&mut |pass| names.push(pass.name)));
    names
}

#[test]
fn every_constraint_holds_wherever_it_applies_and_applies_somewhere() {
    let everything = Pipelines::optional_passes().into_iter().try_fold(Pipelines::default(), Pipelines::with).unwrap();
    let mut orders = Vec::new();
    for pipelines in [Pipelines::default(), everything] {
        for (level, &kind) in LEVELS.into_iter().flat_map(|level| TargetKind::ALL.iter().map(move |kind| (level, kind)))
        {
            orders.extend(Stage::ALL.map(|stage| order(stage, level, kind, &pipelines)));
        }
    }
    for &(constraint, reason) in CONSTRAINTS {
        let verdict = |order: &Vec<&str>| {
            let first = |pass: &Pass| order.iter().position(|&name| name == pass.name);
            let last = |pass: &Pass| order.iter().rposition(|&name| name == pass.name);
            Some(match constraint {
                Needs(pass, earlier) => first(earlier)? < first(pass)?,
                FollowedBy(pass, later) => last(pass)? < last(later)?,
            })
        };
        let verdicts: Vec<bool> = orders.iter().filter_map(verdict).collect();
        assert!(!verdicts.is_empty() && !verdicts.contains(&false), "{reason}");
    }
}

#[test]
fn a_gpu_gets_the_whole_skeleton() {
    for (level, skeleton) in LEVELS.into_iter().zip(SKELETON) {
        let mut order = order(Stage::Backend, level, TargetKind::Ptx, &Pipelines::default()).into_iter();
        for wanted in skeleton.split_whitespace() {
            assert!(order.any(|name| name == wanted), "{wanted} at {level:?}");
        }
    }
}
