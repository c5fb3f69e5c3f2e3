//! Follows uninitialized bytes through registers and memory.
//!
//! Reading or copying one is no fault, since padding and unused lanes are moved about all the time. It is reported
//! where it decides a branch or an address, or is stored in a buffer, with the read that first met it.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use lanewright_ir::{Location, Op, Type};
use rustc_hash::FxHashMap;

use super::{Checker, FaultKind, Home, Sighting, Span, Turn, Use};
use crate::code::{Code, Register, Step, Transfer};

/// A byte's mark is this, zero if it is defined, or else the number of its origin.
pub const NEVER_WRITTEN: u16 = u16::MAX;

/// Which of a register's bytes are undefined, as a bit for each, and the number of their origin.
#[derive(Clone, Copy, Default)]
pub(crate) struct Taint {
    bytes: u8,
    origin: u16,
}

/// What the checker keeps for one work-item.
#[derive(Default)]
pub(crate) struct Shadow {
    /// Empty unless the run is checked.
    pub registers: Vec<Taint>,
    pub(super) private: Vec<AtomicU16>,
    /// Its place in the order in which work-items start.
    pub(super) number: u32,
    pub(super) has_acquired: bool,
}

#[derive(Default)]
pub(super) struct Origins {
    /// The first is number 1.
    reads: Vec<Sighting>,
    numbers: FxHashMap<Location, u16>,
}

pub(super) fn marks(size: usize) -> Vec<AtomicU16> {
    (0..size).map(|_| AtomicU16::new(0)).collect()
}

pub(super) fn fill(marks: &[AtomicU16], mark: u16) {
    marks.iter().for_each(|cell| cell.store(mark, Relaxed));
}

impl Shadow {
    pub fn new(code: &Code) -> Shadow {
        Shadow {
            registers: vec![Taint::default(); code.registers.len()],
            private: marks(code.private.size),
            number: 0,
            has_acquired: false,
        }
    }
}

