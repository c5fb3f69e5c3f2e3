//! Programs, and their builds.

use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Mutex};

use lanewright_runtime::{self as runtime, ErrorKind, lock};
use opencl_sys::*;

use crate::boundary::{In, Info, Kind, Out, Ref, Result, UserData, require};
use crate::context::Context;
use crate::device::Device;

/// What the build log calls the source.
const FILE_NAME: &str = "<source>";

pub struct Program {
    pub context: Ref<Context>,
    source: String,
    build: Mutex<Option<Build>>,
}

struct Build {
    options: String,
    /// Each kernel object holds a clone, which shows that the program is in use.
    outcome: runtime::Result<Arc<runtime::Program>>,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Program {
    pub fn executable(&self) -> Result<Arc<runtime::Program>> {
        lock(&self.build).as_ref().and_then(Build::executable).cloned().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }
}

impl Build {
    fn executable(&self) -> Option<&Arc<runtime::Program>> {
        self.outcome.as_ref().ok()
    }

    fn log(&self) -> String {
        self.outcome.as_ref().map_or_else(ToString::to_string, |program| program.warnings().to_string())
    }
}

pub fn create(
    context: Ref<Context>,
    count: cl_uint,
    strings: Out<*const c_char>,
    lengths: In<usize>,
) -> Result<cl_program> {
    let strings = strings.as_input();
    // SAFETY: `count` is the length of both lists.
    let (strings, lengths) =
        unsafe { (strings.slice(count as usize).unwrap_or_default(), lengths.slice(count as usize)) };
    require(!strings.is_empty() && strings.iter().all(|string| !string.is_null()), CL_INVALID_VALUE)?;
    let mut source = Vec::new();
    for (index, &string) in strings.iter().enumerate() {
        let piece: &[u8] = match lengths.map_or(0, |lengths| lengths[index]) {
            // SAFETY: a string with no length ends with a zero.
            0 => unsafe { CStr::from_ptr(string) }.to_bytes(),
            // SAFETY: the string has this many bytes.
            length => unsafe { std::slice::from_raw_parts(string.cast(), length) },
        };
        // Applications often count the closing zero in the length.
        source.extend_from_slice(CStr::from_bytes_until_nul(piece).map_or(piece, CStr::to_bytes));
    }
    let source = String::from_utf8_lossy(&source).into_owned();
    Ok(Ref::new(Program { context, source, build: Mutex::new(None) }).hand_out())
}

/// A build is quick, so it is done before this returns even if there is a callback.
pub fn build(
    program: Ref<Program>,
    count: cl_uint,
    devices: In<cl_device_id>,
    options: In<c_char>,
    callback: Option<unsafe extern "C" fn(cl_program, *mut c_void)>,
    user_data: UserData,
) -> Result<()> {
    // SAFETY: `count` is the length of this list of handles.
    unsafe { devices.objects::<Device>(count, CL_INVALID_VALUE) }?;
    user_data.check(&callback)?;
    // SAFETY: the options are a C string.
    let options = unsafe { options.text() }.unwrap_or_default();

    let mut build = lock(&program.build);
    let has_kernels = build.as_ref().and_then(Build::executable).is_some_and(|built| Arc::strong_count(built) > 1);
    require(!has_kernels, CL_INVALID_OPERATION)?;
    let outcome = runtime::Program::parse_options(&options)
        .and_then(|options| runtime::Program::build(&program.context.device.0, FILE_NAME, &program.source, &options));
    let status = outcome.as_ref().map(drop).map_err(|error| match error.kind {
        ErrorKind::BuildOptions => CL_INVALID_BUILD_OPTIONS,
        _ => CL_BUILD_PROGRAM_FAILURE,
    });
    *build = Some(Build { options, outcome: outcome.map(Arc::new) });
    drop(build);

    if let Some(callback) = callback {
        // SAFETY: the application gave this callback for this purpose.
        unsafe { callback(program.handle(), user_data.pointer()) };
    }
    status
}

pub fn get_info(program: Ref<Program>, name: cl_program_info) -> Result<Info> {
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => Info::uint(program.references()),
        CL_PROGRAM_CONTEXT => Info::handle(&program.context),
        CL_PROGRAM_NUM_DEVICES => Info::uint(1),
        CL_PROGRAM_DEVICES => Info::handle(&program.context.device),
        CL_PROGRAM_SOURCE => Info::text(&program.source),
        // A size of zero says that there is no binary.
        CL_PROGRAM_BINARY_SIZES => Info::size(0),
        CL_PROGRAM_IL | CL_PROGRAM_BINARIES => Info::empty(),
        CL_PROGRAM_NUM_KERNELS => Info::size(program.executable()?.kernels().len()),
        CL_PROGRAM_KERNEL_NAMES => Info::text(&program.executable()?.kernel_names().join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => Info::bool(false),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn get_build_info(program: Ref<Program>, _: Ref<Device>, name: cl_program_build_info) -> Result<Info> {
    let build = lock(&program.build);
    let (status, binary_type) = match build.as_ref().map(Build::executable) {
        None => (CL_BUILD_NONE, CL_PROGRAM_BINARY_TYPE_NONE),
        Some(None) => (CL_BUILD_ERROR, CL_PROGRAM_BINARY_TYPE_NONE),
        Some(Some(_)) => (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_EXECUTABLE),
    };
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Info::int(status),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(build.as_ref().map_or("", |build| &build.options)),
        CL_PROGRAM_BUILD_LOG => Info::text(&build.as_ref().map(Build::log).unwrap_or_default()),
        CL_PROGRAM_BINARY_TYPE => Info::uint(binary_type),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Info::size(0),
        _ => return Err(CL_INVALID_VALUE),
    })
}
