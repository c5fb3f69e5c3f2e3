//! The vector IR: what the vectorizer writes and an instruction selector reads. It knows no instruction set.
//!
//! A program runs one tile of work-items. Its vectors all have the same number of lanes. Numbers narrower than 32
//! bits do not exist here, and neither do scalar floats: a uniform float is a vector with equal lanes.

mod balance;
mod builder;
mod control;
mod expand;
mod guards;
mod halves;
mod prefetch;
mod sink;

pub use builder::Builder;
use lanewright_ir::{AtomicKind, Op, Type};

use crate::graph::{Behavior, Graph, Node, Operation};

pub const MAX_LANES: usize = 16;

pub struct Program {
    pub graph: Graph<Vop>,
    pub target: Target,
}

/// One way for a machine to run vectors, as far as the vectorizer needs to know it.
#[derive(Clone, Copy)]
pub struct Target {
    /// With one lane, every value is uniform.
    pub lanes: u32,
    /// A vector that is larger than this takes two registers.
    pub register_bytes: u32,
    pub registers: u32,
    /// Masks have registers of their own, any access may be masked at no cost, and there is a scatter.
    pub native_masks: bool,
    /// Has rotations, leading zeros, and for unsigned and 64-bit lanes all that signed 32-bit ones have.
    pub all_integer_operations: bool,
    /// Has [`Vop::FromHalf`] and [`Vop::ToHalf`].
    pub converts_halves: bool,
}

impl Target {
    /// Whether a vector of 32-bit lanes takes one register. A longer one is no faster than a gang.
    pub fn is_natural(self) -> bool {
        self.lanes * 4 <= self.register_bytes
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    I32,
    I64,
    F32,
    F64,
}

impl Element {
    /// What holds a number or a pointer. Narrow numbers are the low bits of an `I32`, whose other bits are anything.
    pub fn of(ty: Type) -> Element {
        match ty {
            Type::I64 | Type::Pointer(_) => Element::I64,
            Type::F32 => Element::F32,
            Type::F64 => Element::F64,
            _ => Element::I32,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Element::I32 => Type::I32,
            Element::I64 => Type::I64,
            Element::F32 => Type::F32,
            Element::F64 => Type::F64,
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Element::I64 | Element::F64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Element::F32 | Element::F64)
    }

    pub fn bytes(self) -> u32 {
        if self.is_wide() { 8 } else { 4 }
    }

    /// The integer of the same width.
    pub fn integer(self) -> Element {
        if self.is_wide() { Element::I64 } else { Element::I32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    /// One integer. A truth value is an `I32` that is 0 or 1.
    Scalar(Element),
    Lanes(Element),
    /// A truth value for each lane.
    Mask,
}

impl Ty {
    pub const I32: Ty = Ty::Scalar(Element::I32);
    pub const I64: Ty = Ty::Scalar(Element::I64);

    pub fn element(self) -> Element {
        match self {
            Ty::Scalar(element) | Ty::Lanes(element) => element,
            Ty::Void | Ty::Mask => Element::I32,
        }
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Ty::Scalar(_))
    }
}

/// Operands are written `a, b, c` in order. An address is a scalar `I64`, and sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vop {
    Param,
    Undef,
    /// A scalar; the same in every lane; or a mask, with one bit for each lane.
    Const(u64),
    /// `start + lane * step`.
    Ramp {
        start: i64,
        step: i64,
    },
    /// A small number for each lane.
    Pattern([u8; MAX_LANES]),
    /// The address of the frame.
    Frame,
    /// The scalar at this offset in the frame, which does not change while the program runs.
    Word(u32),

