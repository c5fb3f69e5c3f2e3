//! Cuts a kernel at its barriers into regions, each of which runs for the whole group before the next starts.
//!
//! A region is a function of its own: all that a work-item can run from the entry, or from one barrier, until it
//! reaches another. Its parameters are the kernel's inputs and the values *carried* into it. In place of a barrier it
//! has a `Call` of the region that follows, with the values to carry, and then a `Return`.

mod carried;
mod extra_barriers;
mod extract;
mod packs;
mod slopes;
mod strides;
mod tables;

use cranelift_entity::{EntityRef, SecondaryMap};
use lanewright_ir::{Function, Op, Terminator, Type, Value};
pub use packs::{Pack, PackKind, Packs};
use rustc_hash::{FxHashMap, FxHashSet};
pub use tables::Table;

use super::divergence::Variation;
use super::order::Order;
use super::prepare::{Input, Prepared, is_narrow_address};
use super::shapes::{Shape, Shapes};
use super::tiling::Tiling;
use crate::Error;
use crate::frame::Frame;
use crate::overruns::Records;
use crate::vir::Target;

/// A kernel that is ready to be widened.
pub struct Plan {
    pub regions: Vec<Region>,
    pub inputs: Vec<Input>,
    pub carried: Vec<Carried>,
    /// Which work-items have not finished, if some may finish before a barrier.
    pub alive: Option<Carried>,
    pub frame: Frame,
    pub tiling: Tiling,
    pub target: Target,
    /// Present if the kernel has checks.
    pub records: Option<Records>,
}

pub struct Region {
    pub function: Function,
    pub order: Order,
    pub shapes: Shapes,
    /// For each parameter after the inputs, its index in `Plan::carried`.
    pub carried_in: Vec<usize>,
    pub exits: RegionExits,
    /// The loads that permutes can stand in for.
    pub tables: FxHashMap<Value, Table>,
    /// The loads whose lanes probably lie close together.
    pub gentle_loads: FxHashSet<Value>,
    pub packs: Packs,
    uses: SecondaryMap<Value, u32>,
}

#[derive(Default)]
pub struct RegionExits {
    pub next_regions: Vec<usize>,
    pub may_finish: bool,
    /// Nothing proves that all work-items take the same way out.
    pub may_diverge: bool,
}

/// A value that lives across a barrier, in the frame.
pub struct Carried {
    pub ty: Type,
    pub shape: Shape,
    pub offset: u32,
    /// How far apart the vectors' copies are: 0 if the group has only one.
    pub pitch: u32,
}

impl Plan {
    pub fn new(prepared: Prepared, tiling: Tiling, target: Target) -> Result<Plan, Error> {
        let Prepared { mut function, inputs, mut frame } = prepared;
        let input_shapes: Vec<Shape> = inputs.iter().map(|&input| input_shape(input, &tiling)).collect();
        extra_barriers::insert(&mut function, &input_shapes, target.lanes);
        let (pieces, carried_types) = extract::cut(function)?;
        let mut regions: Vec<Region> =
            pieces.into_iter().map(|(function, carried_in)| Region::new(function, &inputs, carried_in)).collect();
        let shapes = find_shapes(&mut regions, &input_shapes, carried_types.len(), target.lanes);

        let mut carry = |ty: Type, shape: Shape| -> Result<Carried, Error> {
            let vector_bytes = (target.lanes * ty.bytes().max(4)).max(16);
            let pitch = if shape.is_varying() { vector_bytes } else { 8 * u32::from(!shape.variation.is_empty()) };
            let bytes = u64::from(tiling.vectors_per_group()) * u64::from(pitch);
            Ok(Carried { ty, shape, pitch, offset: frame.reserve(bytes.max(8), pitch.max(8))? })
        };
        let carried =
            carried_types.into_iter().zip(shapes).map(|(ty, shape)| carry(ty, shape.unwrap_or(Shape::CONSTANT)));
        let carried = carried.collect::<Result<_, _>>()?;
        for region in &mut regions {
            region.find_exits();
            region.tables = tables::find(region, &inputs, target);
            // With narrower vectors and dearer masks, the test costs what a gather does.
            if target.native_masks {
                region.gentle_loads = slopes::find_gentle_loads(region);
            }
            region.packs = Packs::find(region);
        }
        let loses_lanes = |region: &Region| region.exits.may_diverge && region.exits.may_finish;
        let alive = regions.iter().any(loses_lanes).then(|| carry(Type::Bool, Shape::varying(None))).transpose()?;
        Ok(Plan { regions, inputs, carried, alive, frame, tiling, target, records: None })
    }
}

fn input_shape(input: Input, tiling: &Tiling) -> Shape {
    let stride = Some(i64::from(tiling.lanes > 1));
    match input {
        Input::Position(0) => {
            Shape { variation: Variation::X, stride, zeros: tiling.lanes.ilog2(), runs_on: tiling.lanes > 1 }
        }
        Input::Position(axis) if tiling.fixed_extent(axis) != Some(1) => Shape::uniform(Variation::axis(axis)),
        Input::Lane => Shape { stride, zeros: 32, runs_on: false, ..Shape::CONSTANT },
        Input::Vector => Shape::uniform(Variation::AXES),
        Input::Position(_) | Input::Word { .. } | Input::Storage { .. } => Shape::CONSTANT,
    }
}

