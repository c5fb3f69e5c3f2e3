//! Finds a function in the library. A file is compiled when it is first needed, once in a process.

use std::sync::OnceLock;

use lanewright_front_clc::{BUILTIN_PREFIX, Options, compile_library};
use lanewright_ir::{Diagnostics, Function, Linkage, Module};

// `FILES` holds each file's name and text. `FUNCTIONS`, sorted, holds each function's name and its file's index.
include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// `geometric.cl` is compiled for each of these: how its functions' names end, the element, and the vector.
const GEOMETRIC_TYPES: [(&str, &str, &str); 8] = [
    ("f32x1", "float", "float"),
    ("f32x2", "float", "float2"),
    ("f32x3", "float", "float3"),
    ("f32x4", "float", "float4"),
    ("f64x1", "double", "double"),
    ("f64x2", "double", "double2"),
    ("f64x3", "double", "double3"),
    ("f64x4", "double", "double4"),
];

const UNIT_COUNT: usize = FILE_COUNT + GEOMETRIC_TYPES.len();

static UNITS: [OnceLock<Result<Unit, Diagnostics>>; UNIT_COUNT] = [const { OnceLock::new() }; UNIT_COUNT];

/// A compiled file.
pub struct Unit {
    name: &'static str,
    pub module: Module,
}

impl Unit {
    /// A name for one of this file's own functions or tables, which no other file's has.
    pub fn qualify(&self, name: &str) -> String {
        format!("{BUILTIN_PREFIX}{}.{name}", self.name)
    }
}

/// A function that has no relaxed form serves as its own.
pub fn find(name: &str) -> Result<Option<(&'static Unit, &'static Function)>, Diagnostics> {
    let Some(index) = unit_index(name) else {
        return if name.contains("_relaxed_") { find(&name.replace("_relaxed_", "_")) } else { Ok(None) };
    };
    let unit = UNITS[index].get_or_init(|| compile(index)).as_ref().map_err(Diagnostics::clone)?;
    let is_wanted = |function: &&Function| function.linkage == Linkage::Exported && function.name == name;
    Ok(unit.module.functions.values().find(is_wanted).map(|function| (unit, function)))
}

fn unit_index(function: &str) -> Option<usize> {
    match FUNCTIONS.binary_search_by_key(&function, |entry| entry.0) {
        Ok(found) => Some(FUNCTIONS[found].1),
        Err(_) => GEOMETRIC_TYPES.iter().position(|row| function.ends_with(row.0)).map(|row| FILE_COUNT + row),
    }
}

fn compile(index: usize) -> Result<Unit, Diagnostics> {
    let mut options = Options { no_contraction: true, warnings_are_errors: true, ..Options::default() };
    let (name, source) = FILES.get(index).copied().unwrap_or_else(|| {
        let (suffix, real, vector) = GEOMETRIC_TYPES[index - FILE_COUNT];
        let defines = [("SUFFIX", suffix), ("REAL", real), ("VECTOR", vector)];
        options.defines = defines.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        (suffix, "#include \"geometric.cl\"")
    });
    let module = compile_library(name, source, &FILES, &options)?.module;
    Ok(Unit { name: name.trim_end_matches(".cl"), module })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_indexed_function_is_defined_by_valid_ir_with_no_relocations() {
        for (name, _) in FUNCTIONS {
            let (unit, _) = find(name).unwrap_or_else(|error| panic!("{error}")).expect(name);
            lanewright_ir::verify(&unit.module).unwrap_or_else(|error| panic!("{error}"));
            assert!(unit.module.globals.values().all(|table| table.relocations.is_empty()), "{name}");
        }
    }
}
