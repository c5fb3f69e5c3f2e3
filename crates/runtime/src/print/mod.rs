//! A kernel's `printf`. Its code appends records to a log, and the host formats them when the launch has ended.

mod conversion;
mod float;
mod format;

use std::collections::BTreeMap;
use std::io::Write;

use lanewright_ir::{AddressSpace, GlobalData};

use crate::{Buffer, Device, Program, Result, system};

/// A log starts with the bytes that it has been offered, and those that it has room for.
const HEADER: usize = 16;

/// The log of one launch, laid out as [`Op::Print`](lanewright_ir::Op::Print) says.
pub(crate) struct PrintLog(pub Buffer);

impl PrintLog {
    pub fn new() -> Result<PrintLog> {
        let log = Buffer::sparse(HEADER + Device::PRINT_LOG_SIZE)?;
        log.part(0, HEADER)?.write(bytemuck::bytes_of(&[0, Device::PRINT_LOG_SIZE as u64]));
        Ok(PrintLog(log))
    }

    /// Writes to standard output.
    pub fn flush(&self, program: &Program) {
        let offered = self.words(0, 1)[0] as usize;
        let words = self.words(HEADER, offered.min(Device::PRINT_LOG_SIZE) / 8);
        let strings = Strings::of(program);
        let (mut rest, mut text) = (&words[..], Vec::new());
        let string_at = |address| strings.at(address);
        // Where a record was dropped, the log is still zero.
        while let Some((count @ 1.., after)) = rest.split_first()
            && let Some((record, after)) = after.split_at_checked(*count as usize)
        {
            format::append(&mut text, string_at(record[0]).unwrap_or_default(), &record[1..], string_at);
            if text.len() > Device::PRINT_LOG_SIZE {
                system::write_to_standard_output(&std::mem::take(&mut text));
            }
            rest = after;
        }
        system::write_to_standard_output(&text);
        if offered > Device::PRINT_LOG_SIZE {
            let limit = Device::PRINT_LOG_SIZE >> 20;
            let _ = writeln!(std::io::stderr(), "lanewright: a launch filled printf's {limit} MiB; the rest is lost");
        }
    }

    fn words(&self, offset: usize, count: usize) -> Vec<u64> {
        let mut words = vec![0; count];
        let part = self.0.part(offset, count * 8);
        part.and_then(|part| part.read(bytemuck::cast_slice_mut(&mut words))).expect("within the log, on the host");
        words
    }
}

/// A program's constant variables, by their addresses.
struct Strings<'a>(BTreeMap<u64, &'a GlobalData>);

impl<'a> Strings<'a> {
    fn of(program: &'a Program) -> Strings<'a> {
        let variables = program.0.variable_addresses.iter().copied().zip(program.module().globals.values());
        Strings(variables.filter(|(_, variable)| variable.space == AddressSpace::Constant).collect())
    }

    /// The bytes up to the first zero. No other memory is read, whatever address a kernel gives.
    fn at(&self, address: u64) -> Option<&'a [u8]> {
        let (start, variable) = self.0.range(..=address).next_back()?;
        let offset = Some(address - start).filter(|&offset| offset < variable.layout.size)?;
        variable.contents.get(offset as usize..).unwrap_or_default().split(|&byte| byte == 0).next()
    }
}
