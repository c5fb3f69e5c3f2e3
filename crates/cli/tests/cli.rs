//! Runs the command as a user would, in a folder of its own.

use std::fs;
use std::process::{Command, Output};

use lanewright_runtime::CpuPath;
use npyz::NpyFile;
use tempfile::TempDir;

const SAXPY: &str = "run saxpy.cl --global 1024 --arg a=2 --arg x=x.npy --arg y=zeros:1000 --arg n=1000 --save y=y.npy";

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("saxpy.cl", include_str!("../../../examples/saxpy.cl"));
        folder.write("two.cl", "kernel void one(global int *p) { *p = 1; } kernel void two(global int *p) { *p = 2; }");
        folder.array("x.npy", "'<f4'", "False, 'shape': (1000,)", (0..1000).flat_map(|i| (i as f32).to_le_bytes()));
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Spells the format out, so that it does not share the reader's library.
    fn array(&self, name: &str, dtype: &str, order_and_shape: &str, data: impl IntoIterator<Item = u8>) {
        let header = format!("{:117}\n", format!("{{'descr': {dtype}, 'fortran_order': {order_and_shape}, }}"));
        self.write(
            name,
            Vec::from_iter(b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(data)),
        );
    }

    /// Words before the first that has no `=` are environment variables.
    fn output(&self, line: &str) -> Output {
        let variables = line.split(' ').map_while(|word| word.split_once('='));
        let mut command = Command::new(env!("CARGO_BIN_EXE_lanewright"));
        command.current_dir(&self.0).envs(variables.clone()).args(line.split(' ').skip(variables.count()));
        command.output().unwrap()
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let output = self.output(line);
        assert!(output.status.success(), "{line}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, line: &str, status: i32, words: &str) {
        let output = self.output(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && message.contains(words),
            "{line}: {}\n{message}",
            output.status
        );
    }
}

#[test]
fn saxpy_runs_on_every_path() {
    for path in CpuPath::supported().map(CpuPath::name) {
        let folder = Folder::new();
        assert!(folder.succeeds(&format!("LANEWRIGHT_CPU={path} devices")).ends_with(&format!("({path})\n")));
        folder.succeeds(&format!("LANEWRIGHT_CPU={path} {SAXPY}"));
        let bytes = folder.read("y.npy");
        let saved = NpyFile::new(&bytes[..]).unwrap();
        assert_eq!(saved.shape(), [1000]);
        assert_eq!(saved.into_vec::<f32>().unwrap(), Vec::from_iter((0..1000).map(|i| 2.0 * i as f32)));
    }
}

#[test]
fn results_are_printed_when_none_is_saved() {
    let folder = Folder::new();
    folder.write("primes.cl", include_str!("../../../examples/primes.cl"));
    assert_eq!(folder.succeeds("run primes.cl --global 10000 --arg count=zeros:1"), "count = [1229]\n");
    let printed = folder.succeeds(&SAXPY.replace(" --save y=y.npy", ""));
    assert_eq!(printed, "y = [0.0, 2.0, 4.0, 6.0, ..., 1992.0, 1994.0, 1996.0, 1998.0]\n");
    assert_eq!(folder.succeeds("run two.cl --kernel two --global 1 --device 0 --arg p=zeros:2"), "p = [2, 0]\n");
}

#[test]
fn what_is_written_for_other_compilers_runs_in_place_of_its_source() {
    let folder = Folder::new();
    folder.write("primes.cl", include_str!("../../../examples/primes.cl"));
    for (target, file) in [("spirv", "out.spv"), ("spirv --pointer-bits 32", "narrow.spv"), ("opencl-c", "out.cl")] {
        folder.succeeds(&format!("compile primes.cl --target {target} -o {file}"));
        assert_eq!(folder.succeeds(&format!("run {file} --global 10000 --arg count=zeros:1")), "count = [1229]\n");
    }
    folder.write("cut.spv", &folder.read("out.spv")[..102]);
    folder.fails("compile cut.spv --target ir", 1, "truncated");
    folder.fails("compile out.spv --target ir --spec-constant 7=1", 1, "7");
}

