//! Making images, and asking about them.

use std::ffi::c_void;

use lanewright_ir::ImageKind;
use lanewright_runtime::{Buffer, ChannelOrder, Image, ImageFormat, Pitches};
use opencl_sys::*;

use super::{Content, Memory, checked_properties, flags, formats, host_buffer};
use crate::boundary::{In, Info, OrCode, Param, Ref, Result, require};
use crate::context::Context;

/// The most texels along an axis of a 1D or 2D image, of a 3D image and of a buffer image, and the most layers.
pub const MAX_SIDE: usize = 1 << 15;
pub const MAX_SIDE_3D: usize = 1 << 11;
pub const MAX_BUFFER_TEXELS: usize = 1 << 27;
pub const MAX_LAYERS: usize = 1 << 11;

const NO_DESCRIPTION: cl_image_desc = cl_image_desc {
    image_type: 0,
    image_width: 0,
    image_height: 0,
    image_depth: 0,
    image_array_size: 0,
    image_row_pitch: 0,
    image_slice_pitch: 0,
    num_mip_levels: 0,
    num_samples: 0,
    buffer: std::ptr::null_mut(),
};

pub fn create(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: *mut c_void,
) -> Result<cl_mem> {
    create_with_properties(context, In::null(), flags, format, description, host)
}

pub fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: *mut c_void,
) -> Result<cl_mem> {
    require(context.device.is_cpu(), CL_INVALID_OPERATION)?;
    let properties = checked_properties(properties)?;
    // SAFETY: this parameter is null or one description.
    let description = unsafe { description.read() }.unwrap_or(NO_DESCRIPTION);
    Ok(Ref::new(Memory { properties, ..new(context, flags, format, &description, host)? }).hand_out())
}

pub fn create_2d(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_width: usize,
    image_height: usize,
    image_row_pitch: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    let description = cl_image_desc { image_width, image_height, image_row_pitch, ..NO_DESCRIPTION };
    create_as_in_1_1(context, flags, format, cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE2D, ..description }, host)
}

#[expect(clippy::too_many_arguments, reason = "the specification's signature")]
pub fn create_3d(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_width: usize,
    image_height: usize,
    image_depth: usize,
    image_row_pitch: usize,
    image_slice_pitch: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    require(image_depth > 1, CL_INVALID_IMAGE_SIZE)?;
    let sizes = cl_image_desc { image_width, image_height, image_depth, ..NO_DESCRIPTION };
    let description = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE3D, image_row_pitch, image_slice_pitch, ..sizes };
    create_as_in_1_1(context, flags, format, description, host)
}

/// The old calls take no descriptor, and count a bad pitch as a bad size.
fn create_as_in_1_1(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: cl_image_desc,
    host: *mut c_void,
) -> Result<cl_mem> {
    match new(context, flags, format, &description, host) {
        Err(CL_INVALID_IMAGE_DESCRIPTOR) => Err(CL_INVALID_IMAGE_SIZE),
        outcome => Ok(Ref::new(outcome?).hand_out()),
    }
}

fn new(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: &cl_image_desc,
    host: *mut c_void,
) -> Result<Memory> {
    // It belongs to the query of formats, but programs pass on what they asked with.
    let flags = flags & !CL_MEM_KERNEL_READ_AND_WRITE;
    flags::check(flags)?;
    let format = formats::read(format)?;
    let (kind, extent) = shape(description)?;
    flags::check_host_pointer(flags, host)
        .or_else(|code| require(!description.buffer.is_null() && host.is_null(), code))?;
    let plan = Plan::new(kind, formats::find(format, description.image_type)?, extent, description)?;
    // SAFETY: this field is null or a handle.
    match unsafe { Option::<Ref<Memory>>::from_c(description.buffer) }.or(Err(CL_INVALID_IMAGE_DESCRIPTOR))? {
        Some(parent) => plan.view(context, flags, parent),
        None if kind == ImageKind::D1Buffer => Err(CL_INVALID_IMAGE_DESCRIPTOR),
        None if host.is_null() => {
            require(plan == plan.packed(), CL_INVALID_IMAGE_DESCRIPTOR)?;
            plan.allocate(context, flags)
        }
        None => plan.over_host_memory(context, flags, host),
    }
}

