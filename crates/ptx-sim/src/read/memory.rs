//! Accesses, and conversions between state spaces.

use anyhow::{Context, Result, bail};
use lanewright_ir::{Access, AddressSpace, AtomicKind, MemoryOrder, Op, Ordering, Scope, Type, Value};

use super::Space;
use super::body::{Body, Instruction};
use super::syntax::{Kind, Operand};

const GENERIC: Type = Type::Pointer(AddressSpace::Generic);

/// The interpreter runs one work-item at a time, so every order is the strongest.
pub const ORDERING: Ordering = Ordering { order: MemoryOrder::SequentiallyConsistent, scope: Scope::System };

fn space_of(instruction: &Instruction) -> Option<Space> {
    let spaces = [
        ("global", Space::Global),
        ("const", Space::Const),
        ("shared", Space::Shared),
        ("local", Space::Local),
        ("param", Space::Param),
    ];
    spaces.into_iter().find(|(name, _)| instruction.has(name)).map(|(_, space)| space)
}

fn parts<'o, 'a>(operand: &'o Operand<'a>) -> &'o [Operand<'a>] {
    if let Operand::List(parts) = operand { parts } else { std::slice::from_ref(operand) }
}

impl Body<'_, '_> {
    pub(super) fn memory(&mut self, instruction: &Instruction) -> Result<()> {
        let access = Access { volatile: instruction.has("volatile"), ..Access::aligned(1) };
        match (instruction.name, &instruction.operands[..]) {
            ("fence" | "membar", _) => _ = self.builder.emit(Op::Fence(ORDERING), Type::Void, &[]),
            ("ld", [registers, address]) | ("st", [address, registers]) => {
                let kind = instruction.kind()?;
                let size = u64::from(kind.ty.bytes());
                let start = self.pointer(instruction, address, size * parts(registers).len() as u64)?;
                for (register, index) in parts(registers).iter().zip(0..) {
                    let pointer = self.builder.offset_by(start, index * size);
                    if instruction.name == "ld" {
                        let value = self.builder.load(kind.ty, pointer, access);
                        self.set(register, value, kind)?;
                    } else {
                        let value = self.get(register, kind)?;
                        self.builder.store(pointer, value, access);
                    }
                }
            }
            ("atom", [result, rest @ ..]) => {
                let old = self.atomic(instruction, rest)?;
                self.set(result, old, instruction.kind()?)?;
            }
            ("red", operands) => _ = self.atomic(instruction, operands)?,
            ("cvta", [to, from]) => {
                let address = self.get(from, Kind::LONG)?;
                let converted = match space_of(instruction).context("no state space")? {
                    Space::Global => address,
                    space if instruction.has("to") => {
                        let zero = self.builder.constant(Type::I64, 0);
                        let start = self.generic(space, zero);
                        self.builder.binary(Op::Sub, address, start)
                    }
                    space => self.generic(space, address),
                };
                self.set(to, converted, Kind::LONG)?;
            }
            ("isspacep", [to, from]) => {
                let address = self.get(from, Kind::LONG)?;
                let space = match space_of(instruction) {
                    Some(Space::Shared) => AddressSpace::Local,
                    Some(Space::Local) => AddressSpace::Private,
                    _ => AddressSpace::Global,
                };
                let pointer = self.builder.emit(Op::IntToPointer, GENERIC, &[address]);
                let is_there = self.builder.emit(Op::IsInSpace(space), Type::Bool, &[pointer]);
                self.set(to, is_there, Kind::PREDICATE)?;
            }
            _ => bail!("its operands are not known"),
        }
        Ok(())
    }

    fn atomic(&mut self, instruction: &Instruction, operands: &[Operand]) -> Result<Value> {
        let kind = instruction.kind()?;
        let mut values = vec![self.pointer(instruction, &operands[0], kind.ty.bytes().into())?];
        let is_local = self.builder.emit(Op::IsInSpace(AddressSpace::Private), Type::Bool, &values);
        let is_local = self.builder.resize(is_local, Type::I32, Op::ZExt);
        self.forbid(is_local, "an atomic operation on local memory");
        for operand in &operands[1..] {
            values.push(self.get(operand, kind)?);
        }
        let by_sign = |signed, unsigned| if kind.is_signed { signed } else { unsigned };
        let op = instruction.modifiers.iter().find_map(|&word| {
            let kind = match word {
                "cas" => return Some(Op::CompareExchange(ORDERING)),
                "add" => AtomicKind::Add,
                "and" => AtomicKind::And,
                "or" => AtomicKind::Or,
                "xor" => AtomicKind::Xor,
                "exch" => AtomicKind::Exchange,
                "min" => by_sign(AtomicKind::SignedMin, AtomicKind::UnsignedMin),
                "max" => by_sign(AtomicKind::SignedMax, AtomicKind::UnsignedMax),
                _ => return None,
            };
            Some(Op::Atomic(kind, ORDERING))
        });
        Ok(self.builder.emit(op.context("its operation is not known")?, kind.ty, &values))
    }

    fn pointer(&mut self, instruction: &Instruction, operand: &Operand, size: u64) -> Result<Value> {
        let &Operand::Address(base, offset) = operand else { bail!("{operand:?} is no address") };
        let start = self.bits_of(base)?;
        let mut address = self.builder.binary_constant(Op::Add, start, offset as u64);
        match self.reader.variables.get(base).map(|variable| variable.space).or(space_of(instruction)) {
            None => {}
            Some(Space::Global) => {
                let pointer = self.builder.emit(Op::IntToPointer, GENERIC, &[address]);
                let is_global = self.builder.emit(Op::IsInSpace(AddressSpace::Global), Type::Bool, &[pointer]);
                let one = self.builder.constant(Type::I32, 1);
                let is_elsewhere = self.unless(is_global, 0, one);
                self.forbid(is_elsewhere, "a global access to shared or local memory");
            }
            // These spaces' addresses have 32 bits.
            Some(space) => {
                let short = self.builder.binary_constant(Op::And, address, u32::MAX.into());
                address = self.generic(space, short);
            }
        }
        let excess = self.builder.binary_constant(Op::And, address, size - 1);
        self.forbid(excess, "a misaligned address");
        Ok(self.builder.emit(Op::IntToPointer, GENERIC, &[address]))
    }

    /// The generic address of an offset in a state space.
    pub(super) fn generic(&mut self, space: Space, offset: Value) -> Value {
        let start = match space {
            Space::Global | Space::Const => self.memory_start(space as usize),
            Space::Param => self.hidden[0],
            Space::Shared => self.hidden[1],
            Space::Local => self.hidden[3],
        };
        let start = self.builder.emit(Op::PointerToInt, Type::I64, &[start]);
        self.builder.binary(Op::Add, start, offset)
    }

    pub(super) fn memory_start(&mut self, index: usize) -> Value {
        let memory = self.reader.memories[index];
        self.builder.emit(Op::GlobalAddress(memory), Type::Pointer(self.reader.module.globals[memory].space), &[])
    }
}
