//! The optional parts of OpenCL C that Lanewright has. These lists give the predefined macros and the driver's answers.

/// An extension or a feature, whose name is also a macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capability {
    pub name: &'static str,
    /// Major, minor and patch.
    pub version: [u32; 3],
}

/// `cl_khr_subgroups` is missing because it promises that a sub-group may wait for another of its group. Its functions
/// are all there, as the feature `__opencl_c_subgroups`. So are those of `cl_khr_work_group_uniform_arithmetic`, whose
/// name Khronos's tests do not know and so take for an error.
pub const EXTENSIONS: &[Capability] = &[
    extension("cl_khr_3d_image_writes"),
    extension("cl_khr_byte_addressable_store"),
    extension("cl_khr_depth_images"),
    extension("cl_khr_extended_bit_ops"),
    extension("cl_khr_fp16"),
    extension("cl_khr_fp64"),
    extension("cl_khr_global_int32_base_atomics"),
    extension("cl_khr_global_int32_extended_atomics"),
    extension("cl_khr_image2d_from_buffer"),
    extension("cl_khr_int64_base_atomics"),
    extension("cl_khr_int64_extended_atomics"),
    Capability { name: "cl_khr_integer_dot_product", version: [2, 0, 0] },
    extension("cl_khr_local_int32_base_atomics"),
    extension("cl_khr_local_int32_extended_atomics"),
    extension("cl_khr_srgb_image_writes"),
    extension("cl_khr_subgroup_ballot"),
    extension("cl_khr_subgroup_clustered_reduce"),
    extension("cl_khr_subgroup_extended_types"),
    extension("cl_khr_subgroup_non_uniform_arithmetic"),
    extension("cl_khr_subgroup_non_uniform_vote"),
    extension("cl_khr_subgroup_rotate"),
    extension("cl_khr_subgroup_shuffle"),
    extension("cl_khr_subgroup_shuffle_relative"),
    extension("cl_intel_required_subgroup_size"),
    extension("cl_intel_subgroups"),
    extension("cl_intel_subgroups_char"),
    extension("cl_intel_subgroups_long"),
    extension("cl_intel_subgroups_short"),
];

/// Of OpenCL C 3.0.
pub const FEATURES: &[Capability] = &[
    feature("__opencl_c_3d_image_writes"),
    feature("__opencl_c_atomic_order_acq_rel"),
    feature("__opencl_c_atomic_order_seq_cst"),
    feature("__opencl_c_atomic_scope_all_devices"),
    feature("__opencl_c_atomic_scope_device"),
    feature("__opencl_c_fp64"),
    feature("__opencl_c_generic_address_space"),
    feature("__opencl_c_images"),
    feature("__opencl_c_int64"),
    feature("__opencl_c_integer_dot_product_input_4x8bit"),
    feature("__opencl_c_integer_dot_product_input_4x8bit_packed"),
    feature("__opencl_c_program_scope_global_variables"),
    feature("__opencl_c_read_write_images"),
    feature("__opencl_c_subgroups"),
    feature("__opencl_c_work_group_collective_functions"),
];

/// What `intel_reqd_sub_group_size` may ask for. The built-in functions keep a ballot in 32 bits, and the library has
/// room for the totals of as many sub-groups as the smallest size makes.
pub const SUB_GROUP_SIZES: [u32; 4] = [4, 8, 16, 32];

const fn extension(name: &'static str) -> Capability {
    Capability { name, version: [1, 0, 0] }
}

const fn feature(name: &'static str) -> Capability {
    Capability { name, version: [3, 0, 0] }
}

pub(crate) fn is_extension(name: &str) -> bool {
    name.starts_with("cl_") && EXTENSIONS.iter().any(|extension| extension.name == name)
}

pub(crate) fn is_feature(name: &str) -> bool {
    name.starts_with("__opencl_c_") && FEATURES.iter().any(|feature| feature.name == name)
}
