//! The passes, one to a file, and the list of them by name.

mod carry_stores;
mod clamp_unroll;
mod cleanup_blocks;
mod cluster_memory;
mod code_placement;
mod contract;
mod dead_code;
mod fast_builtins;
mod forward_memory;
mod gather_lanes;
mod hint_row_loops;
mod hoist_checks;
mod if_convert;
mod infer_address_spaces;
mod infer_kernel_address_spaces;
mod infer_local_address_spaces;
mod inline;
mod loop_invariant_motion;
mod lower_arrays;
mod lower_copies;
mod lower_structures;
mod lower_views;
mod make_reducible;
mod merge_accesses;
mod pin_floats;
mod promote_locals;
mod reduce_division;
mod reduce_strength;
mod rotate_loops;
mod simplify;
mod simplify_control_flow;
mod specialize_accelerator;
mod specialize_arguments;
mod uniform_assumptions;
mod unreachable_code;
mod unroll;
mod unroll_partially;

pub use specialize_accelerator::{append_to_log, branch_to_failure};

use crate::{Pass, Run};

macro_rules! passes {
    ($($constant:ident = $name:literal, $scope:ident($run:expr), $summary:literal;)*) => {
        $(pub const $constant: Pass = Pass { name: $name, summary: $summary, run: Run::$scope($run) };)*

        /// Every pass, by name.
        pub const PASSES: &[Pass] = &[$($constant,)*];
    };
}

