//! Runs steps. Only the driver times, dumps and verifies.

use std::fmt::Display;
use std::fs;
use std::time::Instant;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Function, FunctionId, LaunchFacts, Module, VerifyError, verify, verify_function};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::edit::{compact, lend, needed_functions};
use crate::pipeline::{Rewrite, Step};
use crate::{Change, Config, Context, Error, ModuleContext, Pass, Remarker, Run};

pub struct Driver<'a> {
    config: &'a Config,
    launch: Option<&'a LaunchFacts>,
    stage: &'static str,
    /// What is still known about each function from earlier steps.
    analyses: FxHashMap<FunctionId, Analyses>,
    passes_run: u32,
}

impl<'a> Driver<'a> {
    pub fn new(config: &'a Config, launch: Option<&'a LaunchFacts>, stage: &'static str) -> Self {
        Driver { config, launch, stage, analyses: FxHashMap::default(), passes_run: 0 }
    }

    /// Between two passes over the module, a function goes through all its steps before its callers start on theirs.
    /// Every function that is needed comes out compact.
    pub fn run(mut self, module: &mut Module, steps: &[Step]) -> Result<(), Error> {
        self.record_module(module, "input")?;
        let mut rest = steps;
        loop {
            let count = rest.iter().take_while(|step| !step.is_for_module()).count();
            let (of_functions, after) = rest.split_at(count);
            if count > 0 || after.is_empty() {
                self.on_each_function(module, of_functions, after.is_empty())?;
            }
            let Some(step) = after.first() else { return Ok(()) };
            self.on_module(module, step)?;
            rest = &after[1..];
        }
    }

    pub fn run_on_function(mut self, module: &Module, function: &mut Function, steps: &[Step]) -> Result<(), Error> {
        let mut context = self.context().for_function(module);
        self.steps(function, &mut context, steps).map(drop)
    }

    fn context(&self) -> ModuleContext<'a> {
        let Config { target, inlining, remarks, .. } = self.config;
        let remarks = Remarker { listener: remarks.as_deref(), pass: "" };
        ModuleContext {
            launch: self.launch,
            target,
            inlining: *inlining,
            is_checked: self.config.check.is_some(),
            remarks,
        }
    }

    fn on_module(&mut self, module: &mut Module, step: &Step) -> Result<(), Error> {
        let mut context = self.context();
        let (name, change, must_verify) = match *step {
            Step::Run(&Pass { name, run: Run::Module(run), .. }) => {
                context.remarks.pass = name;
                (name, self.timed(name, || run(module, &context))?, self.config.verify)
            }
            Step::Rewrite(Rewrite { name, run }) => {
                (*name, self.timed(name, || run(module).map(|()| Change::ControlFlow))?, true)
            }
            _ => unreachable!("other steps are for functions"),
        };
        if must_verify {
            verify(module).map_err(|fault| broken(name, "the module".into(), fault))?;
        }
        if change != Change::Nothing {
            self.analyses.clear();
            self.record_module(module, name)?;
        }
        Ok(())
    }

    fn on_each_function(&mut self, module: &mut Module, steps: &[Step], is_last: bool) -> Result<(), Error> {
        let needed = needed_functions(module)?;
        let mut is_called = SecondaryMap::<FunctionId, bool>::new();
        if self.launch.is_some() && needed.len() > 1 {
            needed.iter().flat_map(|&id| module.functions[id].callees()).for_each(|callee| is_called[callee] = true);
        }
        for id in needed {
            if !module.functions[id].is_defined() {
                continue;
            }
            lend(module, id, |module, function| {
                let mut context = Context {
                    launch: self.launch.filter(|_| function.kernel.is_some() && !is_called[id]),
                    analyses: self.analyses.remove(&id).unwrap_or_default(),
                    ..self.context().for_function(module)
                };
                self.steps(function, &mut context, steps)?;
                if is_last {
                    *function = compact(function);
                } else {
                    self.analyses.insert(id, context.analyses);
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok(())
    }

    /// Whether the first step changed anything.
    fn steps(&mut self, function: &mut Function, context: &mut Context, steps: &[Step]) -> Result<bool, Error> {
        let mut first = None;
        for step in steps {
            first.get_or_insert(self.step(function, context, step)?);
        }
        Ok(first == Some(true))
    }

    fn step(&mut self, function: &mut Function, context: &mut Context, step: &Step) -> Result<bool, Error> {
        match *step {
            Step::Run(pass) => self.pass(function, context, pass),
            Step::All(steps) => self.steps(function, context, steps),
            Step::IfChanged(pass, steps) => {
                Ok(self.pass(function, context, pass)? && self.steps(function, context, steps).map(|_| true)?)
            }
            Step::Repeat(limit, steps) => {
                let mut rounds = 0;
                while rounds < limit && self.steps(function, context, steps)? {
                    rounds += 1;
                }
                Ok(rounds > 0)
            }
            Step::Rewrite(_) => unreachable!("a pass over the module is a row of its own"),
        }
    }

    fn pass(&mut self, function: &mut Function, context: &mut Context, pass: &Pass) -> Result<bool, Error> {
        let Run::Function(run) = pass.run else { unreachable!("a pass over the module is a row of its own") };
        context.remarks.pass = pass.name;
        let change = self.timed(pass.name, || run(function, context))?;
        context.analyses.invalidate(change);
        if self.config.verify {
            verify_function(context.module, function)
                .map_err(|fault| broken(pass.name, format!("`{}`", function.name), fault))?;
        }
        if change != Change::Nothing {
            self.dump(&context.module.display(function), &function.name, pass.name)?;
            self.remember(context.module, function, pass.name);
        }
        Ok(change != Change::Nothing)
    }

    fn timed(&mut self, pass: &'static str, run: impl FnOnce() -> Result<Change, Error>) -> Result<Change, Error> {
        if self.config.pipelines.is_off(pass) || self.config.fuel.as_ref().is_some_and(|fuel| !fuel.spend(pass)) {
            return Ok(Change::Nothing);
        }
        self.passes_run += 1;
        let Some(timings) = &self.config.timings else { return run() };
        let start = Instant::now();
        let outcome = run();
        timings.add(pass, start.elapsed());
        outcome
    }

    fn record_module(&self, module: &Module, after: &'static str) -> Result<(), Error> {
        module.kernels().for_each(|(_, function, _)| self.remember(module, function, after));
        self.dump(module, name_of(module), after)
    }

    fn remember(&self, module: &Module, function: &Function, after: &'static str) {
        if let Some(history) = self.config.history.as_ref().filter(|_| function.kernel.is_some()) {
            history.record(module, function, self.stage, after);
        }
    }

    fn dump(&self, text: &dyn Display, name: &str, after: &str) -> Result<(), Error> {
        let Some(folder) = &self.config.dump else { return Ok(()) };
        let name = name.replace(|character: char| !character.is_alphanumeric(), "_");
        let path = folder.join(format!("{name:.100}.{}.{:03}.{after}.lir", self.stage, self.passes_run));
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text.to_string()));
        written.map_err(|cause| Error::Dump { path, cause })
    }
}

fn broken(pass: &'static str, subject: String, fault: VerifyError) -> Error {
    Error::Internal { pass, subject, fault: Box::new(fault) }
}

/// A module goes by its first kernel, so that the dumps of two kernels' backend stages stay apart.
fn name_of(module: &Module) -> &str {
    module.kernels().next().map_or("module", |(_, function, _)| &function.name)
}
