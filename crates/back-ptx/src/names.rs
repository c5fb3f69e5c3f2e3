//! The user's names, as PTX can spell them. No two become one, and none is a name that we make up.

use std::fmt::Write;

use cranelift_entity::EntityRef;

/// A kernel keeps its name if PTX allows it. Any other byte becomes `$` and two hexadecimal digits.
pub fn identifier(name: &str) -> String {
    let is_reserved = matches!(name, "_" | "WARP_SZ" | "function_name" | "inlined_at");
    let mut spelled = String::with_capacity(name.len());
    for (index, byte) in name.bytes().enumerate() {
        let is_plain = byte.is_ascii_alphabetic() || byte == b'_' || byte.is_ascii_digit() && index > 0;
        if is_plain && !(is_reserved && index == 0) {
            spelled.push(byte.into());
        } else {
            write!(spelled, "${byte:02x}").expect("a string takes any text");
        }
    }
    if spelled.is_empty() { "$$".into() } else { spelled }
}

/// For a variable, a parameter or a function, whose name need not be unique. `kind` is no hexadecimal digit.
pub fn numbered(name: &str, kind: char, handle: impl EntityRef) -> String {
    indexed(name, kind, handle.index())
}

pub fn indexed(name: &str, kind: char, index: usize) -> String {
    let plain: String = name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect();
    let lead = if plain.starts_with(|letter: char| letter.is_ascii_digit()) { "_" } else { "" };
    format!("{lead}{plain}${kind}{index}")
}

/// PTX has no escapes in strings or comments, and takes only ASCII.
pub fn quotable(text: &str) -> String {
    let is_safe = |letter: char| (letter.is_ascii_graphic() || letter == ' ') && !matches!(letter, '"' | '\\');
    text.chars().map(|letter| if is_safe(letter) { letter } else { '?' }).collect()
}
