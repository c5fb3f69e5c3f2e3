//! Gives the work-items of a group their turns, and holds them at barriers.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU8;

use lanewright_ir::{KernelFailure, Module, NdRange};

use crate::code::Code;
use crate::memory::{self, Region};
use crate::points;
use crate::work_item::{Pause, WorkItem};

/// Runs one group at a time, and keeps its storage for the next.
pub(crate) struct Group<'a> {
    module: &'a Module,
    code: &'a Code,
    range: &'a NdRange,
    regions: &'a [Region<'a>],
    local_storage: Vec<AtomicU8>,
    runnable: VecDeque<WorkItem>,
    at_barrier: Vec<WorkItem>,
    /// Finished work-items, for reuse. A kernel that never pauses needs only one.
    spare: Vec<WorkItem>,
}

impl<'a> Group<'a> {
    pub fn new(module: &'a Module, code: &'a Code, range: &'a NdRange, regions: &'a [Region<'a>]) -> Self {
        Group {
            module,
            code,
            range,
            regions,
            local_storage: code.local.new_storage(),
            runnable: VecDeque::new(),
            at_barrier: Vec::new(),
            spare: Vec::new(),
        }
    }

    pub fn run(&mut self, group_id: [u64; 3]) -> Result<(), KernelFailure> {
        memory::clear(&self.local_storage);
        for local_id in points(self.range.local.map(u64::from)) {
            let mut item = self.spare.pop().unwrap_or_else(|| WorkItem::new(self.code));
            item.start(self.range, group_id, local_id);
            self.give_turn(item)?;
        }
        loop {
            while let Some(item) = self.runnable.pop_front() {
                self.give_turn(item)?;
            }
            if self.at_barrier.is_empty() {
                return Ok(());
            }
            self.runnable.extend(self.at_barrier.drain(..));
        }
    }

    fn give_turn(&mut self, mut item: WorkItem) -> Result<(), KernelFailure> {
        match item.resume(self.code, &self.local_storage, self.regions) {
            Ok(Pause::Finished) => self.spare.push(item),
            Ok(Pause::Polling) => self.runnable.push_back(item),
            Ok(Pause::Barrier) => {
                if let Some(first) = self.at_barrier.first().filter(|first| !first.is_level_with(&item)) {
                    let theirs = self.describe(first);
                    let message =
                        format!("divergent barriers: {first} waits at {theirs}, and another barrier was reached");
                    return Err(self.failure(&item, &message));
                }
                self.at_barrier.push(item);
            }
            Err(message) => return Err(self.failure(&item, &message)),
        }
        Ok(())
    }

    fn failure(&self, item: &WorkItem, message: &str) -> KernelFailure {
        KernelFailure { message: format!("{message} in {item}"), location: self.describe(item) }
    }

    fn describe(&self, item: &WorkItem) -> String {
        self.module.describe(item.location(self.code))
    }
}
