use lanewright::{Device, kernel};

#[kernel]
fn scale(i: usize, factor: f32, input: &[f32], out: &mut [f32]) {
    out[i] = factor * input[i];
}

#[kernel(unchecked)]
unsafe fn clear(i: usize, out: &mut [f32]) {
    out[i] = 0.0;
}

fn wrong_type(device: &Device, input: &[f32], out: &mut [f32]) {
    let _ = scale::launch(device, 1, true, input, out);
}

fn wrong_count(device: &Device, input: &[f32]) {
    let _ = scale::launch(device, 1, 2.0, input);
}

fn read_and_written(device: &Device, numbers: &mut Vec<f32>) {
    let _ = scale::launch(device, 1, 2.0, numbers, numbers);
}

fn outside_unsafe(device: &Device, out: &mut [f32]) {
    let _ = clear::launch(device, 1, out);
}

fn main() {}
