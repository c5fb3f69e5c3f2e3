//! Finds a function in the library. A file is compiled when it is first needed, once in a process.

use std::sync::OnceLock;

use lanewright_front_clc::{BUILTIN_PREFIX, Options, compile_library};
use lanewright_ir::{Diagnostics, Function, Linkage, Module};

use crate::template::Instance;

// `FILES` holds each file's name and text. `FUNCTIONS`, sorted, holds each function's name and its file's index.
include!(concat!(env!("OUT_DIR"), "/library.rs"));

const UNIT_COUNT: usize = FILE_COUNT + Instance::COUNT;

static UNITS: [OnceLock<Result<Unit, Diagnostics>>; UNIT_COUNT] = [const { OnceLock::new() }; UNIT_COUNT];

/// A compiled file.
pub struct Unit {
    name: String,
    pub module: Module,
}

impl Unit {
    /// A name for one of this file's own functions or tables, which no other file's has.
    pub fn qualify(&self, name: &str) -> String {
        format!("{BUILTIN_PREFIX}{}.{name}", self.name)
    }
}

/// A function that has no relaxed form serves as its own. A form whose name starts with `prefix` comes first.
pub fn find(name: &str, prefix: Option<&str>) -> Result<Option<(&'static Unit, &'static Function)>, Diagnostics> {
    let preferred = prefix.map(|prefix| format!("{prefix}_{name}"));
    let is_listed = |name: &&str| FUNCTIONS.binary_search_by_key(name, |entry| entry.0).is_ok();
    let name = preferred.as_deref().filter(is_listed).unwrap_or(name);
    let Some(index) = unit_index(name) else {
        return if name.contains("_relaxed_") { find(&name.replace("_relaxed_", "_"), prefix) } else { Ok(None) };
    };
    let unit = UNITS[index].get_or_init(|| compile(index)).as_ref().map_err(Diagnostics::clone)?;
    let is_wanted = |function: &&Function| function.linkage == Linkage::Exported && function.name == name;
    Ok(unit.module.functions.values().find(is_wanted).map(|function| (unit, function)))
}

fn unit_index(function: &str) -> Option<usize> {
    match FUNCTIONS.binary_search_by_key(&function, |entry| entry.0) {
        Ok(found) => Some(FUNCTIONS[found].1),
        Err(_) => Instance::defining(function).map(|instance| FILE_COUNT + instance.0),
    }
}

fn compile(index: usize) -> Result<Unit, Diagnostics> {
    let mut options = Options { no_contraction: true, warnings_are_errors: true, ..Options::default() };
    let (name, (file, source)) = match FILES.get(index) {
        Some(&file) => (file.0.trim_end_matches(".cl").to_owned(), file),
        None => {
            let instance = Instance(index - FILE_COUNT);
            options.defines = instance.defines();
            let file = FILES.iter().find(|file| file.0 == instance.file()).expect("each template is in the library");
            (instance.suffix(), *file)
        }
    };
    Ok(Unit { name, module: compile_library(file, source, &FILES, &options)?.module })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_indexed_function_is_defined_by_valid_ir_with_no_relocations() {
        for (name, _) in FUNCTIONS {
            let (unit, _) = find(name, None).unwrap_or_else(|error| panic!("{error}")).expect(name);
            lanewright_ir::verify(&unit.module).unwrap_or_else(|error| panic!("{error}"));
            assert!(unit.module.globals.values().all(|table| table.relocations.is_empty()), "{name}");
        }
    }
}
