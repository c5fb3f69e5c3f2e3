//! Writes a function's body.

use lanewright_back_opencl::Variable;
use lanewright_ir::{Block, FunctionId, Op, Terminator, Type, Unroll, Value};
use rustc_hash::FxHashMap;

use crate::plan::Plan;
use crate::spelling::{Expression, declaration};
use crate::structure::Node;
use crate::{Unit, Writer};

impl<'u, 'a> Writer<'u, 'a> {
    pub(crate) fn function(unit: &'u Unit<'a>, id: FunctionId, shared: &[Variable]) -> Result<String, String> {
        let function = &unit.fitted.module.functions[id];
        let (plan, mut nodes) = Plan::new(unit.fitted, id);
        let (variables, slots, text, depth) = Default::default();
        let mut writer = Writer { unit, id, function, plan, names: unit.names.inner(), variables, slots, text, depth };
        writer.check()?;
        writer.head(shared);
        for value in writer.plan.hoisted.clone() {
            let declared = writer.declare(value, false);
            writer.line(&format!("{declared};"));
        }
        nodes.pop_if(|last| function.result == Type::Void && matches!(last, Node::Return(_)));
        writer.nodes(&nodes);
        Ok(writer.text + "}\n")
    }

    pub(crate) fn line(&mut self, line: &str) {
        self.text.extend(["    ".repeat(self.depth).as_str(), line, "\n"]);
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            match *node {
                Node::Code(block) => self.code(block),
                Node::If { block, taken, ref arms } => self.branch(block, taken, arms),
                Node::Loop(header, ref body) => self.repeat(header, body),
                Node::Pass(block, edge) => self.pass(block, edge),
                Node::Break => self.line("break;"),
                Node::Continue => self.line("continue;"),
                Node::Goto(target) => self.line(&format!("goto {target};")),
                Node::Return(block) => self.leave(block),
            }
        }
    }

    /// The text of some nodes, one level deeper.
    fn indented(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.text);
        self.depth += 1;
        write(self);
        self.depth -= 1;
        std::mem::replace(&mut self.text, outer)
    }

    fn code(&mut self, block: Block) {
        if self.plan.has_label[block] {
            self.text += &format!("{block}:;\n");
        }
        for &value in &self.function[block].instructions {
            if !self.plan.is_inline[value] {
                self.statement(value);
            }
        }
    }

    fn statement(&mut self, value: Value) {
        let data = &self.function[value];
        let (before, after) = self.fences_around(data.op);
        before.into_iter().for_each(|fence| self.line(fence));
        match data.op {
            Op::Store(access) => self.store(value, access).iter().for_each(|line| self.line(line)),
            _ if self.plan.uses[value] == 0 => self.line(&format!("{};", self.compute(value, None))),
            _ => {
                let computed = self.compute(value, self.plan.is_signed[value]);
                let is_declared = self.plan.is_hoisted[value];
                let target =
                    if is_declared { self.variables[value].clone() } else { self.declare(value, computed.is_signed) };
                let computed = self.assigned(value, computed);
                self.line(&format!("{target} = {computed};"));
            }
        }
        after.into_iter().for_each(|fence| self.line(fence));
    }

    /// Gives a value a variable, which is signed as its uses prefer, or else as `is_signed` says.
    pub(crate) fn declare(&mut self, value: Value, is_signed: bool) -> String {
        self.plan.is_signed[value].get_or_insert(is_signed);
        self.variables[value] = self.names.fresh(self.plan.names[value].unwrap_or_default());
        declaration(&self.type_of(value), &self.variables[value])
    }

    /// Integers convert of themselves, and vectors of them do not.
    fn assigned(&self, variable: Value, computed: Expression) -> Expression {
        match self.function[variable].ty {
            ty @ Type::Vector(..) => self.with_sign(computed, ty, self.plan.is_signed[variable] == Some(true)),
            _ => computed,
        }
    }

    fn declare_parameters(&mut self, block: Block) {
        for param in std::mem::take(&mut self.plan.declared_in[block]) {
            let declared = self.declare(param, false);
            self.line(&format!("{declared};"));
        }
    }

    fn branch(&mut self, block: Block, taken: usize, arms: &[Vec<Node>; 2]) {
        self.declare_parameters(block);
        let mut texts =
            [(taken, &arms[0]), (1 - taken, &arms[1])].map(|(edge, arm)| (edge, self.indented(|this| this.nodes(arm))));
        // The source's order, unless the arm that would come first is empty.
        texts.sort_by_key(|(edge, text)| (text.is_empty(), *edge));
        let [(edge, first), (_, second)] = texts;
        if !first.is_empty() {
            self.line(&format!("if ({}) {{", self.condition(block, edge)));
            self.text += &first;
            if let Some(chain) = as_only_if(&second, self.depth + 1) {
                return self.line(&format!("}} else {chain}"));
            }
            if !second.is_empty() {
                self.line("} else {");
                self.text += &second;
            }
            self.line("}");
        }
    }

    /// What holds when a block takes this edge.
    fn condition(&self, block: Block, edge: usize) -> Expression {
        let tested = self.function[block].terminator.operand().expect("a branch has a condition");
        if edge == 0 { self.operand(tested, None) } else { self.negation(tested) }
    }

    fn repeat(&mut self, header: Block, mut body: &[Node]) {
        let mut head = "for (;;) {".to_owned();
        let has_statements = self.function[header].instructions.iter().any(|&value| !self.plan.is_inline[value]);
        if let [Node::Code(_), Node::If { taken, arms: [guard, other], .. }, rest @ ..] = body
            && let [Node::Pass(..), Node::Break] = guard[..]
            && self.function[header].terminator.edges()[*taken].args.is_empty()
            && other.is_empty()
            && !has_statements
            && !self.plan.has_label[header]
        {
            (head, body) = (format!("while ({}) {{", self.condition(header, 1 - taken)), rest);
        }
        match self.function[header].unroll {
            Unroll::Unspecified => {}
            Unroll::Fully => self.line("#pragma unroll"),
            Unroll::Times(count) => self.line(&format!("#pragma unroll {count}")),
        }
        self.line(&head);
        let text = self.indented(|this| {
            if !matches!(body.first(), Some(Node::Code(_))) {
                this.declare_parameters(header);
            }
            this.nodes(body);
        });
        self.text += &text;
        self.line("}");
    }

    /// The parameters all change at once, so each is set only after those whose new values read it.
    fn pass(&mut self, block: Block, edge: usize) {
        let edge = &self.function[block].terminator.edges()[edge];
        let mut moves: Vec<(Value, Value)> =
            self.function[edge.target].params.iter().copied().zip(edge.args.clone()).collect();
        // A loop's variables are declared with their first values.
        for param in std::mem::take(&mut self.plan.declared_in[block]) {
            let first = moves.iter().position(|&(target, _)| target == param).map(|index| moves.remove(index).1);
            let first = first.map(|value| self.passed(value, param));
            let declared = self.declare(param, first.as_ref().is_some_and(|first| first.is_signed));
            let first = first.map_or(String::new(), |first| format!(" = {}", self.assigned(param, first)));
            self.line(&format!("{declared}{first};"));
        }
        moves.retain(|(param, value)| param != value);
        let read_by = |&(param, value): &(Value, Value)| {
            self.variables_in(value).into_iter().filter(|&read| read != param).collect()
        };
        let reads: Vec<Vec<Value>> = moves.iter().map(read_by).collect();
        let mut readers = FxHashMap::<Value, u32>::default();
        reads.iter().flatten().for_each(|&read| *readers.entry(read).or_default() += 1);
        let (mut pending, mut deferred): (Vec<_>, Vec<String>) = (moves.into_iter().zip(reads).collect(), Vec::new());
        while !pending.is_empty() {
            let free = pending.iter().position(|((param, _), _)| readers.get(param).is_none_or(|&count| count == 0));
            let ((param, value), reads) = pending.remove(free.unwrap_or(0));
            reads.into_iter().for_each(|read| *readers.entry(read).or_default() -= 1);
            let (new, mut target) = (self.assigned(param, self.passed(value, param)), self.variables[param].clone());
            if free.is_none() {
                let next = self.names.fresh(&format!("next_{target}"));
                deferred.push(format!("{target} = {next};"));
                target = declaration(&self.type_of(param), &next);
            }
            self.line(&format!("{target} = {new};"));
        }
        deferred.iter().for_each(|line| self.line(line));
    }

    fn passed(&self, value: Value, param: Value) -> Expression {
        match self.function[value].ty {
            Type::Pointer(_) => self.pointer_like(value, param),
            ty => self.small(value, ty).unwrap_or_else(|| self.preferably(value, self.plan.is_signed[param])),
        }
    }

    /// The variables that the text for a value names.
    fn variables_in(&self, value: Value) -> Vec<Value> {
        let (mut pending, mut found) = (vec![value], Vec::new());
        while let Some(value) = pending.pop() {
            if self.plan.is_inline[value] { pending.extend(&self.function[value].operands) } else { found.push(value) }
        }
        found
    }

    fn leave(&mut self, block: Block) {
        let result = match (&self.function[block].terminator, self.function.result) {
            (_, Type::Void) => return self.line("return;"),
            (Terminator::Return(Some(value)), _) => self.argument(*value),
            (_, ty) => Expression::primary("0").cast(&self.passed_type(ty)),
        };
        self.line(&format!("return {result};"));
    }
}

/// The text of an arm at `depth`, one level further out, if all it holds is one `if` statement.
fn as_only_if(arm: &str, depth: usize) -> Option<String> {
    let indent = "    ".repeat(depth);
    let mut own_lines = arm.lines().filter_map(|line| line.strip_prefix(&indent)).filter(|line| !line.starts_with(' '));
    let is_chain = own_lines.next()?.starts_with("if (") && own_lines.all(|line| line.starts_with('}'));
    let lines = || arm.lines().map(|line| line.strip_prefix("    ")).collect::<Option<Vec<_>>>();
    is_chain.then(lines).flatten().map(|lines| lines.join("\n").trim_start().to_owned())
}
