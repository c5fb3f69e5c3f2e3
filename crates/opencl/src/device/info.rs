//! All that the device says about itself.

use lanewright_compiler::SUB_GROUP_SIZES;
use lanewright_runtime::{self as runtime, Buffer, system};
use opencl_sys::*;

use super::Device;
use super::extensions::{extensions, features, has, il_names, il_versions};
use crate::boundary::{Info, Ref, Result};
use crate::memory::image;
use crate::platform::{self, PLATFORM};
use crate::queue;

/// Conversions and stores of `half` have every rounding mode, and the language lets nothing else choose one.
const FLOAT_FEATURES: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
const ATOMIC_CAPABILITIES: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
/// The front end's limit on all the variables of a program.
const MAX_VARIABLE_BYTES: usize = 256 << 20;

pub fn get_info(device: Ref<Device>, name: cl_device_info) -> Result<Info> {
    let sections = [super::gpu::differences, identity, execution, groups, memory, images, arithmetic, absent_features];
    sections.into_iter().find_map(|section| section(&device, name)).ok_or(CL_INVALID_VALUE)
}

fn identity(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => Info::ulong(device.kind),
        CL_DEVICE_NAME => Info::text(device.runtime.name()),
        CL_DEVICE_VENDOR => Info::text(platform::NAME),
        CL_DEVICE_VENDOR_ID => Info::uint(0),
        CL_DEVICE_PLATFORM => Info::handle(&*PLATFORM),
        CL_DEVICE_PROFILE => Info::text(platform::PROFILE),
        // Applications cache binaries by this, and one that was built without checks may have lost a faulty access.
        CL_DRIVER_VERSION => {
            let mode = device.runtime.tuning().check.map(|check| format!("+check.{}", check.name()));
            Info::text(format!("{}{}", env!("CARGO_PKG_VERSION"), mode.unwrap_or_default()))
        }
        CL_DEVICE_VERSION => Info::text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => Info::uint(platform::NUMERIC_VERSION),
        // Only a device that has all of OpenCL C 2.0, with pipes and enqueues, may name a later version here.
        CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 Lanewright"),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => Info::uint(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::versioned(
            [(1, 0), (1, 1), (1, 2), (3, 0)].map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => Info::versioned(features()),
        CL_DEVICE_EXTENSIONS => Info::names(extensions()),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::versioned(extensions()),
        CL_DEVICE_IL_VERSION => Info::text(il_names()),
        CL_DEVICE_ILS_WITH_VERSION => Info::versioned(il_versions()),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => {
            Info::bool(true)
        }
        CL_DEVICE_REFERENCE_COUNT => Info::uint(1),
        _ => return None,
    })
}

fn execution(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => Info::uint(device.runtime.threads() as cl_uint),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::uint(system::clock_frequency().unwrap_or(0)),
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::size(4096),
        CL_DEVICE_MAX_CONSTANT_ARGS => Info::uint(512),
        CL_DEVICE_PRINTF_BUFFER_SIZE => Info::size(runtime::Device::PRINT_LOG_SIZE),
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::ulong(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::ulong(queue::SUPPORTED_PROPERTIES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::size(1),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::bool(true),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Info::ulong(ATOMIC_CAPABILITIES),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Info::ulong(ATOMIC_CAPABILITIES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        _ => return None,
    })
}

fn groups(device: &Device, name: cl_device_info) -> Option<Info> {
    let limits = device.runtime.limits();
    Some(match name {
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(&limits.group_extent.map(|most| most as usize)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::size(limits.group_size as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::size(device.lanes()),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => Info::bool(true),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            Info::bool(has("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => Info::uint(limits.group_size as cl_uint / limits.sub_group_size),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => Info::list(&SUB_GROUP_SIZES.map(|size| size as usize)),
        // One thread runs a group's sub-groups in turn, so none can wait for a later one.
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Info::bool(false),
        _ => return None,
    })
}

fn memory(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => Info::uint(64),
        CL_DEVICE_GLOBAL_MEM_SIZE => Info::ulong(device.memory_size),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => Info::ulong(device.max_allocation() as u64),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => Info::ulong(device.max_allocation().min(MAX_VARIABLE_BYTES) as u64),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            Info::size(MAX_VARIABLE_BYTES)
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Info::bool(has("__opencl_c_generic_address_space")),
        CL_DEVICE_SVM_CAPABILITIES => {
            let native = if device.is_native() { CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS } else { 0 };
            Info::ulong(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | native)
        }
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::uint(64),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::ulong(system::cache_size().unwrap_or(0)),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::uint(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_SIZE => Info::ulong(device.runtime.limits().local_memory),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::uint(8 * Buffer::ALIGNMENT as cl_uint),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::uint(Buffer::ALIGNMENT as cl_uint),
        CL_DEVICE_HOST_UNIFIED_MEMORY => Info::bool(true),
        // Zero asks for the type's own alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Info::uint(0),
        _ => return None,
    })
}

fn images(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => Info::bool(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            Info::uint(128)
        }
        CL_DEVICE_MAX_SAMPLERS => Info::uint(128),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => Info::size(image::MAX_SIDE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH => Info::size(image::MAX_SIDE_3D),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => Info::size(image::MAX_BUFFER_TEXELS),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Info::size(image::MAX_LAYERS),
        // In texels.
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => Info::uint(1),
        _ => return None,
    })
}

fn arithmetic(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_SINGLE_FP_CONFIG => Info::ulong(FLOAT_FEATURES | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => Info::ulong(FLOAT_FEATURES),
        // Work-items are the lanes, so a kernel gains nothing by using vector types.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => Info::uint(1),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            Info::ulong(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED)
        }
        // Six kinds of dot product, of which none has an instruction of its own.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
            ..=CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => Info::list(&[CL_FALSE; 6]),
        _ => return None,
    })
}

/// The specification gives each missing feature a zero, of the query's own type.
fn absent_features(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_PIPE_SUPPORT => Info::bool(false),
        CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => Info::uint(0),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::ulong(0),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => Info::size(0),
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => Info::empty(),
        _ => return None,
    })
}
