//! Finds where work-items that a branch has parted meet again.
//!
//! Each side of the branch gets a label, which flows forward in order. A stop that two labels reach is a join, and
//! goes on with a label of its own. If the end of a loop's trip and its exit end up with different labels, work-items
//! leave that loop at different times.

use lanewright_ir::Function;
use smallvec::SmallVec;

use super::order::{Order, Stop};

bitflags::bitflags! {
    /// What two work-items of a tile must differ in, for something to differ between them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Variation: u8 {
        /// Their vector's place along an axis.
        const X = 1;
        const Y = 1 << 1;
        const Z = 1 << 2;
        /// Their lane.
        const LANE = 1 << 3;
    }
}

impl Variation {
    pub const AXES: Variation = Variation::LANE.complement();

    pub fn axis(axis: usize) -> Variation {
        Variation::from_bits_truncate(1 << axis)
    }
}

/// Each table has an entry for each block, in order.
pub struct Divergence {
    /// Of the branch that ends the block.
    pub branches: Vec<Variation>,
    /// Of the edge by which work-items arrive, and for a loop's exit also of the trip on which they do.
    pub joins: Vec<Variation>,
    /// For a loop's header, of the number of trips.
    pub loops: Vec<Variation>,
}

impl Divergence {
    pub fn new(order: &Order) -> Divergence {
        let none = vec![Variation::empty(); order.steps.len()];
        Divergence { branches: none.clone(), joins: none.clone(), loops: none }
    }

    /// Notes that the branch which ends the block at `source` varies.
    pub fn add_branch(&mut self, function: &Function, order: &Order, source: usize, variation: Variation) {
        if self.branches[source].contains(variation) {
            return;
        }
        self.branches[source] |= variation;
        let header = order.steps[source].header;
        // With the next stop last.
        let mut front = SmallVec::<[(Stop, usize); 8]>::new();
        let mut next_label = 2;
        let mut arrive = |front: &mut SmallVec<[(Stop, usize); 8]>, stop: Stop, label: usize| match front
            .binary_search_by(|(other, _)| stop.cmp(other))
        {
            Err(at) => front.insert(at, (stop, label)),
            Ok(at) if front[at].1 != label => {
                (front[at].1, next_label) = (next_label, next_label + 1);
                stop.index().or(header).into_iter().for_each(|join| self.joins[join] |= variation);
            }
            Ok(_) => {}
        };
        let targets = function[order.steps[source].block].terminator.successors();
        targets.enumerate().for_each(|(label, target)| arrive(&mut front, order.stop(source, target), label));
        while let Some((stop, label)) = front.pop().filter(|&(_, label)| front.iter().any(|other| other.1 != label)) {
            match stop.index() {
                // All that a block dominates has its label.
                Some(index) => order.steps[index].frontier.iter().for_each(|&stop| arrive(&mut front, stop, label)),
                None => {
                    let header = header.expect("only a loop has trips");
                    self.loops[header] |= variation;
                    order.exit(header).into_iter().for_each(|exit| self.joins[exit] |= variation);
                    break;
                }
            }
        }
    }

    /// For each block, whether all the work-items of a tile that enter the region run it together, or none does.
    pub fn convergent_blocks(&self, function: &Function, order: &Order) -> Vec<bool> {
        let mut convergent = vec![true; order.steps.len()];
        let mut on_entry = convergent.clone();
        for (index, step) in order.steps.iter().enumerate() {
            if step.rejoins {
                convergent[index] = if step.is_exit { on_entry[step.parent] } else { convergent[step.parent] };
            }
            on_entry[index] = convergent[index];
            convergent[index] &= self.loops[index].is_empty();
            for target in function[step.block]
                .terminator
                .successors()
                .map(|target| order.index(target))
                .filter(|&target| target > index)
            {
                convergent[target] &= convergent[index] && self.branches[index].is_empty();
            }
        }
        convergent
    }
}
