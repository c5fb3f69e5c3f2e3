//! Drops the nodes and parameters that nothing needs.

use cranelift_entity::SecondaryMap;

use super::{Behavior, Graph, Node, Operation};

impl<O: Operation> Graph<O> {
    /// Keeps what effects and branches depend on, and gives the number of uses of each node.
    pub fn prune(&mut self) -> SecondaryMap<Node, u32> {
        let uses = self.count_live_uses();
        for label in self.blocks.keys() {
            let mut exit = std::mem::take(&mut self[label].exit);
            for edge in exit.edges_mut() {
                let mut params = self[edge.target].params.iter();
                edge.args.retain(|_| params.next().is_some_and(|&param| uses[param] > 0));
            }
            self[label].exit = exit;
        }
        for block in self.blocks.values_mut() {
            block.params.retain(|&param| uses[param] > 0);
            block.nodes.retain(|&node| uses[node] > 0 || self.nodes[node].op.behavior() == Behavior::Effect);
        }
        uses
    }

    fn count_live_uses(&self) -> SecondaryMap<Node, u32> {
        let incoming = self.incoming();
        let mut uses = SecondaryMap::with_capacity(self.nodes.len());
        let mut place = SecondaryMap::<Node, u32>::with_capacity(self.nodes.len());
        let mut used = Vec::new();
        for block in self.blocks.values() {
            for (index, &param) in block.params.iter().enumerate() {
                place[param] = index as u32;
            }
            let effects = block.nodes.iter().filter(|&&node| self[node].op.behavior() == Behavior::Effect);
            used.extend(effects.flat_map(|&node| &self[node].args).copied().chain(block.exit.condition()));
        }
        while let Some(node) = used.pop() {
            uses[node] += 1;
            let data = &self[node];
            if uses[node] > 1 || data.op.behavior() == Behavior::Effect {
                continue;
            }
            if data.op == O::PARAM {
                used.extend(incoming[data.block].iter().map(|&edge| self.edge(edge).args[place[node] as usize]));
            } else {
                used.extend_from_slice(&data.args);
            }
        }
        uses
    }
}
