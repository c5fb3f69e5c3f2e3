use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use lanewright_runtime as runtime;

/// An array in a device's memory, made by [`Device::buffer`](crate::Device::buffer) or
/// [`Device::zeros`](crate::Device::zeros).
///
/// An element is a number, an array of numbers for a vector, or a `#[repr(C)]` structure that implements
/// [`bytemuck::Pod`]. A vector of three takes the room of four.
///
/// ```
/// let mut buffer = lanewright::Device::cpu()?.zeros::<u16>(2)?;
/// assert_eq!(buffer.to_vec(), [0, 0]);
/// buffer.copy_from_slice(&[3, 4]);
/// assert_eq!(buffer.to_vec(), [3, 4]);
/// # Ok::<(), lanewright::Error>(())
/// ```
pub struct Buffer<T> {
    pub(crate) bytes: runtime::Buffer,
    length: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn zeroed(length: usize) -> runtime::Result<Buffer<T>> {
        let bytes = runtime::Buffer::zeroed(length.saturating_mul(size_of::<T>()))?;
        Ok(Buffer { bytes, length, element: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// A copy of the elements.
    ///
    /// # Panics
    /// If a GPU had written them, and lost its memory to a kernel's fault.
    pub fn to_vec(&self) -> Vec<T> {
        let mut elements = vec![T::zeroed(); self.length];
        self.bytes.read(bytemuck::cast_slice_mut(&mut elements)).unwrap_or_else(|error| panic!("{error}"));
        elements
    }

    /// Replaces all the elements.
    ///
    /// # Panics
    /// If the lengths differ.
    pub fn copy_from_slice(&mut self, contents: &[T]) {
        assert_eq!(contents.len(), self.length, "the slice and the buffer differ in length");
        self.bytes.write(bytemuck::cast_slice(contents));
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Buffer").field("length", &self.length).finish_non_exhaustive()
    }
}
