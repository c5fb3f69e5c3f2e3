//! Traits for code that is generic over numbers. The lowering knows their methods by name.

use std::ops::{
    Add, AddAssign, BitAnd, BitOr, BitXor, Div, DivAssign, Mul, MulAssign, Neg, Not, Rem, Shl, Shr, Sub, SubAssign,
};

use lanewright_front_rust::probe::{BuiltIn, HasMethods};

use crate::{Element, Storable};

/// An integer or a float, for kernels that are generic over numbers.
///
/// ```
/// use lanewright::{Device, Number, kernel};
///
/// #[kernel]
/// fn ramp<T: Number>(i: usize, most: T, out: &mut [T]) {
///     out[i] = (i.cast_to::<T>() + T::ONE).lesser(most);
/// }
///
/// let (device, mut bytes, mut reals) = (Device::cpu()?, [0u8; 3], [0.0f64; 3]);
/// ramp::launch(&device, 3, 2, &mut bytes)?;
/// ramp::launch(&device, 3, 2.5, &mut reals)?;
/// assert_eq!((bytes, reals), ([1, 2, 2], [1.0, 2.0, 2.5]));
/// # Ok::<(), lanewright::Error>(())
/// ```
pub trait Number:
    Primitive
    + Element
    + Storable
    + Default
    + PartialOrd
    + std::fmt::Debug
    + std::fmt::Display
    + std::iter::Sum
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// What no number is less than: an integer's `MIN`, or minus infinity.
    const LEAST: Self;
    /// What no number is greater than: an integer's `MAX`, or infinity.
    const GREATEST: Self;

    /// `min`, under a name that `Ord` does not have. Of a float and NaN, the float.
    #[must_use]
    fn lesser(self, other: Self) -> Self;

    /// `max`. Of a float and NaN, the float.
    #[must_use]
    fn greater(self, other: Self) -> Self;

    /// `self as T`.
    fn cast_to<T: Number>(self) -> T;
}

/// A cast from any number is one from the widest of its kind.
pub trait Primitive: BuiltIn + HasMethods + Send + Sync + 'static {
    fn from_integer(number: i128) -> Self;
    fn from_float(number: f64) -> Self;
}

macro_rules! with_methods {
    ($(#[$doc:meta])* $name:ident: [$($bounds:tt)*] for $types:tt { $($method:ident $params:tt -> $result:ty;)* }) => {
        $(#[$doc])*
        pub trait $name: $($bounds)* {
            $(with_methods!(@declare $method $params $result);)*
        }

        with_methods!(@each $name $types { $($method $params $result;)* });
    };
    (@declare $method:ident ($($param:ident: $ty:ty),*) $result:ty) => {
        #[doc = concat!("The number's own `", stringify!($method), "`.")]
        #[must_use]
        fn $method(self, $($param: $ty),*) -> $result;
    };
    (@each $name:ident [$($number:ident)*] $methods:tt) => {
        $(with_methods!(@implement $name $number $methods);)*
    };
    (@implement $name:ident $number:ident { $($method:ident ($($param:ident: $ty:ty),*) $result:ty;)* }) => {
        impl $name for $number {
            $(fn $method(self, $($param: $ty),*) -> $result {
                $number::$method(self, $($param),*)
            })*
        }
    };
}

with_methods! {
    /// `f32` or `f64`, for generic kernels. See [`Number`].
    Float: [Number + Neg<Output = Self>] for [f32 f64] {
        min(other: Self) -> Self; max(other: Self) -> Self;
        abs() -> Self; signum() -> Self; copysign(sign: Self) -> Self; clamp(low: Self, high: Self) -> Self;
        floor() -> Self; ceil() -> Self; round() -> Self; trunc() -> Self; fract() -> Self;
        mul_add(factor: Self, addend: Self) -> Self; recip() -> Self; sqrt() -> Self; cbrt() -> Self;
        hypot(other: Self) -> Self; powi(exponent: i32) -> Self; powf(exponent: Self) -> Self;
        exp() -> Self; exp2() -> Self; exp_m1() -> Self; ln() -> Self; ln_1p() -> Self; log2() -> Self; log10() -> Self;
        sin() -> Self; cos() -> Self; tan() -> Self; asin() -> Self; acos() -> Self; atan() -> Self;
        atan2(x: Self) -> Self; sinh() -> Self; cosh() -> Self; tanh() -> Self;
        is_nan() -> bool; is_finite() -> bool;
    }
}

with_methods! {
    /// An integer of up to 64 bits, for generic kernels. See [`Number`].
    Integer: [
        Number + Ord + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
            + Shl<u32, Output = Self> + Shr<u32, Output = Self>
    ] for [i8 i16 i32 i64 isize u8 u16 u32 u64 usize] {
        wrapping_add(other: Self) -> Self; wrapping_sub(other: Self) -> Self; wrapping_mul(other: Self) -> Self;
        saturating_add(other: Self) -> Self; saturating_sub(other: Self) -> Self;
        checked_add(other: Self) -> Option<Self>; checked_sub(other: Self) -> Option<Self>;
        checked_mul(other: Self) -> Option<Self>; pow(exponent: u32) -> Self;
        div_euclid(divisor: Self) -> Self; rem_euclid(divisor: Self) -> Self;
        rotate_left(count: u32) -> Self; rotate_right(count: u32) -> Self;
        count_ones() -> u32; leading_zeros() -> u32; trailing_zeros() -> u32;
    }
}

macro_rules! numbers {
    ($($ty:ident)*: $least:ident $greatest:ident, $order:ident, $from:ident) => {$(
        impl Number for $ty {
            const ZERO: Self = 0 as $ty;
            const ONE: Self = 1 as $ty;
            const LEAST: Self = $ty::$least;
            const GREATEST: Self = $ty::$greatest;

            fn lesser(self, other: Self) -> Self {
                $order::min(self, other)
            }

            fn greater(self, other: Self) -> Self {
                $order::max(self, other)
            }

            fn cast_to<T: Number>(self) -> T {
                T::$from(self as _)
            }
        }

        impl Primitive for $ty {
            fn from_integer(number: i128) -> Self {
                number as $ty
            }

            fn from_float(number: f64) -> Self {
                number as $ty
            }
        }
    )*};
}

numbers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize: MIN MAX, Ord, from_integer);
numbers!(f32: NEG_INFINITY INFINITY, f32, from_float);
numbers!(f64: NEG_INFINITY INFINITY, f64, from_float);
