//! Internal to Lanewright: the OpenCL C front end.
//!
//! ```text
//! text ─► preprocess ─► tokens ─► parse + check ─► typed tree ─► lower ─► IR
//! ```
//!
//! C cannot be parsed without knowing what its names mean, so `parse` hands each construct to `check` as soon as it
//! has read it. `parse` knows the grammar, `check` knows the rules, and the tree that they leave has every conversion
//! spelled out. Built-in functions are rows of a table in `builtins`; no header is ever read for them.

#![forbid(unsafe_code)]

mod builtins;
mod capabilities;
mod check;
mod constant;
mod context;
mod emitter;
mod lexer;
mod limits;
mod literal;
mod lower;
mod options;
mod parse;
mod preprocess;
mod source;
mod token;
mod tree;
mod types;

use lanewright_ir::{Diagnostics, Module};

pub use capabilities::{Capability, EXTENSIONS, FEATURES, SUB_GROUP_SIZES};
use context::{Context, Purpose};
pub use emitter::BUILTIN_PREFIX;
pub use options::{OptionError, Options, Standard};

/// What lets another front end give a built-in function the meaning that it has in OpenCL C.
pub mod shared {
    pub use crate::builtins::{Misfit, Overload};
    pub use crate::emitter::{Emitter, Parts, Provided};
    pub use crate::types::Scalar;
}

#[derive(Debug)]
pub struct Output {
    pub module: Module,
    pub warnings: Diagnostics,
}

/// Translates a program's kernels, and all that they use.
pub fn compile(file_name: &str, source: &str, options: &Options) -> Result<Output, Diagnostics> {
    translate(Context::new(Purpose::Kernels, options, &[]), file_name, source)
}

/// Translates one part of a program, to be linked with others. `#include` finds `headers` by name.
///
/// What is not `static` is exported, and what is used but not defined is imported. The name that a function is called
/// by ends in parentheses, which hold the types of its parameters if it is overloadable. So a kernel, which has its
/// plain name, is exported a second time for other kernels to call.
pub fn compile_object(
    file_name: &str,
    source: &str,
    headers: &[(&str, &str)],
    options: &Options,
) -> Result<Output, Diagnostics> {
    translate(Context::new(Purpose::Object, options, headers), file_name, source)
}

/// Translates every function that is not `static`, with no source locations. `#include` finds `headers` by name.
pub fn compile_library(
    file_name: &str,
    source: &str,
    headers: &[(&str, &str)],
    options: &Options,
) -> Result<Output, Diagnostics> {
    translate(Context::new(Purpose::Library, options, headers), file_name, source)
}

/// The program's tokens after preprocessing, parted by spaces.
pub fn preprocess(file_name: &str, source: &str, options: &Options) -> Result<String, Diagnostics> {
    let mut context = Context::new(Purpose::Kernels, options, &[]);
    let tokens = preprocess::run(&mut context, file_name, source);
    let words: Vec<&str> = tokens.iter().map(|token| context.spelling(token)).filter(|word| !word.is_empty()).collect();
    if context.has_failed() { Err(context.diagnostics) } else { Ok(words.join(" ")) }
}

fn translate(mut context: Context, file_name: &str, source: &str) -> Result<Output, Diagnostics> {
    let tokens = preprocess::run(&mut context, file_name, source);
    let program = parse::run(&mut context, &tokens);
    if !context.has_failed() {
        match lower::run(&context, &program) {
            Ok(module) => return Ok(Output { module, warnings: context.diagnostics }),
            Err(fault) => context.report(fault),
        }
    }
    Err(context.diagnostics)
}
