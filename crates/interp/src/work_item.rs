//! One work-item's state, and the loop that runs its steps.

use std::fmt;
use std::sync::atomic::AtomicU8;

use lanewright_ir::{Location, NdRange, Op, Query, Type, evaluate};

use crate::code::{Access, Code, Step, query_register};
use crate::memory::{self, Memory, Region};

/// A work-item that polls this often in one turn is in a loop, and may be waiting for another, so it gives way.
const POLLS_PER_TURN: u32 = 16;

pub(crate) struct WorkItem {
    registers: Vec<u64>,
    private_storage: Vec<AtomicU8>,
    /// The index of the next step.
    next: usize,
    /// The step after each call in progress.
    returns: Vec<usize>,
}

/// Why a turn ended.
pub(crate) enum Pause {
    Finished,
    Barrier,
    Polling,
}

impl WorkItem {
    pub fn new(code: &Code) -> WorkItem {
        let private_storage = code.private.new_storage();
        WorkItem { registers: code.registers.clone(), private_storage, next: 0, returns: Vec::new() }
    }

    /// Makes this a new work-item. The old one's values may stay, since each is defined before it is used.
    pub fn start(&mut self, range: &NdRange, group_id: [u64; 3], local_id: [u64; 3]) {
        self.next = 0;
        for (axis, group_count) in range.groups().into_iter().enumerate() {
            let local_size = u64::from(range.local[axis]);
            for &query in Query::ALL {
                self.registers[query_register(query, axis)] = match query {
                    Query::GlobalId => range.offset[axis] + group_id[axis] * local_size + local_id[axis],
                    Query::LocalId => local_id[axis],
                    Query::GroupId => group_id[axis],
                    Query::GlobalSize => range.global[axis],
                    Query::LocalSize => local_size,
                    Query::GroupCount => group_count,
                    Query::GlobalOffset => range.offset[axis],
                    Query::Dimensions => range.dimensions.into(),
                };
            }
        }
    }

    /// Runs one turn.
    pub fn resume(&mut self, code: &Code, local_storage: &[AtomicU8], regions: &[Region]) -> Result<Pause, String> {
        let WorkItem { registers, private_storage, next, returns } = self;
        let memory = Memory { private: (&code.private, private_storage), local: (&code.local, local_storage), regions };
        let mut polls = 0;
        loop {
            let step = &code.steps[*next];
            *next += 1;
            match *step {
                Step::Evaluate { op, ty, operand_ty, to, operands, count } => {
                    let operands = operands.map(|operand| registers[operand]);
                    registers[to] = apply(op, ty, operand_ty, &operands[..count.into()])?;
                }
                Step::Move { to, from, width } => move_value(registers, to, from, width),
                Step::Select { to, condition, arms, width } => {
                    let from = arms[usize::from(registers[condition] == 0)];
                    move_value(registers, to, from, width);
                }
                Step::Poll if polls == POLLS_PER_TURN => return Ok(Pause::Polling),
                Step::Poll => polls += 1,
                Step::Barrier => return Ok(Pause::Barrier),
                Step::Jump(label) => *next = code.labels[label],
                Step::JumpUnless(condition, label) if registers[condition] == 0 => *next = code.labels[label],
                Step::JumpUnless(..) => {}
                Step::Call(label) => returns.push(std::mem::replace(next, code.labels[label])),
                Step::Return => match returns.pop() {
                    Some(after_call) => *next = after_call,
                    None => return Ok(Pause::Finished),
                },
                Step::Fail(ref message) => return Err(message.to_string()),
                Step::Access(ref access) => perform(access, code, registers, &memory)?,
            }
        }
    }

    /// Whether both have stopped at the same step, by way of the same calls.
    pub fn is_level_with(&self, other: &WorkItem) -> bool {
        self.next == other.next && self.returns == other.returns
    }

    /// Where the last step came from; inside a built-in function, where the call to it did.
    pub fn location(&self, code: &Code) -> Location {
        let innermost_first = self.returns.iter().chain([&self.next]).rev();
        innermost_first.map(|next| code.locations[next - 1]).find(|location| location.is_known()).unwrap_or_default()
    }
}

impl fmt::Display for WorkItem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = [0, 1, 2].map(|axis| self.registers[query_register(Query::GlobalId, axis)]);
        write!(formatter, "work-item ({x}, {y}, {z})")
    }
}

#[inline]
fn perform(access: &Access, code: &Code, registers: &mut [u64], memory: &Memory) -> Result<(), String> {
    match *access {
        Access::Load(ref transfer) => {
            let bytes = memory.bytes(registers[transfer.pointer], transfer.length, "read")?;
            for (leaf, register) in code.leaves[transfer.leaves.clone()].iter().zip(&mut registers[transfer.value..]) {
                *register = memory::read(&bytes[leaf.clone()]);
            }
        }
        Access::Store(ref transfer) => {
            let bytes = memory.bytes(registers[transfer.pointer], transfer.length, "write")?;
            for (leaf, &bits) in code.leaves[transfer.leaves.clone()].iter().zip(&registers[transfer.value..]) {
                memory::write(&bytes[leaf.clone()], bits);
            }
        }
        Access::Copy { to, from, length } => {
            let from = memory.bytes(registers[from], length, "read")?;
            memory::copy(memory.bytes(registers[to], length, "write")?, from);
        }
        Access::Zero { pointer, length } => memory::clear(memory.bytes(registers[pointer], length, "write")?),
        Access::ClearSlots(ref extent) => memory::clear(&memory.private.1[extent.clone()]),
        Access::Atomic { combine, ty, to, pointer, operand } => {
            let bytes = memory.bytes(registers[pointer], ty.bytes().into(), "atomic update")?;
            let (old, operand) = (memory::read(bytes), registers[operand]);
            memory::write(bytes, combine.map_or(Ok(operand), |op| apply(op, ty, ty, &[old, operand]))?);
            registers[to] = old;
        }
        Access::CompareExchange { ty, to, pointer, expected, replacement } => {
            let bytes = memory.bytes(registers[pointer], ty.bytes().into(), "atomic update")?;
            registers[to] = memory::read(bytes);
            if registers[to] == registers[expected] {
                memory::write(bytes, registers[replacement]);
            }
        }
    }
    Ok(())
}

#[inline]
fn apply(op: Op, ty: Type, operand_ty: Type, operands: &[u64]) -> Result<u64, String> {
    evaluate(op, ty, operand_ty, operands).ok_or_else(|| format!("`{}` has no meaning for {ty:?}", op.info().name))
}

#[inline]
fn move_value(registers: &mut [u64], to: usize, from: usize, width: usize) {
    match width {
        1 => registers[to] = registers[from],
        _ => registers.copy_within(from..from + width, to),
    }
}
