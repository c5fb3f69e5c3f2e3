//! What every entry point needs to face C: pointers, handles, answers to queries, and error codes.

pub mod entry;
mod float_mode;
mod handle;
mod info;
mod param;

use lanewright_runtime::{Error, ErrorKind};
use opencl_sys::*;

pub use handle::{Kind, Ref, Watch, release, retain};
pub use info::Info;
pub use param::{In, Out, Param, UserData, pairs};

/// The error is one of OpenCL's codes.
pub type Result<T> = std::result::Result<T, cl_int>;

pub fn require(condition: bool, otherwise: cl_int) -> Result<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}

pub fn code_of(error: &Error) -> cl_int {
    match error.kind {
        ErrorKind::Setting => CL_DEVICE_NOT_AVAILABLE,
        ErrorKind::BuildOptions => CL_INVALID_BUILD_OPTIONS,
        ErrorKind::UnknownKernel => CL_INVALID_KERNEL_NAME,
        ErrorKind::ArgumentCount => CL_INVALID_KERNEL_ARGS,
        ErrorKind::ArgumentSize => CL_INVALID_ARG_SIZE,
        ErrorKind::ArgumentKind => CL_INVALID_ARG_VALUE,
        ErrorKind::Dimensions => CL_INVALID_WORK_DIMENSION,
        ErrorKind::GlobalSize => CL_INVALID_GLOBAL_WORK_SIZE,
        ErrorKind::GlobalOffset => CL_INVALID_GLOBAL_OFFSET,
        ErrorKind::GroupSize => CL_INVALID_WORK_GROUP_SIZE,
        ErrorKind::OutOfBounds => CL_INVALID_VALUE,
        ErrorKind::Event => CL_INVALID_OPERATION,
        ErrorKind::OutOfMemory => CL_MEM_OBJECT_ALLOCATION_FAILURE,
        ErrorKind::Cancelled(status) => status,
        ErrorKind::PrerequisiteFailed => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        ErrorKind::Source
        | ErrorKind::Limit
        | ErrorKind::KernelFailed
        | ErrorKind::CheckFailed
        | ErrorKind::Forked
        | ErrorKind::Internal => CL_OUT_OF_RESOURCES,
    }
}

pub trait OrCode<T> {
    /// Replaces the runtime's error by its code.
    fn or_code(self) -> Result<T>;
}

impl<T> OrCode<T> for lanewright_runtime::Result<T> {
    fn or_code(self) -> Result<T> {
        self.map_err(|error| code_of(&error))
    }
}
