//! `merge-accesses`: joins a block's scalar loads, or stores, at neighbouring addresses into one access to a vector.
//!
//! ```text
//!     x: f32 = load p                      v: f32x2 = load p
//!     q = offset p, 4            =>        x = extract 0 v
//!     n: i32 = load q                      t = extract 1 v
//!                                          n = bitcast t
//! ```
//!
//! Loads join at the first of them and stores at the last, and none passes an access that may overlap it. The vector
//! covers just the bytes of its parts. Private memory is left alone, since a back end lays it out by the element.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{AddressSpace, Builder, Function, Op, Operands, Type, Value};
use smallvec::SmallVec;

use crate::analysis::{Alias, Reach, instructions};
use crate::edit::{Substitution, reinterpret, rewrite_block};
use crate::pass::{Change, Context};
use crate::{Error, Remarker};

/// How many accesses are searched for the neighbours of one.
const WINDOW: usize = 64;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    // One kind moves at a time. Together, a load and a store could each stay on the right side of where the other was,
    // and still change places.
    let loads = merge(function, context, Kind::Load);
    context.analyses.invalidate(loads);
    Ok(loads.max(merge(function, context, Kind::Store)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Load,
    Store,
}

/// Accesses in the order of their addresses.
type Run = SmallVec<[Value; 4]>;

#[derive(Clone, Default)]
enum Fate {
    #[default]
    Stays,
    /// The run's vector access takes this one's place.
    Leads(Run),
    Follows,
}

fn merge(function: &mut Function, context: &Context, kind: Kind) -> Change {
    let cfg = context.analyses.cfg(function);
    if instructions(function, cfg.order()).filter(|&value| element(function, value, kind).is_some()).nth(1).is_none() {
        return Change::Nothing;
    }
    let alias = context.alias(function);
    let mut merger = Merger {
        alias,
        remarks: context.remarks,
        kind,
        keeps_lines_apart: context.is_checked,
        fates: SecondaryMap::new(),
        substitution: Substitution::default(),
    };
    let mut accesses = Vec::new();
    for &block in cfg.order() {
        accesses.clear();
        accesses.extend(function[block].instructions.iter().filter(|&&value| !function[value].op.is_pure()));
        if kind == Kind::Store {
            accesses.reverse();
        }
        for start in 0..accesses.len() {
            merger.plan(function, &accesses[start..accesses.len().min(start + WINDOW)]);
        }
    }
    if merger.fates.is_empty() {
        return Change::Nothing;
    }
    for &block in cfg.order() {
        rewrite_block(function, block, |builder, value| merger.rewrite(builder, value));
    }
    merger.substitution.apply(function);
    Change::Values
}

/// The type that an access of this kind moves, if it could be part of a vector.
fn element(function: &Function, value: Value, kind: Kind) -> Option<Type> {
    let data = &function[value];
    let ty = match (data.op, kind) {
        (Op::Load(access), Kind::Load) if !access.volatile => data.ty,
        (Op::Store(access), Kind::Store) if !access.volatile => function[data.operands[1]].ty,
        _ => return None,
    };
    (ty.number().is_some() && function[data.operands[0]].ty != Type::Pointer(AddressSpace::Private)).then_some(ty)
}

/// The lengths of the vectors to make of elements of this size, longest first.
fn lengths(bytes: u32) -> &'static [usize] {
    match bytes {
        1 => &[16, 8, 4, 3, 2],
        2 => &[8, 4, 2],
        4 => &[4, 3, 2],
        _ => &[2],
    }
}

struct Merger<'a> {
    alias: &'a Alias,
    remarks: Remarker<'a>,
    kind: Kind,
    keeps_lines_apart: bool,
    fates: SecondaryMap<Value, Fate>,
    substitution: Substitution,
}

impl Merger<'_> {
    /// Makes runs of the first access and its neighbours. Each access in `window` would move toward the first.
    fn plan(&mut self, function: &Function, window: &[Value]) {
        let is_free =
            |value: Value| matches!(self.fates[value], Fate::Stays) && element(function, value, self.kind).is_some();
        if !is_free(window[0]) {
            return;
        }
        let first = *self.alias.place(window[0]);
        let mut members = SmallVec::<[(i64, usize); 16]>::new();
        for (index, &value) in window.iter().enumerate().filter(|&(_, &value)| is_free(value)) {
            let place = self.alias.place(value);
            let is_in_the_way = |&other: &Value| {
                let reads = if self.kind == Kind::Store { self.alias.reads(function, other) } else { Reach::Nothing };
                reads.may_touch(place) || self.alias.writes(function, other).may_change(place)
            };
            let is_neighbour = (place.base, place.space, place.size) == (first.base, first.space, first.size)
                && (!self.keeps_lines_apart || function[value].location.line == function[window[0]].location.line);
            if is_neighbour && window[..index].iter().any(is_in_the_way) {
                self.remarks
                    .declined(function[value].location, "an access between this and its neighbour may overlap it");
            } else if is_neighbour {
                members.push((place.offset, index));
            }
        }
        members.sort_unstable();
        members.dedup_by_key(|&mut (offset, _)| offset);
        for mut stretch in members.chunk_by(|a, b| b.0.wrapping_sub(a.0) == first.size.into()) {
            while let Some((run, rest)) =
                lengths(first.size).iter().find_map(|&length| stretch.split_at_checked(length))
            {
                run.iter().for_each(|&(_, index)| self.fates[window[index]] = Fate::Follows);
                let leader = run.iter().fold(usize::MAX, |least, &(_, index)| least.min(index));
                self.fates[window[leader]] = Fate::Leads(run.iter().map(|&(_, index)| window[index]).collect());
                stretch = rest;
            }
        }
    }

    /// Whether the instruction stays.
    fn rewrite(&mut self, builder: &mut Builder, leader: Value) -> bool {
        let Fate::Leads(run) = &self.fates[leader] else { return matches!(self.fates[leader], Fate::Stays) };
        let Some(number) = element(builder.function, run[0], self.kind).and_then(Type::number) else { return true };
        let (op, vector) = (builder.function[run[0]].op, Type::Vector(number, run.len() as u8));
        self.remarks.did(builder.location, format_args!("joined {} accesses into one of `{vector}`", run.len()));
        // Only the leader's own address is sure to be computed by now.
        let distance = self.alias.place(run[0]).offset.wrapping_sub(self.alias.place(leader).offset);
        let pointer = builder.offset_by(builder.function[leader].operands[0], distance as u64);
        if self.kind == Kind::Load {
            let whole = builder.emit(op, vector, &[pointer]);
            for (&load, index) in run.iter().zip(0..) {
                let part = builder.emit(Op::Extract(index), number.into(), &[whole]);
                self.substitution.replace(load, reinterpret(builder, part, builder.ty(load)));
            }
        } else {
            let parts: Operands = run
                .iter()
                .map(|&store| reinterpret(builder, builder.function[store].operands[1], number.into()))
                .collect();
            let whole = builder.emit(Op::Aggregate, vector, &parts);
            builder.emit(op, Type::Void, &[pointer, whole]);
        }
        false
    }
}
