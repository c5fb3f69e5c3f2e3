//! The code around the regions: the loops over a tile's gangs, what is carried across barriers, and which region is
//! next.
//!
//! ```text
//! region 0: for each gang { ...; store carried values; next = 1 }; goto next
//! region 1: for each gang { load carried values; ... }; return
//! ```

use lanewright_ir::{IntCondition, KernelFailure, Module, Op, Terminator, Type};
use smallvec::smallvec;

use super::axes::LaneAxis;
use super::linearize::linearize;
use super::prepare::Input;
use super::regions::{Carried, Plan, Region};
use super::widen::{Gang, Mask, Widener, part_type};
use super::{Interface, cost, interleaving};
use crate::frame::Word;
use crate::graph::{Node, Nodes, OpenEdge};
use crate::vir::{Builder, Element, Program, Ty, Vop};

/// `failures` are those of the kernel's checks.
pub fn schedule(
    module: &Module,
    plan: Plan,
    axis: LaneAxis,
    most_vectors: Option<u32>,
    mut failures: Vec<KernelFailure>,
) -> (Program, Interface) {
    let mut builder = Builder::new(plan.target);
    let (mut starts, mut transfers) = (vec![builder.current()], Vec::new());
    let gangs: Vec<Gang> = interleaving::choose_gangs(&plan, most_vectors);
    for (index, (region, &gang)) in plan.regions.iter().zip(&gangs).enumerate() {
        if index > 0 {
            starts.push(builder.isolated_block());
        }
        let scheduler = Scheduler { module, plan: &plan, region, gang, is_first: index == 0 };
        scheduler.run_tile(&mut builder, &mut failures);
        scheduler.go_to_next(&mut builder, &mut transfers);
    }
    transfers.into_iter().for_each(|(edge, region)| builder.connect(edge, starts[region], &[]));

    let gang_lanes = gangs[0].across * plan.target.lanes;
    let gangs: Vec<String> = gangs.iter().map(|gang| format!("{}x{}", gang.across, gang.down)).collect();
    let tile = if plan.tiling.group.is_some() { "a work-group" } else { "a tile" };
    let summary = format!(
        "lanes: {} along {}; one call runs {tile}; vectors in each region's gang: {}",
        plan.target.lanes,
        ["x", "y", "z"][axis.0],
        gangs.join(", ")
    );
    let mut tiling = plan.tiling;
    (tiling.blocked, tiling.gang_lanes) = (plan.regions.iter().any(cost::prefers_blocks), gang_lanes);
    (
        builder.finish(),
        Interface {
            frame: plan.frame,
            axis,
            tiling,
            failures,
            summary,
            checks: None,
            observations: Default::default(),
        },
    )
}

struct Scheduler<'a> {
    module: &'a Module,
    plan: &'a Plan,
    region: &'a Region,
    gang: Gang,
    is_first: bool,
}

/// Where each vector of the current gang is.
struct Vectors {
    /// The position of its first lane on each axis.
    positions: [Nodes; 3],
    /// Its number in the work-group, as an `I64`.
    numbers: Nodes,
}

impl<'a> Scheduler<'a> {
    fn word(&self, builder: &mut Builder, word: Word, ty: Ty) -> Node {
        builder.add(Vop::Word(self.plan.frame.offset(word)), ty, &[])
    }

    fn set_word(&self, builder: &mut Builder, word: Word, value: usize) {
        let (address, value) = (builder.frame(self.plan.frame.offset(word)), builder.constant(Ty::I32, value as i64));
        builder.store(address, value);
    }

    fn next_region(&self, builder: &mut Builder) -> Node {
        let address = builder.frame(self.plan.frame.offset(Word::NextRegion));
        builder.load(Ty::I32, address)
    }

    /// Whether the work-items have to say where the group goes on. Region 0 is never next, so 0 stands for none.
    fn next_is_open(&self) -> bool {
        self.region.exits.next_regions.len() + usize::from(self.region.exits.may_finish) > 1
    }

