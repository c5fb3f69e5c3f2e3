//! The module's variables, and their initial contents.

use lanewright_back_opencl::{Element, Variable};
use lanewright_ir::{AddressSpace, Type};
use spirv::{Decoration, Op};

use crate::Unit;
use crate::assembler::{Id, MOST_OPERANDS, storage_class};

/// The most elements in one composite constant. A longer table is an array of such rows.
const ROW: u64 = 1 << 15;

impl Unit<'_> {
    pub(crate) fn declare_variables(&mut self) -> Result<(), String> {
        for variable in self.fitted.variables(true)? {
            let (data, (ty, initializer)) = (variable.data, self.contents(&variable)?);
            let out = &mut self.assembler;
            let (pointer, id) = (out.pointer_to(data.space, ty), out.id());
            let operands = [pointer, id, storage_class(data.space) as u32].into_iter().chain(initializer);
            out.declarations.add(Op::Variable, &operands.collect::<Vec<_>>());
            out.name(id, &data.name);
            out.decorate(id, Decoration::Alignment, &[data.layout.align.max(variable.element.bytes())]);
            if data.space == AddressSpace::Constant {
                out.decorate(id, Decoration::Constant, &[]);
            }
            out.variables.push(id);
            self.variables[variable.id] = id;
        }
        Ok(())
    }

    /// The variable's type and its initializer.
    fn contents(&mut self, variable: &Variable) -> Result<(Id, Option<Id>), String> {
        let element = self.assembler.ty(variable.element);
        if variable.initial.is_empty() {
            let ty = self.assembler.array(element, variable.length);
            return Ok((ty, (variable.data.space != AddressSpace::Local).then(|| self.assembler.null(ty))));
        }
        let (width, count) = (variable.length.min(ROW), variable.length.div_ceil(ROW));
        if count as usize > MOST_OPERANDS - 2 {
            return Err(format!("`{}` is too large for a SPIR-V constant", variable.data.name));
        }
        let (row_type, zero) = (self.assembler.array(element, width), self.assembler.constant(variable.element, 0));
        // What is made from a variable's address counts as a specialization constant.
        let op = if variable.data.relocations.is_empty() { Op::ConstantComposite } else { Op::SpecConstantComposite };
        let mut rows = Vec::new();
        for row in variable.initial.chunks(width as usize) {
            let mut elements: Vec<Id> = row.iter().map(|&element| self.element(variable.element, element)).collect();
            elements.resize(width as usize, zero);
            rows.push(self.assembler.declare(op, Some(row_type), &elements));
        }
        if count == 1 {
            return Ok((row_type, Some(rows[0])));
        }
        rows.resize(count as usize, self.assembler.null(row_type));
        let ty = self.assembler.array(row_type, count);
        Ok((ty, Some(self.assembler.declare(op, Some(ty), &rows))))
    }

    fn element(&mut self, ty: Type, Element { bits, target }: Element) -> Id {
        let out = &mut self.assembler;
        let (number, ty) = (out.constant(ty, bits), Some(out.ty(ty)));
        let Some(target) = target else { return number };
        let address = out.declare(Op::SpecConstantOp, ty, &[Op::ConvertPtrToU as u32, self.variables[target]]);
        if bits == 0 { address } else { out.declare(Op::SpecConstantOp, ty, &[Op::IAdd as u32, address, number]) }
    }
}
