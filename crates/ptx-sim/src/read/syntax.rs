//! PTX's tokens, operands and types.

use anyhow::{Context, Result, bail, ensure};
use lanewright_ir::Type;

pub struct Tokens<'a> {
    rest: &'a str,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub enum Operand<'a> {
    /// A register, a variable, a label or a number.
    Word(&'a str),
    Negative(&'a str),
    Not(&'a str),
    Address(&'a str, i64),
    /// In braces or parentheses, or joined by `|`.
    List(Vec<Operand<'a>>),
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Tokens<'a> {
        Tokens { rest: text, line: 1 }
    }

    /// Empty at the end.
    pub fn peek(&mut self) -> &'a str {
        loop {
            let text = self.rest.trim_start();
            self.line += self.rest[..self.rest.len() - text.len()].matches('\n').count() as u32;
            self.rest = text;
            if !text.starts_with("//") {
                break;
            }
            self.skip_line();
        }
        let length = self.rest.find(|letter: char| !letter.is_alphanumeric() && !"_$%.".contains(letter));
        &self.rest[..length.map_or(self.rest.len(), |length| length.max(1))]
    }

    pub fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.take().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        ensure!(self.eat(token), "expected `{token}` before `{}`", self.peek());
        Ok(())
    }

    pub fn skip_line(&mut self) {
        self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
    }

    pub fn integer(&mut self) -> Result<i64> {
        let is_negative = self.eat("-");
        let bits = number(self.take())? as i64;
        Ok(if is_negative { bits.wrapping_neg() } else { bits })
    }

    /// Items with commas between, up to and including `end`.
    pub fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn operand(&mut self) -> Result<Operand<'a>> {
        Ok(match self.take() {
            "{" => Operand::List(self.list("}", Tokens::operand)?),
            "(" => Operand::List(self.list(")", Tokens::operand)?),
            "!" => Operand::Not(self.take()),
            "-" => Operand::Negative(self.take()),
            "[" => {
                let (base, offset) = (self.take(), if self.eat("+") { self.integer()? } else { 0 });
                self.expect("]").map(|()| Operand::Address(base, offset))?
            }
            word if self.eat("|") => Operand::List(vec![Operand::Word(word), self.operand()?]),
            word => Operand::Word(word),
        })
    }
}

/// The bits of an integer or a float.
pub fn number(word: &str) -> Result<u64> {
    let digits = word.trim_end_matches('U');
    let parsed = match digits.split_at_checked(2) {
        Some(("0x" | "0X" | "0f" | "0F" | "0d" | "0D", hexadecimal)) => u64::from_str_radix(hexadecimal, 16),
        _ => digits.parse(),
    };
    parsed.with_context(|| format!("`{word}` is neither declared nor a number"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub ty: Type,
    pub is_signed: bool,
}

impl Kind {
    pub const PREDICATE: Kind = Kind::unsigned(Type::Bool);
    pub const WORD: Kind = Kind::unsigned(Type::I32);
    pub const LONG: Kind = Kind::unsigned(Type::I64);

    pub const fn unsigned(ty: Type) -> Kind {
        Kind { ty, is_signed: false }
    }

    pub fn named(name: &str) -> Result<Kind> {
        let ty = match name.split_at_checked(1) {
            Some(("p", "red")) => Type::Bool,
            Some(("f", "16")) => Type::F16,
            Some(("f", "32")) => Type::F32,
            Some(("f", "64")) => Type::F64,
            Some(("b" | "s" | "u", bits @ ("8" | "16" | "32" | "64"))) => {
                Type::integer(bits.parse()?).context("a width")?
            }
            _ => bail!("`{name}` is no type"),
        };
        Ok(Kind { ty, is_signed: name.starts_with('s') })
    }

    pub fn doubled(self) -> Kind {
        Kind { ty: Type::integer(2 * self.ty.bits()).unwrap_or(Type::I64), ..self }
    }
}
