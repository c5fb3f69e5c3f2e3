//! Spreads one command's tasks over threads, if there is enough work to be worth waking any.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::{Event, Scheduler, contained};
use crate::{Error, Result};

/// Work that takes less than this is done before a sleeping worker would arrive.
const SHORT: Duration = Duration::from_micros(20);

/// With this many tasks for each thread, running one alone to see how long it takes costs little.
const PLENTY_PER_THREAD: u64 = 32;

/// Independent pieces of work. They start in ascending order, so one may wait for an earlier one.
pub(crate) trait Tasks: Send + Sync {
    fn count(&self) -> u64;
    /// Shared with the commands that run the same code.
    fn pace(&self) -> &Pace;
    /// Called before any task runs.
    fn begin(&self) -> Result<()> {
        Ok(())
    }
    fn run(&self, tasks: Range<u64>) -> Result<()>;
    /// Called once no task is running or will run. Gives the outcome with which the event finishes.
    fn conclude(self: Box<Self>, outcome: Result<()>) -> Result<()> {
        outcome
    }
}

/// How long a task has lately taken, in nanoseconds; 0 until one has run.
#[derive(Default)]
pub(crate) struct Pace(AtomicU64);

impl Pace {
    fn estimate(&self, tasks: u64) -> Option<Duration> {
        Some(self.0.load(Relaxed)).filter(|&each| each > 0).map(|each| Duration::from_nanos(each.saturating_mul(tasks)))
    }

    /// A slow run is believed at once and forgotten by halves, since a needless wake-up costs far less than a long
    /// launch on one core.
    fn record(&self, busy: Duration, tasks: u64) {
        let each = (busy.as_nanos() as u64).div_ceil(tasks.max(1));
        self.0.store(each.max(self.0.load(Relaxed) / 2).max(1), Relaxed);
    }
}

/// Tasks that several threads are taking from. The last of them to let go finishes the event.
pub(super) struct Job {
    pub event: Event,
    scheduler: Arc<Scheduler>,
    tasks: Box<dyn Tasks>,
    /// The first task that nobody has taken.
    next: AtomicU64,
    busy_nanoseconds: AtomicU64,
    failure: OnceLock<Error>,
}

impl Job {
    /// Runs tasks alone for as long as the whole looks short, and then shares the rest.
    pub fn lead(scheduler: &Arc<Scheduler>, event: Event, tasks: Box<dyn Tasks>) {
        let (count, threads) = (tasks.count(), scheduler.threads as u64);
        let began = Instant::now();
        let alone = contained(|| match tasks.begin().map(|()| tasks.pace().estimate(count))? {
            _ if threads == 1 || count == 1 => tasks.run(0..count).map(|()| count),
            Some(estimate) if estimate >= SHORT => Ok(0),
            None if count < PLENTY_PER_THREAD * threads => Ok(0),
            _ => run_while_short(&*tasks, began),
        });
        match alone {
            Ok(done) if done < count => {
                let job = Arc::new(Job {
                    event,
                    scheduler: scheduler.clone(),
                    tasks,
                    next: AtomicU64::new(done),
                    busy_nanoseconds: AtomicU64::new(began.elapsed().as_nanos() as u64),
                    failure: OnceLock::new(),
                });
                scheduler.share(job.clone(), (threads.min(count - done) - 1) as usize);
                Job::help(job);
            }
            outcome => conclude(&event, tasks, began.elapsed(), outcome.map(drop)),
        }
    }

    pub fn help(job: Arc<Job>) {
        let began = Instant::now();
        if let Err(error) = contained(|| std::iter::from_fn(|| job.take()).try_for_each(|range| job.tasks.run(range))) {
            job.failure.get_or_init(|| error);
            job.next.store(job.tasks.count(), Relaxed);
        }
        job.busy_nanoseconds.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        // Once it is off the board, only threads that are at work on the job hold it.
        job.scheduler.withdraw(&job);
        if let Some(Job { event, tasks, busy_nanoseconds, failure, .. }) = Arc::into_inner(job) {
            let busy = Duration::from_nanos(busy_nanoseconds.into_inner());
            conclude(&event, tasks, busy, failure.into_inner().map_or(Ok(()), Err));
        }
    }

    /// Ranges shrink as the end nears: large ones keep the counter cold, and small ones let all finish together.
    fn take(&self) -> Option<Range<u64>> {
        let (count, threads) = (self.tasks.count(), self.scheduler.threads as u64);
        let end = |start: u64| start + (count - start).div_ceil(4 * threads);
        let start = self.next.fetch_update(Relaxed, Relaxed, |start| (start < count).then(|| end(start))).ok()?;
        Some(start..end(start))
    }
}

