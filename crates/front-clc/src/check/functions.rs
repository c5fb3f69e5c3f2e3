//! Declarations and definitions of functions.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{AddressSpace, Inlining, KernelParam};

use super::statements::Body;
use super::{Binding, Checker, Declaration, Storage};
use crate::context::{Result, Symbol, fail};
use crate::tree::{Definition, Function, FunctionId, LaunchAttributes, StmtId, VariableId};
use crate::types::{Opaque, Qualified, Qualifiers, Type};

impl Checker<'_, '_> {
    /// Makes an array parameter the pointer that it stands for. `in_brackets` are the pointer's qualifiers.
    pub fn adjust_parameter(&mut self, parameter: &mut Declaration, in_brackets: Qualifiers) -> Result<()> {
        if let Type::Array(element, _) = parameter.ty.ty {
            let element = Qualified { ty: self.program.types.get(element).ty, ..parameter.ty };
            let pointer = self.program.types.pointer_to(element, self.default_pointee_space());
            parameter.ty = Qualified { ty: pointer, qualifiers: in_brackets };
        }
        let position = parameter.position;
        if parameter.parameters.is_some() {
            return fail(position, "a function cannot be a parameter", "pass a number that says what to do");
        }
        if matches!(parameter.ty.ty, Type::Opaque(Opaque::Image(..))) {
            // An image's texels are in global memory, and some programs say so.
            parameter.ty.qualifiers.space.take_if(|space| *space == AddressSpace::Global);
        }
        if *parameter.ty.qualifiers.space.get_or_insert(AddressSpace::Private) != AddressSpace::Private {
            return fail(position, "a parameter is always in `private` memory", "add `*`, or remove the address space");
        }
        Ok(())
    }

    pub fn declare_function(&mut self, name: Symbol, declaration: &Declaration) -> Result<FunctionId> {
        let Declaration { position, attributes, ty: Qualified { ty: result, .. }, .. } = *declaration;
        if attributes.is_kernel && result != Type::Void {
            return fail(position, "a kernel must return `void`", "write its results to a `global` buffer");
        }
        if matches!(result, Type::Array(..)) {
            return fail(position, "a function cannot return an array", "put the array in a structure");
        }
        if attributes.is_variadic {
            return fail(position, "OpenCL C has no variadic functions", "use a variadic macro");
        }
        self.bind(name, Binding::Function, position)?;
        let declared = Function {
            name,
            position,
            result,
            parameter_types: declaration.parameters.iter().flatten().map(|parameter| parameter.ty.ty).collect(),
            is_static: false,
            is_only_inline: true,
            is_kernel: false,
            is_overloadable: attributes.is_overloadable,
            inlining: Inlining::Unspecified,
            launch: LaunchAttributes::default(),
            definition: None,
        };
        let id = self.find_or_add(declared)?;
        let function = &mut self.program.functions[id];
        function.is_static |= declaration.storage == Storage::Static;
        function.is_only_inline &= attributes.is_inline && declaration.storage != Storage::Extern;
        function.is_kernel |= attributes.is_kernel;
        let is_marked = attributes.is_inline && function.inlining == Inlining::Unspecified;
        function.inlining = attributes.inlining.unwrap_or(if is_marked { Inlining::Always } else { function.inlining });
        function.launch = attributes.launch.union(function.launch);
        Ok(id)
    }

    fn find_or_add(&mut self, declared: Function) -> Result<FunctionId> {
        let overloads = self.overloads.entry(declared.name).or_default();
        for &id in overloads.iter() {
            let earlier = &self.program.functions[id];
            let same_parameters = earlier.parameter_types == declared.parameter_types;
            if same_parameters && earlier.result == declared.result {
                return Ok(id);
            }
            if same_parameters || !(earlier.is_overloadable || declared.is_overloadable) {
                let message = format!("`{}` was declared before, with other types", self.context.name(declared.name));
                let help = "make the two agree, or mark both `__attribute__((overloadable))`";
                return fail(declared.position, message, help);
            }
        }
        let id = self.program.functions.push(declared);
        overloads.push(id);
        Ok(id)
    }

    /// Declares the parameters, in the scope that the caller has opened for the body.
    pub fn begin_function(&mut self, id: FunctionId, declaration: &Declaration) -> Result<Vec<VariableId>> {
        let function = &self.program.functions[id];
        if function.definition.is_some() {
            let message = format!("`{}` is defined twice", self.context.name(function.name));
            return fail(declaration.position, message, "remove or rename one of the two");
        }
        if function.result != Type::Void {
            self.layout(function.result, declaration.position)?;
        }
        self.surroundings.function = Some(id);
        self.body = Body::default();
        let declare = |parameter: &Declaration| {
            let variable = self.new_variable(parameter.name, parameter.ty, parameter.position);
            self.define_variable(variable, None)?;
            let bound = parameter.name.map(|name| self.bind(name, Binding::Variable(variable), parameter.position));
            bound.transpose().map(|_| variable)
        };
        declaration.parameters.iter().flatten().map(declare).collect()
    }

    pub fn end_function(
        &mut self,
        id: FunctionId,
        parameters: Vec<VariableId>,
        body: StmtId,
        kernel: Vec<KernelParam>,
    ) {
        self.report_missing_labels();
        let Body { calls, refusal, .. } = std::mem::take(&mut self.body);
        self.program.functions[id].definition =
            Some(Definition { parameters, kernel_parameters: kernel, body, calls, refusal });
    }

    /// Searches the call graph depth first from the functions that are wanted, for a call of a function that is still
    /// on the path.
    pub fn refuse_recursion(&self) -> Result<()> {
        #[derive(Clone, Copy, Default)]
        enum Visit {
            #[default]
            NotYet,
            OnPath,
            Done,
        }
        let functions = &self.program.functions;
        let calls = |id: FunctionId| functions[id].definition.iter().flat_map(|definition| &definition.calls);
        let mut visits = SecondaryMap::<FunctionId, Visit>::new();
        for root in functions.keys().filter(|&id| functions[id].is_root(self.context.purpose)) {
            let mut path = vec![(root, calls(root))];
            while let Some((caller, remaining)) = path.last_mut() {
                visits[*caller] = Visit::OnPath;
                match remaining.next().map(|&(callee, position)| (visits[callee], callee, position)) {
                    Some((Visit::NotYet, callee, _)) => path.push((callee, calls(callee))),
                    Some((Visit::Done, ..)) => {}
                    Some((Visit::OnPath, callee, position)) => {
                        let message =
                            format!("this call of `{}` is recursive", self.context.name(functions[callee].name));
                        return fail(
                            position,
                            message,
                            "OpenCL C forbids recursion; use a loop, with an array as its stack",
                        );
                    }
                    None => {
                        visits[*caller] = Visit::Done;
                        path.pop();
                    }
                }
            }
        }
        Ok(())
    }
}
