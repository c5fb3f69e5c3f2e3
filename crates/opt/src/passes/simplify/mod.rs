//! `simplify`: folds constants, applies algebra and what is known of ranges, and computes equal values once.
//!
//! ```text
//!     a = mul i, 4                         a = shl i, 2
//!     b = add a, 0               =>        store p, a
//!     c = shl i, 2                         store q, a
//!     store p, b
//!     store q, c
//! ```
//!
//! It is one walk down the dominator tree. Each instruction is made anew from operands that are simple already, and a
//! rule makes its own instructions in the same way, so no second walk is needed. `dead-code` removes what is left over.
//!
//! Run by name, it also fuses multiplications with additions, and turns divisions by constants into multiplications.
//! The pipelines do those apart, as `contract` and `expand-division`, since each has one right moment.
//!
//! `expand-division` is the same walk for code that a back end has lowered. It leaves addresses in the form that they
//! have, and takes the remaining divisions by constants, which are by then as narrow as they get.

mod addresses;
mod casts;
mod conditions;
mod control;
mod division;
mod floats;
mod integers;

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use lanewright_ir::{
    Block, Cfg, Dominators, Flags, Function, IntCondition, LaunchFacts, Location, Module, Op, Type, TypeRule, Value,
    evaluate,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::analysis::{Range, table, use_counts};
use crate::edit::Substitution;
use crate::pass::{Change, Context};
use crate::{Error, Remarker};

/// How deep rules may call on further rules.
const MAX_DEPTH: u32 = 12;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    Ok(Simplifier::new(function, context, false).run())
}

pub fn run_with_idioms(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let mut change = Change::Nothing;
    for part in [run, super::contract::run, run_expanding_division] {
        let latest = part(function, context)?;
        context.analyses.invalidate(latest);
        change = change.max(latest);
    }
    Ok(change)
}

pub fn run_expanding_division(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    Ok(Simplifier::new(function, context, true).run())
}

/// A computation, listed or not. Operands that it does not have repeat an earlier one, and mean nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    op: Op,
    ty: Type,
    flags: Flags,
    arity: u8,
    a: Value,
    b: Value,
    c: Value,
}

impl Node {
    #[inline]
    fn new(op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Node {
        let a = operands.first().copied().unwrap_or(Value::from_bits(0));
        let [b, c] = [1, 2].map(|index| operands.get(index).copied().unwrap_or(a));
        Node { op, ty, flags, arity: operands.len().min(3) as u8, a, b, c }
    }

    /// The same for all nodes that give the same value.
    fn key(self) -> Node {
        let (a, b) = if self.op.info().commutative && self.b < self.a { (self.b, self.a) } else { (self.a, self.b) };
        Node { flags: Flags::empty(), a, b, c: if self.arity == 3 { self.c } else { a }, ..self }
    }

    fn digest(self) -> u32 {
        FxBuildHasher.hash_one(self.key()) as u32
    }
}

struct Simplifier<'a> {
    function: &'a mut Function,
    module: &'a Module,
    launch: Option<&'a LaunchFacts>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    is_lowered: bool,
    remarks: Remarker<'a>,

    block: Block,
    location: Location,
    depth: u32,
    change: Change,
    substitution: Substitution,
    /// The latest value of each computation. One that does not dominate this block dominates no later one.
    /// Digests keep the table in the cache, and a collision only loses a chance to share.
    known: FxHashMap<u32, Value>,
    /// The block of each value walked so far.
    homes: SecondaryMap<Value, PackedOption<Block>>,
    ranges: SecondaryMap<Value, Option<Range>>,
    /// Ranges that a branch narrowed for the blocks below this one, with what they were before.
    narrowed: Vec<(Block, Value, Range)>,
    /// Whether some edge that can be taken leads to each block.
    is_reached: SecondaryMap<Block, bool>,
    /// Roughly: it guides choices only.
    uses: SecondaryMap<Value, u32>,
}

