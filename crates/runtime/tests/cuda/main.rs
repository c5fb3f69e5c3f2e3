//! The CUDA device and the PTX back end, on the simulated GPU, or with `LANEWRIGHT_TEST_GPU=1` on the machine's own.

#![cfg(target_os = "linux")]
#![expect(unsafe_code, reason = "generated code is entered here")]

mod device;
mod kernels;
#[path = "../../../back-cpu/tests/back_cpu/operation_cases.rs"]
mod operation_cases;
mod warps;

use std::process::Command;

use bytemuck::Pod;
use lanewright_runtime::*;

/// Runs the calling test again in a process of its own, where it runs `body`. The parent gets the standard output.
fn with_a_gpu(body: impl FnOnce(&Device, &Device)) -> Option<String> {
    if std::env::var_os("IS_THE_CHILD").is_some() {
        let cpu = Device::new(Settings { path: Some(CpuPath::Interpreter), ..Settings::default() }).unwrap();
        body(&cpu, &cpu.others(DeviceKind::Cuda)[0]);
        return None;
    }
    let simulated = std::env::var_os("LANEWRIGHT_TEST_GPU")
        .is_none()
        .then(|| lanewright_ptx_sim::as_driver(env!("CARGO_TARGET_TMPDIR")));
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("IS_THE_CHILD", "1")
        .envs(simulated)
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && printed.contains("1 passed"),
        "{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Some(printed)
}

fn build(device: &Device, source: &str, options: &str) -> Kernel {
    let options = Program::parse_options(&format!("-cl-std=CL3.0 {options}")).unwrap();
    let name = if source.starts_with("lir") { "k.lir" } else { "k.cl" };
    Program::build(device, name, source, &options).unwrap_or_else(|error| panic!("{error}")).kernels().last().unwrap()
}

fn run(kernel: &Kernel, shape: Shape, arguments: &[Argument]) -> Result<()> {
    // SAFETY: the interpreter checks every access, and a GPU cannot reach the host's memory.
    kernel.device().run(unsafe { kernel.launch(&shape, arguments) }?)
}

fn groups<'a>(global: &'a [u64], local: &'a [u64]) -> Shape<'a> {
    Shape { global, local: Some(local), offset: None }
}

fn buffer<T: Pod>(values: &[T]) -> Buffer {
    Buffer::from_bytes(bytemuck::cast_slice(values)).unwrap()
}

fn contents<T: Pod>(buffer: &Buffer) -> Vec<T> {
    buffer.to_vec().unwrap().chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

fn pass(buffer: &Buffer) -> Argument {
    Argument::Buffer(Some(buffer.clone()))
}

/// Runs a kernel whose first parameter is 64 KiB of output, optimized and not, and holds it to the interpreter.
#[track_caller]
fn assert_agrees([cpu, gpu]: [&Device; 2], source: &str, shape: Shape, others: &[Argument]) {
    let outcome = |device: &Device, options: &str| {
        let out = Buffer::zeroed(64 << 10).unwrap();
        let ran = run(&build(device, source, options), shape, &[&[pass(&out)], others].concat());
        ran.unwrap_or_else(|error| panic!("{error}, with `{options}`, in:\n{source}"));
        contents::<u32>(&out)
    };
    let expected = outcome(cpu, "-cl-opt-disable");
    assert!(expected.iter().any(|&word| word != 0), "it writes nothing:\n{source}");
    for options in ["", "-cl-opt-disable -cl-lw-inline=disabled"] {
        let wrong = outcome(gpu, options).into_iter().zip(&expected).enumerate().find(|(_, (got, want))| got != *want);
        assert_eq!(wrong, None, "with `{options}`, in:\n{source}");
    }
}
