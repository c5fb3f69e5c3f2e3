//! `reduce-strength`: replaces products and addresses that follow a loop's counter by counters of their own.
//!
//! ```text
//! loop(i = 0):                                  loop(i = 0, p = a):
//!     load (offset a, sext(i * n) * 4)     =>       load p
//!     i += 1                                        i += 1; p += sext(n) * 4
//! ```
//!
//! It then does what `reduce-division` does.
//!
//! Sums and products keep their progression modulo the width, so those are always safe. A sign extension is looked
//! through only where the arithmetic under it promises not to wrap.

use lanewright_ir::{Function, Op, Value};

use crate::Error;
use crate::analysis::{defining_blocks, instructions};
use crate::edit::{Induction, Substitution, normalize_loops};
use crate::pass::{Change, Context};

/// Each new counter takes a register for the whole loop.
const MOST_COUNTERS: usize = 8;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let normalized = normalize_loops(function, &mut context.analyses);
    let (cfg, dominators, loops) = context.analyses.all(function);
    let mut homes = defining_blocks(function, cfg);
    let mut substitution = Substitution::default();
    for id in loops.innermost_loops() {
        let Some(mut induction) = Induction::new(function, (cfg, loops), &homes, id) else { continue };
        // What runs only on some trips may cost less than a counter that runs on all.
        let mut blocks = loops.blocks(id).to_vec();
        blocks.retain(|&block| dominators.dominates(block, induction.latch()));
        let candidates = candidates(induction.function, instructions(induction.function, &blocks).collect());
        let mut counters = Vec::new();
        for value in candidates {
            let location = induction.function[value].location;
            let Some((first, step)) = induction.progression(value).and_then(|found| Some((found.first, found.step?)))
            else {
                continue;
            };
            if counters.len() == MOST_COUNTERS {
                context.remarks.declined(location, format_args!("the loop has {MOST_COUNTERS} new counters already"));
                break;
            }
            context.remarks.did(location, "keeps this in a counter of its own");
            induction.hoist();
            counters.push(induction.counter(first, step));
            substitution.replace(value, counters[counters.len() - 1]);
        }
        induction.finish();
        counters.into_iter().for_each(|counter| homes[counter] = Some(loops.header(id)));
    }
    let changed = !substitution.is_empty();
    substitution.apply(function);
    context.analyses.invalidate(Change::Values.when(changed));
    Ok(normalized.max(Change::Values.when(changed)).max(super::reduce_division::run(function, context)?))
}

/// The addresses of accesses, without constants that can be displacements, and then the products.
fn candidates(function: &Function, instructions: Vec<Value>) -> Vec<Value> {
    let is_access = |&value: &Value| matches!(function[value].op, Op::Load(_) | Op::Store(_) | Op::Atomic(..));
    let without_displacement = |address: Value| match (function[address].op, &function[address].operands[..]) {
        (Op::Offset, &[base, bytes]) if function.as_constant(bytes).is_some() => base,
        _ => address,
    };
    let addresses =
        instructions.iter().copied().filter(is_access).map(|access| without_displacement(function[access].operands[0]));
    let mut found: Vec<Value> = addresses.filter(|&address| function[address].op == Op::Offset).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|&address| seen.insert(address));
    // A product that only feeds those addresses gets a counter too, which `dead-code` then removes.
    found.extend(instructions.into_iter().filter(|&value| function[value].op == Op::Mul));
    found
}