/// The kind, and the texels along each axis.
fn shape(description: &cl_image_desc) -> Result<(ImageKind, [usize; 3])> {
    let &cl_image_desc { image_width: x, image_height: y, image_depth: z, image_array_size: layers, .. } = description;
    let (kind, extent, limits) = match description.image_type {
        CL_MEM_OBJECT_IMAGE1D => (ImageKind::D1, [x, 1, 1], [MAX_SIDE; 3]),
        CL_MEM_OBJECT_IMAGE1D_BUFFER => (ImageKind::D1Buffer, [x, 1, 1], [MAX_BUFFER_TEXELS; 3]),
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (ImageKind::D1Array, [x, layers, 1], [MAX_SIDE, MAX_LAYERS, 1]),
        CL_MEM_OBJECT_IMAGE2D => (ImageKind::D2, [x, y, 1], [MAX_SIDE; 3]),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (ImageKind::D2Array, [x, y, layers], [MAX_SIDE, MAX_SIDE, MAX_LAYERS]),
        CL_MEM_OBJECT_IMAGE3D => (ImageKind::D3, [x, y, z], [MAX_SIDE_3D; 3]),
        _ => return Err(CL_INVALID_IMAGE_DESCRIPTOR),
    };
    require(description.num_mip_levels == 0 && description.num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR)?;
    require((0..3).all(|axis| (1..=limits[axis]).contains(&extent[axis])), CL_INVALID_IMAGE_SIZE)?;
    Ok((kind, extent))
}

/// An image that has no bytes yet.
#[derive(Clone, Copy, PartialEq)]
struct Plan {
    kind: ImageKind,
    format: ImageFormat,
    extent: [usize; 3],
    /// As the application counts them.
    pitches: Pitches,
}

impl Plan {
    fn new(kind: ImageKind, format: ImageFormat, extent: [usize; 3], description: &cl_image_desc) -> Result<Plan> {
        let kind = match (kind, format.order) {
            (ImageKind::D2, ChannelOrder::Depth) => ImageKind::D2Depth,
            (ImageKind::D2Array, ChannelOrder::Depth) => ImageKind::D2ArrayDepth,
            _ => kind,
        };
        let slice = if has_slices(kind) { description.image_slice_pitch } else { 0 };
        let given = Pitches { row: description.image_row_pitch, slice };
        let pitches = complete_pitches(kind, format, extent, given).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        let is_regular = pitches.row.is_multiple_of(format.texel_size()) && pitches.slice.is_multiple_of(pitches.row);
        require(is_regular, CL_INVALID_IMAGE_DESCRIPTOR).map(|()| Plan { kind, format, extent, pitches })
    }

    /// With nothing between its rows.
    fn packed(self) -> Plan {
        let pitches = complete_pitches(self.kind, self.format, self.extent, Pitches { row: 0, slice: 0 });
        Plan { pitches: pitches.expect("an extent within the limits does not overflow"), ..self }
    }

    fn size(self) -> Result<usize> {
        let slices = self.extent[if self.kind == ImageKind::D1Array { 1 } else { 2 }];
        self.pitches.slice.checked_mul(slices).ok_or(CL_INVALID_IMAGE_SIZE)
    }

