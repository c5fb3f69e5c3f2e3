//! Replaces many values in one sweep, so that the IR needs no lists of uses.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use lanewright_ir::{Function, Value};

#[derive(Default)]
pub struct Substitution(SecondaryMap<Value, PackedOption<Value>>);

impl Substitution {
    /// `new` may itself be replaced, earlier or later.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new != old {
            self.0[old] = new.into();
        }
    }

    #[inline]
    pub fn resolve(&mut self, value: Value) -> Value {
        let mut last = value;
        while let Some(next) = self.0[last].expand() {
            last = next;
        }
        let mut current = value;
        while current != last {
            current = std::mem::replace(&mut self.0[current], last.into()).unwrap();
        }
        last
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply(mut self, function: &mut Function) {
        if !self.is_empty() {
            function.replace_uses(|value| self.resolve(value));
        }
    }
}
