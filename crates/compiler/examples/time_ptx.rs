//! Prints the least time, in seconds, that a warm process takes from a file's text to its PTX.

use std::error::Error;
use std::time::{Duration, Instant};

use lanewright_compiler::{Options, Program, PtxRequest, Tuning};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: time_ptx FILE")?;
    let (source, tuning) = (std::fs::read_to_string(&path)?, Tuning { uses_estimates: true, ..Tuning::default() });
    let mut least = Duration::MAX;
    for _ in 0..5 {
        let began = Instant::now();
        let program = Program::build(&path, source.as_str(), &Options::default(), &tuning)?;
        let kernels: Vec<_> = program.module.kernels().map(|(id, ..)| id).collect();
        std::hint::black_box(program.compile_for_ptx(&kernels, PtxRequest::default())?);
        least = least.min(began.elapsed());
    }
    println!("{}", least.as_secs_f64());
    Ok(())
}
