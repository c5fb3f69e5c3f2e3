//! What the two back ends promise about the form of their output.

use lanewright_compiler::{Export, ExportSettings, Exported, Level, Options, Program, Tuning};
use spirv::{BuiltIn, Capability, LoopControl, Op};

use crate::modules::{build, disassemble, run};

const LEVELS: [Level; 3] = [Level::O0, Level::O1, Level::O2];

fn program(source: &str, options: &str, level: Level) -> Program {
    let name = if source.starts_with("lir") { "k.lir" } else { "k.cl" };
    Program::build(name, source, &Options::parse(options).unwrap(), &Tuning { level, ..Tuning::default() }).unwrap()
}

/// As SPIR-V and as OpenCL C.
fn export(program: &Program, settings: ExportSettings) -> [Exported; 2] {
    let kernels: Vec<_> = program.module.kernels().map(|(id, ..)| id).collect();
    let export = Export { kernels: &kernels, settings, launch: None, takes_offsets: false };
    [program.compile_to_spirv(export).unwrap(), program.compile_to_opencl_c(export).unwrap()]
}

fn both(source: &str, options: &str, settings: ExportSettings) -> (Vec<u8>, String) {
    let [binary, text] = export(&program(source, options, Level::O2), settings);
    (binary.bytes, String::from_utf8(text.bytes).unwrap())
}

fn operands_of(bytes: &[u8], op: Op) -> Vec<Vec<u32>> {
    disassemble(bytes).into_iter().filter(|instruction| instruction.0 == op).map(|instruction| instruction.1).collect()
}

/// Holds the source, and both outputs at every level, to one result. The OpenCL C must be version 1.2.
#[track_caller]
fn all_give<const N: usize>(source: &str, items: u32, given: [u32; N], expected: [u32; N]) {
    for level in LEVELS {
        let original = program(source, "-cl-std=CL3.0", level);
        let [binary, text] = export(&original, ExportSettings::default());
        let text = String::from_utf8(text.bytes).unwrap();
        assert!(!operands_of(&binary.bytes, Op::Capability).contains(&vec![Capability::GenericPointer as u32]));
        for program in [original, build(&binary.bytes, &[]).unwrap(), program(&text, "-cl-std=CL1.2 -Werror", level)] {
            assert_eq!(run(&program, items, given), expected, "{level:?}\n{text}");
        }
    }
}

#[test]
fn a_module_asks_only_for_what_it_uses() {
    use Capability::*;
    let cases: [(&str, &[Capability], u8); 6] = [
        ("global float *p) { p[get_global_id(0)] *= 2;", &[], 0),
        ("global double *p, global char *q) { *p = *q;", &[Float64, Int8], 0),
        ("global half *p, global float *q) { *q = vload_half(0, p);", &[Float16Buffer, Int16], 0),
        ("global long *p) { atom_inc(p + get_global_id(0));", &[Int64Atomics], 0),
        ("global int *p) { *p = work_group_reduce_add(p[get_local_id(0)]);", &[Groups], 0),
        ("global int *p) { *p = sub_group_shuffle(p[get_local_id(0)], 1);", &[GroupNonUniformShuffle], 3),
    ];
    for (rest, more, minor) in cases {
        let (bytes, _) = both(&format!("kernel void k({rest} }}"), "", ExportSettings::default());
        let declared =
            operands_of(&bytes, Op::Capability).concat().into_iter().map(|word| Capability::from_u32(word).unwrap());
        let others: Vec<Capability> =
            declared.filter(|capability| ![Addresses, Kernel, Int64].contains(capability)).collect();
        assert_eq!((&others[..], bytes[5]), (more, minor), "{rest}");
    }
}

#[test]
fn an_unroll_count_arrives_as_a_hint_and_a_wish_to_unroll_fully_is_clamped() {
    for (pragma, count) in [("unroll 4", 4), ("unroll", 256)] {
        let source = format!(
            "kernel void k(global int *p, int n) {{\n#pragma {pragma}\nfor (int i = 0; i < n; i++) p[i] += i; }}"
        );
        let (bytes, text) = both(&source, "", ExportSettings::default());
        assert!(text.contains(&format!("#pragma unroll {count}\n    while (i < n) {{")), "{text}");
        assert_eq!(operands_of(&bytes, Op::LoopMerge)[0][2..], [LoopControl::PARTIAL_COUNT.bits(), count]);
        let (older, _) = both(&source, "", ExportSettings { newest_spirv: 2, ..ExportSettings::default() });
        assert_eq!((operands_of(&older, Op::LoopMerge).len(), older[5]), (0, 0));
    }
}

