//! Turns a region's control flow into masks, where it has to. This is partial linearization, after Moll and Hack.
//!
//! Blocks are emitted in order. Along each path of the emitted code there is a list of the stops at which lanes are
//! waiting, with their masks and arguments, and the path always goes on to the earliest. A branch that splits the gang
//! adds both its targets to the list. Any other stays a real branch, and each side adds its own.
//!
//! ```text
//! if (varying) A else B; C      =>      if any(m & c) { A under m & c }; if any(m & !c) { B under m & !c }; C under m
//! ```
//!
//! A block that a path skips dominates nothing that the path runs, so values need no repair: whatever crosses from
//! one path to another does so as an argument in the list.

mod guards;
mod loops;
mod waiting;

use std::collections::BTreeMap;
use std::ops::Range;

use lanewright_ir::{Edge, Op, Terminator};
use loops::OpenLoop;
use waiting::{Path, Waiting};

use super::bounds::CHECK;
use super::order::Stop;
use super::widen::{Mask, Widener};
use crate::graph::{Nodes, OpenEdge};

/// Emits the region for one gang, whose lanes are those of `mask`. `leave` emits the end of a block that has no
/// successor. The builder is left where the gang is done.
pub fn linearize<'a>(widener: &mut Widener<'a>, mask: Mask, leave: &mut dyn FnMut(&mut Widener<'a>, usize)) {
    let mut linearizer = Linearizer {
        masks: vec![None; widener.region.order.steps.len()],
        copy_budget: guards::COPY_BUDGET,
        widener,
        leave,
        arrivals: BTreeMap::new(),
        loops: Vec::new(),
        after_full_trips: Vec::new(),
        finished: Vec::new(),
    };
    linearizer.go_on(vec![Waiting { stop: Stop::block(0), mask, args: Vec::new() }]);
    linearizer.run(0..linearizer.masks.len());
    let Linearizer { widener, finished, .. } = linearizer;
    widener.builder.join(&finished, false);
}

struct Linearizer<'a, 'b> {
    widener: &'b mut Widener<'a>,
    leave: &'b mut dyn FnMut(&mut Widener<'a>, usize),
    /// The paths that go on at each stop.
    arrivals: BTreeMap<Stop, Vec<Path>>,
    /// The mask with which each block ran.
    masks: Vec<Option<Mask>>,
    loops: Vec<OpenLoop>,
    /// The paths out of the unmasked copy of a loop.
    after_full_trips: Vec<Path>,
    finished: Vec<OpenEdge>,
    /// How many more instructions may be emitted twice, for the sake of guards.
    copy_budget: usize,
}

impl Linearizer<'_, '_> {
    /// Emits these blocks, of which the first dominates the rest, and the ends of the loops that begin in them.
    fn run(&mut self, blocks: Range<usize>) {
        self.run_within(blocks, self.loops.len());
    }

    fn run_within(&mut self, blocks: Range<usize>, outer_loops: usize) {
        while let Some((stop, paths)) = self.next_arrival(blocks.end, outer_loops) {
            let left = self.end_loops_before(stop, outer_loops);
            let mut waiting = waiting::merge(self.widener.builder, paths);
            let mut here = waiting.remove(0);
            let Some(index) = stop.index() else {
                self.end_trip(here, waiting);
                continue;
            };
            let step = &self.widener.region.order.steps[index];
            match left.filter(|_| step.is_exit) {
                Some(left) => (here.mask, waiting) = (left.entry_mask, left.outside),
                None if step.rejoins && index != blocks.start => {
                    here.mask = self.masks[step.parent].clone().unwrap_or(here.mask)
                }
                None => {}
            }
            self.enter(index, here, waiting);
        }
        self.end_loops_before(Stop::END, outer_loops);
    }

    fn next_arrival(&mut self, end: usize, outer_loops: usize) -> Option<(Stop, Vec<Path>)> {
        let first = self.arrivals.first_entry()?;
        let is_ours = match first.key().index() {
            Some(index) => index < end,
            None => self.loops[outer_loops..].iter().any(|open| open.end_of_trip == *first.key()),
        };
        is_ours.then(|| first.remove_entry())
    }

