//! Words for what a checked launch has found.

use std::fmt::Write;

use lanewright_back_cpu::{Object, Overrun, size_of_argument};
use lanewright_compiler::Texts;
use lanewright_interp::{Extent, Fault, FaultKind, Sighting};
use lanewright_ir::{self as ir, KernelParam, NdRange, Op, ParamKind};

use crate::{ErrorKind, Kernel, Result};

const MOST_SHOWN: usize = 10;

/// Gives the launch's own outcome if there are no faults.
pub(crate) fn report(kernel: &Kernel, mut faults: Vec<Fault>, range: &NdRange, outcome: Result<()>) -> Result<()> {
    let dimensions = range.dimensions;
    if faults.is_empty() {
        return outcome;
    }
    // A race or an overrun often leaves something unwritten, so that comes after its cause.
    faults.sort_by_key(|fault| fault.kind == FaultKind::Uninitialized);
    let (module, texts, mut text) = (kernel.program.module(), Texts::of(kernel.program.compiled()), String::new());
    for Fault { kind, count, first, second } in faults.iter().take(MOST_SHOWN) {
        let times = if *count == 1 { "once".to_owned() } else { format!("{count} times") };
        let _ = writeln!(text, "error: {} in `{}`, {times}", kind.name(), kernel.name());
        let mut quoted = None;
        for Sighting { location, item, act } in [first].into_iter().chain(second) {
            let item = item.map(|id| id.to_string())[..dimensions as usize].join(", ");
            let item = if dimensions == 1 { item } else { format!("({item})") };
            let _ = writeln!(text, "  {}: work-item {item} {act}", module.describe(*location));
            let is_new = quoted.replace((location.file, location.line)) != Some((location.file, location.line));
            if let Some(line) = texts.excerpt(*location).filter(|_| is_new) {
                let _ = writeln!(text, "  {:5} | {line}", location.line);
            }
        }
    }
    if faults.len() > MOST_SHOWN {
        let _ = writeln!(text, "and faults at {} more places", faults.len() - MOST_SHOWN);
    }
    if let Err(error) = outcome {
        let _ = writeln!(text, "then: {error}");
    }
    Err(ErrorKind::CheckFailed.because(text.trim_end()))
}

/// Unrolling makes several sites of one place in the source, which are folded here.
pub(crate) fn of_overruns(
    overruns: impl Iterator<Item = Overrun>,
    params: &[KernelParam],
    arguments: &[ir::Argument],
    range: &NdRange,
) -> Vec<Fault> {
    let mut faults: Vec<Fault> = Vec::new();
    for Overrun { site, count, item, offset } in overruns {
        let item = std::array::from_fn(|axis| {
            range.offset[axis] + u64::from(item[axis].wrapping_sub(range.offset[axis]) as u32)
        });
        let place = match &site.object {
            Object::Argument(index) => {
                let (name, size) = (&params[*index].name, size_of_argument(arguments[*index]));
                Extent { name, size, element_size: element_size(&params[*index]) }.describe(offset, site.length)
            }
            Object::Variable { name, size } => {
                Extent { name, size: *size, element_size: None }.describe(offset, site.length)
            }
            Object::Any => format!("{} bytes that are in no buffer or variable", site.length),
        };
        let verb = match site.op {
            Op::Atomic(..) | Op::CompareExchange(_) => "updates",
            _ if site.writes => "writes",
            _ => "reads",
        };
        match faults.iter_mut().find(|known| known.first.location == site.location) {
            Some(known) => known.count += count,
            None => {
                let first = Sighting { location: site.location, item, act: format!("{verb} {place}") };
                faults.push(Fault { kind: FaultKind::OutOfBounds, count, first, second: None });
            }
        }
    }
    faults
}

pub(crate) fn element_size(param: &KernelParam) -> Option<u64> {
    match param.kind {
        ParamKind::Buffer { element_size } | ParamKind::Local { element_size } => {
            Some(element_size).filter(|&size| size > 0)
        }
        _ => None,
    }
}
