//! Shows how each pass's time grows with its input: `cargo bench -p lanewright-opt [-- PIECES]`.
//!
//! Each kind of kernel is built from some number of like pieces, and from ten times as many. Each pass runs alone on
//! both, as a front end leaves them and after the common stage. The command fails if a ratio passes [`LIMIT`].

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lanewright_ir::{LaunchFacts, Module, parse};
use lanewright_opt::{Config, InlineMode, PASSES, Pass, Timings, merge_accesses, run_common, run_passes, tidy};

const LIMIT: f64 = 15.0;
const PIECES: usize = 200;
/// Each time is the least of the runs that fit in this, and of at least [`RUNS`].
const PATIENCE: Duration = Duration::from_millis(30);
const RUNS: u32 = 5;
/// A pass that takes less on the larger kernel has found nothing to do, and its ratio is noise.
const NEGLIGIBLE: Duration = Duration::from_micros(100);

/// `#` is the piece's number. A piece updates the variable at `sum`, and goes on in its last block.
const KINDS: [(&str, &str); 7] = [
    (
        "straight",
        "p#: ptr.global = offset mine, i64 #0
        q#: ptr.global = offset p#, i64 4
        a#: i32 = load align 1 p#
        b#: i32 = load align 1 q#
        old#: i32 = load align 4 sum
        c#: i32 = mul a#, old#
        d#: i32 = udiv b#, i32 7
        new#: i32 = add c#, d#
        store align 4 sum, new#
        store align 1 p#, new#
        store align 1 q#, c#",
    ),
    (
        "branches",
        "old#: i32 = load align 4 sum
        c#: bool = icmp ult old#, i32 #
        branch c#, then#, else#
    then#:
        a#: i32 = xor old#, n
        store align 4 sum, a#
        jump join#
    else#:
        p#: ptr.global = offset mine, i64 #00
        b#: i32 = load align 4 p#
        store align 4 sum, b#
        store align 4 p#, old#
        jump join#
    join#:",
    ),
    (
        "exits",
        "p#: ptr.global = offset mine, i64 #00
        a#: i32 = load align 4 p#
        c#: bool = icmp eq a#, n
        store align 4 sum, a#
        branch c#, end, next#
    next#:",
    ),
    (
        "loops",
        "jump head#(i32 0)
    head#(k#: i32): unroll 2
        c#: bool = icmp slt k#, n
        branch c#, body#, done#
    body#:
        p#: ptr.global = offset mine, i64 #00
        a#: i32 = load align 4 p#
        old#: i32 = load align 4 sum
        b#: i32 = udiv old#, n
        new#: i32 = add a#, b#
        store align 4 sum, new#
        store align 4 p#, new#
        j#: i32 = add nsw k#, i32 1
        jump head#(j#)
    done#:",
    ),
    (
        "barriers",
        "old#: i32 = load align 4 sum
        store align 4 cell, old#
        barrier
        p#: ptr.local = offset cell, i64 4
        a#: i32 = load align 4 p#
        new#: i32 = add old#, a#
        store align 4 sum, new#
        barrier",
    ),
    (
        "arrays",
        "grid#: plane = new_array i64 2, i64 2
        jump head#(i64 0)
    head#(k#: i64): unroll fully
        p#: ptr.private = array_element grid#, k#, k#
        old#: i32 = load align 4 sum
        new#: i32 = add old#, i32 #
        store align 4 p#, new#
        copy size 4 align 4 sum, p#
        j#: i64 = add k#, i64 1
        c#: bool = icmp slt j#, i64 2
        branch c#, head#(j#), done#
    done#:",
    ),
    (
        "calls",
        "all#: words = aggregate data, i64 #
        promised#: i64 = assume_uniform id
        part#: words = sub_view all#, promised#, i64 1
        p#: ptr.global = view_element part#, i64 #
        any#: ptr.generic = cast_space p#
        a#: f32 = load align 4 any#
        pair#: f32x2 = aggregate a#, a#
        b#: f32 = call @builtin.length_f32x2 pair#
        store align 4 mine, b#
        c#: bool = fcmp lt a#, b#
        assert @text c#",
    ),
];

