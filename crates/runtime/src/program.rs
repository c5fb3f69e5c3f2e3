//! A built program: its IR, its variables and its kernels.

use std::sync::{Arc, Mutex, OnceLock};

use lanewright_compiler::{Options, Source, Tuning, Usage};
use lanewright_ir::{AddressSpace, Diagnostics, FunctionId, GlobalData, Module, PRINT_LOG};

use crate::accelerator::Code;
use crate::journal::Activity;
use crate::variants::Variants;
use crate::{Buffer, Device, ErrorKind, Kernel, Result, lock};

/// Clones share everything.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Built>);

pub(crate) struct Built {
    pub device: Device,
    pub compiled: Arc<lanewright_compiler::Program>,
    /// Present if the device is an accelerator, which then keeps the variables itself.
    pub code: Option<Box<dyn Code>>,
    /// One for each of the module's variables. A local variable's is empty.
    pub variables: Vec<Buffer>,
    pub variable_addresses: Vec<u64>,
    /// The index of the variable that stands for a launch's log.
    pub print_log: Option<usize>,
    pub kernels: Vec<KernelState>,
    /// The same program on other devices.
    twins: Mutex<Vec<Program>>,
}

/// What all handles to one kernel share.
pub(crate) struct KernelState {
    pub id: FunctionId,
    pub usage: OnceLock<Usage>,
    pub variants: Variants,
}

impl Program {
    /// Runs the front end and the common stage. `file_name` appears in messages, and picks the language.
    pub fn build<'a>(
        device: &Device,
        file_name: &str,
        source: impl Into<Source<'a>>,
        options: &Options,
    ) -> Result<Program> {
        Program::build_tuned(device, device.tuning(), file_name, source, options)
    }

    /// Like [`Self::build`], with other choices than the device's.
    pub fn build_tuned<'a>(
        device: &Device,
        tuning: &Tuning,
        file_name: &str,
        source: impl Into<Source<'a>>,
        options: &Options,
    ) -> Result<Program> {
        // A build fills tables that the whole process shares.
        let _delay = crate::delay_forks();
        Program::load(device, Arc::new(lanewright_compiler::Program::build(file_name, source, options, tuning)?))
    }

    /// Gives compiled code its own variables, with their initial values.
    pub fn load(device: &Device, compiled: Arc<lanewright_compiler::Program>) -> Result<Program> {
        let module = &compiled.module;
        let code = device.accelerator.as_ref().map(|accelerator| accelerator.load(&compiled)).transpose()?;
        let variables: Vec<Buffer> =
            module.globals.values().filter(|_| code.is_none()).map(allocate).collect::<Result<_>>()?;
        let variable_addresses: Vec<u64> = variables.iter().map(Buffer::address).collect();
        for (variable, buffer) in module.globals.values().zip(&variables) {
            let bytes = initial_bytes(variable, &variable_addresses);
            buffer.part(0, bytes.len())?.write(&bytes);
        }
        let state = |(id, _, _)| KernelState { id, usage: OnceLock::new(), variants: Variants::default() };
        let kernels = module.kernels().map(state).collect();
        let print_log = module.globals.values().position(|variable| variable.name == PRINT_LOG);
        if let Some(journal) = &device.journal {
            let names: Vec<&str> = module.kernels().map(|(_, function, _)| function.name.as_str()).collect();
            journal.note(Activity::Build, compiled.build_time, &names.join(","));
        }
        let (device, twins) = (device.clone(), Mutex::default());
        Ok(Program(Arc::new(Built {
            device,
            compiled,
            code,
            variables,
            variable_addresses,
            print_log,
            kernels,
            twins,
        })))
    }

    pub(crate) fn on(&self, device: &Device) -> Result<Program> {
        if self.device().is(device) {
            return Ok(self.clone());
        }
        let mut twins = lock(&self.0.twins);
        if let Some(twin) = twins.iter().find(|twin| twin.device().is(device)) {
            return Ok(twin.clone());
        }
        Ok(twins.push_mut(Program::load(device, self.0.compiled.clone())?).clone())
    }

    /// Reads an OpenCL build-options string.
    pub fn parse_options(text: &str) -> Result<Options> {
        Program::check_options(
            Options::parse(text).map_err(|error| ErrorKind::BuildOptions.because(error.to_string()))?,
        )
    }

    /// Refuses options that name a pass or a mode that the optimizer does not have.
    pub fn check_options(options: Options) -> Result<Options> {
        match lanewright_compiler::tune(&Tuning::default(), &options) {
            Ok(_) => Ok(options),
            Err(error) => Err(ErrorKind::BuildOptions.because(error.to_string().trim_start_matches("error: "))),
        }
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn compiled(&self) -> &lanewright_compiler::Program {
        &self.0.compiled
    }

    pub fn module(&self) -> &Module {
        &self.0.compiled.module
    }

    pub fn warnings(&self) -> &Diagnostics {
        &self.0.compiled.warnings
    }

    /// The bytes that the program's variables take in global memory.
    pub fn global_bytes(&self) -> u64 {
        let is_counted = |variable: &&GlobalData| variable.space == AddressSpace::Global && variable.name != PRINT_LOG;
        self.module().globals.values().filter(is_counted).map(|variable| variable.layout.size).sum()
    }

    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel> {
        (0..self.0.kernels.len()).map(|index| Kernel { program: self.clone(), index })
    }

    pub fn kernel_names(&self) -> Vec<&str> {
        self.module().kernels().map(|(_, function, _)| function.name.as_str()).collect()
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.kernels().find(|kernel| kernel.name() == name).ok_or_else(|| {
            let others = match self.kernel_names().as_slice() {
                [] => "the program has no kernels".to_owned(),
                names => format!("the program has: {}", names.join(", ")),
            };
            ErrorKind::UnknownKernel.because(format!("there is no kernel named `{name}`; {others}"))
        })
    }
}

fn allocate(variable: &GlobalData) -> Result<Buffer> {
    if variable.space == AddressSpace::Local {
        return Buffer::zeroed(0);
    }
    Buffer::aligned(variable.layout.size as usize, variable.layout.align as usize)
}

/// Only as far as the initial contents reach, so that a large zeroed variable touches no pages.
pub(crate) fn initial_bytes(variable: &GlobalData, addresses: &[u64]) -> Vec<u8> {
    if variable.space == AddressSpace::Local {
        return Vec::new();
    }
    let pointer_ends = variable.relocations.iter().map(|relocation| relocation.offset as usize + size_of::<u64>());
    let mut bytes = vec![0; pointer_ends.fold(variable.contents.len(), usize::max)];
    lanewright_interp::initialize_variable(variable, addresses, &mut bytes);
    bytes
}
