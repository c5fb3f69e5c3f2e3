//! Loops. One that all lanes leave together stays as it is. Any other goes round while a lane wants to, and carries
//! the mask of those lanes and the results of the lanes that have left. If only their ids part the lanes, as in
//! `for (i = id; i < n; i += size)`, a copy with no masks runs all but the last trips.

use lanewright_ir::Value;
use smallvec::smallvec;

use super::Linearizer;
use super::waiting::{self, Path, Waiting};
use crate::graph::{Label, Nodes};
use crate::vectorize::order::Stop;
use crate::vectorize::shapes::Shape;
use crate::vectorize::widen::{Mask, part_type};
use crate::vir::Ty;

pub struct OpenLoop {
    index: usize,
    header: Label,
    trips: Trips,
    pub end_of_trip: Stop,
    pub entry_mask: Mask,
    /// What waited when the loop began.
    pub outside: Vec<Waiting>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trips {
    Even,
    Uneven,
    /// The first trips of an uneven loop, for as long as all lanes are on.
    Full,
}

impl Linearizer<'_, '_> {
    pub(super) fn is_left_unevenly(&self, header: usize) -> bool {
        self.widener.gang.is_split_by(self.widener.region.shapes.divergence.loops[header])
    }

    /// Runs a loop with no masks while all lanes want to. Then `here` has the lanes that go on with it, and `waiting`
    /// starts with those that have left.
    pub(super) fn run_full_trips(&mut self, index: usize, here: &mut Waiting, waiting: &mut Vec<Waiting>) {
        let partial = self.widener.builder.leave_unless_full(&here.mask.parts);
        let unchanged = || [here.clone()].into_iter().chain(waiting.iter().cloned()).collect();
        let mut paths: Vec<Path> = partial.into_iter().map(|edge| Path { edge, waiting: unchanged() }).collect();
        let (outer_loops, mut trip) = (self.loops.len(), Waiting { mask: self.widener.full_mask(), ..here.clone() });
        self.open_loop(index, Trips::Full, &mut trip, None, (here.mask.clone(), Vec::new()));
        self.block(index, trip, Vec::new());
        self.run_within(index..self.widener.region.order.steps[index].loop_end.unwrap_or(index), outer_loops);
        paths.append(&mut self.after_full_trips);
        *waiting = waiting::merge(self.widener.builder, paths);
        *here = waiting.remove(0);
    }

    /// Turns `here` into the header's state on any trip, and gives what waits inside the loop.
    pub(super) fn begin_loop(
        &mut self,
        index: usize,
        here: &mut Waiting,
        entry_mask: Mask,
        mut outside: Vec<Waiting>,
    ) -> Vec<Waiting> {
        let trips = if self.is_left_unevenly(index) { Trips::Uneven } else { Trips::Even };
        let exit = self.widener.region.order.exit(index).map(Stop::block);
        let has_left = outside.first().is_some_and(|first| Some(first.stop) == exit);
        let mut left = if has_left { Some(outside.remove(0)) } else { self.empty_exit(index, trips) };
        self.open_loop(index, trips, here, left.as_mut(), (entry_mask, outside));
        here.mask.only_guards &= trips == Trips::Even;
        left.into_iter().collect()
    }

    fn open_loop(
        &mut self,
        index: usize,
        trips: Trips,
        here: &mut Waiting,
        mut left: Option<&mut Waiting>,
        (entry_mask, outside): (Mask, Vec<Waiting>),
    ) {
        let initial = self.flat_state((index, trips), here, left.as_deref_mut());
        let (header, params) = self.widener.builder.begin_loop(&initial);
        let mut params = &params[..];
        for (parts, shape) in self.loop_state((index, trips), here, left) {
            let leaders = params.split_off(..self.widener.leaders(shape).count()).expect("a parameter for each leader");
            *parts = self.widener.parts_from(leaders, shape);
        }
        let end_of_trip = Stop::end_of_trip(self.widener.region.order.steps[index].loop_end.unwrap_or(index));
        self.loops.push(OpenLoop { index, header, trips, end_of_trip, entry_mask, outside });
    }

    /// The values that go round a loop: those of `trip`, which is at its header, and those of `left`, at its exit.
    fn loop_state<'w>(
        &self,
        (header, trips): (usize, Trips),
        trip: &'w mut Waiting,
        left: Option<&'w mut Waiting>,
    ) -> Vec<(&'w mut Nodes, Shape)> {
        let region = self.widener.region;
        let params = |index: usize| &region.function[region.order.steps[index].block].params;
        let shapes = [header]
            .into_iter()
            .chain(region.order.exit(header))
            .flat_map(params)
            .map(|&param| region.shapes.of(param));
        let args = trip.args.iter_mut().chain(left.into_iter().flat_map(|left| &mut left.args));
        let mask = (trips == Trips::Uneven).then_some((&mut trip.mask.parts, Shape::varying(None)));
        args.zip(shapes).chain(mask).collect()
    }

    fn flat_state(&self, which: (usize, Trips), trip: &mut Waiting, left: Option<&mut Waiting>) -> Nodes {
        let leaders = |(parts, shape): (&mut Nodes, Shape)| {
            self.widener.leaders(shape).map(|part| parts[part]).collect::<Nodes>()
        };
        self.loop_state(which, trip, left).into_iter().flat_map(leaders).collect()
    }

    /// An exit at which no lane waits yet, if the loop needs one.
    fn empty_exit(&mut self, header: usize, trips: Trips) -> Option<Waiting> {
        let (region, size) = (self.widener.region, self.widener.gang.size());
        let exit = region.order.exit(header).filter(|_| trips == Trips::Uneven)?;
        let builder = &mut *self.widener.builder;
        let mask = Mask { parts: smallvec![builder.constant(Ty::Mask, 0); size], non_empty: false, only_guards: false };
        let undefined = |&param: &Value| smallvec![builder.undef(part_type(region.function[param].ty, region.shapes.of(param))); size];
        let args = region.function[region.order.steps[exit].block].params.iter().map(undefined).collect();
        Some(Waiting { stop: Stop::block(exit), mask, args })
    }

    /// `waiting` has at most the loop's exit.
    pub(super) fn end_trip(&mut self, mut again: Waiting, mut waiting: Vec<Waiting>) {
        let Some(&OpenLoop { index, header, trips, .. }) = self.loops.last() else { return };
        let mut no_lane_left = self.empty_exit(index, trips);
        let left = no_lane_left.as_mut().map(|empty| waiting.first_mut().unwrap_or(empty));
        let state = self.flat_state((index, trips), &mut again, left);
        let builder = &mut *self.widener.builder;
        if trips == Trips::Full {
            let mut partial = builder.leave_unless_full(&again.mask.parts);
            // The code after the loop needs a way in, even if the loop is known never to end.
            let back = if partial.is_empty() {
                let always = builder.constant(Ty::I32, 1);
                let [back, never] = builder.branch(always);
                partial.push(never);
                back
            } else {
                builder.jump()
            };
            builder.connect(back, header, &state);
            waiting.insert(0, Waiting { stop: Stop::block(index), ..again });
            self.after_full_trips = partial.into_iter().map(|edge| Path { edge, waiting: waiting.clone() }).collect();
            return;
        }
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
