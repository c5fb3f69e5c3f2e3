//! The address space that each generic pointer is really in, followed through offsets, selects, block parameters and
//! the fields of aggregates.

use lanewright_ir::{AddressSpace, Cfg, Function, Groups, Op, Type, TypeTable, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{arguments, instructions};

pub const GENERIC: Type = Type::Pointer(AddressSpace::Generic);

/// A value, and the fields that lead to a pointer inside it, outermost last.
type Holder = (Value, SmallVec<[u32; 2]>);

/// A pointer that may be in several spaces, or in an unknown one, is `Generic` here.
pub struct Spaces(FxHashMap<Holder, AddressSpace>);

impl Spaces {
    /// `given` may know the space of a pointer, or of all those in an aggregate, that is otherwise unknown.
    pub fn new(
        function: &Function,
        types: &TypeTable,
        cfg: &Cfg,
        given: impl Fn(Value) -> Option<AddressSpace>,
    ) -> Spaces {
        let arguments = arguments(function, cfg);
        let params = cfg.order().iter().flat_map(|&block| function[block].params.iter().copied());
        let pointers = params.chain(instructions(function, cfg.order())).filter(|&value| function[value].ty == GENERIC);
        let mut unexplored: Vec<Holder> = pointers.map(|value| (value, smallvec![])).collect();
        let mut dependents: FxHashMap<Holder, Vec<Holder>> =
            unexplored.iter().map(|holder| (holder.clone(), Vec::new())).collect();
        let mut pending = Vec::new();
        while let Some(holder) = unexplored.pop() {
            let ty =
                holder.1.iter().rev().try_fold(function[holder.0].ty, |ty, &index| Some(types.field(ty, index)?.ty));
            let declared = ty.and_then(Type::address_space).filter(|&space| space != AddressSpace::Generic);
            let Some(sources) = sources(function, &arguments, &holder).filter(|_| declared.is_none()) else {
                pending.push((holder.clone(), declared.or_else(|| given(holder.0)).unwrap_or(AddressSpace::Generic)));
                continue;
            };
            for source in sources {
                let known = dependents.entry(source).or_insert_with_key(|source| {
                    unexplored.push(source.clone());
                    Vec::new()
                });
                known.push(holder.clone());
            }
        }
        let mut spaces = FxHashMap::default();
        while let Some((holder, space)) = pending.pop() {
            let joined =
                if spaces.get(&holder).is_none_or(|&known| known == space) { space } else { AddressSpace::Generic };
            if spaces.insert(holder.clone(), joined) != Some(joined) {
                pending.extend(dependents[&holder].iter().map(|dependent| (dependent.clone(), joined)));
            }
        }
        Spaces(spaces)
    }

    /// The one space that a generic pointer can be in.
    pub fn of(&self, pointer: Value) -> Option<AddressSpace> {
        self.0.get(&(pointer, smallvec![])).copied().filter(|&space| space != AddressSpace::Generic)
    }
}

/// The pointers that this one is a copy of, or an offset from. `None` if that is unknown.
fn sources(function: &Function, arguments: &Groups<Value, Value>, (value, path): &Holder) -> Option<Vec<Holder>> {
    let data = &function[*value];
    let same = |values: &[Value]| values.iter().map(|&value| (value, path.clone())).collect();
    let inside = |field: u32| vec![(data.operands[0], path.iter().copied().chain([field]).collect())];
    let field_is = |operand: usize| vec![(data.operands[operand], path[..path.len() - 1].into())];
    Some(match (data.op, path.last()) {
        (Op::Undef, _) => Vec::new(),
        (Op::Param, _) if !function.params().contains(value) => same(arguments.get(*value)),
        (Op::Select, _) => same(&data.operands[1..]),
        (Op::Extract(field), _) => inside(field),
        (Op::ViewElement, _) => inside(0),
        (Op::Aggregate, Some(&field)) => field_is(field as usize),
        (Op::Insert(field), Some(&wanted)) if field == wanted => field_is(1),
        (Op::Insert(_) | Op::Offset | Op::CastSpace | Op::AssumeUniform | Op::FirstActive, _)
        | (Op::SubView | Op::ViewCast | Op::ViewCastSpace | Op::ViewHead(_) | Op::ViewTail(_), _) => {
            same(&data.operands[..1])
        }
        _ => return None,
    })
}
