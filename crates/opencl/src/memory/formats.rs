//! Image formats, as the host's API numbers them.

use lanewright_runtime::{ChannelOrder, ImageFormat};
use opencl_sys::*;

use super::flags;
use crate::boundary::{In, Out, Ref, Result, require};
use crate::context::Context;

pub fn get_supported(
    _: Ref<Context>,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    capacity: cl_uint,
    formats: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> Result<()> {
    flags::check(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    require((CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&object_type), CL_INVALID_VALUE)?;
    require(capacity > 0 || formats.is_null(), CL_INVALID_VALUE)?;
    count.set(|| supported(object_type).count() as cl_uint);
    // SAFETY: there is room for `capacity` formats.
    unsafe { formats.set_all(supported(object_type).take(capacity as usize).map(describe)) };
    Ok(())
}

/// Kernels can read and write every one.
fn supported(object_type: cl_mem_object_type) -> impl Iterator<Item = ImageFormat> {
    let has_depth = matches!(object_type, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY);
    ImageFormat::supported().filter(move |format| has_depth || format.order != ChannelOrder::Depth)
}

pub fn describe(format: ImageFormat) -> cl_image_format {
    cl_image_format {
        image_channel_order: CL_R + format.order as cl_uint,
        image_channel_data_type: CL_SNORM_INT8 + format.channel_type as cl_uint,
    }
}

/// The order and the type of a format that the specification allows.
pub fn read(format: In<cl_image_format>) -> Result<(cl_channel_order, cl_channel_type)> {
    // SAFETY: this parameter is null or one format.
    let format = unsafe { format.read() }.ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let (order, channel_type) = numbers(format);
    let is_valid = match channel_type {
        CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010 => [CL_RGB, CL_RGBx].contains(&order),
        CL_UNORM_INT_101010_2 => order == CL_RGBA,
        CL_SNORM_INT8..=CL_FLOAT => (CL_R..=CL_ABGR).contains(&order),
        _ => false,
    };
    require(is_valid, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR).map(|()| (order, channel_type))
}

pub fn find(wanted: (cl_channel_order, cl_channel_type), object_type: cl_mem_object_type) -> Result<ImageFormat> {
    supported(object_type).find(|&format| numbers(describe(format)) == wanted).ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)
}

fn numbers(format: cl_image_format) -> (cl_channel_order, cl_channel_type) {
    (format.image_channel_order, format.image_channel_data_type)
}

/// Whether an image of one format may be a view of an image of the other.
pub fn are_compatible(view: ImageFormat, original: ImageFormat) -> bool {
    let storage = |order| match order {
        ChannelOrder::SRgba => ChannelOrder::Rgba,
        ChannelOrder::SBgra => ChannelOrder::Bgra,
        ChannelOrder::Depth => ChannelOrder::R,
        other => other,
    };
    view.channel_type == original.channel_type && storage(view.order) == storage(original.order)
}
