use lanewright::{device, kernel};

#[device]
fn trait_object(shape: &dyn Fn() -> f32) -> f32 {
    shape()
}

#[device]
fn raw_pointer(at: *const f32) -> bool {
    at.is_null()
}

macro_rules! twice {
    ($x:expr) => {
        2 * $x
    };
}

#[device]
fn own_macro(x: u32) -> u32 {
    twice!(x)
}

#[kernel]
fn with_result(i: usize) -> usize {
    i
}

#[kernel(unchecked)]
fn not_unsafe(i: usize, out: &mut [u32]) {
    out[i] = 0;
}

fn main() {}
