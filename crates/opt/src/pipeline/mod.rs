//! How a stage's table, the caller's choices and the target become a list of steps.

mod builder;
#[cfg(test)]
mod constraints;
mod table;

use std::ops::RangeInclusive;

pub use builder::{Pipelines, Rewrite};
use lanewright_ir::TargetKind;
pub use table::TIDY;

use crate::{Config, Level, Pass, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    BeforeLinking,
    /// Once for a program. It knows no target.
    Common,
    Backend,
}

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Run(&'a Pass),
    /// Runs the steps only if the pass changes something.
    IfChanged(&'a Pass, &'a [Step<'a>]),
    /// Runs the steps again while the first changes something, up to this many times in all.
    Repeat(u32, &'a [Step<'a>]),
    All(&'a [Step<'a>]),
    Rewrite(&'a Rewrite),
}

pub struct Row {
    levels: RangeInclusive<Level>,
    condition: Condition,
    /// A pass over the whole module is always a row of its own.
    step: Step<'static>,
}

const fn row(levels: RangeInclusive<Level>, condition: Condition, step: Step<'static>) -> Row {
    Row { levels, condition, step }
}

/// When a row runs, unless [`Pipelines::with`] asks for the pass that leads it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    Always,
    Cpu,
    /// Every other target.
    Gpu,
    /// Like `Gpu`, and a CPU does not run it even when asked.
    NeverCpu,
    /// The targets that we finish ourselves. Another vendor's compiler has its own taste in loops and divisions.
    Finished,
    Ptx,
    /// Like `Ptx`, and a CPU does not run it even when asked.
    PtxNeverCpu,
    WithoutGenericPointers,
    Asked,
}

impl Stage {
    pub const ALL: [Stage; 3] = [Stage::BeforeLinking, Stage::Common, Stage::Backend];

    pub(crate) fn steps(self, config: &Config) -> Vec<Step<'_>> {
        let mut steps = Vec::with_capacity(self.rows().len());
        steps.extend(self.rows().iter().filter(|row| row.applies(config)).map(|row| row.step));
        config.pipelines.add_to(self, &mut steps);
        steps
    }

    fn rows(self) -> &'static [Row] {
        match self {
            Stage::BeforeLinking => table::BEFORE_LINKING,
            Stage::Common => table::COMMON,
            Stage::Backend => table::BACKEND,
        }
    }
}

impl Row {
    fn applies(&self, config: &Config) -> bool {
        let is_default = match self.condition {
            Condition::Always => true,
            Condition::Cpu => config.target.kind == TargetKind::Cpu,
            Condition::Gpu | Condition::NeverCpu => config.target.kind != TargetKind::Cpu,
            Condition::Finished => matches!(config.target.kind, TargetKind::Cpu | TargetKind::Ptx),
            Condition::Ptx | Condition::PtxNeverCpu => config.target.kind == TargetKind::Ptx,
            Condition::WithoutGenericPointers => !config.target.has_generic_pointers,
            Condition::Asked => false,
        };
        let is_asked =
            || matches!(self.step, Step::Run(pass) | Step::IfChanged(pass, _) if config.pipelines.is_asked(pass));
        let is_barred = config.target.kind == TargetKind::Cpu
            && matches!(self.condition, Condition::NeverCpu | Condition::PtxNeverCpu);
        self.levels.contains(&config.level) && (is_default || (!is_barred && is_asked()))
    }

    /// Whether some back end depends on it.
    fn is_needed(&self) -> bool {
        self.levels.contains(&Level::O0) && self.condition != Condition::Asked
    }
}

impl<'a> Step<'a> {
    pub fn is_for_module(&self) -> bool {
        matches!(self, Step::Run(Pass { run: Run::Module(_), .. }) | Step::Rewrite(_))
    }

    /// Shows each pass of this step, in order.
    fn visit(&self, visitor: &mut impl FnMut(&'a Pass)) {
        if let Step::Run(pass) | Step::IfChanged(pass, _) = *self {
            visitor(pass);
        }
        if let Step::IfChanged(_, steps) | Step::Repeat(_, steps) | Step::All(steps) = *self {
            steps.iter().for_each(|step| step.visit(visitor));
        }
    }
}
