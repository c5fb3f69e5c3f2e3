//! The built-in variables, which hold what OpenCL C's work-item functions give.

use lanewright_front_clc::shared::Parts;
use lanewright_ir as ir;
use spirv::BuiltIn;

use super::Body;
use super::values::ONLY;
use crate::fault::{Result, require, unsupported};
use crate::types::Type;

impl Body<'_, '_> {
    pub(super) fn built_in(&mut self, variable: BuiltIn, ty: &Type) -> Result<Parts> {
        let (name, has_axes) = match variable {
            BuiltIn::GlobalInvocationId => ("get_global_id", true),
            BuiltIn::LocalInvocationId => ("get_local_id", true),
            BuiltIn::WorkgroupId => ("get_group_id", true),
            BuiltIn::GlobalSize => ("get_global_size", true),
            BuiltIn::WorkgroupSize => ("get_local_size", true),
            BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", true),
            BuiltIn::NumWorkgroups => ("get_num_groups", true),
            BuiltIn::GlobalOffset => ("get_global_offset", true),
            BuiltIn::WorkDim => ("get_work_dim", false),
            BuiltIn::GlobalLinearId => ("get_global_linear_id", false),
            BuiltIn::LocalInvocationIndex => ("get_local_linear_id", false),
            BuiltIn::SubgroupSize => ("get_sub_group_size", false),
            BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", false),
            BuiltIn::NumSubgroups => ("get_num_sub_groups", false),
            BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", false),
            BuiltIn::SubgroupId => ("get_sub_group_id", false),
            BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", false),
            BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", false),
            BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", false),
            BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", false),
            BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", false),
            BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", false),
            other => return unsupported(format_args!("the built-in variable {other:?}")),
        };
        require(ty.integer_bits().is_ok(), "a built-in variable holds integers")?;
        let mut answers = Parts::new();
        for axis in 0..if has_axes { ty.width() } else { 1 } {
            let axis = has_axes.then(|| self.function.constant(ir::Type::I32, axis.into()));
            answers.extend(self.builtin(name, ONLY, axis.as_slice())?);
        }
        self.adapted(answers, ty)
    }
}
