//! Register allocation: one pass over the blocks in order, which evicts the value whose next use is furthest.
//!
//! A live value is in a register, in its spill slot, or in both; it is stored only when it loses its register. A
//! leaf, such as a constant, has a home of its own and is never stored. Each loop chooses on entry which invariants
//! it keeps in registers, so spills move out of loops. Moves on the edges make neighbouring blocks agree.

mod assign;
mod checker;
mod entry;
mod liveness;
mod moves;
mod slots;
#[cfg(test)]
mod tests;

pub use checker::check;
use cranelift_entity::PrimaryMap;
use lanewright_ir::Location;
use smallvec::SmallVec;

use crate::graph::{Graph, Label, Node, Operation};

pub fn allocate<O: Instruction>(graph: &Graph<O>, machine: &Machine) -> Allocation {
    let liveness = liveness::Liveness::new(graph);
    let mut blocks = assign::Assigner::new(graph, machine, &liveness).run();
    let spill_bytes = slots::place(graph, machine, &liveness, &mut blocks);
    Allocation { blocks, spill_bytes }
}

/// Which registers can hold a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    General,
    Vector,
    Mask,
    /// No result, or the condition of the branch that follows.
    None,
}

const CLASSES: [Class; 3] = [Class::General, Class::Vector, Class::Mask];

/// Registers of all classes share one numbering, below 64.
pub type Register = u8;

/// Each array has an entry for each class.
pub struct Machine {
    /// A bit for each register that may hold values.
    pub allocatable: [u64; 3],
    /// Not allocatable, and free for moves and for the inside of an instruction.
    pub scratch: [Register; 3],
    pub slot_bytes: [u32; 3],
}

pub trait Instruction: Operation<Type = Class> {
    /// Where a leaf is found. `None` for any other node.
    fn home(&self) -> Option<Home>;
    /// What the instruction asks of its operands, of which there are `count`.
    fn constraints(&self, count: usize) -> Constraints;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// Any register will do as it is.
    Anywhere,
    Register(Register),
    Memory,
    /// It must be moved into a register before use.
    Immediate,
}

/// Sets of operands, with a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Constraints {
    /// One of these may be in memory.
    pub memory: u8,
    /// These are read after the result is written, so it cannot take their registers.
    pub late: u8,
    /// A move is saved if the result takes the register of one of these.
    pub tied: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    /// A byte offset in the spill area. Until slots are placed, the number of the value that owns it.
    Slot(u32),
    /// The home of this leaf.
    Home(Node),
}

/// Never from memory to memory.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub class: Class,
    pub from: Place,
    pub to: Place,
}

#[derive(Clone, Debug)]
pub enum Step {
    Move(Move),
    Run { node: Node, result: Option<Register>, operands: SmallVec<[Place; 5]> },
}

#[derive(Clone, Default)]
pub struct BlockCode {
    pub steps: Vec<Step>,
    /// For each edge out of the block, what happens once it has been chosen.
    pub edge_moves: [Vec<Move>; 2],
}

#[derive(Clone)]
pub struct Allocation {
    pub blocks: PrimaryMap<Label, BlockCode>,
    pub spill_bytes: u32,
}

impl Allocation {
    /// Each move to or from a slot, in a block that is not cold, goes by the instruction that follows it.
    pub fn spills<O: Operation>(&self, graph: &Graph<O>) -> Vec<Location> {
        let mut spills = Vec::new();
        for (_, block) in self.blocks.iter().filter(|&(label, _)| !graph[label].cold) {
            let mut location = Location::UNKNOWN;
            for step in block.steps.iter().rev() {
                match *step {
                    Step::Run { node, .. } => location = graph[node].location,
                    Step::Move(Move { from: Place::Slot(_), .. } | Move { to: Place::Slot(_), .. }) => {
                        spills.push(location)
                    }
                    Step::Move(_) => {}
                }
            }
        }
        spills
    }
}

/// The members of a set of registers or operands.
fn members(mut set: u64) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as u8)?;
        set &= set - 1;
        Some(member)
    })
}
