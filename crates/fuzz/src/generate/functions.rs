//! The functions that a kernel calls, which take pointers and structures and may hold barriers.

use super::Generator;
use super::scope::{Memory, Scope, Variable, Variation};
use super::types::{Shape, Type, UINT};
use crate::tree::{Node, Role};

/// Every function has these parameters, under these names.
pub const COMMON_PARAMETERS: &str =
    "global const uint *bits, global const int *small, global const float *reals, global uint *counters, int n, int m";
const COMMON_ARGUMENTS: &str = "bits, small, reals, counters, n, m";
/// A function's statements count as repeated this often, and no call is repeated more.
const MOST_CALLS: u32 = 8;

#[derive(Clone)]
pub struct Helper {
    name: String,
    /// It must be called where the group is converged.
    together: bool,
    memories: Vec<Memory>,
    pointee: Type,
    /// What it takes by value, and returns.
    passed: Shape,
}

impl Generator {
    /// `outer` has what is in scope everywhere, and the kernel's memories.
    pub fn define_helper(&mut self, outer: &Scope) -> Node {
        let record = self.pick_any(self.records.clone()).filter(|_| self.random.bool());
        let helper = Helper {
            name: self.name("helper"),
            together: self.cooperates && self.random.bool(),
            memories: outer.memories.iter().filter(|_| self.random.bool()).cloned().collect(),
            pointee: self.some_type(),
            passed: record.map_or(Shape::Value(self.some_type()), Shape::Record),
        };
        let memories = helper.memories.clone();
        let scope =
            Scope { memories, converged: helper.together, in_kernel: false, repeats: MOST_CALLS, ..outer.clone() }
                .with_variable(Variable::private("(*pointer)", Shape::Value(helper.pointee), Variation::Any))
                .with_variable(Variable::private("passed", helper.passed.clone(), Variation::Any))
                .with_jump("{ *total = hash; return passed; }");
        let size = self.random.u32(1..7);
        let body = self.function_body(scope, size);
        let parameters =
            helper.memories.iter().map(|memory| format!(", {} {} *{}", memory.space, memory.element, memory.name));
        let template = format!(
            "{}{}({COMMON_PARAMETERS}{}, uint *total, {} *pointer, {}) {{\nuint hash = *total;\n@*total = hash;\nreturn passed;\n}}",
            self.pick(&["", "static ", "static inline ", "__attribute__((noinline)) "]),
            helper.passed.declare(&helper.name),
            parameters.collect::<String>(),
            helper.pointee,
            helper.passed.declare("passed"),
        );
        self.helpers.push(helper);
        Node::new(Role::Sealed, template + "\n", [body])
    }

    /// Declarations, statements, and the folding of most variables into `hash`, which the caller has declared.
    pub fn function_body(&mut self, scope: Scope, size: u32) -> Node {
        let mut scope = scope.with_variable(Variable::private("hash", Shape::Value(UINT), Variation::Any));
        let first = scope.variables.len();
        let mut statements: Vec<_> = (0..self.random.u32(1..=2 + size / 4)).map(|_| self.declare(&mut scope)).collect();
        statements.push(self.body(&scope, size));
        for variable in &scope.variables[first..] {
            statements.extend((!self.one_in(5)).then(|| self.observe_variable(variable)));
        }
        Node::block(statements)
    }

    pub fn call(&mut self, scope: &Scope) -> Option<Node> {
        let helper = self.pick_any(self.helpers.clone())?;
        let is_here = |needed: &Memory| scope.writable_memories().any(|memory| memory.name == needed.name);
        let fits = if helper.together { scope.converged && scope.frozen.is_none() } else { true };
        if !fits || scope.repeats > MOST_CALLS || !helper.memories.iter().all(is_here) {
            return None;
        }
        let site = self.site(scope, Variation::Any);
        let pointee = self.addressable(scope, Some(helper.pointee)).map(|place| place.node);
        let pointee = pointee.unwrap_or_else(|| Node::leaf(Role::Fixed, "spare"));
        let returned = Variable::private("returned", helper.passed.clone(), Variation::Any);
        let passed = match helper.passed {
            Shape::Value(ty) => self.value(site, ty),
            _ => self.record_place(scope, &helper.passed)?,
        };
        let memories: String = helper.memories.iter().map(|memory| format!(", {}", memory.name)).collect();
        let template = format!(
            "{{\n{} spare = 3;\n{} = {}({COMMON_ARGUMENTS}{memories}, &hash, &@, @);\n@}}",
            helper.pointee,
            helper.passed.declare(&returned.name),
            helper.name,
        );
        Some(Node::statement(template, [pointee, passed, self.observe_variable(&returned)]))
    }
}
