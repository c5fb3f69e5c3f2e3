//! Whatever the bytes, the reader gives a program or a message.

use lanewright_compiler::Error;
use spirv::Op::*;

use crate::modules::*;

#[track_caller]
fn refuses(bytes: &[u8], words: &str) {
    match build(bytes, &[]) {
        Err(Error::Input(message)) => assert!(message.to_string().contains(words), "{message}"),
        other => panic!("{:?}", other.map(|program| program.module.to_string())),
    }
}

fn with(index: usize, replacement: Instruction) -> Vec<u8> {
    let mut instructions = kernel(&[], &[]);
    instructions[index] = replacement;
    assemble(&instructions)
}

#[test]
fn a_module_that_is_cut_anywhere_is_called_truncated() {
    for length in 4..FROM_CLANG[3].len() {
        refuses(&FROM_CLANG[3][..length], "truncated");
    }
    refuses(b"", "not a SPIR-V module");
    refuses(b"kernel void k() {}", "not a SPIR-V module");
}

#[test]
fn what_is_not_supported_is_named() {
    refuses(&with(0, (Capability, vec![spirv::Capability::Shader as u32])), "graphics shader");
    refuses(&with(2, (EntryPoint, [vec![4, FUNCTION], string("main")].concat())), "its execution model is Fragment");
    refuses(&with(0, (Capability, vec![spirv::Capability::Pipes as u32])), "the capability Pipes is not supported");
    refuses(&with(0, (Capability, vec![0xbad0])), "the capability numbered 47824");
    refuses(&with(0, (Extension, string("SPV_KHR_ray_query"))), "SPV_KHR_ray_query");
    refuses(&assemble(&kernel(&[], &[(Kill, vec![])])), "the instruction OpKill is not supported");
    let mut later = assemble(&kernel(&[], &[]));
    later[5] = 6;
    refuses(&later, "version 1.6");
}

#[test]
fn what_is_malformed_is_named_with_its_place() {
    refuses(&assemble(&kernel(&[], &[(Store, vec![OUT, 99])])), "%99 is used where it is not defined (OpStore at byte");
    refuses(&assemble(&kernel(&[], &[(FAdd, vec![WORD, 20, OUT, OUT])])), "a float is needed");
    refuses(&assemble(&kernel(&[], &[(Branch, vec![99]), (Label, vec![20])])), "%99 is not a block");
    refuses(&assemble(&kernel(&[(TypeBool, vec![WORD])], &[])), "defined twice");
    refuses(&assemble(&kernel(&[], &[(FunctionCall, vec![VOID, 20, FUNCTION, OUT])])), "calls itself");
    refuses(&[assemble(&[]), vec![0; 4]].concat(), "a length of zero");
}

#[test]
fn no_count_and_no_nesting_takes_memory_or_stack() {
    let huge = [(Constant, vec![WORD, 20, u32::MAX]), (TypeArray, vec![21, WORD, 20])];
    let value = [(Undef, vec![21, 30])];
    refuses(&assemble(&kernel(&huge, &value)), "limit of 4096 scalars");
    let squared = [&huge[..], &[(TypeArray, vec![22, 21, 20])]].concat();
    refuses(&assemble(&kernel(&squared, &[])), "limit of 2^48 bytes");
    let far =
        [(TypeStruct, vec![22, 21, WORD]), (ConstantNull, vec![21, 23]), (ConstantComposite, vec![22, 24, 23, 20])];
    refuses(&assemble(&kernel(&[&huge[..], &far].concat(), &[])), "bytes of constants");
    let nest: Vec<_> = (20..100_000).map(|id| (TypeStruct, vec![id, if id == 20 { WORD } else { id - 1 }])).collect();
    refuses(&assemble(&kernel(&nest, &[])), "255 levels");
}

#[test]
fn no_mutation_of_clangs_output_finds_a_bug() {
    let rounds = std::env::var("MUTATIONS").map_or(1500, |count| count.parse().unwrap());
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..rounds {
        let mut instructions = disassemble(FROM_CLANG[round % FROM_CLANG.len()]);
        for _ in 0..random.usize(1..3) {
            let [at, other] = [(); 2].map(|()| random.usize(..instructions.len()));
            let (borrowed, (op, operands)) = (instructions[other].clone(), &mut instructions[at]);
            match (random.u8(..8), random.choice(operands.iter_mut())) {
                (0, _) => *op = borrowed.0,
                (1, _) => *op = spirv::Op::from_u32(random.u32(..404)).unwrap_or(Nop),
                (2, _) => drop(operands.pop()),
                (3, Some(word)) => *word = random.u32(..) >> random.u32(..32),
                (4, Some(word)) => *word = word.wrapping_add_signed(random.i32(-2..3)),
                (_, Some(word)) => *word = random.choice(borrowed.1).unwrap_or(0),
                (_, None) => instructions.swap(at, other),
            }
        }
        match build(&assemble(&instructions), &[]) {
            Err(bug @ Error::Internal { .. }) => panic!("round {round}: {bug}"),
            outcome => accepted += usize::from(outcome.is_ok()),
        }
    }
    assert!(accepted > rounds / 20 && accepted < rounds, "{accepted} were accepted");
}
