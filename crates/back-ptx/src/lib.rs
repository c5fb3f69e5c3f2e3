//! Internal to Lanewright: from IR to PTX, NVIDIA's virtual instruction set.
//!
//! [`compile`] takes a module that has been through the backend stage for PTX. `layout` decides where each variable
//! lies, `select` turns each function into `code`, and an [`Entry`] tells the host what to pass.
//! Registers are unlimited here: ptxas, or the driver's copy of it, allocates them and schedules.

#![forbid(unsafe_code)]

mod architecture;
mod code;
mod entry;
mod layout;
mod names;
mod select;

use std::fmt::Write;

use cranelift_entity::{EntityRef, SecondaryMap};
use lanewright_ir::{FunctionId, KernelFailure, LaunchFacts, Module};

pub use architecture::Architecture;
pub use entry::{Entry, Extra, Parameter};

use layout::Layout;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub architecture: Architecture,
    /// With none, the code is for any launch that CUDA can describe: whole groups, and no offset.
    pub launch: Option<&'a LaunchFacts>,
    /// Where the program's variables lie on the device. With none, the text defines them.
    pub addresses: Option<&'a [u64]>,
    /// Keeps what no language promises, at some cost: which zero `fmin` and `fmax` give, and a NaN's bits under
    /// `fneg` and `fabs`.
    pub is_exact: bool,
}

pub struct Ptx {
    pub text: String,
    /// One for each kernel, in the module's order.
    pub entries: Vec<Entry>,
    /// A work-item that fails stores one more than an index into this, at [`Extra::Failure`].
    pub failures: Vec<KernelFailure>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Limit(String),
}

/// What all of a module's functions share while they are selected, callees first.
struct Unit<'a> {
    module: &'a Module,
    options: Options<'a>,
    layout: Layout,
    /// What each function takes after its own parameters.
    extras: SecondaryMap<FunctionId, Vec<Extra>>,
    failures: Vec<KernelFailure>,
}

pub fn compile(module: &Module, options: Options) -> Result<Ptx, Error> {
    let order = module.bottom_up(module.kernels().map(|(id, ..)| id)).expect("the optimizer has refused recursion");
    let layout = Layout::new(module, &order, options)?;
    let mut text = heading(module, options.architecture);
    layout.declare(module, &mut text);
    let mut unit = Unit { module, options, layout, extras: SecondaryMap::new(), failures: Vec::new() };
    for &id in &order {
        let (body, extras) = select::function(&mut unit, id)?;
        unit.extras[id] = extras;
        entry::declare(&unit, id, &mut text);
        write!(text, "{{\n{body}}}\n").expect("a string takes any text");
    }
    let entries = module.kernels().map(|(id, ..)| Entry::of(&unit, id)).collect::<Result<_, _>>()?;
    Ok(Ptx { text, entries, failures: unit.failures })
}

fn heading(module: &Module, architecture: Architecture) -> String {
    let (major, minor) = architecture.ptx_version();
    let mut text = format!(".version {major}.{minor}\n.target {architecture}\n.address_size 64\n\n");
    for (file, name) in &module.files {
        text += &format!(".file {} \"{}\"\n", file.index() + 1, names::quotable(name));
    }
    text
}
