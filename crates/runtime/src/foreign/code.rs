//! Builds kernels with another vendor's compiler, and launches them.

#![expect(unsafe_code, reason = "generated code is entered here")]

use std::any::Any;
use std::collections::HashMap;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use lanewright_compiler::{Entry, Export, Program};
use lanewright_ir::{AddressSpace, FunctionId, LaunchFacts, NdRange, Op, PRINT_LOG, TargetKind};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::types::cl_mem;

use super::Foreign;
use super::memory::Allocation;
use crate::accelerator::{Code, GroupSizes, Memory, Operand, Prepared};
use crate::{ErrorKind, Result, lock};

/// Each variant takes the vendor's compiler a tenth of a second or more. Past this many, launches share general code.
const MOST_VARIANTS: usize = 16;
/// A group of this size fills a unit of most GPUs, and leaves them several groups to switch between.
const BEST_GROUP_SIZE: u64 = 256;
/// The front ends keep a ballot in 32 bits.
const MOST_LANES: usize = 32;

pub struct Loaded {
    device: Arc<Foreign>,
    program: Arc<Program>,
    /// The program has variables that its kernels share, so all are built together, once.
    is_whole: bool,
    built: Mutex<HashMap<Variant, Arc<Built>>>,
}

/// A kernel, and the launch that it is specialized on, if any.
type Variant = (FunctionId, Option<LaunchFacts>);

struct Built {
    /// A launch holds the lock from setting the first argument to its end.
    kernel: Mutex<Kernel>,
    entry: Entry,
    most_items: u64,
    /// Where a work-item that fails leaves its number.
    failure: Option<Allocation>,
    device: Arc<Foreign>,
}

impl Loaded {
    pub(super) fn new(device: &Arc<Foreign>, program: &Arc<Program>) -> Loaded {
        let mut variables = program.module.globals.values();
        let is_whole = variables.any(|variable| variable.space == AddressSpace::Global && variable.name != PRINT_LOG);
        Loaded { device: device.clone(), program: program.clone(), is_whole, built: Mutex::default() }
    }

    fn built(&self, kernel: FunctionId, facts: Option<LaunchFacts>) -> Result<Arc<Built>> {
        let mut built = lock(&self.built);
        let has_room = built.keys().filter(|key| key.0 == kernel).count() < MOST_VARIANTS;
        let facts = facts.filter(|&facts| !self.is_whole && (has_room || built.contains_key(&(kernel, Some(facts)))));
        if !built.contains_key(&(kernel, facts)) {
            let ids: Vec<FunctionId> =
                self.program.module.kernels().map(|(id, ..)| id).filter(|&id| self.is_whole || id == kernel).collect();
            let kernels = self.build(&ids, facts.as_ref())?;
            built.extend(ids.into_iter().map(|id| (id, facts)).zip(kernels.into_iter().map(Arc::new)));
        }
        Ok(built[&(kernel, facts)].clone())
    }

    fn build(&self, kernels: &[FunctionId], launch: Option<&LaunchFacts>) -> Result<Vec<Built>> {
        let (device, module) = (&self.device, &self.program.module);
        let (context, failed) = (&device.session()?.context, device.failed("a build"));
        let export = Export { kernels, settings: device.settings, launch, takes_offsets: true };
        let mut options = vec!["-w"];
        options.extend(device.rounds_correctly.then_some("-cl-fp32-correctly-rounded-divide-sqrt"));
        options.extend(self.program.flushes_subnormals().then_some("-cl-denorms-are-zero"));
        options.extend(self.program.is_relaxed().then_some("-cl-fast-relaxed-math"));
        // A device's extensions to OpenCL C may have what its version of SPIR-V lacks.
        let as_spirv = (device.description.target == TargetKind::SpirV).then(|| self.program.compile_to_spirv(export));
        let (entries, program) = match as_spirv {
            Some(Ok(exported)) => {
                (exported.kernels, opencl3::program::Program::create_from_il(context, &exported.bytes))
            }
            _ => {
                let exported = self.program.compile_to_opencl_c(export)?;
                let is_short =
                    |&id: &FunctionId| module.functions[id].kernel.as_ref().is_some_and(|it| it.allows_short_groups);
                let has_short_groups = launch.is_none() && kernels.iter().any(is_short) && device.has_short_groups;
                options.extend((exported.needs_version_2 || has_short_groups).then_some(device.later_standard));
                let text = String::from_utf8_lossy(&exported.bytes);
                (exported.kernels, opencl3::program::Program::create_from_source(context, &text))
            }
        };
        let mut program = program.map_err(&failed)?;
        program.build(&[device.device.id()], &options.join(" ")).map_err(|error| {
            let (name, log) = (&device.description.name, program.get_build_log(device.device.id()).unwrap_or_default());
            ErrorKind::Source.because(format!("error: {name} cannot build the kernel ({error}):\n{}", log.trim()))
        })?;
        let has_ballots =
            module.functions.values().flat_map(|function| function.values.values()).any(|data| data.op == Op::Ballot);
        let finish = |entry: Entry| {
            let kernel = Kernel::create(&program, &entry.name).map_err(&failed)?;
            let lanes = kernel.get_work_group_size_multiple(device.device.id()).map_err(&failed)?;
            if has_ballots && device.settings.warp_size.is_none() && lanes > MOST_LANES {
                let name = &device.description.name;
                return Err(
                    ErrorKind::Limit.because(format!("a vote has {MOST_LANES} lanes at most, and {name} has {lanes}"))
                );
            }
            let most_items = kernel.get_work_group_size(device.device.id()).map_err(&failed)? as u64;
            let failure =
                (!entry.failures.is_empty()).then(|| Allocation::new(device, size_of::<u32>())).transpose()?;
            Ok(Built { kernel: Mutex::new(kernel), entry, most_items, failure, device: device.clone() })
        };
        entries.into_iter().map(finish).collect()
    }
}

