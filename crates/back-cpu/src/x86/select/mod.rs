//! Instruction selection.
//!
//! Each node of the vector IR is translated in order. A pattern looks through its operands to fuse them, and what
//! that leaves unused is pruned afterwards. A vector of 64-bit lanes may take two registers, called its halves.

mod lanes;
mod masks;
mod memory;
mod scalar;
mod shuffle;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::mir::{Form, Inst, MachineProgram, Mop};
use super::opcodes::{Opcode, PERMT2D};
use crate::graph::{self, Edge, Exit, Graph, Label, Node};
use crate::regalloc::Class;
use crate::vir::{Element, Program, Target, Ty, Vop};

pub fn select(mut program: Program) -> MachineProgram {
    let uses = program.graph.prune();
    let mut selector = Selector {
        vir: &program.graph,
        target: program.target,
        uses,
        splat_uses: SecondaryMap::new(),
        out: graph::Builder::shaped_like(&program.graph),
        selected: SecondaryMap::with_capacity(program.graph.nodes.len()),
        pool: Vec::new(),
        pooled: FxHashMap::default(),
        inverse: FxHashMap::default(),
        wide_masks: FxHashMap::default(),
        vector_bytes: 16,
    };
    for node in program.graph.blocks.values().flat_map(|block| &block.nodes).map(|&node| &program.graph[node]) {
        if node.op == Vop::Splat && node.ty != Ty::Mask {
            selector.splat_uses[node.args[0]] += 1;
        }
    }
    program.graph.blocks.keys().for_each(|label| selector.block(label));
    MachineProgram {
        evex: selector.evex(),
        graph: selector.out.graph,
        pool: selector.pool,
        vector_bytes: selector.vector_bytes,
    }
}

/// The one or two machine values that make up a value of the vector IR.
type Halves = SmallVec<[Node; 2]>;

struct Selector<'a> {
    vir: &'a Graph<Vop>,
    target: Target,
    uses: SecondaryMap<Node, u32>,
    /// How many of a scalar's uses only spread it over lanes.
    splat_uses: SecondaryMap<Node, u32>,
    out: graph::Builder<Mop>,
    selected: SecondaryMap<Node, Halves>,
    pool: Vec<u8>,
    pooled: FxHashMap<[u8; 64], u32>,
    /// For a machine value that flips every bit of another, that other.
    inverse: FxHashMap<Node, Node>,
    /// For a mask that was narrowed from a comparison of 64-bit lanes, that comparison.
    wide_masks: FxHashMap<Node, Halves>,
    vector_bytes: u8,
}

