//! A program's kernels, as PTX.

use lanewright_back_ptx::{Architecture, Options, Ptx};
use lanewright_ir::{FunctionId, LaunchFacts, TargetKind};
use lanewright_opt::Target;

use crate::{Error, Program, run_stage};

/// What code for NVIDIA's GPUs is made for.
#[derive(Clone, Copy, Debug, Default)]
pub struct PtxRequest<'a> {
    pub architecture: Architecture,
    /// With none, any launch that CUDA can describe.
    pub launch: Option<&'a LaunchFacts>,
    /// Where the program's variables lie on the device. With none, the text defines them.
    pub addresses: Option<&'a [u64]>,
}

impl Program {
    /// One module, with an entry for each of these kernels.
    pub fn compile_for_ptx(&self, kernels: &[FunctionId], request: PtxRequest) -> Result<Ptx, Error> {
        let PtxRequest { architecture, launch, addresses } = request;
        let stages = || {
            let module = self.lowered(kernels, Target::new(TargetKind::Ptx), launch)?;
            let ptx = lanewright_back_ptx::compile(
                &module,
                Options { architecture, launch, addresses, is_exact: self.config.pins_floats() },
            )?;
            for entry in &ptx.entries {
                self.dump(format_args!("{}.ptx", entry.name), || ptx.text.clone())?;
            }
            Ok(ptx)
        };
        run_stage(|| format!("the compilation for {architecture}"), stages)?
    }
}
