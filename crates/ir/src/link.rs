//! Joins modules into one, so that what one imports is what another exports.
//!
//! ```text
//! function @k() { call @f }       function @f() { .. }      =>      function @k() { call @f }
//! function @f() imported                                            function @f() { .. }
//! ```
//!
//! Internal items stay apart, whatever their names. An import that no module exports remains an import.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::*;

/// Fails if two modules define one name, or disagree about its type.
pub fn link<'a>(modules: impl IntoIterator<Item = &'a Module>) -> Result<Module, Diagnostics> {
    let mut linker = Linker::default();
    modules.into_iter().for_each(|module| linker.add(module));
    if linker.faults.is_empty() { Ok(linker.linked) } else { Err(linker.faults) }
}

#[derive(Default)]
struct Linker<'a> {
    linked: Module,
    /// The items that are not internal.
    symbols: FxHashMap<&'a str, Symbol>,
    files: FxHashMap<&'a str, File>,
    faults: Diagnostics,
}

#[derive(Clone, Copy)]
enum Symbol {
    Function(FunctionId),
    Variable(Global),
}

/// What each of one module's handles has become.
#[derive(Default)]
struct Renumbering {
    files: PrimaryMap<File, File>,
    types: PrimaryMap<CompositeId, Type>,
    globals: PrimaryMap<Global, Global>,
    functions: PrimaryMap<FunctionId, FunctionId>,
}

impl<'a> Linker<'a> {
    fn add(&mut self, module: &'a Module) {
        let mut new = Renumbering::default();
        for name in module.files.values() {
            new.files.push(*self.files.entry(name).or_insert_with(|| self.linked.files.push(name.clone())));
        }
        for (_, composite) in module.types.iter() {
            let ty = self.linked.types.intern(new.composite(composite));
            new.types.push(ty);
        }
        // Items refer to one another in any order, so each gets its handle before any is copied.
        new.globals = module.globals.values().map(|variable| self.declare_variable(variable)).collect();
        new.functions = module.functions.values().map(|function| self.declare_function(function, &new)).collect();
        for (id, variable) in module.globals.iter().filter(|(_, variable)| variable.linkage != Linkage::Imported) {
            self.linked.globals[new.globals[id]] = new.variable(variable);
        }
        for (id, function) in module.functions.iter().filter(|(_, function)| function.is_defined()) {
            self.linked.functions[new.functions[id]] = new.function(function);
        }
    }

    fn declare_variable(&mut self, variable: &'a GlobalData) -> Global {
        let (name, is_log) = (variable.name.as_str(), variable.name == PRINT_LOG);
        let fresh = self.linked.globals.next_key();
        if variable.linkage != Linkage::Internal || is_log {
            match *self.symbols.entry(name).or_insert(Symbol::Variable(fresh)) {
                Symbol::Variable(known) if known == fresh => {}
                Symbol::Variable(known) => {
                    let other = &self.linked.globals[known];
                    if other.space != variable.space {
                        self.refuse(name, "is declared in two different address spaces");
                    } else if !is_log && other.linkage == Linkage::Exported && variable.linkage == Linkage::Exported {
                        self.refuse(name, "is defined more than once");
                    }
                    return known;
                }
                Symbol::Function(_) => self.refuse(name, "is both a function and a variable"),
            }
        }
        let GlobalData { linkage, space, layout, .. } = *variable;
        let (contents, relocations) = Default::default();
        self.linked.globals.push(GlobalData { name: name.to_owned(), linkage, space, layout, contents, relocations })
    }

    fn declare_function(&mut self, function: &'a Function, new: &Renumbering) -> FunctionId {
        let name = function.name.as_str();
        let params: Vec<Type> = param_types(function).map(|ty| new.ty(ty)).collect();
        let declaration = Function::new(name, &params, new.ty(function.result));
        let fresh = self.linked.functions.next_key();
        if function.linkage != Linkage::Internal {
            match *self.symbols.entry(name).or_insert(Symbol::Function(fresh)) {
                Symbol::Function(known) if known == fresh => {}
                Symbol::Function(known) => {
                    let other = &self.linked.functions[known];
                    if other.result != declaration.result || !param_types(other).eq(params) {
                        self.refuse(name, "is declared with two different types");
                    } else if other.is_defined() && function.is_defined() {
                        self.refuse(name, "is defined more than once");
                    }
                    return known;
                }
                Symbol::Variable(_) => self.refuse(name, "is both a function and a variable"),
            }
        }
        let id = self.linked.functions.push(declaration);
        self.linked.functions[id].linkage = function.linkage;
        id
    }

    fn refuse(&mut self, name: &str, fault: &str) {
        self.faults.push(Diagnostic::error(format!("`{name}` {fault}")));
    }
}

fn param_types(function: &Function) -> impl Iterator<Item = Type> {
    function.params().iter().map(|&param| function[param].ty)
}

impl Renumbering {
    fn ty(&self, ty: Type) -> Type {
        if let Type::Composite(id) = ty { self.types[id] } else { ty }
    }

    fn composite(&self, composite: &Composite) -> Composite {
        let mut copy = composite.clone();
        match &mut copy {
            Composite::Struct { fields, .. } => fields.iter_mut().for_each(|field| field.ty = self.ty(field.ty)),
            Composite::Array { element, .. } | Composite::View { element, .. } | Composite::NdArray { element, .. } => {
                *element = self.ty(*element)
            }
        }
        copy
    }

    fn location(&self, location: Location) -> Location {
        match self.files.get(location.file) {
            Some(&file) if location.is_known() => Location { file, ..location },
            _ => Location::UNKNOWN,
        }
    }

    fn variable(&self, variable: &GlobalData) -> GlobalData {
        let mut copy = variable.clone();
        copy.relocations.iter_mut().for_each(|relocation| relocation.target = self.globals[relocation.target]);
        copy
    }

    fn function(&self, function: &Function) -> Function {
        let mut copy = function.clone();
        copy.retype(|ty| self.ty(ty));
        copy.blocks.values_mut().for_each(|block| block.location = self.location(block.location));
        for value in copy.values.values_mut() {
            value.location = self.location(value.location);
            match &mut value.op {
                Op::Call(callee) => *callee = self.functions[*callee],
                Op::GlobalAddress(global) | Op::Assert(global) => *global = self.globals[*global],
                _ => {}
            }
        }
        copy
    }
}
