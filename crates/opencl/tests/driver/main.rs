//! Calls the driver as an application does. Every call goes through the system's loader to the shared library, or on a
//! machine without a loader, through the table of the driver that is linked in.

#![expect(unsafe_code, reason = "the C boundary")]

#[macro_use]
mod support;

mod binaries;
mod checks;
#[cfg(target_os = "linux")]
mod gpu;
#[cfg(target_os = "linux")]
mod host;
mod il;
mod image_blocks;
mod images;
mod kernels;
mod linking;
mod misuse;
mod objects;
mod rectangles;
mod sampling;
mod shared_memory;
mod texels;
mod threads;

#[test]
fn all_of_it_holds_on_the_cpus_other_paths() {
    for path in lanewright_runtime::CpuPath::supported().skip(1) {
        support::run_tests(&["--skip", &support::current_test()], ("LANEWRIGHT_CPU", path.name()));
    }
}