/// Analyzes each region, again whenever the shape of a value that is carried into it rises. Gives those shapes.
fn find_shapes(regions: &mut [Region], inputs: &[Shape], carried_count: usize, lanes: u32) -> Vec<Option<Shape>> {
    let mut carried: Vec<Option<Shape>> = vec![None; carried_count];
    let mut analyzed_with: Vec<Option<Vec<Shape>>> = vec![None; regions.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for index in 0..regions.len() {
            let carried_in = regions[index].carried_in.iter().map(|&id| carried[id].unwrap_or(Shape::CONSTANT));
            let params: Vec<Shape> = inputs.iter().copied().chain(carried_in).collect();
            if analyzed_with[index].as_ref() == Some(&params) {
                continue;
            }
            regions[index].shapes = Shapes::new(&regions[index].function, &regions[index].order, &params, lanes);
            (analyzed_with[index], changed) = (Some(params), true);
            let region = &regions[index];
            for (next, args) in (0..region.order.steps.len()).filter_map(|index| region.barrier(index)) {
                for (&id, shape) in regions[next].carried_in.iter().zip(args.iter().map(|&arg| region.shapes.of(arg))) {
                    // No vector may stand for its neighbours: if its lanes have all finished, it stores nothing.
                    let apart = if shape.variation.is_empty() { Variation::empty() } else { Variation::AXES };
                    carried[id] = Some(carried[id].unwrap_or(shape).join(shape, apart));
                }
            }
        }
    }
    carried
}

impl Region {
    fn new(mut function: Function, inputs: &[Input], carried_in: Vec<usize>) -> Region {
        localize_operands(&mut function);
        strides::reduce(&mut function, inputs);
        lanewright_opt::remove_dead_code(&mut function);
        let order = Order::new(&mut function);
        let uses = lanewright_opt::analysis::use_counts(&function, &lanewright_ir::Cfg::new(&function));
        let (exits, tables, gentle_loads, packs) = Default::default();
        Region {
            shapes: Shapes::unknown(&order),
            uses,
            function,
            order,
            carried_in,
            exits,
            tables,
            gentle_loads,
            packs,
        }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.uses[value] > 0
    }

    /// Whether a condition only compares ids with each other and with uniform values.
    pub fn is_guard(&self, condition: Value) -> bool {
        const MOST_TERMS: usize = 32;
        let mut pending = vec![condition];
        for _ in 0..MOST_TERMS {
            let Some(term) = pending.pop() else { return true };
            let data = &self.function[term];
            match data.op {
                _ if !self.shapes.of(term).is_varying() => {}
                Op::ICmp(_) if data.operands.iter().all(|&operand| !self.shapes.of(operand).is_varying()) => {}
                Op::And | Op::Or | Op::Xor | Op::Select => pending.extend_from_slice(&data.operands),
                _ => return false,
            }
        }
        false
    }

    /// Whether lanes leave a loop at times that depend on more than their ids.
    pub fn trips_depend_on_data(&self, header: usize) -> bool {
        let steps = &self.order.steps[header..self.order.steps[header].loop_end.unwrap_or(header)];
        let on_data = |terminator: &Terminator| {
            terminator
                .operand()
                .is_some_and(|condition| self.shapes.of(condition).is_varying() && !self.is_guard(condition))
        };
        self.shapes.divergence.loops[header].contains(Variation::LANE)
            && steps.iter().any(|step| on_data(&self.function[step.block].terminator))
    }

    /// The test of a loop that has one way round and one way out, at the end of its trip.
    pub fn closing_test(&self, header: usize) -> Option<Value> {
        let (end, exit) = (self.order.steps[header].loop_end?, self.order.exit(header)?);
        let ends_trip = |terminator: &&Terminator| {
            terminator.successors().any(|target| [header, exit].contains(&self.order.index(target)))
        };
        let mut ends =
            self.order.steps[header..end].iter().map(|step| &self.function[step.block].terminator).filter(ends_trip);
        let (Terminator::Branch(condition, edges), None) = (ends.next()?, ends.next()) else { return None };
        let [a, b] = edges.each_ref().map(|edge| self.order.index(edge.target));
        (a.min(b) == header && a.max(b) == exit).then_some(*condition)
    }

    /// If the block at `index` ends at a barrier: the region that follows, and what is carried into it.
    pub fn barrier(&self, index: usize) -> Option<(usize, &[Value])> {
        let last = &self.function[*self.function[self.order.steps[index].block].instructions.last()?];
        if let Op::Call(next) = last.op { Some((next.index(), &last.operands)) } else { None }
    }

    fn find_exits(&mut self) {
        let convergent = self.shapes.divergence.convergent_blocks(&self.function, &self.order);
        let mut exits = RegionExits::default();
        for (index, step) in self.order.steps.iter().enumerate() {
            if let Some((next, _)) = self.barrier(index) {
                exits.next_regions.push(next);
                exits.may_diverge |= !convergent[index];
            } else {
                exits.may_finish |=
                    matches!(self.function[step.block].terminator, Terminator::Return(_) | Terminator::Fail(_));
            }
        }
        exits.next_regions.sort_unstable();
        exits.next_regions.dedup();
        self.exits = exits;
    }
}

/// Gives each access its own copy of its narrow address and of the aggregate that it stores. Those are parts of the
/// access rather than values, and must not be carried across a barrier or out of a loop.
fn localize_operands(function: &mut Function) {
    for block in function.blocks.keys() {
        for value in std::mem::take(&mut function[block].instructions) {
            for index in 0..function[value].operands.len() {
                let operand = function[value].operands[index];
                if function[operand].op == Op::Aggregate || is_narrow_address(function, operand) {
                    let copy = function.values.push(function[operand].clone());
                    function[block].instructions.push(copy);
                    function[value].operands[index] = copy;
                }
            }
            function[block].instructions.push(value);
        }
    }
}
