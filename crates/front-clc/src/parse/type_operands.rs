//! The expressions of C11 and Clang that look like calls, but have types among their arguments.

use super::Parser;
use crate::context::{Result, fail};
use crate::source::Position;
use crate::token::Kind;
use crate::tree::ExprId;
use crate::types::Type;

impl Parser<'_, '_> {
    /// ```text
    /// with-types: ("__builtin_astype" | "__builtin_convertvector") "(" assignment "," type-name ")"
    ///           | "__builtin_bit_cast" "(" type-name "," assignment ")"
    ///           | "__builtin_types_compatible_p" "(" type-name "," type-name ")"
    ///           | "_Generic" "(" selection ")"
    /// ```
    pub(super) fn with_types(&mut self) -> Result<ExprId> {
        let keyword = self.advance();
        let position = keyword.position;
        self.expect(Kind::OpenParen)?;
        let result = match keyword.kind {
            Kind::Selection => self.selection(position)?,
            Kind::BitCast => {
                let (ty, (), value) = (self.type_name()?.ty, self.expect(Kind::Comma)?, self.assignment()?);
                self.checker.reinterpret(value, ty, position)?
            }
            Kind::TypesCompatible => {
                let (first, (), second) = (self.type_name()?.ty, self.expect(Kind::Comma)?, self.type_name()?.ty);
                self.checker.constant(Type::INT, (first == second).into(), position)
            }
            kind => {
                let (value, (), ty) = (self.assignment()?, self.expect(Kind::Comma)?, self.type_name()?.ty);
                match kind {
                    Kind::AsType => self.checker.reinterpret(value, ty, position)?,
                    _ => self.checker.convert_vector(value, ty, position)?,
                }
            }
        };
        self.expect(Kind::CloseParen).map(|()| result)
    }

    /// `selection: assignment ("," (type-name | "default") ":" assignment)+`
    fn selection(&mut self, position: Position) -> Result<ExprId> {
        let tested = self.assignment().and_then(|tested| self.checker.discarded(tested))?;
        let tested = self.checker.ty(tested);
        let (mut chosen, mut default) = (None, None);
        while self.eat(Kind::Comma) {
            let ty = if self.eat(Kind::Default) { None } else { Some(self.type_name()?.ty) };
            self.expect(Kind::Colon)?;
            let value = self.assignment()?;
            match ty {
                None => default = Some(value),
                Some(ty) if ty == tested => chosen = chosen.or(Some(value)),
                Some(_) => {}
            }
        }
        let unmatched = || {
            let message = format!("this selection has nothing for `{}`", self.checker.describe(tested));
            fail(position, message, "add that type, or `default`")
        };
        chosen.or(default).map_or_else(unmatched, Ok)
    }
}
