//! Buffers and sub-buffers.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Mutex;

use lanewright_runtime::{Buffer, lock};
use opencl_sys::*;

use crate::boundary::{In, Info, Kind, OrCode, Ref, Result, UserData, require};
use crate::context::Context;
use crate::device;

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Memory {
    pub context: Ref<Context>,
    pub buffer: Buffer,
    /// The address of each map that has not been unmapped.
    pub maps: Mutex<Vec<usize>>,
    flags: cl_mem_flags,
    properties: Vec<cl_mem_properties>,
    parent: Option<Ref<Memory>>,
}

impl Kind for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Memory {
    pub fn check_host_access(&self, reads: bool, writes: bool) -> Result<()> {
        let may_read = self.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) == 0;
        let may_write = self.flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0;
        require((may_read || !reads) && (may_write || !writes), CL_INVALID_OPERATION)
    }
}

/// The application's own bytes as a buffer; `None` for a null pointer.
///
/// # Safety
/// They must stay valid for as long as the buffer is used.
pub unsafe fn host_buffer(start: *const c_void, size: usize) -> Option<Buffer> {
    // SAFETY: the caller's promise is passed on.
    NonNull::new(start.cast_mut()).map(|start| unsafe { Buffer::from_host(start.cast(), size) })
}

pub fn create(context: Ref<Context>, flags: cl_mem_flags, size: usize, host: *mut c_void) -> Result<cl_mem> {
    new(context, Vec::new(), flags, size, host)
}

pub fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    // SAFETY: this parameter is a list of properties.
    let properties = unsafe { properties.properties() };
    require(properties.len() <= 1, CL_INVALID_PROPERTY)?;
    new(context, properties.to_vec(), flags, size, host)
}

fn new(
    context: Ref<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    check_flags(flags)?;
    require((1..=device::max_allocation()).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE)?;
    require(host.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0), CL_INVALID_HOST_PTR)?;
    // SAFETY: the application keeps bytes that are to be copied for this call, and others for the buffer's life.
    let buffer = match unsafe { host_buffer(host, size) } {
        Some(host) if flags & CL_MEM_USE_HOST_PTR != 0 => host,
        contents => {
            let buffer = Buffer::zeroed(size).or_code()?;
            if let Some(contents) = contents {
                buffer.copy_from(&contents);
            }
            buffer
        }
    };
    let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
    Ok(Ref::new(Memory { context, buffer, maps: Mutex::default(), flags, properties, parent: None }).hand_out())
}

pub fn create_part(
    parent: Ref<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<c_void>,
) -> Result<cl_mem> {
    require(parent.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
    let flags = inherit_flags(flags, parent.flags)?;
    require(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
    // SAFETY: this kind of sub-buffer is described by one `cl_buffer_region`.
    let cl_buffer_region { origin, size } = unsafe { region.cast().read() }.ok_or(CL_INVALID_VALUE)?;
    require(size > 0, CL_INVALID_BUFFER_SIZE)?;
    let buffer = parent.buffer.part(origin, size).or_code()?;
    require(origin.is_multiple_of(Buffer::ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
    let (context, parent) = (parent.context.clone(), Some(parent));
    Ok(Ref::new(Memory { context, buffer, maps: Mutex::default(), flags, properties: Vec::new(), parent }).hand_out())
}

fn check_flags(flags: cl_mem_flags) -> Result<()> {
    let is_known = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT) == 0;
    let has_one_access = [KERNEL_ACCESS, HOST_ACCESS].iter().all(|group| (flags & group).count_ones() <= 1);
    let has_one_place = flags & CL_MEM_USE_HOST_PTR == 0 || flags & PLACEMENT == CL_MEM_USE_HOST_PTR;
    require(is_known && has_one_access && has_one_place, CL_INVALID_VALUE)
}

/// A sub-buffer may narrow its parent's access and never widen it. What it leaves unsaid, it inherits.
fn inherit_flags(flags: cl_mem_flags, parents: cl_mem_flags) -> Result<cl_mem_flags> {
    check_flags(flags)?;
    require(flags & PLACEMENT == 0, CL_INVALID_VALUE)?;
    let narrow = |group: cl_mem_flags| match (flags & group, parents & group) {
        (0, inherited) => Ok(inherited),
        (own, 0 | CL_MEM_READ_WRITE) | (own @ CL_MEM_HOST_NO_ACCESS, _) => Ok(own),
        (own, inherited) => require(own == inherited, CL_INVALID_VALUE).map(|()| own),
    };
    Ok(narrow(KERNEL_ACCESS)? | narrow(HOST_ACCESS)? | parents & PLACEMENT)
}

pub fn get_info(memory: Ref<Memory>, name: cl_mem_info) -> Result<Info> {
    Ok(match name {
        CL_MEM_TYPE => Info::uint(CL_MEM_OBJECT_BUFFER),
        CL_MEM_FLAGS => Info::ulong(memory.flags),
        CL_MEM_SIZE => Info::size(memory.buffer.size()),
        CL_MEM_HOST_PTR if memory.flags & CL_MEM_USE_HOST_PTR != 0 => Info::pointer(memory.buffer.as_ptr().cast()),
        CL_MEM_HOST_PTR => Info::pointer(std::ptr::null_mut()),
        CL_MEM_MAP_COUNT => Info::uint(lock(&memory.maps).len() as cl_uint),
        CL_MEM_REFERENCE_COUNT => Info::uint(memory.references()),
        CL_MEM_CONTEXT => Info::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::handle::<Memory>(memory.parent.as_ref()),
        CL_MEM_OFFSET => {
            Info::size((memory.buffer.address() - memory.parent.as_ref().unwrap_or(&memory).buffer.address()) as usize)
        }
        CL_MEM_USES_SVM_POINTER => Info::bool(false),
        CL_MEM_PROPERTIES => Info::list(&memory.properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn set_destructor_callback(
    memory: Ref<Memory>,
    callback: Option<unsafe extern "C" fn(cl_mem, *mut c_void)>,
    user_data: UserData,
) -> Result<()> {
    let (callback, handle) = (callback.ok_or(CL_INVALID_VALUE)?, memory.handle().addr());
    // SAFETY: the application gave this callback for this purpose, and may use the handle only as a name.
    memory
        .buffer
        .on_release(move || unsafe { callback(std::ptr::without_provenance_mut(handle), user_data.pointer()) });
    Ok(())
}
