//! Runs passes. Only the driver times, dumps and verifies.

use std::time::Instant;
use std::{fs, mem};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use lanewright_ir::{Function, FunctionId, LaunchFacts, Linkage, Module, Op, Type, verify_function};

use crate::Level::O0;
use crate::analysis::Analyses;
use crate::edit::compact;
use crate::pass::{Change, Context};
use crate::pipeline::{self, Pipeline, Step};
use crate::{Config, Error, Pass, passes};

/// The stage that knows no target. It drops the functions that no exported one needs, and renumbers the others.
pub fn run_common(module: &mut Module, config: &Config) -> Result<(), Error> {
    for id in needed_functions(module)? {
        transform(module, id, |module, function| {
            Driver::new(module, None, config, "common").pipeline(function, pipeline::COMMON)?;
            *function = compact(function);
            Ok(())
        })?;
    }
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
    let mut function = module.functions[kernel].clone();
    Driver::new(module, Some(launch), config, "cpu").pipeline(&mut function, pipeline::CPU)?;
    let mut functions = PrimaryMap::new();
    let id = functions.push(compact(&function));
    let Module { globals, types, files, .. } = module;
    Ok((Module { functions, globals: globals.clone(), types: types.clone(), files: files.clone() }, id))
}

/// Runs these passes, whatever the level, on every function that is needed. `launch` applies to kernels that no
/// function calls.
pub fn run_passes(
    module: &mut Module,
    passes: &[&Pass],
    launch: Option<&LaunchFacts>,
    config: &Config,
) -> Result<(), Error> {
    let called: Vec<_> = module.functions.values().flat_map(Function::callees).collect();
    for id in needed_functions(module)? {
        transform(module, id, |module, function| {
            let launch = launch.filter(|_| function.kernel.is_some() && !called.contains(&id));
            let mut driver = Driver::new(module, launch, config, "opt");
            passes.iter().try_for_each(|pass| driver.pass(function, pass).map(drop))?;
            *function = compact(function);
            Ok(())
        })?;
    }
    Ok(())
}

/// Simplifies, expands division by constants, and removes dead values and needless blocks.
///
/// Handles keep their meaning. Control flow stays reducible, and barriers, calls and vector accesses stay as they are.
pub fn tidy(function: &mut Function) {
    run_for_back_end(&Module::default(), function, pipeline::TIDY);
}

pub fn remove_dead_code(function: &mut Function) {
    run_for_back_end(&Module::default(), function, &[(O0, Step::Run(&passes::DEAD_CODE))]);
}

/// Gives every loop one entry.
pub fn make_reducible(function: &mut Function) {
    run_for_back_end(&Module::default(), function, &[(O0, Step::Run(&passes::MAKE_REDUCIBLE))]);
}

/// Joins neighbouring scalar loads, and stores, into vector accesses.
pub fn merge_accesses(module: &Module, function: &mut Function) {
    const STEP: Step = Step::IfChanged(&passes::MERGE_ACCESSES, &[Step::Run(&passes::DEAD_CODE)]);
    run_for_back_end(module, function, &[(O0, STEP)]);
}

fn run_for_back_end(module: &Module, function: &mut Function, pipeline: Pipeline) {
    let outcome = Driver::new(module, None, &Config::default(), "back").pipeline(function, pipeline);
    outcome.expect("these passes have no limits, and nothing is dumped or verified");
}

/// The functions that exported ones reach, callees first.
fn needed_functions(module: &Module) -> Result<Vec<FunctionId>, Error> {
    let is_root = |function: &Function| function.linkage == Linkage::Exported || function.kernel.is_some();
    let roots = module.functions.iter().filter(|(_, function)| is_root(function)).map(|(id, _)| id);
    module.bottom_up(roots).map_err(|id| {
        Error::Input(format!(
            "`{}` calls itself, directly or not, and kernels cannot recurse",
            module.functions[id].name
        ))
    })
}

