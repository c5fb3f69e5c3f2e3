//! What a work-group or a sub-group does together. Each instruction is one of OpenCL C's functions.

use lanewright_front_clc::shared::{Overload, Parts, Scalar};
use spirv::{GroupOperation, Op};

use super::integers::resize;
use super::values::{ONLY, overload};
use super::{Body, Computation};
use crate::binary::Words;
use crate::fault::{Result, require, unsupported};

/// For a reduction or a scan: its operator, whether that is signed, and whether some lanes may stay out.
pub(super) fn combiner(op: Op) -> Option<(&'static str, bool, bool)> {
    use Op::*;
    let operator = match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => "add",
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => "mul",
        GroupFMin | GroupUMin | GroupSMin | GroupNonUniformFMin | GroupNonUniformUMin | GroupNonUniformSMin => "min",
        GroupFMax | GroupUMax | GroupSMax | GroupNonUniformFMax | GroupNonUniformUMax | GroupNonUniformSMax => "max",
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => "and",
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => "or",
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => "xor",
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => "logical_and",
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => "logical_or",
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => "logical_xor",
        _ => return None,
    };
    let is_signed = matches!(op, GroupSMin | GroupSMax | GroupNonUniformSMin | GroupNonUniformSMax);
    Some((operator, is_signed, (GroupNonUniformIAdd..=GroupNonUniformLogicalXor).contains(&op)))
}

impl Body<'_, '_> {
    pub(super) fn collective(&mut self, this: &Computation) -> Result<Parts> {
        let (operator, is_signed, is_partial) = combiner(this.op).expect("only these come here");
        let group = match (self.is_for_sub_group(this.operands.get(0)?)?, is_partial) {
            (false, false) => "work_group",
            (true, false) => "sub_group",
            (true, true) => "sub_group_non_uniform",
            (false, true) => return unsupported("a non-uniform operation of a work-group"),
        };
        let name = match this.operands.named(1, "group operation", GroupOperation::from_u32)? {
            GroupOperation::Reduce => format!("{group}_reduce_{operator}"),
            GroupOperation::InclusiveScan => format!("{group}_scan_inclusive_{operator}"),
            GroupOperation::ExclusiveScan => format!("{group}_scan_exclusive_{operator}"),
            GroupOperation::ClusteredReduce => format!("sub_group_clustered_reduce_{operator}"),
            other => return unsupported(format_args!("the group operation {other:?}")),
        };
        self.on_lanes(&name, is_signed, this.operands.from(2), 1, this)
    }

    /// Votes, ballots, broadcasts and shuffles.
    pub(super) fn exchange(&mut self, this: &Computation) -> Result<Parts> {
        let is_intel = (Op::SubgroupShuffleINTEL..=Op::SubgroupShuffleXorINTEL).contains(&this.op);
        let mut operands = this.operands.from(usize::from(!is_intel));
        if !is_intel && !self.is_for_sub_group(this.operands.get(0)?)? {
            return match this.op {
                Op::GroupAll => self.on_lanes("work_group_all", false, operands, 1, this),
                Op::GroupAny => self.on_lanes("work_group_any", false, operands, 1, this),
                Op::GroupBroadcast => self.broadcast_in_group(operands),
                _ => unsupported("a non-uniform operation of a work-group"),
            };
        }
        let name = match this.op {
            Op::GroupAll | Op::GroupNonUniformAll => "sub_group_all",
            Op::GroupAny | Op::GroupNonUniformAny => "sub_group_any",
            Op::GroupNonUniformElect => "sub_group_elect",
            Op::GroupNonUniformAllEqual => "sub_group_non_uniform_all_equal",
            Op::GroupNonUniformBroadcastFirst => "sub_group_broadcast_first",
            Op::GroupNonUniformBallot => "sub_group_ballot",
            Op::GroupNonUniformInverseBallot => "sub_group_inverse_ballot",
            Op::GroupNonUniformBallotBitExtract => "sub_group_ballot_bit_extract",
            Op::GroupNonUniformBallotFindLSB => "sub_group_ballot_find_lsb",
            Op::GroupNonUniformBallotFindMSB => "sub_group_ballot_find_msb",
            Op::GroupNonUniformBallotBitCount => {
                operands = operands.from(1);
                match this.operands.named(1, "group operation", GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => "sub_group_ballot_inclusive_scan",
                    GroupOperation::ExclusiveScan => "sub_group_ballot_exclusive_scan",
                    _ => "sub_group_ballot_bit_count",
                }
            }
            Op::GroupNonUniformShuffleXor | Op::SubgroupShuffleXorINTEL => "sub_group_shuffle_xor",
            Op::GroupNonUniformShuffleUp => "sub_group_shuffle_up",
            Op::GroupNonUniformShuffleDown => "sub_group_shuffle_down",
            Op::GroupNonUniformRotateKHR if operands.0.len() > 2 => "sub_group_clustered_rotate",
            Op::GroupNonUniformRotateKHR => "sub_group_rotate",
            Op::SubgroupShuffleDownINTEL => {
                return self.on_lanes("intel_sub_group_shuffle_down", false, operands, 2, this);
            }
            Op::SubgroupShuffleUpINTEL => return self.on_lanes("intel_sub_group_shuffle_up", false, operands, 2, this),
            _ => "sub_group_shuffle",
        };
        self.on_lanes(name, false, operands, 1, this)
    }

