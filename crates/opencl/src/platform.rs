//! The one platform.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Instant;

use lanewright_runtime::{self as runtime};
use opencl_sys::*;

use crate::boundary::{Info, Kind, Out, Ref, Result, require};
use crate::device::{Device, platform_extensions};

pub const NAME: &str = lanewright_runtime::PLATFORM_NAME;
pub const VERSION: &str = concat!("OpenCL 3.0 Lanewright ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = make_version(3, 0, 0);
pub const PROFILE: &str = "FULL_PROFILE";

pub static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| {
    Ref::new(Platform { device: LazyLock::new(open_device), gpus: LazyLock::new(open_gpus), epoch: Instant::now() })
});

pub struct Platform {
    /// Opened when first asked for, since a loader brings up every driver, wanted or not.
    pub device: LazyLock<Option<Ref<Device>>>,
    /// NVIDIA's driver is loaded only when a GPU is asked for.
    pub gpus: LazyLock<Vec<Ref<Device>>>,
    /// What profiling times and timers count from.
    epoch: Instant,
}

impl Platform {
    pub fn nanoseconds_at(&self, time: Instant) -> cl_ulong {
        time.duration_since(self.epoch).as_nanos() as cl_ulong
    }

    pub fn now(&self) -> cl_ulong {
        self.nanoseconds_at(Instant::now())
    }
}

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

fn open_device() -> Option<Ref<Device>> {
    // OpenCL has no way to say why a device is missing, and only one of our own variables can be the cause.
    Device::open().inspect_err(print).ok().map(Ref::new)
}

fn open_gpus() -> Vec<Ref<Device>> {
    PLATFORM.device.iter().flat_map(|cpu| cpu.gpus()).map(Ref::new).collect()
}

pub fn print(error: &runtime::Error) {
    let _ = writeln!(std::io::stderr(), "lanewright: {error}");
}

pub fn get_ids(capacity: cl_uint, ids: Out<cl_platform_id>, count: Out<cl_uint>) -> Result<()> {
    let _delay = runtime::delay_forks();
    list(capacity, ids, count, || Ok(vec![PLATFORM.handle()]))
}

/// Answers a call that lists handles.
pub fn list(
    capacity: cl_uint,
    ids: Out<cl_platform_id>,
    count: Out<cl_uint>,
    find: impl FnOnce() -> Result<Vec<cl_platform_id>>,
) -> Result<()> {
    require(if ids.is_null() { !count.is_null() } else { capacity > 0 }, CL_INVALID_VALUE)?;
    let found = find();
    count.set(|| found.as_ref().map_or(0, Vec::len) as cl_uint);
    // SAFETY: there is room for `capacity` handles.
    found.map(|handles| unsafe { ids.set_all(handles.into_iter().take(capacity as usize)) })
}

pub fn get_info(_: Option<Ref<Platform>>, name: cl_platform_info) -> Result<Info> {
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(PROFILE),
        CL_PLATFORM_VERSION => Info::text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => Info::uint(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text(NAME),
        CL_PLATFORM_EXTENSIONS => Info::names(platform_extensions()),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Info::versioned(platform_extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::ulong(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("LW"),
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// Unloading is a hint, and this compiler holds next to nothing between builds.
pub fn unload_compiler(_: Ref<Platform>) -> Result<()> {
    Ok(())
}

pub fn unload_any_compiler() -> Result<()> {
    Ok(())
}
