//! `#pragma` and `_Pragma`. Those that concern the parser become tokens.

use super::Preprocessor;
use crate::capabilities;
use crate::context::{Result, fail};
use crate::source::Position;
use crate::token::{Kind, Token};

impl Preprocessor<'_, '_> {
    pub(super) fn pragma_operator(&mut self, name: Token) -> Result<()> {
        let operand = if self.skip_open_paren() { self.read_to_close_paren(name)? } else { Vec::new() };
        match self.expand_with(&operand, name.position, Self::next_expanded)?[..] {
            [string] if string.kind == Kind::String => {
                let quoted = self.context.spelling(&string);
                let text = quoted[1..quoted.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
                let tokens = self.tokens_of(&text, name.position);
                self.pragma(&tokens, name.position)
            }
            _ => fail(name.position, "`_Pragma` needs one string", "write `_Pragma(\"unroll\")`"),
        }
    }

    /// Pragmas of other compilers are ignored, as C asks.
    pub(super) fn pragma(&mut self, tokens: &[Token], position: Position) -> Result<()> {
        let words: Vec<&str> = tokens.iter().map(|token| self.context.spelling(token)).collect();
        match words[..] {
            ["once"] => self.include_only_once(),
            ["unroll", ..] => self.unroll(&tokens[1..], position)?,
            ["GCC", "unroll", ..] => self.unroll(&tokens[2..], position)?,
            ["nounroll"] | ["GCC", "nounroll"] => self.forbid_unrolling(position)?,
            ["clang", "loop", ..] => self.loop_hints(&tokens[2..], position)?,
            ["clang", "fp", "contract", "(", setting, ")"] => {
                self.output.push(Token::new(Kind::Contract(Some(setting != "off")), position));
            }
            [verb @ ("push_macro" | "pop_macro"), "(", quoted, ")"] => {
                let (act, name) = (
                    if verb == "push_macro" { Self::push_macro } else { Self::pop_macro },
                    quoted.trim_matches('"').to_owned(),
                );
                let name = self.context.symbols.get_or_intern(name);
                act(self, name);
            }
            ["pack", ..] => self.pack(&tokens[1..], position)?,
            ["OPENCL" | "STDC", "FP_CONTRACT", ref setting @ ..] => {
                let setting = match setting {
                    ["ON" | "on"] => Some(true),
                    ["OFF" | "off"] => Some(false),
                    ["DEFAULT" | "default"] => None,
                    _ => return fail(position, "`FP_CONTRACT` needs a setting", "write `ON`, `OFF` or `DEFAULT`"),
                };
                self.output.push(Token::new(Kind::Contract(setting), position));
            }
            ["OPENCL", "EXTENSION", name, ":", "enable"] if name != "all" && !capabilities::is_extension(name) => {
                let message = format!("the extension `{name}` is not supported");
                self.context.warn(tokens[2].position, message, "test for it with `#ifdef` first");
            }
            _ => {}
        }
        Ok(())
    }

    fn pack(&mut self, tokens: &[Token], position: Position) -> Result<()> {
        let tokens = self.expand_with(tokens, position, Self::next_expanded)?;
        let words: Vec<&str> = tokens.iter().map(|token| self.context.spelling(token)).collect();
        if words.get(1) == Some(&"push") {
            self.pushed_packings.push(self.packing);
        }
        self.packing = match words[..] {
            ["(", ")"] | ["(", "0", ")"] => None,
            ["(", "push", ")"] => self.packing,
            ["(", "pop", ")"] => self.pushed_packings.pop().flatten(),
            ["(", bytes, ")"] | ["(", "push", ",", bytes, ")"] if bytes.parse().is_ok_and(u8::is_power_of_two) => {
                bytes.parse().ok()
            }
            _ => {
                return fail(position, "this `#pragma pack` is not understood", "write `pack(push, 1)` or `pack(pop)`");
            }
        };
        self.output.push(Token::new(Kind::Pack(self.packing), position));
        Ok(())
    }

    /// Of the hints after `#pragma clang loop`, only those about unrolling matter.
    fn loop_hints(&mut self, tokens: &[Token], position: Position) -> Result<()> {
        let words: Vec<&str> = tokens.iter().map(|token| self.context.spelling(token)).collect();
        let Some(start) = words.iter().position(|word| matches!(*word, "unroll" | "unroll_count")) else {
            return Ok(());
        };
        match words[start..] {
            ["unroll", "(", "disable", ..] => self.forbid_unrolling(position),
            ["unroll", ..] => self.unroll(&[], position),
            _ => {
                let mut depth = 0;
                let closes = |token: &Token| {
                    depth += i32::from(token.kind == Kind::OpenParen) - i32::from(token.kind == Kind::CloseParen);
                    depth == 0
                };
                let count = tokens[start + 1..].split_inclusive(closes).next().unwrap_or_default();
                self.unroll(count, position)
            }
        }
    }

    fn forbid_unrolling(&mut self, position: Position) -> Result<()> {
        let count = self.tokens_of("1", position);
        self.unroll(&count, position)
    }

    fn unroll(&mut self, count: &[Token], position: Position) -> Result<()> {
        let count = self.expand_with(count, position, Self::next_expanded)?;
        self.output.push(Token::new(Kind::Unroll, position));
        for token in count {
            let keyword = token.identifier().and_then(|name| Kind::keyword(self.context.name(name)));
            self.output.push(Token { kind: keyword.unwrap_or(token.kind), ..token });
        }
        self.output.push(Token::new(Kind::EndOfPragma, position));
        Ok(())
    }
}