/// Runs growing ranges, and looks at the clock between them. Gives the number of tasks that were run.
fn run_while_short(tasks: &dyn Tasks, began: Instant) -> Result<u64> {
    let count = tasks.count();
    let mut done = 0;
    while done < count && (done == 0 || began.elapsed() < SHORT) {
        // Early tasks may be unlike later ones, so no range is a large part of the whole.
        let end = count.min(done + (done + 1).min(count.div_ceil(8)));
        tasks.run(done..end)?;
        done = end;
    }
    Ok(done)
}

/// The tasks go first, so that their buffers are released by the time that a waiter returns.
fn conclude(event: &Event, tasks: Box<dyn Tasks>, busy: Duration, outcome: Result<()>) {
    tasks.pace().record(busy, tasks.count());
    event.finish(contained(move || tasks.conclude(outcome)));
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::num::NonZeroUsize;
    use std::sync::{Barrier, Mutex};

    use super::*;
    use crate::{Command, Device, ErrorKind, Order, Queue, Settings, lock};

    struct Closure<F>(u64, Arc<Pace>, F);

    impl<F: Fn(u64) -> Result<()> + Send + Sync> Tasks for Closure<F> {
        fn count(&self) -> u64 {
            self.0
        }

        fn pace(&self) -> &Pace {
            &self.1
        }

        fn run(&self, mut tasks: Range<u64>) -> Result<()> {
            tasks.try_for_each(&self.2)
        }
    }

    fn queue(threads: usize) -> Queue {
        let device = Device::new(Settings { threads: NonZeroUsize::new(threads), ..Settings::default() }).unwrap();
        Queue::new(&device, Order::InOrder, false)
    }

    fn run(queue: &Queue, tasks: impl Tasks + 'static) -> Result<()> {
        queue.enqueue(Command::tasks(tasks), &[])?.wait()
    }

    #[test]
    fn every_task_runs_once_on_no_more_threads_than_allowed() {
        for threads in [1, 2, 5] {
            let (queue, pace) = (queue(threads), Arc::default());
            for count in [0, 1, 2, 7, 64, 1000, 50_000] {
                let log = Arc::new(Mutex::new(Vec::new()));
                let writer = log.clone();
                let note = move |task| {
                    lock(&writer).push((task, std::thread::current().id()));
                    Ok(())
                };
                run(&queue, Closure(count, Arc::clone(&pace), note)).unwrap();
                let (mut tasks, runners): (Vec<u64>, HashSet<_>) = lock(&log).iter().copied().unzip();
                tasks.sort_unstable();
                assert!(tasks.into_iter().eq(0..count), "{count} tasks on {threads} threads");
                assert!(runners.len() <= threads);
            }
        }
    }

    /// Each task can end only once all four have started.
    #[test]
    fn a_few_long_tasks_get_a_thread_each_whether_waited_for_or_flushed() {
        let queue = queue(4);
        for pace in [Pace::default(), Pace(AtomicU64::new(1_000_000))] {
            let (meeting, (sender, leaders)) = (Barrier::new(4), std::sync::mpsc::channel());
            let is_flushed = pace.estimate(1).is_some();
            let meet = move |_| {
                sender.send(meeting.wait().is_leader()).unwrap();
                Ok(())
            };
            queue.enqueue(Command::tasks(Closure(4, Arc::new(pace), meet)), &[]).unwrap();
            if is_flushed {
                queue.flush()
            } else {
                queue.finish().unwrap()
            }
            assert_eq!(leaders.iter().filter(|&is_leader| is_leader).count(), 1);
        }
    }

    /// The first task outlasts `SHORT`, and the other two can only end together.
    #[test]
    fn a_launch_that_was_thought_short_is_shared_once_it_proves_long() {
        let meeting = Barrier::new(2);
        let task = move |task| {
            if task == 0 {
                std::thread::sleep(SHORT)
            } else {
                _ = meeting.wait()
            }
            Ok(())
        };
        let pace = Arc::new(Pace(AtomicU64::new(1)));
        run(&queue(2), Closure(3, pace.clone(), task)).unwrap();
        assert!(pace.estimate(3).unwrap() >= SHORT);
    }

    #[test]
    fn a_failed_or_panicking_task_fails_the_command_and_spares_the_pool() {
        let queue = queue(3);
        let failing = |task| if task == 5 { Err(ErrorKind::KernelFailed.because("five")) } else { Ok(()) };
        assert_eq!(run(&queue, Closure(9, Arc::default(), failing)).unwrap_err().message, "five");
        let panicking = |task| if task == 5 { panic!("five") } else { Ok(()) };
        assert_eq!(run(&queue, Closure(9, Arc::default(), panicking)).unwrap_err().kind, ErrorKind::Internal);
        assert_eq!(run(&queue, Closure(9, Arc::default(), |_| Ok(()))), Ok(()));
    }
}
