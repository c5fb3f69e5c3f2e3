//! Programs that are made from SPIR-V, and their specialization constants.

use std::ffi::c_void;
use std::sync::Mutex;

use lanewright_compiler::{Source, SpecializationConstant, specialization_constants};
use lanewright_runtime::lock;
use opencl_sys::*;

use super::{Origin, Program};
use crate::boundary::{In, Ref, Result, require};
use crate::context::Context;

/// What the build log calls the module.
pub const FILE_NAME: &str = "<il>";

pub struct Il {
    pub bytes: Vec<u8>,
    constants: Vec<SpecializationConstant>,
    /// The id and the bits of each constant that has been set.
    values: Mutex<Vec<(u32, u64)>>,
}

impl Il {
    /// With the values that the constants have now.
    pub fn with_source<T>(&self, work: impl FnOnce(Source) -> T) -> T {
        let specializations = lock(&self.values).clone();
        work(Source::SpirV { bytes: &self.bytes, specializations: &specializations })
    }
}

/// A fault in a function's body is found only by a build, which has a log. Any other goes to the context's callback.
pub fn create(context: Ref<Context>, il: In<c_void>, length: usize) -> Result<cl_program> {
    let il = il.cast::<u8>();
    // SAFETY: the module has this many bytes.
    let bytes = unsafe { il.slice(length) }.ok_or(CL_INVALID_VALUE)?;
    let constants = specialization_constants(FILE_NAME, bytes).map_err(|error| context.report(error.into()));
    let il = Il { constants: constants.or(Err(CL_INVALID_VALUE))?, bytes: bytes.to_vec(), values: Mutex::default() };
    Ok(Program::new(context, Origin::Il(il)).hand_out())
}

pub fn set_constant(program: Ref<Program>, id: cl_uint, size: usize, value: In<c_void>) -> Result<()> {
    let Origin::Il(il) = &program.origin else { return Err(CL_INVALID_PROGRAM) };
    let constant = il.constants.iter().find(|constant| constant.id == id).ok_or(CL_INVALID_SPEC_ID)?;
    require(size == constant.size, CL_INVALID_VALUE)?;
    let value = value.cast::<u8>();
    // SAFETY: the value has this many bytes.
    let bytes = unsafe { value.slice(size) }.ok_or(CL_INVALID_VALUE)?;
    let mut values = lock(&il.values);
    values.retain(|&(other, _)| other != id);
    values.push((id, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))));
    Ok(())
}
