//! The workloads, at the sizes of `benches/speed.d`. OpenCL C fuses a product with a sum by itself, so the Rust forms
//! say `mul_add`.

use lanewright::{Arg, AsSpan, Device, Error, Grid, Group, Groups, View, ViewMut, device};
use rayon::prelude::*;

use crate::forms::{opencl, random};

type Times = Result<[f64; 4], Error>;
type Workload = fn(&Device) -> Times;

pub const ALL: [(&str, Workload); 10] = [
    ("binary_search", binary_search),
    ("black_scholes", black_scholes),
    ("convolve", convolve),
    ("kmeans", kmeans),
    ("mandelbrot", mandelbrot),
    ("matmul_naive", matmul_naive),
    ("matmul_tiled", matmul_tiled),
    ("nbody", nbody),
    ("saxpy", saxpy),
    ("stencil3d", stencil3d),
];

fn int(number: usize) -> Arg<'static> {
    Arg::value(number as i32)
}

/// Sets each element to a function of its row and its column, with the rows shared among the threads.
fn by_rows<T: Send>(out: &mut [T], width: usize, element: impl Fn(usize, usize) -> T + Sync) {
    out.par_chunks_mut(width)
        .enumerate()
        .for_each(|(y, row)| row.iter_mut().enumerate().for_each(|(x, it)| *it = element(y, x)));
}

fn binary_search(device: &Device) -> Times {
    #[device]
    fn position(sorted: &[i32], key: i32) -> i32 {
        let (mut low, mut high) = (0, sorted.len() as u32);
        while low < high {
            let middle = (low + high) / 2;
            if sorted[middle as usize] < key { low = middle + 1 } else { high = middle }
        }
        low as i32
    }
    both!(fn (i: usize, sorted: &[i32], queries: &[i32], positions: &mut [i32]) {
        positions[i] = position(sorted, queries[i]);
    });
    let (length, count, kernel) = (500_000, 1 << 18, opencl(device, "binary_search", "")?);
    let [mut sorted, queries] =
        [random(device, length, 1, |it| (it * 1e9) as i32)?, random(device, count, 2, |it| (it * 1e9) as i32)?];
    lanewright::algorithms::sort(device, &mut sorted)?;
    let (mut out, all, keys) = (device.zeros::<i32>(count)?, sorted.span().as_slice(), queries.span().as_slice());
    race!(device, out:
        opencl kernel(Grid::new([count]).group([128]), [Arg::buffer(&sorted), int(length), Arg::buffer(&queries), Arg::buffer(out)]),
        rust(count, &sorted, &queries, out),
        loops by_rows(out, 1024, |y, x| position(all, keys[y * 1024 + x])))
}

fn black_scholes(device: &Device) -> Times {
    #[device]
    fn normal_cdf(d: f32) -> f32 {
        let k = 1.0 / d.abs().mul_add(0.2316419, 1.0);
        let poly = k * [-1.821256, 1.7814779, -0.35656378, 0.31938153]
            .iter()
            .fold(1.3302744, |sum, &next| k.mul_add(sum, next));
        let tail = 0.3989423 * (-0.5 * d * d).exp() * poly;
        if d > 0.0 { 1.0 - tail } else { tail }
    }
    #[device]
    fn prices(spot: f32, strike: f32, years: f32, rate: f32, volatility: f32) -> (f32, f32) {
        let spread = volatility * years.sqrt();
        let d1 = (0.5 * volatility).mul_add(volatility, rate).mul_add(years, (spot / strike).ln()) / spread;
        let (n1, n2, discounted) = (normal_cdf(d1), normal_cdf(d1 - spread), strike * (-rate * years).exp());
        (spot.mul_add(n1, -discounted * n2), discounted.mul_add(1.0 - n2, -spot * (1.0 - n1)))
    }
    both!(fn (i: usize, spot: &[f32], strike: &[f32], years: &[f32], [rate, volatility]: [f32; 2], call: &mut [f32], put: &mut [f32]) {
        (call[i], put[i]) = prices(spot[i], strike[i], years[i], rate, volatility);
    });
    let (n, kernel, [rate, volatility]) =
        (1 << 20, opencl(device, "black_scholes", "")?, std::hint::black_box([0.02, 0.3]));
    let (spot, strike) = (random(device, n, 1, |it| 5.0 + 25.0 * it)?, random(device, n, 2, |it| 1.0 + 99.0 * it)?);
    let (years, mut put, mut out) =
        (random(device, n, 3, |it| 0.25 + 9.75 * it)?, device.zeros::<f32>(n)?, device.zeros::<f32>(n)?);
    let inputs = [&spot, &strike, &years].map(|it| it.span().as_slice());
    race!(device, out:
        opencl kernel(
            Grid::new([n]),
            [Arg::buffer(&spot), Arg::buffer(&strike), Arg::buffer(&years), Arg::value(rate), Arg::value(volatility), Arg::buffer(out), Arg::buffer(&put)]
        ),
        rust(n, &spot, &strike, &years, [rate, volatility], out, &mut put),
        loops (out, lanewright::AsSpanMut::span_mut(&mut put).into_slice(), inputs[0], inputs[1], inputs[2])
            .into_par_iter()
            .for_each(|(call, put, &spot, &strike, &years)| (*call, *put) = prices(spot, strike, years, rate, volatility)))
}

