//! From the vector IR to x86-64 machine code, with AVX-512 or AVX2.

mod assemble;
mod emit;
mod encode;
#[cfg(test)]
mod encoding_tests;
mod fold_loads;
mod listing;
mod mir;
mod opcodes;
mod select;

use lanewright_ir::Location;

use crate::vir::{Program, Target};
use crate::{Error, regalloc};

pub fn generate(program: Program, check: bool, lists_spills: bool) -> Result<Code, Error> {
    let mut program = select::select(program);
    let uses = program.graph.prune();
    fold_loads::fold_loads(&mut program, &uses);
    let machine = program.machine();
    let allocation = regalloc::allocate(&program.graph, &machine);
    if check {
        regalloc::check(&program.graph, &machine, &allocation)
            .map_err(|fault| Error::Internal(format!("register allocation is wrong: {fault}")))?;
    }
    let spills = if lists_spills { allocation.spills(&program.graph) } else { Vec::new() };
    Ok(Code { spills, ..assemble::assemble(&program, &machine, &allocation) })
}

pub struct Code {
    /// The instructions, then their constants. They work at any address that is a multiple of 64.
    pub bytes: Vec<u8>,
    instruction_bytes: usize,
    /// How much memory the code needs below the frame.
    pub spill_bytes: u32,
    pub spills: Vec<Location>,
    locations: Vec<(u32, Location)>,
}

/// An instruction set that the back end can emit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    /// AVX-512 F, CD, VL, DQ and BW, on top of `Avx2`.
    Avx512,
    /// AVX2, with FMA, F16C, BMI 1 and 2, LZCNT and POPCNT.
    Avx2,
}

impl Isa {
    pub fn name(self) -> &'static str {
        match self {
            Isa::Avx512 => "avx512",
            Isa::Avx2 => "avx2",
        }
    }

    /// Whether this machine and its operating system can run the instruction set.
    pub fn is_supported(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt)+) => { $(std::arch::is_x86_feature_detected!($feature))&&+ };
            }
            has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt")
                && (self == Isa::Avx2 || has!("avx512f" "avx512cd" "avx512vl" "avx512dq" "avx512bw"))
        }
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// From the most lanes to one. Below 8 lanes, AVX-512 offers too little to be worth its longer encoding.
    pub(crate) fn targets(self) -> &'static [Target] {
        const fn evex(lanes: u32) -> Target {
            Target { lanes, register_bytes: 64, registers: 31, native_masks: true, all_integer_operations: true }
        }
        const fn vex(lanes: u32) -> Target {
            Target { lanes, register_bytes: 32, registers: 15, native_masks: false, all_integer_operations: false }
        }
        match self {
            Isa::Avx512 => &const { [evex(16), evex(8), vex(4), vex(1)] },
            Isa::Avx2 => &const { [vex(8), vex(4), vex(1)] },
        }
    }
}