    fn run_tile(&self, builder: &mut Builder, failures: &mut Vec<KernelFailure>) {
        // What the whole group shares is read first, because the first gang may overwrite it.
        let zero = builder.constant(Ty::I64, 0);
        let carried = self.region.carried_in.iter().map(|&id| &self.plan.carried[id]);
        let shared: Vec<Option<Node>> =
            carried.map(|carried| (carried.pitch == 0).then(|| load_carried(builder, carried, zero))).collect();
        if self.next_is_open() {
            self.set_word(builder, Word::NextRegion, 0);
        }
        if let Some(records) = self.plan.records.filter(|_| self.is_first) {
            let (stopped, no) = (builder.frame(records.stopped()), builder.constant(Ty::I32, 0));
            builder.store(stopped, no);
        }
        self.each_step(builder, 2, 1, |builder, z| {
            self.each_step(builder, 1, self.gang.down, |builder, y| {
                self.each_step(builder, 0, self.gang.across * self.plan.target.lanes, |builder, x| {
                    let vectors = self.vectors(builder, [x, y, z]);
                    self.run_gang(builder, &vectors, &shared, failures);
                });
            });
        });
    }

    fn extent(&self, builder: &mut Builder, axis: usize, ty: Ty) -> Node {
        match self.plan.tiling.fixed_extent(axis) {
            Some(extent) => builder.constant(ty, extent.into()),
            None => self.word(builder, Word::Extent(axis), ty),
        }
    }

    fn each_step(&self, builder: &mut Builder, axis: usize, step: u32, body: impl FnOnce(&mut Builder, Node)) {
        let start = builder.constant(Ty::I64, 0);
        if self.plan.tiling.fixed_extent(axis).is_some_and(|extent| extent <= step) {
            return body(builder, start);
        }
        builder.repeat(&[start], |builder, position| {
            body(builder, position[0]);
            let (next, extent) =
                (builder.with_constant(Op::Add, position[0], step.into()), self.extent(builder, axis, Ty::I64));
            (smallvec![next], builder.compare(IntCondition::SignedLt, next, extent))
        });
    }

    fn vectors(&self, builder: &mut Builder, [x, y, z]: [Node; 3]) -> Vectors {
        let (tiling, lanes) = (&self.plan.tiling, self.plan.target.lanes);
        let (per_row, rows) = (tiling.vectors_per_row(), tiling.fixed_extent(1).unwrap_or(0));
        let (in_row, layer) =
            (builder.with_constant(Op::LShr, x, lanes.ilog2().into()), builder.with_constant(Op::Mul, z, rows.into()));
        let row = builder.binary(Op::Add, layer, y);
        let row_start = builder.with_constant(Op::Mul, row, per_row.into());
        let first_number = builder.binary(Op::Add, row_start, in_row);
        let mut vectors = Vectors { positions: Default::default(), numbers: Nodes::new() };
        for part in 0..self.gang.size() as u32 {
            let (across, down) = (part % self.gang.across, part / self.gang.across);
            vectors.positions[0].push(builder.with_constant(Op::Add, x, (across * lanes).into()));
            vectors.positions[1].push(builder.with_constant(Op::Add, y, down.into()));
            vectors.positions[2].push(z);
            // With no barrier, only one gang's private variables live at a time.
            vectors.numbers.push(match self.plan.regions.len() {
                1 => builder.constant(Ty::I64, part.into()),
                _ => builder.with_constant(Op::Add, first_number, (down * per_row + across).into()),
            });
        }
        vectors
    }

