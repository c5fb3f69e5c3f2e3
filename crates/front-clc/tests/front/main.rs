//! Tests of the front end alone. Kernels are run by the tests of the crates that can run them.

mod constants;
mod diagnostics;
mod limits;
mod lowering;
mod objects;
mod options;
mod preprocessor;

use lanewright_front_clc::{Options, compile};
use lanewright_ir::{Diagnostics, Module, verify};

fn module_with(options: &str, source: &str) -> Module {
    let output =
        compile("test.cl", source, &Options::parse(options).unwrap()).unwrap_or_else(|error| panic!("{error}"));
    assert!(output.warnings.is_empty(), "{}", output.warnings);
    verify(&output.module).unwrap_or_else(|error| panic!("{error}"));
    output.module
}

fn module(source: &str) -> Module {
    module_with("", source)
}

fn errors(source: &str) -> Diagnostics {
    compile("test.cl", source, &Options::default()).err().unwrap_or_else(|| panic!("no error in: {source:.200}"))
}

fn assert_refused(source: &str, reason: &str) {
    let errors = errors(source);
    let first = errors.iter().next().unwrap();
    assert!(first.message.contains(reason) && first.help.is_some() && first.excerpt.is_some(), "{reason}:\n{errors}");
}

/// A kernel with these statements, and a few things for them to work on.
fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p, global float4 *v, local float *l, int n, float x) {{ {body} }}")
}

/// An empty folder of this name.
fn scratch_folder(name: &str) -> std::path::PathBuf {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}
