//! What kernels compute with. Most of it is made of device functions, so one body serves the host and the device.

mod atomic;
mod group;
mod number;
mod position;
mod queries;
mod shape;
mod span;
mod view;
mod warp;

pub use atomic::{AtomicF32, AtomicF64, HasAtomic};
pub use group::Group;
pub use number::{Float, Integer, Number};
pub use position::{Extent, Groups, Position};
pub use queries::{TargetKind, assume_uniform, target, warp_size};
pub use span::{AsSpan, AsSpanMut, Span, SpanMut};
pub use view::{View, ViewMut};
pub use warp::Warp;

/// What keeps users from implementing a trait.
mod sealed {
    pub trait Sealed {}
}
