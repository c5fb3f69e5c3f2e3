//! Exchanges between the lanes of a sub-group, which is one vector or a run of a gang's vectors.

use std::ops::Range;

use lanewright_ir::{IntCondition, Op, Value};

use super::Widener;
use super::places::LaneValues;
use crate::graph::Node;
use crate::vir::{Element, Ty, Vop};

impl Widener<'_> {
    /// The parts that make up the sub-group of this one.
    fn sub_group(&self, part: usize) -> Range<usize> {
        let vectors = self.plan.tiling.sub_group_vectors as usize;
        part / vectors * vectors..(part / vectors + 1) * vectors
    }

    pub(super) fn ballot(&mut self, condition: Value, part: usize) -> Node {
        let nobody = self.builder.constant(Ty::I64, 0);
        self.sub_group(part).rev().fold(nobody, |later, part| {
            let holds = self.lanes(condition, part);
            let builder = &mut *self.builder;
            let votes = builder.binary(Op::And, holds, self.mask.parts[part]);
            let bits = builder.bits(votes);
            let (bits, lanes) = (builder.convert(Op::ZExt, Element::I64, bits), builder.target.lanes);
            let later = builder.with_constant(Op::Shl, later, lanes.into());
            builder.binary(Op::Or, later, bits)
        })
    }

    pub(super) fn shuffle(&mut self, shuffle: Value, part: usize) -> Node {
        let operands = &self.region.function[shuffle].operands;
        let (sources, lanes) = (self.lanes(operands[1], part), i64::from(self.builder.target.lanes));
        let nothing = self.builder.undef(Ty::Lanes(Element::I32));
        let moved = self.sub_group(part).zip(0..).fold(nothing, |earlier, (part, index)| {
            let offered = self.lanes(operands[0], part);
            let picked = self.builder.add(Vop::Permute, Ty::Lanes(Element::I32), &[offered, sources]);
            let is_here = self.builder.compare_constant(IntCondition::SignedGt, sources, index * lanes - 1);
            self.builder.select(is_here, picked, earlier)
        });
        if self.shape(shuffle).is_varying() { moved } else { self.builder.unsplat(moved) }
    }

    /// A part of a value as a uniform one, from its first active lane.
    pub(super) fn first_active(&mut self, value: Value, part: usize) -> Node {
        if self.shape(value).is_uniform() {
            return self.part(value, part);
        }
        let ty = self.region.function[value].ty;
        let (vector, mask, builder) = (self.lanes(value, part), self.mask.parts[part], &mut *self.builder);
        if builder.ty(vector) == Ty::Mask {
            let active = builder.binary(Op::And, vector, mask);
            return builder.any(&[active]);
        }
        // With no lane on, the last will do.
        let (bits, last) = (builder.bits(mask), 1 << (builder.target.lanes - 1));
        let bits = builder.with_constant(Op::Or, bits, last);
        let (lane, element) = (builder.add(Vop::TrailingZeros, Ty::I64, &[bits]), builder.ty(vector).element());
        let scalar = LaneValues::of_vector(builder, vector, self.plan.frame.scratch(0)).get(builder, lane);
        let spread = if ty.is_float() { builder.splat(scalar) } else { scalar };
        builder.bitcast(element, spread)
    }
}
