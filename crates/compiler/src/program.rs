//! Runs the stages in order.

use std::path::Path;

use lanewright_back_cpu::{Compiled, Isa};
use lanewright_front_clc::Options;
use lanewright_ir::{Diagnostics, FunctionId, LaunchFacts, Module};
use lanewright_opt::{Config, InlineMode, Level};

use crate::{Error, contain_panic};

/// A source file after the common stage, from where it can go on to any target.
pub struct Program {
    pub module: Module,
    pub warnings: Diagnostics,
    config: Config,
}

impl Program {
    /// `file_name` appears in messages, and its extension picks the language: text IR for `.lir`, else OpenCL C.
    pub fn build(file_name: &str, source: &str, options: &Options, tuning: &Config) -> Result<Program, Error> {
        let config = tune(tuning, options)?;
        let stages = || {
            let (mut module, warnings) = front_end(file_name, source, options)?;
            lanewright_opt::run_before_linking(&mut module, &config)?;
            lanewright_builtins::link(&mut module)?;
            lanewright_opt::run_common(&mut module, &config)?;
            refuse_undefined_functions(&module)?;
            Ok(Program { module, warnings, config })
        };
        contain_panic(|| format!("the build of {file_name}"), stages)?
    }

    pub fn compile_for_cpu(&self, kernel: FunctionId, facts: &LaunchFacts, isa: Isa) -> Result<Compiled, Error> {
        let name = &self.module.functions[kernel].name;
        let stages = || {
            let (module, kernel) = lanewright_opt::run_cpu(&self.module, kernel, facts, &self.config)?;
            let compiled = lanewright_back_cpu::compile(&module, kernel, facts, isa)?;
            if let Some(folder) = &self.config.dump {
                let path = folder.join(format!("{name}.{}.s", isa.name()));
                let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, compiled.listing()));
                written.map_err(|error| Error::input(format!("cannot write {}: {error}", path.display())))?;
            }
            Ok(compiled)
        };
        contain_panic(|| format!("the compilation of `{name}` for {}", isa.name()), stages)?
    }
}

/// The user's standing choices, with those of one build's options over them.
pub fn tune(tuning: &Config, options: &Options) -> Result<Config, Error> {
    let mut config = tuning.clone();
    if options.opt_disable {
        config.level = Level::O0;
    }
    if let Some(mode) = &options.inlining {
        config.inlining = InlineMode::named(mode)?;
    }
    for (name, is_on) in &options.passes {
        config.pipelines = if *is_on { config.pipelines.with(name)? } else { config.pipelines.without(name)? };
    }
    Ok(config)
}

pub(crate) fn front_end(file_name: &str, source: &str, options: &Options) -> Result<(Module, Diagnostics), Error> {
    match Path::new(file_name).extension().and_then(|extension| extension.to_str()) {
        Some("spv") => Err(Error::input(format!("{file_name}: SPIR-V input is not supported yet"))),
        Some("lir") => Ok((lanewright_ir::parse(file_name, source)?, Diagnostics::default())),
        _ => {
            let output = lanewright_front_clc::compile(file_name, source, options)?;
            Ok((output.module, output.warnings))
        }
    }
}

/// There is no other module to link with, so whatever a kernel calls must be defined by now.
fn refuse_undefined_functions(module: &Module) -> Result<(), Error> {
    let kernels = module.kernels().map(|(id, ..)| id);
    let reached = crate::usage::reachable_functions(module, kernels);
    match reached.into_iter().map(|id| &module.functions[id]).find(|function| !function.is_defined()) {
        Some(function) => Err(Error::input(format!("`{}` is declared and called, but never defined", function.name))),
        None => Ok(()),
    }
}
