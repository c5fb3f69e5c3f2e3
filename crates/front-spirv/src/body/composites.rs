//! Putting values together and taking them apart, which only rearranges their scalars.

use std::ops::Range;

use lanewright_front_clc::shared::{Parts, Scalar};
use lanewright_ir::{self as ir, IntCondition, Value};
use spirv::Op;

use super::values::{Operand, one};
use super::{Body, Computation};
use crate::binary::Words;
use crate::fault::{Result, malformed, require};
use crate::types::Type;

/// In place of a shuffle's index, for a component that nothing uses.
const ANY_COMPONENT: u32 = u32::MAX;

impl Body<'_, '_> {
    pub(super) fn construct(&mut self, this: &Computation) -> Result<Parts> {
        let mut parts = Parts::new();
        for &member in this.operands.0 {
            parts.extend(self.operand(member)?.parts);
            require(parts.len() <= this.ty.leaves()?.len(), "a composite is given too many members")?;
        }
        Ok(parts)
    }

    pub(super) fn extract(&mut self, this: &Computation) -> Result<Parts> {
        let whole = self.operand(this.operands.get(0)?)?;
        if let Some(beyond) = self.past_the_axes(&whole).filter(|_| this.operands.get(1).is_ok_and(|axis| axis > 2)) {
            return Ok(one(beyond));
        }
        Ok(whole.parts[span(&whole.ty, this.operands.from(1), &this.ty)?].into())
    }

    pub(super) fn insert(&mut self, this: &Computation) -> Result<Parts> {
        let member = self.operand(this.operands.get(0)?)?;
        let mut parts = self.operand_like(this.operands.get(1)?, &this.ty)?;
        parts[span(&this.ty, this.operands.from(2), &member.ty)?].copy_from_slice(&member.parts);
        Ok(parts)
    }

    /// An index that is out of range finds the first component, and replaces none.
    pub(super) fn dynamic_component(&mut self, this: &Computation) -> Result<Parts> {
        let vector = self.operand(this.operands.get(0)?)?;
        require(vector.ty.width() > 1, "a vector is needed")?;
        let inserts = this.op == Op::VectorInsertDynamic;
        let index = self.integer_as(this.operands.get(1 + usize::from(inserts))?, Scalar::UInt)?;
        let new = inserts.then(|| self.operand_like(this.operands.get(1)?, vector.ty.component())).transpose()?;
        let beyond = self.past_the_axes(&vector).filter(|_| !inserts);
        Ok(self.emit(|e| {
            let mut parts = vector.parts.clone();
            parts[0] = beyond.unwrap_or(parts[0]);
            for (place, &component) in vector.parts.iter().enumerate() {
                let number = e.constant(ir::Type::I32, place as u64);
                let is_picked = e.compare(ir::Op::ICmp(IntCondition::Eq), index, number);
                match &new {
                    Some(new) => parts[place] = e.select(is_picked, new[0], component),
                    None => parts[0] = e.select(is_picked, component, parts[0]),
                }
            }
            if inserts { parts } else { one(parts[0]) }
        }))
    }

    /// For a vector of ids or sizes, what OpenCL C gives for a fourth dimension. Clang passes any dimension on as an index.
    fn past_the_axes(&mut self, vector: &Operand) -> Option<Value> {
        let first = &self.function[*vector.parts.first().filter(|_| vector.ty.width() == 3)?];
        let asked = if first.op == ir::Op::Trunc { &self.function[first.operands[0]] } else { first };
        let (ir::Op::WorkItem(query, 0), ty) = (asked.op, first.ty) else { return None };
        Some(self.function.constant(ty, query.is_size().into()))
    }

    pub(super) fn shuffle(&mut self, this: &Computation) -> Result<Parts> {
        let mut sources = self.operand(this.operands.get(0)?)?.parts;
        sources.extend(self.operand(this.operands.get(1)?)?.parts);
        let unused = self.undefined(this.ty.component())?;
        let pick =
            |&index: &u32| match if index == ANY_COMPONENT { unused.first() } else { sources.get(index as usize) } {
                Some(&component) => Ok(component),
                None => malformed("a shuffle's index is out of range"),
            };
        this.operands.from(2).0.iter().map(pick).collect()
    }

    pub(super) fn logic(&mut self, this: &Computation) -> Result<Parts> {
        let first = self.operand(this.operands.get(0)?)?;
        require(first.ty.is_bool(), "a truth value is needed")?;
        let second = this.operands.get(1).ok().map(|id| self.operand_like(id, &first.ty)).transpose()?;
        let (op, negates) = match this.op {
            Op::LogicalOr | Op::Any => (ir::Op::Or, false),
            Op::LogicalAnd | Op::All => (ir::Op::And, false),
            other => (ir::Op::Xor, other != Op::LogicalNotEqual),
        };
        self.emit(|e| {
            let parts: Parts = match (this.op, second) {
                (Op::Any | Op::All, _) => {
                    first.parts.into_iter().reduce(|a, b| e.op(op, &[a, b])).into_iter().collect()
                }
                (Op::LogicalNot, _) => first.parts,
                (_, Some(second)) => first.parts.into_iter().zip(second).map(|(a, b)| e.op(op, &[a, b])).collect(),
                (_, None) => return malformed("an operand is missing"),
            };
            Ok(if negates { parts.into_iter().map(|part| e.binary_constant(op, part, 1)).collect() } else { parts })
        })
    }
}

/// Where the scalars of a member, which must be of the type `wanted`, lie among those of the whole.
fn span(whole: &Type, indices: Words, wanted: &Type) -> Result<Range<usize>> {
    let (offset, member) = whole.nested_member(indices)?;
    require(member.is_like(wanted), "a member has another type")?;
    let first = whole.leaves()?.partition_point(|leaf| leaf.offset < offset);
    Ok(first..first + wanted.leaves()?.len())
}
