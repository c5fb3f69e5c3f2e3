//! Gives a function one copy of each large function below it, which all its calls jump to.
//!
//! ```text
//!     y = call @f x                        jump f(x, 0)
//!     z = call @f y                    f(a, site):
//!     return z                             ...
//!                                =>        branch site == 0, first(result), second(result)
//!                                      first(y):
//!                                          jump f(y, 1)
//!                                      second(z):
//!                                          return z
//! ```
//!
//! Nothing recurses, so a work-item is in each body at most once, and the body's values and variables need no stack.
//! Work-items no longer meet again where a call returns, so none of the functions may use sub-groups.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    Block, Builder, Cfg, Edge, Function, FunctionId, IntCondition, Module, Op, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use super::dispatch::stranded;
use super::variables::repair_ssa_through;
use super::{Cloner, Variable, Variables, redefine, take_edge};
use crate::analysis::{Analyses, Liveness, table};

/// The function that a block is a copy from, unless it is the caller's own.
type Owner = Option<FunctionId>;

/// Where a value is live within its owner: from one position in the order of blocks to another.
type Lifetime = (Owner, usize, usize);

/// The copy of a callee.
#[derive(Clone)]
struct Body {
    entry: Block,
    /// Where its returns lead, with the result if there is one.
    exit: Block,
    /// The entry's last parameter: an index into `continuations`.
    site: Value,
    continuations: Vec<Block>,
}

pub fn share_bodies(module: &Module, function: &mut Function, is_shared: impl Fn(FunctionId) -> bool) {
    let (mut bodies, mut callers) = (SecondaryMap::<FunctionId, Option<Body>>::new(), Vec::new());
    let mut owners = SecondaryMap::<Block, Owner>::new();
    let mut pending: Vec<(Block, Owner)> = Cfg::new(function).order().iter().map(|&block| (block, None)).collect();
    while let Some((mut block, owner)) = pending.pop() {
        owners[block] = owner;
        for value in std::mem::take(&mut function[block].instructions) {
            match function[value].op {
                Op::Call(id) if is_shared(id) => {
                    let body = bodies[id].get_or_insert_with(|| copy(function, module, id, &mut pending));
                    callers.push(block);
                    block = call(function, block, value, body);
                    owners[block] = owner;
                }
                _ => function[block].instructions.push(value),
            }
        }
    }
    let lifetimes = lifetimes(function, &owners);
    callers.into_iter().for_each(|block| take_edge(function, block, 0));
    for body in bodies.values().flatten() {
        go_back(function, body.exit, body, 0..body.continuations.len());
    }
    keep_across_calls(function, &lifetimes);
}

/// Ends `block` with a branch to the body or past it, and gives the block that goes on after the call. Until bodies
/// return, the second edge shows what is live across the call.
fn call(function: &mut Function, block: Block, call: Value, body: &mut Body) -> Block {
    let mut enter = Edge::new(body.entry, &function[call].operands);
    enter.args.push(function.constant(Type::I32, body.continuations.len() as u64));
    let rest = leave_for_call(function, block, call, enter.clone());
    let (result, has_result) = (function[call].ty, !function[rest].params.is_empty());
    let past = Edge::new(rest, has_result.then(|| function.undef(result)).as_slice());
    function[block].terminator = Terminator::Branch(function.undef(Type::Bool), [enter, past]);
    *body.continuations.push_mut(rest)
}

fn lifetimes(function: &Function, owners: &SecondaryMap<Block, Owner>) -> SecondaryMap<Value, Lifetime> {
    let cfg = Cfg::new(function);
    let (liveness, mut lifetimes) = (Liveness::new(function, &cfg), table::<Lifetime>(function));
    for (position, &block) in cfg.order().iter().enumerate() {
        for &value in function[block].params.iter().chain(&function[block].instructions) {
            lifetimes[value] = (owners[block], position, position);
        }
        liveness.live_in(block).iter().for_each(|&value| lifetimes[value].2 = position);
    }
    lifetimes
}

