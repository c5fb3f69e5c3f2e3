use lanewright_front_clc::{Options, compile};

use crate::{assert_refused, errors, kernel, module};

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
        ("local int a = 1;", "initializer"),
        ("switch (n) { case 1: case 1:; }", "same label"),
        ("goto out;", "no label"),
        ("break;", "not in a loop"),
        ("int a; int a;", "already declared"),
        ("abs(x);", "`abs` cannot take (float)"),
        ("atomic_add((global short *)p, 1);", "cannot take"),
        ("as_long(x);", "do not make"),
        ("sin(x, x);", "takes 1 argument"),
        ("void f(void); f();", "never defined"),
        ("k(p, v, l, n, x);", "recursive"),
        ("struct { int a : 3; } s;", "bit-fields"),
        ("void (*f)(void);", "function pointers"),
        ("void f(int, ...);", "variadic"),
        ("(*(global atomic_int *)p)++;", "atomic"),
        ("sub_group_non_uniform_reduce_xor(x);", "cannot take (float)"),
        ("printf(p);", "the format"),
        ("struct { int a; } s; printf(\"%d\", s);", "cannot print"),
        ("event_t done = 1;", "cannot convert"),
        ("struct { sampler_t s; } s;", "cannot be a member"),
        ("goto in; n = ({ in: 1; });", "jumps into"),
        ("n = ({ in: 1; }); goto in;", "no label"),
        ("n = _Generic(x, int: 1);", "nothing for `float`"),
        ("typedef int odd __attribute__((ext_vector_type(5)));", "no vector has"),
        ("struct { int n, a[]; } s = {2, {5, 6}};", "no room"),
        ("struct { int n; char a[]; } s = {2, \"ab\"};", "no room"),
        ("enum E *early; enum E { A = -1 };", "named earlier"),
        ("struct { _Static_assert(0, \"\"); } s;", "does not hold"),
        ("n = '\\é';", "invalid escape"),
        ("__builtin_shufflevector(*v, *v, 0, 8);", "no component 8"),
    ] {
        assert_refused(&kernel(body), reason);
    }
    assert_refused("kernel void k(int *p) {}", "needs an address space");
    assert_refused("int counter;", "cannot be in `global`");
}

#[test]
fn an_image_allows_only_what_its_type_does() {
    for (parameter, call) in [
        ("write_only image2d_t", "read_imagef(image, (int2)0)"),
        ("read_write image2d_t", "read_imagef(image, 0, (int2)0)"),
        ("image2d_t", "write_imagef(image, (int2)0, 0)"),
        ("image2d_t", "read_imagef(image, (float2)0)"),
        ("image3d_t", "read_imagei(image, 0, (int2)0)"),
        ("image1d_buffer_t", "read_imagei(image, 0, 0)"),
        ("image1d_t", "get_image_height(image)"),
        ("image2d_t", "get_image_array_size(image)"),
        ("image2d_t", "__image_format(image)"),
    ] {
        assert_refused(&format!("kernel void k({parameter} image) {{ {call}; }}"), "cannot take");
    }
}

#[test]
fn names_what_is_not_supported() {
    assert_refused("kernel void k(read_only pipe int p) {}", "pipes");
    assert_refused("__attribute__((intel_reqd_sub_group_size(3))) kernel void k() {}", "no sub-group has 3");
    for (body, reason) in [
        ("get_default_queue();", "launching from the device"),
        ("void (^block)(void);", "blocks"),
        ("asm volatile(\"nop\");", "inline assembly"),
        ("typedef int big __attribute__((mode(TI)));", "mode"),
    ] {
        assert_refused(&kernel(body), reason);
    }
}

#[test]
fn what_is_not_supported_matters_only_if_a_kernel_reaches_it() {
    let helpers = "int in_assembly(int n) { asm(\"a\" : \"=r\"(n)); __asm__(\"b\"); if (n) goto out; out: return n; }
        int recursive(int n) { return n ? recursive(n - 1) : 0; }
        int caller(int n) { return in_assembly(n); }";
    module(&format!("{helpers} {}", kernel("")));
    assert_refused(&format!("{helpers} {}", kernel("*p = caller(n);")), "inline assembly");
    assert_refused(&format!("{helpers} {}", kernel("*p = recursive(n);")), "recursive");
    assert_refused(&format!("void unused(void) {{ wrong; }} {}", kernel("")), "unknown variable");
}

#[test]
fn a_call_that_a_constant_rules_out_needs_no_definition() {
    let program = |on: u32, body| {
        let helpers = "struct S { int a; } absent(int); int in_assembly(void) { __asm__(\"a\"); return 1; }";
        format!("{helpers} constant int on = {on}; {}", kernel(body))
    };
    for (body, reason) in [
        ("if (on) *p = absent(n).a;", "never defined"),
        ("*p = on && n ? in_assembly() : 2;", "inline assembly"),
        ("if (!on) return; absent(1);", "never defined"),
    ] {
        module(&program(0, body));
        assert_refused(&program(1, body), reason);
    }
    assert_refused(&program(0, "if (n) goto in; if (on) { in: absent(1); }"), "never defined");
}

#[test]
fn warns_where_other_compilers_only_warn() {
    for (body, reason) in [
        ("int a[2] = {1, 2, 3};", "more initializers"),
        ("int a[1][1] = {{1}, {2, 3}};", "more initializers"),
        ("struct { int n, a[0]; } s = {1, {0}};", "more initializers"),
        ("char a[2] = \"abc\";", "too long"),
        ("n = p == 4;", "compared with an integer"),
        ("x = vload_half(0, (global ushort *)p);", "is given `global ushort *`"),
        ("vstore2((uint2)1, 0, p);", "is given `global int *`"),
        ("printf(\"%d %5.2f\", n);", "prints 2 values, but 1"),
        ("printf(\"%% %v2hlf\", *v);", "a vector of 2 floats here, not `float4`"),
        ("printf(\"%s\", p);", "a string"),
        ("\n#pragma unroll 4;\nwhile (n--);", "rest of this pragma"),
        ("printf(\"100%\");", "malformed"),
    ] {
        let warnings = compile("test.cl", &kernel(body), &Options::default()).unwrap().warnings.to_string();
        assert!(warnings.contains(reason), "{body}\n{warnings}");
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
