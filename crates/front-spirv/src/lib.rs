//! Internal to Lanewright: the SPIR-V front end, for the Kernel execution model.
//!
//! ```text
//! bytes ─► binary ─► instructions ─► unit: types, constants, variables ─► body: each function that is needed ─► IR
//! ```
//!
//! A SPIR-V value becomes a list of scalars, so vectors of truth values, integers of odd widths and structures need no
//! IR types of their own. Built-in operations are the OpenCL C front end's expansions.
//!
//! The input is not trusted. Nothing recurses, no count sizes an allocation before its contents have been seen, what
//! grows faster than the input draws on a budget, and the result is verified.

#![forbid(unsafe_code)]

mod annotations;
mod binary;
mod body;
mod constants;
mod fault;
mod kernel;
mod support;
mod types;
mod unit;

use lanewright_front_clc::Options;
use lanewright_ir::{Diagnostics, Module};

use binary::Binary;
pub use binary::is_spirv;
use fault::Fault;
pub use support::NEWEST_MINOR_VERSION;
use unit::Unit;

/// A module, with the values that the host has given its specialization constants.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// For messages.
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// Each constant's `SpecId` and bits. The last of one id holds.
    pub specializations: &'a [(u32, u64)],
}

/// A constant that the host may set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecializationConstant {
    pub id: u32,
    /// In bytes. A truth value has one.
    pub size: usize,
    pub is_float: bool,
}

impl Input<'_> {
    /// Translates a program's kernels, and all that they use.
    pub fn compile(&self, options: &Options) -> Result<Module, Diagnostics> {
        self.read(options, |unit| unit.translate(false))
    }

    /// Translates one part of a program, to be linked with others, which may come from OpenCL C.
    pub fn compile_object(&self, options: &Options) -> Result<Module, Diagnostics> {
        self.read(options, |unit| unit.translate(true))
    }

    /// Checks all but the functions' bodies, and lists what can be specialized.
    pub fn specialization_constants(&self) -> Result<Vec<SpecializationConstant>, Diagnostics> {
        self.read(&Options::default(), |unit| Ok(unit.specializable))
    }

    fn read<T>(&self, options: &Options, finish: impl FnOnce(Unit) -> Result<T, Fault>) -> Result<T, Diagnostics> {
        let steps = || finish(Unit::declare(&Binary::new(self.bytes)?, options, self.specializations)?);
        steps().map_err(|fault| fault.into_diagnostic(self.name).into())
    }
}
