//! Compiles and runs a kernel with the cost model's choices overridden.

use std::sync::Arc;

use lanewright_back_cpu::{Arena, Isa, Launch, Overrides, compile_with};
use lanewright_ir::{Argument, FunctionId, KernelFailure, LaunchFacts, Module, NdRange};

/// Each instruction set that this CPU has, with each number of lanes that it has code of its own for.
pub fn vector_shapes() -> impl Iterator<Item = (Isa, u32)> {
    [(Isa::Avx512, 16), (Isa::Avx512, 8), (Isa::Avx2, 8), (Isa::Avx2, 4), (Isa::Avx2, 1)]
        .into_iter()
        .chain([8, 4, 1].map(|lanes| (Isa::Portable, lanes)))
        .filter(|(isa, _)| isa.is_supported())
}

pub fn overrides(lanes: u32, gang: u32) -> Overrides {
    Overrides { lanes: Some(lanes), gang: Some(gang), check_allocation: true, ..Overrides::default() }
}

/// `facts` must hold of the launch, and the kernel must stay within its arguments.
#[allow(unsafe_code)]
pub fn run(
    (module, kernel): (&Module, FunctionId),
    (facts, isa, overrides): (&LaunchFacts, Isa, Overrides),
    range: &NdRange,
    arguments: &[Argument],
    variables: &[u64],
) -> Result<(), KernelFailure> {
    let executable = compile_with(module, kernel, facts, isa, overrides).unwrap().load().unwrap();
    let launch = Launch::new(Arc::new(executable), range, arguments, variables, 2).unwrap();
    // SAFETY: each test's buffers outlive this call, and its kernels keep to them.
    unsafe { launch.run(0..launch.tasks(), &mut Arena::default()) }
}

pub fn memory<T>(buffer: &mut [T]) -> Argument {
    Argument::Memory { address: buffer.as_mut_ptr() as u64, size: size_of_val(buffer) as u64 }
}
