use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use lanewright_runtime::{self as runtime, Order, Queue, Status};

use crate::{Device, Error};

/// Launches that run one after another while the host goes on. [`Device::stream`] makes one.
///
/// A buffer knows which launches use it. So a launch on another stream, and the host's own reads and writes, wait for
/// those that they would race with.
///
/// ```
/// use lanewright::{Device, kernel};
///
/// #[kernel]
/// fn add(i: usize, amount: u32, numbers: &mut [u32]) {
///     numbers[i] += amount;
/// }
///
/// let device = Device::cpu()?;
/// let (stream, mut numbers) = (device.stream(), device.zeros::<u32>(4)?);
/// add::enqueue(&stream, 4, 1, &mut numbers)?;
/// let event = add::enqueue(&stream, 2, 10, &mut numbers)?;
/// event.wait()?;
/// assert!(event.is_finished() && event.duration().is_some());
/// assert_eq!(numbers.to_vec(), [11, 11, 1, 1]);
/// # Ok::<(), lanewright::Error>(())
/// ```
pub struct Stream {
    pub(crate) device: Device,
    pub(crate) queue: Queue,
    pub(crate) id: u64,
}

impl Stream {
    pub(crate) fn new(device: &Device) -> Stream {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let queue = Queue::new(&device.inner, Order::InOrder, true);
        Stream { device: device.clone(), queue, id: COUNT.fetch_add(1, Relaxed) }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for all the launches so far.
    ///
    /// # Errors
    /// If one has failed, and no wait has said so yet.
    pub fn finish(&self) -> Result<(), Error> {
        self.queue.finish().map_err(Error)
    }

    /// An event that finishes when all the launches so far have.
    pub fn mark(&self) -> Event {
        Event(self.queue.marker(&[]).expect("only a prerequisite can be refused"))
    }

    /// Holds back later launches until the event has finished.
    ///
    /// # Errors
    /// If the event is that of an unrelated device.
    pub fn wait_for(&self, event: &Event) -> Result<(), Error> {
        self.queue.barrier(std::slice::from_ref(&event.0)).map(drop).map_err(Error)
    }
}

/// The progress of a launch on a [`Stream`]. Clones are the same event.
#[derive(Clone)]
pub struct Event(pub(crate) runtime::Event);

impl Event {
    /// Waits until it has finished.
    ///
    /// # Errors
    /// If the launch failed, or did not run because one on another stream that it had to follow failed.
    pub fn wait(&self) -> Result<(), Error> {
        self.0.wait().map_err(Error)
    }

    /// Whether it has finished or failed.
    pub fn is_finished(&self) -> bool {
        self.0.poll().ok().is_none_or(|status| status == Status::Finished)
    }

    /// How long the launch ran, once it has succeeded.
    pub fn duration(&self) -> Option<Duration> {
        self.0.times().map(|times| times.at(Status::Finished) - times.at(Status::Running))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Stream").field(&self.device).finish()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Event").field("is_finished", &self.is_finished()).finish()
    }
}
