//! The physical layout: a header, then instructions that each start with their length and opcode.

use spirv::{MAGIC_NUMBER, Op};

use crate::fault::{Fault, Result, malformed};
use crate::support::NEWEST_MINOR_VERSION;

pub type Id = u32;

const HEADER_WORDS: usize = 5;
const MOST_BYTES: usize = 64 << 20;

/// Whether the bytes start as a module does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

pub struct Binary {
    words: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub operands: Words<'a>,
    /// In words, from the start of the module.
    pub position: usize,
}

/// Operands, of which any may turn out to be missing.
#[derive(Clone, Copy)]
pub struct Words<'a>(pub &'a [u32]);

impl Binary {
    pub fn new(bytes: &[u8]) -> Result<Binary> {
        if !is_spirv(bytes) {
            return Err(Fault::new("this is not a SPIR-V module: it does not start with the magic number"));
        }
        if bytes.len() > MOST_BYTES {
            return Err(Fault::new("the module is larger than the limit of 64 MiB"));
        }
        let (words, rest) = bytes.as_chunks();
        if words.len() < HEADER_WORDS || !rest.is_empty() {
            let part = if rest.is_empty() { "its header" } else { "a word" };
            return malformed(format_args!("the module is truncated: it ends inside {part}"));
        }
        let is_little_endian = words[0] == MAGIC_NUMBER.to_le_bytes();
        let decode = if is_little_endian { u32::from_le_bytes } else { u32::from_be_bytes };
        let words: Vec<u32> = words.iter().copied().map(decode).collect();
        match words[1].to_be_bytes() {
            [0, 1, 0..=NEWEST_MINOR_VERSION, 0] => Ok(Binary { words }),
            [_, major, minor, _] => Err(Fault::new(format!(
                "SPIR-V version {major}.{minor} is not supported; versions 1.0 to 1.{NEWEST_MINOR_VERSION} are"
            ))),
        }
    }

    /// Every id is below this.
    pub fn bound(&self) -> Id {
        self.words[3]
    }

    pub fn instructions(&self) -> Result<Vec<Instruction<'_>>> {
        let (mut instructions, mut position) = (Vec::new(), HEADER_WORDS);
        while let Some(&first) = self.words.get(position) {
            let (length, opcode, byte) = (first as usize >> 16, first & 0xffff, 4 * position);
            let Some(op) = Op::from_u32(opcode) else {
                return malformed(format_args!("the opcode {opcode} at byte {byte} is unknown"));
            };
            if length == 0 {
                return malformed(format_args!("the Op{op:?} at byte {byte} has a length of zero"));
            }
            let Some(operands) = self.words.get(position + 1..position + length) else {
                return malformed(format_args!("the module is truncated: it ends inside the Op{op:?} at byte {byte}"));
            };
            instructions.push(Instruction { op, operands: Words(operands), position });
            position += length;
        }
        Ok(instructions)
    }
}

impl<'a> Words<'a> {
    pub fn get(self, index: usize) -> Result<u32> {
        self.0.get(index).copied().ok_or_else(|| Fault::malformed("an operand is missing"))
    }

    /// Those from `index` on, if there are any.
    pub fn from(self, index: usize) -> Words<'a> {
        Words(self.0.get(index..).unwrap_or_default())
    }

    /// An operand that is one of an enumeration's values.
    pub fn named<T>(self, index: usize, what: &str, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.get(index)?;
        decode(word).ok_or_else(|| Fault::malformed(format_args!("{word} is not a known {what}")))
    }

    /// The string that starts at `index`, and the operands after it.
    pub fn string(self, index: usize) -> Result<(String, Words<'a>)> {
        let bytes = self.from(index).0.iter().flat_map(|word| word.to_le_bytes());
        let Some(length) = bytes.clone().position(|byte| byte == 0) else { return malformed("a string has no end") };
        let text = String::from_utf8_lossy(&bytes.take(length).collect::<Vec<u8>>()).into_owned();
        Ok((text, self.from(index + length / 4 + 1)))
    }

    /// A number whose lowest word comes first.
    pub fn literal(self) -> u128 {
        self.0.iter().take(4).rev().fold(0, |bits, &word| bits << 32 | u128::from(word))
    }
}
