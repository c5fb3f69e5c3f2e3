//! Turns one work-item's instructions into a gang's.
//!
//! Every value becomes one node for each vector of the gang, called its *parts*. A part is a vector or a mask if the
//! value is varying, a vector with equal lanes if it is a uniform float, and otherwise a scalar: the base.

mod arithmetic;
mod atomics;
mod bounds;
mod checks;
mod exchanges;
mod loads;
mod packs;
mod places;
mod spans;
mod stores;
mod tables;
mod windows;

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use lanewright_ir::{MemoryOrder, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::divergence::Variation;
use super::regions::{Plan, Region};
use super::shapes::Shape;
use crate::graph::{Node, Nodes};
use crate::vir::{Builder, Element, Ty, Vop};

/// How many vectors are interleaved along the first two axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gang {
    pub across: u32,
    pub down: u32,
}

impl Gang {
    pub fn size(self) -> usize {
        (self.across * self.down) as usize
    }

    /// Whether something that varies so can differ within the gang.
    pub fn is_split_by(self, variation: Variation) -> bool {
        variation.contains(Variation::LANE)
            || (self.across > 1 && variation.contains(Variation::X))
            || (self.down > 1 && variation.contains(Variation::Y))
    }
}

/// The lanes that run the current block.
#[derive(Clone)]
pub struct Mask {
    pub parts: Nodes,
    /// Some lane of some part is known to be on.
    pub non_empty: bool,
    /// Only tests of ids, such as `id < n`, have switched lanes off. Those leave most gangs full.
    pub only_guards: bool,
}

pub struct Widener<'a> {
    pub builder: &'a mut Builder,
    pub plan: &'a Plan,
    pub region: &'a Region,
    pub gang: Gang,
    pub mask: Mask,
    values: SecondaryMap<Value, Nodes>,
    /// For a load of several elements, the parts of each.
    elements: FxHashMap<Value, SmallVec<[Nodes; 4]>>,
    /// The parts of the members of packs.
    packed: FxHashMap<Value, Nodes>,
}

/// What holds a part of a value.
pub fn part_type(ty: Type, shape: Shape) -> Ty {
    match ty {
        Type::Bool if shape.is_varying() => Ty::Mask,
        _ if shape.is_varying() || ty.is_float() => Ty::Lanes(Element::of(ty)),
        _ => Ty::Scalar(Element::of(ty)),
    }
}

impl<'a> Widener<'a> {
    pub fn new(builder: &'a mut Builder, plan: &'a Plan, region: &'a Region, gang: Gang) -> Self {
        let mask = Mask { parts: smallvec![builder.full_mask(); gang.size()], non_empty: true, only_guards: true };
        let values = SecondaryMap::with_capacity(region.function.values.len());
        Widener {
            builder,
            plan,
            region,
            gang,
            mask,
            values,
            elements: FxHashMap::default(),
            packed: FxHashMap::default(),
        }
    }

    pub fn full_mask(&mut self) -> Mask {
        Mask { parts: smallvec![self.builder.full_mask(); self.gang.size()], non_empty: true, only_guards: true }
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.region.shapes.of(value)
    }

    /// How many of a value's parts can differ.
    pub fn distinct_parts(&self, shape: Shape) -> usize {
        if self.gang.is_split_by(shape.variation) { self.gang.size() } else { 1 }
    }

    /// The parts of a value from which `parts_from` gives all.
    pub fn leaders(&self, shape: Shape) -> impl Iterator<Item = usize> + use<> {
        let is_split_down = self.gang.down > 1 && shape.variation.contains(Variation::Y);
        let (count, step) = match shape.runs_on {
            true => (if is_split_down { self.gang.down as usize } else { 1 }, self.gang.across as usize),
            false => (self.distinct_parts(shape), 1),
        };
        (0..count).map(move |index| index * step)
    }

    /// The parts whose values may be taken from this one's, or it from theirs. If any of them has a lane on, all must
    /// be right.
    pub fn peers(&self, shape: Shape, part: usize) -> Range<usize> {
        let count = self.gang.size() / self.leaders(shape).count();
        part / count * count..(part / count + 1) * count
    }

