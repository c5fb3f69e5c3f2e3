//! The arithmetic of `#if`, which is all done in 64 bits.

use super::Preprocessor;
use crate::context::{Context, Result, Symbol, fail};
use crate::source::Position;
use crate::token::{Kind, Token};
use crate::types::Scalar;
use crate::{limits, literal};

impl Preprocessor<'_, '_> {
    /// Reads the rest of an `#if` or `#elif` line, and says whether it holds.
    pub(super) fn condition(&mut self, position: Position) -> Result<bool> {
        let line = self.read_line();
        let mut tokens = self.expand_with(&line, position, Self::next_in_condition)?;
        tokens.push(Token::new(Kind::End, line.last().map_or(position, |last| last.position)));
        let mut evaluator = Evaluator { context: self.context, tokens: &tokens, depth: 0 };
        let value = evaluator.conditional(true)?;
        evaluator.expect(Kind::End)?;
        Ok(value.bits != 0)
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        self.definition(name).is_some() || self.context.name(name) == "__has_include"
    }

    fn next_in_condition(&mut self) -> Result<Token> {
        let token = self.next_expanded()?;
        let holds = match self.context.spelling(&token) {
            "defined" => {
                let operand = self.operand_of(token)?;
                let Some(name) = operand.first().and_then(Token::identifier).filter(|_| operand.len() == 1) else {
                    return fail(token.position, "`defined` needs the name of a macro", "write `defined(NAME)`");
                };
                self.is_defined(name)
            }
            "__has_include" => {
                let operand = self.operand_of(token)?;
                self.can_include(&self.header_name_from(&operand, token.position)?)
            }
            _ => return Ok(token),
        };
        Ok(self.spelled(Kind::Number, if holds { "1" } else { "0" }, token))
    }

    fn operand_of(&mut self, operator: Token) -> Result<Vec<Token>> {
        if self.skip_open_paren() { self.read_to_close_paren(operator) } else { Ok(vec![self.next_operand()]) }
    }
}

#[derive(Clone, Copy)]
struct Integer {
    bits: u64,
    is_unsigned: bool,
}

impl Integer {
    fn signed(value: impl Into<i64>) -> Integer {
        Integer { bits: value.into() as u64, is_unsigned: false }
    }

    fn widened(self, is_unsigned: bool) -> i128 {
        if is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

/// In each method, `is_live` is false in an operand that is not evaluated, where dividing by zero is no error.
struct Evaluator<'a> {
    context: &'a Context<'a>,
    /// Ends with `End`.
    tokens: &'a [Token],
    depth: u32,
}

impl Evaluator<'_> {
    fn conditional(&mut self, is_live: bool) -> Result<Integer> {
        let condition = self.binary(0, is_live)?;
        if self.tokens[0].kind != Kind::Question {
            return Ok(condition);
        }
        self.advance();
        let holds = condition.bits != 0;
        let if_true = self.nested(Self::conditional, is_live && holds)?;
        self.expect(Kind::Colon)?;
        let if_false = self.nested(Self::conditional, is_live && !holds)?;
        let bits = if holds { if_true.bits } else { if_false.bits };
        Ok(Integer { bits, is_unsigned: if_true.is_unsigned || if_false.is_unsigned })
    }

    fn binary(&mut self, above: u8, is_live: bool) -> Result<Integer> {
        let mut left = self.unary(is_live)?;
        while let Some(precedence) = self.tokens[0].kind.precedence().filter(|&precedence| precedence > above) {
            let operator = self.advance();
            let is_decided = operator.kind == if left.bits == 0 { Kind::LogicalAnd } else { Kind::LogicalOr };
            let right = self.binary(precedence, is_live && !is_decided)?;
            left = match apply(operator.kind, left, right) {
                None if is_live => {
                    return fail(operator.position, "this condition divides by zero", "test the divisor first");
                }
                result => result.unwrap_or(left),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Result<Integer> {
        let token = self.advance();
        let text = self.context.spelling(&token);
        match token.kind {
            Kind::Plus => self.nested(Self::unary, is_live),
            Kind::Minus => self.nested(Self::unary, is_live).map(|a| Integer { bits: a.bits.wrapping_neg(), ..a }),
            Kind::Tilde => self.nested(Self::unary, is_live).map(|a| Integer { bits: !a.bits, ..a }),
            Kind::Bang => self.nested(Self::unary, is_live).map(|a| Integer::signed(a.bits == 0)),
            Kind::OpenParen => {
                let value = self.nested(Self::conditional, is_live)?;
                self.expect(Kind::CloseParen).map(|()| value)
            }
            Kind::Identifier => Ok(Integer::signed(text == "true")),
            Kind::Character => literal::character(text, token.position).map(Integer::signed),
            Kind::Number => match literal::number(text, Scalar::Double, token.position)? {
                (scalar, _) if scalar.is_float() => fail(token.position, "`#if` cannot use floats", "use integers"),
                (_, bits) => {
                    Ok(Integer { bits, is_unsigned: text.contains(['u', 'U']) || bits > Scalar::Long.greatest() })
                }
            },
            _ => fail(token.position, "expected a value in this condition", "check that no macro in it is empty"),
        }
    }

    fn nested(&mut self, rule: fn(&mut Self, bool) -> Result<Integer>, is_live: bool) -> Result<Integer> {
        self.depth = limits::deeper(self.depth, self.tokens[0].position)?;
        let value = limits::with_stack(|| rule(self, is_live));
        self.depth -= 1;
        value
    }

    fn advance(&mut self) -> Token {
        let token = self.tokens[0];
        self.tokens = &self.tokens[usize::from(token.kind != Kind::End)..];
        token
    }

    fn expect(&mut self, kind: Kind) -> Result<()> {
        let token = self.advance();
        if token.kind == kind {
            return Ok(());
        }
        let wanted = if kind == Kind::End { "an operator".to_owned() } else { format!("`{}`", kind.spelling()) };
        fail(token.position, format!("expected {wanted} in this condition"), "use only integers, macros and operators")
    }
}

/// `None` for a division by zero.
fn apply(operator: Kind, left: Integer, right: Integer) -> Option<Integer> {
    let is_shift = matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let (a, b) = (left.widened(is_unsigned), right.widened(is_unsigned));
    let number = |value: i128| Integer { bits: value as u64, is_unsigned };
    Some(match operator {
        Kind::Plus => number(a + b),
        Kind::Minus => number(a - b),
        Kind::Star => number(a.wrapping_mul(b)),
        Kind::Slash => number(a.checked_div(b)?),
        Kind::Percent => number(a.checked_rem(b)?),
        Kind::Ampersand => number(a & b),
        Kind::Bar => number(a | b),
        Kind::Caret => number(a ^ b),
        Kind::ShiftLeft => number(a << right.bits.min(64)),
        Kind::ShiftRight => number(a >> right.bits.min(64)),
        Kind::Less => Integer::signed(a < b),
        Kind::Greater => Integer::signed(a > b),
        Kind::LessEqual => Integer::signed(a <= b),
        Kind::GreaterEqual => Integer::signed(a >= b),
        Kind::Equal => Integer::signed(a == b),
        Kind::NotEqual => Integer::signed(a != b),
        Kind::LogicalAnd => Integer::signed(a != 0 && b != 0),
        _ => Integer::signed(a != 0 || b != 0),
    })
}
