//! Atomics. They run lane by lane, with two savings.
//!
//! One thread owns a work-group, so on local memory they are plain loads and stores. And when all lanes name one
//! address, their operands are combined first, so that there is one locked instruction for the vector.

use lanewright_ir::{Access, AtomicKind, IntCondition, MemoryOrder, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::Widener;
use super::places::{LaneResults, LaneValues, Places};
use crate::graph::{Node, Nodes};
use crate::vir::{Builder, Ty, Vop};

#[derive(Clone, Copy)]
struct Update {
    /// `None` for a compare-exchange.
    kind: Option<AtomicKind>,
    relaxed: bool,
    owned: bool,
}

impl Widener<'_> {
    pub(super) fn atomic(&mut self, value: Value) {
        let data = &self.region.function[value];
        let (kind, ordering) = match data.op {
            Op::Atomic(kind, ordering) => (Some(kind), ordering),
            Op::CompareExchange(ordering) => (None, ordering),
            _ => return,
        };
        let row = self.row(data.operands[0], data.ty, Access::aligned(data.ty.bytes()));
        let update = Update { kind, relaxed: ordering.order == MemoryOrder::Relaxed, owned: row.owned };
        let results = self.region.is_used(value).then(|| LaneValues::results(row.element, row.frame.scratch(3)));
        let mut parts = Nodes::new();
        for (part, places) in self.places(data.operands[0], self.gang.size()).into_iter().enumerate() {
            let operands: SmallVec<[LaneValues; 2]> = (1..)
                .zip(&data.operands[1..])
                .map(|(scratch, &operand)| self.lane_values(operand, part, scratch))
                .collect();
            let (builder, mask) = (&mut *self.builder, self.mask.parts[part]);
            parts.push(match (places, kind.and_then(combining)) {
                (Places::Strided { first, .. }, _) if builder.target.lanes == 1 => {
                    let lane = builder.constant(Ty::I64, 0);
                    update.run(builder, first, &operands, lane)
                }
                (Places::Strided { first, stride: 0 }, Some(combine)) => {
                    let nothing = builder.constant(Ty::Scalar(row.element), identity(combine, row.bytes));
                    update.run_combined(builder, (first, mask), (combine, nothing), operands[0], results)
                }
                _ => {
                    let addresses = places.by_lane(builder, row.frame);
                    builder.each_lane(mask, &[], |builder, lane, _| {
                        let address = addresses.get(builder, lane);
                        let old = update.run(builder, address, &operands, lane);
                        results.into_iter().for_each(|results| results.set(builder, lane, old));
                        Nodes::new()
                    });
                    results.map_or(mask, |results| results.vector(builder))
                }
            });
        }
        self.define(value, parts);
    }

    fn lane_values(&mut self, value: Value, part: usize, scratch: u32) -> LaneValues {
        let node = self.part(value, part);
        match self.shape(value).exact_stride() {
            Some(stride) => LaneValues::Affine { base: node, stride },
            None => LaneValues::of_vector(self.builder, node, self.plan.frame.scratch(scratch)),
        }
    }
}

/// How two operands become one that has the effect of both.
fn combining(kind: AtomicKind) -> Option<Op> {
    kind.operation().map(|op| if op == Op::Sub { Op::Add } else { op })
}

fn identity(op: Op, bytes: u32) -> i64 {
    let lowest = -1i64 << (8 * bytes - 1);
    match op {
        Op::And | Op::UMin => -1,
        Op::SMin => !lowest,
        Op::SMax => lowest,
        _ => 0,
    }
}

impl Update {
    /// One lane's atomic. Gives the old value.
    fn run(self, builder: &mut Builder, address: Node, operands: &[LaneValues], lane: Node) -> Node {
        let operands: Nodes = operands.iter().map(|operand| operand.get(builder, lane)).collect();
        let (ty, operand) = (builder.ty(operands[0]), operands[0]);
        let updated = |builder: &mut Builder, old: Node| match self.kind {
            Some(kind) => kind.operation().map_or(operand, |op| builder.compute(op, &[old, operand])),
            None => {
                let expected = builder.compare(IntCondition::Eq, old, operand);
                builder.select(expected, operands[1], old)
            }
        };
        match self.kind {
            _ if self.owned => {
                let old = builder.load(ty, address);
                let new = updated(builder, old);
                builder.store(address, new);
                old
            }
            None => builder.add(Vop::CompareExchange, ty, &[address, operand, operands[1]]),
            Some(kind @ (AtomicKind::Add | AtomicKind::Exchange)) => {
                builder.add(Vop::Atomic(kind), ty, &[address, operand])
            }
            Some(AtomicKind::Sub) => {
                let negated = builder.negate(operand);
                builder.add(Vop::Atomic(AtomicKind::Add), ty, &[address, negated])
            }
            Some(_) => self.retry_until_exchanged(builder, address, ty, updated),
        }
    }

    fn retry_until_exchanged(
        self,
        builder: &mut Builder,
        address: Node,
        ty: Ty,
        updated: impl Fn(&mut Builder, Node) -> Node,
    ) -> Node {
        // Gives what memory held, which is `seen` if the attempt succeeded.
        let attempt = |builder: &mut Builder, seen: Node| {
            let new = updated(builder, seen);
            // A relaxed update that changes nothing is just the load.
            let needed =
                if self.relaxed { builder.compare(IntCondition::Ne, new, seen) } else { builder.constant(Ty::I32, 1) };
            let exchange =
                |builder: &mut Builder| smallvec![builder.add(Vop::CompareExchange, ty, &[address, seen, new])];
            builder.choose(needed, false, exchange, |_| smallvec![seen])[0]
        };
        let seen = builder.load(ty, address);
        let found = attempt(builder, seen);
        let succeeded = builder.compare(IntCondition::Eq, found, seen);
        let retry = |builder: &mut Builder| {
            builder.repeat(&[found], |builder, seen| {
                let found = attempt(builder, seen[0]);
                (smallvec![found], builder.compare(IntCondition::Ne, found, seen[0]))
            })
        };
        builder.choose(succeeded, true, |_| smallvec![found], retry)[0]
    }

    /// One atomic for all lanes of `mask`. Each lane's result is as if the lanes had gone in order.
    fn run_combined(
        self,
        builder: &mut Builder,
        (address, mask): (Node, Node),
        (combine, nothing): (Op, Node),
        operands: LaneValues,
        results: Option<LaneResults>,
    ) -> Node {
        let total = match (operands, results) {
            (LaneValues::Affine { base, stride: 0 }, None) if combine == Op::Add && builder.ty(base) == Ty::I32 => {
                let bits = builder.bits(mask);
                let count = builder.compute(Op::CountOnes, &[bits]);
                builder.binary(Op::Mul, count, base)
            }
            _ => builder.each_lane(mask, &[nothing], |builder, lane, before| {
                results.into_iter().for_each(|results| results.set(builder, lane, before[0]));
                let operand = operands.get(builder, lane);
                smallvec![builder.compute(combine, &[before[0], operand])]
            })[0],
        };
        let (any, lane) = (builder.any(&[mask]), builder.constant(Ty::I64, 0));
        let update = |builder: &mut Builder| {
            smallvec![self.run(builder, address, &[LaneValues::Affine { base: total, stride: 0 }], lane)]
        };
        let old = builder.choose(any, false, update, |_| smallvec![nothing])[0];
        let (Some(results), Some(op)) = (results, self.kind.and_then(AtomicKind::operation)) else { return old };
        let (old, before) = (builder.splat(old), results.vector(builder));
        builder.compute(op, &[old, before])
    }
}