    /// An operation of the scalar IR, on scalars or lane by lane. `Builder::compute` leaves only those that the target
    /// has. Shift counts in lanes are less than the width, and a division is a scalar one that cannot overflow.
    Arith(Op),
    /// `a` if `a < b`, otherwise `b`: one instruction, where `Op::FMin` takes three.
    Lesser,
    /// `a` if `a > b`, otherwise `b`.
    Greater,
    /// Floats from the half-precision ones in the low bits of 32-bit lanes.
    FromHalf,
    /// The reverse, to the nearest.
    ToHalf,
    /// The 64-bit products of the unsigned low halves of 64-bit lanes.
    MulLowHalves,
    /// The number of zeros below the lowest one of a scalar that is not zero.
    TrailingZeros,
    /// The scalar `a` in every lane, or the truth value `a` as a mask.
    Splat,
    /// The first lane of integers.
    First,
    /// The scalar or truth value of a vector or mask whose lanes are all equal.
    Unsplat,
    /// A mask as a scalar, with one bit for each lane.
    Bits,
    /// For each lane, the lane of the 32-bit vector `a` that `b` names, modulo the number of lanes.
    Permute,
    /// The same for `a` followed by `b`, and the indices `c`. Only a target with native masks has it.
    PermuteTwo,
    /// 64-bit lanes from the low halves `a` and the high halves `b`.
    Pair,
    /// The high halves of 64-bit lanes.
    HighHalves,
    /// In every 16 bytes, pieces of this size from `a` and `b` in turn, taken from their first or their last 8 bytes.
    Interleave {
        piece: u8,
        last: bool,
    },

    /// A scalar, zero-extended from this size; or one element, into every lane.
    Load(u8),
    /// The low bytes of the scalar `b`, or the first lane of the vector `b`.
    Store(u8),
    /// Consecutive elements of this size at `a`, zero-extended, for the lanes of the mask `b`. The others are anything.
    LoadLanes(u8),
    /// The low bytes of `b`'s lanes to consecutive places at `a`, for the lanes of the mask `c`.
    StoreLanes(u8),
    /// For the lanes of the mask `c`, the elements at `a` plus the signed byte offsets `b`.
    Gather,
    /// For the lanes of the mask `c`, in order, writes the fourth operand at `a` plus `b`.
    Scatter,
    /// A vector whose every 16 bytes start with this many bytes from the next operand's address.
    LoadRows(u8),
    /// The reverse: the vector is the first operand.
    StoreRows(u8),
    /// Starts to bring the line at `a` into the cache, if there is one.
    Prefetch,
    /// Only `Add` and `Exchange`. Atomics are sequentially consistent.
    Atomic(AtomicKind),
    CompareExchange,
    /// Keeps accesses in order. Only with `after_stores` must later loads also wait for earlier stores.
    Fence {
        after_stores: bool,
    },
}

impl Operation for Vop {
    type Type = Ty;
    const PARAM: Vop = Vop::Param;

    fn behavior(&self) -> Behavior {
        use Vop::*;
        match self {
            Undef | Const(_) | Ramp { .. } | Pattern(_) | Frame | Word(_) => Behavior::Leaf,
            Arith(_)
            | Lesser
            | Greater
            | FromHalf
            | ToHalf
            | MulLowHalves
            | TrailingZeros
            | Splat
            | First
            | Unsplat
            | Bits
            | Permute
            | PermuteTwo
            | Pair
            | HighHalves
            | Interleave { .. } => Behavior::Pure,
            Param | Load(_) | LoadLanes(_) | Gather | LoadRows(_) => Behavior::Pinned,
            Store(_)
            | StoreLanes(_)
            | Scatter
            | StoreRows(_)
            | Prefetch
            | Atomic(_)
            | CompareExchange
            | Fence { .. } => Behavior::Effect,
        }
    }
}

impl Graph<Vop> {
    pub fn constant(&self, node: Node) -> Option<u64> {
        if let Vop::Const(bits) = self[node].op { Some(bits) } else { None }
    }

    pub fn signed_constant(&self, node: Node) -> Option<i64> {
        self.constant(node).map(|bits| self[node].ty.element().ty().sign_extend(bits))
    }

    /// The operands of `node`, if it is this operation of the scalar IR.
    pub fn operands_of(&self, node: Node, op: Op) -> Option<&[Node]> {
        (self[node].op == Vop::Arith(op)).then_some(&self[node].args)
    }

    /// An integer as a term and the constant that is added to it.
    pub fn split_constant(&self, node: Node) -> (Node, i64) {
        let sum = self.operands_of(node, Op::Add).and_then(|args| Some((args[0], self.signed_constant(args[1])?)));
        sum.unwrap_or((node, 0))
    }
}
