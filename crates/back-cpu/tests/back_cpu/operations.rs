//! Every pure operation, in every type, against the evaluator: on varying values, and on uniform ones.

use lanewright_ir::*;

use crate::harness::{memory, overrides, run, vector_shapes};

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];
const WORDS: [Type; 2] = [Type::I32, Type::I64];

#[derive(Clone, Copy, Debug)]
struct Case {
    op: Op,
    from: Type,
    to: Type,
    arity: usize,
    /// The last operand is this constant.
    constant: Option<u64>,
}

fn same_type(names: &str, types: &[Type]) -> Vec<Case> {
    let case = |name: &str, ty: Type| {
        let op = Op::without_immediates(name).unwrap();
        let arity =
            if let TypeRule::Integer(count) | TypeRule::Float(count) = op.info().rule { count.into() } else { 2 };
        Case { op, from: ty, to: ty, arity, constant: None }
    };
    names.split_whitespace().flat_map(|name| types.iter().map(move |&ty| case(name, ty))).collect()
}

fn between(ops: impl IntoIterator<Item = Op>, from: &[Type], to: &[Type]) -> Vec<Case> {
    let pairs = || from.iter().flat_map(|&from| to.iter().map(move |&to| (from, to)));
    let arity = |op: Op| if op.info().rule == TypeRule::Compare { 2 } else { 1 };
    ops.into_iter()
        .flat_map(|op| pairs().map(move |(from, to)| Case { op, from, to, arity: arity(op), constant: None }))
        .collect()
}

fn edge_values(ty: Type) -> Vec<u64> {
    if ty.is_float() {
        let powers = [7, 24, 31, 32, 53, 63, 64].map(|exponent| 2f64.powi(exponent));
        let small = [0.0, 0.3, 0.5, 1.0, 1.5, 2.5, 1e-40, 1e-310, 1e30, 1e300, f64::INFINITY, f64::NAN];
        let numbers =
            small.into_iter().chain(powers).chain(powers.map(|power| power * (1.0 - 1e-7))).chain([4294967295.5]);
        // Around the largest and the least half, and just past a tie between two.
        let numbers = numbers.chain([65504.0, 65519.999999, 6e-8, 2.9802322388e-8, 1.00048828125001]);
        return numbers.flat_map(|number| [float_bits(ty, number), float_bits(ty, -number)]).collect();
    }
    let top = 1u64 << (ty.bits() - 1);
    let plain =
        [0, 1, 2, 3, 7, 8, 31, 32, 33, 63, 64, 100, top, top - 1, 0x0100_0001, 0x01ff_ffff, 0x8000_0081, 1 << 32];
    let rounding = [0x0020_0000_2000_0001, 0x8000_0080_0000_0001, 0x0010_0000_1000_0001, 0x9e37_79b9_7f4a_7c15];
    plain
        .into_iter()
        .chain(rounding)
        .flat_map(|bits| [bits, bits.wrapping_neg()])
        .map(|bits| bits & ty.all_ones())
        .collect()
}

/// Work-item `(x, y)` computes the case on the operands at index `x` or `y`, and stores to the 8 bytes at that index.
fn kernel(case: Case, axis: u8) -> Module {
    let mut function = Function::new("case", &[Type::Pointer(AddressSpace::Global); 4], Type::Void);
    let param = KernelParam {
        name: "buffer".into(),
        kind: ParamKind::Buffer { element_size: 8 },
        type_name: "ulong*".into(),
        element_name: None,
        is_const: false,
        is_volatile: false,
        is_restrict: false,
        is_specialized: false,
    };
    function.kernel = Some(Kernel { params: vec![param; 4], ..Kernel::default() });
    let buffers = function.params().to_vec();
    let mut builder = Builder::new(&mut function, Function::ENTRY);
    let id = builder.emit(Op::WorkItem(Query::GlobalId, axis), Type::I64, &[]);
    let offset = builder.binary_constant(Op::Shl, id, 3);
    let addresses: Vec<Value> = buffers.iter().map(|&buffer| builder.binary(Op::Offset, buffer, offset)).collect();
    let mut operands: Vec<Value> =
        addresses[..case.arity].iter().map(|&address| builder.load(case.from, address, Access::aligned(8))).collect();
    if let Some(bits) = case.constant {
        operands[case.arity - 1] = builder.constant(case.from, bits);
    }
    let mut result = builder.emit(case.op, case.to, &operands);
    if case.to == Type::Bool {
        result = builder.emit(Op::ZExt, Type::I64, &[result]);
    }
    builder.store(addresses[3], result, Access::aligned(8));
    builder.terminate(Terminator::Return(None));
    let mut module = Module::default();
    module.functions.push(function);
    module
}

