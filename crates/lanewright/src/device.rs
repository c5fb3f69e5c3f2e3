use std::fmt;

use bytemuck::Pod;
use lanewright_runtime::{self as runtime, Isa, Settings};

use crate::{Buffer, Builder, Error, Program};

/// How kernels run on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CpuPath {
    /// Machine code with 512-bit vectors.
    Avx512,
    /// Machine code with 256-bit vectors.
    Avx2,
    /// The reference: one thread and no machine code. It checks every access, and names the line of a bad one.
    Interpreter,
}

impl CpuPath {
    /// The paths that this CPU can take, the fastest first. The last is always the interpreter.
    pub fn supported() -> impl Iterator<Item = CpuPath> {
        [CpuPath::Avx512, CpuPath::Avx2, CpuPath::Interpreter].into_iter().filter(|path| path.inner().is_supported())
    }

    fn inner(self) -> runtime::CpuPath {
        match self {
            CpuPath::Avx512 => runtime::CpuPath::Native(Isa::Avx512),
            CpuPath::Avx2 => runtime::CpuPath::Native(Isa::Avx2),
            CpuPath::Interpreter => runtime::CpuPath::Interpreter,
        }
    }
}

/// Something that runs kernels. Each device has threads of its own, which its clones share.
#[derive(Clone)]
pub struct Device(runtime::Device);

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

    fn open(path: Option<runtime::CpuPath>) -> Result<Device, Error> {
        let settings = Settings::from_environment().map_err(Error)?;
        runtime::Device::new(Settings { path: path.or(settings.path), ..settings }).map(Device).map_err(Error)
    }

    /// A name for people, which ends with the path in use, such as `(avx2)`.
    pub fn name(&self) -> String {
        self.0.name()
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
        Builder::new(&self.0, source)
    }

    /// A buffer that holds a copy of `contents`.
    ///
    /// # Errors
    /// If there is not enough memory.
    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = self.zeros(contents.len())?;
        buffer.copy_from_slice(contents);
        Ok(buffer)
    }

    /// A buffer of `length` elements whose bytes are all zero.
    ///
    /// # Errors
    /// If there is not enough memory.
    pub fn zeros<T: Pod>(&self, length: usize) -> Result<Buffer<T>, Error> {
        Buffer::zeroed(length).map_err(Error)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Device").field(&self.name()).finish()
    }
}
