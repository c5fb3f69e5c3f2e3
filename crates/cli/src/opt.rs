//! `lanewright opt`.

use lanewright_compiler::{Experiment, Optimized};
use lanewright_ir::LaunchFacts;
use lanewright_opt::{PASSES, Pipelines, Target};
use lanewright_runtime::Settings;

use crate::command_line::{Opt, Source};
use crate::compile::Assumed;
use crate::failure::{Result, tell};
use crate::{output, report};

pub fn opt(command: &Opt, settings: Settings) -> Result<()> {
    let Some(source) = &command.source else { return output::print(list()) };
    let launch = command.launch.is_given().then(|| facts(command, source, &settings)).transpose()?;
    let mut tuning = source.tuned(settings).tuning;
    tuning.target = Target::new(command.target);
    let experiment = Experiment {
        options: &source.options()?,
        tuning: &tuning,
        passes: command.passes.as_deref(),
        kernel: source.kernel.as_deref(),
        launch: launch.as_ref(),
    };
    let Optimized { module, warnings } = experiment.run(&source.file.to_string_lossy(), source.read()?.source())?;
    // The build that found the launch's facts has told its warnings.
    if launch.is_none() && !warnings.is_empty() {
        tell(warnings);
    }
    report::tell_about_passes(&tuning, &module);
    if command.statistics {
        report::tell_statistics(&module);
    }
    output::deliver(command.output.as_deref(), module.to_string())
}

fn list() -> String {
    let (optional, width) =
        (Pipelines::optional_passes(), PASSES.iter().map(|pass| pass.name.len()).max().unwrap_or(0));
    let line = |pass: &lanewright_opt::Pass| {
        let note = if optional.contains(&pass.name) { " (optional)" } else { "" };
        format!("{:width$}  {}{note}\n", pass.name, pass.summary)
    };
    PASSES.iter().map(line).collect()
}

fn facts(command: &Opt, source: &Source, settings: &Settings) -> Result<LaunchFacts> {
    let kernel = source.only_kernel(&source.build(Settings { path: None, ..settings.clone() })?)?;
    Ok(Assumed::launch(&kernel, &command.launch)?.facts)
}
