//! `rotate-loops`: copies a loop's test in front of it, so that the loop itself tests at its end.
//!
//! ```text
//!     jump head(0)                         branch 0 < n, body(0), out
//! head(i):                             body(i):
//!     branch i < n, body, out    =>        next = add i, 1
//! body:                                    branch next < n, body(next), out
//!     jump head(i + 1)
//! ```
//!
//! A header that has any effect but reading, such as a barrier, is not copied.

use lanewright_ir::{Block, Cfg, Effects, Function};

use crate::analysis::{Loop, Loops};
use crate::edit::{Cloner, normalize_loops, repair_ssa, split_edge};
use crate::pass::{Change, Context};
use crate::{Error, Remarker};

/// The most instructions in a header that is copied.
const MAX_HEADER: usize = 32;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let normalized = normalize_loops(function, &mut context.analyses);
    let (cfg, _, loops) = context.analyses.all(function);
    let rotations: Vec<Rotation> =
        loops.iter().filter_map(|current| plan(function, cfg, loops, current, context.remarks)).collect();
    if rotations.is_empty() {
        return Ok(normalized);
    }
    let mut cloner = Cloner::default();
    let mut versions = Vec::new();
    for Rotation { preheader, header, exit } in rotations {
        // A block of its own keeps the new header apart from that of an inner loop.
        let new_header = split_edge(function, header, 1 - exit);
        function[new_header].unroll = std::mem::take(&mut function[header].unroll);
        cloner.copy(function, &[header]);
        function[preheader].terminator.edges_mut()[0].target = cloner.block(header);
        let values = function[header].params.iter().chain(&function[header].instructions);
        versions.extend(values.flat_map(|&value| [(value, value), (value, cloner.value(value))]));
        cloner.forget(function, &[header]);
    }
    context.analyses.clear();
    repair_ssa(function, &context.analyses, &versions);
    Ok(Change::ControlFlow)
}

struct Rotation {
    preheader: Block,
    header: Block,
    /// Which of the header's edges leaves the loop.
    exit: usize,
}

fn plan(function: &Function, cfg: &Cfg, loops: &Loops, current: Loop, remarks: Remarker) -> Option<Rotation> {
    let header = loops.header(current);
    let tests_at_end = loops.latches(current, cfg).any(|latch| loops.exit_edge(current, function, latch).is_some());
    let exit = loops.exit_edge(current, function, header).filter(|_| !tests_at_end)?;
    let (instructions, location) = (&function[header].instructions, function[header].location);
    let only_reads = |&value| Effects::READS.contains(function.values[value].op.effects());
    if instructions.len() > MAX_HEADER || !instructions.iter().all(only_reads) {
        remarks.declined(location, "this loop's test is long, or has an effect");
        return None;
    }
    let preheader = loops.preheader(current, function, cfg)?;
    remarks.did(location, "moved a loop's test to its end");
    Some(Rotation { preheader, header, exit })
}
