//! Machine code as text. It is a disassembly, so it shows what really runs.

use std::collections::BTreeSet;
use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, OpKind};
use lanewright_ir::Location;

use super::Code;

impl Code {
    pub(super) fn disassemble(&self) -> Vec<(String, Location)> {
        let instructions: Vec<Instruction> =
            Decoder::new(64, &self.bytes[..self.instruction_bytes], DecoderOptions::NONE).into_iter().collect();
        let target_of =
            |jump: &Instruction| (jump.op0_kind() == OpKind::NearBranch64).then(|| jump.near_branch_target());
        let targets: BTreeSet<u64> = instructions.iter().filter_map(target_of).collect();
        let mut formatter = IntelFormatter::new();
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_space_after_operand_separator(true);

        let (mut lines, mut location) = (Vec::new(), Location::UNKNOWN);
        let mut locations = self.locations.iter().peekable();
        for instruction in &instructions {
            let mut line = "    ".to_owned();
            if let Some(target) = target_of(instruction) {
                formatter.format_mnemonic(instruction, &mut line);
                _ = write!(line, " .L{target:x}");
            } else {
                formatter.format(instruction, &mut line);
            }
            if let Some(&(_, next)) = locations.next_if(|&&(offset, _)| u64::from(offset) <= instruction.ip()) {
                location = next;
            }
            if targets.contains(&instruction.ip()) {
                lines.push((format!(".L{:x}:", instruction.ip()), Location::UNKNOWN));
            }
            lines.push((line, location));
        }
        lines
    }
}
