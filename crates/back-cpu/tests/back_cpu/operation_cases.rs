//! Every pure operation in every type, on edge values, for a back end to be held to the evaluator.

use lanewright_ir::*;

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];
const WORDS: [Type; 2] = [Type::I32, Type::I64];

#[derive(Clone, Copy, Debug)]
pub struct Case {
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
pub fn kernel(case: Case, axis: u8) -> Module {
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

impl Case {
    /// Three columns, of which the operation takes the first few.
    pub fn inputs(self) -> [Vec<u64>; 3] {
        let values = edge_values(self.from);
        let count = values.len().pow(if self.arity == 1 || self.constant.is_some() { 1 } else { 2 });
        let mut inputs = [1, values.len(), 7]
            .map(|period| (0..count).map(|index| values[index / period % values.len()]).collect::<Vec<_>>());
        self.constant.into_iter().for_each(|bits| inputs[self.arity - 1].fill(bits & self.from.all_ones()));
        inputs
    }

    pub fn verify(self, inputs: &[Vec<u64>; 3], results: &[u64], how: std::fmt::Arguments) {
        for (index, &got) in results.iter().enumerate() {
            let operands: Vec<u64> = inputs[..self.arity].iter().map(|input| input[index]).collect();
            let expected = evaluate(self.op, self.to, self.from, &operands).unwrap();
            assert!(
                got == expected || (is_nan(self.to, got) && is_nan(self.to, expected)),
                "{self:?} of {operands:x?}, {how}: got {got:x}, expected {expected:x}"
            );
        }
    }

    fn with_constants(self, constants: impl IntoIterator<Item = u64>) -> impl Iterator<Item = Case> {
        constants.into_iter().map(move |bits| Case { constant: Some(bits), ..self })
    }
}

const INTEGER_BINARY: &str =
    "add sub mul smul_high umul_high sdiv udiv srem urem smin smax umin umax and or xor shl lshr ashr rotate_left";

pub fn integer_arithmetic() -> Vec<Case> {
    [same_type(INTEGER_BINARY, &INTEGERS), same_type("abs leading_zeros count_ones", &INTEGERS)].concat()
}

pub fn integer_arithmetic_with_a_constant() -> Vec<Case> {
    let constants = [0, 7, 9, 32, u64::MAX, 0x8000_0000_8000_0005];
    same_type(INTEGER_BINARY, &INTEGERS).into_iter().flat_map(|case| case.with_constants(constants)).collect()
}

pub fn float_arithmetic() -> Vec<Case> {
    let mut cases = same_type("fadd fsub fmul fdiv fma sqrt fneg fabs fmin fmax", &FLOATS);
    cases.extend(FLOATS.into_iter().flat_map(|ty| between(Rounding::ALL.iter().copied().map(Op::Round), &[ty], &[ty])));
    let constants = [0.0, -0.0, 1.0, f32::NAN].map(|number| number.to_bits().into());
    cases.extend(same_type("fmin fmax", &[Type::F32]).into_iter().flat_map(|case| case.with_constants(constants)));
    cases
}

pub fn comparisons() -> Vec<Case> {
    let of_integers = between(IntCondition::ALL.iter().copied().map(Op::ICmp), &INTEGERS, &[Type::Bool]);
    [of_integers, between(FloatCondition::ALL.iter().copied().map(Op::FCmp), &FLOATS, &[Type::Bool])].concat()
}

pub fn conversions() -> Vec<Case> {
    let keeping = |mut cases: Vec<Case>, test: fn(std::cmp::Ordering) -> bool| {
        cases.retain(|case| test(case.to.bits().cmp(&case.from.bits())));
        cases
    };
    [
        keeping(between([Op::ZExt, Op::SExt], &INTEGERS, &INTEGERS), |widens| widens.is_gt()),
        keeping(between([Op::Trunc], &INTEGERS, &INTEGERS), |widens| widens.is_lt()),
        keeping(between([Op::FConvert], &FLOATS, &FLOATS), |widens| widens.is_ne()),
        between([Op::SignedToFloat, Op::UnsignedToFloat], &WORDS, &FLOATS),
        between([Op::FloatToSigned, Op::FloatToUnsigned], &FLOATS, &WORDS),
        keeping(between([Op::Bitcast], &INTEGERS, &FLOATS), |widens| widens.is_eq()),
        keeping(between([Op::Bitcast], &FLOATS, &INTEGERS), |widens| widens.is_eq()),
    ]
    .concat()
}
