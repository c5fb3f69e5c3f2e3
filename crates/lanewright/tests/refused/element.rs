use lanewright::{Device, kernel};

#[kernel]
fn clear(i: usize, out: &mut [f32]) {
    out[i] = 0.0;
}

fn wrong_element(device: &Device, out: &mut Vec<f64>) {
    let _ = clear::launch(device, 1, out);
}

fn main() {}
