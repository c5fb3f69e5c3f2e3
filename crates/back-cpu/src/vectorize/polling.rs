//! Finds loops that may go on until another work-item changes memory. A lane in one could wait forever for another
//! lane of its own vector.
//!
//! What an atomic or a volatile load in a loop gives is *tainted*, and so is all that follows from it by data or by
//! control. A loop may wait if whether it ends is tainted.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{AddressSpace, Block, Cfg, Effects, Function, Op, Type, Value};
use lanewright_opt::analysis::{Dominators, Loop, Loops};
use rustc_hash::FxHashSet;

pub fn may_wait(function: &Function, cfg: &Cfg, dominators: &Dominators, loops: &Loops) -> bool {
    let tainted = polls(function, cfg, loops);
    let mut taint = Taint { function, cfg, dominators, loops, tainted, spaces: FxHashSet::default() };
    let mut before = 0;
    while before != taint.tainted.len() + taint.spaces.len() {
        before = taint.tainted.len() + taint.spaces.len();
        if taint.reaches_an_exit() {
            return true;
        }
    }
    false
}

fn polls(function: &Function, cfg: &Cfg, loops: &Loops) -> FxHashSet<Value> {
    let in_loops = || {
        let blocks = cfg.order().iter().filter_map(|&block| Some((block, loops.innermost(block)?)));
        blocks.flat_map(|(block, id)| function[block].instructions.iter().map(move |&value| (value, id)))
    };
    // A plain load sees memory change too, in a loop with a fence and no barrier.
    let (mut fenced, mut has_barrier) = (SecondaryMap::<Loop, bool>::new(), SecondaryMap::<Loop, bool>::new());
    for (value, id) in in_loops() {
        has_barrier[id] |= function[value].op == Op::Barrier;
        fenced[id] |= matches!(function[value].op, Op::Fence(_));
    }
    for (inner, outer) in loops.iter().rev().filter_map(|id| Some((id, loops.parent(id)?))) {
        has_barrier[outer] |= has_barrier[inner];
        fenced[outer] |= fenced[inner];
    }
    let sees_changes = |&(value, id): &(Value, Loop)| {
        let (op, ty) = (function[value].op, function[value].ty);
        let is_fenced = fenced[id] && !has_barrier[id] && matches!(op, Op::Load(_));
        ty != Type::Void && (is_fenced || op.is_volatile() || op.effects().contains(Effects::SYNCHRONIZES))
    };
    in_loops().filter(sees_changes).map(|(value, _)| value).collect()
}

struct Taint<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    tainted: FxHashSet<Value>,
    /// Those that a tainted value may have been stored to.
    spaces: FxHashSet<AddressSpace>,
}

impl Taint<'_> {
    /// Spreads the taint through each block once.
    fn reaches_an_exit(&mut self) -> bool {
        let Taint { function, cfg, dominators, loops, .. } = *self;
        // The blocks that dominate a tainted branch which has been passed.
        let mut above_branch = SecondaryMap::<Block, bool>::new();
        for &block in cfg.order() {
            let (innermost, terminator) = (loops.innermost(block), &function[block].terminator);
            let follows_branch = innermost.is_some_and(|id| above_branch[loops.header(id)]);
            if dominators.parent(block).is_some_and(|parent| above_branch[parent]) && cfg.predecessors(block).len() > 1
            {
                self.tainted.extend(&function[block].params);
            }
            function[block]
                .instructions
                .iter()
                .for_each(|&value| self.instruction(value, innermost.is_some(), follows_branch));
            let is_tainted = terminator.operand().is_some_and(|condition| self.tainted.contains(&condition));
            let mut ancestor = Some(block).filter(|_| is_tainted);
            while let Some(above) = ancestor.filter(|&above| !above_branch[above]) {
                (above_branch[above], ancestor) = (true, dominators.parent(above));
            }
            for edge in terminator.edges() {
                let is_one_of_many_ways_round = loops
                    .headed_by(edge.target)
                    .is_some_and(|id| above_branch[edge.target] && loops.latches(id, cfg).nth(1).is_some());
                for (arg, &param) in edge.args.iter().zip(&function[edge.target].params) {
                    if is_one_of_many_ways_round || self.tainted.contains(arg) {
                        self.tainted.insert(param);
                    }
                }
                let left = std::iter::successors(innermost, |&id| loops.parent(id));
                let mut left = left.take_while(|&id| !loops.contains(id, edge.target));
                let may_be_bypassed =
                    |id: Loop| loops.latches(id, cfg).any(|latch| !dominators.dominates(block, latch));
                if left.any(|id| is_tainted || (above_branch[loops.header(id)] && may_be_bypassed(id))) {
                    return true;
                }
            }
        }
        false
    }

    fn instruction(&mut self, value: Value, in_loop: bool, follows_branch: bool) {
        let data = &self.function[value];
        let space = data.operands.first().and_then(|&pointer| self.function[pointer].ty.address_space());
        let mut is_tainted = data.operands.iter().any(|operand| self.tainted.contains(operand));
        match (data.op, space) {
            (Op::Store(_), Some(space)) if in_loop => {
                // Shared memory is often written at a place that an atomic has reserved, with no waiting.
                let is_private = space >= AddressSpace::Private;
                let spreads =
                    self.tainted.contains(&data.operands[1]) || (is_private && (is_tainted || follows_branch));
                self.spaces.extend(spreads.then_some(space));
            }
            (Op::Load(_), Some(space)) if in_loop => {
                is_tainted |=
                    self.spaces.iter().any(|&other| other == space || other.max(space) == AddressSpace::Generic)
            }
            _ => {}
        }
        self.tainted.extend(is_tainted.then_some(value));
    }
}
