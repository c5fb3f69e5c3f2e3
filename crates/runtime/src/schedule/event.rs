//! The nodes of the command graph.
//!
//! A thread holds at most one event's lock, never together with the board's, and runs no user code under it.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use smallvec::SmallVec;

use super::{Command, Scheduler};
use crate::fork::{self, Guard};
use crate::{Device, Error, ErrorKind, Result, lock};

/// A command's progress, or a signal from the host. Clones are the same event.
#[derive(Clone)]
pub struct Event(Arc<Node>);

/// The stages that an event goes through, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It waits for other events.
    #[default]
    Queued,
    /// It waits for a thread, or if it is a user event, for the host.
    Ready,
    Running,
    /// With or without success.
    Finished,
}

/// When an event reached each [`Status`].
#[derive(Clone, Copy, Debug)]
pub struct Times([Instant; 4]);

impl Times {
    pub fn at(&self, status: Status) -> Instant {
        self.0[status as usize]
    }
}

/// What a command needs of an event that it follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    Order,
    Success,
}

type Callback = Box<dyn FnOnce(Result<()>) + Send>;

struct Node {
    scheduler: Arc<Scheduler>,
    /// Of the process that made it.
    generation: u32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    status: Status,
    command: Option<Command>,
    /// True until the host finishes this user event.
    awaits_host: bool,
    /// How many prerequisites have not finished. Submission counts as one.
    unmet: usize,
    /// For waiters to follow. It holds every unfinished prerequisite, and perhaps some finished ones.
    prerequisites: SmallVec<[Event; 1]>,
    dependents: SmallVec<[(Event, Link); 1]>,
    callbacks: Vec<(Status, Callback)>,
    failure: Option<Error>,
    /// Whether a wait has returned the failure.
    is_told: bool,
    times: Option<Times>,
}

