//! The head of a function: its type, its parameters and, for a kernel, its entry point.

use lanewright_back_opencl::{Declared, stand_in};
use lanewright_ir::{AddressSpace, Inlining, Kernel, KernelParam, ParamKind, Type, Value};
use spirv::{Capability, Decoration, ExecutionMode, FunctionControl, FunctionParameterAttribute, Op};

use crate::Writer;
use crate::assembler::Id;

impl Writer<'_, '_> {
    /// Gives the parameters that must be cast before they are used.
    pub(crate) fn signature(&mut self) -> Vec<Value> {
        let function = self.function;
        let records = |index: usize| function.kernel.as_ref().map(|kernel| &kernel.params[index]);
        let params = function.params().iter().enumerate();
        let types: Vec<Id> = params.map(|(index, &param)| self.parameter_type(param, records(index))).collect();
        let result = self.passed_type(function.result);
        let signature = self.out().declare(Op::TypeFunction, None, &[&[result], &types[..]].concat());
        let control = match function.inlining {
            Inlining::Unspecified => FunctionControl::NONE,
            Inlining::Always => FunctionControl::INLINE,
            Inlining::Never => FunctionControl::DONT_INLINE,
        };
        let id = self.out().compute(Op::Function, result, &[control.bits(), signature]);
        self.unit.functions[self.id] = id;
        self.out().name(id, &function.name);
        let mut to_cast = Vec::new();
        for (index, (&param, ty)) in function.params().iter().zip(types).enumerate() {
            self.values[param] = self.out().compute(Op::FunctionParameter, ty, &[]);
            to_cast
                .extend((function[param].ty.address_space().is_some() && ty != self.type_of(param)).then_some(param));
            records(index).into_iter().for_each(|record| self.describe(param, record));
        }
        function.kernel.iter().for_each(|kernel| self.entry_point(id, kernel));
        to_cast
    }

    /// Functions pass one another pointers to bytes.
    pub(crate) fn passed_type(&mut self, ty: Type) -> Id {
        match ty {
            Type::Pointer(space) => self.out().pointer_to_number(space, Type::I8),
            other => self.out().ty(other),
        }
    }

    fn parameter_type(&mut self, param: Value, record: Option<&KernelParam>) -> Id {
        let ty = self.function[param].ty;
        let Some(record) = record else { return self.passed_type(ty) };
        let declared = Declared::of(record).filter(|declared| {
            ty.address_space().is_some() && declared.element == self.fitted.pointees.of(self.id, param).ty
        });
        match (record.kind, ty, declared) {
            (ParamKind::Image(kind, access), ..) => self.out().image(kind, access),
            (ParamKind::Bytes(layout), Type::Pointer(_), _) => {
                let ((element, length), out) = (stand_in(layout), self.out());
                let element = out.ty(element);
                let array = out.array(element, length);
                let structure = out.declare(Op::TypeStruct, None, &[array]);
                out.pointer_to(AddressSpace::Private, structure)
            }
            (_, Type::Pointer(space), Some(declared)) => self.out().pointer_to_number(space, declared.ty()),
            _ => self.type_of(param),
        }
    }

    fn describe(&mut self, param: Value, record: &KernelParam) {
        let (id, is_pointer) = (self.values[param], self.function[param].ty.address_space().is_some());
        let is_const = is_pointer && self.fitted.pointees.of(self.id, param).is_const;
        let out = self.out();
        out.name(id, &record.name);
        let mut attribute =
            |attribute: FunctionParameterAttribute| out.decorate(id, Decoration::FuncParamAttr, &[attribute as u32]);
        match record.kind {
            ParamKind::Bytes(layout) if is_pointer => {
                attribute(FunctionParameterAttribute::ByVal);
                out.decorate(id, Decoration::Alignment, &[layout.align]);
            }
            ParamKind::Buffer { .. } | ParamKind::Local { .. } => {
                record.is_restrict.then(|| attribute(FunctionParameterAttribute::NoAlias));
                is_const.then(|| attribute(FunctionParameterAttribute::NoWrite));
            }
            _ => {}
        }
    }

    fn entry_point(&mut self, id: Id, kernel: &Kernel) {
        let (name, out) = (&self.function.name, &mut self.unit.assembler);
        out.entry_points.push((id, name.clone()));
        // What may fuse has fused already, alike for every target.
        out.modes.add(Op::ExecutionMode, &[id, ExecutionMode::ContractionOff as u32]);
        if let Some([x, y, z]) = kernel.required_group_size {
            out.modes.add(Op::ExecutionMode, &[id, ExecutionMode::LocalSize as u32, x, y, z]);
        }
        if let Some(size) = kernel.required_sub_group_size {
            out.require(Capability::SubgroupDispatch);
            out.require_version(1, "a fixed sub-group size");
            out.modes.add(Op::ExecutionMode, &[id, ExecutionMode::SubgroupSize as u32, size]);
        }
        // Integers have no sign here, so drivers find the types for the host in a string of this form.
        let is_plain =
            |record: &KernelParam| record.type_name.chars().all(|c| c.is_ascii_alphanumeric() || "_* ".contains(c));
        if !kernel.params.is_empty() && kernel.params.iter().all(is_plain) {
            let types: String = kernel.params.iter().map(|record| format!("{},", record.type_name)).collect();
            out.text(&format!("kernel_arg_type.{name}.{types}"));
        }
    }
}
