//! Commands that tell somebody how they went, before any waiter learns that they have finished.

use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::{Action, Command, Pace, Tasks};
use crate::Result;

impl Command {
    /// `observer` gets the outcome and the time that the command took. It is not called for one that never starts.
    pub fn observed(self, observer: impl FnOnce(&Result<()>, Duration) + Send + Sync + 'static) -> Command {
        match self.0 {
            Action::Tasks(tasks) => Command::tasks(Observed { tasks, began: OnceLock::new(), observer }),
            Action::Host(work) => Command::host(move || {
                let began = Instant::now();
                let outcome = work();
                observer(&outcome, began.elapsed());
                outcome
            }),
        }
    }
}

struct Observed<F> {
    tasks: Box<dyn Tasks>,
    began: OnceLock<Instant>,
    observer: F,
}

impl<F: FnOnce(&Result<()>, Duration) + Send + Sync> Tasks for Observed<F> {
    fn count(&self) -> u64 {
        self.tasks.count()
    }

    fn pace(&self) -> &Pace {
        self.tasks.pace()
    }

    fn begin(&self) -> Result<()> {
        self.began.get_or_init(Instant::now);
        self.tasks.begin()
    }

    fn run(&self, tasks: Range<u64>) -> Result<()> {
        self.tasks.run(tasks)
    }

    fn conclude(self: Box<Self>, outcome: Result<()>) -> Result<()> {
        let outcome = self.tasks.conclude(outcome);
        (self.observer)(&outcome, self.began.get().map_or(Duration::ZERO, Instant::elapsed));
        outcome
    }
}
