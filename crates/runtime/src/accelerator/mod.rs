//! Devices with memory of their own, and what the runtime asks of each.
//!
//! Queues, events and buffers are the CPU's. An accelerator only holds [`Mirror`]s of buffers, and runs launches, each
//! to its end on the thread that has taken its command.

mod launch;
mod mirror;

use std::any::Any;
use std::sync::Arc;

use lanewright_compiler::Program;
use lanewright_ir::{FunctionId, LaunchFacts, NdRange};
use smallvec::SmallVec;

pub(crate) use mirror::Mirror;

use crate::{Description, Result};

pub trait Accelerator: Send + Sync {
    fn description(&self) -> &Description;
    /// The size is not zero, and the contents do not matter.
    fn allocate(&self, size: usize) -> Result<Arc<dyn Memory>>;
    /// Gives a program its own variables. Kernels are compiled later.
    fn load(&self, program: &Arc<Program>) -> Result<Box<dyn Code>>;
}

/// Bytes on an accelerator. Each copy is complete when it returns.
pub trait Memory: Any + Send + Sync {
    fn upload(&self, offset: usize, bytes: &[u8]) -> Result<()>;
    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<()>;
}

/// A program on an accelerator.
pub trait Code: Send + Sync {
    fn group_sizes(&self, kernel: FunctionId) -> Result<GroupSizes>;
    /// The same limit, where it can be known without compiling.
    fn most_work_items(&self, kernel: FunctionId) -> Result<u64> {
        Ok(self.group_sizes(kernel)?.most)
    }
    /// Compiles a kernel for a launch that has been checked, unless a like launch has.
    fn prepare(&self, kernel: FunctionId, range: &NdRange, facts: &LaunchFacts) -> Result<Prepared>;
}

/// Runs a launch to its end, given an operand for each parameter.
pub type Prepared = Box<dyn FnOnce(&[Operand]) -> Result<()> + Send>;

/// How many work-items a group of one kernel may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupSizes {
    pub most: u64,
    /// For a launch that leaves the choice to us.
    pub best: u64,
}

pub enum Operand {
    /// The bytes of a number, vector or structure.
    Value(SmallVec<[u8; 16]>),
    /// Part of what this accelerator's [`Accelerator::allocate`] gave.
    Memory {
        memory: Arc<dyn Memory>,
        offset: usize,
        size: usize,
    },
    Null,
    /// This many bytes of local memory.
    Local(u64),
}
