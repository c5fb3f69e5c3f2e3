//! The shape of the IR, where later stages rely on it.

use lanewright_ir::{
    AddressSpace, Flags, ImageAccess, ImageKind, Layout, Module, Op, ParamKind, Type, Unroll, ValueData,
};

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
    let sums = module(&kernel(
        "*p = n + 1; *p = n + 1u; x += x * x; {\n#pragma OPENCL FP_CONTRACT OFF\nx += x * x; } x = 1 + -(x * x);",
    ));
    assert_eq!(flags_of(&sums, Op::Add), [Flags::NO_SIGNED_WRAP, Flags::empty()]);
    assert_eq!(flags_of(&sums, Op::FMul), [Flags::CONTRACT, Flags::empty(), Flags::CONTRACT]);
    assert_eq!(flags_of(&module_with("-cl-finite-math-only", &kernel("x /= x;")), Op::FDiv), [Flags::FINITE]);
}

#[test]
fn a_product_fuses_only_within_its_expression_unless_math_is_unsafe() {
    let source = kernel("float product = x * x; x = product + 1;");
    assert_eq!(flags_of(&module(&source), Op::FMul), [Flags::empty()]);
    assert!(flags_of(&module_with("-cl-fast-relaxed-math", &source), Op::FMul)[0].contains(Flags::CONTRACT));
}

#[test]
fn hints_reach_the_blocks() {
    let source = kernel(
        "_Pragma(\"unroll\") while (n) n--;
         _Pragma(\"clang loop vectorize(enable) unroll_count((1 + 2)) interleave_count(2)\") while (n) n--;
         _Pragma(\"clang loop unroll(disable)\") while (n) n--;
         __attribute__((opencl_unroll_hint(2 * 2))) for (;;) if (__builtin_expect(n, 0)) break;",
    );
    let module = module(&source);
    let blocks = || module.functions.values().flat_map(|function| function.blocks.values());
    let hints: Vec<_> = blocks().map(|block| block.unroll).filter(|&hint| hint != Unroll::Unspecified).collect();
    assert_eq!(hints, [Unroll::Fully, Unroll::Times(3), Unroll::Times(1), Unroll::Times(4)]);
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
fn describes_images_and_attributes_to_the_host() {
    let source = "enum mode { FAST };
        __attribute__((vec_type_hint(uint4), work_group_size_hint(2, 2 + 1, 1), intel_reqd_sub_group_size(16)))
        kernel void k(image2d_array_depth_t a, write_only image1d_buffer_t b, sampler_t c, enum mode d) {}";
    let module = module(source);
    let (.., kernel) = module.kernels().next().unwrap();
    let seen = kernel.params.iter().map(|param| (&*param.type_name, param.kind, param.is_specialized));
    let expected = [
        ("image2d_array_depth_t", ParamKind::Image(ImageKind::D2ArrayDepth, ImageAccess::ReadOnly), true),
        ("image1d_buffer_t", ParamKind::Image(ImageKind::D1Buffer, ImageAccess::WriteOnly), true),
        ("sampler_t", ParamKind::Sampler, true),
        ("enum mode", ParamKind::Scalar, false),
    ];
    assert_eq!(seen.collect::<Vec<_>>(), expected);
    assert_eq!(kernel.attributes, "work_group_size_hint(2,3,1) vec_type_hint(uint4) intel_reqd_sub_group_size(16)");
    assert_eq!(kernel.sub_group_size(), 16);
}

#[test]
fn groups_may_be_short_from_version_2_on() {
    let allows = |options| module_with(options, &kernel("")).kernels().all(|(.., kernel)| kernel.allows_short_groups);
    assert_eq!(["", "-cl-std=CL3.0", "-cl-std=CL2.0 -cl-uniform-work-group-size"].map(allows), [false, true, false]);
}

#[test]
fn a_sampler_that_is_named_or_literal_is_a_constant() {
    let module = module(
        "const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP;
         kernel void k(image1d_t image) { read_imageh(image, linear, 0.5f); read_imageui(image, CLK_FILTER_NEAREST, 1); }",
    );
    let (_, function, _) = module.kernels().next().unwrap();
    let call = |data: &ValueData| match data.op {
        Op::Call(callee) => Some((&*module.functions[callee].name, function.as_constant(data.operands[2]))),
        _ => None,
    };
    let calls: Vec<_> = instructions(&module).filter_map(call).collect();
    assert_eq!(calls, [("builtin.image_sample_f32", Some(0x24)), ("builtin.image_fetch_i32", Some(0x10))]);
}

#[test]
fn printf_records_each_number_in_64_bits() {
    let module = module(&kernel(r#"printf("%c %v2hlf %s\n", (char)n, v->xy, "text");"#));
    let (_, function, _) = module.kernels().next().unwrap();
    let print = instructions(&module).find(|data| data.op == Op::Print).unwrap();
    let types: Vec<_> = print.operands[1..].iter().map(|&operand| function[operand].ty).collect();
    let text = Type::Pointer(AddressSpace::Constant);
    assert_eq!(types, [text, Type::I64, Type::F64, Type::F64, text]);
}

#[test]
fn library_calls_are_named_by_type_and_accuracy() {
    let names = |options| -> Vec<_> {
        let module = module_with(options, &kernel("x = pow(x, 2.5f) + native_exp(x) + length(*v) + sin(1.0);"));
        module.functions.values().skip(1).map(|function| function.name.replace("builtin.", "")).collect()
    };
    assert_eq!(names(""), ["pow_f32", "exp_relaxed_f32", "length_f32x4", "sin_f64"]);
    assert_eq!(names("-cl-fast-relaxed-math"), ["pow_relaxed_f32", "exp_relaxed_f32", "fast_length_f32x4", "sin_f64"]);
}
