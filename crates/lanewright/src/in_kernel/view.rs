#![expect(unsafe_code, reason = "an index within the extent needs no second check against the elements")]

use std::ops::{Index, IndexMut};

use super::shape::Shape;
use crate::{AsSpan, AsSpanMut, DeviceType, Element, Error, Span, SpanMut, device};

/// Elements of a buffer or of the host's memory, as an array of `D` dimensions with any strides.
///
/// Everything but [`View::new`] and [`View::with_strides`] works inside a kernel too, where a panic fails the launch.
///
/// ```
/// use lanewright::{Device, View, ViewMut, kernel};
///
/// #[kernel]
/// fn copy(at: [usize; 2], from: View<u8, 2>, mut to: ViewMut<u8, 2>) {
///     to[at] = from[at];
/// }
///
/// let (numbers, mut out) = ([1, 2, 3, 4, 5, 6], [0; 4]);
/// let corner = View::new(&numbers, [2, 3])?.sub_view([0, 1], [2, 2]).transposed();
/// copy::launch(&Device::cpu()?, corner.extent(), corner, ViewMut::new(&mut out, [2, 2])?)?;
/// assert_eq!(out, [2, 5, 3, 6]);
/// # Ok::<(), lanewright::Error>(())
/// ```
#[derive(Debug, DeviceType)]
pub struct View<'a, T: Element, const D: usize> {
    span: Span<'a, T>,
    /// Every index within its extent leads into the span.
    shape: Shape<D>,
}

/// Like [`View`], for elements that can be changed.
#[derive(Debug, DeviceType)]
pub struct ViewMut<'a, T: Element, const D: usize> {
    span: SpanMut<'a, T>,
    /// Every index within its extent leads into the span.
    shape: Shape<D>,
}

impl<T: Element, const D: usize> Clone for View<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Element, const D: usize> Copy for View<'_, T, D> {}

macro_rules! views {
    ($($view:ident $span:ident $source:ident::$as_span:ident [$($mutability:tt)?];)*) => {$(
        impl<'a, T: Element, const D: usize> $view<'a, T, D> {
            /// All the elements, with the last axis changing fastest.
            ///
            /// # Errors
            /// If the extent does not have exactly as many.
            pub fn new(elements: &'a $($mutability)? (impl $source<T> + ?Sized), extent: [usize; D]) -> Result<Self, Error> {
                let span = elements.$as_span();
                Ok($view { shape: Shape::exactly(extent, span.len())?, span })
            }

            /// With this many elements from one index to the next along each axis.
            ///
            /// # Errors
            /// If an index within the extent would lead past the elements.
            pub fn with_strides(
                elements: &'a $($mutability)? (impl $source<T> + ?Sized),
                extent: [usize; D],
                strides: [usize; D],
            ) -> Result<Self, Error> {
                let span = elements.$as_span();
                Ok($view { shape: Shape::within(extent, strides, span.len())?, span })
            }
        }

        #[device(library)]
        impl<'a, T: Element, const D: usize> $view<'a, T, D> {
            /// The start of a slice, such as shared memory or a private array, with the last axis changing fastest.
            ///
            /// # Panics
            /// If the slice is too short.
            pub fn of_slice(slice: &'a $($mutability)? [T], extent: [usize; D]) -> Self {
                let shape = Shape::dense(extent);
                assert!(shape.len() <= slice.len() && shape.len() < usize::MAX, "the slice is too short for the view");
                $view { span: $span::new(slice), shape }
            }

            /// The size along each axis.
            pub fn extent(&self) -> [usize; D] {
                self.shape.extent
            }

            /// How many elements lie from one index to the next, along each axis.
            pub fn strides(&self) -> [usize; D] {
                self.shape.strides.map(|stride| stride.0)
            }

            /// The number of indices.
            pub fn len(&self) -> usize {
                self.shape.len()
            }

            /// Whether there are no indices.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The box of this extent whose first index is `origin`.
            ///
            /// # Panics
            /// If it is out of bounds.
            #[must_use]
            pub fn sub_view(self, origin: [usize; D], extent: [usize; D]) -> Self {
                let (shape, length) = (self.shape.part(origin, extent), self.span.len());
                // Only the origin of an empty box can lie past the end.
                $view { span: self.span.part(self.shape.offset(origin).min(length)..length), shape }
            }

            /// The first index and every so many after it, along each axis.
            ///
            /// # Panics
            /// If a step is zero.
            #[must_use]
            pub fn step_by(self, steps: [usize; D]) -> Self {
                $view { shape: self.shape.stepped(steps), span: self.span }
            }

            /// With the axes in reverse order. No element moves.
            #[must_use]
            pub fn transposed(self) -> Self {
                $view { shape: self.shape.transposed(), span: self.span }
            }

            /// The same bytes as other elements, as many along the last axis as fit. Neither type may have padding.
            ///
            /// # Panics
            /// If the last stride is not 1, or a row is not aligned for the new elements.
            pub fn cast<U: Element + Copy>(self) -> $view<'a, U, D>
            where
                T: Copy,
            {
                $view { shape: self.shape.cast(size_of::<T>(), size_of::<U>()), span: self.span.cast::<U>() }
            }

            fn layer<const E: usize>(self, index: usize) -> $view<'a, T, E> {
                let (mut origin, mut extent) = ([0; D], self.extent());
                (origin[0], extent[0]) = (index, 1);
                let $view { span, shape } = self.sub_view(origin, extent);
                $view { span, shape: shape.inner::<E>() }
            }
        }

        #[device(library)]
        impl<'a, T: Element> $view<'a, T, 2> {
            /// One row.
            ///
            /// # Panics
            /// If there is none of this index.
            pub fn row(self, index: usize) -> $view<'a, T, 1> {
                self.layer(index)
            }

            /// One column.
            ///
            /// # Panics
            /// If there is none of this index.
            pub fn column(self, index: usize) -> $view<'a, T, 1> {
                self.transposed().layer(index)
            }
        }

        #[device(library)]
        impl<'a, T: Element> $view<'a, T, 3> {
            /// The elements whose first index is this.
            ///
            /// # Panics
            /// If there are none.
            pub fn plane(self, index: usize) -> $view<'a, T, 2> {
                self.layer(index)
            }
        }

        #[device(library)]
        impl<T: Element> Index<usize> for $view<'_, T, 1> {
            type Output = T;

            fn index(&self, index: usize) -> &T {
                &self[[index]]
            }
        }
    )*};
}

