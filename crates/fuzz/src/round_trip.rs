//! Writes a case as SPIR-V and as OpenCL C, reads each back, and compares the results with the case's own.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use lanewright_compiler::{Export, ExportSettings, Exported, Level, Options, Program, Source, Tuning};

use crate::case::Case;
use crate::fault::Fault;
use crate::generate::generate;
use crate::subject::Subject;

/// Leaves what it writes in `folder`, for outside tools. Gives how many cases there are, and how many of them fail.
pub fn try_all(seeds: Option<Range<u64>>, files: &[PathBuf], folder: &Path) -> Result<(usize, usize)> {
    fs::create_dir_all(folder)?;
    let mut outcomes = Vec::new();
    outcomes
        .extend(seeds.into_iter().flatten().map(|seed| fails(&format!("seed_{seed}"), generate(seed).1, None, folder)));
    for path in files {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        outcomes.push(fails(&name, fs::read_to_string(path)?.parse()?, Some(path), folder));
    }
    Ok((outcomes.len(), outcomes.into_iter().filter(|&has_failed| has_failed).count()))
}

/// At any level.
///
/// Another compiler's SPIR-V for a saved case is checked too: the files beside it, such as `NAME.O2.spv`.
fn fails(name: &str, case: Case, saved_at: Option<&Path>, folder: &Path) -> bool {
    let check = || {
        let subject = Subject::new(case)?;
        for level in [Level::O0, Level::O1, Level::O2] {
            let during = |what: &'static str| move |fault: Fault| Fault::new(format!("{what} at {level:?}"), fault);
            let keep = |extension: &str, bytes: &[u8]| {
                fs::write(folder.join(format!("{name}.{level:?}.{extension}")), bytes)
                    .map_err(|error| Fault::error("saving", error))
            };
            let program = build("case.cl", (&subject.case.source).into(), "", level)?;
            let kernels: Vec<_> = program.module.kernels().map(|(id, ..)| id).collect();
            let export =
                Export { kernels: &kernels, settings: ExportSettings::default(), launch: None, takes_offsets: false };
            let written = |outcome: Result<Exported, _>| outcome.map_err(|error| Fault::error("back end", error));

            let binary = written(program.compile_to_spirv(export)).map_err(during("to SPIR-V"))?.bytes;
            keep("spv", &binary)?;
            subject.check_spirv(&binary, level).map_err(during("our SPIR-V"))?;

            let text = written(program.compile_to_opencl_c(export)).map_err(during("to OpenCL C"))?;
            keep("cl", &text.bytes)?;
            let options = if text.needs_version_2 { "-cl-std=CL3.0 -Werror" } else { "-Werror" };
            let read_back = build("written.cl", (&String::from_utf8_lossy(&text.bytes)).into(), options, level);
            read_back.and_then(|program| subject.check_module(&program.module)).map_err(during("our OpenCL C"))?;

            if let Some(binary) = saved_at.and_then(|path| fs::read(path.with_extension(format!("{level:?}.spv"))).ok())
            {
                [Level::O0, Level::O2]
                    .into_iter()
                    .try_for_each(|ours| subject.check_spirv(&binary, ours))
                    .map_err(during("their SPIR-V"))?;
            }
        }
        Ok(())
    };
    check().inspect_err(|fault: &Fault| println!("{name}: {fault}")).is_err()
}

impl Subject {
    fn check_spirv(&self, bytes: &[u8], level: Level) -> Result<(), Fault> {
        self.check_module(&build("written.spv", Source::SpirV { bytes, specializations: &[] }, "", level)?.module)
    }
}

fn build(name: &str, source: Source, options: &str, level: Level) -> Result<Program, Fault> {
    let options = Options::parse(options).expect("these options exist");
    Program::build(name, source, &options, &Tuning { level, ..Tuning::default() })
        .map_err(|error| Fault::error(name, error))
}
