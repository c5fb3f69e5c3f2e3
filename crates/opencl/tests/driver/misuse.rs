//! Bad handles, sizes and regions, and memory that runs out. Each gets its code and harms nothing.

use crate::objects::SOURCE;
use crate::support::*;

/// An object, how to retain and release one of its kind, and the code for a handle that is not one.
type Kind = (Handle, [fn(Handle) -> cl_int; 2], cl_int);

macro_rules! counting {
    ($retain:ident, $release:ident) => {
        [|handle| call!($retain(handle)), |handle| call!($release(handle))]
    };
}

/// Each comes before those that it keeps alive.
fn one_of_each_kind() -> [Kind; 7] {
    let session = Session::new();
    let (context, (program, _)) = (session.context, session.program(SOURCE));
    let kernel = create!(clCreateKernel(program, c"add".as_ptr())).unwrap();
    let sampler = create!(clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST)).unwrap();
    [
        (create!(clCreateUserEvent(context)).unwrap(), counting!(clRetainEvent, clReleaseEvent), CL_INVALID_EVENT),
        (kernel, counting!(clRetainKernel, clReleaseKernel), CL_INVALID_KERNEL),
        (program, counting!(clRetainProgram, clReleaseProgram), CL_INVALID_PROGRAM),
        (sampler, counting!(clRetainSampler, clReleaseSampler), CL_INVALID_SAMPLER),
        (session.buffer(0, &mut [0]), counting!(clRetainMemObject, clReleaseMemObject), CL_INVALID_MEM_OBJECT),
        (session.queue, counting!(clRetainCommandQueue, clReleaseCommandQueue), CL_INVALID_COMMAND_QUEUE),
        (context, counting!(clRetainContext, clReleaseContext), CL_INVALID_CONTEXT),
    ]
}

/// It has a process to itself, where no other test can be given the slot of a released handle.
#[test]
fn a_null_wrong_or_released_handle_of_any_kind_gets_its_code() {
    in_a_child_process(("IS_CHILD", "1"), || {
        let kinds = one_of_each_kind();
        for (own, [retain, release], code) in kinds {
            for other in kinds.iter().map(|kind| kind.0).filter(|&other| other != own).chain([null_mut()]) {
                assert_eq!([retain(other), release(other)], [code; 2]);
            }
            assert_eq!([retain(own), release(own), release(own)], [CL_SUCCESS; 3]);
            assert_eq!([retain(own), release(own)], [code; 2]);
        }
    });
}

#[test]
fn a_released_object_is_refused_within_a_command_too() {
    in_a_child_process(("IS_CHILD", "1"), || {
        let session = Session::new();
        let [kept, released] = [(); 2].map(|()| session.buffer(CL_MEM_COPY_HOST_PTR, &mut [1]));
        let (queue, kernel) = (session.queue, session.adder(released));
        let event = create!(clCreateUserEvent(session.context)).unwrap();
        succeed!(clReleaseMemObject(released));
        succeed!(clReleaseEvent(event));
        assert_eq!(enqueue!(clEnqueueCopyBuffer(queue, released, kept, 0, 0, 4)), CL_INVALID_MEM_OBJECT);
        assert_eq!(session.launch(kernel, 1, 1), CL_INVALID_KERNEL_ARGS);
        assert_eq!(try_set(kernel, 0, released), CL_INVALID_MEM_OBJECT);
        set(kernel, 0, kept);
        assert_eq!(call!(clEnqueueTask(queue, kernel, 1, &event, null_mut())), CL_INVALID_EVENT_WAIT_LIST);
        assert_eq!(call!(clEnqueueTask(queue, kernel, 1, null(), null_mut())), CL_INVALID_EVENT_WAIT_LIST);
        assert_eq!((session.launch(kernel, 1, 1), session.read(kept)), (CL_SUCCESS, [6]));
    });
}

