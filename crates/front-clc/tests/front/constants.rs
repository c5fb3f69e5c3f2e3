//! Layouts, literals, conversions and initializers, all seen through the contents of `constant` variables.

use crate::module;

/// The bytes of the variable `it`.
fn bytes(declarations: &str) -> Vec<u8> {
    let module = module(&format!("{declarations}; kernel void k(global ulong *p) {{ *p = (ulong)&it; }}"));
    let global = module.globals.values().find(|global| global.name == "it").unwrap();
    let mut contents = global.contents.clone();
    contents.resize(global.layout.size as usize, 0);
    contents
}

fn ints(declarations: &str) -> Vec<i32> {
    bytes(declarations).as_chunks().0.iter().copied().map(i32::from_le_bytes).collect()
}

fn values(declarations: &str, expressions: &str) -> Vec<i32> {
    ints(&format!("{declarations}; constant int it[] = {{{expressions}}}"))
}

#[test]
fn lays_out_records() {
    for (definition, expected) in [
        ("struct { char a; int b; char c; }", [12, 4, 4]),
        ("struct { char a; float3 b; }", [32, 16, 16]),
        ("struct __attribute__((packed)) { char a; long b; }", [9, 1, 1]),
        ("struct { char a; int b; } __attribute__((packed, aligned(2)))", [6, 2, 1]),
        ("struct { char a; int b __attribute__((aligned(32))); }", [64, 32, 32]),
        ("struct { char a; int b __attribute__((packed)); short c; }", [8, 2, 1]),
        ("union { char a[5]; short b; }", [6, 2, 0]),
        ("struct { char a; union { short c; struct { int d, b; }; }; }", [12, 4, 8]),
        ("\n#pragma pack(push, 2)\nstruct { char a; double b; }", [10, 2, 2]),
    ] {
        let (pragma, definition) = definition.rsplit_once('\n').unwrap_or(("", definition));
        let declarations = format!("{pragma}\ntypedef {definition} T");
        assert_eq!(values(&declarations, "sizeof(T), _Alignof(T), __builtin_offsetof(T, b)"), expected, "{definition}");
    }
}

#[test]
fn gives_expressions_their_types() {
    let sizes = "\
        sizeof('a'), sizeof(2147483648), sizeof(0x80000000), sizeof(1.0), sizeof((char)1 << 1L), sizeof \"ab\", \
        sizeof((char2)1 < 2), sizeof(1 ? 1 : 1.0), sizeof(int (*[3])[5]), vec_step(float3), sizeof(upsample(1, 1))";
    assert_eq!(values("", sizes), [4, 8, 4, 8, 4, 3, 2, 8, 24, 4, 8]);
    assert_eq!(
        values("", "-1 < 1u, -1 < (uchar)1, -1L < 1u, (char)200, (bool)0.5f, (int)-2.7, 1 << 33"),
        [0, 1, 1, -56, 1, -2, 2]
    );
    assert_eq!(
        values("enum { A = -1, B, C = B + 5, D }; const int n = D * 2", "B, D, n, '\\377', 017, '\\x41'"),
        [0, 6, 12, -1, 15, 65]
    );
}

#[test]
fn rounds_float_literals_once() {
    let literals =
        "0x1.8p1f, 0x1p-149f, 0x1p-150f, 0x1.000001p0f, 0x1.00000100000000001p0f, 0x1.ffffffp127f, 1e-1f, FLT_MAX";
    let expected = [3.0, f32::from_bits(1), 0.0, 1.0, 1.0 + f32::EPSILON, f32::INFINITY, 0.1, f32::MAX];
    assert_eq!(ints(&format!("constant float it[] = {{{literals}}}")), expected.map(|value| value.to_bits() as i32));
    assert_eq!(bytes("constant double it = M_PI"), std::f64::consts::PI.to_le_bytes());
}

#[test]
fn evaluates_vectors() {
    assert_eq!(ints("constant int4 it = (int4)((int2)(1, 2).yx, 3, 4) * 10"), [20, 10, 30, 40]);
    assert_eq!(ints("constant int4 it = (float4)(1, 2, 3, NAN) >= 2"), [0, -1, -1, 0]);
    assert_eq!(
        ints("constant int8 a = {0, 1, 2, 3, 4, 5, 6, 7}; constant int2 it = a.hi.odd << (uchar2)(1, 2)"),
        [10, 28]
    );
    assert_eq!(ints("constant int2 it[] = {(int2)(true != 0 ? 7 : 0), (int2)(bool)1, {0}}"), [7, 7, -1, -1, 0, 0]);
}

#[test]
fn follows_designators_and_elided_braces() {
    let point = "typedef struct { int a[2]; int b; } P; constant P";
    assert_eq!(ints(&format!("{point} it[] = {{1, 2, 3, 4}}")), [1, 2, 3, 4, 0, 0]);
    assert_eq!(ints(&format!("{point} it[] = {{[1].a[1] = 5, 6, [0] = {{.b = 7}}}}")), [0, 0, 7, 0, 5, 6]);
    assert_eq!(ints(&format!("{point} it = {{1, 2, 3, .a = {{9}}}}")), [9, 0, 3]);
    assert_eq!(ints(&format!("{point} it[] = {{(P){{1, 2, 3}}, {{{{4}}, 5}}}}")), [1, 2, 3, 4, 0, 5]);
    assert_eq!(ints("constant struct { union { int a; float b; }; int c; } it = {.b = 0.0f, 8}"), [0, 8]);
    assert_eq!(bytes("constant char it[][3] = {\"a\", \"b\" \"cd\"}"), b"a\0\0bcd");
    assert_eq!(bytes("constant uchar it[] = {\"\\n\\0z\"}"), b"\n\0z\0");
}

#[test]
fn records_addresses_as_relocations() {
    let module = module(
        "constant int table[4] = {1, 2, 3, 4}; constant int *constant it[] = {0, &table[1] + 2};
         kernel void k(global int *p) { *p = *it[*p]; }",
    );
    let it = module.globals.values().next().unwrap();
    assert_eq!((it.contents[8], it.relocations.len(), it.relocations[0].offset), (12, 1, 8));
    assert_eq!(module.globals[it.relocations[0].target].name, "table");
}
