//! Macro expansion.
//!
//! A macro's replacement is pushed in front of the input, followed by a marker. Until the marker is read the macro is
//! *expanding*, and its own name, if met, is hidden for good. So a token's hide set is the set of macros that are
//! expanding when it is read, and need not be stored. Expansion ends because that set grows at each level.

use std::ops::Range;

use smallvec::SmallVec;

use super::Preprocessor;
use super::macros::{Computed, Macro, OPTIONAL};
use crate::context::{Result, fail};
use crate::lexer::scan;
use crate::limits;
use crate::source::Position;
use crate::token::{Kind, Token};

/// The arguments of one use of a macro, as ranges of one list.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    written: SmallVec<[Range<usize>; 8]>,
    /// Filled when first needed.
    expanded: SmallVec<[Option<Range<usize>>; 8]>,
}

impl Preprocessor<'_, '_> {
    pub(super) fn next_expanded(&mut self) -> Result<Token> {
        loop {
            let token = self.next_unexpanded();
            let Some(name) = token.identifier().filter(|_| !token.hidden) else { return Ok(token) };
            let Some(definition) = self.definition(name) else { return Ok(token) };
            if let Some(computed) = definition.computed {
                return self.compute(computed, token);
            }
            let mut arguments = match definition.parameters {
                None => Arguments::default(),
                Some(_) if !self.skip_open_paren() => return Ok(token),
                Some(count) => self.read_arguments(token, count, definition.is_variadic)?,
            };
            let mut replacement = self.substitute(&definition, &mut arguments, token.position)?;
            if let Some(first) = replacement.first_mut() {
                first.after_space = token.after_space;
            }
            self.macros.entry(name).is_expanding = true;
            self.pending.push(Token { kind: Kind::EndOfMacro, ..token });
            self.pending.extend(replacement.iter().rev());
        }
    }

    pub(super) fn next_unexpanded(&mut self) -> Token {
        loop {
            let Some(mut token) = self.pending.pop() else { return self.next_from_file() };
            match (token.kind, token.symbol) {
                (Kind::EndOfMacro, Some(name)) => {
                    self.macros.entry(name).is_expanding = false;
                    continue;
                }
                (Kind::Identifier, Some(name)) => token.hidden |= self.macros.entry(name).is_expanding,
                _ => {}
            }
            return token;
        }
    }

    /// Expands `tokens` on their own: `next` gives the results, and cannot read past the last of them.
    pub(super) fn expand_with(
        &mut self,
        tokens: &[Token],
        position: Position,
        next: fn(&mut Self) -> Result<Token>,
    ) -> Result<Vec<Token>> {
        let outer_depth = self.depth;
        self.depth = limits::deeper(outer_depth, position)?;
        let floor = self.pending.len();
        self.pending.push(Token::new(Kind::End, position));
        self.pending.extend(tokens.iter().rev());
        let not_end = |token: &Result<Token>| !matches!(token, Ok(Token { kind: Kind::End, .. }));
        let expanded = limits::with_stack(|| std::iter::repeat_with(|| next(self)).take_while(not_end).collect());
        while self.pending.len() > floor {
            self.next_unexpanded();
        }
        self.depth = outer_depth;
        expanded
    }

    /// The next token. An `End` is left to be read again, by whoever is waiting for it.
    pub(super) fn next_operand(&mut self) -> Token {
        let token = self.next_unexpanded();
        if token.kind == Kind::End {
            self.pending.push(token);
        }
        token
    }

    pub(super) fn skip_open_paren(&mut self) -> bool {
        let token = self.next_unexpanded();
        if token.kind != Kind::OpenParen {
            self.pending.push(token);
        }
        token.kind == Kind::OpenParen
    }