fn convolve(device: &Device) -> Times {
    #[device]
    fn tap_sum(image: &[f32], weights: &[f32], [height, width]: [i32; 2], radius: i32, [y, x]: [i32; 2]) -> f32 {
        let (mut sum, mut tap) = (0.0, 0);
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                let at = (y + dy).max(0).min(height - 1) * width + (x + dx).max(0).min(width - 1);
                sum = weights[tap].mul_add(image[at as usize], sum);
                tap += 1;
            }
        }
        sum
    }
    both!(fn ([y, x]: [usize; 2], image: &[f32], weights: &[f32], extent: [i32; 2], radius: i32, out: &mut [f32]) {
        out[y * extent[1] as usize + x] = tap_sum(image, weights, extent, radius, [y as i32, x as i32]);
    });
    let ((width, height, radius), kernel) = (std::hint::black_box((1280, 720, 3)), opencl(device, "convolve", "")?);
    let (image, weights) = (random(device, width * height, 1, |it| it)?, random(device, 49, 2, |it| it)?);
    let (mut out, extent, slices) = (
        device.zeros::<f32>(width * height)?,
        [height as i32, width as i32],
        [&image, &weights].map(|it| it.span().as_slice()),
    );
    race!(device, out:
        opencl kernel(
            Grid::new([width, height]).group([32, 8]),
            [Arg::buffer(&image), Arg::buffer(out), Arg::buffer(&weights), int(width), int(height), Arg::value(radius)]
        ),
        rust([height, width], &image, &weights, extent, radius, out),
        loops by_rows(out, width, |y, x| tap_sum(slices[0], slices[1], extent, radius, [y as i32, x as i32])))
}

fn kmeans(device: &Device) -> Times {
    #[device]
    fn nearest(i: usize, points: &[f32], centres: &[f32], clusters: usize, features: usize) -> i32 {
        let (mut best, mut choice) = (f32::MAX, 0);
        for c in 0..clusters {
            let mut distance = 0.0;
            for f in 0..features {
                let d = points[i * features + f] - centres[c * features + f];
                distance = d.mul_add(d, distance);
            }
            if distance < best {
                (best, choice) = (distance, c as i32);
            }
        }
        choice
    }
    both!(fn (i: usize, points: &[f32], centres: &[f32], clusters: usize, features: usize, out: &mut [i32]) {
        out[i] = nearest(i, points, centres, clusters, features);
    });
    let ((n, clusters, features), kernel) =
        (std::hint::black_box((100_003usize, 24, 12)), opencl(device, "kmeans", "")?);
    let (points, centres) =
        (random(device, n * features, 1, |it| it)?, random(device, clusters * features, 2, |it| it)?);
    let (mut out, slices) = (device.zeros::<i32>(n)?, [&points, &centres].map(|it| it.span().as_slice()));
    race!(device, out:
        opencl kernel(
            Grid::new([n.next_multiple_of(128)]).group([128]),
            [Arg::buffer(&points), Arg::buffer(&centres), Arg::buffer(out), int(n), int(clusters), int(features)]
        ),
        rust(n, &points, &centres, clusters, features, out),
        loops by_rows(out, 1024, |y, x| nearest(y * 1024 + x, slices[0], slices[1], clusters, features)))
}

