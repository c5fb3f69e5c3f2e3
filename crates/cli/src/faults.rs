//! Turns a kernel's stray access into a message. Only this command may do so: the library and the driver live in
//! other people's processes, and leave their signals alone.

#![cfg_attr(unix, expect(unsafe_code, reason = "calls to the C library"))]

/// Runs `launch`. If memory faults meanwhile, the process ends with the status for a faulty kernel.
#[cfg(unix)]
pub fn blaming_the_kernel<T>(launch: impl FnOnce() -> T) -> T {
    use std::sync::atomic::{AtomicBool, Ordering};

    const MESSAGE: &str = "error: the kernel read or wrote outside its buffers\n\
        help: check --global and the buffers' sizes; with LANEWRIGHT_CHECK=bounds, the message names the line\n";

    extern "C" fn on_fault(_: libc::c_int) {
        static REPORTED: AtomicBool = AtomicBool::new(false);
        // Several threads may fault at once. The first ends the process.
        while REPORTED.swap(true, Ordering::Relaxed) {
            std::hint::spin_loop();
        }
        // SAFETY: both calls are allowed in a signal handler, and the message is static.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(crate::failure::Status::Input as libc::c_int);
        }
    }

    let handle = |handler: libc::sighandler_t| {
        for signal in [libc::SIGSEGV, libc::SIGBUS] {
            // SAFETY: the handler is the default, or one that never returns.
            unsafe { libc::signal(signal, handler) };
        }
    };
    handle(on_fault as *const () as libc::sighandler_t);
    let outcome = launch();
    handle(libc::SIG_DFL);
    outcome
}

#[cfg(not(unix))]
pub fn blaming_the_kernel<T>(launch: impl FnOnce() -> T) -> T {
    launch()
}

/// For the time that this process only waits for another.
pub fn ignore_interrupts() {
    #[cfg(unix)]
    // SAFETY: no handler is installed.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_IGN);
    }
}
