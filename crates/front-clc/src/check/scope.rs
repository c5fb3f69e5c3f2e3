//! What each name means where the parser stands.

use string_interner::Symbol as _;

use super::{Checker, Surroundings};
use crate::builtins;
use crate::context::{Fault, Purpose, Result, Symbol, fail};
use crate::source::Position;
use crate::tree::VariableId;
use crate::types::{Opaque, Qualified, RecordId, Scalar, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Variable(VariableId),
    Function,
    Typedef(Qualified),
    Enumerator(Scalar, u64),
    /// The name was part of an error that has been reported, so its uses say nothing more.
    Poisoned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    Record(RecordId),
    Enum(Scalar),
    /// An enumeration that was named before its definition, and the type that it was taken to have.
    PromisedEnum(Scalar),
}

/// A stack of declarations, with a way from each name to its innermost one.
pub struct Namespace<T> {
    innermost: Vec<Option<u32>>,
    declarations: Vec<Declared<T>>,
    /// Where each open scope's declarations start.
    scopes: Vec<u32>,
}

struct Declared<T> {
    name: Symbol,
    meaning: T,
    shadowed: Option<u32>,
}

impl<T> Default for Namespace<T> {
    fn default() -> Self {
        Namespace { innermost: Vec::new(), declarations: Vec::new(), scopes: Vec::new() }
    }
}

impl<T: Copy> Namespace<T> {
    pub fn get(&self, name: Symbol) -> Option<T> {
        self.get_from(name, 0)
    }

    pub fn get_in_this_scope(&self, name: Symbol) -> Option<T> {
        self.get_from(name, self.scopes.last().copied().unwrap_or(0))
    }

    pub fn insert(&mut self, name: Symbol, meaning: T) {
        if name.to_usize() >= self.innermost.len() {
            self.innermost.resize(name.to_usize() + 64, None);
        }
        let shadowed = self.innermost[name.to_usize()].replace(self.declarations.len() as u32);
        self.declarations.push(Declared { name, meaning, shadowed });
    }

    fn get_from(&self, name: Symbol, first: u32) -> Option<T> {
        let index = (*self.innermost.get(name.to_usize())?).filter(|&index| index >= first)?;
        Some(self.declarations[index as usize].meaning)
    }

    fn enter(&mut self) {
        self.scopes.push(self.declarations.len() as u32);
    }

    fn leave(&mut self) {
        let first = self.scopes.pop().expect("a scope is open") as usize;
        for declared in self.declarations.drain(first..).rev() {
            self.innermost[declared.name.to_usize()] = declared.shadowed;
        }
    }
}

impl Checker<'_, '_> {
    /// Gives what [`Self::leave_scope`] is to restore.
    pub fn enter_scope(&mut self) -> Surroundings {
        self.names.enter();
        self.tags.enter();
        self.surroundings
    }

    pub fn leave_scope(&mut self, surroundings: Surroundings) {
        self.names.leave();
        self.tags.leave();
        self.surroundings = surroundings;
    }

    pub fn binding(&self, name: Symbol) -> Option<Binding> {
        self.names.get(name)
    }

    /// The type that a name stands for. A program may declare the names of OpenCL's own types for itself.
    pub fn named_type(&self, name: Symbol) -> Option<Qualified> {
        match self.binding(name) {
            Some(Binding::Typedef(ty)) => Some(ty),
            Some(_) => None,
            None => match self.context.name(name) {
                "__image" if self.context.purpose == Purpose::Library => {
                    Some(Type::Opaque(Opaque::AnyImage).unqualified())
                }
                name => Qualified::from_name(name),
            },
        }
    }

    pub fn bind(&mut self, name: Symbol, binding: Binding, position: Position) -> Result<()> {
        let may_repeat = matches!(binding, Binding::Function | Binding::Typedef(_));
        match self.names.get_in_this_scope(name) {
            None | Some(Binding::Poisoned) => self.names.insert(name, binding),
            Some(previous) if previous == binding && may_repeat => {}
            Some(_) => {
                let message = format!("`{}` is already declared in this scope", self.context.name(name));
                return fail(position, message, "rename one of the two");
            }
        }
        Ok(())
    }

    /// Silences later uses of a name that a construct with an error may have meant to declare.
    pub fn poison(&mut self, name: Symbol) {
        let text = self.context.name(name);
        if self.binding(name).is_none() && !is_provided(text) {
            self.names.insert(name, Binding::Poisoned);
        }
    }

    /// The fault for a name that does not mean a `what`.
    pub fn unknown(&self, name: Symbol, what: &str, position: Position) -> Fault {
        let text = self.context.name(name);
        match (self.binding(name), builtins::unsupported_feature(text)) {
            (Some(Binding::Poisoned), _) => Fault::CONSEQUENCE,
            (None, Some(feature)) => Fault::unsupported(position, &format!("`{text}`"), feature),
            (None, None) if !is_provided(text) => {
                let help = "check its spelling, declare it before this point, or define it with `-D`";
                Fault::new(position, format!("unknown {what} `{text}`"), help)
            }
            _ => Fault::new(position, format!("`{text}` is not a {what}"), format!("name a {what} here")),
        }
    }
}

fn is_provided(name: &str) -> bool {
    Qualified::from_name(name).is_some() || builtins::exists(name) || builtins::enumerator(name).is_some()
}
