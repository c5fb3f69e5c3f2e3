//! Kernels that are written in Rust, end to end.

#[macro_use]
mod harness;

mod algorithms;
mod checks;
mod control;
mod data;
mod examples;
mod groups;
mod iterators;
mod launches;
mod numbers;
mod refusals;
mod traits;
mod views;
