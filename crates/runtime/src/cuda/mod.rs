//! NVIDIA's GPUs. `driver` is all that calls CUDA, and `code` compiles and launches.

mod code;
mod driver;

use std::sync::{Arc, LazyLock};

use cudarc::driver::sys::CUdevice_attribute::*;
use lanewright_compiler::{Architecture, Program};
use lanewright_ir::TargetKind;

use crate::accelerator::{Accelerator, Code, Memory};
use crate::{Description, DeviceKind, Limits, Result};
use driver::{Allocation, Context, Probe};

/// Those that we have code for. There are none without NVIDIA's driver.
pub(crate) fn gpus() -> Vec<Arc<dyn Accelerator>> {
    static GPUS: LazyLock<Vec<Arc<dyn Accelerator>>> =
        LazyLock::new(|| Probe::all().filter_map(|probe| Some(Arc::new(Gpu::describe(probe)?) as _)).collect());
    GPUS.clone()
}

struct Gpu {
    description: Description,
    architecture: Architecture,
    context: Arc<Context>,
}

impl Gpu {
    fn describe(probe: Probe) -> Option<Gpu> {
        let capability = [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR];
        let [major, minor] = capability.map(|attribute| probe.attribute(attribute));
        let architecture = Architecture::for_capability(major?, minor?)?;
        let limits = Limits {
            group_size: Architecture::MAX_GROUP_SIZE.into(),
            group_extent: Architecture::MAX_GROUP_EXTENT.map(u64::from),
            local_memory: probe.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?.into(),
            sub_group_size: Architecture::WARP_SIZE,
        };
        let description = Description {
            kind: DeviceKind::Cuda,
            name: format!("{} ({architecture})", probe.name()?),
            target: TargetKind::Ptx,
            compute_units: probe.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            memory: probe.memory()?,
            limits,
        };
        Some(Gpu { description, architecture, context: Arc::new(Context::new(probe)) })
    }
}

impl Accelerator for Gpu {
    fn description(&self) -> &Description {
        &self.description
    }

    fn allocate(&self, size: usize) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(Allocation::new(&self.context, size)?))
    }

    fn load(&self, program: &Arc<Program>) -> Result<Box<dyn Code>> {
        Ok(Box::new(code::Loaded::new(self, program)?))
    }
}
