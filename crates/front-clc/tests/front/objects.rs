//! Parts of a program that are compiled to be linked.

use lanewright_front_clc::{Options, compile_object};
use lanewright_ir::{Linkage, Module, verify};

fn object(source: &str) -> Module {
    let headers = [("folder/given.h", "int from_header(int);")];
    let output = compile_object("test.cl", source, &headers, &Options::parse("-cl-std=CL2.0").unwrap());
    let module = output.unwrap_or_else(|error| panic!("{error}")).module;
    verify(&module).unwrap_or_else(|error| panic!("{error}"));
    module
}

fn names(module: &Module, linkage: Linkage) -> Vec<&str> {
    let functions = module.functions.values().map(|function| (function.linkage, &*function.name));
    let variables = module.globals.values().map(|variable| (variable.linkage, &*variable.name));
    let mut names: Vec<_> = functions.chain(variables).filter(|item| item.0 == linkage).map(|item| item.1).collect();
    names.sort_unstable();
    names
}

#[test]
fn exports_what_is_not_static_and_imports_what_is_not_defined() {
    let module = object(
        r#"#include "folder/given.h"
        extern constant int table[], never_used;
        global int counter;
        static global int own;
        const sampler_t sampler = CLK_FILTER_LINEAR;
        static int hidden(void) { return own; }
        inline int for_this_file(void) { return 1; }
        extern inline int for_all(void) { static global int counter; return counter; }
        kernel void k(global int *p) { *p = from_header(table[*p]) + hidden() + for_this_file(); }"#,
    );
    assert_eq!(names(&module, Linkage::Exported), ["counter", "for_all()", "k", "k()"]);
    assert_eq!(names(&module, Linkage::Imported), ["from_header()", "table"]);
}

#[test]
fn overloads_have_distinct_names() {
    let module = object(
        "typedef struct { int a; } A; typedef struct { int b; } B;
        #define OVERLOAD(parameter) __attribute__((overloadable)) void f(parameter) {}
        OVERLOAD(A a) OVERLOAD(B b) OVERLOAD(local int *p) OVERLOAD(local volatile int *p)",
    );
    assert_eq!(names(&module, Linkage::Exported), ["f(A)", "f(B)", "f(local int *)", "f(local volatile int *)"]);
}
