//! What the library's own device functions are made of: groups, warps, shared memory and the target.

use lanewright_ir::{
    self as ir, AddressSpace, GlobalData, IntCondition, Linkage, Op, Query, Shuffle, SubGroupQuery, Value,
};

use super::{Lowered, Lowerer, Typed};
use crate::types::Leaf;
use crate::{Scalar, Type};

impl Lowerer {
    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[Typed], result: Type) -> Lowered<Typed> {
        if let Some(&query) = Query::ALL.iter().find(|query| query.name() == name) {
            return Ok(self.query(query, &result));
        }
        let sub_group = name.strip_prefix("sub_group_");
        if let Some(&query) = SubGroupQuery::ALL.iter().find(|query| Some(query.name()) == sub_group) {
            let number = self.emit(Op::SubGroup(query), ir::Type::I32, &[]);
            return Ok(Typed::usize(self.resize(number, ir::Type::I64, false)));
        }
        if let Some(&kind) = Shuffle::ALL.iter().find(|kind| Some(kind.name()) == name.strip_prefix("shuffle_")) {
            let lane = self.resize(arguments[1].first(), ir::Type::I32, false);
            return self.across_lanes(Op::Shuffle(kind), &arguments[0], &[lane]);
        }
        let value = match name {
            "barrier" => self.emit(Op::Barrier, ir::Type::Void, &[]),
            "sub_group_barrier" => self.emit(Op::SubGroupBarrier, ir::Type::Void, &[]),
            "target" => self.emit(Op::TargetKind, ir::Type::I32, &[]),
            "ballot" => self.emit(Op::Ballot, ir::Type::I64, &[arguments[0].first()]),
            "checks_bounds" => self.truth(self.checks_bounds),
            "assume_uniform" => return self.assume_uniform(&arguments[0]),
            "first_active" => return self.across_lanes(Op::FirstActive, &arguments[0], &[]),
            "reinterpret" => return Ok(Typed { ty: result, ..arguments[0].clone() }),
            "shared" => return Ok(self.shared(result)),
            "cast_slice" => return self.cast_slice(&arguments[0], result),
            _ => return Err(self.error(format!("there is no intrinsic `{name}`"))),
        };
        Ok(Typed::new(result.clone(), &[value][..result.leaf_count()]))
    }

    /// A broken promise could part an index from its check, so it is checked wherever bounds are.
    fn assume_uniform(&mut self, value: &Typed) -> Lowered<Typed> {
        if self.checks_bounds {
            let first = self.across_lanes(Op::FirstActive, value, &[])?;
            for (&own, &shared) in value.leaves.iter().zip(&first.leaves) {
                let [own, shared] = [own, shared].map(|leaf| {
                    let bits = self.as_integer(leaf);
                    if self.type_of(bits).bits() < 32 { self.resize(bits, ir::Type::I32, false) } else { bits }
                });
                let is_same = self.icmp(IntCondition::Eq, own, shared);
                self.check(is_same, "the value of `assume_uniform` differs between lanes");
            }
        }
        self.across_lanes(Op::AssumeUniform, value, &[])
    }

    /// Applies an operation between lanes to each leaf of a value.
    fn across_lanes(&mut self, op: Op, value: &Typed, others: &[Value]) -> Lowered<Typed> {
        let mut result = value.clone();
        for (part, (_, leaf)) in result.leaves.iter_mut().zip(value.ty.leaves()) {
            let Leaf::Scalar(scalar) = leaf else {
                return Err(
                    self.error(format!("lanes cannot share a `{}`, which has a reference or a large array", value.ty))
                );
            };
            let word = if scalar == Scalar::Bool { self.resize(*part, scalar.in_memory(), false) } else { *part };
            let word = self.emit(op, scalar.in_memory(), &[&[word], others].concat());
            *part = if scalar == Scalar::Bool { self.icmp_with(IntCondition::Ne, word, 0) } else { word };
        }
        Ok(result)
    }

    fn shared(&mut self, reference: Type) -> Typed {
        let ty = reference.target().unwrap_or(&reference).clone();
        let global = self.module.globals.push(GlobalData {
            name: format!("shared.{}", self.module.globals.len()),
            linkage: Linkage::Internal,
            space: AddressSpace::Local,
            layout: ir::Layout { size: ty.layout().size.max(1), ..ty.layout() },
            contents: Vec::new(),
            relocations: Vec::new(),
        });
        let pointer = self.emit(Op::GlobalAddress(global), ir::Type::Pointer(AddressSpace::Local), &[]);
        let place = self.place_at(ty, pointer);
        self.borrow(&place)
    }

    /// The result is a structure with one slice.
    fn cast_slice(&mut self, slice: &Typed, result: Type) -> Lowered<Typed> {
        let (from, to) = (self.deref(slice)?, crate::entry::pointee(&result.fields()[0].ty).clone());
        let (view, ty) = (self.as_view(&from), self.view_type(&to, from.pointer));
        let cast = self.emit(Op::ViewCast, ty, &[view]);
        let pointer = self.emit(Op::Extract(0), self.type_of(from.pointer), &[cast]);
        let length = self.emit(Op::Extract(1), ir::Type::I64, &[cast]);
        let align = to.layout().align;
        if align > from.ty.layout().align {
            let address = self.emit(Op::PointerToInt, ir::Type::I64, &[from.pointer]);
            let excess = self.binary_with(Op::And, address, i128::from(align) - 1);
            let (is_aligned, is_empty) =
                (self.icmp_with(IntCondition::Eq, excess, 0), self.icmp_with(IntCondition::Eq, length, 0));
            let is_sound = self.binary(Op::Or, is_aligned, is_empty);
            self.check(is_sound, "the slice is not aligned for its new elements");
        }
        Ok(Typed::new(result, &[pointer, length]))
    }
}
