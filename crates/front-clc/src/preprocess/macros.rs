//! Macro definitions.

use std::rc::Rc;

use string_interner::Symbol as _;

use super::{Preprocessor, predefined};
use crate::context::{Result, Symbol, fail};
use crate::limits;
use crate::source::Position;
use crate::token::{Kind, Token};

pub const OPTIONAL: &str = "__VA_OPT__";

#[derive(Default)]
pub struct Macro {
    /// `None` for a macro that takes no parentheses. The variable arguments count as one, the last.
    pub parameters: Option<usize>,
    pub is_variadic: bool,
    /// The body has a `__VA_OPT__`.
    pub has_optional_part: bool,
    pub body: Vec<Token>,
    /// Takes the place of the body.
    pub computed: Option<Computed>,
}

#[derive(Clone, Copy)]
pub enum Computed {
    Line,
    File,
    Counter,
    /// `__has_builtin` and its kin: whether this holds for the word in parentheses.
    Test(fn(&str) -> bool),
}

#[derive(Clone, Default)]
pub struct Entry {
    definition: Option<Rc<Macro>>,
    /// The predefined macros have been searched for this name, or no longer matter to it.
    is_settled: bool,
    pub is_expanding: bool,
}

#[derive(Default)]
pub struct MacroTable(Vec<Entry>);

impl MacroTable {
    pub fn entry(&mut self, name: Symbol) -> &mut Entry {
        if name.to_usize() >= self.0.len() {
            self.0.resize(name.to_usize() + 64, Entry::default());
        }
        &mut self.0[name.to_usize()]
    }

    pub fn set(&mut self, name: Symbol, definition: Option<Macro>) {
        let entry = self.entry(name);
        entry.definition = definition.map(Rc::new);
        entry.is_settled = true;
    }
}

impl Macro {
    fn is_same_as(&self, other: &Macro) -> bool {
        let key = |token: &Token| (token.kind, token.symbol);
        self.parameters == other.parameters && self.body.iter().map(key).eq(other.body.iter().map(key))
    }
}

impl Preprocessor<'_, '_> {
    /// A predefined macro is made when its name is first met, so those that a program does not use cost nothing.
    pub(super) fn definition(&mut self, name: Symbol) -> Option<Rc<Macro>> {
        if !self.macros.entry(name).is_settled {
            let definition = self.predefined(name);
            self.macros.set(name, definition);
        }
        self.macros.entry(name).definition.clone()
    }

    fn predefined(&mut self, name: Symbol) -> Option<Macro> {
        let name = self.context.name(name);
        if let Some(computed) = predefined::computed(name) {
            return Some(Macro { computed: Some(computed), ..Macro::default() });
        }
        let text = match predefined::constant(name, self.context.options) {
            Some(replacement) => format!(" {replacement}"),
            None => predefined::function(name)?.to_owned(),
        };
        let tokens = self.tokens_of(&text, Position::default());
        self.parse_macro(&tokens).ok()
    }

    /// `#pragma push_macro`
    pub(super) fn push_macro(&mut self, name: Symbol) {
        let definition = self.definition(name);
        self.pushed_macros.entry(name).or_default().push(definition);
    }

    pub(super) fn pop_macro(&mut self, name: Symbol) {
        if let Some(definition) = self.pushed_macros.get_mut(&name).and_then(Vec::pop) {
            self.macros.entry(name).definition = definition;
        }
    }

    /// `#define`, given the tokens after the name.
    pub(super) fn define(&mut self, name: Symbol, position: Position, tokens: &[Token]) -> Result<()> {
        let definition = self.parse_macro(tokens)?;
        let is_predefined = predefined::constant(self.context.name(name), self.context.options).is_some();
        let previous = &self.macros.entry(name).definition;
        if !is_predefined && previous.as_ref().is_some_and(|previous| !previous.is_same_as(&definition)) {
            let message = format!("the macro `{}` is defined again, differently", self.context.name(name));
            self.context.warn(position, message, "`#undef` it first");
        }
        self.macros.set(name, Some(definition));
        Ok(())
    }

    fn parse_macro(&mut self, tokens: &[Token]) -> Result<Macro> {
        let mut definition = Macro::default();
        let mut names = Vec::new();
        let mut body = tokens;
        if tokens.first().is_some_and(|first| first.kind == Kind::OpenParen && !first.after_space) {
            (body, definition.is_variadic) = self.parse_parameters(tokens, &mut names)?;
            definition.parameters = Some(names.len());
        }
        let mark_parameter = |&token: &Token| match names.iter().position(|&name| token.identifier() == Some(name)) {
            Some(index) => Token { kind: Kind::Parameter(index as u16), symbol: None, ..token },
            None => token,
        };
        definition.body = body.iter().map(mark_parameter).collect();
        definition.has_optional_part =
            definition.is_variadic && body.iter().any(|token| self.context.spelling(token) == OPTIONAL);
        check_operators(&definition)?;
        Ok(definition)
    }

    /// Reads `(a, b)`, `(a, ...)` or `(a, rest...)`. Gives what follows, and whether there was an ellipsis.
    fn parse_parameters<'t>(&mut self, tokens: &'t [Token], names: &mut Vec<Symbol>) -> Result<(&'t [Token], bool)> {
        let help = "write distinct names parted by commas, as in `#define F(a, b)`";
        let malformed = || fail(tokens[0].position, "this macro's parameter list is malformed", help);
        let Some(close) = tokens.iter().position(|token| token.kind == Kind::CloseParen) else { return malformed() };
        let mut is_variadic = false;
        for parameter in tokens[1..close].split(|token| token.kind == Kind::Comma).filter(|_| close > 1) {
            let before_ellipsis = parameter.split_last().filter(|(last, _)| last.kind == Kind::Ellipsis);
            let name = match before_ellipsis.map_or(parameter, |(_, before)| before) {
                [] if before_ellipsis.is_some() => Some(self.context.symbols.get_or_intern("__VA_ARGS__")),
                [name] => name.identifier(),
                _ => None,
            };
            let Some(name) = name.filter(|name| !is_variadic && !names.contains(name)) else { return malformed() };
            if names.len() == limits::MACRO_PARAMETERS {
                let message = format!("this macro has more than the limit of {} parameters", names.len());
                return fail(tokens[0].position, message, "take them as `...`");
            }
            names.push(name);
            is_variadic = before_ellipsis.is_some();
        }
        Ok((&tokens[close + 1..], is_variadic))
    }
}

fn check_operators(definition: &Macro) -> Result<()> {
    let body = &definition.body;
    for (index, token) in body.iter().enumerate() {
        let next = body.get(index + 1).map(|next| next.kind);
        if token.kind == Kind::Paste && (index == 0 || next.is_none()) {
            return fail(token.position, "`##` cannot start or end a macro", "put it between the tokens to join");
        }
        if token.kind == Kind::Hash && definition.parameters.is_some() && !matches!(next, Some(Kind::Parameter(_))) {
            return fail(token.position, "`#` is not followed by a parameter", "use `_Pragma` for a pragma in a macro");
        }
    }
    Ok(())
}
