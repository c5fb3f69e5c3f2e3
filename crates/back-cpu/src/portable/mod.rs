//! From the vector IR to machine code for any CPU with 128-bit vectors, by way of Cranelift.
//!
//! Cranelift only selects instructions and allocates registers. The vector IR has shared and hoisted its values
//! already, and Cranelift's optimizer would undo the interleaving of a gang and merge loads that poll memory.

mod translate;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExternalName, Function, LibCall};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags};
use cranelift_codegen::{CodegenError, Context, FinalizedMachReloc, FinalizedRelocTarget, binemit::Reloc};
use lanewright_ir::Location;

use crate::vir::Program;
use crate::{Code, Error};

/// Beyond this many nodes, the better register allocator could take seconds.
const MOST_NODES_FOR_BACKTRACKING: usize = 20_000;

pub struct PortableCode {
    bytes: Vec<u8>,
    stack_bytes: usize,
    function: Function,
    /// What the source locations of `function` stand for.
    locations: Vec<Location>,
}

pub fn generate(mut program: Program, check: bool) -> Result<PortableCode, Error> {
    program.graph.prune();
    let isa = host(program.graph.nodes.len(), check).map_err(Error::Unsupported)?;
    // On x86-64 the code is entered as our own is, on any operating system.
    let convention = if cfg!(target_arch = "x86_64") { CallConv::SystemV } else { isa.default_call_conv() };
    let (function, locations) = translate::translate(&program, convention);
    let mut context = Context::for_function(function);
    let compiled = context.compile(&*isa, &mut ControlPlane::default()).map_err(|failure| match failure.inner {
        CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge => {
            Error::Limit("the kernel is too large for the portable back end".into())
        }
        error => Error::Internal(format!("Cranelift: {error:?}")),
    })?;
    let mut bytes = compiled.code_buffer().to_vec();
    compiled.buffer.relocs().iter().try_for_each(|relocation| link(&mut bytes, relocation))?;
    let stack_bytes = compiled.buffer.frame_layout().map_or(0, |layout| layout.frame_to_fp_offset as usize);
    Ok(PortableCode { bytes, stack_bytes, function: context.func, locations })
}

fn host(nodes: usize, check: bool) -> Result<OwnedTargetIsa, String> {
    let (mut flags, checks) = (settings::builder(), check.to_string());
    for (name, value) in [
        ("opt_level", "none"),
        ("regalloc_algorithm", if nodes <= MOST_NODES_FOR_BACKTRACKING { "backtracking" } else { "single_pass" }),
        ("enable_verifier", &checks),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    cranelift_native::builder()?.finish(Flags::new(flags)).map_err(|error| error.to_string())
}

/// The code calls one thing: a fused multiply-add in software, on an x86 CPU that has none.
fn link(bytes: &mut [u8], relocation: &FinalizedMachReloc) -> Result<(), Error> {
    extern "C" fn fma_single(a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }
    extern "C" fn fma_double(a: f64, b: f64, c: f64) -> f64 {
        a.mul_add(b, c)
    }
    use {ExternalName::LibCall as Library, FinalizedRelocTarget::ExternalName as Named};
    let callee = match (relocation.kind, &relocation.target) {
        (Reloc::Abs8, Named(Library(LibCall::FmaF32))) => fma_single as *const (),
        (Reloc::Abs8, Named(Library(LibCall::FmaF64))) => fma_double as *const (),
        _ => return Err(Error::Internal(format!("Cranelift's code needs {relocation:?}"))),
    };
    let address = (callee.expose_provenance() as u64).wrapping_add_signed(relocation.addend);
    bytes[relocation.offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
    Ok(())
}

impl Code for PortableCode {
    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn stack_bytes(&self) -> usize {
        self.stack_bytes
    }

    /// What Cranelift was given, in its own notation.
    fn lines(&self) -> Vec<(String, Location)> {
        let (function, mut lines) = (&self.function, Vec::new());
        for block in function.layout.blocks() {
            let params: Vec<String> = function.dfg.block_params(block).iter().map(ToString::to_string).collect();
            lines.push((format!("{block}({}):", params.join(", ")), Location::UNKNOWN));
            for instruction in function.layout.block_insts(block) {
                let location = self.locations.get(function.srcloc(instruction).bits() as usize);
                let text = format!("    {}", function.dfg.display_inst(instruction));
                lines.push((text, location.copied().unwrap_or(Location::UNKNOWN)));
            }
        }
        lines
    }
}
