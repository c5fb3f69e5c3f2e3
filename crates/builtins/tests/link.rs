//! Every built-in function, for each of its types, compiles and links into valid IR.

use lanewright_front_clc::{Options, compile};
use lanewright_ir::{Function, Linkage, Module, Type, verify};

const INTEGERS: &[&str] = &["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
const FLOATS: &[&str] = &["half", "float", "double"];

/// `calls` are parted by white space. In them, `N` stands for the width, `x` is a number or a vector, `i` is as
/// many `int`s, and `p` points to elements.
fn check(elements: &[&str], widths: &[&str], calls: &str) {
    for options in ["", "-cl-fast-relaxed-math -cl-std=CL2.0"] {
        for (element, width) in elements.iter().flat_map(|element| widths.iter().map(move |width| (element, width))) {
            let body: String = calls.split_whitespace().map(|call| call.replace('N', width) + ";\n").collect();
            let source = format!(
                "kernel void k({element}{width} x, int{width} i, global {element} *p, global half *h) {{ {body} }}"
            );
            let compiled = compile("test.cl", &source, &Options::parse(options).unwrap());
            let mut module = compiled.unwrap_or_else(|error| panic!("{error}")).module;
            lanewright_builtins::link(&mut module).unwrap_or_else(|error| panic!("{error}"));
            assert!(module.functions.values().all(Function::is_defined));
            verify(&module).unwrap_or_else(|error| panic!("{error}"));
        }
    }
}

fn applied(names: &str, arguments: &str) -> String {
    names.split_whitespace().map(|name| format!("{name}({arguments}) ")).collect()
}

#[test]
fn math() {
    let unary = "\
        acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 \
        expm1 fabs floor ilogb lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh \
        tanpi tgamma trunc native_cos native_recip half_sqrt half_log2 degrees radians sign isnan isinf isfinite \
        isnormal signbit";
    let binary = "\
        atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder native_divide \
        half_powr step isequal isless islessgreater isordered";
    let calls = [
        applied(unary, "x"),
        applied(binary, "x,x"),
        applied("fma mad mix smoothstep clamp bitselect", "x,x,x"),
        applied("ldexp pown rootn", "x,i"),
        applied("fract modf sincos", "x,&x"),
        applied("frexp lgamma_r", "x,&i"),
        "remquo(x,x,&i) nan(convert_ushortN(i)) nan(as_uintN(i)) nan(convert_ulongN(i)) select(x,x,x<x)".to_owned(),
    ];
    check(FLOATS, &["", "3"], &calls.join(" "));
    check(&FLOATS[1..], &["", "3"], "vload_halfN(1,h) vloada_halfN(1,h) vstore_halfN(x,1,h) vstorea_halfN_rtp(x,1,h)");
}

#[test]
fn geometry() {
    let calls =
        applied("length fast_length normalize fast_normalize", "x") + &applied("dot distance fast_distance", "x,x");
    check(FLOATS, &["", "2", "3", "4"], &calls);
    check(FLOATS, &["3", "4"], "cross(x,x)");
}

#[test]
fn integers() {
    let calls = [
        applied("abs clz ctz popcount any all", "x"),
        applied("abs_diff add_sat sub_sat hadd rhadd min max mul_hi rotate", "x,x"),
        applied("clamp mad_hi mad_sat bitselect select", "x,x,x"),
    ];
    check(INTEGERS, &["", "2"], &calls.concat());
    check(&INTEGERS[..6], &["", "2"], "upsample(x,abs(x))");
    let atomics =
        applied("atomic_add atom_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_xchg", "p,x");
    check(
        &["int", "uint"],
        &[""],
        &(atomics + "atomic_inc(p) atom_dec(p) atomic_cmpxchg(p,x,x) mad24(x,x,x) mul24(x,x)"),
    );
    check(
        &["float"],
        &[""],
        "atomic_xchg(p,x) mem_fence(i) barrier(i) get_work_dim() get_global_linear_id() get_num_groups(i)",
    );
}

#[test]
fn conversions_and_vectors() {
    let all = [INTEGERS, FLOATS].concat();
    let mut calls = String::new();
    for target in &all {
        let saturation = if FLOATS.contains(target) { "" } else { "_sat" };
        for mode in ["", "_rte", "_rtz", "_rtp", "_rtn"] {
            calls += &format!("convert_{target}N{mode}(x) convert_{target}N{saturation}{mode}(x) ");
        }
    }
    check(&all, &["", "2"], &calls);
    check(&all, &["2", "16"], "vstoreN(vloadN(1,p),2,p) shuffle(x,x<x) shuffle2(x,x,(x<x).s01) prefetch(p,1)");
    check(&["int", "float"], &["3", "4"], "as_char16(x) as_double2(x) as_uint3(x) as_ushort8(x)");
}

#[test]
fn collectives() {
    let mut calls = ["".to_owned(), "".to_owned()];
    for scope in ["work_group", "sub_group", "sub_group_non_uniform"] {
        for kind in ["reduce", "scan_inclusive", "scan_exclusive"] {
            for (calls, operators) in calls.iter_mut().zip(["add mul min max logical_and logical_xor", "and or xor"]) {
                calls.extend(operators.split(' ').map(|operator| format!("{scope}_{kind}_{operator}(x) ")));
            }
        }
    }
    calls[0] += "sub_group_clustered_reduce_max(x,4) work_group_broadcast(x,1,2) sub_group_non_uniform_all_equal(x)";
    check(&[INTEGERS, FLOATS].concat(), &[""], &calls[0]);
    check(INTEGERS, &[""], &calls[1]);
}

#[test]
fn an_unknown_function_is_an_error() {
    let mut module = Module::default();
    let id = module.functions.push(Function::new("builtin.exp_f32", &[Type::I32], Type::F32));
    module.functions[id].linkage = Linkage::Builtin;
    assert!(lanewright_builtins::link(&mut module).unwrap_err().to_string().contains("builtin.exp_f32"));
}
