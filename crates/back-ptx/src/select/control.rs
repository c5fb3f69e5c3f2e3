//! Blocks, edges and the ends of a work-item.
//!
//! An edge leaves its arguments in registers that only its target reads, and only on entry. So both edges of a branch
//! can write theirs before it, no edge needs a block of its own, and ptxas removes the copies.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use lanewright_ir::{Block, Edge, Function, KernelFailure, Terminator, Unroll, Value};
use lanewright_opt::analysis::{closes_cycle, cold_blocks};

use super::{Forms, Selector};
use crate::code::{Class, Line, Operand};
use crate::{Error, Extra};

impl Selector<'_, '_> {
    pub(super) fn body(&mut self) -> Result<(), Error> {
        let (function, analyses) = (self.function, self.analyses);
        let cfg = analyses.cfg(function);
        let cold = cold_blocks(function, cfg, analyses.dominators(function));
        // A block's dominators still come before it, since all that a cold one dominates is cold.
        let (mut order, rare): (Vec<Block>, Vec<Block>) = cfg.order().iter().partition(|&&block| !cold[block]);
        order.extend(rare);
        self.declare_slots()?;
        self.receive_arguments();
        for &param in order[1..].iter().flat_map(|&block| &function[block].params) {
            self.incoming[param] = self.new_forms(param);
        }
        for (index, &block) in order.iter().enumerate() {
            self.enter(block);
            for &value in &function[block].instructions {
                self.location = function[value].location;
                self.instruction(value)?;
            }
            self.location = function[block].location;
            self.leave(order.get(index + 1).copied());
        }
        Ok(())
    }

    fn new_forms(&mut self, value: Value) -> Forms {
        let window = self.has_window(value).then(|| self.code.registers.push(Class::Word).into());
        Forms { whole: Some(self.code.registers.push(Class::of(self.function[value].ty)).into()), window }
    }

    fn enter(&mut self, block: Block) {
        self.block = block;
        if block != Function::ENTRY {
            self.code.lines.push(Line::Label(label(block)));
            if self.function[block].unroll == Unroll::Times(1) && closes_cycle(self.analyses.cfg(self.function), block)
            {
                self.code.lines.push(Line::Text(".pragma \"nounroll\";".into()));
            }
            for &param in &self.function[block].params {
                self.forms[param] = self.new_forms(param);
                self.copy(self.forms[param].clone(), self.incoming[param].clone(), None);
            }
        }
        self.find_company();
    }

    fn leave(&mut self, next: Option<Block>) {
        match &self.function[self.block].terminator {
            Terminator::Jump(edge) => {
                self.pass_company(None);
                self.pass(edge, None);
                self.jump(edge.target, next);
            }
            Terminator::Branch(condition, [yes, no]) => {
                let condition = self.operand(*condition);
                let holds = self.in_register(Class::Predicate, condition);
                self.pass_company(Some(holds));
                self.pass(no, None);
                self.pass(yes, (yes.target == no.target).then_some(holds.into()));
                let (guard, taken, other) =
                    if Some(yes.target) == next { (Operand::Not(holds), no, yes) } else { (holds.into(), yes, no) };
                if taken.target != other.target {
                    self.emit("bra", None, [Operand::Name(label(taken.target))]).guard = Some(guard);
                }
                self.jump(other.target, next);
            }
            Terminator::Return(result) => self.give_back(*result),
            Terminator::Fail(message) => {
                let location = self.unit.module.describe(self.location);
                self.unit.failures.push(KernelFailure { message: message.to_string(), location });
                let (place, number) = (self.extra(Extra::Failure), self.unit.failures.len() as i64);
                self.perform("st.volatile.global.u32", [place.at(0), number.into()]);
                self.perform("exit", []);
            }
            Terminator::Unreachable => self.perform("exit", []),
        }
    }

    fn pass(&mut self, edge: &Edge, guard: Option<Operand>) {
        for (&param, &argument) in self.function[edge.target].params.iter().zip(&edge.args) {
            let window = self.has_window(param).then(|| self.window(argument));
            let forms = Forms { whole: Some(self.operand(argument)), window };
            self.copy(self.incoming[param].clone(), forms, guard.clone());
        }
    }

    fn copy(&mut self, to: Forms, from: Forms, guard: Option<Operand>) {
        for pair in [(to.whole, from.whole), (to.window, from.window)] {
            if let (Some(Operand::Register(register)), Some(source)) = pair {
                self.assign(register, source).guard = guard.clone();
            }
        }
    }

    fn jump(&mut self, target: Block, next: Option<Block>) {
        if Some(target) != next {
            self.perform("bra.uni", [Operand::Name(label(target))]);
        }
    }

    /// Starts a loop that is no loop of the IR's.
    pub(super) fn place_label(&mut self) -> Operand {
        let name: Rc<str> = format!("$$loop{}", self.labels).into();
        self.labels += 1;
        self.code.lines.push(Line::Label(name.clone()));
        Operand::Name(name)
    }
}

fn label(block: Block) -> Rc<str> {
    format!("$$block{}", block.index()).into()
}