#[test]
fn no_command_touches_a_region_that_leaves_its_buffer() {
    let session = Session::new();
    let [buffer, other] = [(); 2].map(|()| session.buffer(CL_MEM_COPY_HOST_PTR, &mut [1, 2, 3, 4]));
    let (queue, mut values) = (session.queue, [9; 8]);
    let host: Handle = values.as_mut_ptr().cast();
    for (origin, size) in [(0, 20), (16, 4), (12, 8), (usize::MAX - 3, 4), (usize::MAX - 3, 8), (4, usize::MAX - 3)] {
        let region = cl_buffer_region { origin, size };
        let part = create!(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast()));
        let mapped = create!(clEnqueueMapBuffer(queue, buffer, CL_TRUE, 0, origin, size, 0, null(), null_mut()));
        let statuses = [
            enqueue!(clEnqueueReadBuffer(queue, buffer, CL_TRUE, origin, size, host)),
            enqueue!(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, origin, size, host)),
            enqueue!(clEnqueueFillBuffer(queue, buffer, host, 4, origin, size)),
            enqueue!(clEnqueueCopyBuffer(queue, other, buffer, 0, origin, size)),
            enqueue!(clEnqueueCopyBuffer(queue, other, buffer, origin, 0, size)),
            part.unwrap_err(),
            mapped.unwrap_err(),
        ];
        assert_eq!(statuses, [CL_INVALID_VALUE; 7], "{size} at {origin}");
    }
    assert_eq!(enqueue!(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, null_mut())), CL_INVALID_VALUE);
    assert_eq!((session.read(buffer), values), ([1, 2, 3, 4], [9; 8]));
}

#[test]
fn an_impossible_launch_is_refused() {
    let session = Session::new();
    let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [0]);
    let (kernel, most) = (session.adder(buffer), usize::MAX);
    for (dimensions, offset, global, local, code) in [
        (0, [0; 3], [1; 3], [1; 3], CL_INVALID_WORK_DIMENSION),
        (4, [0; 3], [1; 3], [1; 3], CL_INVALID_WORK_DIMENSION),
        (3, [0; 3], [most; 3], [1; 3], CL_INVALID_GLOBAL_WORK_SIZE),
        (1, [most; 3], [2; 3], [1; 3], CL_INVALID_GLOBAL_OFFSET),
        (1, [0; 3], [1 << 20; 3], [1 << 20; 3], CL_INVALID_WORK_ITEM_SIZE),
        (3, [0; 3], [64; 3], [64; 3], CL_INVALID_WORK_GROUP_SIZE),
        (1, [0; 3], [1; 3], [0; 3], CL_INVALID_WORK_GROUP_SIZE),
    ] {
        let [offset, global, local] = [&offset, &global, &local].map(|sizes: &[usize; 3]| sizes.as_ptr());
        assert_eq!(enqueue!(clEnqueueNDRangeKernel(session.queue, kernel, dimensions, offset, global, local)), code);
    }
    for (local_bytes, code) in [(most, CL_OUT_OF_RESOURCES), (4, CL_SUCCESS)] {
        succeed!(clSetKernelArg(kernel, 2, local_bytes, null()));
        assert_eq!(session.launch(kernel, 1, 1), code);
    }
    assert_eq!(session.read(buffer), [5]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_allocation_that_the_system_refuses_gets_its_code() {
    const SIDE: usize = 1 << 14;
    in_a_child_process(("IS_CHILD", "1"), || {
        let session = Session::new();
        let limit = libc::rlimit { rlim_cur: (SIDE * SIDE) as u64, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the limit outlives the call, and binds only this test's own process.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) }, 0);

        let buffer = create!(clCreateBuffer(session.context, 0, SIDE * SIDE, null_mut()));
        let plane = describe(CL_MEM_OBJECT_IMAGE2D, [SIDE, SIDE, 1]);
        let image = session.image(0, (CL_R, CL_UNORM_INT8), plane, null_mut::<u8>());
        assert_eq!([buffer, image], [Err(CL_MEM_OBJECT_ALLOCATION_FAILURE); 2]);
        assert!(call!(clSVMAlloc(session.context, 0, SIDE * SIDE, 0)).is_null());

        let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [1]);
        assert_eq!((session.launch(session.adder(buffer), 1, 1), session.read(buffer)), (CL_SUCCESS, [6]));
    });
}
