//! Replaces the address arithmetic in a loop by one running distance for each stride.
//!
//! ```text
//! loop(k):                                  loop(k, distance):
//!     load a + (row + k) * 4         =>         load (a + distance) + (row + first_k) * 4
//!     k += 1                                    k += 1; distance += 4
//! ```
//!
//! All but the distance is then invariant, a vector of offsets included. The access must run on every trip: each of
//! its offsets is then valid, so neither the first nor the step between two of them has wrapped.

use lanewright_ir::{Cfg, Function, Op, Type, Value};
use lanewright_opt::analysis::{Dominators, Loops, defining_blocks, instructions};
use lanewright_opt::{Induction, Progression};

use crate::vectorize::prepare::{Input, is_narrow_address};

/// Each access must have an address of its own.
pub fn reduce(function: &mut Function, inputs: &[Input]) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(function, &cfg);
    let loops = Loops::new(function, &cfg, &dominators);
    let homes = defining_blocks(function, &cfg);
    for id in loops.iter() {
        let Some(mut induction) = Induction::new(function, (&cfg, &loops), &homes, id) else { continue };
        let mut blocks = loops.blocks(id).to_vec();
        blocks.retain(|&block| loops.innermost(block) == Some(id) && dominators.dominates(block, induction.latch()));
        let function = &*induction.function;
        let addresses: Vec<Value> =
            instructions(function, &blocks).filter(|&value| is_narrow_address(function, value)).collect();
        addresses.into_iter().for_each(|address| reduce_address(&mut induction, inputs, address));
        induction.finish();
    }
}

fn reduce_address(induction: &mut Induction, inputs: &[Input], address: Value) {
    const MOST_DEPTH: u32 = 4;
    let (ty, base, offset) = (
        induction.function[address].ty,
        induction.function[address].operands[0],
        induction.function[address].operands[1],
    );
    let Some(Progression { first, step: Some(step) }) = induction.progression(offset) else { return };
    if is_same_for_all(induction.function, inputs, step, MOST_DEPTH) {
        let (zero, step) = (induction.function.constant(Type::I64, 0), induction.emit(Op::SExt, Type::I64, &[step]));
        let distance = induction.counter(zero, step);
        let moved = induction.emit(Op::Offset, ty, &[base, distance]);
        induction.function[address].operands = [moved, first][..].into();
    }
}

/// Whether a value is made of arguments and constants alone.
fn is_same_for_all(function: &Function, inputs: &[Input], value: Value, depth: u32) -> bool {
    let operands = || function[value].operands.iter();
    match function[value].op {
        Op::Const(_) => true,
        Op::Param => function
            .params()
            .iter()
            .zip(inputs)
            .any(|(&param, input)| param == value && matches!(input, Input::Word { .. })),
        op => {
            op.is_pure()
                && depth > 0
                && operands().all(|&operand| is_same_for_all(function, inputs, operand, depth - 1))
        }
    }
}
