//! Internal to Lanewright: the OpenCL C back end, whose output is for people as well as for compilers.
//!
//! For each function, `structure` finds the loops and branches, `plan` decides which values get variables and where
//! those are declared, and `statements` writes them, with `expressions` for their values.

#![forbid(unsafe_code)]

mod calls;
mod declarations;
mod expressions;
mod memory;
mod names;
mod plan;
mod spelling;
mod statements;
mod structure;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use lanewright_back_opencl::{Entry, Fitted};
use lanewright_ir::{Function, FunctionId, Global, Slot, Value};

use names::Names;
use plan::Plan;

pub struct Output {
    pub text: String,
    pub kernels: Vec<Entry>,
    /// It uses what OpenCL C 1.2 lacks, such as sub-groups or a global variable.
    pub needs_version_2: bool,
}

/// The error says what OpenCL C cannot have.
pub fn write(fitted: &Fitted) -> Result<Output, String> {
    let (variables, mut unit) = (fitted.variables(false)?, Unit::new(fitted));
    let mut parts = unit.declare_variables(&variables);
    for &id in &fitted.order {
        parts.push(Writer::function(&unit, id, &variables)?);
    }
    let kernels = fitted.module.kernels().map(|(id, ..)| fitted.entry(id, &unit.functions[id])).collect();
    parts.insert(0, unit.preamble());
    Ok(Output { text: parts.join("\n"), kernels, needs_version_2: unit.needs_version_2.get() })
}

/// What the functions share. They note here what the preamble must provide.
struct Unit<'a> {
    fitted: &'a Fitted,
    names: Names<'static>,
    functions: SecondaryMap<FunctionId, String>,
    variables: SecondaryMap<Global, String>,
    extensions: RefCell<BTreeSet<String>>,
    typedefs: RefCell<BTreeSet<String>>,
    needs_version_2: Cell<bool>,
}

/// Writes one function.
struct Writer<'u, 'a> {
    unit: &'u Unit<'a>,
    id: FunctionId,
    function: &'a Function,
    plan: Plan<'a>,
    names: Names<'u>,
    /// Of the values that have variables.
    variables: SecondaryMap<Value, String>,
    slots: SecondaryMap<Slot, String>,
    text: String,
    depth: usize,
}

impl<'a> Unit<'a> {
    fn new(fitted: &'a Fitted) -> Unit<'a> {
        let (mut names, mut functions) = (Names::new(&fitted.module), SecondaryMap::new());
        // The host finds a kernel by name, so kernels choose first.
        let mut ids = fitted.order.clone();
        ids.sort_by_key(|&id| fitted.module.functions[id].kernel.is_none());
        for (id, function) in ids.into_iter().map(|id| (id, &fitted.module.functions[id])) {
            functions[id] = names.at_file_scope(&function.name, function.kernel.is_some());
        }
        let (variables, extensions, typedefs, needs_version_2) = Default::default();
        Unit { fitted, names, functions, variables, extensions, typedefs, needs_version_2 }
    }

    fn preamble(&self) -> String {
        let mut text = String::new();
        if self.needs_version_2.get() {
            text += "// Build with -cl-std=CL2.0 or -cl-std=CL3.0.\n";
        }
        text += "#pragma OPENCL FP_CONTRACT OFF\n";
        text.extend(self.extensions.borrow().iter().map(|name| format!("#pragma OPENCL EXTENSION {name} : enable\n")));
        let typedefs = self.typedefs.borrow();
        text.extend((!typedefs.is_empty()).then_some("\n").into_iter().chain(typedefs.iter().map(String::as_str)));
        text
    }

    fn enable(&self, extension: &str) {
        self.extensions.borrow_mut().insert(extension.to_owned());
    }
}
