//! Internal to Lanewright: from source to a target, with no device.
//!
//! [`Program::build`] picks the front end, links the built-ins and runs the common stage.
//! [`Program::compile_for_cpu`] runs the backend stage and the back end, for one kernel and one kind of launch.
//! An [`Object`] is a file that is compiled now and linked later, and a [`Binary`] saves either.
//! Nothing here panics: a panic in any stage becomes [`Error::Internal`].

#![forbid(unsafe_code)]

mod binary;
mod error;
mod explain;
mod object;
mod opencl;
mod optimize;
mod program;
mod ptx;
mod source;
mod steering;
mod target;
mod texts;
mod usage;

pub use binary::Binary;
use error::run_stage;
pub use error::{Error, contain_panic};
pub use explain::{Explanation, Finding, Line, Note};
pub use lanewright_back_cpu::Isa;
pub use lanewright_back_opencl::{Entry, Settings as ExportSettings};
pub use lanewright_back_ptx::{Architecture, Ptx};
pub use lanewright_front_clc::{Capability, EXTENSIONS, FEATURES, Options, SUB_GROUP_SIZES};
pub use lanewright_front_spirv::{
    NEWEST_MINOR_VERSION as NEWEST_SPIRV_MINOR_VERSION, SpecializationConstant, is_spirv,
};
pub use lanewright_opt::{Check, Config as Tuning, InlineMode, Level};
pub use object::Object;
pub use opencl::{Export, Exported};
pub use optimize::{Experiment, Optimized, add_text_pass};
pub use program::{Program, tune};
pub use ptx::PtxRequest;
pub use source::{Source, specialization_constants};
pub use target::Target;
pub use texts::Texts;
pub use usage::Usage;
