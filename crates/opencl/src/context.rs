//! A context only groups objects, owns shared memory and hears of errors.

use std::ffi::{CString, c_char, c_void};
use std::io::Write;
use std::sync::Mutex;

use lanewright_runtime::{self as runtime, ErrorKind, SharedMemory, lock};
use opencl_sys::*;

use crate::boundary::{In, Info, Kind, Ref, Result, UserData, code_of, pairs, require};
use crate::device::Device;
use crate::platform::{self, PLATFORM};

type Listener = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub struct Context {
    /// Programs are built for this one, which is the CPU if that is among them. The others compile from its build.
    pub device: Ref<Device>,
    pub devices: Vec<Ref<Device>>,
    pub shared: SharedMemory,
    properties: Vec<cl_context_properties>,
    listener: Listener,
    user_data: UserData,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

impl Drop for Context {
    fn drop(&mut self) {
        std::mem::take(&mut *lock(&self.destructors)).into_iter().rev().for_each(|callback| callback());
    }
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    pub fn admit(&self, device: &Ref<Device>) -> Result<()> {
        require(self.devices.contains(device), CL_INVALID_DEVICE)
    }

    pub fn list_devices(&self) -> Info {
        Info::list(&self.devices.iter().map(|device| device.handle().expose_provenance()).collect::<Vec<_>>())
    }

    /// Passes on the message that an error code cannot carry, and gives the code.
    pub fn report(&self, error: runtime::Error) -> cl_int {
        // A launch tells of its faults itself, since nobody may ever wait for it.
        if error.kind != ErrorKind::CheckFailed {
            self.tell(&error);
        }
        code_of(&error)
    }

    pub fn tell(&self, error: &runtime::Error) {
        let tuning = self.device.runtime.tuning();
        match error.kind {
            ErrorKind::CheckFailed => _ = writeln!(std::io::stderr(), "{error}"),
            ErrorKind::Setting if tuning.check.is_some() => platform::print(error),
            _ if tuning.dump.is_some() => platform::print(error),
            _ => {}
        }
        if let (Some(listener), Ok(message)) = (self.listener, CString::new(error.message.as_str())) {
            // SAFETY: the application gave this callback for this purpose, and the message outlives the call.
            unsafe { listener(message.as_ptr(), std::ptr::null(), 0, self.user_data.pointer()) };
        }
    }
}

pub fn create(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<cl_device_id>,
    listener: Listener,
    user_data: UserData,
) -> Result<cl_context> {
    // SAFETY: `count` is the length of this list of handles.
    let listed: Vec<Ref<Device>> = unsafe { devices.objects(count, CL_INVALID_VALUE) }?;
    let firsts = listed.iter().enumerate().filter(|&(index, device)| !listed[..index].contains(device));
    new(properties, firsts.map(|(_, device)| device.clone()).collect(), listener, user_data)
}

pub fn create_from_type(
    properties: In<cl_context_properties>,
    wanted: cl_device_type,
    listener: Listener,
    user_data: UserData,
) -> Result<cl_context> {
    new(properties, Device::of_type(wanted)?, listener, user_data)
}

fn new(
    properties: In<cl_context_properties>,
    devices: Vec<Ref<Device>>,
    listener: Listener,
    user_data: UserData,
) -> Result<cl_context> {
    let device = devices.iter().min_by_key(|device| !device.is_cpu()).ok_or(CL_INVALID_VALUE)?.clone();
    user_data.check(&listener)?;
    // SAFETY: this parameter is a list of properties.
    let properties = unsafe { properties.properties() }.to_vec();
    for &[name, value] in pairs(&properties, CL_INVALID_PROPERTY)? {
        match name {
            CL_CONTEXT_PLATFORM => require(value as usize == PLATFORM.handle().addr(), CL_INVALID_PLATFORM)?,
            CL_CONTEXT_INTEROP_USER_SYNC if matches!(value, 0 | 1) => {}
            _ => return Err(CL_INVALID_PROPERTY),
        }
    }
    let (shared, destructors) = Default::default();
    Ok(Ref::new(Context { device, devices, shared, properties, listener, user_data, destructors }).hand_out())
}

pub fn get_info(context: Ref<Context>, name: cl_context_info) -> Result<Info> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => Info::uint(context.references()),
        CL_CONTEXT_NUM_DEVICES => Info::uint(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => context.list_devices(),
        CL_CONTEXT_PROPERTIES => Info::list(&context.properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn set_destructor_callback(
    context: Ref<Context>,
    callback: Option<unsafe extern "C" fn(cl_context, *mut c_void)>,
    user_data: UserData,
) -> Result<()> {
    lock(&context.destructors).push(Box::new(user_data.destructor(callback, context.handle())?));
    Ok(())
}
