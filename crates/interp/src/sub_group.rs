//! Decides which lanes of a sub-group run an operation together, and runs it.
//!
//! Each work-item runs alone until it meets such an operation. When none of a sub-group can go on, those that have made
//! the least progress go first, so that the others wait for them where their paths join.

use lanewright_ir::Shuffle;

use crate::code::{Code, Exchange, ExchangeKind};
use crate::work_item::WorkItem;

/// Takes the lanes that are furthest behind out of `waiting`, in ascending order.
pub(crate) fn take_active(waiting: &mut Vec<WorkItem>, code: &Code) -> Vec<WorkItem> {
    let least = waiting.iter().map(|item| item.progress(code)).min().unwrap_or_default();
    let mut active: Vec<_> = waiting.extract_if(.., |item| item.progress(code) == least).collect();
    active.sort_by_key(WorkItem::lane);
    active
}

/// The error is a lane that broke a promise.
pub(crate) fn exchange(active: &mut [WorkItem], Exchange { kind, to, from, number }: Exchange) -> Result<(), usize> {
    let offered: Vec<(u32, u64)> = active.iter().map(|item| (item.lane(), item.registers[from])).collect();
    let taints: Vec<_> = active.iter().map(|item| item.shadow.registers.get(from).copied()).collect();
    let first = offered[0].1;
    let ballot = offered.iter().fold(0, |bits, &(lane, vote)| bits | (vote & 1) << lane);
    for (index, item) in active.iter_mut().enumerate() {
        let (lane, number) = (item.lane(), item.registers[number] as u32);
        let source = match kind {
            ExchangeKind::AssumeUniform if item.registers[from] != first => return Err(index),
            ExchangeKind::Ballot => {
                item.registers[to] = ballot;
                continue;
            }
            ExchangeKind::AssumeUniform | ExchangeKind::FirstActive => None,
            ExchangeKind::Shuffle(Shuffle::Absolute) => Some(number),
            ExchangeKind::Shuffle(Shuffle::Xor) => Some(lane ^ number),
            ExchangeKind::Shuffle(Shuffle::Up) => lane.checked_sub(number),
            ExchangeKind::Shuffle(Shuffle::Down) => lane.checked_add(number),
        };
        let giver = offered.iter().position(|&(lane, _)| Some(lane) == source).unwrap_or(0);
        item.registers[to] = offered[giver].1;
        if let Some(taint) = taints[giver] {
            item.shadow.registers[to] = taint;
        }
    }
    Ok(())
}
