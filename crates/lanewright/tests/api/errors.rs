use lanewright::{Arg, CpuPath, Device, Error, ErrorKind, Grid};

const SOURCE: &str = "kernel void scale(global float *x, float factor, local int *scratch) {
    x[get_global_id(0)] *= factor;
}";

#[track_caller]
fn assert_error(error: Error, kind: ErrorKind, words: &str) {
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn a_failed_build_says_where_or_what() {
    let device = Device::cpu().unwrap();
    assert_error(device.build("kernel void k() {\n  nobody = 1;\n}").unwrap_err(), ErrorKind::Source, "<source>:2:3");
    assert_error(
        device.build("int f(void); kernel void k(global int *p) { *p = f(); }").unwrap_err(),
        ErrorKind::Source,
        "`f`",
    );
    assert_error(device.build_with_options(SOURCE, "-fast").unwrap_err(), ErrorKind::Source, "-fast");
    assert_error(device.build(SOURCE).unwrap().kernel("scal").unwrap_err(), ErrorKind::Launch, "has: scale");
    assert_error(device.zeros::<u64>(usize::MAX).unwrap_err(), ErrorKind::Limit, "cannot allocate");
}

#[test]
fn a_wrong_launch_is_refused_or_caught() {
    let device = Device::cpu_with(CpuPath::Interpreter).unwrap();
    let kernel = device.build(SOURCE).unwrap().kernel("scale").unwrap();
    let (floats, ints) = (device.zeros::<f32>(8).unwrap(), device.zeros::<i32>(8).unwrap());
    let good = [Arg::buffer(&floats), Arg::value(2.0f32), Arg::local::<i32>(1)];
    // SAFETY: the interpreter checks every access.
    let refusal = |grid: Grid<1>, args: &[Arg]| unsafe { kernel.launch(grid, args) }.unwrap_err();
    for (index, arg, kind, words) in [
        (0, Arg::buffer(&ints), ErrorKind::Launch, "`float* x` of `scale` cannot take `i32`"),
        (0, Arg::value(1u64), ErrorKind::Launch, "needs a buffer"),
        (1, Arg::value(2.0f64), ErrorKind::Launch, "needs 4 bytes, and was given 8"),
        (1, Arg::value(2), ErrorKind::Launch, "cannot take `i32`"),
        (2, Arg::local::<i32>(0), ErrorKind::Launch, "not zero"),
        (2, Arg::local::<i32>(1 << 30), ErrorKind::Limit, "local memory"),
    ] {
        let mut args = good.clone();
        args[index] = arg;
        assert_error(refusal(Grid::new([8]), &args), kind, words);
    }
    assert_error(refusal(Grid::new([8]), &good[..2]), ErrorKind::Launch, "takes 3 arguments");
    assert_error(refusal(Grid::new([8]).group([3]), &good), ErrorKind::Launch, "does not divide");
    assert_error(
        refusal(Grid::new([9]), &good),
        ErrorKind::Kernel,
        "offset 32 of `x` (32 bytes) in work-item (8, 0, 0) at <source>:2",
    );
}
