//! Ready-made kernels, for slices and buffers on any device.
//!
//! Each function returns when it has finished. Inside your own kernels, [`Group`](crate::Group) and
//! [`Warp`](crate::Warp) have the reductions and scans that these are made of, and [`Random`] gives random numbers.
//!
//! ```
//! use lanewright::algorithms::{self, Sum};
//! use lanewright::{Device, function};
//!
//! let device = Device::cpu()?;
//! let (mut numbers, mut squares) = (vec![3, -1, 2], vec![0; 3]);
//! algorithms::sort(&device, &mut numbers)?;
//! algorithms::map(&device, &numbers, &mut squares, function!(|x: i32| -> i32 { x * x }))?;
//! assert_eq!(squares, [1, 4, 9]);
//! assert_eq!(algorithms::reduce(&device, &squares, Sum)?, 14);
//! # Ok::<(), lanewright::Error>(())
//! ```

mod compact;
mod elementwise;
mod histogram;
mod matrix;
mod operations;
mod random;
mod reduce;
mod scan;
mod sort;

pub use compact::compact;
pub use elementwise::{fill, map};
pub use histogram::histogram;
pub use matrix::{multiply, transpose};
pub use operations::{Combine, Function, Max, Min, Sum};
pub use random::{Random, fill_random, philox};
pub use reduce::reduce;
pub use scan::{exclusive_scan, inclusive_scan};
pub use sort::{RadixKey, sort, sort_pairs};

use crate::{Buffer, Device, Element, Error};

/// Work-items in a group. Every device has room for so many.
const GROUP: usize = 128;

fn scratch<T: Element>(device: &Device, length: usize) -> Result<Buffer<T>, Error> {
    Buffer::zeroed(&device.inner, length).map_err(Error)
}

fn require_equal<S: PartialEq + std::fmt::Debug>(what: &str, a: S, b: S) -> Result<(), Error> {
    if a == b { Ok(()) } else { Err(Error::launch(format!("{what} differ: {a:?} and {b:?}"))) }
}
