//! What kernels compute.

use super::*;
use crate::operation_cases::{self as cases, kernel};

#[test]
fn every_operation_agrees_with_the_evaluator() {
    with_a_gpu(|_, gpu| {
        let lists = [
            cases::integer_arithmetic,
            cases::integer_arithmetic_with_a_constant,
            cases::float_arithmetic,
            cases::comparisons,
            cases::conversions,
        ];
        for case in lists.into_iter().flat_map(|list| list()) {
            let (inputs, compiled) =
                (case.inputs(), build(gpu, &kernel(case, 0).to_string(), "-cl-opt-disable -cl-lw-with=pin-floats"));
            let buffers =
                [buffer(&inputs[0]), buffer(&inputs[1]), buffer(&inputs[2]), buffer(&vec![0u64; inputs[0].len()])];
            run(&compiled, groups(&[inputs[0].len() as u64], &[2]), &buffers.each_ref().map(pass)).unwrap();
            case.verify(&inputs, &contents(&buffers[3]), format_args!("in PTX"));
        }
    });
}

#[test]
fn memory_of_every_kind_is_reached() {
    with_a_gpu(|cpu, gpu| {
        let bytes: Vec<u8> = (0..3000u32).map(|index| (index * 7 + index / 256) as u8).collect();
        let check = |source: &str, others: &[Argument]| assert_agrees([cpu, gpu], source, groups(&[64], &[32]), others);
        check(
            "typedef struct __attribute__((packed)) { char c; long l; half h; float f; short s; } Packed;
            kernel void k(global Packed *out, global Packed *in) { int i = get_global_id(0); out[i].l = in[i].l + in[i].s; out[i].h = in[i].h; out[i].f = in[i].f; }",
            &[pass(&buffer(&bytes))],
        );
        for size in [12, 300, 3000] {
            let source = format!(
                "typedef struct {{ uchar b[{size}]; }} Bytes;
                kernel void k(global uint *out, Bytes given, uchar3 v) {{
                    Bytes copy = given, zeros = {{}};
                    int i = get_global_id(0);
                    zeros.b[i % {size}] = 9;
                    out[i] = copy.b[i * 37 % {size}] + zeros.b[3] + v.z + given.b[5];
                }}"
            );
            check(&source, &[Argument::value(&bytes[..size]), Argument::value(&[1, 2, 3, 4])]);
        }
        check(
            "constant int even[4] = {2, 4, 6, 8}, odd[4] = {1, 3, 5, 7}, shared[2] = {100, 200};
            constant int *constant tables[2] = {even, odd};
            kernel void k(global int *out, constant int *in, int n) {
                int i = get_global_id(0);
                constant int *either = i & 1 ? in : odd;
                out[i] = tables[i & 1][i % 4] + either[2] + shared[n];
            }",
            &[pass(&buffer(&bytes)), Argument::value(&1i32.to_le_bytes())],
        );
        check(
            "kernel void inner(global long *out, local char *a) { out[get_global_id(0)] += a[0] + (a != 0); }
            kernel void k(global long *out, local char *a, local long16 *b) {
                local int word;
                local char *slots[2] = {a, 0};
                int i = get_local_id(0), own = i;
                a[i] = i + 1, b[i] = (long16)(i), word = 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                atomic_fetch_sub((atomic_int *)&word, i);
                atomic_max((volatile local uint *)&b[0] + 2, i);
                barrier(CLK_LOCAL_MEM_FENCE);
                int *any = i % 3 == 0 ? (int *)&word : i % 3 == 1 ? (int *)&own : (int *)0;
                out[get_global_id(0)] = word + b[0].s1 + b[31 - i].sf + (slots[i & 1] ? *slots[0] : 50) + (any ? *(int *)(ulong)any : 7) + (to_global(any) != 0);
                inner(out, a);
            }",
            &[Argument::Local(33), Argument::Local(32 * 128)],
        );
    });
}

/// The simulated estimates are exact, so this measures what the library adds to the hardware's error.
#[test]
fn built_ins_that_use_estimates_stay_within_their_bounds() {
    with_a_gpu(|_, gpu| {
        let edges = [
            f32::NAN,
            f32::INFINITY,
            f32::NEG_INFINITY,
            0.0,
            88.72283,
            88.72284,
            -87.4,
            -103.9,
            -104.0,
            127.99,
            128.0,
            -149.0,
            1e30,
            -1e30,
            1e-40,
        ];
        let inputs: Vec<f32> = edges.into_iter().chain((0..4081).map(|step| step as f32 * 0.07351 - 155.0)).collect();
        let functions =
            [("exp", f64::exp as fn(f64) -> f64, 3.0), ("exp2", f64::exp2, 3.0), ("rsqrt", |x| x.sqrt().recip(), 2.0)];
        for (name, function, bound) in functions {
            let (kernel, data) = (
                build(
                    gpu,
                    &format!("kernel void k(global float *p) {{ p += get_global_id(0); *p = {name}(*p); }}"),
                    "",
                ),
                buffer(&inputs),
            );
            assert!(kernel.program().module().to_string().contains("= estimate "), "{name}");
            run(&kernel, Shape::new(&[inputs.len() as u64]), &[pass(&data)]).unwrap();
            for (&x, got) in inputs.iter().zip(contents::<f32>(&data)) {
                let (exact, nearest) = (function(x.into()), function(x.into()) as f32);
                let error = (f64::from(got) - exact).abs() / f64::from(nearest - nearest.next_down());
                assert!(
                    got == nearest || got.is_nan() && nearest.is_nan() || error <= bound,
                    "{name}({x}) = {got}, {error} ULP from {exact}"
                );
            }
        }
    });
}

#[test]
fn names_that_ptx_cannot_spell_stay_names() {
    with_a_gpu(|cpu, gpu| {
        let source = "#line 1 \"a\\\"; exit; //\\\\.cl\"\nconstant int WARP_SZ[2] = {1, 2};
            __attribute__((noinline)) int add(int r) { return WARP_SZ[r & 1]; }
            kernel void _(global int *ret) { int mov[4] = {}; mov[get_global_id(0)] = 5; ret[get_global_id(0)] = add(mov[1]); }";
        assert_agrees([cpu, gpu], source, groups(&[4], &[4]), &[]);
    });
}
