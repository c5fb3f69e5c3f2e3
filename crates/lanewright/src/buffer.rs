#![expect(unsafe_code, reason = "device memory")]

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::Pod;
use lanewright_runtime::{self as runtime, Intent};

use crate::store::Store;
use crate::{AsSpan, AsSpanMut, Element, Span, SpanMut};

/// A type that a [`Buffer`] can hold: one that implements [`bytemuck::Pod`], as numbers and their arrays do, or a
/// structure of [`Element`]s with `#[derive(Clone, Copy, DeviceType)]`.
///
/// # Safety
/// Every bit pattern must be a valid value. Do not implement it by hand.
pub unsafe trait Storable: Copy {}

// SAFETY: `Pod` promises as much.
unsafe impl<T: Pod> Storable for T {}

/// An array in a device's memory, made by [`Device::buffer`](crate::Device::buffer) or
/// [`Device::zeros`](crate::Device::zeros). Its elements stay on a GPU between launches.
///
/// Reading or writing it waits for the launches on [`Stream`](crate::Stream)s that must come first. For OpenCL C, an
/// array of numbers is a vector, and a vector of three takes the room of four.
///
/// ```
/// let mut buffer = lanewright::Device::cpu()?.zeros::<u16>(2)?;
/// assert_eq!(buffer.to_vec(), [0, 0]);
/// buffer.copy_from_slice(&[3, 4]);
/// assert_eq!(buffer.to_vec(), [3, 4]);
/// # Ok::<(), lanewright::Error>(())
/// ```
pub struct Buffer<T> {
    pub(crate) store: Arc<Store>,
    length: usize,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    pub(crate) fn zeroed(device: &runtime::Device, length: usize) -> runtime::Result<Buffer<T>> {
        let bytes = runtime::Buffer::aligned(length.saturating_mul(size_of::<T>()), align_of::<T>())?;
        Ok(Buffer { store: Arc::new(Store::new(device, bytes)), length, element: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    fn elements(&self) -> NonNull<[T]> {
        let start = NonNull::new(self.store.bytes.as_ptr()).map_or(NonNull::dangling(), NonNull::cast);
        NonNull::slice_from_raw_parts(start, self.length)
    }
}

impl<T: Storable> Buffer<T> {
    /// A copy of the elements.
    ///
    /// # Panics
    /// If a GPU had written them, and lost its memory to a kernel's fault.
    pub fn to_vec(&self) -> Vec<T> {
        self.store.claim(Intent::Read);
        // SAFETY: any bytes are valid elements, and no launch writes them while the buffer is borrowed.
        unsafe { self.elements().as_ref() }.to_vec()
    }

    /// Replaces all the elements.
    ///
    /// # Panics
    /// If the lengths differ.
    pub fn copy_from_slice(&mut self, contents: &[T]) {
        assert_eq!(contents.len(), self.length, "the slice and the buffer differ in length");
        self.store.claim(Intent::Replace);
        // SAFETY: any bytes are valid elements, and no launch uses them while the buffer is borrowed.
        unsafe { self.elements().as_mut() }.copy_from_slice(contents);
    }
}

impl<T: Element> AsSpan<T> for Buffer<T> {
    fn span(&self) -> Span<'_, T> {
        // SAFETY: the elements lie in the store, and are borrowed with it.
        unsafe { Span::in_store(self.elements(), &self.store) }
    }
}

impl<T: Element> AsSpanMut<T> for Buffer<T> {
    fn span_mut(&mut self) -> SpanMut<'_, T> {
        // SAFETY: the elements lie in the store, and are borrowed mutably with it.
        unsafe { SpanMut::in_store(self.elements(), &self.store) }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Buffer").field("length", &self.length).finish_non_exhaustive()
    }
}
