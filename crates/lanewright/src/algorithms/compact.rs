use super::{Function, Sum, inclusive_scan, scratch};
use crate::{AsSpan, AsSpanMut, Device, Element, Error, kernel};

/// The consecutive elements that one work-item looks at: one for each bit of its mask.
const RUN: usize = 32;

/// Copies the elements that pass a test to the start of the output, in order, and gives their number.
///
/// ```
/// use lanewright::{Device, algorithms, function};
///
/// let mut odd = [0; 4];
/// let count = algorithms::compact(&Device::cpu()?, &[1, 2, 4, 7], &mut odd, function!(|x: u32| -> bool { x % 2 == 1 }))?;
/// assert_eq!(odd[..count], [1, 7]);
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If more pass than the output has room for, a buffer is another device's, or the test fails.
pub fn compact<T: Element + Copy, F: Function<T, Output = bool>>(
    device: &Device,
    input: &(impl AsSpan<T> + ?Sized),
    output: &mut (impl AsSpanMut<T> + ?Sized),
    test: F,
) -> Result<usize, Error> {
    let (runs, room) = (input.span().len().div_ceil(RUN), output.span().len());
    let (mut masks, mut counts, mut ends) = (scratch(device, runs)?, scratch(device, runs)?, scratch(device, runs)?);
    test_runs::launch(device, runs, test, input, &mut masks, &mut counts)?;
    inclusive_scan(device, &counts, &mut ends, Sum)?;
    let count = ends.span().as_slice().last().copied().unwrap_or(0);
    if count > room {
        return Err(Error::launch(format!("{count} elements pass the test, and the output has room for {room}")));
    }
    gather_runs::launch(device, runs, input, &masks, &ends, output).map(|()| count)
}

#[kernel]
fn test_runs<T: Element + Copy, F: Function<T, Output = bool>>(
    run: usize,
    test: F,
    input: &[T],
    masks: &mut [u32],
    counts: &mut [usize],
) {
    let mut mask = 0;
    for k in 0..RUN {
        mask |= u32::from(input.get(run * RUN + k).is_some_and(|&element| test.call(element))) << k;
    }
    (masks[run], counts[run]) = (mask, mask.count_ones() as usize);
}

#[kernel]
fn gather_runs<T: Element + Copy>(run: usize, input: &[T], masks: &[u32], ends: &[usize], output: &mut [T]) {
    let mut mask = masks[run];
    while mask != 0 {
        output[ends[run] - mask.count_ones() as usize] = input[run * RUN + mask.trailing_zeros() as usize];
        mask &= mask - 1;
    }
}
