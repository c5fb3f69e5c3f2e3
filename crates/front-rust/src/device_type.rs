//! How a Rust type describes itself and its values.

#![expect(unsafe_code, reason = "a type's description decides which bytes of device memory are touched")]

use std::any::Any;
use std::marker::PhantomData;
use std::num::TryFromIntError;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{self, AtomicI32, AtomicI64, AtomicU32, AtomicU64, AtomicUsize};

use crate::{Sampler, Scalar, Type};

/// A type that kernels can compute with, take as an argument, and use as a constant.
///
/// Numbers of up to 64 bits, `bool`, `char`, atomics, and the tuples, arrays, references, slices, ranges, `Option`s and
/// `Result`s of such types have it. Derive it for your own structures and enums.
///
/// # Safety
/// The description must be true, which the derive sees to. Do not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use the type `{Self}`",
    label = "not a device type",
    note = "for a structure or enum of your own, add `#[derive(lanewright::DeviceType)]`",
    note = "kernels have no heap, no strings and no 128-bit numbers: use a slice or an array in place of a `Vec`",
    note = "to pass a function, write a closure that calls it"
)]
pub unsafe trait DeviceType: Sized {
    #[doc(hidden)]
    fn describe() -> Type;

    #[doc(hidden)]
    fn datum(&self, references: References) -> Datum;

    /// Some value, unless the type has references.
    #[doc(hidden)]
    fn sample(_: &mut Sampler) -> Option<Self> {
        None
    }
}

/// A type that can lie in a slice, a view, a buffer or shared memory: any bytes are a valid one.
///
/// Numbers, atomics and arrays of elements have it, and so does a derived structure whose fields all have it.
///
/// # Safety
/// Every bit pattern must be a valid value. Do not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot lie in memory that work-items share",
    label = "not an element type",
    note = "an element is a number, an atomic, an array of elements, or a `#[derive(DeviceType)]` structure of elements",
    note = "use an integer in place of a `bool`, a `char` or an enum, and a structure in place of a tuple"
)]
pub unsafe trait Element: DeviceType {
    /// How many of its bytes are not padding.
    #[doc(hidden)]
    const USED_BYTES: usize;
}

/// A value, in the shape of its [`Type`].
#[derive(Clone, PartialEq)]
pub enum Datum {
    Bits(u64),
    /// A `usize` that is worth a variant of the kernel when it is 1.
    Stride(u64),
    /// The fields of a record, the elements of an array, or those behind a reference that was copied.
    Parts(Vec<Datum>),
    Variant(u32, Vec<Datum>),
    Memory(Memory),
}

/// What a reference among a kernel's arguments leads to.
#[derive(Clone, PartialEq)]
pub struct Memory {
    pub source: Source,
    /// In elements.
    pub length: usize,
    pub is_mutable: bool,
}

#[derive(Clone)]
pub struct Source {
    /// Its provenance has been exposed.
    pub address: usize,
    /// The buffer that the address lies in, unless the memory is the host's own.
    pub buffer: Option<Arc<dyn Any + Send + Sync>>,
}

impl PartialEq for Source {
    fn eq(&self, other: &Source) -> bool {
        self.address == other.address
    }
}

/// What becomes of the references in a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum References {
    Shared,
    Copied,
}

