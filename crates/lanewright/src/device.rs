use std::fmt;
use std::sync::Arc;

use lanewright_runtime::{self as runtime, Isa, Settings};

use crate::launch::Kernels;
use crate::{Buffer, Builder, Error, Program, Storable, Stream};

/// How kernels run on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CpuPath {
    /// Machine code with 512-bit vectors.
    Avx512,
    /// Machine code with 256-bit vectors.
    Avx2,
    /// Machine code with 128-bit vectors, for 64-bit ARM. On x86-64 it needs the feature `portable`.
    Portable,
    /// The reference: one thread and no machine code. It checks every access, and names the line of a bad one.
    Interpreter,
}

impl CpuPath {
    /// The paths that this CPU can take, the fastest first. The last is always the interpreter.
    pub fn supported() -> impl Iterator<Item = CpuPath> {
        [CpuPath::Avx512, CpuPath::Avx2, CpuPath::Portable, CpuPath::Interpreter]
            .into_iter()
            .filter(|path| path.inner().is_supported())
    }

    fn inner(self) -> runtime::CpuPath {
        match self {
            CpuPath::Avx512 => runtime::CpuPath::Native(Isa::Avx512),
            CpuPath::Avx2 => runtime::CpuPath::Native(Isa::Avx2),
            CpuPath::Portable => runtime::CpuPath::Native(Isa::Portable),
            CpuPath::Interpreter => runtime::CpuPath::Interpreter,
        }
    }
}

/// What kind of hardware a [`Device`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// This machine's processor.
    Cpu,
    /// An NVIDIA GPU.
    Cuda,
    /// Whatever another vendor's OpenCL driver offers.
    OpenCl,
}

/// How hard the optimizer works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Only what the back end needs.
    O0,
    /// Variables become registers, and arithmetic and branches are simplified.
    O1,
    /// Loops and memory accesses are improved too. This is the default.
    O2,
}

/// Which calls of device functions the optimizer inlines. The CPU's back end inlines the rest afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inlining {
    /// All that fit its budget for size. This is the default.
    Aggressive,
    /// Small functions, and those that are `#[inline]`.
    Conservative,
    /// None that the target can call.
    Disabled,
}

/// Something that runs kernels. Each device has threads of its own, and the code of the kernels that it has run, which
/// its clones share.
#[derive(Clone)]
pub struct Device {
    pub(crate) inner: runtime::Device,
    pub(crate) tuning: runtime::Tuning,
    pub(crate) kernels: Arc<Kernels>,
}

impl Device {
    /// The CPU, on its fastest path or the one that `LANEWRIGHT_CPU` names.
    ///
    /// # Errors
    /// If a `LANEWRIGHT_` environment variable has a bad value, or names a path that this CPU lacks.
    pub fn cpu() -> Result<Device, Error> {
        Device::open(None)
    }

    /// The CPU on this path, whatever `LANEWRIGHT_CPU` says.
    ///
    /// ```
    /// # use lanewright::{CpuPath, Device};
    /// assert!(Device::cpu_with(CpuPath::Interpreter)?.name().ends_with("(interpreter)"));
    /// # Ok::<(), lanewright::Error>(())
    /// ```
    ///
    /// # Errors
    /// If this CPU lacks the path, or a `LANEWRIGHT_` environment variable has a bad value.
    pub fn cpu_with(path: CpuPath) -> Result<Device, Error> {
        Device::open(Some(path.inner()))
    }

    /// Every device of this machine, with the CPU first. This loads the drivers of GPUs.
    ///
    /// ```
    /// # use lanewright::{Device, DeviceKind};
    /// let devices = Device::all()?;
    /// assert_eq!(devices[0].kind(), DeviceKind::Cpu);
    /// # Ok::<(), lanewright::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Device::cpu`].
    pub fn all() -> Result<Vec<Device>, Error> {
        Ok(Device::cpu()?.inner.all().map(Device::new).collect())
    }

    /// The first device of a kind. Only that kind's driver is loaded.
    ///
    /// ```
    /// # use lanewright::{Device, DeviceKind};
    /// let device = Device::first(DeviceKind::Cuda).or_else(|_| Device::cpu())?;
    /// # Ok::<(), lanewright::Error>(())
    /// ```
    ///
    /// # Errors
    /// If this machine has none, and as for [`Device::cpu`].
    pub fn first(kind: DeviceKind) -> Result<Device, Error> {
        let kind = match kind {
            DeviceKind::Cpu => runtime::DeviceKind::Cpu,
            DeviceKind::Cuda => runtime::DeviceKind::Cuda,
            DeviceKind::OpenCl => runtime::DeviceKind::OpenCl,
        };
        let missing = || Error(runtime::ErrorKind::Setting.because(format!("there is no {} device", kind.name())));
        Device::cpu()?.inner.others(kind).into_iter().next().map(Device::new).ok_or_else(missing)
    }

