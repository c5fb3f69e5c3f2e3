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

use crate::vir::Program;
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

impl crate::Code for Code {
    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn spill_bytes(&self) -> usize {
        self.spill_bytes as usize
    }

    fn lines(&self) -> Vec<(String, Location)> {
        self.disassemble()
    }

    fn spills(&self) -> &[Location] {
        &self.spills
    }
}
