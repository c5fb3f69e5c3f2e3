//! What the optimizer has to tell, on standard error.

use std::time::Duration;

use lanewright_compiler::Tuning;
use lanewright_ir::{Cfg, Module};
use lanewright_opt::analysis::{Liveness, instructions};

use crate::failure::tell;

/// The remarks and the timings, as far as they were asked for.
pub fn tell_about_passes(tuning: &Tuning, module: &Module) {
    let remarks = tuning.remarks.iter().flat_map(|remarks| remarks.take());
    // In a program that has source files, code with no location is not the user's.
    let shown = remarks.filter(|remark| remark.location.is_known() || module.files.is_empty());
    shown.for_each(|remark| tell(remark.describe(module)));
    if let Some(timings) = &tuning.timings {
        let mut rows: Vec<_> = timings.totals().into_iter().collect();
        rows.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
        rows.push(("all passes", rows.iter().map(|&(_, time)| time).sum::<Duration>()));
        rows.into_iter().for_each(|(pass, time)| tell(format_args!("{:10.3} ms  {pass}", time.as_secs_f64() * 1e3)));
    }
}

pub fn tell_statistics(module: &Module) {
    for function in module.functions.values().filter(|function| function.is_defined()) {
        let cfg = Cfg::new(function);
        let count = instructions(function, cfg.order()).count();
        let registers = Liveness::new(function, &cfg).peak_pressure(function, &cfg);
        tell(format_args!("{}: {count} instructions, {registers} registers", function.name));
    }
}
