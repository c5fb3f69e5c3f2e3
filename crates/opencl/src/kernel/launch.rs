//! Launching kernels, and the application's own functions.

use std::ffi::c_void;

use lanewright_runtime::{Argument, Buffer, Command, ErrorKind, Intent, Shape, lock};
use opencl_sys::*;

use super::Kernel;
use super::arguments::Setting;
use crate::boundary::{In, OrCode, Out, Ref, Result, require};
use crate::memory::{Memory, host_buffer};
use crate::queue::{Queue, Request};

pub fn range(
    request: Request,
    kernel: Ref<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<()> {
    submit(request, &kernel, CL_COMMAND_NDRANGE_KERNEL, shape(dimensions, [&offset, &global, &local])?)
}

pub fn task(request: Request, kernel: Ref<Kernel>) -> Result<()> {
    submit(request, &kernel, CL_COMMAND_TASK, Shape { global: &[1], local: Some(&[1]), offset: None })
}

/// The group size that a launch without one would get.
pub fn suggest_group_size(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: Out<usize>,
) -> Result<()> {
    require(queue.context == kernel.program.context, CL_INVALID_CONTEXT)?;
    arguments(&kernel)?;
    let range =
        kernel.on(Some(&queue.device))?.range(&shape(dimensions, [&offset, &global, &In::null()])?).or_code()?;
    require(!local.is_null(), CL_INVALID_VALUE)?;
    // SAFETY: there is room for one size in each dimension.
    unsafe { local.set_all(range.local.into_iter().take(dimensions as usize).map(|size| size as usize)) };
    Ok(())
}

/// From the offset, the global size and the group size.
fn shape(dimensions: cl_uint, lists: [&In<usize>; 3]) -> Result<Shape<'_>> {
    require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
    // SAFETY: each list has one entry for each dimension.
    let [offset, global, local] =
        lists.map(|sizes| unsafe { sizes.slice(dimensions as usize) }.map(bytemuck::cast_slice));
    Ok(Shape { global: global.unwrap_or(&[0; 3][..dimensions as usize]), local, offset })
}

/// The arguments, and whether one of them is a pointer into shared virtual memory.
fn arguments(kernel: &Kernel) -> Result<(Vec<Argument>, bool)> {
    let settings = lock(&kernel.arguments);
    let arguments: Option<Vec<Argument>> =
        settings.iter().map(|setting| setting.as_ref()?.argument(&kernel.program.context)).collect();
    let is_shared = settings.iter().any(|setting| matches!(setting, Some(Setting::Shared(_))));
    Ok((arguments.ok_or(CL_INVALID_KERNEL_ARGS)?, is_shared))
}

fn submit(request: Request, kernel: &Kernel, kind: cl_command_type, shape: Shape) -> Result<()> {
    let context = &kernel.program.context;
    request.admit(context)?;
    let (arguments, is_shared) = arguments(kernel)?;
    // A launch of no work-items is valid, and still has its place in the queue.
    if shape.global.contains(&0) {
        return request.submit(kind, Command::nothing(), false);
    }
    let (device, local) = (&request.queue.device, shape.local.unwrap_or_default());
    require(
        local.iter().zip(device.runtime.limits().group_extent).all(|(&size, most)| size <= most),
        CL_INVALID_WORK_ITEM_SIZE,
    )?;
    require(device.is_cpu() || !is_shared, CL_INVALID_OPERATION)?;
    let (kernel, shared) =
        (kernel.on(Some(device))?, (is_shared || !context.shared.is_empty()).then_some(&context.shared));
    // SAFETY: OpenCL makes the application answer for its kernels' accesses, and for ordering its own with them.
    let command = unsafe { kernel.launch_sharing(&shape, &arguments, shared) };
    let mut command = command.map_err(|error| context.report(error))?;
    if device.runtime.tuning().check.is_some() {
        let context = context.clone();
        command = command.observed(move |outcome, _| match outcome {
            Err(error) if error.kind == ErrorKind::CheckFailed => context.tell(error),
            _ => {}
        });
    }
    request.submit(kind, command, false)
}

/// Calls a function with a copy of its argument block, in which each buffer's place holds its address.
pub fn native(
    request: Request,
    function: Option<unsafe extern "C" fn(*mut c_void)>,
    block: *mut c_void,
    size: usize,
    count: cl_uint,
    buffers: In<cl_mem>,
    places: Out<*const c_void>,
) -> Result<()> {
    let function = function.ok_or(CL_INVALID_VALUE)?;
    require(request.queue.device.is_cpu(), CL_INVALID_OPERATION)?;
    require(block.is_null() == (size == 0) && places.is_null() == (count == 0), CL_INVALID_VALUE)?;
    let places = places.as_input();
    // SAFETY: `count` is the length of both lists.
    let (buffers, places) = unsafe {
        (buffers.objects::<Memory>(count, CL_INVALID_VALUE)?, places.slice(count as usize).unwrap_or_default())
    };
    let copy = Buffer::zeroed(size).or_code()?;
    // SAFETY: the block has `size` bytes, and is read within this call.
    unsafe { host_buffer(block, size) }.iter().try_for_each(|given| copy.copy_from(given)).or_code()?;
    let mut kept = Vec::new();
    for (memory, place) in buffers.iter().zip(places) {
        request.admit(&memory.context)?;
        let buffer = memory.as_buffer()?;
        let place = copy.part(place.addr().wrapping_sub(block.addr()), size_of::<u64>()).or_code()?;
        place.write(&buffer.address().to_ne_bytes());
        kept.push(buffer.clone());
    }
    let command = Command::host(move || {
        kept.iter().try_for_each(|buffer| buffer.claim(Intent::Change))?;
        // SAFETY: the application gave this function for this purpose, and `kept` holds its buffers until it returns.
        unsafe { function(if size == 0 { std::ptr::null_mut() } else { copy.as_ptr().cast() }) };
        drop(kept);
        Ok(())
    });
    request.submit(CL_COMMAND_NATIVE_KERNEL, command, false)
}
