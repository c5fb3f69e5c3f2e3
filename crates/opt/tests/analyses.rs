//! Dominators and loops against their definitions, on scattered small graphs; and origins.

use lanewright_ir::{Block, Edge, Function, Slot, Terminator, Type};
use lanewright_opt::analysis::{Cfg, Dominators, Loops, Origin, Origins};
use lanewright_opt::make_reducible;

use crate::module;

const BLOCKS: u32 = 7;

/// The graph whose edges are the digits of `code`.
fn graph(mut code: u64) -> Function {
    let mut function = Function::new("graph", &[Type::Bool], Type::Void);
    let condition = function.params()[0];
    let targets: Vec<Block> = (1..BLOCKS).map(|_| function.add_block()).collect();
    for data in function.blocks.values_mut() {
        let edges = [(); 2].map(|()| {
            code /= targets.len() as u64;
            Edge::new(targets[code as usize % targets.len()], &[])
        });
        data.terminator = Terminator::Branch(condition, edges);
    }
    function
}

fn graphs() -> impl Iterator<Item = Function> {
    (0..2000u64).map(|index| graph(index.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

fn reaches(function: &Function, from: Block, to: Block, avoiding: Block) -> bool {
    let (mut seen, mut pending) = (vec![avoiding], vec![from]);
    while let Some(block) = pending.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            pending.extend(function[block].terminator.successors());
        }
    }
    seen[1..].contains(&to)
}

#[test]
fn dominators_and_loops_meet_their_definitions() {
    for function in graphs() {
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&function, &cfg);
        let loops = Loops::new(&function, &cfg, &dominators);
        for (&a, &b) in cfg.order().iter().flat_map(|a| cfg.order().iter().map(move |b| (a, b))) {
            assert_eq!(dominators.dominates(a, b), !reaches(&function, Function::ENTRY, b, a));
            let mut latches = cfg.predecessors(a).iter().filter(|&&from| dominators.dominates(a, from));
            let is_member = latches.any(|&latch| b == a || reaches(&function, b, latch, a));
            assert_eq!(loops.headed_by(a).is_some_and(|found| loops.contains(found, b)), is_member);
        }
    }
}

#[test]
fn any_graph_becomes_reducible() {
    for mut function in graphs() {
        make_reducible(&mut function);
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&function, &cfg);
        for &block in cfg.order() {
            let mut later = cfg.predecessors(block).iter().filter(|&&from| cfg.position(from) >= cfg.position(block));
            assert!(later.all(|&from| dominators.dominates(block, from)));
        }
    }
}

#[test]
fn a_pointer_has_an_origin_only_if_every_path_agrees() {
    let module = module(
        "lir 1
        function @f(c: bool, p: ptr.global, q: ptr.global) {
            slot @x size 4 align 4
        entry:
            jump head(q, p, p)
        head(walker: ptr.global, mixed: ptr.global, nullable: ptr.global):
            moved: ptr.global = offset walker, i64 4
            private: ptr.private = slot_address @x
            generic: ptr.generic = cast_space private
            loaded: ptr.global = load align 8 p
            jump head(moved, walker, ptr.global 0)
        }",
    );
    let function = module.functions.values().next().unwrap();
    let cfg = Cfg::new(function);
    let origins = Origins::new(function, &cfg);
    let head = &function[cfg.order()[1]];
    let found: Vec<_> = head.params.iter().chain(&head.instructions).map(|&value| origins.of(value)).collect();
    let (second, slot, unknown) = (Origin::Param(2), Origin::Slot(Slot::from_u32(0)), Origin::Unknown);
    assert_eq!(found, [second, unknown, unknown, second, slot, slot, unknown]);
}
