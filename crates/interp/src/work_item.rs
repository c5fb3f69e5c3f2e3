//! One work-item's state, and the loop that runs its steps.

use std::fmt;
use std::sync::atomic::AtomicU8;

use lanewright_ir::{Location, NdRange, Op, Query, SubGroupQuery, Type, evaluate};

use crate::check::{Checker, Shadow, Turn, Verdict};
use crate::code::{Access, Code, Exchange, Step, query_register, sub_group_register};
use crate::image::Image;
use crate::memory::{self, Memory, Region};

/// A work-item that polls this often in one turn is in a loop, and may be waiting for another, so it gives way.
const POLLS_PER_TURN: u32 = 16;

pub(crate) struct WorkItem {
    pub registers: Vec<u64>,
    private_storage: Vec<AtomicU8>,
    /// The index of the next step.
    next: usize,
    /// The step after each call in progress.
    returns: Vec<usize>,
    /// Empty unless the run is checked.
    pub shadow: Shadow,
}

/// The step that a work-item has last begun, and the calls that led to it.
#[derive(Clone, Copy)]
pub(crate) struct Position<'a> {
    next: usize,
    returns: &'a [usize],
}

impl Position<'_> {
    pub fn op(self, code: &Code) -> Op {
        code.ops[self.next - 1]
    }

    pub fn is_in_users_code(self, code: &Code) -> bool {
        code.locations[self.next - 1].is_known()
    }

    /// Inside a built-in function, that of the call to it.
    #[inline]
    pub fn location(self, code: &Code) -> Location {
        let innermost_first = [&self.next].into_iter().chain(self.returns.iter().rev());
        innermost_first.map(|next| code.locations[next - 1]).find(|location| location.is_known()).unwrap_or_default()
    }
}

/// Why a turn ended.
pub(crate) enum Pause {
    Finished,
    Barrier,
    Exchange,
    Polling,
}

impl WorkItem {
    pub fn new(code: &Code, is_checked: bool) -> WorkItem {
        let (private_storage, shadow) =
            (code.private.new_storage(), if is_checked { Shadow::new(code) } else { Shadow::default() });
        WorkItem { registers: code.registers.clone(), private_storage, next: 0, returns: Vec::new(), shadow }
    }

    /// Makes this a new work-item. The old one's values may stay, since each is defined before it is used.
    pub fn start(&mut self, code: &Code, range: &NdRange, group_id: [u64; 3], local_id: [u64; 3]) {
        self.next = 0;
        self.returns.clear();
        let (own_size, size) = (range.size_of_group(group_id).map(u64::from), u64::from(code.sub_group_size));
        let [width, height, depth] = own_size;
        let position = (local_id[2] * height + local_id[1]) * width + local_id[0];
        for &query in SubGroupQuery::ALL {
            self.registers[sub_group_register(query)] = match query {
                SubGroupQuery::Size => size,
                SubGroupQuery::Lane => position % size,
                SubGroupQuery::Id => position / size,
                SubGroupQuery::Count => (width * height * depth).div_ceil(size),
            };
        }
        for (axis, group_count) in range.groups().into_iter().enumerate() {
            let local_size = u64::from(range.local[axis]);
            for &query in Query::ALL {
                self.registers[query_register(query, axis)] = match query {
                    Query::GlobalId => range.offset[axis] + group_id[axis] * local_size + local_id[axis],
                    Query::LocalId => local_id[axis],
                    Query::GroupId => group_id[axis],
                    Query::GlobalSize => range.global[axis],
                    Query::LocalSize => own_size[axis],
                    Query::EnqueuedLocalSize => local_size,
                    Query::GroupCount => group_count,
                    Query::GlobalOffset => range.offset[axis],
                    Query::Dimensions => range.dimensions.into(),
                };
            }
        }
    }

