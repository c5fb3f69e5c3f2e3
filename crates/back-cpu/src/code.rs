//! What a code generator gives.

use std::fmt::Write;

use lanewright_ir::Location;

/// A function that takes the address of a frame, and runs one tile.
pub trait Code: Send + Sync {
    /// They work at any address that is a multiple of 64.
    fn bytes(&self) -> &[u8];

    /// How much memory the code needs below the frame.
    fn spill_bytes(&self) -> usize {
        0
    }

    /// How much of its thread's stack it needs, beyond what any function does.
    fn stack_bytes(&self) -> usize {
        0
    }

    /// Each label and instruction, with where it came from.
    fn lines(&self) -> Vec<(String, Location)>;

    /// Where registers go to or from memory, if that was asked for and is known.
    fn spills(&self) -> &[Location] {
        &[]
    }
}

pub fn listing(code: &dyn Code, describe: impl Fn(Location) -> String) -> String {
    let (mut text, mut last) = (String::new(), Location::UNKNOWN);
    for (line, location) in code.lines() {
        _ = match location.is_known() && std::mem::replace(&mut last, location) != location {
            true => writeln!(text, "{line:<60} # {}", describe(location).escape_debug()),
            false => writeln!(text, "{line}"),
        };
    }
    text
}
