//! Loads, stores and atomics, and their addressing modes.

use lanewright_ir::{AtomicKind, Op};
use smallvec::{SmallVec, smallvec};

use super::{Halves, Selector, by_width};
use crate::graph::{Node, Nodes};
use crate::regalloc::Class;
use crate::vir::{Element, Ty, Vop};
use crate::x86::mir::{Form, Inst, Masking, Memory};
use crate::x86::opcodes::*;

/// An addressing mode, with its base and any index.
#[derive(Clone)]
struct Address {
    memory: Memory,
    registers: SmallVec<[Node; 2]>,
}

impl Address {
    fn plus(&self, bytes: usize) -> Address {
        let displacement = self.memory.displacement + bytes as i32;
        Address { memory: Memory { displacement, ..self.memory }, registers: self.registers.clone() }
    }
}

impl Selector<'_> {
    /// An address as a term and a displacement, which leaves room to add the size of a vector.
    fn split_displacement(&self, address: Node) -> (Node, i32) {
        match self.vir.split_constant(address) {
            (term, constant) if constant.unsigned_abs() < 1 << 30 => (term, constant as i32),
            _ => (address, 0),
        }
    }

    fn address(&mut self, address: Node) -> Address {
        let (term, displacement) = self.split_displacement(address);
        let (registers, scale) = match self.vir.operands_of(term, Op::Add) {
            Some(&[base, index]) if self.vir[term].block == self.out.current() || self.vir[base].op == Vop::Frame => {
                let scaled =
                    self.vir.operands_of(index, Op::Shl).and_then(|args| Some((args[0], self.vir.constant(args[1])?)));
                let (index, scale) = scaled.filter(|&(_, scale)| scale <= 3).unwrap_or((index, 0));
                (smallvec![self.value(base), self.value(index)], Some(scale as u8))
            }
            _ => (smallvec![self.value(term)], None),
        };
        Address { memory: Memory { displacement, scale, broadcast: false }, registers }
    }

    /// An instruction with `operands`, any mask included, and then a memory operand.
    fn access(&mut self, inst: Inst, class: Class, operands: &[Node], address: &Address) -> Node {
        let args: Nodes = operands.iter().chain(&address.registers).copied().collect();
        self.emit(Inst { memory: Some(address.memory), ..inst }, class, &args)
    }

    fn read_vector(&mut self, opcode: Opcode, length: u8, address: &Address) -> Node {
        self.access(Inst::new(Form::Unary, opcode, length), Class::Vector, &[], address)
    }

    fn write(&mut self, opcode: Opcode, size: u8, value: Node, address: &Address) {
        self.access(Inst::new(Form::Store, opcode, size), Class::None, &[value], address);
    }

    pub(super) fn load(&mut self, node: Node, bytes: u8) -> Halves {
        let (ty, address) = (self.vir[node].ty, self.address(self.vir[node].args[0]));
        let element = ty.element();
        if !ty.is_scalar() || (bytes >= 4 && self.splat_uses[node] == self.uses[node]) {
            let spread = self.read_vector(by_width(element, BROADCASTD, BROADCASTQ), self.length(element), &address);
            return smallvec![spread; self.half_count(ty)];
        }
        let opcode = match bytes {
            1 => MOVZX8,
            2 => MOVZX16,
            _ => MOV,
        };
        smallvec![self.access(Inst::new(Form::Unary, opcode, bytes.max(4)), Class::General, &[], &address)]
    }

    pub(super) fn store(&mut self, args: &[Node], bytes: u8) -> Halves {
        let (ty, address, value) = (self.vir[args[1]].ty, self.address(args[0]), self.value(args[1]));
        let (opcode, size) = match (ty, bytes) {
            (Ty::Lanes(element), _) => (by_width(element, MOVD_OUT, MOVQ_OUT), 16),
            (_, 1) => (MOV_STORE8, 4),
            (_, 2) => (MOV_STORE16, 4),
            _ => (MOV_STORE, bytes),
        };
        self.write(opcode, size, value, &address);
        Halves::new()
    }

    pub(super) fn prefetch(&mut self, address: Node) -> Halves {
        let address = self.address(address);
        self.access(Inst::new(Form::Hint, PREFETCH, 4), Class::None, &[], &address);
        Halves::new()
    }

    pub(super) fn load_lanes(&mut self, node: Node, bytes: u8) -> Halves {
        let (args, ty) = (&self.vir[node].args, self.vir[node].ty);
        let (element, address) = (ty.element(), self.address(args[0]));
        let length = self.length(element);
        let opcode = match bytes {
            1 => MOVZXBD,
            2 => MOVZXWD,
            _ => by_width(element, MOVUPS, MOVUPD),
        };
        let masks = (!self.is_full(args[1])).then(|| self.mask_for(args[1], element));
        let masked = if self.evex() {
            Inst { masking: Masking::Zeroing, ..Inst::new(Form::Unary, opcode, length) }
        } else {
            Inst::new(Form::Binary, by_width(element, MASKMOVPS, MASKMOVPD), length)
        };
        let count = self.half_count(ty);
        let load_half = |half: usize| {
            let address = address.plus(half * usize::from(length));
            match &masks {
                Some(masks) => self.access(masked, Class::Vector, &[masks[half]], &address),
                None => self.read_vector(opcode, length, &address),
            }
        };
        (0..count).map(load_half).collect()
    }

    pub(super) fn store_lanes(&mut self, args: &[Node], bytes: u8) -> Halves {
        let (element, address, halves) = (self.vir[args[1]].ty.element(), self.address(args[0]), self.halves(args[1]));
        let length = self.length(element);
        let opcode = match bytes {
            1 | 2 if !self.evex() => {
                let packed = self.pack(halves[0], bytes);
                let opcode =
                    [MOVD_OUT, MOVQ_OUT, MOVUPS_STORE][(u32::from(bytes) * self.target.lanes / 4).ilog2() as usize];
                self.write(opcode, 16, packed, &address);
                return Halves::new();
            }
            1 => MOVDB,
            2 => MOVDW,
            _ => by_width(element, MOVUPS_STORE, MOVUPD_STORE),
        };
        let masks = (!self.is_full(args[2])).then(|| self.mask_for(args[2], element));
        for (half, value) in halves.into_iter().enumerate() {
            let (inst, operands): (_, Nodes) = match masks.as_ref().map(|masks| masks[half]) {
                None => (Inst::new(Form::Store, opcode, length), smallvec![value]),
                Some(mask) if self.evex() => (
                    Inst { masking: Masking::Masked, ..Inst::new(Form::Store, opcode, length) },
                    smallvec![value, mask],
                ),
                Some(mask) => (
                    Inst::new(Form::MaskedStore, by_width(element, MASKMOVPS_STORE, MASKMOVPD_STORE), length),
                    smallvec![mask, value],
                ),
            };
            self.access(inst, Class::None, &operands, &address.plus(half * usize::from(length)));
        }
        Halves::new()
    }

    pub(super) fn gather_or_scatter(&mut self, node: Node) -> Halves {
        let data = &self.vir[node];
        let stored = data.args.get(3).copied();
        let (element, index) = (self.vir[stored.unwrap_or(node)].ty.element(), self.vir[data.args[1]].ty.element());
        // If either the data or the offsets are wide, everything goes in halves.
        let widest = if index.is_wide() { index } else { element };
        let masks_follow_data = !self.evex() && !element.is_wide();
        let mut pieces = |operand: Node, element: Element| {
            let halves = self.halves(operand);
            if widest.is_wide() && !element.is_wide() { self.split(halves[0]) } else { halves }
        };
        let (offsets, values) = (pieces(data.args[1], index), stored.map(|value| pieces(value, element)));
        let masks = masks_follow_data.then(|| pieces(data.args[2], element));
        let masks = masks.unwrap_or_else(|| self.mask_for(data.args[2], widest));
        let (base, displacement) = self.split_displacement(data.args[0]);
        let (base, memory) = (self.value(base), Memory { displacement, scale: Some(0), broadcast: false });
        let (variant, length) =
            (2 * usize::from(index.is_wide()) + usize::from(element.is_wide()), self.length(widest));
        let mut results = Halves::new();
        for half in 0..offsets.len() {
            let address = Address { memory, registers: smallvec![base, offsets[half]] };
            if let Some(values) = &values {
                let inst = Inst::new(Form::Scatter, [SCATTERDD, SCATTERDQ, SCATTERQD, SCATTERQQ][variant], length);
                self.access(inst, Class::None, &[values[half], masks[half]], &address);
            } else {
                let inst = Inst::new(Form::Gather, [GATHERDD, GATHERDQ, GATHERQD, GATHERQQ][variant], length);
                results.push(self.access(inst, Class::Vector, &[masks[half]], &address));
            }
        }
        if results.is_empty() || element.is_wide() { results } else { smallvec![self.concatenate(&results)] }
    }

    pub(super) fn load_rows(&mut self, node: Node, bytes: u8) -> Halves {
        let (length, rows) = (self.length(self.vir[node].ty.element()), &self.vir[node].args);
        let insert = |index: usize| Inst::new(Form::Binary, INSERT128, length).with_immediate(index as i32);
        let load_half = |rows: &[Node]| {
            let addresses: SmallVec<[Address; 4]> = rows.iter().map(|&row| self.address(row)).collect();
            let first = self.load_row(bytes, &addresses[0]);
            addresses.iter().enumerate().skip(1).fold(first, |vector, (index, address)| {
                if bytes == 16 {
                    return self.access(insert(index), Class::Vector, &[vector], address);
                }
                let row = self.load_row(bytes, address);
                self.vector(insert(index), &[vector, row])
            })
        };
        rows.chunks(usize::from(length) / 16).map(load_half).collect()
    }

    fn load_row(&mut self, bytes: u8, address: &Address) -> Node {
        let start = self.read_vector(if bytes == 16 { MOVUPS } else { MOVQ }, 16, address);
        match bytes {
            12 => self.access(
                Inst::new(Form::Binary, INSERTD, 16).with_immediate(2),
                Class::Vector,
                &[start],
                &address.plus(8),
            ),
            _ => start,
        }
    }

    pub(super) fn store_rows(&mut self, args: &[Node], bytes: u8) -> Halves {
        let length = self.length(self.vir[args[0]].ty.element());
        for (vector, rows) in self.halves(args[0]).into_iter().zip(args[1..].chunks(usize::from(length) / 16)) {
            for (index, &row) in rows.iter().enumerate() {
                let address = self.address(row);
                let extract = |form| Inst::new(form, EXTRACT128, length).with_immediate(index as i32);
                if index > 0 && bytes == 16 {
                    self.access(extract(Form::Store), Class::None, &[vector], &address);
                    continue;
                }
                let row = if index == 0 { vector } else { self.vector(extract(Form::Extract), &[vector]) };
                self.write(if bytes == 16 { MOVUPS_STORE } else { MOVQ_OUT }, 16, row, &address);
                if bytes == 12 {
                    self.access(
                        Inst::new(Form::Store, EXTRACTPS, 16).with_immediate(2),
                        Class::None,
                        &[row],
                        &address.plus(8),
                    );
                }
            }
        }
        Halves::new()
    }

    pub(super) fn atomic(&mut self, node: Node) -> Halves {
        let data = &self.vir[node];
        let (form, opcode) = match data.op {
            Vop::Atomic(AtomicKind::Add) => (Form::Exchange, XADD),
            Vop::Atomic(_) => (Form::Exchange, XCHG),
            Vop::CompareExchange => (Form::CompareExchange, CMPXCHG),
            fence => {
                let form = if fence == (Vop::Fence { after_stores: true }) { Form::Fence } else { Form::KeepOrder };
                return smallvec![self.emit(Inst::new(form, XCHG, 0), Class::None, &[])];
            }
        };
        let address = self.address(data.args[0]);
        let operands: Nodes = data.args[1..].iter().map(|&operand| self.value(operand)).collect();
        smallvec![self.access(
            Inst::new(form, opcode, data.ty.element().bytes() as u8),
            Class::General,
            &operands,
            &address
        )]
    }
}
