//! Compiles GPU-style kernels in milliseconds, and runs them on every core and vector lane of the CPU, or on a GPU.
//!
//! A [`#[kernel]`](macro@kernel) is an ordinary Rust function that says what one work-item does. `docs/rust.md` in the
//! repository is the guide.
//!
//! ```
//! use lanewright::{Device, kernel};
//!
//! #[kernel]
//! fn saxpy(i: usize, a: f32, x: &[f32], y: &mut [f32]) {
//!     y[i] += a * x[i];
//! }
//!
//! let (x, mut y) = (vec![1.0, 2.0, 3.0], vec![10.0, 20.0, 30.0]);
//! saxpy::launch(&Device::cpu()?, y.len(), 2.0, &x, &mut y)?;
//! assert_eq!(y, [12.0, 24.0, 36.0]);
//! # Ok::<(), lanewright::Error>(())
//! ```
//!
//! | For | See |
//! |---|---|
//! | kernels and what they call | [`macro@kernel`], [`macro@device`], [`macro@DeviceType`], [`Number`] |
//! | data | [`Buffer`], [`Span`], [`View`] |
//! | work-items that work together | [`Group`], [`Warp`], [`AtomicF32`] |
//! | where and when they run | [`Device`], [`Stream`] |
//! | ready-made kernels | [`algorithms`] |
//!
//! A [`Device`] also builds OpenCL C into a [`Program`], whose [`Kernel`]s are launched over a [`Grid`].
//!
//! ```
//! use lanewright::{Arg, Device, Grid};
//!
//! let device = Device::cpu()?;
//! let program = device.build("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }")?;
//! let x = device.buffer(&[1.0f32, 2.0, 3.0])?;
//! // SAFETY: each of the three work-items touches one element, and no other thread uses the buffer.
//! unsafe { program.kernel("twice")?.launch(Grid::new([3]), &[Arg::buffer(&x)])? };
//! assert_eq!(x.to_vec(), [2.0, 4.0, 6.0]);
//! # Ok::<(), lanewright::Error>(())
//! ```

#![warn(missing_docs)]

// The macros' paths start with this crate's name.
extern crate self as lanewright;

/// `#[device(library)]` names this, which only this crate can.
const IS_LIBRARY: () = ();

/// Inside `#[device(library)]`, the left side names what the lowering emits, and the right side is what the host does.
macro_rules! intrinsic {
    ($name:ident($($argument:expr),*) => $host:expr) => {
        $host
    };
    ($name:ident($($argument:expr),*)) => {{
        $(let _ = $argument;)*
        unreachable!("only a device can make a `Group`")
    }};
}

pub mod algorithms;
mod arg;
mod buffer;
mod builder;
mod code;
mod device;
mod error;
mod grid;
mod in_kernel;
mod launch;
#[cfg(feature = "ndarray")]
mod ndarray;
mod program;
mod store;
mod stream;

pub use arg::Arg;
pub use buffer::{Buffer, Storable};
pub use builder::Builder;
pub use code::{Code, Target};
pub use device::{CpuPath, Device, DeviceKind, Inlining, Level};
pub use error::{Error, ErrorKind};
pub use grid::Grid;
pub use in_kernel::{
    AsSpan, AsSpanMut, AtomicF32, AtomicF64, Extent, Float, Group, Groups, HasAtomic, Integer, Number, Position, Span,
    SpanMut, TargetKind, View, ViewMut, Warp, assume_uniform, target, warp_size,
};
pub use lanewright_front_rust::{DeviceType, Element};
pub use program::{Kernel, Program};
pub use stream::{Event, Stream};

