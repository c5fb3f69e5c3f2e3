//! Internal to Lanewright: the built-in functions that are written in OpenCL C, under `library/`.
//!
//! The front end leaves a call of one as a `Linkage::Builtin` declaration, and [`link`] copies its body in.

#![forbid(unsafe_code)]

mod library;
mod template;

use lanewright_front_clc::BUILTIN_PREFIX;
use lanewright_ir::{
    AddressSpace, Diagnostic, Diagnostics, Estimate, Function, FunctionId, Global, GlobalData, Inlining, Linkage,
    Module, Op, TargetKind, Type,
};
use rustc_hash::FxHashMap;

use library::Unit;

/// Defines every built-in function that the module declares, with the functions and tables that those use.
pub fn link(module: &mut Module) -> Result<(), Diagnostics> {
    link_preferring(module, None)
}

/// Like [`link`], with the forms that use a target's approximate instructions. No other target has those.
pub fn link_for(module: &mut Module, target: TargetKind) -> Result<(), Diagnostics> {
    link_preferring(module, Some(target.name()))
}

fn link_preferring(module: &mut Module, prefix: Option<&str>) -> Result<(), Diagnostics> {
    let declared = module.functions.iter().filter(|(_, function)| function.linkage == Linkage::Builtin);
    let pending: Vec<FunctionId> = declared.map(|(id, _)| id).collect();
    let functions = pending.iter().map(|&id| (module.functions[id].name.clone(), id)).collect();
    let mut linker = Linker { module, prefix, pending, functions, globals: FxHashMap::default() };
    while let Some(id) = linker.pending.pop() {
        linker.define(id)?;
    }
    Ok(())
}

struct Linker<'a> {
    module: &'a mut Module,
    /// What the names of the target's own forms start with.
    prefix: Option<&'a str>,
    /// Declarations that still lack their bodies.
    pending: Vec<FunctionId>,
    /// What has come from the library, by its name in the module.
    functions: FxHashMap<String, FunctionId>,
    globals: FxHashMap<String, Global>,
}

impl Linker<'_> {
    fn define(&mut self, id: FunctionId) -> Result<(), Diagnostics> {
        let declaration = &self.module.functions[id];
        let name = declaration.name.clone();
        let found = library::find(name.strip_prefix(BUILTIN_PREFIX).unwrap_or(&name), self.prefix)?;
        let Some((unit, function)) = found.filter(|(_, function)| signature(function).eq(signature(declaration)))
        else {
            return Err(Diagnostic::error(format!("there is no built-in function `{name}` of this type")).into());
        };
        self.module.functions[id] = self.copy(unit, function, name);
        if function.name.starts_with("image_") {
            // Only at a call are the kind, the format and the sampler known, which leave little of the function.
            self.module.functions[id].inlining = Inlining::Always;
        }
        Ok(())
    }

    /// A library function, with its references turned to the module's own functions and variables.
    fn copy(&mut self, unit: &Unit, function: &Function, name: String) -> Function {
        let mut copy = function.clone();
        (copy.name, copy.linkage) = (name, Linkage::Internal);
        for value in copy.values.values_mut() {
            match &mut value.op {
                Op::Call(callee) => match estimate(&unit.module.functions[*callee]) {
                    Some(function) => value.op = Op::Estimate(function),
                    None => *callee = self.function(unit, *callee),
                },
                Op::GlobalAddress(global) => *global = self.global(unit, *global),
                _ => {}
            }
        }
        copy
    }

    fn function(&mut self, unit: &Unit, id: FunctionId) -> FunctionId {
        let function = &unit.module.functions[id];
        let is_declaration = function.linkage == Linkage::Builtin;
        let name = if is_declaration { function.name.clone() } else { unit.qualify(&function.name) };
        if let Some(&known) = self.functions.get(&name) {
            return known;
        }
        let imported = if is_declaration { function.clone() } else { self.copy(unit, function, name.clone()) };
        let id = self.module.functions.push(imported);
        self.pending.extend(is_declaration.then_some(id));
        self.functions.insert(name, id);
        id
    }

    /// The library's tables hold only numbers, so they need no relocation. Files share a `local` variable
    /// by its name.
    fn global(&mut self, unit: &Unit, id: Global) -> Global {
        let table = &unit.module.globals[id];
        let is_shared = table.space == AddressSpace::Local;
        *self
            .globals
            .entry(if is_shared { [BUILTIN_PREFIX, &table.name].concat() } else { unit.qualify(&table.name) })
            .or_insert_with_key(|name| self.module.globals.push(GlobalData { name: name.clone(), ..table.clone() }))
    }
}

fn estimate(callee: &Function) -> Option<Estimate> {
    let name = callee.name.strip_prefix("estimate_")?;
    Estimate::ALL.iter().copied().find(|function| function.name() == name)
}

fn signature(function: &Function) -> impl Iterator<Item = Type> {
    function.params().iter().map(|&param| function[param].ty).chain([function.result])
}
