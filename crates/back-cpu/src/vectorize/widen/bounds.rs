//! Checks of bounds. Where the lanes' indices are evenly spaced, one scalar comparison passes a whole row of vectors.

use lanewright_ir::{IntCondition, Op, Value};

use super::Widener;
use crate::graph::{Node, Nodes, OpenEdge};
use crate::overruns::Records;
use crate::vir::{Builder, Element, Ty};

/// Larger strides get the general test, so that no sum here can wrap.
const LARGEST_STRIDE: u64 = 1 << 16;

impl Widener<'_> {
    /// Gives the edge by which the gang leaves once a failure has been recorded, unless the code returns then.
    pub fn check_bounds(&mut self, check: Value) -> Option<OpenEdge> {
        let data = &self.region.function[check];
        let &[site, index, count, x, y, z] = &data.operands[..] else { unreachable!("a check has six operands") };
        self.builder.location = data.location;
        let (is_clear, size) = (self.pass_by_scalars(index, count), self.gang.size());
        let outside = |part: usize| {
            let (indices, count) = (self.lanes(index, part), self.lanes(count, part));
            let is_past = self.builder.compare(IntCondition::UnsignedGe, indices, count);
            self.builder.binary(Op::And, self.mask.parts[part], is_past)
        };
        let outside: Nodes = (0..size).map(outside).collect();
        let any = self.builder.any(&outside);
        let [failed, passed] = self.builder.branch(any);

        self.builder.join(&[failed], true);
        let records = self.plan.records.expect("a kernel with checks has room for their records");
        let site = self.region.function.as_constant(site).expect("a site's number is a constant") as u32;
        for (part, &lanes) in outside.iter().enumerate() {
            let vectors = [index, x, y, z].map(|value| self.lanes(value, part));
            record(self.builder, records, site, lanes, vectors);
        }
        let exit = (!records.ends_launch).then(|| self.builder.jump());
        self.builder.join(&Vec::from_iter(is_clear.into_iter().chain([passed])), false);
        exit
    }

    /// Gives the edge that is taken if every lane, on or off, is within bounds, and goes on where one may not be.
    fn pass_by_scalars(&mut self, index: Value, count: Value) -> Option<OpenEdge> {
        // A count that was computed in a loop varies after it, if lanes leave at different times.
        let shape = self.shape(count).is_uniform().then(|| self.shape(index))?;
        let stride = shape.exact_stride().filter(|stride| stride.unsigned_abs() <= LARGEST_STRIDE)?;
        let across = if shape.runs_on { self.gang.across } else { 1 };
        let (span, count) = (stride * i64::from(self.builder.target.lanes * across - 1), self.part(count, 0));
        let mut room = count;
        if span != 0 {
            let least = self.builder.constant(self.builder.ty(count), span.abs());
            let at_least = self.builder.compute(Op::UMax, &[count, least]);
            room = self.builder.with_constant(Op::Sub, at_least, span.abs());
        }
        let mut doubts = Vec::new();
        for part in self.leaders(shape) {
            let first = self.part(index, part);
            let least = self.builder.with_constant(Op::Add, first, span.min(0));
            let is_within = self.builder.compare(IntCondition::UnsignedLt, least, room);
            let [within, doubt] = self.builder.branch(is_within);
            doubts.push(doubt);
            self.builder.join(&[within], false);
        }
        let clear = self.builder.jump();
        self.builder.join(&doubts, true);
        Some(clear)
    }
}

/// Counts the lanes, and keeps their indices and ids if they are the site's first.
fn record(builder: &mut Builder, records: Records, site: u32, lanes: Node, vectors: [Node; 4]) {
    let (stopped, yes) = (builder.frame(records.stopped()), builder.constant(Ty::I32, 1));
    builder.store(stopped, yes);
    let (place, bits) = (builder.frame(records.count(site)), builder.bits(lanes));
    let before = builder.load(Ty::I64, place);
    let more = builder.compute(Op::CountOnes, &[bits]);
    let more = builder.convert(Op::ZExt, Element::I64, more);
    let after = builder.binary(Op::Add, before, more);
    builder.store(place, after);
    let is_first = builder.compare_constant(IntCondition::Eq, before, 0);
    builder.when(is_first, |builder| {
        let place = builder.frame(records.lanes(site));
        builder.store(place, bits);
        for (vector, which) in vectors.into_iter().zip(0..) {
            let place = builder.frame(records.vector(site, which));
            builder.store_vector(place, vector);
        }
    });
}
