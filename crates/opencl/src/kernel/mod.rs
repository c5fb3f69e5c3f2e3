//! Kernel objects.

pub mod arguments;
pub mod info;
pub mod launch;

use std::borrow::Cow;
use std::ffi::c_char;
use std::sync::{Arc, Mutex};

use lanewright_ir::KernelParam;
use lanewright_runtime::{self as runtime, lock};
use opencl_sys::*;

use crate::boundary::{In, Kind, OrCode, Out, Ref, Result, require};
use crate::device::Device;
use crate::program::Program;
use arguments::Setting;

pub struct Kernel {
    program: Ref<Program>,
    /// Keeps the program from being built again.
    executable: Arc<runtime::Program>,
    kernel: runtime::Kernel,
    arguments: Mutex<Vec<Option<Setting>>>,
}

impl Kernel {
    /// With no device, for the one that the program was built for.
    fn on(&self, device: Option<&Ref<Device>>) -> Result<Cow<'_, runtime::Kernel>> {
        let context = &self.program.context;
        let Some(other) = device.filter(|&device| *device != context.device) else {
            return Ok(Cow::Borrowed(&self.kernel));
        };
        context.admit(other)?;
        self.kernel.on(&other.runtime).map(Cow::Owned).map_err(|error| context.report(error))
    }

    fn param(&self, index: cl_uint) -> Result<&KernelParam> {
        self.kernel.params().get(index as usize).ok_or(CL_INVALID_ARG_INDEX)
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
