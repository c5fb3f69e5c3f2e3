//! The C preprocessor. This file reads lines and hands out tokens; `expand` replaces macros among them.

mod condition;
mod directives;
mod expand;
mod include;
mod macros;
mod pragmas;
mod predefined;

use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{Context, Fault, Result, Symbol};
use crate::lexer::Lexer;
use crate::limits;
use crate::source::Position;
use crate::token::{Kind, Token};
use macros::{Macro, MacroTable};

/// The parser's input: keywords are told from identifiers, and the last token is `End`.
pub fn run(context: &mut Context, file_name: &str, source: &str) -> Vec<Token> {
    let mut preprocessor = Preprocessor {
        context,
        files: Vec::new(),
        pending: Vec::new(),
        output: Vec::with_capacity((source.len() / 4).min(limits::TOKENS)),
        macros: MacroTable::default(),
        included_once: FxHashSet::default(),
        source_bytes: 0,
        expanded_tokens: 0,
        depth: 0,
        counter: 0,
        packing: None,
        pushed_packings: Vec::new(),
        pushed_macros: FxHashMap::default(),
    };
    preprocessor.open_program(file_name, source);
    while !preprocessor.context.halted {
        match preprocessor.next_expanded() {
            Ok(token) if token.kind == Kind::End && preprocessor.files.is_empty() => break,
            Ok(token) if token.kind == Kind::End => preprocessor.close_file(),
            Ok(token) if preprocessor.output.len() >= limits::TOKENS => {
                let message = format!("the program has more than the limit of {} tokens", limits::TOKENS);
                preprocessor.context.report(Fault::fatal(token.position, message, "pass large tables in buffers"));
            }
            Ok(token) => preprocessor.emit(token),
            Err(fault) => preprocessor.context.report(fault),
        }
    }
    let end = preprocessor.output.last().map_or(Position::default(), |last| last.position);
    preprocessor.output.push(Token::new(Kind::End, end));
    preprocessor.output
}

struct Preprocessor<'a, 'c> {
    context: &'a mut Context<'c>,
    /// The file being read is last, after those that include it.
    files: Vec<OpenFile>,
    /// Tokens to be read before any more of the file, the next one last.
    pending: Vec<Token>,
    output: Vec<Token>,
    macros: MacroTable,
    included_once: FxHashSet<PathBuf>,
    source_bytes: usize,
    expanded_tokens: usize,
    /// How many macro arguments are being expanded.
    depth: u32,
    /// The next `__COUNTER__`.
    counter: u32,
    /// The setting of `#pragma pack`, and those that it has pushed.
    packing: Option<u8>,
    pushed_packings: Vec<Option<u8>>,
    pushed_macros: FxHashMap<Symbol, Vec<Option<Rc<Macro>>>>,
}

struct OpenFile {
    lexer: Lexer,
    path: PathBuf,
    at_line_start: bool,
    conditionals: Vec<Conditional>,
}

/// An `#if` whose `#endif` has not come yet.
struct Conditional {
    position: Position,
    state: Branch,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Taken,
    /// None has been taken, and a later one may be.
    Searching,
    /// An earlier one was taken, or the whole conditional is skipped.
    Done,
}

impl OpenFile {
    fn is_skipping(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| conditional.state != Branch::Taken)
    }
}

impl Preprocessor<'_, '_> {
    /// The next token of the current file that no directive takes or skips.
    fn next_from_file(&mut self) -> Token {
        while let Some(file) = self.files.last_mut().filter(|_| !self.context.halted) {
            let mut token = file.lexer.next_in_line(self.context);
            let at_line_start = std::mem::take(&mut file.at_line_start);
            match token.kind {
                Kind::End if file.lexer.next_line() => file.at_line_start = true,
                Kind::End => return token,
                Kind::Hash if at_line_start => self.directive(),
                _ if file.is_skipping() => _ = file.lexer.rest_of_line(self.context),
                _ => {
                    token.after_space |= at_line_start;
                    return token;
                }
            }
        }
        Token::new(Kind::End, Position::default())
    }

    fn close_file(&mut self) {
        for conditional in self.files.pop().into_iter().flat_map(|file| file.conditionals) {
            self.context.report(Fault::new(conditional.position, "this conditional is never closed", "add `#endif`"));
        }
    }

    fn emit(&mut self, mut token: Token) {
        if let Some(name) = token.identifier().map(|symbol| self.context.name(symbol)) {
            if name == "_Pragma" {
                let result = self.pragma_operator(token);
                self.context.accept(result);
                return;
            }
            token.kind = Kind::keyword(name).unwrap_or(Kind::Identifier);
        }
        self.output.push(token);
    }

    /// The tokens of a line that is in no file, all placed at `position`.
    fn tokens_of(&mut self, text: &str, position: Position) -> Vec<Token> {
        let mut lexer = Lexer::new(text.into(), Position::default());
        let tokens = std::iter::repeat_with(|| Token { position, ..lexer.next_in_line(self.context) });
        tokens.take_while(|token| token.kind != Kind::End).collect()
    }

    fn spelled(&mut self, kind: Kind, text: &str, like: Token) -> Token {
        Token { kind, symbol: Some(self.context.symbols.get_or_intern(text)), hidden: false, ..like }
    }

    /// Counts work done for macros against the limit.
    fn charge(&mut self, tokens: usize, position: Position) -> Result<()> {
        self.expanded_tokens += tokens;
        if self.expanded_tokens > limits::EXPANDED_TOKENS {
            let message = format!("macros expand to more than the limit of {} tokens", limits::EXPANDED_TOKENS);
            return Err(Fault::fatal(position, message, "use functions or loops in place of the largest macros"));
        }
        Ok(())
    }
}
