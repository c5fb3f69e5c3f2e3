//! A program on a GPU: its variables, its kernels' variants, and their launches.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use lanewright_back_ptx::{Entry, Extra, Parameter};
use lanewright_compiler::{Architecture, Program, PtxRequest};
use lanewright_ir::{AddressSpace, FunctionId, GlobalData, KernelFailure, LaunchFacts, NdRange};

use super::Gpu;
use super::driver::{Allocation, Context, Function, Grid};
use crate::accelerator::{Code, GroupSizes, Memory, Operand, Prepared};
use crate::print::PrintLog;
use crate::program::initial_bytes;
use crate::variants::Cache;
use crate::{ErrorKind, Result, lock};

/// Larger groups fill a multiprocessor no better, and leave more of it idle while their last warp ends.
const LARGEST_CHOSEN_GROUP: u32 = 256;

pub(super) struct Loaded(Arc<Resident>);

struct Resident {
    context: Arc<Context>,
    architecture: Architecture,
    local_memory: u64,
    program: Arc<Program>,
    /// All variants share these. It is absent if there are none.
    _variables: Option<Allocation>,
    addresses: Vec<u64>,
    kernels: HashMap<FunctionId, Mutex<Compilations>>,
}

#[derive(Default)]
struct Compilations {
    variants: Cache<Arc<Variant>>,
    best_group_size: Option<u64>,
}

struct Variant {
    function: Function,
    entry: Entry,
    failures: Vec<KernelFailure>,
}

impl Loaded {
    pub fn new(gpu: &Gpu, program: &Arc<Program>) -> Result<Loaded> {
        let (module, mut end) = (&program.module, 0u64);
        let place = |variable: &GlobalData| {
            let offset = end.next_multiple_of(variable.layout.align.max(1).into());
            end = if variable.space == AddressSpace::Local { end } else { offset + variable.layout.size };
            offset
        };
        let offsets: Vec<u64> = module.globals.values().map(place).collect();
        let slack = module.globals.values().map(|variable| u64::from(variable.layout.align)).fold(1, u64::max);
        let variables = (end > 0).then(|| Allocation::zeroed(&gpu.context, (end + slack) as usize)).transpose()?;
        let start = variables.as_ref().map_or(0, |memory| memory.address.next_multiple_of(slack));
        let addresses: Vec<u64> = offsets.iter().map(|offset| start + offset).collect();
        for (variable, address) in module.globals.values().zip(&addresses) {
            let bytes = initial_bytes(variable, &addresses);
            if let Some(memory) = variables.as_ref().filter(|_| !bytes.is_empty()) {
                memory.upload((address - memory.address) as usize, &bytes)?;
            }
        }
        Ok(Loaded(Arc::new(Resident {
            context: gpu.context.clone(),
            architecture: gpu.architecture,
            local_memory: gpu.description.limits.local_memory,
            program: program.clone(),
            _variables: variables,
            addresses,
            kernels: module.kernels().map(|(id, ..)| (id, Mutex::default())).collect(),
        })))
    }
}

impl Code for Loaded {
    /// Each variant is compiled for its size of group, so ptxas makes its registers fit.
    fn most_work_items(&self, _: FunctionId) -> Result<u64> {
        Ok(Architecture::MAX_GROUP_SIZE.into())
    }

    fn group_sizes(&self, kernel: FunctionId) -> Result<GroupSizes> {
        let mut compilations = lock(&self.0.kernels[&kernel]);
        let best = match compilations.best_group_size {
            Some(known) => known,
            None => {
                let general = self.0.compile(kernel, None)?;
                general.function.fullest_group_size(general.entry.reserved_dynamic_bytes, LARGEST_CHOSEN_GROUP)?
            }
        };
        compilations.best_group_size = Some(best);
        Ok(GroupSizes { most: self.most_work_items(kernel)?, best })
    }

    fn prepare(&self, kernel: FunctionId, range: &NdRange, facts: &LaunchFacts) -> Result<Prepared> {
        let is_one_grid = (0..3).all(|axis| range.groups()[axis] <= Architecture::MAX_GRID_EXTENT[axis].into());
        // Code for a launch with an offset is also told where its grid starts.
        let facts = LaunchFacts { zero_offset: facts.zero_offset && is_one_grid, ..*facts };
        let compile = |facts: &LaunchFacts| self.0.compile(kernel, Some(facts)).map(Arc::new);
        let variant =
            |part: LaunchFacts| lock(&self.0.kernels[&kernel]).variants.get(part.for_any_global_size(), compile);
        let parts: Vec<_> = facts.parts(range).map(|part| Ok((part.local, variant(part)?))).collect::<Result<_>>()?;
        let (resident, range) = (self.0.clone(), *range);
        Ok(Box::new(move |operands| {
            let prints =
                parts.iter().any(|(_, variant)| variant.entry.parameters.contains(&Parameter::Extra(Extra::PrintLog)));
            let log = prints.then(|| resident.new_log()).transpose()?;
            let launch =
                Launch { resident: &resident, kernel, range, operands, log: log.as_ref().map_or(0, |log| log.address) };
            let outcome = parts.iter().try_for_each(|(size, variant)| launch.run_part(*size, variant));
            outcome.and(log.map_or(Ok(()), |log| resident.print(&log)))
        }))
    }
}

