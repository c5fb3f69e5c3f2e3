//! Building, compiling and linking. Each is quick, so it is done before the call returns even if there is a callback.

use std::borrow::Cow;
use std::ffi::c_char;
use std::sync::Arc;

use lanewright_compiler::{self as compiler, Binary, Object, Options, Tuning};
use lanewright_runtime::{self as runtime, ErrorKind, lock};
use opencl_sys::*;

use super::{Callback, Origin, Program, State, il};
use crate::boundary::{In, Out, Ref, Result, UserData, require};
use crate::context::Context;
use crate::device::Device;

/// What the build log calls the source.
const FILE_NAME: &str = "<source>";

pub fn build(
    program: Ref<Program>,
    count: cl_uint,
    devices: In<cl_device_id>,
    options: In<c_char>,
    callback: Callback,
    user_data: UserData,
) -> Result<()> {
    let job = Job::new(count, devices, options, callback, user_data)?;
    require(!matches!(program.origin, Origin::Link), CL_INVALID_OPERATION)?;
    job.run(&program, (CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE), |options, tuning| {
        let options = runtime::Program::parse_options(options)?;
        let built = match &program.origin {
            Origin::Binary(Binary::Executable(built)) => built.clone(),
            Origin::Binary(Binary::Object(object) | Binary::Library(object)) => {
                Arc::new(Object::link(&[object])?.into_program(tuning)?)
            }
            Origin::Il(il) => {
                Arc::new(il.with_source(|source| compiler::Program::build(il::FILE_NAME, source, &options, tuning))?)
            }
            _ => Arc::new(compiler::Program::build(FILE_NAME, &text(&program).unwrap_or_default(), &options, tuning)?),
        };
        Ok(Binary::Executable(built))
    })
}

#[expect(clippy::too_many_arguments, reason = "the specification's signature")]
pub fn compile(
    program: Ref<Program>,
    count: cl_uint,
    devices: In<cl_device_id>,
    options: In<c_char>,
    header_count: cl_uint,
    headers: In<cl_program>,
    names: Out<*const c_char>,
    callback: Callback,
    user_data: UserData,
) -> Result<()> {
    let job = Job::new(count, devices, options, callback, user_data)?;
    require(names.is_null() == (header_count == 0), CL_INVALID_VALUE)?;
    let names = names.as_input();
    // SAFETY: `header_count` is the length of both lists, and each name is null or a C string.
    let (headers, names) = unsafe {
        let names = names.slice(header_count as usize).unwrap_or_default().iter().map(|&name| In::from(name).text());
        (programs(&program.context, header_count, headers)?, names.collect::<Option<Vec<String>>>())
    };
    let names = names.ok_or(CL_INVALID_VALUE)?;
    let texts = headers.iter().map(|header| text(header)).collect::<Result<Vec<_>>>()?;
    let headers: Vec<(&str, &str)> = names.iter().zip(&texts).map(|(name, text)| (&**name, &**text)).collect();
    require(matches!(program.origin, Origin::Source(_) | Origin::Il(_)), CL_INVALID_OPERATION)?;
    job.run(&program, (CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE), |options, tuning| {
        let options = runtime::Program::parse_options(options)?;
        let object = match &program.origin {
            Origin::Il(il) => il.with_source(|source| Object::compile(il::FILE_NAME, source, &[], &options, tuning)),
            _ => Object::compile(FILE_NAME, &text(&program).unwrap_or_default(), &headers, &options, tuning),
        };
        Ok(Binary::Object(Arc::new(object?)))
    })
}

