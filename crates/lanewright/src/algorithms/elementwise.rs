use super::{Function, require_equal};
use crate::{AsSpan, AsSpanMut, Device, Element, Error, kernel};

/// Sets every element to a value.
///
/// ```
/// let mut numbers = [0; 3];
/// lanewright::algorithms::fill(&lanewright::Device::cpu()?, &mut numbers, 7)?;
/// assert_eq!(numbers, [7; 3]);
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If a buffer is another device's.
pub fn fill<T: Element + Copy>(
    device: &Device,
    output: &mut (impl AsSpanMut<T> + ?Sized),
    value: T,
) -> Result<(), Error> {
    fill_each::launch(device, output.span().len(), value, output)
}

#[kernel]
fn fill_each<T: Element + Copy>(i: usize, value: T, output: &mut [T]) {
    output[i] = value;
}

/// Sets each element of the output to a function of the input's. See [`function!`](crate::function).
///
/// # Errors
/// If the lengths differ, a buffer is another device's, or the function fails.
pub fn map<T: Element + Copy, U: Element, F: Function<T, Output = U>>(
    device: &Device,
    input: &(impl AsSpan<T> + ?Sized),
    output: &mut (impl AsSpanMut<U> + ?Sized),
    function: F,
) -> Result<(), Error> {
    require_equal("the lengths of the input and the output", input.span().len(), output.span().len())?;
    map_each::launch(device, input.span().len(), function, input, output)
}

#[kernel]
fn map_each<T: Element + Copy, U: Element, F: Function<T, Output = U>>(
    i: usize,
    function: F,
    input: &[T],
    output: &mut [U],
) {
    output[i] = function.call(input[i]);
}

#[kernel]
pub(super) fn copy<T: Element + Copy>(i: usize, input: &[T], output: &mut [T]) {
    output[i] = input[i];
}
