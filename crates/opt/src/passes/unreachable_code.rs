//! `unreachable-code`: folds branches that can go only one way, and empties the blocks that nothing reaches.
//!
//! ```text
//!     branch true, near, far     =>        jump near
//! ```

use lanewright_ir::{BlockData, Function, Terminator};

use crate::Error;
use crate::edit::take_edge;
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let mut changed = false;
    for &block in context.analyses.cfg(function).order() {
        if let Terminator::Branch(condition, [first, second]) = &function[block].terminator
            && let Some(holds) = function.as_constant(*condition).or((first == second).then_some(1))
        {
            context.remarks.did(function[block].location, "this branch goes only one way");
            take_edge(function, block, usize::from(holds == 0));
            changed = true;
        }
    }
    if changed {
        context.analyses.clear();
    }
    let cfg = context.analyses.cfg(function);
    for (_, data) in function.blocks.iter_mut().filter(|&(block, _)| !cfg.is_reachable(block)) {
        *data = BlockData::default();
    }
    Ok(Change::ControlFlow.when(changed))
}
