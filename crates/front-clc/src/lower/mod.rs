//! From the typed tree to IR.
//!
//! Every variable gets a slot, which the optimizer promotes. Structures and arrays never become IR values: a function
//! takes the address of a copy that is its own, and writes its result through an address that comes first.

mod expressions;
mod functions;
mod places;
mod statements;
mod variables;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{self as ir, Global, Linkage, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{Context, Fault, Purpose, Result};
use crate::emitter::Provided;
use crate::source::Position;
use crate::tree::{Function, FunctionId, Program, VariableId};

pub fn run(context: &Context, program: &Program) -> Result<Module> {
    let mut unit = Unit {
        context,
        program,
        functions: FxHashMap::default(),
        pending: Vec::new(),
        globals: SecondaryMap::new(),
        unfinished_globals: Vec::new(),
        names: FxHashSet::default(),
        fault: None,
    };
    let mut module = Module { files: context.sources.names.clone(), ..Module::default() };
    let mut provided = Provided::default();
    for (id, function) in program.functions.iter().filter(|(_, function)| function.is_root(context.purpose)) {
        if function.is_kernel {
            unit.function(&mut module, Instance { id, is_launched: true });
        }
        if context.purpose != Purpose::Kernels && function.is_external() {
            unit.function(&mut module, Instance { id, is_launched: false });
        }
    }
    for (id, variable) in program.variables.iter().filter(|_| context.purpose == Purpose::Object) {
        if variable.is_external && variable.is_defined {
            unit.global(&mut module, id, variable.position);
        }
    }
    while let Some((instance, handle)) = unit.pending.pop() {
        functions::define(&mut unit, &mut module, &mut provided, instance, handle);
    }
    unit.relocate_globals(&mut module);
    unit.fault.map_or(Ok(module), Err)
}

/// A kernel that is also called is lowered twice, since the host passes its arguments in another way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Instance {
    id: FunctionId,
    is_launched: bool,
}

/// What has been given a place in the module so far. Each function and variable gets its place when first used.
struct Unit<'a> {
    context: &'a Context<'a>,
    program: &'a Program,
    functions: FxHashMap<Instance, ir::FunctionId>,
    /// Functions whose bodies are still to be lowered.
    pending: Vec<(Instance, ir::FunctionId)>,
    globals: SecondaryMap<VariableId, Option<Global>>,
    /// Variables whose contents point to others.
    unfinished_globals: Vec<(Global, Vec<(u64, VariableId)>)>,
    names: FxHashSet<String>,
    /// The first use of something that is never defined, or that is not supported.
    fault: Option<Fault>,
}

impl Unit<'_> {
    /// Why a function cannot be called, if it cannot.
    fn obstacle(&self, id: FunctionId, used_at: Position) -> Option<Fault> {
        let function = &self.program.functions[id];
        match &function.definition {
            Some(definition) => definition.refusal.clone(),
            None if self.context.purpose == Purpose::Object && function.is_external() => None,
            None => Some(never_defined(self.context.name(function.name), used_at)),
        }
    }

    fn function(&mut self, module: &mut Module, instance: Instance) -> ir::FunctionId {
        if let Some(&handle) = self.functions.get(&instance) {
            return handle;
        }
        let function = &self.program.functions[instance.id];
        let name = self.context.name(function.name);
        let (name, linkage) = match self.context.purpose {
            _ if instance.is_launched => (name.to_owned(), Linkage::Exported),
            Purpose::Object if function.is_external() => {
                (self.linked_name(function), external_linkage(function.definition.is_some()))
            }
            Purpose::Library if function.is_external() => (name.to_owned(), Linkage::Exported),
            _ => (self.unique_name(name), Linkage::Internal),
        };
        self.names.insert(name.clone());
        let handle = module.functions.push(functions::declare(self, instance, name, linkage));
        self.functions.insert(instance, handle);
        if function.definition.is_some() {
            self.pending.push((instance, handle));
        }
        handle
    }

    /// The name that other parts of the program call a function by.
    fn linked_name(&self, function: &Function) -> String {
        let overloaded = function.parameter_types.iter().filter(|_| function.is_overloadable);
        let types: Vec<String> = overloaded.map(|&ty| self.program.types.describe(ty, self.context)).collect();
        format!("{}({})", self.context.name(function.name), types.join(", "))
    }

    fn unique_name(&mut self, name: &str) -> String {
        let name = if self.names.contains(name) { format!("{name}.{}", self.names.len()) } else { name.to_owned() };
        self.names.insert(name.clone());
        name
    }
}

fn never_defined(name: &str, used_at: Position) -> Fault {
    let message = format!("`{name}` is declared but never defined");
    Fault::new(used_at, message, "add its definition, or `#include` the file that has it")
}

fn external_linkage(is_defined: bool) -> Linkage {
    if is_defined { Linkage::Exported } else { Linkage::Imported }
}
