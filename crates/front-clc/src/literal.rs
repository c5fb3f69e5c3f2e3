//! The values and types of number, character and string literals.

use crate::context::{Result, fail};
use crate::source::Position;
use crate::types::Scalar;

/// A number's type and bits. `plain_float` is the type of a float with no suffix.
pub fn number(text: &str, plain_float: Scalar, position: Position) -> Result<(Scalar, u64)> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let marks_float = if radix == 16 { ['.', 'p', 'P'] } else { ['.', 'e', 'E'] };
    let value = if radix == 2 || !digits.contains(marks_float) {
        integer(digits, radix)
    } else {
        float(digits, radix == 16, plain_float)
    };
    let help = "write an integer of at most 64 bits such as `12`, `0xFFu` or `7L`, or a float such as `1.0f`";
    value.map_or_else(|| fail(position, format!("`{text}` is not a valid number"), help), Ok)
}

fn integer(text: &str, radix: u32) -> Option<(Scalar, u64)> {
    use Scalar::*;
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let value = u64::from_str_radix(digits, radix).ok()?;
    let suffix = &text[digits.len()..];
    let length = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let candidates: &[Scalar] = match (length.unwrap_or(suffix), length.is_some()) {
        ("", false) if radix == 10 => &[Int, Long],
        ("", false) => &[Int, UInt, Long],
        ("", true) => &[UInt],
        ("l" | "L" | "ll" | "LL", false) => &[Long],
        ("l" | "L" | "ll" | "LL", true) => &[],
        _ => return None,
    };
    Some((candidates.iter().copied().find(|scalar| value <= scalar.greatest()).unwrap_or(ULong), value))
}

fn float(text: &str, is_hexadecimal: bool, plain: Scalar) -> Option<(Scalar, u64)> {
    let suffixes = [("f16", Scalar::Half), ("h", Scalar::Half), ("f", Scalar::Float), ("l", Scalar::Double)];
    let split = |(suffix, scalar): (&str, Scalar)| {
        let (digits, ending) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
        ending.eq_ignore_ascii_case(suffix).then_some((digits, scalar))
    };
    let (digits, scalar) = suffixes.into_iter().find_map(split).unwrap_or((text, plain));
    let bits = match scalar {
        _ if is_hexadecimal => hexadecimal_float(digits, scalar)?,
        Scalar::Float => digits.parse::<f32>().ok()?.to_bits().into(),
        _ => scalar.bits_of(digits.parse().ok()?),
    };
    Some((scalar, bits))
}

fn hexadecimal_float(text: &str, scalar: Scalar) -> Option<u64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            // Digits this far down can only break a tie.
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    Some(round_to_float(significand, exponent, scalar))
}

/// The bits of the float nearest to `significand * 2^exponent`.
fn round_to_float(significand: u64, exponent: i64, scalar: Scalar) -> u64 {
    let fraction_bits = i64::from(scalar.fraction_bits());
    let bias = (1 << (i64::from(scalar.ir().bits()) - fraction_bits - 2)) - 1;
    let Some(top_bit) = significand.checked_ilog2() else { return 0 };
    let magnitude = (exponent + i64::from(top_bit)).max(1 - bias);
    if magnitude > bias {
        return ((2 * bias + 1) as u64) << fraction_bits;
    }
    let dropped = (magnitude - fraction_bits - exponent).min(100);
    let wide = u128::from(significand);
    let rounded = match dropped {
        ..=0 => wide << -dropped,
        _ => (wide + (1 << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped,
    };
    // The leading bit, and any carry out of the rounding, add to the exponent field.
    (((magnitude + bias - 1) as u64) << fraction_bits) + rounded as u64
}

/// The `int` that a character literal stands for.
pub fn character(text: &str, position: Position) -> Result<i32> {
    if let Some(wide) = text.strip_prefix('L') {
        let value = wide_character(&wide[1..wide.len() - 1]);
        return value.map_or_else(|| fail(position, format!("{text} is not one character"), "remove the others"), Ok);
    }
    match string(text, position)?[..] {
        [byte] => Ok((byte as i8).into()),
        ref bytes @ [_, _, ..] if bytes.len() <= 4 => Ok(bytes.iter().fold(0, |sum, &byte| sum << 8 | i32::from(byte))),
        _ => fail(position, format!("{text} is not one character"), "put a string in double quotes"),
    }
}

fn wide_character(text: &str) -> Option<i32> {
    match text.strip_prefix('\\') {
        Some(escaped) => escape(escaped).filter(|&(_, length)| length == escaped.len()).map(|(value, _)| value as i32),
        None => text.parse::<char>().ok().map(|character| character as i32),
    }
}

/// The bytes between a literal's quotes, with escapes replaced.
pub fn string(text: &str, position: Position) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut rest = &text[1..text.len() - 1];
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let Some(length) = append_escape(escaped, &mut bytes) else {
            return fail(position, "this literal holds an invalid escape sequence", "write `\\\\` for a backslash");
        };
        rest = &escaped[length..];
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}

/// Appends what the text after a backslash stands for, and says how much of the text that took.
fn append_escape(text: &str, bytes: &mut Vec<u8>) -> Option<usize> {
    let (value, length) = escape(text)?;
    if text.starts_with(['u', 'U']) {
        bytes.extend(char::from_u32(value)?.to_string().bytes());
    } else {
        bytes.push(value.try_into().ok()?);
    }
    Some(length)
}

/// The value and the length of the escape sequence whose backslash stands before `text`.
fn escape(text: &str) -> Option<(u32, usize)> {
    let digits = |skip: usize, radix: u32, most: usize| {
        let end = skip + text[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        u32::from_str_radix(&text[skip..end], radix).ok().map(|value| (value, end))
    };
    match text.chars().next()? {
        '0'..='7' => digits(0, 8, 3),
        'x' => digits(1, 16, usize::MAX),
        'u' => digits(1, 16, 4),
        'U' => digits(1, 16, 8),
        letter => {
            // As with other compilers, any other character stands for itself.
            let control = "abefnrtv".find(letter).map(|index| b"\x07\x08\x1b\x0c\n\r\t\x0b"[index].into());
            letter.is_ascii().then_some((control.unwrap_or(letter.into()), 1))
        }
    }
}
