//! Cuts text into preprocessing tokens. Keywords are still identifiers here.

use std::rc::Rc;

use crate::context::{Context, Fault};
use crate::source::Position;
use crate::token::{Kind, Token};

pub struct Lexer {
    text: Rc<str>,
    start: Position,
    offset: usize,
}

impl Lexer {
    /// `text` has no line splices, and its first byte is at `start`.
    pub fn new(text: Rc<str>, start: Position) -> Lexer {
        Lexer { text, start, offset: 0 }
    }

    /// The next token of this line, or `End`.
    pub fn next_in_line(&mut self, context: &mut Context) -> Token {
        let before = self.offset;
        self.skip_blanks(context);
        let rest = &self.text[self.offset..];
        let (kind, length) = scan(rest);
        let is_spelled = matches!(kind, Kind::Identifier | Kind::Number | Kind::Character | Kind::String | Kind::Stray);
        let symbol = is_spelled.then(|| context.symbols.get_or_intern(&rest[..length]));
        let token = Token { symbol, after_space: self.offset > before, ..Token::new(kind, self.position()) };
        self.offset += length;
        token
    }

    /// Passes over what is left of the line, but not its break, and gives it as it was written.
    pub fn rest_of_line(&mut self, context: &mut Context) -> &str {
        let before = self.offset;
        loop {
            self.skip_blanks(context);
            match scan(&self.text[self.offset..]) {
                (Kind::End, _) => return self.text[before..self.offset].trim(),
                (_, length) => self.offset += length,
            }
        }
    }

    /// Passes over the line break that the lexer stands at. False at the end of the text.
    pub fn next_line(&mut self) -> bool {
        let has_more = self.offset < self.text.len();
        self.offset += usize::from(has_more);
        has_more
    }

    /// A file name in quotes or angle brackets, if one comes next. Neither escapes nor comments count inside it.
    pub fn header_name(&mut self, context: &mut Context) -> Option<String> {
        self.skip_blanks(context);
        let rest = &self.text[self.offset..];
        let closer = match rest.bytes().next()? {
            b'<' => '>',
            b'"' => '"',
            _ => return None,
        };
        let length = rest[1..].find([closer, '\n']).filter(|&length| rest[1 + length..].starts_with(closer))?;
        self.offset += length + 2;
        Some(rest[1..=length].to_owned())
    }

    pub fn position(&self) -> Position {
        Position(self.start.0 + self.offset as u32)
    }

    fn skip_blanks(&mut self, context: &mut Context) {
        loop {
            let rest = &self.text[self.offset..];
            self.offset += match rest.as_bytes() {
                [b' ' | b'\t' | b'\r' | 0x0b | 0x0c | 0, ..] => 1,
                [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest[2..].find("*/").map(|length| length + 4).unwrap_or_else(|| {
                    context.report(Fault::fatal(self.position(), "this comment is never closed", "end it with `*/`"));
                    rest.len()
                }),
                // Sources that were joined end to end keep their byte-order marks.
                [0xef, 0xbb, 0xbf, ..] => 3,
                // Text that was copied from a page may have its no-break spaces.
                [0x80..=0xff, ..] if rest.starts_with(char::is_whitespace) => rest.ceil_char_boundary(1),
                _ => return,
            };
        }
    }
}

/// The kind and the length of the token that starts `text`.
pub fn scan(text: &str) -> (Kind, usize) {
    let bytes = text.as_bytes();
    match bytes {
        [] | [b'\n', ..] => (Kind::End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        [b'"', ..] => quoted(bytes, Kind::String),
        [b'\'', ..] => quoted(bytes, Kind::Character),
        [b'L', b'\'', ..] => {
            let (kind, length) = quoted(&bytes[1..], Kind::Character);
            (kind, 1 + length)
        }
        [first, ..] if first.is_ascii_punctuation() && !matches!(first, b'_' | b'$') => punctuator(text),
        _ => match text.find(|next: char| !(next.is_alphanumeric() || next == '_' || next == '$')) {
            Some(0) => (Kind::Stray, text.ceil_char_boundary(1)),
            length => (Kind::Identifier, length.unwrap_or(text.len())),
        },
    }
}

fn punctuator(text: &str) -> (Kind, usize) {
    let longest = text.bytes().take(3).take_while(u8::is_ascii_punctuation).count();
    (1..=longest)
        .rev()
        .find_map(|length| Some((Kind::punctuator(&text[..length])?, length)))
        .unwrap_or((Kind::Stray, 1))
}

/// A preprocessing number takes in more than a valid literal does: `1.2.3e+x` is one.
fn number_length(bytes: &[u8]) -> usize {
    let continues = |pair: &&[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => true,
        _ => pair[1].is_ascii_alphanumeric() || matches!(pair[1], b'.' | b'_'),
    };
    1 + bytes.windows(2).take_while(continues).count()
}

/// A quote that is never closed makes the rest of its line one stray token.
fn quoted(bytes: &[u8], kind: Kind) -> (Kind, usize) {
    let mut escaped = false;
    for (index, &byte) in bytes.iter().enumerate().skip(1) {
        match byte {
            b'\n' => return (Kind::Stray, index),
            _ if byte == bytes[0] && !escaped => return (kind, index + 1),
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    (Kind::Stray, bytes.len())
}
