#![expect(unsafe_code, reason = "device memory")]

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use lanewright_front_rust::{Datum, Memory, References, Source, Type};
use lanewright_runtime::Intent;

use super::HasAtomic;
use crate::store::Store;
use crate::{DeviceType, Element, device};

/// What a kernel's `&[T]` parameter takes: a slice, an array, a `Vec`, a [`Buffer`](crate::Buffer) or a [`Span`].
#[diagnostic::on_unimplemented(
    message = "a kernel's `&[{T}]` cannot take `&{Self}`",
    note = "pass a slice, an array, a `Vec`, a `Buffer` or a `Span` of `{T}`"
)]
pub trait AsSpan<T: Element> {
    /// All the elements.
    fn span(&self) -> Span<'_, T>;
}

/// What a kernel's `&mut [T]` parameter takes: a slice, an array, a `Vec`, a [`Buffer`](crate::Buffer) or a [`SpanMut`].
#[diagnostic::on_unimplemented(
    message = "a kernel's `&mut [{T}]` cannot take `&mut {Self}`",
    note = "pass a slice, an array, a `Vec`, a `Buffer` or a `SpanMut` of `{T}`"
)]
pub trait AsSpanMut<T: Element>: AsSpan<T> {
    /// All the elements.
    fn span_mut(&mut self) -> SpanMut<'_, T>;

    /// The numbers as atomics, for a parameter such as `&[AtomicU32]`. See [`AtomicF32`](crate::AtomicF32).
    fn as_atomic(&mut self) -> Span<'_, T::Atomic>
    where
        T: HasAtomic,
    {
        let Raw { elements, store, .. } = self.span_mut().0;
        Span(
            Raw {
                elements: NonNull::slice_from_raw_parts(elements.cast(), elements.len()),
                store,
                intent: Intent::Change,
            },
            PhantomData,
        )
    }
}

/// Consecutive elements of a buffer or of the host's memory: a `&[T]` that can be on a GPU.
///
/// ```
/// use lanewright::{AsSpan, AsSpanMut, Device, algorithms};
///
/// let device = Device::cpu()?;
/// let mut buffer = device.zeros::<u16>(4)?;
/// algorithms::fill(&device, &mut buffer.span_mut().part(1..3), 0x0102)?;
/// assert_eq!(buffer.span().cast::<u8>().part(0..4).as_slice(), [0, 0, 2, 1]);
/// # Ok::<(), lanewright::Error>(())
/// ```
pub struct Span<'a, T>(Raw<'a, T>, PhantomData<&'a [T]>);

/// Like [`Span`], for a `&mut [T]`.
pub struct SpanMut<'a, T>(Raw<'a, T>, PhantomData<&'a mut [T]>);

struct Raw<'a, T> {
    elements: NonNull<[T]>,
    store: Option<&'a Arc<Store>>,
    /// What the host may do through a reference to them.
    intent: Intent,
}

// SAFETY: the marker beside it makes each span as free to cross threads as the reference that it stands for.
unsafe impl<T> Send for Raw<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Raw<'_, T> {}

impl<T> Clone for Raw<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Raw<'_, T> {}

impl<T> Clone for Span<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<'_, T> {}

impl<'a, T> Raw<'a, T> {
    /// Fetches a buffer's elements from its device.
    fn on_host(self, intent: Intent) -> NonNull<[T]> {
        self.store.inspect(|store| store.claim(intent));
        self.elements
    }

    fn part(self, Range { start, end }: Range<usize>) -> Self {
        assert!(start <= end && end <= self.elements.len(), "range out of bounds");
        // SAFETY: the start is within the elements, or at their end.
        let first = unsafe { self.elements.cast::<T>().add(start) };
        Raw { elements: NonNull::slice_from_raw_parts(first, end - start), ..self }
    }

    fn cast<U>(self) -> Raw<'a, U> {
        let (start, length) = (self.elements.cast::<U>(), self.elements.len() * size_of::<T>() / size_of::<U>());
        assert!(start.is_aligned() || length == 0, "the slice is not aligned for its new elements");
        let (start, store) = if start.is_aligned() { (start, self.store) } else { (NonNull::dangling(), None) };
        Raw { elements: NonNull::slice_from_raw_parts(start, length), store, intent: self.intent }
    }
}

/// Neither type has padding, which must not be read, and the new one has bytes.
struct Castable<T, U>(T, U);

impl<T: Element, U: Element> Castable<T, U> {
    const HOLDS: bool = {
        assert!(
            T::USED_BYTES == size_of::<T>() && U::USED_BYTES == size_of::<U>(),
            "a type with padding cannot be cast"
        );
        assert!(size_of::<U>() > 0, "elements cannot be cast to a type with no bytes");
        true
    };
}

