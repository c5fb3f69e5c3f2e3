//! The event graph, queues and buffers, through the crate's own interface.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use lanewright_runtime::*;

fn device() -> Device {
    Device::new(Settings { threads: NonZeroUsize::new(3), ..Settings::default() }).unwrap()
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<usize>>>);

impl Log {
    fn note(&self, entry: usize) -> Command {
        let log = self.clone();
        Command::host(move || {
            lock(&log.0).push(entry);
            Ok(())
        })
    }

    fn entries(&self) -> Vec<usize> {
        lock(&self.0).clone()
    }
}

fn failing() -> Command {
    Command::host(|| Err(ErrorKind::KernelFailed.because("broken")))
}

#[test]
fn enqueuing_runs_nothing_and_a_waiter_does_the_work_itself() {
    let queue = Queue::new(&device(), Order::InOrder, false);
    let (sender, runners) = mpsc::channel();
    for sender in [sender.clone(), sender] {
        let report = move || sender.send(thread::current().id()).map_err(|_| unreachable!());
        queue.enqueue(Command::host(report), &[]).unwrap();
    }
    assert!(runners.try_recv().is_err());
    queue.finish().unwrap();
    assert_eq!(Vec::from_iter(runners), [thread::current().id(); 2]);
}

#[test]
fn a_flush_alone_brings_progress_and_callbacks() {
    let (queue, log) = (Queue::new(&device(), Order::InOrder, false), Log::default());
    queue.enqueue(log.note(1), &[]).unwrap();
    let last = queue.enqueue(log.note(2), &[]).unwrap();
    let (sender, stages) = mpsc::channel();
    for (status, sender) in [(Status::Finished, sender.clone()), (Status::Running, sender)] {
        last.on(status, move |outcome| sender.send((status, outcome)).unwrap());
    }
    queue.flush();
    assert_eq!(Vec::from_iter(stages), [(Status::Running, Ok(())), (Status::Finished, Ok(()))]);
    assert_eq!(log.entries(), [1, 2]);
}

#[test]
fn a_long_queue_behind_a_user_event_runs_in_order() {
    let (device, log) = (device(), Log::default());
    let (queue, gate) = (Queue::new(&device, Order::InOrder, false), Event::user(&device));
    let first = queue.enqueue(log.note(0), std::slice::from_ref(&gate)).unwrap();
    (1..50_000).for_each(|entry| drop(queue.enqueue(log.note(entry), &[]).unwrap()));
    assert_eq!((first.poll(), log.entries()), (Ok(Status::Queued), vec![]));
    gate.finish_by_host(Ok(())).unwrap();
    queue.finish().unwrap();
    assert!(log.entries().into_iter().eq(0..50_000));
    assert_eq!(gate.finish_by_host(Ok(())).unwrap_err().kind, ErrorKind::Event);
}

#[test]
fn out_of_order_commands_overtake_until_a_barrier() {
    let (device, log) = (device(), Log::default());
    let (queue, gate) = (Queue::new(&device, Order::OutOfOrder, false), Event::user(&device));
    queue.enqueue(log.note(1), std::slice::from_ref(&gate)).unwrap();
    let free = queue.enqueue(log.note(2), &[]).unwrap();
    queue.barrier(&[free]).unwrap();
    queue.enqueue(log.note(3), &[]).unwrap().wait().unwrap();
    queue.barrier(&[]).unwrap();
    let held = queue.enqueue(log.note(4), &[]).unwrap();
    assert_eq!(held.poll(), Ok(Status::Queued));
    gate.finish_by_host(Ok(())).unwrap();
    queue.finish().unwrap();
    assert_eq!(log.entries(), [2, 3, 1, 4]);
}

