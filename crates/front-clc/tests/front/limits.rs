//! Large and hostile input, on a stack as small as a caller's may be.

use lanewright_front_clc::{Options, compile};
use lanewright_ir::verify;

use crate::{assert_refused, kernel, scratch_folder};

fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}

fn assert_compiles(source: &str) {
    let output = compile("test.cl", source, &Options::default()).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(output.module.kernels().count(), 1);
}

fn nestings(depth: usize) -> Vec<String> {
    let around = |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(depth), close.repeat(depth));
    vec![
        kernel(&format!("*p = {};", around("(", "n", ")"))),
        kernel(&format!("*p = {};", around("~", "n", ""))),
        kernel(&format!("*p = {};", around("p[", "n", "]"))),
        kernel(&format!("*p = {};", around("n ? 1 : ", "n", ""))),
        kernel(&around("if (n) {", "*p = 1;", "}")),
        kernel(&format!("int {};", around("(", "a", ")"))),
        kernel(&format!("int a = {};", around("{", "1", "}"))),
        kernel(&around("struct { ", "int a;", "} a;")),
        format!("#define F(x) x\n{}", kernel(&format!("*p = {};", around("F(", "n", ")")))),
        format!("#if {}\n{}\n#endif", around("(", "1", ")"), kernel("")),
    ]
}

#[test]
fn nesting_compiles_up_to_the_limit_and_is_refused_past_it() {
    on_small_stack(|| {
        nestings(1000).iter().for_each(|source| assert_compiles(source));
        nestings(1100).iter().for_each(|source| assert_refused(source, "nesting is deeper"));
    });
}

#[test]
fn long_chains_are_not_nesting() {
    on_small_stack(|| {
        assert_compiles(&kernel(&format!("*p = n{};", " + n".repeat(5000))));
        assert_compiles(&kernel(&format!("*p = n{};", " && n".repeat(5000))));
        assert_compiles(&kernel(&format!("int a[1{}];", " + 1".repeat(5000))));
        assert_compiles(&kernel(&"if (n) *p = 1; else ".repeat(2000).chars().chain([';']).collect::<String>()));
        let cases: String = (0..5000).map(|number| format!("case {number}: ")).collect();
        assert_compiles(&kernel(&format!("switch (n) {{ {cases} *p = 1; }}")));
        assert_refused(&kernel(&format!("*p = n{};", "+n".repeat(100_001))), "operators");
    });
}

#[test]
fn an_operand_that_is_used_twice_does_not_double_the_work() {
    assert_compiles(&kernel(&format!("int a[{}1{}];", "(".repeat(200), " ?: 2)".repeat(200))));
    let (open, close) = ("__builtin_shufflevector(".repeat(200), ", (int2)0, 1, 0)".repeat(200));
    assert_compiles(&format!("constant int2 swapped = {open}(int2)(1, 2){close}; {}", kernel("*p = swapped.x;")));
}

#[test]
fn refuses_macro_bombs() {
    let doubling = |body: fn(usize) -> String| (1..60).map(body).collect::<String>();
    let tokens = doubling(|level| format!("#define M{level} M{0} M{0}\n", level - 1));
    assert_refused(&format!("#define M0\n{tokens}M59"), "macros expand");
    let spelling = doubling(|level| format!("#define M{level}(x) M{}(x##x)\n", level - 1));
    assert_refused(&format!("{spelling}M59(a)"), "macros expand");
}

#[test]
fn refuses_a_file_that_includes_itself() {
    let path = scratch_folder("self-inclusion").join("loop.h");
    let source = format!("#include \"{0}\"\n#include \"{0}\"\n", path.display());
    std::fs::write(&path, &source).unwrap();
    assert_refused(&source, "nested deeper");
}

#[test]
fn refuses_huge_objects() {
    assert_refused(&kernel("int a[5000000];"), "larger than the limit");
    assert_refused("constant int a[1L << 40];", "limit");
    assert_refused("constant int a[] = {[2000000000] = 1};", "limit");
    assert_refused(&" ".repeat((64 << 20) + 1), "source is larger");
    assert_refused(&";".repeat((8 << 20) + 1), "limit of 8388608 tokens");
}

#[test]
fn any_damage_to_a_program_gives_an_error_or_valid_ir() {
    let words: Vec<&str> = include_str!("language.cl").split_inclusive([' ', '\n', '(', ')', '.', ';', '[']).collect();
    let mut refused = 0;
    for index in 0..words.len() {
        for replacement in ["", words[(index * 31 + 7) % words.len()]] {
            let source = [&words[..index], &[replacement], &words[index + 1..]].concat().concat();
            match compile("test.cl", &source, &Options::default()) {
                Ok(output) => verify(&output.module).unwrap_or_else(|error| panic!("{error}\n{source}")),
                Err(errors) => refused += usize::from(errors.has_errors()),
            }
        }
    }
    assert!(refused > words.len() / 2);
}
