//! The order in which a region's blocks run.
//!
//! It is topological but for back edges; the blocks that a block dominates follow it without a gap; and a loop's
//! blocks come together, then its exit.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Function, Terminator};
use lanewright_opt::analysis::{Dominators, Loops};

use smallvec::SmallVec;

use super::loop_exits;

/// A place that lanes can wait at: the start of a block, or the end of a trip through a loop. Later ones are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stop(usize);

impl Stop {
    pub const END: Stop = Stop(usize::MAX);

    pub fn block(index: usize) -> Stop {
        Stop(2 * index + 1)
    }

    /// The end of a trip through the loop whose blocks end before this index.
    pub fn end_of_trip(loop_end: usize) -> Stop {
        Stop(2 * loop_end)
    }

    /// The index of the block, unless this is the end of a trip.
    pub fn index(self) -> Option<usize> {
        (self.0 % 2 == 1).then_some(self.0 / 2)
    }
}

/// Blocks are named by their index in the order.
pub struct Order {
    pub steps: Vec<Step>,
    index: SecondaryMap<Block, usize>,
}

pub struct Step {
    pub block: Block,
    /// The immediate dominator, or for a loop's exit its header.
    pub parent: usize,
    /// The index after the last block that this one dominates.
    pub dominated_end: usize,
    /// If this is a loop's header, the index after the loop's last block.
    pub loop_end: Option<usize>,
    /// The header of the innermost loop around this block.
    pub header: Option<usize>,
    pub depth: u32,
    /// This block is its parent's exit.
    pub is_exit: bool,
    /// Every lane that runs the parent gets here.
    pub rejoins: bool,
    pub cold: bool,
    /// The stops that edges lead to from this block and those that it dominates, other than their own.
    pub frontier: SmallVec<[Stop; 2]>,
}

impl Order {
    /// Also gives each loop a single exit.
    pub fn new(function: &mut Function) -> Order {
        let exits = loop_exits::funnel_edges(function);
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(function, &cfg);
        let loops = Loops::new(function, &cfg, &dominators);
        loop_exits::funnel_values(function, &exits, &cfg, &dominators, &loops);

        let mut header_of_exit = SecondaryMap::<Block, Option<Block>>::new();
        exits.iter().for_each(|(&header, &(exit, _))| header_of_exit[exit] = Some(header));
        // Reversed, so that a stack gives them in order and an exit last.
        let mut children = SecondaryMap::<Block, Vec<Block>>::new();
        exits.iter().for_each(|(&header, &(exit, _))| children[header].push(exit));
        for &block in cfg.order().iter().rev().filter(|&&block| header_of_exit[block].is_none()) {
            dominators.parent(block).into_iter().for_each(|parent| children[parent].push(block));
        }
        let mut order = Order { steps: Vec::with_capacity(cfg.order().len()), index: SecondaryMap::new() };
        let mut pending = vec![(Function::ENTRY, 0)];
        while let Some((block, parent)) = pending.pop() {
            let (index, innermost) = (order.steps.len(), loops.innermost(block));
            order.index[block] = index;
            order.steps.push(Step {
                block,
                parent,
                dominated_end: index + 1,
                loop_end: loops.headed_by(block).map(|id| index + loops.blocks(id).len()),
                header: innermost.map(|id| order.index[loops.header(id)]),
                depth: innermost.map_or(0, |id| loops.depth(id)),
                is_exit: header_of_exit[block].is_some(),
                rejoins: false,
                frontier: SmallVec::new(),
                cold: index > 0 && (function[block].cold || order.steps[parent].cold),
            });
            pending.extend(children[block].iter().map(|&child| (child, index)));
        }
        order.find_extents(function);
        order.find_frontiers(function);
        order
    }

    fn find_extents(&mut self, function: &Function) {
        let own_reach = |order: &Order, index: usize| match &function[order.steps[index].block].terminator {
            Terminator::Return(_) | Terminator::Fail(_) => Stop::END,
            terminator => {
                terminator.successors().map(|target| order.stop(index, target)).max().unwrap_or(Stop::block(0))
            }
        };
        // The furthest stop that any edge leads to: from a block, and from all that it dominates.
        let mut from_block: Vec<Stop> = (0..self.steps.len()).map(|index| own_reach(self, index)).collect();
        let mut from_subtree = from_block.clone();
        for index in (1..self.steps.len()).rev() {
            let Step { parent, dominated_end, .. } = self.steps[index];
            self.steps[parent].dominated_end = self.steps[parent].dominated_end.max(dominated_end);
            from_subtree[parent] = from_subtree[parent].max(from_subtree[index]);
        }
        for (index, step) in self.steps.iter_mut().enumerate().skip(1) {
            step.rejoins = step.is_exit || from_block[step.parent] <= Stop::block(index);
            from_block[step.parent] = from_block[step.parent].max(from_subtree[index]);
        }
    }

    fn find_frontiers(&mut self, function: &Function) {
        for index in (0..self.steps.len()).rev() {
            let Step { block, parent, dominated_end, loop_end, .. } = self.steps[index];
            let mut frontier = std::mem::take(&mut self.steps[index].frontier);
            frontier.extend(function[block].terminator.successors().map(|target| self.stop(index, target)));
            frontier.retain(|stop| {
                *stop >= Stop::end_of_trip(dominated_end) && Some(*stop) != loop_end.map(Stop::end_of_trip)
            });
            frontier.sort_unstable();
            frontier.dedup();
            self.steps[parent].frontier.extend_from_slice(&frontier);
            self.steps[index].frontier = frontier;
        }
    }

    pub fn index(&self, block: Block) -> usize {
        self.index[block]
    }

    /// Where lanes wait that take the edge from the block at `source` to `target`.
    pub fn stop(&self, source: usize, target: Block) -> Stop {
        let index = self.index[target];
        match self.steps[index].loop_end {
            Some(end) if index <= source => Stop::end_of_trip(end),
            _ => Stop::block(index),
        }
    }

    /// The exit block of the loop with this header.
    pub fn exit(&self, header: usize) -> Option<usize> {
        self.steps[header]
            .loop_end
            .filter(|&end| self.steps.get(end).is_some_and(|step| step.is_exit && step.parent == header))
    }
}
