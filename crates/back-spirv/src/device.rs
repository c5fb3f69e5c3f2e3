//! What a work-item asks about its launch, and what the lanes of a sub-group do together.

use lanewright_ir::{self as ir, Number, Query, Shuffle, SubGroupQuery, Type, Value};
use spirv::{BuiltIn, Capability, Op, Scope};

use crate::Writer;
use crate::assembler::Id;

impl Writer<'_, '_> {
    pub(crate) fn query(&mut self, op: ir::Op) -> Id {
        let (query, axis) = match op {
            ir::Op::WorkItem(query, axis) => (query, axis),
            ir::Op::SubGroup(query) => return self.out().built_in(of_sub_group(query), Type::I32),
            _ => unreachable!("no query"),
        };
        let variable = match query {
            Query::GlobalId => BuiltIn::GlobalInvocationId,
            Query::LocalId => BuiltIn::LocalInvocationId,
            Query::GroupId => BuiltIn::WorkgroupId,
            Query::GlobalSize => BuiltIn::GlobalSize,
            Query::LocalSize => BuiltIn::WorkgroupSize,
            Query::EnqueuedLocalSize => BuiltIn::EnqueuedWorkgroupSize,
            Query::GroupCount => BuiltIn::NumWorkgroups,
            Query::GlobalOffset => BuiltIn::GlobalOffset,
            Query::Dimensions => {
                let count = self.out().built_in(BuiltIn::WorkDim, Type::I32);
                return self.emit(Type::I64, Op::UConvert, &[count]);
            }
        };
        let size = self.out().size_type();
        let all = self.out().built_in(variable, Type::Vector(size.number().unwrap_or(Number::I64), 3));
        let answer = self.emit(size, Op::CompositeExtract, &[all, axis.into()]);
        if size == Type::I64 { answer } else { self.emit(Type::I64, Op::UConvert, &[answer]) }
    }

    pub(crate) fn across_lanes(&mut self, value: Value) -> Id {
        let (op, capability) = match self.function[value].op {
            ir::Op::Shuffle(Shuffle::Absolute) => (Op::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle),
            ir::Op::Shuffle(Shuffle::Xor) => (Op::GroupNonUniformShuffleXor, Capability::GroupNonUniformShuffle),
            ir::Op::Shuffle(relative) => {
                // Fewer devices have the relative shuffles.
                let (operands, step) =
                    (self.operands(value), if relative == Shuffle::Up { Op::ISub } else { Op::IAdd });
                let own = self.query(ir::Op::SubGroup(SubGroupQuery::Lane));
                let source = self.emit(Type::I32, step, &[own, operands[1]]);
                let scope = self.active_lanes(Capability::GroupNonUniformShuffle);
                return self.emit_as(value, Op::GroupNonUniformShuffle, &[scope, operands[0], source]);
            }
            ir::Op::FirstActive => (Op::GroupNonUniformBroadcastFirst, Capability::GroupNonUniformBallot),
            _ => (Op::GroupNonUniformBallot, Capability::GroupNonUniformBallot),
        };
        let operands = [vec![self.active_lanes(capability)], self.operands(value)].concat();
        if op != Op::GroupNonUniformBallot {
            return self.emit_as(value, op, &operands);
        }
        let words = self.emit(Type::Vector(Number::I32, 4), op, &operands);
        let halves = self.emit(Type::Vector(Number::I64, 2), Op::Bitcast, &[words]);
        self.emit_as(value, Op::CompositeExtract, &[halves, 0])
    }

    /// The scope of an operation on the active lanes, which needs this capability.
    pub(crate) fn active_lanes(&mut self, capability: Capability) -> Id {
        let out = self.out();
        out.require(capability);
        out.require_version(3, "an operation on a sub-group's active lanes");
        out.word(Scope::Subgroup as u32)
    }
}

fn of_sub_group(query: SubGroupQuery) -> BuiltIn {
    match query {
        SubGroupQuery::Size => BuiltIn::SubgroupMaxSize,
        SubGroupQuery::Lane => BuiltIn::SubgroupLocalInvocationId,
        SubGroupQuery::Id => BuiltIn::SubgroupId,
        SubGroupQuery::Count => BuiltIn::NumSubgroups,
    }
}
