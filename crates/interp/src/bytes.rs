//! Runs a kernel on plain byte slices, for tests that need no runtime.

use std::sync::atomic::AtomicU8;

use lanewright_ir::{AddressSpace, Argument, FunctionId, KernelFailure, Module, NdRange};

use crate::{Region, initialize_variable};

/// An argument for [`run_on_bytes`].
#[derive(Debug, PartialEq, Eq)]
pub enum Input<'a> {
    /// A number's bits.
    Scalar(u64),
    /// A buffer, or a vector or structure that is passed by value.
    Bytes(&'a mut [u8]),
    /// The earlier argument with this index, again.
    Same(usize),
    /// This many bytes of local memory.
    Local(u64),
}

/// Runs a kernel with fresh module variables, and leaves what it wrote in the inputs, even if it fails.
pub fn run_on_bytes(
    module: &Module,
    kernel: FunctionId,
    range: &NdRange,
    inputs: &mut [Input],
) -> Result<(), KernelFailure> {
    // Inputs and variables are numbered together, and lie so far apart that no overrun of one reaches the next.
    let address = |index: usize| (index as u64 + 1) << 40;
    let global_addresses: Vec<u64> = (0..module.globals.len()).map(|index| address(inputs.len() + index)).collect();
    let mut memory: Vec<(String, Vec<AtomicU8>)> = Vec::new();
    let mut keep = |name, bytes: &[u8]| memory.push((name, bytes.iter().copied().map(AtomicU8::new).collect()));

    let mut arguments = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        keep(format!("argument {index}"), if let Input::Bytes(bytes) = input { bytes } else { &[] });
        arguments.push(match input {
            Input::Scalar(bits) => Argument::Scalar(*bits),
            Input::Bytes(bytes) => Argument::Memory { address: address(index), size: bytes.len() as u64 },
            Input::Same(earlier) => arguments[*earlier],
            Input::Local(size) => Argument::Local(*size),
        });
    }
    for variable in module.globals.values() {
        let mut bytes = Vec::new();
        if variable.space != AddressSpace::Local {
            bytes.resize(variable.layout.size as usize, 0);
            initialize_variable(variable, &global_addresses, &mut bytes);
        }
        keep(variable.name.clone(), &bytes);
    }

    let regions: Vec<Region> = memory
        .iter()
        .enumerate()
        .map(|(index, (name, bytes))| Region { name, address: address(index), bytes })
        .collect();
    let outcome = crate::run(module, kernel, range, &arguments, &global_addresses, &regions);
    for (input, (_, results)) in inputs.iter_mut().zip(memory) {
        if let Input::Bytes(bytes) = input {
            bytes.iter_mut().zip(results).for_each(|(byte, result)| *byte = result.into_inner());
        }
    }
    outcome
}
