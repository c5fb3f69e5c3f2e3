//! The devices, which are the CPU and NVIDIA's GPUs: finding them, their limits and their clock.

mod extensions;
mod gpu;
mod info;

use lanewright_compiler::Isa;
use lanewright_runtime::{self as runtime, CpuPath, DeviceKind, Settings, system};
use opencl_sys::*;

pub use extensions::platform_extensions;
pub use info::get_info;

use crate::boundary::{Kind, Out, Ref, Result, require};
use crate::platform::{self, PLATFORM, Platform};

pub struct Device {
    pub runtime: runtime::Device,
    kind: cl_device_type,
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

    /// They share the CPU's threads, so that events pass between them.
    pub fn gpus(&self) -> impl Iterator<Item = Device> {
        self.runtime.others(DeviceKind::Cuda).into_iter().map(|runtime| {
            let memory_size = runtime.description().map_or(0, |description| description.memory);
            Device { runtime, kind: CL_DEVICE_TYPE_GPU, memory_size }
        })
    }

    /// Never none. The CPU is first, and the default. While it poses as a GPU, a program that asks for a CPU finds it too.
    pub fn of_type(wanted: cl_device_type) -> Result<Vec<Ref<Device>>> {
        let always = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
        let known = always | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
        require(wanted & known != 0, CL_INVALID_DEVICE_TYPE)?;
        let _delay = lanewright_runtime::delay_forks();
        let cpu = PLATFORM.device.iter().filter(|device| wanted & (always | device.kind) != 0);
        let gpus = if wanted & CL_DEVICE_TYPE_GPU == 0 { &[] } else { &PLATFORM.gpus[..] };
        let found: Vec<_> = cpu.chain(gpus).cloned().collect();
        require(!found.is_empty(), CL_DEVICE_NOT_FOUND).map(|()| found)
    }

    /// Only the CPU has images, shared virtual memory and native kernels.
    pub fn is_cpu(&self) -> bool {
        self.runtime.kind() == DeviceKind::Cpu
    }

    /// How many 32-bit work-items share a vector register, or a warp.
    pub fn lanes(&self) -> usize {
        match self.runtime.path() {
            _ if !self.is_cpu() => self.runtime.limits().sub_group_size as usize,
            CpuPath::Native(Isa::Avx512) => 16,
            CpuPath::Native(Isa::Avx2) => 8,
            CpuPath::Native(Isa::Portable) => 4,
            CpuPath::Interpreter => 1,
        }
    }

    pub fn max_allocation(&self) -> usize {
        (self.memory_size / 2) as usize
    }

    /// Machine code can follow any pointer of the host's, and shares its atomics. The interpreter and checks allow neither.
    pub fn is_native(&self) -> bool {
        self.is_cpu() && self.runtime.path() != CpuPath::Interpreter && self.runtime.tuning().check.is_none()
    }
}

pub fn get_ids(
    _: Option<Ref<Platform>>,
    wanted: cl_device_type,
    capacity: cl_uint,
    ids: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    platform::list(capacity, ids, count, || Ok(Device::of_type(wanted)?.iter().map(Ref::handle).collect()))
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
