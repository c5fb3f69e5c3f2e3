//! Program objects: where each came from, and what has been made of it.

pub mod build;
pub mod il;

use std::ffi::{CStr, c_char, c_uchar, c_void};
use std::sync::{Arc, Mutex};

use lanewright_compiler::{Binary, Options};
use lanewright_runtime::{self as runtime, lock};
use opencl_sys::*;

use crate::boundary::{In, Info, Kind, Out, Ref, Result, require};
use crate::context::Context;
use crate::device::Device;

pub type Callback = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

pub struct Program {
    origin: Origin,
    /// A build holds the lock, so other threads wait for it and never see one in progress.
    state: Mutex<State>,
    pub context: Ref<Context>,
}

enum Origin {
    /// The application's bytes, which need not be UTF-8.
    Source(Vec<u8>),
    Il(il::Il),
    Binary(Binary),
    Link,
}

/// What the last build, compilation or link left.
struct State {
    status: cl_build_status,
    options: String,
    log: String,
    binary: Option<Binary>,
    /// The binary's bytes, once they have been asked for.
    bytes: Option<Arc<[u8]>>,
    /// Each kernel object holds a clone, which shows that the program is in use.
    executable: Option<Arc<runtime::Program>>,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Program {
    fn new(context: Ref<Context>, origin: Origin) -> Ref<Program> {
        Ref::new(Program { state: Mutex::new(State::unbuilt(&origin)), origin, context })
    }

    pub fn executable(&self) -> Result<Arc<runtime::Program>> {
        lock(&self.state).executable.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    /// A build from source must ask for it. A binary or a link does not record what its sources asked.
    pub fn describes_arguments(&self) -> bool {
        self.source().is_none() || Options::parse(&lock(&self.state).options).is_ok_and(|given| given.kernel_arg_info)
    }

    fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(source) = &self.origin { Some(source) } else { None }
    }

    /// Empty if there is no binary.
    fn binary_bytes(&self) -> Arc<[u8]> {
        let State { binary, bytes, .. } = &mut *lock(&self.state);
        bytes.get_or_insert_with(|| binary.as_ref().map(Binary::to_bytes).unwrap_or_default().into()).clone()
    }
}

impl State {
    fn unbuilt(origin: &Origin) -> State {
        let binary = if let Origin::Binary(binary) = origin { Some(binary.clone()) } else { None };
        State {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            binary,
            bytes: None,
            executable: None,
        }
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
    Ok(Program::new(context, Origin::Source(source)).hand_out())
}

/// One binary serves all of a context's devices. Each is checked, and the first is used.
pub fn create_from_binary(
    context: Ref<Context>,
    count: cl_uint,
    devices: In<cl_device_id>,
    lengths: In<usize>,
    binaries: Out<*const c_uchar>,
    statuses: Out<cl_int>,
) -> Result<cl_program> {
    require(count > 0, CL_INVALID_VALUE)?;
    // SAFETY: `count` is the length of this list of handles.
    unsafe { devices.objects::<Device>(count, CL_INVALID_VALUE) }?;
    let binaries = binaries.as_input();
    // SAFETY: `count` is the length of both lists.
    let lists = unsafe { lengths.slice(count as usize).zip(binaries.slice(count as usize)) };
    let load = |(&length, &start): (&usize, &*const c_uchar)| {
        require(length > 0 && !start.is_null(), CL_INVALID_VALUE)?;
        // SAFETY: the binary has this many bytes.
        let bytes = unsafe { std::slice::from_raw_parts(start, length) };
        let loaded = Binary::from_bytes(bytes, context.device.runtime.tuning());
        loaded.map_err(|error| context.report(error.into())).or(Err(CL_INVALID_BINARY))
    };
    let (lengths, binaries) = lists.ok_or(CL_INVALID_VALUE)?;
    let loaded: Vec<Result<Binary>> = lengths.iter().zip(binaries).map(load).collect();
    // SAFETY: there is room for `count` statuses.
    unsafe { statuses.set_all(loaded.iter().map(|outcome| outcome.as_ref().err().copied().unwrap_or(CL_SUCCESS))) };
    let first = loaded.into_iter().collect::<Result<Vec<Binary>>>()?.swap_remove(0);
    Ok(Program::new(context, Origin::Binary(first)).hand_out())
}

pub fn get_info(program: Ref<Program>, name: cl_program_info) -> Result<Info> {
    let devices = program.context.devices.len();
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => Info::uint(program.references()),
        CL_PROGRAM_CONTEXT => Info::handle(&program.context),
        CL_PROGRAM_NUM_DEVICES => Info::uint(devices as cl_uint),
        CL_PROGRAM_DEVICES => program.context.list_devices(),
        CL_PROGRAM_SOURCE => Info::text(program.source().unwrap_or_default()),
        CL_PROGRAM_IL => Info::list(if let Origin::Il(il) = &program.origin { &il.bytes[..] } else { &[] }),
        CL_PROGRAM_BINARY_SIZES => Info::list(&vec![program.binary_bytes().len(); devices]),
        CL_PROGRAM_BINARIES => Info::Indirect(program.binary_bytes(), devices),
        CL_PROGRAM_NUM_KERNELS => Info::size(program.executable()?.kernels().len()),
        CL_PROGRAM_KERNEL_NAMES => Info::text(program.executable()?.kernel_names().join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.executable().map(|_| Info::bool(false))?
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn get_build_info(program: Ref<Program>, _: Ref<Device>, name: cl_program_build_info) -> Result<Info> {
    let state = lock(&program.state);
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Info::int(state.status),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(&state.options),
        CL_PROGRAM_BUILD_LOG => Info::text(&state.log),
        CL_PROGRAM_BINARY_TYPE => Info::uint(match state.binary {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(Binary::Object(_)) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(Binary::Library(_)) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(Binary::Executable(_)) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            Info::size(state.executable.as_ref().map_or(0, |executable| executable.global_bytes() as usize))
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}
