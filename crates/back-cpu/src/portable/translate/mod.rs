//! Writes a program of the vector IR as a Cranelift function, node by node.
//!
//! A vector is one or more *pieces* of 16 bytes, and a mask is a vector of 32-bit lanes that are all ones or all zeros.
//! A vector of one lane has that lane in every element of its piece.

mod lanes;
mod memory;
mod scalar;
mod shuffle;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    self, AbiParam, BlockArg, ConstantData, Endianness, Function, InsertBuilder, InstBuilder, MemFlagsData, Signature,
    SourceLoc, StackSlot, StackSlotData, StackSlotKind, Type, UserFuncName, Value, types,
};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use lanewright_ir::Location;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::graph::{Edge, Exit, Graph, Label, Node};
use crate::vir::{Element, Program, Ty, Vop};

const PIECE_BYTES: usize = 16;

type Pieces = SmallVec<[Value; 2]>;

/// The function takes the frame. Each of its source locations is an index into the list that comes with it.
pub fn translate(program: &Program, convention: CallConv) -> (Function, Vec<Location>) {
    let signature = Signature { params: vec![AbiParam::new(types::I64)], ..Signature::new(convention) };
    let mut function = Function::with_name_signature(UserFuncName::default(), signature);
    let sink = function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3));
    let entry = function.dfg.make_block();
    let frame = function.dfg.append_block_param(entry, types::I64);
    let blocks = program.graph.blocks.keys().map(|_| function.dfg.make_block()).collect();
    let mut translator = Translator {
        vir: &program.graph,
        lanes: program.target.lanes as usize,
        cursor: FuncCursor::new(&mut function),
        frame,
        sink,
        blocks,
        translated: SecondaryMap::with_capacity(program.graph.nodes.len()),
        leaves: FxHashMap::default(),
        locations: Vec::new(),
    };
    translator.start_block(entry, false);
    translator.exit(&Exit::Jump(Edge { target: Label::from_u32(0), args: SmallVec::new() }));
    program.graph.blocks.keys().for_each(|label| translator.block(label));
    let locations = translator.locations;
    (function, locations)
}

struct Translator<'a> {
    vir: &'a Graph<Vop>,
    lanes: usize,
    cursor: FuncCursor<'a>,
    frame: Value,
    /// What a lane that is off reads and writes instead.
    sink: StackSlot,
    blocks: PrimaryMap<Label, ir::Block>,
    translated: SecondaryMap<Node, Pieces>,
    /// Those that the current block has made. Each block makes its own, so that they hold no register for long.
    leaves: FxHashMap<Node, Pieces>,
    locations: Vec<Location>,
}

impl<'a> Translator<'a> {
    fn emit(&mut self) -> InsertBuilder<'_, &mut FuncCursor<'a>> {
        self.cursor.ins()
    }

    fn start_block(&mut self, block: ir::Block, is_cold: bool) {
        self.cursor.func.layout.append_block(block);
        if is_cold {
            self.cursor.func.layout.set_cold(block);
        }
        self.cursor.goto_bottom(block);
        self.leaves.clear();
    }

    fn is_cold(&self) -> bool {
        self.cursor.current_block().is_some_and(|block| self.cursor.func.layout.is_cold(block))
    }

    fn block(&mut self, label: Label) {
        let (data, block) = (&self.vir[label], self.blocks[label]);
        self.start_block(block, data.cold);
        for &param in &data.params {
            let ty = self.vir[param].ty;
            let pieces = 0..self.piece_count(ty);
            self.translated[param] =
                pieces.map(|_| self.cursor.func.dfg.append_block_param(block, piece_type(ty))).collect();
        }
        for &node in &data.nodes {
            if self.locations.last() != Some(&self.vir[node].location) {
                self.cursor.set_srcloc(SourceLoc::new(self.locations.len() as u32));
                self.locations.push(self.vir[node].location);
            }
            self.translated[node] = self.node(node);
        }
        self.exit(&data.exit);
    }

    fn exit(&mut self, exit: &Exit) {
        match exit {
            Exit::Return => self.emit().return_(&[]),
            Exit::Jump(edge) => {
                let (target, args) = self.edge(edge);
                self.emit().jump(target, &args)
            }
            Exit::Branch(condition, [taken, other]) => {
                let (condition, taken, other) = (self.scalar(*condition), self.edge(taken), self.edge(other));
                self.emit().brif(condition, taken.0, &taken.1, other.0, &other.1)
            }
        };
    }

    fn edge(&mut self, edge: &Edge) -> (ir::Block, Vec<BlockArg>) {
        let vir = self.vir;
        let pairs = edge.args.iter().zip(&vir[edge.target].params);
        let args = pairs.flat_map(|(&arg, &param)| self.pieces_as(arg, piece_type(vir[param].ty)));
        let args = args.map(BlockArg::Value).collect();
        (self.blocks[edge.target], args)
    }

