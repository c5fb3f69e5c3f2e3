//! Keeps in registers the private variables that are only ever read and written whole. Most accesses of unoptimized
//! code are to those, and none of them can be out of bounds.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Function, Op, Slot, Type, Value};

use super::{Body, Result, Translator};
use crate::code::{Register, Step};

impl Translator<'_> {
    /// Gives each such variable's first register.
    pub(super) fn hold_variables(&mut self, function: &Function) -> Result<SecondaryMap<Slot, Option<Register>>> {
        let (first, mut held) = (self.code.registers.len(), SecondaryMap::new());
        for (slot, &ty) in whole_types(function).iter() {
            let data = &function.slots[slot];
            if let Some(Some(ty)) = ty
                && self.module.types.layout(ty).size == data.layout.size
            {
                let register = self.allocate(ty)?;
                self.code.variable_names.insert(register, data.name.clone());
                held[slot] = Some(register);
            }
        }
        self.emit(Step::ClearVariables { first, width: self.code.registers.len() - first });
        Ok(held)
    }
}

impl Body<'_> {
    pub(super) fn held_at(&self, pointer: Value) -> Option<Register> {
        slot_at(self.function, pointer).and_then(|slot| self.held[slot])
    }
}

fn slot_at(function: &Function, pointer: Value) -> Option<Slot> {
    if let Op::SlotAddress(slot) = function[pointer].op { Some(slot) } else { None }
}

/// For each slot that is used, the type of all its accesses, unless its address has some other use.
fn whole_types(function: &Function) -> SecondaryMap<Slot, Option<Option<Type>>> {
    let mut types = SecondaryMap::<Slot, Option<Option<Type>>>::new();
    let mut note = |pointer: Value, ty: Option<Type>| {
        if let Some(slot) = slot_at(function, pointer) {
            types[slot] = Some(ty.filter(|_| types[slot].is_none_or(|known| known == ty)));
        }
    };
    for block in function.blocks.values() {
        for data in block.instructions.iter().map(|&value| &function[value]) {
            let accessed = match data.op {
                op if op.is_volatile() => None,
                Op::Load(_) => Some(data.ty),
                Op::Store(_) => Some(function[data.operands[1]].ty),
                _ => None,
            };
            data.operands.iter().zip(0..).for_each(|(&operand, index)| note(operand, accessed.filter(|_| index == 0)));
        }
        let passed = block.terminator.edges().iter().flat_map(|edge| edge.args.iter().copied());
        passed.chain(block.terminator.operand()).for_each(|value| note(value, None));
    }
    types
}
