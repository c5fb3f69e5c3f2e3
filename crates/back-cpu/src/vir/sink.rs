//! Moves masks, and the vectors of ids that they compare, down to the blocks that use them.
//!
//! A guard's mask is made before the scalar test that mostly finds it full, and only the rarer path needs it. What
//! moves is computed from scalars alone, or inverts a mask, so no more vectors are live for it.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use super::{Builder, Vop};
use crate::graph::{Behavior, Label, Node, Operation};

impl Builder {
    pub(super) fn sink_masks(&mut self) {
        let mut may_move = SecondaryMap::<Node, bool>::with_capacity(self.graph.nodes.len());
        for (node, data) in &self.graph.nodes {
            let is_source = |&arg: &Node| may_move[arg] || self.graph.is_leaf(arg) || self.ty(arg).is_scalar();
            let is_test = matches!(data.op, Vop::Arith(lanewright_ir::Op::ICmp(_)));
            may_move[node] = data.op.behavior() == Behavior::Pure
                && (is_test || !data.ty.is_scalar())
                && (data.args.iter().all(is_source) || self.inverse(node).is_some());
        }
        // For each node, the latest block that dominates all the uses which have been passed.
        let mut needed = SecondaryMap::<Node, PackedOption<Label>>::with_capacity(self.graph.nodes.len());
        let mut arrivals = SecondaryMap::<Label, Vec<Node>>::new();
        for label in self.graph.blocks.keys().rev() {
            let need = |builder: &Builder, needed: &mut SecondaryMap<Node, PackedOption<Label>>, node: Node, at| {
                if may_move[node] {
                    needed[node] = needed[node].expand().map_or(at, |other| builder.common_dominator(other, at)).into();
                }
            };
            let exit = &self.graph[label].exit;
            let passed = exit.edges().iter().flat_map(|edge| edge.args.iter().copied());
            passed.chain(exit.condition()).for_each(|node| need(self, &mut needed, node, label));
            let mut nodes = std::mem::take(&mut self.graph[label].nodes);
            for &node in nodes.iter().rev() {
                let place = needed[node].expand().map_or(label, |latest| self.outside_loops(latest, label));
                if place != label {
                    self.graph[node].block = place;
                    arrivals[place].push(node);
                }
                self.graph[node].args.iter().for_each(|&arg| need(self, &mut needed, arg, place));
            }
            nodes.retain(|&node| self.graph[node].block == label);
            self.graph[label].nodes = nodes;
        }
        for (label, arrived) in arrivals.iter_mut().filter(|(_, arrived)| !arrived.is_empty()) {
            self.graph[label].nodes.splice(..0, arrived.drain(..).rev());
        }
    }

    /// `latest`, or its last dominator that is in no loop which `home` is not in.
    fn outside_loops(&self, mut latest: Label, home: Label) -> Label {
        while let Some(data) =
            self.graph[latest].innermost.map(|id| self.graph.loops[id]).filter(|data| data.header > home)
        {
            latest = data.preheader;
        }
        latest
    }
}
