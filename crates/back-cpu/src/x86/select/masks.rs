//! Comparisons, and what is done with their results.
//!
//! With AVX-512 a mask is a mask register, whose bits beyond the last lane are zero. With AVX2 it is a vector of
//! 32-bit lanes that are all ones or all zeros.

use lanewright_ir::{FloatCondition, IntCondition, Op};
use smallvec::smallvec;

use super::{Halves, Selector, by_width};
use crate::graph::{Node, Nodes};
use crate::regalloc::Class;
use crate::vir::{Element, Ty, Vop};
use crate::x86::mir::{Form, Inst, Masking};
use crate::x86::opcodes::*;

impl Selector<'_> {
    fn all_lanes(&self) -> u64 {
        (1 << self.target.lanes) - 1
    }

    pub(super) fn is_full(&self, mask: Node) -> bool {
        self.vir.constant(mask) == Some(self.all_lanes())
    }

    pub(super) fn constant_mask(&mut self, bits: u64) -> Node {
        if self.evex() {
            let bytes = (bits & self.all_lanes()).to_le_bytes();
            self.pooled(Class::Mask, std::array::from_fn(|at| bytes[at % 8]))
        } else {
            let lanes = self.target.lanes as usize;
            self.constant_lanes(Element::I32, |lane| (bits >> (lane % lanes) & 1).wrapping_neg())[0]
        }
    }

    pub(super) fn mask_arithmetic(&mut self, op: Op, node: Node) -> Node {
        let args = &self.vir[node].args;
        if matches!(op, Op::ICmp(_) | Op::FCmp(_)) {
            return self.comparison(node, None);
        }
        for (comparison, other) in [(args[1], args[0]), (args[0], args[1])] {
            let compares = matches!(self.vir[comparison].op, Vop::Arith(Op::ICmp(_) | Op::FCmp(_)));
            if self.evex() && op == Op::And && compares && self.is_fusable(comparison, node) {
                return self.comparison(comparison, Some(other));
            }
        }
        let inverts = op == Op::Xor && self.is_full(args[1]);
        let operands = [self.value(args[0]), self.value(args[1])];
        self.mask_logic((op, inverts), operands)
    }

    fn mask_logic(&mut self, operation: (Op, bool), operands: [Node; 2]) -> Node {
        let opcodes = if self.evex() { [KAND, KANDN, KOR, KXOR] } else { [PAND, PANDN, POR, PXOR] };
        self.bitwise(opcodes, self.length(Element::I32), operation, operands)
    }

    /// And, or, or xor. An xor that `inverts` is remembered, so that an and of its result needs no inversion.
    pub(super) fn bitwise(
        &mut self,
        opcodes: [Opcode; 4],
        length: u8,
        (op, inverts): (Op, bool),
        [a, b]: [Node; 2],
    ) -> Node {
        let [and, and_not, or, xor] = opcodes;
        let (opcode, args) = match (op, self.inverse.get(&a), self.inverse.get(&b)) {
            (Op::And, Some(&inverse), _) => (and_not, [inverse, b]),
            (Op::And, _, Some(&inverse)) => (and_not, [inverse, a]),
            (Op::And, ..) => (and, [a, b]),
            (Op::Or, ..) => (or, [a, b]),
            (_, Some(&inverse), _) if inverts => return inverse,
            _ => (xor, [a, b]),
        };
        let result = self.emit(Inst::new(Form::Binary, opcode, length), self.out.graph[a].ty, &args);
        if inverts {
            self.inverse.insert(result, a);
        }
        result
    }

    /// The comparison `node`, for the lanes of `only`. That mask is given only under AVX-512.
    fn comparison(&mut self, node: Node, only: Option<Node>) -> Node {
        let data = &self.vir[node];
        let element = self.vir[data.args[0]].ty.element();
        let is_with_zero = self.evex() && self.vir.constant(data.args[1]) == Some(0);
        let tested = self.vir.operands_of(data.args[0], Op::And).filter(|_| is_with_zero);
        let (opcode, predicate) = match data.op {
            Vop::Arith(Op::FCmp(condition)) => (by_width(element, CMPPS, CMPPD), Some(float_predicate(condition))),
            Vop::Arith(Op::ICmp(IntCondition::Ne)) if tested.is_some() => (by_width(element, TESTMD, TESTMQ), None),
            Vop::Arith(Op::ICmp(IntCondition::Eq)) if tested.is_some() => (by_width(element, TESTNMD, TESTNMQ), None),
            Vop::Arith(Op::ICmp(condition)) if self.evex() => {
                let signed = condition.is_signed();
                (
                    if signed { by_width(element, CMPD, CMPQ) } else { by_width(element, CMPUD, CMPUQ) },
                    Some(int_predicate(condition)),
                )
            }
            Vop::Arith(Op::ICmp(condition)) => return self.basic_comparison(condition, data.args[0], data.args[1]),
            _ => unreachable!("only comparisons are compared"),
        };
        let masking = if only.is_some() { Masking::Masked } else { Masking::None };
        let inst = Inst { masking, immediate: predicate, ..Inst::new(Form::Binary, opcode, self.length(element)) };
        let operands = tested.filter(|_| predicate.is_none()).unwrap_or(&data.args);
        let only = only.map(|mask| self.mask_for(mask, element));
        let (a, b) = (self.halves(operands[0]), self.halves(operands[1]));
        let args =
            |half: usize| [a[half], b[half]].into_iter().chain(only.as_ref().map(|only| only[half])).collect::<Nodes>();
        let results = (0..a.len()).map(|half| self.emit(inst, self.class(Ty::Mask), &args(half))).collect();
        self.mask_from(results, element)
    }

    /// AVX2 has only "equal" and "signed greater".
    fn basic_comparison(&mut self, condition: IntCondition, a: Node, b: Node) -> Node {
        use IntCondition::*;
        let element = self.vir[a].ty.element();
        let inverted = matches!(condition, Ne | SignedLe | SignedGe | UnsignedLe | UnsignedGe);
        let strict = if inverted { condition.inverted() } else { condition };
        let operands = if matches!(strict, SignedLt | UnsignedLt) { [b, a] } else { [a, b] };
        let [a, b] = operands.map(|operand| match strict {
            UnsignedLt | UnsignedGt => self.with_bits(PXOR, operand, 1 << (element.bytes() * 8 - 1)),
            _ => self.halves(operand),
        });
        let opcode = if strict == Eq { by_width(element, CMPEQD, CMPEQQ) } else { by_width(element, CMPGTD, CMPGTQ) };
        let results =
            a.into_iter().zip(b).map(|(a, b)| self.vector_binary(opcode, self.length(element), a, b)).collect();
        let (mask, full) = (self.mask_from(results, element), self.constant_mask(u64::MAX));
        if inverted { self.mask_logic((Op::Xor, true), [mask, full]) } else { mask }
    }

    /// One mask from the results of comparing each half.
    fn mask_from(&mut self, results: Halves, element: Element) -> Node {
        match results[..] {
            [low, high] if self.evex() => self.emit(Inst::new(Form::Binary, KUNPCK, 0), Class::Mask, &[high, low]),
            [only] if self.evex() || !element.is_wide() => only,
            _ => {
                let mask = self.narrow(&results, false);
                self.wide_masks.insert(mask, results);
                mask
            }
        }
    }

    /// A mask of the vector IR, in the form that each half of a vector of `element` needs.
    pub(super) fn mask_for(&mut self, mask: Node, element: Element) -> Halves {
        if self.is_full(mask) {
            let full = self.constant_mask(u64::MAX);
            return smallvec![full; self.half_count(Ty::Lanes(element))];
        }
        let mask = self.value(mask);
        self.widen_mask(mask, element)
    }

    fn widen_mask(&mut self, mask: Node, element: Element) -> Halves {
        let count = self.half_count(Ty::Lanes(element));
        if !element.is_wide() || (self.evex() && count == 1) {
            smallvec![mask]
        } else if self.evex() {
            smallvec![mask, self.emit(Inst::new(Form::Unary, KSHIFTR, 0).with_immediate(8), Class::Mask, &[mask])]
        } else if let Some(wide) = self.wide_masks.get(&mask) {
            wide.clone()
        } else {
            let extend = Inst::new(Form::Unary, MOVSXDQ, self.length(element));
            self.split(mask).into_iter().map(|half| self.vector(extend, &[half])).collect()
        }
    }

    pub(super) fn blend(&mut self, mask: Node, if_true: Node, if_false: Node) -> Halves {
        let element = self.vir[if_true].ty.element();
        let mask = self.value(mask);
        let (mask, choices) =
            self.inverse.get(&mask).map_or((mask, [if_true, if_false]), |&inverse| (inverse, [if_false, if_true]));
        let is_zero = choices.map(|choice| self.vir.constant(choice) == Some(0));
        let (masks, [on, off]) = (self.widen_mask(mask, element), choices.map(|choice| self.halves(choice)));
        let length = self.length(element);
        let masked = |form, opcode, masking| Inst { masking, ..Inst::new(form, opcode, length) };
        let blend_half = |half: usize| {
            let (mask, on, off) = (masks[half], on[half], off[half]);
            match (self.evex(), is_zero) {
                (true, [_, true]) => {
                    self.vector(masked(Form::Unary, by_width(element, MOVUPS, MOVUPD), Masking::Zeroing), &[on, mask])
                }
                (true, _) => self.vector(
                    masked(Form::Binary, by_width(element, BLENDMD, BLENDMQ), Masking::Masked),
                    &[off, on, mask],
                ),
                (false, [_, true]) => self.vector_binary(PAND, length, mask, on),
                (false, [true, _]) => self.vector_binary(PANDN, length, mask, off),
                (false, _) => {
                    self.vector(Inst::new(Form::Blend, by_width(element, BLENDVPS, BLENDVPD), length), &[mask, off, on])
                }
            }
        };
        (0..masks.len()).map(blend_half).collect()
    }

    pub(super) fn spread_truth(&mut self, truth: Node) -> Node {
        let truth = self.value(truth);
        let ones = self.scalar_with(NEG, truth, None);
        if !self.evex() {
            return self.broadcast(ones, Element::I32);
        }
        let bits = self.scalar_with(AND_IMM, ones, Some(self.all_lanes() as i32));
        self.emit(Inst::new(Form::Unary, KMOV_FROM_GENERAL, 0), Class::Mask, &[bits])
    }

    pub(super) fn mask_bits(&mut self, mask: Node, only_first: bool) -> Node {
        let (mask, opcode) = (self.value(mask), if self.evex() { KMOV_TO_GENERAL } else { MOVMSKPS });
        let bits = self.emit(Inst::new(Form::Unary, opcode, self.length(Element::I32)), Class::General, &[mask]);
        if only_first { self.scalar_with(AND_IMM, bits, Some(1)) } else { bits }
    }
}

fn float_predicate(condition: FloatCondition) -> i32 {
    match condition {
        FloatCondition::Eq => 0x00,
        FloatCondition::Unordered => 0x03,
        FloatCondition::Ne => 0x04,
        FloatCondition::Ordered => 0x07,
        FloatCondition::Lt => 0x11,
        FloatCondition::Le => 0x12,
        FloatCondition::Ge => 0x1d,
        FloatCondition::Gt => 0x1e,
    }
}

fn int_predicate(condition: IntCondition) -> i32 {
    use IntCondition::*;
    match condition {
        Eq => 0,
        SignedLt | UnsignedLt => 1,
        SignedLe | UnsignedLe => 2,
        Ne => 4,
        SignedGe | UnsignedGe => 5,
        SignedGt | UnsignedGt => 6,
    }
}
