//! Builds the vector IR, folding as it goes.
//!
//! Constants move outward through sums and products. The vectors of a gang differ by constants, so they end up
//! sharing their address arithmetic and differing only in displacements.

use std::ops::{Deref, DerefMut};

use lanewright_ir::{IntCondition, Op, Type, evaluate};

use super::{Element, Program, Target, Ty, Vop};
use crate::graph::{self, Node, Nodes};

pub struct Builder {
    inner: graph::Builder<Vop>,
    pub target: Target,
}

impl Deref for Builder {
    type Target = graph::Builder<Vop>;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.inner
    }
}

impl Builder {
    pub fn new(target: Target) -> Builder {
        Builder { inner: graph::Builder::new(), target }
    }

    pub fn finish(mut self) -> Program {
        if self.target.lanes == 1 {
            self.prefetch_rows();
        }
        let uses = self.graph.prune();
        self.graph.balance_sums(&uses);
        self.sink_masks();
        Program { graph: self.inner.graph, target: self.target }
    }

    pub fn ty(&self, node: Node) -> Ty {
        self.graph[node].ty
    }

    fn all_ones(&self, ty: Ty) -> u64 {
        if ty == Ty::Mask { (1 << self.target.lanes) - 1 } else { ty.element().ty().all_ones() }
    }

    pub fn constant(&mut self, ty: Ty, bits: i64) -> Node {
        let bits = bits as u64 & self.all_ones(ty);
        self.add(Vop::Const(bits), ty, &[])
    }

    pub fn undef(&mut self, ty: Ty) -> Node {
        self.add(Vop::Undef, ty, &[])
    }

    pub fn is_undef(&self, node: Node) -> bool {
        self.graph[node].op == Vop::Undef
    }

    pub fn full_mask(&mut self) -> Node {
        self.constant(Ty::Mask, -1)
    }

    pub fn is_full(&self, mask: Node) -> bool {
        self.graph.constant(mask) == Some(self.all_ones(Ty::Mask))
    }

    pub fn is_empty(&self, mask: Node) -> bool {
        self.graph.constant(mask) == Some(0)
    }

    /// The address at this offset in the frame.
    pub fn frame(&mut self, offset: u32) -> Node {
        let frame = self.add(Vop::Frame, Ty::I64, &[]);
        self.with_constant(Op::Add, frame, offset.into())
    }

    pub fn load(&mut self, ty: Ty, address: Node) -> Node {
        self.add(Vop::Load(ty.element().bytes() as u8), ty, &[address])
    }

    pub fn store(&mut self, address: Node, value: Node) {
        let bytes = self.ty(value).element().bytes() as u8;
        self.add(Vop::Store(bytes), Ty::Void, &[address, value]);
    }

    pub fn load_vector(&mut self, element: Element, address: Node) -> Node {
        let mask = self.full_mask();
        self.add(Vop::LoadLanes(element.bytes() as u8), Ty::Lanes(element), &[address, mask])
    }

    pub fn store_vector(&mut self, address: Node, value: Node) {
        let (bytes, mask) = (self.ty(value).element().bytes() as u8, self.full_mask());
        self.add(Vop::StoreLanes(bytes), Ty::Void, &[address, value, mask]);
    }

    pub fn with_constant(&mut self, op: Op, a: Node, constant: i64) -> Node {
        let b = self.constant(self.ty(a), constant);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, mask: Node) -> Node {
        self.with_constant(Op::Xor, mask, -1)
    }

    /// An operation whose operands and result have one type.
    pub fn binary(&mut self, op: Op, mut a: Node, mut b: Node) -> Node {
        let ty = self.ty(a);
        assert_eq!(ty, self.ty(b), "the operands of {op:?}");
        if op.info().commutative && self.graph.constant(a).is_some() {
            std::mem::swap(&mut a, &mut b);
        }
        let folded = match (self.graph.constant(a), self.graph.constant(b)) {
            _ if ty.element().is_float() => None,
            (Some(x), Some(y)) => {
                let element = ty.element().ty();
                evaluate(op, element, element, &[x, y]).map(|bits| self.constant(ty, bits as i64))
            }
            (_, Some(y)) => self.fold_with_constant(op, a, y),
            _ => self.fold_variables(op, a, b),
        };
        folded.unwrap_or_else(|| self.add(Vop::Arith(op), ty, &[a, b]))
    }

