//! Turns a kernel, a shape and arguments into a command, for generated code or for the interpreter.

#![expect(unsafe_code, reason = "generated code is entered here")]

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use lanewright_back_cpu::{Arena, Launch};
use lanewright_compiler::{Check, Isa};
use lanewright_ir::{self as ir, LaunchFacts, NdRange, ParamKind};
use smallvec::SmallVec;

use crate::journal::Activity;
use crate::print::PrintLog;
use crate::schedule::{Pace, Tasks};
use crate::variants::Variant;
use crate::{Argument, Buffer, Command, CpuPath, ErrorKind, Kernel, Result, Shape, SharedMemory, faults};

impl Kernel {
    /// Checks a launch and makes its machine code, unless a like launch has. Nothing runs until it is enqueued.
    ///
    /// # Safety
    /// Unless checks are on, generated code checks no access. The kernel must stay within its buffers and variables,
    /// and while it runs, the host must not write those buffers, nor read one that the kernel writes.
    pub unsafe fn launch(&self, shape: &Shape, arguments: &[Argument]) -> Result<Command> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.launch_sharing(shape, arguments, None) }
    }

    /// Like [`Self::launch`]. With `shared`, the kernel may also follow pointers that the host has left in memory.
    ///
    /// # Safety
    /// As for [`Self::launch`], where whatever those pointers reach counts as a buffer and must outlive the command.
    pub unsafe fn launch_sharing(
        &self,
        shape: &Shape,
        arguments: &[Argument],
        shared: Option<&SharedMemory>,
    ) -> Result<Command> {
        self.check_arguments(arguments)?;
        let range = self.range(shape)?;
        let command = self.command(range, arguments, shared)?;
        let Some(journal) = self.device().journal.clone() else { return Ok(command) };
        let name = self.name().to_owned();
        Ok(command.observed(move |outcome, length| {
            let is_faulty = outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::CheckFailed);
            journal.note(if is_faulty { Activity::Fault } else { Activity::Launch }, length, &name);
        }))
    }

    fn command(&self, range: NdRange, arguments: &[Argument], shared: Option<&SharedMemory>) -> Result<Command> {
        let check = self.device().tuning().check;
        if check.is_some() {
            self.refuse_unchecked(arguments)?;
        }
        if let (Some(accelerator), Some(code)) = (&self.device().accelerator, &self.program.0.code) {
            return self.launch_on(accelerator, &**code, &range, arguments);
        }
        let bound = Bound::new(self, arguments)?;
        // Checked machine code knows only the arguments' bounds, and not those of shared memory.
        let needs_interpreter = check.is_some_and(|check| check == Check::All || shared.is_some());
        match self.device().path() {
            CpuPath::Native(isa) if !needs_interpreter => {
                let mut facts = bound.facts(&range, arguments);
                // A pointer that is found in memory may lead into any argument.
                facts.disjoint_buffers &= !(shared.is_some() && self.usage().follows_pointers);
                Ok(Command::tasks(NativeLaunch::new(bound, facts, &range, isa)?))
            }
            _ => {
                let shared = shared.map(SharedMemory::allocations);
                Ok(Command::host(move || bound.interpret(&range, shared.as_deref())))
            }
        }
    }

    /// To run such a launch would let a user believe that it was checked.
    fn refuse_unchecked(&self, arguments: &[Argument]) -> Result<()> {
        let reason = match arguments.iter().position(|argument| matches!(argument, Argument::Address(_))) {
            _ if self.device().accelerator.is_some() => {
                format!("only the CPU has checks, and not {}", self.device().name())
            }
            Some(index) => format!("the bounds of `{}` are not known", self.params()[index].name),
            None => return Ok(()),
        };
        Err(ErrorKind::Setting.because(format!("LANEWRIGHT_CHECK cannot check `{}`: {reason}", self.name())))
    }
}

/// A kernel's arguments as its code takes them, and the memory that must outlive the launch.
pub(crate) struct Bound {
    pub kernel: Kernel,
    pub arguments: SmallVec<[ir::Argument; 8]>,
    /// Each with the index of its parameter.
    pub buffers: SmallVec<[(usize, Buffer); 8]>,
    pub log: Option<PrintLog>,
}

