//! What a user can ask of the optimizer.

use lanewright::{Arg, CpuPath, Device, ErrorKind, Grid, Program};

/// Runs `k(global float *out, ...)` on one group.
fn run(device: &Device, program: &Program, items: usize, more: &[Arg]) -> Result<Vec<f32>, lanewright::Error> {
    let out = device.zeros::<f32>(items)?;
    let args = [&[Arg::buffer(&out)], more].concat();
    // SAFETY: each work-item of each test's kernel writes its own element.
    unsafe { program.kernel("k")?.launch(Grid::new([items]), &args)? };
    Ok(out.to_vec())
}

fn devices() -> impl Iterator<Item = Device> {
    CpuPath::supported().map(|path| Device::cpu_with(path).unwrap())
}

#[test]
fn length_stays_finite_unless_an_option_says_otherwise() {
    let source = "kernel void k(global float *out, float x) {
        out[get_global_id(0)] = get_global_id(0) ? length((double2)(x * 1e170)) * 1e-170 : length((float2)(x, x));
    }";
    for device in devices() {
        for (options, is_finite) in
            [("", true), ("-cl-lw-fast-builtins", false), ("-cl-lw-fast-builtins -cl-opt-disable", false)]
        {
            let found = run(&device, &device.build_with_options(source, options).unwrap(), 2, &[Arg::value(1e30f32)]);
            assert_eq!(Vec::from_iter(found.unwrap().into_iter().map(f32::is_finite)), [is_finite; 2], "{options}");
        }
    }
}

#[test]
fn each_value_of_a_specialized_argument_gives_its_own_result() {
    let source = "kernel void k(global float *out, int n __attribute__((specialized)), int m) {
        for (int i = 0; i < n; i++) out[get_global_id(0)] += m;
    }";
    for device in devices() {
        let program = device.build(source).unwrap();
        for n in (0..20).chain([3, -1]) {
            assert_eq!(
                run(&device, &program, 3, &[Arg::value(n), Arg::value(n + 1)]).unwrap(),
                [(n.max(0) * (n + 1)) as f32; 3]
            );
        }
    }
    let error =
        Device::cpu().unwrap().build("kernel void k(__attribute__((specialized)) global int *p) {}").unwrap_err();
    assert!(error.to_string().contains("only a scalar parameter can be specialized"), "{error}");
}

#[test]
fn a_promise_is_used_on_every_path_and_checked_by_the_interpreter() {
    let source = "kernel void k(global float *out, global const float *table, int width) {
        out[get_global_id(0)] = table[assume_uniform((int)get_local_id(0) / width)];
    }";
    for device in devices() {
        let table = device.buffer(&[5.0f32, 6.0, 7.0, 8.0]).unwrap();
        for options in ["", "-cl-opt-disable"] {
            let program = device.build_with_options(source, options).unwrap();
            let with_width = |width: i32| run(&device, &program, 32, &[Arg::buffer(&table), Arg::value(width)]);
            assert_eq!(with_width(8).unwrap(), Vec::from_iter((0..32).map(|item| (5 + item / 8) as f32)));
            if device.name().ends_with("(interpreter)") {
                assert!(with_width(12).unwrap_err().to_string().contains("`assume_uniform` is given one value"));
            }
        }
    }
}

#[test]
fn every_inlining_mode_gives_the_same_result() {
    let source = "float2 turn(float2 v) { return (float2)(-v.y, v.x); }
        inline float twice(float2 v) { for (int i = 0; i < 2; i++) v = turn(v); return v.x; }
        kernel void k(global float *out) { out[get_global_id(0)] = twice((float2)(get_global_id(0) + 1, 9)); }";
    for device in devices() {
        for mode in ["aggressive", "conservative", "disabled"] {
            let program = device.build_with_options(source, &format!("-cl-lw-inline={mode}")).unwrap();
            assert_eq!(run(&device, &program, 2, &[]).unwrap(), [-1.0, -2.0], "{mode}");
        }
    }
}

#[test]
fn a_wrong_pass_is_refused_by_name() {
    let device = Device::cpu().unwrap();
    let builder = || device.builder("kernel void k(global int *p) { *p = 1; }");
    let cases = [
        (builder().without_pass("unrol"), ErrorKind::Source, "there is no pass `unrol`; the nearest are unroll,"),
        (builder().without_pass("lower-views"), ErrorKind::Source, "`lower-views` cannot be switched; these can: "),
        (builder().options("-cl-lw-inline=some"), ErrorKind::Source, "`some` is not an inlining mode"),
        (builder().pass("mine", |_| Err("no".into())), ErrorKind::Source, "the pass `mine` failed: no"),
        (builder().pass("mine", |lir| Ok(lir.replace("i32 1", "true"))), ErrorKind::Source, "`mine` broke the IR"),
    ];
    for (builder, kind, message) in cases {
        let error = builder.build().unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(message), "{error:?}");
    }
}
