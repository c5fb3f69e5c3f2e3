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

use std::mem;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    Block, Cfg, Edge, Function, FunctionId, Inlining, Linkage, Module, Op, TargetKind, Terminator, Type, Value,
};

use crate::analysis::{instructions, needs_company};
use crate::edit::{Cloner, lend, redefine};
use crate::pass::{Change, Context, ModuleContext};
use crate::{Error, InlineMode};

/// Sizes count values and blocks.
const SMALL_CALLEE: usize = 64;
/// Past this size a caller takes no more callees by choice.
const BUDGET: usize = 30_000;
const LIMIT: usize = 2_000_000;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let (mode, has_warps) = (context.inlining, context.target.kind == TargetKind::Ptx);
    inline_calls(function, context, |caller, callee| {
        let objection = match (mode, callee.inlining) {
            (InlineMode::Disabled, _) => Some("inlining is disabled"),
            (_, Inlining::Never) => Some("it is marked `noinline`"),
            _ if !callee.is_defined() => Some("it is not defined here"),
            (InlineMode::Conservative, Inlining::Unspecified) if size(callee) > SMALL_CALLEE => {
                Some("it is neither small nor marked inline")
            }
            _ => (size(caller) + size(callee) > BUDGET).then_some("the caller would pass its size budget"),
        };
        // Only a kernel knows the size of its sub-groups, and which of their lanes are with it. Nor can PTX call one.
        if objection.is_some() && has_warps && (callee.kernel.is_some() || uses_sub_groups(callee)) {
            must_inline(caller, callee)
        } else {
            Ok(objection)
        }
    })
}

fn uses_sub_groups(function: &Function) -> bool {
    let mut ops = function.blocks.values().flat_map(|block| &block.instructions).map(|&value| function[value].op);
    ops.any(|op| needs_company(op) || matches!(op, Op::SubGroup(_) | Op::BlockRead | Op::AssumeUniform))
}

pub fn run_all(module: &mut Module, context: &ModuleContext) -> Result<Change, Error> {
    let mut change = Change::Nothing;
    // The other functions are not needed afterwards.
    for id in module.functions.keys() {
        if module.functions[id].linkage == Linkage::Exported || module.functions[id].kernel.is_some() {
            let inline = |module: &Module, function: &mut Function| {
                inline_calls(function, &context.for_function(module), must_inline)
            };
            change = change.max(lend(module, id, inline)?);
        }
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
    objection: impl Fn(&Function, &Function) -> Result<Option<&'static str>, Error>,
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
                let Some(reason) = objection(function, callee)? else {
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

        let rest = function.add_block();
        let enter = Edge::new(cloner.block(Function::ENTRY), &function[call].operands);
        function[rest].terminator = mem::replace(&mut function[block].terminator, Terminator::Jump(enter));
        function[rest].location = mem::replace(&mut function[block].location, location);
        if callee.result != Type::Void {
            redefine(function, call, Op::Param, &[]);
            function[rest].params.push(call);
        }
        for copy in order.iter().map(|&original| cloner.block(original)) {
            if let Terminator::Return(result) = function[copy].terminator {
                function[copy].terminator = Terminator::Jump(Edge::new(rest, result.as_slice()));
            }
            self.pending.push(copy);
        }
        rest
    }
}
