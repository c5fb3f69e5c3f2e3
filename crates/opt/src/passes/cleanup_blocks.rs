//! `cleanup-blocks`: leads edges past blocks that only jump on.
//!
//! ```text
//!     branch c, empty, other               branch c, join(x), other
//! empty:                         =>
//!     jump join(x)
//! ```
//!
//! A loop keeps its header, and a block that gathers several edges for that header stays too.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Edge, Function, Terminator};

use crate::Error;
use crate::analysis::{closes_cycle, use_counts};
use crate::pass::{Change, Context};

/// Keeps the search for each argument among the parameters short.
pub const MAX_PARAMS: usize = 64;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let cfg = context.analyses.cfg(function);
    let mut uses = None;
    let mut shortcuts = SecondaryMap::<Block, Option<Edge>>::new();
    for &block in &cfg.order()[1..] {
        let data = &function[block];
        let Terminator::Jump(edge) = &data.terminator else { continue };
        if !data.instructions.is_empty() || closes_cycle(cfg, block) {
            continue;
        }
        let is_only_way = cfg.predecessors(edge.target).len() == 1;
        let leads_to_header = closes_cycle(cfg, edge.target);
        if (data.cold && is_only_way) || (leads_to_header && cfg.predecessors(block).len() > 1) {
            continue;
        }
        // The block's parameters go with it, so only its own jump may use them.
        let is_passed_on_only = |&param| {
            let passed = edge.args.iter().filter(|&&argument| argument == param).count();
            uses.get_or_insert_with(|| use_counts(function, cfg))[param] as usize == passed
        };
        if data.params.len() <= MAX_PARAMS && data.params.iter().all(is_passed_on_only) {
            context.remarks.did(data.location, "bypassed an empty block");
            shortcuts[block] = Some(edge.clone());
        } else {
            context.remarks.declined(data.location, "later code uses the parameters of this empty block");
        }
    }
    if shortcuts.is_empty() {
        return Ok(Change::Nothing);
    }
    // Later blocks come first, so that each shortcut already leads to the end of its chain.
    for &block in cfg.order().iter().rev() {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            if let Some(onward) = &shortcuts[edge.target] {
                *edge = follow(function, edge, onward);
            }
        }
        if let (Some(shortcut), Terminator::Jump(edge)) = (&mut shortcuts[block], &terminator) {
            shortcut.clone_from(edge);
        }
        function[block].terminator = terminator;
    }
    Ok(Change::ControlFlow)
}

/// The edge that has the effect of `first`, and then of `second` from its target.
pub fn follow(function: &Function, first: &Edge, second: &Edge) -> Edge {
    let params = &function[first.target].params;
    let resolve =
        |&argument| params.iter().position(|&param| param == argument).map_or(argument, |index| first.args[index]);
    Edge { target: second.target, args: second.args.iter().map(resolve).collect() }
}
