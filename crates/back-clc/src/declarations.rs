//! Variables in memory, and the head of a function.

use lanewright_back_opencl::{Declared, Element, Pointee, Variable, instructions, stand_in};
use lanewright_ir::{AddressSpace, Inlining, Kernel, KernelParam, Layout, Op, ParamKind, Type, Value};

use crate::spelling::{Expression, declaration, digits, string_literal};
use crate::{Unit, Writer};

const LINE_WIDTH: usize = 116;

impl Unit<'_> {
    /// Names all, and declares those that belong at file scope.
    pub(crate) fn declare_variables(&mut self, variables: &[Variable]) -> Vec<String> {
        variables
            .iter()
            .for_each(|variable| self.variables[variable.id] = self.names.at_file_scope(&variable.data.name, false));
        let shared = variables.iter().filter(|variable| variable.data.space != AddressSpace::Local);
        shared.map(|variable| format!("{} = {};\n", self.variable(variable), self.initializer(variable))).collect()
    }

    fn variable(&self, variable: &Variable) -> String {
        let (space, is_signed) = (variable.data.space, self.fitted.pointees.of_variable(variable.id).is_signed);
        self.needs_version_2.set(self.needs_version_2.get() || space == AddressSpace::Global);
        let array = self.array(&self.variables[variable.id], variable.element, is_signed, variable.data.layout);
        format!("{space} {array}")
    }

    /// One element is a plain variable.
    fn array(&self, name: &str, element: Type, is_signed: bool, layout: Layout) -> String {
        let length = layout.size.div_ceil(element.bytes().into());
        let brackets = if length > 1 { format!("[{length}]") } else { String::new() };
        let alignment = if layout.align > element.bytes() {
            format!(" __attribute__((aligned({})))", layout.align)
        } else {
            String::new()
        };
        format!("{} {name}{brackets}{alignment}", self.type_name(element, is_signed))
    }

    fn initializer(&self, variable: &Variable) -> String {
        let is_signed = self.fitted.pointees.of_variable(variable.id).is_signed;
        let spell = |&Element { bits, target }: &Element| {
            let number = match variable.element {
                ty @ (Type::I8 | Type::I16 | Type::I32) => digits(ty, bits, is_signed, ""),
                ty => self.literal(ty, bits, is_signed),
            };
            let Some(target) = target else { return number.to_string() };
            let start = Expression::primary(&self.variables[target]).prefixed("&");
            let bytes = start.cast(&format!("{} char *", self.fitted.module.globals[target].space));
            bytes.binary("+", digits(Type::I64, bits, true, "")).cast("ulong").to_string()
        };
        let mut elements: Vec<String> = variable.initial.iter().map(spell).collect();
        elements.resize(elements.len().max(1), "0".to_owned());
        if variable.length == 1 {
            return elements.concat();
        }
        let per_line = (LINE_WIDTH / (2 + elements.iter().map(String::len).max().unwrap_or(1))).max(1);
        match elements.chunks(1 << per_line.ilog2()).map(|row| row.join(", ")).collect::<Vec<_>>()[..] {
            [ref only] => format!("{{{only}}}"),
            ref rows => format!("{{\n    {}\n}}", rows.join(",\n    ")),
        }
    }
}

impl Writer<'_, '_> {
    /// All up to the function's first statement.
    pub(crate) fn head(&mut self, shared: &[Variable]) {
        let function = self.function;
        let (mut params, mut prologue) = (Vec::new(), Vec::new());
        for (index, &param) in function.params().iter().enumerate() {
            let record = function.kernel.as_ref().map(|kernel| &kernel.params[index]);
            let (declared, alias) = self.parameter(param, record);
            params.push(declared);
            prologue.extend(alias);
        }
        let start = match &function.kernel {
            Some(kernel) => self.kernel_start(kernel),
            None if function.inlining == Inlining::Never => "static __attribute__((noinline)) ".to_owned(),
            None => "static ".to_owned(),
        };
        let name = declaration(&self.passed_type(function.result), &self.unit.functions[self.id]);
        let list = if params.is_empty() { "void".to_owned() } else { params.join(", ") };
        let list =
            if name.len() + list.len() > LINE_WIDTH - 8 { format!("\n    {}", params.join(",\n    ")) } else { list };
        self.line(&format!("{start}{name}({list}) {{"));
        self.depth = 1;
        let listed = instructions(function);
        let is_used =
            |variable: &&Variable| listed.iter().any(|&value| function[value].op == Op::GlobalAddress(variable.id));
        for variable in shared.iter().filter(|variable| variable.data.space == AddressSpace::Local).filter(is_used) {
            self.line(&format!("{};", self.unit.variable(variable)));
        }
        for value in listed {
            if let Op::SlotAddress(slot) = function[value].op
                && self.slots[slot].is_empty()
            {
                let (data, Pointee { ty, is_signed, .. }) =
                    (&function.slots[slot], self.unit.fitted.pointees.of_slot(self.id, slot));
                self.slots[slot] = self.names.fresh(&data.name);
                self.line(&format!("{};", self.unit.array(&self.slots[slot], ty, is_signed, data.layout)));
            }
        }
        prologue.iter().for_each(|line| self.line(line));
    }

