//! Internal to Lanewright: the CPU back end.
//!
//! `vectorize` turns a kernel, which describes one work-item, into a program in the vector IR (`vir`), which runs a
//! tile of them. `x86` selects instructions, has `regalloc` give them registers, and encodes them; `portable` leaves
//! that to Cranelift. `launch` cuts a range of work-items into tiles and runs the code on them.

mod code;
mod executable;
mod frame;
mod graph;
mod isa;
mod launch;
mod overruns;
#[cfg(any(feature = "portable", target_arch = "aarch64"))]
mod portable;
mod regalloc;
mod vectorize;
mod vir;
mod x86;

use code::Code;
pub use executable::Executable;
pub use isa::Isa;
use lanewright_ir::{FunctionId, LaunchFacts, Location, Module};
pub use launch::{Arena, Launch, size_of_argument};
pub use overruns::Overrun;
pub use vectorize::{Object, Observation, Observations, Observed, OneLane, Parting, Pattern, Site, Spread};

/// Compiles a kernel that has been through the optimizer's CPU stage, for launches of which `facts` hold.
pub fn compile(module: &Module, kernel: FunctionId, facts: &LaunchFacts, isa: Isa) -> Result<Compiled, Error> {
    compile_with(module, kernel, facts, isa, Overrides::default())
}

pub fn compile_with(
    module: &Module,
    kernel: FunctionId,
    facts: &LaunchFacts,
    isa: Isa,
    overrides: Overrides,
) -> Result<Compiled, Error> {
    let (program, interface) =
        vectorize::vectorize(module, &module.functions[kernel], facts, isa.targets(), overrides)?;
    let check = cfg!(debug_assertions) || overrides.check_allocation;
    let code: Box<dyn Code> = match isa {
        Isa::Avx512 | Isa::Avx2 => Box::new(x86::generate(program, check, overrides.observes)?),
        #[cfg(any(feature = "portable", target_arch = "aarch64"))]
        Isa::Portable => Box::new(portable::generate(program, check)?),
        #[cfg(not(any(feature = "portable", target_arch = "aarch64")))]
        Isa::Portable => return Err(Error::Unsupported("this build lacks the feature `portable`".into())),
    };
    let files = Module { files: module.files.clone(), ..Module::default() };
    Ok(Compiled { code, interface, isa, files })
}

/// Takes choices away from the cost model, so that tests reach every layout, and asks for more than plain code.
/// A sound kernel's results never depend on these.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    /// At most this many lanes, and as many as possible.
    pub lanes: Option<u32>,
    /// At most this many vectors in a gang, and as many as possible.
    pub gang: Option<u32>,
    /// Runs the register allocation checker, or Cranelift's verifier, as debug builds always do.
    pub check_allocation: bool,
    /// Each access is tested first, and one that would leave its object becomes an [`Overrun`].
    pub checks_bounds: bool,
    /// Keeps what [`Compiled::observations`] and [`Compiled::spills`] give.
    pub observes: bool,
}

/// Machine code that is not yet in executable memory, and need not suit this machine.
pub struct Compiled {
    code: Box<dyn Code>,
    interface: vectorize::Interface,
    isa: Isa,
    /// Holds only the names of the source files.
    files: Module,
}

impl Compiled {
    /// The code as assembly, after a comment on how work-items map to lanes.
    pub fn listing(&self) -> String {
        let code = code::listing(&*self.code, |location| self.files.describe(location));
        format!("# {}\n{code}", self.interface.summary)
    }

    /// How work-items map to lanes, in words.
    pub fn summary(&self) -> &str {
        &self.interface.summary
    }

    /// Each label and instruction, with where it came from.
    pub fn lines(&self) -> Vec<(String, Location)> {
        self.code.lines()
    }

    pub fn observations(&self) -> &Observations {
        &self.interface.observations
    }

    /// One for each move of a register to or from memory that the kernel does not ask for, on a path that is not rare.
    pub fn spills(&self) -> &[Location] {
        self.code.spills()
    }

    pub fn load(self) -> Result<Executable, Error> {
        if !self.isa.is_supported() {
            return Err(Error::Unsupported(format!("this CPU cannot run {} code", self.isa.name())));
        }
        Executable::new(&*self.code, self.interface)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Limit(String),
    /// Our bug.
    #[error("{0}")]
    Internal(String),
    #[error("out of memory: {0}")]
    Memory(#[from] std::io::Error),
}
