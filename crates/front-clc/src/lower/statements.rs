//! Statements. After a jump, lowering goes on in a block that nothing reaches.

use lanewright_ir::{self as ir, Block, IntCondition, Op, Terminator, Value};

use smallvec::SmallVec;

use super::functions::Lowering;
use crate::limits;
use crate::tree::{Case, ExprId, Label, Loop, StmtId, StmtKind, Switch};

/// Up to this many cases are tested one after another; more are halved first.
const MOST_CASES_IN_A_ROW: usize = 3;

impl Lowering<'_, '_> {
    pub(super) fn statement(&mut self, id: StmtId) {
        let program = self.program;
        let statement = &program.stmts[id];
        self.locate(statement.position);
        limits::with_stack(|| match &statement.kind {
            StmtKind::Block(list) => list.as_slice(&program.stmt_lists).iter().for_each(|&inner| self.statement(inner)),
            StmtKind::Expr(expr) => self.effects(*expr),
            StmtKind::Initialize(variable) => self.initialize(*variable),
            StmtKind::If(conditions, arms) => {
                self.if_chain(conditions.as_slice(&program.expr_lists), arms.as_slice(&program.stmt_lists));
            }
            StmtKind::Loop(repetition) => self.repeat(repetition),
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::Label(label) => self.fall_into(*label),
            StmtKind::Goto(label) => {
                let target = self.block_of(*label);
                self.leave(Terminator::Jump(ir::Edge::new(target, &[])));
            }
            StmtKind::Return(value) => {
                let value = value.and_then(|value| self.returned(value));
                self.leave(Terminator::Return(value));
            }
        });
    }

    fn returned(&mut self, value: ExprId) -> Option<Value> {
        match self.result {
            Some(result) => self.store_expression(result, value),
            None if self.emitter.function.result == ir::Type::Void => self.effects(value),
            None => return Some(self.value(value)),
        }
        None
    }

    fn if_chain(&mut self, conditions: &[ExprId], arms: &[StmtId]) {
        let mut ends = SmallVec::<[Block; 4]>::new();
        for (&condition, &arm) in conditions.iter().zip(arms) {
            let [taken, not_taken] = self.fork(condition);
            self.emitter.block = taken;
            self.statement(arm);
            ends.push(std::mem::replace(&mut self.emitter.block, not_taken));
        }
        if let Some(&otherwise) = arms.get(conditions.len()) {
            self.statement(otherwise);
        }
        ends.push(self.emitter.block);
        let join = self.emitter.function.add_block();
        for end in ends {
            self.emitter.block = end;
            self.emitter.jump(join, &[]);
        }
        self.emitter.block = join;
    }

    fn repeat(&mut self, repetition: &Loop) {
        let header = self.emitter.function.add_block();
        self.emitter.function[header].unroll = repetition.unroll;
        self.emitter.jump(header, &[]);
        self.emitter.block = header;
        let exit = self.block_of(repetition.exit);
        if let Some(condition) = repetition.condition.filter(|_| repetition.tests_first) {
            let body = self.emitter.function.add_block();
            self.branch(condition, [body, exit]);
            self.emitter.block = body;
        }
        self.statement(repetition.body);
        if self.labels[repetition.next].is_some() {
            self.fall_into(repetition.next);
        }
        if let Some(step) = repetition.step {
            self.effects(step);
        }
        match repetition.condition.filter(|_| !repetition.tests_first) {
            Some(condition) => self.branch(condition, [header, exit]),
            None => self.emitter.jump(header, &[]),
        }
        self.emitter.block = exit;
    }

    fn switch(&mut self, switch: &Switch) {
        let value = self.value(switch.value);
        let is_signed = self.program.element(switch.value).is_signed();
        let less = if is_signed { IntCondition::SignedLt } else { IntCondition::UnsignedLt };
        let default = self.block_of(switch.default);
        self.search(value, less, &switch.cases, default);
        self.emitter.block = self.emitter.function.add_block();
        self.statement(switch.body);
        self.fall_into(switch.exit);
    }

    /// Branches to the case that holds `value`, by a binary search.
    fn search(&mut self, value: Value, less: IntCondition, cases: &[Case], default: Block) {
        if cases.len() > MOST_CASES_IN_A_ROW {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let if_lower = self.emitter.function.add_block();
            self.test(value, less, upper[0].first, if_lower);
            self.search(value, less, upper, default);
            self.emitter.block = if_lower;
            return self.search(value, less, lower, default);
        }
        for &Case { first, last, label } in cases {
            let target = self.block_of(label);
            if first == last {
                self.test(value, IntCondition::Eq, first, target);
            } else {
                let ty = self.emitter.ty(value);
                let start = self.emitter.constant(ty, first as u64);
                let distance = self.emitter.binary(Op::Sub, value, start);
                self.test(distance, IntCondition::UnsignedLe, last - first, target);
            }
        }
        self.emitter.jump(default, &[]);
    }

    /// Branches to `target` if the comparison holds, and goes on in a new block if not.
    fn test(&mut self, value: Value, condition: IntCondition, number: i128, target: Block) {
        let ty = self.emitter.ty(value);
        let number = self.emitter.constant(ty, number as u64);
        let (holds, rest) =
            (self.emitter.compare(Op::ICmp(condition), value, number), self.emitter.function.add_block());
        self.emitter.branch(holds, target, rest);
        self.emitter.block = rest;
    }

    fn block_of(&mut self, label: Label) -> Block {
        *self.labels[label].get_or_insert_with(|| self.emitter.function.add_block())
    }

    fn fall_into(&mut self, label: Label) {
        let block = self.block_of(label);
        self.emitter.jump(block, &[]);
        self.emitter.block = block;
    }

    fn leave(&mut self, terminator: Terminator) {
        self.emitter.terminate(terminator);
        self.emitter.block = self.emitter.function.add_block();
    }
}
