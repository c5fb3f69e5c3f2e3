//! A short run of the fuzzer, the cases that once failed, and proof that a wrong result is noticed.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// Whether the fuzzer succeeded, and all that it printed.
fn fuzz(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_lanewright-fuzz")).args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn assert_all_pass(folder: &str) {
    let (succeeded, report) = fuzz(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    assert!(succeeded, "{report}");
}

fn report_on(name: &str, case: &str) -> String {
    let path = Path::new(SCRATCH).join(name);
    fs::write(&path, case).unwrap();
    let (succeeded, report) = fuzz([path]);
    assert!(!succeeded, "{report}");
    report
}

#[test]
fn generated_kernels_agree_everywhere() {
    let (succeeded, report) = fuzz(["--seeds", "0..200", "--jobs", "2", "--findings", SCRATCH]);
    assert!(succeeded && report.contains("0 of 200 cases failed"), "{report}");
}

#[test]
fn kernels_survive_spirv_and_opencl_c_and_clangs_spirv_agrees() {
    let flags = ["--round-trips".into(), Path::new(SCRATCH).join("round-trips")];
    let folders = ["tests/clang", "tests/known", "tests/shapes"].map(|folder| fs::read_dir(folder).unwrap());
    let files = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files.filter(|path| path.extension() == Some("cl".as_ref())).collect();
    for work in [vec!["--seeds=0..60".into()], cases] {
        let (succeeded, report) = fuzz(flags.iter().chain(&work));
        assert!(succeeded, "{report}");
    }
}

#[test]
fn cases_that_once_failed_agree_in_every_variant() {
    assert_all_pass("tests/regressions");
}

#[test]
fn the_language_gives_known_results_in_every_variant() {
    assert_all_pass("tests/known");
}

#[test]
fn each_special_shape_of_code_agrees_in_every_variant() {
    assert_all_pass("tests/shapes");
}

#[test]
fn each_special_shape_of_code_is_chosen() {
    for path in fs::read_dir("tests/shapes").unwrap().map(|entry| entry.unwrap().path()) {
        let (source, (succeeded, listing)) =
            (fs::read_to_string(&path).unwrap(), fuzz([OsStr::new("--listing"), path.as_os_str()]));
        assert!(succeeded, "{listing}");
        let claims = |prefix| source.lines().filter_map(move |line| line.strip_prefix(prefix));
        assert!(claims("// code ").count() > 0, "{path:?} says nothing about its code");
        claims("// code has: ").for_each(|text| assert!(listing.contains(text), "{path:?} lacks {text}:\n{listing}"));
        claims("// code lacks: ").for_each(|text| assert!(!listing.contains(text), "{path:?} has {text}:\n{listing}"));
    }
}

/// Contraction is the one change of result that the optimizer is allowed.
#[test]
fn the_pass_that_changes_a_result_is_named() {
    let case = "// global: 64\n// local: 8\n// offset: 0\n// arguments: reals=256
        kernel void fused(global float *a) { float x = a[get_global_id(0)]; a[get_global_id(0)] = x * x - 0.1f; }";
    let report = report_on("fused.cl", case);
    assert!(report.contains("a wrong result") && report.contains("first after the pass `contract`"), "{report}");
}

#[test]
fn a_kernel_that_leaves_its_buffer_is_not_run_as_machine_code() {
    let case = "// global: 8\n// local: 8\n// offset: 0\n// arguments: bits=28
        kernel void overrun(global int *a) { a[get_global_id(0)] = 1; }";
    assert!(report_on("overrun.cl", case).contains("the unoptimized kernel stopped"));
}

#[test]
fn a_wrong_known_result_is_noticed() {
    let case = "// global: 1\n// local: 1\n// offset: 0\n// arguments: failures=4
        kernel void untrue(global char *failures) { if (1 + 1 != 3) failures[__LINE__] = 1; }";
    assert!(report_on("untrue.cl", case).contains("a known result is wrong\nat line 1"));
}

#[test]
fn a_malformed_launch_is_refused() {
    let report = report_on("malformed.cl", "// global: 8\n// local: 3\n// offset: 0\n// arguments:\n");
    assert!(report.contains("multiple of the local size"), "{report}");
}
