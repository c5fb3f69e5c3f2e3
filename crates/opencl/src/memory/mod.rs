//! Memory objects: what buffers and images have in common.

pub mod buffer;
mod flags;
pub mod formats;
pub mod image;
pub mod shared;

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Mutex;

use lanewright_runtime::{Buffer, Image, lock};
use opencl_sys::*;

use crate::boundary::{In, Info, Kind, Ref, Result, UserData, require};
use crate::context::Context;

pub struct Memory {
    bytes: Buffer,
    content: Content,
    /// The address of each map that has not been unmapped.
    pub maps: Mutex<Vec<usize>>,
    pub flags: cl_mem_flags,
    properties: Vec<cl_mem_properties>,
    /// The object whose bytes this one shares. As fields drop in order, its callbacks come after this one's.
    parent: Option<Ref<Memory>>,
    pub context: Ref<Context>,
}

enum Content {
    Buffer,
    /// The row pitch is the application's, which in a 1D array is not the distance between layers.
    Image {
        image: Image,
        row_pitch: usize,
    },
}

impl Kind for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Memory {
    fn new(context: Ref<Context>, flags: cl_mem_flags, bytes: Buffer, content: Content) -> Memory {
        let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
        if flags & CL_MEM_READ_ONLY != 0 && matches!(content, Content::Buffer) {
            bytes.forbid_writes_by_kernels();
        }
        Memory { bytes, content, maps: Mutex::default(), flags, properties: Vec::new(), parent: None, context }
    }

    pub fn as_buffer(&self) -> Result<&Buffer> {
        require(matches!(self.content, Content::Buffer), Memory::INVALID).map(|()| &self.bytes)
    }

    pub fn as_image(&self) -> Result<&Image> {
        if let Content::Image { image, .. } = &self.content { Ok(image) } else { Err(Memory::INVALID) }
    }

    pub fn is_view_of(&self, other: &Ref<Memory>) -> bool {
        self.parent.as_ref() == Some(other)
    }

    pub fn check_host_access(&self, reads: bool, writes: bool) -> Result<()> {
        let may_read = self.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) == 0;
        let may_write = self.flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0;
        require((may_read || !reads) && (may_write || !writes), CL_INVALID_OPERATION)
    }

    fn uses_host_pointer(&self) -> bool {
        self.flags & CL_MEM_USE_HOST_PTR != 0
    }
}

/// The application's own bytes as a buffer. A null pointer is `CL_INVALID_VALUE`.
///
/// # Safety
/// They must stay valid for as long as the buffer is used.
pub unsafe fn host_buffer(start: *const c_void, size: usize) -> Result<Buffer> {
    let start = NonNull::new(start.cast_mut()).filter(|start| start.addr().checked_add(size).is_some());
    // SAFETY: the caller's promise is passed on.
    start.map(|start| unsafe { Buffer::from_host(start.cast(), size) }).ok_or(CL_INVALID_VALUE)
}

/// No property is defined without an extension, so a list can only be empty.
fn checked_properties(list: In<cl_mem_properties>) -> Result<Vec<cl_mem_properties>> {
    // SAFETY: a list of properties has at least its final zero.
    match unsafe { list.read() } {
        Some(1..) => Err(CL_INVALID_PROPERTY),
        end => Ok(Vec::from_iter(end)),
    }
}

pub fn get_info(memory: Ref<Memory>, name: cl_mem_info) -> Result<Info> {
    let address = memory.bytes.address();
    Ok(match name {
        CL_MEM_TYPE => Info::uint(memory.as_image().map_or(CL_MEM_OBJECT_BUFFER, image::object_type)),
        CL_MEM_FLAGS => Info::ulong(memory.flags),
        CL_MEM_SIZE => Info::size(memory.bytes.size()),
        CL_MEM_HOST_PTR if memory.uses_host_pointer() => Info::pointer(memory.bytes.as_ptr().cast()),
        CL_MEM_HOST_PTR => Info::pointer(std::ptr::null_mut()),
        CL_MEM_MAP_COUNT => Info::uint(lock(&memory.maps).len() as cl_uint),
        CL_MEM_REFERENCE_COUNT => Info::uint(memory.references()),
        CL_MEM_CONTEXT => Info::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::handle::<Memory>(memory.parent.as_ref()),
        CL_MEM_OFFSET => Info::size((address - memory.parent.as_ref().unwrap_or(&memory).bytes.address()) as usize),
        CL_MEM_USES_SVM_POINTER => Info::bool(memory.context.shared.containing(address).is_some()),
        CL_MEM_PROPERTIES => Info::list(&memory.properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn set_destructor_callback(
    memory: Ref<Memory>,
    callback: Option<unsafe extern "C" fn(cl_mem, *mut c_void)>,
    user_data: UserData,
) -> Result<()> {
    memory.bytes.on_release(user_data.destructor(callback, memory.handle())?);
    Ok(())
}
