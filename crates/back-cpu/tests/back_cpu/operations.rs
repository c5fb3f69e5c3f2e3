//! Every pure operation, in every type, against the evaluator: on varying values, and on uniform ones.

use lanewright_ir::*;

use crate::harness::{memory, overrides, run, vector_shapes};
use crate::operation_cases::{self as cases, Case, kernel};

fn check(case: Case) {
    let mut inputs = case.inputs();
    let count = inputs[0].len();
    for (axis, global) in [(0, [count as u64, 1, 1]), (1, [16, count as u64, 1])] {
        let (module, range) = (kernel(case, axis), NdRange { dimensions: 2, offset: [0; 3], global, local: [1; 3] });
        for (isa, lanes) in vector_shapes() {
            let mut results = vec![0u64; count];
            let arguments: Vec<Argument> =
                inputs.iter_mut().chain([&mut results]).map(|buffer| memory(buffer)).collect();
            let choices = (&LaunchFacts::of(&range, &arguments), isa, overrides(lanes, 1));
            run((&module, FunctionId::from_u32(0)), choices, &range, &arguments, &[]).unwrap();
            case.verify(&inputs, &results, format_args!("along axis {axis}, {lanes} lanes of {isa:?}"));
        }
    }
}

#[test]
fn integer_arithmetic() {
    cases::integer_arithmetic().into_iter().for_each(check);
}

#[test]
fn integer_arithmetic_with_a_constant() {
    cases::integer_arithmetic_with_a_constant().into_iter().for_each(check);
}

#[test]
fn float_arithmetic() {
    cases::float_arithmetic().into_iter().for_each(check);
}

#[test]
fn comparisons() {
    cases::comparisons().into_iter().for_each(check);
}

#[test]
fn conversions() {
    cases::conversions().into_iter().for_each(check);
}