    /// Runs one turn.
    pub fn resume(
        &mut self,
        code: &Code,
        local_storage: &[AtomicU8],
        regions: &[Region],
        mut checker: Option<&mut Checker>,
    ) -> Result<Pause, String> {
        let WorkItem { registers, private_storage, next, returns, shadow } = self;
        let memory = Memory { private: (&code.private, private_storage), local: (&code.local, local_storage), regions };
        let mut polls = 0;
        loop {
            let step = &code.steps[*next];
            *next += 1;
            if let Some(checker) = &mut checker {
                match checker.watch(
                    step,
                    &mut Turn { position: Position { next: *next, returns }, registers, shadow, memory: &memory },
                ) {
                    Verdict::Run => {}
                    Verdict::Skip => continue,
                    Verdict::Stop => return Err("stopped, since after a fault a loop may never end,".into()),
                }
            }
            match *step {
                Step::Evaluate { op, ty, operand_ty, to, operands, count } => {
                    let operands = operands.map(|operand| registers[operand]);
                    registers[to] = apply(op, ty, operand_ty, &operands[..count.into()])?;
                }
                Step::Move { to, from, width } | Step::ReadVariable { to, from, width } => {
                    move_value(registers, to, from, width)
                }
                Step::ClearVariables { first, width } => registers[first..first + width].fill(0),
                Step::Select { to, condition, arms, width } => {
                    let from = arms[usize::from(registers[condition] == 0)];
                    move_value(registers, to, from, width);
                }
                Step::IsInSpace { to, pointer, space } => {
                    registers[to] = (memory.space_of(registers[pointer]) == space).into()
                }
                Step::Poll if polls == POLLS_PER_TURN => return Ok(Pause::Polling),
                Step::Poll => polls += 1,
                Step::Barrier => return Ok(Pause::Barrier),
                Step::Exchange(_) => return Ok(Pause::Exchange),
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

    pub fn lane(&self) -> u32 {
        self.registers[sub_group_register(SubGroupQuery::Lane)] as u32
    }

    pub fn sub_group(&self) -> usize {
        self.registers[sub_group_register(SubGroupQuery::Id)] as usize
    }

    /// The exchange that it has stopped at.
    pub fn exchange(&self, code: &Code) -> Option<Exchange> {
        if let Step::Exchange(exchange) = code.steps[self.next - 1] { Some(exchange) } else { None }
    }

    /// How far it has come, when it has stopped at an exchange.
    pub fn progress(&self, code: &Code) -> Vec<u64> {
        let registers = self.returns.iter().chain([&self.next]).flat_map(|next| &code.progress[next]);
        registers.map(|&register| self.registers[register]).collect()
    }

    /// Whether both have stopped at the same step, by way of the same calls.
    pub fn is_level_with(&self, other: &WorkItem) -> bool {
        self.next == other.next && self.returns == other.returns
    }

    pub fn position(&self) -> Position<'_> {
        Position { next: self.next, returns: &self.returns }
    }

    pub fn location(&self, code: &Code) -> Location {
        self.position().location(code)
    }

    pub fn id(&self) -> [u64; 3] {
        global_id(&self.registers)
    }
}

pub(crate) fn global_id(registers: &[u64]) -> [u64; 3] {
    [0, 1, 2].map(|axis| registers[query_register(Query::GlobalId, axis)])
}

impl fmt::Display for WorkItem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = self.id();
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
            let _alone = memory::lock_for_update();
            let (old, operand) = (memory::read(bytes), registers[operand]);
            memory::write(bytes, combine.map_or(Ok(operand), |op| apply(op, ty, ty, &[old, operand]))?);
            registers[to] = old;
        }
        Access::CompareExchange { ty, to, pointer, expected, replacement } => {
            let bytes = memory.bytes(registers[pointer], ty.bytes().into(), "atomic update")?;
            let _alone = memory::lock_for_update();
            registers[to] = memory::read(bytes);
            if registers[to] == registers[expected] {
                memory::write(bytes, registers[replacement]);
            }
        }
        Access::Sample { to, image, sampler, coordinates } => {
            let coordinates = coordinates.map(|at| f32::from_bits(registers[at] as u32));
            let texel = Image::at(memory, registers[image])?.sample(registers[sampler], coordinates)?;
            registers[to..to + 4].copy_from_slice(&texel.map(|channel| channel.to_bits().into()));
        }
        Access::WriteTexel { image, coordinates, texel } => {
            Image::at(memory, registers[image])?.write(coordinates.map(|at| registers[at]), &registers[texel..])?;
        }
        Access::Print { log, ref values } => {
            print(memory, registers[log], &values.iter().map(|&value| registers[value]).collect::<Vec<_>>())?;
        }
    }
    Ok(())
}

fn print(memory: &Memory, log: u64, values: &[u64]) -> Result<(), String> {
    let (offered, room) = memory.bytes(log, 16, "print")?.split_at(8);
    let (start, length) = (memory::read(offered), 8 * (1 + values.len() as u64));
    let end = start.wrapping_add(length);
    memory::write(offered, end);
    if end <= memory::read(room) {
        let record = memory.bytes(log.wrapping_add(16).wrapping_add(start), length, "print")?;
        let words = [values.len() as u64].into_iter().chain(values.iter().copied());
        record.chunks(8).zip(words).for_each(|(bytes, word)| memory::write(bytes, word));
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
