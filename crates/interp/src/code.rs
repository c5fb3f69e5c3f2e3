//! A kernel and its callees as one flat list of steps over one register file.
//!
//! No function may reach itself, so each value has a fixed register and each slot a fixed address. An aggregate
//! takes one register for each of its scalars, in order.

use std::ops::Range;

use lanewright_ir::{AddressSpace, Location, Op, Query, Shuffle, SubGroupQuery, Type};
use rustc_hash::FxHashMap;

use crate::memory::Area;

pub(crate) type Register = usize;

/// An index into [`Code::labels`].
pub(crate) type Label = usize;

pub(crate) struct Code {
    /// The kernel starts at the first.
    pub steps: Vec<Step>,
    /// Where each step came from.
    pub locations: Vec<Location>,
    /// The operation that each step is for.
    pub ops: Vec<Op>,
    /// The step that each label stands for.
    pub labels: Vec<usize>,
    /// The register file of a new work-item. Constants and arguments are in place, and no step overwrites them.
    pub registers: Vec<u64>,
    pub leaves: Vec<Leaf>,
    pub private: Area,
    pub local: Area,
    pub sub_group_size: u32,
    /// For the step after each call and exchange, registers that say how far a work-item there has come in its function.
    /// They compare as words do. A kernel with no exchange has none.
    pub progress: FxHashMap<usize, Vec<Register>>,
    /// Of the variables that are held in registers, by the first of those.
    pub variable_names: FxHashMap<Register, String>,
}

/// The register file starts with the answers to the work-item queries.
pub(crate) const QUERY_REGISTERS: usize = Query::ALL.len() * 3 + SubGroupQuery::ALL.len();

pub(crate) fn query_register(query: Query, axis: usize) -> Register {
    query as usize * 3 + axis
}

pub(crate) fn sub_group_register(query: SubGroupQuery) -> Register {
    Query::ALL.len() * 3 + query as usize
}

/// The bytes that one scalar of a value takes, counted from the value's start in memory.
pub(crate) type Leaf = Range<usize>;

/// A value's way between registers and memory.
pub(crate) struct Transfer {
    pub pointer: Register,
    pub value: Register,
    /// Indices into [`Code::leaves`].
    pub leaves: Range<usize>,
    /// Up to the end of the last scalar, so that padding after it need not exist.
    pub length: u64,
}

pub(crate) enum Step {
    Evaluate {
        op: Op,
        ty: Type,
        operand_ty: Type,
        to: Register,
        operands: [Register; 3],
        count: u8,
    },
    Move {
        to: Register,
        from: Register,
        width: usize,
    },
    /// A move from a variable that is held in registers.
    ReadVariable {
        to: Register,
        from: Register,
        width: usize,
    },
    /// Gives those of a function their starting value.
    ClearVariables {
        first: Register,
        width: usize,
    },
    Select {
        to: Register,
        condition: Register,
        arms: [Register; 2],
        width: usize,
    },
    IsInSpace {
        to: Register,
        pointer: Register,
        space: AddressSpace,
    },
    Access(Access),
    /// Follows an access by which a work-item could be waiting for another.
    Poll,
    Barrier,
    Exchange(Exchange),
    Jump(Label),
    JumpUnless(Register, Label),
    Call(Label),
    Return,
    Fail(Box<str>),
}

/// A step that the active lanes of a sub-group take together.
#[derive(Clone, Copy)]
pub(crate) struct Exchange {
    pub kind: ExchangeKind,
    pub to: Register,
    pub from: Register,
    pub number: Register,
}

#[derive(Clone, Copy)]
pub(crate) enum ExchangeKind {
    AssumeUniform,
    FirstActive,
    Ballot,
    Shuffle(Shuffle),
}

/// A step that touches memory.
pub(crate) enum Access {
    Load(Transfer),
    Store(Transfer),
    Copy {
        to: Register,
        from: Register,
        length: u64,
    },
    Zero {
        pointer: Register,
        length: u64,
    },
    /// Gives a function's slots, which are these bytes of private storage, their starting value.
    ClearSlots(Range<usize>),
    /// With no `combine`, an exchange.
    Atomic {
        combine: Option<Op>,
        ty: Type,
        to: Register,
        pointer: Register,
        operand: Register,
    },
    CompareExchange {
        ty: Type,
        to: Register,
        pointer: Register,
        expected: Register,
        replacement: Register,
    },
    Sample {
        to: Register,
        image: Register,
        sampler: Register,
        coordinates: [Register; 2],
    },
    WriteTexel {
        image: Register,
        coordinates: [Register; 2],
        texel: Register,
    },
    Print {
        log: Register,
        values: Vec<Register>,
    },
}