    pub fn parts_from(&mut self, leaders: &[Node], shape: Shape) -> Nodes {
        let across = if shape.runs_on { self.gang.across as usize } else { 1 };
        let step = shape.stride.unwrap_or(0).wrapping_mul(self.builder.target.lanes.into());
        let part =
            |part: usize| match (leaders[part / across % leaders.len()], step.wrapping_mul((part % across) as i64)) {
                (leader, 0) => leader,
                (leader, distance) => self.builder.with_constant(Op::Add, leader, distance),
            };
        (0..self.gang.size()).map(part).collect()
    }

    /// `parts` has one node for each vector, or one for all.
    pub fn define(&mut self, value: Value, parts: Nodes) {
        self.values[value] = if parts.len() == 1 { smallvec![parts[0]; self.gang.size()] } else { parts };
    }

    pub fn part(&mut self, value: Value, part: usize) -> Node {
        let data = &self.region.function[value];
        match data.op {
            Op::Const(bits) => self.builder.constant(part_type(data.ty, Shape::CONSTANT), bits as i64),
            Op::Undef => self.builder.constant(part_type(data.ty, Shape::CONSTANT), 0),
            _ => self.values[value][part],
        }
    }

    /// A part as a vector or a mask, whatever its shape.
    pub fn lanes(&mut self, value: Value, part: usize) -> Node {
        let (node, ty) = (self.part(value, part), self.region.function[value].ty);
        match self.shape(value).exact_stride() {
            Some(_) if ty == Type::Bool => self.builder.splat_truth(node),
            Some(stride) if !ty.is_float() => self.builder.ramp(node, stride),
            _ => node,
        }
    }

    /// All parts of a value, as it is passed to something of this shape.
    pub fn parts_as(&mut self, value: Value, shape: Shape) -> Nodes {
        let (data, size) = (&self.region.function[value], self.gang.size());
        let part = |part| match data.op {
            Op::Undef => self.builder.undef(part_type(data.ty, shape)),
            _ if shape.is_varying() => self.lanes(value, part),
            _ => self.part(value, part),
        };
        (0..size).map(part).collect()
    }

    pub fn instruction(&mut self, value: Value) {
        let data = &self.region.function[value];
        self.builder.location = data.location;
        if let Some(pack) = self.region.packs.of(value) {
            if pack.site == value {
                self.pack(pack);
            }
            return;
        }
        let parts = match data.op {
            Op::Load(_) => return self.load(value),
            Op::Store(_) => return self.store(value),
            Op::Atomic(..) | Op::CompareExchange(_) => return self.atomic(value),
            Op::Assert(failure) => return self.check(data.operands[0], failure.index()),
            Op::AssumeUniform => (0..self.gang.size()).map(|part| self.first_active(data.operands[0], part)).collect(),
            Op::Ballot => (0..self.gang.size()).map(|part| self.ballot(data.operands[0], part)).collect(),
            Op::Shuffle(_) => (0..self.gang.size()).map(|part| self.shuffle(value, part)).collect(),
            // A gang's lanes run in step already.
            Op::SubGroupBarrier => smallvec![self.builder.add(Vop::Fence { after_stores: false }, Ty::Void, &[])],
            Op::Extract(index) => self.elements[&data.operands[0]][index as usize].clone(),
            Op::Fence(ordering) => {
                let fence = Vop::Fence { after_stores: ordering.order == MemoryOrder::SequentiallyConsistent };
                smallvec![self.builder.add(fence, Ty::Void, &[])]
            }
            // The store reads an aggregate's operands, and the block's exit reads a barrier's.
            Op::Aggregate | Op::Call(_) => return,
            _ => (0..self.distinct_parts(self.shape(value))).map(|part| self.arithmetic(value, part)).collect(),
        };
        self.define(value, parts);
    }

    /// Whether any lane of these parts is on.
    fn is_active(&mut self, parts: Range<usize>) -> Node {
        if self.mask.non_empty && parts.len() == self.gang.size() {
            return self.builder.constant(Ty::I32, 1);
        }
        self.builder.any(&self.mask.parts[parts])
    }
}
