//! What may be named at one point of a kernel, and what may be done there without a race or a divergent barrier.

use std::fmt::{self, Display};

use super::types::{Shape, Type};

/// The most that a value may depend on. Only `Uniform` is a promise; the others steer towards what the vectorizer
/// tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variation {
    /// All of a group agree on it, wherever they are converged.
    Uniform,
    /// The y and z ids.
    Row,
    /// All ids, but nothing that a work-item owns.
    Affine,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Local,
}

impl Display for Space {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if *self == Space::Global { "global" } else { "local" })
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// An expression that names it.
    pub name: String,
    pub shape: Shape,
    pub variation: Variation,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Private,
    ReadOnly,
    /// One of the work-item's own cells, reached through a pointer.
    Cell(Space),
}

impl Variable {
    pub fn private(name: impl Into<String>, shape: Shape, variation: Variation) -> Variable {
        Variable { name: name.into(), shape, variation, storage: Storage::Private }
    }
}

/// An id, an argument or a loop's counter: an integer from zero to `most`.
#[derive(Clone, Debug)]
pub struct Bounded {
    pub name: String,
    pub most: u32,
    pub variation: Variation,
}

/// A global or local array in which each work-item owns some cells.
#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    pub space: Space,
    pub element: Type,
    pub owners: u32,
    pub cells_each: u32,
    /// A work-item's cells lie side by side, rather than one in each of several planes.
    pub adjacent: bool,
    /// Maps the ids, written `@`, one to one onto the numbers below `owners`.
    pub permutation: String,
}

impl Memory {
    pub fn length(&self) -> u32 {
        self.owners * self.cells_each
    }

    pub fn own_id(&self) -> &'static str {
        if self.space == Space::Global { "ID" } else { "LOCAL_ID" }
    }

    /// A template for a work-item's cell, in which `@` is the cell's number.
    pub fn cell_of(&self, id: &str) -> String {
        let owner = self.permutation.replace('@', id);
        match self.adjacent {
            true => format!("{}[{owner} * {} + @]", self.name, self.cells_each),
            false => format!("{}[{owner} + @ * {}]", self.name, self.owners),
        }
    }

    pub fn own_cell(&self) -> String {
        self.cell_of(self.own_id())
    }
}

/// A way out of an enclosing construct.
#[derive(Clone, Debug)]
pub struct Jump {
    pub statement: String,
    /// The construct counts on staying converged, so all of a group must take this or none.
    pub together: bool,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub bounded: Vec<Bounded>,
    pub memories: Vec<Memory>,
    pub jumps: Vec<Jump>,
    /// All of a group's unfinished work-items come here equally often.
    pub converged: bool,
    /// Nobody in the group writes to this space now, so anybody may read the others' cells.
    pub frozen: Option<Space>,
    pub in_kernel: bool,
    /// The most times that a work-item may come here.
    pub repeats: u32,
    pub depth: u32,
}

impl Scope {
    /// The scope of a construct's body.
    pub fn nested(&self, together: bool) -> Scope {
        Scope { converged: self.converged && together, depth: self.depth + 1, ..self.clone() }
    }

    /// Adds a jump out of the construct whose body this is.
    pub fn with_jump(mut self, statement: impl Into<String>) -> Scope {
        let statement = statement.into();
        self.jumps.retain(|jump| jump.statement != statement);
        self.jumps.push(Jump { statement, together: self.converged });
        self
    }

    pub fn with_variable(mut self, variable: Variable) -> Scope {
        self.variables.push(variable);
        self
    }

    pub fn may_assign(&self, variable: &Variable) -> bool {
        match variable.storage {
            Storage::Private => self.converged || variable.variation != Variation::Uniform,
            Storage::ReadOnly => false,
            Storage::Cell(space) => self.frozen != Some(space),
        }
    }

    pub fn writable_memories(&self) -> impl Iterator<Item = &Memory> {
        self.memories.iter().filter(|memory| self.frozen != Some(memory.space))
    }
}

/// Where an expression stands, and how much it may be.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub scope: &'a Scope,
    pub variation: Variation,
    /// How many more levels of operators may follow.
    pub height: u32,
}

impl Site<'_> {
    pub fn below(self) -> Self {
        Site { height: self.height.saturating_sub(1), ..self }
    }
}
