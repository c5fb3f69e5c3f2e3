//! Runs the stages in order.

use std::fmt::Display;
use std::time::{Duration, Instant};

use lanewright_back_cpu::{Compiled, Isa, Overrides};
use lanewright_front_clc::Options;
use lanewright_ir::{Diagnostics, FunctionId, LaunchFacts, Linkage, Module, Op, TargetKind};
use lanewright_opt::{Check, Config, InlineMode, Level};

use crate::opencl::Unlinked;
use crate::steering::Steering;
use crate::texts::KeptText;
use crate::usage::{operations, reachable_functions};
use crate::{Error, Source, run_stage};

/// A source file after the common stage, from where it can go on to any target.
pub struct Program {
    pub module: Module,
    pub warnings: Diagnostics,
    pub(crate) steering: Steering,
    pub(crate) config: Config,
    /// A binary and a linked program lack it.
    pub(crate) unlinked: Option<Unlinked>,
    pub(crate) text: Option<KeptText>,
    /// Of the front end and the common stage.
    pub build_time: Duration,
}

impl Program {
    /// `file_name` appears in messages.
    pub fn build<'a>(
        file_name: &str,
        source: impl Into<Source<'a>>,
        options: &Options,
        tuning: &Config,
    ) -> Result<Program, Error> {
        let (config, source, began) = (tune(tuning, options)?, source.into(), Instant::now());
        let text = KeptText::of(file_name, source, &config);
        let stages = || {
            let (mut module, warnings) = source.translate(file_name, options)?;
            lanewright_opt::run_before_linking(&mut module, &config)?;
            let unlinked = Some(Unlinked { module: module.clone(), is_relaxed: options.fast_relaxed_math });
            link_builtins(&mut module, &config)?;
            let program = Program::finish(module, warnings, Steering::of(options), config)?;
            Ok(Program { unlinked, text, build_time: began.elapsed(), ..program })
        };
        run_stage(|| format!("the build of {file_name}"), stages)?
    }

    /// Runs the common stage on a module that has its built-in functions.
    pub(crate) fn finish(
        mut module: Module,
        warnings: Diagnostics,
        steering: Steering,
        config: Config,
    ) -> Result<Program, Error> {
        lanewright_opt::run_common(&mut module, &config)?;
        Program::complete(module, warnings, steering, config)
    }

    /// For a module that has been through the common stage.
    pub(crate) fn complete(
        module: Module,
        warnings: Diagnostics,
        steering: Steering,
        config: Config,
    ) -> Result<Program, Error> {
        refuse_imports(&module)?;
        Ok(Program { module, warnings, steering, config, unlinked: None, text: None, build_time: Duration::ZERO })
    }

    /// Whether a device may take subnormal numbers for zero.
    pub fn flushes_subnormals(&self) -> bool {
        self.steering.flushes_subnormals()
    }

    /// Runs a GPU target's backend stage on a copy of some kernels, which become the first functions of the result.
    pub fn lowered(
        &self,
        kernels: &[FunctionId],
        target: lanewright_opt::Target,
        launch: Option<&LaunchFacts>,
    ) -> Result<Module, Error> {
        let mut module = lanewright_opt::extract_kernels(&self.module, kernels)?;
        lanewright_opt::run_backend(&mut module, launch, &Config { target, ..self.config.clone() })?;
        Ok(module)
    }

    /// The code has checks of bounds if the program was tuned for any.
    pub fn compile_for_cpu(&self, kernel: FunctionId, facts: &LaunchFacts, isa: Isa) -> Result<Compiled, Error> {
        self.compile_for_cpu_with(
            kernel,
            facts,
            isa,
            Overrides { checks_bounds: self.config.check.is_some(), ..Overrides::default() },
        )
    }

    pub(crate) fn compile_for_cpu_with(
        &self,
        kernel: FunctionId,
        facts: &LaunchFacts,
        isa: Isa,
        overrides: Overrides,
    ) -> Result<Compiled, Error> {
        let name = &self.module.functions[kernel].name;
        let stages = || {
            let (module, kernel) = lanewright_opt::run_cpu(&self.module, kernel, facts, &self.config)?;
            let compiled = lanewright_back_cpu::compile_with(&module, kernel, facts, isa, overrides)?;
            self.dump(format_args!("{name}.{}.s", isa.name()), || compiled.listing())?;
            Ok(compiled)
        };
        run_stage(|| format!("the compilation of `{name}` for {}", isa.name()), stages)?
    }

    /// Writes a back end's result, if there is a folder for that.
    pub(crate) fn dump(&self, file_name: impl Display, text: impl FnOnce() -> String) -> Result<(), Error> {
        let Some(folder) = &self.config.dump else { return Ok(()) };
        let path = folder.join(file_name.to_string());
        let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text()));
        written.map_err(|error| Error::input(format!("cannot write {}: {error}", path.display())))
    }
}

pub(crate) fn link_builtins(module: &mut Module, config: &Config) -> Result<(), Diagnostics> {
    if config.uses_estimates && !config.pins_floats() {
        lanewright_builtins::link_for(module, TargetKind::Ptx)
    } else {
        lanewright_builtins::link(module)
    }
}

/// The user's standing choices, with those of one build's options over them.
pub fn tune(tuning: &Config, options: &Options) -> Result<Config, Error> {
    let mut config = tuning.clone();
    if options.opt_disable || config.check == Some(Check::All) {
        config.level = Level::O0;
    }
    // Pointers are traced to their objects only once variables have become values. Results stay those of O0.
    if (config.check, config.level) == (Some(Check::Bounds), Level::O0) {
        (config.level, config.pipelines) = (Level::O1, config.pipelines.without("contract")?);
    }
    if let Some(mode) = &options.inlining {
        config.inlining = InlineMode::named(mode)?;
    }
    for (name, is_on) in &options.passes {
        config.pipelines = if *is_on { config.pipelines.with(name)? } else { config.pipelines.without(name)? };
    }
    Ok(config)
}

/// There is no other module to link with, so whatever a kernel uses must be defined by now.
fn refuse_imports(module: &Module) -> Result<(), Error> {
    let kernels = module.kernels().map(|(id, ..)| id);
    let functions: Vec<_> = reachable_functions(module, kernels).into_iter().map(|id| &module.functions[id]).collect();
    if let Some(function) = functions.iter().find(|function| !function.is_defined()) {
        return Err(Error::input(format!("`{}` is declared and called, but never defined", function.name)));
    }
    let addressed = functions.iter().flat_map(|function| operations(function));
    let addressed = addressed.filter_map(|op| if let Op::GlobalAddress(id) = op { Some(id) } else { None });
    let pointed_to = module.globals.values().flat_map(|variable| &variable.relocations).map(|pointer| pointer.target);
    match addressed.chain(pointed_to).map(|id| &module.globals[id]).find(|used| used.linkage == Linkage::Imported) {
        Some(variable) => Err(Error::input(format!("`{}` is declared and used, but never defined", variable.name))),
        None => Ok(()),
    }
}
