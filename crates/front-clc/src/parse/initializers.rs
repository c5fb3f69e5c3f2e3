//! Initializers.

use super::Parser;
use crate::check::{Cursor, Initializer, Part};
use crate::context::Result;
use crate::token::Kind;
use crate::types::Type;

impl Parser<'_, '_> {
    /// `initializer: assignment | braces`
    pub(super) fn initializer(&mut self, ty: Type) -> Result<Initializer> {
        let mut initializer = Initializer::new(ty);
        let whole = initializer.whole();
        if self.peek() == Kind::OpenBrace {
            self.braces(&mut initializer, whole)?;
        } else {
            let value = self.assignment()?;
            self.checker.initialize(&mut initializer, whole, value)?;
        }
        Ok(initializer)
    }

    /// `braces: "{" (designation? initializer ","?)* "}"`
    fn braces(&mut self, initializer: &mut Initializer, part: Part) -> Result<()> {
        let position = self.advance().position;
        if part.ty.is_vector() {
            return self.vector_braces(initializer, part);
        }
        let mut cursor = self.checker.open_braces(initializer, part, position)?;
        let operators = self.operators;
        while self.peek() != Kind::CloseBrace {
            self.designation(&mut cursor)?;
            if !self.checker.has_room(&mut cursor, self.position())? {
                self.nested(Self::surplus)?;
            } else if self.peek() == Kind::OpenBrace {
                let inner = self.checker.current_part(&mut cursor, self.position())?;
                self.checker.choose_part(initializer, &cursor);
                self.nested(|parser| parser.braces(initializer, inner))?;
                self.checker.next_part(&mut cursor);
            } else {
                let value = self.assignment()?;
                self.checker.initialize_next(initializer, &mut cursor, value)?;
            }
            // Items are not chained to one another, so a long table may have any number of operators.
            self.operators = operators;
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::CloseBrace)?;
        self.checker.close_braces(initializer, &cursor, position)
    }

    /// An item that initializes nothing.
    fn surplus(&mut self) -> Result<()> {
        if self.peek() == Kind::OpenBrace {
            self.skip_brackets(Kind::OpenBrace, Kind::CloseBrace);
            return Ok(());
        }
        self.assignment().map(drop)
    }

    /// A vector's braces hold what its literal would. `{}` and `{0}` clear it, but no other scalar fills it.
    fn vector_braces(&mut self, initializer: &mut Initializer, part: Part) -> Result<()> {
        let position = self.position();
        let mut parts = self.list_until(Kind::CloseBrace)?;
        if parts.is_empty() {
            parts.push(self.checker.constant(Type::INT, 0, position));
        }
        let value = match parts[..] {
            [only] if self.checker.program.bits(only) == Some(0) || self.checker.ty(only).is_vector() => only,
            _ => self.checker.vector_of_parts(part.ty, &parts, position)?,
        };
        self.checker.initialize(initializer, part, value)
    }

    /// `designation: ("." name | "[" conditional "]")+ "="`
    fn designation(&mut self, cursor: &mut Cursor) -> Result<()> {
        let mut is_first = true;
        while matches!(self.peek(), Kind::Dot | Kind::OpenBracket) {
            let opener = self.advance();
            if std::mem::take(&mut is_first) {
                cursor.restart();
            } else {
                self.checker.enter_part(cursor, opener.position)?;
            }
            if opener.kind == Kind::Dot {
                let position = self.position();
                let name = self.expect_identifier()?;
                self.checker.designate_member(cursor, name, position)?;
            } else {
                let index = self.conditional()?;
                self.checker.designate_element(cursor, index)?;
                self.expect(Kind::CloseBracket)?;
            }
        }
        if is_first { Ok(()) } else { self.expect(Kind::Assign) }
    }
}
