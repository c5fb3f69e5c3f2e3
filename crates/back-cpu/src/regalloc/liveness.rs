//! Where each value is live, and where it is used. Leaves have uses, but are never counted as live.

use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::{Class, Instruction};
use crate::graph::{EdgeId, Graph, Label, Node};

/// Counts through the code: one for each block's start, one for each instruction, and one for each block's exit.
pub type Position = u32;

pub struct Liveness {
    pub incoming: PrimaryMap<Label, SmallVec<[EdgeId; 2]>>,
    /// From a block's start to just past its exit.
    pub span: PrimaryMap<Label, Range<Position>>,
    /// In ascending order, without the block's own parameters.
    pub live_in: PrimaryMap<Label, Vec<Node>>,
    /// The most values of each class that are live at once in a block.
    pub pressure: PrimaryMap<Label, [u32; 3]>,
    /// For each instruction, the operands that it uses for the last time.
    pub dying: SecondaryMap<Node, u8>,
    /// The first and the last position at which a value is live.
    pub extent: SecondaryMap<Node, (Position, Position)>,
    first_use: Vec<u32>,
    uses: Vec<(Position, Label)>,
}

impl Liveness {
    pub fn new<O: Instruction>(graph: &Graph<O>) -> Liveness {
        let mut end = 0;
        let span = graph.blocks.values().map(|block| {
            let start = end;
            end += block.nodes.len() as u32 + 2;
            start..end
        });
        let mut liveness = Liveness {
            incoming: graph.incoming(),
            span: span.collect(),
            live_in: graph.blocks.keys().map(|_| Vec::new()).collect(),
            pressure: PrimaryMap::with_capacity(graph.blocks.len()),
            dying: SecondaryMap::with_capacity(graph.nodes.len()),
            extent: SecondaryMap::with_capacity(graph.nodes.len()),
            first_use: vec![0; graph.nodes.len() + 2],
            uses: Vec::new(),
        };
        liveness.list_uses(graph);
        liveness.propagate(graph);
        liveness.scan_blocks(graph);
        liveness
    }

    /// In ascending order.
    pub fn uses(&self, node: Node) -> &[(Position, Label)] {
        &self.uses[self.first_use[node.index()] as usize..self.first_use[node.index() + 1] as usize]
    }

    pub fn is_live_in(&self, node: Node, label: Label) -> bool {
        self.live_in[label].binary_search(&node).is_ok()
    }

    /// A counting sort of all uses by value.
    fn list_uses<O: Instruction>(&mut self, graph: &Graph<O>) {
        let mut all = Vec::with_capacity(graph.nodes.len() * 2);
        for (label, block) in &graph.blocks {
            let span = &self.span[label];
            for (&node, position) in block.nodes.iter().zip(span.start + 1..) {
                all.extend(graph[node].args.iter().map(|&arg| (arg, position, label)));
            }
            all.extend(block.exit.edges().iter().flat_map(|edge| &edge.args).map(|&arg| (arg, span.end - 1, label)));
        }
        for &(node, ..) in &all {
            self.first_use[node.index() + 2] += 1;
        }
        for index in 1..self.first_use.len() {
            self.first_use[index] += self.first_use[index - 1];
        }
        self.uses = vec![(0, Label::new(0)); all.len()];
        for (node, position, label) in all {
            let next = &mut self.first_use[node.index() + 1];
            self.uses[*next as usize] = (position, label);
            *next += 1;
        }
    }

    /// Walks back from the uses to the definitions, for 64 values at a time, so that a block that many cross is
    /// seldom visited.
    fn propagate<O: Instruction>(&mut self, graph: &Graph<O>) {
        let mut crossing = Vec::new();
        for (node, data) in graph.nodes.iter().filter(|&(node, _)| !graph.is_leaf(node)) {
            self.extent[node].1 = self.uses(node).last().map_or(0, |&(position, _)| position);
            crossing.extend(self.uses(node).iter().any(|&(_, label)| label != data.block).then_some(node));
        }
        // Sets of the batch's values.
        let [mut defined, mut live] = [(); 2].map(|()| SecondaryMap::<Label, u64>::with_capacity(graph.blocks.len()));
        let (mut pending, mut reached) = (BinaryHeap::new(), Vec::new());
        for batch in crossing.chunks(64) {
            for (bit, &node) in batch.iter().enumerate() {
                defined[graph[node].block] |= 1 << bit;
                let elsewhere = self.uses(node).iter().filter(|&&(_, label)| label != graph[node].block);
                pending.extend(elsewhere.map(|&(_, label)| (label, 1 << bit)));
            }
            while let Some((label, mut wanted)) = pending.pop() {
                while let Some(more) = pending.peek_mut().filter(|more| more.0 == label) {
                    wanted |= PeekMut::pop(more).1;
                }
                let new = wanted & !defined[label] & !live[label];
                if new != 0 {
                    reached.extend((live[label] == 0).then_some(label));
                    live[label] |= new;
                    pending.extend(self.incoming[label].iter().map(|&(source, _)| (source, new)));
                }
            }
            for label in reached.drain(..) {
                let end = self.incoming[label].iter().map(|&(source, _)| self.span[source].end).max().unwrap_or(0);
                let mut bits = std::mem::take(&mut live[label]);
                while bits != 0 {
                    let node = batch[bits.trailing_zeros() as usize];
                    self.live_in[label].push(node);
                    self.extent[node].1 = self.extent[node].1.max(end);
                    bits &= bits - 1;
                }
            }
            batch.iter().for_each(|&node| defined[graph[node].block] = 0);
        }
    }

    fn scan_blocks<O: Instruction>(&mut self, graph: &Graph<O>) {
        let mut live_in_scan_of = SecondaryMap::<Node, Option<Label>>::with_capacity(graph.nodes.len());
        for (label, block) in &graph.blocks {
            let mut count = [0; Class::None as usize + 1];
            let mut revive = |node: Node, count: &mut [u32]| {
                let was_dead = !graph.is_leaf(node) && live_in_scan_of[node].replace(label) != Some(label);
                count[graph[node].ty as usize] += u32::from(was_dead);
                was_dead
            };
            for edge in block.exit.edges() {
                for &node in edge.args.iter().chain(&self.live_in[edge.target]) {
                    revive(node, &mut count);
                }
            }
            let mut peak = [count[0], count[1], count[2]];
            for (index, &node) in block.nodes.iter().enumerate().rev() {
                self.extent[node].0 = self.span[label].start + 1 + index as u32;
                revive(node, &mut count);
                count[graph[node].ty as usize] -= 1;
                for (operand, &arg) in graph[node].args.iter().enumerate() {
                    self.dying[node] |= u8::from(revive(arg, &mut count)) << operand;
                }
                peak = std::array::from_fn(|class| peak[class].max(count[class]));
            }
            self.pressure.push(peak);
            // A parameter is written on each incoming edge.
            let exits = || self.incoming[label].iter().map(|&(source, _)| self.span[source].end - 1);
            for &param in &block.params {
                self.extent[param] = (exits().min().unwrap_or(0), exits().fold(self.extent[param].1, u32::max));
            }
        }
    }
}
