//! `inline`: replaces calls by copies of their callees. `inline-all` does so whatever the mode and the attributes.
//!
//! ```text
//!     y = call @twice x                    jump body(x)
//!     return y                         body(a):
//!                                =>        b = add a, a
//!                                          jump rest(b)
//!                                      rest(y):
//!                                          return y
//! ```
//!
//! Each call site runs its own copy, so a barrier in the callee is reached by the same work-items as before.
//!
//! Copies can multiply with each level of calls. So `inline` has budgets, and where `inline-all` would make too many,
//! the calls of a large function all jump to one copy (see `edit::shared_bodies`).

use std::cell::LazyCell;
use std::mem;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    Block, Cfg, Edge, Function, FunctionId, Inlining, Linkage, Module, Op, TargetKind, Terminator, Value,
};

use crate::analysis::{instructions, needs_company};
use crate::edit::{Cloner, leave_for_call, lend, needed_functions, roots, share_bodies};
use crate::pass::{Change, Context, ModuleContext};
use crate::{Error, InlineMode};

/// Sizes count values and blocks.
const SMALL_CALLEE: usize = 64;
/// Past this size a caller takes no more callees by choice.
const BUDGET: usize = 30_000;
/// Past this size of the module, a caller stops at a small budget.
const MODULE_BUDGET: usize = 1_000_000;
const SMALL_BUDGET: usize = 1000;
/// A function that would grow by more than this shares the bodies of its callees.
const MOST_GROWTH: usize = 400_000;
const LIMIT: usize = 2_000_000;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let (mode, has_warps, module) = (context.inlining, context.target.kind == TargetKind::Ptx, context.module);
    let is_crowded = LazyCell::new(|| module.functions.values().map(size).sum::<usize>() > MODULE_BUDGET);
    let mut is_full = SecondaryMap::<FunctionId, Option<bool>>::new();
    inline_calls(function, context, |caller, id| {
        let callee = &module.functions[id];
        let total = size(caller) + size(callee);
        let has_no_room =
            || callee.callees().into_iter().any(|inner| standing_objection(mode, &module.functions[inner]).is_none());
        let objection = standing_objection(mode, callee).or_else(|| {
            if total > BUDGET || (total > SMALL_BUDGET && *is_crowded) {
                return Some("the caller would pass its size budget");
            }
            is_full[id].get_or_insert_with(has_no_room).then_some("it has reached its own size budget")
        });
        // Only a kernel knows the size of its sub-groups, and which of their lanes are with it. Nor can PTX call one.
        if objection.is_some() && has_warps && (callee.kernel.is_some() || uses_sub_groups(callee)) {
            must_inline(caller, callee)
        } else {
            Ok(objection)
        }
    })
}

/// Why no caller takes it.
fn standing_objection(mode: InlineMode, callee: &Function) -> Option<&'static str> {
    match (mode, callee.inlining) {
        (InlineMode::Disabled, _) => Some("inlining is disabled"),
        (_, Inlining::Never) => Some("it is marked `noinline`"),
        _ if !callee.is_defined() => Some("it is not defined here"),
        (InlineMode::Conservative, Inlining::Unspecified) if size(callee) > SMALL_CALLEE => {
            Some("it is neither small nor marked inline")
        }
        _ => None,
    }
}

fn uses_sub_groups(function: &Function) -> bool {
    let mut ops = function.blocks.values().flat_map(|block| &block.instructions).map(|&value| function[value].op);
    ops.any(|op| needs_company(op) || matches!(op, Op::SubGroup(_) | Op::BlockRead | Op::AssumeUniform))
}

pub fn run_all(module: &mut Module, context: &ModuleContext) -> Result<Change, Error> {
    let mut change = Change::Nothing;
    // The other functions are not needed afterwards.
    let roots: Vec<FunctionId> = roots(module).collect();
    if module.functions.len() > 1 {
        change = share_large_callees(module, &roots, context)?;
    }
    for id in roots {
        let inline = |module: &Module, function: &mut Function| {
            let objection = |caller: &Function, callee| must_inline(caller, &module.functions[callee]);
            inline_calls(function, &context.for_function(module), objection)
        };
        change = change.max(lend(module, id, inline)?);
    }
    Ok(change)
}

