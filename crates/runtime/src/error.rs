//! What can go wrong, finely enough for the OpenCL driver to pick its error code.

use lanewright_ir::KernelFailure;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A bad environment variable, or a CPU path that this CPU lacks.
    Setting,
    BuildOptions,
    /// The source is at fault. The message is the compiler's diagnostics, each with its own `error:` heading.
    Source,
    UnknownKernel,
    /// Too few arguments, or too many.
    ArgumentCount,
    ArgumentSize,
    /// A buffer where a number belongs, or the like.
    ArgumentKind,
    Dimensions,
    GlobalSize,
    GlobalOffset,
    GroupSize,
    /// A range that does not lie within its buffer.
    OutOfBounds,
    /// An event of another device, or a user event that is finished twice.
    Event,
    Limit,
    OutOfMemory,
    /// A launch started, and did not finish.
    KernelFailed,
    /// A checked launch found faults. The message is the report, in which each has its own `error:` heading.
    CheckFailed,
    /// The host gave a user event this error status.
    Cancelled(i32),
    /// An event that the command waited for failed, so it did not run.
    PrerequisiteFailed,
    /// The command belongs to the parent of this process.
    Forked,
    /// Our bug.
    Internal,
}

impl ErrorKind {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into() }
    }
}

impl From<lanewright_compiler::Error> for Error {
    fn from(error: lanewright_compiler::Error) -> Error {
        let kind = match error {
            lanewright_compiler::Error::Input(_) => ErrorKind::Source,
            lanewright_compiler::Error::Limit(_) => ErrorKind::Limit,
            lanewright_compiler::Error::Internal { .. } => ErrorKind::Internal,
        };
        kind.because(error.to_string())
    }
}

impl From<lanewright_back_cpu::Error> for Error {
    fn from(error: lanewright_back_cpu::Error) -> Error {
        lanewright_compiler::Error::from(error).into()
    }
}

impl From<KernelFailure> for Error {
    fn from(failure: KernelFailure) -> Error {
        ErrorKind::KernelFailed.because(failure.to_string())
    }
}
