//! What a caller can choose about a run of the optimizer.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crate::{Error, History, Pipelines, Remarks, Target};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Only what the back end needs.
    O0,
    /// Values leave memory, and arithmetic and control flow are simplified.
    O1,
    /// Loops and memory accesses too.
    #[default]
    O2,
}

/// Which calls `inline` takes. For the CPU, whose back end has no calls, `inline-all` takes the rest later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum InlineMode {
    /// All that fit the size budget.
    #[default]
    Aggressive,
    /// Small callees, and those marked inline.
    Conservative,
    Disabled,
}

impl InlineMode {
    pub fn named(name: &str) -> Result<InlineMode, Error> {
        match name {
            "aggressive" => Ok(InlineMode::Aggressive),
            "conservative" => Ok(InlineMode::Conservative),
            "disabled" => Ok(InlineMode::Disabled),
            _ => {
                Err(Error::Input(format!("`{name}` is not an inlining mode; use aggressive, conservative or disabled")))
            }
        }
    }
}

/// Which of a kernel's faults are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// In machine code.
    Bounds,
    /// In the interpreter, on code that no pass has optimized.
    All,
}

impl Check {
    pub fn name(self) -> &'static str {
        ["bounds", "all"][self as usize]
    }

    pub fn named(name: &str) -> Option<Check> {
        [Check::Bounds, Check::All].into_iter().find(|check| check.name() == name)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// With either, no pass hides an access that may be at fault.
    pub check: Option<Check>,
    pub level: Level,
    pub inlining: InlineMode,
    /// What the backend stage compiles for.
    pub target: Target,
    pub pipelines: Pipelines,
    /// Built-in functions may use the estimates of NVIDIA's GPUs. The program then runs on no other device.
    pub uses_estimates: bool,
    /// A folder that receives a function's text after each pass that changes it.
    pub dump: Option<PathBuf>,
    /// Verify after every pass.
    pub verify: bool,
    pub timings: Option<Arc<Timings>>,
    pub remarks: Option<Arc<Remarks>>,
    pub history: Option<Arc<History>>,
    pub fuel: Option<Arc<Fuel>>,
}

impl Config {
    /// Whether every float must come out the same, to the bit, on every target.
    pub fn pins_floats(&self) -> bool {
        self.pipelines.is_asked(&crate::passes::PIN_FLOATS)
    }
}

/// Lets only so many passes run, over all the runs that share this. It finds the pass that changes a result.
#[derive(Debug)]
pub struct Fuel {
    passes: AtomicU32,
    final_pass: OnceLock<&'static str>,
}

impl Fuel {
    pub fn new(passes: u32) -> Fuel {
        Fuel { passes: passes.into(), final_pass: OnceLock::new() }
    }

    /// The pass that used up the fuel, if one has.
    pub fn final_pass(&self) -> Option<&'static str> {
        self.final_pass.get().copied()
    }

    /// Whether the pass may run.
    pub(crate) fn spend(&self, pass: &'static str) -> bool {
        let before = self.passes.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        if before == Ok(1) {
            self.final_pass.get_or_init(|| pass);
        }
        before.is_ok()
    }
}

/// The time spent in each pass, over all the runs that share this.
#[derive(Debug, Default)]
pub struct Timings(Mutex<BTreeMap<&'static str, Duration>>);

impl Timings {
    pub fn totals(&self) -> BTreeMap<&'static str, Duration> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn add(&self, pass: &'static str, time: Duration) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(pass).or_default() += time;
    }
}
