//! Appends instructions to a block.

use crate::{
    Access, Block, Edge, Flags, FloatCondition, Function, IntCondition, Location, Op, Terminator, Type, Value,
};

/// Adds to the end of one block at a time, and gives all that it adds the current location. It folds nothing.
pub struct Builder<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub location: Location,
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function, block: Block) -> Builder<'a> {
        Builder { function, block, location: Location::UNKNOWN }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_with(op, Flags::empty(), ty, operands)
    }

    pub fn emit_with(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let value = self.function.add_value(op, ty, operands, self.location);
        self.function[value].flags = flags;
        self.function[self.block].instructions.push(value);
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    /// An operation whose result has its operand's type.
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.emit(op, self.ty(a), &[a])
    }

    /// An operation whose result has its first operand's type.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.ty(a), &[a, b])
    }

    pub fn binary_constant(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn icmp(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.emit(Op::ICmp(condition), Type::Bool, &[a, b])
    }

    pub fn fcmp(&mut self, condition: FloatCondition, a: Value, b: Value) -> Value {
        self.emit(Op::FCmp(condition), Type::Bool, &[a, b])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Truncates an integer, or widens it with `extend`, as needed to give it the type `to`.
    pub fn resize(&mut self, value: Value, to: Type, extend: Op) -> Value {
        match self.ty(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.emit(extend, to, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.emit(Op::Trunc, to, &[value]),
        }
    }

    pub fn offset_by(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(Type::I64, bytes);
        self.binary(Op::Offset, pointer, bytes)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.emit(Op::Load(access), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, access: Access) {
        self.emit(Op::Store(access), Type::Void, &[pointer, value]);
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function[self.block];
        block.terminator = terminator;
        block.location = self.location;
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge::new(target, args)));
    }

    /// Branches to two blocks that take no parameters.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.terminate(Terminator::Branch(condition, [Edge::new(if_true, &[]), Edge::new(if_false, &[])]));
    }
}