#[test]
fn every_kind_of_parameter_and_build_option_is_taken() {
    let folder = Folder::new();
    folder.write("pair.h", "typedef struct { short a; short b; } Pair;");
    folder.write(
        "k.cl",
        "#include <pair.h>
        kernel void k(global long *out, char c, ulong u, int3 v, Pair pair, local int *scratch) {
            scratch[1] = v.z;
            out[0] = c; out[1] = u; out[2] = scratch[1]; out[3] = pair.b; out[4] = N + __FAST_RELAXED_MATH__;
        }",
    );
    folder.array("pair.npy", "[('a', '<i2'), ('b', '<i2')]", "False, 'shape': ()", [1, 0, 9, 0]);
    let arguments = "--arg out=zeros:5 --arg c=-128 --arg u=0xff --arg v=1,2,3 --arg pair=pair.npy --arg scratch=2";
    let printed = folder.succeeds(&format!("run k.cl -I . -DN=6 -cl-fast-relaxed-math -O1 --global 1 {arguments}"));
    assert_eq!(printed, "out = [-128, 255, 3, 9, 7]\n");
}

#[test]
fn a_big_endian_array_in_fortran_order_is_read_by_its_values() {
    let folder = Folder::new();
    folder.array("m.npy", "'>i4'", "True, 'shape': (2, 3)", [0, 3, 1, 4, 2, 5].into_iter().flat_map(i32::to_be_bytes));
    folder.succeeds("run two.cl --kernel two --global 1 --arg p=m.npy --save p=m.npy");
    let bytes = folder.read("m.npy");
    let saved = NpyFile::new(&bytes[..]).unwrap();
    assert_eq!((saved.shape(), saved.order()), (&[2, 3][..], npyz::Order::C));
    assert_eq!(saved.into_vec::<i32>().unwrap(), [2, 1, 2, 3, 4, 5]);
}

#[test]
fn compile_prints_assembly_and_ir_that_runs() {
    let folder = Folder::new();
    let wide = folder.succeeds("compile saxpy.cl --target avx512");
    assert!(wide.contains("zmm") && wide.contains("--global 4096 (assumed)"), "{wide}");
    let narrow = folder.succeeds("compile saxpy.cl --target avx2 --global 512 --local 64 --arg y=zeros:9");
    assert!(narrow.contains("ymm") && !narrow.contains("zmm") && narrow.contains("--local 64\n"), "{narrow}");
    folder.succeeds("compile two.cl --target ir -o two.lir");
    assert_eq!(folder.succeeds("run two.lir --kernel one --global 1 --arg p=zeros:1"), "p = [1]\n");
}

