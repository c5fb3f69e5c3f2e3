use super::require_equal;
use crate::{Device, DeviceKind, Element, Error, Group, Groups, Number, View, ViewMut, kernel};

const TILE: usize = 16;

/// Sets `output[[column, row]]` to `input[[row, column]]`.
///
/// ```
/// use lanewright::{Device, View, ViewMut, algorithms};
///
/// let mut out = [0; 6];
/// algorithms::transpose(&Device::cpu()?, View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?, ViewMut::new(&mut out, [3, 2])?)?;
/// assert_eq!(out, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If the extents do not suit each other, or a buffer is another device's.
pub fn transpose<T: Element + Copy>(device: &Device, input: View<T, 2>, output: ViewMut<T, 2>) -> Result<(), Error> {
    require_equal("the extents of the transposed input and the output", input.transposed().extent(), output.extent())?;
    transpose_tiles::launch(device, Groups::covering(input.extent(), [TILE; 2]), input, output)
}

/// A tile goes through shared memory, so that both its reads and its writes are along rows.
#[kernel]
fn transpose_tiles<T: Element + Copy>(group: Group<[usize; 2]>, input: View<T, 2>, mut output: ViewMut<T, 2>) {
    // The extra column spreads a column of the tile over the banks of a GPU.
    let tile = group.shared::<[[T; TILE + 1]; TILE]>();
    let ([y, x], [top, left]) = (group.local_id(), group.id().map(|index| index * TILE));
    if let Some(&element) = input.get([top + y, left + x]) {
        tile[y][x] = element;
    }
    group.barrier();
    if let Some(element) = output.get_mut([left + y, top + x]) {
        *element = tile[x][y];
    }
}

/// Sets `product` to the matrix product of `a` and `b`. Each sum is taken in order, with no fused operations.
///
/// ```
/// use lanewright::{Device, View, ViewMut, algorithms};
///
/// let (a, b, mut product) = (View::new(&[1, 2, 3, 4], [2, 2])?, View::new(&[10, 1], [2, 1])?, [0; 2]);
/// algorithms::multiply(&Device::cpu()?, a, b, ViewMut::new(&mut product, [2, 1])?)?;
/// assert_eq!(product, [12, 34]);
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If the extents do not suit each other, or a buffer is another device's.
pub fn multiply<T: Number>(device: &Device, a: View<T, 2>, b: View<T, 2>, product: ViewMut<T, 2>) -> Result<(), Error> {
    let ([rows, inner], [depth, columns]) = (a.extent(), b.extent());
    require_equal("the columns of the first matrix and the rows of the second", inner, depth)?;
    require_equal("the extents of the product and the output", [rows, columns], product.extent())?;
    // The CPU's caches do for it what shared memory does for a GPU.
    if device.kind() == DeviceKind::Cpu && b.strides()[1] == 1 {
        return multiply_rows::launch(device, [rows, columns], a, b, product);
    }
    multiply_tiles::launch(device, Groups::covering([rows, columns], [TILE; 2]), a, b, product)
}

#[kernel]
fn multiply_rows<T: Number>([row, column]: [usize; 2], a: View<T, 2>, b: View<T, 2>, mut product: ViewMut<T, 2>) {
    product[[row, column]] = (0..a.extent()[1]).fold(T::ZERO, |sum, k| sum + a[[row, k]] * b[[k, column]]);
}

#[kernel]
fn multiply_tiles<T: Number>(group: Group<[usize; 2]>, a: View<T, 2>, b: View<T, 2>, mut product: ViewMut<T, 2>) {
    let [tile_a, tile_b] = group.shared::<[[[T; TILE]; TILE]; 2]>();
    let ([y, x], [row, column], mut sum) = (group.local_id(), group.global_id(), T::ZERO);
    for start in (0..a.extent()[1]).step_by(TILE) {
        tile_a[y][x] = a.get([row, start + x]).copied().unwrap_or(T::ZERO);
        tile_b[y][x] = b.get([start + y, column]).copied().unwrap_or(T::ZERO);
        group.barrier();
        sum = (0..TILE).fold(sum, |sum, k| sum + tile_a[y][k] * tile_b[k][x]);
        group.barrier();
    }
    if let Some(element) = product.get_mut([row, column]) {
        *element = sum;
    }
}
