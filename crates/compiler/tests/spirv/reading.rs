//! What Clang's usual output does not show.

use lanewright_compiler::specialization_constants;
use spirv::Op::*;
use spirv::{BuiltIn, Decoration, StorageClass};

use crate::modules::*;

#[test]
fn a_specialization_constant_reaches_what_is_computed_from_it() {
    let declarations = [
        (Decorate, vec![20, Decoration::SpecId as u32, 7]),
        (SpecConstant, vec![WORD, 20, 3]),
        (SpecConstantOp, vec![WORD, 21, IMul as u32, 20, 20]),
        (TypeArray, vec![22, WORD, 21]),
        (TypePointer, vec![23, StorageClass::Function as u32, 22]),
    ];
    let body =
        [(Variable, vec![23, 30, StorageClass::Function as u32]), (SizeOf, vec![WORD, 31, 30]), (Store, vec![OUT, 31])];
    let bytes = assemble(&kernel(&declarations, &body));
    let constants = specialization_constants("k.spv", &bytes).unwrap();
    assert_eq!(Vec::from_iter(constants.iter().map(|constant| (constant.id, constant.size))), [(7, 4)]);
    assert_eq!(run(&build(&bytes, &[]).unwrap(), 1, [0]), [36]);
    assert_eq!(run(&build(&bytes, &[(7, 5)]).unwrap(), 1, [0]), [100]);
}

#[test]
fn an_odd_integer_wraps_and_has_its_sign_at_its_own_width() {
    for bits in [1, 3, 7, 17, 33, 63, 65, 100, 128] {
        let declarations = [(TypeInt, vec![20, bits, 0]), (TypeBool, vec![21]), (Constant, vec![WORD, 22, 1])];
        // -(1 << bits - 1) is itself, and negative. Shifted down, it is all ones.
        let body = [
            (Load, vec![WORD, 30, OUT]),
            (UConvert, vec![20, 31, 22]),
            (ShiftLeftLogical, vec![20, 32, 31, 30]),
            (SNegate, vec![20, 33, 32]),
            (ShiftRightArithmetic, vec![20, 34, 33, 30]),
            (SConvert, vec![WORD, 35, 34]),
            (IAdd, vec![20, 36, 33, 32]),
            (SLessThan, vec![21, 37, 33, 36]),
            (Select, vec![WORD, 38, 37, 35, 22]),
            (Store, vec![OUT, 38]),
        ];
        let program = build(&assemble(&kernel(&declarations, &body)), &[]).unwrap();
        assert_eq!(run(&program, 1, [bits - 1]), [u32::MAX], "{bits} bits");
    }
}

#[test]
fn a_size_past_the_third_dimension_is_one_as_in_opencl_c() {
    let declarations = [
        (Decorate, vec![23, Decoration::BuiltIn as u32, BuiltIn::GlobalSize as u32]),
        (TypeInt, vec![20, 64, 0]),
        (TypeVector, vec![21, 20, 3]),
        (TypePointer, vec![22, StorageClass::Input as u32, 21]),
        (Variable, vec![22, 23, StorageClass::Input as u32]),
        (Constant, vec![WORD, 24, 5]),
    ];
    for extraction in [(CompositeExtract, vec![20, 31, 30, 5]), (VectorExtractDynamic, vec![20, 31, 30, 24])] {
        let body = [(Load, vec![21, 30, 23]), extraction, (UConvert, vec![WORD, 32, 31]), (Store, vec![OUT, 32])];
        assert_eq!(run(&build(&assemble(&kernel(&declarations, &body)), &[]).unwrap(), 4, [0]), [1]);
    }
}

#[test]
fn lines_and_names_reach_the_ir_in_either_byte_order() {
    let declarations = [
        (String, [vec![20], string("a.cl")].concat()),
        (Name, [vec![OUT], string("total")].concat()),
        (Constant, vec![WORD, 21, 9]),
    ];
    let little = assemble(&kernel(&declarations, &[(Line, vec![20, 12, 34]), (Store, vec![OUT, 21])]));
    let big: Vec<u8> = little.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    for bytes in [little, big] {
        let text = build(&bytes, &[]).unwrap().module.to_string();
        assert!(
            ["file \"a.cl\"", "argument \"total\"", "i32 9 at 12:34"].iter().all(|part| text.contains(part)),
            "{text}"
        );
    }
}
