//! Lets lanes run along another axis than x, for a kernel whose neighbours in memory differ in y or z.
//!
//! The kernel and its launch simply have two axes exchanged. Only sub-groups and groups that wait for each other can
//! tell in what order work-items are numbered.

use lanewright_ir::{Function, LaunchFacts, NdRange, Op};

/// The axis that changes places with x.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneAxis(pub usize);

impl LaneAxis {
    pub const X: LaneAxis = LaneAxis(0);

    /// The other axes that a kernel asks about, if it has no sub-groups.
    pub fn alternatives(kernel: &Function, facts: &LaunchFacts) -> Vec<LaneAxis> {
        let mut is_asked = [false; 3];
        for &value in kernel.blocks.values().flat_map(|block| &block.instructions) {
            match kernel[value].op {
                Op::WorkItem(_, axis) => is_asked[usize::from(axis)] = true,
                Op::SubGroup(_) | Op::AssumeUniform | Op::Ballot | Op::Shuffle(_) | Op::SubGroupBarrier => {
                    return vec![];
                }
                _ => {}
            }
        }
        (1..3).filter(|&axis| is_asked[axis] && facts.global_class[axis] > 1).map(LaneAxis).collect()
    }

    fn exchange<T>(self, mut sizes: [T; 3]) -> [T; 3] {
        sizes.swap(0, self.0);
        sizes
    }

    pub fn turn_kernel(self, kernel: &mut Function) {
        for data in kernel.values.values_mut() {
            if let Op::WorkItem(_, axis) = &mut data.op {
                *axis = self.exchange([0, 1, 2])[usize::from(*axis)];
            }
        }
    }

    pub fn turn_facts(self, facts: &LaunchFacts) -> LaunchFacts {
        let [local, global_class] = [facts.local, facts.global_class].map(|sizes| self.exchange(sizes));
        LaunchFacts { local, global_class, enqueued: facts.enqueued.map(|sizes| self.exchange(sizes)), ..*facts }
    }

    pub fn turn_range(self, range: &NdRange) -> NdRange {
        let [offset, global] = [range.offset, range.global].map(|sizes| self.exchange(sizes));
        NdRange { offset, global, local: self.exchange(range.local), ..*range }
    }
}
