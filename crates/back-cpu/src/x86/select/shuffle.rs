//! Moves data between lanes, between halves, and between vectors and general registers.

use smallvec::smallvec;

use super::{Halves, Selector, by_width};
use crate::graph::Node;
use crate::regalloc::Class;
use crate::vir::{Element, Ty};
use crate::x86::mir::{Form, Inst};
use crate::x86::opcodes::*;

/// For `vpermq`: exchanges the middle two of four 64-bit lanes.
const SWAP_MIDDLE: i32 = 0b11_01_10_00;

impl Selector<'_> {
    pub(super) fn spread(&mut self, scalar: Node, ty: Ty) -> Halves {
        let value = self.value(scalar);
        let already_spread = self.out.graph[value].ty == Class::Vector;
        smallvec![if already_spread { value } else { self.broadcast(value, ty.element()) }; self.half_count(ty)]
    }

    pub(super) fn broadcast(&mut self, general: Node, element: Element) -> Node {
        let length = self.length(element);
        if self.evex() {
            return self.vector(
                Inst::new(Form::Unary, by_width(element, BROADCASTD_GENERAL, BROADCASTQ_GENERAL), length),
                &[general],
            );
        }
        let first = self.vector(Inst::new(Form::Unary, by_width(element, MOVD, MOVQ), 16), &[general]);
        if self.target.lanes == 1 {
            return first;
        }
        self.vector(Inst::new(Form::Unary, by_width(element, BROADCASTD, BROADCASTQ), length), &[first])
    }

    pub(super) fn first_lane(&mut self, vector: Node) -> Node {
        let (opcode, vector) = (by_width(self.vir[vector].ty.element(), MOVD_OUT, MOVQ_OUT), self.value(vector));
        self.emit(Inst::new(Form::Extract, opcode, 16), Class::General, &[vector])
    }

    pub(super) fn permute(&mut self, table: Node, indices: Node) -> Node {
        let (table, indices) = (self.value(table), self.value(indices));
        match self.length(Element::I32) {
            16 => self.vector_binary(PERMILPS, 16, table, indices),
            length => self.vector_binary(PERMD, length, indices, table),
        }
    }

    /// A vector of 32-bit lanes, cut into the pieces that match the halves of a vector of 64-bit lanes.
    pub(super) fn split(&mut self, vector: Node) -> Halves {
        if self.half_count(Ty::Lanes(Element::I64)) == 1 {
            return smallvec![vector];
        }
        let extract =
            Inst::new(Form::Extract, if self.evex() { EXTRACT256 } else { EXTRACT128 }, self.length(Element::I32));
        smallvec![vector, self.vector(extract.with_immediate(1), &[vector])]
    }

    /// The reverse of `split`.
    pub(super) fn concatenate(&mut self, pieces: &[Node]) -> Node {
        let insert =
            Inst::new(Form::Binary, if self.evex() { INSERT256 } else { INSERT128 }, self.length(Element::I32));
        if let [only] = pieces { *only } else { self.vector(insert.with_immediate(1), pieces) }
    }

    /// Sixteen 32-bit indices.
    fn indices(&mut self, index: impl Fn(u8) -> u8) -> Node {
        self.pooled(Class::Vector, std::array::from_fn(|at| if at % 4 == 0 { index(at as u8 / 4) } else { 0 }))
    }

    /// The low or the high 32 bits of each 64-bit lane.
    pub(super) fn narrow(&mut self, wide: &[Node], high: bool) -> Node {
        let pick = |length| {
            Inst::new(Form::Binary, SHUFPS, length).with_immediate(if high { 0b11_01_11_01 } else { 0b10_00_10_00 })
        };
        let (first, last) = (wide[0], wide[wide.len() - 1]);
        match (self.length(Element::I64), wide.len()) {
            (64, count) => {
                let indices = self.indices(|lane| 2 * lane + u8::from(high));
                match count {
                    1 => self.vector_binary(PERMD, 64, indices, first),
                    _ => self.vector(Inst::new(Form::Ternary, PERMT2D, 64), &[first, indices, last]),
                }
            }
            (32, 2) => {
                let picked = self.vector(pick(32), wide);
                self.swap_middle(picked)
            }
            (32, _) => {
                let upper = self.vector(Inst::new(Form::Extract, EXTRACT128, 32).with_immediate(1), &[first]);
                self.vector(pick(16), &[first, upper])
            }
            _ => self.vector(pick(16), &[first, first]),
        }
    }

    pub(super) fn swap_middle(&mut self, vector: Node) -> Node {
        self.vector(Inst::new(Form::Unary, PERMQ, 32).with_immediate(SWAP_MIDDLE), &[vector])
    }

    pub(super) fn pair(&mut self, low: Node, high: Node) -> Halves {
        let (low, high) = (self.value(low), self.value(high));
        match (self.length(Element::I64), self.half_count(Ty::Lanes(Element::I64))) {
            (64, count) => {
                let half = |half: u8| {
                    let indices = self.indices(|lane| 8 * half + lane / 2 + 16 * (lane % 2));
                    self.vector(Inst::new(Form::Ternary, PERMT2D, 64), &[low, indices, high])
                };
                (0..count as u8).map(half).collect()
            }
            (32, 2) => {
                let [low, high] = [low, high].map(|vector| self.swap_middle(vector));
                [UNPCKLPS, UNPCKHPS].into_iter().map(|opcode| self.vector_binary(opcode, 32, low, high)).collect()
            }
            (32, _) => {
                let pieces = [UNPCKLPS, UNPCKHPS].map(|opcode| self.vector_binary(opcode, 16, low, high));
                smallvec![self.vector(Inst::new(Form::Binary, INSERT128, 32).with_immediate(1), &pieces)]
            }
            _ => smallvec![self.vector_binary(UNPCKLPS, 16, low, high)],
        }
    }

    /// The low one or two bytes of each lane, packed at the start of a register.
    pub(super) fn pack(&mut self, vector: Node, bytes: u8) -> Node {
        let length = self.length(Element::I32);
        if self.evex() {
            return self.vector(Inst::new(Form::Extract, if bytes == 1 { MOVDB } else { MOVDW }, length), &[vector]);
        }
        let picks =
            self.pooled(Class::Vector, std::array::from_fn(|at| (at as u8 / bytes * 4 + at as u8 % bytes) % 16));
        let packed = self.vector_binary(SHUFB, length, vector, picks);
        match (length, bytes) {
            (16, _) => packed,
            (_, 1) => {
                let firsts = self.indices(|lane| lane % 2 * 4);
                self.vector_binary(PERMD, length, firsts, packed)
            }
            _ => self.swap_middle(packed),
        }
    }
}