impl<'a> Simplifier<'a> {
    fn new(function: &'a mut Function, context: &'a Context, is_lowered: bool) -> Simplifier<'a> {
        let cfg = context.analyses.cfg(function);
        let size = cfg.order().iter().map(|&block| function[block].instructions.len()).sum();
        Simplifier {
            module: context.module,
            launch: context.launch,
            cfg,
            dominators: context.analyses.dominators(function),
            is_lowered,
            remarks: context.remarks,
            block: Function::ENTRY,
            location: Location::UNKNOWN,
            depth: 0,
            change: Change::Nothing,
            substitution: Substitution::default(),
            known: FxHashMap::with_capacity_and_hasher(size, Default::default()),
            homes: table(function),
            ranges: table(function),
            narrowed: Vec::new(),
            is_reached: SecondaryMap::with_capacity(function.blocks.len()),
            uses: use_counts(function, cfg),
            function,
        }
    }

    fn run(mut self) -> Change {
        let mut instructions = Vec::new();
        for block in self.dominators.preorder() {
            if self.enter(block) {
                instructions.append(&mut self.function[block].instructions);
                instructions.drain(..).for_each(|value| self.instruction(value));
                self.leave();
            }
        }
        self.change
    }

    fn instruction(&mut self, value: Value) {
        self.location = self.function[value].location;
        for index in 0..self.function[value].operands.len() {
            self.function[value].operands[index] = self.operand(self.function[value].operands[index]);
        }
        let node = self.node(value);
        let result = if node.op.is_pure() && !node.ty.is_aggregate() && self.function[value].operands.len() <= 3 {
            self.make(node, Some(value))
        } else {
            self.load_from_table(node).unwrap_or_else(|| self.list(value))
        };
        if result != value {
            let verb = if self.constant(result).is_some() { "folded" } else { "simplified" };
            self.remarks.did(self.location, format_args!("{verb} `{}`", node.op.info().name));
        }
        self.replace(value, result);
    }

    /// What stands for a value here.
    #[inline]
    fn operand(&mut self, original: Value) -> Value {
        let value = self.substitution.resolve(original);
        match self.ranges[value] {
            Some(range) if range.min == range.max => {
                self.change = self.change.max(Change::Values);
                self.function.constant(self.ty(value), range.min as u64)
            }
            _ => value,
        }
    }

    fn replace(&mut self, old: Value, new: Value) {
        if old != new {
            self.substitution.replace(old, new);
            self.uses[new] = self.uses[new].saturating_add(self.uses[old].saturating_sub(1));
            self.change = self.change.max(Change::Values);
        }
    }

    fn list(&mut self, value: Value) -> Value {
        self.function[self.block].instructions.push(value);
        self.homes[value] = self.block.into();
        value
    }

    /// The simplest value that equals `node`. If it takes an instruction of this kind, that is `handle`.
    fn make(&mut self, mut node: Node, handle: Option<Value>) -> Value {
        if let Some(bits) = self.fold(node) {
            return self.function.constant(node.ty, bits);
        }
        if node.op.info().commutative && self.constant(node.a).is_some() {
            (node.a, node.b) = (node.b, node.a);
        }
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let simpler = self.apply_rules(node);
            self.depth -= 1;
            if let Some(value) = simpler {
                return value;
            }
        }
        let range = self.analyze(&mut node);
        if let Some(bits) = range.and_then(|range| range.as_constant(node.ty)) {
            return self.function.constant(node.ty, bits);
        }
        if let Some(earlier) = self.find(node) {
            self.function[earlier].flags &= node.flags;
            return earlier;
        }
        let operands = &[node.a, node.b, node.c][..node.arity.into()];
        let value = handle.unwrap_or_else(|| self.function.add_value(node.op, node.ty, operands, self.location));
        self.function[value].operands.copy_from_slice(operands);
        self.function[value].flags = node.flags;
        self.known.insert(node.digest(), value);
        self.ranges[value] = range;
        self.list(value)
    }

    fn fold(&self, node: Node) -> Option<u64> {
        if node.arity == 0 {
            return None;
        }
        let operands = [self.constant(node.a)?, self.constant(node.b)?, self.constant(node.c)?];
        evaluate(node.op, node.ty, self.ty(node.a), &operands[..node.arity.into()])
    }

    fn apply_rules(&mut self, node: Node) -> Option<Value> {
        if let Some(value) = self.fold_both_ways(node) {
            return Some(value);
        }
        match (node.op, node.op.info().rule) {
            (Op::SDiv | Op::UDiv | Op::SRem | Op::URem, _) => self.division(node),
            (Op::ICmp(condition), _) => self.comparison(condition, node.a, node.b),
            (Op::Select, _) => self.selection(node),
            (Op::Offset, _) => self.offset(node),
            (Op::IsInSpace(space), _) => self.space_test(node.a, space),
            (Op::Extract(index), _) => {
                let whole = &self.function[node.a];
                (whole.op == Op::Aggregate).then(|| whole.operands[index as usize])
            }
            (_, TypeRule::Integer(_) | TypeRule::Bitwise) => self.integer(node),
            (_, TypeRule::Float(_)) => self.float(node),
            (_, TypeRule::Convert) => self.cast(node),
            _ => None,
        }
    }

    /// The range of an integer result. Also sets the no-wrap flags that the operands' ranges prove.
    fn analyze(&self, node: &mut Node) -> Option<Range> {
        let Node { op, ty, a, b, c, .. } = *node;
        if !ty.is_integer() {
            return None;
        }
        if matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl) {
            let (signed, unsigned) = Range::cannot_wrap(op, ty, self.range(a), self.range(b));
            node.flags.set(Flags::NO_SIGNED_WRAP, signed || node.flags.contains(Flags::NO_SIGNED_WRAP));
            node.flags.set(Flags::NO_UNSIGNED_WRAP, unsigned || node.flags.contains(Flags::NO_UNSIGNED_WRAP));
        }
        match (op, node.arity) {
            (Op::WorkItem(query, dimension), _) => Some(Range::of_query(query, dimension, self.launch)),
            (Op::Select, _) => Some(self.range(b).union(self.range(c))),
            (Op::Extract(_), _) => None,
            (_, 1) => Some(Range::of_unary(op, ty, self.ty(a), self.range(a))),
            (_, 2) => Some(Range::of_binary(op, ty, self.range(a), self.range(b))),
            _ => None,
        }
    }

    /// An earlier value that is equal to `node` and can be used here.
    fn find(&self, node: Node) -> Option<Value> {
        let is_available =
            |&value: &Value| self.homes[value].expand().is_some_and(|home| self.dominators.dominates(home, self.block));
        self.known
            .get(&node.digest())
            .copied()
            .filter(|&value| self.node(value).key() == node.key())
            .filter(is_available)
    }

    // What the rules look at.

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    #[inline]
    fn node(&self, value: Value) -> Node {
        let data = &self.function[value];
        Node::new(data.op, data.ty, data.flags, &data.operands)
    }

    #[inline]
    fn as_op(&self, value: Value, op: Op) -> Option<Node> {
        (self.function[value].op == op).then(|| self.node(value))
    }

    /// The first operand and the constant second one, if `op` computes the value so.
    #[inline]
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let node = self.as_op(value, op)?;
        Some((node.a, self.constant(node.b)?))
    }

    /// An undefined value counts as zero, so that bytes that were never written do not spoil their neighbours.
    #[inline]
    fn constant(&self, value: Value) -> Option<u64> {
        match self.function[value].op {
            Op::Const(bits) => Some(bits),
            Op::Undef => Some(0),
            _ => None,
        }
    }

    #[inline]
    fn range(&self, value: Value) -> Range {
        let ty = self.ty(value);
        self.ranges[value]
            .unwrap_or_else(|| self.constant(value).map_or(Range::full(ty), |bits| Range::constant(ty, bits)))
    }

    // What the rules make.

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.make(Node::new(op, ty, Flags::empty(), operands), None)
    }

    /// An operation whose result has its first operand's type.
    fn flagged(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Value {
        self.make(Node::new(op, self.ty(operands[0]), flags, operands), None)
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.flagged(op, Flags::empty(), &[a, b])
    }

    fn binary_constant(&mut self, op: Op, a: Value, bits: u64) -> Value {
        self.flagged_constant(op, Flags::empty(), a, bits)
    }

    fn flagged_constant(&mut self, op: Op, flags: Flags, a: Value, bits: u64) -> Value {
        let b = self.function.constant(self.ty(a), bits);
        self.flagged(op, flags, &[a, b])
    }

    fn negate(&mut self, a: Value) -> Value {
        let zero = self.function.constant(self.ty(a), 0);
        self.binary(Op::Sub, zero, a)
    }

    fn not(&mut self, a: Value) -> Value {
        self.binary_constant(Op::Xor, a, u64::MAX)
    }

    fn compare(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.emit(Op::ICmp(condition), Type::Bool, &[a, b])
    }
}
