//! Translates one function. `control` walks the blocks, and this file hands each instruction to its family.

mod atomics;
mod composites;
mod control;
mod conversions;
mod extended;
mod floats;
mod groups;
mod images;
mod integers;
mod memory;
mod values;
mod wide;
mod work_item;

use std::rc::Rc;

use lanewright_front_clc::shared::{Emitter, Parts};
use lanewright_ir::{self as ir, Builder, Function, FunctionId, Location};
use rustc_hash::FxHashMap;
use spirv::Op;

use crate::binary::{Id, Instruction, Words};
use crate::fault::{Result, malformed, unsupported};
use crate::types::Type;
use crate::unit::Unit;
use values::Operand;

struct Body<'b, 'a> {
    unit: &'b mut Unit<'a>,
    function: Function,
    block: ir::Block,
    location: Location,
    values: FxHashMap<Id, Operand>,
}

/// An instruction that has a result.
struct Computation<'w> {
    op: Op,
    id: Id,
    ty: Rc<Type>,
    /// Those after the result's id.
    operands: Words<'w>,
}

/// Gives the declared function `handle` the body of the module's function `id`.
pub fn translate(unit: &mut Unit, id: Id, handle: FunctionId) -> Result<Function> {
    let (routine, declaration) = (unit.routines[&id].clone(), unit.module.functions[handle].clone());
    let mut body = Body::new(unit, declaration);
    body.routine(&routine)?;
    Ok(body.function)
}

/// Runs one instruction whose operands are constants, in a function of its own, where it folds.
pub fn evaluate(unit: &mut Unit, instruction: &Instruction) -> Result<(Function, Parts)> {
    let mut body = Body::new(unit, Function::new("", &[], ir::Type::Void));
    body.computation(instruction)?;
    let result = body.operand(instruction.operands.get(1)?)?;
    Ok((body.function, result.parts))
}

impl<'b, 'a> Body<'b, 'a> {
    fn new(unit: &'b mut Unit<'a>, function: Function) -> Self {
        Body { unit, function, block: Function::ENTRY, location: Location::UNKNOWN, values: FxHashMap::default() }
    }

    /// Appends to the current block. `work` may leave another block current.
    fn emit<T>(&mut self, work: impl FnOnce(&mut Emitter) -> T) -> T {
        let Unit { module, provided, options, .. } = &mut *self.unit;
        let builder = Builder { function: &mut self.function, block: self.block, location: self.location };
        let mut emitter = Emitter { builder, module, provided, math: options.math };
        let result = work(&mut emitter);
        self.block = emitter.block;
        result
    }

