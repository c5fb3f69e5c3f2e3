//! Builds a graph in the order of its code. Pure nodes are shared and hoisted out of loops as they are added.

use std::hash::BuildHasher;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use lanewright_ir::Location;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Behavior, Block, Edge, Exit, Graph, Label, Loop, LoopData, Node, NodeData, Operation};

/// What is hoisted is live all through its loop. Beyond this many it would only be spilled, at a quadratic cost.
const MOST_HOISTED: u32 = 512;

pub struct Builder<O: Operation> {
    pub graph: Graph<O>,
    pub location: Location,
    current: Label,
    innermost: Option<Loop>,
    /// The dominators of the current block, outermost first, and the same as a set.
    scope: Vec<Label>,
    in_scope: SecondaryMap<Label, bool>,
    /// For each block, one of its dominators and how many steps up that is. They are Myers's skew-binary links, by
    /// which any dominator is a logarithmic number of steps away.
    skips: SecondaryMap<Label, (Label, u32)>,
    /// How many nodes have been hoisted out of each loop.
    hoisted: SecondaryMap<Loop, u32>,
    /// The latest pure node with each hash. A collision only loses a chance to share.
    by_hash: FxHashMap<u64, Node>,
}

/// An edge whose target does not exist yet.
#[must_use]
pub struct OpenEdge {
    source: Label,
    index: usize,
}

impl<O: Operation> Builder<O> {
    pub fn new() -> Self {
        let mut blocks = PrimaryMap::new();
        blocks.push(Block::default());
        Self::over(Graph { nodes: PrimaryMap::new(), blocks, loops: PrimaryMap::new() })
    }

    /// Starts a graph with the same blocks and loops as `model`, all empty, to be filled through `switch_to`.
    pub fn shaped_like<M: Operation>(model: &Graph<M>) -> Self {
        let empty = |block: &Block| Block {
            parent: block.parent,
            innermost: block.innermost,
            cold: block.cold,
            ..Block::default()
        };
        let blocks = model.blocks.values().map(empty).collect();
        Self::over(Graph { nodes: PrimaryMap::with_capacity(model.nodes.len()), blocks, loops: model.loops.clone() })
    }

    fn over(graph: Graph<O>) -> Self {
        let mut builder = Builder {
            by_hash: FxHashMap::with_capacity_and_hasher(512, FxBuildHasher),
            graph,
            location: Location::UNKNOWN,
            current: Label::new(0),
            innermost: None,
            scope: Vec::new(),
            in_scope: SecondaryMap::new(),
            skips: SecondaryMap::with_default((Label::new(0), 0)),
            hoisted: SecondaryMap::new(),
        };
        builder.switch_to(Label::new(0));
        builder
    }

    pub fn current(&self) -> Label {
        self.current
    }

    pub fn is_cold(&self) -> bool {
        self.graph[self.current].cold
    }

    /// Whether the current block may use `node`.
    pub fn is_available(&self, node: Node) -> bool {
        self.graph.is_leaf(node) || self.in_scope[self.graph[node].block]
    }

    pub fn add(&mut self, op: O, ty: O::Type, args: &[Node]) -> Node {
        let behavior = op.behavior();
        if matches!(behavior, Behavior::Pinned | Behavior::Effect) {
            return self.append(self.current, op, ty, args);
        }
        let hash = FxBuildHasher.hash_one((op, ty, args));
        if let Some(&known) = self.by_hash.get(&hash) {
            let data = &self.graph[known];
            if data.op == op && data.ty == ty && *data.args == *args && self.is_available(known) {
                return known;
            }
        }
        let node = match behavior {
            Behavior::Leaf => self.create(Label::new(0), op, ty, args),
            _ => {
                let place = self.outermost_place(args);
                self.append(place, op, ty, args)
            }
        };
        self.by_hash.insert(hash, node);
        node
    }

    /// The end of the block that runs least often and still follows the definitions of `args`.
    fn outermost_place(&mut self, args: &[Node]) -> Label {
        let latest = args.iter().map(|&arg| self.graph[arg].block).max().unwrap_or(Label::new(0));
        let mut place = self.current;
        while let Some(id) = self.graph[place].innermost {
            let LoopData { header, preheader, .. } = self.graph.loops[id];
            if latest >= header || self.graph[place].cold || self.hoisted[id] == MOST_HOISTED {
                break;
            }
            self.hoisted[id] += 1;
            place = preheader;
        }
        place
    }

    fn create(&mut self, block: Label, op: O, ty: O::Type, args: &[Node]) -> Node {
        self.graph.nodes.push(NodeData { op, ty, args: args.into(), block, location: self.location })
    }

    fn append(&mut self, block: Label, op: O, ty: O::Type, args: &[Node]) -> Node {
        let node = self.create(block, op, ty, args);
        self.graph[block].nodes.push(node);
        node
    }

    pub fn add_param(&mut self, block: Label, ty: O::Type) -> Node {
        let param = self.create(block, O::PARAM, ty, &[]);
        self.graph[block].params.push(param);
        param
    }