#[test]
fn a_waiter_leaves_an_unrelated_command_to_the_workers() {
    let queue = Queue::new(&device(), Order::OutOfOrder, false);
    let (sender, go_ahead) = mpsc::channel();
    let blocked = queue.enqueue(Command::host(move || go_ahead.recv().map_err(|_| unreachable!())), &[]).unwrap();
    queue.enqueue(Command::nothing(), &[]).unwrap().wait().unwrap();
    sender.send(()).unwrap();
    assert_eq!(blocked.wait(), Ok(()));
}

#[test]
fn a_failure_is_told_once_and_stops_only_its_dependents() {
    let (queue, log) = (Queue::new(&device(), Order::InOrder, false), Log::default());
    let broken = queue.enqueue(failing(), &[]).unwrap();
    let dependent = queue.enqueue(log.note(1), &[broken]).unwrap();
    let later = queue.enqueue(log.note(2), &[]).unwrap();
    assert_eq!(queue.wait(&later).unwrap_err().message, "broken");
    assert_eq!(dependent.wait().unwrap_err().kind, ErrorKind::PrerequisiteFailed);
    assert_eq!((queue.finish(), log.entries()), (Ok(()), vec![2]));

    assert!(queue.enqueue(failing(), &[]).unwrap().wait().is_err());
    assert_eq!(queue.finish(), Ok(()));
}

#[test]
fn an_event_of_another_device_is_refused() {
    let outcome = Queue::new(&device(), Order::InOrder, false).marker(&[Event::user(&device())]);
    assert_eq!(outcome.err().map(|error| error.kind), Some(ErrorKind::Event));
}

#[test]
fn many_threads_can_build_and_launch_on_one_queue() {
    let device = device();
    let queue = Queue::new(&device, Order::OutOfOrder, true);
    let client = |step: u8| {
        let source = format!("kernel void add(global uchar *p) {{ p[get_global_id(0)] += {step}; }}");
        let kernel = Program::build(&device, "add.cl", &source, &Options::default()).unwrap().kernel("add").unwrap();
        let (buffer, mut previous) = (Buffer::zeroed(1 << 14).unwrap(), Vec::new());
        for _ in 0..20 {
            // SAFETY: each work-item touches its own byte, and each launch follows the one before.
            #[expect(unsafe_code)]
            let command = unsafe { kernel.launch(&Shape::new(&[1 << 14]), &[Argument::Buffer(Some(buffer.clone()))]) };
            previous = vec![queue.enqueue(command.unwrap(), &previous).unwrap()];
        }
        previous[0].wait().unwrap();
        let times = previous[0].times().unwrap();
        assert!(
            [Status::Queued, Status::Ready, Status::Running, Status::Finished]
                .map(|status| times.at(status))
                .is_sorted()
        );
        assert_eq!(buffer.to_vec().unwrap(), vec![20 * step; 1 << 14]);
    };
    thread::scope(|scope| (0..8).for_each(|step| drop(scope.spawn(move || client(step)))));
}

#[test]
fn buffers_are_aligned_and_zeroed_and_parts_stay_inside() {
    for size in [0, 1, 5000, (2 << 20) + 1] {
        for buffer in [Buffer::zeroed(size).unwrap(), Buffer::guarded(size).unwrap()] {
            assert!(buffer.address().is_multiple_of(128) && buffer.to_vec().unwrap() == vec![0; size]);
            buffer.part(size / 2, size - size / 2).unwrap().fill(&[1, 2, 3]);
            let expected = std::iter::repeat_n(0, size / 2).chain([1, 2, 3].into_iter().cycle()).take(size);
            assert!(buffer.to_vec().unwrap().into_iter().eq(expected));
            assert!(buffer.part(size, 1).is_err() && buffer.part(1, usize::MAX).is_err());
        }
    }
    for outcome in [Buffer::zeroed(usize::MAX), Buffer::zeroed(1 << 60), Buffer::guarded(usize::MAX)] {
        assert_eq!(outcome.err().map(|error| error.kind), Some(ErrorKind::OutOfMemory));
    }
}
