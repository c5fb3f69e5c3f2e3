//! What a program is built from, and the choice of a front end.

use std::path::Path;

use lanewright_front_clc::Options;
use lanewright_front_spirv::{Input, SpecializationConstant};
use lanewright_ir::{Diagnostics, Module};

use crate::{Error, run_stage};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Text IR if the file's name ends in `.lir`, and otherwise OpenCL C.
    Text(&'a str),
    SpirV {
        bytes: &'a [u8],
        /// The `SpecId` and the bits of each constant that the host has set.
        specializations: &'a [(u32, u64)],
    },
    /// What a front end that needs no file has made.
    Module(&'a Module),
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Source<'a> {
    fn from(text: &'a T) -> Source<'a> {
        Source::Text(text.as_ref())
    }
}

impl Source<'_> {
    /// Translates a whole program, and gives its warnings too.
    pub(crate) fn translate(self, name: &str, options: &Options) -> Result<(Module, Diagnostics), Error> {
        Ok(match self {
            Source::Module(module) => (module.clone(), Diagnostics::default()),
            Source::SpirV { bytes, specializations } => {
                (Input { name, bytes, specializations }.compile(options)?, Diagnostics::default())
            }
            Source::Text(text) if Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case("lir")) => {
                (lanewright_ir::parse(name, text.trim_start_matches('\u{feff}'))?, Diagnostics::default())
            }
            Source::Text(text) => {
                let output = lanewright_front_clc::compile(name, text, options)?;
                (output.module, output.warnings)
            }
        })
    }

    /// Translates one part of a program. `#include` finds `headers` by name.
    pub(crate) fn translate_object(
        self,
        name: &str,
        headers: &[(&str, &str)],
        options: &Options,
    ) -> Result<(Module, Diagnostics), Error> {
        Ok(match self {
            Source::Module(module) => (module.clone(), Diagnostics::default()),
            Source::SpirV { bytes, specializations } => {
                (Input { name, bytes, specializations }.compile_object(options)?, Diagnostics::default())
            }
            Source::Text(text) => {
                let output = lanewright_front_clc::compile_object(name, text, headers, options)?;
                (output.module, output.warnings)
            }
        })
    }
}

/// Checks a SPIR-V module as far as can be done without building it, and lists the constants that the host may set.
pub fn specialization_constants(name: &str, bytes: &[u8]) -> Result<Vec<SpecializationConstant>, Error> {
    let read = || Input { name, bytes, specializations: &[] }.specialization_constants();
    Ok(run_stage(|| format!("the reading of {name}"), read)??)
}
