//! The optimizer's tests. `UPDATE_EXPECT=1 cargo test -p lanewright-opt` rewrites the expected files.

mod analyses;
mod division;
mod execute;
mod files;
mod pipelines;
mod uniformity;

use lanewright_ir::{LaunchFacts, Module, parse};
use lanewright_opt::{Config, Level};

fn module(text: &str) -> Module {
    parse("test.lir", text).unwrap_or_else(|diagnostics| panic!("{diagnostics}"))
}

fn verifying(level: Level) -> Config {
    Config { level, verify: true, ..Config::default() }
}

/// A large launch in one dimension, with every fact in the compiler's favour.
fn launch(group_size: u32) -> LaunchFacts {
    LaunchFacts {
        enqueued: None,
        local: [group_size, 1, 1],
        global_class: [128, 1, 1],
        zero_offset: true,
        small_range: true,
        small_buffers: true,
        disjoint_buffers: true,
        specialized: Default::default(),
    }
}
