//! What the four forms of a workload share.

use bytemuck::Pod;
use lanewright::algorithms::Random;
use lanewright::{AsSpan, AsSpanMut, Buffer, Device, Element, Error, Kernel, Number};

/// The same kernel as `checked` and as `unchecked`.
macro_rules! both {
    (fn $params:tt $body:block) => {
        #[lanewright::kernel]
        fn checked $params $body

        #[lanewright::kernel(unchecked)]
        unsafe fn unchecked $params $body
    };
}

/// Checks and times the forms, which write to `$out`. The loops see it as a slice.
macro_rules! race {
    ($device:ident, $out:ident: opencl $kernel:ident($grid:expr, $arguments:expr), rust($($rust:tt)*), loops $loops:expr) => {
        $crate::forms::race(&mut $out, |form, $out| match form {
            // SAFETY: the workload's sizes suit its buffers.
            0 => unsafe { $kernel.launch($grid, &$arguments) },
            // SAFETY: the checked form passes with the same arguments.
            1 => unsafe { unchecked::launch($device, $($rust)*) },
            2 => checked::launch($device, $($rust)*),
            _ => {
                let $out = lanewright::AsSpanMut::span_mut($out).into_slice();
                $loops;
                Ok(())
            }
        })
    };
}

pub fn race<T: Number>(
    out: &mut Buffer<T>,
    mut run: impl FnMut(usize, &mut Buffer<T>) -> Result<(), Error>,
) -> Result<[f64; 4], Error> {
    let mut result = |form| {
        out.span_mut().into_slice().fill(T::ZERO);
        run(form, out).map(|()| out.span().as_slice().iter().map(|it| it.cast_to()).collect::<Vec<f64>>())
    };
    let expected = result(3)?;
    let scale = expected.iter().map(|it| it.abs()).sum::<f64>() / expected.len() as f64;
    for form in [2, 1, 0] {
        let is_close = |(found, expected): (&f64, &f64)| (found - expected).abs() <= 1e-3 * (expected.abs() + scale);
        let right = result(form)?.iter().zip(&expected).filter(|&pair| is_close(pair)).count();
        // OpenCL C may fuse other operations, which changes a few results of a chaotic workload.
        let allowed = if form == 0 { expected.len() / 100 } else { 0 };
        assert!(
            scale > 0.0 && expected.len() - right <= allowed,
            "form {form} has {right} of {} right",
            expected.len()
        );
    }
    crate::timing::fastest(12, |form| run(form, out))
}

pub fn opencl(device: &Device, name: &str, options: &str) -> Result<Kernel, Error> {
    let path = format!("{}/../../benches/speed.d/{name}.cl", env!("CARGO_MANIFEST_DIR"));
    let source = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    device.build_with_options(&source, options)?.kernel(name)
}

/// A buffer of what `make` gives for uniform numbers below 1.
pub fn random<T: Pod + Element>(
    device: &Device,
    length: usize,
    seed: u64,
    make: impl Fn(f32) -> T,
) -> Result<Buffer<T>, Error> {
    let mut random = Random::new(seed, 0);
    device.buffer(&(0..length).map(|_| make(random.next_f32())).collect::<Vec<_>>())
}