impl Checker<'_> {
    pub fn begin_item(&self, shadow: &mut Shadow, place_in_group: u32) {
        (shadow.number, shadow.has_acquired) = (self.races.number_of(place_in_group), false);
    }

    /// For a step that touches no memory.
    #[inline]
    pub(super) fn follow(&mut self, step: &Step, turn: &mut Turn) {
        let taints = &mut turn.shadow.registers;
        match *step {
            Step::Evaluate { op, ty, operand_ty, to, operands, count } => {
                let operands = &operands[..count.into()];
                taints[to] = match operands.iter().map(|&operand| taints[operand]).find(|taint| taint.bytes != 0) {
                    None => Taint::default(),
                    Some(Taint { origin, .. }) => {
                        let sides = [0, operands.len() - 1]
                            .map(|side| (taints[operands[side]].bytes, turn.registers[operands[side]]));
                        Taint { bytes: spread(op, operand_ty, sides) & whole(ty), origin }
                    }
                };
            }
            Step::Move { to, from, width: 1 } => taints[to] = taints[from],
            Step::Move { to, from, width } => taints.copy_within(from..from + width, to),
            Step::ClearVariables { first, width } => {
                taints[first..first + width].fill(Taint { bytes: u8::MAX, origin: NEVER_WRITTEN })
            }
            Step::ReadVariable { to, from, width } => {
                for index in 0..width {
                    let mut taint = turn.shadow.registers[from + index];
                    if taint.origin == NEVER_WRITTEN {
                        taint.origin =
                            self.origin_at(turn, |this| format!("reads `{}`", this.code.variable_names[&from]));
                    }
                    turn.shadow.registers[to + index] = taint;
                }
            }
            Step::Select { to, condition, arms, width } => {
                match (taints[condition], arms[usize::from(turn.registers[condition] == 0)]) {
                    (Taint { bytes: 0, .. }, from) => taints.copy_within(from..from + width, to),
                    (Taint { origin, .. }, _) => taints[to..to + width].fill(Taint { bytes: u8::MAX, origin }),
                }
            }
            Step::JumpUnless(condition, _) => self.require_defined(condition, "branches on it", turn),
            _ => {}
        }
    }

    /// A built-in function may branch on a lane of a vector that its caller never looks at, so that is let pass.
    #[inline]
    pub(super) fn require_defined(&mut self, register: Register, act: &str, turn: &Turn) {
        let taint = turn.shadow.registers[register];
        if taint.bytes != 0 && turn.position.is_in_users_code(self.code) {
            self.blame(taint.origin, turn, || act.to_owned());
        }
    }

    #[cold]
    fn blame(&mut self, origin: u16, turn: &Turn, act: impl FnOnce() -> String) {
        let (index, location) = (usize::from(origin) - 1, turn.position.location(self.code));
        self.report(FaultKind::Uninitialized, [self.origins.reads[index].location; 2], |this| {
            (this.origins.reads[index].clone(), Some(Sighting { location, item: turn.id(), act: act() }))
        });
    }

    /// With no span, the load is skipped and gives zeros.
    #[inline]
    pub(super) fn load(&mut self, transfer: &Transfer, span: Option<Span>, turn: &mut Turn) {
        for (leaf, register) in self.code.leaves[transfer.leaves.clone()].iter().zip(transfer.value..) {
            turn.shadow.registers[register] = match span {
                Some(span) => {
                    self.taint_of(Span { offset: span.offset + leaf.start, length: leaf.len(), ..span }, turn)
                }
                None => {
                    turn.registers[register] = 0;
                    Taint::default()
                }
            };
        }
    }

    #[inline]
    pub(super) fn store(&mut self, transfer: &Transfer, span: Span, turn: &Turn) {
        for (leaf, &taint) in
            self.code.leaves[transfer.leaves.clone()].iter().zip(&turn.shadow.registers[transfer.value..])
        {
            let is_result = matches!(span.home, Home::Region(_));
            if taint.bytes != 0 && is_result {
                self.blame(taint.origin, turn, || format!("stores it in `{}`", span.object.name));
            }
            for (index, mark) in self.marks_of(span, turn).get(leaf.clone()).unwrap_or_default().iter().enumerate() {
                mark.store(if taint.bytes >> index & 1 == 1 && !is_result { taint.origin } else { 0 }, Relaxed);
            }
        }
    }

    /// A structure's padding is never written, so a copy to a buffer is blamed only if none of it is.
    pub(super) fn copy(&mut self, to: Span, from: Span, turn: &Turn) {
        let mut marks: Vec<u16> = self.marks_of(from, turn).iter().map(|mark| mark.load(Relaxed)).collect();
        if marks.iter().all(|&mark| mark == 0) {
            return self.define(to, turn);
        }
        let first = marks.iter().position(|&mark| mark != 0).unwrap_or(0);
        let origin = self.origin_of(marks[first], from, turn);
        if let Home::Region(_) = to.home {
            if !marks.contains(&0) {
                self.blame(origin, turn, || format!("stores it in `{}`", to.object.name));
            }
            // Origins have no meaning in a later launch.
            marks.iter_mut().filter(|mark| **mark != 0).for_each(|mark| *mark = NEVER_WRITTEN);
        } else {
            marks.iter_mut().filter(|mark| **mark == NEVER_WRITTEN).for_each(|mark| *mark = origin);
        }
        self.marks_of(to, turn).iter().zip(marks).for_each(|(cell, mark)| cell.store(mark, Relaxed));
    }

    pub(super) fn update(&mut self, span: Span, to: Register, operand: Register, turn: &mut Turn) {
        self.require_defined(operand, "gives it to an atomic operation", turn);
        turn.shadow.registers[to] = self.taint_of(span, turn);
        if !matches!(turn.position.op(self.code), Op::Atomic(kind, _) if kind.operation().is_none()) {
            self.require_defined(to, "updates it atomically", turn);
        }
        self.define(span, turn);
    }

    pub(super) fn define(&self, span: Span, turn: &Turn) {
        fill(self.marks_of(span, turn), 0);
    }

    #[inline]
    fn taint_of(&mut self, span: Span, turn: &Turn) -> Taint {
        let (mut bytes, mut mark) = (0, 0);
        for (index, own) in
            self.marks_of(span, turn).iter().map(|mark| mark.load(Relaxed)).enumerate().filter(|&(_, own)| own != 0)
        {
            (bytes, mark) = (bytes | 1 << index, own);
        }
        if bytes == 0 { Taint::default() } else { Taint { bytes, origin: self.origin_of(mark, span, turn) } }
    }

    fn origin_of(&mut self, mark: u16, span: Span, turn: &Turn) -> u16 {
        let address = span.object.address + span.offset as u64;
        let act = |this: &Self| this.sight(turn, address, span.length as u64, Use::Read, "").act;
        if mark == NEVER_WRITTEN { self.origin_at(turn, act) } else { mark }
    }

    /// The number of this read of what was never written.
    #[cold]
    fn origin_at(&mut self, turn: &Turn, act: impl FnOnce(&Self) -> String) -> u16 {
        let (location, count) = (turn.position.location(self.code), self.origins.reads.len() as u16);
        match self.origins.numbers.get(&location) {
            Some(&known) => known,
            None if count == NEVER_WRITTEN - 1 => count,
            None => {
                let act = format!("{}; nothing has been written there", act(self));
                self.origins.reads.push(Sighting { location, item: turn.id(), act });
                *self.origins.numbers.entry(location).or_insert(count + 1)
            }
        }
    }

    /// Empty for memory that is all defined.
    #[inline]
    fn marks_of<'s>(&'s self, span: Span, turn: &'s Turn) -> &'s [AtomicU16] {
        let marks = match span.home {
            _ if self.checks_only_bounds => return &[],
            Home::Private(start) => &turn.shadow.private[start..],
            Home::Local(start) => &self.local_marks[start..],
            Home::Region(index) => self.traits[index].marks.unwrap_or_default(),
        };
        marks.get(span.offset..span.offset + span.length).unwrap_or_default()
    }
}

fn whole(ty: Type) -> u8 {
    u8::MAX >> (8 - ty.bytes().max(1))
}

/// The undefined bytes of a result, from those of the first and last operands and their values. Packing and unpacking
/// keep bytes apart. Anything else mixes them.
fn spread(op: Op, from: Type, [(a, a_bits), (b, b_bits)]: [(u8, u64); 2]) -> u8 {
    let zeros = |taint: u8, bits: u64| {
        (0..8).filter(|byte| bits >> (8 * byte) & 0xff == 0).fold(0, |all, byte| all | 1 << byte) & !taint
    };
    let distance = b_bits as u32 % from.bits();
    match op {
        Op::Trunc | Op::ZExt | Op::Bitcast | Op::PointerToInt | Op::IntToPointer | Op::CastSpace => a,
        Op::And => (a | b) & !zeros(a, a_bits) & !zeros(b, b_bits),
        Op::Or | Op::Xor => a | b,
        Op::Shl if b == 0 => a << (distance / 8) | a.unbounded_shl(distance.div_ceil(8)),
        Op::LShr if b == 0 => a >> (distance / 8) | a.unbounded_shr(distance.div_ceil(8)),
        Op::Mul if a == 0 && a_bits == 0 || b == 0 && b_bits == 0 => 0,
        _ => u8::MAX,
    }
}
