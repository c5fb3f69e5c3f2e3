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
use lanewright_ir::{self as ir, Global, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{Context, Fault, Result};
use crate::source::Position;
use crate::tree::{FunctionId, Program, VariableId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The kernels are wanted, and what they use.
    Kernels,
    /// Every function that is not `static` is wanted, with no source locations.
    Library,
}

pub fn run(context: &Context, program: &Program, purpose: Purpose) -> Result<Module> {
    let mut unit = Unit {
        context,
        program,
        purpose,
        functions: FxHashMap::default(),
        pending: Vec::new(),
        globals: SecondaryMap::new(),
        unfinished_globals: Vec::new(),
        names: FxHashSet::default(),
        missing: None,
    };
    let mut module = Module { files: context.sources.names.clone(), ..Module::default() };
    let mut library = FxHashMap::default();
    for (id, function) in program.functions.iter().filter(|(_, function)| function.definition.is_some()) {
        if if purpose == Purpose::Library { !function.is_static } else { function.is_kernel } {
            let handle =
                unit.function(&mut module, Instance { id, is_launched: function.is_kernel }, function.position);
            module.functions[handle].linkage = ir::Linkage::Exported;
        }
    }
    while let Some((instance, handle)) = unit.pending.pop() {
        functions::define(&mut unit, &mut module, &mut library, instance, handle);
    }
    unit.relocate_globals(&mut module);
    unit.missing.map_or(Ok(module), Err)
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
    purpose: Purpose,
    functions: FxHashMap<Instance, ir::FunctionId>,
    /// Functions whose bodies are still to be lowered.
    pending: Vec<(Instance, ir::FunctionId)>,
    globals: SecondaryMap<VariableId, Option<Global>>,
    /// Variables whose contents point to others.
    unfinished_globals: Vec<(Global, Vec<(u64, VariableId)>)>,
    names: FxHashSet<String>,
    /// The first use of something that is declared but never defined.
    missing: Option<Fault>,
}

impl Unit<'_> {
    fn function(&mut self, module: &mut Module, instance: Instance, used_at: Position) -> ir::FunctionId {
        if let Some(&handle) = self.functions.get(&instance) {
            return handle;
        }
        let function = &self.program.functions[instance.id];
        let name = self.context.name(function.name);
        let handle = module.functions.push(functions::declare(self.program, instance, self.unique_name(name)));
        self.functions.insert(instance, handle);
        match function.definition {
            Some(_) => self.pending.push((instance, handle)),
            None => self.note_missing(name, used_at),
        }
        handle
    }

    fn unique_name(&mut self, name: &str) -> String {
        let name = if self.names.contains(name) { format!("{name}.{}", self.names.len()) } else { name.to_owned() };
        self.names.insert(name.clone());
        name
    }

    fn note_missing(&mut self, name: &str, used_at: Position) {
        let message = format!("`{name}` is declared but never defined");
        self.missing.get_or_insert(Fault::new(
            used_at,
            message,
            "add its definition, or `#include` the file that has it",
        ));
    }
}
