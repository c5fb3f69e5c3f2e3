//! Reads a format string, and matches its conversions with their arguments.

use super::conversion::Conversion;

/// The most that a width or a precision can be. C asks for 4,095.
const LARGEST_FIELD: usize = 1 << 14;

/// Each argument is a `double`'s bits, an extended integer or an address, and a vector is one for each element.
/// A conversion that is not valid, or lacks its arguments, is shown as it was written.
pub fn append<'a>(
    out: &mut Vec<u8>,
    mut format: &[u8],
    mut arguments: &[u64],
    string_at: impl Fn(u64) -> Option<&'a [u8]>,
) {
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        out.extend(&format[..percent]);
        let mut reader = Reader { text: &format[percent + 1..], arguments };
        let read = reader.conversion().and_then(|(conversion, count)| {
            let (values, rest) = reader.arguments.split_at_checked(count)?;
            arguments = rest;
            Some((conversion, values))
        });
        match read {
            Some((conversion, _)) if conversion.letter == b'%' => out.push(b'%'),
            Some((conversion, values)) => {
                for (index, &value) in values.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    conversion.append(out, value, &string_at);
                }
            }
            None => out.extend(&format[percent..format.len() - reader.text.len()]),
        }
        format = reader.text;
    }
    out.extend(format);
}

struct Reader<'t, 'a> {
    text: &'t [u8],
    arguments: &'a [u64],
}

impl Reader<'_, '_> {
    /// conversion = flag* field? ("." field?)? ("v" number)? length? letter
    ///
    /// It comes with the number of arguments that it shows.
    fn conversion(&mut self) -> Option<(Conversion, usize)> {
        let mut conversion = Conversion::default();
        while let [flag @ (b'-' | b'+' | b' ' | b'#' | b'0'), rest @ ..] = self.text {
            match flag {
                b'-' => conversion.is_left_aligned = true,
                b'+' => conversion.positive_sign = "+",
                b' ' if conversion.positive_sign.is_empty() => conversion.positive_sign = " ",
                b'#' => conversion.is_alternative = true,
                b'0' => conversion.pads_with_zeros = true,
                _ => {}
            }
            self.text = rest;
        }
        let width = self.field()?;
        conversion.is_left_aligned |= width < 0;
        conversion.width = width.unsigned_abs().min(LARGEST_FIELD);
        if self.eat(".") {
            conversion.precision = usize::try_from(self.field()?).ok().map(|digits| digits.min(LARGEST_FIELD));
        }
        let count = if self.eat("v") { self.number() } else { 1 };
        let lengths = [("hh", 8), ("hl", 32), ("h", 16), ("ll", 64), ("l", 64), ("z", 64), ("t", 64), ("j", 64)];
        conversion.integer_bits = lengths.into_iter().find(|(length, _)| self.eat(length)).map_or(32, |(_, bits)| bits);
        conversion.letter = *self.text.split_off_first()?;
        match conversion.letter {
            b'%' => Some((conversion, 0)),
            letter => b"diouxXfFeEgGaAcsp".contains(&letter).then_some((conversion, count)),
        }
    }

    /// field = number | "*"
    fn field(&mut self) -> Option<isize> {
        if self.eat("*") {
            self.arguments.split_off_first().map(|&value| value as i32 as isize)
        } else {
            Some(self.number() as isize)
        }
    }

    fn number(&mut self) -> usize {
        let (digits, rest) = self.text.split_at(self.text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.text = rest;
        digits.iter().fold(0, |number, digit| (number * 10 + usize::from(digit - b'0')).min(LARGEST_FIELD))
    }

    fn eat(&mut self, word: &str) -> bool {
        self.text.strip_prefix(word.as_bytes()).map(|rest| self.text = rest).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn formatted(format: &str, arguments: &[u64]) -> String {
        let mut out = Vec::new();
        append(&mut out, format.as_bytes(), arguments, |address| (address == 1).then_some(b"lanes"));
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn vectors_strings_and_stars() {
        assert_eq!(formatted("%2.2v2hlf;%#v2hhx", &[1f64.to_bits(), 2f64.to_bits(), 0xfa, !4]), "1.00,2.00;0xfa,0xfb");
        assert_eq!(
            formatted("%s|%-6s|%6.2s|%s|%c|%p|100%%", &[1, 1, 1, 0, 65, 255]),
            "lanes|lanes |    la|(null)|A|0xff|100%"
        );
        assert_eq!(formatted("%*d|%*.*d|", &[3, 7, -4i64 as u64, 2, 7]), "  7|07  |");
    }

    #[test]
    fn a_bad_conversion_is_shown_as_written() {
        assert_eq!(formatted("%y %d %v4hld %d %", &[1, 2]), "%y 1 %v4hld 2 %");
        assert_eq!(formatted("%99999999999999999999d", &[1]).len(), LARGEST_FIELD);
        assert_eq!(formatted("%.99999999f", &[0]).len(), LARGEST_FIELD + 2);
    }

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[test]
    #[expect(unsafe_code, reason = "the C library is the reference")]
    fn numbers_come_out_as_from_the_c_library() {
        let reals =
            [0.0, -0.0, 0.5, 1.5, 2.5, -1.0 / 3.0, 9.9999995, 1e-5, 0.0001, 123456.0, 1234567.0, 1e100, 1.96875];
        let reals = reals.into_iter().chain([f64::MAX, 5e-324, f64::MIN_POSITIVE, f64::NEG_INFINITY, f64::NAN]);
        let reals: Vec<u64> = reals.map(f64::to_bits).collect();
        let integers = [0, 1, 8, 200, 70000, u32::MAX.into(), u64::MAX, 1 << 63];
        let cases = [(&reals[..], "f F e E g G a A"), (&integers, "d hhd hi ld u hhu lu o lo x hx lX")];
        for flags in ["", "-", "+", " ", "#", "0", "+0", "#0", "-0", " +"] {
            for sizes in ["", "12", ".", ".1", "12.3", ".17", "3.20"] {
                for (values, letters) in cases {
                    for (letter, &value) in
                        letters.split(' ').flat_map(|letter| values.iter().map(move |value| (letter, value)))
                    {
                        let format = format!("%{flags}{sizes}{letter}");
                        let (c_format, mut text) = (std::ffi::CString::new(&*format).unwrap(), [0u8; 512]);
                        let (room, size) = (text.as_mut_ptr().cast(), text.len());
                        // SAFETY: the argument has the conversion's type, and `size` is the room.
                        let length = unsafe {
                            if values == reals {
                                libc::snprintf(room, size, c_format.as_ptr(), f64::from_bits(value))
                            } else {
                                libc::snprintf(room, size, c_format.as_ptr(), value)
                            }
                        };
                        let expected = str::from_utf8(&text[..length as usize]).unwrap();
                        assert_eq!(formatted(&format, &[value]), expected, "{format} of {value:#x}");
                    }
                }
            }
        }
    }
}