#[test]
fn each_bad_run_names_its_cause_and_spares_the_old_output() {
    let folder = Folder::new();
    folder.write("y.npy", "old");
    folder.write("typo.cl", "kernel void saxpy() {\n    int x = ;\n}");
    folder.write("empty.cl", "");
    folder.array("doubles.npy", "'<f8'", "False, 'shape': (1,)", [0; 8]);
    folder.array("short.npy", "'<f4'", "False, 'shape': (1000,)", [0; 8]);
    folder.array("deep.npy", &("[".repeat(30) + &"]".repeat(30)), "False, 'shape': (1,)", []);
    folder.array("vast.npy", "'<f4'", "False, 'shape': (99999999999, 99999999999)", []);
    folder.array("objects.npy", "'|O'", "False, 'shape': (1,)", []);
    for (good, bad, status, words) in [
        ("saxpy.cl", "absent.cl", 1, "cannot read absent.cl"),
        ("saxpy.cl", "typo.cl", 1, "typo.cl:2:13"),
        ("saxpy.cl", "empty.cl", 1, "has no kernel"),
        ("saxpy.cl", "two.cl", 1, "--kernel: one, two"),
        ("saxpy.cl", "saxpy.cl --kernel daxpy", 1, "no kernel named `daxpy`"),
        ("saxpy.cl", "saxpy.cl -cl-faster", 2, "-cl-faster"),
        ("saxpy.cl", "saxpy.cl -O3", 2, "0, 1 and 2"),
        ("saxpy.cl", "saxpy.cl --device gpu", 2, "no device `gpu`"),
        (" --global 1024", "", 2, "--global"),
        ("1024", "many", 2, "whole numbers"),
        ("1024", "0", 1, "global size 0"),
        ("1024", "2,2,2,2", 1, "1, 2 or 3 dimensions"),
        ("1024", "1024 --local 100", 1, "does not divide"),
        ("1024", "8192 --local 8192", 1, "4096"),
        (" --arg n=1000", "", 1, "missing --arg n="),
        ("n=1000", "n", 2, "NAME=VALUE"),
        ("n=1000", "m=1000", 1, "no parameter `m`"),
        ("n=1000", "a=1", 1, "twice"),
        ("n=1000", "n=1.5", 1, "not a whole number"),
        ("n=1000", "n=2147483648", 1, "out of range"),
        ("a=2", "a=1e39", 1, "too large"),
        ("a=2", "a=1,2", 1, "one number"),
        ("a=2", "a=x.npy", 1, "one value"),
        ("x=x.npy", "x=3", 1, "a buffer needs"),
        ("x=x.npy", "x=absent.npy", 1, "cannot read absent.npy"),
        ("x=x.npy", "x=saxpy.cl", 1, "not a .npy file"),
        ("x=x.npy", "x=doubles.npy", 1, "holds float64, not float32"),
        ("x=x.npy", "x=short.npy", 1, "cut off"),
        ("x=x.npy", "x=deep.npy", 1, "levels deep"),
        ("x=x.npy", "x=vast.npy", 1, "more bytes than memory"),
        ("x=x.npy", "x=objects.npy", 1, "Python objects"),
        ("zeros:1000", "zeros:-1", 1, "not a count"),
        ("zeros:1000", "zeros:1000000000000000000", 1, "cannot allocate"),
        ("zeros:1000", "zeros:10", 1, "kernel read or wrote outside"),
        ("y=y.npy", "n=y.npy", 1, "only a global or constant buffer"),
        ("y=y.npy", "y=y.npy --save x=absent/x.npy", 1, "cannot write absent/x.npy"),
        ("run", "LANEWRIGHT_CPU=mmx run", 2, "LANEWRIGHT_CPU=mmx"),
    ] {
        let is_interpreted = words.contains("outside") && CpuPath::supported().count() == 1;
        folder.fails(&SAXPY.replacen(good, bad, 1), status, if is_interpreted { "out-of-bounds" } else { words });
        assert_eq!(folder.read("y.npy"), b"old", "{bad}");
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 11, "a temporary file was left");
}

#[test]
fn the_interpreter_finds_the_line_of_an_overrun() {
    let line = format!("LANEWRIGHT_CPU=interpreter {}", SAXPY.replace("zeros:1000", "zeros:999"));
    Folder::new().fails(&line, 1, "offset 3996 of `y` (3996 bytes) in work-item (999, 0, 0) at saxpy.cl:7");
}

