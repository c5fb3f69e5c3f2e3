//! Joins edges to several blocks in one, which takes the number of the wanted block and branches on it.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Edge, Function, IntCondition, Operands, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::repair_ssa;
use crate::analysis::{Analyses, defining_blocks, uses_in};

/// Leads the edges from their `predecessors` to `entries` through a new block, and updates that table.
pub fn add_dispatch(function: &mut Function, predecessors: &mut SecondaryMap<Block, Vec<Block>>, entries: &[Block]) {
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

/// Restores SSA form for the values that no longer dominate all their uses.
pub fn repair_stranded(function: &mut Function, analyses: &Analyses) {
    let versions: Vec<_> = stranded(function, analyses).into_iter().map(|value| (value, value)).collect();
    repair_ssa(function, analyses, &versions);
}

/// One for each use that its value does not dominate.
pub fn stranded(function: &Function, analyses: &Analyses) -> Vec<Value> {
    let (cfg, dominators) = (analyses.cfg(function), analyses.dominators(function));
    let homes = defining_blocks(function, cfg);
    let mut stranded = Vec::new();
    for &block in cfg.order() {
        let is_stranded = |&value: &Value| homes[value].is_some_and(|home| !dominators.dominates(home, block));
        stranded.extend(uses_in(function, block).filter(is_stranded));
    }
    stranded
}
