//! Compiles GPU-style kernels in milliseconds, and runs them on every core and vector lane of the CPU.
//!
//! A [`Device`] builds OpenCL C into a [`Program`] and holds [`Buffer`]s. A [`Kernel`] of the program is launched
//! over a [`Grid`] of work-items.
//!
//! ```
//! use lanewright::{Arg, Device, Grid};
//!
//! let device = Device::cpu()?;
//! let program = device.build(
//!     "kernel void saxpy(float a, global const float *x, global float *y) {
//!          size_t i = get_global_id(0);
//!          y[i] += a * x[i];
//!      }",
//! )?;
//! let x = device.buffer(&[1.0f32, 2.0, 3.0])?;
//! let y = device.buffer(&[10.0f32, 20.0, 30.0])?;
//! let args = [Arg::value(2.0f32), Arg::buffer(&x), Arg::buffer(&y)];
//! // SAFETY: each of the three work-items touches one element of each buffer, and no other thread uses them.
//! unsafe { program.kernel("saxpy")?.launch(Grid::new([3]), &args)? };
//! assert_eq!(y.to_vec(), [12.0, 24.0, 36.0]);
//! # Ok::<(), lanewright::Error>(())
//! ```

#![warn(missing_docs)]

mod arg;
mod buffer;
mod builder;
mod device;
mod error;
mod grid;
mod program;

pub use arg::Arg;
pub use buffer::Buffer;
pub use builder::Builder;
pub use device::{CpuPath, Device};
pub use error::{Error, ErrorKind};
pub use grid::Grid;
pub use program::{Kernel, Program};

/// Runs the README's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
