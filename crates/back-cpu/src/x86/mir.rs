//! The machine IR: x86 instructions on values in SSA form.

use super::opcodes::{self, Opcode, Traits};
use crate::graph::{Behavior, Graph, Operation};
use crate::regalloc::{Class, Constraints, Home, Instruction, Machine, Register};

pub const RAX: u8 = 0;
pub const RDX: u8 = 2;
/// Holds the address of the frame. The spill area lies just below it.
pub const FRAME: u8 = 3;
const RSP: u8 = 4;
const FIRST_MASK: Register = 16;
const FIRST_VECTOR: Register = 32;

/// A register's number within its class.
pub fn number(register: Register) -> u8 {
    if register >= FIRST_VECTOR { register - FIRST_VECTOR } else { register % FIRST_MASK }
}

pub struct MachineProgram {
    pub graph: Graph<Mop>,
    pub pool: Vec<u8>,
    pub evex: bool,
    /// The length of the longest vector, which is what moves and spills copy.
    pub vector_bytes: u8,
}

impl MachineProgram {
    pub fn machine(&self) -> Machine {
        let last_vector = if self.evex { 31 } else { 15 };
        Machine {
            // Division and compare-exchange use rax and rdx. k0 cannot mask anything.
            allocatable: [
                0xffff & !(1 << RAX | 1 << RDX | 1 << FRAME | 1 << RSP),
                ((1 << last_vector) - 1) << FIRST_VECTOR,
                0b0111_1110 << FIRST_MASK,
            ],
            scratch: [RAX, FIRST_VECTOR + last_vector, FIRST_MASK + 7],
            slot_bytes: [8, self.vector_bytes.into(), 8],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mop {
    Param,
    Undef,
    Frame,
    /// At this offset in the frame.
    Word(u32),
    Immediate(i64),
    /// At this offset in the constant pool.
    Pooled(u32),
    Inst(Inst),
}

/// An instruction's arguments are its form's operands, then the mask, then the base and the index of its address.
/// An address takes the place of the form's last operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub form: Form,
    pub opcode: Opcode,
    pub size: u8,
    pub immediate: Option<i32>,
    pub memory: Option<Memory>,
    pub masking: Masking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub displacement: i32,
    /// The base-2 logarithm of the index's scale, if there is an index.
    pub scale: Option<u8>,
    pub broadcast: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Masking {
    None,
    Masked,
    Zeroing,
}

/// The four bits that name a condition in `jcc`, `setcc` and `cmovcc`. Flipping the lowest inverts it.
pub type ConditionCode = u8;

/// Which operands an instruction has, and where they go. Some forms stand for a few instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// `result = op(r/m)`.
    Unary,
    /// `result = op(vvvv, r/m)`.
    Binary,
    /// `result = op(r/m, vvvv)`.
    Reversed,
    /// `result = a`, then `op result, r/m`.
    InPlace,
    /// `result = a`, then `op result` or `op result, immediate`.
    InPlaceUnary,
    /// `vvvv = op(r/m, immediate)`.
    Shift,
    /// `r/m = op(reg)`.
    Extract,
    /// A mask vector, what to take where it is off, and what to take where it is on.
    Blend,
    /// Two factors and an addend, which is the operand with this index: 1 or 2. The opcode has the 132 order.
    Fma { addend: u8 },
    /// `result = a`, then `op result, vvvv, r/m`.
    Ternary,
    /// A value to memory.
    Store,
    /// A mask vector, and a value to memory.
    MaskedStore,
    /// A mask, and an address with a vector index.
    Gather,
    /// A value, a mask, and an address with a vector index.
    Scatter,
    /// Compares `a` with `b` or the immediate, for the branch that ends the block.
    Compare(ConditionCode),
    /// The same, as 0 or 1.
    SetIf(ConditionCode),
    /// What to take if a comparison holds, what to take otherwise, and the comparison's operands.
    MoveIf(ConditionCode),
    /// Multiplies or divides in rdx:rax, and takes the result from this one of them.
    Wide(u8),
    /// A locked instruction that exchanges a value with memory.
    Exchange,
    /// The expected value, and the new one.
    CompareExchange,
    /// An address alone.
    Hint,
    /// `mfence`.
    Fence,
    /// No code, since the processor keeps this order by itself. It only stops loads from being folded across it.
    KeepOrder,
}

impl Inst {
    pub fn new(form: Form, opcode: Opcode, size: u8) -> Inst {
        Inst { form, opcode, size, immediate: None, memory: None, masking: Masking::None }
    }

    pub fn with_immediate(self, immediate: i32) -> Inst {
        Inst { immediate: Some(immediate), ..self }
    }

    /// How many of `count` arguments are the form's own operands.
    pub fn operand_count(&self, count: usize) -> usize {
        let address = self.memory.map_or(0, |memory| 1 + usize::from(memory.scale.is_some()));
        count - address - usize::from(self.masking != Masking::None)
    }

    /// The operands of which one could be read from memory, with a bit for each.
    pub fn memory_operands(&self) -> u8 {
        use opcodes::*;
        let registers_only = [MOVMSKPS, BROADCASTD_GENERAL, BROADCASTQ_GENERAL].contains(&self.opcode);
        let swap = u8::from(self.opcode.has(Traits::SWAP));
        match self.form {
            _ if self.memory.is_some() || registers_only || self.opcode.family == Family::MaskOp => 0,
            Form::Unary | Form::Reversed => 0b1,
            Form::Binary | Form::InPlace => 0b10 | swap,
            Form::Blend | Form::Ternary => 0b100,
            Form::Fma { .. } => 0b111,
            Form::Compare(_) | Form::SetIf(_) if self.opcode == CMP => 0b10,
            _ => 0,
        }
    }
}

impl Operation for Mop {
    type Type = Class;
    const PARAM: Mop = Mop::Param;

    fn behavior(&self) -> Behavior {
        use Form::*;
        match self {
            Mop::Param => Behavior::Pinned,
            Mop::Inst(inst) => match inst.form {
                Store | MaskedStore | Scatter | Exchange | CompareExchange | Hint | Fence | KeepOrder => {
                    Behavior::Effect
                }
                Compare(_) => Behavior::Pinned,
                _ if inst.memory.is_some() && inst.opcode != opcodes::LEA => Behavior::Pinned,
                _ => Behavior::Pure,
            },
            Mop::Undef | Mop::Frame | Mop::Word(_) | Mop::Immediate(_) | Mop::Pooled(_) => Behavior::Leaf,
        }
    }
}

impl Instruction for Mop {
    fn home(&self) -> Option<Home> {
        match self {
            Mop::Undef => Some(Home::Anywhere),
            Mop::Frame => Some(Home::Register(FRAME)),
            Mop::Word(_) | Mop::Pooled(_) => Some(Home::Memory),
            Mop::Immediate(_) => Some(Home::Immediate),
            Mop::Param | Mop::Inst(_) => None,
        }
    }

    fn constraints(&self, count: usize) -> Constraints {
        let Mop::Inst(inst) = self else { return Constraints::default() };
        let all = ((1u16 << count) - 1) as u8;
        let (late, tied) = match inst.form {
            Form::InPlace if inst.opcode.has(Traits::SWAP) && inst.memory.is_none() => (0, 0b11),
            Form::InPlace | Form::Ternary | Form::Exchange => (all & !1, 1),
            Form::InPlaceUnary => (0, 1),
            Form::Fma { .. } => (0, if inst.memory.is_some() { 0b11 } else { 0b111 }),
            Form::MoveIf(_) => (0, 0b11),
            Form::Gather => (all, 0),
            _ => (0, 0),
        };
        Constraints { memory: inst.memory_operands(), late, tied }
    }
}