passes! {
    CARRY_STORES = "carry-stores", Function(carry_stores::run), "hand what one trip of a loop stores to the next trip";
    CLAMP_UNROLL = "clamp-unroll", Function(clamp_unroll::run), "give each hint to unroll fully a count";
    CLEANUP_BLOCKS = "cleanup-blocks", Function(cleanup_blocks::run), "bypass empty blocks";
    CLUSTER_MEMORY = "cluster-memory", Function(cluster_memory::run), "move slow reads next to each other";
    CODE_PLACEMENT = "code-placement", Function(code_placement::run), "sink pure values to their uses, depth first";
    CODE_PLACEMENT_AGGRESSIVE = "code-placement-aggressive", Function(code_placement::run_aggressive),
        "sink pure values and loads to their uses, depth first";
    CODE_PLACEMENT_AGGRESSIVE_BREADTH = "code-placement-aggressive-breadth",
        Function(code_placement::run_aggressive_breadth_first), "sink pure values and loads to their uses, breadth first";
    CODE_PLACEMENT_BREADTH = "code-placement-breadth", Function(code_placement::run_breadth_first),
        "sink pure values to their uses, breadth first";
    CONTRACT = "contract", Function(contract::run), "fuse multiplications with additions, and share reciprocals";
    DEAD_CODE = "dead-code", Function(dead_code::run), "remove values and block parameters that nothing needs";
    EXPAND_DIVISION = "expand-division", Function(simplify::run_expanding_division),
        "simplify, and divide by constants with multiplications";
    FAST_BUILTINS = "fast-builtins", Module(fast_builtins::run),
        "call the fast forms of length, distance and normalize";
    FORWARD_MEMORY = "forward-memory", Function(forward_memory::run),
        "reuse stored and loaded values, and drop overwritten stores";
    GATHER_LANES = "gather-lanes", Function(gather_lanes::run), "let lanes meet before an operation that only some reach";
    HINT_ROW_LOOPS = "hint-row-loops", Function(hint_row_loops::run),
        "mark for unrolling the loops in which each work-item walks along a row of its own";
    HOIST_CHECKS = "hoist-checks", Function(hoist_checks::run), "check once before a loop what each trip checks";
    IF_CONVERT = "if-convert", Function(if_convert::run), "turn short arms into selects, and chains of tests into one";
    INFER_ADDRESS_SPACES = "infer-address-spaces", Function(infer_address_spaces::run),
        "drop casts to the generic space that no use needs";
    INFER_KERNEL_ADDRESS_SPACES = "infer-kernel-address-spaces", Module(infer_kernel_address_spaces::run),
        "make a kernel's generic pointers global, and copy callees for the spaces that they get";
    INFER_LOCAL_ADDRESS_SPACES = "infer-local-address-spaces", Function(infer_local_address_spaces::run),
        "find the space of each generic pointer in a function";
    INLINE = "inline", Function(inline::run), "inline calls, by the inlining mode";
    INLINE_ALL = "inline-all", Module(inline::run_all), "inline every call, for a target that has none";
    LOOP_INVARIANT_MOTION = "loop-invariant-motion", Function(loop_invariant_motion::run),
        "move values, loads and accumulators out of loops";
    LOWER_ARRAYS = "lower-arrays", Module(lower_arrays::run),
        "turn N-dimensional arrays into private memory and row-major indexing";
    LOWER_COPIES = "lower-copies", Function(lower_copies::run), "turn small copies and clearings into scalar accesses";
    LOWER_STRUCTURES = "lower-structures", Module(lower_structures::run), "split aggregates into scalars";
    LOWER_VIEWS = "lower-views", Module(lower_views::run), "turn views into pointers and lengths";
    MAKE_REDUCIBLE = "make-reducible", Function(make_reducible::run), "give every loop one entry";
    MERGE_ACCESSES = "merge-accesses", Function(merge_accesses::run), "join neighbouring loads, and stores, into vector accesses";
    PIN_FLOATS = "pin-floats", Function(pin_floats::run), "take back every liberty with floats, and make all NaNs one";
    PROMOTE_LOCALS = "promote-locals", Function(promote_locals::run), "turn private variables into values";
    REDUCE_DIVISION = "reduce-division", Function(reduce_division::run),
        "divide by uniform and loop-invariant values with multiplications";
    REDUCE_STRENGTH = "reduce-strength", Function(reduce_strength::run),
        "give products and addresses in loops counters of their own, then reduce divisions";
    ROTATE_LOOPS = "rotate-loops", Function(rotate_loops::run), "move a loop's test to its end, behind a guard";
    SIMPLIFY_WITH_IDIOMS = "simplify", Function(simplify::run_with_idioms),
        "fold constants, apply algebra, ranges and idioms, and share equal values";
    SIMPLIFY_CONTROL_FLOW = "simplify-control-flow", Function(simplify_control_flow::run),
        "thread jumps, and merge chains of blocks";
    SPECIALIZE_ACCELERATOR = "specialize-accelerator", Function(specialize_accelerator::run),
        "answer questions about the target, and expand pointer casts, prints and assertions";
    SPECIALIZE_ARGUMENTS = "specialize-arguments", Function(specialize_arguments::run),
        "make specialized arguments and the facts of a launch constants";
    SSA_STRUCTURES = "ssa-structures", Function(promote_locals::run_with_aggregates),
        "split aggregates, then turn private variables into values";
    UNIFORM_ASSUMPTIONS = "uniform-assumptions", Function(uniform_assumptions::run),
        "read handles and addresses that are promised to be uniform from one lane";
    UNREACHABLE_CODE = "unreachable-code", Function(unreachable_code::run),
        "fold constant branches, and empty the blocks that nothing reaches";
    UNROLL = "unroll", Function(unroll::run), "unroll loops fully, or by their hint's count with a remainder";
    UNROLL_PARTIALLY = "unroll-partially", Function(unroll_partially::run),
        "unroll loops by their hint's count, with a remainder";
}

// The pipelines run these parts of a pass under its name, and give the rest a place of its own.

/// Without `contract` and `expand-division`.
pub const SIMPLIFY: Pass = Pass { run: Run::Function(simplify::run), ..SIMPLIFY_WITH_IDIOMS };
/// Without `unroll-partially`.
pub const UNROLL_FULLY: Pass = Pass { run: Run::Function(unroll::run_fully), ..UNROLL };
/// Without changing signatures.
pub const LOWER_STRUCTURES_WITHIN: Pass = Pass { run: Run::Function(lower_structures::run_within), ..LOWER_STRUCTURES };
