use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, AtomicUsize, Ordering};

use super::Number;
use crate::{DeviceType, Element, device};

/// A number that has an atomic form, for [`AsSpanMut::as_atomic`](crate::AsSpanMut::as_atomic).
pub trait HasAtomic: Number {
    /// It has the number's size and alignment.
    type Atomic: Element;
}

macro_rules! has_atomic {
    ($($number:ty = $atomic:ty),*) => {$(
        impl HasAtomic for $number {
            type Atomic = $atomic;
        }

        const _: () = assert!(align_of::<$number>() == align_of::<$atomic>());
    )*};
}

has_atomic!(i32 = AtomicI32, u32 = AtomicU32, i64 = AtomicI64, u64 = AtomicU64, usize = AtomicUsize);
has_atomic!(f32 = AtomicF32, f64 = AtomicF64);

macro_rules! atomic_float {
    ($(#[$doc:meta])* $name:ident($bits:ident) for $float:ident) => {
        $(#[$doc])*
        #[derive(Debug, Default, DeviceType)]
        #[repr(transparent)]
        pub struct $name($bits);

        impl $name {
            /// One that holds this number.
            pub const fn new(value: $float) -> Self {
                $name($bits::new(value.to_bits()))
            }
        }

        #[device(library)]
        impl $name {
            /// The number.
            pub fn load(&self, order: Ordering) -> $float {
                $float::from_bits(self.0.load(order))
            }

            /// Replaces the number.
            pub fn store(&self, value: $float, order: Ordering) {
                self.0.store(value.to_bits(), order);
            }

            /// Adds to the number, and gives the old one.
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                self.update(order, |old| old + value)
            }

            /// Keeps the lesser number, and gives the old one.
            pub fn fetch_min(&self, value: $float, order: Ordering) -> $float {
                self.update(order, |old| old.min(value))
            }

            /// Keeps the greater number, and gives the old one.
            pub fn fetch_max(&self, value: $float, order: Ordering) -> $float {
                self.update(order, |old| old.max(value))
            }

            /// Replaces the number by what `change` makes of it, and gives the old one. `change` may run many times.
            pub fn update(&self, order: Ordering, change: impl Fn($float) -> $float) -> $float {
                let mut bits = self.0.load(Ordering::Relaxed);
                loop {
                    let old = $float::from_bits(bits);
                    match self.0.compare_exchange_weak(bits, change(old).to_bits(), order, Ordering::Relaxed) {
                        Ok(_) => return old,
                        Err(found) => bits = found,
                    }
                }
            }
        }
    };
}

atomic_float! {
    /// An `f32` that work-items can change together. For integers, kernels use the standard library's atomics.
    ///
    /// ```
    /// use std::sync::atomic::Ordering::Relaxed;
    ///
    /// use lanewright::{AsSpanMut, AtomicF32, Device, kernel};
    ///
    /// #[kernel]
    /// fn total(i: usize, numbers: &[f32], sum: &[AtomicF32]) {
    ///     sum[0].fetch_add(numbers[i], Relaxed);
    /// }
    ///
    /// let mut sum = [0.0f32];
    /// total::launch(&Device::cpu()?, 100, &[0.5; 100], &sum.as_atomic())?;
    /// assert_eq!(sum, [50.0]);
    /// # Ok::<(), lanewright::Error>(())
    /// ```
    AtomicF32(AtomicU32) for f32
}

atomic_float! {
    /// Like [`AtomicF32`], for an `f64`.
    AtomicF64(AtomicU64) for f64
}
