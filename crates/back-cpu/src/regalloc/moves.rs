//! The moves on an edge, which turn the state at its source into the state that its target expects.

use super::assign::Assigner;
use super::{Home, Instruction, Machine, Move, Place};
use crate::graph::{EdgeId, Node};

/// Stands for a slot that belongs to no value, through which a cycle of moves can be broken.
pub const SPARE_SLOT: u32 = u32::MAX;

impl<O: Instruction> Assigner<'_, O> {
    pub fn edge_moves(&self, id: EdgeId) -> Vec<Move> {
        let (graph, edge) = (self.graph, self.graph.edge(id));
        let (before, after) = (&self.exit_states[id.0], &self.entry_states[edge.target]);
        let mut parallel = Vec::new();
        let mut send = |node: Node, to: Place| {
            let from = match graph[node].op.home() {
                Some(Home::Anywhere) => return,
                Some(Home::Register(register)) => Place::Register(register),
                _ => before.find(node).map_or(self.memory_of(node), Place::Register),
            };
            if from != to {
                parallel.push(Move { class: graph[node].ty, from, to });
            }
        };
        for (&param, &arg) in graph[edge.target].params.iter().zip(&edge.args) {
            send(arg, after.find(param).map_or(self.memory_of(param), Place::Register));
        }
        for (register, node) in after.held(u64::MAX) {
            if graph[node].op != O::PARAM || graph[node].block != edge.target {
                send(node, Place::Register(register));
            }
        }
        for (_, node) in before.held(before.dirty) {
            if self.liveness.is_live_in(node, edge.target) && !after.find(node).is_some_and(|at| after.is_dirty(at)) {
                send(node, self.memory_of(node));
            }
        }
        sequence(parallel, self.machine)
    }
}

/// Orders moves that should happen at once, so that none overwrites what another has yet to read.
fn sequence(mut pending: Vec<Move>, machine: &Machine) -> Vec<Move> {
    let in_memory = |place: Place| !matches!(place, Place::Register(_));
    let scratch = |step: &Move| Place::Register(machine.scratch[step.class as usize]);
    let mut ordered = Vec::with_capacity(pending.len());
    while let Some(&first) = pending.first() {
        let step = match pending.iter().position(|step| pending.iter().all(|other| other.from != step.to)) {
            Some(ready) => pending.swap_remove(ready),
            None => {
                // Only cycles are left. Moves between slots need the scratch register for themselves.
                let scratch_is_needed = pending.iter().any(|step| in_memory(step.from) && in_memory(step.to));
                let saved = if scratch_is_needed { Place::Slot(SPARE_SLOT) } else { scratch(&first) };
                pending[0].from = saved;
                Move { to: saved, ..first }
            }
        };
        if in_memory(step.from) && in_memory(step.to) {
            ordered.extend([Move { to: scratch(&step), ..step }, Move { from: scratch(&step), ..step }]);
        } else {
            ordered.push(step);
        }
    }
    ordered
}
