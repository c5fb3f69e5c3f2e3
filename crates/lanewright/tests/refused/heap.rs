use lanewright::kernel;

#[kernel]
fn by_macro(i: usize, out: &mut [u32]) {
    let scratch = vec![0; 4];
    out[i] = scratch[0];
}

#[kernel]
fn by_constructor(i: usize, out: &mut [u32]) {
    out[i] = *Box::new(1);
}

#[kernel]
fn by_method(i: usize, out: &mut [u32]) {
    out[i] = out.to_vec()[0];
}

fn main() {}
