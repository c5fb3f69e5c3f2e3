//! The passes, one to a file, and the list of them by name.

mod cleanup_blocks;
mod contract;
mod dead_code;
mod forward_memory;
mod if_convert;
mod inline;
mod loop_invariant_motion;
mod lower_copies;
mod lower_structures;
mod lower_views;
mod make_reducible;
mod merge_accesses;
mod promote_locals;
mod rotate_loops;
mod simplify;
mod simplify_control_flow;
mod specialize_arguments;
mod unreachable_code;
mod unroll;

use crate::Pass;

macro_rules! passes {
    ($($constant:ident = $name:literal, $run:expr, $summary:literal;)*) => {
        $(pub const $constant: Pass = Pass { name: $name, summary: $summary, run: $run };)*

        /// Every pass, by name.
        pub const PASSES: &[Pass] = &[$($constant,)*];
    };
}

passes! {
    CLEANUP_BLOCKS = "cleanup-blocks", cleanup_blocks::run, "bypass empty blocks";
    CONTRACT = "contract", contract::run, "fuse multiplications with additions, and share reciprocals";
    DEAD_CODE = "dead-code", dead_code::run, "remove values and block parameters that nothing needs";
    EXPAND_DIVISION = "expand-division", simplify::run_expanding_division,
        "simplify, and divide by constants with multiplications";
    FORWARD_MEMORY = "forward-memory", forward_memory::run,
        "reuse stored and loaded values, and drop overwritten stores";
    IF_CONVERT = "if-convert", if_convert::run, "turn short arms into selects, and chains of tests into one";
    INLINE = "inline", inline::run, "inline calls, by the inlining mode";
    INLINE_ALL = "inline-all", inline::run_all, "inline every call, for a target that has none";
    LOOP_INVARIANT_MOTION = "loop-invariant-motion", loop_invariant_motion::run,
        "move values, loads and accumulators out of loops";
    LOWER_COPIES = "lower-copies", lower_copies::run, "turn small copies and clearings into scalar accesses";
    LOWER_STRUCTURES = "lower-structures", lower_structures::run, "split aggregates into scalars";
    LOWER_VIEWS = "lower-views", lower_views::run, "turn a view's indexing into pointer arithmetic";
    MAKE_REDUCIBLE = "make-reducible", make_reducible::run, "give every loop one entry";
    MERGE_ACCESSES = "merge-accesses", merge_accesses::run, "join neighbouring loads, and stores, into vector accesses";
    PROMOTE_LOCALS = "promote-locals", promote_locals::run, "turn private variables into values";
    ROTATE_LOOPS = "rotate-loops", rotate_loops::run, "move a loop's test to its end, behind a guard";
    SIMPLIFY = "simplify", simplify::run, "fold constants, apply algebra and ranges, and share equal values";
    SIMPLIFY_CONTROL_FLOW = "simplify-control-flow", simplify_control_flow::run,
        "thread jumps, and merge chains of blocks";
    SPECIALIZE_ARGUMENTS = "specialize-arguments", specialize_arguments::run, "make the facts of a launch constants";
    SSA_STRUCTURES = "ssa-structures", promote_locals::run_with_aggregates,
        "split aggregates, then turn private variables into values";
    UNREACHABLE_CODE = "unreachable-code", unreachable_code::run,
        "fold constant branches, and empty the blocks that nothing reaches";
    UNROLL = "unroll", unroll::run, "fully unroll loops whose trip count is known";
}
