//! What the two stages promise, and how they refuse.

use std::fmt::Write;
use std::sync::Arc;

use lanewright_ir::{Cfg, Function, Location, Module, Op};
use lanewright_opt::{
    Change, Config, Context, Error, Level, Pass, Pipelines, Remarks, Run, Stage, run_common, run_cpu,
};

use crate::{launch, module, verifying};

fn compile(mut module: Module, config: &Config) -> Result<Module, Error> {
    run_common(&mut module, config)?;
    let (kernel, ..) = module.kernels().next().unwrap();
    Ok(run_cpu(&module, kernel, &launch(16), config)?.0)
}

const KERNEL: &str = r#"lir 1
    function @square(pair: f32x2): f32 internal noinline {
    entry:
        x: f32 = extract 0 pair
        y: f32 = extract 1 pair
        product: f32 = fmul contract x, x
        sum: f32 = fadd contract product, y
        return sum
    }
    function @k(p: ptr.global) {
        kernel
        argument "p" "float*" buffer 4
        slot @pair size 8 align 8
    entry:
        local: ptr.private = slot_address @pair
        copy size 8 align 8 local, p
        pair: f32x2 = load align 8 local
        x: f32 = call @square pair
        store align 4 p, x
        branch true, out, never
    never:
        fail "never"
    out:
        return
    }"#;

#[test]
fn every_level_gives_what_the_back_end_needs() {
    for level in [Level::O0, Level::O1, Level::O2] {
        let module = compile(module(KERNEL), &verifying(level)).unwrap();
        let [function] = module.functions.values().as_slice() else { panic!("{module}") };
        assert_eq!(Cfg::new(function).order().len(), function.blocks.len());
        let has = |wanted: fn(Op) -> bool| function.values.values().any(|data| wanted(data.op));
        assert!(!has(|op| matches!(op, Op::Call(_) | Op::Copy(..))), "{module}");
        assert!(function.values.values().all(|data| !data.ty.is_aggregate()), "{module}");
        assert_eq!(has(|op| op == Op::Fma), level != Level::O0, "{module}");
        assert_eq!(function.slots.is_empty(), level != Level::O0, "{module}");
    }
}

#[test]
fn dumps_the_function_after_each_change() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("dump-{}", std::process::id()));
    compile(module(KERNEL), &Config { dump: Some(folder.clone()), ..Config::default() }).unwrap();
    let text = std::fs::read_to_string(folder.join("k.cpu.001.inline-all.lir")).unwrap();
    std::fs::remove_dir_all(folder).unwrap();
    assert!(text.contains("fma") && !text.contains("call"), "{text}");
}

/// Each of 40 functions calls the one below it twice.
fn doubling_calls(innermost: &str) -> Module {
    let mut text = format!("lir 1\nfunction @f0() internal {{\nentry:\n{innermost}\nreturn\n}}\n");
    for depth in 0..40 {
        let record = if depth == 39 { "kernel\n" } else { "" };
        writeln!(text, "function @f{}() {{\n{record}entry:\ncall @f{depth}\ncall @f{depth}\nreturn\n}}", depth + 1)
            .unwrap();
    }
    module(&text)
}

#[test]
fn calls_that_multiply_share_their_bodies() {
    let module = compile(doubling_calls("barrier"), &verifying(Level::O0)).unwrap();
    let [function] = module.functions.values().as_slice() else { panic!("{module}") };
    let count = |wanted: fn(Op) -> bool| function.values.values().filter(|data| wanted(data.op)).count();
    assert_eq!(count(|op| matches!(op, Op::Call(_))), 0);
    assert!((1..100).contains(&count(|op| op == Op::Barrier)), "{module}");
}

#[test]
fn refuses_calls_that_multiply_past_the_limit_and_use_sub_groups() {
    let error = compile(doubling_calls("sub_group_barrier"), &Config::default()).unwrap_err();
    assert!(matches!(&error, Error::Limit(message) if message.contains("`f40`")), "{error}");
}

#[test]
fn refuses_a_call_to_a_function_that_is_not_defined() {
    let text = "lir 1\nfunction @f() imported {\n}\nfunction @k() {\nkernel\nentry:\ncall @f\nreturn\n}";
    assert_eq!(
        compile(module(text), &Config::default()).unwrap_err().to_string(),
        "`k` calls `f`, which is not defined"
    );
}

#[test]
fn refuses_a_huge_aggregate_value() {
    let text = r#"lir 1
        type huge = array i32 1000000
        function @k(p: ptr.global) {
            kernel
            argument "p" "int*" buffer 4
        entry:
            all: huge = load align 4 p
            store align 4 p, all
            return
        }"#;
    assert!(matches!(compile(module(text), &Config::default()), Err(Error::Limit(_))));
}

fn adding(stage: Stage, after: &str, run: fn(&mut Function, &mut Context) -> Result<Change, Error>) -> Config {
    let pass = Pass { name: "mine", summary: "", run: Run::Function(run) };
    Config { pipelines: Pipelines::default().adding(stage, Some(after), pass).unwrap(), ..verifying(Level::O2) }
}

#[test]
fn an_added_pass_runs_at_its_place() {
    let look = |function: &mut Function, context: &mut Context| {
        context.remarks.did(Location::UNKNOWN, format_args!("{} calls {}", function.name, function.callees().len()));
        Ok(Change::Nothing)
    };
    for (stage, after, expected) in [
        (Stage::Common, "inline", &["square calls 0", "k calls 1"][..]),
        (Stage::Backend, "inline-all", &["k calls 0"]),
    ] {
        let remarks = Arc::new(Remarks::default());
        compile(module(KERNEL), &Config { remarks: Some(remarks.clone()), ..adding(stage, after, look) }).unwrap();
        let own = remarks.take().into_iter().filter(|remark| remark.pass == "mine");
        assert_eq!(own.map(|remark| remark.message).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn the_verifier_names_a_pass_that_breaks_the_function() {
    let config = adding(Stage::Backend, "lower-views", |function, _| {
        function[Function::ENTRY].instructions.reverse();
        Ok(Change::Values)
    });
    let message = compile(module(KERNEL), &config).unwrap_err().to_string();
    assert!(message.starts_with("the pass `mine` broke `k`: an operand is not defined"), "{message}");
}

#[test]
fn a_pass_that_is_switched_off_does_not_run() {
    let config = Config { pipelines: Pipelines::default().without("contract").unwrap(), ..verifying(Level::O2) };
    assert!(!compile(module(KERNEL), &config).unwrap().to_string().contains("fma"));
}
