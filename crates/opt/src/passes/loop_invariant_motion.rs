//! `loop-invariant-motion`: moves what every trip would compute alike in front of the loop, and keeps an accumulator
//! that lives in memory in a value.
//!
//! ```text
//! head:                                    step = mul a, b
//!     step = mul a, b                      first = load p
//!     old = load p                         jump head(first)
//!     new = add old, step        =>    head(old):
//!     store p, new                         new = add old, step
//!     branch c, head, out                  branch c, head(new), done
//!                                      done:
//!                                          store p, new
//! ```
//!
//! A load moves if nothing in the loop may write there, and it either runs before every exit or lies within a variable.
//! A store moves only if it runs before every exit. What might not have run loses its no-wrap flags.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Cfg, Dominators, Function, Module, Op, Value};
use rustc_hash::FxHashSet;

use crate::analysis::{Alias, Loop, Loops, Reach, cold_blocks, defining_blocks, instructions};
use crate::edit::{Substitution, Variables, drop_no_wrap, normalize_loops, split_edge};
use crate::pass::{Change, Context};
use crate::{Error, Remarker};

/// In a loop with more writes, only read-only memory counts as unchanged.
const MAX_WRITES: usize = 128;
/// How many places of one loop are tried as accumulators.
const MAX_ACCUMULATORS: usize = 32;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    if context.analyses.loops(function).is_empty() {
        return Ok(Change::Nothing);
    }
    let normalized = normalize_loops(function, &mut context.analyses);
    let (cfg, dominators, loops) = context.analyses.all(function);
    let mut mover = Mover {
        module: context.module,
        cfg,
        dominators,
        loops,
        alias: context.alias(function),
        remarks: context.remarks,
        homes: defining_blocks(function, cfg),
        cold: cold_blocks(function, cfg, dominators),
    };
    let nests: Vec<Nest> = loops.iter().rev().filter_map(|current| mover.nest(function, current)).collect();
    let hoisted = nests.iter().fold(false, |hoisted, nest| mover.hoist(function, nest) | hoisted);

    let mut variables = Variables::default();
    let mut holds_accumulator = SecondaryMap::<Loop, bool>::new();
    for nest in &nests {
        let holds = holds_accumulator[nest.id] || mover.keep_accumulators(function, nest, &mut variables);
        if let Some(parent) = loops.parent(nest.id) {
            holds_accumulator[parent] |= holds;
        }
    }
    if variables.is_empty() {
        return Ok(normalized.max(Change::Values.when(hoisted)));
    }
    context.analyses.clear();
    variables.resolve(function, &context.analyses, Substitution::default());
    Ok(Change::ControlFlow)
}

/// A loop, with its ways in and out.
struct Nest {
    id: Loop,
    preheader: Block,
    /// Each a block, and which of its edges.
    exits: Vec<(Block, usize)>,
    /// The blocks that dominate this one run on every trip, before any exit.
    last_certain: Block,
}

struct Mover<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    alias: &'a Alias,
    remarks: Remarker<'a>,
    homes: SecondaryMap<Value, Option<Block>>,
    cold: SecondaryMap<Block, bool>,
}

