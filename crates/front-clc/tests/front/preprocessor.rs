use lanewright_front_clc::{EXTENSIONS, FEATURES, Options, preprocess};

use crate::{assert_refused, scratch_folder};

fn check(source: &str, expected: &str) {
    let output = preprocess("test.cl", source, &Options::default()).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(output, expected, "for:\n{source}");
}

#[test]
fn a_macro_is_not_replaced_within_itself() {
    check("#define a a + b\n#define b a * 2\na; b", "a + a * 2 ; a + b * 2");
    check("#define same(x) x\n#define m m 1\nsame(same(m))", "m 1");
    check("#define twice(x) x x\ntwice(twice(1))", "1 1 1 1");
    check("#define f(x) x f\nf(1)(2)", "1 f ( 2 )");
}

#[test]
fn a_call_may_reach_past_the_replacement_that_starts_it() {
    check("#define inc(x) x + 1\n#define alias inc\nalias\n(2) inc;", "2 + 1 inc ;");
    check(
        "#define NOTHING\n#define late() 7\n#define again(x) x\nlate NOTHING () again(late NOTHING ())",
        "late ( ) 7",
    );
}

#[test]
fn pastes_and_makes_strings() {
    check(
        "#define N 4\n#define J(a, b) a##b\n#define K(a, b) J(a, b)\nJ(v, N) K(v, N) J(,x) J(x,) J(,) J(<, <=)",
        "vN v4 x x <<=",
    );
    check("#define J(a, b, c) [a##b##c]\nJ(1,,3) J(,,3) J(1 2,,3 4) J(1.5,e,3)", "[ 13 ] [ 3 ] [ 1 23 4 ] [ 1.5e3 ]");
    check("#define S(x) #x\nS( a  +b \"q\\n\" ) S()", r#""a +b \"q\\n\"" """#);
    check("#define S(x) #x\nS(a\\n '\\n')", r#""a\n '\\n'""#);
}

#[test]
fn any_line_ending_ends_a_comment_and_a_directive() {
    for ending in ["\n", "\r\n", "\r"] {
        check(&["// gone", "#define A 1 \\", "+ 2", "A __LINE__"].join(ending), "1 + 2 4");
    }
}

#[test]
fn replaces_trigraphs() {
    check(
        "??=define A ??( ??- ??/\n??)\nA ??< ??! ??' ??> \"???=??\" ? ?= __LINE__",
        r##"[ ~ ] { | ^ } "?#??" ? ? = 3"##,
    );
}

#[test]
fn the_date_is_fixed_and_wide_characters_are_numbers() {
    check("__DATE__ __TIME__", r#""Jan  1 1970" "00:00:00""#);
    check("#define L 1\n#if L'\\xff' == 255 && L'é' == 233\nL'a' L\n#endif", "L'a' 1");
}

#[test]
fn takes_variable_arguments() {
    check("#define F(a, ...) a: __VA_ARGS__;\nF(1, 2, (3, 4)) F(1)", "1 : 2 , ( 3 , 4 ) ; 1 : ;");
    check("#define G(a, rest...) g(a, ##rest)\nG(1) G(1, 2)", "g ( 1 ) g ( 1 , 2 )");
}

#[test]
fn evaluates_conditions() {
    for condition in [
        "1 + 2 * 3 == 7 && -7 / 2 == -3 && -7 % 2 == -1",
        "-1 > 0u && -1 < 0 && (1 ? -1 : 0u) > 0 && -8 >> 1u == -4",
        "1 << 40 == 0x10000000000 && 'a' == 97 && ~0 == -1",
        "(0 && 1 / 0) == 0 && (1 || 1 / 0) && (1 ? 2 : 1 / 0)",
        "defined cl_khr_fp64 && !defined(cl_khr_mipmap_image) && !defined __opencl_c_pipes && !UNKNOWN",
        "__OPENCL_C_VERSION__ == CL_VERSION_1_2 && INT_MIN < 0 && !__has_feature(x) && !__has_include(<none.h>)",
    ] {
        check(&format!("#if {condition}\nyes\n#else\nno\n#endif"), "yes");
    }
    check("#if 0\n#if (\ndon't\n#else\n#error\n#endif\n#elif 1\na\n#elif 1 / 0\nb\n#endif", "a");
}

#[test]
fn reads_splices_comments_and_other_line_ends() {
    check("\u{feff}#define A 1 \\\r\n + 2 /* \n */ + 3 // \\\n 4\r\nA sp\\\nlit __LINE__", "1 + 2 + 3 split 6");
    check("a\u{a0}b\u{3000}c", "a b c");
    check("#line 70 \"other.cl\"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__", "70 \"other.cl\" 0 1");
    check("#undef M_PI\nM_PI\n#define U _Pragma(\"unroll 2\")\nU", "M_PI #pragma unroll 2");
}

#[test]
fn includes_from_beside_the_file_and_from_named_folders() {
    let folder = scratch_folder("includes");
    std::fs::create_dir(folder.join("inner")).unwrap();
    std::fs::write(folder.join("inner/a.h"), "#pragma once\na\n#include \"b.h\"").unwrap();
    std::fs::write(folder.join("inner/b.h"), "b").unwrap();
    let options = Options { include_dirs: vec![folder], ..Options::parse("-DNAME=<inner/b.h> -DF(x)=x+x").unwrap() };
    let source = "#include <inner/a.h>\n#include \"inner/../inner/a.h\"\n#include NAME\nF(1)";
    assert_eq!(preprocess("test.cl", source, &options).unwrap(), "a b b 1 + 1");
}

#[test]
fn refuses_malformed_directives() {
    for (source, reason) in [
        ("#error too small", "#error too small"),
        ("#include \"absent.h\"", "cannot find `absent.h`"),
        ("#if 1", "never closed"),
        ("#if 1\n#else\n#else\n#endif", "after `#else`"),
        ("#if 1 / 0\n#endif", "divides by zero"),
        ("#define F(a, a)", "malformed"),
        ("#define F(a) a\nF(1, 2)", "2 arguments"),
        ("#define F(a) a\nF(1", "never closed"),
        ("#define F(a) a##+\nF(1)", "not one token"),
        ("#define S(a) #a\nS(\\)", "not valid"),
        ("/* open", "never closed"),
    ] {
        assert_refused(source, reason);
    }
}

#[test]
fn an_optional_part_needs_variable_arguments() {
    check("#define f(a, ...) g(a __VA_OPT__(, (0),) __VA_ARGS__)\nf(1) f(1, 2, 3)", "g ( 1 ) g ( 1 , ( 0 ) , 2 , 3 )");
    check("#define f(a, ...) a ## __VA_OPT__(b) c\nf(x) f(x, 1)", "x c xb c");
}

#[test]
fn a_macro_can_be_put_aside() {
    check("#define a 1\n#pragma push_macro(\"a\")\n#undef a\na\n#pragma pop_macro(\"a\")\na", "a 1");
    check("#define b\n#ifdef a\n1\n#elifndef b\n2\n#elifdef b\n3\n#endif", "3");
}

#[test]
fn a_program_can_ask_what_the_compiler_has() {
    check("__has_builtin(__builtin_clzll) __has_builtin(__builtin_astype) __has_builtin(__builtin_inff)", "1 1 1");
    check("__has_builtin(__builtin_amdgcn_alignbit) __has_builtin(sin) __has_feature(cxx_rtti)", "0 0 0");
    check("__has_attribute(__overloadable__) __has_attribute(mode) __has_extension(c_static_assert)", "1 0 1");
}

#[test]
fn every_extension_and_feature_is_a_macro() {
    let defined = |options, name| preprocess("test.cl", name, &Options::parse(options).unwrap()).unwrap() == "1";
    assert!(EXTENSIONS.iter().all(|extension| defined("", extension.name)));
    assert!(FEATURES.iter().all(|feature| defined("-cl-std=CL3.0", feature.name)));
    assert!(!defined("", "__opencl_c_generic_address_space"));
}