impl Selector<'_> {
    fn block(&mut self, label: Label) {
        let block = &self.vir[label];
        self.out.switch_to(label);
        for &param in &block.params {
            let ty = self.vir[param].ty;
            let (class, count) = (self.class(ty), self.half_count(ty));
            self.note_length(ty);
            self.selected[param] = (0..count).map(|_| self.out.add_param(label, class)).collect();
        }
        for &node in &block.nodes {
            self.out.location = self.vir[node].location;
            self.note_length(self.vir[node].ty);
            self.selected[node] = self.node(node);
        }
        self.out.graph[label].exit = match &block.exit {
            Exit::Return => Exit::Return,
            Exit::Jump(edge) => Exit::Jump(self.edge(edge)),
            Exit::Branch(condition, edges) => {
                let edges = [self.edge(&edges[0]), self.edge(&edges[1])];
                Exit::Branch(self.branch_condition(*condition), edges)
            }
        };
    }

    fn edge(&mut self, edge: &Edge) -> Edge {
        Edge { target: edge.target, args: edge.args.iter().flat_map(|&arg| self.halves(arg)).collect() }
    }

    fn node(&mut self, node: Node) -> Halves {
        let data = &self.vir[node];
        match data.op {
            Vop::Param
            | Vop::Undef
            | Vop::Const(_)
            | Vop::Ramp { .. }
            | Vop::Pattern(_)
            | Vop::Frame
            | Vop::Word(_) => {
                unreachable!("blocks list only instructions")
            }
            Vop::Arith(op) => match data.ty {
                Ty::Scalar(_) => smallvec![self.scalar_arithmetic(op, node)],
                Ty::Mask => smallvec![self.mask_arithmetic(op, node)],
                Ty::Lanes(_) | Ty::Void => self.lane_arithmetic(op, node),
            },
            Vop::Lesser | Vop::Greater | Vop::MulLowHalves | Vop::Interleave { .. } => self.plain_binary(node),
            Vop::FromHalf | Vop::ToHalf => smallvec![self.half_conversion(node)],
            Vop::TrailingZeros => smallvec![self.trailing_zeros(data.args[0])],
            Vop::Splat if data.ty == Ty::Mask => smallvec![self.spread_truth(data.args[0])],
            Vop::Splat => self.spread(data.args[0], data.ty),
            Vop::Unsplat if self.vir[data.args[0]].ty == Ty::Mask => smallvec![self.mask_bits(data.args[0], true)],
            Vop::First | Vop::Unsplat => smallvec![self.first_lane(data.args[0])],
            Vop::Bits => smallvec![self.mask_bits(data.args[0], self.target.lanes == 1)],
            Vop::Permute => smallvec![self.permute(data.args[0], data.args[1])],
            Vop::PermuteTwo => {
                let inst = Inst::new(Form::Ternary, PERMT2D, self.length(Element::I32));
                self.each_half(inst, &[data.args[0], data.args[2], data.args[1]])
            }
            Vop::Pair => self.pair(data.args[0], data.args[1]),
            Vop::HighHalves => {
                let wide = self.halves(data.args[0]);
                smallvec![self.narrow(&wide, true)]
            }
            Vop::Load(bytes) => self.load(node, bytes),
            Vop::Store(bytes) => self.store(&data.args, bytes),
            Vop::Prefetch => self.prefetch(data.args[0]),
            Vop::LoadLanes(bytes) => self.load_lanes(node, bytes),
            Vop::StoreLanes(bytes) => self.store_lanes(&data.args, bytes),
            Vop::Gather | Vop::Scatter => self.gather_or_scatter(node),
            Vop::LoadRows(bytes) => self.load_rows(node, bytes),
            Vop::StoreRows(bytes) => self.store_rows(&data.args, bytes),
            Vop::Atomic(_) | Vop::CompareExchange | Vop::Fence { .. } => self.atomic(node),
        }
    }

    /// The machine values of a node. Leaves are made when they are first needed.
    fn halves(&mut self, node: Node) -> Halves {
        if self.selected[node].is_empty() {
            self.selected[node] = self.leaf(node);
        }
        self.selected[node].clone()
    }

    /// The machine value of a node that has only one, or its first half.
    fn value(&mut self, node: Node) -> Node {
        self.halves(node)[0]
    }

    fn leaf(&mut self, node: Node) -> Halves {
        let ty = self.vir[node].ty;
        self.note_length(ty);
        let op = match (self.vir[node].op, ty) {
            (Vop::Const(bits), Ty::Mask) => return smallvec![self.constant_mask(bits)],
            (Vop::Const(bits), Ty::Lanes(element)) => return self.constant_lanes(element, |_| bits),
            (Vop::Ramp { start, step }, _) => {
                return self
                    .constant_lanes(ty.element(), |lane| start.wrapping_add(step.wrapping_mul(lane as i64)) as u64);
            }
            (Vop::Pattern(lanes), _) => return self.constant_lanes(ty.element(), |lane| lanes[lane].into()),
            (Vop::Const(bits), _) => Mop::Immediate(bits as i64),
            (Vop::Undef, _) => Mop::Undef,
            (Vop::Frame, _) => Mop::Frame,
            (Vop::Word(offset), _) => Mop::Word(offset),
            _ => unreachable!("a value is selected before its uses"),
        };
        smallvec![self.out.add(op, self.class(ty), &[]); self.half_count(ty)]
    }

    fn constant_lanes(&mut self, element: Element, lane: impl Fn(usize) -> u64) -> Halves {
        let (bytes, per_half) =
            (element.bytes() as usize, usize::from(self.length(element)) / element.bytes() as usize);
        let half = |half: usize| {
            std::array::from_fn(|at| (lane(half * per_half + at / bytes % per_half) >> (at % bytes * 8)) as u8)
        };
        (0..self.half_count(Ty::Lanes(element))).map(|index| self.pooled(Class::Vector, half(index))).collect()
    }

    /// One register with `bits` in each element of this size.
    fn constant(&mut self, element: Element, bits: u64) -> Node {
        self.constant_lanes(element, |_| bits)[0]
    }

    fn pooled(&mut self, class: Class, bytes: [u8; 64]) -> Node {
        let offset = *self.pooled.entry(bytes).or_insert(self.pool.len() as u32);
        if offset as usize == self.pool.len() {
            self.pool.extend_from_slice(&bytes[..self.target.register_bytes as usize]);
        }
        self.out.add(Mop::Pooled(offset), class, &[])
    }

    fn evex(&self) -> bool {
        self.target.native_masks
    }

    fn class(&self, ty: Ty) -> Class {
        match ty {
            Ty::Void => Class::None,
            Ty::Scalar(_) => Class::General,
            Ty::Mask if self.evex() => Class::Mask,
            Ty::Mask | Ty::Lanes(_) => Class::Vector,
        }
    }

    /// The length in bytes of each register of a vector.
    fn length(&self, element: Element) -> u8 {
        (self.target.lanes * element.bytes()).clamp(16, self.target.register_bytes) as u8
    }

    fn half_count(&self, ty: Ty) -> usize {
        if ty.is_scalar() {
            1
        } else {
            (self.target.lanes * ty.element().bytes()).div_ceil(self.target.register_bytes) as usize
        }
    }

    fn note_length(&mut self, ty: Ty) {
        if self.class(ty) == Class::Vector {
            self.vector_bytes = self.vector_bytes.max(self.length(ty.element()));
        }
    }

    /// Whether an operand can be fused into `user` without computing it twice, or more often.
    fn is_fusable(&self, operand: Node, user: Node) -> bool {
        self.uses[operand] == 1 && self.vir[operand].block == self.vir[user].block
    }

    fn emit(&mut self, inst: Inst, class: Class, args: &[Node]) -> Node {
        self.out.add(Mop::Inst(inst), class, args)
    }

    fn vector(&mut self, inst: Inst, args: &[Node]) -> Node {
        self.emit(inst, Class::Vector, args)
    }

    fn vector_binary(&mut self, opcode: Opcode, length: u8, a: Node, b: Node) -> Node {
        self.vector(Inst::new(Form::Binary, opcode, length), &[a, b])
    }

    /// The same instruction on each half of the operands, which are nodes of the vector IR.
    fn each_half(&mut self, inst: Inst, operands: &[Node]) -> Halves {
        let operands: SmallVec<[Halves; 3]> = operands.iter().map(|&operand| self.halves(operand)).collect();
        let args = |half: usize| operands.iter().map(|halves| halves[half]).collect::<graph::Nodes>();
        (0..operands[0].len()).map(|half| self.vector(inst, &args(half))).collect()
    }
}

/// The opcode for 32-bit elements, or the one for 64-bit elements.
fn by_width(element: Element, narrow: Opcode, wide: Opcode) -> Opcode {
    if element.is_wide() { wide } else { narrow }
}
