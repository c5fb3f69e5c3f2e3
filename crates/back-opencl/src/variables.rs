//! The module's variables as arrays of numbers.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Global, GlobalData, Op, Type};

use crate::{Fitted, instructions};

pub struct Variable<'a> {
    pub id: Global,
    pub data: &'a GlobalData,
    pub element: Type,
    pub length: u64,
    /// The first elements; the rest are zero.
    pub initial: Vec<Element>,
}

#[derive(Clone, Copy)]
pub struct Element {
    pub bits: u64,
    /// Its address is added to the bits.
    pub target: Option<Global>,
}

impl Fitted {
    /// The variables that the functions use, each after those that it points to. What only `printf` is given counts
    /// if `with_literals`.
    pub fn variables(&self, with_literals: bool) -> Result<Vec<Variable<'_>>, String> {
        let mut pending = Vec::new();
        for function in self.order.iter().map(|&id| &self.module.functions[id]) {
            let users = instructions(function).into_iter().map(|value| &function[value]);
            let operands =
                users.filter(|user| with_literals || user.op != Op::Print).flat_map(|user| user.operands.clone());
            for operand in operands.chain(function.blocks.values().flat_map(|block| block.terminator.uses())) {
                if let Op::GlobalAddress(id) = function[operand].op {
                    pending.push((id, false));
                }
            }
        }
        pending.reverse();
        // A variable that has been met is finished once all that it points to are.
        let (mut is_finished, mut variables) = (SecondaryMap::<Global, Option<bool>>::new(), Vec::new());
        while let Some((id, has_targets)) = pending.pop() {
            let data = &self.module.globals[id];
            match is_finished[id] {
                _ if has_targets => variables.push(self.variable(id)?),
                Some(true) => continue,
                Some(false) => return Err(format!("`{}` points to itself, directly or not", data.name)),
                None => {
                    pending.extend([(id, true)].into_iter().chain(data.relocations.iter().map(|to| (to.target, false))))
                }
            }
            is_finished[id] = Some(has_targets);
        }
        Ok(variables)
    }

    fn variable(&self, id: Global) -> Result<Variable<'_>, String> {
        let data = &self.module.globals[id];
        let element = self.pointees.element_of(id, data);
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let numbers = data.contents.chunks(element.bytes() as usize).map(number);
        let mut initial: Vec<Element> = numbers.map(|bits| Element { bits, target: None }).collect();
        for pointer in &data.relocations {
            if !pointer.offset.is_multiple_of(8) {
                return Err(format!("`{}` holds a pointer that is not aligned", data.name));
            }
            let index = pointer.offset as usize / 8;
            initial.resize(initial.len().max(index + 1), Element { bits: 0, target: None });
            initial[index].target = Some(pointer.target);
        }
        Ok(Variable { id, data, element, length: data.layout.size.div_ceil(element.bytes().into()).max(1), initial })
    }
}
