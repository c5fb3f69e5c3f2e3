use lanewright::{DeviceType, kernel};

fn twice(x: f32) -> f32 {
    2.0 * x
}

#[derive(Clone, Copy, DeviceType)]
struct Point(f32);

impl Point {
    fn length(self) -> f32 {
        self.0.abs()
    }
}

#[kernel]
fn free_function(i: usize, out: &mut [f32]) {
    out[i] = twice(out[i]);
}

#[kernel]
fn method(i: usize, point: Point, out: &mut [f32]) {
    out[i] = point.length();
}

fn main() {}
