//! A kernel's `printf`. Its code appends records to a log, and the host formats them when the launch has ended.

mod conversion;
mod float;
mod format;
mod rust;

use std::collections::BTreeMap;
use std::io::Write;

use lanewright_ir::{AddressSpace, GlobalData, Module, RUST_FORMAT};

use crate::{Buffer, Device, Program, Result, system};

/// The log of one launch on the CPU, laid out as [`Op::Print`](lanewright_ir::Op::Print) says.
pub(crate) struct PrintLog(pub Buffer);

impl PrintLog {
    /// The bytes that it has been offered, and those that it has room for.
    pub const HEADER: [u64; 2] = [0, Device::PRINT_LOG_SIZE as u64];
    pub const SIZE: usize = size_of_val(&Self::HEADER) + Device::PRINT_LOG_SIZE;

    pub fn new() -> Result<PrintLog> {
        let log = Buffer::sparse(Self::SIZE)?;
        log.part(0, size_of_val(&Self::HEADER))?.write(bytemuck::bytes_of(&Self::HEADER));
        Ok(PrintLog(log))
    }

    pub fn flush(&self, program: &Program) {
        let read = |offset, bytes: &mut [u8]| self.0.part(offset, bytes.len())?.read(bytes);
        flush(read, program.module(), &program.0.variable_addresses).expect("the log is the host's, and that long");
    }
}

/// Writes a log to standard output, given a way to read it at an offset, and the addresses of the module's variables.
pub(crate) fn flush(read: impl Fn(usize, &mut [u8]) -> Result<()>, module: &Module, addresses: &[u64]) -> Result<()> {
    let mut offered = 0u64;
    read(0, bytemuck::bytes_of_mut(&mut offered))?;
    let mut words = vec![0u64; (offered as usize).min(Device::PRINT_LOG_SIZE) / 8];
    if !words.is_empty() {
        read(size_of_val(&PrintLog::HEADER), bytemuck::cast_slice_mut(&mut words))?;
    }
    let strings = Strings::of(module, addresses);
    let (mut rest, mut text) = (&words[..], Vec::new());
    let string_at = |address| strings.at(address);
    // Where a record was dropped, the log is still zero.
    while let Some((count @ 1.., after)) = rest.split_first()
        && let Some((record, after)) = after.split_at_checked(*count as usize)
    {
        let format = string_at(record[0]).unwrap_or_default();
        match format.strip_prefix(RUST_FORMAT.as_bytes()) {
            Some(format) => rust::append(&mut text, format, &record[1..]),
            None => format::append(&mut text, format, &record[1..], string_at),
        }
        if text.len() > Device::PRINT_LOG_SIZE {
            system::write_to_standard_output(&std::mem::take(&mut text));
        }
        rest = after;
    }
    system::write_to_standard_output(&text);
    if offered as usize > Device::PRINT_LOG_SIZE {
        let limit = Device::PRINT_LOG_SIZE >> 20;
        let _ = writeln!(std::io::stderr(), "lanewright: a launch filled printf's {limit} MiB; the rest is lost");
    }
    Ok(())
}

/// A program's constant variables, by their addresses.
struct Strings<'a>(BTreeMap<u64, &'a GlobalData>);

impl<'a> Strings<'a> {
    fn of(module: &'a Module, addresses: &[u64]) -> Strings<'a> {
        let variables = addresses.iter().copied().zip(module.globals.values());
        Strings(variables.filter(|(_, variable)| variable.space == AddressSpace::Constant).collect())
    }

    /// The bytes up to the first zero. No other memory is read, whatever address a kernel gives.
    fn at(&self, address: u64) -> Option<&'a [u8]> {
        let (start, variable) = self.0.range(..=address).next_back()?;
        let offset = Some(address - start).filter(|&offset| offset < variable.layout.size)?;
        variable.contents.get(offset as usize..).unwrap_or_default().split(|&byte| byte == 0).next()
    }
}