#[test]
fn what_is_not_built_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("k.spv", [3, 2, 0x23, 7]);
    folder.write("k.lir", "lir 1\nfunction @f() {\nentry:\n    return i32 1\n}");
    folder.write("k.cl", "kernel void k(global float3 *p) {}");
    folder.array("rows.npy", "'<f4'", "False, 'shape': (4, 3)", [0; 48]);
    folder.fails("compile saxpy.cl --target avx2 --arch sm_90", 2, "only for --target ptx");
    folder.fails("compile saxpy.cl --target ptx --arch sm_60", 2, "the architectures are sm_70");
    folder.fails("compile saxpy.cl --target ptx --local 2048", 1, "limit is 1024 work-items");
    folder.fails("compile saxpy.cl --target z80", 2, "z80");
    folder.fails("compile k.spv --target ir", 1, "SPIR-V");
    folder.fails("compile k.lir --target ir", 1, "k.lir:4");
    folder.fails("run k.cl --global 4 --arg p=rows.npy", 1, "room of four");
}

#[test]
fn opt_runs_every_listed_pass_alone_on_source_and_on_its_own_output() {
    let folder = Folder::new();
    folder.write(
        "k.cl",
        "kernel void k(global float *p, int n) { for (int i = 0; i < n; i++) p[i] = length(p[i / 3]); }",
    );
    let list = folder.succeeds("opt --list");
    assert!(list.lines().count() > 30, "{list}");
    for pass in list.lines().filter_map(|line| line.split(' ').next()) {
        folder.succeeds(&format!("opt k.cl --passes {pass} -o k.lir"));
        assert!(folder.succeeds(&format!("opt k.lir --passes {pass} --target ptx")).contains("function @k("), "{pass}");
    }
    assert!(folder.succeeds("opt k.cl --passes fast-builtins").contains("call @builtin.fast_length_f32x1"));
    assert!(!folder.succeeds("opt k.cl --passes promote-locals,simplify,dead-code").contains("sdiv"));
}

#[test]
fn opt_runs_the_pipelines_for_a_launch() {
    let folder = Folder::new();
    folder.write(
        "k.cl",
        "kernel void k(global int *p, int n __attribute__((specialized))) { *p = n * get_local_size(0); }",
    );
    assert!(folder.succeeds("opt k.cl --local 16 --arg n=3").contains("store align 4 v0, i32 48"));
    assert!(!folder.succeeds("opt two.cl --kernel two --target spirv").contains("@one"));
}

#[test]
fn remarks_times_and_statistics_go_to_standard_error() {
    let folder = Folder::new();
    folder.write("k.cl", "kernel void k(global int *p) {\n  for (int i = 0; i < 4; i++)\n    p[i] = i;\n}");
    for command in ["opt k.cl", "compile k.cl --target avx2", "run k.cl --global 1 --arg p=zeros:4"] {
        let told = String::from_utf8(folder.output(&format!("{command} --remarks --time-passes")).stderr).unwrap();
        assert!(told.contains(" ms  simplify\n") && told.contains("promote-locals: `i` lives in values"), "{told}");
        let is_about_the_loop = |line: &str| line.starts_with("k.cl:2:") && line.contains("unroll: unrolled a loop");
        assert!(command.starts_with("run") || told.lines().any(is_about_the_loop), "{told}");
    }
    assert!(folder.output("opt k.cl --statistics").stderr.starts_with(b"k: 7 instructions, "));
}

#[test]
fn opt_refuses_bad_input_by_name() {
    let folder = Folder::new();
    folder.write("bad.lir", "lir 1\nfunction @f(x: i32) {\nentry:\ny: i64 = add x, x\nreturn\n}");
    folder.fails("opt bad.lir --passes simplify", 1, "bad.lir:4:1");
    folder.fails("opt saxpy.cl --passes simplify,dead-cod", 2, "no pass `dead-cod`; the nearest are dead-code,");
    folder.fails("opt saxpy.cl -cl-lw-without=inlin", 2, "no pass `inlin`; the nearest are inline,");
    folder.fails("opt two.cl --kernel three", 1, "the program has: one, two");
    folder.fails("opt", 2, "<FILE>");
}

