//! Calls from many threads at once, and from callbacks.

use std::sync::mpsc;

use crate::objects::{SOURCE, send_status};
use crate::support::*;

#[test]
fn many_threads_share_a_context_a_queue_and_a_program() {
    let session = Session::new();
    let handles =
        [session.device, session.context, session.queue, session.program(SOURCE).0].map(Handle::expose_provenance);
    std::thread::scope(|scope| {
        for addend in 0..8 {
            scope.spawn(move || {
                let [device, context, queue, program] = handles.map(std::ptr::with_exposed_provenance_mut);
                let session = Session { device, context, queue };
                let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [0; 4]);
                for _ in 0..50 {
                    let kernel = create!(clCreateKernel(program, c"add".as_ptr())).unwrap();
                    set(kernel, 0, buffer);
                    set(kernel, 1, addend);
                    succeed!(clSetKernelArg(kernel, 2, 4, null()));
                    assert_eq!(session.launch(kernel, 4, 2), CL_SUCCESS);
                    succeed!(clReleaseKernel(kernel));
                }
                assert_eq!(session.read(buffer), [50 * addend; 4]);
            });
        }
    });
}

#[test]
fn threads_build_launch_and_retain_at_once_on_queues_of_their_own() {
    let session = Session::new();
    let total = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [0]);
    let handles = [session.device, session.context, total].map(Handle::expose_provenance);
    std::thread::scope(|scope| {
        for thread in 0..16 {
            scope.spawn(move || {
                let [device, context, total] = handles.map(std::ptr::with_exposed_provenance_mut);
                let queue = create!(clCreateCommandQueue(context, device, 0)).unwrap();
                let session = Session { device, context, queue };
                for round in 0..4 {
                    succeed!(clRetainMemObject(total));
                    let kernel = session.kernel(&format!(
                        "kernel void k(global int *total, global int *own) {{
                            own[get_global_id(0)] = {thread} + rint(exp2({round}.0f + atomic_inc(total) / 65536));
                        }}"
                    ));
                    let own = session.buffer(0, &mut [0; 100]);
                    session.run(kernel, 100, &[total, own]);
                    assert_eq!(session.read(own), [thread + (1 << round); 100]);
                    succeed!(clReleaseMemObject(total));
                }
            });
        }
    });
    assert_eq!(session.read(total), [16 * 4 * 100]);
    assert_eq!(number::<u32>(ask!(clGetMemObjectInfo(total, CL_MEM_REFERENCE_COUNT))), 1);
}

#[test]
fn a_callback_comes_without_a_flush_or_a_wait() {
    let session = Session::new();
    let (buffer, mut event) = (session.buffer(CL_MEM_COPY_HOST_PTR, &mut [0]), null_mut());
    succeed!(clEnqueueTask(session.queue, session.adder(buffer), 0, null(), &mut event));
    let (sender, statuses) = mpsc::channel::<cl_int>();
    succeed!(clSetEventCallback(event, CL_COMPLETE, Some(send_status), Box::into_raw(Box::new(sender)).cast()));
    assert_eq!(statuses.recv(), Ok(CL_COMPLETE));
}

unsafe extern "C" fn open_gate(event: cl_event, _: cl_int, gate: *mut c_void) {
    succeed!(clReleaseEvent(event));
    succeed!(clSetUserEventStatus(gate, CL_COMPLETE));
}

#[test]
fn out_of_order_a_later_command_and_its_callback_can_release_an_earlier_one() {
    let Session { device, context, .. } = Session::new();
    let queue = create!(clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)).unwrap();
    let session = Session { device, context, queue };
    let (buffer, gate) = (session.buffer(0, &mut [0]), create!(clCreateUserEvent(context)).unwrap());
    let mut filled = null_mut();
    succeed!(clEnqueueTask(queue, session.adder(buffer), 1, &gate, null_mut()));
    succeed!(clEnqueueFillBuffer(queue, buffer, [30].as_ptr().cast(), 4, 0, 4, 0, null(), &mut filled));
    succeed!(clSetEventCallback(filled, CL_COMPLETE, Some(open_gate), gate));
    succeed!(clEnqueueBarrier(queue));
    assert_eq!(session.read(buffer), [35]);
}
