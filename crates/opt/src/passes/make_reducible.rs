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
use lanewright_ir::{Block, Function};
use rustc_hash::FxHashSet;

use crate::Error;
use crate::analysis::is_reducible;
use crate::edit::{add_dispatch, repair_stranded};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let cfg = context.analyses.cfg(function);
    if is_reducible(cfg, || context.analyses.dominators(function)) {
        return Ok(Change::Nothing);
    }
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
                add_dispatch(function, &mut predecessors, &entries);
            }
            regions.push(rest);
        }
    }
    context.analyses.clear();
    repair_stranded(function, &context.analyses);
    Ok(Change::ControlFlow)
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
