//! What a program can be compiled to.

use lanewright_back_cpu::Isa;

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The common stage's output, as text.
    Ir,
    Cpu(Isa),
    SpirV,
    OpenClC,
}

impl Target {
    /// The name of every target, including those that [`Target::named`] refuses.
    pub const NAMES: [&str; 6] = ["avx512", "avx2", "ptx", "spirv", "opencl-c", "ir"];

    pub fn named(name: &str) -> Result<Target, Error> {
        match name {
            "avx512" => Ok(Target::Cpu(Isa::Avx512)),
            "avx2" => Ok(Target::Cpu(Isa::Avx2)),
            "spirv" => Ok(Target::SpirV),
            "opencl-c" => Ok(Target::OpenClC),
            "ir" => Ok(Target::Ir),
            _ => Err(Error::input(format!("the target `{name}` is not supported yet; use avx512, avx2 or ir"))),
        }
    }
}