    fn fold_with_constant(&mut self, op: Op, a: Node, bits: u64) -> Option<Node> {
        let ty = self.ty(a);
        let (all_ones, constant) = (bits == self.all_ones(ty), bits as i64);
        let (term, addend) = self.graph.split_constant(a);
        Some(match op {
            Op::Add | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr if bits == 0 => a,
            Op::And | Op::Mul if bits == 0 => self.constant(ty, 0),
            Op::And if all_ones => a,
            Op::Or if all_ones => self.constant(ty, -1),
            Op::Sub => self.with_constant(Op::Add, a, constant.wrapping_neg()),
            Op::Add if self.ramp_of(a).is_some() => {
                let (start, step) = self.ramp_of(a)?;
                self.add(Vop::Ramp { start: start.wrapping_add(constant), step }, ty, &[])
            }
            Op::Add if addend != 0 => self.with_constant(Op::Add, term, addend.wrapping_add(constant)),
            Op::Mul if bits.is_power_of_two() => self.with_constant(Op::Shl, a, bits.trailing_zeros().into()),
            Op::Mul | Op::Shl if addend != 0 && ty.is_scalar() => {
                let addend = self.constant(ty, addend);
                let [term, addend] = [term, addend].map(|part| self.with_constant(op, part, constant));
                self.binary(Op::Add, term, addend)
            }
            Op::And if ty != Ty::Mask && self.possible_bits(a, 4) & !bits == 0 => a,
            Op::Xor => {
                let &[inner, first] = self.graph.operands_of(a, Op::Xor)? else { return None };
                let first = self.graph.constant(first)?;
                self.with_constant(Op::Xor, inner, (first ^ bits) as i64)
            }
            _ => return None,
        })
    }

