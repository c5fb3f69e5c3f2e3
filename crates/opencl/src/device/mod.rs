//! The CPU device: finding it, its limits and its clock.

mod extensions;
mod info;

use lanewright_compiler::Isa;
use lanewright_runtime::{self as runtime, CpuPath, Settings, system};
use opencl_sys::*;

pub use extensions::platform_extensions;
pub use info::get_info;

use crate::boundary::{Kind, Out, Ref, Result, require};
use crate::platform::{self, PLATFORM, Platform};

pub struct Device {
    pub runtime: runtime::Device,
    kind: cl_device_type,
    /// The host's memory is the device's.
    memory_size: u64,
}

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl Device {
    pub fn open() -> runtime::Result<Device> {
        let settings = Settings::from_environment()?;
        let kind = if settings.poses_as_gpu { CL_DEVICE_TYPE_GPU } else { CL_DEVICE_TYPE_CPU };
        let memory_size = system::memory_size().unwrap_or(1 << 30);
        Ok(Device { runtime: runtime::Device::new(settings)?, kind, memory_size })
    }

    /// While it poses as a GPU, a program that asks for a CPU still finds it.
    pub fn of_type(wanted: cl_device_type) -> Result<Ref<Device>> {
        let always = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
        let known = always | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
        require(wanted & known != 0, CL_INVALID_DEVICE_TYPE)?;
        (*PLATFORM.device).clone().filter(|device| wanted & (always | device.kind) != 0).ok_or(CL_DEVICE_NOT_FOUND)
    }

    /// How many 32-bit work-items share a vector register.
    pub fn lanes(&self) -> usize {
        match self.runtime.path() {
            CpuPath::Native(Isa::Avx512) => 16,
            CpuPath::Native(Isa::Avx2) => 8,
            CpuPath::Interpreter => 1,
        }
    }

    pub fn max_allocation(&self) -> usize {
        (self.memory_size / 2) as usize
    }

    /// Machine code can follow any pointer of the host's, and shares its atomics. The interpreter can do neither.
    pub fn is_native(&self) -> bool {
        self.runtime.path() != CpuPath::Interpreter
    }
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

/// The device, the host and profiling all read one clock.
pub fn get_both_timers(_: Ref<Device>, device: Out<cl_ulong>, host: Out<cl_ulong>) -> Result<()> {
    require(!device.is_null() && !host.is_null(), CL_INVALID_VALUE)?;
    let now = PLATFORM.now();
    device.set(|| now);
    host.set(|| now);
    Ok(())
}

pub fn get_host_timer(_: Ref<Device>, host: Out<cl_ulong>) -> Result<()> {
    require(!host.is_null(), CL_INVALID_VALUE)?;
    host.set(|| PLATFORM.now());
    Ok(())
}
