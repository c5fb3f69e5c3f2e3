//! Decides what the registers hold at the start of each block.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::assign::{Assigner, State};
use super::{CLASSES, Class, Home, Instruction, Register};
use crate::graph::{EdgeId, Label, LoopData, Node};

/// Registers that a crowded loop leaves free, for reloading what it could not keep.
const RELOAD_MARGIN: usize = 1;

impl<O: Instruction> Assigner<'_, O> {
    pub fn entry_state(&self, label: Label) -> State {
        match self.graph.headed_by(label) {
            Some(id) => self.loop_entry(self.graph.loops[id]),
            None if self.graph[label].parent.is_some() => self.join_entry(label),
            None => State::empty(),
        }
    }

    /// Keeps the values that all frequent predecessors have in registers.
    fn join_entry(&self, label: Label) -> State {
        let incoming = &self.liveness.incoming[label];
        let mut frequent: SmallVec<[EdgeId; 2]> =
            incoming.iter().copied().filter(|edge| !self.graph[edge.0].cold).collect();
        if frequent.is_empty() {
            frequent.clone_from(incoming);
        }
        let (&primary, others) = frequent.split_last().expect("a block with a dominator has a predecessor");
        let before = &self.exit_states[primary.0];
        let mut state = State::empty();
        for (register, node) in before.held(u64::MAX) {
            let needed = self.graph.is_leaf(node) || self.liveness.is_live_in(node, label);
            let dirty = others.iter().try_fold(before.is_dirty(register), |dirty, edge| {
                let other = &self.exit_states[edge.0];
                Some(dirty || other.is_dirty(other.find(node)?))
            });
            if let Some(dirty) = dirty.filter(|_| needed) {
                state.put(register, node, dirty);
            }
        }
        self.place_params(&mut state, label, primary);
        state
    }

    /// Gives the block's parameters registers while there are any: their arguments' on `edge`, where possible.
    fn place_params(&self, state: &mut State, label: Label, edge: EdgeId) {
        let params = &self.graph[label].params;
        let mut unplaced = SmallVec::<[Node; 8]>::new();
        for (&param, &arg) in params.iter().zip(&self.graph.edge(edge).args) {
            match self.exit_states[edge.0].find(arg).filter(|register| state.occupied >> register & 1 == 0) {
                Some(register) => state.put(register, param, true),
                None => unplaced.push(param),
            }
        }
        let start = self.liveness.span[label].start;
        unplaced.sort_by_cached_key(|&param| self.distance_to_use(param, label, start));
        for param in unplaced {
            let class = self.machine.allocatable[self.graph[param].ty as usize];
            let leaves = state.held(class).filter(|&(_, node)| self.graph.is_leaf(node));
            let idlest_leaf =
                || leaves.max_by_key(|&(_, leaf)| self.distance_to_use(leaf, label, start)).map(|held| held.0);
            let preferred = self.preferred[param].map_or(0, |register| 1 << register);
            if let Some(register) =
                lowest(class & !state.occupied & preferred).or(lowest(class & !state.occupied)).or_else(idlest_leaf)
            {
                state.put(register, param, true);
            }
        }
    }

    /// Fills the registers that the loop's own values leave with the invariants that it uses most.
    fn loop_entry(&self, data: LoopData) -> State {
        let before = &self.exit_states[data.preheader];
        let used = self.invariants_by_use(data);
        let mut state = State::empty();
        let mut to_load = Vec::new();
        for class in CLASSES {
            let registers = self.machine.allocatable[class as usize];
            let of_class = |node: &Node| self.graph[*node].ty == class;
            let idle = before.held(registers).map(|(_, node)| node);
            let idle = idle.filter(|&node| self.liveness.is_live_in(node, data.header) && !used.contains(&node));
            let wanted: Vec<Node> = used.iter().copied().filter(of_class).chain(idle).collect();
            let room = (registers.count_ones() as usize).saturating_sub(self.own_pressure(data, class));
            let crowded = used.iter().copied().filter(of_class).count() > room;
            let kept = if crowded { room.saturating_sub(RELOAD_MARGIN) } else { room };
            for &node in wanted.iter().take(kept) {
                match before.find(node) {
                    // What may be evicted inside the loop is stored once, before it.
                    Some(register) => state.put(register, node, before.is_dirty(register) && wanted.len() + 2 < room),
                    None => to_load.push(node),
                }
            }
        }
        self.place_params(&mut state, data.header, (data.preheader, 0));
        for node in to_load {
            if let Some(register) = lowest(self.machine.allocatable[self.graph[node].ty as usize] & !state.occupied) {
                state.put(register, node, false);
            }
        }
        state
    }

    fn frequent_blocks(&self, data: LoopData) -> impl Iterator<Item = Label> {
        let all = (data.header.as_u32()..=data.last.as_u32()).map(Label::from_u32);
        all.filter(move |&label| self.graph[label].cold == self.graph[data.header].cold)
    }

    /// The most registers that values defined inside the loop need at once.
    fn own_pressure(&self, data: LoopData, class: Class) -> usize {
        let peak = self.frequent_blocks(data).map(|label| self.liveness.pressure[label][class as usize]).max();
        let invariants =
            self.liveness.live_in[data.header].iter().filter(|&&node| self.graph[node].ty == class).count();
        (peak.unwrap_or(0) as usize).saturating_sub(invariants)
    }

    /// The values from outside that the loop reads, starting with the one that gains most from a register.
    fn invariants_by_use(&self, data: LoopData) -> Vec<Node> {
        let graph = self.graph;
        let mut gains = FxHashMap::<Node, u64>::default();
        for label in self.frequent_blocks(data) {
            let depth = graph[label].innermost.map_or(0, |id| graph.loops[id].depth.saturating_sub(data.depth));
            for &node in &graph[label].nodes {
                let in_memory = graph[node].op.constraints(graph[node].args.len()).memory;
                for (index, &arg) in graph[node].args.iter().enumerate() {
                    if graph[arg].block < data.header
                        && !matches!(graph[arg].op.home(), Some(Home::Anywhere | Home::Register(_)))
                    {
                        *gains.entry(arg).or_default() += (2 - u64::from(in_memory >> index & 1)) << (3 * depth.min(8));
                    }
                }
            }
        }
        let mut ranked: Vec<Node> = gains.keys().copied().collect();
        ranked.sort_by_cached_key(|node| (Reverse(gains[node]), *node));
        ranked
    }
}

fn lowest(registers: u64) -> Option<Register> {
    (registers != 0).then(|| registers.trailing_zeros() as Register)
}
