use crate::{DeviceType, Number, device};

/// What [`map`](super::map) and its kin do with each element. [`function!`](crate::function) makes one of a closure.
///
/// To implement it yourself, derive `DeviceType` and put `#[device]` on the `impl` block.
#[device]
pub trait Function<Input>: DeviceType + Copy {
    /// The type of the result.
    type Output;

    /// The result for one element.
    fn call(self, input: Input) -> Self::Output;
}

/// A [`Function`](crate::algorithms::Function), from a closure with one parameter whose types are written out.
///
/// The variables that it captures are listed first, with their types.
///
/// ```
/// use lanewright::{Device, algorithms, function};
///
/// let (gain, mut out) = (0.5, [0.0; 2]);
/// let scale = function!([gain: f32] |x: u8| -> f32 { gain * x as f32 });
/// algorithms::map(&Device::cpu()?, &[2, 5], &mut out, scale)?;
/// assert_eq!(out, [1.0, 2.5]);
/// # Ok::<(), lanewright::Error>(())
/// ```
#[macro_export]
macro_rules! function {
    ($([$($captured:ident: $ty:ty),* $(,)?])? |$input:tt: $input_type:ty| -> $output:ty $body:block) => {{
        #[derive(Clone, Copy, $crate::DeviceType)]
        struct Closure { $($($captured: $ty),*)? }

        #[$crate::device]
        impl $crate::algorithms::Function<$input_type> for Closure {
            type Output = $output;

            #[allow(unused_braces)]
            fn call(self, $input: $input_type) -> $output {
                let Closure { $($($captured),*)? } = self;
                $body
            }
        }

        Closure { $($($captured),*)? }
    }};
}

/// An associative way to combine two elements, for [`reduce`](super::reduce) and the scans.
///
/// ```
/// use lanewright::algorithms::{self, Combine};
/// use lanewright::{Device, DeviceType, device};
///
/// #[derive(Clone, Copy, DeviceType)]
/// struct Parity;
///
/// #[device]
/// impl Combine<u8> for Parity {
///     fn identity(self) -> u8 {
///         0
///     }
///
///     fn combine(self, a: u8, b: u8) -> u8 {
///         a ^ b
///     }
/// }
///
/// assert_eq!(algorithms::reduce(&Device::cpu()?, &[1, 3, 4], Parity)?, 6);
/// # Ok::<(), lanewright::Error>(())
/// ```
#[device]
pub trait Combine<T>: DeviceType + Copy {
    /// What leaves any element as it is, when the two are combined.
    fn identity(self) -> T;

    /// The two as one.
    fn combine(self, a: T, b: T) -> T;
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident = $identity:ident, |$a:ident, $b:ident| $result:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, DeviceType)]
        pub struct $name;

        #[device]
        impl<T: Number> Combine<T> for $name {
            fn identity(self) -> T {
                T::$identity
            }

            fn combine(self, $a: T, $b: T) -> T {
                $result
            }
        }
    )*};
}

operations! {
    /// Adds. On a device, integers wrap.
    Sum = ZERO, |a, b| a + b;
    /// Keeps the least, and passes over NaN.
    Min = GREATEST, |a, b| a.lesser(b);
    /// Keeps the greatest, and passes over NaN.
    Max = LEAST, |a, b| a.greater(b);
}
