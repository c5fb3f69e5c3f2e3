//! Multiplies two matrices tile by tile, through each group's shared memory, on every device of this machine.

use std::time::Instant;

use lanewright::{Device, Error, Group, Groups, Number, View, ViewMut, kernel};

#[kernel]
pub fn multiply<T: Number, const TILE: usize>(
    group: Group<[usize; 2]>,
    a: View<T, 2>,
    b: View<T, 2>,
    mut product: ViewMut<T, 2>,
) {
    let (tile_a, tile_b) = (group.shared::<[[T; TILE]; TILE]>(), group.shared::<[[T; TILE]; TILE]>());
    let ([y, x], [row, column]) = (group.local_id(), group.global_id());
    let mut sum = T::ZERO;
    for start in (0..a.extent()[1]).step_by(TILE) {
        // Work-items beyond the edge must reach the barriers too, so they load zeros.
        tile_a[y][x] = a.get([row, start + x]).copied().unwrap_or(T::ZERO);
        tile_b[y][x] = b.get([start + y, column]).copied().unwrap_or(T::ZERO);
        group.barrier();
        for (&left, right) in tile_a[y].iter().zip(&*tile_b) {
            sum += left * right[x];
        }
        group.barrier();
    }
    if let Some(element) = product.get_mut([row, column]) {
        *element = sum;
    }
}

fn main() -> Result<(), Error> {
    let n = 1000;
    let numbers: Vec<f32> = (0..n * n).map(|i| (i % 7) as f32).collect();
    let last: f32 = (0..n).map(|k| numbers[(n - 1) * n + k] * numbers[k * n + n - 1]).sum();
    for device in Device::all()? {
        let (input, mut output) = (device.buffer(&numbers)?, device.zeros(n * n)?);
        let (matrix, start) = (View::new(&input, [n, n])?, Instant::now());
        let groups = Groups::covering([n, n], [16, 16]);
        multiply::launch::<f32, 16>(&device, groups, matrix, matrix, ViewMut::new(&mut output, [n, n])?)?;
        println!("{}: {:.1?}, with the compilation", device.name(), start.elapsed());
        assert_eq!(output.to_vec()[n * n - 1], last);
    }
    Ok(())
}
