//! Other vendors' OpenCL devices, through the system's loader, which is opened when one is first asked for.

mod code;
mod memory;

use std::sync::{Arc, OnceLock};

use lanewright_compiler::{ExportSettings, NEWEST_SPIRV_MINOR_VERSION, Program};
use lanewright_ir::{Kernel, TargetKind};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, Device};
use opencl3::error_codes::{CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, ClError};
use opencl3::platform::{Platform, get_platforms};

use crate::accelerator::{Accelerator, Code, Memory};
use crate::{Description, DeviceKind, Error, ErrorKind, Limits, Result};

/// The name of our own driver's platform, which the loader may list too.
pub const PLATFORM_NAME: &str = "Lanewright";

const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;

/// With no loader there are none. `avoids_spirv` gives OpenCL C even to those that take SPIR-V.
pub(crate) fn devices(avoids_spirv: bool) -> Vec<Arc<dyn Accelerator>> {
    let is_foreign = |platform: &Platform| platform.name().is_ok_and(|name| name != PLATFORM_NAME);
    let platforms = get_platforms().unwrap_or_default().into_iter().filter(is_foreign);
    let ids = platforms.flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let usable = ids.filter_map(|id| Foreign::new(Device::new(id), avoids_spirv).ok().flatten());
    usable.map(|device| Arc::new(Handle(Arc::new(device))) as _).collect()
}

/// Memory and code keep their device alive.
struct Handle(Arc<Foreign>);

struct Foreign {
    device: Device,
    description: Description,
    settings: ExportSettings,
    /// The option for the language that has sub-groups, global variables and short groups.
    later_standard: &'static str,
    has_short_groups: bool,
    rounds_correctly: bool,
    /// Listing a device does not start it.
    session: OnceLock<Result<Session>>,
}

struct Session {
    queue: CommandQueue,
    context: Context,
}

impl Foreign {
    /// `None` for a device that cannot run our code.
    fn new(device: Device, avoids_spirv: bool) -> opencl3::Result<Option<Foreign>> {
        if !(device.available()? && device.compiler_available()? && device.endian_little()?) {
            return Ok(None);
        }
        let version = device.version()?;
        let version = version.strip_prefix("OpenCL ").unwrap_or_default();
        let languages =
            if version >= "2.1" && !avoids_spirv { device.il_version().unwrap_or_default() } else { String::new() };
        let minors = languages.split(' ').filter_map(|name| name.strip_prefix("SPIR-V_1.")?.parse::<u8>().ok());
        let newest_spirv = minors.max().map(|minor| minor.min(NEWEST_SPIRV_MINOR_VERSION));
        // Where the choice is ours, a kernel's sub-groups are as they are on the CPU.
        let sizes = device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
        let sizes: Vec<usize> = sizes.as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect();
        let warp_size =
            [Kernel::DEFAULT_SUB_GROUP_SIZE, 16, 32].into_iter().find(|&size| sizes.contains(&(size as usize)));
        let extents = device.max_work_item_sizes()?;
        let description = Description {
            kind: DeviceKind::OpenCl,
            name: format!("{} ({})", device.name()?.trim(), Platform::new(device.platform()?).name()?.trim()),
            target: if newest_spirv.is_some() { TargetKind::SpirV } else { TargetKind::OpenClC },
            compute_units: device.max_compute_units()? as usize,
            memory: device.global_mem_size()?,
            limits: Limits {
                group_size: device.max_work_group_size()? as u64,
                group_extent: std::array::from_fn(|axis| extents.get(axis).map_or(1, |&extent| extent as u64)),
                local_memory: device.local_mem_size()?,
                sub_group_size: warp_size.unwrap_or(32),
            },
        };
        Ok(Some(Foreign {
            description,
            settings: ExportSettings {
                pointer_bits: device.address_bits()?,
                warp_size,
                newest_spirv: newest_spirv.unwrap_or(0),
            },
            later_standard: if version >= "3" { "-cl-std=CL3.0" } else { "-cl-std=CL2.0" },
            has_short_groups: version.starts_with('2') || device.non_uniform_work_group_support().unwrap_or(false),
            rounds_correctly: device.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
            session: OnceLock::new(),
            device,
        }))
    }

    fn session(&self) -> Result<&Session> {
        let start = || {
            let context = Context::from_device(&self.device)?;
            Ok(Session { queue: CommandQueue::create_default(&context, 0)?, context })
        };
        self.session.get_or_init(|| start().map_err(self.failed("starting"))).as_ref().map_err(Error::clone)
    }

    /// Turns a status of the driver's into our error.
    fn failed(&self, action: &str) -> impl Fn(ClError) -> Error {
        move |error| {
            let kind = match error.0 {
                CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_INVALID_BUFFER_SIZE => {
                    ErrorKind::OutOfMemory
                }
                _ => ErrorKind::KernelFailed,
            };
            kind.because(format!("{action} failed on {}: {error}", self.description.name))
        }
    }
}

impl Accelerator for Handle {
    fn description(&self) -> &Description {
        &self.0.description
    }

    fn allocate(&self, size: usize) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(memory::Allocation::new(&self.0, size)?))
    }

    fn load(&self, program: &Arc<Program>) -> Result<Box<dyn Code>> {
        Ok(Box::new(code::Loaded::new(&self.0, program)))
    }
}
