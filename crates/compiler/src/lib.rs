//! Internal to Lanewright: from source to a target, with no device.
//!
//! [`Program::build`] picks the front end, links the built-ins and runs the common stage.
//! [`Program::compile_for_cpu`] runs the backend stage and the back end, for one kernel and one kind of launch.
//! Neither panics: a panic in any stage becomes [`Error::Internal`].

#![forbid(unsafe_code)]

mod error;
mod optimize;
mod program;
mod target;
mod usage;

pub use error::{Error, contain_panic};
pub use lanewright_back_cpu::Isa;
pub use lanewright_front_clc::Options;
pub use lanewright_opt::{Config as Tuning, Level};
pub use optimize::{Experiment, Optimized, add_text_pass};
pub use program::{Program, tune};
pub use target::Target;
pub use usage::Usage;