fn drop_unneeded_functions(module: &mut Module) -> Result<(), Error> {
    let mut needed = needed_functions(module)?;
    needed.sort_unstable();
    let mut old = mem::take(&mut module.functions);
    let mut new_ids = SecondaryMap::<FunctionId, Option<FunctionId>>::new();
    for id in needed {
        new_ids[id] = Some(module.functions.push(mem::replace(&mut old[id], placeholder())));
    }
    for data in module.functions.values_mut().flat_map(|function| function.values.values_mut()) {
        if let Op::Call(callee) = &mut data.op {
            *callee = new_ids[*callee].unwrap_or(*callee);
        }
    }
    Ok(())
}

/// Lends out a defined function, while the rest of the module stays readable.
fn transform(
    module: &mut Module,
    id: FunctionId,
    change: impl FnOnce(&Module, &mut Function) -> Result<(), Error>,
) -> Result<(), Error> {
    if !module.functions[id].is_defined() {
        return Ok(());
    }
    let mut function = mem::replace(&mut module.functions[id], placeholder());
    let outcome = change(module, &mut function);
    module.functions[id] = function;
    outcome
}

fn placeholder() -> Function {
    Function::new("", &[], Type::Void)
}

struct Driver<'a> {
    context: Context<'a>,
    config: &'a Config,
    stage: &'static str,
    passes_run: u32,
}

impl<'a> Driver<'a> {
    fn new(module: &'a Module, launch: Option<&'a LaunchFacts>, config: &'a Config, stage: &'static str) -> Self {
        let context = Context { module, launch, inlining: config.inlining, analyses: Analyses::default() };
        Driver { context, config, stage, passes_run: 0 }
    }

    fn pipeline(&mut self, function: &mut Function, pipeline: Pipeline) -> Result<(), Error> {
        self.dump(function, "input")?;
        let level = self.config.level;
        pipeline.iter().filter(|row| row.0 <= level).try_for_each(|row| self.step(function, &row.1).map(drop))
    }

    /// Whether the first step changed anything.
    fn steps(&mut self, function: &mut Function, steps: &[Step]) -> Result<bool, Error> {
        let mut first = None;
        for step in steps {
            first.get_or_insert(self.step(function, step)?);
        }
        Ok(first == Some(true))
    }

    fn step(&mut self, function: &mut Function, step: &Step) -> Result<bool, Error> {
        match *step {
            Step::Run(pass) => self.pass(function, pass),
            Step::All(steps) => self.steps(function, steps),
            Step::IfChanged(pass, steps) => {
                Ok(self.pass(function, pass)? && self.steps(function, steps).map(|_| true)?)
            }
            Step::Repeat(limit, steps) => {
                let mut rounds = 0;
                while rounds < limit && self.steps(function, steps)? {
                    rounds += 1;
                }
                Ok(rounds > 0)
            }
        }
    }

    fn pass(&mut self, function: &mut Function, pass: &Pass) -> Result<bool, Error> {
        let timer = self.config.timings.as_ref().map(|timings| (timings, Instant::now()));
        let change = (pass.run)(function, &mut self.context)?;
        if change == Change::ControlFlow {
            self.context.analyses.clear();
        }
        if let Some((timings, start)) = timer {
            timings.add(pass.name, start.elapsed());
        }
        self.passes_run += 1;
        if self.config.verify {
            verify_function(self.context.module, function).map_err(|fault| Error::Internal {
                pass: pass.name,
                function: function.name.clone(),
                fault: Box::new(fault),
            })?;
        }
        if change != Change::Nothing {
            self.dump(function, pass.name)?;
        }
        Ok(change != Change::Nothing)
    }

    fn dump(&self, function: &Function, after: &str) -> Result<(), Error> {
        let Some(folder) = &self.config.dump else { return Ok(()) };
        let name = function.name.replace(|character: char| !character.is_alphanumeric(), "_");
        let path = folder.join(format!("{name:.100}.{}.{:02}.{after}.lir", self.stage, self.passes_run));
        let text = self.context.module.display(function).to_string();
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, text)).map_err(|cause| Error::Dump { path, cause })
    }
}