impl PartialEq for Event {
    fn eq(&self, other: &Event) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Event {
    /// An event that the host ends with [`Event::finish_by_host`].
    pub fn user(device: &Device) -> Event {
        Event::new(&device.scheduler, State { status: Status::Ready, awaits_host: true, ..State::default() })
    }

    pub fn finish_by_host(&self, outcome: Result<()>) -> Result<()> {
        if !std::mem::take(&mut self.state().awaits_host) {
            return Err(ErrorKind::Event.because("the host can finish only a user event, and only once"));
        }
        self.finish(outcome);
        self.0.scheduler.flush();
        Ok(())
    }

    /// Blocks until the event has finished, and meanwhile works on it and its prerequisites.
    pub fn wait(&self) -> Result<()> {
        self.join();
        let mut state = self.state();
        state.is_told = true;
        state.outcome()
    }

    /// The status, or the failure if it finished with one. This flushes, so that a loop around it ends.
    pub fn poll(&self) -> Result<Status> {
        self.0.scheduler.flush();
        let state = self.state();
        if state.status == Status::Finished { state.outcome().map(|()| state.status) } else { Ok(state.status) }
    }

    /// Present once a command of a timed queue has succeeded.
    pub fn times(&self) -> Option<Times> {
        let state = self.state();
        state.times.filter(|_| state.status == Status::Finished && state.failure.is_none())
    }

    /// Calls `callback` when the event has reached `status`, on any thread, with the failure if one is known by then.
    /// A callback for [`Status::Ready`] may come as late as the start of the command. This flushes, since the
    /// callback may be the caller's only way to wait.
    pub fn on(&self, status: Status, callback: impl FnOnce(Result<()>) + Send + 'static) {
        let mut state = self.state();
        if state.status < status {
            state.callbacks.push((status, Box::new(callback)));
            drop(state);
            return self.0.scheduler.flush();
        }
        let outcome = state.outcome();
        drop(state);
        callback(outcome);
    }

    pub(crate) fn submit<'a>(
        scheduler: &Arc<Scheduler>,
        command: Command,
        links: impl Iterator<Item = (&'a Event, Link)>,
        is_timed: bool,
    ) -> Event {
        let times = is_timed.then(|| Times([Instant::now(); 4]));
        let event = Event::new(scheduler, State { command: Some(command), unmet: 1, times, ..State::default() });
        for (prerequisite, link) in links.filter(|(event, link)| *link == Link::Success || !event.is_finished()) {
            event.follow(prerequisite, link);
        }
        event.meet(None);
        event
    }

    /// Like [`Self::wait`], but leaves a failure for a later wait to tell.
    pub fn join(&self) {
        self.0.scheduler.join(self);
    }

    pub(crate) fn belongs_to(&self, scheduler: &Arc<Scheduler>) -> bool {
        Arc::ptr_eq(&self.0.scheduler, scheduler)
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.state().status == Status::Finished
    }

    /// A command that did not run because its prerequisite failed adds no failure of its own.
    pub(crate) fn has_untold_failure(&self) -> bool {
        let state = self.state();
        !state.is_told && state.failure.as_ref().is_some_and(|error| error.kind != ErrorKind::PrerequisiteFailed)
    }

    pub(super) fn unfinished_prerequisite(&self) -> Option<Event> {
        loop {
            let last = self.state().prerequisites.last().cloned()?;
            if !last.is_finished() {
                return Some(last);
            }
            let prerequisites = &mut self.state().prerequisites;
            if prerequisites.last() == Some(&last) {
                prerequisites.pop();
            }
        }
    }

    /// For the thread that took the event from the board. Fails if the command is not to run.
    pub(super) fn start(&self) -> Result<Command> {
        let mut state = self.state();
        let (command, outcome) = (state.command.take(), state.outcome());
        let due = state.advance(Status::Running);
        drop(state);
        due.into_iter().for_each(|callback| callback(outcome.clone()));
        outcome.map(|()| command.expect("an event is posted once, and only if it has a command"))
    }

    pub(super) fn finish(&self, outcome: Result<()>) {
        let mut state = self.state();
        state.failure = outcome.clone().err();
        let due = state.advance(Status::Finished);
        let dependents = std::mem::take(&mut state.dependents);
        drop(state);
        for (dependent, link) in dependents {
            dependent.meet(outcome.as_ref().err().filter(|_| link == Link::Success));
        }
        self.0.scheduler.pool().progress.raise(usize::MAX);
        due.into_iter().for_each(|callback| callback(outcome.clone()));
    }

    fn new(scheduler: &Arc<Scheduler>, state: State) -> Event {
        Event(Arc::new(Node { scheduler: scheduler.clone(), generation: fork::generation(), state: Mutex::new(state) }))
    }

    fn state(&self) -> Guard<'_, State> {
        let mut state = lock(&self.0.state);
        if self.0.generation != fork::generation() && state.status < Status::Finished {
            let failure = ErrorKind::Forked.because("the command had not finished when the process forked");
            (state.status, state.awaits_host, state.failure) = (Status::Finished, false, Some(failure));
        }
        state
    }

    fn follow(&self, prerequisite: &Event, link: Link) {
        let mut state = self.state();
        state.unmet += 1;
        state.prerequisites.push(prerequisite.clone());
        drop(state);

        let mut theirs = prerequisite.state();
        if theirs.status < Status::Finished {
            return theirs.dependents.push((self.clone(), link));
        }
        let failure = theirs.failure.clone().filter(|_| link == Link::Success);
        drop(theirs);
        self.meet(failure.as_ref());
    }

    /// Notes that one prerequisite has finished, and posts the event if it was the last.
    fn meet(&self, failure: Option<&Error>) {
        let mut state = self.state();
        if let Some(cause) = failure {
            state.failure.get_or_insert_with(|| ErrorKind::PrerequisiteFailed.because(&cause.message));
        }
        state.unmet -= 1;
        if state.unmet == 0 {
            state.stamp(Status::Ready);
            // Letting go of them keeps a long queue's finished events from forming one long chain.
            let prerequisites = std::mem::take(&mut state.prerequisites);
            drop(state);
            drop(prerequisites);
            self.0.scheduler.post(self.clone());
        }
    }
}

impl State {
    fn outcome(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn stamp(&mut self, status: Status) {
        self.status = status;
        if let Some(Times(times)) = &mut self.times {
            times[status as usize] = Instant::now();
        }
    }

    /// Gives the callbacks that are due, for the caller to run once it has let go of the lock.
    fn advance(&mut self, status: Status) -> Vec<Callback> {
        self.stamp(status);
        self.callbacks.extract_if(.., |(wanted, _)| *wanted <= status).map(|(_, callback)| callback).collect()
    }
}
