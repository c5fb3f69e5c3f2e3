//! What an application sees of `LANEWRIGHT_CHECK`.

use std::ffi::c_char;
use std::sync::Mutex;

use crate::support::*;

type Heard = Mutex<Vec<String>>;

/// A session whose context has a callback.
fn listening() -> (Session, &'static Heard) {
    unsafe extern "C" fn listen(message: *const c_char, _: *const c_void, _: usize, heard: *mut c_void) {
        // SAFETY: the driver passes a C string, and the list that was leaked below.
        let (message, heard) = unsafe { (CStr::from_ptr(message), &*heard.cast::<Heard>()) };
        heard.lock().unwrap().push(message.to_string_lossy().into_owned());
    }
    let (device, heard): (_, &Heard) = (Session::new().device, Box::leak(Box::default()));
    let context =
        create!(clCreateContext(null(), 1, &device, Some(listen), (&raw const *heard).cast_mut().cast())).unwrap();
    (Session { device, context, queue: create!(clCreateCommandQueue(context, device, 0)).unwrap() }, heard)
}

/// Runs 64 work-items, and gives the report if the launch's event fails.
fn report((session, heard): &(Session, &Heard), kernel: Handle, arguments: &[Handle]) -> Option<String> {
    arguments.iter().zip(0..).for_each(|(&handle, index)| set(kernel, index, handle));
    let mut event = null_mut();
    succeed!(clEnqueueNDRangeKernel(session.queue, kernel, 1, null(), &64, &16, 0, null(), &mut event));
    let finished = call!(clFinish(session.queue));
    let status: cl_int = number(ask!(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)));
    let mut told = std::mem::take(&mut *heard.lock().unwrap());
    assert_eq!((told.len(), finished != CL_SUCCESS), (usize::from(status < 0), status < 0), "{told:?}");
    told.pop()
}

fn overrun_fails_the_event_and_spares_the_hosts_memory() {
    let (listener, mut host) = (listening(), [7; 128]);
    let session = &listener.0;
    let buffer = session.buffer(CL_MEM_USE_HOST_PTR, &mut host[32..64]);
    let program = session.source(c"kernel void k(global int *a) {\n    a[get_global_id(0) - 8] = 1;\n}");
    let told = report(&listener, session.kernel_of(program, c""), &[buffer]).unwrap();
    assert!(told.contains("<source>:2:") && told.contains("at index -8 of `a`, whose length is 32"), "{told}");
    assert!(host[..32].iter().chain(&host[64..]).all(|&value| value == 7));

    let mut binary = vec![0u8; number(ask!(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES)))];
    let mut start = binary.as_mut_ptr();
    succeed!(clGetProgramInfo(program, CL_PROGRAM_BINARIES, size_of::<usize>(), (&raw mut start).cast(), null_mut()));
    let (device, length) = (&session.device, &binary.len());
    let cached =
        create!(clCreateProgramWithBinary(session.context, 1, device, length, &mut binary.as_ptr(), null_mut()));
    assert_eq!(report(&listener, session.kernel_of(cached.unwrap(), c""), &[buffer]), Some(told.clone()));
    assert!(told.ends_with("2 | a[get_global_id(0) - 8] = 1;"), "{told}");

    let sound = session.kernel("kernel void k(global int *a) { if (get_global_id(0) == 0) a[31] = 5; }");
    assert_eq!((report(&listener, sound, &[buffer]), session.read_all::<i32>(buffer)[31]), (None, 5));
}

#[test]
fn bounds_are_checked_in_machine_code() {
    in_a_child_process(("LANEWRIGHT_CHECK", "bounds"), overrun_fails_the_event_and_spares_the_hosts_memory);
}

#[test]
fn bounds_are_checked_among_all() {
    in_a_child_process(("LANEWRIGHT_CHECK", "all"), overrun_fails_the_event_and_spares_the_hosts_memory);
}

#[test]
fn a_buffer_is_uninitialized_until_the_host_or_a_kernel_writes_it() {
    in_a_child_process(("LANEWRIGHT_CHECK", "all"), || {
        let listener = listening();
        let session = &listener.0;
        let [a, b] = [0; 2].map(|flags| session.buffer(flags, &mut [0; 64]));
        let copy = session
            .kernel("kernel void k(global int *a, global int *b) { int i = get_global_id(0); b[i] = a[i] + 1; }");
        assert_eq!(
            enqueue!(clEnqueueWriteBuffer(session.queue, a, CL_TRUE, 0, 160, [0; 40].as_ptr().cast())),
            CL_SUCCESS
        );
        let told = report(&listener, copy, &[a, b]).unwrap();
        assert!(
            told.starts_with("error: uninitialized read in `k`, 24 times") && told.contains("index 40 of `a`"),
            "{told}"
        );
        assert_eq!(report(&listener, copy, &[b, a]), None);
        assert_eq!(report(&listener, copy, &[a, b]), None);

        let read_only = session.buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &mut [3; 64]);
        assert!(report(&listener, copy, &[a, read_only]).unwrap().starts_with("error: write to read-only memory"));
        assert_eq!(session.read_all::<i32>(read_only), [3; 64]);
    });
}

#[test]
fn images_and_linked_programs_raise_no_alarm() {
    for mode in ["bounds", "all"] {
        run_tests(&["images::", "sampling::", "linking::", "il::"], ("LANEWRIGHT_CHECK", mode));
    }
}
