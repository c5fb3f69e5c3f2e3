//! Gives each loop one exit block, through whose parameters everything leaves it.
//!
//! ```text
//! loop { x = ...; if a goto A; if b goto B }      loop { x = ...; if a goto exit(0, x); if b goto exit(1, x) }
//! A: use x                                   =>   exit(which, y): if which == 0 goto A else goto B
//!                                                 A: use y
//! ```
//!
//! A loop is then one step of the code around it. Lanes that leave early wait at the exit, with their own values.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Cfg, Edge, Function, IntCondition, Terminator, Type, Value};
use lanewright_opt::analysis::{Dominators, Loop, Loops};
use rustc_hash::FxHashMap;

type EdgeId = (Block, usize);

/// The exit block of each loop that has one, and the edges into it, by the loop's header.
pub type Exits = FxHashMap<Block, (Block, Vec<EdgeId>)>;

pub fn funnel_edges(function: &mut Function) -> Exits {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg, &Dominators::new(function, &cfg));
    let mut leaving = SecondaryMap::<Loop, Vec<EdgeId>>::new();
    for (block, id) in cfg.order().iter().filter_map(|&block| Some((block, loops.innermost(block)?))) {
        let successors = function[block].terminator.successors().enumerate();
        leaving[id]
            .extend(successors.filter(|&(_, target)| !loops.contains(id, target)).map(|(index, _)| (block, index)));
    }
    let mut inner_first: Vec<Loop> = loops.iter().collect();
    inner_first.sort_by_key(|&id| std::cmp::Reverse(loops.depth(id)));
    let mut exits = Exits::default();
    for id in inner_first {
        let edges = std::mem::take(&mut leaving[id]);
        let leaves_parent = |target: Block| loops.parent(id).is_some_and(|parent| !loops.contains(parent, target));
        let mut targets: Vec<Block> = edges.iter().map(|&edge| edge_of(function, edge).target).collect();
        // With a target inside the parent last, every block of the dispatch is inside the parent too.
        targets.sort_by_key(|&target| (!leaves_parent(target), target));
        targets.dedup();
        if targets.is_empty() {
            continue;
        }
        let (exit, onward) = funnel(function, &edges, &targets);
        if let Some(parent) = loops.parent(id) {
            leaving[parent].extend(
                onward.into_iter().zip(targets).filter(|&(_, target)| leaves_parent(target)).map(|(edge, _)| edge),
            );
        }
        exits.insert(loops.header(id), (exit, edges));
    }
    exits
}

fn edge_of(function: &mut Function, (block, index): EdgeId) -> &mut Edge {
    &mut function[block].terminator.edges_mut()[index]
}

/// Leads `edges` through one new block. Gives that block, and the edge from there on to each target.
fn funnel(function: &mut Function, edges: &[EdgeId], targets: &[Block]) -> (Block, Vec<EdgeId>) {
    let exit = function.add_block();
    let which = function.add_param(exit, Type::I32);
    let old: Vec<Edge> = edges.iter().map(|&edge| edge_of(function, edge).clone()).collect();
    let numbered = old.iter().map(|edge| targets.iter().position(|&target| target == edge.target).unwrap_or(0));
    let mut inward: Vec<Edge> =
        numbered.map(|number| Edge::new(exit, &[function.constant(Type::I32, number as u64)])).collect();
    let mut onward = Vec::new();
    for &target in targets {
        let count = function[target].params.len();
        let argument = |index: usize| {
            let passed = || old.iter().map(|edge| (edge.target == target).then(|| edge.args[index]));
            // What every edge agrees on goes past the exit, so that a constant stays one.
            if let Some(first) = passed().flatten().next().filter(|&first| passed().flatten().all(|arg| arg == first)) {
                return first;
            }
            let ty = function[function[target].params[index]].ty;
            inward
                .iter_mut()
                .zip(passed())
                .for_each(|(edge, arg)| edge.args.push(arg.unwrap_or_else(|| function.undef(ty))));
            function.add_param(exit, ty)
        };
        onward.push(Edge { target, args: (0..count).map(argument).collect() });
    }
    edges.iter().zip(inward).for_each(|(&edge, new)| *edge_of(function, edge) = new);
    let mut builder = Builder::new(function, exit);
    let mut ids = Vec::new();
    for (index, edge) in onward.into_iter().enumerate() {
        ids.push((builder.block, 0));
        if index + 1 == targets.len() {
            builder.terminate(Terminator::Jump(edge));
            break;
        }
        let (number, next) = (builder.constant(Type::I32, index as u64), builder.function.add_block());
        let chosen = builder.icmp(IntCondition::Eq, which, number);
        builder.terminate(Terminator::Branch(chosen, [edge, Edge::new(next, &[])]));
        builder.block = next;
    }
    (exit, ids)
}

/// Passes each value that is used after its loop through the loop's exit block.
pub fn funnel_values(function: &mut Function, exits: &Exits, cfg: &Cfg, dominators: &Dominators, loops: &Loops) {
    if exits.is_empty() {
        return;
    }
    let mut funnel = ValueFunnel { homes: SecondaryMap::new(), passed: FxHashMap::default(), exits, dominators, loops };
    for &block in cfg.order() {
        function[block]
            .params
            .iter()
            .chain(&function[block].instructions)
            .for_each(|&value| funnel.homes[value] = Some(block));
    }
    for &block in cfg.order() {
        for index in 0..function[block].instructions.len() {
            let value = function[block].instructions[index];
            for at in 0..function[value].operands.len() {
                function[value].operands[at] = funnel.as_seen_from(function, function[value].operands[at], block);
            }
        }
        // Arguments that are appended meanwhile need no change.
        for at in 0..function[block].terminator.uses().count() {
            funnel.update_terminator(function, block, at);
        }
    }
}

struct ValueFunnel<'a> {
    homes: SecondaryMap<Value, Option<Block>>,
    /// The parameter as which a value leaves its innermost loop.
    passed: FxHashMap<Value, Value>,
    exits: &'a Exits,
    dominators: &'a Dominators,
    loops: &'a Loops,
}

impl ValueFunnel<'_> {
    fn update_terminator(&mut self, function: &mut Function, block: Block, at: usize) {
        let Some(old) = function[block].terminator.uses().nth(at) else { return };
        let new = self.as_seen_from(function, old, block);
        if new != old {
            function[block].terminator.uses_mut().filter(|value| **value == old).for_each(|value| *value = new);
        }
    }

    fn as_seen_from(&mut self, function: &mut Function, mut value: Value, user: Block) -> Value {
        while let Some((home, id)) = self.homes[value].and_then(|home| Some((home, self.loops.innermost(home)?))) {
            if self.loops.contains(id, user) {
                break;
            }
            let (exit, edges) = &self.exits[&self.loops.header(id)];
            value = *self.passed.entry(value).or_insert_with(|| {
                let undefined = function.undef(function[value].ty);
                for &edge in edges {
                    edge_of(function, edge).args.push(if self.dominators.dominates(home, edge.0) {
                        value
                    } else {
                        undefined
                    });
                }
                function.add_param(*exit, function[value].ty)
            });
            self.homes[value] = Some(*exit);
        }
        value
    }
}
