//! Numbers between text and bytes.

use lanewright_ir::{Type, float_bits, float_value};
use lanewright_runtime::{NumberClass, NumberType};

/// The little-endian bytes of a number. One that does not fit is an error, and is never wrapped.
pub fn parse(text: &str, number: NumberType) -> Result<Vec<u8>, String> {
    let bits = match number.class {
        NumberClass::Float => parse_float(text, number)?,
        NumberClass::Signed | NumberClass::Unsigned => parse_integer(text, number)?,
    };
    Ok(bits.to_le_bytes()[..number.bytes].to_vec())
}

pub fn format(bytes: &[u8], number: NumberType) -> String {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match (number.class, scalar_type(number)) {
        (NumberClass::Unsigned, _) => bits.to_string(),
        (NumberClass::Signed, ty) => ty.sign_extend(bits).to_string(),
        (NumberClass::Float, Type::F64) => format!("{:?}", f64::from_bits(bits)),
        (NumberClass::Float, ty) => format!("{:?}", float_value(ty, bits) as f32),
    }
}

fn parse_float(text: &str, number: NumberType) -> Result<u64, String> {
    let ty = scalar_type(number);
    // Parsing a float as a double would round it twice.
    let value = if ty == Type::F32 { text.parse::<f32>().map(f64::from) } else { text.parse() };
    let bits = float_bits(ty, value.map_err(|_| format!("`{text}` is not a number"))?);
    if float_value(ty, bits).is_infinite() && text.contains(|letter: char| letter.is_ascii_digit()) {
        return Err(format!("{text} is too large for a {number}"));
    }
    Ok(bits)
}

fn parse_integer(text: &str, number: NumberType) -> Result<u64, String> {
    let value = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
    let value = value.map_err(|_| format!("`{text}` is not a whole number"))?;
    let span = 1i128 << (8 * number.bytes);
    let least = if number.class == NumberClass::Signed { -span / 2 } else { 0 };
    if !(least..least + span).contains(&value) {
        return Err(format!("{text} is out of range: {number} holds {least} to {}", least + span - 1));
    }
    Ok(value as u64)
}

fn scalar_type(number: NumberType) -> Type {
    match (number.class, number.bytes) {
        (NumberClass::Float, 2) => Type::F16,
        (NumberClass::Float, 4) => Type::F32,
        (NumberClass::Float, _) => Type::F64,
        (_, bytes) => Type::integer(8 * bytes as u32).unwrap_or(Type::I64),
    }
}
