//! Kernel objects: their arguments, their queries and their launches.

use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex};

use lanewright_ir::{AddressSpace, KernelParam, ParamKind};
use lanewright_runtime::{self as runtime, Argument, Command, Shape, lock};
use opencl_sys::*;

use crate::boundary::{In, Info, Kind, OrCode, Out, Param, Ref, Result, Watch, require};
use crate::device::Device;
use crate::memory::Memory;
use crate::program::Program;
use crate::queue::Request;

pub struct Kernel {
    program: Ref<Program>,
    /// Keeps the program from being built again.
    executable: Arc<runtime::Program>,
    kernel: runtime::Kernel,
    arguments: Mutex<Vec<Option<Setting>>>,
}

/// An argument that has been set.
#[derive(Clone)]
enum Setting {
    Plain(Argument),
    /// Setting a buffer does not retain it, so the application's last release still destroys it.
    Memory(Watch<Memory>),
}

impl Setting {
    fn argument(&self) -> Option<Argument> {
        match self {
            Setting::Plain(argument) => Some(argument.clone()),
            Setting::Memory(memory) => Some(Argument::Buffer(Some(memory.get()?.buffer.clone()))),
        }
    }
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

pub fn create(program: Ref<Program>, name: In<c_char>) -> Result<cl_kernel> {
    let executable = program.executable()?;
    // SAFETY: the name is a C string.
    let name = unsafe { name.text() }.ok_or(CL_INVALID_VALUE)?;
    Ok(new(&program, &executable, executable.kernel(&name).or_code()?).hand_out())
}

pub fn create_all(
    program: Ref<Program>,
    capacity: cl_uint,
    kernels: Out<cl_kernel>,
    count: Out<cl_uint>,
) -> Result<()> {
    let executable = program.executable()?;
    let total = executable.kernels().len() as cl_uint;
    require(kernels.is_null() || total <= capacity, CL_INVALID_VALUE)?;
    count.set(|| total);
    // SAFETY: there is room for `capacity` handles, and there are no more than that.
    unsafe { kernels.set_all(executable.kernels().map(|kernel| new(&program, &executable, kernel).hand_out())) };
    Ok(())
}

pub fn clone(original: Ref<Kernel>) -> Result<cl_kernel> {
    let copy = new(&original.program, &original.executable, original.kernel.clone());
    lock(&copy.arguments).clone_from(&lock(&original.arguments));
    Ok(copy.hand_out())
}

fn new(program: &Ref<Program>, executable: &Arc<runtime::Program>, kernel: runtime::Kernel) -> Ref<Kernel> {
    let arguments = Mutex::new(vec![None; kernel.params().len()]);
    Ref::new(Kernel { program: program.clone(), executable: executable.clone(), kernel, arguments })
}

pub fn set_argument(kernel: Ref<Kernel>, index: cl_uint, size: usize, value: In<c_void>) -> Result<()> {
    let index = index as usize;
    let setting = match kernel.kernel.params().get(index).ok_or(CL_INVALID_ARG_INDEX)?.kind {
        ParamKind::Buffer { .. } => {
            require(size == size_of::<cl_mem>(), CL_INVALID_ARG_SIZE)?;
            let handle = value.cast::<cl_mem>();
            // SAFETY: the value is null or the bytes of a handle, which need not be aligned.
            let memory = unsafe { Option::<Ref<Memory>>::from_c(handle.read().unwrap_or_default()) }?;
            require(memory.as_ref().is_none_or(|memory| memory.context == kernel.program.context), Memory::INVALID)?;
            memory.map_or(Setting::Plain(Argument::Buffer(None)), |memory| Setting::Memory(memory.watch()))
        }
        ParamKind::Local { .. } => {
            require(value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(size > 0, CL_INVALID_ARG_SIZE)?;
            Setting::Plain(Argument::Local(size as u64))
        }
        ParamKind::Scalar | ParamKind::Image(..) | ParamKind::Sampler | ParamKind::Bytes(_) => {
            require(!value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(kernel.kernel.value_size(index) == Some(size), CL_INVALID_ARG_SIZE)?;
            let bytes = value.cast::<u8>();
            // SAFETY: `size` is the value's size.
            Setting::Plain(Argument::value(unsafe { bytes.slice(size) }.unwrap_or_default()))
        }
    };
    lock(&kernel.arguments)[index] = Some(setting);
    Ok(())
}

pub fn launch(
    request: Request,
    kernel: Ref<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<()> {
    require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
    // SAFETY: each list has one entry for each dimension.
    let [offset, global, local] = [&offset, &global, &local].map(|sizes| unsafe { sizes.slice(dimensions as usize) });
    let [offset, global, local] = [offset, global, local].map(|sizes| sizes.map(bytemuck::cast_slice::<usize, u64>));
    submit(request, &kernel, CL_COMMAND_NDRANGE_KERNEL, Shape { global: global.unwrap_or(&[0]), local, offset })
}

pub fn launch_one(request: Request, kernel: Ref<Kernel>) -> Result<()> {
    submit(request, &kernel, CL_COMMAND_TASK, Shape { global: &[1], local: Some(&[1]), offset: None })
}

fn submit(request: Request, kernel: &Kernel, kind: cl_command_type, shape: Shape) -> Result<()> {
    let context = &kernel.program.context;
    request.admit(context)?;
    let arguments: Option<Vec<Argument>> =
        lock(&kernel.arguments).iter().map(|setting| setting.as_ref()?.argument()).collect();
    let arguments = arguments.ok_or(CL_INVALID_KERNEL_ARGS)?;
    // A launch of no work-items is valid, and still has its place in the queue.
    if shape.global.contains(&0) {
        return request.submit(kind, Command::nothing(), false);
    }
    let most = runtime::Device::MAX_GROUP_SIZE;
    require(shape.local.unwrap_or_default().iter().all(|&size| size <= most), CL_INVALID_WORK_ITEM_SIZE)?;
    // SAFETY: OpenCL makes the application answer for its kernels' accesses, and for ordering its own with them.
    let command = unsafe { kernel.kernel.launch(&shape, &arguments) }.map_err(|error| context.report(error))?;
    request.submit(kind, command, false)
}

pub fn get_info(kernel: Ref<Kernel>, name: cl_kernel_info) -> Result<Info> {
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Info::text(kernel.kernel.name()),
        CL_KERNEL_NUM_ARGS => Info::uint(kernel.kernel.params().len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => Info::uint(kernel.references()),
        CL_KERNEL_CONTEXT => Info::handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => Info::handle(&kernel.program),
        CL_KERNEL_ATTRIBUTES => match kernel.kernel.required_group_size() {
            Some([x, y, z]) => Info::text(&format!("reqd_work_group_size({x},{y},{z})")),
            None => Info::text(""),
        },
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn get_group_info(kernel: Ref<Kernel>, _: Option<Ref<Device>>, name: cl_kernel_work_group_info) -> Result<Info> {
    let required = kernel.kernel.required_group_size().unwrap_or_default();
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::size(runtime::Device::MAX_GROUP_SIZE as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::list(&required.map(|size| size as usize)),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::size(kernel.program.context.device.lanes()),
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::ulong(kernel.kernel.usage().private_bytes),
        CL_KERNEL_LOCAL_MEM_SIZE => {
            let arguments: Vec<Argument> =
                lock(&kernel.arguments).iter().flatten().filter_map(Setting::argument).collect();
            Info::ulong(kernel.kernel.local_bytes(&arguments))
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn get_argument_info(kernel: Ref<Kernel>, index: cl_uint, name: cl_kernel_arg_info) -> Result<Info> {
    let param = kernel.kernel.params().get(index as usize).ok_or(CL_INVALID_ARG_INDEX)?;
    Ok(match name {
        CL_KERNEL_ARG_NAME => Info::text(&param.name),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&param.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => Info::ulong(qualifiers(param)),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::uint(CL_KERNEL_ARG_ACCESS_NONE),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::uint(match param.kind {
            ParamKind::Scalar | ParamKind::Image(..) | ParamKind::Sampler | ParamKind::Bytes(_) => {
                CL_KERNEL_ARG_ADDRESS_PRIVATE
            }
            ParamKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParamKind::Buffer { .. } => match kernel.kernel.param_type(index as usize).address_space() {
                Some(AddressSpace::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                _ => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            },
        }),
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// Only what a pointer points to has qualifiers that the host is told of.
fn qualifiers(param: &KernelParam) -> cl_ulong {
    let is_pointer = matches!(param.kind, ParamKind::Buffer { .. } | ParamKind::Local { .. });
    let all = [
        (param.is_const, CL_KERNEL_ARG_TYPE_CONST),
        (param.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (param.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    all.into_iter().filter(|&(is_set, _)| is_pointer && is_set).map(|(_, bit)| cl_ulong::from(bit)).sum()
}
