//! What a caller can choose about a run of the optimizer.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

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

/// Which calls the common stage inlines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum InlineMode {
    /// All that fit the size budget.
    #[default]
    Aggressive,
    /// Small callees, and those marked inline.
    Conservative,
    Disabled,
}

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub level: Level,
    pub inlining: InlineMode,
    /// A folder that receives a function's text after each pass that changes it.
    pub dump: Option<PathBuf>,
    /// Verify after every pass.
    pub verify: bool,
    pub timings: Option<Arc<Timings>>,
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
