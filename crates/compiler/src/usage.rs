//! What a kernel needs from a launch, found by walking all that it calls.

use lanewright_ir::{AddressSpace, Function, FunctionId, Module, Op, Type, ValueData};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// For each group, not counting local arguments.
    pub local_bytes: u64,
    /// For each work-item, not counting what lives in registers.
    pub private_bytes: u64,
    /// How many dimensions of the launch the kernel asks about; at least 1.
    pub dimensions: u32,
    pub prints: bool,
    /// It may get a pointer from memory or from an integer, and not only from its arguments and variables.
    pub follows_pointers: bool,
}

impl Usage {
    pub fn of(module: &Module, kernel: FunctionId) -> Usage {
        let mut usage =
            Usage { local_bytes: 0, private_bytes: 0, dimensions: 1, prints: false, follows_pointers: false };
        let mut counted = FxHashSet::default();
        for function in reachable_functions(module, [kernel]).into_iter().map(|id| &module.functions[id]) {
            let slots = function.slots.values().map(|slot| slot.layout.size);
            usage.private_bytes = slots.fold(usage.private_bytes, u64::saturating_add);
            for &ValueData { op, ty, .. } in instructions(function) {
                match op {
                    Op::Print => usage.prints = true,
                    Op::IntToPointer => usage.follows_pointers = true,
                    Op::Load(_) => usage.follows_pointers |= matches!(ty, Type::Pointer(_) | Type::Composite(_)),
                    Op::WorkItem(_, axis) => usage.dimensions = usage.dimensions.max(u32::from(axis) + 1),
                    Op::GlobalAddress(id) if module.globals[id].space == AddressSpace::Local && counted.insert(id) => {
                        usage.local_bytes = usage.local_bytes.saturating_add(module.globals[id].layout.size);
                    }
                    _ => {}
                }
            }
        }
        usage
    }
}

/// The roots, and every function that they call directly or not.
pub(crate) fn reachable_functions(module: &Module, roots: impl IntoIterator<Item = FunctionId>) -> Vec<FunctionId> {
    let mut reached: Vec<FunctionId> = roots.into_iter().collect();
    let mut seen: FxHashSet<FunctionId> = reached.iter().copied().collect();
    let mut next = 0;
    while let Some(&id) = reached.get(next) {
        next += 1;
        let callees =
            operations(&module.functions[id]).filter_map(|op| if let Op::Call(id) = op { Some(id) } else { None });
        reached.extend(callees.filter(|&callee| seen.insert(callee)));
    }
    reached
}

pub(crate) fn operations(function: &Function) -> impl Iterator<Item = Op> {
    instructions(function).map(|instruction| instruction.op)
}

fn instructions(function: &Function) -> impl Iterator<Item = &ValueData> {
    function.blocks.values().flat_map(|block| &block.instructions).map(|&instruction| &function[instruction])
}