/// A link that begins gives a program even if it fails, since the log can be read nowhere else.
#[expect(clippy::too_many_arguments, reason = "the specification's signature")]
pub fn link(
    context: Ref<Context>,
    count: cl_uint,
    devices: In<cl_device_id>,
    options: In<c_char>,
    input_count: cl_uint,
    inputs: In<cl_program>,
    callback: Callback,
    user_data: UserData,
) -> Result<(cl_program, Result<()>)> {
    let job = Job::new(count, devices, options, callback, user_data)?;
    require(input_count > 0, CL_INVALID_VALUE)?;
    // SAFETY: `input_count` is the length of this list of handles.
    let inputs = unsafe { programs(&context, input_count, inputs) }?;
    let makes_library = Options::parse_link(&job.options).or(Err(CL_INVALID_LINKER_OPTIONS))?.create_library;
    let binaries: Vec<Option<Binary>> = inputs.iter().map(|input| lock(&input.state).binary.clone()).collect();
    let objects: Option<Vec<&Object>> = binaries.iter().map(|binary| binary.as_ref()?.as_object()).collect();
    let objects = objects.ok_or(CL_INVALID_OPERATION)?;

    let program = Program::new(context, Origin::Link);
    let handle = program.hand_out();
    let outcome = job.run(&program, (CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE), |_, tuning| {
        let linked = Object::link(&objects)?;
        Ok(if makes_library {
            Binary::Library(Arc::new(linked))
        } else {
            Binary::Executable(Arc::new(linked.into_program(tuning)?))
        })
    });
    Ok((handle, outcome))
}

/// What all three calls take.
struct Job {
    options: String,
    callback: Callback,
    user_data: UserData,
}

impl Job {
    fn new(
        count: cl_uint,
        devices: In<cl_device_id>,
        options: In<c_char>,
        callback: Callback,
        user_data: UserData,
    ) -> Result<Job> {
        // SAFETY: `count` is the length of this list of handles.
        unsafe { devices.objects::<Device>(count, CL_INVALID_VALUE) }?;
        user_data.check(&callback)?;
        // SAFETY: the options are null or a C string.
        Ok(Job { options: unsafe { options.text() }.unwrap_or_default(), callback, user_data })
    }

    /// Replaces the program's state by what `make` gives, and tells the application.
    fn run(
        self,
        program: &Ref<Program>,
        (bad_options, failure): (cl_int, cl_int),
        make: impl FnOnce(&str, &Tuning) -> runtime::Result<Binary>,
    ) -> Result<()> {
        let device = &program.context.device.runtime;
        let mut state = lock(&program.state);
        require(state.executable.as_ref().is_none_or(|built| Arc::strong_count(built) == 1), CL_INVALID_OPERATION)?;
        *state = State { status: CL_BUILD_ERROR, options: self.options, ..State::unbuilt(&program.origin) };
        let outcome = make(&state.options, device.tuning()).and_then(|binary| state.accept(binary, device));
        let outcome = outcome.map_err(|error| {
            state.log = error.message;
            if error.kind == ErrorKind::BuildOptions { bad_options } else { failure }
        });
        drop(state);
        if let Some(callback) = self.callback {
            // SAFETY: the application gave this callback for this purpose.
            unsafe { callback(program.handle(), self.user_data.pointer()) };
        }
        outcome
    }
}

impl State {
    fn accept(&mut self, binary: Binary, device: &runtime::Device) -> runtime::Result<()> {
        if let Binary::Executable(built) = &binary {
            self.executable = Some(Arc::new(runtime::Program::load(device, built.clone())?));
        }
        (self.status, self.log) = (CL_BUILD_SUCCESS, binary.warnings().to_string());
        self.binary = Some(binary);
        Ok(())
    }
}

fn text(program: &Program) -> Result<Cow<'_, str>> {
    program.source().map(String::from_utf8_lossy).ok_or(CL_INVALID_OPERATION)
}

/// # Safety
/// There must be `count` handles.
unsafe fn programs(context: &Ref<Context>, count: cl_uint, list: In<cl_program>) -> Result<Vec<Ref<Program>>> {
    // SAFETY: the caller's promise is passed on.
    let programs = unsafe { list.objects::<Program>(count, CL_INVALID_VALUE) }?;
    require(programs.iter().all(|program| program.context == *context), CL_INVALID_CONTEXT).map(|()| programs)
}
