//! Kernels that check the built-in functions against plainer code, on every path that this CPU has, optimized and not.

#![expect(unsafe_code, reason = "launching a kernel is unsafe")]

use lanewright::{Arg, CpuPath, Device, Grid};

/// Each file defines `TEST`, and states facts with `CHECK`. `zero` hides a value from the optimizer.
const PRELUDE: &str = "
#define TEST(work) kernel void test(global int *outcome, global long *buffer, int zero) { work; atomic_inc(outcome); }
#define CONTEXT global int *outcome, global long *buffer, int zero
#define PASS_ON outcome, buffer, zero
#define CHECK(...) do { if (!(__VA_ARGS__)) atomic_max(outcome + 1, __LINE__); } while (0)
#line 1
";

#[track_caller]
fn run<const N: usize>(source: &str, options: &str, size: [usize; N], group: [usize; N]) {
    for path in CpuPath::supported() {
        let device = Device::cpu_with(path).unwrap();
        for level in ["", "-cl-opt-disable"] {
            let options = format!("-cl-std=CL3.0 -Werror {options} {level}");
            let program = device.build_with_options(&[PRELUDE, source].concat(), &options);
            let kernel = program.and_then(|program| program.kernel("test")).unwrap_or_else(|error| panic!("{error}"));
            let (outcome, buffer) = (device.zeros::<i32>(2).unwrap(), device.zeros::<i64>(4096).unwrap());
            let args = [Arg::buffer(&outcome), Arg::buffer(&buffer), Arg::value(0)];
            // SAFETY: the kernels stay within these buffers, which no other thread has.
            let launched = unsafe { kernel.launch(Grid::new(size).group(group), &args) };
            launched.unwrap_or_else(|error| panic!("{path:?} {options}: {error}"));
            let [finished, failed_line] = outcome.to_vec()[..] else { unreachable!() };
            assert_eq!(
                failed_line, 0,
                "the check on this line fails on {path:?} with {options} and groups of {group:?}"
            );
            assert_eq!(finished as usize, size.iter().product(), "{path:?} {options}");
        }
    }
}

#[test]
fn half() {
    run(include_str!("kernels/half.cl"), "", [256], [64]);
}

#[test]
fn geometry() {
    let source = include_str!("kernels/geometry.cl");
    run(source, "-DT=float -DHUGE=0x1p64f -DLEAST=0x1p-149f", [16], [16]);
    run(source, "-DT=double -DHUGE=0x1p513 -DLEAST=0x1p-1074", [16], [16]);
}

#[test]
fn powers() {
    let source = include_str!("kernels/powers.cl");
    run(source, "-DT=float -DLIMIT=0x1p24f", [512], [64]);
    run(source, "-DT=double -DLIMIT=0x1p53", [512], [64]);
}

#[test]
fn small_powers() {
    for options in ["-DT=float -DEPSILON=FLT_EPSILON", "-DT=double -DEPSILON=DBL_EPSILON"] {
        run(include_str!("kernels/small_powers.cl"), options, [16], [16]);
    }
}

#[test]
fn sub_groups() {
    for (size, ty) in [(4, "double"), (8, "int"), (8, "uchar"), (16, "half"), (16, "long"), (32, "float")] {
        run(include_str!("kernels/sub_groups.cl"), &format!("-DSIZE={size} -DT={ty}"), [14, 5], [7, 5]);
    }
}

#[test]
fn work_groups() {
    let source = include_str!("kernels/work_groups.cl");
    run(source, "-DT=int", [256], [128]);
    run(source, "-DT=double", [6, 5, 3], [3, 5, 3]);
    run(source, "-DT=ulong", [2], [1]);
}

#[test]
fn atomics() {
    run(include_str!("kernels/atomics.cl"), "", [96], [48]);
}

#[test]
fn bits() {
    run(include_str!("kernels/bits.cl"), "", [64], [32]);
}

#[test]
fn extensions_of_clang() {
    run(include_str!("kernels/clang.cl"), "", [16], [16]);
}