    /// Anything but a label, a phi or a terminator.
    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        let (op, operands) = (instruction.op, instruction.operands);
        match op {
            Op::Line => self.locate(operands),
            Op::NoLine => {
                self.location = Location::UNKNOWN;
                Ok(())
            }
            Op::Nop | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => Ok(()),
            Op::Store => self.store(operands),
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(op, operands),
            Op::AtomicStore | Op::AtomicFlagClear => self.atomic_store(op, operands),
            Op::ControlBarrier => self.control_barrier(operands),
            Op::MemoryBarrier => self.memory_barrier(operands),
            Op::GroupWaitEvents => self.wait_for_copies(operands),
            Op::ImageWrite => self.image_write(operands),
            Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => self.block_write(operands),
            _ => self.computation(instruction),
        }
    }

    fn computation(&mut self, instruction: &Instruction) -> Result<()> {
        let (op, operands) = (instruction.op, instruction.operands);
        let Some(family) = Self::family(op) else { return unsupported(format_args!("the instruction Op{op:?}")) };
        let (ty, id) = (self.unit.ty(operands.get(0)?)?, operands.get(1)?);
        let computation = Computation { op, id, ty, operands: operands.from(2) };
        let parts = family(self, &computation)?;
        self.define(id, computation.ty, parts)
    }

    fn family(op: Op) -> Option<fn(&mut Self, &Computation) -> Result<Parts>> {
        use Op::*;
        let within = |first: Op, last: Op| (first..=last).contains(&op);
        Some(match op {
            Undef => |body, this| body.undefined(&this.ty),
            CopyObject | CopyLogical | ExpectKHR => |body, this| Ok(body.operand(this.operands.get(0)?)?.parts),
            FunctionCall => Self::call,
            ExtInst => Self::extended,
            Variable => Self::variable,
            Load => Self::load,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => Self::access_chain,
            PtrEqual | PtrNotEqual | PtrDiff => Self::compare_pointers,
            SizeOf => Self::size_of,
            GenericPtrMemSemantics => Self::semantics_of_pointer,
            CompositeConstruct | SampledImage => Self::construct,
            CompositeExtract => Self::extract,
            CompositeInsert => Self::insert,
            VectorExtractDynamic | VectorInsertDynamic => Self::dynamic_component,
            VectorShuffle => Self::shuffle,
            Select => Self::select,
            Any | All | LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => Self::logic,
            SNegate | Not | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod => Self::integer_arithmetic,
            BitwiseOr | BitwiseXor | BitwiseAnd | BitCount => Self::integer_arithmetic,
            ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => Self::integer_arithmetic,
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => Self::double_width,
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract | BitReverse => Self::bit_field,
            _ if within(SDot, SUDotAccSat) => Self::dot_of_bytes,
            _ if within(IEqual, SLessThanEqual) => Self::compare_integers,
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | VectorTimesScalar | Dot => Self::float_arithmetic,
            _ if within(IsNan, SignBitSet) => Self::classify,
            _ if within(LessOrGreater, Unordered) => Self::compare_floats,
            _ if within(FOrdEqual, FUnordGreaterThanEqual) => Self::compare_floats,
            _ if within(ConvertFToU, FConvert) => Self::convert,
            SatConvertSToU | SatConvertUToS => Self::convert,
            ConvertPtrToU | ConvertUToPtr | PtrCastToGeneric | GenericCastToPtr => Self::convert_pointer,
            GenericCastToPtrExplicit => Self::convert_pointer,
            Bitcast => Self::bitcast,
            AtomicLoad | AtomicFlagTestAndSet => Self::atomic,
            _ if within(AtomicExchange, AtomicXor) => Self::atomic,
            Image => |body, this| Ok(body.operand(this.operands.get(0)?)?.parts.into_iter().take(1).collect()),
            ImageSampleExplicitLod | ImageRead => Self::image_read,
            ImageQueryFormat | ImageQueryOrder | ImageQuerySize | ImageQuerySizeLod => Self::image_query,
            GroupAsyncCopy => Self::copy_by_group,
            SubgroupBlockReadINTEL | SubgroupImageBlockReadINTEL => Self::block_read,
            _ if groups::combiner(op).is_some() => Self::collective,
            GroupAll | GroupAny | GroupBroadcast | GroupNonUniformRotateKHR => Self::exchange,
            _ if within(GroupNonUniformElect, GroupNonUniformShuffleDown) => Self::exchange,
            _ if within(SubgroupShuffleINTEL, SubgroupShuffleXorINTEL) => Self::exchange,
            _ => return None,
        })
    }

    /// `OpLine`
    fn locate(&mut self, operands: Words) -> Result<()> {
        let Unit { files, annotations, module, .. } = &mut *self.unit;
        let name = operands.get(0)?;
        let Some(text) = annotations.strings.get(&name) else { return malformed("a file's name is not a string") };
        let file = *files.entry(name).or_insert_with(|| module.files.push(text.to_string()));
        self.location = match (operands.get(1)?, operands.get(2)?) {
            (0, _) => Location::UNKNOWN,
            (line, column) => Location { file, line, column: column.max(1) },
        };
        Ok(())
    }
}
