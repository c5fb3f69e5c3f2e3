//! Branches, jumps and barriers.

use super::Generator;
use super::scope::{Scope, Site, Space, Variation};
use crate::tree::{Node, Role};

pub const KERNEL_RETURN: &str = "{ result[ID] = hash; return; }";
pub const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";

impl Generator {
    /// Where a construct's tests stand, and the scope of its body, which is converged only if they are uniform.
    pub fn construct<'a>(&mut self, scope: &'a Scope) -> (Site<'a>, Scope) {
        let together = scope.converged && self.one_in(if self.cooperates { 2 } else { 5 });
        let site = self.site(scope, if together { Variation::Uniform } else { Variation::Any });
        (site, scope.nested(together))
    }

    pub fn branch(&mut self, scope: &Scope) -> Option<Node> {
        let (site, inner) = self.construct(scope);
        let (condition, then) = (self.condition(site), self.block(&inner));
        Some(match self.random.bool() {
            true => Node::statement("if (@) {\n@}", [condition, then]),
            false => Node::statement("if (@) {\n@} else {\n@}", [condition, then, self.block(&inner)]),
        })
    }

    pub fn switch(&mut self, scope: &Scope) -> Option<Node> {
        let (site, inner) = self.construct(scope);
        let inner = inner.with_jump("break;");
        let mut labels = ["case 0:", "case 1: case 4:", "case 2:", "case 3:", "case 5: case 70:", "default:"];
        self.random.shuffle(&mut labels);
        let (mut template, mut children) = ("switch (@) {\n".to_owned(), vec![self.index(site, 7)]);
        for label in &labels[..self.random.usize(1..5)] {
            template += &format!("{label} {{\n@}}{}\n", if self.one_in(3) { "" } else { " break;" });
            children.push(self.block(&inner));
        }
        Some(Node::statement(template + "}", children))
    }

    /// A block that anything in it may leave with a `goto`.
    pub fn skippable(&mut self, scope: &Scope) -> Option<Node> {
        let (label, (_, inner)) = (self.name("after"), self.construct(scope));
        let inner = inner.with_jump(format!("goto {label};"));
        Some(Node::statement(format!("@@{label}:;"), [self.block(&inner), self.block(&inner)]))
    }

    pub fn jump(&mut self, scope: &Scope) -> Option<Node> {
        let jump = self.pick_any(scope.jumps.iter().filter(|jump| scope.converged || !jump.together))?;
        // A work-item that returns tests nothing more.
        if jump.statement.contains("return") && !self.one_in(3) {
            return None;
        }
        let site = self.site(scope, if jump.together { Variation::Uniform } else { Variation::Any });
        let last = if self.one_in(3) {
            self.block(&Scope { jumps: Vec::new(), ..scope.nested(jump.together) })
        } else {
            Node::block([])
        };
        Some(Node::statement(format!("if (@) {{\n@{}\n}}", jump.statement), [self.condition(site), last]))
    }

    pub fn barrier(&mut self, scope: &Scope) -> Option<Node> {
        (self.cooperates && scope.converged).then(|| Node::statement(BARRIER, []))
    }

    /// Two barriers, between which the group reads each other's cells in one space and nobody writes there.
    pub fn exchange(&mut self, scope: &Scope) -> Option<Node> {
        if !self.cooperates || !scope.converged || scope.frozen.is_some() {
            return None;
        }
        let mut inner =
            Scope { frozen: Some(self.pick(&[Space::Local, Space::Local, Space::Global])), ..scope.nested(true) };
        // Any other jump would miss the second barrier.
        inner.jumps.retain(|jump| jump.statement == KERNEL_RETURN);
        let (ty, site) = (self.some_type(), self.site(&inner, Variation::Any));
        let shared = self.read_shared(site, ty)?;
        let reads = Node::block([self.observe(shared, ty), self.block(&inner)]);
        Some(Node::new(Role::Sealed, format!("{BARRIER}\n@{BARRIER}\n"), [reads]))
    }
}
