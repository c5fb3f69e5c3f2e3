use lanewright_front_clc::{Options, compile};

use crate::{assert_refused, errors, kernel};

#[test]
fn shows_the_place_the_line_and_what_to_do() {
    let expected = "\
error: cannot convert `float4` to `int4`
 --> test.cl:2:14
  |
2 |     int4 i = value;
  |              ^^^^^
  |
  = help: use `convert_int4` to keep the values, or `as_int4` to keep the bits";
    assert_eq!(errors("kernel void k(float4 value) {\n    int4 i = value;\n}").to_string(), expected);
}

#[test]
fn one_run_reports_each_error_once() {
    let source = "\
kernel void k(global int *p) {
    flaot x = 1;
    p[0] = x + 1;
    if (missing) { p[1] = p; }
    p[2] = 3
    for (int i = 0; i < 3; i +) { p[i] = 0; }
    p.member = 1;
}
void g(unknown_t a) { a = 1; }
void h(void) { g(1); return 1; }";
    let errors = errors(source);
    let places: Vec<_> = errors.iter().flat_map(|error| &error.excerpt).map(|at| (at.line, at.column)).collect();
    assert_eq!(places, [(2, 5), (4, 9), (4, 27), (5, 12), (6, 31), (7, 7), (9, 8), (10, 22)], "{errors}");
}

#[test]
fn places_follow_splices_macros_and_line_directives() {
    assert!(errors("#define BAD oops\nconstant int a = 1 + \\\n  BAD;").to_string().contains("test.cl:3:3"));
    assert!(errors("#line 40 \"made.cl\"\nconstant int a = b;").to_string().contains("made.cl:40:18"));
}

#[test]
fn refuses_what_breaks_the_rules() {
    for (body, reason) in [
        ("global float *q = l;", "cannot convert `local float *` to `global float *`"),
        ("int *q = (int *)p;", "cannot convert"),
        ("const int c = 1; c++;", "read-only"),
        ("v->xx = 1;", "twice"),
        ("x = v->s4;", "no component"),
        ("*v = (float4)(1, 2);", "4 components"),
        ("if (*v) {}", "cannot be a condition"),
        ("int4 i = 0; i * x;", "cannot combine"),
        ("x % 2;", "cannot combine"),
        ("int a[n];", "integer constant"),
        ("int a[2] = {1, 2, 3};", "more initializers"),
        ("local int a = 1;", "initializer"),
        ("switch (n) { case 1: case 1:; }", "same label"),
        ("goto out;", "no label"),
        ("break;", "not in a loop"),
        ("int a; int a;", "already declared"),
        ("abs(x);", "`abs` cannot take (float)"),
        ("atomic_add((global long *)p, 1);", "cannot take"),
        ("as_long(x);", "do not make"),
        ("sin(x, x);", "takes 1 argument"),
        ("void f(void); f();", "never defined"),
        ("k(p, v, l, n, x);", "recursive"),
        ("struct { int a : 3; } s;", "bit-fields"),
        ("void (*f)(void);", "function pointers"),
    ] {
        assert_refused(&kernel(body), reason);
    }
    assert_refused("kernel void k(int *p) {}", "needs an address space");
    assert_refused("int counter;", "cannot be in `global`");
}

#[test]
fn names_what_is_not_supported() {
    assert_refused("kernel void k(read_only image2d_t image) {}", "images");
    for (body, reason) in [
        ("printf(\"%d\", n);", "`printf`"),
        ("n = sub_group_reduce_add(n);", "sub-groups"),
        ("atomic_fetch_add_explicit(p, 1, memory_order_relaxed);", "C11 atomics"),
        ("half h = x;", "`half` arithmetic"),
        ("x = *(global half *)p;", "`half` arithmetic"),
        ("event_t done;", "asynchronous copies"),
        ("typedef int big __attribute__((vector_size(16)));", "vector_size"),
    ] {
        assert_refused(&kernel(body), reason);
    }
}

#[test]
fn warnings_can_be_silenced_or_made_errors() {
    let run = |options| compile("test.cl", &kernel("global float *q = p;"), &Options::parse(options).unwrap());
    assert!(run("").unwrap().warnings.to_string().starts_with("warning: `global int *` is used as"));
    assert!(run("-w").unwrap().warnings.is_empty());
    assert!(run("-Werror").unwrap_err().has_errors());
}

#[test]
fn case_ranges_must_be_apart_and_not_empty() {
    assert_refused(&kernel("switch (n) { case 1 ... 5: case 5: break; }"), "the same label twice");
    assert_refused(&kernel("switch (n) { case 3: case 1 ... 5: break; }"), "the same label twice");
    assert_refused(&kernel("switch (n) { case 5 ... 1: break; }"), "this range is empty");
}
