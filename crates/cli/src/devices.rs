//! `lanewright devices`, and the names by which `--device` picks one.

use lanewright_runtime::{Device, DeviceKind, Settings};

use crate::failure::{Failure, Result, Status};
use crate::output;

pub fn list(settings: Settings) -> Result<()> {
    let line = |(number, device): (usize, Device)| {
        let size = match device.description() {
            Some(description) => format!("units={}", description.compute_units),
            None => format!("threads={}", device.threads()),
        };
        format!("{number}  {}  {size}  {}\n", device.kind().name(), device.name())
    };
    output::print(Device::new(settings)?.all().enumerate().map(line).collect::<String>())
}

/// The device with this number in the list, or the first of this kind.
pub fn named(name: &str, settings: Settings) -> Result<Device> {
    let cpu = Device::new(settings)?;
    let found = match DeviceKind::ALL.into_iter().find(|kind| kind.name() == name) {
        Some(kind) => cpu.others(kind).into_iter().next(),
        None => name.parse().ok().and_then(|number| cpu.all().nth(number)),
    };
    found.ok_or_else(|| {
        Failure::new(Status::Usage, format!("there is no device `{name}`; `lanewright devices` lists them"))
    })
}