    fn run_gang(
        &self,
        builder: &mut Builder,
        vectors: &Vectors,
        shared: &[Option<Node>],
        failures: &mut Vec<KernelFailure>,
    ) {
        let mask = self.entry_mask(builder, vectors);
        let mut widener = Widener::new(builder, self.plan, self.region, self.gang);
        let (inputs, carried) = self.region.function.params().split_at(self.plan.inputs.len());
        for (&param, &input) in inputs.iter().zip(&self.plan.inputs) {
            let parts = self.input(widener.builder, input, self.region.function[param].ty, vectors);
            widener.define(param, parts);
        }
        for ((&param, &id), &shared) in carried.iter().zip(&self.region.carried_in).zip(shared) {
            let carried = &self.plan.carried[id];
            let numbers = vectors.numbers[..widener.distinct_parts(carried.shape)].iter();
            let parts = numbers
                .map(|&number| shared.unwrap_or_else(|| load_carried(widener.builder, carried, number)))
                .collect();
            widener.define(param, parts);
        }
        linearize(&mut widener, mask, &mut |widener, index| self.leave(widener, index, vectors, failures));
    }

    fn input(&self, builder: &mut Builder, input: Input, ty: Type, vectors: &Vectors) -> Nodes {
        match input {
            Input::Position(axis) => vectors.positions[axis].clone(),
            Input::Lane => smallvec![builder.constant(Ty::I32, 0)],
            Input::Vector => {
                vectors.numbers.iter().map(|&number| builder.convert(Op::Trunc, Element::I32, number)).collect()
            }
            Input::Storage { offset, .. } => smallvec![builder.frame(offset)],
            Input::Word { word, .. } => {
                let element = Element::of(ty);
                let bits = self.word(builder, word, Ty::Scalar(element.integer()));
                let spread = if ty.is_float() { builder.splat(bits) } else { bits };
                smallvec![builder.bitcast(element, spread)]
            }
        }
    }

    /// The lanes that have a work-item which has not finished. They count as finished until they reach a barrier.
    fn entry_mask(&self, builder: &mut Builder, vectors: &Vectors) -> Mask {
        let has_tail = self.plan.tiling.has_tail(self.gang.across * self.plan.target.lanes);
        let alive = self.plan.alive.as_ref();
        let part = |part: usize| {
            let (number, first) = (vectors.numbers[part], vectors.positions[0][part]);
            let mask = match alive.filter(|_| !self.is_first) {
                Some(alive) => load_carried(builder, alive, number),
                None if has_tail => {
                    let (first, extent) =
                        (builder.convert(Op::Trunc, Element::I32, first), self.extent(builder, 0, Ty::I32));
                    let (positions, extent) = (builder.ramp(first, 1), builder.splat(extent));
                    builder.compare(IntCondition::SignedLt, positions, extent)
                }
                None => builder.full_mask(),
            };
            if let Some(alive) = alive {
                let none = builder.constant(Ty::Mask, 0);
                store_carried(builder, alive, number, none);
            }
            mask
        };
        Mask {
            parts: (0..self.gang.size()).map(part).collect(),
            non_empty: alive.is_none() || self.is_first,
            only_guards: true,
        }
    }

    /// The end of a block that has no successor in its region.
    fn leave(&self, widener: &mut Widener<'_>, index: usize, vectors: &Vectors, failures: &mut Vec<KernelFailure>) {
        let function = &self.region.function;
        let block = &function[self.region.order.steps[index].block];
        let mut fail = |builder: &mut Builder, message: &str| {
            failures
                .push(KernelFailure { message: message.to_owned(), location: self.module.describe(block.location) });
            self.set_word(builder, Word::Failure, failures.len());
        };
        if let Terminator::Fail(message) = &block.terminator {
            fail(widener.builder, message);
        }
        let Some((next, args)) = self.region.barrier(index) else { return };
        if self.region.exits.may_diverge && self.region.exits.next_regions.len() > 1 {
            let builder = &mut *widener.builder;
            let earlier = self.next_region(builder);
            let [arrived, elsewhere] =
                [0, next as i64].map(|region| builder.compare_constant(IntCondition::Ne, earlier, region));
            let conflict = builder.binary(Op::And, arrived, elsewhere);
            builder.when(conflict, |builder| fail(builder, "the work-items of a group reached different barriers"));
        }
        if self.next_is_open() {
            self.set_word(widener.builder, Word::NextRegion, next);
        }
        let carried_in = &function.params()[self.plan.inputs.len()..];
        for (&arg, &id) in args.iter().zip(&self.plan.regions[next].carried_in) {
            let unchanged =
                carried_in.iter().zip(&self.region.carried_in).any(|(&param, &own)| (param, own) == (arg, id));
            if unchanged || function[arg].op == Op::Undef {
                continue;
            }
            let carried = &self.plan.carried[id];
            let count = if carried.pitch == 0 { 1 } else { self.gang.size() };
            for (&part, &number) in widener.parts_as(arg, carried.shape).iter().zip(&vectors.numbers).take(count) {
                store_carried(widener.builder, carried, number, part);
            }
        }
        for (alive, (&mask, &number)) in
            self.plan.alive.iter().cycle().zip(widener.mask.parts.iter().zip(&vectors.numbers))
        {
            store_carried(widener.builder, alive, number, mask);
        }
    }

