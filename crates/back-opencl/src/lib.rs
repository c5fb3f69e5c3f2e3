//! Internal to Lanewright: fits IR to what any vendor's OpenCL compiler takes, for the SPIR-V and OpenCL C back ends.
//!
//! | OpenCL has | So |
//! |---|---|
//! | its own math, images and collectives | `native` keeps those as calls |
//! | no generic pointers, in version 1.2 | `generic` turns those that inference has left into tagged integers |
//! | no way to fail a launch | `failures` adds an argument for the failure's number, and `rendezvous` lets the group leave together |
//! | `printf`, and no log | `print` rewrites each format for the scalars that it is given |
//! | arguments by value in private memory | `by_value` moves them there |
//! | `half` only as an extension | `halves` keeps them as bits where they are only stored |
//! | undefined results where the IR pins them | `operations` guards those |
//! | typed pointers, and rules about aliasing | `pointees` finds an element type for each pointer |

#![forbid(unsafe_code)]

mod by_value;
mod failures;
mod generic;
mod halves;
mod names;
mod native;
mod offsets;
mod operations;
mod pointees;
mod print;
mod rendezvous;
mod stage;
mod variables;

use lanewright_ir::{Cfg, Function, FunctionId, KernelFailure, LaunchFacts, Module, TargetKind, Value};
use lanewright_opt::{Config, Error};
use rustc_hash::FxHashMap;

pub use by_value::{Declared, stand_in};
pub use names::SourceNames;
pub use native::{Collective, Native, Span, is_pure_call};
pub use offsets::take_offsets;
pub use pointees::{Pointee, Pointees};
pub use variables::{Element, Variable};

/// What the user or the device says about the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// 32 or 64.
    pub pointer_bits: u32,
    /// The lanes of a sub-group, if they are not to be asked for at run time.
    pub warp_size: Option<u32>,
    /// The highest minor version of SPIR-V 1 that may be written.
    pub newest_spirv: u8,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { pointer_bits: 64, warp_size: None, newest_spirv: 4 }
    }
}

/// A module that is ready to be written. It is no longer valid IR:
///
/// - An `offset` that [`Pointees::counts_elements`] moves by elements, and not by bytes.
/// - A kernel's vector argument may be a vector, and any other that is passed by value is a private pointer.
/// - `print` takes a format, then what OpenCL's `printf` takes. An image's [`Native`] takes a sampler as itself.
///
/// Its only aggregates are vectors, no pointer is generic or in memory, and a branch has two different targets.
pub struct Fitted {
    pub module: Module,
    pub settings: Settings,
    pub pointees: Pointees,
    /// The functions that have bodies, callees first.
    pub order: Vec<FunctionId>,
    /// For each kernel that can fail. It has one more argument, a `global uint *`, where it stores a place in this
    /// list, from 1.
    pub failures: FxHashMap<FunctionId, Vec<KernelFailure>>,
    pub names: SourceNames,
}

/// What the host needs to know to launch a kernel that has been written.
#[derive(Clone, Debug)]
pub struct Entry {
    /// As the output has it.
    pub name: String,
    /// See [`Fitted::failures`].
    pub failures: Vec<KernelFailure>,
}

/// Runs the backend stage for `kind` on a module that has been through the common stage, and fits the result.
pub fn fit(
    mut module: Module,
    names: SourceNames,
    (kind, settings): (TargetKind, Settings),
    launch: Option<&LaunchFacts>,
    config: &Config,
) -> Result<Fitted, Error> {
    stage::run(&mut module, kind, settings, launch, config)?;
    halves::keep_as_bits(&mut module);
    let mut failures = FxHashMap::default();
    let order: Vec<FunctionId> = module.bottom_up(module.kernels().map(|(id, ..)| id)).expect("nothing recurses");
    let order: Vec<FunctionId> = order.into_iter().filter(|&id| module.functions[id].is_defined()).collect();
    for &id in &order {
        let mut function = module.functions[id].clone();
        by_value::make_private(&module, &mut function)?;
        print::rewrite(&mut module, &mut function)?;
        failures.extend(failures::report_through_argument(&mut module, &mut function).map(|list| (id, list)));
        generic::lower(&mut function);
        operations::restrict(&module, &mut function)?;
        module.functions[id] = function;
    }
    let pointees = Pointees::assign(&mut module, &order);
    Ok(Fitted { module, settings, pointees, order, failures, names })
}

impl Fitted {
    pub fn entry(&self, kernel: FunctionId, name: &str) -> Entry {
        Entry { name: name.to_owned(), failures: self.failures.get(&kernel).cloned().unwrap_or_default() }
    }
}

/// Those of the reachable blocks, each after the ones that dominate it.
pub fn instructions(function: &Function) -> Vec<Value> {
    Cfg::new(function).order().iter().flat_map(|&block| &function[block].instructions).copied().collect()
}

pub fn unsupported(module: &Module, function: &Function, value: Value, what: &str) -> Error {
    let location = function[value].location;
    let place = if location.is_known() { module.describe(location) } else { format!("`{}`", function.name) };
    Error::Input(format!("{place}: {what} cannot be written as SPIR-V or OpenCL C"))
}
