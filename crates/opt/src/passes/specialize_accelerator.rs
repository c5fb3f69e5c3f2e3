//! `specialize-accelerator`: answers what a kernel asks about its target, and leaves only what the target has.
//!
//! ```text
//!     kind = target_kind                   wide = pointer_to_int p
//!     low: i8 = pointer_to_int p   =>      low = trunc wide
//!     assert @text, kind == 1              branch 1 == 1, rest, broken
//! ```
//!
//! On NVIDIA's GPUs a sub-group is a warp, unless the kernel requires a size. A warp size that the target does not know
//! stays a question. Casts between pointers and integers go through the integer of a pointer's width. A disabled print
//! or assertion goes. An enabled one is expanded by the target after the walk, since that splits its block.

use std::mem;

use lanewright_ir::{
    Access, AtomicKind, Block, Builder, Function, IntCondition, Kernel, MemoryOrder, Module, Op, Ordering, Scope,
    SubGroupQuery, TargetKind, Terminator, Type, Value, ValueData,
};

use crate::analysis::instructions;
use crate::edit::{Substitution, reinterpret, rewrite_block};
use crate::pass::{Change, Context};
use crate::{Error, Expansion, Target};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    if let Some(kernel) = function.kernel.as_mut().filter(|_| context.target.kind == TargetKind::Ptx) {
        kernel.required_sub_group_size = kernel.required_sub_group_size.or(context.target.warp_size);
    }
    refuse_estimates(function, context)?;
    let mut substitution = Substitution::default();
    let (mut queue, mut change) = (Vec::new(), Change::Nothing);
    for &block in context.analyses.cfg(function).order() {
        if !function[block].instructions.iter().any(|&value| depends_on_target(function[value].op)) {
            continue;
        }
        rewrite_block(function, block, |builder, value| {
            let op = builder.function[value].op;
            let message = match (expansion(context.target, op), specialize(builder, context, value)) {
                (Some(Some(_)), _) => {
                    queue.push(block);
                    return true;
                }
                (Some(None), _) => "removed",
                (None, Some(replacement)) => {
                    substitution.replace(value, replacement);
                    "specialized"
                }
                (None, None) => return true,
            };
            context.remarks.did(builder.location, format_args!("{message} `{}`", op.info().name));
            change = Change::Values;
            false
        });
    }
    substitution.apply(function);
    queue.dedup();
    queue.iter().for_each(|&block| expand(function, context, block));
    Ok(if queue.is_empty() { change } else { Change::ControlFlow })
}

fn refuse_estimates(function: &Function, context: &Context) -> Result<(), Error> {
    let mut all = instructions(function, context.analyses.cfg(function).order());
    if context.target.kind != TargetKind::Ptx && all.any(|value| matches!(function[value].op, Op::Estimate(_))) {
        return Err(Error::Input(format!(
            "`{}` was built for NVIDIA's GPUs, and uses estimates that only they have",
            function.name
        )));
    }
    Ok(())
}

fn depends_on_target(op: Op) -> bool {
    matches!(op, Op::TargetKind | Op::WarpSize | Op::SubGroup(SubGroupQuery::Size))
        || matches!(op, Op::PointerToInt | Op::IntToPointer | Op::Print | Op::Assert(_))
}

/// For a print or an assertion, the target's expansion of it if it is enabled.
fn expansion(target: &Target, op: Op) -> Option<Option<Expansion>> {
    match op {
        Op::Print => Some(target.print),
        Op::Assert(_) => Some(target.assert),
        _ => None,
    }
}

fn specialize(builder: &mut Builder, context: &Context, value: Value) -> Option<Value> {
    let (target, ValueData { op, ty, .. }) = (context.target, builder.function[value].clone());
    let operand = builder.function[value].operands.first().copied();
    let word = Type::integer(target.pointer_bits)?;
    match (op, operand) {
        (Op::TargetKind, _) => Some(builder.constant(ty, target.kind as u64)),
        (Op::WarpSize, _) => {
            let on_cpu = builder.function.kernel.as_ref().filter(|_| target.kind == TargetKind::Cpu);
            let size = target.warp_size.or(on_cpu.map(Kernel::sub_group_size));
            if size.is_none() {
                context.remarks.declined(builder.location, "the warp size is not known before the launch");
            }
            Some(builder.constant(ty, size?.into()))
        }
        (Op::SubGroup(SubGroupQuery::Size), _) if target.kind == TargetKind::Ptx => {
            let size = builder.function.kernel.as_ref()?.sub_group_size();
            Some(builder.constant(ty, size.into()))
        }
        (Op::PointerToInt, Some(pointer)) if ty != word => {
            let address = builder.emit(op, word, &[pointer]);
            Some(builder.resize(address, ty, Op::ZExt))
        }
        (Op::IntToPointer, Some(integer)) if builder.ty(integer) != word => {
            let address = builder.resize(integer, word, Op::ZExt);
            Some(builder.emit(op, ty, &[address]))
        }
        _ => None,
    }
}

/// Lists a block anew, in as many blocks as its expansions make of it.
fn expand(function: &mut Function, context: &Context, block: Block) {
    let (instructions, terminator) =
        (mem::take(&mut function[block].instructions), mem::take(&mut function[block].terminator));
    let location = function[block].location;
    let mut builder = Builder::new(function, block);
    for value in instructions {
        let data = builder.function[value].clone();
        builder.location = data.location;
        if let Some(Some(expansion)) = expansion(context.target, data.op) {
            expansion(&mut builder, context.module, &data);
            context.remarks.did(data.location, format_args!("expanded `{}`", data.op.info().name));
        } else {
            builder.function[builder.block].instructions.push(value);
        }
    }
    builder.location = location;
    builder.terminate(terminator);
}

/// Expands an assertion for any target that can fail a launch.
pub fn branch_to_failure(builder: &mut Builder, module: &Module, assertion: &ValueData) {
    let Op::Assert(message) = assertion.op else { return };
    let [rest, broken] = [(); 2].map(|()| builder.function.add_block());
    builder.branch(assertion.operands[0], rest, broken);
    builder.function[broken].cold = true;
    builder.block = broken;
    builder.terminate(Terminator::Fail(module.globals[message].text().into()));
    builder.block = rest;
}

/// Expands a print for any target that has 64-bit atomics.
pub fn append_to_log(builder: &mut Builder, _: &Module, print: &ValueData) {
    let (log, values, access) = (print.operands[0], &print.operands[1..], Access::aligned(8));
    let [count, length] = [values.len(), 8 + 8 * values.len()].map(|number| builder.constant(Type::I64, number as u64));
    let reserve = Op::Atomic(AtomicKind::Add, Ordering { order: MemoryOrder::Relaxed, scope: Scope::Device });
    let start = builder.emit(reserve, Type::I64, &[log, length]);
    let (end, at_room) = (builder.binary(Op::Add, start, length), builder.offset_by(log, 8));
    let room = builder.load(Type::I64, at_room, access);
    let fits = builder.icmp(IntCondition::UnsignedLe, end, room);
    let [write, rest] = [(); 2].map(|()| builder.function.add_block());
    builder.branch(fits, write, rest);

    builder.block = write;
    let record = builder.binary(Op::Offset, log, start);
    for (&value, index) in [count].iter().chain(values).zip(2..) {
        let integer = reinterpret(builder, value, Type::integer(builder.ty(value).bits()).unwrap_or(Type::Bool));
        let (bits, address) = (builder.resize(integer, Type::I64, Op::ZExt), builder.offset_by(record, 8 * index));
        builder.store(address, bits, access);
    }
    builder.jump(rest, &[]);
    builder.block = rest;
}
