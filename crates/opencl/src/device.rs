//! The CPU device, and all that it says about itself.

use lanewright_compiler::Isa;
use lanewright_runtime::{self as runtime, Buffer, CpuPath, system};
use opencl_sys::*;

use crate::boundary::{Info, Kind, Out, Ref, Result, require};
use crate::platform::{self, PLATFORM, Platform};
use crate::queue;

const EXTENSIONS: [&str; 7] = [
    "cl_khr_icd",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

const FLOAT_FEATURES: cl_device_fp_config = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;

pub struct Device(pub runtime::Device);

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl Device {
    pub fn of_type(wanted: cl_device_type) -> Result<Ref<Device>> {
        let ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
        let known = ours | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
        require(wanted & known != 0, CL_INVALID_DEVICE_TYPE)?;
        require(wanted & ours != 0, CL_DEVICE_NOT_FOUND)?;
        (*PLATFORM.device).clone().ok_or(CL_DEVICE_NOT_FOUND)
    }

    /// How many 32-bit work-items share a vector register.
    pub fn lanes(&self) -> usize {
        match self.0.path() {
            CpuPath::Native(Isa::Avx512) => 16,
            CpuPath::Native(Isa::Avx2) => 8,
            CpuPath::Interpreter => 1,
        }
    }
}

/// The host's memory is the device's.
pub fn memory_size() -> u64 {
    system::memory_size().unwrap_or(1 << 30)
}

pub fn max_allocation() -> u64 {
    memory_size() / 2
}

pub fn get_ids(
    _: Option<Ref<Platform>>,
    wanted: cl_device_type,
    capacity: cl_uint,
    ids: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    platform::list_one(capacity, ids, count, || Ok(Device::of_type(wanted)?.handle()))
}

/// Retaining and releasing a root device do nothing more.
pub fn check(_: Ref<Device>) -> Result<()> {
    Ok(())
}

pub fn get_info(device: Ref<Device>, name: cl_device_info) -> Result<Info> {
    let sections = [identity, execution, memory, arithmetic, absent_features];
    sections.into_iter().find_map(|section| section(&device, name)).ok_or(CL_INVALID_VALUE)
}

fn identity(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => Info::ulong(CL_DEVICE_TYPE_CPU),
        CL_DEVICE_NAME => Info::text(&device.0.name()),
        CL_DEVICE_VENDOR => Info::text(platform::NAME),
        CL_DEVICE_VENDOR_ID => Info::uint(0),
        CL_DEVICE_PLATFORM => Info::handle(&*PLATFORM),
        CL_DEVICE_PROFILE => Info::text(platform::PROFILE),
        CL_DRIVER_VERSION => Info::text(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_VERSION => Info::text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => Info::uint(platform::NUMERIC_VERSION),
        CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 Lanewright"),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::versioned(
            [(1, 0), (1, 1), (1, 2), (3, 0)].map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => {
            Info::versioned(["__opencl_c_int64", "__opencl_c_fp64"].map(|name| (name, platform::NUMERIC_VERSION)))
        }
        CL_DEVICE_EXTENSIONS => Info::text(&EXTENSIONS.join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::versioned(EXTENSIONS.map(|name| (name, make_version(1, 0, 0)))),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => Info::bool(true),
        CL_DEVICE_REFERENCE_COUNT => Info::uint(1),
        _ => return None,
    })
}

fn execution(device: &Device, name: cl_device_info) -> Option<Info> {
    let max_group_size = runtime::Device::MAX_GROUP_SIZE as usize;
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => Info::uint(device.0.threads() as cl_uint),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::uint(0),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(&[max_group_size; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::size(max_group_size),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::size(device.lanes()),
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::size(4096),
        CL_DEVICE_MAX_CONSTANT_ARGS => Info::uint(512),
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::ulong(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::ulong(queue::SUPPORTED_PROPERTIES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::size(1),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::bool(true),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => {
            Info::ulong(CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP)
        }
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Info::ulong(
            CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
        ),
        _ => return None,
    })
}

fn memory(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => Info::uint(64),
        CL_DEVICE_GLOBAL_MEM_SIZE => Info::ulong(memory_size()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => Info::ulong(max_allocation()),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::uint(64),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::ulong(system::cache_size().unwrap_or(0)),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::uint(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_SIZE => Info::ulong(runtime::Device::LOCAL_MEMORY),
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

fn arithmetic(device: &Device, name: cl_device_info) -> Option<Info> {
    let native_width = |bytes: usize| Info::uint((device.lanes() * 4 / bytes).clamp(1, 16) as cl_uint);
    Some(match name {
        CL_DEVICE_SINGLE_FP_CONFIG => Info::ulong(FLOAT_FEATURES | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG => Info::ulong(FLOAT_FEATURES),
        // Work-items are the lanes, so a kernel gains nothing by using vector types.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => Info::uint(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => native_width(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => native_width(2),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => native_width(4),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => native_width(8),
        _ => return None,
    })
}

/// The specification gives each missing feature a zero, of the query's own type.
fn absent_features(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Info::bool(false),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_MAX_NUM_SUB_GROUPS => Info::uint(0),
        CL_DEVICE_HALF_FP_CONFIG
        | CL_DEVICE_SVM_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::ulong(0),
        CL_DEVICE_IMAGE2D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
        | CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
        | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE
        | CL_DEVICE_PRINTF_BUFFER_SIZE
        | CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARTITION_PROPERTIES => Info::size(0),
        CL_DEVICE_IL_VERSION | CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_ILS_WITH_VERSION | CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => {
            Info::empty()
        }
        _ => return None,
    })
}
