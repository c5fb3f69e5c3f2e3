//! What happens between blocks: parameters that always get one value, what a branch says about the values that it
//! tests, and branches that go only one way.

use lanewright_ir::{Block, Flags, Function, IntCondition, Op, Terminator, Type, Value};

use super::Simplifier;
use crate::analysis::Range;
use crate::edit::take_edge;
use crate::pass::Change;

/// A counter that adds at most this is trusted not to wrap. Hashes that lean on signed wrapping add more.
const MAX_STEP: i64 = 1 << 16;
/// How many `and`s and `or`s of a condition are looked through.
const CONDITION_DEPTH: u32 = 4;

impl Simplifier<'_> {
    /// Moves to a block, and says whether it can run.
    pub(super) fn enter(&mut self, block: Block) -> bool {
        let (cfg, dominators) = (self.cfg, self.dominators);
        let has_later_entry = || {
            cfg.predecessors(block).iter().any(|&from| self.is_later(from, block) && !dominators.dominates(block, from))
        };
        self.is_reached[block] = dominators
            .parent(block)
            .is_none_or(|parent| self.is_reached[parent] && (self.is_reached[block] || has_later_entry()));
        if !self.is_reached[block] {
            return false;
        }
        self.block = block;
        while let Some((_, value, range)) = self.narrowed.pop_if(|(scope, ..)| !dominators.dominates(*scope, block)) {
            self.ranges[value] = Some(range);
        }
        if let &[from] = cfg.predecessors(block)
            && let Terminator::Branch(condition, edges) = &self.function[from].terminator
        {
            self.assume(*condition, edges[0].target == block, CONDITION_DEPTH);
        }
        for index in 0..self.function[block].params.len() {
            let param = self.function[block].params[index];
            self.homes[param] = block.into();
            if block != Function::ENTRY {
                self.param(param, index);
            }
        }
        true
    }

    fn is_later(&self, from: Block, block: Block) -> bool {
        self.cfg.position(from) >= self.cfg.position(block)
    }

    /// What the edges that may be taken pass to a parameter of this block, and whether from a later block.
    fn arguments(&self, index: usize) -> impl Iterator<Item = (Value, bool)> {
        let sources = self.cfg.predecessors(self.block).iter().map(|&from| (from, self.is_later(from, self.block)));
        sources.filter(|&(from, is_later)| is_later || self.is_reached[from]).flat_map(move |(from, is_later)| {
            let edges = self.function[from].terminator.edges().iter().filter(|edge| edge.target == self.block);
            edges.map(move |edge| (edge.args[index], is_later))
        })
    }

    fn param(&mut self, param: Value, index: usize) {
        if let Some(only) = self.only_argument(param, index) {
            self.replace(param, only);
        } else if self.ty(param).is_integer() {
            let first = self.arguments(index).filter(|&(_, is_later)| !is_later).map(|(value, _)| self.range(value));
            self.ranges[param] = first.reduce(Range::union).map(|first| {
                let later = self.arguments(index).filter(|&(value, is_later)| is_later && value != param);
                let mut later = later.map(|(value, _)| self.counter_range(param, first, value));
                // Each rule supposes that the parameter changes in no other way.
                match (later.next(), later.next()) {
                    (None, _) => first,
                    (Some(range), None) => range,
                    (Some(_), Some(_)) => Range::full(self.ty(param)),
                }
            });
        }
    }

    fn only_argument(&self, param: Value, index: usize) -> Option<Value> {
        let (mut only, mut undefined) = (None, None);
        for (value, _) in self.arguments(index).filter(|&(value, _)| value != param) {
            if self.function[value].op == Op::Undef {
                undefined = Some(value);
            } else if *only.get_or_insert(value) != value {
                return None;
            }
        }
        let Some(only) = only else { return undefined };
        // A value that every edge passes dominates them all, but one that stands in for an undefined value may not.
        let is_above =
            |home: Block| home != self.block && (undefined.is_none() || self.dominators.dominates(home, self.block));
        (self.constant(only).is_some() || self.homes[only].expand().is_some_and(is_above)).then_some(only)
    }

    /// The range of a parameter that starts in `first` and is `next` on each further trip.
    fn counter_range(&self, param: Value, first: Range, next: Value) -> Range {
        let (ty, next) = (self.ty(param), self.node(next));
        let full = Range::full(ty);
        if next.arity != 2 || next.a != param {
            return full;
        }
        // A step that is computed inside the loop has not been walked yet, so its range is full.
        let step = self.range(next.b);
        let is_trusted = next.flags.contains(Flags::NO_SIGNED_WRAP) && -MAX_STEP <= step.min && step.max <= MAX_STEP;
        let (min, max) = match next.op {
            Op::Add if is_trusted && step.min >= 0 => (first.min, full.max),
            Op::Add if is_trusted && step.max <= 0 => (full.min, first.max),
            Op::LShr | Op::AShr if first.min >= 0 => (0, first.max),
            Op::SDiv | Op::UDiv if first.min >= 0 && step.min > 0 => (0, first.max),
            _ => (full.min, full.max),
        };
        let zeros = if next.op == Op::Add { (first.bits | step.bits).trailing_zeros() } else { 0 };
        Range::between(ty, min.into(), max.into()).with_bits(ty, u64::MAX.checked_shl(zeros).unwrap_or(0))
    }

    /// Narrows ranges for this block and those below it.
    fn assume(&mut self, condition: Value, holds: bool, depth: u32) {
        self.narrow(condition, Range::constant(Type::Bool, holds.into()));
        let node = self.node(condition);
        match node.op {
            Op::And | Op::Or if depth > 0 && holds == (node.op == Op::And) => {
                self.assume(node.a, holds, depth - 1);
                self.assume(node.b, holds, depth - 1);
            }
            Op::Xor if depth > 0 && self.constant(node.b) == Some(1) => self.assume(node.a, !holds, depth - 1),
            Op::ICmp(relation) if self.ty(node.a).is_integer() => {
                let relation = if holds { relation } else { relation.inverted() };
                self.relate(node.a, relation, node.b);
                self.relate(node.b, relation.swapped(), node.a);
            }
            _ => {}
        }
    }

    fn relate(&mut self, a: Value, relation: IntCondition, b: Value) {
        self.narrow(a, self.range(a).assuming(self.ty(a), relation, self.range(b)));
    }

    fn narrow(&mut self, value: Value, range: Range) {
        if self.constant(value).is_none() && range != self.range(value) {
            self.narrowed.push((self.block, value, self.range(value)));
            self.ranges[value] = Some(range);
        }
    }

    /// Simplifies the terminator, and marks where it can lead.
    pub(super) fn leave(&mut self) {
        let block = self.block;
        let mut terminator = std::mem::take(&mut self.function[block].terminator);
        // An argument does not become a constant that a branch implies, which would hide that all edges pass the same.
        terminator.uses_mut().for_each(|value| *value = self.substitution.resolve(*value));
        let mut taken = None;
        if let Terminator::Branch(condition, edges) = &mut terminator {
            if let Some((inner, 1)) = self.with_constant(*condition, Op::Xor) {
                *condition = inner;
                edges.swap(0, 1);
                self.change = Change::ControlFlow;
            }
            let known = self.range(*condition).as_constant(Type::Bool);
            taken = known.or((edges[0] == edges[1]).then_some(1)).map(|holds| usize::from(holds == 0));
        }
        self.function[block].terminator = terminator;
        if let Some(index) = taken {
            self.remarks.did(self.function[block].location, "this branch goes only one way");
            take_edge(self.function, block, index);
            self.change = Change::ControlFlow;
        }
        for target in self.function[block].terminator.successors() {
            self.is_reached[target] = true;
        }
    }
}
