//! Life in a host's process: forks, exits, small stacks, and what belongs to the host.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;

use crate::objects::send_status;
use crate::support::*;

const CHILD: (&str, &str) = ("IS_CHILD", "1");
const ITEMS: usize = 4096;

/// Builds a kernel that needs the library, and has the workers run it.
fn build_and_launch(session: &Session, addend: i32) {
    let kernel = session.kernel(&format!(
        "kernel void k(global int *p) {{ atomic_add(p + get_global_id(0), rint(exp2(p[0] / 99999.0f)) + {addend}); }}"
    ));
    let (buffer, mut event) = (session.buffer(CL_MEM_COPY_HOST_PTR, &mut [0; ITEMS]), null_mut());
    set(kernel, 0, buffer);
    succeed!(clEnqueueNDRangeKernel(session.queue, kernel, 1, null(), &ITEMS, null(), 0, null(), &mut event));
    let (sender, statuses) = mpsc::channel::<cl_int>();
    succeed!(clSetEventCallback(event, CL_COMPLETE, Some(send_status), Box::into_raw(Box::new(sender)).cast()));
    assert_eq!(statuses.recv(), Ok(CL_COMPLETE));
    assert_eq!(session.read(buffer), [1 + addend; ITEMS]);
    succeed!(clReleaseMemObject(buffer));
}

fn status(event: Handle) -> cl_int {
    number(ask!(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)))
}

/// Gives the event of a launch that is running, and will be until `flag` is set.
fn launch_waiting_for(session: &Session, flag: &'static AtomicBool) -> Handle {
    let kernel = session.kernel("kernel void k(volatile global char *flag) { while (!*flag); }");
    set(kernel, 0, create!(clCreateBuffer(session.context, CL_MEM_USE_HOST_PTR, 1, flag.as_ptr().cast())).unwrap());
    let mut event = null_mut();
    succeed!(clEnqueueTask(session.queue, kernel, 0, null(), &mut event));
    while status(event) != CL_RUNNING {
        std::thread::yield_now();
    }
    event
}

/// Whether `body` ran to its end in a forked child.
fn holds_after_a_fork(body: impl FnOnce()) -> bool {
    let mut outcome = -1;
    // SAFETY: the child runs only `body`, and an alarm ends it if that hangs. `outcome` outlives the wait.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(120);
                libc::_exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).is_err().into())
            }
            child => libc::waitpid(child, &mut outcome, 0) == child && outcome == 0,
        }
    }
}

#[test]
fn a_child_and_a_grandchild_use_what_they_inherit_and_make_their_own() {
    in_a_child_process(CHILD, || {
        let session = Session::new();
        build_and_launch(&session, 1);
        assert!(holds_after_a_fork(|| {
            build_and_launch(&session, 2);
            assert!(holds_after_a_fork(|| build_and_launch(&session, 3)));
            build_and_launch(&Session::new(), 4);
        }));
        build_and_launch(&session, 5);
    });
}

#[test]
fn commands_in_flight_fail_in_a_child_and_finish_in_its_parent() {
    static FLAG: AtomicBool = AtomicBool::new(false);
    in_a_child_process(CHILD, || {
        let session = Session::new();
        let (running, mut queued) = (launch_waiting_for(&session, &FLAG), null_mut());
        succeed!(clEnqueueMarker(session.queue, &mut queued));
        let has_held = holds_after_a_fork(|| {
            assert!(status(running) < 0 && status(queued) < 0);
            assert_ne!(call!(clFinish(session.queue)), CL_SUCCESS);
            assert_ne!(call!(clWaitForEvents(1, &queued)), CL_SUCCESS);
            assert_ne!(call!(clWaitForEvents(1, &running)), CL_SUCCESS);
            build_and_launch(&session, 1);
        });
        FLAG.store(true, Relaxed);
        succeed!(clFinish(session.queue));
        assert_eq!((has_held, status(running), status(queued)), (true, CL_COMPLETE, CL_COMPLETE));
    });
}

#[test]
fn a_fork_may_come_while_other_threads_build_and_launch() {
    in_a_child_process(CHILD, || {
        let (session, is_done) = (Session::new(), AtomicBool::new(false));
        let work = || {
            let own = Session::new();
            (0..).take_while(|_| !is_done.load(Relaxed)).for_each(|round| build_and_launch(&own, round));
        };
        let has_held = std::thread::scope(|scope| {
            (0..3).for_each(|_| drop(scope.spawn(work)));
            let has_held = (0..20).all(|round| holds_after_a_fork(|| build_and_launch(&session, round)));
            is_done.store(true, Relaxed);
            has_held
        });
        assert!(has_held);
    });
}

#[test]
fn the_process_exits_while_a_kernel_runs() {
    static NEVER: AtomicBool = AtomicBool::new(false);
    in_a_child_process(CHILD, || assert_eq!(status(launch_waiting_for(&Session::new(), &NEVER)), CL_RUNNING));
}