    fn new(inner: runtime::Device) -> Device {
        Device { tuning: inner.tuning().clone(), inner, kernels: Arc::default() }
    }

    fn open(path: Option<runtime::CpuPath>) -> Result<Device, Error> {
        let settings = Settings::from_environment().map_err(Error)?;
        runtime::Device::new(Settings { path: path.or(settings.path), ..settings }).map(Device::new).map_err(Error)
    }

    /// A name for people, which ends with the path in use, such as `(avx2)`.
    pub fn name(&self) -> String {
        self.inner.name()
    }

    /// The kind of hardware.
    pub fn kind(&self) -> DeviceKind {
        match self.inner.kind() {
            runtime::DeviceKind::Cpu => DeviceKind::Cpu,
            runtime::DeviceKind::Cuda => DeviceKind::Cuda,
            runtime::DeviceKind::OpenCl => DeviceKind::OpenCl,
        }
    }

    /// The most work-items that a group can have.
    pub fn max_group_size(&self) -> usize {
        self.inner.limits().group_size as usize
    }

    /// The same device, with the same buffers, compiling at another level than `LANEWRIGHT_OPT` gives.
    ///
    /// ```
    /// # use lanewright::{Device, Inlining, Level};
    /// let plain = Device::cpu()?.with_level(Level::O0).with_inlining(Inlining::Disabled);
    /// # Ok::<(), lanewright::Error>(())
    /// ```
    #[must_use]
    pub fn with_level(&self, level: Level) -> Device {
        use lanewright_compiler::Level::{O0, O1, O2};
        self.tuned(runtime::Tuning { level: [O0, O1, O2][level as usize], ..self.tuning.clone() })
    }

    /// The same device, with the same buffers, compiling with this inlining mode.
    #[must_use]
    pub fn with_inlining(&self, inlining: Inlining) -> Device {
        use lanewright_compiler::InlineMode::{Aggressive, Conservative, Disabled};
        let inlining = [Aggressive, Conservative, Disabled][inlining as usize];
        self.tuned(runtime::Tuning { inlining, ..self.tuning.clone() })
    }

    fn tuned(&self, tuning: runtime::Tuning) -> Device {
        Device { inner: self.inner.clone(), tuning, kernels: Arc::default() }
    }

    /// A new stream, whose launches run in order while the host goes on.
    pub fn stream(&self) -> Stream {
        Stream::new(self)
    }

    /// Builds OpenCL C. Machine code is made later, at the first launch of each kind.
    ///
    /// # Errors
    /// If the source is wrong; the message shows each fault with its line.
    pub fn build(&self, source: &str) -> Result<Program, Error> {
        self.build_with_options(source, "")
    }

    /// Builds OpenCL C with the options of `clBuildProgram`, such as `-D SIZE=16 -cl-fast-relaxed-math`.
    ///
    /// ```
    /// # use lanewright::{Device, ErrorKind};
    /// let (device, source) = (Device::cpu()?, "kernel void fill(global int *p) { *p = VALUE; }");
    /// assert!(device.build_with_options(source, "-D VALUE=7").is_ok());
    /// assert_eq!(device.build(source).unwrap_err().kind(), ErrorKind::Source);
    /// # Ok::<(), lanewright::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the source or an option is wrong.
    pub fn build_with_options(&self, source: &str, options: &str) -> Result<Program, Error> {
        self.builder(source).options(options).build()
    }

    /// Starts a build that adds passes to the optimizer, or switches some off.
    pub fn builder<'a>(&'a self, source: &'a str) -> Builder<'a> {
        Builder::new(&self.inner, self.tuning.clone(), source)
    }

    /// A buffer that holds a copy of `contents`.
    ///
    /// # Errors
    /// If there is not enough memory.
    pub fn buffer<T: Storable>(&self, contents: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = self.zeros(contents.len())?;
        buffer.copy_from_slice(contents);
        Ok(buffer)
    }

    /// A buffer of `length` elements whose bytes are all zero.
    ///
    /// # Errors
    /// If there is not enough memory.
    pub fn zeros<T: Storable>(&self, length: usize) -> Result<Buffer<T>, Error> {
        Buffer::zeroed(&self.inner, length).map_err(Error)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Device").field(&self.name()).finish()
    }
}
