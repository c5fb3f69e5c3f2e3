//! Where a GPU's answers about itself differ from the CPU's.

use opencl_sys::*;

use super::Device;
use super::extensions::{extensions, features};
use crate::boundary::Info;

pub fn differences(device: &Device, name: cl_device_info) -> Option<Info> {
    let description = device.runtime.description()?;
    let needs_no_images = |(name, _): &(&str, cl_version)| !name.contains("image") && !name.contains("mipmap");
    Some(match name {
        CL_DEVICE_EXTENSIONS => Info::names(extensions().filter(needs_no_images)),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::versioned(extensions().filter(needs_no_images)),
        CL_DEVICE_OPENCL_C_FEATURES => Info::versioned(features().filter(needs_no_images)),
        CL_DEVICE_MAX_COMPUTE_UNITS => Info::uint(description.compute_units as cl_uint),
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::ulong(CL_EXEC_KERNEL),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::uint(CL_LOCAL),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::uint(128),
        CL_DEVICE_HOST_UNIFIED_MEMORY | CL_DEVICE_IMAGE_SUPPORT => Info::bool(false),
        CL_DEVICE_SVM_CAPABILITIES | CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::ulong(0),
        CL_DEVICE_MAX_CLOCK_FREQUENCY
        | CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => Info::uint(0),
        CL_DEVICE_IMAGE2D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Info::size(0),
        _ => return None,
    })
}
