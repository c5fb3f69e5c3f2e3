//! Internal to Lanewright: the intermediate representation, which every stage of the compiler reads or writes.
//!
//! A [`Module`] holds functions, and a [`Function`] describes what one work-item does. It is in SSA form over a
//! control-flow graph whose blocks take parameters. Constants, parameters and instructions are all [`Value`]s, and
//! [`Op`] says how each is computed.
//!
//! - Arithmetic is scalar. Source vectors, structures, arrays and views are aggregates, which can only be built, taken
//!   apart, selected, passed, loaded and stored.
//! - Integers have no sign; operations do. Memory is untyped little-endian bytes, and pointers are 64 bits wide.
//! - No arithmetic traps: [`Op`] pins each result that C leaves undefined.
//! - A function may hold blocks that its entry does not reach and values that no block lists. They mean nothing.

#![forbid(unsafe_code)]

mod builder;
mod call_graph;
mod cfg;
mod diagnostic;
mod dominators;
mod eval;
mod function;
mod groups;
mod immediates;
mod launch;
mod link;
mod location;
mod loops;
mod module;
mod ops;
mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use cfg::Cfg;
pub use diagnostic::{Diagnostic, Diagnostics, Excerpt, Severity};
pub use dominators::Dominators;
pub use eval::{evaluate, float_bits, float_value};
pub use function::{
    Block, BlockData, Edge, Function, Inlining, Linkage, Operands, Slot, SlotData, Terminator, Unroll, Value, ValueData,
};
pub use groups::Groups;
pub use immediates::{
    Access, AtomicKind, Estimate, Flags, FloatCondition, ImageAccess, ImageKind, IntCondition, MemoryOrder, Ordering,
    Query, Rounding, Scope, Shuffle, SubGroupQuery, TargetKind,
};
pub use launch::{Argument, KernelFailure, LaunchFacts, NdRange};
pub use link::link;
pub use location::{File, Location};
pub use loops::{Loop, Loops};
pub use module::{
    FunctionId, Global, GlobalData, Kernel, KernelParam, Module, PRINT_LOG, ParamKind, RUST_FORMAT, Relocation,
};
pub use ops::{Effects, Op, OpInfo, TypeRule};
pub use text::{FunctionText, parse};
pub use types::{AddressSpace, Composite, CompositeId, Field, IMAGE_FORMAT_SHIFT, Layout, Number, Type, TypeTable};
pub use verify::{VerifyError, verify, verify_function};
