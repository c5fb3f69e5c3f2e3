//! Atomics whose order cannot change the result.
//!
//! A shared word only ever sees one operation, which commutes, so its last value is fixed. The old values that the
//! work-items get are not, but the sum of `f(new) - f(old)` over all of them is: it telescopes.

use super::Generator;
use super::scope::{Scope, Space, Variation};
use super::types::{INT, Type, UINT};
use crate::tree::Node;

/// The function, the type that it works on, and the value that it leaves.
const OPERATIONS: [(&str, Type, &str); 12] = [
    ("add", UINT, "old + operand"),
    ("sub", UINT, "old - operand"),
    ("inc", UINT, "old + 1"),
    ("dec", UINT, "old - 1"),
    ("min", INT, "min(old, operand)"),
    ("max", INT, "max(old, operand)"),
    ("min", UINT, "min(old, operand)"),
    ("max", UINT, "max(old, operand)"),
    ("and", UINT, "old & operand"),
    ("or", UINT, "old | operand"),
    ("xor", UINT, "old ^ operand"),
    ("add", UINT, "old + operand"),
];
const WORDS_EACH: u32 = 4;
/// The size of `counters` and `tallies`. The first operation's words also take the telescoping sums.
pub const SHARED_WORDS: u32 = OPERATIONS.len() as u32 * WORDS_EACH;

impl Generator {
    pub fn shared_atomic(&mut self, scope: &Scope) -> Option<Node> {
        let local = self.cooperates && scope.in_kernel && self.random.bool();
        let (space, array) = if local { (Space::Local, "tallies") } else { (Space::Global, "counters") };
        let kind = self.random.usize(1..OPERATIONS.len());
        let (name, ty, new) = OPERATIONS[kind];
        let word = format!("({space} {ty} *){array} + {} + @", kind as u32 * WORDS_EACH);
        let call = format!("atomic_{name}({word}{})", if new.contains("operand") { ", operand" } else { "" });
        let update = match new == "old + operand" && self.one_in(3) {
            true => format!(
                "volatile {space} uint *word = {word};\nuint old = 0, seen;\n\
                 while ((seen = atomic_cmpxchg(word, old, old + operand)) != old) old = seen;"
            ),
            false => format!("{ty} old = {call};"),
        };
        // The sum telescopes only if every update of a word takes part.
        let action = match self.taste >> kind & 1 {
            0 => update,
            _ => format!("{update}\nuint from = old, to = {new};\natomic_add({array}, to * to - from * from);"),
        };
        let (operand, index) = (self.site(scope, Variation::Any), self.site(scope, Variation::Any));
        let children = [self.value(operand, ty), self.index(index, WORDS_EACH)];
        Some(Node::statement(format!("{{\n{ty} operand = @;\n{action}\n}}"), children))
    }

    /// On a cell that nobody else touches, any operation has one result.
    pub fn private_atomic(&mut self, scope: &Scope) -> Option<Node> {
        let memory = self.pick_any(scope.writable_memories().filter(|memory| [INT, UINT].contains(&memory.element)))?;
        let call = self.pick(&["xchg(&@, @)", "cmpxchg(&@, @, @)", "add(&@, @)", "min(&@, @)", "xor(&@, @)"]);
        let site = self.site(scope, Variation::Any);
        let mut children = vec![self.cell(site, memory).node];
        children.extend(self.values(site, memory.element, call.matches('@').count() - 1));
        Some(Node::statement(format!("hash += atomic_{call};"), children))
    }
}
