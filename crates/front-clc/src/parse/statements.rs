//! Statements.

use lanewright_ir::Unroll;
use smallvec::SmallVec;

use super::Parser;
use crate::check::{Attributes, Checker};
use crate::context::{Fault, Result, fail};
use crate::token::Kind;
use crate::tree::{ExprId, Label, Loop, StmtId, StmtKind};
use crate::types::Type;

impl Parser<'_, '_> {
    /// `block: "{" item* "}"`, in a scope that the caller has opened.
    pub(super) fn block(&mut self) -> Result<StmtId> {
        let position = self.position();
        let statements = self.block_items()?;
        let block = self.checker.block(&statements);
        Ok(self.checker.statement(block, position))
    }

    pub(super) fn block_items(&mut self) -> Result<Vec<StmtId>> {
        let position = self.advance().position;
        let mut statements = Vec::new();
        while !self.eat(Kind::CloseBrace) {
            if self.is_at_end() {
                return Err(Fault::fatal(position, "this `{` is never closed", "add `}`"));
            }
            self.recovering(|parser| parser.item(&mut statements));
        }
        Ok(statements)
    }

    /// `item: pragma | local-labels | label | declaration | statement`
    fn item(&mut self, statements: &mut Vec<StmtId>) -> Result<()> {
        if self.setting() {
            return Ok(());
        }
        if self.peek() == Kind::LocalLabel {
            self.local_labels()?;
        } else if let Some(label) = self.label()? {
            statements.push(label);
        } else if self.starts_declaration() {
            self.nested(|parser| parser.declaration(statements))?;
        } else {
            statements.push(self.statement()?);
        }
        Ok(())
    }

    /// `local-labels: "__label__" name ("," name)* ";"`. It says nothing new, since a label is local to its `({ })`.
    fn local_labels(&mut self) -> Result<()> {
        while self.eat(Kind::LocalLabel) || self.eat(Kind::Comma) {
            self.expect_identifier()?;
        }
        self.expect_semicolon()
    }

    /// Attributes may stand before a loop too, so this looks past them.
    fn starts_declaration(&mut self) -> bool {
        let start = self.index;
        while self.eat(Kind::Attribute) {
            self.skip_parentheses();
        }
        let starts =
            self.starts_type(self.token(0)) || self.peek() == Kind::StaticAssert || self.starts_with_unknown_type();
        self.index = start;
        starts
    }

    /// `label: (name | "case" conditional ("..." conditional)? | "default") ":"`
    fn label(&mut self) -> Result<Option<StmtId>> {
        let token = self.token(0);
        let label = match token.kind {
            Kind::Identifier if self.token(1).kind == Kind::Colon => {
                self.expect_identifier().and_then(|name| self.checker.define_label(name, token.position))?
            }
            Kind::Case | Kind::Default => {
                self.advance();
                let first = (token.kind == Kind::Case).then(|| self.conditional()).transpose()?;
                let last = if first.is_some() && self.eat(Kind::Ellipsis) { Some(self.conditional()?) } else { first };
                let label = self.checker.new_label();
                self.checker.case(first.zip(last), label, token.position).map(|()| label)?
            }
            _ => return Ok(None),
        };
        self.expect(Kind::Colon)?;
        Ok(Some(self.checker.statement(StmtKind::Label(label), token.position)))
    }

    /// `statement: label* (unroll-pragma | attributes)* (block | if | loop | switch | jump | expression? ";")`
    fn statement(&mut self) -> Result<StmtId> {
        let mut sequence = SmallVec::<[StmtId; 2]>::new();
        while let Some(label) = self.label()? {
            sequence.push(label);
        }
        let mut attributes = Attributes::default();
        while matches!(self.peek(), Kind::Unroll | Kind::Attribute) {
            self.attributes(&mut attributes)?;
            if self.peek() == Kind::Unroll {
                attributes.unroll = self.unroll_pragma()?;
            }
        }
        let position = self.position();
        let kind = self.nested(|parser| match parser.peek() {
            Kind::OpenBrace => parser.scoped(Self::block_items).map(|items| parser.checker.block(&items)),
            Kind::If => parser.if_statement(),
            Kind::While | Kind::Do | Kind::For => parser.scoped(|parser| parser.loop_statement(attributes.unroll)),
            Kind::Switch => parser.scoped(Self::switch_statement),
            _ => parser.simple_statement().and_then(|kind| parser.expect_semicolon().map(|()| kind)),
        })?;
        sequence.push(self.checker.statement(kind, position));
        if let [only] = sequence[..] {
            return Ok(only);
        }
        let block = self.checker.block(&sequence);
        Ok(self.checker.statement(block, position))
    }

    /// The statement that another one governs. Its braces are not a level of nesting of their own.
    fn body(&mut self) -> Result<StmtId> {
        if self.peek() == Kind::OpenBrace { self.scoped(Self::block) } else { self.statement() }
    }

