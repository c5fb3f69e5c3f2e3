//! Setting a kernel's arguments.

use std::ffi::c_void;

use lanewright_ir::{ImageAccess, ImageKind, ParamKind};
use lanewright_runtime::{Argument, lock};
use opencl_sys::*;

use super::Kernel;
use crate::boundary::{In, Kind, Param, Ref, Result, Watch, require};
use crate::context::Context;
use crate::memory::Memory;
use crate::sampler::Sampler;

/// An argument that has been set.
#[derive(Clone)]
pub(super) enum Setting {
    Plain(Argument),
    /// Setting a memory object does not retain it, so the application's last release still destroys it.
    Memory(Watch<Memory>),
    /// A pointer into shared virtual memory.
    Shared(u64),
}

impl Setting {
    /// `None` if its object has been destroyed.
    pub fn argument(&self, context: &Context) -> Option<Argument> {
        Some(match *self {
            Setting::Plain(ref argument) => argument.clone(),
            Setting::Memory(ref memory) => {
                let memory = memory.get()?;
                memory.as_image().map_or_else(
                    |_| Argument::Buffer(memory.as_buffer().ok().cloned()),
                    |image| Argument::Image(image.clone()),
                )
            }
            // A whole allocation has known bounds, which make for faster code.
            Setting::Shared(address) => match context.shared.containing(address) {
                Some(allocation) if allocation.address() == address => Argument::Buffer(Some(allocation)),
                _ => Argument::Address(address),
            },
        })
    }
}

pub fn set(kernel: Ref<Kernel>, index: cl_uint, size: usize, value: In<c_void>) -> Result<()> {
    let setting = match kernel.param(index)?.kind {
        ParamKind::Buffer { .. } => match memory(&kernel, size, value)? {
            Some(memory) => memory.as_buffer().map(|_| Setting::Memory(memory.watch()))?,
            None => Setting::Plain(Argument::Buffer(None)),
        },
        ParamKind::Image(kind, access) => {
            let memory = memory(&kernel, size, value)?.ok_or(Memory::INVALID)?;
            check_image(&memory, kind, access).map(|()| Setting::Memory(memory.watch()))?
        }
        ParamKind::Sampler => {
            let sampler = object::<Sampler>(size, value)?.ok_or(Sampler::INVALID)?;
            require(sampler.context == kernel.program.context, CL_INVALID_CONTEXT)?;
            Setting::Plain(Argument::Sampler(sampler.bits()))
        }
        ParamKind::Local { .. } => {
            require(value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(size > 0, CL_INVALID_ARG_SIZE)?;
            Setting::Plain(Argument::Local(size as u64))
        }
        ParamKind::Scalar | ParamKind::Bytes(_) => {
            require(!value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(kernel.kernel.value_size(index as usize) == Some(size), CL_INVALID_ARG_SIZE)?;
            let bytes = value.cast::<u8>();
            // SAFETY: `size` is the value's size.
            Setting::Plain(Argument::value(unsafe { bytes.slice(size) }.unwrap_or_default()))
        }
    };
    lock(&kernel.arguments)[index as usize] = Some(setting);
    Ok(())
}

fn object<T: Kind>(size: usize, value: In<c_void>) -> Result<Option<Ref<T>>> {
    require(size == size_of::<*mut c_void>(), CL_INVALID_ARG_SIZE)?;
    // SAFETY: the value is null or the bytes of a handle, which need not be aligned.
    unsafe { Option::from_c(value.cast::<*mut c_void>().read().unwrap_or_default()) }
}

fn memory(kernel: &Kernel, size: usize, value: In<c_void>) -> Result<Option<Ref<Memory>>> {
    let memory = object::<Memory>(size, value)?;
    require(memory.as_ref().is_none_or(|memory| memory.context == kernel.program.context), CL_INVALID_CONTEXT)?;
    Ok(memory)
}

fn check_image(memory: &Memory, kind: ImageKind, access: ImageAccess) -> Result<()> {
    require(memory.as_image()?.kind == kind, Memory::INVALID)?;
    let forbidden = match access {
        ImageAccess::ReadOnly => CL_MEM_WRITE_ONLY,
        ImageAccess::WriteOnly => CL_MEM_READ_ONLY,
        ImageAccess::ReadWrite => 0,
    };
    require(memory.flags & forbidden == 0, CL_INVALID_ARG_VALUE)
}

pub fn set_shared_pointer(kernel: Ref<Kernel>, index: cl_uint, pointer: In<c_void>) -> Result<()> {
    require(matches!(kernel.param(index)?.kind, ParamKind::Buffer { .. }), CL_INVALID_ARG_VALUE)?;
    let address = pointer.as_ptr().expose_provenance() as u64;
    let setting = if address == 0 { Setting::Plain(Argument::Buffer(None)) } else { Setting::Shared(address) };
    lock(&kernel.arguments)[index as usize] = Some(setting);
    Ok(())
}

/// Every allocation is always within a kernel's reach, so there is nothing to note.
pub fn set_execution_info(
    kernel: Ref<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<c_void>,
) -> Result<()> {
    require(size == 0 || !value.is_null(), CL_INVALID_VALUE)?;
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => require(size.is_multiple_of(size_of::<*mut c_void>()), CL_INVALID_VALUE),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM if size == size_of::<cl_bool>() => {
            // SAFETY: the value has the size of a `cl_bool`.
            let is_wanted = unsafe { value.cast::<cl_bool>().read() } != Some(CL_FALSE);
            require(!is_wanted || kernel.program.context.device.is_native(), CL_INVALID_OPERATION)
        }
        _ => Err(CL_INVALID_VALUE),
    }
}