impl Resident {
    fn compile(&self, kernel: FunctionId, launch: Option<&LaunchFacts>) -> Result<Variant> {
        let request = PtxRequest { architecture: self.architecture, launch, addresses: Some(&self.addresses) };
        let mut ptx = self.program.compile_for_ptx(&[kernel], request)?;
        let entry = ptx.entries.remove(0);
        let most_dynamic =
            self.local_memory.saturating_sub(entry.static_shared_bytes.next_multiple_of(Entry::ALIGNMENT));
        Ok(Variant {
            function: Function::new(&self.context, &ptx.text, &entry.name, most_dynamic)?,
            entry,
            failures: ptx.failures,
        })
    }

    fn new_log(&self) -> Result<Allocation> {
        let log = Allocation::zeroed(&self.context, PrintLog::SIZE)?;
        log.upload(0, bytemuck::bytes_of(&PrintLog::HEADER)).map(|()| log)
    }

    fn print(&self, log: &Allocation) -> Result<()> {
        crate::print::flush(|offset, bytes| log.download(offset, bytes), &self.program.module, &self.addresses)
    }
}

struct Launch<'a> {
    resident: &'a Resident,
    kernel: FunctionId,
    range: NdRange,
    operands: &'a [Operand],
    log: u64,
}

impl Launch<'_> {
    /// Runs the groups of one size, in as many grids as CUDA's limits make of them.
    fn run_part(&self, size: [u32; 3], variant: &Variant) -> Result<()> {
        let (range, name) = (&self.range, &self.resident.program.module.functions[self.kernel].name);
        let stretches = |axis: usize| {
            let (whole, most) =
                (range.global[axis] / u64::from(range.local[axis]), Architecture::MAX_GRID_EXTENT[axis]);
            let groups = if size[axis] == range.local[axis] { 0..whole } else { whole..whole + 1 };
            groups
                .clone()
                .step_by(most as usize)
                .map(move |first| (first, (groups.end - first).min(most.into()) as u32))
        };
        let (shared_offsets, dynamic_shared_bytes) = self.lay_out_shared_memory(&variant.entry, name)?;
        for corner in stretches(2).flat_map(|z| stretches(1).flat_map(move |y| stretches(0).map(move |x| [x, y, z]))) {
            let mut copies = Vec::new();
            let argument =
                |&parameter| self.argument(parameter, corner.map(|(first, _)| first), &shared_offsets, &mut copies);
            let arguments = variant.entry.parameters.iter().map(argument).collect::<Result<_>>()?;
            let groups = corner.map(|(_, count)| count);
            let number =
                Grid { function: &variant.function, groups, group_size: size, dynamic_shared_bytes, arguments }
                    .run(name)?;
            if let Some(failure) = variant.failures.get((number as usize).wrapping_sub(1)) {
                return Err(failure.clone().into());
            }
        }
        Ok(())
    }

    /// Where each argument would start in dynamic shared memory, and the size of that.
    fn lay_out_shared_memory(&self, entry: &Entry, name: &str) -> Result<(Vec<u64>, u32)> {
        let mut end = entry.reserved_dynamic_bytes;
        let place = |operand: &Operand| {
            let &Operand::Local(size) = operand else { return 0 };
            let start = end.next_multiple_of(Entry::ALIGNMENT);
            end = start + size;
            start
        };
        let offsets = self.operands.iter().map(place).collect();
        let (needed, limit) =
            (entry.static_shared_bytes.next_multiple_of(Entry::ALIGNMENT) + end, self.resident.local_memory);
        if needed > limit {
            let message =
                format!("with padding, `{name}` needs {needed} bytes of local memory, and the limit is {limit}");
            return Err(ErrorKind::Limit.because(message));
        }
        Ok((offsets, end as u32))
    }

    fn argument(
        &self,
        parameter: Parameter,
        first_group: [u64; 3],
        shared_offsets: &[u64],
        copies: &mut Vec<Allocation>,
    ) -> Result<Option<Vec<u8>>> {
        let value = |index: usize| if let Operand::Value(bytes) = &self.operands[index] { &bytes[..] } else { &[] };
        let number = match parameter {
            // An empty structure still takes a byte.
            Parameter::Value(index) => return Ok(Some([value(index), &[0]].concat())),
            Parameter::CopyOfValue(index) => {
                let copy = copies.push_mut(Allocation::new(&self.resident.context, value(index).len())?);
                copy.upload(0, value(index)).map(|()| copy.address)?
            }
            Parameter::Buffer(index) => match &self.operands[index] {
                Operand::Memory { memory, offset, .. } => {
                    let memory: &dyn Any = &**memory;
                    memory.downcast_ref::<Allocation>().expect("this GPU allocated it").address + *offset as u64
                }
                _ => 0,
            },
            Parameter::SharedOffset(index) => shared_offsets[index],
            Parameter::Extra(Extra::Dimensions) => self.range.dimensions.into(),
            Parameter::Extra(Extra::GlobalOffset(axis)) => self.range.offset[usize::from(axis)],
            Parameter::Extra(Extra::GlobalSize(axis)) => self.range.global[usize::from(axis)],
            Parameter::Extra(Extra::GroupCount(axis)) => self.range.groups()[usize::from(axis)],
            Parameter::Extra(Extra::FirstGroup(axis)) => first_group[usize::from(axis)],
            Parameter::Extra(Extra::PrintLog) => self.log,
            Parameter::Extra(Extra::Failure) => return Ok(None),
        };
        Ok(Some(number.to_le_bytes().into()))
    }
}
