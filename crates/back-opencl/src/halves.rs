//! Every device can load and store a `half`, but computing with one is an extension. A module that does not compute
//! with them keeps them as integers, and converts them with `vload_half` and `vstore_half`.

use lanewright_ir::{
    Access, AddressSpace, Builder, Cfg, Function, FunctionId, Layout, Linkage, Module, Number, Op, SlotData, Type,
    TypeRule, Value, ValueData,
};
use lanewright_opt::{Substitution, rewrite_block};
use rustc_hash::FxHashMap;

use crate::instructions;
use crate::native::{LOAD_HALF, STORE_HALF};

const PRIVATE: Type = Type::Pointer(AddressSpace::Private);

pub fn keep_as_bits(module: &mut Module) {
    let has_halves = |function: &Function| function.values.values().any(|data| is_half(data.ty));
    if !module.functions.values().any(has_halves) || module.functions.values().any(computes_with_halves) {
        return;
    }
    let mut declared = FxHashMap::default();
    for id in module.functions.keys() {
        let mut function = module.functions[id].clone();
        let mut native = |name, params: &[Type], result| {
            *declared.entry((name, params[0])).or_insert_with(|| declare(module, name, params, result))
        };
        let mut substitution = Substitution::default();
        for &block in Cfg::new(&function).order() {
            rewrite_block(&mut function, block, |builder, value| {
                let replacement = convert(builder, value, &mut native);
                replacement.inspect(|&new| substitution.replace(value, new)).is_none()
            });
        }
        substitution.apply(&mut function);
        function.retype(|ty| match ty {
            Type::F16 => Type::I16,
            Type::Vector(Number::F16, width) => Type::Vector(Number::I16, width),
            other => other,
        });
        module.functions[id] = function;
    }
}

fn is_half(ty: Type) -> bool {
    matches!(ty, Type::F16 | Type::Vector(Number::F16, _))
}

fn computes_with_halves(function: &Function) -> bool {
    let touches = |data: &ValueData| is_half(data.ty) || data.operands.iter().any(|&value| is_half(function[value].ty));
    let only_moves = |op: Op| op.info().rule == TypeRule::Special || matches!(op, Op::Bitcast | Op::FConvert);
    let is_seen_outside = function.kernel.is_some() || !function.is_defined();
    let mut signature = function.params().iter().map(|&param| function[param].ty).chain([function.result]);
    (is_seen_outside && signature.any(is_half))
        || instructions(function).into_iter().any(|value| touches(&function[value]) && !only_moves(function[value].op))
}

fn declare(module: &mut Module, name: &str, params: &[Type], result: Type) -> FunctionId {
    let mut declaration = Function::new(name, params, result);
    declaration.linkage = Linkage::Builtin;
    module.functions.push(declaration)
}

fn convert(
    builder: &mut Builder,
    value: Value,
    native: &mut impl FnMut(&'static str, &[Type], Type) -> FunctionId,
) -> Option<Value> {
    let ValueData { op, ty: to, .. } = builder.function[value];
    let operand = *builder.function[value].operands.first()?;
    let from = Some(builder.ty(operand)).filter(|&from| from == Type::F16 || to == Type::F16)?;
    if op != Op::FConvert {
        return (op == Op::Bitcast).then_some(operand);
    }
    let slot = builder.function.slots.push(SlotData { name: "bits".to_owned(), layout: Layout { size: 2, align: 2 } });
    let (address, access) = (builder.emit(Op::SlotAddress(slot), PRIVATE, &[]), Access::aligned(2));
    if to == Type::F16 {
        builder.emit(Op::Call(native(STORE_HALF, &[from, PRIVATE], Type::Void)), Type::Void, &[operand, address]);
        return Some(builder.load(Type::F16, address, access));
    }
    builder.store(address, operand, access);
    let float = builder.emit(Op::Call(native(LOAD_HALF, &[PRIVATE], Type::F32)), Type::F32, &[address]);
    Some(if to == Type::F32 { float } else { builder.emit(Op::FConvert, to, &[float]) })
}