    /// The bits of an integer that may be set, as far as `depth` operations show.
    fn possible_bits(&self, node: Node, depth: u32) -> u64 {
        let (data, all) = (&self.graph[node], self.all_ones(self.ty(node)));
        let of = |index: usize| depth.checked_sub(1).map_or(all, |depth| self.possible_bits(data.args[index], depth));
        let up_to = |bits: u64| u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0);
        let count = || self.graph.constant(data.args[1]).map(|count| count as u32 % all.count_ones());
        all & match data.op {
            Vop::Const(bits) => bits,
            Vop::Load(bytes @ (1 | 2)) | Vop::LoadLanes(bytes @ (1 | 2)) => (1 << (8 * bytes)) - 1,
            Vop::Splat => of(0),
            Vop::Arith(Op::And) => of(0) & of(1),
            Vop::Arith(Op::Or | Op::Xor | Op::UMin | Op::UMax | Op::SMin | Op::SMax) => of(0) | of(1),
            Vop::Arith(Op::Select) => of(1) | of(2),
            Vop::Arith(Op::Add) => up_to(of(0).saturating_add(of(1))),
            Vop::Arith(Op::Sub) if self.is_spread(node) => up_to(of(0)),
            Vop::Arith(Op::LShr) => count().map_or(all, |count| of(0) >> count),
            Vop::Arith(Op::Shl) => count().map_or(all, |count| of(0) << count),
            _ => all,
        }
    }

    /// Whether a difference is that of the greater and the lesser of two unsigned numbers.
    fn is_spread(&self, difference: Node) -> bool {
        let args = &self.graph[difference].args;
        let greater = self.graph.operands_of(args[0], Op::UMax);
        greater.is_some() && greater == self.graph.operands_of(args[1], Op::UMin)
    }

    /// The start and the step of lanes that are known.
    fn ramp_of(&self, node: Node) -> Option<(i64, i64)> {
        match self.graph[node].op {
            Vop::Ramp { start, step } => Some((start, step)),
            Vop::Const(bits) => Some((bits as i64, 0)),
            _ => None,
        }
    }

    fn fold_variables(&mut self, op: Op, a: Node, b: Node) -> Option<Node> {
        match op {
            Op::And | Op::Or if a == b => Some(a),
            Op::Add | Op::Sub if self.ty(a).is_scalar() => {
                let ((a, x), (b, y)) = (self.graph.split_constant(a), self.graph.split_constant(b));
                if (op, x, y) == (Op::Add, 0, 0) {
                    return self.group_invariants(a, b);
                }
                (x != 0 || y != 0).then(|| {
                    let terms = self.binary(op, a, b);
                    self.with_constant(
                        Op::Add,
                        terms,
                        if op == Op::Add { x.wrapping_add(y) } else { x.wrapping_sub(y) },
                    )
                })
            }
            _ => None,
        }
    }

    /// `(outer + inner) + b` as `(outer + b) + inner`, if that lets the first sum leave a loop.
    fn group_invariants(&mut self, a: Node, b: Node) -> Option<Node> {
        let &[outer, inner] = self.graph.operands_of(a, Op::Add)? else { return None };
        let depth =
            |node: Node| self.graph[self.graph[node].block].innermost.map_or(0, |id| self.graph.loops[id].depth);
        (depth(inner) > depth(outer).max(depth(b))).then(|| {
            let invariant = self.binary(Op::Add, outer, b);
            self.binary(Op::Add, invariant, inner)
        })
    }

    /// An operation with one operand.
    pub fn convert(&mut self, op: Op, to: Element, a: Node) -> Node {
        let from = self.ty(a);
        let ty = if from.is_scalar() { Ty::Scalar(to) } else { Ty::Lanes(to) };
        if let Some(bits) = self.graph.constant(a).and_then(|bits| evaluate(op, to.ty(), from.element().ty(), &[bits]))
        {
            return self.constant(ty, bits as i64);
        }
        let (term, addend) = self.graph.split_constant(a);
        match (op, self.graph[a].op) {
            (Op::Trunc, Vop::Arith(Op::ZExt | Op::SExt)) => self.graph[a].args[0],
            (Op::SExt, _) if from == Ty::I32 && self.possible_bits(a, 2) >> 31 == 0 => self.convert(Op::ZExt, to, a),
            (Op::Trunc, _) if addend != 0 && from.is_scalar() => {
                let term = self.convert(op, to, term);
                self.with_constant(Op::Add, term, addend)
            }
            _ => self.add(Vop::Arith(op), ty, &[a]),
        }
    }

    /// The same bits as another type of that width.
    pub fn bitcast(&mut self, to: Element, a: Node) -> Node {
        let source = self.graph.operands_of(a, Op::Bitcast).map_or(a, |args| args[0]);
        if self.ty(source).element() == to { source } else { self.convert(Op::Bitcast, to, source) }
    }

    pub fn compare(&mut self, condition: IntCondition, a: Node, b: Node) -> Node {
        let operands = self.ty(a);
        let ty = if operands.is_scalar() { Ty::I32 } else { Ty::Mask };
        let op = Op::ICmp(condition);
        if let (Some(a), Some(b)) = (self.ramp_of(a), self.ramp_of(b)) {
            let element = operands.element().ty();
            let holds = |lane: i64| {
                let at =
                    |(start, step): (i64, i64)| start.wrapping_add(step.wrapping_mul(lane)) as u64 & element.all_ones();
                evaluate(op, Type::Bool, element, &[at(a), at(b)]) == Some(1)
            };
            let lanes = if ty == Ty::Mask { self.target.lanes.into() } else { 1 };
            return self.constant(ty, (0..lanes).map(|lane| i64::from(holds(lane)) << lane).sum());
        }
        match self.graph.constant(a) {
            Some(_) => self.compare(condition.swapped(), b, a),
            None => self.add(Vop::Arith(op), ty, &[a, b]),
        }
    }

    pub fn compare_constant(&mut self, condition: IntCondition, a: Node, constant: i64) -> Node {
        let b = self.constant(self.ty(a), constant);
        self.compare(condition, a, b)
    }

    /// `condition` is a truth value, or a mask if the choices are not scalars.
    pub fn select(&mut self, condition: Node, if_true: Node, if_false: Node) -> Node {
        let ty = self.ty(if_true);
        let condition =
            if ty.is_scalar() || self.ty(condition) == Ty::Mask { condition } else { self.splat_truth(condition) };
        let always = if ty.is_scalar() { 1 } else { self.all_ones(Ty::Mask) };
        if let Some(&[inverse, ones]) = self.graph.operands_of(condition, Op::Xor)
            && self.graph.constant(ones) == Some(always)
        {
            return self.select(inverse, if_false, if_true);
        }
        match self.graph.constant(condition) {
            _ if if_true == if_false || self.is_undef(if_false) => if_true,
            _ if self.is_undef(if_true) => if_false,
            Some(0) => if_false,
            Some(bits) if bits == always => if_true,
            _ if ty == Ty::Mask => {
                let otherwise = self.not(condition);
                let taken = self.binary(Op::And, condition, if_true);
                let others = self.binary(Op::And, otherwise, if_false);
                self.binary(Op::Or, taken, others)
            }
            _ => self.add(Vop::Arith(Op::Select), ty, &[condition, if_true, if_false]),
        }
    }

    /// A scalar in every lane. A vector stays as it is.
    pub fn splat(&mut self, value: Node) -> Node {
        match self.ty(value) {
            Ty::Scalar(element) => self.spread(value, Ty::Lanes(element)),
            _ => value,
        }
    }

    pub fn splat_truth(&mut self, truth: Node) -> Node {
        self.spread(truth, Ty::Mask)
    }

    fn spread(&mut self, scalar: Node, ty: Ty) -> Node {
        match self.graph[scalar].op {
            Vop::Undef => self.undef(ty),
            Vop::Const(bits) => self.constant(ty, if ty == Ty::Mask { -(bits as i64) } else { bits as i64 }),
            Vop::Unsplat if self.ty(self.graph[scalar].args[0]) == ty => self.graph[scalar].args[0],
            _ => self.add(Vop::Splat, ty, &[scalar]),
        }
    }

    pub fn unsplat(&mut self, uniform: Node) -> Node {
        let ty = self.ty(uniform);
        match self.graph[uniform].op {
            Vop::Const(bits) => {
                self.constant(Ty::Scalar(ty.element()), if ty == Ty::Mask { bits & 1 } else { bits } as i64)
            }
            Vop::Splat => self.graph[uniform].args[0],
            _ => self.add(Vop::Unsplat, Ty::Scalar(ty.element()), &[uniform]),
        }
    }

    /// `base + lane * step`.
    pub fn ramp(&mut self, base: Node, step: i64) -> Node {
        let ty = Ty::Lanes(self.ty(base).element());
        if step == 0 {
            return self.splat(base);
        }
        if let Some(start) = self.graph.signed_constant(base) {
            return self.add(Vop::Ramp { start, step }, ty, &[]);
        }
        let (term, start) = self.graph.split_constant(base);
        let (term, ramp) = (self.splat(term), self.add(Vop::Ramp { start, step }, ty, &[]));
        self.binary(Op::Add, term, ramp)
    }

    pub fn bits(&mut self, mask: Node) -> Node {
        match self.graph.constant(mask) {
            Some(bits) => self.constant(Ty::I32, bits as i64),
            None => self.add(Vop::Bits, Ty::I32, &[mask]),
        }
    }

    /// Whether any lane of any of the masks is on.
    pub fn any(&mut self, masks: &[Node]) -> Node {
        let (op, masks, none) = match self.inverses(masks) {
            Some(inverses) => (Op::And, inverses, self.all_ones(Ty::Mask)),
            None => (Op::Or, masks.into(), 0),
        };
        let bits = self.combined_bits(op, &masks);
        self.compare_constant(IntCondition::Ne, bits, none as i64)
    }

    /// Whether every lane of all the masks is on.
    pub fn all(&mut self, masks: &[Node]) -> Node {
        let (op, masks, every) = match self.inverses(masks) {
            Some(inverses) => (Op::Or, inverses, 0),
            None => (Op::And, masks.into(), self.all_ones(Ty::Mask)),
        };
        let bits = self.combined_bits(op, &masks);
        self.compare_constant(IntCondition::Eq, bits, every as i64)
    }

    /// The mask that this one was made from by `not`.
    pub(super) fn inverse(&self, mask: Node) -> Option<Node> {
        let args = self.graph.operands_of(mask, Op::Xor).filter(|_| self.ty(mask) == Ty::Mask)?;
        self.is_full(args[1]).then_some(args[0])
    }

    fn inverses(&self, masks: &[Node]) -> Option<Nodes> {
        masks.iter().map(|&mask| self.inverse(mask)).collect()
    }

    fn combined_bits(&mut self, op: Op, masks: &[Node]) -> Node {
        let combined = masks[1..].iter().fold(masks[0], |sum, &mask| self.binary(op, sum, mask));
        self.bits(combined)
    }
}
