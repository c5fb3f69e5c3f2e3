//! The SSA container that the vector IR and the machine IR share.
//!
//! Blocks are numbered in the order of their code. Every edge leads forward, except those to a loop's header and
//! those to an isolated block, into which no value flows. A loop's blocks are contiguous.

mod builder;
mod prune;

use std::hash::Hash;
use std::ops::{Index, IndexMut};

pub use builder::{Builder, OpenEdge};
use cranelift_entity::{PrimaryMap, entity_impl};
use lanewright_ir::Location;
use smallvec::SmallVec;

/// A value: a leaf, a block's parameter or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "n");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(u32);
entity_impl!(Label, "L");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub type Nodes = SmallVec<[Node; 4]>;

pub trait Operation: Copy + Eq + Hash {
    type Type: Copy + Eq + Hash;
    const PARAM: Self;

    fn behavior(&self) -> Behavior;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Behavior {
    /// Available everywhere, and listed in no block.
    Leaf,
    /// May be shared, and computed anywhere that its operands are.
    Pure,
    /// Stays where it is, unless nothing uses it.
    Pinned,
    /// Stays where it is.
    Effect,
}

pub struct Graph<O: Operation> {
    pub nodes: PrimaryMap<Node, NodeData<O>>,
    pub blocks: PrimaryMap<Label, Block>,
    pub loops: PrimaryMap<Loop, LoopData>,
}

pub struct NodeData<O: Operation> {
    pub op: O,
    pub ty: O::Type,
    pub args: Nodes,
    pub block: Label,
    pub location: Location,
}

#[derive(Default)]
pub struct Block {
    pub params: Vec<Node>,
    pub nodes: Vec<Node>,
    pub exit: Exit,
    /// The immediate dominator. The entry and isolated blocks have none.
    pub parent: Option<Label>,
    pub innermost: Option<Loop>,
    pub cold: bool,
}

#[derive(Clone, Copy)]
pub struct LoopData {
    /// The one block outside the loop that jumps to its header.
    pub preheader: Label,
    pub header: Label,
    pub last: Label,
    pub parent: Option<Loop>,
    pub depth: u32,
}

#[derive(Clone)]
pub struct Edge {
    pub target: Label,
    pub args: Nodes,
}

#[derive(Clone, Default)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch(Node, [Edge; 2]),
    #[default]
    Return,
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_ref(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Return => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_mut(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Return => &mut [],
        }
    }

    pub fn condition(&self) -> Option<Node> {
        if let Exit::Branch(condition, _) = self { Some(*condition) } else { None }
    }
}

/// An edge, named by its source and its place among that block's edges.
pub type EdgeId = (Label, usize);

impl<O: Operation> Graph<O> {
    pub fn is_leaf(&self, node: Node) -> bool {
        self[node].op.behavior() == Behavior::Leaf
    }

    pub fn edge(&self, (source, index): EdgeId) -> &Edge {
        &self[source].exit.edges()[index]
    }

    /// The edges into each block, in the order of their sources.
    pub fn incoming(&self) -> PrimaryMap<Label, SmallVec<[EdgeId; 2]>> {
        let mut incoming: PrimaryMap<Label, SmallVec<[EdgeId; 2]>> =
            self.blocks.keys().map(|_| SmallVec::new()).collect();
        for (label, block) in &self.blocks {
            for (index, edge) in block.exit.edges().iter().enumerate() {
                incoming[edge.target].push((label, index));
            }
        }
        incoming
    }

    /// The loop that this block heads.
    pub fn headed_by(&self, label: Label) -> Option<Loop> {
        self[label].innermost.filter(|&id| self.loops[id].header == label)
    }
}

impl<O: Operation> Index<Node> for Graph<O> {
    type Output = NodeData<O>;

    fn index(&self, node: Node) -> &NodeData<O> {
        &self.nodes[node]
    }
}

impl<O: Operation> IndexMut<Node> for Graph<O> {
    fn index_mut(&mut self, node: Node) -> &mut NodeData<O> {
        &mut self.nodes[node]
    }
}

impl<O: Operation> Index<Label> for Graph<O> {
    type Output = Block;

    fn index(&self, label: Label) -> &Block {
        &self.blocks[label]
    }
}

impl<O: Operation> IndexMut<Label> for Graph<O> {
    fn index_mut(&mut self, label: Label) -> &mut Block {
        &mut self.blocks[label]
    }
}
