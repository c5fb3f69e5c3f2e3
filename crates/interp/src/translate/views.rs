//! The steps for views and N-dimensional arrays. The first register of each is its pointer, and its extents follow.

use lanewright_ir::{Function, Op, Type, Value};

use super::{Result, Translator};
use crate::code::{Access, Register};

impl Translator<'_> {
    pub(super) fn view_operation(&mut self, op: Op, to: Register, operands: &[Register], [from, result]: [Type; 2]) {
        let [stride, new_stride] = [from, result].map(|ty| self.constant(self.module.types.stride(ty).unwrap_or(0)));
        let (pointer, length) = (operands[0], operands[0] + 1);
        match op {
            Op::ViewElement => self.element(to, pointer, operands[1], stride),
            Op::SubView => {
                self.element(to, pointer, operands[1], stride);
                self.copy(to + 1, operands[2], Type::I64);
            }
            Op::ViewCast => {
                self.copy(to, pointer, Type::I64);
                self.arithmetic(Op::Mul, to + 1, length, stride);
                self.arithmetic(Op::UDiv, to + 1, to + 1, new_stride);
            }
            Op::ViewHead(align) => {
                self.copy(to, pointer, Type::I64);
                self.head_length(to + 1, pointer, stride, align);
            }
            Op::ViewTail(align) => {
                self.head_length(to + 1, pointer, stride, align);
                self.element(to, pointer, to + 1, stride);
                self.arithmetic(Op::Sub, to + 1, length, to + 1);
            }
            Op::ArrayElement => {
                self.copy(to, operands[1], Type::I64);
                for (dimension, &index) in operands[1..].iter().enumerate().skip(1) {
                    self.arithmetic(Op::Mul, to, to, pointer + 1 + dimension);
                    self.arithmetic(Op::Add, to, to, index);
                }
                self.element(to, pointer, to, stride);
            }
            Op::ArrayExtent(dimension) => self.copy(to, pointer + 1 + usize::from(dimension), Type::I64),
            _ => self.copy(to, pointer, result),
        }
    }

    pub(super) fn new_array(&mut self, function: &Function, value: Value, to: Register) -> Result<()> {
        let extents = || function[value].operands.iter().map(|&extent| function.as_constant(extent));
        let length = self.module.types.array_layout(function[value].ty, extents()).map_or(0, |layout| layout.size);
        self.code.registers[to] = self.private_variable("an array", length)?;
        self.code.registers[to + 1..].iter_mut().zip(extents().flatten()).for_each(|(field, extent)| *field = extent);
        self.access(Access::Zero { pointer: to, length });
        Ok(())
    }

    pub(super) fn element(&mut self, to: Register, pointer: Register, index: Register, stride: Register) {
        self.arithmetic(Op::Mul, to, index, stride);
        self.arithmetic(Op::Add, to, pointer, to);
    }

    fn head_length(&mut self, to: Register, view: Register, stride: Register, align: u32) {
        let [zero, one, mask] = [0, 1, u64::from(align) - 1].map(|bits| self.constant(bits));
        self.arithmetic(Op::Sub, to, zero, view);
        for (op, operand) in
            [(Op::And, mask), (Op::Add, stride), (Op::Sub, one), (Op::UDiv, stride), (Op::UMin, view + 1)]
        {
            self.arithmetic(op, to, to, operand);
        }
    }
}