views! {
    View Span AsSpan::span [];
    ViewMut SpanMut AsSpanMut::span_mut [mut];
}

#[device(library)]
impl<'a, T: Element, const D: usize> View<'a, T, D> {
    /// The elements from the first index on, with those that the strides step over.
    pub fn span(self) -> Span<'a, T> {
        self.span
    }

    /// The element at an index, if that is within the extent.
    pub fn get(self, index: [usize; D]) -> Option<&'a T> {
        // SAFETY: the index is within the extent.
        if self.shape.contains(index) { Some(unsafe { self.get_unchecked(index) }) } else { None }
    }

    /// The element at an index.
    ///
    /// # Safety
    /// The index must be within the extent.
    pub unsafe fn get_unchecked(self, index: [usize; D]) -> &'a T {
        // SAFETY: such an index leads into the span.
        unsafe { self.span.as_slice().get_unchecked(self.shape.offset(index)) }
    }
}

#[device(library)]
impl<T: Element, const D: usize> ViewMut<'_, T, D> {
    /// The same elements, for a shorter time. Pass this where the view is needed again afterwards.
    pub fn reborrow(&mut self) -> ViewMut<'_, T, D> {
        ViewMut { shape: self.shape, span: self.span.reborrow() }
    }

    /// The same elements, to be read.
    pub fn as_view(&self) -> View<'_, T, D> {
        View { shape: self.shape, span: self.span.as_shared() }
    }

    /// The element at an index, if that is within the extent.
    pub fn get_mut(&mut self, index: [usize; D]) -> Option<&mut T> {
        // SAFETY: the index is within the extent.
        if self.shape.contains(index) { Some(unsafe { self.get_unchecked_mut(index) }) } else { None }
    }

    /// The element at an index.
    ///
    /// # Safety
    /// The index must be within the extent.
    pub unsafe fn get_unchecked_mut(&mut self, index: [usize; D]) -> &mut T {
        // SAFETY: such an index leads into the span.
        unsafe { self.span.reborrow().into_slice().get_unchecked_mut(self.shape.offset(index)) }
    }
}

#[device(library)]
impl<T: Element, const D: usize> Index<[usize; D]> for View<'_, T, D> {
    type Output = T;

    fn index(&self, index: [usize; D]) -> &T {
        self.shape.check(index);
        // SAFETY: the index has been checked, unless the kernel is `unsafe` and promises as much.
        unsafe { self.get_unchecked(index) }
    }
}

#[device(library)]
impl<T: Element, const D: usize> Index<[usize; D]> for ViewMut<'_, T, D> {
    type Output = T;

    fn index(&self, index: [usize; D]) -> &T {
        self.shape.check(index);
        // SAFETY: as for `View`.
        unsafe { self.as_view().get_unchecked(index) }
    }
}

#[device(library)]
impl<T: Element, const D: usize> IndexMut<[usize; D]> for ViewMut<'_, T, D> {
    fn index_mut(&mut self, index: [usize; D]) -> &mut T {
        self.shape.check(index);
        // SAFETY: as for `View`.
        unsafe { self.get_unchecked_mut(index) }
    }
}

#[device(library)]
impl<T: Element> IndexMut<usize> for ViewMut<'_, T, 1> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self[[index]]
    }
}