#[test]
fn the_warp_size_is_asked_at_run_time_unless_it_is_fixed() {
    let source = "kernel void k(global uint *p) { *p = get_max_sub_group_size(); }";
    let asks = |bytes: &[u8]| {
        operands_of(bytes, Op::Decorate).iter().any(|words| words.ends_with(&[BuiltIn::SubgroupMaxSize as u32]))
    };
    let (bytes, text) = both(source, "", ExportSettings::default());
    assert!(asks(&bytes) && text.contains("*p = get_max_sub_group_size();"), "{text}");
    let (bytes, text) = both(source, "", ExportSettings { warp_size: Some(16), ..ExportSettings::default() });
    assert!(!asks(&bytes) && text.contains("*p = 16;") && text.contains("intel_reqd_sub_group_size(16)"), "{text}");
}

#[test]
fn fast_builtins_and_promises_of_uniformity_apply() {
    let source = "kernel void k(global float *p, global int *q) {
        p[get_global_id(0)] = length(vload2(assume_uniform(q[get_global_id(0)]), p));
    }";
    let (_, plain) = both(source, "-cl-lw-without=uniform-assumptions", ExportSettings::default());
    assert!(plain.contains("= length(") && !plain.contains("sub_group"), "{plain}");
    let (_, tuned) = both(source, "-cl-lw-fast-builtins", ExportSettings::default());
    assert!(tuned.contains("= fast_length(") && tuned.contains("sub_group_broadcast_first("), "{tuned}");
}

#[test]
fn the_text_has_the_sources_loops_names_and_functions() {
    let source = "kernel void decay(global float *level, global const int *steps) {
        size_t row = get_global_id(0);
        float total = 0;
        for (int step = 0; step < steps[row]; step++) {
            if (total > 9) break;
            total += exp(level[step]);
        }
        level[row] = total;
    }";
    let expected = "#pragma OPENCL FP_CONTRACT OFF

kernel void decay(global float *level, global const int *steps) {
    ulong row = get_global_id(0);
";
    let (_, text) = both(source, "", ExportSettings::default());
    assert!(text.starts_with(expected) && !text.contains("goto"), "{text}");
    assert!(
        ["float total = 0.0f;", "exp(level[step])", "step = step + 1;"].iter().all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn a_pointer_whose_space_depends_on_data_needs_no_generic_space() {
    let source = "__attribute__((noinline)) uint bump(uint *p) { return ++*p; }
    kernel void k(global uint *out) {
        local uint shared[3];
        uint id = get_local_id(0), own = 10;
        shared[id] = 20;
        uint *choices[] = {&own, shared + id, out + id, 0};
        uint *p = choices[out[id]];
        uint bumped = bump(p);
        out[id] = bumped + 100 * (to_local(p) != 0) + 1000 * (to_global(p) != 0) + (choices[3 + out[3]] == 0);
    }";
    all_give(source, 3, [0, 1, 2, 0], [12, 122, 1004, 0]);
}

#[test]
fn division_keeps_its_pinned_results() {
    let source = "kernel void k(global int *p) {
        int least = p[0], zero = p[1], minus_one = p[2];
        p[0] = least / minus_one; p[1] = least / zero; p[2] = least % zero; p[3] = (uint)least / zero; p[4] = least % minus_one;
    }";
    all_give(source, 1, [1 << 31, 0, !0, 5, 5], [1 << 31, !0, 1 << 31, !0, 0]);
    let (_, text) = both(source, "", ExportSettings::default());
    assert!(!text.contains("/ zero"), "{text}");
}

#[test]
fn variables_that_change_places_each_trip_do_so_at_once() {
    let source = "kernel void k(global uint *p) {
        uint a = p[0], b = p[1], c = p[2];
        for (uint i = p[3]; i > 0; i--) { uint old = a; a = b; b = c + old; c = old; }
        p[0] = a; p[1] = b; p[2] = c;
    }";
    all_give(source, 1, [1, 10, 100, 2], [101, 11, 10, 2]);
}

