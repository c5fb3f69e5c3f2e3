//! Command queues, and the parts that all enqueuing calls have in common.

use std::sync::Mutex;

use lanewright_runtime::{self as runtime, Command, Order, lock};
use opencl_sys::*;

use crate::boundary::{self, In, Info, Kind, OrCode, Out, Ref, Result, pairs, require};
use crate::context::Context;
use crate::device::Device;
use crate::event::Event;

pub const SUPPORTED_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    queue: runtime::Queue,
    properties: Mutex<cl_command_queue_properties>,
    property_list: Vec<cl_queue_properties>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

/// Where a command goes, what it waits for, and who wants its event.
pub struct Request {
    pub queue: Ref<Queue>,
    waits: Vec<runtime::Event>,
    event: Option<Out<cl_event>>,
}

impl Request {
    /// # Safety
    /// `waits` must hold `count` handles.
    pub unsafe fn new(queue: Ref<Queue>, count: cl_uint, waits: In<cl_event>, event: Out<cl_event>) -> Result<Request> {
        // SAFETY: the caller's promise is passed on.
        let waits = unsafe { waits.objects::<Event>(count, Event::INVALID) }.or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
        Request::after(queue, &waits, Some(event))
    }

    fn after(queue: Ref<Queue>, waits: &[Ref<Event>], event: Option<Out<cl_event>>) -> Result<Request> {
        require(waits.iter().all(|event| event.context == queue.context), CL_INVALID_CONTEXT)?;
        Ok(Request { queue, waits: waits.iter().map(|event| event.event.clone()).collect(), event })
    }

    /// Checks that an object of this context may be used in the command.
    pub fn admit(&self, context: &Ref<Context>) -> Result<()> {
        require(*context == self.queue.context, CL_INVALID_CONTEXT)
    }

    pub fn submit(self, kind: cl_command_type, command: Command, is_blocking: bool) -> Result<()> {
        let event = self.queue.queue.enqueue(command, &self.waits).or_code()?;
        if is_blocking {
            self.queue.queue.wait(&event).map_err(|error| self.queue.context.report(error))?;
        }
        self.give_event(kind, event);
        Ok(())
    }

    fn give_event(self, kind: cl_command_type, event: runtime::Event) {
        let Request { queue, event: wanted, .. } = self;
        if let Some(wanted) = wanted {
            wanted
                .set(|| Ref::new(Event { event, kind, context: queue.context.clone(), queue: Some(queue) }).hand_out());
        }
    }
}

pub fn create(
    context: Ref<Context>,
    device: Ref<Device>,
    properties: cl_command_queue_properties,
) -> Result<cl_command_queue> {
    new(context, device, properties, Vec::new())
}

pub fn create_with_properties(
    context: Ref<Context>,
    device: Ref<Device>,
    list: In<cl_queue_properties>,
) -> Result<cl_command_queue> {
    // SAFETY: this parameter is a list of properties.
    let list = unsafe { list.properties() };
    let (mut properties, mut has_size) = (0, false);
    for &[name, value] in pairs(list, CL_INVALID_VALUE)? {
        match cl_uint::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => properties = value,
            Ok(CL_QUEUE_SIZE) => has_size = true,
            _ => return Err(CL_INVALID_VALUE),
        }
    }
    require(!has_size || properties & CL_QUEUE_ON_DEVICE != 0, CL_INVALID_VALUE)?;
    new(context, device, properties, list.to_vec())
}

fn new(
    context: Ref<Context>,
    device: Ref<Device>,
    properties: cl_command_queue_properties,
    property_list: Vec<cl_queue_properties>,
) -> Result<cl_command_queue> {
    let (order, is_timed) = behaviour(properties)?;
    context.admit(&device)?;
    let queue = runtime::Queue::new(&device.runtime, order, is_timed);
    Ok(Ref::new(Queue { context, device, queue, properties: Mutex::new(properties), property_list }).hand_out())
}

/// The order of a queue's commands, and whether they are timed.
fn behaviour(properties: cl_command_queue_properties) -> Result<(Order, bool)> {
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    require(properties & !(SUPPORTED_PROPERTIES | on_device) == 0, CL_INVALID_VALUE)?;
    require(properties & on_device == 0, CL_INVALID_QUEUE_PROPERTIES)?;
    let order =
        if properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0 { Order::InOrder } else { Order::OutOfOrder };
    Ok((order, properties & CL_QUEUE_PROFILING_ENABLE != 0))
}

pub fn set_properties(
    queue: Ref<Queue>,
    changed: cl_command_queue_properties,
    is_on: bool,
    earlier: Out<cl_command_queue_properties>,
) -> Result<()> {
    behaviour(changed)?;
    let mut properties = lock(&queue.properties);
    earlier.set(|| *properties);
    *properties = if is_on { *properties | changed } else { *properties & !changed };
    let (order, is_timed) = behaviour(*properties)?;
    queue.queue.reconfigure(order, is_timed).or_code()
}

pub fn release(queue: Ref<Queue>) -> Result<()> {
    queue.queue.flush();
    boundary::release(queue)
}

pub fn get_info(queue: Ref<Queue>, name: cl_command_queue_info) -> Result<Info> {
    Ok(match name {
        CL_QUEUE_CONTEXT => Info::handle(&queue.context),
        CL_QUEUE_DEVICE => Info::handle(&queue.device),
        CL_QUEUE_REFERENCE_COUNT => Info::uint(queue.references()),
        CL_QUEUE_PROPERTIES => Info::ulong(*lock(&queue.properties)),
        CL_QUEUE_PROPERTIES_ARRAY => Info::list(&queue.property_list),
        CL_QUEUE_DEVICE_DEFAULT => Info::pointer(std::ptr::null_mut()),
        // Only a queue on the device has a size.
        CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn flush(queue: Ref<Queue>) -> Result<()> {
    queue.queue.flush();
    Ok(())
}

pub fn finish(queue: Ref<Queue>) -> Result<()> {
    queue.queue.finish().map_err(|error| queue.context.report(error))
}

pub fn marker(request: Request) -> Result<()> {
    let event = request.queue.queue.marker(&request.waits).or_code()?;
    request.give_event(CL_COMMAND_MARKER, event);
    Ok(())
}

pub fn barrier(request: Request) -> Result<()> {
    let event = request.queue.queue.barrier(&request.waits).or_code()?;
    request.give_event(CL_COMMAND_BARRIER, event);
    Ok(())
}

pub fn marker_after_all(queue: Ref<Queue>, event: Out<cl_event>) -> Result<()> {
    require(!event.is_null(), CL_INVALID_VALUE)?;
    marker(Request::after(queue, &[], Some(event))?)
}

pub fn barrier_after_all(queue: Ref<Queue>) -> Result<()> {
    barrier(Request::after(queue, &[], None)?)
}

pub fn barrier_after_events(queue: Ref<Queue>, count: cl_uint, events: In<cl_event>) -> Result<()> {
    require(count > 0, CL_INVALID_VALUE)?;
    // SAFETY: `count` is the length of this list of handles.
    barrier(Request::after(queue, &unsafe { events.objects(count, CL_INVALID_VALUE) }?, None)?)
}
