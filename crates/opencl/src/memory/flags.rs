//! The flags of a memory object: who may read and write it, and where it lives.

use std::ffi::c_void;

use opencl_sys::*;

use crate::boundary::{Result, require};

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub fn check(flags: cl_mem_flags) -> Result<()> {
    let is_known = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT) == 0;
    let has_one_access = [KERNEL_ACCESS, HOST_ACCESS].iter().all(|group| (flags & group).count_ones() <= 1);
    let has_one_place = flags & CL_MEM_USE_HOST_PTR == 0 || flags & PLACEMENT == CL_MEM_USE_HOST_PTR;
    require(is_known && has_one_access && has_one_place, CL_INVALID_VALUE)
}

/// There must be a pointer exactly if the flags have a use for one.
pub fn check_host_pointer(flags: cl_mem_flags, host: *mut c_void) -> Result<()> {
    require(host.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0), CL_INVALID_HOST_PTR)
}

/// A view of another object may narrow that one's access and never widen it. What it leaves unsaid, it inherits.
pub fn inherit(flags: cl_mem_flags, parents: cl_mem_flags) -> Result<cl_mem_flags> {
    check(flags)?;
    require(flags & PLACEMENT == 0, CL_INVALID_VALUE)?;
    let narrow = |group: cl_mem_flags| match (flags & group, parents & group) {
        (0, inherited) => Ok(inherited),
        (own, 0 | CL_MEM_READ_WRITE) | (own @ CL_MEM_HOST_NO_ACCESS, _) => Ok(own),
        (own, inherited) => require(own == inherited, CL_INVALID_VALUE).map(|()| own),
    };
    Ok(narrow(KERNEL_ACCESS)? | narrow(HOST_ACCESS)? | parents & PLACEMENT)
}
