//! Handles, buffers, kernels and events, and the errors that their misuse gets.

use std::sync::mpsc::{self, Sender};

use crate::support::*;

pub const SOURCE: &CStr = c"kernel void add(global int *p, int n, local int *unused) { p[get_global_id(0)] += n; }";

impl Session {
    /// A kernel that adds 5 to each element of the buffer. It outlives its program's handle.
    pub fn adder(&self, buffer: Handle) -> Handle {
        let (program, _) = self.program(SOURCE);
        let kernel = create!(clCreateKernel(program, c"add".as_ptr())).unwrap();
        succeed!(clReleaseProgram(program));
        succeed!(clSetKernelArg(kernel, 0, 8, (&raw const buffer).cast()));
        succeed!(clSetKernelArg(kernel, 1, 4, [5i32].as_ptr().cast()));
        succeed!(clSetKernelArg(kernel, 2, 64, null()));
        kernel
    }
}

#[test]
fn the_table_has_no_hole_and_absent_features_get_their_codes() {
    const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();
    // SAFETY: the table is made of function pointers alone.
    assert!(!unsafe { std::mem::transmute::<cl_icd_dispatch, [usize; ENTRIES]>(*table()) }.contains(&0));
    let session = Session::new();
    let (context, device, buffer) = (session.context, session.device, session.buffer(0, &mut [0]));
    assert_eq!(create!(clCreatePipe(context, 0, 4, 4, null())), Err(CL_INVALID_OPERATION));
    assert_eq!(call!(clGetPipeInfo(buffer, CL_PIPE_PACKET_SIZE, 0, null_mut(), null_mut())), CL_INVALID_MEM_OBJECT);
    assert_eq!(create!(clCreateProgramWithIL(context, [0u32].as_ptr().cast(), 4)), Err(CL_INVALID_VALUE));
    assert_eq!(call!(clSetDefaultDeviceCommandQueue(context, device, session.queue)), CL_INVALID_OPERATION);
    let on_device = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0];
    assert_eq!(
        create!(clCreateCommandQueueWithProperties(context, device, on_device.as_ptr())),
        Err(CL_INVALID_QUEUE_PROPERTIES)
    );
}

#[test]
fn queries_give_sizes_values_and_errors() {
    let Session { device, context, queue } = Session::new();
    assert_eq!(text(ask!(clGetPlatformInfo(platform(), CL_PLATFORM_NAME))), "Lanewright");
    assert!(text(ask!(clGetDeviceInfo(device, CL_DEVICE_NAME))).ends_with(')'));
    assert_eq!(ask!(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT)), context.addr().to_ne_bytes());
    assert_eq!(
        call!(clGetDeviceInfo(device, CL_DEVICE_TYPE, 7, [0u8; 7].as_mut_ptr().cast(), null_mut())),
        CL_INVALID_VALUE
    );
    assert_eq!(call!(clGetDeviceInfo(device, 0, 0, null_mut(), null_mut())), CL_INVALID_VALUE);
    assert_eq!(call!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 0, null_mut(), &mut 0)), CL_DEVICE_NOT_FOUND);
}

#[test]
fn a_kernel_works_in_the_hosts_own_memory() {
    let (session, mut values) = (Session::new(), [1, 2, 3, 4, 5]);
    let buffer = session.buffer(CL_MEM_USE_HOST_PTR, &mut values[1..]);
    assert_eq!(session.launch(session.adder(buffer), 3, 1), CL_SUCCESS);
    let queue = session.queue;
    let mapped = create!(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 4, 8, 0, null(), null_mut())).unwrap();
    assert_eq!((mapped.addr(), values), ((&raw const values[2]).addr(), [1, 7, 8, 9, 5]));
    succeed!(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, null(), null_mut()));
    assert_eq!(call!(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, null(), null_mut())), CL_INVALID_VALUE);
}

