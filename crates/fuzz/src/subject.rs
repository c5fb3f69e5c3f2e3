//! Compiles a case in each variant, and compares the results with those of its unoptimized IR.

use std::sync::Arc;

use lanewright_back_cpu::{Compiled, Isa, Overrides, compile, compile_with};
use lanewright_back_ptx::Architecture;
use lanewright_front_clc::Options;
use lanewright_ir::{FunctionId, LaunchFacts, Module, verify};
use lanewright_opt::{Check, Config, Fuel, Pipelines, run_common, run_cpu};

use crate::case::{Case, Fill, Input};
use crate::execute::{Execution, Results};
use crate::fault::Fault;
use crate::guarded::Edge;
use crate::variant::{OPTIONAL_PASSES, Stage, Variant};

pub struct Subject {
    pub case: Case,
    pub expected: Results,
    module: Module,
}

impl Subject {
    pub fn new(case: Case) -> Result<Subject, Fault> {
        let output = lanewright_front_clc::compile("case.cl", &case.source, &Options::default());
        let mut module = output.map_err(|errors| Fault::error("front end", errors))?.module;
        lanewright_builtins::link(&mut module).map_err(|errors| Fault::error("linker", errors))?;
        verify(&module).map_err(|error| Fault::error("the front end's IR", error))?;
        let kernel = only_kernel(&module, &case)?;
        let expected = Execution::new(&module, &case, Edge::End)?
            .interpret(kernel)
            .map_err(|fault| Fault::new("the unoptimized kernel stopped", fault.detail))?;
        for (input, bytes) in case.inputs.iter().zip(&expected) {
            if let (Input::Buffer(Fill::Failures, _), Some(line)) = (input, bytes.iter().position(|&byte| byte != 0)) {
                return Err(Fault::new(
                    "a known result is wrong",
                    format!("at line {line} after the launch's comments"),
                ));
            }
        }
        Ok(Subject { case, expected, module })
    }

    pub fn check(&self, variant: Variant) -> Result<(), Fault> {
        self.check_with(variant, None)
    }

    /// Interprets another module that should do the same.
    pub fn check_module(&self, module: &Module) -> Result<(), Fault> {
        self.compare(&Execution::new(module, &self.case, Edge::End)?.interpret(only_kernel(module, &self.case)?)?)
    }

    /// Like `check`, but the fault names the first pass of the variant's last stage after which there is one.
    pub fn blame(&self, variant: Variant) -> Result<(), Fault> {
        if matches!(variant.stage, Stage::Ptx | Stage::Machine(..)) {
            return self.check(variant);
        }
        for passes in 1.. {
            let fuel = Arc::new(Fuel::new(passes));
            let outcome = self.check_with(variant, Some(fuel.clone()));
            match (outcome, fuel.final_pass()) {
                (Ok(()), Some(_)) => {}
                (Err(fault), Some(pass)) => {
                    return Err(Fault::new(fault.kind, format!("{}\nfirst after the pass `{pass}`", fault.detail)));
                }
                (outcome, None) => return outcome,
            }
        }
        Ok(())
    }

    /// The code that users get by default on a CPU with AVX-512.
    pub fn listing(&self) -> Result<String, Fault> {
        let (mut module, config) = (self.module.clone(), Config::default());
        run_common(&mut module, &config).map_err(|error| Fault::error("optimizer", error))?;
        let facts = LaunchFacts::of(&self.case.range, &Execution::new(&module, &self.case, Edge::End)?.arguments);
        let (module, kernel) = run_cpu(&module, only_kernel(&module, &self.case)?, &facts, &config)
            .map_err(|error| Fault::error("optimizer", error))?;
        Ok(compile(&module, kernel, &facts, Isa::Avx512).map_err(|error| Fault::error("back end", error))?.listing())
    }

