//! Turns each branch to a failure into an `Assert` within its block.
//!
//! ```text
//!     branch ok, rest, broken
//! broken:                            =>      assert #0, ok
//!     fail "index out of bounds"
//! ```
//!
//! A work-item that fails ends the launch, so the others need not go on: the tile stops as soon as any lane's check
//! fails. Then a check parts no lanes, and a loop that has one is as even as it was without.

use cranelift_entity::EntityRef;
use lanewright_ir::{Builder, Cfg, Function, Global, KernelFailure, Module, Op, Terminator, Type};

/// Gives the failures. An `Assert` has the index of its own in place of a variable.
pub fn gather(module: &Module, function: &mut Function) -> Vec<KernelFailure> {
    let mut failures = Vec::new();
    for &block in Cfg::new(function).order() {
        let Terminator::Branch(condition, edges) = &function[block].terminator else { continue };
        let failure = |side: usize| {
            let target = &function[edges[side].target];
            let Terminator::Fail(message) = &target.terminator else { return None };
            let failure = KernelFailure { message: message.to_string(), location: module.describe(target.location) };
            target.instructions.is_empty().then_some((side, failure))
        };
        let Some((side, failure)) = failure(1).or_else(|| failure(0)) else { continue };
        let (mut condition, onward, location) = (*condition, edges[1 - side].clone(), function[block].location);
        let mut builder = Builder { location, ..Builder::new(function, block) };
        if side == 0 {
            condition = builder.binary_constant(Op::Xor, condition, 1);
        }
        builder.emit(Op::Assert(Global::new(failures.len())), Type::Void, &[condition]);
        builder.terminate(Terminator::Jump(onward));
        failures.push(failure);
    }
    if !failures.is_empty() {
        lanewright_opt::tidy(function);
    }
    failures
}
