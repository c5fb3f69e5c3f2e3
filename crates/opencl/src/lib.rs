//! Lanewright as an installable OpenCL driver. It checks arguments and keeps handles; the runtime does the work.
//!
//! Each entry point is a Rust function that takes checked parameters and returns a `Result`. The `boundary` module
//! turns it into a C function, and `dispatch` lists them all for the loader. Only the three functions below, which
//! a loader looks up by name, are exported.

#![expect(unsafe_code, reason = "the C boundary")]

mod absent;
mod boundary;
mod context;
mod device;
mod dispatch;
mod event;
mod kernel;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;
mod transfer;

use std::ffi::{c_char, c_void};

use opencl_sys::{cl_int, cl_platform_id, cl_platform_info, cl_uint};

use boundary::{In, Param, entry};

/// Lists this driver's platforms.
///
/// # Safety
/// The arguments must be as the `cl_khr_icd` extension says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    capacity: cl_uint,
    ids: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the arguments are passed on as they came.
    unsafe { entry::pointer::<entry::Plain, _, _>(platform::get_ids)(capacity, ids, count) }
}

/// Describes a platform.
///
/// # Safety
/// The arguments must be as the OpenCL specification says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are passed on as they came.
    unsafe { entry::pointer::<entry::Query, _, _>(platform::get_info)(platform, name, capacity, value, size) }
}

/// Finds a function by name.
///
/// # Safety
/// `name` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the arguments are passed on as they came.
    unsafe { function_address(name) }
}

/// The dispatch table points here and not to an exported name, which the loader's function of that name would replace.
unsafe extern "C" fn function_address(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller passes null or a C string.
    match unsafe { In::from_c(name).ok().and_then(|name| name.text()) }.as_deref() {
        Some("clIcdGetPlatformIDsKHR") => entry::pointer::<entry::Plain, _, _>(platform::get_ids) as *mut c_void,
        Some("clGetPlatformInfo") => entry::pointer::<entry::Query, _, _>(platform::get_info) as *mut c_void,
        Some("clCreateCommandQueueWithPropertiesKHR") => {
            entry::pointer::<entry::Create, _, _>(queue::create_with_properties) as *mut c_void
        }
        Some("clCreateProgramWithILKHR") => entry::pointer::<entry::Create, _, _>(program::il::create) as *mut c_void,
        Some("clGetKernelSubGroupInfoKHR") => {
            entry::pointer::<entry::Query, _, _>(kernel::info::sub_group) as *mut c_void
        }
        Some("clGetKernelSuggestedLocalWorkSizeKHR") => {
            entry::pointer::<entry::Plain, _, _>(kernel::launch::suggest_group_size) as *mut c_void
        }
        _ => std::ptr::null_mut(),
    }
}

unsafe extern "C" fn function_address_for_platform(platform: cl_platform_id, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller passes null or a handle, and null or a C string.
    unsafe {
        boundary::Ref::<platform::Platform>::from_c(platform).map_or(std::ptr::null_mut(), |_| function_address(name))
    }
}
