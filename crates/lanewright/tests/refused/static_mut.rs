use lanewright::kernel;

static mut GAIN: f32 = 1.0;

#[kernel]
fn amplify(i: usize, out: &mut [f32]) {
    out[i] *= unsafe { GAIN };
}

fn main() {}