macro_rules! spans {
    ($($span:ident $is_mutable:literal [$($mutability:tt)?] $slice:ident $intent:ident;)*) => {$(
        impl<'a, T: Element> $span<'a, T> {
            /// # Safety
            /// The elements must lie in the store, and be borrowed as this kind of span borrows.
            pub(crate) unsafe fn in_store(elements: NonNull<[T]>, store: &'a Arc<Store>) -> Self {
                $span(Raw { elements, store: Some(store), intent: Intent::$intent }, PhantomData)
            }

            /// The datum of a slice of these elements.
            pub(crate) fn memory(&self, references: References) -> Datum {
                let Raw { elements, store, .. } = self.0;
                if references == References::Copied {
                    return self.span().as_slice().datum(references);
                }
                let source = Source { address: elements.as_ptr().expose_provenance(), buffer: store.map(|it| it.clone() as _) };
                Datum::Memory(Memory { source, length: elements.len(), is_mutable: $is_mutable })
            }
        }

        #[device(library)]
        impl<'a, T: Element> $span<'a, T> {
            /// The elements of a slice.
            pub fn new(slice: &'a $($mutability)? [T]) -> Self {
                intrinsic!(reinterpret(slice) => {
                    $span(Raw { elements: NonNull::from(slice), store: None, intent: Intent::$intent }, PhantomData)
                })
            }

            /// The elements as a slice. On the host, those of a buffer are first fetched from its device.
            pub fn $slice(self) -> &'a $($mutability)? [T] {
                // SAFETY: the span borrows the elements as the slice does, and no launch is using them any more.
                intrinsic!(reinterpret(self) => unsafe { &$($mutability)? *self.0.on_host(self.0.intent).as_ptr() })
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                intrinsic!(reinterpret($span::$slice(*self).len()) => self.0.elements.len())
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Some of the elements.
            ///
            /// # Panics
            /// If the range is out of bounds.
            #[must_use]
            pub fn part(self, range: Range<usize>) -> Self {
                intrinsic!(reinterpret(&self.$slice()[range]) => $span(self.0.part(range), PhantomData))
            }

            /// The same bytes as other elements, as many as fit. Neither type may have padding.
            ///
            /// # Panics
            /// If the first byte is not aligned for them.
            pub fn cast<U: Element + Copy>(self) -> $span<'a, U>
            where
                T: Copy,
            {
                assert!(Castable::<T, U>::HOLDS);
                intrinsic!(cast_slice(self.$slice()) => $span(self.0.cast(), PhantomData))
            }
        }

        // SAFETY: the description and the datum are those of a structure with one slice.
        unsafe impl<T: Element> DeviceType for $span<'_, T> {
            fn describe() -> Type {
                Type::structure(stringify!($span), std::alloc::Layout::new::<Self>(), vec![("", 0, <&[T]>::describe())])
            }

            fn datum(&self, references: References) -> Datum {
                Datum::Parts(vec![self.memory(references)])
            }
        }

        impl<T: Element> AsSpan<T> for $span<'_, T> {
            fn span(&self) -> Span<'_, T> {
                Span(Raw { intent: if $is_mutable { Intent::Read } else { self.0.intent }, ..self.0 }, PhantomData)
            }
        }

        impl<T> fmt::Debug for $span<'_, T> {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.debug_struct(stringify!($span)).field("length", &self.0.elements.len()).finish_non_exhaustive()
            }
        }
    )*};
}

spans! {
    Span false [] as_slice Read;
    SpanMut true [mut] into_slice Change;
}

#[device(library)]
impl<T: Element> SpanMut<'_, T> {
    /// The same elements, for a shorter time.
    pub fn reborrow(&mut self) -> SpanMut<'_, T> {
        intrinsic!(reinterpret(*self) => SpanMut(self.0, PhantomData))
    }

    pub(super) fn as_shared(&self) -> Span<'_, T> {
        intrinsic!(reinterpret(*self) => self.span())
    }
}

impl<T: Element> AsSpanMut<T> for SpanMut<'_, T> {
    fn span_mut(&mut self) -> SpanMut<'_, T> {
        self.reborrow()
    }
}

macro_rules! like_slices {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T: Element, $($generics)*> AsSpan<T> for $ty {
            fn span(&self) -> Span<'_, T> {
                Span::new(self)
            }
        }

        impl<T: Element, $($generics)*> AsSpanMut<T> for $ty {
            fn span_mut(&mut self) -> SpanMut<'_, T> {
                SpanMut::new(self)
            }
        }
    )*};
}

like_slices!([] [T], [const N: usize] [T; N], [] Vec<T>, [] Box<[T]>);

impl<T: Element, S: AsSpan<T> + ?Sized> AsSpan<T> for &S {
    fn span(&self) -> Span<'_, T> {
        S::span(self)
    }
}

impl<T: Element, S: AsSpan<T> + ?Sized> AsSpan<T> for &mut S {
    fn span(&self) -> Span<'_, T> {
        S::span(self)
    }
}

impl<T: Element, S: AsSpanMut<T> + ?Sized> AsSpanMut<T> for &mut S {
    fn span_mut(&mut self) -> SpanMut<'_, T> {
        S::span_mut(self)
    }
}
