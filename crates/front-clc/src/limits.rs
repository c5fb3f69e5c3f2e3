//! Bounds on the input. Each is above what real programs bring, and is stated in `docs/language.md`.

use crate::context::{Fault, Result};
use crate::source::Position;

pub const SOURCE_BYTES: usize = 64 << 20;
/// What an inclusion counts against [`SOURCE_BYTES`] at least, so that tiny files cannot be opened for ever.
pub const BYTES_PER_INCLUSION: usize = 1 << 10;
pub const INCLUDE_DEPTH: usize = 200;
pub const EXPANDED_TOKENS: usize = 8 << 20;
/// After preprocessing. Each costs over a hundred bytes on its way through the compiler.
pub const TOKENS: usize = 8 << 20;
pub const MACRO_PARAMETERS: usize = 4096;
pub const NESTING: u32 = 1024;
/// Chains such as `a + b + c` do not nest in the source, but they do in the tree.
pub const OPERATORS_PER_STATEMENT: u32 = 100_000;
/// For one type, and for all variables outside private memory together.
pub const OBJECT_BYTES: u64 = 256 << 20;
pub const PRIVATE_BYTES: u64 = 16 << 20;
pub const ALIGNMENT: u64 = 4096;
pub const ERRORS: usize = 20;
pub const WARNINGS: usize = 50;

/// Runs `work` on a stack with room to spare, however small the caller's is. Every recursion passes through here.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 1 << 20, work)
}

/// The depth one level below `depth`.
pub fn deeper(depth: u32, position: Position) -> Result<u32> {
    if depth == NESTING {
        let message = format!("nesting is deeper than the limit of {NESTING} levels");
        return Err(Fault::fatal(position, message, "move the inner parts into variables or functions"));
    }
    Ok(depth + 1)
}
