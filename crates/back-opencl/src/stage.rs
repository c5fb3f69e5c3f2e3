//! The backend stage, with the passes around it that these targets cannot do without at any level.

use lanewright_ir::{
    AddressSpace, Builder, Function, Kernel, LaunchFacts, Module, Op, ParamKind, TargetKind, Terminator, Type,
    ValueData,
};
use lanewright_opt::analysis::GENERIC;
use lanewright_opt::{Config, Error, Level, Pass, Target, drop_unneeded_functions, run_backend, run_passes};

use crate::{Settings, instructions};

pub fn run(
    module: &mut Module,
    kind: TargetKind,
    settings: Settings,
    launch: Option<&LaunchFacts>,
    config: &Config,
) -> Result<(), Error> {
    let (warp_size, pointer_bits) = (settings.warp_size, settings.pointer_bits);
    let target = Target { warp_size, pointer_bits, print: Some(keep), ..Target::new(kind) };
    let config = &Config { target, ..config.clone() };
    let run = |module: &mut Module, names: &[&str]| {
        let passes = names.iter().map(|name| Pass::named(name)).collect::<Result<Vec<_>, _>>()?;
        run_passes(module, &passes, launch, config).and_then(|()| drop_unneeded_functions(module))
    };
    if helpers(module).any(|function| belongs_in_kernel(module, function)) {
        run(module, &["inline-all"])?;
    }
    let declared = assume_widest_sub_groups(module, warp_size);
    run_backend(module, launch, config)?;
    for (kernel, size) in module.functions.values_mut().filter_map(|function| function.kernel.as_mut()).zip(declared) {
        kernel.required_sub_group_size = size;
    }
    if config.level == Level::O0 {
        run(module, &["lower-structures"])?;
    }
    // A handle cannot be in memory, a format must be known, and a pointer's space is best known.
    let needs_values = |data: &ValueData| data.ty == GENERIC || data.ty.is_handle() || data.op == Op::Print;
    if config.level < Level::O2 && module.functions.values().any(|function| has(function, needs_values)) {
        run(module, &["ssa-structures", "simplify-control-flow", "infer-local-address-spaces", "dead-code"])?;
    }
    Ok(())
}

fn keep(builder: &mut Builder, _: &Module, print: &ValueData) {
    builder.emit(Op::Print, Type::Void, &print.operands);
}

fn helpers(module: &Module) -> impl Iterator<Item = &Function> {
    module.functions.values().filter(|function| function.kernel.is_none() && function.is_defined())
}

fn has(function: &Function, test: impl Fn(&ValueData) -> bool) -> bool {
    instructions(function).into_iter().chain(function.params().iter().copied()).any(|value| test(&function[value]))
}

/// Whether a function does what only a kernel can in OpenCL C, or has a signature that C cannot give it.
fn belongs_in_kernel(module: &Module, function: &Function) -> bool {
    let is_bytes = |kernel: &Kernel| kernel.params.iter().any(|param| matches!(param.kind, ParamKind::Bytes(_)));
    let may_get_argument = module.kernels().any(|(_, _, kernel)| is_bytes(kernel));
    let is_awkward = |ty: Type| match ty {
        Type::Vector(_, width) => !matches!(width, 2 | 3 | 4 | 8 | 16),
        Type::Pointer(AddressSpace::Constant) => may_get_argument,
        _ => matches!(ty, Type::Composite(_) | Type::Image | Type::Sampler),
    };
    let needs_kernel = |data: &ValueData| match data.op {
        Op::GlobalAddress(variable) => module.globals[variable].space == AddressSpace::Local,
        Op::Call(_) => false,
        op => op.is_convergent() || matches!(op, Op::Assert(_) | Op::Print),
    };
    function.params().iter().map(|&param| function[param].ty).chain([function.result]).any(is_awkward)
        || function.blocks.values().any(|block| matches!(block.terminator, Terminator::Fail(_)))
        || has(function, needs_kernel)
}

/// The optimizer takes a kernel's sub-group size for a constant. Where the device will choose it, only what holds for
/// the widest holds for all. Gives the size that each kernel is to require.
fn assume_widest_sub_groups(module: &mut Module, fixed: Option<u32>) -> Vec<Option<u32>> {
    let sees_lanes = |data: &ValueData| match data.op {
        Op::Call(callee) => module.functions[callee].name.contains("sub_group_"),
        op => matches!(op, Op::SubGroup(_) | Op::WarpSize) || (op.is_convergent() && op != Op::Barrier),
    };
    let fixed = fixed.filter(|_| module.functions.values().any(|function| has(function, sees_lanes)));
    let widen = |kernel: &mut Kernel| {
        let declared = kernel.required_sub_group_size.or(fixed);
        kernel.required_sub_group_size = declared.or(Some(Kernel::MAX_SUB_GROUP_SIZE));
        declared
    };
    module.functions.values_mut().filter_map(|function| function.kernel.as_mut()).map(widen).collect()
}
