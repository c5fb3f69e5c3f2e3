//! Facts about a function, in dense side tables. Each describes the function as it was when it was computed.

mod alias;
mod company;
mod dependence;
mod liveness;
mod origins;
mod range;
mod ranges;
mod spaces;
mod trip_count;
mod uniformity;

use std::cell::OnceCell;

pub use alias::{Alias, Place, Reach};
pub use company::{Bypass, Company, Source, needs_company};
use cranelift_entity::SecondaryMap;
pub use dependence::Dependence;
use lanewright_ir::{Block, Function, Groups, LaunchFacts, Module, Value};
pub use lanewright_ir::{Cfg, Dominators, Loop, Loops};
pub use liveness::Liveness;
pub use origins::{Origin, Origins};
pub use range::Range;
pub use ranges::Ranges;
pub use spaces::{GENERIC, Spaces};
pub use trip_count::TripCount;
pub use uniformity::{Spread, Uniformity};

use crate::Change;

/// The shared analyses of one function, each computed when it is first asked for.
#[derive(Default)]
pub struct Analyses {
    cfg: OnceCell<Cfg>,
    dominators: OnceCell<Dominators>,
    loops: OnceCell<Loops>,
    of_values: OfValues,
}

/// Those that any change makes stale.
#[derive(Default)]
struct OfValues {
    alias: OnceCell<Alias>,
    ranges: OnceCell<Ranges>,
    liveness: OnceCell<Liveness>,
    uniformity: OnceCell<Uniformity>,
}

impl Analyses {
    pub fn cfg(&self, function: &Function) -> &Cfg {
        self.cfg.get_or_init(|| Cfg::new(function))
    }

    pub fn dominators(&self, function: &Function) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(function, self.cfg(function)))
    }

    pub fn loops(&self, function: &Function) -> &Loops {
        self.loops.get_or_init(|| Loops::new(function, self.cfg(function), self.dominators(function)))
    }

    pub fn all(&self, function: &Function) -> (&Cfg, &Dominators, &Loops) {
        (self.cfg(function), self.dominators(function), self.loops(function))
    }

    pub(crate) fn alias(&self, module: &Module, function: &Function, is_launched: bool) -> &Alias {
        self.of_values.alias.get_or_init(|| Alias::new(module, function, self.cfg(function), is_launched))
    }

    pub(crate) fn ranges(&self, function: &Function, launch: Option<&LaunchFacts>) -> &Ranges {
        self.of_values.ranges.get_or_init(|| Ranges::new(function, self.cfg(function), launch))
    }

    pub fn liveness(&self, function: &Function) -> &Liveness {
        self.of_values.liveness.get_or_init(|| Liveness::new(function, self.cfg(function)))
    }

    pub(crate) fn uniformity(&self, function: &Function, launch: Option<&LaunchFacts>) -> &Uniformity {
        self.of_values.uniformity.get_or_init(|| Uniformity::new(function, self.all(function), launch))
    }

    pub fn invalidate(&mut self, change: Change) {
        match change {
            Change::Nothing => {}
            Change::Values => self.of_values = OfValues::default(),
            Change::ControlFlow => self.clear(),
        }
    }

    pub fn clear(&mut self) {
        *self = Analyses::default();
    }
}

/// The instructions of these blocks, in order.
pub fn instructions<'a>(function: &'a Function, blocks: &'a [Block]) -> impl Iterator<Item = Value> + 'a {
    blocks.iter().flat_map(|&block| function[block].instructions.iter().copied())
}

/// The block that lists each value. Constants have none.
pub fn defining_blocks(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, Option<Block>> {
    let mut blocks = table(function);
    for &block in cfg.order() {
        for &value in function[block].params.iter().chain(&function[block].instructions) {
            blocks[value] = Some(block);
        }
    }
    blocks
}

/// The operands of a block's instructions and of its terminator.
pub fn uses_in(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    let operands = function[block].instructions.iter().flat_map(|&value| function[value].operands.iter().copied());
    operands.chain(function[block].terminator.uses())
}

pub fn use_counts(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, u32> {
    let mut counts = table(function);
    cfg.order().iter().flat_map(|&block| uses_in(function, block)).for_each(|value| counts[value] += 1);
    counts
}

/// Each block parameter, with each argument that a reachable edge passes to it.
pub fn bindings<'a>(function: &'a Function, cfg: &'a Cfg) -> impl Iterator<Item = (Value, Value)> + 'a {
    let edges = cfg.order().iter().flat_map(|&block| function[block].terminator.edges());
    edges.flat_map(|edge| function[edge.target].params.iter().copied().zip(edge.args.iter().copied()))
}

/// What `source` passes to the parameters of `target`, if it leads there.
pub fn passed(function: &Function, source: Block, target: Block) -> Option<&[Value]> {
    Some(&function[source].terminator.edges().iter().find(|edge| edge.target == target)?.args)
}

/// What `source` passes to one parameter of `target`.
pub fn passed_to(function: &Function, source: Block, target: Block, param: Value) -> Option<Value> {
    let index = function[target].params.iter().position(|&other| other == param)?;
    Some(passed(function, source, target)?[index])
}

/// The arguments of each block parameter.
pub fn arguments(function: &Function, cfg: &Cfg) -> Groups<Value, Value> {
    Groups::new(function.values.len(), || bindings(function, cfg))
}

/// Whether an edge leads back to this block. Where control flow is reducible, these blocks are the loops' headers.
pub fn closes_cycle(cfg: &Cfg, block: Block) -> bool {
    cfg.predecessors(block).last().is_some_and(|&last| cfg.position(last) >= cfg.position(block))
}

/// Whether every cycle has one entry. A function with no cycle needs no dominators.
pub fn is_reducible<'a>(cfg: &Cfg, dominators: impl Fn() -> &'a Dominators) -> bool {
    cfg.order().iter().all(|&block| {
        let mut closing = cfg.predecessors(block).iter().filter(|&&from| cfg.position(from) >= cfg.position(block));
        closing.all(|&from| dominators().dominates(block, from))
    })
}

/// Which blocks rarely run.
pub fn cold_blocks(function: &Function, cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, bool> {
    let mut cold = SecondaryMap::with_capacity(function.blocks.len());
    for &block in cfg.order() {
        cold[block] = function[block].cold || dominators.parent(block).is_some_and(|parent| cold[parent]);
    }
    cold
}

/// A side table with an entry for every value.
pub(crate) fn table<T: Clone + Default>(function: &Function) -> SecondaryMap<Value, T> {
    let mut table = SecondaryMap::new();
    table.resize(function.values.len());
    table
}
