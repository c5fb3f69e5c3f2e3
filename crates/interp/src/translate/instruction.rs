//! The steps for each operation.

use cranelift_entity::EntityRef;
use lanewright_ir::{
    AddressSpace, FunctionId, Global, Op, SubGroupQuery, TargetKind, Type, TypeRule, Value, ValueData,
};

use super::{Body, Result, Translator};
use crate::code::{Access, Exchange, ExchangeKind, Register, Step, Transfer, query_register, sub_group_register};

impl<'a> Translator<'a> {
    pub(super) fn instruction(&mut self, body: &mut Body<'a>, value: Value) -> Result<()> {
        let function = body.function;
        let ValueData { op, ty, ref operands, .. } = function[value];
        let to = self.register(body, value)?;
        let registers: Vec<Register> =
            operands.iter().map(|&operand| self.register(body, operand)).collect::<Result<_>>()?;
        let [a, b, c, d] = std::array::from_fn(|index| registers.get(index).copied().unwrap_or(0));
        let type_of = |index: usize| function[operands[index]].ty;
        match op {
            Op::Select => self.emit(Step::Select { to, condition: a, arms: [b, c], width: self.shapes.width(ty) }),
            Op::Aggregate => self.aggregate(to, registers.iter().copied().zip((0..).map(type_of))),
            Op::Extract(index) => self.copy(to, a + self.shapes.position(type_of(0), index), ty),
            Op::Insert(index) => {
                self.copy(to, a, ty);
                self.copy(to + self.shapes.position(ty, index), b, type_of(1));
            }
            Op::SlotAddress(slot) => self.code.registers[to] = body.slot_addresses[slot],
            Op::GlobalAddress(global) => self.code.registers[to] = self.global_address(global)?,
            Op::Offset => self.arithmetic(Op::Add, to, a, b),
            Op::ViewElement
            | Op::SubView
            | Op::ViewCast
            | Op::ViewCastSpace
            | Op::ViewHead(_)
            | Op::ViewTail(_)
            | Op::ArrayElement
            | Op::ArrayExtent(_) => self.view_operation(op, to, &registers, [type_of(0), ty]),
            Op::NewArray => self.new_array(function, value, to)?,
            Op::Load(_) if let Some(from) = body.held_at(operands[0]) => {
                self.emit(Step::ReadVariable { to, from, width: self.shapes.width(ty) })
            }
            Op::Store(_) if let Some(variable) = body.held_at(operands[0]) => self.copy(variable, b, type_of(1)),
            Op::Load(_) => self.transfer(Access::Load, a, to, ty),
            Op::Store(_) => self.transfer(Access::Store, a, b, type_of(1)),
            Op::Copy(_, length) => self.access(Access::Copy { to: a, from: b, length: length.into() }),
            Op::Zero(_, length) => self.access(Access::Zero { pointer: a, length: length.into() }),
            Op::Atomic(kind, _) => {
                self.access(Access::Atomic { combine: kind.operation(), ty, to, pointer: a, operand: b })
            }
            Op::CompareExchange(_) => {
                self.access(Access::CompareExchange { ty, to, pointer: a, expected: b, replacement: c })
            }
            // One thread runs every work-item, so all accesses are in order already.
            Op::Fence(_) => {}
            Op::Barrier => self.emit(Step::Barrier),
            Op::WorkItem(query, axis) => self.copy(to, query_register(query, axis.into()), ty),
            Op::ImageSample => self.access(Access::Sample { to, image: a, sampler: b, coordinates: [c, d] }),
            Op::ImageWrite => self.access(Access::WriteTexel { image: a, coordinates: [b, c], texel: d }),
            Op::SubGroup(query) => self.copy(to, sub_group_register(query), ty),
            Op::AssumeUniform => self.exchange(body, ExchangeKind::AssumeUniform, [to, a, b]),
            Op::FirstActive => self.exchange(body, ExchangeKind::FirstActive, [to, a, b]),
            Op::Shuffle(kind) => self.exchange(body, ExchangeKind::Shuffle(kind), [to, a, b]),
            Op::Ballot => self.exchange(body, ExchangeKind::Ballot, [to, a, b]),
            Op::SubGroupBarrier => {
                let unused = self.constant(0);
                self.exchange(body, ExchangeKind::FirstActive, [unused; 3]);
            }
            Op::IsInSpace(space) => self.emit(Step::IsInSpace { to, pointer: a, space }),
            Op::BlockRead => self.block_read(to, a, ty),
            Op::Print => self.access(Access::Print { log: a, values: registers[1..].to_vec() }),
            Op::Assert(message) => self.assertion(a, message),
            Op::TargetKind => self.code.registers[to] = TargetKind::Cpu as u64,
            Op::WarpSize => self.copy(to, sub_group_register(SubGroupQuery::Size), ty),
            Op::Call(callee) => self.call(body, callee, to, &registers)?,
            _ if matches!(op.info().rule, TypeRule::Special | TypeRule::Leaf) => {
                return Err(self.failure(format!("the interpreter cannot run `{}`", op.info().name)));
            }
            _ => {
                let count = registers.len() as u8;
                self.emit(Step::Evaluate { op, ty, operand_ty: type_of(0), to, operands: [a, b, c], count });
            }
        }
        if op.is_volatile() || matches!(op, Op::Atomic(..) | Op::CompareExchange(_) | Op::Fence(_)) {
            self.emit(Step::Poll);
        }
        Ok(())
    }

