//! Finds the source's vectors that can stay in the order in which they lie in memory.
//!
//! `out[id] = in[id] * s` on `float4` would transpose four vectors into components, and then back. But an operation
//! that treats all components alike does not care which lane holds which. So its four results, a *pack*, may as well be
//! the four vectors of the whole span in turn. A pack is transposed only if something else needs one of its members.

mod growth;
mod spans;

use lanewright_ir::Value;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Region;

const MOST_MEMBERS: usize = 16;

type Members = SmallVec<[Value; MOST_MEMBERS]>;

#[derive(Default)]
pub struct Packs {
    all: Vec<Pack>,
    /// For each value that a pack stands in for, that pack.
    owners: FxHashMap<Value, usize>,
}

pub struct Pack {
    pub members: Members,
    pub kind: PackKind,
    /// The instruction or parameter in whose place all of it is done.
    pub site: Value,
    /// A member is used outside packs.
    pub escapes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PackKind {
    /// With the access that has the lowest address.
    Load(Value),
    Store(Value),
    Arithmetic,
    Params,
}

impl Packs {
    pub fn find(region: &Region) -> Packs {
        let blocks = region.order.steps.iter().map(|step| &region.function[step.block]);
        let spans: Vec<_> = blocks.map(|block| spans::find(region, &block.instructions)).collect();
        let mut packs = Packs::default();
        if spans.iter().any(|spans| !spans.is_empty()) {
            for (pack, values) in growth::grow(region, &spans) {
                packs.owners.extend(values.into_iter().map(|value| (value, packs.all.len())));
                packs.all.push(pack);
            }
        }
        packs
    }

    pub fn of(&self, value: Value) -> Option<&Pack> {
        self.owners.get(&value).map(|&index| &self.all[index])
    }
}