    /// The first operands are `values`, and the others numbers of lanes.
    fn on_lanes(
        &mut self,
        name: &str,
        is_signed: bool,
        operands: Words,
        values: usize,
        this: &Computation,
    ) -> Result<Parts> {
        let (mut args, mut picked) = (Parts::new(), ONLY);
        for (index, &id) in operands.0.iter().enumerate() {
            if index < values {
                let value = self.operand(id)?;
                picked = overload(&value.ty, is_signed)?;
                args.push(self.whole(&value)?);
            } else {
                args.push(self.integer_as(id, Scalar::UInt)?);
            }
        }
        let results = self.builtin(name, picked, &args)?;
        self.adapted(results, &this.ty)
    }

    /// The source's local id is a number or a vector.
    fn broadcast_in_group(&mut self, operands: Words) -> Result<Parts> {
        let (value, source) = (self.operand(operands.get(0)?)?, self.operand(operands.get(1)?)?);
        let (mut args, bits) = (Parts::from_slice(&[self.whole(&value)?]), source.ty.integer_bits()?);
        require(bits <= 64, "a local id is too wide")?;
        self.emit(|e| args.extend(source.parts.iter().map(|&id| resize(e, id, bits, false, Scalar::ULong.ir()))));
        let results = self.builtin("work_group_broadcast", overload(&value.ty, false)?, &args)?;
        self.adapted(results, &value.ty)
    }

    pub(super) fn copy_by_group(&mut self, this: &Computation) -> Result<Parts> {
        if self.is_for_sub_group(this.operands.get(0)?)? {
            return unsupported("an asynchronous copy by a sub-group");
        }
        let ((target, element), (source, _)) =
            (self.pointer(this.operands.get(1)?)?, self.pointer(this.operands.get(2)?)?);
        let count = self.integer_as(this.operands.get(3)?, Scalar::ULong)?;
        let stride = self.integer_as(this.operands.get(4)?, Scalar::ULong)?;
        let event = self.function.constant(Scalar::ULong.ir(), 0);
        let picked = Overload::of(element.scalar(false)?, element.width());
        self.builtin("async_work_group_strided_copy", picked, &[target, source, count, stride, event])
    }

    pub(super) fn block_read(&mut self, this: &Computation) -> Result<Parts> {
        let args = self.wholes(this.operands)?;
        self.builtin(&block_function("read", overload(&this.ty, false)?), ONLY, &args)
    }

    pub(super) fn block_write(&mut self, operands: Words) -> Result<()> {
        let (args, data) = (self.wholes(operands)?, self.operand(operands.get(operands.0.len().max(1) - 1)?)?);
        self.builtin(&block_function("write", overload(&data.ty, false)?), ONLY, &args).map(drop)
    }
}

fn block_function(verb: &str, data: Overload) -> String {
    let element = ["uc", "us", "ui", "ul"][data.element.bytes().ilog2() as usize];
    let width = if data.width > 1 { data.width.to_string() } else { String::new() };
    format!("intel_sub_group_block_{verb}_{element}{width}")
}
