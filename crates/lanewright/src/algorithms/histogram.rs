use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Function, GROUP, fill};
use crate::{AsSpan, AsSpanMut, Device, Element, Error, Group, Groups, kernel};

/// The most bins that a group counts in its shared memory before it adds them to the whole.
const MAX_SHARED_BINS: usize = 4096;
/// The elements that one group counts.
const TILE: usize = 512 * GROUP;

/// Sets each bin to the number of elements for which `bin_of` gives its index. An index past the bins is not counted.
///
/// ```
/// use lanewright::{Device, algorithms, function};
///
/// let mut tens = [0; 3];
/// algorithms::histogram(&Device::cpu()?, &[4, 25, 28, 99], &mut tens, function!(|x: u8| -> usize { x as usize / 10 }))?;
/// assert_eq!(tens, [1, 0, 2]);
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If a buffer is another device's, or the function fails.
pub fn histogram<T: Element + Copy, F: Function<T, Output = usize>>(
    device: &Device,
    input: &(impl AsSpan<T> + ?Sized),
    bins: &mut (impl AsSpanMut<u32> + ?Sized),
    bin_of: F,
) -> Result<(), Error> {
    let (length, count) = (input.span().len(), bins.span().len());
    fill(device, bins, 0)?;
    if count > MAX_SHARED_BINS {
        return count_each::launch(device, length, bin_of, input, &bins.as_atomic());
    }
    count_tiles::launch(device, Groups::new(length.div_ceil(TILE), GROUP), bin_of, input, count, &bins.as_atomic())
}

#[kernel]
fn count_each<T: Element + Copy, F: Function<T, Output = usize>>(i: usize, bin_of: F, input: &[T], bins: &[AtomicU32]) {
    if let Some(bin) = bins.get(bin_of.call(input[i])) {
        bin.fetch_add(1, Relaxed);
    }
}

#[kernel]
fn count_tiles<T: Element + Copy, F: Function<T, Output = usize>>(
    group: Group,
    bin_of: F,
    input: &[T],
    #[shared] own: &[AtomicU32],
    bins: &[AtomicU32],
) {
    let (start, first) = (group.id() * TILE, group.local_id());
    for bin in (first..own.len()).step_by(GROUP) {
        own[bin].store(0, Relaxed);
    }
    group.barrier();
    for i in (start + first..input.len().min(start + TILE)).step_by(GROUP) {
        if let Some(bin) = own.get(bin_of.call(input[i])) {
            bin.fetch_add(1, Relaxed);
        }
    }
    group.barrier();
    for bin in (first..own.len()).step_by(GROUP) {
        let count = own[bin].load(Relaxed);
        if count > 0 {
            bins[bin].fetch_add(count, Relaxed);
        }
    }
}
