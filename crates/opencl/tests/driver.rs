//! Calls the driver as a loader does: through the table that each handle points to.

#![expect(unsafe_code, reason = "the C boundary")]

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Sender};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

type Handle = *mut c_void;

const SOURCE: &CStr = c"kernel void add(global int *p, int n, local int *unused) { p[get_global_id(0)] += n; }";

fn platform() -> Handle {
    let mut platform = null_mut();
    // SAFETY: there is room for one handle.
    assert_eq!(unsafe { lanewright_opencl::clIcdGetPlatformIDsKHR(1, &mut platform, null_mut()) }, CL_SUCCESS);
    platform
}

fn table() -> &'static cl_icd_dispatch {
    // SAFETY: a handle starts with a pointer to its driver's table.
    unsafe { *platform().cast() }
}

macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        let function = table().$function.unwrap();
        // SAFETY: every pointer that a test passes is null or as the specification asks.
        unsafe { function($($argument),*) }
    }};
}

macro_rules! succeed {
    ($($call:tt)*) => { assert_eq!(call!($($call)*), CL_SUCCESS) };
}

/// For a call that returns its status through its last parameter.
macro_rules! create {
    ($function:ident($($argument:expr),*)) => {{
        let mut status = 1;
        let handle = call!($function($($argument,)* &mut status));
        assert_eq!(handle.is_null(), status != CL_SUCCESS);
        if status == CL_SUCCESS { Ok(handle) } else { Err(status) }
    }};
}

/// The bytes of an answer, asked for in the usual two steps.
macro_rules! ask {
    ($function:ident($($argument:expr),*)) => {{
        let mut size = 0;
        succeed!($function($($argument,)* 0, null_mut(), &mut size));
        let mut bytes = vec![0u8; size];
        succeed!($function($($argument,)* size, bytes.as_mut_ptr().cast(), null_mut()));
        bytes
    }};
}

fn text(bytes: Vec<u8>) -> String {
    CStr::from_bytes_with_nul(&bytes).unwrap().to_str().unwrap().to_owned()
}

struct Session {
    device: Handle,
    context: Handle,
    queue: Handle,
}

impl Session {
    fn new() -> Session {
        let mut device = null_mut();
        succeed!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
        let context = create!(clCreateContext(null(), 1, &device, None, null_mut())).unwrap();
        let queue = create!(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE)).unwrap();
        Session { device, context, queue }
    }

    fn buffer(&self, flags: cl_mem_flags, values: &mut [i32]) -> Handle {
        create!(clCreateBuffer(self.context, flags, size_of_val(values), values.as_mut_ptr().cast())).unwrap()
    }

    fn read<const N: usize>(&self, buffer: Handle) -> [i32; N] {
        let mut values = [0; N];
        succeed!(clEnqueueReadBuffer(
            self.queue,
            buffer,
            CL_TRUE,
            0,
            4 * N,
            values.as_mut_ptr().cast(),
            0,
            null(),
            null_mut()
        ));
        values
    }

    fn program(&self, source: &CStr) -> (Handle, cl_int) {
        let program = create!(clCreateProgramWithSource(self.context, 1, &mut source.as_ptr(), null())).unwrap();
        (program, call!(clBuildProgram(program, 0, null(), null(), None, null_mut())))
    }

    /// A kernel that adds 5 to each element of the buffer. It outlives its program's handle.
    fn adder(&self, buffer: Handle) -> Handle {
        let (program, _) = self.program(SOURCE);
        let kernel = create!(clCreateKernel(program, c"add".as_ptr())).unwrap();
        succeed!(clReleaseProgram(program));
        succeed!(clSetKernelArg(kernel, 0, 8, (&raw const buffer).cast()));
        succeed!(clSetKernelArg(kernel, 1, 4, [5i32].as_ptr().cast()));
        succeed!(clSetKernelArg(kernel, 2, 64, null()));
        kernel
    }

    fn launch(&self, kernel: Handle, global: usize, local: usize) -> cl_int {
        call!(clEnqueueNDRangeKernel(self.queue, kernel, 1, null(), &global, &local, 0, null(), null_mut()))
    }
}

#[test]
fn the_table_has_no_hole_and_refuses_what_is_not_built() {
    const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();
    // SAFETY: the table is made of function pointers alone.
    assert!(!unsafe { std::mem::transmute::<cl_icd_dispatch, [usize; ENTRIES]>(*table()) }.contains(&0));
    let Session { context, queue, .. } = Session::new();
    assert_eq!(create!(clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST)), Err(CL_INVALID_OPERATION));
    assert_eq!(call!(clEnqueueSVMUnmap(queue, null_mut(), 0, null(), null_mut())), CL_INVALID_OPERATION);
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
fn a_null_wrong_or_released_handle_gets_its_code() {
    let Session { context, queue, .. } = Session::new();
    assert_eq!(call!(clFinish(null_mut())), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(call!(clRetainMemObject(queue)), CL_INVALID_MEM_OBJECT);
    succeed!(clRetainContext(context));
    assert_eq!(ask!(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT)), 2u32.to_ne_bytes());
    succeed!(clReleaseCommandQueue(queue));
    assert_eq!(call!(clReleaseCommandQueue(queue)), CL_INVALID_COMMAND_QUEUE);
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
    assert_eq!(text(ask!(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME))), "n");
    assert_eq!(ask!(clGetKernelWorkGroupInfo(kernel, null_mut(), CL_KERNEL_LOCAL_MEM_SIZE)), 64u64.to_ne_bytes());
}

unsafe extern "C" fn send_status(_: cl_event, status: cl_int, sender: *mut c_void) {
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
