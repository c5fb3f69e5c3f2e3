//! Gives the work-items of a group their turns, and holds them at barriers and exchanges.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::AtomicU8;

use lanewright_ir::{KernelFailure, Location, Module, NdRange, Op};

use crate::check::{Checker, Sighting};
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
    pub checker: Option<Checker<'a>>,
    /// The first work-item of this group that has returned, and where.
    returned: Option<([u64; 3], Location)>,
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
            checker: None,
            returned: None,
        }
    }

    pub fn run(&mut self, group_id: [u64; 3]) -> Result<(), KernelFailure> {
        memory::clear(&self.local_storage);
        self.returned = None;
        self.checker.iter_mut().for_each(Checker::begin_group);
        for (local_id, place) in points(self.range.size_of_group(group_id).map(u64::from)).zip(0..) {
            let mut item = self.spare.pop().unwrap_or_else(|| WorkItem::new(self.code, self.checker.is_some()));
            self.checker.iter().for_each(|checker| checker.begin_item(&mut item.shadow, place));
            item.start(self.code, self.range, group_id, local_id);
            self.give_turn(item)?;
        }
        loop {
            self.run_exchanges()?;
            if self.runnable.is_empty() {
                self.pass_barrier();
            }
            if self.runnable.is_empty() {
                return Ok(());
            }
            for item in std::mem::take(&mut self.runnable) {
                self.give_turn(item)?;
            }
        }
    }

    fn pass_barrier(&mut self) {
        if let Some(checker) = self.checker.as_mut().filter(|_| !self.at_barrier.is_empty()) {
            let sight = |(item, location)| Sighting { location, item, act: "has returned without coming to it".into() };
            checker.pass_barrier(&self.at_barrier, self.returned.map(sight));
        }
        self.runnable.extend(self.at_barrier.drain(..));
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
            match (sub_group::exchange(&mut active, exchange), &mut self.checker) {
                (Err(index), Some(checker)) => {
                    checker.break_promise([&active[0], &active[index]], exchange.from);
                    active.iter_mut().for_each(|item| item.registers[exchange.to] = item.registers[exchange.from]);
                }
                (Err(index), None) => {
                    let message = format!("`assume_uniform` is given one value in {} and another", active[0]);
                    return Err(self.failure(&active[index], &message));
                }
                (Ok(()), Some(checker)) if active[0].position().op(self.code) == Op::SubGroupBarrier => {
                    checker.pass_sub_group_barrier(id)
                }
                (Ok(()), _) => {}
            }
            self.runnable.extend(active);
            self.at_exchange.insert(id, waiting);
        }
        Ok(())
    }

    fn give_turn(&mut self, mut item: WorkItem) -> Result<(), KernelFailure> {
        match item.resume(self.code, &self.local_storage, self.regions, self.checker.as_mut()) {
            Ok(Pause::Finished) => {
                self.returned.get_or_insert_with(|| (item.id(), item.location(self.code)));
                self.spare.push(item);
            }
            Ok(Pause::Polling) => self.runnable.push_back(item),
            Ok(Pause::Exchange) => self.at_exchange.entry(item.sub_group()).or_default().push(item),
            Ok(Pause::Barrier) => {
                if let Some(first) =
                    self.at_barrier.first().filter(|first| self.checker.is_none() && !first.is_level_with(&item))
                {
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
