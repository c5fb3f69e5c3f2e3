//! Which values are computed again after a barrier, and where the others are live.
//!
//! Only pure functions of the inputs are computed again. Nothing is loaded again: memory may have changed.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Function, Op, Value};

/// The most instructions that are repeated to save a store and a load.
const RECOMPUTE_LIMIT: u32 = 24;

pub struct Lifetimes {
    /// For the values that are recomputed wherever they are used, how many instructions that takes.
    cost: SecondaryMap<Value, Option<u32>>,
    /// The other values that are live at the start of each block, in ascending order, without its parameters.
    pub live_in: SecondaryMap<Block, Vec<Value>>,
    pub homes: SecondaryMap<Value, Option<Block>>,
}

impl Lifetimes {
    pub fn new(function: &Function, cfg: &Cfg) -> Lifetimes {
        let mut lifetimes =
            Lifetimes { cost: SecondaryMap::new(), live_in: SecondaryMap::new(), homes: SecondaryMap::new() };
        let mut uses = Vec::new();
        for &block in cfg.order() {
            function[block]
                .params
                .iter()
                .filter(|_| block != Function::ENTRY)
                .for_each(|&param| lifetimes.homes[param] = Some(block));
            for &value in &function[block].instructions {
                lifetimes.cost[value] = lifetimes.cost_to_recompute(function, value);
                if lifetimes.cost[value].is_none() {
                    lifetimes.homes[value] = Some(block);
                    uses.extend(function[value].operands.iter().map(|&operand| (operand, block)));
                }
            }
            uses.extend(function[block].terminator.uses().map(|operand| (operand, block)));
        }
        uses.retain(|&(value, block)| lifetimes.homes[value].is_some_and(|home| home != block));
        uses.sort_unstable();
        let mut reached = Vec::new();
        for (value, block) in uses {
            reached.push(block);
            while let Some(block) = reached.pop() {
                if lifetimes.homes[value] != Some(block) && lifetimes.live_in[block].last() != Some(&value) {
                    lifetimes.live_in[block].push(value);
                    reached.extend(cfg.predecessors(block));
                }
            }
        }
        lifetimes
    }

    pub fn is_recomputed(&self, value: Value) -> bool {
        self.cost[value].is_some()
    }

    fn cost_to_recompute(&self, function: &Function, value: Value) -> Option<u32> {
        let data = &function[value];
        let own = match data.op {
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::FDiv | Op::Sqrt => return None,
            op if !op.is_pure() => return None,
            _ => 1,
        };
        let cost_of = |operand: Value| self.cost[operand].or(self.homes[operand].is_none().then_some(0));
        data.operands
            .iter()
            .try_fold(own, |sum, &operand| Some(sum + cost_of(operand)?))
            .filter(|&cost| cost <= RECOMPUTE_LIMIT)
    }
}
