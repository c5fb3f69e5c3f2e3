//! The checked modes and `explain`, through the command.
//!
//! Each kernel in `faults` has its flags after `// launch:`. `// fault:` marks a line of its fault and gives the kind,
//! and `// and here` marks the other line of a fault that has two.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanewright_runtime::CpuPath;
use tempfile::TempDir;

struct Outcome {
    status: Option<i32>,
    output: String,
    report: String,
}

fn lanewright(variables: &[(&str, &str)], command: &str, file: &Path, flags: &str) -> Outcome {
    let mut process = Command::new(env!("CARGO_BIN_EXE_lanewright"));
    process.envs(variables.iter().copied()).arg(command).arg(file).args(flags.split_whitespace());
    let ended = process.output().unwrap();
    let [output, report] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: ended.status.code(), output, report }
}

fn kernels(folder: &str) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().map(|it| it.unwrap().path());
    let sources = paths.filter(|path| path.extension().is_some_and(|extension| extension == "cl"));
    sources.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The number of the first line with this mark, and the text before and after it.
fn marked<'a>(source: &'a str, mark: &str) -> Option<(usize, &'a str, &'a str)> {
    source.lines().zip(1..).find_map(|(line, number)| line.split_once(mark).map(|(a, b)| (number, a.trim(), b.trim())))
}

fn modes() -> Vec<[(&'static str, &'static str); 2]> {
    let bounds = CpuPath::supported().map(|path| [("LANEWRIGHT_CHECK", "bounds"), ("LANEWRIGHT_CPU", path.name())]);
    bounds.chain([[("LANEWRIGHT_CHECK", "all"), ("LANEWRIGHT_CPU", "")]]).collect()
}

fn run_text(variables: &[(&str, &str)], source: &str, flags: &str) -> Outcome {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("k.cl"), source).unwrap();
    lanewright(variables, "run", &folder.path().join("k.cl"), flags)
}

#[test]
fn each_planted_fault_is_reported_at_its_line() {
    let planted = kernels("tests/faults");
    assert!(planted.len() >= 30);
    for (path, source) in planted {
        let [(.., flags), (line, code, kind)] = ["// launch:", "// fault:"].map(|mark| marked(&source, mark).unwrap());
        for mode in modes().iter().filter(|mode| mode[0].1 == "all" || kind == "out-of-bounds access") {
            let Outcome { status, report, .. } = lanewright(mode, "run", &path, flags);
            let first = report.split("\nerror").next().unwrap();
            let mut lines = [line].into_iter().chain(marked(&source, "// and here").map(|(line, ..)| line));
            assert_eq!(status, Some(1), "{path:?} with {mode:?}: {report}");
            assert!(first.starts_with(&format!("error: {kind} in ")), "{mode:?}: {report}");
            assert!(lines.all(|line| first.contains(&format!(".cl:{line}:"))), "{mode:?}: {report}");
            assert!(first.contains(code), "{mode:?}: {report}");
        }
    }
}

#[test]
fn a_million_faults_make_one_short_report() {
    let source = "kernel void k(global int *a) {\n    a[get_global_id(0) + 16] = 1;\n}";
    for mode in modes() {
        let Outcome { report, .. } = run_text(&mode, source, "--global 1048576 --arg a=zeros:16");
        let [heading, place, quote] = report.lines().collect::<Vec<_>>()[..] else { panic!("{report}") };
        assert_eq!(heading, "error: out-of-bounds access in `k`, 1048576 times");
        assert!(place.ends_with("work-item 0 writes 4 bytes at index 16 of `a`, whose length is 16"), "{place}");
        assert_eq!(quote, "      2 | a[get_global_id(0) + 16] = 1;");
    }
}

