//! The examples give what ordinary Rust gives, and compile for every target.

#![expect(dead_code, reason = "an example's `main` writes a file")]

#[path = "../../examples/blur.rs"]
mod blur;
#[path = "../../examples/mandelbrot.rs"]
mod mandelbrot;
#[path = "../../examples/matmul.rs"]
mod matmul;
#[path = "../../examples/nbody.rs"]
mod nbody;

use lanewright::{Groups, Target, View, ViewMut};

use crate::harness::on_every_device;

#[test]
fn each_compiles_for_every_target() {
    let kernels =
        [blur::blur_rows::code, mandelbrot::paint::code, matmul::multiply::code::<f32, 16>, nbody::step::code];
    for (code, &target) in kernels.iter().flat_map(|code| Target::ALL.iter().map(move |target| (code, target))) {
        let code = code(target).unwrap_or_else(|error| panic!("{target:?}: {error}"));
        let sign = match target {
            Target::Ir => "kernel",
            Target::Avx512 => "zmm",
            Target::Avx2 => "ymm",
            Target::Ptx => ".entry",
            Target::SpirV => "\x03\x02#\x07",
            Target::OpenClC => "get_",
            _ => panic!("{target:?} has no test"),
        };
        assert!(code.bytes().windows(sign.len()).any(|bytes| bytes == sign.as_bytes()), "{target:?}");
    }
}

#[test]
fn mandelbrot() {
    let (extent, corner) = ([20, 33], mandelbrot::Complex { re: -2.2, im: -1.1 });
    let mut expected = vec![[1; 3]; 20 * 33];
    for i in 0..expected.len() {
        mandelbrot::paint([i / 33, i % 33], corner, 0.11, ViewMut::new(&mut expected, extent).unwrap());
    }
    assert!(expected[10 * 33 + 20] == [0; 3] && expected[33 + 20] != [0; 3]);
    on_every_device(|device| {
        let mut pixels = vec![[1; 3]; expected.len()];
        mandelbrot::paint::launch(device, extent, corner, 0.11, ViewMut::new(&mut pixels, extent)?)?;
        assert_eq!(pixels, expected);
        Ok(())
    });
}

#[test]
fn blur() {
    let ([height, width], side) = ([9, 37], (-2f32).exp());
    let pixels: Vec<f32> = (0..height * width).map(|i| (i * i % 11) as f32).collect();
    let taps = |at: usize, size: usize| [(at.max(1) - 1, side), (at, 1.0), ((at + 1).min(size - 1), side)];
    on_every_device(|device| {
        for (i, found) in blur::blur(device, &pixels, [height, width], 1)?.into_iter().enumerate() {
            let row = |(y, weight): (usize, f32)| {
                taps(i % width, width).map(|(x, other)| weight * other * pixels[y * width + x])
            };
            let expected =
                taps(i / width, height).map(row).as_flattened().iter().sum::<f32>() / (1.0 + 2.0 * side).powi(2);
            assert!((found - expected).abs() < 1e-4, "{found} is not {expected}");
        }
        Ok(())
    });
}

#[test]
fn nbody() {
    let before = nbody::cloud(70);
    let mut expected = before.clone();
    (0..70).for_each(|i| nbody::step(i, 0.1, &before, &mut expected));
    assert_ne!(before, expected);
    on_every_device(|device| {
        let mut after = before.clone();
        nbody::step::launch(device, 70, 0.1, &before, &mut after)?;
        assert_eq!(after, expected);
        Ok(())
    });
}

#[test]
fn matmul() {
    let numbers: Vec<i64> = (0..19 * 21).map(|i| i % 13 - 6).collect();
    on_every_device(|device| {
        let (a, b, mut product) = (View::new(&numbers, [19, 21])?, View::new(&numbers, [21, 19])?, [0; 19 * 19]);
        let groups = Groups::covering([19, 19], [8, 8]);
        matmul::multiply::launch::<i64, 8>(device, groups, a, b, ViewMut::new(&mut product, [19, 19])?)?;
        assert_eq!(product, std::array::from_fn(|i| (0..21).map(|k| a[[i / 19, k]] * b[[k, i % 19]]).sum::<i64>()));
        Ok(())
    });
}
