//! Internal to Lanewright: analyses, optimization passes, and the pipelines that run them.
//!
//! [`run_common`] knows no target and runs once for a program. [`run_backend`] runs for one target and one shape of
//! launch, and [`run_cpu`] is that stage on a copy of one kernel.
//! A back end may then call [`merge_accesses`], [`tidy`] and [`remove_dead_code`] on what it makes of that.
//!
//! Three rules bind every pass:
//!
//! 1. Barriers, fences and atomics may read and write all global and local memory that any work-item can write.
//! 2. No pass adds a store to a path that had none.
//! 3. A convergent operation is never cloned, merged, moved or if-converted across control that may diverge.

#![forbid(unsafe_code)]

pub mod analysis;
mod config;
mod driver;
mod edit;
mod error;
mod history;
mod pass;
mod passes;
mod pipeline;
mod remarks;
mod stages;
mod target;

pub use config::{Check, Config, Fuel, InlineMode, Level, Timings};
pub use edit::{
    Induction, Progression, Substitution, drop_unneeded_functions, extract_kernels, reinterpret, repair_stranded,
    rewrite_block,
};
pub use error::Error;
pub use history::{History, Snapshot};
pub use pass::{Change, Context, ModuleContext, Pass, Run};
pub use passes::PASSES;
pub use pipeline::{Pipelines, Stage};
pub use remarks::{Outcome, Remark, Remarker, Remarks};
pub use stages::{
    make_reducible, merge_accesses, remove_dead_code, run_backend, run_before_linking, run_common, run_cpu, run_passes,
    tidy,
};
pub use target::{Clustering, Expansion, Target};
