//! Loops. One that all lanes leave together stays as it is. Any other goes round while a lane wants to, and carries
//! the mask of those lanes and the results of the lanes that have left.

use lanewright_ir::Value;
use smallvec::smallvec;

use super::Linearizer;
use super::waiting::Waiting;
use crate::graph::{Label, Nodes};
use crate::vectorize::order::Stop;
use crate::vectorize::widen::{Mask, part_type};
use crate::vir::Ty;

pub struct OpenLoop {
    index: usize,
    header: Label,
    pub end_of_trip: Stop,
    pub entry_mask: Mask,
    /// What waited when the loop began.
    pub outside: Vec<Waiting>,
}

impl Linearizer<'_, '_> {
    fn is_left_unevenly(&self, header: usize) -> bool {
        self.widener.gang.is_split_by(self.widener.region.shapes.divergence.loops[header])
    }

    /// The nodes that go round a loop: those of `trip`, which is at its header, and those of `left`, at its exit.
    fn loop_state<'w>(
        &self,
        header: usize,
        trip: &'w mut Waiting,
        left: Option<&'w mut Waiting>,
    ) -> Vec<&'w mut Nodes> {
        let mask = self.is_left_unevenly(header).then_some(&mut trip.mask.parts);
        trip.args.iter_mut().chain(left.into_iter().flat_map(|left| &mut left.args)).chain(mask).collect()
    }

    /// How many distinct parts each entry of `loop_state` has.
    fn state_sizes(&self, header: usize) -> Vec<usize> {
        let region = self.widener.region;
        let uneven = self.is_left_unevenly(header);
        let blocks = [Some(header), region.order.exit(header).filter(|_| uneven)].into_iter().flatten();
        let params = blocks.flat_map(|index| &region.function[region.order.steps[index].block].params);
        params
            .map(|&param| self.widener.distinct_parts(region.shapes.of(param)))
            .chain(uneven.then_some(self.widener.gang.size()))
            .collect()
    }

    fn flat_state(&self, header: usize, trip: &mut Waiting, left: Option<&mut Waiting>) -> Nodes {
        let state = self.loop_state(header, trip, left);
        state
            .into_iter()
            .zip(self.state_sizes(header))
            .flat_map(|(parts, size)| parts[..size].iter().copied())
            .collect()
    }

    /// An exit at which no lane waits yet, if the loop needs one.
    fn empty_exit(&mut self, header: usize) -> Option<Waiting> {
        let (region, size) = (self.widener.region, self.widener.gang.size());
        let exit = region.order.exit(header).filter(|_| self.is_left_unevenly(header))?;
        let builder = &mut *self.widener.builder;
        let mask = Mask { parts: smallvec![builder.constant(Ty::Mask, 0); size], non_empty: false, only_guards: false };
        let undefined = |&param: &Value| smallvec![builder.undef(part_type(region.function[param].ty, region.shapes.of(param))); size];
        let args = region.function[region.order.steps[exit].block].params.iter().map(undefined).collect();
        Some(Waiting { stop: Stop::block(exit), mask, args })
    }

    /// Turns `here` into the header's state on any trip, and gives what waits inside the loop.
    pub(super) fn begin_loop(&mut self, index: usize, here: &mut Waiting, outside: Vec<Waiting>) -> Vec<Waiting> {
        let (entry_mask, mut left) = (here.mask.clone(), self.empty_exit(index));
        let initial = self.flat_state(index, here, left.as_mut());
        let (header, params) = self.widener.builder.begin_loop(&initial);
        let mut params = &params[..];
        for (parts, size) in self.loop_state(index, here, left.as_mut()).into_iter().zip(self.state_sizes(index)) {
            parts.iter_mut().zip(params[..size].iter().cycle()).for_each(|(part, &param)| *part = param);
            params = &params[size..];
        }
        here.mask.only_guards &= !self.is_left_unevenly(index);
        let end_of_trip = Stop::end_of_trip(self.widener.region.order.steps[index].loop_end.unwrap_or(index));
        self.loops.push(OpenLoop { index, header, end_of_trip, entry_mask, outside });
        left.into_iter().collect()
    }

    /// `waiting` has at most the loop's exit.
    pub(super) fn end_trip(&mut self, mut again: Waiting, mut waiting: Vec<Waiting>) {
        let Some(&OpenLoop { index, header, .. }) = self.loops.last() else { return };
        let mut no_lane_left = self.empty_exit(index);
        let left = no_lane_left.as_mut().map(|empty| waiting.first_mut().unwrap_or(empty));
        let state = self.flat_state(index, &mut again, left);
        let builder = &mut *self.widener.builder;
        // A loop with no exit still gets an edge out, which is never taken, so that the code after it has a way in.
        let endless = self.widener.region.order.exit(index).is_none();
        if !endless && (again.mask.non_empty || waiting.is_empty()) {
            let back = builder.jump();
            return builder.connect(back, header, &state);
        }
        let any = if endless { builder.constant(Ty::I32, 1) } else { builder.any(&again.mask.parts) };
        let [back, out] = builder.branch(any);
        builder.connect(back, header, &state);
        self.route(out, waiting);
    }

    /// Ends the open loops, beyond the outermost `kept`, that lie before `stop`. Gives the last of them.
    pub(super) fn end_loops_before(&mut self, stop: Stop, kept: usize) -> Option<OpenLoop> {
        let mut ended = None;
        while self.loops.len() > kept && self.loops.last().is_some_and(|open| open.end_of_trip < stop) {
            self.widener.builder.end_loop();
            ended = self.loops.pop();
        }
        ended
    }
}
