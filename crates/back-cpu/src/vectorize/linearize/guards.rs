//! When to test a mask before a block: to skip it if no lane is on, or to run an unmasked copy if all are.

use std::ops::Range;

use lanewright_ir::Terminator;

use super::Linearizer;
use super::waiting::Waiting;
use crate::vectorize::order::Step;
use crate::vectorize::widen::Mask;

/// How many vector instructions a region may have twice.
pub const COPY_BUDGET: usize = 1000;
/// Running this many vector instructions for nothing costs about as much as a test and its mispredictions.
const WORTH_SKIPPING: usize = 12;
/// Beside more vector instructions than this, making native masks costs too little to be worth a copy.
const SHORT: usize = 200;

impl Linearizer<'_, '_> {
    /// About how many vector instructions these blocks have, counted no further than `limit`.
    pub(super) fn size_of(&self, blocks: Range<usize>, limit: usize) -> usize {
        let region = self.widener.region;
        let mut size = 0;
        for step in &region.order.steps[blocks] {
            size += (region.function[step.block].instructions.len() + 1) * self.widener.gang.size();
            if size > limit {
                break;
            }
        }
        size
    }

    fn dominated_size(&self, index: usize, limit: usize) -> usize {
        self.size_of(index..self.widener.region.order.steps[index].dominated_end, limit)
    }

    /// Whether a block has a loop, memory accesses or a way out that does something.
    fn has_effects(&self, index: usize) -> bool {
        let region = self.widener.region;
        let (step, block) = (&region.order.steps[index], &region.function[region.order.steps[index].block]);
        step.loop_end.is_some()
            || matches!(block.terminator, Terminator::Fail(_))
            || block.instructions.iter().any(|&value| !region.function[value].op.is_pure())
    }

    pub(super) fn deserves_skip(&self, index: usize) -> bool {
        let region = self.widener.region;
        let (step, block) = (&region.order.steps[index], &region.function[region.order.steps[index].block]);
        let is_empty = block.instructions.is_empty() && block.terminator.edges().len() < 2;
        self.has_effects(index)
            || self.widener.builder.target.lanes == 1
            || (!is_empty && (step.cold || self.dominated_size(index, WORTH_SKIPPING) > WORTH_SKIPPING))
    }

    pub(super) fn deserves_full_copy(&self, index: usize, mask: &Mask) -> bool {
        let (region, builder) = (self.widener.region, &*self.widener.builder);
        let step = &region.order.steps[index];
        // Native masks cost little, unless a loop pays for them on every trip, or they must live through the tests for
        // rare cases that math functions have, which leaves too few mask registers.
        let strains_masks = |step: &Step| step.loop_end.is_some() || step.cold;
        let masks_are_dear = || region.order.steps[index..step.dominated_end].iter().any(strains_masks);
        !step.cold
            && builder.target.lanes > 1
            && mask.parts.iter().all(|&part| builder.is_full(part) || builder.graph.constant(part).is_none())
            && !mask.parts.iter().all(|&part| builder.is_full(part))
            && self.has_effects(index)
            && self.dominated_size(index, self.copy_budget) <= self.copy_budget
            && (!builder.target.native_masks || masks_are_dear() || self.dominated_size(index, SHORT) <= SHORT)
    }

    pub(super) fn deserves_full_trips(&self, index: usize) -> bool {
        let (region, step) = (self.widener.region, &self.widener.region.order.steps[index]);
        step.loop_end.is_some_and(|end| {
            !step.cold
                && self.is_left_unevenly(index)
                && self.size_of(index..end, self.copy_budget) <= self.copy_budget
                && region.closing_test(index).is_some_and(|test| {
                    region.is_guard(test) && self.widener.gang.is_split_by(region.shapes.of(test).variation)
                })
        })
    }

    /// Emits a block and all that it dominates for the case that every lane is on. Continues in the other case.
    pub(super) fn emit_full_copy(&mut self, index: usize, here: &Waiting) {
        let (partial, mask) = (self.widener.builder.leave_unless_full(&here.mask.parts), self.widener.full_mask());
        if partial.is_empty() {
            return;
        }
        self.copy_budget -= self.dominated_size(index, self.copy_budget);
        // All lanes are here, so none waits anywhere else.
        self.go_on(vec![Waiting { mask, ..here.clone() }]);
        self.run(index..self.widener.region.order.steps[index].dominated_end);
        self.widener.builder.join(&partial, false);
    }
}
