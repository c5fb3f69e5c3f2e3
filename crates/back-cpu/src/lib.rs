//! Internal to Lanewright: the CPU back end.
//!
//! `vectorize` turns a kernel, which describes one work-item, into a program in the vector IR (`vir`), which runs a
//! tile of them. `x86` selects instructions, has `regalloc` give them registers, and encodes them. `launch` cuts a
//! range of work-items into tiles and runs the code on them.

mod executable;
mod frame;
mod graph;
mod launch;
mod regalloc;
mod vectorize;
mod vir;
mod x86;

pub use executable::Executable;
use lanewright_ir::{FunctionId, LaunchFacts, Module};
pub use launch::{Arena, Launch};
pub use x86::Isa;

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
    let code = x86::generate(program, cfg!(debug_assertions) || overrides.check_allocation)?;
    let files = Module { files: module.files.clone(), ..Module::default() };
    Ok(Compiled { code, interface, isa, files })
}

/// Takes choices away from the cost model, so that tests reach every layout. Results never depend on these.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    /// At most this many lanes, and as many as possible.
    pub lanes: Option<u32>,
    /// At most this many vectors in a gang, and as many as possible.
    pub gang: Option<u32>,
    /// Runs the register allocation checker, as debug builds always do.
    pub check_allocation: bool,
}

/// Machine code that is not yet in executable memory, and need not suit this machine.
pub struct Compiled {
    code: x86::Code,
    interface: vectorize::Interface,
    isa: Isa,
    /// Holds only the names of the source files.
    files: Module,
}

impl Compiled {
    /// The code as assembly, after a comment on how work-items map to lanes.
    pub fn listing(&self) -> String {
        format!("# {}\n{}", self.interface.summary, self.code.listing(|location| self.files.describe(location)))
    }

    pub fn load(self) -> Result<Executable, Error> {
        if !self.isa.is_supported() {
            return Err(Error::Unsupported(format!("this CPU cannot run {} code", self.isa.name())));
        }
        Executable::new(&self.code, self.interface)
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