#[test]
fn code_pages_are_never_writable_and_go_with_their_program() {
    let anonymous_code = || -> Vec<String> {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let mappings = maps.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        mappings.filter(|fields| fields[1].contains('x') && fields.len() == 5).map(|fields| fields[1].into()).collect()
    };
    in_a_child_process(CHILD, || {
        let (session, before) = (Session::new(), anonymous_code().len());
        let program = session.source(c"kernel void k(global int *p) { *p = 7; }");
        let (kernel, buffer) = (session.kernel_of(program, c""), session.buffer(0, &mut [0]));
        session.run(kernel, 1, &[buffer]);
        assert_eq!(session.read(buffer), [7]);
        assert_eq!(anonymous_code(), vec!["r-xp"; before + usize::from(!session.is_interpreted())]);
        succeed!(clReleaseKernel(kernel));
        succeed!(clReleaseProgram(program));
        assert_eq!(anonymous_code().len(), before);
    });
}

#[test]
fn signal_handlers_are_left_alone() {
    let handlers = || {
        let handler = |signal| {
            // SAFETY: zeros are a valid action, and with no new one the call only reads.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, null(), &mut action);
                action.sa_sigaction
            }
        };
        (1..libc::SIGRTMAX()).map(handler).collect::<Vec<_>>()
    };
    in_a_child_process(CHILD, || {
        let before = handlers();
        build_and_launch(&Session::new(), 0);
        assert_eq!(handlers(), before);
    });
}

#[cfg(all(target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[test]
fn the_hosts_floating_point_mode_changes_no_result_and_is_kept() {
    unsafe extern "C" {
        safe fn fegetround() -> c_int;
        safe fn fetestexcept(exceptions: c_int) -> c_int;
        fn fesetround(mode: c_int) -> c_int;
        fn feclearexcept(exceptions: c_int) -> c_int;
        fn feenableexcept(exceptions: c_int) -> c_int;
        fn fedisableexcept(exceptions: c_int) -> c_int;
    }
    const TOWARD_ZERO: c_int = if cfg!(target_arch = "x86_64") { 0xc00 } else { 0xc0_0000 };
    const ALL: c_int = if cfg!(target_arch = "x86_64") { 0x3d } else { 0x1f };
    const THIRD: i32 = (1.0f32 / 3.0).to_bits() as i32;
    const INFINITY: i32 = f32::INFINITY.to_bits() as i32;
    in_a_child_process(CHILD, || {
        // SAFETY: from here on, this process does no arithmetic on floats but the driver's.
        unsafe { (fesetround(TOWARD_ZERO), feclearexcept(ALL), feenableexcept(ALL)) };
        let session = Session::new();
        let kernel = session.kernel(
            "kernel void k(global float *p) { p[1] = 1 / (p[0] + 3); p[2] = 1.0f / 3; p[3] = 1e30f * 1e30f; p[0] = 1 / p[0]; }",
        );
        let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [0; 4]);
        session.run(kernel, 1, &[buffer]);
        assert_eq!(session.read(buffer), [INFINITY, THIRD, THIRD, INFINITY]);
        assert_eq!((fegetround(), fetestexcept(ALL)), (TOWARD_ZERO, 0));
        // SAFETY: the test runner that follows expects the default mode.
        unsafe { (fesetround(0), fedisableexcept(ALL)) };
    });
}

#[test]
fn a_thread_with_a_small_stack_builds_and_runs_calls_that_double_forty_times() {
    fn expected(x: u32, level: u32) -> u32 {
        match level {
            0 => x,
            _ if x & 1 == 1 => expected(x >> 1, level - 1).wrapping_add(x),
            _ => expected(x.wrapping_mul(5) + 1, level - 1) ^ level,
        }
    }
    let function = |level| {
        let below = level - 1;
        format!(
            "__attribute__((noinline)) uint f{level}(uint x) {{
            return x & 1 ? f{below}(x >> 1) + x : f{below}(x * 5 + 1) ^ {level};
        }}"
        )
    };
    let source = format!(
        "uint f0(uint x) {{ return x; }} {} kernel void k(global uint *p) {{ p[get_global_id(0)] = f40(get_global_id(0)); }}",
        String::from_iter((1..=40).map(function))
    );
    let work = move || {
        let session = Session::new();
        let buffer = session.buffer(0, &mut [0; 50]);
        session.run(session.kernel(&source), 50, &[buffer]);
        session.read_all::<u32>(buffer)
    };
    let results = std::thread::Builder::new().stack_size(48 << 10).spawn(work).unwrap().join().unwrap();
    assert_eq!(results, Vec::from_iter((0..50).map(|x| expected(x, 40))));
}
