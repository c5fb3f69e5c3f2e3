//! What each pass did, or why it declined, at a place in the source.

use std::fmt::Display;
use std::sync::{Mutex, PoisonError};

use lanewright_ir::{Location, Module};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remark {
    pub pass: &'static str,
    pub outcome: Outcome,
    pub location: Location,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Did,
    Declined,
}

impl Remark {
    /// One line, which starts with the place in one of the module's files.
    pub fn describe(&self, module: &Module) -> String {
        let declined = if self.outcome == Outcome::Declined { " declined" } else { "" };
        format!("{}: {}{declined}: {}", module.describe(self.location), self.pass, self.message)
    }
}

/// The remarks of all the runs that share this, in order.
#[derive(Debug, Default)]
pub struct Remarks(Mutex<Vec<Remark>>);

impl Remarks {
    /// The remarks since the last call. One that was made several times comes once.
    pub fn take(&self) -> Vec<Remark> {
        let mut remarks = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let mut seen = rustc_hash::FxHashSet::default();
        remarks.retain(|remark| seen.insert(remark.clone()));
        remarks
    }
}

/// How one pass makes remarks. While nobody listens, a message given as `format_args!` is never formatted.
#[derive(Clone, Copy, Default)]
pub struct Remarker<'a> {
    pub(crate) listener: Option<&'a Remarks>,
    pub(crate) pass: &'static str,
}

impl Remarker<'_> {
    /// For a reason that takes work to find.
    pub fn is_on(self) -> bool {
        self.listener.is_some()
    }

    #[inline]
    pub fn did(self, location: Location, message: impl Display) {
        if let Some(listener) = self.listener {
            self.record(listener, Outcome::Did, location, &message);
        }
    }

    #[inline]
    pub fn declined(self, location: Location, reason: impl Display) {
        if let Some(listener) = self.listener {
            self.record(listener, Outcome::Declined, location, &reason);
        }
    }

    #[cold]
    fn record(self, listener: &Remarks, outcome: Outcome, location: Location, message: &dyn Display) {
        let remark = Remark { pass: self.pass, outcome, location, message: message.to_string() };
        listener.0.lock().unwrap_or_else(PoisonError::into_inner).push(remark);
    }
}
