//! Lets work-items be ordered by how far they have come, for kernels whose lanes meet.
//!
//! A place in a function is a word: for each loop around it, outermost first, the position of the loop's header and the
//! number of the trip; then its block's position and its own. Positions are in reverse postorder.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Function, Loop, Loops, Module, Op, Type};

use super::{Body, Translator};
use crate::code::Register;

pub(super) struct Progress {
    cfg: Cfg,
    loops: Loops,
    trips: SecondaryMap<Loop, Register>,
}

pub(super) fn has_exchanges(module: &Module) -> bool {
    let mut values = module.functions.values().flat_map(|function| function.values.values());
    values.any(|data| {
        matches!(data.op, Op::AssumeUniform | Op::FirstActive | Op::Shuffle(_) | Op::Ballot | Op::SubGroupBarrier)
    })
}

impl Translator<'_> {
    pub(super) fn track_progress(&mut self, function: &Function) -> Progress {
        let cfg = Cfg::new(function);
        let loops = Loops::with_all_cycles(function, &cfg);
        let mut trips = SecondaryMap::new();
        loops.iter().for_each(|current| trips[current] = self.constant(0));
        Progress { cfg, loops, trips }
    }

    /// Counts a trip, or starts the count, on an edge from the block in hand.
    pub(super) fn count_trip(&mut self, body: &Body, target: Block) {
        let Some(Progress { loops, trips, .. }) = &body.progress else { return };
        let around = std::iter::successors(loops.innermost(target), |&inner| loops.parent(inner));
        for entered in around.take_while(|&current| !loops.contains(current, body.block)) {
            let zero = self.constant(0);
            self.copy(trips[entered], zero, Type::I64);
        }
        if let Some(current) = loops.headed_by(target).filter(|&current| loops.contains(current, body.block)) {
            let one = self.constant(1);
            self.arithmetic(Op::Add, trips[current], trips[current], one);
        }
    }

    /// Notes the place of a work-item that has stopped after the latest step.
    pub(super) fn mark_progress(&mut self, body: &Body) {
        let Some(Progress { cfg, loops, trips }) = &body.progress else { return };
        let next = self.code.steps.len();
        let mut word = vec![self.constant(next as u64), self.constant(cfg.position(body.block) as u64)];
        for current in std::iter::successors(loops.innermost(body.block), |&inner| loops.parent(inner)) {
            word.extend([trips[current], self.constant(cfg.position(loops.header(current)) as u64)]);
        }
        word.reverse();
        self.code.progress.insert(next, word);
    }
}
