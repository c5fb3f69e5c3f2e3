//! Which values are computed again after a barrier, and where the others are live.
//!
//! Only pure functions of the inputs are computed again. Nothing is loaded again: memory may have changed.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Function, Op, Value};
use lanewright_opt::analysis::{Liveness, defining_blocks, instructions};

/// The most instructions that are repeated to save a store and a load.
const RECOMPUTE_LIMIT: u32 = 24;

pub struct Lifetimes {
    /// For the values that are recomputed wherever they are used, how many instructions that takes.
    cost: SecondaryMap<Value, Option<u32>>,
    /// Of all the others but the inputs.
    pub liveness: Liveness,
    pub homes: SecondaryMap<Value, Option<Block>>,
}

impl Lifetimes {
    pub fn new(function: &Function, cfg: &Cfg) -> Lifetimes {
        let mut cost = SecondaryMap::new();
        function.params().iter().for_each(|&input| cost[input] = Some(0));
        instructions(function, cfg.order()).for_each(|value| cost[value] = cost_to_recompute(function, &cost, value));
        let liveness = Liveness::of_some(function, cfg, |value| cost[value].is_none());
        Lifetimes { cost, liveness, homes: defining_blocks(function, cfg) }
    }

    pub fn is_recomputed(&self, value: Value) -> bool {
        self.cost[value].is_some_and(|cost| cost > 0)
    }
}

fn cost_to_recompute(function: &Function, costs: &SecondaryMap<Value, Option<u32>>, value: Value) -> Option<u32> {
    let data = &function[value];
    let is_cheap =
        data.op.is_pure() && !matches!(data.op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::FDiv | Op::Sqrt);
    let cost_of =
        |operand: Value| costs[operand].or(matches!(function[operand].op, Op::Const(_) | Op::Undef).then_some(0));
    data.operands
        .iter()
        .try_fold(1, |sum, &operand| Some(sum + cost_of(operand)?))
        .filter(|&cost| is_cheap && cost <= RECOMPUTE_LIMIT)
}
