//! Functions: values, blocks and the edges between them.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Flags, Kernel, Layout, Location, Op, Type};

/// A constant, a block's parameter or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// A variable in private memory, which lives as long as a call of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

pub type Operands = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub result: Type,
    pub linkage: Linkage,
    pub inlining: Inlining,
    /// Present if the host can launch this function.
    pub kernel: Option<Kernel>,
    pub values: PrimaryMap<Value, ValueData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// Each constant exists once, so that comparing handles compares constants.
    leaves: FxHashMap<(Type, Option<u64>), Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Defined here, and visible to other modules.
    Exported,
    /// Defined here, for this module alone.
    Internal,
    /// Defined in another module. Only the entry block's parameters mean anything.
    Imported,
    /// Like `Imported`, from the library of built-in functions.
    Builtin,
}

/// What the author asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inlining {
    Unspecified,
    Always,
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueData {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub operands: Operands,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotData {
    pub name: String,
    pub layout: Layout,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub instructions: Vec<Value>,
    pub terminator: Terminator,
    /// Where the terminator came from.
    pub location: Location,
    /// The author's wish for the loop that this block heads.
    pub unroll: Unroll,
    /// This block, and those that it dominates, rarely run.
    pub cold: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unroll {
    #[default]
    Unspecified,
    Fully,
    /// A count of 1 forbids unrolling.
    Times(u32),
}

/// A jump to a block, with a value for each of its parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub args: Operands,
}

impl Edge {
    pub fn new(target: Block, args: &[Value]) -> Edge {
        Edge { target, args: args.into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the condition holds, otherwise the second.
    Branch(Value, [Edge; 2]),
    Return(Option<Value>),
    /// Ends the work-item, which counts as arrived at every barrier, and fails the launch with this message.
    Fail(Box<str>),
    /// No work-item gets here.
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return(_) | Terminator::Fail(_) | Terminator::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        self.parts_mut().1
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.edges().iter().map(|edge| edge.target)
    }

    /// The condition or the returned value.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Terminator::Branch(condition, _) => Some(condition),
            Terminator::Return(value) => value,
            Terminator::Jump(_) | Terminator::Fail(_) | Terminator::Unreachable => None,
        }
    }

    /// The operand, then every edge's arguments.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operand().into_iter().chain(self.edges().iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (operand, edges) = self.parts_mut();
        operand.into_iter().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }

    fn parts_mut(&mut self) -> (Option<&mut Value>, &mut [Edge]) {
        match self {
            Terminator::Jump(edge) => (None, std::slice::from_mut(edge)),
            Terminator::Branch(condition, edges) => (Some(condition), edges),
            Terminator::Return(value) => (value.as_mut(), &mut []),
            Terminator::Fail(_) | Terminator::Unreachable => (None, &mut []),
        }
    }
}

impl Function {
    /// Where a function starts. Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Block = Block(0);

    /// An exported function with an empty entry block.
    pub fn new(name: impl Into<String>, params: &[Type], result: Type) -> Function {
        let mut function = Function {
            name: name.into(),
            result,
            linkage: Linkage::Exported,
            inlining: Inlining::Unspecified,
            kernel: None,
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            leaves: FxHashMap::default(),
        };
        function.add_block();
        for &ty in params {
            function.add_param(Function::ENTRY, ty);
        }
        function
    }

    pub fn is_defined(&self) -> bool {
        matches!(self.linkage, Linkage::Exported | Linkage::Internal)
    }

    pub fn params(&self) -> &[Value] {
        &self[Function::ENTRY].params
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.add_value(Op::Param, ty, &[], Location::UNKNOWN);
        self[block].params.push(param);
        param
    }

    /// Makes an instruction that no block lists yet.
    pub fn add_value(&mut self, op: Op, ty: Type, operands: &[Value], location: Location) -> Value {
        self.values.push(ValueData { op, ty, flags: Flags::empty(), operands: operands.into(), location })
    }

    /// The scalar with these bits. Bits beyond the type's width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.leaf(ty, Some(bits & ty.all_ones()))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.leaf(ty, None)
    }

    fn leaf(&mut self, ty: Type, bits: Option<u64>) -> Value {
        if let Some(&value) = self.leaves.get(&(ty, bits)) {
            return value;
        }
        let value = self.add_value(bits.map_or(Op::Undef, Op::Const), ty, &[], Location::UNKNOWN);
        self.leaves.insert((ty, bits), value);
        value
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    pub fn as_signed_constant(&self, value: Value) -> Option<i64> {
        self.as_constant(value).map(|bits| self[value].ty.sign_extend(bits))
    }

    /// Passes the type of the result, and of every value, through `replacement`.
    pub fn retype(&mut self, replacement: impl Fn(Type) -> Type) {
        self.result = replacement(self.result);
        self.values.values_mut().for_each(|data| data.ty = replacement(data.ty));
        self.leaves = self.leaves.drain().map(|((ty, bits), value)| ((replacement(ty), bits), value)).collect();
    }

    /// Passes every operand of every listed instruction and terminator through `replacement`.
    pub fn replace_uses(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        for block in self.blocks.values_mut() {
            for &instruction in &block.instructions {
                for operand in &mut self.values[instruction].operands {
                    *operand = replacement(*operand);
                }
            }
            for operand in block.terminator.uses_mut() {
                *operand = replacement(*operand);
            }
        }
    }
}

macro_rules! index_by {
    ($handle:ty, $data:ty, $field:ident) => {
        impl Index<$handle> for Function {
            type Output = $data;

            #[inline]
            fn index(&self, handle: $handle) -> &$data {
                &self.$field[handle]
            }
        }

        impl IndexMut<$handle> for Function {
            #[inline]
            fn index_mut(&mut self, handle: $handle) -> &mut $data {
                &mut self.$field[handle]
            }
        }
    };
}

index_by!(Value, ValueData, values);
index_by!(Block, BlockData, blocks);
