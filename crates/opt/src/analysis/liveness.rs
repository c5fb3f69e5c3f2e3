//! Which values are live at the start of each block, and how many are live at once.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Function, Type, Value};

use super::{defining_blocks, table, uses_in};

pub struct Liveness(SecondaryMap<Block, Vec<Value>>);

impl Liveness {
    pub fn new(function: &Function, cfg: &Cfg) -> Liveness {
        Liveness::of_some(function, cfg, |_| true)
    }

    /// Follows only the values that `is_tracked` picks. It walks back from each use to the definition.
    pub fn of_some(function: &Function, cfg: &Cfg, is_tracked: impl Fn(Value) -> bool) -> Liveness {
        let homes = defining_blocks(function, cfg);
        let mut uses: Vec<(Value, Block)> =
            cfg.order().iter().flat_map(|&block| uses_in(function, block).map(move |value| (value, block))).collect();
        uses.retain(|&(value, block)| homes[value].is_some_and(|home| home != block) && is_tracked(value));
        uses.sort_unstable();
        let mut live_in = SecondaryMap::<Block, Vec<Value>>::with_capacity(function.blocks.len());
        let mut reached = Vec::new();
        for (value, block) in uses {
            reached.push(block);
            while let Some(block) = reached.pop() {
                if homes[value] != Some(block) && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    reached.extend(cfg.predecessors(block));
                }
            }
        }
        Liveness(live_in)
    }

    /// In ascending order, without the block's own parameters.
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.0[block]
    }

    pub fn is_live_in(&self, value: Value, block: Block) -> bool {
        self.0[block].binary_search(&value).is_ok()
    }

    /// The most 32-bit registers that one work-item needs at any point. Constants and truth values take none.
    pub fn peak_pressure(&self, function: &Function, cfg: &Cfg) -> u32 {
        let registers = |value: Value| match function[value].ty {
            _ if function.as_constant(value).is_some() => 0,
            Type::Vector(number, count) => (Type::from(number).bytes() * u32::from(count)).div_ceil(4),
            ty => ty.bytes().div_ceil(4),
        };
        let mut live_in_scan_of = table::<Option<Block>>(function);
        let mut peak_in = |&block: &Block| {
            let mut revive =
                |value: Value| if live_in_scan_of[value].replace(block) == Some(block) { 0 } else { registers(value) };
            let terminator = &function[block].terminator;
            let live_out =
                terminator.successors().flat_map(|next| self.live_in(next).iter().copied()).chain(terminator.uses());
            let mut live: u32 = live_out.map(&mut revive).sum();
            let mut peak = live;
            for &value in function[block].instructions.iter().rev() {
                live = live + revive(value) - registers(value)
                    + function[value].operands.iter().map(|&operand| revive(operand)).sum::<u32>();
                peak = peak.max(live);
            }
            peak
        };
        cfg.order().iter().map(&mut peak_in).max().unwrap_or(0)
    }
}
