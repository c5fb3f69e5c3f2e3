//! Queues, which add the edges that order their commands, and pass failures on to the next wait.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use crate::schedule::{Link, Scheduler};
use crate::{Command, Device, ErrorKind, Event, Result, lock};

/// A host that enqueues this many commands without waiting is streaming them, so they start without a flush.
const FLUSH_EVERY: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Each command follows the one before it.
    #[default]
    InOrder,
    /// A command follows only its prerequisites and the last barrier.
    OutOfOrder,
}

/// Dropping a queue flushes it.
pub struct Queue {
    scheduler: Arc<Scheduler>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    order: Order,
    is_timed: bool,
    /// In the order enqueued, from the first that is not known to have finished.
    outstanding: VecDeque<Event>,
    /// The last command that all later ones follow.
    barrier: Option<Event>,
    /// How many commands have been enqueued since the last that followed all earlier ones and held back all later.
    since_barrier: usize,
    /// The first failed command that no wait has told of.
    failed: Option<Event>,
    unflushed: usize,
}

/// Which of its queue's other commands a command is ordered with.
#[derive(Clone, Copy)]
struct Placement {
    after_all_earlier: bool,
    before_all_later: bool,
}

impl Queue {
    /// The events of a timed queue record their [`Times`](crate::Times).
    pub fn new(device: &Device, order: Order, is_timed: bool) -> Queue {
        Queue { scheduler: device.scheduler.clone(), state: Mutex::new(State { order, is_timed, ..State::default() }) }
    }

    /// Changes how later commands are treated. They all follow those so far.
    pub fn reconfigure(&self, order: Order, is_timed: bool) -> Result<()> {
        self.barrier(&[])?;
        let mut state = lock(&self.state);
        (state.order, state.is_timed) = (order, is_timed);
        Ok(())
    }

    /// If a prerequisite fails, the command fails without running. The queue's later commands run all the same.
    pub fn enqueue(&self, command: Command, prerequisites: &[Event]) -> Result<Event> {
        self.add(command, prerequisites, Placement { after_all_earlier: false, before_all_later: false })
    }

    /// An event that follows the prerequisites, or all earlier commands if there are none.
    pub fn marker(&self, prerequisites: &[Event]) -> Result<Event> {
        let placement = Placement { after_all_earlier: prerequisites.is_empty(), before_all_later: false };
        self.add(Command::nothing(), prerequisites, placement)
    }

    /// A marker that all later commands follow.
    pub fn barrier(&self, prerequisites: &[Event]) -> Result<Event> {
        let placement = Placement { after_all_earlier: prerequisites.is_empty(), before_all_later: true };
        self.add(Command::nothing(), prerequisites, placement)
    }

    /// Makes sure that the commands so far will run, even if nobody waits.
    pub fn flush(&self) {
        self.scheduler.flush();
    }

    /// Waits for one event. Fails if it did, or if another command has failed and no wait has said so yet.
    pub fn wait(&self, event: &Event) -> Result<()> {
        event.join();
        let earlier = self.take_failure();
        earlier.and(event.wait())
    }

    /// Waits for all commands so far. Fails if one has failed and no wait has said so yet.
    pub fn finish(&self) -> Result<()> {
        let last: SmallVec<[Event; 1]> = lock(&self.state).frontier().cloned().collect();
        last.iter().for_each(Event::join);
        self.take_failure()
    }

    fn add(&self, command: Command, prerequisites: &[Event], placement: Placement) -> Result<Event> {
        if !prerequisites.iter().all(|event| event.belongs_to(&self.scheduler)) {
            return Err(ErrorKind::Event.because("a command cannot wait for an event of another device"));
        }
        let mut state = lock(&self.state);
        state.retire();
        let earlier = placement.after_all_earlier.then(|| state.frontier()).into_iter().flatten();
        let ordering = earlier.chain(&state.barrier).map(|event| (event, Link::Order));
        let links = prerequisites.iter().map(|event| (event, Link::Success)).chain(ordering);
        let event = Event::submit(&self.scheduler, command, links, state.is_timed);

        state.outstanding.push_back(event.clone());
        state.since_barrier += 1;
        if placement.before_all_later || state.order == Order::InOrder {
            state.barrier = Some(event.clone());
            // A barrier with prerequisites of its own may overtake earlier commands, so it cannot stand for them.
            if placement.after_all_earlier || state.order == Order::InOrder {
                state.since_barrier = 0;
            }
        }
        state.unflushed += 1;
        if state.unflushed.is_multiple_of(FLUSH_EVERY) {
            self.flush();
        }
        Ok(event)
    }

    fn take_failure(&self) -> Result<()> {
        let mut state = lock(&self.state);
        state.unflushed = 0;
        state.retire();
        let failed = state.failed.take();
        drop(state);
        failed.filter(Event::has_untold_failure).map_or(Ok(()), |event| event.wait())
    }
}

impl State {
    /// Commands that finish only when all commands so far have.
    fn frontier(&self) -> impl Iterator<Item = &Event> {
        self.outstanding.range(self.outstanding.len().saturating_sub(self.since_barrier + 1)..)
    }

    fn retire(&mut self) {
        while let Some(event) = self.outstanding.pop_front_if(|event| event.is_finished()) {
            if event.has_untold_failure() && !self.failed.as_ref().is_some_and(Event::has_untold_failure) {
                self.failed = Some(event);
            }
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.flush();
    }
}
