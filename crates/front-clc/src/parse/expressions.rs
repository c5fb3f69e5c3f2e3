//! Expressions.

use smallvec::SmallVec;

use super::Parser;
use crate::context::{Result, fail};
use crate::literal;
use crate::source::Position;
use crate::token::Kind;
use crate::tree::{ExprId, ExprKind, StmtKind};
use crate::types::{Qualified, Scalar, Type};

impl Parser<'_, '_> {
    /// `expression: assignment ("," assignment)*`
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        let mut left = self.assignment()?;
        while self.peek() == Kind::Comma {
            let position = self.chain_operator()?.position;
            let right = self.assignment()?;
            left = self.checker.comma(left, right, position)?;
        }
        Ok(left)
    }

    /// `assignment: conditional (("=" | "+=" | ...) assignment)?`
    pub(super) fn assignment(&mut self) -> Result<ExprId> {
        let left = self.conditional()?;
        let operator = self.peek().compound_operator();
        if operator.is_none() && self.peek() != Kind::Assign {
            return Ok(left);
        }
        let position = self.advance().position;
        let right = self.nested(Self::assignment)?;
        match operator {
            Some(operator) => self.checker.compound_assign(operator, left, right, position),
            None => self.checker.assign(left, right, position),
        }
    }

    /// `conditional: binary ("?" expression? ":" conditional)?`
    pub(super) fn conditional(&mut self) -> Result<ExprId> {
        let condition = self.binary(0)?;
        if self.peek() != Kind::Question {
            return Ok(condition);
        }
        let position = self.advance().position;
        let (condition, if_true) = match self.peek() {
            Kind::Colon => self.checker.evaluated_once(condition, position)?,
            _ => (condition, self.nested(Self::expression)?),
        };
        self.expect(Kind::Colon)?;
        let if_false = self.nested(Self::conditional)?;
        self.checker.conditional(condition, [if_true, if_false], position)
    }

    /// `binary: unary (operator unary)*`, for operators that bind tighter than `above`.
    fn binary(&mut self, above: u8) -> Result<ExprId> {
        let mut left = self.unary()?;
        while let Some(precedence) = self.peek().precedence().filter(|&precedence| precedence > above) {
            let operator = self.chain_operator()?;
            let right = self.binary(precedence)?;
            left = self.checker.binary(operator.kind, left, right, operator.position)?;
        }
        Ok(left)
    }

    /// `unary: prefix-operator unary | measure | cast | primary suffix*`
    fn unary(&mut self) -> Result<ExprId> {
        use Kind::*;
        match self.peek() {
            Plus | Minus | Tilde | Bang | Star | Ampersand | Increment | Decrement => {}
            Sizeof | Alignof | VecStep => return self.nested(Self::measure),
            OpenParen if self.starts_type(self.token(1)) => return self.nested(Self::cast),
            _ => return self.primary().and_then(|primary| self.suffixes(primary)),
        }
        let operator = self.advance();
        let operand = self.nested(Self::unary)?;
        match operator.kind {
            Star => self.checker.dereference(operand, operator.position),
            Ampersand => self.checker.address_of(operand, operator.position),
            Increment | Decrement => self.checker.step(operator.kind, operand, false, operator.position),
            kind => self.checker.unary(kind, operand, operator.position),
        }
    }

    /// `measure: ("sizeof" | "_Alignof" | "vec_step") type-or-expression`
    fn measure(&mut self) -> Result<ExprId> {
        let operator = self.advance();
        let ty = self.type_or_expression()?;
        let size = if ty.ty == Type::Void { 1 } else { self.checker.layout(ty.ty, operator.position)?.size };
        let (ty, value) = match operator.kind {
            Kind::Sizeof => (Type::SIZE, size),
            Kind::Alignof => (Type::SIZE, self.checker.program.types.align(ty).into()),
            _ => (Type::INT, ty.ty.width().next_power_of_two().into()),
        };
        Ok(self.checker.constant(ty, value, operator.position))
    }

    /// `type-or-expression: "(" type-name ")" | unary`. The expression is never evaluated.
    pub(super) fn type_or_expression(&mut self) -> Result<Qualified> {
        let position = self.position();
        let operand = if self.peek() == Kind::OpenParen && self.starts_type(self.token(1)) {
            let ty = self.parenthesized_type()?;
            if self.peek() != Kind::OpenBrace {
                return Ok(ty);
            }
            self.compound_literal(ty, position)?
        } else if self.peek() == Kind::OpenParen && self.tokens[self.index - 1].kind == Kind::Typeof {
            self.primary()?
        } else {
            self.unary()?
        };
        Ok(self.checker.program[operand].qualified())
    }

    /// `cast: "(" type-name ")" (braces suffix* | "(" assignment ("," assignment)* ")" suffix* | unary)`
    fn cast(&mut self) -> Result<ExprId> {
        let position = self.position();
        let ty = self.parenthesized_type()?;
        let inside = self.token(1);
        let opens_list = self.peek() == Kind::OpenParen && inside.kind != Kind::OpenBrace && !self.starts_type(inside);
        if self.peek() == Kind::OpenBrace {
            self.compound_literal(ty, position)
        } else if ty.ty.is_vector() && opens_list {
            self.advance();
            let parts = self.list_until(Kind::CloseParen)?;
            let vector = self.checker.vector_literal(ty.ty, &parts, position)?;
            self.suffixes(vector)
        } else {
            let operand = self.unary()?;
            self.checker.cast(ty.ty, operand, position)
        }
    }

    pub(super) fn parenthesized_type(&mut self) -> Result<Qualified> {
        self.advance();
        let ty = self.type_name()?;
        self.expect(Kind::CloseParen).map(|()| ty)
    }

    fn compound_literal(&mut self, ty: Qualified, position: Position) -> Result<ExprId> {
        let initializer = self.initializer(ty.ty)?;
        let literal = self.checker.compound_literal(ty, initializer, position)?;
        self.suffixes(literal)
    }

    /// `suffix: "[" expression "]" | "." name | "->" name | "++" | "--"`
    fn suffixes(&mut self, mut expr: ExprId) -> Result<ExprId> {
        while matches!(self.peek(), Kind::OpenBracket | Kind::Dot | Kind::Arrow | Kind::Increment | Kind::Decrement) {
            let suffix = self.chain_operator()?;
            expr = match suffix.kind {
                Kind::OpenBracket => {
                    let index = self.nested(Self::expression)?;
                    self.expect(Kind::CloseBracket)?;
                    self.checker.subscript(expr, index, suffix.position)?
                }
                Kind::Dot => self.member_of(expr)?,
                Kind::Arrow => self.checker.dereference(expr, suffix.position).and_then(|base| self.member_of(base))?,
                kind => self.checker.step(kind, expr, true, suffix.position)?,
            };
        }
        Ok(expr)
    }

    fn member_of(&mut self, base: ExprId) -> Result<ExprId> {
        let position = self.position();
        let name = self.expect_identifier()?;
        self.checker.member(base, name, position)
    }

    /// `primary: name ("(" arguments ")")? | number | character | string+ | with-types | "(" (expression | block) ")"`
    fn primary(&mut self) -> Result<ExprId> {
        let token = self.token(0);
        let position = token.position;
        match token.kind {
            Kind::Identifier => {
                let name = self.expect_identifier()?;
                if !self.eat(Kind::OpenParen) {
                    return self.checker.name(name, position);
                }
                self.checker.check_callable(name, position)?;
                let mut arguments = self.nested(|parser| parser.list_until(Kind::CloseParen))?;
                self.checker.call(name, &mut arguments, position)
            }
            Kind::AsType | Kind::BitCast | Kind::ConvertVector | Kind::Selection | Kind::TypesCompatible => {
                self.nested(Self::with_types)
            }
            Kind::Number | Kind::Character => self.scalar_literal(),
            Kind::String => self.string_bytes().and_then(|bytes| self.checker.string(&bytes, position)),
            Kind::OpenParen => {
                self.advance();
                let is_block = self.peek() == Kind::OpenBrace;
                let inner = self.nested(if is_block { Self::statement_expression } else { Self::expression })?;
                self.expect(Kind::CloseParen).map(|()| inner)
            }
            _ => self.expected("an expression", "write a value here, or remove the operator before it"),
        }
    }

    fn scalar_literal(&mut self) -> Result<ExprId> {
        let token = self.advance();
        let context = &self.checker.context;
        let plain_float = if context.options.single_precision_constant { Scalar::Float } else { Scalar::Double };
        let (scalar, bits) = match token.kind {
            Kind::Number => literal::number(context.spelling(&token), plain_float, token.position)?,
            _ => (Scalar::Int, (literal::character(context.spelling(&token), token.position)? as u32).into()),
        };
        Ok(self.checker.constant(Type::Scalar(scalar), bits, token.position))
    }

    /// The bytes of strings that stand side by side.
    pub(super) fn string_bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while self.peek() == Kind::String {
            let token = self.advance();
            bytes.extend(literal::string(self.checker.context.spelling(&token), token.position)?);
        }
        Ok(bytes)
    }

    /// A block whose value is that of its last statement, if that is an expression.
    fn statement_expression(&mut self) -> Result<ExprId> {
        let position = self.position();
        if self.checker.surroundings.function.is_none() {
            return fail(position, "`({ })` is only allowed inside a function", "use a constant expression");
        }
        let first_label = self.checker.new_label();
        let mut statements = self.scoped(|parser| {
            parser.checker.surroundings.in_statement_expression = true;
            parser.checker.surroundings.switch = None;
            parser.block_items()
        })?;
        self.checker.close_labels(first_label)?;
        // A macro that brings its own `;` leaves an empty statement at the end.
        let stmts = &self.checker.program.stmts;
        while statements.pop_if(|last| matches!(stmts[*last].kind, StmtKind::Block(list) if list.is_empty())).is_some()
        {
        }
        let result = match statements.last().map(|&last| &self.checker.program.stmts[last].kind) {
            Some(&StmtKind::Expr(result)) => statements.pop().map(|_| result),
            _ => None,
        };
        let block = self.checker.block(&statements);
        let block = self.checker.statement(block, position);
        let ty = result.map_or(Type::Void, |result| self.checker.ty(result));
        Ok(self.checker.node(ExprKind::Statements(block, result), ty, position))
    }

    /// `(assignment ("," assignment)*)? closer`. Braces allow a comma at the end.
    pub(super) fn list_until(&mut self, closer: Kind) -> Result<SmallVec<[ExprId; 8]>> {
        let mut items = SmallVec::new();
        while self.peek() != closer || (closer == Kind::CloseParen && !items.is_empty()) {
            items.push(self.assignment()?);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(closer).map(|()| items)
    }
}
