//! `dead-code`: removes the instructions and block parameters that no effect and no branch depends on.
//!
//! ```text
//! head(i, unused):                     head(i):
//!     next = add i, 1                      next = add i, 1
//!     more = add unused, i       =>        jump head(next)
//!     jump head(next, more)
//! ```
//!
//! It marks what is needed and sweeps the rest, so values that only feed each other go too.

use lanewright_ir::{Function, Op, Value};

use crate::Error;
use crate::analysis::{arguments, table};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let cfg = context.analyses.cfg(function);
    let arguments = arguments(function, cfg);
    let mut is_needed = table::<bool>(function);
    let mut pending: Vec<Value> = Vec::with_capacity(function.values.len());
    pending.extend(function.params());
    let is_root = |op: Op| !op.is_removable() || context.is_checked && matches!(op, Op::Load(_) | Op::BlockRead);
    for &block in cfg.order() {
        pending.extend(function[block].instructions.iter().filter(|&&value| is_root(function[value].op)));
        pending.extend(function[block].terminator.operand());
    }
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_needed[value], true) {
            let data = &function[value];
            let inputs = if data.op == Op::Param { arguments.get(value) } else { &data.operands };
            pending.extend(inputs.iter().filter(|&&input| !is_needed[input]));
        }
    }

    for &block in cfg.order() {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function[edge.target].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| is_needed[param]));
        }
        function[block].terminator = terminator;
    }
    let mut changed = false;
    for &block in cfg.order() {
        if context.remarks.is_on() {
            let listed = function[block].params.iter().chain(&function[block].instructions);
            for data in listed.filter(|&&value| !is_needed[value]).map(|&value| &function[value]) {
                context.remarks.did(data.location, "removed an unused value");
            }
        }
        let data = &mut function[block];
        for list in [&mut data.params, &mut data.instructions] {
            let length = list.len();
            list.retain(|&value| is_needed[value]);
            changed |= list.len() != length;
        }
    }
    Ok(Change::Values.when(changed))
}