/// Sub-groups must meet again after each call, so the sharing starts below the last function that uses them.
fn share_large_callees(module: &mut Module, roots: &[FunctionId], context: &ModuleContext) -> Result<Change, Error> {
    // With all that each function calls.
    let (mut sizes, mut has_sub_groups) = (SecondaryMap::<FunctionId, usize>::new(), SecondaryMap::<_, bool>::new());
    for id in needed_functions(module)? {
        let (function, callees) = (&module.functions[id], module.functions[id].callees());
        sizes[id] = callees.iter().map(|&callee| sizes[callee]).fold(size(function), usize::saturating_add);
        has_sub_groups[id] = uses_sub_groups(function) || callees.iter().any(|&callee| has_sub_groups[callee]);
    }
    let (mut change, mut pending, mut is_seen) = (Change::Nothing, roots.to_vec(), SecondaryMap::<_, bool>::new());
    while let Some(id) = pending.pop() {
        if mem::replace(&mut is_seen[id], true) || sizes[id] <= size(&module.functions[id]) + MOST_GROWTH {
            continue;
        }
        if has_sub_groups[id] {
            pending.extend(module.functions[id].callees());
            continue;
        }
        lend(module, id, |module, function| {
            let location = function[Function::ENTRY].location;
            context.remarks.did(location, format_args!("gave `{}` one copy of each large callee", function.name));
            share_bodies(module, function, |callee| sizes[callee] > SMALL_CALLEE);
        });
        change = Change::ControlFlow;
    }
    Ok(change)
}

fn must_inline(caller: &Function, callee: &Function) -> Result<Option<&'static str>, Error> {
    let name = &caller.name;
    if callee.linkage == Linkage::Builtin {
        return Ok(Some("the built-in functions are not linked yet"));
    }
    if !callee.is_defined() {
        return Err(Error::Input(format!("`{name}` calls `{}`, which is not defined", callee.name)));
    }
    if size(caller) + size(callee) > LIMIT {
        return Err(Error::Limit(format!("`{name}` has more than {LIMIT} operations once its calls are inlined")));
    }
    Ok(None)
}

fn size(function: &Function) -> usize {
    function.values.len() + function.blocks.len()
}

/// `objection` gives the reason, if there is one, for a caller to keep its call of a callee.
fn inline_calls(
    function: &mut Function,
    context: &Context,
    mut objection: impl FnMut(&Function, FunctionId) -> Result<Option<&'static str>, Error>,
) -> Result<Change, Error> {
    let cfg = context.analyses.cfg(function);
    if !instructions(function, cfg.order()).any(|value| matches!(function[value].op, Op::Call(_))) {
        return Ok(Change::Nothing);
    }
    let pending = cfg.order().iter().rev().copied().collect();
    let mut inliner = Inliner { module: context.module, graphs: SecondaryMap::new(), pending };
    let mut changed = false;
    while let Some(mut block) = inliner.pending.pop() {
        for value in mem::take(&mut function[block].instructions) {
            if let Op::Call(id) = function[value].op {
                let (callee, location) = (&context.module.functions[id], function[value].location);
                let Some(reason) = objection(function, id)? else {
                    context.remarks.did(location, format_args!("inlined `{}`", callee.name));
                    block = inliner.expand(function, block, value, id);
                    changed = true;
                    continue;
                };
                context.remarks.declined(location, format_args!("kept the call of `{}`: {reason}", callee.name));
            }
            function[block].instructions.push(value);
        }
    }
    Ok(Change::ControlFlow.when(changed))
}

struct Inliner<'a> {
    module: &'a Module,
    graphs: SecondaryMap<FunctionId, Option<Cfg>>,
    /// Blocks that may still hold calls.
    pending: Vec<Block>,
}

impl Inliner<'_> {
    /// Ends `block` with the callee's body, and gives the block that goes on after it.
    fn expand(&mut self, function: &mut Function, block: Block, call: Value, id: FunctionId) -> Block {
        let callee = &self.module.functions[id];
        let order = self.graphs[id].get_or_insert_with(|| Cfg::new(callee)).order();
        let location = function[call].location;
        let mut cloner = Cloner::from_other(callee, location);
        cloner.copy(function, order);

        let enter = Edge::new(cloner.block(Function::ENTRY), &function[call].operands);
        let rest = leave_for_call(function, block, call, enter);
        for copy in order.iter().map(|&original| cloner.block(original)) {
            if let Terminator::Return(result) = function[copy].terminator {
                function[copy].terminator = Terminator::Jump(Edge::new(rest, result.as_slice()));
            }
            self.pending.push(copy);
        }
        rest
    }
}
