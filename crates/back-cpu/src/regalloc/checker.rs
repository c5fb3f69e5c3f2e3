//! Checks an allocation, knowing nothing of how it was made.
//!
//! The idea is to run the code on names instead of numbers: each register and slot holds the set of values that it is
//! known to equal, and each instruction must find its operands where the allocation says they are. The rules:
//!
//! - A move copies a set. An instruction's result replaces one, and it destroys the scratch registers.
//! - On an edge, a place that holds an argument also holds its parameter.
//! - At the start of a block, a place holds what it holds on every edge into it. This is iterated to a fixed point.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Allocation, Class, Home, Instruction, Machine, Move, Place, Register, Step};
use crate::graph::{Edge, Graph, Label, Node};

type Names = SmallVec<[Node; 2]>;

/// The registers, then the slots.
type Contents = Vec<Names>;

pub fn check<O: Instruction>(graph: &Graph<O>, machine: &Machine, allocation: &Allocation) -> Result<(), String> {
    let checker = Checker::new(graph, machine, allocation)?;
    let mut at_start = SecondaryMap::<Label, Option<Contents>>::new();
    let entry = Label::from_u32(0);
    at_start[entry] = Some(vec![Names::new(); 64 + checker.slots.len()]);
    let mut changed = BTreeSet::from([entry]);
    while let Some(label) = changed.pop_first() {
        let mut contents = at_start[label].clone().unwrap_or_default();
        checker.run_block(label, &mut contents).map_err(|fault| format!("{fault}, in {label}"))?;
        for (edge, moves) in graph[label].exit.edges().iter().zip(&allocation.blocks[label].edge_moves) {
            let mut arriving = contents.clone();
            moves.iter().try_for_each(|step| checker.run_move(step, &mut arriving))?;
            checker.bind_params(edge, &mut arriving);
            if let Some(known) = &at_start[edge.target] {
                let meet =
                    |(known, new): (&Names, &Names)| known.iter().copied().filter(|name| new.contains(name)).collect();
                arriving = known.iter().zip(&arriving).map(meet).collect();
            }
            if at_start[edge.target].as_ref() != Some(&arriving) {
                at_start[edge.target] = Some(arriving);
                changed.insert(edge.target);
            }
        }
    }
    Ok(())
}

struct Checker<'a, O: Instruction> {
    graph: &'a Graph<O>,
    machine: &'a Machine,
    allocation: &'a Allocation,
    /// Numbers the slots by their offsets.
    slots: FxHashMap<u32, usize>,
}

impl<'a, O: Instruction> Checker<'a, O> {
    fn new(graph: &'a Graph<O>, machine: &'a Machine, allocation: &'a Allocation) -> Result<Self, String> {
        let mut ranges = BTreeSet::new();
        let mut note = |place: Place, class: Class| {
            if let Place::Slot(offset) = place {
                ranges.insert((offset, offset + machine.slot_bytes[class as usize]));
            }
        };
        for block in allocation.blocks.values() {
            for step in
                block.edge_moves.iter().flatten().map(|&step| Step::Move(step)).chain(block.steps.iter().cloned())
            {
                match step {
                    Step::Move(Move { class, from, to }) => [from, to].into_iter().for_each(|place| note(place, class)),
                    Step::Run { node, operands, .. } => {
                        operands.iter().zip(&graph[node].args).for_each(|(&place, &arg)| note(place, graph[arg].ty))
                    }
                }
            }
        }
        let (mut slots, mut previous_end) = (FxHashMap::default(), 0);
        for (start, end) in ranges {
            if end > allocation.spill_bytes || (start < previous_end && !slots.contains_key(&start)) {
                return Err(format!("the slot at {start} overlaps another, or the end"));
            }
            let number = slots.len();
            slots.entry(start).or_insert(number);
            previous_end = end;
        }
        Ok(Checker { graph, machine, allocation, slots })
    }

