//! What has become of each line of a kernel on the CPU, and what its author could change.

mod advice;
mod notes;

use std::collections::BTreeMap;

use lanewright_back_cpu::{Isa, OneLane, Overrides};
use lanewright_ir::{File, FunctionId, LaunchFacts, Location};
use lanewright_opt::{Level, Remark};

use crate::{Error, Program};

pub struct Explanation {
    /// How work-items map to lanes.
    pub layout: String,
    /// The costliest first.
    pub findings: Vec<Finding>,
    /// By file and line.
    pub lines: BTreeMap<(u32, u32), Line>,
    /// Each line of assembly, with where it came from.
    pub machine_code: Vec<(String, Location)>,
}

pub struct Finding {
    /// Unknown if it concerns the whole launch.
    pub location: Location,
    pub problem: String,
    pub remedy: String,
    /// Of the kernel's time, as the cost model has it.
    pub share: f32,
}

#[derive(Default)]
pub struct Line {
    /// About its values, accesses, branches and spills.
    pub notes: Vec<Note>,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Note {
    pub text: String,
    pub is_costly: bool,
}

impl Program {
    /// `earlier` are the common stage's remarks. Those of the backend stage are taken from the tuning's listener.
    pub fn explain(
        &self,
        kernel: FunctionId,
        facts: &LaunchFacts,
        isa: Isa,
        earlier: &[Remark],
    ) -> Result<Explanation, Error> {
        let compiled =
            self.compile_for_cpu_with(kernel, facts, isa, Overrides { observes: true, ..Overrides::default() })?;
        let (observations, spills) = (compiled.observations(), compiled.spills());
        let params = self.module.functions[kernel].kernel.iter().flat_map(|described| &described.params);
        let names: Vec<&str> = params.map(|param| param.name.as_str()).collect();
        let mut lines = notes::by_line(observations, spills, &names);
        let own = self.config.remarks.iter().flat_map(|remarks| remarks.take());
        // The common stage has seen the other kernels too.
        let is_among = |remark: &&Remark| {
            let (file, line) = key(remark.location);
            lines.range((file, 0)..=(file, line)).next().is_some()
                && lines.range((file, line)..(file + 1, 0)).next().is_some()
        };
        let remarks: Vec<Remark> = earlier.iter().filter(is_among).cloned().chain(own).collect();
        for remark in remarks.into_iter().filter(|remark| remark.location.is_known()) {
            let known = &mut lines.entry(key(remark.location)).or_default().remarks;
            if !known.iter().any(|other| (other.pass, &other.message) == (remark.pass, &remark.message)) {
                known.push(remark);
            }
        }
        let layout = match observations.one_lane {
            Some(OneLane::Cheaper) => {
                "one work-item at a time, since what follows would make vectors slower still".into()
            }
            _ => compiled.summary().to_owned(),
        };
        let math_calls = self.unlinked.as_ref().map(|it| advice::math_calls(&it.module)).unwrap_or_default();
        let setting =
            advice::Setting { names: &names, facts, math_calls, is_optimized: self.config.level != Level::O0 };
        let findings = advice::findings(observations, spills, &setting);
        Ok(Explanation { layout, findings, lines, machine_code: compiled.lines() })
    }
}

impl Explanation {
    pub fn location_of((file, line): (u32, u32)) -> Location {
        Location { file: File::from_u32(file), line, column: 1 }
    }
}

fn key(location: Location) -> (u32, u32) {
    (location.file.as_u32(), location.line)
}
