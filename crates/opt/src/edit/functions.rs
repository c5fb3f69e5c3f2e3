//! Changes to a module's list of functions.

use std::mem;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use lanewright_ir::{Function, FunctionId, Linkage, Module, Op, Type};

use crate::Error;

/// The functions that kernels and exported functions reach, callees first.
pub fn needed_functions(module: &Module) -> Result<Vec<FunctionId>, Error> {
    reached_from(module, roots(module))
}

/// The kernels and the exported functions.
pub fn roots(module: &Module) -> impl Iterator<Item = FunctionId> {
    let is_root = |function: &Function| function.linkage == Linkage::Exported || function.kernel.is_some();
    module.functions.keys().filter(move |&id| is_root(&module.functions[id]))
}

fn reached_from(module: &Module, roots: impl IntoIterator<Item = FunctionId>) -> Result<Vec<FunctionId>, Error> {
    module.bottom_up(roots).map_err(|id| {
        let name = &module.functions[id].name;
        Error::Input(format!("`{name}` calls itself, directly or not, and kernels cannot recurse"))
    })
}

/// Renumbers the functions that stay.
pub fn drop_unneeded_functions(module: &mut Module) -> Result<(), Error> {
    let mut needed = needed_functions(module)?;
    if needed.len() < module.functions.len() {
        needed.sort_unstable();
        let mut old = mem::take(&mut module.functions);
        module.functions = renumber(&needed, |id| mem::replace(&mut old[id], placeholder()));
    }
    Ok(())
}

/// A module of some kernels, which are its first functions, and of what they call. Globals and types keep their handles.
pub fn extract_kernels(module: &Module, kernels: &[FunctionId]) -> Result<Module, Error> {
    let callees = reached_from(module, kernels.iter().copied())?.into_iter().rev().filter(|id| !kernels.contains(id));
    let reached: Vec<FunctionId> = kernels.iter().copied().chain(callees).collect();
    let functions = renumber(&reached, |id| {
        let mut copy = module.functions[id].clone();
        if !kernels.contains(&id) && copy.is_defined() {
            (copy.linkage, copy.kernel) = (Linkage::Internal, None);
        }
        copy
    });
    let Module { globals, types, files, .. } = module;
    Ok(Module { functions, globals: globals.clone(), types: types.clone(), files: files.clone() })
}

fn renumber(kept: &[FunctionId], mut fetch: impl FnMut(FunctionId) -> Function) -> PrimaryMap<FunctionId, Function> {
    let mut functions = PrimaryMap::<FunctionId, Function>::with_capacity(kept.len());
    let mut new_ids = SecondaryMap::<FunctionId, Option<FunctionId>>::new();
    kept.iter().for_each(|&id| new_ids[id] = Some(functions.push(fetch(id))));
    for data in functions.values_mut().flat_map(|function| function.values.values_mut()) {
        if let Op::Call(callee) = &mut data.op {
            *callee = new_ids[*callee].unwrap_or(*callee);
        }
    }
    functions
}

/// Lends out a function, while the rest of the module stays readable.
pub fn lend<T>(module: &mut Module, id: FunctionId, change: impl FnOnce(&Module, &mut Function) -> T) -> T {
    let mut function = mem::replace(&mut module.functions[id], placeholder());
    let outcome = change(module, &mut function);
    module.functions[id] = function;
    outcome
}

fn placeholder() -> Function {
    Function::new("", &[], Type::Void)
}
