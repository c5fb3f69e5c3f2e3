//! The pipelines: which passes run, at which levels, for which targets, and in what order. `constraints` gives the
//! reasons for the order.

use super::Condition::{Always, Asked, Cpu, Finished, Gpu, NeverCpu, Ptx, PtxNeverCpu, WithoutGenericPointers};
use super::Step::{self, All, IfChanged, Repeat, Run};
use super::{Row, row};
use crate::Level::{O0, O1, O2};
use crate::passes::*;

/// While the calls of built-in functions still go by their names.
pub const BEFORE_LINKING: &[Row] = &[row(O0..=O2, Asked, Run(&FAST_BUILTINS))];

/// For every function, callees first, so that what is inlined is small already.
pub const COMMON: &[Row] = &[
    row(O0..=O2, Asked, Run(&PIN_FLOATS)),
    row(O1..=O2, Always, Run(&INLINE)),
    row(O1..=O2, Always, Run(&LOWER_STRUCTURES_WITHIN)),
    row(O1..=O2, Always, Run(&PROMOTE_LOCALS)),
    row(O1..=O2, Always, All(CLEAN_UP)),
    // Folded indices, and pointers that were themselves kept in variables, free more variables.
    row(O1..=O2, Always, Repeat(2, &[IfChanged(&PROMOTE_LOCALS, CLEAN_UP)])),
    // Here and never later, so that every variant of a kernel rounds alike.
    row(O1..=O2, Always, IfChanged(&CONTRACT, &[Run(&DEAD_CODE)])),
];

/// For one target and launch. What runs at O0 is what a back end depends on.
pub const BACKEND: &[Row] = &[
    // The CPU back end has no calls, whatever the inlining mode, and no aggregate values.
    row(O0..=O2, Cpu, Run(&INLINE_ALL)),
    row(O0..=O2, Always, Run(&LOWER_ARRAYS)),
    row(O0..=O2, Always, Run(&LOWER_VIEWS)),
    row(O0..=O2, Cpu, Run(&LOWER_STRUCTURES_WITHIN)),
    row(O0..=O2, Always, Run(&SPECIALIZE_ACCELERATOR)),
    row(O0..=O2, Gpu, Run(&INLINE)),
    row(O0..=O2, Always, Run(&SPECIALIZE_ARGUMENTS)),
    row(O0..=O2, Always, Run(&MAKE_REDUCIBLE)),
    row(O1..=O2, Always, Run(&SIMPLIFY)),
    row(O0..=O2, Always, All(SWEEP)),
    row(O0..=O1, WithoutGenericPointers, Run(&INFER_KERNEL_ADDRESS_SPACES)),
    row(O2..=O2, Always, Run(&INFER_KERNEL_ADDRESS_SPACES)),
    row(O0..=O0, Ptx, Run(&LOWER_STRUCTURES)),
    row(O1..=O2, Gpu, Run(&LOWER_STRUCTURES)),
    row(O1..=O2, Gpu, All(SWEEP)),
    // One level of a nest at a time.
    row(O2..=O2, Always, Repeat(3, &[IfChanged(&HOIST_CHECKS, CLEAN_UP)])),
    row(O2..=O2, Always, Run(&CLAMP_UNROLL)),
    // One level of a nest at a time: an inner loop's count may become known, and an outer loop small.
    row(O2..=O2, Always, Repeat(4, &[IfChanged(&UNROLL_FULLY, CLEAN_UP)])),
    row(O1..=O2, Always, IfChanged(&SSA_STRUCTURES, &[Run(&SIMPLIFY)])),
    row(O1..=O1, Always, Run(&INFER_ADDRESS_SPACES)),
    row(O2..=O2, Always, Run(&INFER_LOCAL_ADDRESS_SPACES)),
    row(O0..=O2, Always, Run(&LOWER_COPIES)),
    row(O2..=O2, Always, Run(&FORWARD_MEMORY)),
    row(O1..=O2, Always, All(MERGE_BLOCKS)),
    row(O1..=O2, Gpu, Run(&SIMPLIFY_CONTROL_FLOW)),
    row(O2..=O2, Always, Run(&IF_CONVERT)),
    // SPIR-V and OpenCL C hand the count on as a hint.
    row(O2..=O2, Ptx, IfChanged(&UNROLL_PARTIALLY, CLEAN_UP)),
    // A bound that the loop itself computes would not count as fixed.
    row(
        O2..=O2,
        Cpu,
        IfChanged(&HINT_ROW_LOOPS, &[Run(&LOOP_INVARIANT_MOTION), IfChanged(&UNROLL_PARTIALLY, CLEAN_UP)]),
    ),
    row(O2..=O2, Finished, Run(&ROTATE_LOOPS)),
    row(O2..=O2, Finished, Run(&REDUCE_DIVISION)),
    row(O2..=O2, Gpu, Run(&DEAD_CODE)),
    row(O2..=O2, Gpu, Run(&CODE_PLACEMENT_AGGRESSIVE)),
    row(O2..=O2, Always, IfChanged(&LOOP_INVARIANT_MOTION, &[Run(&FORWARD_MEMORY)])),
    row(O2..=O2, Always, All(CLEAN_UP)),
    row(O2..=O2, Always, IfChanged(&CARRY_STORES, CLEAN_UP)),
    // The CPU back end keeps running addresses itself, in 32 bits.
    row(O2..=O2, Ptx, IfChanged(&REDUCE_STRENGTH, &[Run(&LOOP_INVARIANT_MOTION), All(CLEAN_UP)])),
    // The CPU back end asks for these two itself, at the points where they suit it.
    row(O1..=O2, PtxNeverCpu, IfChanged(&EXPAND_DIVISION, &[Run(&DEAD_CODE)])),
    row(O2..=O2, NeverCpu, IfChanged(&MERGE_ACCESSES, &[Run(&DEAD_CODE)])),
    row(O2..=O2, Gpu, Run(&CLUSTER_MEMORY)),
    row(O1..=O2, Always, IfChanged(&UNIFORM_ASSUMPTIONS, &[Run(&DEAD_CODE)])),
    row(O0..=O2, Ptx, Run(&GATHER_LANES)),
];

/// For what a back end makes of a kernel.
pub const TIDY: &[Step] = &[Run(&EXPAND_DIVISION), Run(&UNREACHABLE_CODE), All(MERGE_BLOCKS)];

const SWEEP: &[Step] = &[Run(&UNREACHABLE_CODE), Run(&DEAD_CODE)];

const CLEAN_UP: &[Step] = &[Run(&SIMPLIFY), All(MERGE_BLOCKS)];

/// Dead code goes first, since it keeps blocks from being empty.
const MERGE_BLOCKS: &[Step] = &[Run(&DEAD_CODE), Run(&SIMPLIFY_CONTROL_FLOW), Run(&CLEANUP_BLOCKS)];
