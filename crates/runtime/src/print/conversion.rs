//! Shows one value as a conversion asks: its sign, its prefix, its digits and its padding.

use super::float;

#[derive(Default)]
pub struct Conversion {
    pub is_left_aligned: bool,
    /// What precedes a signed number that is not negative.
    pub positive_sign: &'static str,
    pub is_alternative: bool,
    pub pads_with_zeros: bool,
    pub width: usize,
    pub precision: Option<usize>,
    pub integer_bits: u32,
    pub letter: u8,
}

impl Conversion {
    pub fn append<'a>(&self, out: &mut Vec<u8>, value: u64, string_at: impl Fn(u64) -> Option<&'a [u8]>) {
        let start = out.len();
        match self.letter {
            b'c' => self.pad(out, "", &[value as u8], false),
            b's' => {
                let text = string_at(value).unwrap_or(b"(null)");
                self.pad(out, "", &text[..text.len().min(self.precision.unwrap_or(usize::MAX))], false)
            }
            b'p' => self.pad(out, "0x", format!("{value:x}").as_bytes(), false),
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => self.integer(out, value),
            _ => self.float(out, f64::from_bits(value)),
        }
        if self.letter.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
    }

    fn integer(&self, out: &mut Vec<u8>, value: u64) {
        let unused = 64 - self.integer_bits;
        let (signed, unsigned) = ((value << unused) as i64 >> unused, value << unused >> unused);
        let (prefix, digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            _ => (if self.is_alternative && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        let digits = digits.trim_start_matches('0');
        let starts_with_zero = self.letter == b'o' && self.is_alternative;
        let length = self.precision.unwrap_or(1).max(digits.len() + usize::from(starts_with_zero));
        self.pad(out, prefix, format!("{digits:0>length$}").as_bytes(), self.precision.is_none());
    }

    fn float(&self, out: &mut Vec<u8>, value: f64) {
        let (sign, style) = (self.sign(value.is_sign_negative()), self.letter.to_ascii_lowercase());
        if !value.is_finite() {
            return self.pad(out, sign, if value.is_nan() { b"nan" } else { b"inf" }, false);
        }
        let prefix = format!("{sign}{}", if style == b'a' { "0x" } else { "" });
        self.pad(out, &prefix, float::digits(value.abs(), style, self.precision, self.is_alternative).as_bytes(), true);
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { self.positive_sign }
    }

    fn pad(&self, out: &mut Vec<u8>, prefix: &str, body: &[u8], allows_zeros: bool) {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match (self.is_left_aligned, self.pads_with_zeros && allows_zeros) {
            (true, _) => (0, 0, missing),
            (false, true) => (0, missing, 0),
            (false, false) => (missing, 0, 0),
        };
        out.extend(std::iter::repeat_n(b' ', before).chain(prefix.bytes()).chain(std::iter::repeat_n(b'0', zeros)));
        out.extend(body.iter().copied().chain(std::iter::repeat_n(b' ', after)));
    }
}
