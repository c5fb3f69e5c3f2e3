//! Tries seeds and saved cases, and reports each fault with its cause.

use std::fs;
use std::num::NonZero;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, anyhow};

use crate::case::Case;
use crate::fault::Fault;
use crate::generate::generate;
use crate::reduce::reduce;
use crate::subject::Subject;
use crate::variant::{self, Variant};
use crate::worker::Worker;

/// How many of the seeds fail. Each one's reduced case is saved in `folder`.
pub fn try_seeds(seeds: Range<u64>, jobs: NonZero<usize>, folder: &Path) -> Result<usize> {
    let seeds = Mutex::new(seeds);
    let job = || {
        let (mut worker, mut faults) = (Worker::default(), 0);
        let next_seed = || seeds.lock().expect("taking a seed cannot panic").next();
        while let Some(seed) = next_seed() {
            faults += usize::from(seed_fails(&mut worker, seed, folder)?);
        }
        Ok(faults)
    };
    thread::scope(|scope| {
        let jobs: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(job)).collect();
        jobs.into_iter().map(|job| job.join().expect("a job panicked")).sum()
    })
}

/// Whether a saved case fails in any variant.
pub fn file_fails(worker: &mut Worker, path: &Path) -> Result<bool> {
    let case = read_case(path)?;
    let Some((variant, fault)) = first_fault(worker, &case, &variant::ALL)? else { return Ok(false) };
    println!("{}: {}", path.display(), explain(worker, &case, variant, fault)?);
    Ok(true)
}

fn seed_fails(worker: &mut Worker, seed: u64, folder: &Path) -> Result<bool> {
    let (mut program, case) = generate(seed);
    let Some(found) = first_fault(worker, &case, &Variant::sample(seed))? else { return Ok(false) };
    let (variant, fault) = first_fault(worker, &case, &found.0.earlier())?.unwrap_or(found);
    reduce(&mut program, &mut |program| {
        let smaller = Case { source: program.source(), ..case.clone() };
        Ok(worker.check(&smaller, variant)?.is_some_and(|other| other.kind == fault.kind))
    })?;
    let case = Case { source: program.source(), ..case };
    let report = explain(worker, &case, variant, fault)?;
    let comment: String = report.lines().map(|line| format!("// {line}\n")).collect();
    let path = folder.join(format!("seed_{seed}.cl"));
    let saved = fs::create_dir_all(folder).and_then(|()| fs::write(&path, format!("{comment}{case}")));
    saved.with_context(|| format!("cannot write {}", path.display()))?;
    println!("{}: {report}", path.display());
    Ok(true)
}

fn first_fault(worker: &mut Worker, case: &Case, variants: &[Variant]) -> Result<Option<(Variant, Fault)>> {
    for &variant in variants {
        if let Some(fault) = worker.check(case, variant)? {
            return Ok(Some((variant, fault)));
        }
    }
    Ok(None)
}

fn explain(worker: &mut Worker, case: &Case, variant: Variant, fault: Fault) -> Result<String> {
    Ok(format!("{variant}: {}", worker.blame(case, variant)?.unwrap_or(fault)))
}

pub fn print_listing(path: &Path) -> Result<()> {
    let listing = Subject::new(read_case(path)?).and_then(|subject| subject.listing());
    print!("{}", listing.map_err(|fault| anyhow!("{}: {fault}", path.display()))?);
    Ok(())
}

fn read_case(path: &Path) -> Result<Case> {
    let read = || fs::read_to_string(path)?.parse::<Case>();
    read().with_context(|| path.display().to_string())
}
