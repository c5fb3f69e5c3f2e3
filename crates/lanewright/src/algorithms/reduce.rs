use super::{Combine, GROUP, scratch};
use crate::{AsSpan, Device, Element, Error, Group, Groups, kernel};

/// The elements that one group combines.
const TILE: usize = 128 * GROUP;

/// Combines all the elements, or gives the identity if there are none.
///
/// The operation must be commutative too. The order depends only on the length and the warp size, so a sum of floats is
/// the same in every run.
///
/// ```
/// use lanewright::algorithms::{Max, reduce};
///
/// assert_eq!(reduce(&lanewright::Device::cpu()?, &[2.5, 7.0, -1.0], Max)?, 7.0);
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If a buffer is another device's, or the operation fails.
pub fn reduce<T: Element + Copy, C: Combine<T>>(
    device: &Device,
    input: &(impl AsSpan<T> + ?Sized),
    operation: C,
) -> Result<T, Error> {
    let mut totals = scratch(device, input.span().len().div_ceil(TILE).max(1))?;
    reduce_tiles::launch(device, Groups::new(totals.len(), GROUP), operation, input, &mut totals)?;
    if totals.len() == 1 { Ok(totals.span().as_slice()[0]) } else { reduce::<T, C>(device, &totals, operation) }
}

#[kernel]
fn reduce_tiles<T: Element + Copy, C: Combine<T>>(group: Group, operation: C, input: &[T], totals: &mut [T]) {
    let start = group.id() * TILE;
    let tile = &input[start..input.len().min(start + TILE)];
    let (rows, mut own) = (tile.chunks_exact(GROUP), operation.identity());
    let rest = rows.len() * GROUP + group.local_id();
    for row in rows {
        own = operation.combine(own, row[group.local_id()]);
    }
    if let Some(&last) = tile.get(rest) {
        own = operation.combine(own, last);
    }
    let total = group.reduce(own, |a, b| operation.combine(a, b));
    if group.local_id() == 0 {
        totals[group.id()] = total;
    }
}
