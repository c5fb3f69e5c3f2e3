//! The lines that start with `#`.

use super::{Branch, Conditional, OpenFile, Preprocessor};
use crate::context::{Result, Symbol, fail};
use crate::literal;
use crate::source::Position;
use crate::token::{Kind, Token};

impl Preprocessor<'_, '_> {
    /// Carries out the directive whose `#` has just been read.
    pub(super) fn directive(&mut self) {
        let including_file = self.files.len() - 1;
        let name = self.next_in_line();
        let result = self.dispatch(name);
        self.context.accept(result);
        self.files[including_file].lexer.rest_of_line(self.context);
    }

    fn dispatch(&mut self, name: Token) -> Result<()> {
        let position = name.position;
        let is_skipping = self.file().is_skipping();
        match self.context.spelling(&name) {
            "if" => self.begin_conditional(position, Self::condition),
            "ifdef" => self.begin_conditional(position, Self::names_a_macro),
            "ifndef" => self.begin_conditional(position, Self::names_no_macro),
            "elif" => self.next_branch(position, false, Self::condition),
            "elifdef" => self.next_branch(position, false, Self::names_a_macro),
            "elifndef" => self.next_branch(position, false, Self::names_no_macro),
            "else" => self.next_branch(position, true, |_, _| Ok(true)),
            "endif" => match self.file().conditionals.pop() {
                Some(_) => Ok(()),
                None => fail(position, "`#endif` has no `#if`", "remove it"),
            },
            _ if is_skipping => Ok(()),
            "" | "ident" => Ok(()),
            "define" => {
                let (name, position) = self.macro_name()?;
                let tokens = self.read_line();
                self.define(name, position, &tokens)
            }
            "undef" => self.macro_name().map(|(name, _)| self.macros.set(name, None)),
            "include" => self.include_directive(position),
            "line" => self.expanded_line(position).and_then(|tokens| self.line(&tokens, position)),
            "pragma" => {
                let tokens = self.read_line();
                self.pragma(&tokens, position)
            }
            "error" => {
                fail(position, format!("#error {}", self.text_of_line()), "check the definitions given with `-D`")
            }
            "warning" => {
                let message = format!("#warning {}", self.text_of_line());
                self.context.warn(position, message, "`-w` silences warnings");
                Ok(())
            }
            // Other preprocessors leave `# 12 "file"` in their output.
            _ if name.kind == Kind::Number => {
                let tokens = [vec![name], self.read_line()].concat();
                self.line(&tokens, position)
            }
            other => fail(position, format!("unknown directive `#{other}`"), "check its spelling"),
        }
    }

    fn begin_conditional(&mut self, position: Position, test: fn(&mut Self, Position) -> Result<bool>) -> Result<()> {
        let state = if self.file().is_skipping() { Branch::Done } else { Branch::Searching };
        self.file().conditionals.push(Conditional { position, state, has_else: false });
        self.next_branch(position, false, test)
    }

    fn next_branch(
        &mut self,
        at: Position,
        is_else: bool,
        test: fn(&mut Self, Position) -> Result<bool>,
    ) -> Result<()> {
        let Some(conditional) = self.file().conditionals.last_mut() else {
            return fail(at, "this branch has no `#if`", "remove it, or the `#endif` before it");
        };
        if std::mem::replace(&mut conditional.has_else, is_else) {
            return fail(at, "this branch comes after `#else`", "close the conditional before it with `#endif`");
        }
        if conditional.state != Branch::Searching {
            conditional.state = Branch::Done;
        } else if test(self, at)? {
            self.file().conditionals.last_mut().expect("it was there before the test").state = Branch::Taken;
        }
        Ok(())
    }

    fn names_a_macro(&mut self, _: Position) -> Result<bool> {
        self.macro_name().map(|(name, _)| self.is_defined(name))
    }

    fn names_no_macro(&mut self, position: Position) -> Result<bool> {
        self.names_a_macro(position).map(|is_defined| !is_defined)
    }

    fn macro_name(&mut self) -> Result<(Symbol, Position)> {
        let token = self.next_in_line();
        match token.identifier() {
            Some(name) if self.context.name(name) != "defined" => Ok((name, token.position)),
            _ => fail(token.position, "expected the name of a macro", "write an identifier here"),
        }
    }

    fn include_directive(&mut self, position: Position) -> Result<()> {
        let including_file = self.files.len() - 1;
        let name = match self.files[including_file].lexer.header_name(self.context) {
            Some(name) => name,
            None => self.expanded_line(position).and_then(|tokens| self.header_name_from(&tokens, position))?,
        };
        self.include(&name, position)
    }

    fn line(&mut self, tokens: &[Token], position: Position) -> Result<()> {
        let Some(line) = tokens.first().and_then(|number| self.context.spelling(number).parse().ok()) else {
            return fail(position, "expected a line number", "write `#line 12` or `#line 12 \"file.cl\"`");
        };
        let name = tokens.get(1).filter(|name| name.kind == Kind::String);
        let name = name.map(|name| literal::string(self.context.spelling(name), name.position)).transpose()?;
        let end = self.file().lexer.position();
        self.context.sources.renumber(end, line, name.as_deref().map(String::from_utf8_lossy).as_deref());
        Ok(())
    }

    fn file(&mut self) -> &mut OpenFile {
        self.files.last_mut().expect("a directive is in a file")
    }

    fn next_in_line(&mut self) -> Token {
        let current = self.files.len() - 1;
        self.files[current].lexer.next_in_line(self.context)
    }

    fn text_of_line(&mut self) -> String {
        let current = self.files.len() - 1;
        self.files[current].lexer.rest_of_line(self.context).to_owned()
    }

    pub(super) fn read_line(&mut self) -> Vec<Token> {
        std::iter::repeat_with(|| self.next_in_line()).take_while(|token| token.kind != Kind::End).collect()
    }

    fn expanded_line(&mut self, position: Position) -> Result<Vec<Token>> {
        let tokens = self.read_line();
        self.expand_with(&tokens, position, Self::next_expanded)
    }
}
