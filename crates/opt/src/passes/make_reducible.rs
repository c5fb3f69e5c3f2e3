//! `make-reducible`: gives a cycle with several entries one header, which takes the number of the wanted entry.
//!
//! ```text
//!     branch c, a, b                       branch c, head(0), head(1)
//! a:  jump b                           head(entry):
//! b:  branch d, a, out           =>        branch entry == 0, a, b
//!                                      a:  jump head(1)
//!                                      b:  branch d, head(0), out
//! ```
//!
//! Nothing is copied, so the function grows by a block for each entry.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Edge, Function, IntCondition, Operands, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::analysis::{Analyses, closes_cycle, defining_blocks, uses_in};
use crate::edit::repair_ssa;
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    if is_reducible(function, &context.analyses) {
        return Ok(Change::Nothing);
    }
    let cfg = context.analyses.cfg(function);
    let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
    cfg.order().iter().for_each(|&block| predecessors[block] = cfg.predecessors(block).to_vec());
    // A cycle's inner cycles are those that remain without its entries, which then have no edges from inside.
    let mut regions = vec![cfg.order().to_vec()];
    while let Some(region) = regions.pop() {
        for cycle in cycles(function, &predecessors, &region) {
            let members: FxHashSet<Block> = cycle.iter().copied().collect();
            let (entries, rest): (Vec<Block>, Vec<Block>) =
                cycle.iter().partition(|&&block| predecessors[block].iter().any(|from| !members.contains(from)));
            if entries.len() > 1 {
                let (location, count) = (function[entries[0]].location, entries.len());
                context.remarks.did(location, format_args!("gave one header to a loop with {count} entries"));
                add_header(function, &mut predecessors, &entries);
            }
            regions.push(rest);
        }
    }
    context.analyses.clear();
    let stranded = stranded_values(function, &context.analyses);
    repair_ssa(function, &context.analyses, &stranded);
    Ok(Change::ControlFlow)
}

fn is_reducible(function: &Function, analyses: &Analyses) -> bool {
    let cfg = analyses.cfg(function);
    cfg.order().iter().filter(|&&block| closes_cycle(cfg, block)).all(|&header| {
        let is_forward = |from: Block| cfg.position(from) < cfg.position(header);
        cfg.predecessors(header)
            .iter()
            .all(|&from| is_forward(from) || analyses.dominators(function).dominates(header, from))
    })
}

/// The strongly connected parts of a region that have several blocks, by Kosaraju's two walks.
fn cycles(function: &Function, predecessors: &SecondaryMap<Block, Vec<Block>>, region: &[Block]) -> Vec<Vec<Block>> {
    let mut unvisited: FxHashSet<Block> = region.iter().copied().collect();
    let mut unassigned = unvisited.clone();
    let mut postorder = Vec::new();
    let mut stack: Vec<_> = region.iter().rev().map(|&block| (block, false)).collect();
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            postorder.push(block);
        } else if unvisited.remove(&block) {
            stack.push((block, true));
            stack.extend(function[block].terminator.successors().map(|next| (next, false)));
        }
    }
    let mut cycles = Vec::new();
    for &root in postorder.iter().rev() {
        let (mut cycle, mut pending) = (Vec::new(), vec![root]);
        while let Some(block) = pending.pop() {
            if unassigned.remove(&block) {
                cycle.push(block);
                pending.extend(&predecessors[block]);
            }
        }
        if cycle.len() > 1 {
            cycles.push(cycle);
        }
    }
    cycles
}

fn add_header(function: &mut Function, predecessors: &mut SecondaryMap<Block, Vec<Block>>, entries: &[Block]) {
    let header = function.add_block();
    let selector = function.add_param(header, Type::I32);
    // The entries share the header's parameters: each takes the first ones of the types that it needs.
    let mut shared = FxHashMap::<(Type, u32), usize>::default();
    let mut positions = |function: &mut Function, entry: Block| -> Vec<usize> {
        let mut taken = FxHashMap::<Type, u32>::default();
        let params = function[entry].params.clone();
        let position = |param: Value| {
            let ty = function[param].ty;
            *shared.entry((ty, *taken.entry(ty).and_modify(|count| *count += 1).or_default())).or_insert_with(|| {
                function.add_param(header, ty);
                function[header].params.len() - 1
            })
        };
        params.into_iter().map(position).collect()
    };
    let positions: Vec<_> = entries.iter().map(|&entry| positions(function, entry)).collect();
    let params = function[header].params.clone();
    let blank: Operands = params.iter().map(|&param| function.undef(function[param].ty)).collect();

    let mut test = header;
    for (number, (&entry, positions)) in entries.iter().zip(&positions).enumerate() {
        let tag = function.constant(Type::I32, number as u64);
        for from in std::mem::replace(&mut predecessors[entry], vec![test]) {
            for edge in function[from].terminator.edges_mut().iter_mut().filter(|edge| edge.target == entry) {
                let mut args = blank.clone();
                args[0] = tag;
                positions.iter().zip(&edge.args).for_each(|(&position, &argument)| args[position] = argument);
                *edge = Edge { target: header, args };
            }
        }
        let enter = Edge { target: entry, args: positions.iter().map(|&position| params[position]).collect() };
        let location = function[entry].location;
        let mut builder = Builder { function, block: test, location };
        if number + 1 == entries.len() {
            builder.terminate(Terminator::Jump(enter));
        } else {
            let is_wanted = builder.icmp(IntCondition::Eq, selector, tag);
            test = builder.function.add_block();
            builder.terminate(Terminator::Branch(is_wanted, [enter, Edge::new(test, &[])]));
        }
    }
}

/// The values that no longer dominate all their uses, each paired with itself.
fn stranded_values(function: &Function, analyses: &Analyses) -> Vec<(Value, Value)> {
    let (cfg, dominators) = (analyses.cfg(function), analyses.dominators(function));
    let homes = defining_blocks(function, cfg);
    let mut stranded = Vec::new();
    for &block in cfg.order() {
        let is_stranded = |&value: &Value| homes[value].is_some_and(|home| !dominators.dominates(home, block));
        stranded.extend(uses_in(function, block).filter(is_stranded).map(|value| (value, value)));
    }
    stranded
}