impl Bound {
    fn new(kernel: &Kernel, arguments: &[Argument]) -> Result<Bound> {
        let log = kernel.usage().prints.then(PrintLog::new).transpose()?;
        let mut bound = Bound { kernel: kernel.clone(), arguments: SmallVec::new(), buffers: SmallVec::new(), log };
        for (argument, param) in arguments.iter().zip(kernel.params()) {
            let lowered = match argument {
                Argument::Value(bytes) if param.kind == ParamKind::Scalar => ir::Argument::scalar(bytes),
                Argument::Value(bytes) => bound.keep(Buffer::from_bytes(bytes)?),
                Argument::Buffer(Some(buffer)) => bound.keep(buffer.clone()),
                Argument::Buffer(None) => ir::Argument::Memory { address: 0, size: 0 },
                Argument::Address(address) => ir::Argument::Memory { address: *address, size: 0 },
                Argument::Local(size) => ir::Argument::Local(*size),
                Argument::Sampler(bits) => ir::Argument::Scalar((*bits).into()),
                Argument::Image(image) => {
                    bound.keep(image.descriptor.clone());
                    bound.keep(image.texels.clone());
                    ir::Argument::Scalar(image.handle())
                }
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

    fn facts(&self, range: &NdRange, arguments: &[Argument]) -> LaunchFacts {
        let mut facts = LaunchFacts::of(range, &self.arguments);
        for argument in arguments {
            match argument {
                Argument::Address(_) => (facts.small_buffers, facts.disjoint_buffers) = (false, false),
                Argument::Image(image) => {
                    let holds_texels = |other: &Argument| matches!(other, Argument::Buffer(Some(buffer)) if buffer.overlaps(&image.texels));
                    facts.disjoint_buffers &= !arguments.iter().any(holds_texels);
                }
                Argument::Value(_) | Argument::Buffer(_) | Argument::Local(_) | Argument::Sampler(_) => {}
            }
        }
        facts.specializing(self.kernel.params(), |index| Some(self.arguments[index]))
    }

    /// Those of the program, with this launch's own log in the place of its variable.
    pub fn variable_addresses(&self) -> Cow<'_, [u64]> {
        let program = &*self.kernel.program.0;
        let mut addresses = Cow::from(&program.variable_addresses);
        if let (Some(log), Some(index)) = (&self.log, program.print_log) {
            addresses.to_mut()[index] = log.0.address();
        }
        addresses
    }

    /// Takes the buffers back from any accelerator that has used them since the launch was prepared.
    pub fn claim(&self) -> Result<()> {
        self.buffers.iter().try_for_each(|(_, buffer)| buffer.claim_for_kernel())
    }

    pub fn print(&self) {
        self.log.iter().for_each(|log| log.flush(&self.kernel.program));
    }
}

struct NativeLaunch {
    /// One for each size that the groups have. The tasks of each follow those of the one before.
    parts: SmallVec<[(Launch, Arc<Variant>); 1]>,
    bound: Bound,
    range: NdRange,
    is_indivisible: bool,
}

impl NativeLaunch {
    fn new(bound: Bound, facts: LaunchFacts, range: &NdRange, isa: Isa) -> Result<NativeLaunch> {
        let (kernel, program) = (&bound.kernel, &*bound.kernel.program.0);
        let compile = |facts: &LaunchFacts| {
            let began = Instant::now();
            let executable = program.compiled.compile_for_cpu(kernel.id(), facts, isa)?.load()?;
            if let Some(journal) = &program.device.journal {
                journal.note(Activity::Compile, began.elapsed(), kernel.name());
                journal.name_code(executable.addresses(), kernel.name());
            }
            Ok(executable.flushing_subnormals(program.compiled.flushes_subnormals()))
        };
        let (addresses, threads) = (bound.variable_addresses(), program.device.threads());
        // Such code runs a group at a time, so another number of groups is not worth another compilation.
        let shares_memory = kernel.usage().local_bytes > 0
            || bound.arguments.iter().any(|argument| matches!(argument, ir::Argument::Local(_)));
        let part = |facts: LaunchFacts| {
            let facts = if shares_memory { facts.for_any_global_size() } else { facts };
            let variant = kernel.state().variants.get(facts, compile)?;
            Ok((Launch::new(variant.executable.clone(), range, &bound.arguments, &addresses, threads)?, variant))
        };
        let parts: SmallVec<[_; 1]> = facts.parts(range).map(part).collect::<Result<_>>()?;
        let is_indivisible = parts.iter().any(|(launch, _)| launch.is_indivisible());
        Ok(NativeLaunch { parts, bound, range: *range, is_indivisible })
    }
}

impl Tasks for NativeLaunch {
    fn count(&self) -> u64 {
        if self.is_indivisible { 1 } else { self.parts.iter().map(|(launch, _)| launch.tasks()).sum() }
    }

    fn begin(&self) -> Result<()> {
        self.bound.claim()
    }

    fn pace(&self) -> &Pace {
        &self.parts[0].1.pace
    }

    fn run(&self, tasks: Range<u64>) -> Result<()> {
        thread_local! {
            static ARENA: RefCell<Arena> = RefCell::default();
        }
        let tasks = if self.is_indivisible { 0..u64::MAX } else { tasks };
        let run = |arena: &mut Arena| {
            let mut first = 0;
            self.parts.iter().try_for_each(|(launch, _)| {
                let [start, end] = [tasks.start, tasks.end].map(|task| task.saturating_sub(first).min(launch.tasks()));
                first += launch.tasks();
                // SAFETY: the code was compiled for facts that hold for these arguments, `bound` keeps the buffers and
                // the program's variables alive, and the caller of `Kernel::launch` answers for what the kernel touches.
                if start < end { unsafe { launch.run(start..end, arena) } } else { Ok(()) }
            })
        };
        // A host may launch from an exit handler, when this thread's arena is gone already.
        Ok(ARENA.try_with(|arena| run(&mut arena.borrow_mut())).unwrap_or_else(|_| run(&mut Arena::default()))?)
    }

    fn conclude(self: Box<Self>, outcome: Result<()>) -> Result<()> {
        let Bound { kernel, arguments, .. } = &self.bound;
        self.bound.print();
        let overruns = self.parts.iter().flat_map(|(launch, _)| launch.overruns());
        faults::report(
            kernel,
            faults::of_overruns(overruns, kernel.params(), arguments, &self.range),
            &self.range,
            outcome,
        )
    }
}