    /// Adds the edges to the regions that may follow. If none does, the program returns.
    fn go_to_next(&self, builder: &mut Builder, transfers: &mut Vec<(OpenEdge, usize)>) {
        let next_regions = &self.region.exits.next_regions;
        if let Some(records) = self.plan.records.filter(|_| !next_regions.is_empty()) {
            let place = builder.frame(records.stopped());
            let stopped = builder.load(Ty::I32, place);
            let has_stopped = builder.compare_constant(IntCondition::Ne, stopped, 0);
            let [ends, goes_on] = builder.branch(has_stopped);
            builder.join(&[ends], true);
            builder.join(&[goes_on], false);
        }
        if !self.next_is_open() {
            return transfers.extend(next_regions.first().map(|&only| (builder.jump(), only)));
        }
        let mut next = self.next_region(builder);
        if self.region.exits.may_diverge && next_regions.len() > 1 {
            // After a conflict, some work-items would go on with values that they never stored.
            let (address, none) = (builder.frame(self.plan.frame.offset(Word::Failure)), builder.constant(Ty::I32, 0));
            let failure = builder.load(Ty::I32, address);
            let is_sound = builder.compare(IntCondition::Eq, failure, none);
            next = builder.select(is_sound, next, none);
        }
        for &region in next_regions {
            let chosen = builder.compare_constant(IntCondition::Eq, next, region as i64);
            let [taken, other] = builder.branch(chosen);
            transfers.push((taken, region));
            builder.join(&[other], false);
        }
    }
}

fn carried_address(builder: &mut Builder, carried: &Carried, vector: Node) -> Node {
    let (start, step) = (builder.frame(carried.offset), builder.with_constant(Op::Mul, vector, carried.pitch.into()));
    builder.binary(Op::Add, start, step)
}

fn load_carried(builder: &mut Builder, carried: &Carried, vector: Node) -> Node {
    let address = carried_address(builder, carried, vector);
    match part_type(carried.ty, carried.shape) {
        Ty::Mask => {
            let flags = builder.load_vector(Element::I32, address);
            let zero = builder.constant(Ty::Lanes(Element::I32), 0);
            builder.compare(IntCondition::SignedLt, flags, zero)
        }
        Ty::Lanes(element) if carried.shape.is_varying() => builder.load_vector(element, address),
        ty => builder.load(ty, address),
    }
}

fn store_carried(builder: &mut Builder, carried: &Carried, vector: Node, part: Node) {
    let address = carried_address(builder, carried, vector);
    if builder.ty(part) == Ty::Mask {
        let [on, off] = [-1, 0].map(|bits| builder.constant(Ty::Lanes(Element::I32), bits));
        let flags = builder.select(part, on, off);
        builder.store_vector(address, flags);
    } else if carried.shape.is_varying() {
        builder.store_vector(address, part);
    } else {
        builder.store(address, part);
    }
}
