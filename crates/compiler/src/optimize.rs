//! The optimizer in the user's hands: chosen passes on a file, and passes of the user's own.

use lanewright_front_clc::Options;
use lanewright_ir::{Diagnostics, LaunchFacts, Linkage, Module};
use lanewright_opt::{self as opt, Config, Pass};

use crate::program::{link_builtins, tune};
use crate::{Error, Source, run_stage};

/// A run of the optimizer with no back end after it. The IR is verified after every pass.
pub struct Experiment<'a> {
    pub options: &'a Options,
    pub tuning: &'a Config,
    /// By default, both stages for the tuning's level and target.
    pub passes: Option<&'a [&'a Pass]>,
    /// Leaves the other kernels out.
    pub kernel: Option<&'a str>,
    pub launch: Option<&'a LaunchFacts>,
}

pub struct Optimized {
    pub module: Module,
    pub warnings: Diagnostics,
}

impl Experiment<'_> {
    pub fn run<'s>(&self, file_name: &str, source: impl Into<Source<'s>>) -> Result<Optimized, Error> {
        let config = Config { verify: true, ..tune(self.tuning, self.options)? };
        let stages = || {
            let (mut module, warnings) = source.into().translate(file_name, self.options)?;
            self.kernel.map(|name| keep_only(&mut module, name)).transpose()?;
            opt::run_before_linking(&mut module, &config)?;
            match self.passes {
                Some(passes) => self.run_passes(&mut module, passes, &config)?,
                None => {
                    link_builtins(&mut module, &config)?;
                    opt::run_common(&mut module, &config)?;
                    opt::run_backend(&mut module, self.launch, &config)?;
                }
            }
            Ok(Optimized { module, warnings })
        };
        run_stage(|| format!("the optimization of {file_name}"), stages)?
    }

    /// The built-in functions are linked as soon as `fast-builtins` has no more use for their names.
    fn run_passes(&self, module: &mut Module, passes: &[&Pass], config: &Config) -> Result<(), Error> {
        let last_early = passes.iter().rposition(|pass| pass.name == "fast-builtins");
        let (early, late) = passes.split_at(last_early.map_or(0, |index| index + 1));
        if !early.is_empty() {
            opt::run_passes(module, early, self.launch, config)?;
        }
        link_builtins(module, config)?;
        opt::run_passes(module, late, self.launch, config)?;
        Ok(opt::drop_unneeded_functions(module)?)
    }
}

fn keep_only(module: &mut Module, kernel: &str) -> Result<(), Error> {
    let names: Vec<_> = module.kernels().map(|(_, function, _)| function.name.as_str()).collect();
    if !names.contains(&kernel) {
        return Err(Error::input(format!(
            "there is no kernel named `{kernel}`; the program has: {}",
            names.join(", ")
        )));
    }
    for other in module.functions.values_mut().filter(|function| function.kernel.is_some() && function.name != kernel) {
        (other.kernel, other.linkage) = (None, Linkage::Internal);
    }
    Ok(())
}

/// Adds a pass from `.lir` text to `.lir` text at the end of the common stage.
pub fn add_text_pass(
    tuning: &mut Config,
    name: &'static str,
    pass: impl Fn(&str) -> Result<String, String> + Send + Sync + 'static,
) {
    let rewrite = move |module: &mut Module| {
        let failure = |what: &str, cause: String| opt::Error::Input(format!("the pass `{name}` {what}: {cause}"));
        let text = pass(&module.to_string()).map_err(|message| failure("failed", message))?;
        *module = lanewright_ir::parse(name, &text).map_err(|faults| failure("broke the IR", faults.to_string()))?;
        Ok(())
    };
    tuning.pipelines = std::mem::take(&mut tuning.pipelines).rewriting(name, rewrite);
}
