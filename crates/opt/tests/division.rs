//! Division by a constant or an invariant, once expanded, against the evaluator's own division.

use lanewright_ir::{Builder, Function, Op, Terminator, Type, Value, evaluate};
use lanewright_opt::{Level, PASSES, run_passes, tidy};

use crate::{module, verifying};

/// Numbers near zero, near each power of two, and a few with no pattern.
fn edge_values(ty: Type) -> Vec<u64> {
    let near_powers = (0..ty.bits()).step_by(ty.bits() as usize / 16 + 1).chain([ty.bits() - 1]);
    let near_powers = near_powers.flat_map(|shift| [(1 << shift) - 1, 1 << shift, (1 << shift) + 1]);
    let scattered = (1..8).map(|step: u64| step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let values = (0..15).chain([100, 641, 1000]).chain(near_powers).chain(scattered);
    values.flat_map(|value| [value, value.wrapping_neg()]).map(|value| value & ty.all_ones()).collect()
}

fn value_of(function: &Function, value: Value, arguments: &[u64]) -> u64 {
    let data = &function[value];
    if data.op == Op::Param {
        return arguments[function.params().iter().position(|&param| param == value).unwrap_or(0)];
    }
    let operands: Vec<_> = data.operands.iter().map(|&operand| value_of(function, operand, arguments)).collect();
    evaluate(data.op, data.ty, data.operands.first().map_or(data.ty, |&first| function[first].ty), &operands).unwrap()
}

/// The mask tells the optimizer the dividend's range.
fn check(op: Op, ty: Type, mask: u64, divisor: u64, dividends: &[u64]) {
    let mut function = Function::new("divide", &[ty], ty);
    let param = function.params()[0];
    let mut builder = Builder::new(&mut function, Function::ENTRY);
    let dividend = builder.binary_constant(Op::And, param, mask);
    let result = builder.binary_constant(op, dividend, divisor);
    builder.terminate(Terminator::Return(Some(result)));
    tidy(&mut function);
    let entry = &function[Function::ENTRY];
    let divides = |&value: &Value| matches!(function[value].op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem);
    assert!(divisor == 0 || !entry.instructions.iter().any(divides), "{op:?} {ty} by {divisor} stays");
    let last_multiple = mask - mask % divisor.max(1);
    for &x in dividends.iter().chain(&[last_multiple, last_multiple.saturating_sub(1)]) {
        let got = value_of(&function, entry.terminator.operand().unwrap(), &[x]);
        assert_eq!(Some(got), evaluate(op, ty, ty, &[x & mask, divisor]), "{op:?} {ty} {} by {divisor}", x & mask);
    }
}

#[test]
fn expansions_divide_exactly() {
    for op in [Op::SDiv, Op::UDiv, Op::SRem, Op::URem] {
        for ty in [Type::I8, Type::I32, Type::I64] {
            let values = if ty == Type::I8 { (0..256).collect() } else { edge_values(ty) };
            for mask in [0, 1, ty.bits() / 2 + 1].map(|shift| ty.all_ones() >> shift) {
                values.iter().for_each(|&divisor| check(op, ty, mask, divisor, &values));
            }
        }
    }
}

#[test]
fn reciprocals_of_invariants_divide_exactly() {
    let pass = PASSES.iter().find(|pass| pass.name == "reduce-division").unwrap();
    for op in [Op::SDiv, Op::UDiv, Op::SRem, Op::URem] {
        let mut module = module(&format!(
            "lir 1\nfunction @f(x: i32, d: i32): i32 {{\nentry:\njump head(x)\nhead(n: i32):\nq: i32 = {} n, d\n\
             branch false, head(q), out\nout:\nreturn q\n}}\n",
            op.info().name
        ));
        run_passes(&mut module, &[pass], None, &verifying(Level::O2)).unwrap();
        let function = module.functions.values().next().unwrap();
        let result = function.blocks.values().next_back().unwrap().terminator.operand().unwrap();
        assert_ne!(function[result].op, op);
        let values = edge_values(Type::I32);
        for operands in values.iter().flat_map(|&x| values.iter().map(move |&divisor| [x, divisor])) {
            assert_eq!(
                Some(value_of(function, result, &operands)),
                evaluate(op, Type::I32, Type::I32, &operands),
                "{op:?} {operands:?}"
            );
        }
    }
}
