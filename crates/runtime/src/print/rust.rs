//! Shows numbers as Rust's `format!` does, for the formats that [`RUST_FORMAT`](lanewright_ir::RUST_FORMAT) starts.

use std::fmt::{Debug, Display, LowerExp};

/// The most that a width or a precision can be.
const LARGEST_FIELD: usize = u16::MAX as usize;

/// A field that is not valid, or lacks its number, is shown as it was written.
pub fn append(out: &mut Vec<u8>, format: &[u8], mut arguments: &[u64]) {
    let format = String::from_utf8_lossy(format);
    let mut rest = &*format;
    while let Some((text, (field, after))) = rest.split_once('{').and_then(|it| Some((it.0, it.1.split_once('}')?))) {
        let shown = match field.split_once(':') {
            Some((ty, specification)) => arguments.split_off_first().and_then(|&bits| show(ty, specification, bits)),
            None => field.parse().ok().and_then(char::from_u32).map(String::from),
        };
        out.extend(text.bytes().chain(shown.unwrap_or_else(|| format!("{{{field}}}")).bytes()));
        rest = after;
    }
    out.extend(rest.bytes());
}

/// specification = (fill? align)? "+"? "#"? "0"? width? ("." precision)? style
fn show(ty: &str, mut rest: &str, bits: u64) -> Option<String> {
    let align_at = rest.char_indices().take(2).filter(|(_, letter)| "<^>".contains(*letter)).last();
    let fill = rest.chars().next().filter(|_| align_at.is_some_and(|(at, _)| at > 0)).unwrap_or(' ');
    rest = &rest[align_at.map_or(0, |(at, _)| at + 1)..];
    let [has_plus, _, is_alternative, has_zeros] =
        ['+', '-', '#', '0'].map(|flag| rest.strip_prefix(flag).map(|after| rest = after).is_some());
    let (sizes, style) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(rest.len()));
    let (width, precision) = sizes.split_once('.').unwrap_or((sizes, ""));
    let [width, precision] =
        [width, precision].map(|digits| digits.parse().ok().map(|it: usize| it.min(LARGEST_FIELD)));

    let is_number = !matches!(ty, "bool" | "char");
    let (prefix, body) = match ty {
        "bool" => ("", (bits != 0).to_string().chars().take(precision.unwrap_or(usize::MAX)).collect()),
        "char" if style == "?" => ("", format!("{:?}", char::from_u32(bits as u32)?)),
        "char" => ("", char::from_u32(bits as u32)?.into()),
        "f32" => ("", real(f32::from_bits(bits as u32), style, precision)),
        "f64" => ("", real(f64::from_bits(bits), style, precision)),
        _ => integer(ty, bits, style, precision)?,
    };
    let plus = if has_plus && is_number && body != "NaN" { "+" } else { "" };
    let (sign, digits) = body.strip_prefix('-').filter(|_| is_number).map_or((plus, &*body), |digits| ("-", digits));
    let prefix = if is_alternative { prefix } else { "" };
    let missing = width.unwrap_or(0).saturating_sub(sign.len() + prefix.len() + digits.chars().count());
    let (before, zeros) = match align_at.map_or(if is_number { '>' } else { '<' }, |(_, align)| align) {
        _ if has_zeros && is_number => (0, missing),
        '<' => (0, 0),
        '^' => (missing / 2, 0),
        _ => (missing, 0),
    };
    let [before, after] = [before, missing - before - zeros].map(|count| fill.to_string().repeat(count));
    Some(format!("{before}{sign}{prefix}{}{digits}{after}", "0".repeat(zeros)))
}

fn real(number: impl Debug + Display + LowerExp, style: &str, precision: Option<usize>) -> String {
    match (style, precision) {
        ("e" | "E", Some(precision)) => format!("{number:.precision$e}").replace('e', style),
        ("e" | "E", None) => format!("{number:e}").replace('e', style),
        (_, Some(precision)) => format!("{number:.precision$}"),
        ("", None) => number.to_string(),
        (_, None) => format!("{number:?}"),
    }
}

/// With the prefix that `#` asks for.
fn integer(ty: &str, bits: u64, style: &str, precision: Option<usize>) -> Option<(&'static str, String)> {
    let unused = 64u32.checked_sub(ty.get(1..)?.parse().unwrap_or(64)).filter(|&unused| unused < 64)?;
    let number = if ty.starts_with('i') { i128::from((bits << unused) as i64 >> unused) } else { bits.into() };
    Some(match style {
        "x" | "x?" => ("0x", format!("{bits:x}")),
        "X" | "X?" => ("0x", format!("{bits:X}")),
        "o" => ("0o", format!("{bits:o}")),
        "b" => ("0b", format!("{bits:b}")),
        _ => ("", real(number, style, precision)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn formatted(format: &str, arguments: &[u64]) -> String {
        let mut out = Vec::new();
        append(&mut out, format.as_bytes(), arguments);
        String::from_utf8(out).unwrap()
    }

    macro_rules! agree {
        ($ty:ident, $values:expr, $bits:expr, $($format:literal)*) => {
            for value in $values {
                $(assert_eq!(formatted(&$format.replace("{", concat!("{", stringify!($ty))), &[$bits(value)]), format!($format, value));)*
            }
        };
    }

    #[test]
    fn numbers_come_out_as_from_the_standard_library() {
        let reals = [0.0, -0.0, 0.1, 1.0, -2.5, 1e20, 1e-9, f32::NAN, f32::NEG_INFINITY];
        agree!(f32, reals, |it: f32| it.to_bits().into(), "{:}" "{:?}" "{:.2}" "{:+08.3}" "{:<7}|" "{:*^9?}" "{:e}" "{:12.1E}");
        let bits = |it: i16| u64::from(it as u16);
        agree!(i16, [0, 7, -7, i16::MIN], bits, "{:}" "{:+}" "{:05}" "{:#06x}" "{:X}" "{:#b}" "{:é>8}" "{:<<4o}" "{:e}");
        agree!(usize, [0, usize::MAX], |it| it as u64, "{:?}" "{:#x}");
        agree!(bool, [true, false], u64::from, "{:}" "{:6}|" "{:>6?}");
        agree!(char, ['a', '\n', 'é'], u64::from, "{:}" "{:?}" "{:^5}");
    }

    #[test]
    fn codes_become_characters_and_a_bad_field_stays() {
        assert_eq!(formatted("{123}%d} {u99:} {x} {u8:} {", &[1]), "{%d} {u99:} {x} {u8:} {");
    }
}
