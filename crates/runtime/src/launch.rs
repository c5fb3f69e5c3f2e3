//! Turns a kernel, a shape and arguments into a command, for generated code or for the interpreter.

#![expect(unsafe_code, reason = "generated code is entered here")]

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use lanewright_back_cpu::{Arena, Launch};
use lanewright_compiler::Isa;
use lanewright_interp::Region;
use lanewright_ir::{self as ir, LaunchFacts, NdRange, ParamKind};
use smallvec::SmallVec;

use crate::schedule::{Pace, Tasks};
use crate::variants::Variant;
use crate::{Argument, Buffer, Command, CpuPath, Kernel, Result, Shape};

impl Kernel {
    /// Checks a launch and makes its machine code, unless a like launch has. Nothing runs until it is enqueued.
    ///
    /// # Safety
    /// Generated code checks no access. The kernel must stay within its buffers and variables, and while it runs,
    /// the host must not write those buffers, nor read one that the kernel writes.
    pub unsafe fn launch(&self, shape: &Shape, arguments: &[Argument]) -> Result<Command> {
        self.check_arguments(arguments)?;
        let range = self.range(shape)?;
        let bound = Bound::new(self, arguments)?;
        match self.device().path() {
            CpuPath::Native(isa) => Ok(Command::tasks(NativeLaunch::new(bound, &range, isa)?)),
            CpuPath::Interpreter => Ok(Command::host(move || bound.interpret(&range))),
        }
    }
}

/// A kernel's arguments as its code takes them, and the memory that must outlive the launch.
struct Bound {
    kernel: Kernel,
    arguments: SmallVec<[ir::Argument; 8]>,
    /// Each with the index of its parameter.
    buffers: SmallVec<[(usize, Buffer); 8]>,
}

impl Bound {
    fn new(kernel: &Kernel, arguments: &[Argument]) -> Result<Bound> {
        let mut bound = Bound { kernel: kernel.clone(), arguments: SmallVec::new(), buffers: SmallVec::new() };
        for (argument, param) in arguments.iter().zip(kernel.params()) {
            let lowered = match argument {
                Argument::Value(bytes) if param.kind == ParamKind::Scalar => ir::Argument::scalar(bytes),
                Argument::Value(bytes) => bound.keep(Buffer::from_bytes(bytes)?),
                Argument::Buffer(Some(buffer)) => bound.keep(buffer.clone()),
                Argument::Buffer(None) => ir::Argument::Memory { address: 0, size: 0 },
                Argument::Local(size) => ir::Argument::Local(*size),
            };
            bound.arguments.push(lowered);
        }
        Ok(bound)
    }

    fn keep(&mut self, buffer: Buffer) -> ir::Argument {
        let memory = ir::Argument::Memory { address: buffer.address(), size: buffer.size() as u64 };
        self.buffers.push((self.arguments.len(), buffer));
        memory
    }

    fn interpret(&self, range: &NdRange) -> Result<()> {
        let (kernel, program) = (&self.kernel, &*self.kernel.program.0);
        let module = &program.compiled.module;
        let arguments = self.buffers.iter().map(|(index, buffer)| (&kernel.params()[*index].name, buffer));
        let variables = module.globals.values().map(|variable| &variable.name).zip(&program.variables);
        let regions: Vec<Region> = arguments
            .chain(variables.filter(|(_, buffer)| buffer.size() > 0))
            .map(|(name, buffer)| Region { name, address: buffer.address(), bytes: buffer.as_atomics() })
            .collect();
        Ok(lanewright_interp::run(module, kernel.id(), range, &self.arguments, &program.variable_addresses, &regions)?)
    }
}

struct NativeLaunch {
    launch: Launch,
    variant: Arc<Variant>,
    _memory: Bound,
}

impl NativeLaunch {
    fn new(bound: Bound, range: &NdRange, isa: Isa) -> Result<NativeLaunch> {
        let (kernel, program) = (&bound.kernel, &*bound.kernel.program.0);
        let compile = |facts: &LaunchFacts| Ok(program.compiled.compile_for_cpu(kernel.id(), facts, isa)?.load()?);
        let facts = LaunchFacts::of(range, &bound.arguments);
        let facts = facts.specializing(kernel.params(), |index| Some(bound.arguments[index]));
        let variant = kernel.state().variants.get(facts, compile)?;
        let (executable, threads) = (variant.executable.clone(), program.device.threads());
        let launch = Launch::new(executable, range, &bound.arguments, &program.variable_addresses, threads)?;
        Ok(NativeLaunch { launch, variant, _memory: bound })
    }
}

impl Tasks for NativeLaunch {
    fn count(&self) -> u64 {
        self.launch.tasks()
    }

    fn pace(&self) -> &Pace {
        &self.variant.pace
    }

    fn run(&self, tasks: Range<u64>) -> Result<()> {
        thread_local! {
            static ARENA: RefCell<Arena> = RefCell::default();
        }
        // SAFETY: the code was compiled for facts that hold for these arguments, `_memory` keeps the buffers and
        // the program's variables alive, and the caller of `Kernel::launch` answers for what the kernel touches.
        let run = |arena: &mut Arena| unsafe { self.launch.run(tasks.clone(), arena) };
        // A host may launch from an exit handler, when this thread's arena is gone already.
        Ok(ARENA.try_with(|arena| run(&mut arena.borrow_mut())).unwrap_or_else(|_| run(&mut Arena::default()))?)
    }
}
