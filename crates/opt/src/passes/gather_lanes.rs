//! `gather-lanes`: where lanes reach an operation on their sub-group by several paths while others pass it by, leads
//! them all through one block first. There a vote tells who goes which way, as [`Company`] needs.
//!
//! ```text
//!     branch a, both, second               branch a, all(0), second
//! second:                              second:
//!     branch b, both, rest       =>        branch b, all(0), all(1)
//!                                      all(way):
//!                                          branch way == 0, both, rest
//! ```
//!
//! Each lane runs what it ran before, and no operation moves.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Function};

use crate::Error;
use crate::analysis::{Analyses, Bypass, Company, instructions, needs_company};
use crate::edit::{add_dispatch, normalize_loops, repair_stranded, split_edge};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    if !instructions(function, context.analyses.cfg(function).order()).any(|value| needs_company(function[value].op)) {
        return Ok(Change::Nothing);
    }
    let mut change = Change::Nothing;
    loop {
        change = change
            .max(normalize_loops(function, &mut context.analyses))
            .max(split_back_edges(function, &mut context.analyses));
        let Err(Bypass { block, edges }) = Company::new(function, &context.analyses) else { return Ok(change) };
        context.remarks.did(function[block].location, "gathered the lanes that come here with those that pass by");
        let (mut sources, mut targets) = (SecondaryMap::<Block, Vec<Block>>::new(), vec![block]);
        for (from, to) in edges {
            targets.extend((to != block && sources[to].is_empty()).then_some(to));
            sources[to].push(from);
        }
        add_dispatch(function, &mut sources, &targets);
        context.analyses.clear();
        repair_stranded(function, &context.analyses);
        change = Change::ControlFlow;
    }
}

/// Lanes that go round again are a company of their own, so they need a block.
fn split_back_edges(function: &mut Function, analyses: &mut Analyses) -> Change {
    let (cfg, _, loops) = analyses.all(function);
    let mut changed = false;
    for (header, latch) in
        loops.iter().flat_map(|id| loops.latches(id, cfg).map(move |latch| (loops.header(id), latch)))
    {
        if let [first, _] = function[latch].terminator.edges() {
            split_edge(function, latch, usize::from(first.target != header));
            changed = true;
        }
    }
    analyses.invalidate(Change::ControlFlow.when(changed));
    Change::ControlFlow.when(changed)
}
