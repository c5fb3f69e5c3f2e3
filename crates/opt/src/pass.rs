//! What a pass is given, and what it gives back.

use lanewright_ir::{Function, LaunchFacts, Module};

use crate::analysis::Analyses;
use crate::{Error, InlineMode};

/// A transformation of one function. It accepts any valid function.
#[derive(Debug)]
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub(crate) run: fn(&mut Function, &mut Context) -> Result<Change, Error>,
}

/// What a pass changed, and so which analyses are out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Nothing,
    /// Instructions, parameters or arguments. Every edge leads where it did.
    Values,
    ControlFlow,
}

impl Change {
    pub fn when(self, changed: bool) -> Change {
        if changed { self } else { Change::Nothing }
    }
}

pub struct Context<'a> {
    /// Types, globals and callees. The function in hand may be missing from it.
    pub module: &'a Module,
    /// Present when the function is the kernel of a launch, and so has no caller.
    pub launch: Option<&'a LaunchFacts>,
    pub inlining: InlineMode,
    /// A pass that changes edges midway clears these itself.
    pub analyses: Analyses,
}