#[test]
fn buffers_are_filled_copied_and_divided() {
    let session = Session::new();
    let (queue, buffer) = (session.queue, session.buffer(CL_MEM_COPY_HOST_PTR, &mut [1; 36]));
    let region = cl_buffer_region { origin: 128, size: 16 };
    let part = create!(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast())).unwrap();
    succeed!(clEnqueueFillBuffer(queue, part, [7, 8].as_ptr().cast(), 8, 0, 16, 0, null(), null_mut()));
    succeed!(clEnqueueCopyBuffer(queue, part, buffer, 4, 4, 12, 0, null(), null_mut()));
    assert_eq!(session.read(buffer), [1, 8, 7, 8, 1]);
    assert_eq!(call!(clEnqueueCopyBuffer(queue, part, buffer, 0, 124, 8, 0, null(), null_mut())), CL_MEM_COPY_OVERLAP);
    assert_eq!(call!(clEnqueueCopyBuffer(queue, part, buffer, 12, 0, 8, 0, null(), null_mut())), CL_INVALID_VALUE);
    for (flags, size, code) in [
        (0, 0, CL_INVALID_BUFFER_SIZE),
        (0, usize::MAX, CL_INVALID_BUFFER_SIZE),
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, CL_INVALID_VALUE),
        (CL_MEM_COPY_HOST_PTR, 4, CL_INVALID_HOST_PTR),
    ] {
        assert_eq!(create!(clCreateBuffer(session.context, flags, size, null_mut())), Err(code));
    }
}

#[test]
fn a_failed_build_fills_the_log() {
    let session = Session::new();
    let (program, status) = session.program(c"kernel void k() {\n  oops;\n}");
    assert_eq!(status, CL_BUILD_PROGRAM_FAILURE);
    assert!(text(ask!(clGetProgramBuildInfo(program, session.device, CL_PROGRAM_BUILD_LOG))).contains("<source>:2:3"));
    assert_eq!(create!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(
        call!(clBuildProgram(program, 0, null(), c"-what".as_ptr(), None, null_mut())),
        CL_INVALID_BUILD_OPTIONS
    );
}

#[test]
fn bad_arguments_and_sizes_leave_the_kernel_usable() {
    let session = Session::new();
    let (program, _) = session.program(SOURCE);
    assert_eq!(create!(clCreateKernel(program, c"sub".as_ptr())), Err(CL_INVALID_KERNEL_NAME));
    let unset = create!(clCreateKernel(program, c"add".as_ptr())).unwrap();
    assert_eq!(session.launch(unset, 2, 1), CL_INVALID_KERNEL_ARGS);
    assert_eq!(call!(clBuildProgram(program, 0, null(), null(), None, null_mut())), CL_INVALID_OPERATION);

    let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [0, 1]);
    let (kernel, word) = (session.adder(buffer), (&raw const session.queue).cast());
    for (index, size, value, code) in [
        (3, 4, word, CL_INVALID_ARG_INDEX),
        (0, 4, word, CL_INVALID_ARG_SIZE),
        (0, 8, word, CL_INVALID_MEM_OBJECT),
        (1, 8, word, CL_INVALID_ARG_SIZE),
        (1, 4, null(), CL_INVALID_ARG_VALUE),
        (2, 8, word, CL_INVALID_ARG_VALUE),
    ] {
        assert_eq!(call!(clSetKernelArg(kernel, index, size, value)), code);
    }
    assert_eq!(session.launch(kernel, 4, 3), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(Session::new().launch(kernel, 2, 1), CL_INVALID_CONTEXT);
    assert_eq!([session.launch(kernel, 0, 1), session.launch(kernel, 2, 2)], [CL_SUCCESS; 2]);
    assert_eq!(session.read(buffer), [5, 6]);
    let status = call!(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, 0, null_mut(), null_mut()));
    assert_eq!(status, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    assert_eq!(ask!(clGetKernelWorkGroupInfo(kernel, null_mut(), CL_KERNEL_LOCAL_MEM_SIZE)), 64u64.to_ne_bytes());
}

pub unsafe extern "C" fn send_status(_: cl_event, status: cl_int, sender: *mut c_void) {
    // SAFETY: the test boxed this sender for this one call.
    unsafe { Box::from_raw(sender.cast::<Sender<cl_int>>()) }.send(status).unwrap();
}

#[test]
fn a_user_event_releases_or_cancels_a_launch() {
    let cancelled = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    for (verdict, status, value) in [(CL_COMPLETE, CL_COMPLETE, 5), (-1234, cancelled, 0)] {
        let session = Session::new();
        let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [0]);
        let (gate, mut event) = (create!(clCreateUserEvent(session.context)).unwrap(), null_mut());
        succeed!(clEnqueueTask(session.queue, session.adder(buffer), 1, &gate, &mut event));
        let (sender, statuses) = mpsc::channel::<cl_int>();
        succeed!(clSetEventCallback(event, CL_COMPLETE, Some(send_status), Box::into_raw(Box::new(sender)).cast()));
        assert_eq!(ask!(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)), CL_QUEUED.to_ne_bytes());

        succeed!(clSetUserEventStatus(gate, verdict));
        assert_eq!(statuses.recv(), Ok(status));
        assert_eq!((call!(clWaitForEvents(1, &event)), session.read(buffer)), (status, [value]));
        let profiling = call!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, null_mut(), null_mut()));
        assert_eq!(profiling, if status == CL_COMPLETE { CL_SUCCESS } else { CL_PROFILING_INFO_NOT_AVAILABLE });
        assert_eq!(call!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    }
}

