//! The digits of a finite number that is not negative, in C's four styles. All are rounded correctly.

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const HEX_DIGITS: usize = FRACTION_BITS as usize / 4;

/// `style` is `f`, `e`, `g` or `a`. The alternative form keeps the point, and in the style `g` its trailing zeros.
pub fn digits(value: f64, style: u8, precision: Option<usize>, is_alternative: bool) -> String {
    let places = precision.unwrap_or(6);
    let (mut significand, exponent) = match style {
        b'f' => fixed(value, places),
        b'e' => scientific(value, places),
        b'g' => general(value, places.max(1)),
        _ => hexadecimal(value, precision.unwrap_or(HEX_DIGITS)),
    };
    if !significand.contains('.') {
        significand.push('.');
    }
    let drops_zeros = (style == b'g' && !is_alternative) || (style == b'a' && precision.is_none());
    let significand = if drops_zeros { significand.trim_end_matches('0') } else { &significand };
    (if is_alternative { significand } else { significand.trim_end_matches('.') }).to_owned() + &exponent
}

/// The significand and the exponent, as each style gives them.
type Parts = (String, String);

fn fixed(value: f64, places: usize) -> Parts {
    (format!("{value:.places$}"), String::new())
}

fn scientific(value: f64, places: usize) -> Parts {
    let (significand, exponent) = decimal_parts(value, places);
    (significand, format!("e{exponent:+03}"))
}

fn general(value: f64, significant: usize) -> Parts {
    let places = significant - 1;
    match decimal_parts(value, places).1 {
        exponent @ -4.. if exponent <= places as isize => fixed(value, (places as isize - exponent) as usize),
        _ => scientific(value, places),
    }
}

fn decimal_parts(value: f64, places: usize) -> (String, isize) {
    let text = format!("{value:.places$e}");
    let (significand, exponent) = text.split_once('e').expect("the number is finite");
    (significand.to_owned(), exponent.parse().expect("an exponent is an integer"))
}

fn hexadecimal(value: f64, places: usize) -> Parts {
    let (biased, fraction) = (value.to_bits() >> FRACTION_BITS, value.to_bits() & ((1 << FRACTION_BITS) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
    let significand = u64::from(biased != 0) << FRACTION_BITS | fraction;
    let unit = 1 << (4 * HEX_DIGITS.saturating_sub(places));
    // Adding just under half a unit, and one more if the last digit kept is odd, rounds a tie to even.
    let rounded = if unit == 1 { significand } else { significand + unit / 2 - 1 + significand / unit % 2 };
    let all = format!("{rounded:014x}");
    let kept = &all[1..=places.min(HEX_DIGITS)];
    (format!("{}.{kept:0<places$}", &all[..1]), format!("p{exponent:+}"))
}
