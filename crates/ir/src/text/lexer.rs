//! Reads `.lir` a token at a time: words, strings, single marks and the ends of lines.

use std::ops::Range;
use std::str::FromStr;

use super::is_word_character;

/// What is wrong, at which bytes of the text.
pub struct Fault {
    pub message: String,
    pub span: Range<usize>,
}

pub type Parsed<T> = Result<T, Fault>;

/// A name, and how many of the same name come before it.
pub type Symbol = (String, u32);

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    text: &'a str,
    start: usize,
    /// Empty at the end of the text.
    pub token: &'a str,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        let mut lexer = Lexer { text, start: 0, token: "" };
        lexer.advance();
        lexer.skip_blank_lines();
        lexer
    }

    /// Gives the current token and moves to the next.
    pub fn advance(&mut self) -> &'a str {
        let mut rest = self.text[self.span().end..].trim_start_matches([' ', '\t', '\r']);
        if rest.starts_with(';') {
            rest = rest.trim_start_matches(|character| character != '\n');
        }
        let length = match rest.chars().next() {
            None => 0,
            Some('"') => string_length(rest).unwrap_or(1),
            Some(first) if is_word_character(first) => rest.len() - rest.trim_start_matches(is_word_character).len(),
            Some(mark) => mark.len_utf8(),
        };
        self.start = self.text.len() - rest.len();
        std::mem::replace(&mut self.token, &rest[..length])
    }

    /// The token so many places further on.
    pub fn peek(mut self, distance: usize) -> &'a str {
        for _ in 0..distance {
            self.advance();
        }
        self.token
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.token.len()
    }

    pub fn fault<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(Fault { message: message.into(), span: self.span() })
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        match self.token {
            "" => self.fault(format!("expected {what}, found the end of the file")),
            "\n" => self.fault(format!("expected {what}, found the end of the line")),
            token => self.fault(format!("expected {what}, found `{token:.40}`")),
        }
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.take_if(|found| (found == token).then_some(())).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    /// Moves on if `read` makes something of the token.
    pub fn take_if<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let item = read(self.token)?;
        self.advance();
        Some(item)
    }

    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.take_if(read).map_or_else(|| self.expected(what), Ok)
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.token, "\n" | "")
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if !self.at_line_end() {
            return self.expected("the end of the line");
        }
        self.skip_blank_lines();
        Ok(())
    }

    pub fn skip_line(&mut self) {
        while !self.at_line_end() {
            self.advance();
        }
        self.skip_blank_lines();
    }

    fn skip_blank_lines(&mut self) {
        while self.eat("\n") {}
    }

    pub fn word(&mut self, what: &str) -> Parsed<&'a str> {
        self.take(what, |token| token.starts_with(is_word_character).then_some(token))
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.take("a whole number in range", |token| token.parse().ok())
    }

    pub fn string(&mut self) -> Parsed<String> {
        self.take("a string in quotes", |token| {
            let pieces = token.strip_prefix('"')?.strip_suffix('"')?.split(r"\\");
            Some(pieces.map(|piece| piece.replace(r"\n", "\n").replace("\\\"", "\"")).collect::<Vec<_>>().join("\\"))
        })
    }

    pub fn symbol(&mut self) -> Parsed<Symbol> {
        self.expect("@")?;
        let name = if self.token.starts_with('"') { self.string()? } else { self.word("a name")?.to_owned() };
        Ok((name, if self.eat("#") { self.number()? } else { 0 }))
    }

    /// Items between commas, up to and with `)`.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() && !self.eat(",") {
                return self.expected("`,` or `)`");
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

/// The length of the string that `text` starts with, quotes included, if it ends on its line.
fn string_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1).take_while(|&(_, byte)| byte != b'\n') {
        if byte == b'"' && !escaped {
            return Some(index + 1);
        }
        escaped = byte == b'\\' && !escaped;
    }
    None
}
