//! A buffer's bytes, and the launches that may still be using them.

use std::sync::Mutex;

use lanewright_runtime::{self as runtime, Intent, lock};

pub(crate) struct Store {
    pub bytes: runtime::Buffer,
    pub device: runtime::Device,
    /// For each stream, its last write, and its last read if that came later.
    uses: Mutex<Vec<Use>>,
}

#[derive(Clone)]
pub(crate) struct Use {
    pub event: runtime::Event,
    pub stream: u64,
    pub writes: bool,
}

impl Store {
    pub fn new(device: &runtime::Device, bytes: runtime::Buffer) -> Store {
        Store { bytes, device: device.clone(), uses: Mutex::default() }
    }

    /// The launches that a read or a write must follow.
    pub fn conflicts(&self, writes: bool) -> Vec<Use> {
        let mut uses = lock(&self.uses);
        uses.retain(|earlier| earlier.event.poll().is_ok_and(|status| status != runtime::Status::Finished));
        uses.iter().filter(|earlier| writes || earlier.writes).cloned().collect()
    }

    pub fn record(&self, new: Use) {
        let mut uses = lock(&self.uses);
        // Only a later launch of the same stream is sure to end after an earlier one, whatever fails.
        uses.retain(|earlier| earlier.stream != new.stream || (earlier.writes && !new.writes));
        uses.push(new);
    }

    /// Waits for the launches that a read or a write must follow. Their streams tell of failures.
    pub fn wait(&self, writes: bool) {
        self.conflicts(writes).iter().for_each(|earlier| earlier.event.join());
    }

    /// Lets the host touch the bytes.
    pub fn claim(&self, intent: Intent) {
        self.wait(intent != Intent::Read);
        self.bytes.claim(intent).unwrap_or_else(|error| panic!("{error}"));
    }
}
