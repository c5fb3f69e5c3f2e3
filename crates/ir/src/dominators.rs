//! The dominator tree, by the semi-NCA algorithm (Georgiadis, Tarjan and Werneck, 2006).

use cranelift_entity::SecondaryMap;

use crate::{Block, Cfg, Function, Groups};

#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    children: Groups<Block, Block>,
}

/// In a preorder walk of the tree, a block and those that it dominates have the `size` numbers from `first` on.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    parent: Option<Block>,
    first: u32,
    size: u32,
}

impl Dominators {
    pub fn new(function: &Function, cfg: &Cfg) -> Dominators {
        let mut nodes = SecondaryMap::<Block, Node>::new();
        nodes.resize(function.blocks.len());
        let tree = &cfg.spanning_tree;
        for (&(block, _), parent) in tree.iter().zip(immediate_dominators(function, cfg)).skip(1) {
            nodes[block].parent = Some(tree[parent as usize].0);
        }
        for &block in cfg.order().iter().rev() {
            nodes[block].size += 1;
            if let Some(parent) = nodes[block].parent {
                nodes[parent].size += nodes[block].size;
            }
        }
        let edges = || cfg.order().iter().filter_map(|&block| Some((nodes[block].parent?, block)));
        let children = Groups::new(function.blocks.len(), edges);
        for &block in cfg.order() {
            let mut next = nodes[block].first + 1;
            for &child in children.get(block) {
                nodes[child].first = next;
                next += nodes[child].size;
            }
        }
        Dominators { nodes, children }
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// The blocks whose parent this is, in reverse postorder.
    #[inline]
    pub fn children(&self, block: Block) -> &[Block] {
        self.children.get(block)
    }

    /// Whether `b` is reachable and every path to it passes `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (self.nodes[a], self.nodes[b]);
        b.size != 0 && b.first.wrapping_sub(a.first) < a.size
    }

    /// The reachable blocks, each directly before those that it dominates, and after the sources of its forward edges.
    pub fn preorder(&self) -> Vec<Block> {
        let mut order = vec![Function::ENTRY; self.nodes[Function::ENTRY].size as usize];
        for (block, node) in self.nodes.iter().filter(|(_, node)| node.size != 0) {
            order[node.first as usize] = block;
        }
        order
    }
}

/// Here a block goes by its place in the spanning tree's preorder.
fn immediate_dominators(function: &Function, cfg: &Cfg) -> Vec<u32> {
    let tree = &cfg.spanning_tree;
    let mut numbers = vec![0; function.blocks.len()];
    for (number, (block, _)) in tree.iter().enumerate() {
        numbers[block.as_u32() as usize] = number as u32;
    }
    let mut parents: Vec<u32> = tree.iter().map(|&(_, parent)| parent).collect();
    // `least[v]` is the least semidominator on the tree path from `v` up to, but without, `ancestors[v]`.
    let mut ancestors = parents.clone();
    let mut least: Vec<u32> = (0..tree.len() as u32).collect();
    let mut semidominators = least.clone();
    let mut path = Vec::new();
    for node in (1..tree.len()).rev() {
        for predecessor in cfg.predecessors(tree[node].0) {
            let start = numbers[predecessor.as_u32() as usize] as usize;
            let mut top = start;
            while ancestors[top] as usize > node {
                path.push(top);
                top = ancestors[top] as usize;
            }
            while let Some(below) = path.pop() {
                least[below] = least[below].min(least[top]);
                ancestors[below] = ancestors[top];
                top = below;
            }
            semidominators[node] = semidominators[node].min(least[start]);
        }
        least[node] = semidominators[node];
    }
    for node in 1..tree.len() {
        while parents[node] > semidominators[node] {
            parents[node] = parents[parents[node] as usize];
        }
    }
    parents
}
