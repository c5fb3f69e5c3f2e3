//! The control-flow graph: which blocks are reached, in what order, and from where.

use crate::{Block, Function, Groups};

#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    positions: Vec<u32>,
    predecessors: Groups<Block, Block>,
    /// The depth-first spanning tree: each block in preorder, with its parent's place in this list.
    pub(crate) spanning_tree: Vec<(Block, u32)>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut positions = vec![UNREACHED; count];
        let mut order = Vec::with_capacity(count);
        let mut spanning_tree = Vec::with_capacity(count);
        spanning_tree.push((Function::ENTRY, 0));
        positions[0] = 0;
        // Edges are followed last to first, which puts a branch's first target first in the order.
        let mut stack = vec![(0, function[Function::ENTRY].terminator.edges())];
        while let Some((node, edges)) = stack.pop() {
            let Some((edge, rest)) = edges.split_last() else {
                order.push(spanning_tree[node as usize].0);
                continue;
            };
            stack.push((node, rest));
            if std::mem::replace(&mut positions[edge.target.as_u32() as usize], 0) == UNREACHED {
                stack.push((spanning_tree.len() as u32, function[edge.target].terminator.edges()));
                spanning_tree.push((edge.target, node));
            }
        }
        order.reverse();
        for (position, block) in order.iter().enumerate() {
            positions[block.as_u32() as usize] = position as u32;
        }
        let edges = || order.iter().flat_map(|&from| function[from].terminator.successors().map(move |to| (to, from)));
        let predecessors = Groups::new(count, edges);
        Cfg { order, positions, predecessors, spanning_tree }
    }

    /// The reachable blocks in reverse postorder: each comes after those that dominate it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A reachable block's place in [`Self::order`].
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.positions[block.as_u32() as usize] as usize
    }

    /// The reachable blocks that lead here, in order, once for each edge.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(block)
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions.get(block.as_u32() as usize).is_some_and(|&position| position != UNREACHED)
    }
}