impl Mover<'_> {
    fn nest(&self, function: &Function, id: Loop) -> Option<Nest> {
        let exit = |&block: &Block| Some((block, self.loops.exit_edge(id, function, block)?));
        let exits: Vec<_> = self.loops.blocks(id).iter().filter_map(exit).collect();
        let mut last_certain = self.loops.latches(id, self.cfg).next()?;
        for &(exit, _) in &exits {
            while !self.dominators.dominates(last_certain, exit) {
                last_certain = self.dominators.parent(last_certain)?;
            }
        }
        Some(Nest { id, preheader: self.loops.preheader(id, function, self.cfg)?, exits, last_certain })
    }

    fn is_invariant(&self, nest: &Nest, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.loops.contains(nest.id, home))
    }

    fn hoist(&mut self, function: &mut Function, nest: &Nest) -> bool {
        let blocks = self.loops.blocks(nest.id);
        let writes = instructions(function, blocks).map(|value| self.alias.writes(function, value));
        let mut writes: Vec<Reach> = writes.filter(|&reach| reach != Reach::Nothing).take(MAX_WRITES + 1).collect();
        if writes.len() > MAX_WRITES {
            writes = vec![Reach::Everything];
        }
        // An assertion, or a call that holds one, is a way out too.
        let may_fail =
            instructions(function, blocks).any(|value| matches!(function[value].op, Op::Assert(_) | Op::Call(_)));
        let before = function[nest.preheader].instructions.len();
        for &block in blocks {
            if self.loops.innermost(block) != Some(nest.id) || self.cold[block] != self.cold[blocks[0]] {
                continue;
            }
            let is_certain = !may_fail && self.dominators.dominates(block, nest.last_certain);
            let mut list = std::mem::take(&mut function[block].instructions);
            list.retain(|&value| {
                let moves = function[value].operands.iter().all(|&operand| self.is_invariant(nest, operand))
                    && self.may_run_early(function, value, is_certain, &writes);
                if moves {
                    self.remarks.did(function[value].location, "moved a value out of a loop");
                    function[nest.preheader].instructions.push(value);
                    self.homes[value] = Some(nest.preheader);
                }
                if moves && !is_certain {
                    drop_no_wrap(function, value);
                }
                !moves
            });
            function[block].instructions = list;
        }
        function[nest.preheader].instructions.len() != before
    }

    fn may_run_early(&self, function: &Function, value: Value, is_certain: bool, writes: &[Reach]) -> bool {
        match function[value].op {
            Op::Load(access) if !access.volatile => {
                let place = self.alias.place(value);
                let objection = if writes.iter().any(|write| write.may_change(place)) {
                    Some("the loop may write what this load reads")
                } else {
                    (!is_certain && !place.is_in_bounds(self.module, function))
                        .then_some("the loop may never run this load")
                };
                objection.inspect(|reason| self.remarks.declined(function[value].location, reason)).is_none()
            }
            op => op.is_pure(),
        }
    }

    fn keep_accumulators(&self, function: &mut Function, nest: &Nest, variables: &mut Variables) -> bool {
        let accumulators = self.find_accumulators(function, nest);
        if accumulators.is_empty() {
            return false;
        }
        let exits: Vec<Block> = nest.exits.iter().map(|&(block, edge)| split_edge(function, block, edge)).collect();
        let mut gone = FxHashSet::default();
        for (store, accesses) in accumulators {
            let data = function[store].clone();
            let (Op::Store(access), &[pointer, stored]) = (data.op, &data.operands[..]) else { continue };
            self.remarks.did(data.location, "keeps an accumulator in a value during a loop");
            let ty = function[stored].ty;
            let variable = variables.declare(ty);
            let first = Builder { function, block: nest.preheader, location: data.location }.load(ty, pointer, access);
            variables.write(nest.preheader, variable, first);
            for (block, value) in accesses {
                match function[value].operands.get(1) {
                    Some(&stored) => variables.write(block, variable, stored),
                    None => variables.read(block, variable, value),
                }
                gone.insert(value);
            }
            for &block in &exits {
                let last = variables.read_new(function, block, variable);
                Builder { function, block, location: data.location }.store(pointer, last, access);
            }
        }
        self.loops
            .blocks(nest.id)
            .iter()
            .for_each(|&block| function[block].instructions.retain(|value| !gone.contains(value)));
        true
    }

    /// Each a store that is certain to run, with all the accesses to its place, where nothing else may touch that.
    fn find_accumulators(&self, function: &Function, nest: &Nest) -> Vec<(Value, Vec<(Block, Value)>)> {
        let located = self
            .loops
            .blocks(nest.id)
            .iter()
            .flat_map(|&block| function[block].instructions.iter().map(move |&value| (block, value)));
        let accesses: Vec<_> = located.filter(|&(_, value)| !function[value].op.is_pure()).collect();
        let moved_type = |value: Value| match function[value].op {
            Op::Load(access) if !access.volatile => Some(function[value].ty),
            Op::Store(access) if !access.volatile => Some(function[function[value].operands[1]].ty),
            _ => None,
        };
        let is_candidate = |&&(block, value): &&(Block, Value)| {
            function[value].op.is_plain_store()
                && self.is_invariant(nest, function[value].operands[0])
                && self.dominators.dominates(block, nest.last_certain)
                && !nest.exits.is_empty()
        };
        let mut found: Vec<(Value, Vec<_>)> = Vec::new();
        for &(_, store) in accesses.iter().filter(is_candidate).take(MAX_ACCUMULATORS) {
            let place = self.alias.place(store);
            let touches = |&(_, value): &(Block, Value)| {
                self.alias.reads(function, value).may_touch(place)
                    || self.alias.writes(function, value).may_touch(place)
            };
            let is_alike = |&(_, value): &(Block, Value)| {
                moved_type(value) == moved_type(store) && self.alias.place(value).covers(place)
            };
            let touching: Vec<_> = accesses.iter().copied().filter(touches).collect();
            if touching.iter().all(is_alike) && !found.iter().any(|&(other, _)| self.alias.place(other).covers(place)) {
                found.push((store, touching));
            }
        }
        found
    }
}
