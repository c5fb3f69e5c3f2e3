//! Barriers, votes and shuffles.

use anyhow::{Result, bail};
use lanewright_ir::{Access, AtomicKind, IntCondition, Op, Query, Shuffle, SubGroupQuery, Type, Value};

use super::body::{Body, Instruction};
use super::integer::JUNK;
use super::memory::ORDERING;
use super::syntax::{Kind, Operand};

impl Body<'_, '_> {
    pub(super) fn warp(&mut self, instruction: &Instruction) -> Result<()> {
        match (instruction.name, &instruction.operands[..]) {
            ("bar", [mask]) if instruction.has("warp") => {
                self.members(mask)?;
                self.builder.emit(Op::SubGroupBarrier, Type::Void, &[]);
            }
            ("bar" | "barrier", [Operand::Word("0")]) => _ = self.builder.emit(Op::Barrier, Type::Void, &[]),
            ("vote", [to, holds, mask]) if instruction.has("ballot") => {
                let (members, holds) = (self.members(mask)?, self.get(holds, Kind::PREDICATE)?);
                let lanes = self.builder.emit(Op::Ballot, Type::I64, &[holds]);
                let named = self.builder.binary(Op::And, lanes, members);
                self.set(to, named, Kind::WORD)?;
            }
            ("shfl", [to, value, lane, bounds, mask]) if instruction.has("idx") => {
                let bounds = self.get(bounds, Kind::WORD)?;
                let narrowing = self.builder.binary_constant(Op::Xor, bounds, 31);
                self.forbid(narrowing, "a shuffle within part of a warp is not known");
                let (members, value, lane) =
                    (self.members(mask)?, self.get(value, Kind::WORD)?, self.get(lane, Kind::WORD)?);
                let lane = self.builder.binary_constant(Op::And, lane, 31);
                let (fetched, bit) =
                    (self.builder.emit(Op::Shuffle(Shuffle::Absolute), Type::I32, &[value, lane]), self.bit(lane));
                let bit = self.builder.binary(Op::And, bit, members);
                let is_absent = self.compare(IntCondition::Eq, bit, 0);
                let result = self.unless(is_absent, JUNK, fetched);
                self.set(if let Operand::List(pair) = to { &pair[0] } else { to }, result, Kind::WORD)?;
            }
            _ => bail!("this form is not known"),
        }
        Ok(())
    }

    /// The lanes that a mask names and that are here. Any other that it names must have exited, or never existed.
    fn members(&mut self, mask: &Operand) -> Result<Value> {
        let mask = self.get(mask, Kind::WORD)?;
        let (mask, yes) = (self.builder.resize(mask, Type::I64, Op::ZExt), self.builder.constant(Type::Bool, 1));
        let (here, own) = (self.builder.emit(Op::Ballot, Type::I64, &[yes]), self.own_bit());
        let members = self.builder.binary(Op::And, mask, here);
        let named = self.builder.binary(Op::And, own, mask);
        let unnamed = self.builder.binary(Op::Xor, own, named);
        self.forbid(unnamed, "a lane is not in its own mask");

        let [x, y, z] = [0, 1, 2].map(|axis| self.builder.emit(Op::WorkItem(Query::LocalSize, axis), Type::I64, &[]));
        let (area, warp) = (self.builder.binary(Op::Mul, x, y), self.warp_id());
        let (volume, before) = (self.builder.binary(Op::Mul, area, z), self.builder.binary_constant(Op::Mul, warp, 32));
        let count = self.builder.binary(Op::Sub, volume, before);
        let count = self.builder.binary_constant(Op::UMin, count, 32);
        let past_last = self.bit(count);
        let (existing, record) = (self.builder.binary_constant(Op::Sub, past_last, 1), self.exit_record());
        let exited = self.builder.load(Type::I32, record, Access::aligned(4));
        let exited = self.builder.resize(exited, Type::I64, Op::ZExt);
        let (running, absent) =
            (self.builder.binary(Op::Xor, existing, exited), self.builder.binary(Op::Xor, mask, members));
        let awaited = self.builder.binary(Op::And, running, absent);
        self.forbid(awaited, "a mask names a lane that is elsewhere");
        Ok(members)
    }

    pub(super) fn note_exit(&mut self) {
        let (record, own) = (self.exit_record(), self.own_bit());
        let own = self.builder.resize(own, Type::I32, Op::ZExt);
        self.builder.emit(Op::Atomic(AtomicKind::Or, ORDERING), Type::I32, &[record, own]);
    }

    fn exit_record(&mut self) -> Value {
        let (records, warp) = (self.memory_start(2), self.warp_id());
        let offset = self.builder.binary_constant(Op::Mul, warp, 4);
        self.builder.binary(Op::Offset, records, offset)
    }

    fn warp_id(&mut self) -> Value {
        let id = self.builder.emit(Op::SubGroup(SubGroupQuery::Id), Type::I32, &[]);
        self.builder.resize(id, Type::I64, Op::ZExt)
    }

    fn own_bit(&mut self) -> Value {
        let lane = self.builder.emit(Op::SubGroup(SubGroupQuery::Lane), Type::I32, &[]);
        self.bit(lane)
    }

    fn bit(&mut self, index: Value) -> Value {
        let (one, index) = (self.builder.constant(Type::I64, 1), self.builder.resize(index, Type::I64, Op::ZExt));
        self.builder.binary(Op::Shl, one, index)
    }
}
