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
    Ptx,
}

impl Target {
    pub const NAMES: [&str; 6] = ["avx512", "avx2", "ptx", "spirv", "opencl-c", "ir"];

    pub fn named(name: &str) -> Result<Target, Error> {
        match name {
            "avx512" => Ok(Target::Cpu(Isa::Avx512)),
            "avx2" => Ok(Target::Cpu(Isa::Avx2)),
            "spirv" => Ok(Target::SpirV),
            "opencl-c" => Ok(Target::OpenClC),
            "ptx" => Ok(Target::Ptx),
            "ir" => Ok(Target::Ir),
            _ => Err(Error::input(format!("there is no target `{name}`; use {}", Target::NAMES.join(", ")))),
        }
    }
}
