//! Pointers.
//!
//! In the IR, a byte has one address in every space. In PTX, shared and local memory have short addresses of their own,
//! and zero is a valid one. So such a pointer has both forms: accesses take the short one, and all else the generic.

use lanewright_ir::{AddressSpace, Function, Op, Slot, Value};
use lanewright_opt::analysis::Origin;

use super::integer::Sign;
use super::{Forms, Selector};
use crate::code::{Class, Line, Operand};
use crate::layout::{DYNAMIC, Place};
use crate::{Architecture, Error, Extra, names};

/// PTX's names, in which the IR's local memory is `Shared` and its private memory `Local`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StateSpace {
    Generic,
    Global,
    Shared,
    Local,
    Const,
    Param,
}

impl StateSpace {
    pub fn suffix(self) -> &'static str {
        ["", ".global", ".shared", ".local", ".const", ".param"][self as usize]
    }

    fn has_window(self) -> bool {
        !matches!(self, StateSpace::Generic | StateSpace::Global)
    }
}

/// Where an access goes.
#[derive(Clone)]
pub(super) struct Address {
    pub space: StateSpace,
    pub base: Operand,
    pub offset: i32,
}

impl Address {
    /// Displacements are kept so small that this cannot overflow.
    const LARGEST_DISPLACEMENT: u64 = 1 << 23;

    pub fn plus(&self, bytes: u32) -> Operand {
        self.base.clone().at(self.offset + bytes as i32)
    }

    pub fn class(&self) -> Class {
        if self.space.has_window() { Class::Word } else { Class::Long }
    }
}

impl Selector<'_, '_> {
    pub(super) fn declare_slots(&mut self) -> Result<(), Error> {
        let function = self.function;
        let ops = self.analyses.cfg(function).order().iter().flat_map(|&block| &function[block].instructions);
        let slot = |&value: &Value| if let Op::SlotAddress(slot) = function[value].op { Some(slot) } else { None };
        let mut used: Vec<Slot> = ops.filter_map(slot).collect();
        used.sort_unstable();
        used.dedup();
        let total = used.iter().map(|&slot| function.slots[slot].layout.size).fold(0, u64::saturating_add);
        if total > Architecture::MAX_PRIVATE_BYTES {
            let (name, most) = (&function.name, Architecture::MAX_PRIVATE_BYTES);
            return Err(Error::Limit(format!(
                "`{name}` needs {total} bytes of private memory, and NVIDIA's limit is {most}"
            )));
        }
        for slot in used {
            let layout = function.slots[slot].layout;
            // A wider alignment lets ptxas join accesses.
            let align = if layout.size >= 16 { layout.align.max(16) } else { layout.align };
            let name = slot_name(function, slot);
            self.code.lines.push(Line::Text(format!(".local .align {align} .b8 {name}[{}];", layout.size.max(1))));
        }
        Ok(())
    }

    pub(super) fn state_space(&self, pointer: Value) -> Option<StateSpace> {
        Some(match (self.function[pointer].ty.address_space()?, self.origins.of(pointer)) {
            (AddressSpace::Generic, _) => StateSpace::Generic,
            (AddressSpace::Local, _) => StateSpace::Shared,
            (AddressSpace::Private, _) => StateSpace::Local,
            (AddressSpace::Constant, Origin::Global(id)) if matches!(self.unit.layout.place(id), Place::Bank(_)) => {
                StateSpace::Const
            }
            (AddressSpace::Constant, Origin::Param(index))
                if self.unit.layout.is_passed_by_value(self.id, index as usize) =>
            {
                StateSpace::Param
            }
            (AddressSpace::Global | AddressSpace::Constant, _) => StateSpace::Global,
        })
    }

    pub(super) fn has_window(&self, value: Value) -> bool {
        self.state_space(value).is_some_and(StateSpace::has_window)
    }

    /// A constant has none, and no access may go through it.
    pub(super) fn window(&mut self, pointer: Value) -> Operand {
        match self.forms[pointer].window.clone() {
            Some(name @ Operand::Name(_)) => self.compute(Class::Word, "mov.u32", [name]),
            other => other.unwrap_or(0.into()),
        }
    }

    pub(super) fn window_of_generic(&mut self, value: Value, generic: &Operand) -> Option<Operand> {
        let space = self.state_space(value).filter(|space| space.has_window())?;
        let generic = self.in_register(Class::Long, generic.clone());
        let long = self.compute(Class::Long, format!("cvta.to{}.u64", space.suffix()), [generic.into()]);
        Some(self.truncate(long))
    }