    fn kernel_start(&self, kernel: &Kernel) -> String {
        let mut text = String::new();
        if self.unit.functions[self.id] != self.function.name {
            text += &format!(
                "// The kernel {}, whose name OpenCL C does not allow.\n",
                string_literal(self.function.name.as_bytes())
            );
        }
        for (failure, number) in self.unit.fitted.failures.get(&self.id).into_iter().flatten().zip(1..) {
            text += &format!("// Failure {number}: {}\n", string_literal(failure.to_string().as_bytes()));
        }
        if let Some([x, y, z]) = kernel.required_group_size {
            text += &format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))\n");
        }
        if let Some(size) = kernel.required_sub_group_size {
            text += &format!("__attribute__((intel_reqd_sub_group_size({size})))\n");
        }
        text + "kernel "
    }

    /// The declaration, and that of a second pointer if the body takes what it points to for another type.
    fn parameter(&mut self, param: Value, record: Option<&KernelParam>) -> (String, Option<String>) {
        let (ty, declared) = (self.function[param].ty, record.and_then(Declared::of));
        self.plan.is_signed[param] = Some(declared.is_some_and(|declared| declared.is_signed));
        let name = self.names.fresh(record.map_or("argument", |record| &record.name));
        self.variables[param] = name.clone();
        let Type::Pointer(space) = ty else {
            let ty = match record.map(|record| record.kind) {
                Some(ParamKind::Image(kind, access)) => format!("{} image{}_t", access.name(), kind.name()),
                _ => self.type_of(param),
            };
            return (declaration(&ty, &name), None);
        };
        let (pointee, mut given) = (self.pointee(param), Expression::primary(&name));
        let spelled =
            match (record.map(|record| record.kind), declared.filter(|declared| declared.element == pointee.ty)) {
                (None, _) => self.passed_type(ty),
                (Some(ParamKind::Bytes(layout)), _) => {
                    given = given.prefixed("&");
                    self.bytes_type(layout)
                }
                (_, Some(declared)) => self.unit.pointer_name(
                    space,
                    Pointee { ty: declared.ty(), is_signed: declared.is_signed, is_exact: true, ..pointee },
                ),
                (_, None) => self.type_of(param),
            };
        let qualifier =
            if record.is_some_and(|record| record.is_restrict) && spelled.ends_with('*') { "restrict " } else { "" };
        let used_as = self.type_of(param);
        let alias = (used_as != spelled && self.plan.uses[param] > 0).then(|| {
            self.variables[param] = self.names.fresh(&format!("{name}_parts"));
            format!("{} = {};", declaration(&used_as, &self.variables[param]), given.cast(&used_as))
        });
        (declaration(&spelled, &format!("{qualifier}{name}")), alias)
    }

    /// A structure with the size and the alignment of one that the host passes.
    fn bytes_type(&self, layout: Layout) -> String {
        let (element, length) = stand_in(layout);
        let (name, align) = (
            format!("bytes_{}_{}", layout.size, layout.align),
            layout.align.min(1 << layout.size.trailing_zeros().min(16)),
        );
        let field =
            format!("{} words[{length}] __attribute__((aligned({align})))", self.unit.type_name(element, false));
        self.unit.typedefs.borrow_mut().insert(format!("typedef struct {{ {field}; }} {name};\n"));
        name
    }
}
