//! Internal to Lanewright: devices, buffers, programs, queues and threads.
//!
//! A [`Device`] builds a [`Program`], whose [`Kernel`]s become [`Command`]s once they have a [`Shape`] and
//! [`Argument`]s. A [`Queue`] orders commands, and gives an [`Event`] for each.
//!
//! - Machine code is made when a launch is prepared, for that kind of launch, so its errors come back at once.
//! - Enqueuing never runs a command. Waiting does, on the waiter's thread; so does flushing, on the workers'.

pub mod accelerator;
mod argument;
mod buffer;
mod cuda;
mod device;
mod error;
mod faults;
mod foreign;
mod fork;
mod image;
mod interpreted;
pub mod journal;
mod kernel;
mod launch;
mod print;
mod program;
mod queue;
mod schedule;
mod settings;
mod shape;
mod shared;
mod strided;
pub mod system;
mod variants;

pub use argument::{Argument, Element, NumberClass, NumberType};
pub use buffer::{Buffer, Intent};
pub use device::{Description, Device, DeviceKind, Limits};
pub use error::{Error, ErrorKind, Result};
pub use foreign::PLATFORM_NAME;
pub use fork::{delay_forks, lock};
pub use image::{ChannelOrder, ChannelType, Image, ImageFormat};
pub use kernel::Kernel;
pub use lanewright_compiler::{Check, Isa, Options, Source, Tuning, add_text_pass};
pub use program::Program;
pub use queue::{Order, Queue};
pub use schedule::{Command, Event, Status, Times};
pub use settings::{CpuPath, Settings};
pub use shape::Shape;
pub use shared::SharedMemory;
pub use strided::{Pitches, Strided};
