//! `lanewright exec`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};
use std::time::Duration;

use lanewright_runtime::journal::{Activity, Entry};
use serde_json::json;

use crate::command_line::Exec;
use crate::failure::{Failure, Result, Status, tell};
use crate::output::{self, Staged};

pub fn exec(command: &Exec) -> Result<ExitCode> {
    let scratch_failure = |error| Failure::input(format!("cannot make a temporary file: {error}"));
    let scratch = tempfile::tempdir().map_err(scratch_failure)?;
    let (driver, journal) = (driver()?, scratch.path().join("journal"));
    std::fs::write(scratch.path().join("lanewright.icd"), [driver.as_os_str().as_encoded_bytes(), b"\n"].concat())
        .map_err(scratch_failure)?;
    // A long run should not end in finding that its trace cannot be saved.
    command.trace.as_deref().map(|path| Staged::write(path, |_| Ok(()))).transpose()?;
    let mut program = Command::new(&command.program[0]);
    // Khronos's loader and Debian's both read this folder in place of the system's. Older ones need its final slash.
    program.args(&command.program[1..]).env("OCL_ICD_VENDORS", scratch.path().join("")).env_remove("OCL_ICD_FILENAMES");
    program.envs(command.check.map(|check| ("LANEWRIGHT_CHECK", check.name())));
    let is_profiled = command.profile || command.trace.is_some();
    program.env(if is_profiled { "LANEWRIGHT_PROFILE" } else { "LANEWRIGHT_JOURNAL" }, &journal);
    let status = run(&mut program)
        .map_err(|error| Failure::input(format!("cannot run {}: {error}", command.program[0].display())))?;

    // A program that never reached the driver has left none.
    let text = std::fs::read_to_string(&journal).unwrap_or_default();
    let entries: Vec<Entry> = text.lines().filter_map(Entry::parse).collect();
    if is_profiled {
        tell(table(&entries));
    }
    if let Some(path) = &command.trace {
        output::deliver(Some(path), trace(&entries))?;
    }
    match entries.iter().filter(|entry| entry.activity == Activity::Fault).count() {
        0 => Ok(exit_code(status)),
        1 => Err(Failure::new(Status::Input, "a check fired in 1 launch")),
        count => Err(Failure::new(Status::Input, format!("checks fired in {count} launches"))),
    }
}

/// It lies beside this command, or in `lib` beside that one's folder.
fn driver() -> Result<PathBuf> {
    let name = format!("{}lanewright_opencl{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
    let own = std::env::current_exe()
        .map_err(|error| Failure::input(format!("cannot find this command's own file: {error}")))?;
    let places = [own.with_file_name(&name), own.with_file_name("../lib").join(&name)];
    let missing = || {
        Failure::input(format!(
            "the driver {name} is not beside {}, since Cargo installs no libraries; copy it there from \
             `cargo build --release`, or install Lanewright with pip or as a .deb",
            own.display()
        ))
    };
    places.iter().find(|place| place.is_file()).cloned().ok_or_else(missing)
}

/// An interrupt from the terminal reaches the program too. It decides what to do, and the summary follows.
fn run(program: &mut Command) -> std::io::Result<ExitStatus> {
    let mut child = program.spawn()?;
    crate::faults::ignore_interrupts();
    child.wait()
}

/// As a shell gives it.
fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        tell(format_args!("the program ended with {status}"));
        return ExitCode::from(128 + signal as u8);
    }
    ExitCode::from(status.code().unwrap_or(1) as u8)
}

fn table(entries: &[Entry]) -> String {
    #[derive(Default)]
    struct Row {
        builds: u64,
        variants: u64,
        launches: u64,
        compiling: Duration,
        running: Duration,
    }
    let (mut rows, mut building) = (BTreeMap::<&str, Row>::new(), (0, Duration::ZERO));
    for entry in entries {
        match entry.activity {
            Activity::Build => {
                building = (building.0 + 1, building.1 + entry.length);
                entry.name.split(',').for_each(|kernel| rows.entry(kernel).or_default().builds += 1);
            }
            Activity::Compile => {
                let row = rows.entry(&entry.name).or_default();
                (row.variants, row.compiling) = (row.variants + 1, row.compiling + entry.length);
            }
            Activity::Launch | Activity::Fault => {
                let row = rows.entry(&entry.name).or_default();
                (row.launches, row.running) = (row.launches + 1, row.running + entry.length);
            }
        }
    }
    let mut rows: Vec<_> = rows.into_iter().filter(|(_, row)| row.launches > 0).collect();
    rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.running));
    let (width, milliseconds) =
        (rows.iter().map(|(name, _)| name.len()).fold(6, usize::max), |time: Duration| time.as_secs_f64() * 1e3);
    let mut text = format!("{:width$}  builds  variants  compile ms  launches      run ms     mean ms\n", "kernel");
    for (name, Row { builds, variants, launches, compiling, running }) in rows {
        let (compiling, running) = (milliseconds(compiling), milliseconds(running));
        text += &format!(
            "{name:width$}{builds:8}{variants:10}{compiling:12.3}{launches:10}{running:12.3}{:12.3}\n",
            running / launches as f64
        );
    }
    text + &format!("programs built: {}, in {:.3} ms", building.0, milliseconds(building.1))
}

/// In Chrome's trace format, which Perfetto opens. Spans on one track must not overlap, so there are as many as it takes.
fn trace(entries: &[Entry]) -> String {
    let mut sorted: Vec<&Entry> = entries.iter().collect();
    sorted.sort_by_key(|entry| entry.start);
    let (origin, microseconds) =
        (sorted.first().map_or(Duration::ZERO, |first| first.start), |time: Duration| time.as_nanos() as f64 / 1e3);
    let mut track_ends = Vec::new();
    let event = |entry: &Entry| {
        let track = track_ends.iter().position(|&end| end <= entry.start).unwrap_or(track_ends.len());
        track_ends.resize(track_ends.len().max(track + 1), Duration::ZERO);
        track_ends[track] = entry.start + entry.length;
        let name = if entry.activity == Activity::Launch {
            entry.name.clone()
        } else {
            format!("{} {}", entry.activity.name(), entry.name)
        };
        let (start, length) = (microseconds(entry.start - origin), microseconds(entry.length));
        json!({"name": name, "cat": entry.activity.name(), "ph": "X", "ts": start, "dur": length, "pid": entry.process, "tid": track + 1})
    };
    json!({"traceEvents": sorted.into_iter().map(event).collect::<Vec<_>>()}).to_string()
}
