//! The ways into the optimizer: its two stages, a list of passes, and the steps that a back end asks for.

use cranelift_entity::EntityRef;
use lanewright_ir::{Function, FunctionId, LaunchFacts, Module};

use crate::driver::Driver;
use crate::edit::{drop_unneeded_functions, extract_kernels};
use crate::pipeline::{self, Stage, Step};
use crate::{Check, Config, Error, Pass, passes};

/// What must see the calls of built-in functions by name.
pub fn run_before_linking(module: &mut Module, config: &Config) -> Result<(), Error> {
    let steps = Stage::BeforeLinking.steps(config);
    if steps.is_empty() { Ok(()) } else { Driver::new(config, None, "early").run(module, &steps) }
}

/// The stage that knows no target. It drops the functions that no exported one needs, and renumbers the others.
pub fn run_common(module: &mut Module, config: &Config) -> Result<(), Error> {
    Driver::new(config, None, "common").run(module, &Stage::Common.steps(config))?;
    drop_unneeded_functions(module)
}

/// The stage for the configured target. `launch` applies to the kernels that no function calls.
pub fn run_backend(module: &mut Module, launch: Option<&LaunchFacts>, config: &Config) -> Result<(), Error> {
    Driver::new(config, launch, config.target.kind.name()).run(module, &Stage::Backend.steps(config))?;
    drop_unneeded_functions(module)
}

/// The stage for a CPU, on a copy of one kernel. The result has the same globals, and one function.
///
/// At every level that function has no calls, no aggregate values, no unreachable blocks and no loop with several
/// entries, and it copies or clears only blocks of more than 256 bytes.
pub fn run_cpu(
    module: &Module,
    kernel: FunctionId,
    launch: &LaunchFacts,
    config: &Config,
) -> Result<(Module, FunctionId), Error> {
    let mut module = extract_kernels(module, &[kernel])?;
    run_backend(&mut module, Some(launch), config)?;
    Ok((module, FunctionId::new(0)))
}

/// Runs these passes, whatever the level, on every function that is needed. `launch` applies to kernels that no
/// function calls.
pub fn run_passes(
    module: &mut Module,
    passes: &[&Pass],
    launch: Option<&LaunchFacts>,
    config: &Config,
) -> Result<(), Error> {
    let steps: Vec<_> = passes.iter().map(|&pass| Step::Run(pass)).collect();
    Driver::new(config, launch, "opt").run(module, &steps)
}

/// Simplifies, expands division by constants, and removes dead values and needless blocks.
///
/// Handles keep their meaning. Control flow stays reducible, and barriers, calls and vector accesses stay as they are.
pub fn tidy(function: &mut Function) {
    run_for_back_end(&Module::default(), function, None, pipeline::TIDY);
}

pub fn remove_dead_code(function: &mut Function) {
    run_for_back_end(&Module::default(), function, None, &[Step::Run(&passes::DEAD_CODE)]);
}

/// Gives every loop one entry.
pub fn make_reducible(function: &mut Function) {
    run_for_back_end(&Module::default(), function, None, &[Step::Run(&passes::MAKE_REDUCIBLE)]);
}

/// Joins neighbouring scalar loads, and stores, into vector accesses.
pub fn merge_accesses(module: &Module, function: &mut Function, check: Option<Check>) {
    run_for_back_end(
        module,
        function,
        check,
        &[Step::IfChanged(&passes::MERGE_ACCESSES, &[Step::Run(&passes::DEAD_CODE)])],
    );
}

fn run_for_back_end(module: &Module, function: &mut Function, check: Option<Check>, steps: &[Step]) {
    let outcome =
        Driver::new(&Config { check, ..Config::default() }, None, "back").run_on_function(module, function, steps);
    outcome.expect("these passes have no limits, and nothing is dumped or verified");
}