    /// Gives the text that was checked, unless a GPU's limits forbid the launch.
    pub fn check_ptx(&self, variant: Variant) -> Result<Option<String>, Fault> {
        let (mut module, config) =
            (self.module.clone(), Config { level: variant.level, verify: true, ..Config::default() });
        run_common(&mut module, &config).map_err(|error| Fault::error("optimizer", error))?;
        let (range, execution) = (&self.case.range, Execution::new(&module, &self.case, Edge::End)?);
        let facts = match variant.general {
            true => (range.offset != [0; 3]).then(|| LaunchFacts::general(range.local)),
            false => Some(LaunchFacts::of(range, &execution.arguments)),
        };
        let fits = range.local.iter().product::<u32>() <= Architecture::MAX_GROUP_SIZE;
        let ptx = crate::ptx::compile(&module, only_kernel(&module, &self.case)?, facts.as_ref(), config)?;
        ptx.filter(|_| fits).map(|ptx| self.compare(&execution.simulate(&ptx)?).map(|()| ptx.text)).transpose()
    }

    fn check_with(&self, variant: Variant, fuel: Option<Arc<Fuel>>) -> Result<(), Fault> {
        if variant.stage == Stage::Ptx {
            return self.check_ptx(variant).map(drop);
        }
        let mut options = OPTIONAL_PASSES.into_iter().filter(|_| variant.optional_passes);
        let pipelines = options.try_fold(Pipelines::default(), Pipelines::with).expect("these passes exist");
        let config = |stage| Config {
            pipelines: pipelines.clone(),
            level: variant.level,
            verify: true,
            check: variant.checks_bounds.then_some(Check::Bounds),
            fuel: fuel.clone().filter(|_| stage == variant.stage),
            ..Config::default()
        };
        let mut module = self.module.clone();
        run_common(&mut module, &config(Stage::Common)).map_err(|error| Fault::error("optimizer", error))?;
        let kernel = only_kernel(&module, &self.case)?;
        // A mask hides an overrun at either end, so the variants share the two between them.
        let edge = if variant.general { Edge::Start } else { Edge::End };
        let execution = Execution::new(&module, &self.case, edge)?;
        if variant.stage == Stage::Common {
            return self.compare(&execution.interpret(kernel)?);
        }
        let range = &self.case.range;
        let facts = if variant.general {
            LaunchFacts::general(range.local)
        } else {
            LaunchFacts::of(range, &execution.arguments)
        };
        let (module, kernel) =
            run_cpu(&module, kernel, &facts, &config(Stage::Cpu)).map_err(|error| Fault::error("optimizer", error))?;
        let Stage::Machine(isa, layout) = variant.stage else {
            return self.compare(&Execution::new(&module, &self.case, edge)?.interpret(kernel)?);
        };
        let (lanes, gang) = layout.map(|layout| (layout.lanes, layout.gang)).unzip();
        let compiled = compile_with(
            &module,
            kernel,
            &facts,
            isa,
            Overrides {
                lanes,
                gang,
                check_allocation: variant.checks_allocation,
                checks_bounds: variant.checks_bounds,
                observes: false,
            },
        );
        let executable = compiled.and_then(Compiled::load).map_err(|error| Fault::error("back end", error))?;
        self.compare(&execution.launch(executable)?)
    }

    fn compare(&self, results: &Results) -> Result<(), Fault> {
        for (parameter, (got, expected)) in results.iter().zip(&self.expected).enumerate() {
            let mut wrong = got.chunks(4).zip(expected.chunks(4)).enumerate().filter(|(_, (got, want))| got != want);
            if let Some((word, (got, want))) = wrong.next() {
                let others = wrong.count();
                let detail = format!("argument {parameter}, word {word}: {got:02x?}, not {want:02x?}; {others} more");
                return Err(Fault::new("a wrong result", detail));
            }
        }
        Ok(())
    }
}

fn only_kernel(module: &Module, case: &Case) -> Result<FunctionId, Fault> {
    match module.kernels().collect::<Vec<_>>()[..] {
        [(id, _, kernel)] if kernel.params.len() == case.inputs.len() => Ok(id),
        _ => Err(Fault::new("a malformed case", "it needs one kernel, with a parameter for each argument")),
    }
}