    fn allocate(self, context: Ref<Context>, flags: cl_mem_flags) -> Result<Memory> {
        require(self.size()? <= context.device.max_allocation(), CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        self.place(context, flags, Buffer::zeroed(self.size()?).or_code()?)
    }

    fn over_host_memory(self, context: Ref<Context>, flags: cl_mem_flags, host: *mut c_void) -> Result<Memory> {
        // SAFETY: the application keeps bytes that are to be copied for this call, and others for the image's life.
        let given = self.place(context.clone(), flags, unsafe { host_buffer(host, self.size()?) }?)?;
        if given.uses_host_pointer() {
            return Ok(given);
        }
        let copy = self.packed().allocate(context, flags)?;
        let whole = |memory: &Memory| memory.as_image()?.region([0; 3], self.extent).or_code();
        whole(&copy)?.copy_from(&whole(&given)?).or_code()?;
        Ok(copy)
    }

    fn view(mut self, context: Ref<Context>, flags: cl_mem_flags, parent: Ref<Memory>) -> Result<Memory> {
        let is_2d = |kind| matches!(kind, ImageKind::D2 | ImageKind::D2Depth);
        require(parent.context == context, CL_INVALID_IMAGE_DESCRIPTOR)?;
        let flags = flags::inherit(flags, parent.flags)?;
        if let Ok(original) = parent.as_image() {
            let is_alike = is_2d(self.kind) && is_2d(original.kind) && self.extent == original.extent;
            require(
                is_alike && (self.pitches == original.pitches || self == self.packed()),
                CL_INVALID_IMAGE_DESCRIPTOR,
            )?;
            require(formats::are_compatible(self.format, original.format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
            self.pitches = original.pitches;
        } else {
            require(is_2d(self.kind) || self.kind == ImageKind::D1Buffer, CL_INVALID_IMAGE_DESCRIPTOR)?;
            require(
                parent.bytes.as_ptr().addr().is_multiple_of(self.format.texel_size()),
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            )?;
        }
        let bytes = parent.bytes.part(0, self.size()?).or(Err(CL_INVALID_IMAGE_SIZE))?;
        Ok(Memory { parent: Some(parent), ..self.place(context, flags, bytes)? })
    }

    fn place(self, context: Ref<Context>, flags: cl_mem_flags, bytes: Buffer) -> Result<Memory> {
        let Plan { kind, format, extent, pitches } = self;
        let image = Image::new(kind, format, extent, by_axis(kind, pitches), bytes.clone()).or_code()?;
        Ok(Memory::new(context, flags, bytes, Content::Image { image, row_pitch: pitches.row }))
    }
}

/// Whether the application has a slice pitch to give, or to be told.
pub fn has_slices(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::D1Array | ImageKind::D2Array | ImageKind::D2ArrayDepth | ImageKind::D3)
}

/// The application's pitches for a box of texels, with each zero replaced by the least that fits.
pub fn complete_pitches(kind: ImageKind, format: ImageFormat, size: [usize; 3], given: Pitches) -> Option<Pitches> {
    let rows = if kind == ImageKind::D1Array { 1 } else { size[1] };
    given.completed(size[0] * format.texel_size(), rows)
}

/// The layers of a 1D array are slices to the application, and lie along the second axis.
pub fn by_axis(kind: ImageKind, pitches: Pitches) -> Pitches {
    if kind == ImageKind::D1Array { Pitches { row: pitches.slice, slice: 0 } } else { pitches }
}

impl Memory {
    /// An image's pitches as the application is told them.
    pub fn pitches(&self) -> Result<Pitches> {
        let Content::Image { ref image, row_pitch: row } = self.content else { return Err(CL_INVALID_MEM_OBJECT) };
        let slice = match image.kind {
            ImageKind::D1Array => image.pitches.row,
            kind if has_slices(kind) => image.pitches.slice,
            _ => 0,
        };
        Ok(Pitches { row, slice })
    }
}

pub fn object_type(image: &Image) -> cl_mem_object_type {
    match image.kind {
        ImageKind::D1 => CL_MEM_OBJECT_IMAGE1D,
        ImageKind::D1Array => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageKind::D1Buffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageKind::D2 | ImageKind::D2Depth => CL_MEM_OBJECT_IMAGE2D,
        ImageKind::D2Array | ImageKind::D2ArrayDepth => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageKind::D3 => CL_MEM_OBJECT_IMAGE3D,
    }
}

pub fn get_info(memory: Ref<Memory>, name: cl_image_info) -> Result<Info> {
    let image = memory.as_image()?;
    let [width, y, z] = image.extent;
    let (height, depth, layers) = match image.kind {
        ImageKind::D1 | ImageKind::D1Buffer => (0, 0, 0),
        ImageKind::D1Array => (0, 0, y),
        ImageKind::D2 | ImageKind::D2Depth => (y, 0, 0),
        ImageKind::D2Array | ImageKind::D2ArrayDepth => (y, 0, z),
        ImageKind::D3 => (y, z, 0),
    };
    let format = formats::describe(image.format);
    Ok(match name {
        CL_IMAGE_FORMAT => Info::list(&[format.image_channel_order, format.image_channel_data_type]),
        CL_IMAGE_ELEMENT_SIZE => Info::size(image.format.texel_size()),
        CL_IMAGE_ROW_PITCH => Info::size(memory.pitches()?.row),
        CL_IMAGE_SLICE_PITCH => Info::size(memory.pitches()?.slice),
        CL_IMAGE_WIDTH => Info::size(width),
        CL_IMAGE_HEIGHT => Info::size(height),
        CL_IMAGE_DEPTH => Info::size(depth),
        CL_IMAGE_ARRAY_SIZE => Info::size(layers),
        CL_IMAGE_BUFFER => Info::handle::<Memory>(memory.parent.as_ref().filter(|parent| parent.as_buffer().is_ok())),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::uint(0),
        _ => return Err(CL_INVALID_VALUE),
    })
}
