//! Decides which thread runs which command.
//!
//! Commands form a graph of [`Event`]s. One whose prerequisites have finished is put on the board, and nobody is
//! woken for it yet. Two kinds of thread take work from there:
//!
//! - A **waiter** runs only what its own event needs, since an unrelated command might be waiting for that very
//!   thread to return. It calls workers for whatever it leaves on the board. So a short launch that is followed by
//!   a wait involves no other thread.
//! - A **worker** runs anything. Workers are called by a flush, or to share a launch that is not short. An idle one
//!   spins briefly, then sleeps, and after some seconds ends.

mod event;
mod job;
mod observed;
mod signal;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub(crate) use event::Link;
pub use event::{Event, Status, Times};
pub(crate) use job::{Pace, Tasks};

use crate::fork::{self, Guard};
use crate::{Result, lock};
use job::Job;
use signal::Signal;

const WORKER_LIFETIME: Duration = Duration::from_secs(10);

/// What an event does when its turn comes.
pub struct Command(Action);

enum Action {
    Host(Box<dyn FnOnce() -> Result<()> + Send>),
    Tasks(Box<dyn Tasks>),
}

impl Command {
    /// A command that runs a closure on one thread.
    pub fn host(work: impl FnOnce() -> Result<()> + Send + 'static) -> Command {
        Command(Action::Host(Box::new(work)))
    }

    pub fn nothing() -> Command {
        Command::host(|| Ok(()))
    }

    pub(crate) fn tasks(tasks: impl Tasks + 'static) -> Command {
        Command(Action::Tasks(Box::new(tasks)))
    }
}

pub(crate) struct Scheduler {
    /// The most threads that share one job, and the most workers.
    pub threads: usize,
    first_pool: Pool,
}

/// The workers of one process, and their work.
#[derive(Default)]
struct Pool {
    generation: u32,
    /// What takes its place in the child of a fork.
    successor: OnceLock<Box<Pool>>,
    board: Mutex<Board>,
    /// Raised when workers are wanted.
    call: Signal,
    /// Raised when an event becomes ready, is shared or finishes.
    progress: Signal,
}

#[derive(Default)]
struct Board {
    ready: VecDeque<Event>,
    /// Jobs that want more threads, each with its number of free seats.
    shared: Vec<(Arc<Job>, usize)>,
    workers: usize,
    busy_workers: usize,
}

enum Work {
    Start(Event),
    Help(Arc<Job>),
}

impl Scheduler {
    pub fn new(threads: usize) -> Scheduler {
        Scheduler { threads, first_pool: Pool::new() }
    }

    fn pool(&self) -> &Pool {
        let mut pool = &self.first_pool;
        while pool.generation != fork::generation() {
            let _delay = fork::delay_forks();
            pool = pool.successor.get_or_init(|| Box::new(Pool::new()));
        }
        pool
    }

    /// Calls a worker for each ready command.
    pub fn flush(self: &Arc<Self>) {
        let board = lock(&self.pool().board);
        let wanted = board.ready.len();
        self.call_workers(board, wanted);
    }

    /// Works towards an event until it has finished.
    fn join(self: &Arc<Self>, target: &Event) {
        // Each is an unfinished prerequisite of the one before it.
        let mut chain = Vec::new();
        while !target.is_finished() {
            let seen = self.pool().progress.count();
            let event = chain.last().unwrap_or(target);
            if event.is_finished() {
                chain.pop();
            } else if let Some(prerequisite) = event.unfinished_prerequisite() {
                chain.push(prerequisite);
            } else {
                let mut board = lock(&self.pool().board);
                let work = board.take(|candidate| candidate == event);
                let left = board.ready.len();
                self.call_workers(board, left);
                match work {
                    Some(work) => self.perform(work),
                    None => _ = self.pool().progress.wait_past(seen, Duration::MAX),
                }
            }
        }
        self.flush();
    }

    fn serve(self: Arc<Self>) {
        let (pool, mut has_timed_out) = (self.pool(), false);
        let mut board = lock(&pool.board);
        loop {
            if let Some(work) = board.take(|_| true) {
                board.busy_workers += 1;
                let left = board.ready.len();
                self.call_workers(board, left);
                self.perform(work);
                board = lock(&pool.board);
                board.busy_workers -= 1;
                has_timed_out = false;
            } else if has_timed_out {
                board.workers -= 1;
                return;
            } else {
                // Read under the lock, so that a call for work that is posted from now on is not missed.
                let seen = pool.call.count();
                drop(board);
                has_timed_out = !pool.call.wait_past(seen, WORKER_LIFETIME);
                board = lock(&pool.board);
            }
        }
    }

    fn perform(self: &Arc<Self>, work: Work) {
        match work {
            Work::Help(job) => Job::help(job),
            Work::Start(event) => match event.start() {
                Ok(Command(Action::Tasks(tasks))) => Job::lead(self, event, tasks),
                Ok(Command(Action::Host(work))) => event.finish(contained(work)),
                Err(error) => event.finish(Err(error)),
            },
        }
    }

    fn post(&self, event: Event) {
        lock(&self.pool().board).ready.push_back(event);
        self.pool().progress.raise(usize::MAX);
    }

    fn share(self: &Arc<Self>, job: Arc<Job>, seats: usize) {
        let mut board = lock(&self.pool().board);
        board.shared.push((job, seats));
        self.call_workers(board, seats);
        self.pool().progress.raise(usize::MAX);
    }

    fn withdraw(&self, job: &Arc<Job>) {
        lock(&self.pool().board).shared.retain(|(listed, _)| !Arc::ptr_eq(listed, job));
    }

    /// Wakes idle workers, and starts more if those are too few.
    fn call_workers(self: &Arc<Self>, mut board: Guard<Board>, wanted: usize) {
        if wanted == 0 {
            return;
        }
        let idle = board.workers - board.busy_workers;
        let new = wanted.saturating_sub(idle).min(self.threads - board.workers);
        board.workers += new;
        drop(board);
        self.pool().call.raise(wanted.min(idle));
        for _ in 0..new {
            let scheduler = self.clone();
            // Where the system has no thread to spare, waiters do all the work.
            if std::thread::Builder::new().name("lanewright".into()).spawn(|| scheduler.serve()).is_err() {
                lock(&self.pool().board).workers -= 1;
            }
        }
    }
}

impl Pool {
    fn new() -> Pool {
        Pool { generation: fork::generation(), ..Pool::default() }
    }
}

impl Board {
    /// Jobs come before new commands, since what has started should finish first.
    fn take(&mut self, is_wanted: impl Fn(&Event) -> bool) -> Option<Work> {
        if let Some((job, seats)) = self.shared.iter_mut().find(|(job, seats)| *seats > 0 && is_wanted(&job.event)) {
            *seats -= 1;
            return Some(Work::Help(job.clone()));
        }
        let position = self.ready.iter().position(is_wanted)?;
        self.ready.remove(position).map(Work::Start)
    }
}

/// A command that panics must still finish its event, or its waiters would hang.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    lanewright_compiler::contain_panic(|| "a queued command".into(), work)?
}