    /// `jump: "break" | "continue" | "goto" name | "return" expression?`, or an expression, or nothing.
    fn simple_statement(&mut self) -> Result<StmtKind> {
        let token = self.token(0);
        let goto = |target: Option<Label>, place: &str| match target {
            Some(label) => Ok(StmtKind::Goto(label)),
            None => fail(token.position, format!("`{}` is not in {place}", token.kind.spelling()), "use `return`"),
        };
        if self.eat(Kind::Break) {
            goto(self.checker.surroundings.exit, "a loop or a `switch`")
        } else if self.eat(Kind::Continue) {
            goto(self.checker.surroundings.next, "a loop")
        } else if self.eat(Kind::Goto) {
            let position = self.position();
            self.expect_identifier().map(|name| self.checker.goto(name, position))
        } else if self.eat(Kind::Return) {
            let value = (self.peek() != Kind::Semicolon).then(|| self.expression()).transpose()?;
            self.checker.return_statement(value, token.position)
        } else {
            let effects = self.optional_expression(Kind::Semicolon, Checker::discarded)?;
            Ok(effects.map_or_else(|| self.checker.block(&[]), StmtKind::Expr))
        }
    }

    /// `if: "if" "(" expression ")" statement ("else" statement)?`. A chain of `else if` is read as one statement.
    fn if_statement(&mut self) -> Result<StmtKind> {
        let (mut conditions, mut arms) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        while self.eat(Kind::If) {
            conditions.push(self.head(Checker::condition)?);
            arms.push(self.body()?);
            if !self.eat(Kind::Else) {
                break;
            }
            if self.peek() != Kind::If {
                arms.push(self.body()?);
                break;
            }
        }
        Ok(self.checker.if_chain(&conditions, &arms))
    }

    /// ```text
    /// loop: "while" "(" expression ")" statement
    ///     | "do" statement "while" "(" expression ")" ";"
    ///     | "for" "(" (declaration | expression? ";") expression? ";" expression? ")" statement
    /// ```
    fn loop_statement(&mut self, unroll: Unroll) -> Result<StmtKind> {
        let keyword = self.advance();
        let mut statements = Vec::new();
        let (mut condition, mut step) = (None, None);
        if keyword.kind == Kind::While {
            condition = Some(self.head(Checker::condition)?);
        } else if keyword.kind == Kind::For {
            (condition, step) = self.for_head(&mut statements)?;
        }
        let (next, exit) = (self.checker.new_label(), self.checker.new_label());
        (self.checker.surroundings.next, self.checker.surroundings.exit) = (Some(next), Some(exit));
        let body = self.body()?;
        if keyword.kind == Kind::Do {
            self.expect(Kind::While)?;
            condition = Some(self.head(Checker::condition)?);
            self.expect_semicolon()?;
        }
        let kind =
            StmtKind::Loop(Loop { condition, tests_first: keyword.kind != Kind::Do, body, step, next, exit, unroll });
        statements.push(self.checker.statement(kind, keyword.position));
        Ok(self.checker.block(&statements))
    }

    /// Gives the condition and the step, and adds what comes before the loop to `statements`.
    fn for_head(&mut self, statements: &mut Vec<StmtId>) -> Result<(Option<ExprId>, Option<ExprId>)> {
        self.expect(Kind::OpenParen)?;
        if self.starts_declaration() {
            self.declaration(statements)?;
        } else {
            let position = self.position();
            let first = self.optional_expression(Kind::Semicolon, Checker::discarded)?;
            statements.extend(first.map(|first| self.checker.statement(StmtKind::Expr(first), position)));
            self.expect(Kind::Semicolon)?;
        }
        let condition = self.optional_expression(Kind::Semicolon, Checker::condition)?;
        self.expect(Kind::Semicolon)?;
        let step = self.optional_expression(Kind::CloseParen, Checker::discarded)?;
        self.expect(Kind::CloseParen).map(|()| (condition, step))
    }

    /// `switch: "switch" "(" expression ")" statement`
    fn switch_statement(&mut self) -> Result<StmtKind> {
        self.advance();
        let value = self.head(Checker::switch_value)?;
        let switch = self.checker.begin_switch(value);
        let body = self.body()?;
        Ok(self.checker.end_switch(switch, value, body))
    }
}

impl<'a, 'c> Parser<'a, 'c> {
    /// `"(" expression ")"`. A fault in it is reported here, so that the statement that it governs is still checked.
    fn head(&mut self, check: fn(&mut Checker<'a, 'c>, ExprId) -> Result<ExprId>) -> Result<ExprId> {
        let (start, position) = (self.index, self.position());
        self.expect(Kind::OpenParen)?;
        let value = self.expression().and_then(|expr| check(&mut self.checker, expr));
        if let Some(value) = self.checker.accept(value) {
            return self.expect(Kind::CloseParen).map(|()| value);
        }
        self.index = start;
        self.skip_parentheses();
        if self.is_at_end() {
            Err(Fault::fatal(position, "this `(` is never closed", "add `)`"))
        } else {
            Ok(self.checker.constant(Type::INT, 0, position))
        }
    }

    fn optional_expression(
        &mut self,
        follower: Kind,
        check: fn(&mut Checker<'a, 'c>, ExprId) -> Result<ExprId>,
    ) -> Result<Option<ExprId>> {
        (self.peek() != follower).then(|| self.expression().and_then(|expr| check(&mut self.checker, expr))).transpose()
    }
}
