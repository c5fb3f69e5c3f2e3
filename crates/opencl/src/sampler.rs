//! Samplers.

use opencl_sys::*;

use crate::boundary::{In, Info, Kind, Ref, Result, pairs, require};
use crate::context::Context;

pub struct Sampler {
    pub context: Ref<Context>,
    is_normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<cl_sampler_properties>,
}

impl Kind for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

impl Sampler {
    /// As OpenCL C's `CLK_` constants would make it. They come in the order of the host's.
    pub fn bits(&self) -> u32 {
        u32::from(self.is_normalized)
            | (self.addressing - CL_ADDRESS_NONE) << 1
            | 0x10 << (self.filter - CL_FILTER_NEAREST)
    }

    fn hand_out(self) -> Result<cl_sampler> {
        require((CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&self.addressing), CL_INVALID_VALUE)?;
        require(matches!(self.filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR), CL_INVALID_VALUE)?;
        Ok(Ref::new(self).hand_out())
    }
}

pub fn create(
    context: Ref<Context>,
    is_normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<cl_sampler> {
    Sampler { context, is_normalized: truth(is_normalized)?, addressing, filter, properties: Vec::new() }.hand_out()
}

pub fn create_with_properties(context: Ref<Context>, list: In<cl_sampler_properties>) -> Result<cl_sampler> {
    // SAFETY: this parameter is a list of properties.
    let list = unsafe { list.properties() };
    let (addressing, filter, properties) = (CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, list.to_vec());
    let mut sampler = Sampler { context, is_normalized: true, addressing, filter, properties };
    for pair in pairs(list, CL_INVALID_VALUE)? {
        match pair.map(cl_uint::try_from) {
            [Ok(CL_SAMPLER_NORMALIZED_COORDS), Ok(value)] => sampler.is_normalized = truth(value)?,
            [Ok(CL_SAMPLER_ADDRESSING_MODE), Ok(value)] => sampler.addressing = value,
            [Ok(CL_SAMPLER_FILTER_MODE), Ok(value)] => sampler.filter = value,
            _ => return Err(CL_INVALID_VALUE),
        }
    }
    sampler.hand_out()
}

fn truth(value: cl_bool) -> Result<bool> {
    require(value <= CL_TRUE, CL_INVALID_VALUE).map(|()| value == CL_TRUE)
}

pub fn get_info(sampler: Ref<Sampler>, name: cl_sampler_info) -> Result<Info> {
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => Info::uint(sampler.references()),
        CL_SAMPLER_CONTEXT => Info::handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => Info::bool(sampler.is_normalized),
        CL_SAMPLER_ADDRESSING_MODE => Info::uint(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => Info::uint(sampler.filter),
        CL_SAMPLER_PROPERTIES => Info::list(&sampler.properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}