    /// Gives the current block, which `edges` lead to, a parameter that takes one of `args` from each.
    pub fn merge(&mut self, edges: &[OpenEdge], args: &[Node]) -> Node {
        for (edge, &arg) in edges.iter().zip(args) {
            self.edge_mut(edge).args.push(arg);
        }
        self.add_param(self.current, self.graph[args[0]].ty)
    }

    pub fn jump(&mut self) -> OpenEdge {
        self.graph[self.current].exit = Exit::Jump(self.placeholder());
        OpenEdge { source: self.current, index: 0 }
    }

    /// Gives the edge that is taken when `condition` holds, then the other.
    pub fn branch(&mut self, condition: Node) -> [OpenEdge; 2] {
        self.graph[self.current].exit = Exit::Branch(condition, [self.placeholder(), self.placeholder()]);
        [0, 1].map(|index| OpenEdge { source: self.current, index })
    }

    fn placeholder(&self) -> Edge {
        Edge { target: self.current, args: Default::default() }
    }

    fn edge_mut(&mut self, edge: &OpenEdge) -> &mut Edge {
        &mut self.graph[edge.source].exit.edges_mut()[edge.index]
    }

    /// Continues where `edges` meet. The new block is cold if `cold` is set or all their sources are.
    pub fn join(&mut self, edges: &[OpenEdge], cold: bool) {
        let cold = cold || edges.iter().all(|edge| self.graph[edge.source].cold);
        if let [only] = edges {
            let source = &mut self.graph[only.source];
            let falls_through = only.source == self.current && matches!(source.exit, Exit::Jump(_));
            if falls_through && source.cold == cold && source.innermost == self.innermost {
                source.exit = Exit::Return;
                return;
            }
        }
        let parent = edges.iter().map(|edge| edge.source).reduce(|a, b| self.common_dominator(a, b));
        let label = self.start_block(parent, cold);
        for edge in edges {
            self.edge_mut(edge).target = label;
        }
    }

    pub fn common_dominator(&self, a: Label, b: Label) -> Label {
        let (mut earlier, mut later) = (a.min(b), a.max(b));
        while earlier != later {
            // Dominators come first, so none of the later block's that is past the earlier block dominates both.
            let (parent, far) =
                (self.graph[later].parent.expect("edges that meet come from one isolated block"), self.skips[later].0);
            let next = if far >= earlier { far } else { parent };
            (earlier, later) = (earlier.min(next), earlier.max(next));
        }
        earlier
    }

    /// Continues in a block that any block may lead to, because it uses no earlier value.
    pub fn isolated_block(&mut self) -> Label {
        self.start_block(None, false)
    }

    fn start_block(&mut self, parent: Option<Label>, cold: bool) -> Label {
        let label = self.graph.blocks.push(Block { parent, innermost: self.innermost, cold, ..Block::default() });
        let skip = parent.map_or((label, 0), |parent| {
            let ((far, length), after) = (self.skips[parent], self.skips[self.skips[parent].0]);
            if length == after.1 && far != parent { (after.0, 2 * length + 1) } else { (parent, 1) }
        });
        self.skips[label] = skip;
        self.switch_to(label);
        label
    }

    /// Leads `edge` to a loop's header or an isolated block.
    pub fn connect(&mut self, edge: OpenEdge, target: Label, args: &[Node]) {
        *self.edge_mut(&edge) = Edge { target, args: args.into() };
    }

    /// Continues in the header of a new loop. Gives the header, and its parameters, which start as `initial`.
    pub fn begin_loop(&mut self, initial: &[Node]) -> (Label, Vec<Node>) {
        let (preheader, header) = (self.current, self.graph.blocks.next_key());
        let entry = self.jump();
        self.connect(entry, header, initial);
        let parent = self.innermost;
        let depth = parent.map_or(1, |parent| self.graph.loops[parent].depth + 1);
        self.innermost = Some(self.graph.loops.push(LoopData { preheader, header, last: header, parent, depth }));
        self.start_block(Some(preheader), self.is_cold());
        (header, initial.iter().map(|&value| self.add_param(header, self.graph[value].ty)).collect())
    }

    /// Blocks that start from now on are outside the innermost loop.
    pub fn end_loop(&mut self) {
        let data = &mut self.graph.loops[self.innermost.expect("a loop was begun")];
        data.last = self.current;
        self.innermost = data.parent;
    }

    pub fn switch_to(&mut self, label: Label) {
        let mut missing = smallvec::SmallVec::<[Label; 4]>::new();
        let mut ancestor = Some(label);
        while let Some(block) = ancestor.filter(|&block| !self.in_scope[block]) {
            missing.push(block);
            ancestor = self.graph[block].parent;
        }
        while let Some(left) = self.scope.pop_if(|top| Some(*top) != ancestor) {
            self.in_scope[left] = false;
        }
        for block in missing.into_iter().rev() {
            self.in_scope[block] = true;
            self.scope.push(block);
        }
        self.current = label;
    }
}