    /// Runs a block, unless it turns out that no lane wants to.
    fn enter(&mut self, index: usize, mut here: Waiting, mut waiting: Vec<Waiting>) {
        let step = &self.widener.region.order.steps[index];
        let has_full_trips = here.mask.only_guards && self.deserves_full_trips(index);
        if here.mask.only_guards && !has_full_trips && self.deserves_full_copy(index, &here.mask) {
            self.emit_full_copy(index, &here);
            here.mask.only_guards = false;
        }
        // Inside a loop, if no lane waits anywhere else, then they are all here.
        here.mask.non_empty |= waiting.is_empty() && !self.loops.is_empty();
        let (cold, before_full_trips) = (step.cold, has_full_trips.then(|| here.mask.clone()));
        if has_full_trips {
            self.copy_budget -= self.size_of(index..step.loop_end.unwrap_or(index), self.copy_budget);
            self.run_full_trips(index, &mut here, &mut waiting);
        }
        if !here.mask.non_empty && self.deserves_skip(index) {
            let any = self.widener.builder.any(&here.mask.parts);
            let [some, none] = self.widener.builder.branch(any);
            self.route(none, waiting.clone());
            self.widener.builder.join(&[some], cold);
            here.mask.non_empty = true;
            if self.widener.gang.size() == 1 && self.widener.builder.target.lanes == 1 {
                here.mask.parts[0] = self.widener.builder.full_mask();
            }
        } else if cold && !self.widener.builder.is_cold() {
            let edge = self.widener.builder.jump();
            self.widener.builder.join(&[edge], true);
        }
        if step.loop_end.is_some() {
            let entry_mask = before_full_trips.unwrap_or_else(|| here.mask.clone());
            waiting = self.begin_loop(index, &mut here, entry_mask, waiting);
        }
        self.block(index, here, waiting);
    }

    fn block(&mut self, index: usize, here: Waiting, mut waiting: Vec<Waiting>) {
        let region = self.widener.region;
        let block = &region.function[region.order.steps[index].block];
        self.widener.define_params(&block.params, here.args);
        self.masks[index] = Some(here.mask.clone());
        self.widener.mask = here.mask.clone();
        for &value in &block.instructions {
            match region.function[value].op {
                CHECK => self.finished.extend(self.widener.check_bounds(value)),
                _ => self.widener.instruction(value),
            }
        }
        self.widener.builder.location = block.location;
        match &block.terminator {
            Terminator::Jump(edge) => self.send(index, edge, here.mask, &mut waiting),
            Terminator::Branch(condition, edges)
                if self.widener.gang.is_split_by(self.widener.shape(*condition).variation) =>
            {
                let only_guards = here.mask.only_guards && region.is_guard(*condition);
                let mut sides = [(&edges[0], true), (&edges[1], false)];
                // The lanes that leave are set aside first, so that the block's mask dies where the next is made.
                sides.sort_by_key(|(edge, _)| std::cmp::Reverse(region.order.stop(index, edge.target)));
                for (edge, holds) in sides {
                    let part = |part: usize| {
                        let lanes = self.widener.lanes(*condition, part);
                        let lanes = if holds { lanes } else { self.widener.builder.not(lanes) };
                        self.widener.builder.binary(Op::And, here.mask.parts[part], lanes)
                    };
                    let parts: Nodes = (0..here.mask.parts.len()).map(part).collect();
                    self.send(index, edge, Mask { parts, non_empty: false, only_guards }, &mut waiting);
                }
            }
            Terminator::Branch(condition, edges) => {
                let condition = self.widener.part(*condition, 0);
                let sides = edges.each_ref().map(|edge| {
                    let mut waiting = waiting.clone();
                    self.send(index, edge, here.mask.clone(), &mut waiting);
                    waiting
                });
                let open = self.widener.builder.branch(condition);
                return open.into_iter().zip(sides).for_each(|(edge, waiting)| self.route(edge, waiting));
            }
            Terminator::Return(_) | Terminator::Fail(_) | Terminator::Unreachable => (self.leave)(self.widener, index),
        }
        self.go_on(waiting);
    }

    /// Makes the lanes of `mask` wait at the target of an edge of the current block.
    fn send(&mut self, source: usize, edge: &Edge, mask: Mask, waiting: &mut Vec<Waiting>) {
        let region = self.widener.region;
        let (stop, params) = (region.order.stop(source, edge.target), &region.function[edge.target].params);
        let args = params.iter().zip(&edge.args).map(|(&param, &arg)| self.widener.argument(arg, param)).collect();
        let twice = region.function[region.order.steps[source].block]
            .terminator
            .successors()
            .filter(|&target| target == edge.target)
            .count()
            > 1;
        let arriving = Waiting { stop, mask, args };
        match waiting.binary_search_by_key(&stop, |entry| entry.stop) {
            Ok(at) => waiting[at].absorb(self.widener, params, arriving, twice),
            Err(at) => waiting.insert(at, arriving),
        }
    }

    fn go_on(&mut self, waiting: Vec<Waiting>) {
        let edge = self.widener.builder.jump();
        self.route(edge, waiting);
    }

    fn route(&mut self, edge: OpenEdge, waiting: Vec<Waiting>) {
        match waiting.first() {
            Some(first) => self.arrivals.entry(first.stop).or_default().push(Path { edge, waiting }),
            None => self.finished.push(edge),
        }
    }
}
