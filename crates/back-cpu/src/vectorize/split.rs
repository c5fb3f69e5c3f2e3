//! Cuts blocks in two at chosen instructions.

use lanewright_ir::{Block, Cfg, Edge, Function, Terminator, Value};

/// Takes out each instruction that `is_cut` picks. What came before it then jumps to a new block with the rest.
/// Gives those two blocks with the instruction between them.
pub fn split_at(function: &mut Function, is_cut: impl Fn(&Function, Value) -> bool) -> Vec<(Block, Value, Block)> {
    let mut cuts: Vec<(Block, Value, Block)> = Vec::new();
    for &block in Cfg::new(function).order() {
        while let Some(index) = function[block].instructions.iter().rposition(|&value| is_cut(function, value)) {
            let after = function.add_block();
            function[after].instructions = function[block].instructions.split_off(index + 1);
            function[after].terminator =
                std::mem::replace(&mut function[block].terminator, Terminator::Jump(Edge::new(after, &[])));
            (function[after].location, function[after].cold) = (function[block].location, function[block].cold);
            // Going backward, the previous cut's first part has just moved into the new block.
            if let Some((before, ..)) = cuts.last_mut().filter(|(before, ..)| *before == block) {
                *before = after;
            }
            cuts.extend(function[block].instructions.pop().map(|value| (block, value, after)));
        }
    }
    cuts
}
