//! Lane-by-lane arithmetic and conversions.

use lanewright_ir::{Op, Rounding};
use smallvec::{SmallVec, smallvec};

use super::{Halves, Selector, by_width};
use crate::graph::Node;
use crate::regalloc::Class;
use crate::vir::{Element, Vop};
use crate::x86::mir::{Form, Inst, Masking};
use crate::x86::opcodes::*;

impl Selector<'_> {
    pub(super) fn lane_arithmetic(&mut self, op: Op, node: Node) -> Halves {
        let (args, element) = (&self.vir[node].args[..], self.vir[node].ty.element());
        let length = self.length(element);
        let sign_bit = 1u64 << (element.bytes() * 8 - 1);
        let (form, narrow, wide) = match op {
            Op::Bitcast => return self.halves(args[0]),
            Op::Select => return self.blend(args[0], args[1], args[2]),
            Op::And | Op::Or | Op::Xor => return self.logic(op, node),
            Op::FNeg => return self.with_bits(PXOR, args[0], sign_bit),
            Op::FAbs => return self.with_bits(PAND, args[0], sign_bit - 1),
            Op::Fma => return self.fma(args, element),
            Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft => return self.shift(op, args, element),
            Op::SMulHigh | Op::UMulHigh => return smallvec![self.multiply_high(op, args)],
            Op::CountOnes => {
                return self.halves(args[0]).into_iter().map(|half| self.count_ones(half, element)).collect();
            }
            Op::Round(rounding) => {
                let inst = Inst::new(Form::Unary, by_width(element, ROUNDPS, ROUNDPD), length);
                return self.each_half(inst.with_immediate(rounding_control(rounding)), args);
            }
            Op::Add => (Form::Binary, ADDD, ADDQ),
            Op::Sub => (Form::Binary, SUBD, SUBQ),
            Op::Mul => (Form::Binary, MULD, MULQ),
            Op::SMin => (Form::Binary, MINSD, MINSQ),
            Op::SMax => (Form::Binary, MAXSD, MAXSQ),
            Op::UMin => (Form::Binary, MINUD, MINUQ),
            Op::UMax => (Form::Binary, MAXUD, MAXUQ),
            Op::Abs => (Form::Unary, ABSD, ABSQ),
            Op::LeadingZeros => (Form::Unary, LZCNTD, LZCNTQ),
            Op::FAdd => (Form::Binary, ADDPS, ADDPD),
            Op::FSub => (Form::Binary, SUBPS, SUBPD),
            Op::FMul => (Form::Binary, MULPS, MULPD),
            Op::FDiv => (Form::Binary, DIVPS, DIVPD),
            Op::Sqrt => (Form::Unary, SQRTPS, SQRTPD),
            _ => return self.conversion(op, args[0], element),
        };
        self.each_half(Inst::new(form, by_width(element, narrow, wide), length), args)
    }

    /// The operations of the vector IR's own that are one instruction on each half.
    pub(super) fn plain_binary(&mut self, node: Node) -> Halves {
        let data = &self.vir[node];
        let element = data.ty.element();
        let opcode = match data.op {
            Vop::Lesser => by_width(element, MINPS, MINPD),
            Vop::Greater => by_width(element, MAXPS, MAXPD),
            Vop::Interleave { piece: 4, last } => [UNPCKLPS, UNPCKHPS][usize::from(last)],
            Vop::Interleave { last, .. } => [UNPCKLPD, UNPCKHPD][usize::from(last)],
            _ => MULUDQ,
        };
        self.each_half(Inst::new(Form::Binary, opcode, self.length(element)), &data.args)
    }

    pub(super) fn with_bits(&mut self, opcode: Opcode, operand: Node, bits: u64) -> Halves {
        let element = self.vir[operand].ty.element();
        let (constant, length) = (self.constant(element, bits), self.length(element));
        self.halves(operand).into_iter().map(|half| self.vector_binary(opcode, length, half, constant)).collect()
    }

    fn fma(&mut self, args: &[Node], element: Element) -> Halves {
        let negated = [0, 1, 2].map(|index| self.vir.operands_of(args[index], Op::FNeg).map(|inner| inner[0]));
        let operands = [0, 1, 2].map(|index| negated[index].unwrap_or(args[index]));
        // fmadd, fmsub, fnmadd and fnmsub follow each other.
        let variant = 2 * u8::from(negated[2].is_some()) + 4 * u8::from(negated[0].is_some() != negated[1].is_some());
        let opcode = by_width(element, FMADD132PS, FMADD132PD).plus(variant);
        self.each_half(Inst::new(Form::Fma { addend: 2 }, opcode, self.length(element)), &operands)
    }

    fn shift(&mut self, op: Op, args: &[Node], element: Element) -> Halves {
        let (by_constant, by_lanes) = match op {
            Op::Shl => (by_width(element, SLLD, SLLQ), by_width(element, SLLVD, SLLVQ)),
            Op::LShr => (by_width(element, SRLD, SRLQ), by_width(element, SRLVD, SRLVQ)),
            Op::AShr => (by_width(element, SRAD, SRAQ), by_width(element, SRAVD, SRAVQ)),
            _ => (by_width(element, ROLD, ROLQ), by_width(element, ROLVD, ROLVQ)),
        };
        let length = self.length(element);
        match self.vir.constant(args[1]) {
            Some(count) => self
                .each_half(Inst::new(Form::Shift, by_constant, length).with_immediate(count as i32 & 63), &args[..1]),
            None => self.each_half(Inst::new(Form::Binary, by_lanes, length), args),
        }
    }

    /// Looks up the count of each half of a byte, and sums a lane's bytes.
    fn count_ones(&mut self, vector: Node, element: Element) -> Node {
        let length = self.length(element);
        let counts = self.pooled(Class::Vector, std::array::from_fn(|at| (at % 16).count_ones() as u8));
        let [nibbles, bytes, shorts, zero] = [0x0f0f_0f0f, 0x0101_0101, 0x0001_0001, 0]
            .map(|bits| self.pooled(Class::Vector, std::array::from_fn(|at| u32::to_le_bytes(bits)[at % 4])));
        let upper = self.vector(Inst::new(Form::Shift, SRLD, length).with_immediate(4), &[vector]);
        let [low, high] = [vector, upper].map(|half| {
            let nibble = self.vector_binary(PAND, length, half, nibbles);
            self.vector_binary(SHUFB, length, counts, nibble)
        });
        let in_bytes = self.vector_binary(ADDD, length, low, high);
        if element.is_wide() {
            return self.vector_binary(SADBW, length, in_bytes, zero);
        }
        let in_shorts = self.vector_binary(MADDUBSW, length, in_bytes, bytes);
        self.vector_binary(MADDWD, length, in_shorts, shorts)
    }

    /// Multiplies the even lanes and the odd lanes apart, to 64 bits each.
    fn multiply_high(&mut self, op: Op, args: &[Node]) -> Node {
        let (length, multiply) = (self.length(Element::I32), if op == Op::SMulHigh { MULDQ } else { MULUDQ });
        let down = Inst::new(Form::Shift, SRLQ, length).with_immediate(32);
        let [a, b] = [args[0], args[1]].map(|operand| self.value(operand));
        let [odd_a, odd_b] = [(args[0], a), (args[1], b)].map(|(operand, value)| {
            let has_equal_lanes = matches!(self.vir[operand].op, Vop::Const(_) | Vop::Splat);
            if has_equal_lanes { value } else { self.vector(down, &[value]) }
        });
        let (even, odd) =
            (self.vector_binary(multiply, length, a, b), self.vector_binary(multiply, length, odd_a, odd_b));
        let even = self.vector(down, &[even]);
        if self.evex() {
            let odd_lanes = self.constant_mask(0xaaaa);
            self.vector(
                Inst { masking: Masking::Masked, ..Inst::new(Form::Binary, BLENDMD, length) },
                &[even, odd, odd_lanes],
            )
        } else {
            self.vector(Inst::new(Form::Binary, BLENDD, length).with_immediate(0xaa), &[even, odd])
        }
    }

    fn logic(&mut self, op: Op, node: Node) -> Halves {
        let (args, element) = (&self.vir[node].args, self.vir[node].ty.element());
        let length = self.length(element);
        if let Some((table, inputs)) = self.evex().then(|| self.truth_table(node)).flatten() {
            return self.each_half(Inst::new(Form::Ternary, TERNLOG, length).with_immediate(table.into()), &inputs);
        }
        let inverts = op == Op::Xor && self.vir.signed_constant(args[1]) == Some(-1);
        let (a, b) = (self.halves(args[0]), self.halves(args[1]));
        a.into_iter()
            .zip(b)
            .map(|(a, b)| self.bitwise([PAND, PANDN, POR, PXOR], length, (op, inverts), [a, b]))
            .collect()
    }

    /// A tree of two or more bitwise operations on at most three values, as the table that `vpternlog` takes.
    fn truth_table(&self, root: Node) -> Option<(u8, [Node; 3])> {
        [[3, 3], [1, 1], [1, 0], [0, 1]].into_iter().find_map(|depths| {
            let (mut inputs, mut operations) = (SmallVec::new(), 0);
            let table = self.tabulate(root, root, depths, &mut inputs, &mut operations)?;
            let first = *inputs.first().filter(|_| operations > 1)?;
            Some((table, std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(first))))
        })
    }

    fn tabulate(
        &self,
        root: Node,
        node: Node,
        depths: [u8; 2],
        inputs: &mut SmallVec<[Node; 4]>,
        operations: &mut u32,
    ) -> Option<u8> {
        const COLUMNS: [u8; 3] = [0xf0, 0xcc, 0xaa];
        *operations += 1;
        let mut sides = [0; 2];
        for (side, (&operand, depth)) in sides.iter_mut().zip(self.vir[node].args.iter().zip(depths)) {
            let is_logic = matches!(self.vir[operand].op, Vop::Arith(Op::And | Op::Or | Op::Xor));
            *side = if depth > 0 && is_logic && self.is_fusable(operand, root) {
                self.tabulate(root, operand, [depth - 1; 2], inputs, operations)?
            } else if self.vir.signed_constant(operand) == Some(-1) {
                0xff
            } else {
                let index = inputs.iter().position(|&input| input == operand).unwrap_or(inputs.len());
                inputs.extend((index == inputs.len()).then_some(operand));
                *COLUMNS.get(index)?
            };
        }
        Some(match self.vir[node].op {
            Vop::Arith(Op::And) => sides[0] & sides[1],
            Vop::Arith(Op::Or) => sides[0] | sides[1],
            _ => sides[0] ^ sides[1],
        })
    }

    /// The processor's conversions take and give halves that are packed.
    pub(super) fn half_conversion(&mut self, node: Node) -> Node {
        let (operand, length) = (self.vir[node].args[0], self.length(Element::I32));
        let (opcode, halves) = if self.vir[node].op == Vop::ToHalf { (MOVZXWD, node) } else { (CVTPH2PS, operand) };
        let packed = if self.vir[halves].op == Vop::ToHalf {
            let floats = self.value(self.vir[halves].args[0]);
            self.vector(Inst::new(Form::Extract, CVTPS2PH, length).with_immediate(0), &[floats])
        } else {
            let halves = self.value(halves);
            self.pack(halves, 2)
        };
        self.vector(Inst::new(Form::Unary, opcode, length), &[packed])
    }

    fn conversion(&mut self, op: Op, operand: Node, to: Element) -> Halves {
        let from = self.vir[operand].ty.element();
        let source = self.halves(operand);
        // For 32 to 32 bits, 32 to 64, 64 to 32, and 64 to 64.
        let opcodes = match op {
            Op::Trunc => return smallvec![self.narrow(&source, false)],
            Op::ZExt => [MOVZXDQ; 4],
            Op::SExt => [MOVSXDQ; 4],
            Op::FConvert => [CVTPS2PD, CVTPS2PD, CVTPD2PS, CVTPD2PS],
            Op::SignedToFloat => [CVTDQ2PS, CVTDQ2PD, CVTQQ2PS, CVTQQ2PD],
            Op::UnsignedToFloat => [CVTUDQ2PS, CVTUDQ2PD, CVTUQQ2PS, CVTUQQ2PD],
            Op::FloatToSigned => [CVTTPS2DQ, CVTTPS2QQ, CVTTPD2DQ, CVTTPD2QQ],
            Op::FloatToUnsigned => [CVTTPS2UDQ, CVTTPS2UQQ, CVTTPD2UDQ, CVTTPD2UQQ],
            _ => unreachable!("{op:?} is not a lane operation of the vector IR"),
        };
        let opcode = opcodes[2 * usize::from(from.is_wide()) + usize::from(to.is_wide())];
        let inst = Inst::new(Form::Unary, opcode, self.length(from).max(self.length(to)));
        let pieces = if to.is_wide() && !from.is_wide() { self.split(source[0]) } else { source };
        let converted: Halves = pieces.into_iter().map(|piece| self.vector(inst, &[piece])).collect();
        if to.is_wide() { converted } else { smallvec![self.concatenate(&converted)] }
    }
}

fn rounding_control(rounding: Rounding) -> i32 {
    const NO_INEXACT_EXCEPTION: i32 = 8;
    NO_INEXACT_EXCEPTION
        | match rounding {
            Rounding::NearestEven => 0,
            Rounding::Down => 1,
            Rounding::Up => 2,
            Rounding::TowardZero => 3,
        }
}
