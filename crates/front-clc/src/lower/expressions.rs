//! Expressions: for their value, their effects, or their truth.

use lanewright_ir::{self as ir, Block, Op, Value};

use super::functions::Lowering;
use super::places::Place;
use crate::emitter::Parts;
use crate::limits;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Scalar, Type};

impl Lowering<'_, '_> {
    /// Evaluates an expression of any type, and drops its value.
    pub(super) fn effects(&mut self, expr: ExprId) {
        if self.program[expr].ty.is_aggregate() {
            self.place(expr);
        } else {
            limits::with_stack(|| self.evaluate(expr));
        }
    }

    /// The value of a number, a vector or a pointer.
    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        limits::with_stack(|| self.evaluate(expr)).expect("the checker lets no `void` be an operand")
    }

    /// A structure that is the result of an operation.
    pub(super) fn aggregate(&mut self, expr: ExprId) -> Place {
        let node = &self.program[expr];
        match node.kind {
            ExprKind::Load(place) => self.place(place),
            ExprKind::Assign(place, value) => {
                let (source, target) = (self.place(value), self.place(place));
                self.locate(node.position);
                self.copy(target, source, node.ty);
                target
            }
            ExprKind::Conditional(condition, if_true, if_false) => {
                let result = self.temporary(node.ty);
                self.choose(condition, [if_true, if_false], |this, arm| {
                    this.store_expression(result, arm);
                    None
                });
                result
            }
            ExprKind::Comma(left, right) => {
                self.effects(left);
                self.place(right)
            }
            ExprKind::Statements(block, Some(result)) => {
                self.statement(block);
                self.copy_to_temporary(result)
            }
            _ => {
                let address = self.value(expr);
                self.natural_place(address, node.ty)
            }
        }
    }

    fn evaluate(&mut self, expr: ExprId) -> Option<Value> {
        let program = self.program;
        let node = &program[expr];
        let (element, width) = (program.element(expr), node.ty.width());
        Some(match node.kind {
            ExprKind::Constant(bits) => self.emitter.constant(program.types.ir(node.ty), bits),
            ExprKind::Dereference(operand) | ExprKind::Convert(operand) if node.ty == Type::Void => {
                self.effects(operand);
                return None;
            }
            ExprKind::Load(place) => self.read(expr, place),
            ExprKind::Variable(_) | ExprKind::CompoundLiteral(_) | ExprKind::Dereference(_) => self.read(expr, expr),
            ExprKind::Member(..) | ExprKind::Element(..) => self.read(expr, expr),
            ExprKind::Swizzle(vector, components) => {
                let [vector] = self.operands(expr, [vector]);
                let parts: Parts = (0..width).map(|index| self.emitter.part(vector, components.get(index))).collect();
                self.emitter.vector(&parts)
            }
            ExprKind::AddressOf(place) if program[place].is_place() => self.place(place).address,
            // An array in a structure that is only a value, wherever that was read from, is private.
            ExprKind::AddressOf(array) => self.copy_to_temporary(array).address,
            ExprKind::Convert(operand) if node.ty != Type::BOOL => {
                let [value] = self.operands(expr, [operand]);
                self.convert(value, program[operand].ty, node.ty)
            }
            ExprKind::Reinterpret(operand) => {
                let [value] = self.operands(expr, [operand]);
                self.emitter.reinterpret(value, element, width)
            }
            ExprKind::Vector(list) => {
                let values = self.operand_list(expr, list.as_slice(&program.expr_lists));
                let parts: Parts = values.into_iter().flat_map(|value| self.emitter.parts(value)).collect();
                self.emitter.vector(&parts)
            }
            ExprKind::Negate(operand) => {
                let operands = self.operands(expr, [operand]);
                self.emitter.map(width, &operands, |emitter, parts| emitter.op(Op::FNeg, parts))
            }
            ExprKind::Binary(op, flags, left, right) => {
                let operands = self.operands(expr, [left, right]);
                self.emitter.map(width, &operands, |emitter, parts| emitter.apply(op, flags, element.ir(), parts))
            }
            ExprKind::Compare(op, left, right) => {
                let operands = self.operands(expr, [left, right]);
                self.emitter.map(width, &operands, |emitter, parts| {
                    let holds = emitter.compare(op, parts[0], parts[1]);
                    emitter.widen_truth(holds, element, width)
                })
            }
            ExprKind::Convert(_) | ExprKind::ShortCircuit { .. } => {
                let holds = self.truth(expr);
                self.emitter.cast(Op::ZExt, holds, element.ir())
            }
            ExprKind::Advance(pointer, index, stride) => {
                let [pointer, index] = self.operands(expr, [pointer, index]);
                self.emitter.advance(pointer, index, stride)
            }
            ExprKind::Conditional(condition, if_true, if_false) => {
                return self.conditional(expr, condition, [if_true, if_false]);
            }
            ExprKind::Expect(operand, _) => self.value(operand),
            ExprKind::Assign(place, value) => {
                let (value, place) = (self.value(value), self.place(place));
                self.locate(node.position);
                self.store(place, value);
                value
            }
            ExprKind::Update { place, operand, value, gives_old } => {
                self.update(place, operand, value)[usize::from(!gives_old)]
            }
            ExprKind::OldValue => self.update?.0,
            ExprKind::Operand => self.update?.1,
            ExprKind::Comma(left, right) => {
                self.effects(left);
                return limits::with_stack(|| self.evaluate(right));
            }
            ExprKind::Call(function, arguments) => {
                return self.call(function, arguments.as_slice(&program.expr_lists), node.position);
            }
            ExprKind::Builtin(call, arguments) => {
                let arguments = self.operand_list(expr, arguments.as_slice(&program.expr_lists));
                return call.expand(&mut self.emitter, &arguments);
            }
            ExprKind::Statements(block, result) => {
                self.statement(block);
                return limits::with_stack(|| self.evaluate(result?));
            }
        })
    }

    /// Evaluates the operands in order, and then moves to the operator's place in the source.
    fn operands<const COUNT: usize>(&mut self, operator: ExprId, operands: [ExprId; COUNT]) -> [Value; COUNT] {
        let values = operands.map(|operand| self.value(operand));
        self.locate(self.program[operator].position);
        values
    }

    fn operand_list(&mut self, operator: ExprId, operands: &[ExprId]) -> Parts {
        let values = operands.iter().map(|&operand| self.value(operand)).collect();
        self.locate(self.program[operator].position);
        values
    }

    fn read(&mut self, expr: ExprId, place: ExprId) -> Value {
        let node = &self.program[expr];
        let is_named_constant = matches!(self.program[place].kind, ExprKind::Variable(variable)
            if self.program.variables[variable].image.is_some() && matches!(node.ty, Type::Scalar(_) | Type::SAMPLER));
        if is_named_constant && let Some(bits) = self.program.bits(expr) {
            return self.emitter.constant(self.program.types.ir(node.ty), bits);
        }
        let place = self.place(place);
        self.locate(node.position);
        self.load(place, node.ty)
    }

    /// Gives the old value and the new one.
    fn update(&mut self, target: ExprId, operand: ExprId, value: ExprId) -> [Value; 2] {
        let (operand, place) = (self.value(operand), self.place(target));
        self.locate(self.program[target].position);
        let old = self.load(place, self.program[target].ty);
        self.update = Some((old, operand));
        let new = self.value(value);
        self.store(place, new);
        [old, new]
    }

    fn convert(&mut self, mut value: Value, from: Type, to: Type) -> Value {
        let target = self.program.types.ir(to);
        match (from.is_pointer(), to.is_pointer()) {
            (true, true) if self.emitter.function.as_constant(value) == Some(0) => {
                return self.emitter.constant(target, 0);
            }
            (true, true) => return self.emitter.cast(Op::CastSpace, value, target),
            (true, false) => value = self.emitter.cast(Op::PointerToInt, value, ir::Type::I64),
            _ => {}
        }
        let [from, element] = [from, to].map(|ty| ty.element().unwrap_or(Scalar::ULong));
        let converted =
            self.emitter.map(to.width(), &[value], |emitter, parts| emitter.convert(parts[0], from, element));
        self.emitter.cast(if to.is_pointer() { Op::IntToPointer } else { Op::Bitcast }, converted, target)
    }

    fn conditional(&mut self, expr: ExprId, condition: ExprId, arms: [ExprId; 2]) -> Option<Value> {
        let Type::Vector(_, width) = self.program[condition].ty else {
            return self.choose(condition, arms, |this, arm| limits::with_stack(|| this.evaluate(arm)));
        };
        let operands = self.operands(expr, [condition, arms[0], arms[1]]);
        Some(self.emitter.map(width, &operands, |emitter, parts| {
            let is_set = emitter.is_negative(parts[0]);
            emitter.select(is_set, parts[1], parts[2])
        }))
    }

    /// Runs `lower` on the arm that the condition chooses, and gives what it gave.
    fn choose<T>(
        &mut self,
        condition: ExprId,
        arms: [T; 2],
        mut lower: impl FnMut(&mut Self, T) -> Option<Value>,
    ) -> Option<Value> {
        let blocks = self.fork(condition);
        let join = self.emitter.function.add_block();
        let mut ty = None;
        for (block, arm) in blocks.into_iter().zip(arms) {
            self.emitter.block = block;
            let value = lower(self, arm);
            ty = value.map(|value| self.emitter.ty(value));
            self.emitter.jump(join, value.as_slice());
        }
        self.emitter.block = join;
        ty.map(|ty| self.emitter.function.add_param(join, ty))
    }

    /// Branches to two new blocks: for when the condition holds, and for when it does not.
    pub(super) fn fork(&mut self, condition: ExprId) -> [Block; 2] {
        let blocks = [(); 2].map(|()| self.emitter.function.add_block());
        if let Some(is_likely) = self.expectation(condition) {
            self.emitter.function[blocks[usize::from(is_likely)]].cold = true;
        }
        self.branch(condition, blocks);
        blocks
    }

    /// What `__builtin_expect` says of a condition.
    fn expectation(&self, mut condition: ExprId) -> Option<bool> {
        while let ExprKind::Convert(operand) = self.program[condition].kind {
            condition = operand;
        }
        if let ExprKind::Expect(_, is_likely) = self.program[condition].kind { Some(is_likely) } else { None }
    }

    pub(super) fn branch(&mut self, condition: ExprId, [if_true, if_false]: [Block; 2]) {
        let condition = self.tested(condition);
        if let ExprKind::ShortCircuit { decided_by, left, right } = self.program[condition].kind {
            let undecided = self.emitter.function.add_block();
            limits::with_stack(|| {
                self.branch(left, if decided_by { [if_true, undecided] } else { [undecided, if_false] })
            });
            self.emitter.block = undecided;
            return limits::with_stack(|| self.branch(right, [if_true, if_false]));
        }
        let holds = self.truth(condition);
        match self.emitter.function.as_constant(holds) {
            Some(bits) => self.emitter.jump(if bits == 0 { if_false } else { if_true }, &[]),
            None => self.emitter.branch(holds, if_true, if_false),
        }
    }

    /// Whether a scalar or a pointer is not zero.
    fn truth(&mut self, expr: ExprId) -> Value {
        let expr = self.tested(expr);
        match self.program[expr].kind {
            ExprKind::Compare(op, left, right) => {
                let [left, right] = self.operands(expr, [left, right]);
                self.emitter.compare(op, left, right)
            }
            ExprKind::ShortCircuit { .. } => {
                let holds = self.choose(expr, [1, 0], |this, bit| Some(this.emitter.constant(ir::Type::Bool, bit)));
                holds.expect("both arms give a value")
            }
            _ => {
                let [value] = self.operands(expr, [expr]);
                self.emitter.is_nonzero(value)
            }
        }
    }

    /// Looks through the nodes that make no difference to whether a value is zero.
    fn tested(&self, mut expr: ExprId) -> ExprId {
        let is_widened = |operand: ExprId, to: Type| self.program[operand].ty.is_integer() && to == Type::LONG;
        loop {
            expr = match (self.program[expr].kind, self.program[expr].ty) {
                (ExprKind::Convert(operand), to) if to == Type::BOOL || is_widened(operand, to) => operand,
                (ExprKind::Expect(operand, _), _) => operand,
                _ => return expr,
            };
        }
    }
}
