use lanewright_compiler::{Export, Isa};
use lanewright_front_rust::Define;
use lanewright_ir::LaunchFacts;
use lanewright_runtime::Settings;

use crate::{Error, launch};

/// What a kernel can be compiled to, with `NAME::code(target)`.
///
/// ```
/// use lanewright::{Target, kernel};
///
/// #[kernel]
/// fn halve(i: usize, x: &mut [f32]) {
///     x[i] *= 0.5;
/// }
///
/// assert!(halve::code(Target::Avx2)?.text().unwrap().contains("vmulps"));
/// # Ok::<(), lanewright::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Lanewright's IR, after the passes that all targets share. The `lanewright` command reads it as a `.lir` file.
    Ir,
    /// Assembly, for groups of 64 work-items in a row, and buffers that are apart and below 2 GiB.
    Avx512,
    /// As for `Avx512`.
    Avx2,
    /// PTX, for every NVIDIA GPU that Lanewright supports.
    Ptx,
    /// A SPIR-V module for OpenCL, with 64-bit pointers.
    SpirV,
    /// OpenCL C.
    OpenClC,
}

impl Target {
    /// Every target.
    pub const ALL: &[Target] = &[Target::Ir, Target::Avx512, Target::Avx2, Target::Ptx, Target::SpirV, Target::OpenClC];
}

/// A kernel's code for a [`Target`].
///
/// Its parameters are the kernel's, taken apart: first the extent of an implicit launch, then a number for each field of
/// a structure, and a pointer and a length for each slice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code(Vec<u8>);

impl Code {
    /// What a file of it would hold.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The text, unless the target's code is binary.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.0).ok().filter(|text| !text.contains('\0'))
    }
}

/// What a kernel's `code` calls.
pub fn code(define: Define, target: Target) -> Result<Code, Error> {
    let (entry, tuning) = (launch::entry(define)?, Settings::from_environment().map_err(Error)?.tuning);
    let program = launch::build(&entry, &entry.general_variant(), &tuning)?;
    let (kernel, ..) = program.module.kernels().next().expect("an entry has a kernel");
    let assembly = |isa| {
        let general = LaunchFacts::general([64, 1, 1]);
        let facts = LaunchFacts {
            zero_offset: true,
            small_range: true,
            small_buffers: true,
            disjoint_buffers: true,
            ..general
        };
        program.compile_for_cpu(kernel, &facts, isa).map(|code| code.listing().into_bytes())
    };
    let export = Export { kernels: &[kernel], settings: Default::default(), launch: None, takes_offsets: false };
    let bytes = match target {
        Target::Ir => Ok(program.module.to_string().into_bytes()),
        Target::Avx512 => assembly(Isa::Avx512),
        Target::Avx2 => assembly(Isa::Avx2),
        Target::Ptx => program.compile_for_ptx(&[kernel], Default::default()).map(|code| code.text.into_bytes()),
        Target::SpirV => program.compile_to_spirv(export).map(|code| code.bytes),
        Target::OpenClC => program.compile_to_opencl_c(export).map(|code| code.bytes),
    };
    bytes.map(Code).map_err(Error::of_compiler)
}
