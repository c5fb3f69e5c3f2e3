use lanewright_runtime as runtime;

/// Why something failed. Its message is for people, and its [`kind`](Error::kind) for programs.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(pub(crate) runtime::Error);

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An environment variable has a bad value, or the device that was asked for does not exist.
    Device,
    /// The source or a build option is wrong, or uses something that is not supported.
    Source,
    /// A kernel's name, an argument, an extent or the grid is wrong.
    Launch,
    /// One of the documented limits was passed, or memory ran out.
    Limit,
    /// The kernel started, and did not finish.
    Kernel,
    /// A bug in Lanewright.
    Internal,
}

impl Error {
    /// For arguments or extents that do not suit each other.
    pub(crate) fn launch(message: impl Into<String>) -> Error {
        Error(runtime::ErrorKind::ArgumentKind.because(message))
    }

    pub(crate) fn of_compiler(error: lanewright_compiler::Error) -> Error {
        Error(error.into())
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        use runtime::ErrorKind::*;
        match self.0.kind {
            Setting => ErrorKind::Device,
            BuildOptions | Source => ErrorKind::Source,
            UnknownKernel | ArgumentCount | ArgumentSize | ArgumentKind | OutOfBounds => ErrorKind::Launch,
            Dimensions | GlobalSize | GlobalOffset | GroupSize | Event => ErrorKind::Launch,
            Limit | OutOfMemory => ErrorKind::Limit,
            KernelFailed | CheckFailed | Cancelled(_) | PrerequisiteFailed | Forked => ErrorKind::Kernel,
            Internal => ErrorKind::Internal,
        }
    }
}
