//! Devices: the CPU, and the accelerators beside it.

use std::sync::Arc;

use lanewright_compiler::Tuning;
use lanewright_ir::{Kernel, TargetKind};

use crate::accelerator::Accelerator;
use crate::journal::Journal;
use crate::schedule::Scheduler;
use crate::{Command, CpuPath, ErrorKind, Event, Result, Settings, system};

/// A way to run kernels, and the threads that do it or wait for it. Clones share the threads.
#[derive(Clone)]
pub struct Device {
    path: CpuPath,
    tuning: Tuning,
    avoids_spirv: bool,
    pub(crate) journal: Option<Arc<Journal>>,
    pub(crate) scheduler: Arc<Scheduler>,
    pub(crate) accelerator: Option<Arc<dyn Accelerator>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Cuda,
    /// Another vendor's OpenCL device.
    OpenCl,
}

impl DeviceKind {
    pub const ALL: [DeviceKind; 3] = [DeviceKind::Cpu, DeviceKind::Cuda, DeviceKind::OpenCl];

    pub fn name(self) -> &'static str {
        match self {
            DeviceKind::Cpu => "cpu",
            DeviceKind::Cuda => "cuda",
            DeviceKind::OpenCl => "opencl",
        }
    }
}

/// What an accelerator says about itself.
#[derive(Clone, Debug)]
pub struct Description {
    pub kind: DeviceKind,
    pub name: String,
    /// What its kernels are compiled to.
    pub target: TargetKind,
    pub compute_units: usize,
    /// In bytes.
    pub memory: u64,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most work-items in a group.
    pub group_size: u64,
    /// The most along each axis.
    pub group_extent: [u64; 3],
    /// The most local memory for a group, in bytes.
    pub local_memory: u64,
    /// Of a kernel that does not require one.
    pub sub_group_size: u32,
}

impl Limits {
    pub const CPU: Limits = Limits {
        group_size: 4096,
        group_extent: [4096; 3],
        local_memory: 1 << 20,
        sub_group_size: Kernel::DEFAULT_SUB_GROUP_SIZE,
    };
}

impl Device {
    /// The bytes that one launch's `printf` calls may fill: 16 for each call, and 8 for each value that it shows.
    pub const PRINT_LOG_SIZE: usize = 64 << 20;

    /// The CPU. No thread starts until there is work for one.
    pub fn new(settings: Settings) -> Result<Device> {
        let path = settings.path.or_else(|| CpuPath::supported().next()).unwrap_or(CpuPath::Interpreter);
        if !path.is_supported() {
            let choices = CpuPath::supported().map(CpuPath::name).collect::<Vec<_>>().join(", ");
            let is_left_out = matches!(path, CpuPath::Native(isa) if !isa.is_built());
            let (name, reason) =
                (path.name(), if is_left_out { " in a build without `--features portable`" } else { "" });
            let message = format!("this CPU cannot run the {name} path{reason}; the paths that it has are: {choices}");
            return Err(ErrorKind::Setting.because(message));
        }
        let threads = settings.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
        Ok(Device {
            path,
            tuning: settings.tuning,
            avoids_spirv: settings.avoids_spirv,
            journal: settings.journal.map(Arc::new),
            scheduler: Arc::new(Scheduler::new(threads)),
            accelerator: None,
        })
    }

    /// The machine's devices of one kind, each [beside](Self::beside) this. Only that kind's driver is loaded, and
    /// without it there are none.
    pub fn others(&self, kind: DeviceKind) -> Vec<Device> {
        let accelerators: Vec<Arc<dyn Accelerator>> = match kind {
            DeviceKind::Cpu => return vec![self.with(None)],
            DeviceKind::Cuda => crate::cuda::gpus(),
            DeviceKind::OpenCl => crate::foreign::devices(self.avoids_spirv),
        };
        accelerators.into_iter().map(|accelerator| self.beside(accelerator)).collect()
    }

    /// Every device of the machine, with the CPU first.
    pub fn all(&self) -> impl Iterator<Item = Device> {
        DeviceKind::ALL.into_iter().flat_map(|kind| self.others(kind))
    }

    /// A device that has this one's tuning, and whose commands may wait for this one's events.
    pub fn beside(&self, accelerator: Arc<dyn Accelerator>) -> Device {
        self.with(Some(accelerator))
    }

    fn with(&self, accelerator: Option<Arc<dyn Accelerator>>) -> Device {
        let uses_estimates = accelerator.as_ref().is_some_and(|it| it.description().target == TargetKind::Ptx);
        Device { accelerator, tuning: Tuning { uses_estimates, ..self.tuning.clone() }, ..self.clone() }
    }

    /// `None` for the CPU.
    pub fn description(&self) -> Option<&Description> {
        self.accelerator.as_ref().map(|accelerator| accelerator.description())
    }

    pub fn kind(&self) -> DeviceKind {
        self.description().map_or(DeviceKind::Cpu, |description| description.kind)
    }

    /// The CPU's ends with the path in use, such as `(avx2)`.
    pub fn name(&self) -> String {
        let of_cpu = || format!("{} ({})", system::cpu_name(), self.path.name());
        self.description().map_or_else(of_cpu, |description| description.name.clone())
    }

    pub fn limits(&self) -> Limits {
        self.description().map_or(Limits::CPU, |description| description.limits)
    }

    /// Whether the two run kernels on the same hardware, with the same threads.
    pub fn is(&self, other: &Device) -> bool {
        let address = |device: &Device| device.accelerator.as_ref().map(|it| Arc::as_ptr(it).addr());
        Arc::ptr_eq(&self.scheduler, &other.scheduler) && address(self) == address(other)
    }

    /// Runs one command outside any queue, and waits for it.
    pub fn run(&self, command: Command) -> Result<()> {
        Event::submit(&self.scheduler, command, std::iter::empty(), false).wait()
    }

    /// How the CPU runs kernels.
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