    fn aggregate(&mut self, mut to: Register, fields: impl Iterator<Item = (Register, Type)>) {
        for (from, ty) in fields {
            self.copy(to, from, ty);
            to += self.shapes.width(ty);
        }
    }

    fn global_address(&mut self, global: Global) -> Result<u64> {
        let variable = &self.module.globals[global];
        if variable.space != AddressSpace::Local {
            return Ok(self.global_addresses[global.index()]);
        }
        if let Some(address) = self.local_addresses[global] {
            return Ok(address);
        }
        let address = self.local_variable(&variable.name, variable.layout.size)?;
        self.local_addresses[global] = Some(address);
        Ok(address)
    }

    pub(super) fn arithmetic(&mut self, op: Op, to: Register, a: Register, b: Register) {
        self.emit(Step::Evaluate { op, ty: Type::I64, operand_ty: Type::I64, to, operands: [a, b, 0], count: 2 });
    }

    fn exchange(&mut self, body: &Body, kind: ExchangeKind, [to, from, number]: [Register; 3]) {
        self.emit(Step::Exchange(Exchange { kind, to, from, number }));
        self.mark_progress(body);
    }

    fn block_read(&mut self, to: Register, pointer: Register, ty: Type) {
        let element = self.module.types.field(ty, 0).map_or(ty, |field| field.ty);
        let bytes = u64::from(element.bytes());
        let [address, stride, row] =
            [0, bytes, bytes * u64::from(self.code.sub_group_size)].map(|bits| self.constant(bits));
        self.element(address, pointer, sub_group_register(SubGroupQuery::Lane), stride);
        for index in 0..self.shapes.width(ty) {
            self.transfer(Access::Load, address, to + index, element);
            self.arithmetic(Op::Add, address, address, row);
        }
    }

    fn assertion(&mut self, condition: Register, message: Global) {
        let [broken, holds] = [self.new_label(), self.new_label()];
        self.emit(Step::JumpUnless(condition, broken));
        self.emit(Step::Jump(holds));
        self.place(broken);
        self.emit(Step::Fail(self.module.globals[message].text().into()));
        self.place(holds);
    }

    fn transfer(&mut self, direction: fn(Transfer) -> Access, pointer: Register, value: Register, ty: Type) {
        let leaves = self.shapes.leaves(ty, &mut self.code.leaves);
        let length = self.code.leaves[leaves.clone()].last().map_or(0, |leaf| leaf.end as u64);
        self.access(direction(Transfer { pointer, value, leaves, length }));
    }

    fn call(&mut self, body: &Body, id: FunctionId, to: Register, arguments: &[Register]) -> Result<()> {
        let (callee, frame) = (&self.module.functions[id], self.frame(id)?);
        for ((&param, register), &argument) in callee.params().iter().zip(frame.params).zip(arguments) {
            self.copy(register, argument, callee[param].ty);
        }
        self.emit(Step::Call(frame.entry));
        self.mark_progress(body);
        self.copy(to, frame.result, callee.result);
        Ok(())
    }
}
