//! Facts about a function, in dense side tables. Each describes the function as it was when it was computed.

mod loops;

pub use lanewright_ir::{Cfg, Dominators};
pub use loops::{Loop, Loops};
