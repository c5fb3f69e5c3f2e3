//! `uniform-assumptions`: reads an image, a sampler or an address from one lane, where the author has promised that all
//! lanes agree on it.
//!
//! ```text
//! assume_uniform (zext i)                  assume_uniform (zext i)
//! p = offset table, i * 4         =>       p = offset table, i * 4
//! load p                                   load (first_active (assume_uniform p))
//! ```
//!
//! A target then needs no gather, and no loop over distinct handles. A promise reaches back through extensions, which
//! lose nothing, and forward through operations on uniform or promised operands. It holds only where it dominates.

use lanewright_ir::{AddressSpace, Block, Dominators, Function, Op, TargetKind, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Error;
use crate::analysis::{Loops, Uniformity};
use crate::edit::{redefine, rewrite_block};
use crate::pass::{Change, Context};

const MOST_DEPTH: u32 = 16;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let shown = show_promises(function, context);
    let (cfg, dominators, loops) = context.analyses.all(function);
    let promises = find_promises(function, cfg.order());
    if promises.is_empty() {
        return Ok(Change::Nothing);
    }
    let uniformity = context.uniformity(function);
    let mut chosen = FxHashMap::<Value, SmallVec<[usize; 2]>>::default();
    for &block in cfg.order() {
        for (index, &user) in function[block].instructions.iter().enumerate() {
            for operand in 0..handle_count(function[user].op) {
                let handle = function[user].operands[operand];
                let mut prover = Prover {
                    function,
                    dominators,
                    loops,
                    uniformity,
                    promises: &promises,
                    at: (block, index),
                    known: FxHashMap::default(),
                };
                if uniformity.at(loops, handle, block).is_uniform() {
                    continue;
                }
                if prover.is_uniform(handle, MOST_DEPTH) {
                    context
                        .remarks
                        .did(function[user].location, "reads its address or handle from the first active lane");
                    chosen.entry(user).or_default().push(operand);
                } else {
                    context
                        .remarks
                        .declined(function[user].location, "no promise that holds here covers its address or handle");
                }
            }
        }
    }
    for &block in cfg.order().iter().filter(|_| !chosen.is_empty()) {
        rewrite_block(function, block, |builder, user| {
            for &operand in chosen.get(&user).into_iter().flatten() {
                let promised = builder.unary(Op::AssumeUniform, builder.function[user].operands[operand]);
                builder.function[user].operands[operand] = builder.unary(Op::FirstActive, promised);
            }
            true
        });
    }
    Ok(shown.max(Change::Values.when(!chosen.is_empty())))
}

/// Another vendor's compiler cannot be told a promise, but knows that what is read from one lane is uniform.
fn show_promises(function: &mut Function, context: &mut Context) -> Change {
    let mut change = Change::Nothing;
    if matches!(context.target.kind, TargetKind::SpirV | TargetKind::OpenClC) {
        for &block in context.analyses.cfg(function).order() {
            rewrite_block(function, block, |builder, value| {
                if builder.function[value].op == Op::AssumeUniform {
                    let promise = builder.unary(Op::AssumeUniform, builder.function[value].operands[0]);
                    redefine(builder.function, value, Op::FirstActive, &[promise]);
                    context.remarks.did(builder.location, "reads the promised value from the first active lane");
                    change = Change::Values;
                }
                true
            });
        }
    }
    context.analyses.invalidate(change);
    change
}

/// How many of an operation's first operands say what it reads or writes.
fn handle_count(op: Op) -> usize {
    match op {
        Op::ImageSample => 2,
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareExchange(_) | Op::BlockRead => 1,
        _ => 0,
    }
}

/// A block, and an index among its instructions.
type Point = (Block, usize);
type Promises = FxHashMap<Value, SmallVec<[Point; 1]>>;

fn find_promises(function: &Function, blocks: &[Block]) -> Promises {
    let mut promises = Promises::default();
    for &block in blocks {
        for (index, &promise) in function[block]
            .instructions
            .iter()
            .enumerate()
            .filter(|&(_, &value)| function[value].op == Op::AssumeUniform)
        {
            let narrower =
                |&value: &Value| matches!(function[value].op, Op::ZExt | Op::SExt).then(|| function[value].operands[0]);
            for value in std::iter::successors(Some(function[promise].operands[0]), narrower) {
                promises.entry(value).or_default().push((block, index));
            }
        }
    }
    promises
}

struct Prover<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    loops: &'a Loops,
    uniformity: &'a Uniformity,
    promises: &'a Promises,
    at: Point,
    known: FxHashMap<Value, bool>,
}

impl Prover<'_> {
    fn is_uniform(&mut self, value: Value, depth: u32) -> bool {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let data = &self.function[value];
        let follows_operands = match data.op {
            Op::Param | Op::SlotAddress(_) | Op::WorkItem(..) => false,
            Op::Load(access) => {
                let space = self.function[data.operands[0]].ty;
                !access.volatile
                    && !matches!(space, Type::Pointer(AddressSpace::Private | AddressSpace::Generic))
                    && self.is_current(value)
            }
            op => op.is_pure() && !data.operands.is_empty(),
        };
        let uniform = self.uniformity.at(self.loops, value, self.at.0).is_uniform()
            || self.promises.get(&value).is_some_and(|points| points.iter().any(|&point| self.holds(point)))
            || (follows_operands
                && depth > 0
                && data.operands.iter().all(|&operand| self.is_uniform(operand, depth - 1)));
        self.known.insert(value, uniform);
        uniform
    }

    /// Whether all lanes that are here loaded this together, rather than on different trips of a loop.
    fn is_current(&self, load: Value) -> bool {
        self.uniformity.home(load).is_some_and(|home| self.is_in_every_loop_of(home))
    }

    /// Lanes that made a promise on different trips of a loop need not agree once they have left it.
    fn holds(&self, (block, index): Point) -> bool {
        if block == self.at.0 {
            index < self.at.1
        } else {
            self.dominators.dominates(block, self.at.0) && self.is_in_every_loop_of(block)
        }
    }

    fn is_in_every_loop_of(&self, block: Block) -> bool {
        self.loops.innermost(block).is_none_or(|id| self.loops.contains(id, self.at.0))
    }
}
