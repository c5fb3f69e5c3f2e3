//! Gives the work-items of a group their turns, and holds them at barriers and exchanges.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::AtomicU8;

use lanewright_ir::{KernelFailure, Module, NdRange};

use crate::code::Code;
use crate::memory::{self, Region};
use crate::work_item::{Pause, WorkItem};
use crate::{points, sub_group};

/// Runs one group at a time, and keeps its storage for the next.
pub(crate) struct Group<'a> {
    module: &'a Module,
    code: &'a Code,
    range: &'a NdRange,
    regions: &'a [Region<'a>],
    local_storage: Vec<AtomicU8>,
    runnable: VecDeque<WorkItem>,
    at_barrier: Vec<WorkItem>,
    /// By sub-group.
    at_exchange: BTreeMap<usize, Vec<WorkItem>>,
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
            at_exchange: BTreeMap::new(),
            spare: Vec::new(),
        }
    }

    pub fn run(&mut self, group_id: [u64; 3]) -> Result<(), KernelFailure> {
        memory::clear(&self.local_storage);
        for local_id in points(self.range.size_of_group(group_id).map(u64::from)) {
            let mut item = self.spare.pop().unwrap_or_else(|| WorkItem::new(self.code));
            item.start(self.code, self.range, group_id, local_id);
            self.give_turn(item)?;
        }
        loop {
            self.run_exchanges()?;
            if self.runnable.is_empty() {
                self.runnable.extend(self.at_barrier.drain(..));
            }
            if self.runnable.is_empty() {
                return Ok(());
            }
            for item in std::mem::take(&mut self.runnable) {
                self.give_turn(item)?;
            }
        }
    }

    /// Runs one exchange in each sub-group that has no lane left to wait for.
    fn run_exchanges(&mut self) -> Result<(), KernelFailure> {
        let mut ready = std::mem::take(&mut self.at_exchange);
        for item in &self.runnable {
            self.at_exchange.extend(ready.remove_entry(&item.sub_group()));
        }
        for (id, mut waiting) in ready {
            let mut active = sub_group::take_active(&mut waiting, self.code);
            let Some(exchange) = active.first().and_then(|first| first.exchange(self.code)) else { continue };
            sub_group::exchange(&mut active, exchange).map_err(|index| {
                self.failure(
                    &active[index],
                    &format!("`assume_uniform` is given one value in {} and another", active[0]),
                )
            })?;
            self.runnable.extend(active);
            self.at_exchange.insert(id, waiting);
        }
        Ok(())
    }

    fn give_turn(&mut self, mut item: WorkItem) -> Result<(), KernelFailure> {
        match item.resume(self.code, &self.local_storage, self.regions) {
            Ok(Pause::Finished) => self.spare.push(item),
            Ok(Pause::Polling) => self.runnable.push_back(item),
            Ok(Pause::Exchange) => self.at_exchange.entry(item.sub_group()).or_default().push(item),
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
