//! OpenCL can pass only a whole buffer, or a part that starts at a multiple of the device's alignment. So that our
//! runtime can pass any part, a kernel takes the number of bytes to skip in each buffer, after its own arguments.

use lanewright_ir::{Function, KernelParam, Location, Op, ParamKind, Type};
use rustc_hash::FxHashMap;

/// For a kernel that no function calls.
pub fn take_offsets(function: &mut Function) {
    let Some(mut kernel) = function.kernel.take() else { return };
    let buffers = function
        .params()
        .iter()
        .zip(&kernel.params)
        .filter(|(_, record)| matches!(record.kind, ParamKind::Buffer { .. }));
    let buffers: Vec<_> = buffers.map(|(&param, record)| (param, format!("{}_offset", record.name))).collect();
    let (mut starts, mut prologue) = (FxHashMap::default(), Vec::new());
    for (param, name) in buffers {
        let bytes = function.add_param(Function::ENTRY, Type::I64);
        prologue.push(function.add_value(Op::Offset, function[param].ty, &[param, bytes], Location::UNKNOWN));
        starts.insert(param, prologue[prologue.len() - 1]);
        kernel.params.push(KernelParam::plain(name, ParamKind::Scalar, "ulong"));
    }
    function.replace_uses(|value| starts.get(&value).copied().unwrap_or(value));
    function[Function::ENTRY].instructions.splice(..0, prologue);
    function.kernel = Some(kernel);
}
