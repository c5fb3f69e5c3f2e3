//! Checks, which stop the tile if they fail in a lane that is on.
//!
//! Most compare an index that is affine in the lane with a length. Scalars then show that all lanes pass, and the lanes
//! themselves are looked at only where that is in doubt.

use lanewright_ir::{IntCondition, Op, Type, Value};

use super::Widener;
use crate::frame::Word;
use crate::graph::{Node, Nodes, OpenEdge};
use crate::vir::Ty;

/// A greater stride could carry a gang's last lane past 2^64.
const MOST_STRIDE: i64 = 1 << 32;

impl Widener<'_> {
    /// `failure` counts from 0.
    pub(super) fn check(&mut self, condition: Value, failure: usize) {
        if !self.region.is_guard(condition) {
            return self.check_lanes(condition, failure);
        }
        let mut doubts = Vec::new();
        self.leave_unless_sure(condition, &mut doubts);
        if !doubts.is_empty() {
            let sure = self.builder.jump();
            self.builder.join(&doubts, true);
            self.check_lanes(condition, failure);
            let passed = self.builder.jump();
            self.builder.join(&[sure, passed], false);
        }
    }

    fn check_lanes(&mut self, condition: Value, failure: usize) {
        let parts = 0..self.gang.size();
        let failing = |part: usize| {
            let holds = self.lanes(condition, part);
            let fails = self.builder.not(holds);
            self.builder.binary(Op::And, self.mask.parts[part], fails)
        };
        let failing: Nodes = parts.map(failing).collect();
        let builder = &mut *self.builder;
        let any = builder.any(&failing);
        let [fails, holds] = builder.branch(any);
        builder.join(&[fails], true);
        let (word, number) =
            (builder.frame(self.plan.frame.offset(Word::Failure)), builder.constant(Ty::I32, failure as i64 + 1));
        // A block with no way on returns.
        builder.store(word, number);
        builder.join(&[holds], false);
    }

    fn leave_unless_sure(&mut self, condition: Value, doubts: &mut Vec<OpenEdge>) {
        let data = &self.region.function[condition];
        match (data.op, &data.operands[..]) {
            (Op::And, &[a, b]) => [a, b].into_iter().for_each(|term| self.leave_unless_sure(term, doubts)),
            (Op::ICmp(relation @ (IntCondition::UnsignedLt | IntCondition::UnsignedLe)), &[index, length])
                if self.region.function[index].ty == Type::I64
                    && self.shape(length).is_uniform()
                    && let Some(stride @ 0..=MOST_STRIDE) = self.shape(index).exact_stride() =>
            {
                for truth in self.test_bases(relation, index, stride, length) {
                    let [holds, fails] = self.builder.branch(truth);
                    self.builder.join(&[holds], false);
                    doubts.push(fails);
                }
            }
            _ => {
                let lanes: Nodes =
                    (0..self.distinct_parts(self.shape(condition))).map(|part| self.lanes(condition, part)).collect();
                doubts.extend(self.builder.leave_unless_full(&lanes));
            }
        }
    }

    /// Truth values that together imply that a 64-bit index is below a length in every lane.
    fn test_bases(&mut self, relation: IntCondition, index: Value, stride: i64, length: Value) -> Nodes {
        let shape = self.shape(index);
        let is_one_length = self.distinct_parts(self.shape(length)) == 1;
        let (parts, vectors): (Vec<usize>, _) = match is_one_length {
            true => (self.leaders(shape).collect(), if shape.runs_on { self.gang.across } else { 1 }),
            false => ((0..self.gang.size()).collect(), 1),
        };
        let span = stride * i64::from(vectors * self.builder.target.lanes - 1);
        let test = |part: usize| -> Node {
            let (base, length) = (self.part(index, part), self.part(length, part));
            if span == 0 {
                return self.builder.compare(relation, base, length);
            }
            let least = self.builder.constant(Ty::I64, span);
            let at_least = self.builder.compute(Op::UMax, &[length, least]);
            let limit = self.builder.with_constant(Op::Sub, at_least, span);
            self.builder.compare(IntCondition::UnsignedLt, base, limit)
        };
        let mut truths: Nodes = parts.into_iter().map(test).collect();
        truths.retain(|truth| self.builder.graph.constant(*truth) != Some(1));
        truths
    }
}