    fn index(&self, place: Place) -> Option<usize> {
        match place {
            Place::Register(register) => Some(register.into()),
            Place::Slot(offset) => Some(64 + self.slots[&offset]),
            Place::Home(_) => None,
        }
    }

    fn names(&self, place: Place, contents: &Contents) -> Names {
        match place {
            Place::Home(leaf) => smallvec![leaf],
            _ => self.index(place).map_or_else(Names::new, |index| contents[index].clone()),
        }
    }

    fn may_write(&self, register: Register, class: Class) -> bool {
        self.machine.allocatable[class as usize] >> register & 1 == 1
            || self.machine.scratch[class as usize] == register
    }

    fn run_move(&self, step: &Move, contents: &mut Contents) -> Result<(), String> {
        let legal = match (step.from, step.to) {
            (_, Place::Register(register)) => self.may_write(register, step.class),
            (from, _) => matches!(from, Place::Register(_)),
        };
        let to = self.index(step.to).filter(|_| legal).ok_or_else(|| format!("{step:?} is not possible"))?;
        contents[to] = self.names(step.from, contents);
        contents[to].retain(|name| self.graph[*name].ty == step.class);
        Ok(())
    }

    fn run_block(&self, label: Label, contents: &mut Contents) -> Result<(), String> {
        if label.as_u32() == 0 {
            for (node, data) in &self.graph.nodes {
                if let Some(Home::Register(register)) = data.op.home() {
                    contents[usize::from(register)].push(node);
                }
            }
        }
        let mut expected = self.graph[label].nodes.iter();
        for step in &self.allocation.blocks[label].steps {
            match step {
                Step::Move(step) => self.run_move(step, contents)?,
                Step::Run { node, .. } if expected.next() != Some(node) => {
                    return Err(format!("{node} is out of order"));
                }
                Step::Run { node, result, operands } => self.run_instruction(*node, *result, operands, contents)?,
            }
        }
        expected.next().map_or(Ok(()), |node| Err(format!("{node} is missing")))
    }

    fn run_instruction(
        &self,
        node: Node,
        result: Option<Register>,
        places: &[Place],
        contents: &mut Contents,
    ) -> Result<(), String> {
        let data = &self.graph[node];
        let constraints = data.op.constraints(data.args.len());
        let mut may_be_in_memory = constraints.memory;
        for (index, &arg) in data.args.iter().enumerate() {
            let (place, home) = (places[index], self.graph[arg].op.home());
            if home != Some(Home::Anywhere) && !self.names(place, contents).contains(&arg) {
                return Err(format!("{node} expects {arg} in {place:?}"));
            }
            if !matches!(place, Place::Register(_))
                && (std::mem::take(&mut may_be_in_memory) >> index & 1 == 0 || home == Some(Home::Immediate))
            {
                return Err(format!("{node} cannot read {arg} from memory"));
            }
            if constraints.late >> index & 1 == 1 && result.map(Place::Register) == Some(place) {
                return Err(format!("{node} overwrites {arg} before reading it"));
            }
        }
        self.machine.scratch.iter().for_each(|&register| contents[usize::from(register)].clear());
        match result {
            None if data.ty == Class::None => {}
            Some(register) if data.ty != Class::None && self.may_write(register, data.ty) => {
                contents[usize::from(register)] = smallvec![node];
            }
            _ => return Err(format!("{node} cannot put its result in {result:?}")),
        }
        Ok(())
    }

    fn bind_params(&self, edge: &Edge, contents: &mut Contents) {
        let params = &self.graph[edge.target].params;
        for names in contents {
            let holds = |arg: Node| names.contains(&arg) || self.graph[arg].op.home() == Some(Home::Anywhere);
            let bound: Names =
                params.iter().zip(&edge.args).filter(|&(_, &arg)| holds(arg)).map(|(&param, _)| param).collect();
            names.retain(|name| !params.contains(name));
            names.extend(bound);
        }
    }
}
