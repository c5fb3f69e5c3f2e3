//! What a pass is given, and what it gives back.

use lanewright_ir::{Function, LaunchFacts, Module};

use crate::analysis::{Alias, Analyses, Ranges, Uniformity};
use crate::edit::lend;
use crate::{Error, InlineMode, PASSES, Remarker, Target};

/// A transformation that accepts any valid IR.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub run: Run,
}

impl Pass {
    /// The error offers the nearest names.
    pub fn named(name: &str) -> Result<&'static Pass, Error> {
        PASSES.iter().find(|pass| pass.name == name).ok_or_else(|| {
            let mut names: Vec<_> = PASSES.iter().map(|pass| pass.name).collect();
            let likeness = |other: &str| strsim::jaro_winkler(name, other) + f64::from(u8::from(other.contains(name)));
            names.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
            Error::Input(format!("there is no pass `{name}`; the nearest are {}", names[..3].join(", ")))
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Run {
    /// On each function, callees first.
    Function(fn(&mut Function, &mut Context) -> Result<Change, Error>),
    /// Once. It may add types and functions, and change the signature of a function that is not exported.
    Module(fn(&mut Module, &ModuleContext) -> Result<Change, Error>),
}

/// What a pass changed, and so which analyses are out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Nothing,
    /// Instructions, parameters or arguments. Every edge leads where it did.
    Values,
    ControlFlow,
}

impl Change {
    pub fn when(self, changed: bool) -> Change {
        if changed { self } else { Change::Nothing }
    }
}

pub struct Context<'a> {
    /// Types, globals and callees. The function in hand may be missing from it.
    pub module: &'a Module,
    /// Present when the function is the kernel of a launch, and so has no caller.
    pub launch: Option<&'a LaunchFacts>,
    pub target: &'a Target,
    pub inlining: InlineMode,
    /// Each access will be checked, so none may vanish unseen, or be put down to another line.
    pub is_checked: bool,
    pub remarks: Remarker<'a>,
    /// A pass that asks for one of these after it has changed the function invalidates them first.
    pub analyses: Analyses,
}

impl Context<'_> {
    pub fn alias(&self, function: &Function) -> &Alias {
        self.analyses.alias(self.module, function, self.launch.is_some())
    }

    pub fn uniformity(&self, function: &Function) -> &Uniformity {
        self.analyses.uniformity(function, self.launch)
    }

    pub fn ranges(&self, function: &Function) -> &Ranges {
        self.analyses.ranges(function, self.launch)
    }
}

#[derive(Clone, Copy)]
pub struct ModuleContext<'a> {
    /// Applies to the kernels that no function calls.
    pub launch: Option<&'a LaunchFacts>,
    pub target: &'a Target,
    pub inlining: InlineMode,
    pub is_checked: bool,
    pub remarks: Remarker<'a>,
}

impl<'a> ModuleContext<'a> {
    /// Runs a transformation on each function that has a body.
    pub fn on_each_function(
        self,
        module: &mut Module,
        mut run: impl FnMut(&mut Function, &mut Context) -> Result<Change, Error>,
    ) -> Result<Change, Error> {
        let mut change = Change::Nothing;
        for id in module.functions.keys() {
            if module.functions[id].is_defined() {
                change =
                    change.max(lend(module, id, |module, function| run(function, &mut self.for_function(module)))?);
            }
        }
        Ok(change)
    }

    /// For work on one function, of which no launch is known.
    pub fn for_function(self, module: &'a Module) -> Context<'a> {
        let ModuleContext { target, inlining, is_checked, remarks, .. } = self;
        Context { module, launch: None, target, inlining, is_checked, remarks, analyses: Analyses::default() }
    }
}
