//! `infer-local-address-spaces`: finds the space of each generic pointer in a function, by a fixed point through block
//! parameters, selects and fields.
//!
//! ```text
//! a: ptr.generic = cast_space p      (local)
//! b: ptr.generic = cast_space q      (local)
//! g: ptr.generic = select c, a, b               =>       g: ptr.local = select c, p, q
//! load g                                                 load g
//! ```
//!
//! One possible space wins. Several, or an unknown origin, stay generic: once two spaces have met, no third that
//! agrees with one of them makes the result specific again.

use lanewright_ir::Function;

use crate::Error;
use crate::analysis::Spaces;
use crate::edit::respace;
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let cfg = context.analyses.cfg(function);
    let spaces = Spaces::new(function, &context.module.types, cfg, |_| None);
    Ok(respace(function, cfg, context.remarks, |value| spaces.of(value)))
}
