//! Decides what `assume_uniform` means for a layout.
//!
//! The promise is about a sub-group. It makes a value uniform here only if every vector lies within one sub-group.
//! In any other layout it is dropped, which is always right.

use lanewright_ir::{Function, LaunchFacts, Op, Value};

/// Whether vectors of this many lanes lie within sub-groups.
pub fn hold_for(sub_group_size: u32, facts: &LaunchFacts, lanes: u32) -> bool {
    lanes > 1 && lanes <= sub_group_size && facts.local[0].is_multiple_of(lanes)
}

/// Whether `value` reads the first active lane of something that is the same in all of them.
pub fn is_redundant_read(function: &Function, value: Value) -> bool {
    function[value].op == Op::FirstActive && function[function[value].operands[0]].op == Op::AssumeUniform
}

pub fn resolve(function: &mut Function, facts: &LaunchFacts, lanes: u32) {
    let hold = function.kernel.as_ref().is_some_and(|kernel| hold_for(kernel.sub_group_size(), facts, lanes));
    let is_dropped =
        |value: Value| is_redundant_read(function, value) || (!hold && function[value].op == Op::AssumeUniform);
    let dropped: rustc_hash::FxHashMap<Value, Value> = function
        .values
        .keys()
        .filter(|&value| is_dropped(value))
        .map(|value| (value, function[value].operands[0]))
        .collect();
    if !dropped.is_empty() {
        function.replace_uses(|value| {
            std::iter::successors(Some(value), |value| dropped.get(value).copied()).last().unwrap_or(value)
        });
        function.blocks.values_mut().for_each(|block| block.instructions.retain(|value| !dropped.contains_key(value)));
    }
}
