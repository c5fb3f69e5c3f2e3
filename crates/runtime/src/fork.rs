//! Keeps the runtime usable in the child of a `fork`, which has none of its parent's other threads.
//!
//! A fork waits until no other thread holds one of our locks, so the child finds them all free. The child then counts a
//! new generation. It starts its own workers, and events of an earlier generation that had not finished have failed.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

/// A holder may itself be waiting for the thread that forks. The parent must never hang for the sake of the child.
const PATIENCE: Duration = Duration::from_secs(10);
const NAP: Duration = Duration::from_micros(50);

/// How many threads have a [`Delay`]. Threads count apart, so that they do not contend for a cache line.
#[repr(align(128))]
struct Count(AtomicUsize);

static COUNTS: [Count; 32] = [const { Count(AtomicUsize::new(0)) }; 32];
static IS_FORKING: AtomicBool = AtomicBool::new(false);
static GENERATION: AtomicU32 = AtomicU32::new(0);

struct Thread {
    count: &'static AtomicUsize,
    delays: Cell<usize>,
}

thread_local! {
    static THREAD: Thread = {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        Thread { count: &COUNTS[THREADS.fetch_add(1, Relaxed) % COUNTS.len()].0, delays: Cell::new(0) }
    };
    /// The interpreter's one lock, which the thread that forks holds.
    static INTERPRETER: Cell<Option<MutexGuard<'static, ()>>> = const { Cell::new(None) };
}

/// While it lives, no other thread forks. It is for work that a child could not pick up, such as filling a lazy value.
pub struct Delay(PhantomData<*const Thread>);

pub fn delay_forks() -> Delay {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| crate::system::around_fork(before, in_parent, in_child));
    THREAD.with(|thread| {
        if thread.delays.replace(thread.delays.get() + 1) > 0 {
            return;
        }
        // Either this thread sees the flag, or the one that forks sees the count.
        thread.count.fetch_add(1, SeqCst);
        while IS_FORKING.load(SeqCst) {
            thread.count.fetch_sub(1, SeqCst);
            std::thread::sleep(NAP);
            thread.count.fetch_add(1, SeqCst);
        }
    });
    Delay(PhantomData)
}

impl Drop for Delay {
    fn drop(&mut self) {
        THREAD.with(|thread| {
            if thread.delays.replace(thread.delays.get() - 1) == 1 {
                thread.count.fetch_sub(1, Release);
            }
        });
    }
}

/// How many forks lie between this process and the one that loaded us.
pub(crate) fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// The thread that forks has a delay of its own throughout, so that the host's other handlers may call us.
extern "C" fn before() {
    let mut delay = delay_forks();
    while IS_FORKING.swap(true, SeqCst) && THREAD.with(|thread| thread.delays.get()) == 1 {
        // Another thread began a fork first, and waits for this delay to end.
        drop(delay);
        delay = delay_forks();
    }
    std::mem::forget(delay);
    let began = Instant::now();
    while COUNTS.iter().map(|count| count.0.load(SeqCst)).sum::<usize>() > 1 && began.elapsed() < PATIENCE {
        std::thread::sleep(NAP);
    }
    _ = INTERPRETER.try_with(|held| held.set(Some(lanewright_interp::lock_for_update())));
}

extern "C" fn in_parent() {
    _ = INTERPRETER.try_with(Cell::take);
    IS_FORKING.store(false, SeqCst);
    drop(Delay(PhantomData));
}

extern "C" fn in_child() {
    COUNTS.iter().for_each(|count| count.0.store(0, Relaxed));
    THREAD.with(|thread| thread.count.store(1, Relaxed));
    GENERATION.fetch_add(1, Relaxed);
    in_parent();
}

/// Takes a lock. No lock here guards an invariant that a panic could leave broken, so poison is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    let _delay = delay_forks();
    Guard { guard: mutex.lock().unwrap_or_else(PoisonError::into_inner), _delay }
}

/// The lock is let go before the delay.
pub struct Guard<'a, T> {
    guard: MutexGuard<'a, T>,
    _delay: Delay,
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}
