//! The pipelines: which passes run, at which levels, in what order and why.

use crate::Level::{self, O0, O1, O2};
use crate::passes::*;
use crate::{Config, Pass};

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Run(&'a Pass),
    /// Runs the steps only if the pass changes something.
    IfChanged(&'a Pass, &'a [Step<'a>]),
    /// Runs the steps again while the first changes something, up to this many times in all.
    Repeat(u32, &'a [Step<'a>]),
    All(&'a [Step<'a>]),
}

use Step::*;

impl<'a> Step<'a> {
    /// A pass over the whole module is always a row of its own.
    pub fn module_pass(&self) -> Option<&'a Pass> {
        match *self {
            Run(pass) if matches!(pass.run, crate::Run::Module(_)) => Some(pass),
            _ => None,
        }
    }
}

/// Each step runs at its level and above.
pub type Pipeline = &'static [(Level, Step<'static>)];

pub fn steps(pipeline: Pipeline, config: &Config) -> Vec<Step<'static>> {
    pipeline.iter().filter(|row| row.0 <= config.level).map(|row| row.1).collect()
}

/// For every function, callees first, so that what is inlined is small already.
pub const COMMON: Pipeline = &[
    (O1, Run(&INLINE)),
    (O1, All(LOWER_AGGREGATES)),
    (O1, Run(&PROMOTE_LOCALS)),
    (O1, All(CLEAN_UP)),
    // Folded indices, and pointers that were themselves kept in variables, free more variables.
    (O1, Repeat(2, &[IfChanged(&PROMOTE_LOCALS, CLEAN_UP)])),
    // Here and never later, so that every variant of a kernel rounds alike.
    (O1, IfChanged(&CONTRACT, &[Run(&DEAD_CODE)])),
];

/// For one kernel and launch. What runs at O0 is what the CPU back end depends on.
pub const CPU: Pipeline = &[
    (O0, Run(&INLINE_ALL)),
    (O0, All(LOWER_AGGREGATES)),
    (O0, Run(&SPECIALIZE_ARGUMENTS)),
    // Before the loop passes, which see only loops with one entry. No later pass adds an entry to a loop.
    (O0, Run(&MAKE_REDUCIBLE)),
    (O1, Run(&SIMPLIFY)),
    (O0, Run(&UNREACHABLE_CODE)),
    (O0, Run(&DEAD_CODE)),
    // One level of a nest at a time: an inner loop's count may become known, and an outer loop small.
    (O2, Repeat(4, &[IfChanged(&UNROLL, CLEAN_UP)])),
    (O1, IfChanged(&PROMOTE_LOCALS, &[Run(&SIMPLIFY)])),
    // After promotion, which splits copies where the fields lie.
    (O0, Run(&LOWER_COPIES)),
    // Before if-conversion, since an arm whose loads are gone may become a select.
    (O2, Run(&FORWARD_MEMORY)),
    (O1, All(MERGE_BLOCKS)),
    (O2, Run(&IF_CONVERT)),
    // A rotated loop's body runs at least once, which lets its loads and stores move out.
    (O2, Run(&ROTATE_LOOPS)),
    (O2, IfChanged(&LOOP_INVARIANT_MOTION, &[Run(&FORWARD_MEMORY)])),
    (O2, All(CLEAN_UP)),
];

/// For what a back end makes of a kernel.
pub const TIDY: &[Step] = &[Run(&EXPAND_DIVISION), Run(&UNREACHABLE_CODE), All(MERGE_BLOCKS)];

/// A view becomes a structure first.
const LOWER_AGGREGATES: &[Step] = &[Run(&LOWER_VIEWS), Run(&LOWER_STRUCTURES)];

const CLEAN_UP: &[Step] = &[Run(&SIMPLIFY), All(MERGE_BLOCKS)];

/// Dead code goes first, since it keeps blocks from being empty.
const MERGE_BLOCKS: &[Step] = &[Run(&DEAD_CODE), Run(&SIMPLIFY_CONTROL_FLOW), Run(&CLEANUP_BLOCKS)];