#[test]
fn the_same_source_and_options_give_the_same_bytes() {
    let folder = Folder::new();
    folder.write("raytrace.cl", include_str!("../../../benches/speed.d/raytrace.cl"));
    folder.write("scan.cl", include_str!("../../../benches/speed.d/scan.cl"));
    for file in ["raytrace.cl", "scan.cl"] {
        for command in [
            "compile --target ir",
            "compile --target ptx",
            "compile --target avx2",
            "compile --target avx512",
            "opt --target ptx",
        ] {
            let [first, second] = [1, 3]
                .map(|threads| folder.succeeds(&format!("LANEWRIGHT_THREADS={threads} {command} {file} --local 64")));
            assert!(first == second && first.len() > 1000, "{command} {file}");
        }
    }
}

#[test]
fn the_reproducible_mode_gives_the_same_bits_everywhere() {
    let folder = Folder::new();
    folder.write(
        "k.cl",
        "kernel void k(global uint *out) {
            uint i = get_global_id(0), h = i * 2654435761u;
            float x = as_float(h), y = as_float(~h * 40503u), a = i * 0.37f + 0.1f, sum = 0;
            for (int j = 1; j < 5; j++) sum = sum * 0.99f + mad(a, a, j) / (a + 3) + (x - x) * 0;
            float4 v = (float4)(a, sum, sin(a), exp(a * 0.001f));
            float results[] = {x * y + x, -y * 1, sqrt(x) + y, sum, length(v), dot(v, v) - a * a, pow(x, y), (double)x * y};
            for (int j = 0; j < 8; j++) out[i * 8 + j] = as_uint(results[j]);
        }",
    );
    let run = |setting: String, options: &str| {
        folder.succeeds(&format!("{setting} run k.cl --global 4096 --arg out=zeros:32768 --save out=out.npy{options}"));
        folder.read("out.npy")
    };
    let plain = [0, 2].map(|level| run(format!("LANEWRIGHT_OPT={level}"), ""));
    assert!(plain[0] != plain[1], "the kernel must be one whose results do depend on the level");
    let expected = run("LANEWRIGHT_CPU=interpreter LANEWRIGHT_OPT=0".into(), " -cl-lw-reproducible");
    for path in CpuPath::supported().map(CpuPath::name) {
        for (level, threads) in [(0, 1), (0, 3), (1, 2), (2, 1), (2, 3)] {
            let setting = format!("LANEWRIGHT_CPU={path} LANEWRIGHT_OPT={level} LANEWRIGHT_THREADS={threads}");
            assert!(run(setting.clone(), " -cl-lw-reproducible") == expected, "{setting}");
        }
    }
}

#[test]
fn every_optional_pass_can_be_switched_either_way_for_the_cpu() {
    let folder = Folder::new();
    folder.write("k.cl", "kernel void k(global int4 *p, int n) { for (int i = 0; i < n; i++) p[i] = p[i] / 3 + n; }");
    folder.array("p.npy", "'<i4'", "False, 'shape': (4,)", [3, 6, 9, 12].into_iter().flat_map(i32::to_le_bytes));
    let run = |option: &str| folder.succeeds(&format!("run k.cl --global 1 --arg p=p.npy --arg n=1 {option}"));
    let (list, expected) = (folder.succeeds("opt --list"), run("-O0"));
    for pass in list.lines().filter(|line| line.ends_with("(optional)")).filter_map(|line| line.split(' ').next()) {
        assert_eq!(run(&format!("-cl-lw-with={pass}")), expected, "with {pass}");
        assert_eq!(run(&format!("-cl-lw-without={pass}")), expected, "without {pass}");
    }
}

#[test]
fn the_gpu_pipeline_reduces_the_strength_of_a_rotated_loop() {
    let folder = Folder::new();
    folder.write("k.cl", include_str!("../../../benches/speed.d/matmul_naive.cl"));
    let told = String::from_utf8(folder.output("opt k.cl --target ptx --remarks").stderr).unwrap();
    assert!(told.contains("reduce-strength: keeps this in a counter of its own"), "{told}");
}
