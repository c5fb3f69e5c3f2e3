//! Each function's text, before the first pass and after each one that changes it.

use std::sync::{Mutex, PoisonError};

use lanewright_ir::{Function, Module};

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub function: String,
    pub stage: &'static str,
    pub pass: &'static str,
    pub text: String,
}

/// The kernels' snapshots from all the runs that share this, in order.
#[derive(Debug, Default)]
pub struct History(Mutex<Vec<Snapshot>>);

impl History {
    /// Those since the last call.
    pub fn take(&self) -> Vec<Snapshot> {
        std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn record(&self, module: &Module, function: &Function, stage: &'static str, pass: &'static str) {
        let mut snapshots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let text = module.display(function).to_string();
        if snapshots.iter().rfind(|known| known.function == function.name).is_none_or(|last| last.text != text) {
            snapshots.push(Snapshot { function: function.name.clone(), stage, pass, text });
        }
    }
}
