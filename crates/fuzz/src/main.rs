//! Internal to Lanewright: the kernel fuzzer.
//!
//! `generate` makes a kernel that has exactly one right result. `subject` finds that result by interpreting the
//! unoptimized IR, and compares each `variant` with it, inside a `worker` process. `reduce` shrinks a kernel that
//! fails, and `campaign` ties these together.

mod campaign;
mod case;
mod execute;
mod fault;
mod generate;
mod guarded;
mod ptx;
mod reduce;
mod round_trip;
mod subject;
mod tree;
mod variant;
mod worker;
mod workload;

use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgGroup, Parser};

/// Checks that every optimization level and every layout of machine code agrees with the interpreter.
#[derive(Parser)]
#[command(group = ArgGroup::new("work").required(true))]
struct Arguments {
    /// Saved cases, each to be run in every variant
    #[arg(group = "work")]
    files: Vec<PathBuf>,
    /// Generate a kernel for each seed from A up to, but not including, B
    #[arg(long, group = "work", value_name = "A..B", value_parser = parse_range)]
    seeds: Option<Range<u64>>,
    /// How many seeds to try at once
    #[arg(long, default_value = "1")]
    jobs: NonZero<usize>,
    /// Where reduced cases go
    #[arg(long, value_name = "FOLDER", default_value = "target/findings")]
    findings: PathBuf,
    /// Write the even seeds as workloads for another OpenCL driver, instead of checking them
    #[arg(long, value_name = "FOLDER", requires = "seeds")]
    workloads: Option<PathBuf>,
    /// Check only the round trips through SPIR-V and OpenCL C, at every level, and leave the code here
    #[arg(long, value_name = "FOLDER")]
    round_trips: Option<PathBuf>,
    /// Check only the seeds' PTX, at every level, and write it here
    #[arg(long, value_name = "FOLDER", requires = "seeds")]
    ptx: Option<PathBuf>,
    /// Print the saved cases' AVX-512 code, instead of checking them
    #[arg(long, requires = "files")]
    listing: bool,
    #[arg(long, group = "work", hide = true)]
    worker: bool,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let (cases, faults) = match (arguments.seeds, arguments.workloads) {
        _ if arguments.worker => return worker::serve().map(|()| ExitCode::SUCCESS),
        _ if arguments.listing => {
            arguments.files.iter().try_for_each(|path| campaign::print_listing(path))?;
            return Ok(ExitCode::SUCCESS);
        }
        (seeds, _) if let Some(folder) = &arguments.round_trips => {
            round_trip::try_all(seeds, &arguments.files, folder)?
        }
        (Some(seeds), Some(folder)) => {
            seeds.filter(|&seed| generate::is_portable(seed)).try_for_each(|seed| workload::write(seed, &folder))?;
            return Ok(ExitCode::SUCCESS);
        }
        (Some(seeds), None) if let Some(folder) = &arguments.ptx => {
            (seeds.size_hint().0, ptx::check_and_write(seeds, folder)?)
        }
        (Some(seeds), None) => (seeds.size_hint().0, campaign::try_seeds(seeds, arguments.jobs, &arguments.findings)?),
        (None, _) => {
            let mut worker = worker::Worker::default();
            let faults = arguments.files.iter().map(|path| campaign::file_fails(&mut worker, path).map(usize::from));
            (arguments.files.len(), faults.sum::<Result<_>>()?)
        }
    };
    println!("{faults} of {cases} cases failed");
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn parse_range(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once("..").context("write it like 0..1000")?;
    Ok(start.parse()?..end.parse()?)
}
