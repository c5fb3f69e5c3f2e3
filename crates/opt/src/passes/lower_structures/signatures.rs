//! Splits the aggregate parameters of internal functions. A call has one result, so an aggregate result is written to a
//! variable of the caller's, whose address is a further parameter.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    Access, AddressSpace, Builder, Function, FunctionId, Linkage, Module, Op, Operands, SlotData, Terminator, Type,
    TypeTable, Value,
};

use super::Shape;
use crate::Error;
use crate::edit::{Substitution, rewrite_block};
use crate::pass::{Change, Context, ModuleContext};

const RESULT_POINTER: Type = Type::Pointer(AddressSpace::Private);

pub fn split(module: &mut Module, context: &ModuleContext) -> Result<Change, Error> {
    let mut is_split = SecondaryMap::<FunctionId, bool>::new();
    for (id, function) in module.functions.iter_mut() {
        let has_aggregate =
            function.result.is_aggregate() || function.params().iter().any(|&param| function[param].ty.is_aggregate());
        if has_aggregate && function.linkage == Linkage::Internal {
            split_params(function, &module.types)?;
            store_result(function, &module.types);
            is_split[id] = true;
        }
    }
    if is_split.is_empty() {
        return Ok(Change::Nothing);
    }
    context.on_each_function(module, |function, context| split_calls(function, context, &is_split))
}

fn split_params(function: &mut Function, types: &TypeTable) -> Result<(), Error> {
    let mut substitution = Substitution::default();
    let body = std::mem::take(&mut function[Function::ENTRY].instructions);
    for param in std::mem::take(&mut function[Function::ENTRY].params) {
        if !function[param].ty.is_aggregate() {
            function[Function::ENTRY].params.push(param);
            continue;
        }
        let shape = Shape::of(types, function[param].ty, function)?;
        let scalars = shape.scalars.iter().map(|field| function.add_param(Function::ENTRY, field.ty)).collect();
        substitution.replace(param, shape.put_together(&mut Builder::new(function, Function::ENTRY), scalars));
    }
    function[Function::ENTRY].instructions.extend(body);
    substitution.apply(function);
    Ok(())
}

fn store_result(function: &mut Function, types: &TypeTable) {
    if !function.result.is_aggregate() {
        return;
    }
    let access = Access::aligned(types.layout(std::mem::replace(&mut function.result, Type::Void)).align);
    let pointer = function.add_param(Function::ENTRY, RESULT_POINTER);
    for block in function.blocks.keys() {
        if let Terminator::Return(Some(result)) = function[block].terminator {
            let location = function[block].location;
            let mut builder = Builder { function, block, location };
            builder.store(pointer, result, access);
            builder.terminate(Terminator::Return(None));
        }
    }
}

fn split_calls(
    function: &mut Function,
    context: &Context,
    is_split: &SecondaryMap<FunctionId, bool>,
) -> Result<Change, Error> {
    let mut outcome = Ok(Change::Values);
    for &block in context.analyses.cfg(function).order() {
        rewrite_block(function, block, |builder, value| {
            if matches!(builder.function[value].op, Op::Call(callee) if is_split[callee]) {
                context.remarks.did(builder.location, "passes a call's aggregates as scalars");
                if let Err(error) = split_call(builder, &context.module.types, value) {
                    outcome = Err(error);
                }
            }
            true
        });
    }
    outcome
}

/// A call with an aggregate result becomes the load of that result.
fn split_call(builder: &mut Builder, types: &TypeTable, call: Value) -> Result<(), Error> {
    let data = builder.function[call].clone();
    let mut operands = Operands::new();
    for &operand in &data.operands {
        operands.extend(Shape::of(types, builder.ty(operand), builder.function)?.take_apart(builder, operand));
    }
    if data.ty.is_aggregate() {
        let layout = types.layout(data.ty);
        let slot = builder.function.slots.push(SlotData { name: "result".into(), layout });
        let pointer = builder.emit(Op::SlotAddress(slot), RESULT_POINTER, &[]);
        operands.push(pointer);
        builder.emit(data.op, Type::Void, &operands);
        builder.function[call].op = Op::Load(Access::aligned(layout.align));
        operands = Operands::from_slice(&[pointer]);
    }
    builder.function[call].operands = operands;
    Ok(())
}
