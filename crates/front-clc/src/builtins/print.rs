//! `printf`. A kernel only records its arguments, and the runtime formats them when the launch has ended.

use lanewright_ir::{Op, Type, Value};

use super::Expansion::Whole;
use super::table::{INT, WORDS, row};
use super::{Builtin, Call};
use crate::emitter::{Emitter, Parts};

/// Takes the format, and then pointers and 64-bit numbers, perhaps in vectors.
pub static PRINT: Builtin = row("printf", WORDS, INT, &[], Whole(print));

/// What a conversion in a format needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    /// This many, as a vector if more than one.
    Integers(u8),
    Floats(u8),
    Text,
    Pointer,
}

impl Conversion {
    pub fn describe(self) -> String {
        match self {
            Conversion::Integers(1) => "an integer".to_owned(),
            Conversion::Floats(1) => "a float".to_owned(),
            Conversion::Integers(count) => format!("a vector of {count} integers"),
            Conversion::Floats(count) => format!("a vector of {count} floats"),
            Conversion::Text => "a string in constant memory".to_owned(),
            Conversion::Pointer => "a pointer".to_owned(),
        }
    }
}

/// The conversions that take arguments, or `None` if one is malformed.
pub fn conversions(format: &str) -> Option<Vec<Conversion>> {
    let mut found = Vec::new();
    let mut rest = format;
    while let Some((_, specification)) = rest.split_once('%') {
        rest = specification.trim_start_matches(|next: char| next.is_ascii_digit() || "-+ #.".contains(next));
        let mut count = 1;
        if let Some(vector) = rest.strip_prefix('v') {
            rest = vector.trim_start_matches(|next: char| next.is_ascii_digit());
            count = vector[..vector.len() - rest.len()].parse().ok()?;
        }
        let mut letters = rest.trim_start_matches(['h', 'l', 'z', 't', 'j']).chars();
        found.extend(match letters.next()? {
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' | 'c' => Some(Conversion::Integers(count)),
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => Some(Conversion::Floats(count)),
            's' => Some(Conversion::Text),
            'p' => Some(Conversion::Pointer),
            '%' => None,
            _ => return None,
        });
        rest = letters.as_str();
    }
    Some(found)
}

fn print(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let mut operands = Parts::from_slice(&[emitter.print_log()]);
    for &argument in args {
        operands.extend(emitter.parts(argument));
    }
    emitter.emit(Op::Print, Type::Void, &operands);
    emitter.constant(Type::I32, 0)
}