/// Lets kernels use a structure or an enum: as a variable, an argument or a constant.
///
/// A structure of [`Element`]s is one too, so it can lie in slices, views, buffers and shared memory. It needs no
/// `#[repr(C)]`. If it also implements `bytemuck::Pod`, add `#[device_type(pod)]`.
///
/// ```
/// use lanewright::{Device, DeviceType, kernel};
///
/// #[derive(Clone, Copy, DeviceType)]
/// struct Particle {
///     position: [f32; 2],
///     bounces: u8,
/// }
///
/// #[derive(Clone, Copy, DeviceType)]
/// enum Wall {
///     Open,
///     At(f32),
/// }
///
/// #[kernel]
/// fn bounce(i: usize, wall: Wall, particles: &mut [Particle]) {
///     let particle = &mut particles[i];
///     if let Wall::At(x) = wall && particle.position[0] > x {
///         particle.bounces += 1;
///     }
/// }
///
/// let mut particles = [Particle { position: [3.0, 0.0], bounces: 0 }];
/// bounce::launch(&Device::cpu()?, 1, Wall::At(2.0), &mut particles)?;
/// assert_eq!(particles[0].bounces, 1);
/// # Ok::<(), lanewright::Error>(())
/// ```
pub use lanewright_macros::DeviceType;
/// Lets kernels call a function, the functions of an `impl` block, or those of a trait. The host still can.
///
/// A trait of your own needs it on the trait and on each implementation. Of the standard traits, it can go on
/// implementations of the operators, `Index`, `IndexMut`, `PartialEq`, `PartialOrd`, `Clone` and `From`.
///
/// ```
/// use lanewright::{Device, DeviceType, device, kernel};
///
/// #[derive(Clone, Copy, DeviceType)]
/// struct Complex(f32, f32);
///
/// #[device]
/// impl std::ops::Mul for Complex {
///     type Output = Complex;
///
///     fn mul(self, other: Complex) -> Complex {
///         Complex(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
///     }
/// }
///
/// #[device]
/// fn square<T: Copy + std::ops::Mul<Output = T>>(x: T) -> T {
///     x * x
/// }
///
/// #[kernel]
/// fn square_all(i: usize, numbers: &mut [Complex]) {
///     numbers[i] = square(numbers[i]);
/// }
///
/// let mut numbers = [Complex(0.0, 3.0)];
/// square_all::launch(&Device::cpu()?, 1, &mut numbers)?;
/// assert_eq!(numbers[0].0, square(Complex(0.0, 3.0)).0);
/// # Ok::<(), lanewright::Error>(())
/// ```
pub use lanewright_macros::device;
/// Makes a function a kernel. It stays a function that the host can call, and its name gains three more:
///
/// | Function | Does |
/// |---|---|
/// | `NAME::launch(&device, range, arguments..)` | runs it, and waits |
/// | `NAME::enqueue(&stream, range, arguments..)` | adds it to a [`Stream`], and gives an [`Event`] |
/// | `NAME::code(target)` | gives its [`Code`] for a [`Target`] |
///
/// The first parameter is the work-item's [`Position`]: an index, and then the range is an [`Extent`], or a [`Group`],
/// and then it is [`Groups`]. A slice parameter takes any [`AsSpan`] or [`AsSpanMut`]. Any other takes its own type.
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[specialize]` on a parameter | each value gets its own code, in which it is a constant |
/// | `#[shared]` on a slice parameter | it is the group's shared memory, and the launch gives its length |
/// | `#[unroll]`, `#[unroll(4)]` on a loop | unroll fully, or so many times; 1 forbids it |
/// | `#[kernel(warp_size = 16)]` | warps have this many lanes, and not the device's own number |
/// | `#[kernel(unchecked)]` on an `unsafe fn` | no bounds are checked, in it or in what it calls |
///
/// ```
/// use lanewright::{Device, ErrorKind, kernel};
///
/// #[kernel]
/// fn window_sums(i: usize, #[specialize] width: usize, input: &[u32], sums: &mut [u32]) {
///     #[unroll]
///     for k in 0..width {
///         sums[i] += input[i + k];
///     }
/// }
///
/// let (device, mut sums) = (Device::cpu()?, [0; 3]);
/// window_sums::launch(&device, 3, 2, &[1, 2, 3, 4], &mut sums)?;
/// assert_eq!(sums, [3, 5, 7]);
///
/// let error = window_sums::launch(&device, 3, 3, &[1, 2, 3, 4], &mut sums).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Kernel);
/// assert!(error.to_string().starts_with("index out of bounds of `input`"));
/// # Ok::<(), lanewright::Error>(())
/// ```
pub use lanewright_macros::kernel;

/// For the code that the macros write. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use lanewright_front_rust::{Datum, Define, Definition, References, Sampler, Type, probe, tree};

    pub use crate::code::code;
    pub use crate::launch::{Launch, Shape, span, span_mut};
}

/// Runs the examples of the README and of the guide as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/rust.md")]
struct Readme;
