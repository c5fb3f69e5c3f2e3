//! A counter that threads can wait on, and that costs almost nothing to raise when none does.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Long enough to bridge the host's work between two launches, and about what a sleep and a wake-up would cost.
const SPIN_TIME: Duration = Duration::from_micros(100);

/// A thread reads the count, looks for work, and if there is none waits for the count to pass what it read.
#[derive(Default)]
pub(super) struct Signal {
    count: AtomicU64,
    spinners: AtomicUsize,
    sleepers: AtomicUsize,
    bed: Mutex<()>,
    alarm: Condvar,
}

impl Signal {
    pub fn count(&self) -> u64 {
        self.count.load(SeqCst)
    }

    /// Ends the wait of at least `wanted` threads, or of all if there are fewer. Spinners count first.
    pub fn raise(&self, wanted: usize) {
        self.count.fetch_add(1, SeqCst);
        // A thread that is not yet a sleeper looks at the count again before it sleeps, and so sees this change.
        let sleepers = self.sleepers.load(SeqCst);
        if sleepers == 0 {
            return;
        }
        let missing = wanted.saturating_sub(self.spinners.load(SeqCst));
        if missing > 0 {
            // Once the lock has been free, every sleeper that was counted is really asleep, and hears the alarm.
            drop(self.bed());
            if missing >= sleepers {
                self.alarm.notify_all()
            } else {
                (0..missing).for_each(|_| self.alarm.notify_one())
            }
        }
    }

    /// A sleeper must not delay a fork. The child never touches its parent's signals.
    fn bed(&self) -> MutexGuard<'_, ()> {
        self.bed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the count passed `seen` before `patience` ran out.
    pub fn wait_past(&self, seen: u64, patience: Duration) -> bool {
        let is_unchanged = || self.count() == seen;
        self.spinners.fetch_add(1, SeqCst);
        let began = Instant::now();
        while is_unchanged() && began.elapsed() < SPIN_TIME {
            std::hint::spin_loop();
        }
        self.spinners.fetch_sub(1, SeqCst);
        if is_unchanged() {
            let bed = self.bed();
            self.sleepers.fetch_add(1, SeqCst);
            let woken = self.alarm.wait_timeout_while(bed, patience, |()| is_unchanged());
            self.sleepers.fetch_sub(1, SeqCst);
            drop(woken);
        }
        !is_unchanged()
    }
}
