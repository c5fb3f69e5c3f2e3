use lanewright_ir::{Function, Op, Type, parse, verify};

const EVERYTHING: &str = include_str!("everything.lir");

#[test]
fn every_construct_round_trips() {
    assert_eq!(parse("a.lir", EVERYTHING).unwrap_or_else(|error| panic!("{error}")).to_string(), EVERYTHING);
}

#[test]
fn a_file_with_any_word_missing_is_read_or_refused_with_a_location() {
    let mut refused = 0;
    for (start, _) in EVERYTHING.match_indices([' ', '\n']) {
        let end = EVERYTHING[start + 1..].find([' ', '\n']).map_or(EVERYTHING.len(), |length| start + 1 + length);
        for text in [&EVERYTHING[..start], &[&EVERYTHING[..start], &EVERYTHING[end..]].concat()] {
            if let Err(diagnostics) = parse("a.lir", text) {
                assert!(diagnostics.to_string().contains("a.lir:"), "{diagnostics}");
                refused += 1;
            }
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn faults_are_named_and_located() {
    let cases = [
        ("y: i32 = add x, z\nreturn", "the value `z` is not defined", 4),
        ("x: i32 = add x, x\nreturn", "`x` is defined twice", 4),
        ("y: i32 = add y, x\nreturn", "an operand is not defined on every path to its use", 4),
        ("y: i64 = add x, x\nreturn", "this `add` cannot take (i32, i32) and give `i64`", 4),
        ("y: i32 = trunc x\nreturn", "this `trunc` cannot take (i32) and give `i32`", 4),
        ("y: i8 = add i8 256, i8 1\nreturn", "expected a constant of type `i8`, found `256`", 4),
        ("y: i32 = const\nreturn", "expected an operation or a terminator, found `const`", 4),
        ("store align 4 p, x\nreturn", "this `store` cannot take (ptr.constant, i32) and give `void`", 4),
        ("y: bool = load align 1 p\nreturn", "this `load` cannot take (ptr.constant) and give `bool`", 4),
        ("y: i32 = load align 3 p\nreturn", "expected a power of two, found `3`", 4),
        ("return x", "the result is `void`, not `i32`", 4),
        ("jump nowhere", "the block `nowhere` is not defined", 4),
        ("jump entry(x, p)", "no edge may lead to the entry block", 4),
        ("jump b(p)\nb(y: i32):\nreturn", "an edge passes (ptr.constant) to a block that takes (i32)", 4),
        ("branch x, b, b\nb:\nreturn", "a branch tests a `bool`, not `i32`", 4),
        (
            "branch true, a, b\na:\ny: i32 = abs x\njump b\nb:\nz: i32 = abs y\nreturn",
            "an operand is not defined on every path to its use",
            9,
        ),
        ("call @f x, p\nreturn", "`f` calls itself, directly or not", 2),
    ];
    for (body, message, line) in cases {
        let text = format!("lir 1\nfunction @f(x: i32, p: ptr.constant) {{\nentry:\n{body}\n}}");
        let diagnostics = parse("a.lir", &text).expect_err(body);
        let first = diagnostics.iter().next().unwrap();
        assert_eq!((first.message.as_str(), first.excerpt.as_ref().unwrap().line), (message, line));
    }
}

#[test]
fn another_version_is_refused() {
    assert!(parse("a.lir", "lir 2\n").unwrap_err().to_string().contains("expected format version 1, found `2`"));
}

#[test]
fn the_verifier_marks_the_fault_in_the_function() {
    let mut module = parse("a.lir", "lir 1\nfunction @f(x: i32) {\nentry:\ny: i32 = abs x\nreturn\n}").unwrap();
    let function = module.functions.values_mut().next().unwrap();
    let value = function[Function::ENTRY].instructions[0];
    (function[value].op, function[value].ty) = (Op::FAbs, Type::F32);
    let error = verify(&module).unwrap_err().to_string();
    assert!(error.contains("v1: f32 = fabs v0    ; <<<<<< here\n"), "{error}");
}
