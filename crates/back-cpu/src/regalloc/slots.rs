//! Gives each spilled value an offset. Values that are never live together share one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::liveness::Liveness;
use super::moves::SPARE_SLOT;
use super::{BlockCode, Class, Instruction, Machine, Move, Place, Step};
use crate::graph::{Graph, Label, Node};

/// Turns the slots in `code` into offsets, and gives the size of the spill area.
pub fn place<O: Instruction>(
    graph: &Graph<O>,
    machine: &Machine,
    liveness: &Liveness,
    code: &mut PrimaryMap<Label, BlockCode>,
) -> u32 {
    let mut spilled = Vec::new();
    for_each_slot(code, |slot| spilled.extend((*slot != SPARE_SLOT).then(|| Node::from_u32(*slot))));
    // Vectors come first, which aligns them.
    spilled.sort_unstable_by_key(|&node| {
        (graph[node].ty != Class::Vector, graph[node].ty as u8, liveness.extent[node].0, node)
    });
    spilled.dedup();

    let mut offsets = SecondaryMap::<Node, u32>::new();
    // The spare slot is at offset 0.
    let mut size = machine.slot_bytes[Class::Vector as usize];
    for class in spilled.chunk_by(|&a, &b| graph[a].ty == graph[b].ty) {
        let mut busy_until = BinaryHeap::new();
        for &node in class {
            let (start, end) = liveness.extent[node];
            offsets[node] = match busy_until.peek() {
                Some(&Reverse((until, offset))) if until < start => {
                    busy_until.pop();
                    offset
                }
                _ => {
                    let offset = size;
                    size += machine.slot_bytes[graph[node].ty as usize];
                    offset
                }
            };
            busy_until.push(Reverse((end, offsets[node])));
        }
    }
    for_each_slot(code, |slot| *slot = if *slot == SPARE_SLOT { 0 } else { offsets[Node::from_u32(*slot)] });
    size
}

fn for_each_slot(code: &mut PrimaryMap<Label, BlockCode>, mut visit: impl FnMut(&mut u32)) {
    let mut visit = |place: &mut Place| {
        if let Place::Slot(slot) = place {
            visit(slot);
        }
    };
    for block in code.values_mut() {
        for step in &mut block.steps {
            match step {
                Step::Move(Move { from, to, .. }) => [from, to].into_iter().for_each(&mut visit),
                Step::Run { operands, .. } => operands.iter_mut().for_each(&mut visit),
            }
        }
        block.edge_moves.iter_mut().flatten().flat_map(|step| [&mut step.from, &mut step.to]).for_each(&mut visit);
    }
}