macro_rules! scalars {
    ($($ty:ty = $scalar:expr, |$value:ident| $bits:expr, |$number:ident| $sample:expr;)*) => {$(
        // SAFETY: the scalar is the type's own.
        unsafe impl DeviceType for $ty {
            fn describe() -> Type {
                Type::Scalar($scalar)
            }

            fn datum(&self, _: References) -> Datum {
                let $value = *self;
                Datum::Bits($bits)
            }

            fn sample(sampler: &mut Sampler) -> Option<Self> {
                let $number = sampler.next();
                Some($sample)
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty = $scalar:expr;)*) => {
        scalars!($($ty = $scalar, |value| value as u64, |number| number as $ty;)*);
        elements!($($ty)*);
    };
}

macro_rules! elements {
    ($($ty:ty)*) => {$(
        // SAFETY: any bits are a number.
        unsafe impl Element for $ty {
            const USED_BYTES: usize = size_of::<Self>();
        }
    )*};
}

integers! {
    i8 = Scalar::Signed(8);
    i16 = Scalar::Signed(16);
    i32 = Scalar::Signed(32);
    i64 = Scalar::Signed(64);
    isize = Scalar::Isize;
    u8 = Scalar::Unsigned(8);
    u16 = Scalar::Unsigned(16);
    u32 = Scalar::Unsigned(32);
    u64 = Scalar::Unsigned(64);
    usize = Scalar::Usize;
}

scalars! {
    f32 = Scalar::Float(32), |value| value.to_bits().into(), |number| f32::from_bits(1f32.to_bits() + number);
    f64 = Scalar::Float(64), |value| value.to_bits(), |number| f64::from_bits(1f64.to_bits() + u64::from(number));
    bool = Scalar::Bool, |value| value.into(), |number| number % 2 == 1;
    char = Scalar::Char, |value| value.into(), |number| char::from(number as u8);
}

elements!(f32 f64 AtomicI32 AtomicU32 AtomicI64 AtomicU64 AtomicUsize);

const _: () = assert!(size_of::<usize>() == 8, "a kernel's `usize` has 64 bits, and so must the host's");

macro_rules! described {
    ($([$($generics:tt)*] $ty:ty = $description:expr, |$value:pat_param, $references:pat_param| $datum:expr;)*) => {$(
        // SAFETY: the description and the datum have the same shape. Only an atomic is laid out as on the host, and it
        // has the layout of its number.
        unsafe impl<$($generics)*> DeviceType for $ty {
            fn describe() -> Type {
                $description
            }

            fn datum(&self, $references: References) -> Datum {
                let $value = self;
                $datum
            }
        }
    )*};
}

macro_rules! atomics {
    ($($atomic:ty = $number:ty;)*) => {
        described!($([] $atomic = Type::atomic(<$number>::describe()), |value, references| {
            Datum::Parts(vec![value.load(atomic::Ordering::Relaxed).datum(references)])
        };)*);
    };
}

atomics! {
    AtomicI32 = i32;
    AtomicU32 = u32;
    AtomicI64 = i64;
    AtomicU64 = u64;
    AtomicUsize = usize;
}

described! {
    [T: DeviceType] &T = T::describe().reference(), |value, mode| referent(std::slice::from_ref(*value), false, mode);
    [T: DeviceType] &mut T = <&T>::describe(), |value, mode| referent(std::slice::from_ref(&**value), true, mode);
    [T: DeviceType] &[T] = Type::Slice(T::describe().into()).reference(), |value, mode| referent(value, false, mode);
    [T: DeviceType] &mut [T] = <&[T]>::describe(), |value, mode| referent(value, true, mode);
    [T: ?Sized] PhantomData<T> = Type::structure("PhantomData", std::alloc::Layout::new::<()>(), Vec::new()),
        |_, _| Datum::Parts(Vec::new());
    [] std::convert::Infallible = Type::unit(), |_, _| Datum::Parts(Vec::new());
    [] TryFromIntError = Type::unit(), |_, _| Datum::Parts(Vec::new());
    [] std::array::TryFromSliceError = Type::unit(), |_, _| Datum::Parts(Vec::new());
    [T: DeviceType] Range<T> = Type::range(Some(T::describe()), Some(T::describe()), false),
        |range, mode| Datum::Parts(vec![range.start.datum(mode), range.end.datum(mode)]);
    [T: DeviceType + PartialOrd] RangeInclusive<T> = Type::range(Some(T::describe()), Some(T::describe()), true),
        |range, mode| Datum::Parts(vec![range.start().datum(mode), range.end().datum(mode), range.is_empty().datum(mode)]);
    [T: DeviceType, E: DeviceType] Result<T, E> = Type::result(T::describe(), E::describe()), |value, mode| match value {
        Ok(value) => Datum::Variant(0, vec![value.datum(mode)]),
        Err(error) => Datum::Variant(1, vec![error.datum(mode)]),
    };
    [] std::cmp::Ordering = Type::fieldless("Ordering", &["Less", "Equal", "Greater"], -1),
        |value, _| Datum::Variant((*value as i32 + 1) as u32, Vec::new());
    [] atomic::Ordering = Type::fieldless("Ordering", &["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"], 0),
        |value, _| {
            use atomic::Ordering::*;
            let weaker = [Relaxed, Acquire, Release, AcqRel].iter().position(|order| order == value);
            Datum::Variant(weaker.unwrap_or(4) as u32, Vec::new())
        };
}

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized> Element for PhantomData<T> {
    const USED_BYTES: usize = 0;
}

fn referent<T: DeviceType>(elements: &[T], is_mutable: bool, references: References) -> Datum {
    match references {
        References::Copied => Datum::Parts(elements.iter().map(|element| element.datum(references)).collect()),
        References::Shared => {
            let source = Source { address: elements.as_ptr().expose_provenance(), buffer: None };
            Datum::Memory(Memory { source, length: elements.len(), is_mutable })
        }
    }
}

// SAFETY: an array's elements lie one after another.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    fn describe() -> Type {
        Type::Array(T::describe().into(), N as u64)
    }

    fn datum(&self, references: References) -> Datum {
        Datum::Parts(self.iter().map(|element| element.datum(references)).collect())
    }

    fn sample(sampler: &mut Sampler) -> Option<Self> {
        (0..N).map(|_| T::sample(sampler)).collect::<Option<Vec<T>>>()?.try_into().ok()
    }
}

// SAFETY: any bits are valid for each element, and there is nothing between them.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const USED_BYTES: usize = N * T::USED_BYTES;
}

// SAFETY: the description and the datum have the same shape, and an enum is never shared with the host.
unsafe impl<T: DeviceType> DeviceType for Option<T> {
    fn describe() -> Type {
        Type::option(T::describe())
    }

    fn datum(&self, references: References) -> Datum {
        Datum::Variant(self.is_some().into(), self.iter().map(|value| value.datum(references)).collect())
    }

    fn sample(sampler: &mut Sampler) -> Option<Self> {
        if bool::sample(sampler)? { T::sample(sampler).map(Some) } else { Some(None) }
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt)*))*) => {$(
        // SAFETY: the description and the datum have the same shape, and a tuple is never shared with the host.
        unsafe impl<$($name: DeviceType),*> DeviceType for ($($name,)*) {
            fn describe() -> Type {
                Type::tuple([$($name::describe()),*])
            }

            fn datum(&self, _references: References) -> Datum {
                Datum::Parts(vec![$(self.$index.datum(_references)),*])
            }

            fn sample(_sampler: &mut Sampler) -> Option<Self> {
                Some(($($name::sample(_sampler)?,)*))
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