    /// The tokens up to the parenthesis that closes the one just read.
    pub(super) fn read_to_close_paren(&mut self, name: Token) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        let mut depth = 0usize;
        loop {
            let token = self.next_operand();
            match token.kind {
                Kind::End => {
                    let message = format!("the arguments of `{}` are never closed", self.context.spelling(&name));
                    return fail(name.position, message, "add `)`");
                }
                Kind::CloseParen if depth == 0 => return self.charge(tokens.len(), name.position).map(|()| tokens),
                Kind::CloseParen => depth -= 1,
                Kind::OpenParen => depth += 1,
                _ => {}
            }
            tokens.push(token);
        }
    }

    fn read_arguments(&mut self, name: Token, count: usize, is_variadic: bool) -> Result<Arguments> {
        let tokens = self.read_to_close_paren(name)?;
        let mut written = SmallVec::new();
        let (mut start, mut depth) = (0, 0);
        for (index, token) in tokens.iter().enumerate() {
            match token.kind {
                Kind::OpenParen => depth += 1,
                Kind::CloseParen => depth -= 1,
                Kind::Comma if depth == 0 && !(is_variadic && written.len() + 1 == count) => {
                    written.push(start..index);
                    start = index + 1;
                }
                _ => {}
            }
        }
        if count > 0 || !tokens.is_empty() {
            written.push(start..tokens.len());
        }
        if is_variadic && written.len() + 1 == count {
            written.push(0..0);
        }
        if written.len() != count {
            let (name_text, given) = (self.context.spelling(&name), written.len());
            let message = format!("the macro `{name_text}` has {count} parameters, but {given} arguments are given");
            return fail(name.position, message, "give one for each; put an argument with a comma in parentheses");
        }
        Ok(Arguments { tokens, written, expanded: SmallVec::from_elem(None, count) })
    }

    /// The macro's body with its arguments put in, and `#` and `##` applied.
    fn substitute(&mut self, definition: &Macro, arguments: &mut Arguments, position: Position) -> Result<Vec<Token>> {
        let mut result = Vec::with_capacity(definition.body.len() + arguments.tokens.len());
        let resolved =
            definition.has_optional_part.then(|| self.resolve_optional_parts(definition, arguments, position));
        let resolved = resolved.transpose()?;
        let mut body =
            resolved.as_ref().unwrap_or(&definition.body).iter().map(|&token| Token { position, ..token }).peekable();
        let mut is_pasting = false;
        // Where the left operand of a `##` starts; it is empty if nothing has been added since.
        let mut operand_start = 0;
        while let Some(token) = body.next() {
            let start = result.len();
            match token.kind {
                Kind::Paste => {
                    is_pasting = true;
                    continue;
                }
                Kind::Hash if definition.parameters.is_some() => {
                    if let Some(Kind::Parameter(index)) = body.next().map(|parameter| parameter.kind) {
                        let written = arguments.written[usize::from(index)].clone();
                        result.push(self.stringify(&arguments.tokens[written], token)?);
                    }
                }
                Kind::Parameter(index) => {
                    let index = usize::from(index);
                    let as_written = is_pasting || body.peek().is_some_and(|next| next.kind == Kind::Paste);
                    let range = match as_written {
                        true => arguments.written[index].clone(),
                        false => self.expanded_argument(arguments, index, position)?,
                    };
                    // In `, ## __VA_ARGS__` nothing is joined, but the comma goes if there are no arguments.
                    let is_rest = definition.is_variadic && index + 1 == arguments.written.len();
                    if is_pasting && is_rest && result[operand_start..].last().is_some_and(|t| t.kind == Kind::Comma) {
                        result.truncate(start - usize::from(range.is_empty()));
                        is_pasting = false;
                    }
                    result.extend(&arguments.tokens[range]);
                }
                _ => result.push(token),
            }
            self.charge(1 + result.len().saturating_sub(start), position)?;
            if let Some(first) = result.get_mut(start) {
                first.after_space = token.after_space;
            }
            if !std::mem::take(&mut is_pasting) {
                operand_start = start.min(result.len());
            } else if operand_start < start && start < result.len() {
                let right = result.remove(start);
                result[start - 1] = self.paste(result[start - 1], right)?;
            }
        }
        Ok(result)
    }

    /// The body with each `__VA_OPT__(...)` replaced: by its contents if there are variable arguments, and otherwise by
    /// those arguments, which are then as empty as it should be.
    fn resolve_optional_parts(
        &mut self,
        definition: &Macro,
        arguments: &mut Arguments,
        at: Position,
    ) -> Result<Vec<Token>> {
        let rest = arguments.written.len() - 1;
        let is_wanted = !self.expanded_argument(arguments, rest, at)?.is_empty();
        let mut resolved = Vec::new();
        let mut tokens = definition.body.iter().copied().peekable();
        while let Some(token) = tokens.next() {
            if self.context.spelling(&token) != OPTIONAL
                || tokens.next_if(|next| next.kind == Kind::OpenParen).is_none()
            {
                resolved.push(token);
                continue;
            }
            let mut depth = 1;
            let contents: Vec<Token> = tokens
                .by_ref()
                .take_while(|inner| {
                    depth += i32::from(inner.kind == Kind::OpenParen) - i32::from(inner.kind == Kind::CloseParen);
                    depth > 0
                })
                .collect();
            let nothing = Token { kind: Kind::Parameter(rest as u16), symbol: None, ..token };
            resolved.extend(if is_wanted { contents } else { vec![nothing] });
        }
        Ok(resolved)
    }

    fn expanded_argument(&mut self, arguments: &mut Arguments, index: usize, at: Position) -> Result<Range<usize>> {
        if let Some(range) = &arguments.expanded[index] {
            return Ok(range.clone());
        }
        let mut range = arguments.written[index].clone();
        let written = &arguments.tokens[range.clone()];
        if written.iter().filter_map(Token::identifier).any(|name| self.definition(name).is_some()) {
            let expanded = self.expand_with(written, at, Self::next_expanded)?;
            range = arguments.tokens.len()..arguments.tokens.len() + expanded.len();
            arguments.tokens.extend(expanded);
        }
        Ok(arguments.expanded[index].insert(range).clone())
    }

    fn paste(&mut self, left: Token, right: Token) -> Result<Token> {
        let text = [self.context.spelling(&left), self.context.spelling(&right)].concat();
        self.charge(text.len() / 8, left.position)?;
        match scan(&text) {
            (kind, length) if length == text.len() => Ok(self.spelled(kind, &text, left)),
            _ => fail(left.position, format!("`##` makes `{text}`, which is not one token"), "remove the `##`"),
        }
    }

    fn stringify(&mut self, tokens: &[Token], like: Token) -> Result<Token> {
        let bytes: usize = tokens.iter().map(|token| self.context.spelling(token).len()).sum();
        self.charge(bytes, like.position)?;
        // Only literals are escaped, so a stray backslash starts an escape sequence.
        let escape = |&token: &Token| match token.kind {
            Kind::String | Kind::Character => self.spelled(token.kind, &escaped(self.context.spelling(&token)), token),
            _ => token,
        };
        let tokens: Vec<Token> = tokens.iter().map(escape).collect();
        let text = format!("\"{}\"", self.join(&tokens));
        if scan(&text) != (Kind::String, text.len()) {
            return fail(like.position, "`#` makes a string that is not valid", "remove the stray quote or backslash");
        }
        Ok(self.spelled(Kind::String, &text, like))
    }

    /// The tokens' spellings, with a space wherever white space parted two.
    pub(super) fn join(&self, tokens: &[Token]) -> String {
        let words = tokens.iter().enumerate().flat_map(|(index, token)| {
            [if index > 0 && token.after_space { " " } else { "" }, self.context.spelling(token)]
        });
        words.collect()
    }

    fn compute(&mut self, computed: Computed, name: Token) -> Result<Token> {
        let location = self.context.sources.location(name.position);
        let number = match computed {
            Computed::File => {
                let text = format!("\"{}\"", escaped(&self.context.sources.names[location.file]));
                return Ok(self.spelled(Kind::String, &text, name));
            }
            Computed::Line => location.line,
            Computed::Counter => {
                self.counter += 1;
                self.counter - 1
            }
            Computed::Test(_) if !self.skip_open_paren() => return Ok(name),
            Computed::Test(holds) => self.read_to_close_paren(name).map(|words| holds(&self.join(&words)))?.into(),
        };
        Ok(self.spelled(Kind::Number, &number.to_string(), name))
    }
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
