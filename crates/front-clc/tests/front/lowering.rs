//! The shape of the IR, where later stages rely on it.

use lanewright_ir::{AddressSpace, Flags, Layout, Module, Op, ParamKind, Type, Unroll, ValueData};

use crate::{kernel, module, module_with};

fn instructions(module: &Module) -> impl Iterator<Item = &ValueData> {
    module.functions.values().flat_map(|function| {
        function.blocks.values().flat_map(|block| &block.instructions).map(|&value| &function[value])
    })
}

fn flags_of(module: &Module, op: Op) -> Vec<Flags> {
    instructions(module).filter(|data| data.op == op).map(|data| data.flags).collect()
}

#[test]
fn every_instruction_has_a_location_under_every_standard() {
    for options in ["", "-cl-std=CL2.0", "-cl-std=CL3.0 -cl-fast-relaxed-math"] {
        let module = module_with(options, include_str!("language.cl"));
        assert!(instructions(&module).all(|data| data.location.is_known()));
        assert_eq!(module.kernels().count(), 2);
    }
}

#[test]
fn operations_carry_the_liberties_that_the_source_grants() {
    let sums =
        module(&kernel("*p = n + 1; *p = n + 1u; x = x * x; {\n#pragma OPENCL FP_CONTRACT OFF\nx *= x; } x *= x;"));
    assert_eq!(flags_of(&sums, Op::Add), [Flags::NO_SIGNED_WRAP, Flags::empty()]);
    assert_eq!(flags_of(&sums, Op::FMul), [Flags::CONTRACT, Flags::empty(), Flags::CONTRACT]);
    assert_eq!(flags_of(&module_with("-cl-finite-math-only", &kernel("x /= x;")), Op::FDiv), [Flags::FINITE]);
}

#[test]
fn hints_reach_the_blocks() {
    let source = kernel(
        "_Pragma(\"unroll\") while (n) n--;
         __attribute__((opencl_unroll_hint(2 * 2))) for (;;) if (__builtin_expect(n, 0)) break;",
    );
    let module = module(&source);
    let blocks = || module.functions.values().flat_map(|function| function.blocks.values());
    let hints: Vec<_> = blocks().map(|block| block.unroll).filter(|&hint| hint != Unroll::Unspecified).collect();
    assert_eq!(hints, [Unroll::Fully, Unroll::Times(4)]);
    assert_eq!(blocks().filter(|block| block.cold).count(), 1);
}

#[test]
fn size_does_not_grow_with_an_array() {
    let count = |length: u32| {
        instructions(&module(&kernel(&format!("struct {{ int a[{length}]; }} s = {{n}}, t = s; *p = t.a[n];")))).count()
    };
    assert_eq!(count(100), count(1_000_000));
}

#[test]
fn a_private_table_is_shared_unless_it_may_change() {
    let spaces = |uses: &str| -> Vec<_> {
        let module = module(&kernel(&format!("int table[2][2] = {{1, 2, 3}}; {uses}")));
        module.globals.values().map(|global| global.space).collect()
    };
    assert_eq!(spaces("*p = table[n][n];"), [AddressSpace::Constant]);
    assert_eq!(spaces("*p = table[n][n]; table[0][n]++;"), []);
    assert_eq!(spaces("int *row = table[n];"), []);
}

#[test]
fn a_swizzle_writes_only_its_components() {
    let module = module(&kernel("v->wx = 1;"));
    let function = module.functions.values().next().unwrap();
    let is_global = |data: &&ValueData| function[data.operands[0]].ty == Type::Pointer(AddressSpace::Global);
    let stores = instructions(&module).filter(|data| matches!(data.op, Op::Store(_))).filter(is_global);
    assert_eq!(stores.map(|store| function[store.operands[1]].ty).collect::<Vec<_>>(), [Type::F32; 2]);
}

#[test]
fn describes_a_kernel_to_the_host() {
    let module = module(
        "typedef float4 Color; kernel __attribute__((reqd_work_group_size(8, 4, 1)))
         void k(global const Color *restrict a, local unsigned b[], float3 c, long d) {}",
    );
    let (.., kernel) = module.kernels().next().unwrap();
    let seen = kernel.params.iter().map(|param| (&*param.type_name, param.element_name.as_deref(), param.kind));
    let expected = [
        ("Color*", Some("float4"), ParamKind::Buffer { element_size: 16 }),
        ("uint*", Some("uint"), ParamKind::Local { element_size: 4 }),
        ("float3", Some("float3"), ParamKind::Bytes(Layout { size: 16, align: 16 })),
        ("long", Some("long"), ParamKind::Scalar),
    ];
    assert_eq!(seen.collect::<Vec<_>>(), expected);
    assert!(kernel.params[0].is_const && kernel.params[0].is_restrict && !kernel.params[1].is_const);
    assert_eq!(kernel.required_group_size, Some([8, 4, 1]));
}

#[test]
fn library_calls_are_named_by_type_and_accuracy() {
    let names = |options| -> Vec<_> {
        let module = module_with(options, &kernel("x = pow(x, 2) + native_exp(x) + length(*v) + sin(1.0);"));
        module.functions.values().skip(1).map(|function| function.name.replace("builtin.", "")).collect()
    };
    assert_eq!(names(""), ["pow_f32", "exp_relaxed_f32", "length_f32x4", "sin_f64"]);
    assert_eq!(names("-cl-fast-relaxed-math"), ["pow_relaxed_f32", "exp_relaxed_f32", "fast_length_f32x4", "sin_f64"]);
}