#[test]
fn the_optimizer_hides_no_overrun() {
    for body in [
        "int t[4] = {0}; t[4] = 1; a[i] = t[0];",
        "int t[4] = {1, 2, 3, 4}; for (int k = 0; k <= 4; k++) a[i] += t[k];",
        "int t[4]; t[i] = 1;",
        "local int t[4]; t[i] = 1;",
        "a[i] = TABLE[2];",
        "a[i] = a[i + 64] * 0;",
        "a[i + 64] = a[i + 64];",
        "for (int k = 0; k < 9; k++) { int unused = a[8 * k]; }",
        "a[i] = (i & 1 ? a : a + 64)[i];",
        "local int u[16], v[16]; local int *p = u, *q = v; \
            for (int k = 0; k < 3 + a[0]; k++) { q[i % 16 + k] = k; local int *t = p; p = q; q = t; }",
        "a[0x40000000u + i] = 1;",
        "a[0x100000000ul + i] = 1;",
        "struct { int t[70]; } copy = *(global const typeof(copy) *)a; a[i] = copy.t[i];",
        "local int t[16]; event_t e = async_work_group_copy(t, a + 56, 16, 0); wait_group_events(1, &e);",
    ] {
        let head = "constant int TABLE[2] = {1, 2}; kernel void k(global int *a) { int i = get_global_id(0);";
        for (mode, level) in modes().into_iter().flat_map(|mode| [(mode, 0), (mode, 2)]) {
            let flags = format!("-O{level} --global 64 --local 16 --arg a=zeros:64");
            let Outcome { status, report, .. } = run_text(&mode, &format!("{head}\n{body}\n}}"), &flags);
            let fault = report.split("error: ").find(|fault| fault.starts_with("out-of-bounds access"));
            assert!(
                status == Some(1) && fault.is_some_and(|it| it.contains("k.cl:2:") && it.contains(" of `")),
                "{body} {mode:?}: {report}"
            );
        }
    }
}

#[test]
fn a_fault_that_would_hang_the_launch_is_still_reported() {
    for body in [
        "global int *p = a; while (*p == 0) p++; a[0] = p - a;",
        "if (get_local_id(0) == 0) { while (atomic_cmpxchg(a, 0, 1)) {} a[2 + get_group_id(0)] = 1; atomic_xchg(a, 0); }",
    ] {
        for mode in modes() {
            let source = format!("kernel void k(global int *a) {{ {body} }}");
            let Outcome { report, .. } = run_text(&mode, &source, "--global 4096 --local 16 --arg a=zeros:4");
            assert!(
                report.starts_with("error: out-of-bounds access") && report.contains("index 4 of `a`"),
                "{body} {mode:?}: {report}"
            );
        }
    }
}

#[test]
fn faults_are_found_beside_atomics_and_through_collectives() {
    for (body, kind) in [
        ("a[0] += 1; atomic_fetch_add((global atomic_int *)a + 1, 1);", "data race"),
        ("int x; if (i != 3) x = i; a[i] = work_group_reduce_add(x);", "uninitialized read"),
        ("int x; if (i != 3) x = i; a[i] = sub_group_broadcast(x, 3);", "uninitialized read"),
        ("local int flag; a[i] = 0; if (i == 0) atomic_cmpxchg(&flag, 0, 1);", "uninitialized read"),
    ] {
        let source = format!("kernel void k(global int *a) {{ int i = get_global_id(0); {body} }}");
        let flags = "-cl-std=CL3.0 --global 64 --local 64 --arg a=zeros:64";
        let Outcome { report, .. } = run_text(&[("LANEWRIGHT_CHECK", "all")], &source, flags);
        assert!(report.starts_with(&format!("error: {kind}")), "{body}: {report}");
    }
}

#[test]
fn sound_idioms_raise_no_alarm() {
    for body in [
        // A lock, and the last group to finish reading what all have written.
        "bool done = false; while (!done) if (atomic_cmpxchg(&b[0], 0, 1) == 0) {
            mem_fence(CLK_GLOBAL_MEM_FENCE); a[0] += 1; mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(&b[0], 0); done = true; }",
        "a[i] = i; mem_fence(CLK_GLOBAL_MEM_FENCE); if (atomic_inc(&b[0]) == 63) for (int k = 0; k < 64; k++) b[1] += a[k];",
        // All raise one flag.
        "if (a[i] == 0) b[0] = 1;",
        // Padding and unused lanes are moved, and never looked at.
        "typedef struct { char c; short s; } P; P p; p.c = 1; p.s = 2; ((global P *)a)[i] = p;",
        "int4 v; v.x = i; v += 1; a[i] = v.x;",
        "float4 v; v.x = i; a[i] = sin(v).x;",
        "local int3 t[4]; if (i % 16 < 4) t[i % 16] = 1; barrier(CLK_LOCAL_MEM_FENCE);
            event_t e = async_work_group_copy((global int3 *)a + i / 16 * 4, t, 4, 0); wait_group_events(1, &e);",
        "a[i] = work_group_scan_inclusive_add(i) + work_group_reduce_max(i) + sub_group_scan_exclusive_add(i);",
        "int u[4] = {0}, v[4] = {0}, *p = u, *q = v;
            for (int k = 0; k < i; k++) { q[k % 4] += p[i % 4] + 1; int *t = p; p = q; q = t; } a[i] = p[i % 4];",
        "int unset; a[i] = i >= 0 ? i : unset;",
        "((global uchar *)a)[i] = i;",
        "global int *before = a - 1000; before[1000 + i] = i;",
    ] {
        let source = format!("kernel void k(global int *a, global int *b) {{ int i = get_global_id(0); {body} }}");
        for mode in modes() {
            let outcome = run_text(&mode, &source, "-cl-std=CL3.0 --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:2");
            assert_eq!((outcome.status, outcome.report.as_str()), (Some(0), ""), "{body} {mode:?}");
        }
    }
}

