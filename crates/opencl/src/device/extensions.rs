//! What the device advertises. All that a kernel can see comes from the table that gives the front end its macros.

use lanewright_compiler::{Capability, EXTENSIONS, FEATURES, NEWEST_SPIRV_MINOR_VERSION};
use opencl_sys::{cl_version, make_version};

/// Those that add only to the host's API.
const PLATFORM_EXTENSIONS: [&str; 8] = [
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_spirv_extended_debug_info",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_intel_spirv_subgroups",
    "cl_khr_create_command_queue",
    "cl_khr_extended_versioning",
    "cl_khr_suggested_local_work_size",
];

type Entry = (&'static str, cl_version);

pub fn platform_extensions() -> impl Iterator<Item = Entry> {
    PLATFORM_EXTENSIONS.into_iter().map(|name| (name, make_version(1, 0, 0)))
}

pub fn extensions() -> impl Iterator<Item = Entry> {
    platform_extensions().chain(EXTENSIONS.iter().map(entry))
}

pub fn features() -> impl Iterator<Item = Entry> {
    FEATURES.iter().map(entry)
}

pub fn il_versions() -> impl Iterator<Item = Entry> {
    (0..=NEWEST_SPIRV_MINOR_VERSION).map(|minor| ("SPIR-V", make_version(1, minor.into(), 0)))
}

pub fn il_names() -> String {
    (0..=NEWEST_SPIRV_MINOR_VERSION).map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" ")
}

/// Whether this extension or feature is advertised.
pub fn has(name: &str) -> bool {
    extensions().chain(features()).any(|entry| entry.0 == name)
}

fn entry(&Capability { name, version: [major, minor, patch] }: &Capability) -> Entry {
    (name, make_version(major, minor, patch))
}
