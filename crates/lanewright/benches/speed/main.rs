//! Times workloads of `benches/speed.d` in four forms: OpenCL C, a Rust kernel with no bounds checks, the same with
//! them, and plain loops under rayon. Each form's result is checked against that of the loops.
//!
//! ```sh
//! RUSTFLAGS="-C target-cpu=native" cargo bench -p lanewright --bench speed [-- NAME..]
//! ```

#![expect(unsafe_code, reason = "OpenCL C and unchecked kernels")]

#[macro_use]
mod forms;
#[path = "../timing.rs"]
mod timing;
mod workloads;

use lanewright::{Device, Error};

fn main() -> Result<(), Error> {
    let (device, names) =
        (Device::cpu()?, std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect::<Vec<_>>());
    println!(
        "{}; the loops are built {} FMA",
        device.name(),
        if cfg!(target_feature = "fma") { "with" } else { "WITHOUT" }
    );
    println!("| Workload | OpenCL C, ms | unchecked | checked | rayon / checked |\n|---|---|---|---|---|");
    let mut all = Vec::new();
    for (name, workload) in workloads::ALL.iter().filter(|it| names.is_empty() || names.iter().any(|name| name == it.0))
    {
        let [opencl, unchecked, checked, loops] = workload(&device)?;
        let ratios = [unchecked / opencl, checked / opencl, loops / checked];
        println!("| `{name}` | {opencl:.2} | {:.2} | {:.2} | {:.1} |", ratios[0], ratios[1], ratios[2]);
        all.push(ratios);
    }
    let mean = |column: usize| (all.iter().map(|row| row[column].ln()).sum::<f64>() / all.len() as f64).exp();
    println!("| geometric mean | | {:.2} | {:.2} | {:.1} |", mean(0), mean(1), mean(2));
    Ok(())
}
