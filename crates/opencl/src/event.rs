//! Events: waiting, status, callbacks and profiling.

use std::ffi::c_void;

use lanewright_runtime::{self as runtime, ErrorKind, Status};
use opencl_sys::*;

use crate::boundary::{In, Info, Kind, OrCode, Ref, Result, UserData, code_of, require};
use crate::context::Context;
use crate::platform::PLATFORM;
use crate::queue::Queue;

pub struct Event {
    pub event: runtime::Event,
    pub kind: cl_command_type,
    pub context: Ref<Context>,
    /// A user event has none.
    pub queue: Option<Ref<Queue>>,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

pub fn create(context: Ref<Context>) -> Result<cl_event> {
    let event = runtime::Event::user(&context.device.runtime);
    Ok(Ref::new(Event { event, kind: CL_COMMAND_USER, context, queue: None }).hand_out())
}

pub fn set_status(event: Ref<Event>, status: cl_int) -> Result<()> {
    require(event.kind == CL_COMMAND_USER, CL_INVALID_EVENT)?;
    let outcome = match status {
        CL_COMPLETE => Ok(()),
        ..0 => Err(ErrorKind::Cancelled(status).because(format!("a user event was given the status {status}"))),
        _ => return Err(CL_INVALID_VALUE),
    };
    event.event.finish_by_host(outcome).or_code()
}

pub fn wait(count: cl_uint, events: In<cl_event>) -> Result<()> {
    // SAFETY: `count` is the length of this list of handles.
    let events = unsafe { events.objects::<Event>(count, CL_INVALID_VALUE) }?;
    let context = &events.first().ok_or(CL_INVALID_VALUE)?.context;
    require(events.iter().all(|event| event.context == *context), CL_INVALID_CONTEXT)?;
    let failures = events.iter().filter_map(|event| event.event.wait().err());
    let codes: Vec<cl_int> = failures.map(|error| context.report(error)).collect();
    require(codes.is_empty(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
}

pub fn get_info(event: Ref<Event>, name: cl_event_info) -> Result<Info> {
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => Info::handle::<Queue>(event.queue.as_ref()),
        CL_EVENT_CONTEXT => Info::handle(&event.context),
        CL_EVENT_COMMAND_TYPE => Info::uint(event.kind),
        CL_EVENT_REFERENCE_COUNT => Info::uint(event.references()),
        CL_EVENT_COMMAND_EXECUTION_STATUS => Info::int(match event.event.poll() {
            Ok(Status::Queued) => CL_QUEUED,
            Ok(Status::Ready) => CL_SUBMITTED,
            Ok(Status::Running) => CL_RUNNING,
            Ok(Status::Finished) => CL_COMPLETE,
            Err(error) => code_of(&error),
        }),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn get_profiling_info(event: Ref<Event>, name: cl_profiling_info) -> Result<Info> {
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => Status::Queued,
        CL_PROFILING_COMMAND_SUBMIT => Status::Ready,
        CL_PROFILING_COMMAND_START => Status::Running,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => Status::Finished,
        _ => return Err(CL_INVALID_VALUE),
    };
    let times = event.event.times().ok_or(CL_PROFILING_INFO_NOT_AVAILABLE)?;
    Ok(Info::ulong(PLATFORM.nanoseconds_at(times.at(status))))
}

pub fn set_callback(
    event: Ref<Event>,
    wanted: cl_int,
    callback: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    user_data: UserData,
) -> Result<()> {
    let callback = callback.ok_or(CL_INVALID_VALUE)?;
    let status = match wanted {
        CL_SUBMITTED => Status::Ready,
        CL_RUNNING => Status::Running,
        CL_COMPLETE => Status::Finished,
        _ => return Err(CL_INVALID_VALUE),
    };
    event.event.clone().on(status, move |outcome| {
        // SAFETY: the application gave this callback for this purpose, and `event` keeps the handle valid.
        unsafe { callback(event.handle(), outcome.or_code().err().unwrap_or(wanted), user_data.pointer()) }
    });
    Ok(())
}
