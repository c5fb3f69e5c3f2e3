//! The CPU as a device.

use std::sync::Arc;

use lanewright_compiler::Tuning;

use crate::schedule::Scheduler;
use crate::{Command, CpuPath, ErrorKind, Event, Result, Settings, system};

/// A way to run kernels, and the threads that do it. Clones share the threads.
#[derive(Clone)]
pub struct Device {
    path: CpuPath,
    tuning: Tuning,
    pub(crate) scheduler: Arc<Scheduler>,
}

impl Device {
    /// The most work-items in a group.
    pub const MAX_GROUP_SIZE: u64 = 4096;
    /// The most local memory for a group, in bytes.
    pub const LOCAL_MEMORY: u64 = 1 << 20;

    /// The bytes that one launch's `printf` calls may fill: 16 for each call, and 8 for each value that it shows.
    pub const PRINT_LOG_SIZE: usize = 64 << 20;

    /// No thread starts until there is work for one.
    pub fn new(settings: Settings) -> Result<Device> {
        let path = settings.path.or_else(|| CpuPath::supported().next()).unwrap_or(CpuPath::Interpreter);
        if !path.is_supported() {
            let choices = CpuPath::supported().map(CpuPath::name).collect::<Vec<_>>().join(", ");
            let message = format!("this CPU cannot run the {} path; the paths that it has are: {choices}", path.name());
            return Err(ErrorKind::Setting.because(message));
        }
        let threads = settings.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
        Ok(Device { path, tuning: settings.tuning, scheduler: Arc::new(Scheduler::new(threads)) })
    }

    /// Ends with the path in use, such as `(avx2)`.
    pub fn name(&self) -> String {
        format!("{} ({})", system::cpu_name(), self.path.name())
    }

    /// Runs one command outside any queue, and waits for it.
    pub fn run(&self, command: Command) -> Result<()> {
        Event::submit(&self.scheduler, command, std::iter::empty(), false).wait()
    }

    pub fn path(&self) -> CpuPath {
        self.path
    }

    pub fn threads(&self) -> usize {
        self.scheduler.threads
    }

    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }
}