    pub(super) fn pointer(&mut self, value: Value) {
        let data = &self.function[value];
        self.forms[value] = match (data.op, &data.operands[..]) {
            (Op::SlotAddress(slot), _) => {
                self.variable(StateSpace::Local, Operand::name(slot_name(self.function, slot)))
            }
            (Op::GlobalAddress(id), _) => match self.unit.layout.place(id).clone() {
                Place::Bank(name) => self.variable(StateSpace::Const, Operand::Name(name)),
                Place::Global(name) => self.variable(StateSpace::Global, Operand::Name(name)),
                Place::Shared(name) => self.variable(StateSpace::Shared, Operand::Name(name)),
                Place::Dynamic(offset) => self.in_dynamic_memory((offset as i64).into()),
                Place::Address(address) => Forms { whole: Some((address as i64).into()), window: None },
                Place::PrintLog => Forms { whole: Some(self.extra(Extra::PrintLog)), window: None },
                Place::Unused => unreachable!("the layout has seen this instruction"),
            },
            (_, &[base, bytes]) => {
                let window = self.has_window(value).then(|| {
                    let terms = [self.window(base), self.low_word(bytes)];
                    self.compute(Class::Word, "add.s32", terms)
                });
                let terms = [base, bytes].map(|term| self.operand(term));
                Forms { whole: Some(self.compute(Class::Long, "add.s64", terms)), window }
            }
            _ => unreachable!("no other operation is sent here"),
        };
    }

    pub(super) fn variable(&mut self, space: StateSpace, name: Operand) -> Forms {
        let whole = match space {
            // These are contained, so nothing reads their generic address.
            StateSpace::Const | StateSpace::Param => 0.into(),
            _ => self.compute(Class::Long, format!("cvta{}.u64", space.suffix()), [name.clone()]),
        };
        Forms { whole: Some(whole), window: space.has_window().then_some(name) }
    }

    pub(super) fn in_dynamic_memory(&mut self, offset: Operand) -> Forms {
        let start = self.compute(Class::Word, "mov.u32", [Operand::name(DYNAMIC)]);
        let window = self.compute(Class::Word, "add.s32", [start, offset]);
        let long = self.widen(window.clone(), Sign::Unsigned);
        Forms { whole: Some(self.compute(Class::Long, "cvta.shared.u64", [long])), window: Some(window) }
    }

    /// Constant offsets become the access's displacement.
    pub(super) fn address(&mut self, pointer: Value) -> Address {
        let (function, space) = (self.function, self.state_space(pointer).expect("an access has a pointer"));
        let (mut base, mut offset) = (pointer, 0i64);
        while let (Op::Offset, &[inner, bytes]) = (function[base].op, &function[base].operands[..])
            && let Some(sum) = function.as_signed_constant(bytes).and_then(|bytes| bytes.checked_add(offset))
            && sum.unsigned_abs() < Address::LARGEST_DISPLACEMENT
        {
            (base, offset) = (inner, sum);
        }
        let base = match self.forms[base].window.clone() {
            Some(name @ Operand::Name(_)) => name,
            _ if space.has_window() => {
                let window = self.window(base);
                self.in_register(Class::Word, window).into()
            }
            _ => {
                let whole = self.operand(base);
                self.in_register(Class::Long, whole).into()
            }
        };
        Address { space, base, offset: offset as i32 }
    }

    pub(super) fn is_in_space(&mut self, space: AddressSpace, pointer: Value) -> Operand {
        let generic = self.operand(pointer);
        let generic = Operand::Register(self.in_register(Class::Long, generic));
        let [shared, local] =
            ["isspacep.shared", "isspacep.local"].map(|test| self.compute(Class::Predicate, test, [generic.clone()]));
        match space {
            AddressSpace::Local => shared,
            AddressSpace::Private => local,
            // `isspacep.global` says nothing of a null pointer.
            _ => {
                let is_elsewhere = self.compute(Class::Predicate, "or.pred", [shared, local]);
                self.compute(Class::Predicate, "not.pred", [is_elsewhere])
            }
        }
    }
}

fn slot_name(function: &Function, slot: Slot) -> String {
    names::numbered(&function.slots[slot].name, 's', slot)
}
