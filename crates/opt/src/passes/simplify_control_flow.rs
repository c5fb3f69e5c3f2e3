//! `simplify-control-flow`: threads edges whose argument decides the next branch, and merges chains of blocks.
//!
//! ```text
//!     branch a, second, test(false)        branch a, second, no
//! second:                              second:
//!     jump test(b)               =>        branch b, yes, no
//! test(both):
//!     branch both, yes, no
//! ```
//!
//! No instruction is copied, and no edge is led past a loop's header.

use lanewright_ir::{Cfg, Function, Terminator};

use super::cleanup_blocks::{MAX_PARAMS, follow};
use crate::analysis::{closes_cycle, use_counts};
use crate::edit::{Substitution, absorb_successor};
use crate::pass::{Change, Context};
use crate::{Error, Remarker};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let threaded = thread_jumps(function, context.analyses.cfg(function), context.remarks);
    if threaded {
        context.analyses.clear();
    }
    let merged = merge_chains(function, context.analyses.cfg(function), context.remarks);
    Ok(Change::ControlFlow.when(threaded || merged))
}

/// Later blocks come first, so that an edge is threaded through a whole chain of tests in one step.
fn thread_jumps(function: &mut Function, cfg: &Cfg, remarks: Remarker) -> bool {
    let mut uses = None;
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        let data = &function[block];
        let Terminator::Branch(condition, onward) = &data.terminator else { continue };
        if !data.instructions.is_empty() || data.params.len() > MAX_PARAMS || closes_cycle(cfg, block) {
            continue;
        }
        let Some(tested) = data.params.iter().position(|param| param == condition) else { continue };
        let uses = uses.get_or_insert_with(|| use_counts(function, cfg));
        let own_uses = |param| data.terminator.uses().filter(|&used| used == param).count();
        if data.params.iter().any(|&param| uses[param] as usize != own_uses(param)) {
            continue;
        }
        let onward = onward.clone();
        for &from in cfg.predecessors(block) {
            let mut terminator = std::mem::take(&mut function[from].terminator);
            for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target == block) {
                if let Some(holds) = function.as_constant(edge.args[tested]) {
                    let threaded = follow(function, edge, &onward[usize::from(holds == 0)]);
                    edge.args.iter().for_each(|&argument| uses[argument] -= 1);
                    threaded.args.iter().for_each(|&argument| uses[argument] += 1);
                    remarks.did(function[block].location, "led an edge past a test that it decides");
                    *edge = threaded;
                    changed = true;
                }
            }
            function[from].terminator = terminator;
        }
    }
    changed
}

fn merge_chains(function: &mut Function, cfg: &Cfg, remarks: Remarker) -> bool {
    let mut substitution = Substitution::default();
    let mut changed = false;
    for &block in cfg.order() {
        while matches!(&function[block].terminator, Terminator::Jump(edge) if cfg.predecessors(edge.target).len() == 1)
        {
            remarks.did(function[block].location, "merged a block with the next");
            absorb_successor(function, block, &mut substitution);
            changed = true;
        }
    }
    substitution.apply(function);
    changed
}
