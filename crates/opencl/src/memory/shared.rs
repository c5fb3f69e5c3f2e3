//! Allocating and freeing shared virtual memory. Kernels run in the host's address space, so all of it is fine-grained.

use std::ffi::c_void;

use lanewright_runtime::Command;
use opencl_sys::*;

use super::flags::{self, KERNEL_ACCESS};
use crate::boundary::{OrCode, Out, Ref, Result, UserData, require};
use crate::context::Context;
use crate::queue::Request;

type Freer = Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;

pub fn allocate(
    context: Ref<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    require(context.device.is_cpu(), CL_INVALID_OPERATION)?;
    flags::check(flags & KERNEL_ACCESS)?;
    let grain = flags & !KERNEL_ACCESS;
    require(grain == 0 || grain & !CL_MEM_SVM_ATOMICS == CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_INVALID_VALUE)?;
    require((1..=context.device.max_allocation()).contains(&size) && alignment.count_ones() <= 1, CL_INVALID_VALUE)?;
    Ok(context.shared.allocate(size, alignment as usize).or_code()?.as_ptr().cast())
}

pub fn free(context: Ref<Context>, pointer: *mut c_void) -> Result<()> {
    context.shared.free(pointer.addr() as u64);
    Ok(())
}

pub fn free_in_turn(
    request: Request,
    count: cl_uint,
    pointers: Out<*mut c_void>,
    freer: Freer,
    user_data: UserData,
) -> Result<()> {
    require(pointers.is_null() == (count == 0), CL_INVALID_VALUE)?;
    let pointers = pointers.as_input();
    // SAFETY: `count` is the length of this list.
    let pointers = unsafe { pointers.slice(count as usize) }.unwrap_or_default();
    let addresses: Vec<usize> = pointers.iter().map(|pointer| pointer.expose_provenance()).collect();
    let queue = request.queue.clone();
    let command = Command::host(move || {
        let mut pointers: Vec<*mut c_void> = addresses.into_iter().map(std::ptr::with_exposed_provenance_mut).collect();
        match freer {
            // SAFETY: the application gave this callback for this purpose, and `queue` keeps the handle valid.
            Some(freer) => unsafe { freer(queue.handle(), count, pointers.as_mut_ptr(), user_data.pointer()) },
            None => pointers.iter().for_each(|pointer| queue.context.shared.free(pointer.addr() as u64)),
        }
        Ok(())
    });
    request.submit(CL_COMMAND_SVM_FREE, command, false)
}
