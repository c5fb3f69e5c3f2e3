//! Separate compilation: source files that are compiled one by one, and linked later.

use std::time::Instant;

use lanewright_front_clc::Options;
use lanewright_ir::{Diagnostics, Linkage, Module};
use lanewright_opt::Config;

use crate::program::link_builtins;
use crate::steering::Steering;
use crate::texts::KeptText;
use crate::{Error, Program, Source, run_stage, tune};

/// One or more source files before the common stage. It may use what it does not define.
///
/// Its built-in functions are linked already, so that a saved one does not depend on the library's names.
pub struct Object {
    pub(crate) module: Module,
    pub warnings: Diagnostics,
    pub(crate) steering: Steering,
    pub(crate) text: Option<KeptText>,
}

impl Object {
    /// `#include` finds `headers` by name, before it looks for files.
    pub fn compile<'a>(
        file_name: &str,
        source: impl Into<Source<'a>>,
        headers: &[(&str, &str)],
        options: &Options,
        tuning: &Config,
    ) -> Result<Object, Error> {
        let (config, source) = (tune(tuning, options)?, source.into());
        let stages = || {
            let (mut module, warnings) = source.translate_object(file_name, headers, options)?;
            lanewright_opt::run_before_linking(&mut module, &config)?;
            link_builtins(&mut module, &config)?;
            Ok(Object {
                module,
                warnings,
                steering: Steering::of(options),
                text: KeptText::of(file_name, source, &config),
            })
        };
        run_stage(|| format!("the compilation of {file_name}"), stages)?
    }

    pub fn link(objects: &[&Object]) -> Result<Object, Error> {
        let modules = objects.iter().map(|object| &object.module);
        let module = run_stage(|| "the linker".into(), || lanewright_ir::link(modules))??;
        // Functions that were compiled apart may turn out to call each other.
        lanewright_ir::verify(&module).map_err(|fault| Error::input(fault.message))?;
        let steering = Steering::join(objects.iter().map(|object| &object.steering));
        // Several sources may have one name, and then a line could be quoted from the wrong one.
        let text = if let [only] = objects { only.text.clone() } else { None };
        Ok(Object { module, warnings: Diagnostics::default(), steering, text })
    }

    /// Runs the common stage on the kernels, and on what they use, which must all be defined.
    pub fn into_program(mut self, tuning: &Config) -> Result<Program, Error> {
        let helpers = self.module.functions.values_mut().filter(|function| function.kernel.is_none());
        helpers.filter(|function| function.is_defined()).for_each(|function| function.linkage = Linkage::Internal);
        let (config, began) = (self.steering.applied_to(tuning), Instant::now());
        let finish = || Program::finish(self.module, self.warnings, self.steering, config);
        let program = run_stage(|| "the link".into(), finish)??;
        Ok(Program { text: self.text, build_time: began.elapsed(), ..program })
    }
}
