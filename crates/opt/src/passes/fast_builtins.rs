//! `fast-builtins`: calls the `fast_` forms of `length`, `distance` and `normalize`, which do not scale their argument
//! against overflow and underflow. It changes results, so it runs only when asked for.
//!
//! ```text
//!     n = call @builtin.length_f32x3 v   =>    n = call @builtin.fast_length_f32x3 v
//! ```
//!
//! Half precision overflows too soon for that, and is left alone. The new callees are declarations, for the library of
//! built-in functions to define.

use lanewright_ir::{Function, FunctionId, Linkage, Module, Op};

use crate::Error;
use crate::analysis::instructions;
use crate::pass::{Change, ModuleContext};

pub fn run(module: &mut Module, context: &ModuleContext) -> Result<Change, Error> {
    let ids: Vec<FunctionId> = module.functions.keys().collect();
    let replacements: Vec<_> = ids.into_iter().map(|id| replacement(module, id)).collect();
    context.on_each_function(module, |function, context| {
        let mut change = Change::Nothing;
        let listed: Vec<_> = instructions(function, context.analyses.cfg(function).order()).collect();
        for value in listed {
            let Op::Call(callee) = function[value].op else { continue };
            match replacements[callee.as_u32() as usize] {
                Replacement::None => {}
                Replacement::Half => {
                    context.remarks.declined(function[value].location, "half precision keeps its scaling")
                }
                Replacement::Fast(fast) => {
                    let name = &context.module.functions[fast].name;
                    context.remarks.did(function[value].location, format_args!("calls `{name}`"));
                    function[value].op = Op::Call(fast);
                    change = Change::Values;
                }
            }
        }
        Ok(change)
    })
}

#[derive(Clone, Copy)]
enum Replacement {
    None,
    Half,
    Fast(FunctionId),
}

fn replacement(module: &mut Module, id: FunctionId) -> Replacement {
    let slow = &module.functions[id];
    let parts = slow.name.strip_prefix("builtin.").and_then(|name| name.split_once('_'));
    let Some((operation @ ("length" | "distance" | "normalize"), suffix)) = parts else { return Replacement::None };
    if !suffix.starts_with("f32") && !suffix.starts_with("f64") {
        return Replacement::Half;
    }
    let name = format!("builtin.fast_{operation}_{suffix}");
    let params = |function: &Function| function.params().iter().map(|&param| function[param].ty).collect::<Vec<_>>();
    let is_fast = |other: &Function| other.name == name && other.result == slow.result && params(other) == params(slow);
    if let Some((known, _)) = module.functions.iter().find(|(_, other)| is_fast(other)) {
        return Replacement::Fast(known);
    }
    let mut declaration = Function::new(name, &params(slow), slow.result);
    declaration.linkage = Linkage::Builtin;
    Replacement::Fast(module.functions.push(declaration))
}
