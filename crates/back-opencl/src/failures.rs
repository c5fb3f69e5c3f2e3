//! OpenCL has no way to fail a launch, so a work-item that fails leaves a number for the host and returns.
//!
//! ```text
//! kernel k(p):                             kernel k(p, failure):
//!     fail "out of bounds"       =>            store failure, 1
//!                                              return
//! ```

use lanewright_ir::{
    Access, AddressSpace, Builder, Cfg, Function, KernelFailure, KernelParam, Module, ParamKind, Terminator, Type,
};
use rustc_hash::FxHashMap;

/// Gives what each number stands for, if the function can fail.
pub fn report_through_argument(module: &mut Module, function: &mut Function) -> Option<Vec<KernelFailure>> {
    let (mut failures, mut numbers, mut argument) = (Vec::new(), FxHashMap::default(), None);
    let mut failing = Vec::new();
    for &block in Cfg::new(function).order() {
        let (Terminator::Fail(message), location) = (&function[block].terminator, function[block].location) else {
            continue;
        };
        let number = *numbers.entry((message.clone(), location)).or_insert_with(|| {
            failures.push(KernelFailure { message: message.to_string(), location: module.describe(location) });
            failures.len()
        });
        let pointer = Type::Pointer(AddressSpace::Global);
        let argument = *argument.get_or_insert_with(|| function.add_param(Function::ENTRY, pointer));
        function[block].cold = true;
        failing.push(block);
        let mut builder = Builder { function, block, location };
        let number = builder.constant(Type::I32, number as u64);
        builder.store(argument, number, Access::aligned(4));
        builder.terminate(Terminator::Return(None));
    }
    argument?;
    crate::rendezvous::leave_together(module, function, &failing);
    let record = KernelParam::plain("failure".to_owned(), ParamKind::Buffer { element_size: 4 }, "uint");
    function.kernel.as_mut().expect("a function that can fail has been inlined").params.push(record);
    Some(failures)
}
