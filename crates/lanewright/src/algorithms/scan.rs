//! Scans in three steps: the total of each tile, a scan of those, and a scan of each tile from its start.

use super::{Combine, GROUP, require_equal, scratch};
use crate::{AsSpan, AsSpanMut, Device, Element, Error, Group, Groups, Span, SpanMut, device, kernel};

/// The consecutive elements that one work-item scans.
const RUN: usize = 16;

/// Sets each element of the output to the combination of the input's, up to and including its own.
///
/// ```
/// use lanewright::algorithms::{Sum, exclusive_scan, inclusive_scan};
///
/// let (device, mut sums) = (lanewright::Device::cpu()?, [0; 3]);
/// inclusive_scan(&device, &[1, 2, 3], &mut sums, Sum)?;
/// assert_eq!(sums, [1, 3, 6]);
/// exclusive_scan(&device, &[1, 2, 3], &mut sums, Sum)?;
/// assert_eq!(sums, [0, 1, 3]);
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ, a buffer is another device's, or the operation fails.
pub fn inclusive_scan<T: Element + Copy, C: Combine<T>>(
    device: &Device,
    input: &(impl AsSpan<T> + ?Sized),
    output: &mut (impl AsSpanMut<T> + ?Sized),
    operation: C,
) -> Result<(), Error> {
    scan(device, input.span(), output.span_mut(), operation, true)
}

/// Like [`inclusive_scan`], without each element's own. The first is the identity.
///
/// # Errors
/// As for [`inclusive_scan`].
pub fn exclusive_scan<T: Element + Copy, C: Combine<T>>(
    device: &Device,
    input: &(impl AsSpan<T> + ?Sized),
    output: &mut (impl AsSpanMut<T> + ?Sized),
    operation: C,
) -> Result<(), Error> {
    scan(device, input.span(), output.span_mut(), operation, false)
}

fn scan<T: Element + Copy, C: Combine<T>>(
    device: &Device,
    input: Span<T>,
    mut output: SpanMut<T>,
    operation: C,
    is_inclusive: bool,
) -> Result<(), Error> {
    require_equal("the lengths of the input and the output", input.len(), output.len())?;
    let tiles = input.len().div_ceil(RUN * GROUP);
    let (groups, mut starts) = (Groups::new(tiles, GROUP), scratch(device, if tiles > 1 { tiles } else { 0 })?);
    if tiles > 1 {
        let mut totals = scratch(device, tiles)?;
        total_tiles::launch(device, groups, operation, &input, &mut totals)?;
        scan(device, totals.span(), starts.span_mut(), operation, false)?;
    }
    scan_tiles::launch(device, groups, is_inclusive, operation, &input, &starts, &mut output)
}

/// A work-item's elements, with the identity where the input has ended.
#[device]
fn run<T: Copy, C: Combine<T>>(start: usize, operation: C, input: &[T]) -> [T; RUN] {
    match input.get(start..start + RUN) {
        Some(whole) => std::array::from_fn(|k| whole[k]),
        None => std::array::from_fn(|k| input.get(start + k).copied().unwrap_or(operation.identity())),
    }
}

#[kernel]
fn total_tiles<T: Element + Copy, C: Combine<T>>(group: Group, operation: C, input: &[T], totals: &mut [T]) {
    let combine = |a, b| operation.combine(a, b);
    let own = run(group.global_id() * RUN, operation, input).into_iter().fold(operation.identity(), combine);
    let total = group.reduce(own, combine);
    if group.local_id() == 0 {
        totals[group.id()] = total;
    }
}

#[kernel]
fn scan_tiles<T: Element + Copy, C: Combine<T>>(
    group: Group,
    #[specialize] is_inclusive: bool,
    operation: C,
    input: &[T],
    starts: &[T],
    output: &mut [T],
) {
    let (start, combine) = (group.global_id() * RUN, |a, b| operation.combine(a, b));
    let first = starts.get(group.id()).copied().unwrap_or(operation.identity());
    let elements = run(start, operation, input);
    let mut so_far = group.exclusive_scan(first, elements.into_iter().fold(operation.identity(), combine), combine);
    let results = elements.map(|element| {
        let before = so_far;
        so_far = combine(before, element);
        if is_inclusive { so_far } else { before }
    });
    if let Some(whole) = output.get_mut(start..start + RUN) {
        #[unroll]
        for (k, result) in results.into_iter().enumerate() {
            whole[k] = result;
        }
    } else {
        #[unroll]
        for (k, result) in results.into_iter().enumerate() {
            if let Some(element) = output.get_mut(start + k) {
                *element = result;
            }
        }
    }
}
