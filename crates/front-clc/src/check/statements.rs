//! Statements, and the labels that their jumps go to.

use std::collections::BTreeMap;

use cranelift_entity::EntityList;

use super::Checker;
use crate::context::{Fault, Result, Symbol, fail};
use crate::source::Position;
use crate::tree::{Case, ExprId, FunctionId, Label, Stmt, StmtId, StmtKind, Switch};
use crate::types::{Scalar, Type};

/// What is gathered while a function's body is read.
#[derive(Default)]
pub struct Body {
    pub calls: Vec<(FunctionId, Position)>,
    /// The first use of a feature that is not supported.
    pub refusal: Option<Fault>,
    label_count: u32,
    named_labels: BTreeMap<Symbol, NamedLabel>,
    switches: Vec<Cases>,
}

struct NamedLabel {
    label: Label,
    first_use: Position,
    /// How many labels there were when it was defined.
    defined_at: Option<u32>,
}

struct Cases {
    scalar: Scalar,
    /// By their first values.
    labels: BTreeMap<i128, Case>,
    default: Option<Label>,
}

impl Checker<'_, '_> {
    pub fn statement(&mut self, kind: StmtKind, position: Position) -> StmtId {
        self.program.stmts.push(Stmt { kind, position })
    }

    pub fn block(&mut self, statements: &[StmtId]) -> StmtKind {
        StmtKind::Block(EntityList::from_slice(statements, &mut self.program.stmt_lists))
    }

    pub fn if_chain(&mut self, conditions: &[ExprId], arms: &[StmtId]) -> StmtKind {
        StmtKind::If(self.list(conditions), EntityList::from_slice(arms, &mut self.program.stmt_lists))
    }

    pub fn return_statement(&mut self, value: Option<ExprId>, position: Position) -> Result<StmtKind> {
        let result = self.surroundings.function.map_or(Type::Void, |function| self.program.functions[function].result);
        match value {
            None if result != Type::Void => {
                fail(position, format!("this function must return `{}`", self.describe(result)), "add a value")
            }
            Some(value) if result != Type::Void => Ok(StmtKind::Return(Some(self.assigned(value, result)?))),
            Some(value) if self.ty(value) != Type::Void => {
                fail(position, "a `void` function cannot return a value", "remove the value")
            }
            _ => Ok(StmtKind::Return(value)),
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.body.label_count += 1;
        Label::from_u32(self.body.label_count - 1)
    }

    pub fn goto(&mut self, name: Symbol, position: Position) -> StmtKind {
        StmtKind::Goto(self.named_label(name, position).label)
    }

    pub fn define_label(&mut self, name: Symbol, position: Position) -> Result<Label> {
        let now = self.body.label_count;
        let named = self.named_label(name, position);
        if named.defined_at.replace(now).is_some() {
            return fail(position, "this label is defined twice", "rename one of the two");
        }
        Ok(named.label)
    }

    /// Forgets the labels that were defined in a `({ })`, where `first` was the next label when it began. Nothing may
    /// jump into the middle of an expression.
    pub fn close_labels(&mut self, first: Label) -> Result<()> {
        let is_inside = |_: &Symbol, named: &mut NamedLabel| named.defined_at.is_some_and(|at| at >= first.as_u32());
        let closed: Vec<_> = self.body.named_labels.extract_if(.., is_inside).collect();
        match closed.iter().find(|(_, named)| named.label.as_u32() < first.as_u32()) {
            Some((_, named)) => fail(named.first_use, "this jumps into a `({ })`", "move the label out of it"),
            None => Ok(()),
        }
    }

    pub(super) fn report_missing_labels(&mut self) {
        // After an error, the label may be in a statement that was skipped.
        let has_failed = self.context.has_failed() || self.body.refusal.is_some();
        for (&name, named) in
            self.body.named_labels.iter().filter(|(_, named)| named.defined_at.is_none() && !has_failed)
        {
            let message = format!("there is no label `{}` in this function", self.context.name(name));
            self.context.report(Fault::new(named.first_use, message, "add it, or check its spelling"));
        }
    }

    fn named_label(&mut self, name: Symbol, first_use: Position) -> &mut NamedLabel {
        let label = self.new_label();
        self.body.named_labels.entry(name).or_insert(NamedLabel { label, first_use, defined_at: None })
    }

    /// The value that a `switch` tests.
    pub fn switch_value(&mut self, value: ExprId) -> Result<ExprId> {
        let value = self.value(value)?;
        if !self.ty(value).is_integer() {
            let message = format!("`switch` cannot test `{}`", self.describe(self.ty(value)));
            return fail(self.position(value), message, "use an integer");
        }
        Ok(self.promoted(value))
    }

    /// Starts a `switch`, in the scope that the caller has opened for it. Gives its index and its exit.
    pub fn begin_switch(&mut self, value: ExprId) -> (usize, Label) {
        let (index, exit) = (self.body.switches.len(), self.new_label());
        self.body.switches.push(Cases { scalar: self.program.element(value), labels: BTreeMap::new(), default: None });
        (self.surroundings.switch, self.surroundings.exit) = (Some(index), Some(exit));
        (index, exit)
    }

    pub fn end_switch(&mut self, (index, exit): (usize, Label), value: ExprId, body: StmtId) -> StmtKind {
        let Cases { labels, default, .. } = &mut self.body.switches[index];
        let cases = std::mem::take(labels).into_values().collect();
        StmtKind::Switch(Switch { value, body, cases, default: default.unwrap_or(exit), exit })
    }

    /// Makes `label` the target of `case first ... last`, or of `default` if there is no range.
    pub fn case(&mut self, range: Option<(ExprId, ExprId)>, label: Label, position: Position) -> Result<()> {
        let Some(index) = self.surroundings.switch else {
            return fail(position, "this label is not in a `switch`", "check the braces before it");
        };
        let is_taken = match range {
            Some((first, last)) => {
                let (first, last) = (self.case_value(index, first)?, self.case_value(index, last)?);
                if first > last {
                    return fail(position, "this range is empty", "put the smaller value first");
                }
                let labels = &mut self.body.switches[index].labels;
                let overlaps = labels.range(..=last).next_back().is_some_and(|(_, before)| before.last >= first);
                labels.insert(first, Case { first, last, label });
                overlaps
            }
            None => self.body.switches[index].default.replace(label).is_some(),
        };
        if is_taken {
            fail(position, "this `switch` has the same label twice", "remove one of the two")
        } else {
            Ok(())
        }
    }

    fn case_value(&mut self, switch: usize, value: ExprId) -> Result<i128> {
        let scalar = self.body.switches[switch].scalar;
        Ok(scalar.value_of(self.integer_constant(value, "a `case`")? as u64 & scalar.ir().all_ones()))
    }
}