fn mandelbrot(device: &Device) -> Times {
    #[device]
    fn steps([y, x]: [usize; 2], [height, width]: [usize; 2], limit: i32) -> i32 {
        let (cr, ci) = ((x as f32).mul_add(3.0 / width as f32, -2.0), (y as f32).mul_add(2.0 / height as f32, -1.0));
        let (mut zr, mut zi, mut n) = (0f32, 0f32, 0);
        while n < limit && zr.mul_add(zr, zi * zi) <= 4.0 {
            (zr, zi) = (zr.mul_add(zr, -(zi * zi)) + cr, (2.0 * zr).mul_add(zi, ci));
            n += 1;
        }
        n
    }
    both!(fn (at: [usize; 2], limit: i32, mut out: ViewMut<i32, 2>) {
        out[at] = steps(at, out.extent(), limit);
    });
    let ((width, height, limit), kernel) = (std::hint::black_box((1024, 512, 256)), opencl(device, "mandelbrot", "")?);
    let mut out = device.zeros::<i32>(width * height)?;
    race!(device, out:
        opencl kernel(Grid::new([width, height]).group([16, 16]), [Arg::buffer(out), int(width), int(height), Arg::value(limit)]),
        rust([height, width], limit, ViewMut::new(out, [height, width])?),
        loops by_rows(out, width, |y, x| steps([y, x], [height, width], limit)))
}

fn matmul_naive(device: &Device) -> Times {
    #[device]
    fn element([row, column]: [usize; 2], n: usize, a: &[f32], b: &[f32]) -> f32 {
        let mut sum = 0.0;
        for k in 0..n {
            sum = a[row * n + k].mul_add(b[k * n + column], sum);
        }
        sum
    }
    both!(fn (at: [usize; 2], n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
        c[at[0] * n + at[1]] = element(at, n, a, b);
    });
    let (n, kernel) = (std::hint::black_box(500usize), opencl(device, "matmul_naive", "")?);
    let (a, b, mut out) =
        (random(device, n * n, 1, |it| it)?, random(device, n * n, 2, |it| it)?, device.zeros::<f32>(n * n)?);
    let slices = [&a, &b].map(|it| it.span().as_slice());
    race!(device, out:
        opencl kernel(Grid::new([n.next_multiple_of(16); 2]).group([16, 16]), [Arg::buffer(&a), Arg::buffer(&b), Arg::buffer(out), int(n)]),
        rust([n, n], n, &a, &b, out),
        loops by_rows(out, n, |y, x| element([y, x], n, slices[0], slices[1])))
}

fn matmul_tiled(device: &Device) -> Times {
    const TILE: usize = 16;
    both!(fn (group: Group<[usize; 2]>, a: View<f32, 2>, b: View<f32, 2>, mut c: ViewMut<f32, 2>) {
        let (tile_a, tile_b) = (group.shared::<[[f32; TILE]; TILE]>(), group.shared::<[[f32; TILE]; TILE]>());
        let ([y, x], [row, column], mut sum) = (group.local_id(), group.global_id(), 0.0);
        for base in (0..a.extent()[1]).step_by(TILE) {
            tile_a[y][x] = a[[row, base + x]];
            tile_b[y][x] = b[[base + y, column]];
            group.barrier();
            for k in 0..TILE {
                sum = tile_a[y][k].mul_add(tile_b[k][x], sum);
            }
            group.barrier();
        }
        c[[row, column]] = sum;
    });
    let (n, kernel) = (std::hint::black_box(528usize), opencl(device, "matmul_tiled", "")?);
    let (a, b, mut out) =
        (random(device, n * n, 1, |it| it)?, random(device, n * n, 2, |it| it)?, device.zeros::<f32>(n * n)?);
    let [left, right] = [&a, &b].map(|it| it.span().as_slice());
    let band = |(top, rows): (usize, &mut [f32])| {
        let tile = |all: &[f32], top: usize, left: usize| -> [[f32; TILE]; TILE] {
            std::array::from_fn(|y| all[(top + y) * n + left..][..TILE].try_into().unwrap())
        };
        for start in (0..n).step_by(TILE) {
            let mut sums = [[0f32; TILE]; TILE];
            for base in (0..n).step_by(TILE) {
                let (tile_a, tile_b) = (tile(left, top * TILE, base), tile(right, base, start));
                for (sums, row) in sums.iter_mut().zip(&tile_a) {
                    for (x, sum) in sums.iter_mut().enumerate() {
                        *sum = (0..TILE).fold(*sum, |sum, k| row[k].mul_add(tile_b[k][x], sum));
                    }
                }
            }
            sums.iter().enumerate().for_each(|(y, sums)| rows[y * n + start..][..TILE].copy_from_slice(sums));
        }
    };
    race!(device, out:
        opencl kernel(Grid::new([n; 2]).group([TILE; 2]), [Arg::buffer(&a), Arg::buffer(&b), Arg::buffer(out), int(n)]),
        rust(Groups::covering([n; 2], [TILE; 2]), View::new(&a, [n; 2])?, View::new(&b, [n; 2])?, ViewMut::new(out, [n; 2])?),
        loops out.par_chunks_mut(TILE * n).enumerate().for_each(band))
}

