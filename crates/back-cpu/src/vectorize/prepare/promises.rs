//! Decides what `assume_uniform` means for a layout.
//!
//! The promise is about a sub-group. It makes a value uniform here only if every vector lies within one sub-group.
//! In any other layout it is dropped, which is always right.

use lanewright_ir::{Function, LaunchFacts, Op};
use lanewright_opt::Substitution;

/// Whether vectors of this many lanes lie within sub-groups.
pub fn hold_for(sub_group_size: u32, facts: &LaunchFacts, lanes: u32) -> bool {
    lanes > 1 && lanes <= sub_group_size && facts.local[0].is_multiple_of(lanes)
}

pub fn resolve(function: &mut Function, facts: &LaunchFacts, lanes: u32) {
    if function.kernel.as_ref().is_some_and(|kernel| hold_for(kernel.sub_group_size(), facts, lanes)) {
        return;
    }
    let mut substitution = Substitution::default();
    for block in function.blocks.values_mut() {
        let promises = block.instructions.extract_if(.., |&mut value| function.values[value].op == Op::AssumeUniform);
        promises.for_each(|promise| substitution.replace(promise, function.values[promise].operands[0]));
    }
    substitution.apply(function);
}
