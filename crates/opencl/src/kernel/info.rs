//! What a kernel says about itself, its arguments, its work-groups and its sub-groups.

use std::ffi::c_void;

use lanewright_ir::{AddressSpace, ImageAccess, KernelParam, ParamKind};
use lanewright_runtime::{Argument, lock};
use opencl_sys::*;

use super::Kernel;
use crate::boundary::{In, Info, OrCode, Ref, Result, require};
use crate::device::Device;

pub fn general(kernel: Ref<Kernel>, name: cl_kernel_info) -> Result<Info> {
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Info::text(kernel.kernel.name()),
        CL_KERNEL_NUM_ARGS => Info::uint(kernel.kernel.params().len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => Info::uint(kernel.references()),
        CL_KERNEL_CONTEXT => Info::handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => Info::handle(&kernel.program),
        CL_KERNEL_ATTRIBUTES => Info::text(kernel.kernel.attributes()),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn group(kernel: Ref<Kernel>, device: Option<Ref<Device>>, name: cl_kernel_work_group_info) -> Result<Info> {
    let (context, required) = (&kernel.program.context, kernel.kernel.required_group_size().unwrap_or_default());
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::size(kernel.on(device.as_ref())?.max_group_size().or_code()? as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::list(&required.map(|size| size as usize)),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::size(device.as_ref().unwrap_or(&context.device).lanes()),
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::ulong(kernel.kernel.usage().private_bytes),
        CL_KERNEL_LOCAL_MEM_SIZE => {
            let arguments: Vec<Argument> =
                lock(&kernel.arguments).iter().flatten().filter_map(|setting| setting.argument(context)).collect();
            Info::ulong(kernel.kernel.local_bytes(&arguments))
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn sub_group(
    kernel: Ref<Kernel>,
    device: Option<Ref<Device>>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: In<c_void>,
) -> Result<Info> {
    let (there, input) = (kernel.on(device.as_ref())?, input.cast::<usize>());
    let (lanes, most_items) = (there.sub_group_size() as usize, there.max_group_size().or_code()? as usize);
    let required = kernel.kernel.required_group_size().map(|sizes| sizes.map(|size| size as usize));
    // The product of the input, which is from one to `most` sizes.
    let product = |most: usize| {
        let count = input_size / size_of::<usize>();
        require(input_size.is_multiple_of(size_of::<usize>()) && (1..=most).contains(&count), CL_INVALID_VALUE)?;
        // SAFETY: the input has `input_size` bytes.
        let sizes = unsafe { input.slice(count) }.ok_or(CL_INVALID_VALUE)?;
        Ok::<usize, cl_int>(sizes.iter().copied().fold(1, usize::saturating_mul))
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product(3).map(|_| Info::size(lanes))?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Info::size(product(3)?.div_ceil(lanes)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let size = product(1)?.saturating_mul(lanes);
            let is_possible = (1..=most_items).contains(&size) && required.is_none_or(|sizes| sizes == [size, 1, 1]);
            Info::Dimensions(if is_possible { [size, 1, 1] } else { [0; 3] })
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => {
            Info::size(required.map_or(most_items, |sizes| sizes.iter().product()).div_ceil(lanes))
        }
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::size(0),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            Info::size(kernel.kernel.required_sub_group_size().unwrap_or(0) as usize)
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn argument(kernel: Ref<Kernel>, index: cl_uint, name: cl_kernel_arg_info) -> Result<Info> {
    let param = kernel.param(index)?;
    require(kernel.program.describes_arguments(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?;
    let is_constant = kernel.kernel.param_type(index as usize).address_space() == Some(AddressSpace::Constant);
    Ok(match name {
        CL_KERNEL_ARG_NAME => Info::text(&param.name),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&param.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => Info::ulong(qualifiers(param, is_constant)),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::uint(match param.kind {
            ParamKind::Image(_, ImageAccess::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ParamKind::Image(_, ImageAccess::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ParamKind::Image(_, ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::uint(match param.kind {
            ParamKind::Scalar | ParamKind::Sampler | ParamKind::Bytes(_) => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            ParamKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParamKind::Buffer { .. } if is_constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParamKind::Buffer { .. } | ParamKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
        }),
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// Only what a pointer points to has qualifiers that the host is told of.
fn qualifiers(param: &KernelParam, is_constant: bool) -> cl_ulong {
    let is_pointer = matches!(param.kind, ParamKind::Buffer { .. } | ParamKind::Local { .. });
    let all = [
        (param.is_const || is_constant, CL_KERNEL_ARG_TYPE_CONST),
        (param.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (param.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    all.into_iter().filter(|&(is_set, _)| is_pointer && is_set).map(|(_, bit)| cl_ulong::from(bit)).sum()
}
