//! Blurs a picture into `blur.pgm`. One kernel serves both passes: the second sees the pictures transposed.

use lanewright::{Device, Error, View, ViewMut, kernel};

/// With the radius specialized, the loop's count is a constant, and it can be unrolled.
#[kernel]
pub fn blur_rows(
    [y, x]: [usize; 2],
    #[specialize] radius: usize,
    weights: &[f32],
    input: View<f32, 2>,
    mut output: ViewMut<f32, 2>,
) {
    let [_, width] = input.extent();
    let mut sum = 0.0;
    #[unroll]
    for tap in 0..2 * radius + 1 {
        sum += weights[tap] * input[[y, (x + tap).saturating_sub(radius).min(width - 1)]];
    }
    output[[y, x]] = sum;
}

/// A Gaussian blur. The picture stays on the device between the passes.
pub fn blur(device: &Device, pixels: &[f32], extent: [usize; 2], radius: usize) -> Result<Vec<f32>, Error> {
    let bell = (0..=2 * radius).map(|tap| (-2.0 * (tap.abs_diff(radius) as f32 / radius as f32).powi(2)).exp());
    let total: f32 = bell.clone().sum();
    let weights: Vec<f32> = bell.map(|weight| weight / total).collect();

    let (mut picture, mut half) = (device.buffer(pixels)?, device.zeros(pixels.len())?);
    blur_rows::launch(
        device,
        extent,
        radius,
        &weights,
        View::new(&picture, extent)?,
        ViewMut::new(&mut half, extent)?,
    )?;
    let (input, output) = (View::new(&half, extent)?.transposed(), ViewMut::new(&mut picture, extent)?.transposed());
    blur_rows::launch(device, input.extent(), radius, &weights, input, output)?;
    Ok(picture.to_vec())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [height, width] = [480, 640];
    let chessboard: Vec<f32> = (0..height * width).map(|i| ((i / width / 40 + i % width / 40) % 2) as f32).collect();
    let blurred = blur(&Device::cpu()?, &chessboard, [height, width], 8)?;

    let mut file = format!("P5 {width} {height} 255\n").into_bytes();
    file.extend(blurred.iter().map(|grey| (grey * 255.0).round() as u8));
    std::fs::write("blur.pgm", file)?;
    println!("wrote blur.pgm");
    Ok(())
}