#[test]
fn names_and_text_from_the_user_stay_names_and_text() {
    let source = r#"lir 1
        function @"dot"(p: ptr.global, n: i32) {
            kernel
            argument "local" "int*" buffer 4 of "int"
            argument "a); evil(" "int" scalar of "int"
        entry:
            bad: bool = icmp slt n, i32 0
            branch bad, broken, fine
        broken:
            fail "a\nkernel void evil() {} \\"
        fine:
            store align 4 p, n
            return
        }"#;
    let [_, exported] = export(&program(source, "", Level::O2), ExportSettings::default());
    let written = program(&String::from_utf8(exported.bytes).unwrap(), "-Werror", Level::O2);
    let kernels: Vec<_> =
        written.module.kernels().map(|(_, function, kernel)| (&function.name, kernel.params.len())).collect();
    assert_eq!(kernels, [(&exported.kernels[0].name, 3)]);
    assert!(exported.kernels[0].failures[0].message.contains("evil"));
}

#[test]
fn printf_gets_its_format_and_scalars_back() {
    let source = r#"kernel void k(global float2 *p, short n) { printf("%v2hlf %hd%% %s ?\?/ %ld %y\n", *p, n, "a\"b", (long)n); }"#;
    let (_, text) = both(source, "", ExportSettings::default());
    assert!(
        text.contains(r#"printf("%f,%f %hd%% %s \?\?/ %ld %%y\n", "#) && text.contains(r#""a\"b", (long)n);"#),
        "{text}"
    );
    assert!(!text.contains("fp64"), "{text}");
}

#[test]
fn a_module_for_32_bit_pointers_says_so_and_means_the_same() {
    let source = "kernel void k(global uint *p) { local uint a[4]; a[get_local_id(0)] = p[get_global_id(0)]; barrier(1); p[get_local_id(0)] = a[3 - get_local_id(0)]; }";
    let (bytes, _) = both(source, "", ExportSettings { pointer_bits: 32, ..ExportSettings::default() });
    assert_eq!(operands_of(&bytes, Op::MemoryModel)[0][0], spirv::AddressingModel::Physical32 as u32);
    assert_eq!(run(&build(&bytes, &[]).unwrap(), 4, [1, 2, 3, 4]), [4, 3, 2, 1]);
}

#[test]
fn a_long_chain_of_tests_and_a_deep_nest_of_loops_stay_within_cs_depth() {
    let cases: String =
        (0..400).map(|case| format!("case {case}: p[{}] = {case}; p[0]++; break;", 1 + case % 2)).collect();
    let nest = "for (int i = p[3]; i < 1; i++) { ".repeat(60) + "p[2] += 7;" + &"}".repeat(60);
    all_give(
        &format!("kernel void k(global int *p) {{ switch (p[0]) {{ {cases} }} {nest} }}"),
        1,
        [398, 0, 0, 0],
        [399, 398, 7, 0],
    );
}

#[test]
fn a_group_in_which_one_fails_leaves_together_at_its_next_barrier() {
    let source = "kernel void k(global uint *p) {
        uint id = get_local_id(0), culprit = p[4], trip = p[5];
        for (uint i = 0; i < 3; i++) {
            if (id == culprit && i == trip) __builtin_trap();
            barrier(CLK_GLOBAL_MEM_FENCE);
            p[id] += i + id;
        }
    }";
    for level in LEVELS {
        let [_, exported] = export(&program(source, "", level), ExportSettings::default());
        // The failure's number goes to the last word of the one buffer.
        let text = String::from_utf8(exported.bytes)
            .unwrap()
            .replace(", global uint *failure) {", ") { global uint *failure = p + 6;");
        let written = program(&text, "", Level::O0);
        assert_eq!(run(&written, 4, [0, 0, 0, 0, 9, 0, 0]), [3, 6, 9, 12, 9, 0, 0], "{text}");
        assert_eq!(run(&written, 4, [0, 0, 0, 0, 2, 1, 0]), [0, 1, 2, 3, 2, 1, 1], "{text}");
    }
}
