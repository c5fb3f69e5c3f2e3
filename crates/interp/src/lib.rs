//! Internal to Lanewright: the interpreter, which defines what a kernel means.
//!
//! It runs any valid IR, before or after any pass, and every back end is tested against it. [`run`] works on memory
//! at real addresses, and [`run_on_bytes`] on plain byte slices.
//!
//! - All arithmetic is [`lanewright_ir::evaluate`], which the optimizer's folder uses too.
//! - Every access must lie within one buffer or variable, or the launch fails with its location.
//! - Groups run one after another, in ascending order. Within a group, work-items take turns.
//! - The lanes of a sub-group meet at each operation on it, and a broken `assume_uniform` fails the launch.
//! - Private and local variables start as zeros, which agrees with the value that `undef` is given.

#![forbid(unsafe_code)]

mod bytes;
mod check;
mod code;
mod group;
mod image;
mod memory;
mod sub_group;
mod translate;
mod work_item;

use lanewright_ir::{Argument, FunctionId, KernelFailure, Module, NdRange};

pub use bytes::{Input, run_on_bytes};
pub use check::{Extent, Fault, FaultKind, NEVER_WRITTEN, Sighting, Traits};
pub use memory::{Region, initialize_variable, lock_for_update};

/// Runs a kernel to its end, or to its first failure.
///
/// `global_addresses` has an address for each of the module's variables; those of local ones are ignored. `regions`
/// is all the global and constant memory that the kernel may reach: its arguments' and those variables'.
pub fn run(
    module: &Module,
    kernel: FunctionId,
    range: &NdRange,
    arguments: &[Argument],
    global_addresses: &[u64],
    regions: &[Region],
) -> Result<(), KernelFailure> {
    let code = translate::translate(module, kernel, arguments, global_addresses)?;
    let mut group = group::Group::new(module, &code, range, regions);
    points(range.groups()).try_for_each(|id| group.run(id))
}

/// What a checked run looks for.
pub struct Checks<'a> {
    /// One for each region.
    pub traits: &'a [Traits<'a>],
    pub only_bounds: bool,
}

/// Like [`run`], but notes each fault and goes on. An access that would do harm is left out.
pub fn run_checked(
    module: &Module,
    kernel: FunctionId,
    range: &NdRange,
    arguments: &[Argument],
    global_addresses: &[u64],
    regions: &[Region],
    checks: Checks,
) -> (Vec<Fault>, Result<(), KernelFailure>) {
    let code = match translate::translate(module, kernel, arguments, global_addresses) {
        Ok(code) => code,
        Err(failure) => return (Vec::new(), Err(failure)),
    };
    let mut group = group::Group::new(module, &code, range, regions);
    group.checker = Some(check::Checker::new(&code, range, regions, checks.traits, checks.only_bounds));
    let outcome = points(range.groups()).try_for_each(|id| group.run(id));
    (group.checker.map(|checker| checker.faults).unwrap_or_default(), outcome)
}

/// Every point of a box, with `x` changing fastest.
fn points([width, height, depth]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}
