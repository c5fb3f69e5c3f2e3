//! Times several things fairly on a machine that may be busy.

use std::time::Instant;

use lanewright::Error;

/// The least time in milliseconds that each of `N` forms takes. They take turns, so that they meet the same noise.
pub fn fastest<const N: usize>(
    rounds: usize,
    mut run: impl FnMut(usize) -> Result<(), Error>,
) -> Result<[f64; N], Error> {
    let mut times = [f64::INFINITY; N];
    for _ in 0..rounds {
        for (form, time) in times.iter_mut().enumerate() {
            // The first run fills the caches, and lets the threads of the form before fall asleep.
            for _ in 0..3 {
                let start = Instant::now();
                run(form)?;
                *time = time.min(start.elapsed().as_secs_f64() * 1e3);
            }
        }
    }
    Ok(times)
}
