//! The grammar, by recursive descent. Each rule stands above the function that reads it.
//!
//! A fault abandons the statement or declaration that holds it. The parser reports it, skips to the end of that
//! construct, and carries on, so that one run finds several errors.

mod attributes;
mod declarations;
mod expressions;
mod initializers;
mod specifiers;
mod statements;
mod type_operands;

pub use attributes::is_known_attribute;

use crate::check::Checker;
use crate::context::{Context, Fault, Result, Symbol, fail};
use crate::limits;
use crate::source::Position;
use crate::token::{Kind, Token};
use crate::tree::Program;

/// `tokens` end with `End`. The program is whole only if the context has not failed.
pub fn run(context: &mut Context, tokens: &[Token]) -> Program {
    let mut parser = Parser { tokens, index: 0, checker: Checker::new(context), depth: 0, operators: 0 };
    limits::with_stack(|| parser.translation_unit());
    let outcome = parser.checker.refuse_recursion();
    parser.checker.context.accept(outcome);
    parser.checker.program
}

struct Parser<'a, 'c> {
    tokens: &'a [Token],
    index: usize,
    checker: Checker<'a, 'c>,
    depth: u32,
    /// How many chained operators the current statement or initializer has.
    operators: u32,
}

impl Parser<'_, '_> {
    /// `translation-unit: (pragma | declaration)*`
    fn translation_unit(&mut self) {
        while !self.is_at_end() {
            if !self.setting() && !self.eat(Kind::Semicolon) {
                self.recovering(|parser| parser.declaration(&mut Vec::new()));
            }
        }
    }

    /// Takes a pragma that changes a setting, if one comes next.
    fn setting(&mut self) -> bool {
        match self.peek() {
            Kind::Contract(setting) => {
                self.checker.surroundings.may_contract =
                    setting.unwrap_or(!self.checker.context.options.no_contraction);
            }
            Kind::Pack(packing) => self.checker.packing = packing,
            _ => return false,
        }
        self.advance();
        true
    }

    /// Reads a statement or a declaration. After a fault, skips it.
    fn recovering<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let start = self.index;
        self.operators = if self.checker.surroundings.in_statement_expression { self.operators } else { 0 };
        let result = rule(self);
        let value = self.checker.accept(result);
        if value.is_none() && !self.checker.context.halted {
            let fault = self.index;
            self.index = start;
            self.skip_construct(fault);
        }
        value
    }

    /// Skips from a construct's start to its end, which is not before the token at `fault`.
    fn skip_construct(&mut self, fault: usize) {
        let start = self.index;
        let (mut braces, mut parentheses) = (0u32, 0u32);
        let mut is_body = false;
        while !self.is_at_end() && (self.peek() != Kind::CloseBrace || braces > 0 || self.index == start) {
            let previous = self.tokens[self.index.saturating_sub(1)].kind;
            let token = self.advance();
            match token.kind {
                Kind::OpenBrace if braces == 0 => {
                    is_body = self.index == start + 1 || matches!(previous, Kind::CloseParen | Kind::Else);
                    braces = 1;
                }
                Kind::OpenBrace => braces += 1,
                Kind::CloseBrace => braces = braces.saturating_sub(1),
                // Only a `for` has semicolons between its parentheses.
                Kind::OpenParen if parentheses > 0 || previous == Kind::For => parentheses += 1,
                Kind::CloseParen => parentheses = parentheses.saturating_sub(1),
                _ if braces == 0 || !is_body => {
                    token.identifier().into_iter().for_each(|name| self.checker.poison(name))
                }
                _ => {}
            }
            let ends = match token.kind {
                Kind::Semicolon => parentheses == 0,
                Kind::CloseBrace => is_body || self.index == start + 1,
                _ => false,
            };
            if ends && braces == 0 && self.index >= fault && self.peek() != Kind::Else {
                return;
            }
        }
    }

    /// Applies a rule that may, by way of others, come back to itself.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth = limits::deeper(self.depth, self.position())?;
        let result = limits::with_stack(|| rule(self));
        self.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let surroundings = self.checker.enter_scope();
        let result = rule(self);
        self.checker.leave_scope(surroundings);
        result
    }

    /// Takes an operator that lengthens a chain.
    fn chain_operator(&mut self) -> Result<Token> {
        self.operators += 1;
        if self.operators > limits::OPERATORS_PER_STATEMENT {
            let message =
                format!("this statement has more than the limit of {} operators", limits::OPERATORS_PER_STATEMENT);
            return Err(Fault::fatal(self.position(), message, "split it into several"));
        }
        Ok(self.advance())
    }

    fn token(&self, ahead: usize) -> Token {
        self.tokens[(self.index + ahead).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Kind {
        self.token(0).kind
    }

    fn position(&self) -> Position {
        self.token(0).position
    }

    fn is_at_end(&self) -> bool {
        self.peek() == Kind::End || self.checker.context.halted
    }

    fn advance(&mut self) -> Token {
        let token = self.token(0);
        self.index += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let is_next = self.peek() == kind;
        self.index += usize::from(is_next);
        is_next
    }

    fn eat_identifier(&mut self) -> Option<Symbol> {
        self.token(0).identifier().inspect(|_| self.index += 1)
    }

    fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.eat(kind) {
            return Ok(());
        }
        let wanted = format!("`{}`", kind.spelling());
        self.expected(&wanted, format!("add {wanted}"))
    }

    fn expect_identifier(&mut self) -> Result<Symbol> {
        self.eat_identifier().map_or_else(|| self.expected("a name", "write a name that is not a keyword"), Ok)
    }

    /// A `;` that is missing at the end of a line is reported there, and then taken as read.
    fn expect_semicolon(&mut self) -> Result<()> {
        if self.eat(Kind::Semicolon) {
            return Ok(());
        }
        let previous = self.tokens[self.index.saturating_sub(1)].position;
        let line = |position| self.checker.context.sources.location(position).line;
        if line(previous) == line(self.position()) && self.peek() != Kind::CloseBrace {
            return self.expect(Kind::Semicolon);
        }
        self.checker.context.report(Fault::new(previous, "expected `;` after this", "add `;`"));
        Ok(())
    }

    fn expected<T>(&self, wanted: &str, help: impl Into<String>) -> Result<T> {
        let token = self.token(0);
        let spelling = self.checker.context.spelling(&token);
        let found = match token.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::EndOfPragma => "the end of the line".to_owned(),
            Kind::Caret => return Err(Fault::unsupported(token.position, "`^`", "blocks")),
            Kind::Stray if spelling.starts_with(['"', '\'']) => {
                return fail(token.position, "this quote is never closed", "close it on the same line");
            }
            _ => format!("`{}`", &spelling[..spelling.ceil_char_boundary(40)]),
        };
        fail(token.position, format!("expected {wanted}, found {found}"), help)
    }
}