fn is_nan(ty: Type, bits: u64) -> bool {
    ty.is_float() && float_value(ty, bits).is_nan()
}

fn check(case: Case) {
    let values = edge_values(case.from);
    let count = values.len().pow(if case.arity == 1 || case.constant.is_some() { 1 } else { 2 });
    let mut inputs = [1, values.len(), 7]
        .map(|period| (0..count).map(|index| values[index / period % values.len()]).collect::<Vec<_>>());
    case.constant.into_iter().for_each(|bits| inputs[case.arity - 1].fill(bits & case.from.all_ones()));
    for (axis, global) in [(0, [count as u64, 1, 1]), (1, [16, count as u64, 1])] {
        let (module, range) = (kernel(case, axis), NdRange { dimensions: 2, offset: [0; 3], global, local: [1; 3] });
        for (isa, lanes) in vector_shapes() {
            let mut results = vec![0u64; count];
            let arguments: Vec<Argument> =
                inputs.iter_mut().chain([&mut results]).map(|buffer| memory(buffer)).collect();
            let choices = (&LaunchFacts::of(&range, &arguments), isa, overrides(lanes, 1));
            run((&module, FunctionId::from_u32(0)), choices, &range, &arguments, &[]).unwrap();
            for (index, got) in results.into_iter().enumerate() {
                let operands: Vec<u64> = inputs[..case.arity].iter().map(|input| input[index]).collect();
                let expected = evaluate(case.op, case.to, case.from, &operands).unwrap();
                assert!(
                    got == expected || (is_nan(case.to, got) && is_nan(case.to, expected)),
                    "{case:?} of {operands:x?} along axis {axis}, {lanes} lanes of {isa:?}: got {got:x}, expected {expected:x}"
                );
            }
        }
    }
}

const INTEGER_BINARY: &str =
    "add sub mul smul_high umul_high sdiv udiv srem urem smin smax umin umax and or xor shl lshr ashr rotate_left";

#[test]
fn integer_arithmetic() {
    same_type(INTEGER_BINARY, &INTEGERS)
        .into_iter()
        .chain(same_type("abs leading_zeros count_ones", &INTEGERS))
        .for_each(check);
}

#[test]
fn integer_arithmetic_with_a_constant() {
    for case in same_type(INTEGER_BINARY, &INTEGERS) {
        [0, 7, 9, 32, u64::MAX, 0x8000_0000_8000_0005]
            .into_iter()
            .for_each(|bits| check(Case { constant: Some(bits), ..case }));
    }
}

#[test]
fn float_arithmetic() {
    same_type("fadd fsub fmul fdiv fma sqrt fneg fabs fmin fmax", &FLOATS).into_iter().for_each(check);
    FLOATS
        .into_iter()
        .flat_map(|ty| between(Rounding::ALL.iter().copied().map(Op::Round), &[ty], &[ty]))
        .for_each(check);
    for case in same_type("fmin fmax", &[Type::F32]) {
        [0.0, -0.0, 1.0, f32::NAN]
            .into_iter()
            .for_each(|number| check(Case { constant: Some(number.to_bits().into()), ..case }));
    }
}

#[test]
fn comparisons() {
    between(IntCondition::ALL.iter().copied().map(Op::ICmp), &INTEGERS, &[Type::Bool]).into_iter().for_each(check);
    between(FloatCondition::ALL.iter().copied().map(Op::FCmp), &FLOATS, &[Type::Bool]).into_iter().for_each(check);
}

#[test]
fn conversions() {
    let widens = |case: &Case| case.to.bits().cmp(&case.from.bits());
    between([Op::ZExt, Op::SExt], &INTEGERS, &INTEGERS).into_iter().filter(|case| widens(case).is_gt()).for_each(check);
    between([Op::Trunc], &INTEGERS, &INTEGERS).into_iter().filter(|case| widens(case).is_lt()).for_each(check);
    between([Op::FConvert], &FLOATS, &FLOATS).into_iter().filter(|case| widens(case).is_ne()).for_each(check);
    between([Op::SignedToFloat, Op::UnsignedToFloat], &WORDS, &FLOATS).into_iter().for_each(check);
    between([Op::FloatToSigned, Op::FloatToUnsigned], &FLOATS, &WORDS).into_iter().for_each(check);
    let bitcasts = [between([Op::Bitcast], &INTEGERS, &FLOATS), between([Op::Bitcast], &FLOATS, &INTEGERS)];
    bitcasts.into_iter().flatten().filter(|case| widens(case).is_eq()).for_each(check);
}