impl Code for Loaded {
    fn group_sizes(&self, kernel: FunctionId) -> Result<GroupSizes> {
        let most = self.built(kernel, None)?.most_items;
        Ok(GroupSizes { most, best: most.min(BEST_GROUP_SIZE) })
    }

    /// Only specialized arguments are worth a build of their own.
    fn prepare(&self, kernel: FunctionId, range: &NdRange, facts: &LaunchFacts) -> Result<Prepared> {
        if facts.enqueued.is_some() && !self.device.has_short_groups {
            let name = &self.device.description.name;
            return Err(ErrorKind::GroupSize.because(format!("on {name}, the group size must divide the global size")));
        }
        let is_specialized = facts.specialized[0].is_some() && facts.enqueued.is_none();
        let mut built = self.built(kernel, is_specialized.then(|| facts.for_any_global_size()))?;
        if built.most_items < range.local.iter().map(|&size| u64::from(size)).product() {
            built = self.built(kernel, None)?;
        }
        let range = *range;
        Ok(Box::new(move |operands| built.run(&range, operands)))
    }
}

impl Built {
    fn run(&self, range: &NdRange, operands: &[Operand]) -> Result<()> {
        let (kernel, queue) = (lock(&self.kernel), &self.device.session()?.queue);
        self.failure.iter().try_for_each(|failure| failure.upload(0, &0u32.to_le_bytes()))?;
        let [offset, global, local] =
            [range.offset, range.global, range.local.map(u64::from)].map(|sizes| sizes.map(|size| size as usize));
        let launch = || {
            self.set_arguments(&kernel, operands)?;
            let (offset, global, local) = (offset.as_ptr(), global.as_ptr(), local.as_ptr());
            // SAFETY: each list has three sizes, and whoever made the launch's command answers for the kernel.
            unsafe { queue.enqueue_nd_range_kernel(kernel.get(), range.dimensions, offset, global, local, &[]) }?.wait()
        };
        launch().map_err(self.device.failed(&format!("a launch of `{}`", self.entry.name)))?;
        let mut number = [0; 4];
        self.failure.iter().try_for_each(|failure| failure.download(0, &mut number))?;
        let failed =
            (u32::from_le_bytes(number) as usize).checked_sub(1).and_then(|index| self.entry.failures.get(index));
        failed.map_or(Ok(()), |failure| Err(failure.clone().into()))
    }

    /// The kernel's own arguments, then an offset for each buffer, then the place for a failure.
    fn set_arguments(&self, kernel: &Kernel, operands: &[Operand]) -> opencl3::Result<()> {
        let (mut index, mut offsets) = (0, Vec::new());
        let mut set = |size: usize, bytes: Option<&[u8]>| {
            index += 1;
            // SAFETY: the driver copies `size` bytes, and there are so many if there are any.
            unsafe {
                set_kernel_arg(kernel.get(), index - 1, size, bytes.map_or(null(), |bytes| bytes.as_ptr().cast()))
            }
            .map_err(ClError)
        };
        let bytes_of = |handle: cl_mem| handle.expose_provenance().to_ne_bytes();
        for operand in operands {
            let (handle, offset) = match operand {
                Operand::Value(bytes) => {
                    set(bytes.len(), Some(bytes))?;
                    continue;
                }
                Operand::Local(size) => {
                    set(*size as usize, None)?;
                    continue;
                }
                Operand::Null => (null_mut(), 0),
                Operand::Memory { memory, offset, .. } => {
                    let allocation =
                        (&**memory as &dyn Any).downcast_ref::<Allocation>().expect("this device allocated it");
                    (allocation.handle(), *offset as u64)
                }
            };
            set(size_of::<cl_mem>(), Some(&bytes_of(handle)))?;
            offsets.push(offset);
        }
        offsets.iter().try_for_each(|offset| set(size_of::<u64>(), Some(&offset.to_le_bytes())))?;
        self.failure.iter().try_for_each(|failure| set(size_of::<cl_mem>(), Some(&bytes_of(failure.handle()))))
    }
}
