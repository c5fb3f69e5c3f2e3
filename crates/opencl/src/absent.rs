//! The optional features that the device reports absent. Each call checks its handles, and then gives the code that
//! the specification names for a device without the feature.

use std::ffi::c_char;

use opencl_sys::*;

use crate::boundary::{In, Info, Out, Ref, Result, UserData};
use crate::context::Context;
use crate::device::Device;
use crate::memory::Memory;
use crate::program::{self, Program};

pub fn create_sub_devices(
    _: Ref<Device>,
    _: In<cl_device_partition_property>,
    _: cl_uint,
    _: Out<cl_device_id>,
    _: Out<cl_uint>,
) -> Result<()> {
    Err(CL_INVALID_VALUE)
}

pub fn set_default_device_queue(_: Ref<Context>, _: Ref<Device>, _: cl_command_queue) -> Result<()> {
    Err(CL_INVALID_OPERATION)
}

pub fn create_pipe(
    _: Ref<Context>,
    _: cl_mem_flags,
    _: cl_uint,
    _: cl_uint,
    _: In<cl_pipe_properties>,
) -> Result<cl_mem> {
    Err(CL_INVALID_OPERATION)
}

pub fn get_pipe_info(_: Ref<Memory>, _: cl_pipe_info) -> Result<Info> {
    Err(CL_INVALID_MEM_OBJECT)
}

pub fn create_built_in_program(
    _: Ref<Context>,
    count: cl_uint,
    devices: In<cl_device_id>,
    _: In<c_char>,
) -> Result<cl_program> {
    // SAFETY: `count` is the length of this list of handles.
    unsafe { devices.objects::<Device>(count, CL_INVALID_VALUE) }.and(Err(CL_INVALID_VALUE))
}

pub fn set_program_release_callback(_: Ref<Program>, _: program::Callback, _: UserData) -> Result<()> {
    Err(CL_INVALID_OPERATION)
}