fn nbody(device: &Device) -> Times {
    #[device]
    fn pulled(mut sum: [f32; 4], me: [f32; 4], others: &[[f32; 4]]) -> [f32; 4] {
        for other in others {
            let [x, y, z] = [other[0] - me[0], other[1] - me[1], other[2] - me[2]];
            let inverse = 1.0 / (z.mul_add(z, y.mul_add(y, x * x)) + 0.01).sqrt();
            let pull = other[3] * inverse * inverse * inverse;
            sum = [x.mul_add(pull, sum[0]), y.mul_add(pull, sum[1]), z.mul_add(pull, sum[2]), 0.0];
        }
        sum
    }
    both!(fn (group: Group, bodies: &[[f32; 4]], #[shared] tile: &mut [[f32; 4]], out: &mut [[f32; 4]]) {
        let (me, mut sum) = (bodies[group.global_id()], [0.0; 4]);
        for base in (0..bodies.len()).step_by(group.size()) {
            tile[group.local_id()] = bodies[base + group.local_id()];
            group.barrier();
            sum = pulled(sum, me, &tile[..group.size()]);
            group.barrier();
        }
        out[group.global_id()] = sum;
    });
    let (n, kernel) = (4096, opencl(device, "nbody", "-cl-fast-relaxed-math")?);
    let (bodies, mut out) = (random(device, 4 * n, 1, |it| it)?, device.zeros::<f32>(4 * n)?);
    let all = bodies.span().cast::<[f32; 4]>().as_slice();
    race!(device, out:
        opencl kernel(Grid::new([n]).group([128]), [Arg::buffer(&bodies), Arg::buffer(out), Arg::local::<f32>(4 * 128), int(n)]),
        rust(Groups::covering(n, 128), &bodies.span().cast(), 128, &mut lanewright::AsSpanMut::span_mut(out).cast()),
        loops out.as_chunks_mut().0.par_iter_mut().zip(all).for_each(|(sum, &me)| *sum = pulled([0.0; 4], me, all)))
}

fn saxpy(device: &Device) -> Times {
    both!(fn (i: usize, a: f32, x: &[f32], y: &mut [f32]) {
        y[i] = a.mul_add(x[i], y[i]);
    });
    let (n, a, kernel) = (12_000_001usize, 0.5f32, opencl(device, "saxpy", "")?);
    let (x, mut out) = (random(device, n, 1, |it| it)?, device.zeros::<f32>(n)?);
    race!(device, out:
        opencl kernel(Grid::new([n.next_multiple_of(256)]).group([256]), [Arg::value(a), Arg::buffer(&x), Arg::buffer(out), int(n)]),
        rust(n, a, &x, out),
        loops out.par_iter_mut().zip(x.span().as_slice()).for_each(|(y, &x)| *y = a.mul_add(x, *y)))
}

fn stencil3d(device: &Device) -> Times {
    #[device]
    fn smoothed([z, y, x]: [usize; 3], n: usize, grid: &[f32]) -> f32 {
        let at = |z: usize, y: usize, x: usize| grid[(z * n + y) * n + x];
        let around =
            at(z, y, x - 1) + at(z, y, x + 1) + at(z, y - 1, x) + at(z, y + 1, x) + at(z - 1, y, x) + at(z + 1, y, x);
        at(z, y, x).mul_add(0.4, 0.1 * around)
    }
    both!(fn ([z, y, x]: [usize; 3], n: usize, grid: &[f32], out: &mut [f32]) {
        if x == 0 || y == 0 || z == 0 || x >= n - 1 || y >= n - 1 || z >= n - 1 {
            return;
        }
        out[(z * n + y) * n + x] = smoothed([z, y, x], n, grid);
    });
    let (n, kernel) = (std::hint::black_box(144usize), opencl(device, "stencil3d", "")?);
    let (grid, mut out) = (random(device, n * n * n, 1, |it| it)?, device.zeros::<f32>(n * n * n)?);
    let all = grid.span().as_slice();
    let plane = |(z, plane): (usize, &mut [f32])| {
        for y in 1..n - 1 {
            (1..n - 1).for_each(|x| plane[y * n + x] = smoothed([z, y, x], n, all));
        }
    };
    race!(device, out:
        opencl kernel(Grid::new([n; 3]).group([8, 8, 4]), [Arg::buffer(&grid), Arg::buffer(out), int(n)]),
        rust([n; 3], n, &grid, out),
        loops out.par_chunks_mut(n * n).enumerate().take(n - 1).skip(1).for_each(plane))
}