    fn node(&mut self, node: Node) -> Pieces {
        let (data, args) = (&self.vir[node], &self.vir[node].args[..]);
        match data.op {
            Vop::Param
            | Vop::Undef
            | Vop::Const(_)
            | Vop::Ramp { .. }
            | Vop::Pattern(_)
            | Vop::Frame
            | Vop::Word(_) => unreachable!("blocks list only instructions"),
            Vop::PermuteTwo | Vop::Scatter | Vop::FromHalf | Vop::ToHalf => {
                unreachable!("the portable targets do not offer {:?}", data.op)
            }
            Vop::Arith(op) if data.ty.is_scalar() => {
                let operands: SmallVec<[Value; 3]> = args.iter().map(|&arg| self.scalar(arg)).collect();
                smallvec![self.scalar_arithmetic(op, piece_type(data.ty), &operands)]
            }
            Vop::Arith(op) => self.lane_arithmetic(op, data.ty, args),
            Vop::Lesser | Vop::Greater => self.extreme(data.op == Vop::Greater, data.ty, args),
            Vop::MulLowHalves => self.multiply_low_halves(args),
            Vop::TrailingZeros => smallvec![self.trailing_zeros(args[0])],
            Vop::Splat => self.splat(args[0], data.ty),
            Vop::First | Vop::Unsplat => smallvec![self.first_lane(args[0])],
            Vop::Bits => smallvec![self.bits(args[0])],
            Vop::Permute => self.permute(args[0], args[1]),
            Vop::Pair => self.pair(args[0], args[1]),
            Vop::HighHalves => {
                let wide = self.pieces(args[0]);
                self.narrow(&wide, true)
            }
            Vop::Interleave { piece, last } => self.interleave(args, piece.into(), last),
            Vop::Load(bytes) => {
                let address = self.scalar(args[0]);
                self.load(data.ty, bytes, address, 0)
            }
            Vop::LoadLanes(bytes) => self.load_lanes(data.ty, bytes, args),
            Vop::Gather => self.gather(data.ty, args),
            Vop::LoadRows(bytes) => args.iter().map(|&row| self.load_row(bytes, row)).collect(),
            Vop::Store(bytes) => self.store(bytes, args),
            Vop::StoreLanes(bytes) => self.store_lanes(bytes, args),
            Vop::StoreRows(bytes) => self.store_rows(bytes, args),
            Vop::Atomic(_) | Vop::CompareExchange | Vop::Fence { .. } => self.atomic(data.op, data.ty, args),
            // Cranelift has no such hint.
            Vop::Prefetch => Pieces::new(),
        }
    }

    /// A node's values, which have its type.
    fn pieces(&mut self, node: Node) -> Pieces {
        self.pieces_as(node, piece_type(self.vir[node].ty))
    }

    fn pieces_as(&mut self, node: Node, ty: Type) -> Pieces {
        let pieces = if self.vir.is_leaf(node) { self.leaf(node) } else { self.translated[node].clone() };
        pieces.into_iter().map(|piece| self.cast(piece, ty)).collect()
    }

    fn scalar(&mut self, node: Node) -> Value {
        self.pieces(node)[0]
    }

    fn leaf(&mut self, node: Node) -> Pieces {
        if let Some(known) = self.leaves.get(&node) {
            return known.clone();
        }
        let ty = self.vir[node].ty;
        let pieces = match (self.vir[node].op, self.known_lanes(node)) {
            (Vop::Frame, _) => smallvec![self.frame],
            (Vop::Word(offset), _) => self.load(ty, ty.element().bytes() as u8, self.frame, offset as i32),
            (_, Some(lanes)) if ty.is_scalar() => smallvec![self.emit().iconst(piece_type(ty), lanes[0] as i64)],
            (_, lanes) => {
                let (lanes, size) = (lanes.expect("any other leaf is known"), ty.element().bytes() as usize);
                let byte = |at: usize| lanes[at / size % lanes.len()].to_le_bytes()[at % size];
                let starts = (0..self.piece_count(ty)).map(|piece| piece * PIECE_BYTES);
                starts.map(|start| self.constant_bytes(piece_type(ty), |at| byte(start + at))).collect()
            }
        };
        self.leaves.insert(node, pieces.clone());
        pieces
    }

    /// The bits of each lane, if they are constants.
    fn known_lanes(&self, node: Node) -> Option<SmallVec<[u64; 8]>> {
        let lane = |lane: usize| match self.vir[node].op {
            Vop::Undef => Some(0),
            Vop::Const(bits) if self.vir[node].ty == Ty::Mask => Some((bits >> lane & 1).wrapping_neg()),
            Vop::Const(bits) => Some(bits),
            Vop::Ramp { start, step } => Some(start.wrapping_add(step.wrapping_mul(lane as i64)) as u64),
            Vop::Pattern(lanes) => Some(lanes[lane].into()),
            _ => None,
        };
        (0..self.lanes).map(lane).collect()
    }

    /// One piece with `bits` in each element.
    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.constant_bytes(ty, |at| bits.to_le_bytes()[at % ty.lane_type().bytes() as usize])
    }

    fn constant_bytes(&mut self, ty: Type, byte: impl Fn(usize) -> u8) -> Value {
        let constant = self.cursor.func.dfg.constants.insert(piece_data(byte));
        self.emit().vconst(ty, constant)
    }

    fn piece_count(&self, ty: Ty) -> usize {
        if ty.is_scalar() { 1 } else { (self.lanes * ty.element().bytes() as usize).div_ceil(PIECE_BYTES) }
    }

    fn type_of(&self, value: Value) -> Type {
        self.cursor.func.dfg.value_type(value)
    }

    /// The same bits as another type.
    fn cast(&mut self, value: Value, ty: Type) -> Value {
        let flags = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.type_of(value) == ty { value } else { self.emit().bitcast(ty, flags, value) }
    }
}

fn piece_data(byte: impl Fn(usize) -> u8) -> ConstantData {
    (0..PIECE_BYTES).map(byte).collect()
}

fn piece_type(ty: Ty) -> Type {
    let vector = match ty.element() {
        Element::I32 => types::I32X4,
        Element::I64 => types::I64X2,
        Element::F32 => types::F32X4,
        Element::F64 => types::F64X2,
    };
    if ty.is_scalar() { vector.lane_type() } else { vector }
}
