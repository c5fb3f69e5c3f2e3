//! Runs a kernel on fresh memory.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lanewright_back_cpu::{Arena, Executable, Launch};
use lanewright_back_ptx::Ptx;
use lanewright_interp::{Region, initialize_variable};
use lanewright_ir::{Argument, FunctionId, Module, NdRange};

use crate::case::{Case, Input};
use crate::fault::Fault;
use crate::guarded::{Edge, Guarded};

/// What each parameter's buffer holds after a launch. It is empty for a parameter with no buffer of its own.
pub type Results = Vec<Vec<u8>>;

pub struct Execution<'a> {
    module: &'a Module,
    range: &'a NdRange,
    pub arguments: Vec<Argument>,
    buffers: Vec<Guarded>,
    variables: Vec<Guarded>,
    variable_addresses: Vec<u64>,
}

impl<'a> Execution<'a> {
    pub fn new(module: &'a Module, case: &'a Case, edge: Edge) -> Result<Execution<'a>, Fault> {
        let allocate = |contents: Vec<u8>| Guarded::new(&contents, edge).map_err(|error| Fault::error("mmap", error));
        let contents = |(parameter, input): (usize, &Input)| match *input {
            Input::Buffer(fill, bytes) => fill.contents(parameter, bytes),
            _ => Vec::new(),
        };
        let buffers: Vec<_> = case.inputs.iter().enumerate().map(contents).map(allocate).collect::<Result<_, _>>()?;
        let memory =
            |buffer: &Guarded| Argument::Memory { address: buffer.address(), size: buffer.bytes().len() as u64 };
        let argument = |(input, buffer): (&Input, &Guarded)| match *input {
            Input::Buffer(..) => memory(buffer),
            Input::Same(parameter) => memory(&buffers[parameter]),
            Input::Local(bytes) => Argument::Local(bytes as u64),
            Input::Int(value) => Argument::Scalar(value.into()),
        };
        let arguments = case.inputs.iter().zip(&buffers).map(argument).collect();

        let zeros = || module.globals.values().map(|variable| vec![0; variable.layout.size as usize]);
        let variables: Vec<_> = zeros().map(allocate).collect::<Result<_, _>>()?;
        let variable_addresses: Vec<_> = variables.iter().map(Guarded::address).collect();
        for ((variable, buffer), mut bytes) in module.globals.values().zip(&variables).zip(zeros()) {
            initialize_variable(variable, &variable_addresses, &mut bytes);
            buffer.bytes().iter().zip(bytes).for_each(|(cell, byte)| cell.store(byte, Relaxed));
        }
        Ok(Execution { module, range: &case.range, arguments, buffers, variables, variable_addresses })
    }

    pub fn interpret(self, kernel: FunctionId) -> Result<Results, Fault> {
        let region = |buffer| Region { name: "buffer", address: Guarded::address(buffer), bytes: buffer.bytes() };
        let regions: Vec<_> = self.buffers.iter().chain(&self.variables).map(region).collect();
        lanewright_interp::run(self.module, kernel, self.range, &self.arguments, &self.variable_addresses, &regions)
            .map_err(|failure| Fault::new("the interpreter stopped", failure))?;
        self.results()
    }

    pub fn simulate(self, ptx: &Ptx) -> Result<Results, Fault> {
        let region = |buffer| Region { name: "buffer", address: Guarded::address(buffer), bytes: buffer.bytes() };
        crate::ptx::simulate(ptx, self.range, &self.arguments, &Vec::from_iter(self.buffers.iter().map(region)))
            .map_err(|error| Fault::new("the simulated GPU stopped", format!("{error:#}")))?;
        self.results()
    }

    /// A wrong access may end the process, which is why this runs in a worker.
    #[allow(unsafe_code)]
    pub fn launch(self, executable: Executable) -> Result<Results, Fault> {
        let launch = Launch::new(Arc::new(executable), self.range, &self.arguments, &self.variable_addresses, 1)
            .map_err(|error| Fault::error("launch", error))?;
        // SAFETY: the caller compiled for facts that hold of these arguments, whose memory `self` keeps alive. The
        // interpreter has run this launch, and found every access within bounds.
        unsafe { launch.run(0..launch.tasks(), &mut Arena::default()) }
            .map_err(|failure| Fault::error("launch", failure))?;
        match launch.overruns().first() {
            Some(overrun) => Err(Fault::new("a false alarm", format!("{overrun:?}"))),
            None => self.results(),
        }
    }

    fn results(&self) -> Result<Results, Fault> {
        match self.buffers.iter().position(Guarded::was_overrun) {
            Some(parameter) => Err(Fault::new("a write outside a buffer", format!("near argument {parameter}"))),
            None => Ok(self.buffers.iter().map(Guarded::contents).collect()),
        }
    }
}
