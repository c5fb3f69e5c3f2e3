//! `carry-stores`: hands a value that one trip of a loop stores to the next trip, which would load it.
//!
//! ```text
//!                                          first = load row[0]
//! head(j = 1):                             head(j = 1, left = first):
//!     left = load row[j - 1]     =>            new = f left
//!     store row[j], f left                     store row[j], new
//!     jump head(j + 1)                         jump head(j + 1, new)
//! ```
//!
//! That takes memory out of the chain of a recurrence, as in dynamic programming and recursive filters. The load must
//! be in the header, so the first is safe to do early. The store must run on every trip, and be the loop's only write
//! that can reach that variable or buffer.

use lanewright_ir::{Block, Builder, Function, Op, Value};

use crate::Error;
use crate::analysis::{Loop, Reach, defining_blocks, instructions};
use crate::edit::{Induction, Substitution, normalize_loops};
use crate::pass::{Change, Context};

/// In a loop with more writes, the loads are not worth comparing with each.
const MOST_WRITES: usize = 16;

struct Recurrence {
    id: Loop,
    load: Value,
    store: Value,
    /// From the loaded address to the stored one.
    distance: i64,
    objection: Option<&'static str>,
}

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let found = recurrences(function, context);
    for (load, reason) in found.iter().filter_map(|found| Some((found.load, found.objection?))) {
        context.remarks.declined(function[load].location, reason);
    }
    if found.iter().all(|found| found.objection.is_some()) {
        return Ok(Change::Nothing);
    }
    let normalized = normalize_loops(function, &mut context.analyses);
    // Normalizing numbers the loops anew.
    let mut found = if normalized == Change::Nothing { found } else { recurrences(function, context) };
    found.retain(|found| found.objection.is_none());
    let (cfg, _, loops) = context.analyses.all(function);
    let mut homes = defining_blocks(function, cfg);
    let mut carried = Vec::new();
    for Recurrence { id, load, store, distance, .. } in found {
        let (header, data) = (loops.header(id), function[load].clone());
        let (Op::Load(access), Some(preheader)) = (data.op, loops.preheader(id, function, cfg)) else { continue };
        let Some(mut induction) = Induction::new(function, (cfg, loops), &homes, id) else { continue };
        let found = induction.progression(data.operands[0]);
        let step = found.and_then(|found| induction.function.as_signed_constant(found.step?));
        let Some(address) = found.filter(|_| step == Some(distance)) else {
            context.remarks.declined(data.location, "this is not known to be what the trip before stored");
            continue;
        };
        induction.hoist();
        let first = Builder { function: induction.function, block: preheader, location: data.location }.load(
            data.ty,
            address.first,
            access,
        );
        let param = induction.carry(first, induction.function[store].operands[1]);
        context.remarks.did(data.location, "reused what the trip before stored, in place of a load");
        homes[param] = Some(header);
        carried.push((header, load, param));
    }
    let mut substitution = Substitution::default();
    for &(header, load, param) in &carried {
        function[header].instructions.retain(|&value| value != load);
        substitution.replace(load, param);
    }
    substitution.apply(function);
    Ok(normalized.max(Change::Values.when(!carried.is_empty())))
}

/// The loads that lie a fixed distance from a store of their loop.
fn recurrences(function: &Function, context: &Context) -> Vec<Recurrence> {
    let (cfg, dominators, loops) = context.analyses.all(function);
    let is_plain_store = |value: Value| function[value].op.is_plain_store();
    let mut found = Vec::new();
    for id in loops.innermost_loops() {
        let blocks = loops.blocks(id);
        if !instructions(function, blocks).any(is_plain_store)
            || instructions(function, blocks).any(|value| matches!(function[value].op, Op::Assert(_)))
        {
            continue;
        }
        let alias = context.alias(function);
        let located = blocks.iter().flat_map(|&block| function[block].instructions.iter().map(move |&it| (block, it)));
        let writes = located.filter(|&(_, value)| alias.writes(function, value) != Reach::Nothing);
        let writes: Vec<(Block, Value)> = writes.take(MOST_WRITES + 1).collect();
        let recurrence = |&load: &Value| {
            let place = function[load].op.is_plain_load().then(|| alias.place(load))?;
            let is_in_row = |write: Value| is_plain_store(write) && alias.place(write).base == place.base;
            let &(block, store) = writes.iter().find(|&&(_, write)| is_in_row(write))?;
            let written = Some(alias.place(store)).filter(|written| !written.may_overlap(place))?;
            let interferes = |&(_, write): &(Block, Value)| match alias.writes(function, write) {
                _ if write == store => false,
                Reach::Place(other) if other.base == place.base => true,
                reach => reach.may_change(place),
            };
            let objection = if writes.iter().any(interferes) {
                Some("another write in the loop may change this")
            } else if !loops.latches(id, cfg).all(|latch| dominators.dominates(block, latch)) {
                Some("the store does not run on every trip")
            } else {
                (function[function[store].operands[1]].ty != function[load].ty).then_some("the store has another type")
            };
            Some(Recurrence { id, load, store, distance: written.offset.wrapping_sub(place.offset), objection })
        };
        if writes.len() <= MOST_WRITES {
            found.extend(function[loops.header(id)].instructions.iter().filter_map(recurrence).take(MOST_WRITES));
        }
    }
    found
}
