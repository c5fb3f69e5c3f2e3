//! Making buffers and sub-buffers.

use std::ffi::c_void;

use lanewright_runtime::{Buffer, Check};
use opencl_sys::*;

use super::{Content, Memory, checked_properties, flags, host_buffer};
use crate::boundary::{In, OrCode, Ref, Result, require};
use crate::context::Context;

pub fn create(context: Ref<Context>, flags: cl_mem_flags, size: usize, host: *mut c_void) -> Result<cl_mem> {
    Ok(Ref::new(new(context, flags, size, host)?).hand_out())
}

pub fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    Ok(Ref::new(Memory { properties: checked_properties(properties)?, ..new(context, flags, size, host)? }).hand_out())
}

fn new(context: Ref<Context>, flags: cl_mem_flags, size: usize, host: *mut c_void) -> Result<Memory> {
    flags::check(flags)?;
    require((1..=context.device.max_allocation()).contains(&size), CL_INVALID_BUFFER_SIZE)?;
    flags::check_host_pointer(flags, host)?;
    let address = host.addr() as u64;
    let given = match context.shared.containing(address) {
        Some(shared) => Some(shared.part((address - shared.address()) as usize, size).or(Err(CL_INVALID_BUFFER_SIZE))?),
        // SAFETY: the application keeps bytes that are to be copied for this call, and others for the buffer's life.
        None => unsafe { host_buffer(host, size) }.ok(),
    };
    let bytes = match given {
        Some(given) if flags & CL_MEM_USE_HOST_PTR != 0 => given,
        contents => {
            let bytes = Buffer::zeroed(size).or_code()?;
            match contents {
                Some(contents) => bytes.copy_from(&contents).or_code()?,
                None if context.device.runtime.tuning().check == Some(Check::All) => bytes.mark_unwritten(),
                None => {}
            }
            bytes
        }
    };
    Ok(Memory::new(context, flags, bytes, Content::Buffer))
}

pub fn create_part(
    parent: Ref<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<c_void>,
) -> Result<cl_mem> {
    let whole = parent.as_buffer()?;
    require(parent.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
    let flags = flags::inherit(flags, parent.flags)?;
    require(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
    // SAFETY: this kind of sub-buffer is described by one `cl_buffer_region`.
    let cl_buffer_region { origin, size } = unsafe { region.cast().read() }.ok_or(CL_INVALID_VALUE)?;
    require(size > 0, CL_INVALID_BUFFER_SIZE)?;
    let part = Memory::new(parent.context.clone(), flags, whole.part(origin, size).or_code()?, Content::Buffer);
    require(origin.is_multiple_of(Buffer::ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
    Ok(Ref::new(Memory { parent: Some(parent), ..part }).hand_out())
}
