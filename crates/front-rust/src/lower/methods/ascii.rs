//! The ASCII methods of `u8` and `char`.

use lanewright_ir::{IntCondition::UnsignedLe, Op, Value};

use super::{Lowerer, Typed};
use crate::{Scalar, Type};

const CASE_BIT: i128 = 0x20;

impl Lowerer {
    pub(super) fn ascii_method(&mut self, name: &str, scalar: Scalar, a: Value) -> Option<Typed> {
        // The first and the last character of each range.
        let ranges = match name {
            "is_ascii" => "\0\x7f",
            "is_ascii_digit" => "09",
            "is_ascii_hexdigit" => "09afAF",
            "is_ascii_alphabetic" => "azAZ",
            "is_ascii_alphanumeric" => "09azAZ",
            "is_ascii_lowercase" | "to_ascii_uppercase" => "az",
            "is_ascii_uppercase" | "to_ascii_lowercase" => "AZ",
            "is_ascii_whitespace" => "\t\n\x0c\r  ",
            "is_ascii_punctuation" => "!/:@[`{~",
            "is_ascii_graphic" => "!~",
            "is_ascii_control" => "\0\x1f\x7f\x7f",
            _ => return None,
        };
        let mut holds = self.truth(false);
        for &[first, last] in ranges.as_bytes().as_chunks().0 {
            let distance = self.binary_with(Op::Sub, a, first.into());
            let is_inside = self.icmp_with(UnsignedLe, distance, (last - first).into());
            holds = self.binary(Op::Or, holds, is_inside);
        }
        if name.starts_with("is_") {
            return Some(Typed::bool(holds));
        }
        let flipped = self.binary_with(Op::Xor, a, CASE_BIT);
        Some(Typed::new(Type::Scalar(scalar), &[self.select(holds, flipped, a)]))
    }
}