/// A value that is live across a call must now pass through the body. With a parameter for each such value, a body
/// would grow with the square of its calls, so those of one owner that are never live together share one.
fn keep_across_calls(function: &mut Function, lifetimes: &SecondaryMap<Value, Lifetime>) {
    let analyses = Analyses::default();
    let mut kept = stranded(function, &analyses);
    kept.sort_unstable_by_key(|&value| (lifetimes[value].1, value));
    kept.dedup();
    let (mut variables, mut variable_of) = (Variables::default(), table::<Option<Variable>>(function));
    let mut in_use = FxHashMap::<(Owner, Type), BinaryHeap<(Reverse<usize>, Variable)>>::default();
    for &value in &kept {
        let ((owner, start, end), ty) = (lifetimes[value], function[value].ty);
        let in_use = in_use.entry((owner, ty)).or_default();
        let is_free = in_use.peek().is_some_and(|&(Reverse(last), _)| last < start);
        let freed = if is_free { in_use.pop() } else { None };
        let variable = freed.map_or_else(|| variables.declare(ty), |(_, variable)| variable);
        in_use.push((Reverse(end), variable));
        variable_of[value] = Some(variable);
    }
    let versions: Vec<_> = kept.into_iter().map(|value| (value, value)).collect();
    repair_ssa_through(function, &analyses, &versions, variables, &variable_of);
}

fn copy(function: &mut Function, module: &Module, id: FunctionId, pending: &mut Vec<(Block, Owner)>) -> Body {
    let callee = &module.functions[id];
    let (cfg, location) = (Cfg::new(callee), callee[Function::ENTRY].location);
    let mut cloner = Cloner::from_other(callee, location);
    cloner.copy(function, cfg.order());
    let (entry, exit) = (cloner.block(Function::ENTRY), function.add_block());
    function[exit].location = location;
    if callee.result != Type::Void {
        function.add_param(exit, callee.result);
    }
    for block in cfg.order().iter().map(|&original| cloner.block(original)) {
        if let Terminator::Return(result) = function[block].terminator {
            function[block].terminator = Terminator::Jump(Edge::new(exit, result.as_slice()));
        }
        pending.push((block, Some(id)));
    }
    pending.push((exit, Some(id)));
    let site = function.add_param(entry, Type::I32);
    // Until the calls are all known, this use keeps the site's number live.
    function[exit].terminator = Terminator::Return(Some(site));
    Body { entry, exit, site, continuations: Vec::new() }
}

/// Ends `block` with `enter` in the place of a call. Gives a new block for what follows, which takes the result.
pub fn leave_for_call(function: &mut Function, block: Block, call: Value, enter: Edge) -> Block {
    let (rest, location) = (function.add_block(), function[call].location);
    function[rest].terminator = std::mem::replace(&mut function[block].terminator, Terminator::Jump(enter));
    function[rest].location = std::mem::replace(&mut function[block].location, location);
    if function[call].ty != Type::Void {
        redefine(function, call, Op::Param, &[]);
        function[rest].params.push(call);
    }
    rest
}

/// Ends `block` with a binary search among these sites.
fn go_back(function: &mut Function, block: Block, body: &Body, sites: std::ops::Range<usize>) {
    let (result, location) = (function[body.exit].params.clone(), function[body.exit].location);
    let mut builder = Builder { function, block, location };
    if sites.len() == 1 {
        return builder.terminate(Terminator::Jump(Edge::new(body.continuations[sites.start], &result)));
    }
    let middle = sites.start.midpoint(sites.end);
    let first_of_later = builder.constant(Type::I32, middle as u64);
    let is_earlier = builder.icmp(IntCondition::UnsignedLt, body.site, first_of_later);
    let halves = [builder.function.add_block(), builder.function.add_block()];
    builder.terminate(Terminator::Branch(is_earlier, halves.map(|half| Edge::new(half, &[]))));
    go_back(function, halves[0], body, sites.start..middle);
    go_back(function, halves[1], body, middle..sites.end);
}
