use std::fmt;

use lanewright_runtime as runtime;

use crate::{Arg, Error, Grid};

/// Built source, made by [`Device::build`](crate::Device::build). Clones share its machine code.
#[derive(Clone)]
pub struct Program(pub(crate) runtime::Program);

impl Program {
    /// The kernel of this name.
    ///
    /// # Errors
    /// If there is none; the message lists those that there are.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        self.0.kernel(name).map(Kernel).map_err(Error)
    }

    /// The compiler's warnings, for people to read; empty if there were none.
    pub fn warnings(&self) -> String {
        self.0.warnings().to_string()
    }
}

/// A function that can be launched. It keeps its program alive.
#[derive(Clone)]
pub struct Kernel(runtime::Kernel);

impl Kernel {
    /// Runs the kernel once for each work-item of the grid, and returns when all have finished.
    ///
    /// The first launch with each group size compiles machine code for it. A short launch runs on the calling
    /// thread alone, and a longer one on all cores.
    ///
    /// # Errors
    /// If an argument does not suit its parameter, the grid is impossible, or the kernel fails.
    ///
    /// # Safety
    /// OpenCL C is as unchecked as C. The kernel must not read or write outside its buffers and variables. While it
    /// runs, no other thread may read a buffer that it writes, or launch a kernel that writes one that it uses.
    #[expect(unsafe_code, reason = "generated code is entered here")]
    pub unsafe fn launch<const DIMENSIONS: usize>(&self, grid: Grid<DIMENSIONS>, args: &[Arg]) -> Result<(), Error> {
        let arguments = self.arguments(args).map_err(Error)?;
        // SAFETY: the caller answers for the kernel and for other threads, and this thread waits for the end.
        let command = unsafe { self.0.launch(&grid.shape(), &arguments) };
        command.and_then(|command| self.0.device().run(command)).map_err(Error)
    }

    fn arguments(&self, args: &[Arg]) -> runtime::Result<Vec<runtime::Argument>> {
        self.0.check_argument_count(args.len())?;
        args.iter().enumerate().map(|(index, arg)| arg.for_param(&self.0, index)).collect()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Program").field("kernels", &self.0.kernel_names()).finish()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Kernel").field(&self.0.name()).finish()
    }
}