unsafe extern "C" fn send_handle(handle: Handle, sender: *mut c_void) {
    // SAFETY: the test keeps this sender until it has heard from every callback.
    unsafe { &*sender.cast::<Sender<Handle>>() }.send(handle).unwrap();
}

#[test]
fn an_object_outlives_all_that_use_it_and_then_says_so() {
    let session = Session::new();
    let (mut sender, destroyed) = mpsc::channel::<Handle>();
    let (buffer, region) = (session.buffer(0, &mut [0; 4]), cl_buffer_region { origin: 0, size: 4 });
    let part = create!(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast())).unwrap();
    succeed!(clSetContextDestructorCallback(session.context, Some(send_handle), (&raw mut sender).cast()));
    for memory in [buffer, part] {
        succeed!(clSetMemObjectDestructorCallback(memory, Some(send_handle), (&raw mut sender).cast()));
    }
    succeed!(clReleaseContext(session.context));
    succeed!(clReleaseCommandQueue(session.queue));
    succeed!(clReleaseMemObject(buffer));
    assert!(destroyed.try_recv().is_err());
    succeed!(clReleaseMemObject(part));
    assert_eq!(Vec::from_iter(destroyed.try_iter()), [part, buffer, session.context]);
}

#[test]
fn timers_and_profiling_read_one_clock_and_a_queue_can_stop_profiling() {
    let Session { device, queue, .. } = Session::new();
    let (mut before, mut after, mut event, mut earlier) = (0, 0, null_mut(), 0);
    succeed!(clGetHostTimer(device, &mut before));
    succeed!(clEnqueueMarker(queue, &mut event));
    succeed!(clFinish(queue));
    succeed!(clGetDeviceAndHostTimer(device, &mut after, &mut 0));
    let time = |name| number::<u64>(ask!(clGetEventProfilingInfo(event, name)));
    let times = Vec::from_iter((CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE).map(time));
    assert!([&[before], &times[..], &[after]].concat().is_sorted());

    succeed!(clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_FALSE, &mut earlier));
    succeed!(clEnqueueMarker(queue, &mut event));
    succeed!(clFinish(queue));
    let status = call!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, null_mut(), null_mut()));
    assert_eq!((earlier, status), (CL_QUEUE_PROFILING_ENABLE, CL_PROFILING_INFO_NOT_AVAILABLE));
}

#[test]
fn the_device_poses_as_a_gpu_when_asked() {
    in_a_child_process(("LANEWRIGHT_POSE_AS_GPU", "1"), || {
        let mut device = null_mut();
        succeed!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 1, &mut device, null_mut()));
        assert_eq!(number::<u64>(ask!(clGetDeviceInfo(device, CL_DEVICE_TYPE))), CL_DEVICE_TYPE_GPU);
        assert_eq!(Session::new().device, device);
    });
}
