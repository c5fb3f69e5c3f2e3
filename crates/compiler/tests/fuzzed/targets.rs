//! What each target of `cargo fuzz` does with its bytes. They go as far towards machine code as they can.

use lanewright_compiler::{Binary, Error, Isa, Options, Program, Source, Tuning, specialization_constants};
use lanewright_ir::LaunchFacts;

/// The magic number and the version of a program binary. Its checksum follows.
const BINARY_HEADER: &[u8] = b"\x89LWR\r\n\x1a\n\x01\0\0\0";

pub type Outcome = Result<(), Error>;

pub fn opencl_c(bytes: &[u8]) -> Outcome {
    let options = Options::parse(if bytes.len().is_multiple_of(2) { "-cl-std=CL3.0" } else { "" });
    build("fuzzed.cl", Source::Text(&String::from_utf8_lossy(bytes)), &options.expect("the option exists"))
}

pub fn ir_text(bytes: &[u8]) -> Outcome {
    build("fuzzed.lir", Source::Text(&String::from_utf8_lossy(bytes)), &Options::default())
}

pub fn spirv(bytes: &[u8]) -> Outcome {
    specialization_constants("fuzzed.spv", bytes)?;
    build("fuzzed.spv", Source::SpirV { bytes, specializations: &[(0, 1), (1, u64::MAX)] }, &Options::default())
}

pub fn binary(bytes: &[u8]) -> Outcome {
    let tuning = Tuning::default();
    let binary = match Binary::from_bytes(bytes, &tuning) {
        Err(Error::Input(_)) => Binary::from_bytes(&sealed(bytes), &tuning),
        outcome => outcome,
    };
    match binary? {
        Binary::Executable(program) => compile(&program),
        Binary::Object(object) | Binary::Library(object) => {
            compile(&lanewright_compiler::Object::link(&[&object])?.into_program(&tuning)?)
        }
    }
}

/// Mends a binary's checksum, which no mutation would get past. Other bytes become the text of an executable.
fn sealed(bytes: &[u8]) -> Vec<u8> {
    let body = match bytes.strip_prefix(BINARY_HEADER).and_then(|rest| rest.get(size_of::<u32>()..)) {
        Some(body) => body.to_vec(),
        None => [b"executable \n", bytes].concat(),
    };
    [BINARY_HEADER, &crc32fast::hash(&body).to_le_bytes(), &body].concat()
}

fn build(name: &str, source: Source, options: &Options) -> Outcome {
    let program = Program::build(name, source, options, &Tuning::default())?;
    let _ = program.warnings.to_string();
    compile(&program)
}

/// The first two kernels, one for each instruction set. More would only slow the fuzzer.
fn compile(program: &Program) -> Outcome {
    for ((id, _, kernel), isa) in program.module.kernels().zip([Isa::Avx2, Isa::Avx512]) {
        let is_launchable = |size: &[u32; 3]| size.iter().all(|extent| (1..=16).contains(extent));
        let group = kernel.required_group_size.unwrap_or([16, 2, 1]);
        if is_launchable(&group) {
            program.compile_for_cpu(id, &LaunchFacts::general(group), isa)?;
        }
    }
    Ok(())
}

/// Any bytes may be refused, with a message that can be shown. None may find a bug.
pub fn judge(outcome: Outcome) {
    if let Err(error) = outcome {
        let message = error.to_string();
        assert!(!matches!(error, Error::Internal { .. }) && !message.is_empty(), "{message}");
    }
}
