//! Shared virtual memory.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use crate::support::*;

fn allocate<T>(session: &Session, value: T) -> *mut T {
    let room = call!(clSVMAlloc(session.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, size_of::<T>(), 0));
    // SAFETY: the allocation has room for the value.
    unsafe { room.cast::<T>().write(value) };
    room.cast()
}

fn finished<T: Copy>(session: &Session, shared: *mut T) -> T {
    succeed!(clFinish(session.queue));
    // SAFETY: a `T` is there, and no command is running.
    unsafe { *shared }
}

fn run(session: &Session, kernel: Handle, pointers: &[*mut c_void]) {
    pointers.iter().zip(0..).for_each(|(&pointer, index)| succeed!(clSetKernelArgSVMPointer(kernel, index, pointer)));
    session.run(kernel, 1, &[]);
}

#[test]
fn a_pointer_in_memory_may_lead_into_an_argument_or_another_allocation() {
    let session = Session::new();
    let kernel = session.kernel(
        "typedef struct { global int *same, *other; } Links;
        kernel void k(global int *p, global Links *links) { *p = 1; *links->same += *links->other; *p *= 10; }",
    );
    let (value, other) = (allocate(&session, 0), allocate(&session, 5));
    run(&session, kernel, &[value.cast(), allocate(&session, [value, other]).cast()]);
    assert_eq!(finished(&session, value), 60);
}

#[test]
fn a_pointer_may_be_to_the_middle_or_to_any_of_the_hosts_memory() {
    let session = Session::new();
    let kernel =
        session.kernel("kernel void k(global int *p, global int *q) { *q = 9; p[1] = p[get_global_id(0) - 1]; }");
    let capabilities: u64 = number(ask!(clGetDeviceInfo(session.device, CL_DEVICE_SVM_CAPABILITIES)));
    let mut own = [0; 3];
    let of_the_host = (capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0).then_some(&raw mut own);
    for values in [allocate(&session, [0; 3])].into_iter().chain(of_the_host) {
        run(&session, kernel, &[values.wrapping_byte_add(4).cast(), values.cast()]);
        assert_eq!(finished(&session, values), [9, 0, 9]);
    }
}

#[test]
fn the_host_and_a_running_kernel_see_each_others_atomics() {
    let session = Session::new();
    let kernel = session.kernel(
        "kernel void k(global atomic_int *turn) {
            atomic_store_explicit(turn, 1, memory_order_seq_cst, memory_scope_all_svm_devices);
            while (atomic_load_explicit(turn, memory_order_seq_cst, memory_scope_all_svm_devices) != 2) {}
            atomic_store_explicit(turn, 3, memory_order_seq_cst, memory_scope_all_svm_devices);
        }",
    );
    let turn = allocate(&session, 0);
    run(&session, kernel, &[turn.cast()]);
    succeed!(clFlush(session.queue));
    // SAFETY: the allocation is never freed, and both sides use only atomics on it.
    while unsafe { AtomicI32::from_ptr(turn) }.compare_exchange(1, 2, SeqCst, SeqCst).is_err() {
        std::thread::yield_now();
    }
    assert_eq!(finished(&session, turn), 3);
}

#[test]
fn commands_fill_copy_map_and_free_and_a_buffer_can_lie_over_an_allocation() {
    let session = Session::new();
    let (context, queue, values) = (session.context, session.queue, allocate(&session, [0; 4]));
    let (mut start, second): (Handle, Handle) = (values.cast(), values.wrapping_byte_add(4).cast());
    assert_eq!(enqueue!(clEnqueueSVMMemFill(queue, second, [7].as_ptr().cast(), 4, 8)), CL_SUCCESS);
    assert_eq!(enqueue!(clEnqueueSVMMemcpy(queue, CL_FALSE, start, [3].as_ptr().cast(), 4)), CL_SUCCESS);
    assert_eq!(enqueue!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, start, 16)), CL_SUCCESS);
    assert_eq!(enqueue!(clEnqueueSVMUnmap(queue, start)), CL_SUCCESS);
    assert_eq!(enqueue!(clEnqueueSVMMemcpy(queue, CL_FALSE, second, start, 8)), CL_MEM_COPY_OVERLAP);
    assert_eq!(enqueue!(clEnqueueSVMMemFill(queue, second, [7].as_ptr().cast(), 4, 16)), CL_INVALID_VALUE);
    assert_eq!(create!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 17, start)), Err(CL_INVALID_BUFFER_SIZE));

    let buffer = create!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 16, start)).unwrap();
    let is_shared = || number::<cl_bool>(ask!(clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER)));
    assert_eq!((session.read(buffer), is_shared()), ([3, 7, 7, 0], CL_TRUE));
    assert_eq!(enqueue!(clEnqueueSVMFree(queue, 1, &mut start, None, null_mut())), CL_SUCCESS);
    succeed!(clFinish(queue));
    assert_eq!(is_shared(), CL_FALSE);
}

#[test]
fn an_allocation_is_aligned_as_asked_or_is_null() {
    let context = Session::new().context;
    let aligned = call!(clSVMAlloc(context, CL_MEM_READ_ONLY, 1, 1 << 16));
    assert!(!aligned.is_null() && aligned.addr().is_multiple_of(1 << 16));
    call!(clSVMFree(context, aligned));
    for (flags, size, alignment) in
        [(0, 0, 0), (0, usize::MAX, 0), (0, 8, 3), (CL_MEM_SVM_ATOMICS, 8, 0), (CL_MEM_USE_HOST_PTR, 8, 0)]
    {
        assert!(call!(clSVMAlloc(context, flags, size, alignment)).is_null());
    }
}
