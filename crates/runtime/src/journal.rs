//! What a process notes for tools outside it: a journal for `lanewright exec`, and a map of its code for Linux's perf.
//!
//! Both are files that several processes may append to, a whole line at a time. Neither is worth failing a launch for.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

#[derive(Clone, Debug)]
pub struct Journal {
    pub path: PathBuf,
    /// Otherwise only faults are noted, and perf is told nothing.
    pub is_profile: bool,
}

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub activity: Activity,
    pub process: u32,
    /// Since the Unix epoch.
    pub start: Duration,
    pub length: Duration,
    /// Of a kernel. A build has those of all its kernels, with commas between.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// The front end and the common stage, for a program.
    Build,
    /// Machine code, for a kernel and a kind of launch.
    Compile,
    Launch,
    /// A launch in which a check fired.
    Fault,
}

impl Activity {
    const ALL: [Activity; 4] = [Activity::Build, Activity::Compile, Activity::Launch, Activity::Fault];

    pub fn name(self) -> &'static str {
        ["build", "compile", "launch", "fault"][self as usize]
    }
}

impl Entry {
    pub fn parse(line: &str) -> Option<Entry> {
        let [activity, process, start, length, name] = line.splitn(5, ' ').collect::<Vec<_>>().try_into().ok()?;
        let [start, length] = [start, length].map(|nanoseconds| nanoseconds.parse().ok().map(Duration::from_nanos));
        let activity = Activity::ALL.into_iter().find(|known| known.name() == activity)?;
        Some(Entry { activity, process: process.parse().ok()?, start: start?, length: length?, name: name.into() })
    }
}

impl Journal {
    /// Notes something that has just ended.
    pub(crate) fn note(&self, activity: Activity, length: Duration, name: &str) {
        if self.is_profile || activity == Activity::Fault {
            let start = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(length).as_nanos();
            let (activity, process, length, name) =
                (activity.name(), std::process::id(), length.as_nanos(), name.escape_debug());
            append(&self.path, &format!("{activity} {process} {start} {length} {name}\n"));
        }
    }

    /// perf looks for the names of generated code in a file of this name.
    pub(crate) fn name_code(&self, code: Range<usize>, kernel: &str) {
        if self.is_profile && cfg!(target_os = "linux") {
            let line = format!("{:x} {:x} {}\n", code.start, code.len(), kernel.escape_debug());
            append(Path::new(&format!("/tmp/perf-{}.map", std::process::id())), &line);
        }
    }
}

fn append(path: &Path, line: &str) {
    let _ = File::options().create(true).append(true).open(path).and_then(|mut file| file.write_all(line.as_bytes()));
}