fn main() -> ExitCode {
    // Once it has freed a block this large, glibc keeps memory between runs. Otherwise only the larger kernel would pay
    // for fresh pages on every run.
    drop(std::hint::black_box(vec![0u8; 31 << 20]));
    let pieces = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(PIECES);
    let inputs = KINDS.map(|(_, piece)| [pieces, 10 * pieces].map(|count| forms(kernel(piece, count))));
    println!("{pieces} pieces against {}: the worse ratio of two forms, and the larger kernel's time\n", 10 * pieces);
    println!("{:34}{}", "", KINDS.map(|(name, _)| format!("{name:>15}")).concat());
    let mut worst: f64 = 0.0;
    for pass in PASSES {
        worst = worst.max(row(pass.name, &inputs, |module| alone(pass, module)));
    }
    worst = worst.max(row("merge-accesses, then tidy", &inputs, for_back_end));
    println!("\nThe worst ratio is {worst:.1}, and the limit is {LIMIT}.");
    if worst <= LIMIT { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints a line of the table, and gives its worst ratio.
fn row(name: &str, inputs: &[[[Module; 2]; 2]], time: impl Fn(Module) -> Duration) -> f64 {
    // The sizes take turns, so that both meet the same machine.
    let least = |small: &Module, large: &Module| {
        let start = Instant::now();
        let runs = (0..).take_while(|&run| run < RUNS || start.elapsed() < PATIENCE);
        let times = runs.map(|_| (time(small.clone()), time(large.clone())));
        times.fold((Duration::MAX, Duration::MAX), |least, times| (least.0.min(times.0), least.1.min(times.1)))
    };
    print!("{name:34}");
    let mut worst: f64 = 0.0;
    for [small, large] in inputs {
        let times = small.iter().zip(large).map(|(small, large)| least(small, large));
        let ratios =
            times.filter(|&(_, large)| large > NEGLIGIBLE).map(|(small, large)| (large.div_duration_f64(small), large));
        match ratios.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((ratio, time)) => {
                print!("{ratio:>6.1} {:>5.1} ms", time.as_secs_f64() * 1e3);
                worst = worst.max(ratio);
            }
            None => print!("{:>15}", "-"),
        }
    }
    println!();
    worst
}

fn kernel(piece: &str, count: usize) -> Module {
    let mut text = String::from(
        r#"lir 1
        type plane = ndarray i32 2
        type words = view i32 global
        global @text constant size 1 align 1
        function @builtin.length_f32x2(pair: f32x2): f32 internal {
        entry:
            x: f32 = extract 0 pair
            y: f32 = extract 1 pair
            square: f32 = fmul contract x, x
            total: f32 = fadd contract square, y
            return total
        }
        function @k(data: ptr.global, tile: ptr.local, n: i32) {
            kernel
            argument "data" "int*" buffer 4
            argument "tile" "int*" local 4
            argument "n" "int" scalar
            slot @sum size 4 align 4
        entry:
            id: i64 = work_item local_id 0
            bytes: i64 = shl id, i64 2
            mine: ptr.global = offset data, bytes
            cell: ptr.local = offset tile, bytes
            sum: ptr.private = slot_address @sum
            store align 4 sum, n
        "#,
    );
    (1..=count).for_each(|number| writeln!(text, "{}", piece.replace('#', &number.to_string())).unwrap());
    text += "jump end\n end:\n total: i32 = load align 4 sum\n store align 4 mine, total\n return\n}";
    parse("scaling.lir", &text).unwrap_or_else(|error| panic!("{error}"))
}

fn forms(raw: Module) -> [Module; 2] {
    let mut simplified = raw.clone();
    // Its budget would leave calls in the larger kernel only.
    run_common(&mut simplified, &Config { inlining: InlineMode::Disabled, ..Config::default() }).unwrap();
    [raw, simplified]
}

/// With the analyses that the pass asks for.
fn alone(pass: &Pass, mut module: Module) -> Duration {
    let timings = Arc::new(Timings::default());
    let config = Config { timings: Some(timings.clone()), ..Config::default() };
    run_passes(&mut module, &[pass], Some(&LaunchFacts::general([64, 1, 1])), &config).unwrap();
    timings.totals()[pass.name]
}

fn for_back_end(module: Module) -> Duration {
    let mut kernel = module.kernels().next().unwrap().1.clone();
    let start = Instant::now();
    merge_accesses(&module, &mut kernel, None);
    tidy(&mut kernel);
    start.elapsed()
}
