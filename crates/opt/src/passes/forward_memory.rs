//! `forward-memory`: reuses a value that was stored or loaded before, and drops a store that changes nothing or that
//! the same block overwrites unread.
//!
//! ```text
//!     store p, x
//!     y = load p                 =>        z = add x, 1
//!     z = add y, 1                         store p, z
//!     store p, z
//! ```
//!
//! What is known passes from a block to those that it dominates, less what the blocks between them may write.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Cfg, Function, Groups, Op, Value};

use crate::analysis::{Alias, Place, Reach, instructions};
use crate::edit::{Substitution, reinterpret, rewrite_block};
use crate::pass::{Change, Context};
use crate::{Error, Remarker};

/// How many places are remembered at once.
const MAX_PLACES: usize = 48;
/// How many blocks and writes are looked at between a block and its dominator.
const MAX_BETWEEN: usize = 64;

/// Places, each with the value that it holds, or with the store that put it there.
type Places = Vec<(Place, Value)>;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let (cfg, dominators) = (context.analyses.cfg(function), context.analyses.dominators(function));
    let (alias, remarks) = (context.alias(function), context.remarks);
    let mut writes = Vec::new();
    for block in cfg.order() {
        let reaches = instructions(function, std::slice::from_ref(block)).map(|value| alias.writes(function, value));
        writes.extend(reaches.filter(|&reach| reach != Reach::Nothing).map(|reach| (*block, reach)));
    }
    let writes = Groups::new(function.blocks.len(), || writes.iter().copied());

    let (contents, unread, doubted, overwritten, substitution) = Default::default();
    let mut forwarder =
        Forwarder { alias, remarks, contents, unread, doubted, overwritten, substitution, changed: false };
    let mut at_end = SecondaryMap::<Block, Places>::with_capacity(function.blocks.len());
    for &block in cfg.order() {
        if let Some(parent) = dominators.parent(block) {
            forwarder.contents.clone_from(&at_end[parent]);
            forget_between(&mut forwarder.contents, cfg, &writes, parent, block);
        }
        forwarder.block(function, block);
        if !dominators.children(block).is_empty() {
            at_end[block] = std::mem::take(&mut forwarder.contents);
        }
    }
    forwarder.substitution.apply(function);
    Ok(Change::Values.when(forwarder.changed))
}

/// Forgets what may be written on a path from the end of `parent` to the start of `block`.
fn forget_between(contents: &mut Places, cfg: &Cfg, writes: &Groups<Block, Reach>, parent: Block, block: Block) {
    let mut between: Vec<Block> = Vec::new();
    let mut work = 0;
    let mut next = Some(block);
    for index in 0.. {
        let Some(current) = next.filter(|_| !contents.is_empty()) else { return };
        for &from in cfg.predecessors(current) {
            if from == parent || between.contains(&from) {
                continue;
            }
            work += 1 + writes.get(from).len();
            if work > MAX_BETWEEN {
                return contents.retain(|(place, _)| place.is_read_only);
            }
            contents.retain(|(place, _)| !writes.get(from).iter().any(|write| write.may_change(place)));
            between.push(from);
        }
        next = between.get(index).copied();
    }
}

struct Forwarder<'a> {
    alias: &'a Alias,
    remarks: Remarker<'a>,
    contents: Places,
    /// This block's stores that nothing may have read yet.
    unread: Places,
    /// What this block knew until a write that may have changed it.
    doubted: Places,
    overwritten: SecondaryMap<Value, bool>,
    substitution: Substitution,
    changed: bool,
}

impl Forwarder<'_> {
    fn block(&mut self, function: &mut Function, block: Block) {
        self.unread.clear();
        self.doubted.clear();
        rewrite_block(function, block, |builder, value| {
            let stays = builder.function[value].op.is_pure() || self.access(builder, value);
            self.changed |= !stays;
            stays
        });
        function[block].instructions.retain(|&value| !self.overwritten[value]);
    }

    /// Whether the instruction stays.
    fn access(&mut self, builder: &mut Builder, value: Value) -> bool {
        let data = &builder.function[value];
        let is_plain = matches!(data.op, Op::Load(_) | Op::Store(_)) && !data.op.is_volatile();
        let place = is_plain.then(|| *self.alias.place(value));
        let stored = data.operands.get(1).filter(|_| is_plain).map(|&stored| self.substitution.resolve(stored));
        let known = place.and_then(|place| {
            self.contents.iter().rfind(|(other, _)| other.size == place.size && other.covers(&place))
        });
        match (known.map(|&(_, known)| known), stored) {
            (Some(known), Some(stored)) if known == stored => {
                self.remarks.did(data.location, "dropped a store of the value that is there already");
                return false;
            }
            (Some(known), None)
                if builder.ty(known) == data.ty
                    || (builder.ty(known).number().is_some() && data.ty.number().is_some()) =>
            {
                self.remarks.did(data.location, "reused a value in place of a load");
                self.substitution.replace(value, reinterpret(builder, known, data.ty));
                return false;
            }
            (None, None) if place.is_some_and(|place| self.doubted.iter().any(|(other, _)| *other == place)) => {
                self.remarks.declined(data.location, "a write since the last access may have changed this");
            }
            _ => {}
        }

        let (reads, writes) = (self.alias.reads(builder.function, value), self.alias.writes(builder.function, value));
        self.unread.retain(|(place, _)| !reads.may_touch(place));
        if writes != Reach::Nothing {
            for (lost, _) in self.contents.extract_if(.., |(place, _)| writes.may_change(place)) {
                if self.remarks.is_on() {
                    remember(&mut self.doubted, lost, value);
                }
            }
        }
        let Some(place) = place else { return true };
        remember(&mut self.contents, place, stored.unwrap_or(value));
        if stored.is_some() {
            for (_, store) in self.unread.extract_if(.., |(earlier, _)| place.covers(earlier)) {
                self.remarks.did(builder.function[store].location, "dropped a store that is overwritten unread");
                self.overwritten[store] = true;
                self.changed = true;
            }
            remember(&mut self.unread, place, value);
        }
        true
    }
}

fn remember(places: &mut Places, place: Place, value: Value) {
    if places.len() == MAX_PLACES {
        places.drain(..MAX_PLACES / 4);
    }
    places.push((place, value));
}
