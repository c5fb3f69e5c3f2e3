//! A short run of the targets of `cargo fuzz`, which keeps them working.

mod targets;

use targets::{Outcome, judge};

const SOURCE: &[u8] = include_bytes!("../../../fuzz/tests/regressions/union_member_switched.cl");
const IR: &[u8] = b"lir 1
function @k(p: ptr.global) {
    kernel
    argument \"p\" \"int*\" buffer 4
entry:
    store align 4 p, i32 7
    return
}
";
const SPIRV: &[u8] = include_bytes!("../../../fuzz/tests/clang/groups.O2.spv");
const LIBRARY: &[u8] = include_bytes!("../../../opencl/tests/binaries/library.v1.bin");

fn survives_damage(target: fn(&[u8]) -> Outcome, sound: &[u8]) {
    assert_eq!(target(sound), Ok(()));
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..200 {
        let mut bytes = sound.to_vec();
        bytes[random.usize(..sound.len())] = sound[random.usize(..sound.len())];
        let outcome = target(&bytes);
        refused += usize::from(outcome.is_err());
        judge(outcome);
    }
    assert!((1..200).contains(&refused), "{refused} were refused");
}

#[test]
fn opencl_c() {
    survives_damage(targets::opencl_c, SOURCE);
}

#[test]
fn ir_text() {
    survives_damage(targets::ir_text, IR);
}

#[test]
fn spirv() {
    survives_damage(targets::spirv, SPIRV);
}

#[test]
fn binary() {
    survives_damage(targets::binary, IR);
    survives_damage(targets::binary, LIBRARY);
}