#[test]
fn spirv_and_text_ir_are_checked_too() {
    let (folder, source) =
        (TempDir::new().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults/missing_guard.cl"));
    for (target, name) in [("spirv", "k.spv"), ("ir", "k.lir")] {
        let file = folder.path().join(name);
        assert_eq!(
            lanewright(&[], "compile", &source, &format!("--target {target} -o {}", file.display())).status,
            Some(0)
        );
        for mode in modes() {
            let Outcome { report, .. } = lanewright(&mode, "run", &file, "--global 64 --arg a=zeros:50");
            assert!(report.contains("work-item 50 writes 4 bytes at index 50 of `a`"), "{mode:?}: {report}");
            assert!(report.contains("missing_guard.cl:4:"), "{mode:?}: {report}");
        }
    }
}

#[test]
fn the_first_advice_is_about_the_slow_line() {
    let slow = kernels("../../benches/advice.d");
    assert!(slow.len() >= 5);
    for ((path, source), target) in slow.iter().flat_map(|kernel| [(kernel, "avx512"), (kernel, "avx2")]) {
        let (line, _, words) = marked(source, "// advice:").unwrap();
        let Outcome { output, .. } = lanewright(&[], "explain", path, &format!("--target {target}"));
        let (.., first) = marked(&output, "1. ").unwrap_or_else(|| panic!("{output}"));
        assert!(first.contains(&format!(".cl:{line}:")) && first.contains(words), "{output}");
    }
}

#[test]
fn no_advice_is_given_that_cannot_help() {
    let folder = TempDir::new().unwrap();
    for body in ["a[i] = native_exp(b[i]);", "a[i] = a[i] / b[i];", "a[i] = b[n - 1 - i];", "if (i < n) a[i] = b[i];"] {
        let source =
            format!("kernel void k(global float *a, global float *b, int n) {{ int i = get_global_id(0); {body} }}");
        fs::write(folder.path().join("k.cl"), source).unwrap();
        let Outcome { output, .. } = lanewright(&[], "explain", &folder.path().join("k.cl"), "--target avx512");
        assert!(output.contains("Nothing here keeps it from vector speed"), "{output}");
    }
}

#[test]
fn each_line_says_what_became_of_it() {
    let folder = TempDir::new().unwrap();
    let source = "kernel void k(global const int *a, global const int *b, global int *c, int n) {
        int i = get_global_id(0);
        int shared = a[n];
        int spaced = a[3 * i];
        int anywhere = b[spaced];
        if (anywhere > 0)
            atomic_inc(c + 5000);
        c[i] = shared + anywhere;
    }";
    fs::write(folder.path().join("k.cl"), source).unwrap();
    let Outcome { output, .. } = lanewright(&[], "explain", &folder.path().join("k.cl"), "--target avx512");
    for (line, note) in [
        (3, "load from `a`: uniform"),
        (4, "load from `a`: strided, 12 bytes"),
        (5, "load from `b`: a gather"),
        (6, "branch: diverges"),
        (6, "if-convert declined"),
        (8, "values: varying"),
        (8, "store to `c`: consecutive"),
    ] {
        let notes = output.split_once(&format!("{line:5} | ")).and_then(|(_, rest)| rest.split(" | ").next());
        assert!(notes.is_some_and(|notes| notes.contains(note)), "line {line} lacks {note:?}: {output}");
    }
}

#[test]
fn a_missing_program_or_an_unknown_mode_is_named() {
    let unknown = lanewright(&[], "exec", Path::new("--check=races"), "-- true");
    assert!(unknown.status == Some(2) && unknown.report.contains("bounds and all"), "{}", unknown.report);
    let missing = lanewright(&[], "exec", Path::new("--"), "");
    assert!(missing.status == Some(2) && missing.report.contains("<PROGRAM>"), "{}", missing.report);
}
