//! Internal to Lanewright: analyses and optimization passes.

#![forbid(unsafe_code)]

pub mod analysis;
