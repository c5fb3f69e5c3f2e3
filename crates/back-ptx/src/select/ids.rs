//! A work-item's place in its launch.

use lanewright_ir::{Query, SubGroupQuery};

use super::Selector;
use super::integer::Sign;
use crate::code::{Class, Operand};
use crate::{Extra, entry};

impl Selector<'_, '_> {
    pub(super) fn work_item(&mut self, query: Query, axis: u8) -> Operand {
        let launch = self.unit.options.launch;
        let is_one_grid = launch.is_none_or(|launch| launch.zero_offset && launch.enqueued.is_none());
        let word = match query {
            Query::Dimensions => return self.extra(Extra::Dimensions),
            Query::LocalId => self.special("tid", axis),
            Query::LocalSize => self.local_size(axis),
            Query::EnqueuedLocalSize => self.enqueued_size(axis),
            _ if !is_one_grid => return self.within_several_grids(query, axis),
            Query::GlobalOffset => 0.into(),
            Query::GroupId => self.special("ctaid", axis),
            Query::GroupCount => self.special("nctaid", axis),
            Query::GlobalId | Query::GlobalSize => {
                let (groups, within) = match query {
                    Query::GlobalId => (self.special("ctaid", axis), self.special("tid", axis)),
                    _ => (self.special("nctaid", axis), 0.into()),
                };
                let size = self.local_size(axis);
                // A grid has fewer than 2^16 groups along its other axes.
                if axis == 0 && !launch.is_some_and(|launch| launch.small_range) {
                    let within = self.widen(within, Sign::Unsigned);
                    return self.compute(Class::Long, "mad.wide.u32", [groups, size, within]);
                }
                self.compute(Class::Word, "mad.lo.u32", [groups, size, within])
            }
        };
        self.widen(word, Sign::Unsigned)
    }

    fn within_several_grids(&mut self, query: Query, axis: u8) -> Operand {
        match query {
            Query::GlobalOffset => self.extra(Extra::GlobalOffset(axis)),
            Query::GlobalSize => self.extra(Extra::GlobalSize(axis)),
            Query::GroupCount => self.extra(Extra::GroupCount(axis)),
            Query::GroupId => {
                let own = self.special("ctaid", axis);
                let terms = [self.widen(own, Sign::Unsigned), self.extra(Extra::FirstGroup(axis))];
                self.compute(Class::Long, "add.s64", terms)
            }
            _ => {
                let parts =
                    [Query::GroupId, Query::EnqueuedLocalSize, Query::LocalId].map(|part| self.work_item(part, axis));
                let terms = [self.compute(Class::Long, "mad.lo.u64", parts), self.extra(Extra::GlobalOffset(axis))];
                self.compute(Class::Long, "add.s64", terms)
            }
        }
    }

    pub(super) fn sub_group(&mut self, query: SubGroupQuery) -> Operand {
        let size = i64::from(self.warp.size);
        let to_sub_groups =
            |this: &mut Self, items| this.compute(Class::Word, "shr.u32", [items, i64::from(size.ilog2()).into()]);
        match query {
            SubGroupQuery::Size => size.into(),
            SubGroupQuery::Lane => {
                let in_warp = self.compute(Class::Word, "mov.u32", [Operand::name("%laneid")]);
                self.compute(Class::Word, "and.b32", [in_warp, (size - 1).into()])
            }
            SubGroupQuery::Id => {
                let mut linear = self.special("tid", 2);
                for axis in [1, 0] {
                    let terms = [linear, self.local_size(axis), self.special("tid", axis)];
                    linear = self.compute(Class::Word, "mad.lo.u32", terms);
                }
                to_sub_groups(self, linear)
            }
            SubGroupQuery::Count => {
                let [x, y, z] = [0, 1, 2].map(|axis| self.local_size(axis));
                let area = self.compute(Class::Word, "mul.lo.u32", [x, y]);
                let rounded_up = self.compute(Class::Word, "mad.lo.u32", [area, z, (size - 1).into()]);
                to_sub_groups(self, rounded_up)
            }
        }
    }

    fn local_size(&mut self, axis: u8) -> Operand {
        match entry::group_size(self.unit, self.function) {
            Some(size) => i64::from(size[usize::from(axis)]).into(),
            None => self.special("ntid", axis),
        }
    }

    fn enqueued_size(&mut self, axis: u8) -> Operand {
        match self.unit.options.launch.and_then(|launch| launch.enqueued) {
            Some(size) => i64::from(size[usize::from(axis)]).into(),
            None => self.local_size(axis),
        }
    }

    fn special(&mut self, name: &str, axis: u8) -> Operand {
        self.compute(Class::Word, "mov.u32", [Operand::name(format!("%{name}.{}", ["x", "y", "z"][usize::from(axis)]))])
    }
}
