//! Random programs for a machine with very few registers, judged by the checker; and faults that it must catch.

use fastrand::Rng;

use super::*;
use crate::graph::{Behavior, Builder};

const MACHINE: Machine =
    Machine { allocatable: [0b1111, 0b1_1111 << 8, 0b1111 << 16], scratch: [7, 15, 23], slot_bytes: [8, 32, 8] };

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Toy {
    Param,
    Leaf(u8),
    Instruction { memory: u8, late: u8, tied: u8 },
}

impl Operation for Toy {
    type Type = Class;
    const PARAM: Toy = Toy::Param;

    fn behavior(&self) -> Behavior {
        match self {
            Toy::Param => Behavior::Pinned,
            Toy::Leaf(_) => Behavior::Leaf,
            Toy::Instruction { .. } => Behavior::Effect,
        }
    }
}

impl Instruction for Toy {
    fn home(&self) -> Option<Home> {
        let Toy::Leaf(number) = self else { return None };
        Some([Home::Anywhere, Home::Memory, Home::Immediate][usize::from(*number) % 3])
    }

    fn constraints(&self, _: usize) -> Constraints {
        let Toy::Instruction { memory, late, tied } = *self else { return Constraints::default() };
        Constraints { memory, late, tied }
    }
}

struct Generator {
    builder: Builder<Toy>,
    random: Rng,
    values: Vec<Node>,
}

impl Generator {
    fn program(seed: u64) -> Graph<Toy> {
        let mut generator = Generator { builder: Builder::new(), random: Rng::with_seed(seed), values: Vec::new() };
        generator.statements(3);
        generator.builder.graph.prune();
        generator.builder.graph
    }

    fn class(&mut self) -> Class {
        CLASSES[self.random.usize(..3)]
    }

    fn value(&mut self, class: Class) -> Node {
        let usable = |&node: &Node| self.builder.graph[node].ty == class && self.builder.is_available(node);
        let known: Vec<Node> = self.values.iter().copied().filter(usable).collect();
        let chosen = self.random.choice(known).filter(|_| self.random.u8(..8) > 0);
        chosen.unwrap_or_else(|| self.builder.add(Toy::Leaf(self.random.u8(..7)), class, &[]))
    }

    fn values_of(&mut self, classes: &[Class]) -> Vec<Node> {
        classes.iter().map(|&class| self.value(class)).collect()
    }

    fn classes(&mut self, most: usize) -> Vec<Class> {
        (0..self.random.usize(..=most)).map(|_| self.class()).collect()
    }

    fn instruction(&mut self, result: Class) -> Node {
        let classes = self.classes(3);
        let (args, [memory, late, tied]) = (self.values_of(&classes), [(); 3].map(|()| self.random.u8(..8)));
        let node = self.builder.add(Toy::Instruction { memory, late, tied }, result, &args);
        self.values.push(node);
        node
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u8(1..12) {
            match self.random.u8(..8) {
                0 if depth > 0 => self.diamond(depth - 1),
                1 if depth > 0 => self.cycle(depth - 1),
                _ => {
                    let class = self.class();
                    self.instruction(class);
                }
            }
        }
    }

    fn diamond(&mut self, depth: u32) {
        let (classes, condition) = (self.classes(12), self.instruction(Class::None));
        let [(first, first_end), (second, second_end)] = self.builder.branch(condition).map(|edge| {
            self.builder.join(&[edge], self.random.u8(..4) == 0);
            self.statements(depth);
            (self.values_of(&classes), self.builder.jump())
        });
        let ends = [first_end, second_end];
        self.builder.join(&ends, false);
        self.values.extend(first.into_iter().zip(second).map(|(a, b)| self.builder.merge(&ends, &[a, b])));
    }

    fn cycle(&mut self, depth: u32) {
        let classes = self.classes(16);
        let initial = self.values_of(&classes);
        let (header, params) = self.builder.begin_loop(&initial);
        self.values.extend(params);
        self.statements(depth);
        let (next, condition) = (self.values_of(&classes), self.instruction(Class::None));
        let [back, exit] = self.builder.branch(condition);
        self.builder.connect(back, header, &next);
        self.builder.end_loop();
        self.builder.join(&[exit], false);
    }
}

#[test]
fn random_programs_are_allocated_correctly() {
    let mut spilled = 0;
    for seed in 0..2000 {
        let graph = Generator::program(seed);
        let allocation = allocate(&graph, &MACHINE);
        assert_eq!(check(&graph, &MACHINE, &allocation), Ok(()), "seed {seed}");
        spilled += u32::from(allocation.spill_bytes > MACHINE.slot_bytes[Class::Vector as usize]);
    }
    assert!(spilled > 1000, "only {spilled} programs had to spill");
}

/// Plants a fault in the allocations of many programs. Some faults are harmless, but most must be caught.
fn assert_mostly_caught(plant: impl Fn(&mut Allocation) -> Option<()>) {
    let verdict = |seed| {
        let graph = Generator::program(seed);
        let mut allocation = allocate(&graph, &MACHINE);
        plant(&mut allocation).map(|()| check(&graph, &MACHINE, &allocation).is_err())
    };
    let verdicts: Vec<bool> = (0..300).filter_map(verdict).collect();
    let caught = verdicts.iter().filter(|&&caught| caught).count();
    assert!(verdicts.len() > 100 && 10 * caught > 8 * verdicts.len(), "{caught} of {} were caught", verdicts.len());
}

fn steps(allocation: &mut Allocation) -> impl Iterator<Item = &mut Step> {
    allocation.blocks.values_mut().flat_map(|block| &mut block.steps)
}

#[test]
fn the_checker_catches_a_lost_reload() {
    assert_mostly_caught(|allocation| {
        let reloads = |step: &Step| matches!(step, Step::Move(Move { from: Place::Slot(_), .. }));
        allocation
            .blocks
            .values_mut()
            .find_map(|block| block.steps.iter().position(reloads).map(|at| drop(block.steps.remove(at))))
    });
}

#[test]
fn the_checker_catches_lost_edge_moves() {
    assert_mostly_caught(|allocation| {
        allocation
            .blocks
            .values_mut()
            .flat_map(|block| &mut block.edge_moves)
            .find(|moves| moves.len() > 2)
            .map(Vec::clear)
    });
}

#[test]
fn the_checker_catches_a_wrong_register() {
    assert_mostly_caught(|allocation| {
        steps(allocation).find_map(|step| match step {
            Step::Move(Move { from: Place::Slot(_), to: Place::Register(register), .. }) => {
                *register ^= 1;
                Some(())
            }
            _ => None,
        })
    });
}

#[test]
fn the_checker_catches_slots_that_overlap() {
    assert_mostly_caught(|allocation| {
        steps(allocation).find_map(|step| match step {
            Step::Move(Move { class: Class::Vector, to: Place::Slot(offset), .. }) => {
                *offset += 8;
                Some(())
            }
            _ => None,
        })
    });
}
