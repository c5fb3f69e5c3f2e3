//! Writes instructions and blocks.

use lanewright_ir::{
    self as ir, AddressSpace, Block, Builder, FloatCondition, Function, IntCondition, Layout, Linkage, Op, SlotData,
    Terminator, TypeRule, Value,
};
use smallvec::SmallVec;

use super::{Body, Lowered, Lowerer, Stop};

impl Body {
    pub(super) fn new(name: &str) -> Body {
        let mut function = Function::new(name, &[], ir::Type::Void);
        let start = function.add_block();
        Body { function, block: start, start, targets: Vec::new(), returns: Vec::new(), counters: Default::default() }
    }

    pub(super) fn finish(mut self) -> Function {
        Builder::new(&mut self.function, Function::ENTRY).jump(self.start, &[]);
        self.function
    }
}

impl Lowerer {
    pub(super) fn builder(&mut self) -> Builder<'_> {
        Builder { function: &mut self.body.function, block: self.body.block, location: self.location }
    }

    /// Folds integer arithmetic, so that a constant index, step or ordering is seen to be one.
    pub(super) fn emit(&mut self, op: Op, ty: ir::Type, operands: &[Value]) -> Value {
        let is_integral = |&value: &Value| !self.type_of(value).is_float();
        if op.info().rule != TypeRule::Special
            && operands.iter().all(is_integral)
            && let Some(bits) = operands.iter().map(|&it| self.known(it)).collect::<Option<SmallVec<[u64; 3]>>>()
            && let Some(result) = ir::evaluate(op, ty, self.type_of(operands[0]), &bits)
        {
            return self.number(ty, result);
        }
        self.builder().emit(op, ty, operands)
    }

    pub(super) fn type_of(&self, value: Value) -> ir::Type {
        self.body.function[value].ty
    }

    pub(super) fn known(&self, value: Value) -> Option<u64> {
        self.body.function.as_constant(value)
    }

    pub(super) fn number(&mut self, ty: ir::Type, bits: u64) -> Value {
        self.body.function.constant(ty, bits)
    }

    pub(super) fn size(&mut self, size: u64) -> Value {
        self.number(ir::Type::I64, size)
    }

    pub(super) fn truth(&mut self, holds: bool) -> Value {
        self.number(ir::Type::Bool, holds.into())
    }

    /// An integer of another value's type.
    pub(super) fn like(&mut self, model: Value, number: i128) -> Value {
        self.number(self.type_of(model), number as u64)
    }

    pub(super) fn real(&mut self, model: Value, number: f64) -> Value {
        let ty = self.type_of(model);
        self.number(ty, ir::float_bits(ty, number))
    }

    pub(super) fn unary(&mut self, op: Op, a: Value) -> Value {
        self.emit(op, self.type_of(a), &[a])
    }

    pub(super) fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.type_of(a), &[a, b])
    }

    pub(super) fn binary_with(&mut self, op: Op, a: Value, number: i128) -> Value {
        let b = self.like(a, number);
        self.binary(op, a, b)
    }

    pub(super) fn not(&mut self, a: Value) -> Value {
        self.binary_with(Op::Xor, a, -1)
    }

    pub(super) fn icmp(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.emit(Op::ICmp(condition), ir::Type::Bool, &[a, b])
    }

    pub(super) fn icmp_with(&mut self, condition: IntCondition, a: Value, number: i128) -> Value {
        let b = self.like(a, number);
        self.icmp(condition, a, b)
    }

    pub(super) fn fcmp(&mut self, condition: FloatCondition, a: Value, b: Value) -> Value {
        self.emit(Op::FCmp(condition), ir::Type::Bool, &[a, b])
    }

    pub(super) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.builder().select(condition, if_true, if_false)
    }

    pub(super) fn resize(&mut self, value: Value, to: ir::Type, is_signed: bool) -> Value {
        match self.type_of(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.emit(if is_signed { Op::SExt } else { Op::ZExt }, to, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.emit(Op::Trunc, to, &[value]),
        }
    }

    pub(super) fn in_space(&mut self, pointer: Value, space: AddressSpace) -> Value {
        let ty = ir::Type::Pointer(space);
        if self.type_of(pointer) == ty { pointer } else { self.emit(Op::CastSpace, ty, &[pointer]) }
    }

    /// The address of a new private variable, which can be used anywhere in the function.
    pub(super) fn slot(&mut self, name: &str, layout: Layout) -> Value {
        let slot = self.body.function.slots.push(SlotData { name: name.into(), layout });
        let mut builder = Builder { block: Function::ENTRY, ..self.builder() };
        builder.emit(Op::SlotAddress(slot), ir::Type::Pointer(AddressSpace::Private), &[])
    }

    /// Calls one of the built-in functions that all front ends share. Its result has its first argument's type.
    pub(super) fn call_library(&mut self, name: &str, arguments: &[Value]) -> Value {
        let types: Vec<_> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let callee = *self.library.entry(format!("builtin.{name}_{}", types[0])).or_insert_with_key(|name| {
            let mut declaration = Function::new(name, &types, types[0]);
            declaration.linkage = Linkage::Builtin;
            self.module.functions.push(declaration)
        });
        self.emit(Op::Call(callee), types[0], arguments)
    }

    pub(super) fn new_block(&mut self) -> Block {
        self.body.function.add_block()
    }

    pub(super) fn jump(&mut self, target: Block) -> Stop {
        self.builder().jump(target, &[]);
        Stop::Diverged
    }

    /// Ends the current block with a jump, and goes on at its target.
    pub(super) fn enter(&mut self, target: Block) {
        self.jump(target);
        self.body.block = target;
    }

    /// Goes on where the condition holds.
    pub(super) fn require(&mut self, condition: Value, otherwise: Block) {
        if self.known(condition) != Some(1) {
            let rest = self.new_block();
            self.builder().branch(condition, rest, otherwise);
            self.body.block = rest;
        }
    }

    pub(super) fn fail(&mut self, message: &str) -> Stop {
        self.body.function[self.body.block].cold = true;
        self.builder().terminate(Terminator::Fail(message.into()));
        Stop::Diverged
    }

    /// Fails the launch unless the condition holds.
    pub(super) fn check(&mut self, condition: Value, message: &str) {
        if self.known(condition) != Some(1) {
            let broken = self.new_block();
            self.require(condition, broken);
            let rest = std::mem::replace(&mut self.body.block, broken);
            self.fail(message);
            self.body.block = rest;
        }
    }

    pub(super) fn check_bounds(&mut self, condition: Value, message: &str) {
        if self.checks_bounds {
            self.check(condition, message);
        }
    }

    /// Runs `work` only where the condition holds.
    pub(super) fn when(&mut self, condition: Value, work: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        let rest = self.new_block();
        self.require(condition, rest);
        if super::reached(work(self))?.is_some() {
            self.jump(rest);
        }
        self.body.block = rest;
        Ok(())
    }

    /// Runs `work` for each `usize` below `count`.
    pub(super) fn count_up(&mut self, count: Value, work: impl FnOnce(&mut Self, Value) -> Lowered<()>) -> Lowered<()> {
        let (header, done, zero) = (self.new_block(), self.new_block(), self.size(0));
        let index = self.body.function.add_param(header, ir::Type::I64);
        self.builder().jump(header, &[zero]);
        self.body.block = header;
        let is_inside = self.icmp(IntCondition::UnsignedLt, index, count);
        self.require(is_inside, done);
        if super::reached(work(self, index))?.is_some() {
            let next = self.binary_with(Op::Add, index, 1);
            self.builder().jump(header, &[next]);
        }
        self.body.block = done;
        Ok(())
    }
}
