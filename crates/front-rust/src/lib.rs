//! Internal to Lanewright: lowers kernels that are written in Rust.
//!
//! A macro sees syntax, and only rustc knows types. So `#[kernel]` and `#[device]` leave a function as it is, and write
//! two things beside it:
//!
//! - its [`tree`], as constant data;
//! - a *twin* of its body that never runs, in which a [`probe`] is tied to each expression whose meaning rustc decides:
//!   the type of a literal, the value of a constant, the function that a call or an operator reaches.
//!
//! The probes' answers are [`Fact`]s. With the tree they make a [`Definition`], one for each instance of a generic
//! function, which an [`Entry`] lowers to IR at the first launch.

mod device_type;
mod entry;
mod lower;
pub mod probe;
mod sample;
pub mod tree;
mod types;

pub use device_type::{Datum, DeviceType, Element, Memory, References, Source};
pub use entry::{Binding, Entry, Variant};
pub use lower::GROUP;
pub use probe::{Define, Definition, Fact};
pub use sample::Sampler;
pub use types::{Scalar, Type};

/// A kernel uses something that cannot be lowered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("error: {message}\n --> {location}")]
pub struct Error {
    pub message: String,
    pub location: String,
}
