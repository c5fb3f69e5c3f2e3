//! Changes to the standard pipelines: passes switched off, switched on, and added.

use std::fmt;
use std::sync::Arc;

use lanewright_ir::Module;

use super::{Stage, Step};
use crate::{Error, Pass};

/// By default, the tables as they are.
#[derive(Clone, Debug, Default)]
pub struct Pipelines {
    /// The last choice about a pass holds.
    switches: Vec<(&'static str, bool)>,
    additions: Vec<(Stage, Option<&'static str>, Pass)>,
    rewrites: Vec<Rewrite>,
}

/// A pass over a whole program that has state of its own. What it leaves is always verified.
#[derive(Clone)]
pub struct Rewrite {
    pub(crate) name: &'static str,
    pub(crate) run: Arc<RewriteFn>,
}

type RewriteFn = dyn Fn(&mut Module) -> Result<(), Error> + Send + Sync;

impl fmt::Debug for Rewrite {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

impl Pipelines {
    /// Switches an optional pass off.
    pub fn without(self, name: &str) -> Result<Pipelines, Error> {
        self.switch(name, false)
    }

    /// Switches on an optional pass that is off for the target, at the levels where it has a place.
    pub fn with(self, name: &str) -> Result<Pipelines, Error> {
        self.switch(name, true)
    }

    /// Adds a pass to a stage, after the last row that runs the pass named `after`, or at the end if no row does.
    pub fn adding(mut self, stage: Stage, after: Option<&str>, pass: Pass) -> Result<Pipelines, Error> {
        let after = after.map(Pass::named).transpose()?;
        self.additions.push((stage, after.map(|anchor| anchor.name), pass));
        Ok(self)
    }

    /// Adds a pass at the end of the common stage.
    pub fn rewriting(
        mut self,
        name: &'static str,
        run: impl Fn(&mut Module) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Pipelines {
        self.rewrites.push(Rewrite { name, run: Arc::new(run) });
        self
    }

    /// The passes of the tables that no back end depends on, by name.
    pub fn optional_passes() -> Vec<&'static str> {
        let (mut optional, mut needed) = (Vec::new(), Vec::new());
        for row in Stage::ALL.into_iter().flat_map(Stage::rows) {
            row.step.visit(&mut |pass| if row.is_needed() { &mut needed } else { &mut optional }.push(pass.name));
        }
        optional.retain(|name| !needed.contains(name));
        optional.sort_unstable();
        optional.dedup();
        optional
    }

    fn switch(mut self, name: &str, is_on: bool) -> Result<Pipelines, Error> {
        let (name, optional) = (Pass::named(name)?.name, Pipelines::optional_passes());
        if !optional.contains(&name) {
            return Err(Error::Input(format!("`{name}` cannot be switched; these can: {}", optional.join(", "))));
        }
        self.switches.retain(|&(other, _)| other != name);
        self.switches.push((name, is_on));
        Ok(self)
    }

    pub(crate) fn is_asked(&self, pass: &Pass) -> bool {
        self.switches.contains(&(pass.name, true))
    }

    pub(crate) fn is_off(&self, name: &'static str) -> bool {
        self.switches.contains(&(name, false))
    }

    pub(super) fn add_to<'a>(&'a self, stage: Stage, steps: &mut Vec<Step<'a>>) {
        let standard = steps.len();
        let mut placed = Vec::new();
        for (_, after, pass) in self.additions.iter().filter(|addition| addition.0 == stage) {
            let mut place = standard;
            for (index, step) in steps.iter().enumerate() {
                step.visit(&mut |pass| place = if Some(pass.name) == *after { index + 1 } else { place });
            }
            placed.push((place, pass));
        }
        placed.sort_by_key(|&(place, _)| place);
        placed.into_iter().rev().for_each(|(place, pass)| steps.insert(place, Step::Run(pass)));
        if stage == Stage::Common {
            steps.extend(self.rewrites.iter().map(Step::Rewrite));
        }
    }
}
