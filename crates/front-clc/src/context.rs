//! What every stage shares: the options, the sources, the interned names and the diagnostics.

use lanewright_ir::{Diagnostic, Diagnostics};
use rustc_hash::FxBuildHasher;
use string_interner::StringInterner;
use string_interner::backend::StringBackend;

use crate::source::{Position, Sources};
use crate::token::Token;
use crate::{Options, limits};

pub type Symbol = string_interner::DefaultSymbol;
pub type Symbols = StringInterner<StringBackend, FxBuildHasher>;

pub type Result<T> = std::result::Result<T, Fault>;

/// An error on its way to the place that reports it and carries on. It is empty if an earlier error caused it.
#[derive(Clone, Debug)]
pub struct Fault(Option<Box<Details>>);

#[derive(Clone, Debug)]
struct Details {
    position: Position,
    message: String,
    help: String,
    gravity: Gravity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Gravity {
    Unsupported,
    Wrong,
    Fatal,
}

impl Fault {
    pub const CONSEQUENCE: Fault = Fault(None);

    #[cold]
    pub fn new(position: Position, message: impl Into<String>, help: impl Into<String>) -> Fault {
        Fault::of(Gravity::Wrong, position, message.into(), help.into())
    }

    /// An error after which there is no sense in carrying on.
    #[cold]
    pub fn fatal(position: Position, message: impl Into<String>, help: impl Into<String>) -> Fault {
        Fault::of(Gravity::Fatal, position, message.into(), help.into())
    }

    /// A use of a feature that other compilers have. It is no error in a function that nothing reaches.
    #[cold]
    pub fn unsupported(position: Position, what: &str, feature: &str) -> Fault {
        let message = format!("{what} needs {feature}, which Lanewright does not support");
        let help = "do without it, or guard it with `#ifndef __LANEWRIGHT__`";
        Fault::of(Gravity::Unsupported, position, message, help.into())
    }

    pub fn is_unsupported(&self) -> bool {
        self.0.as_ref().is_some_and(|details| details.gravity == Gravity::Unsupported)
    }

    fn of(gravity: Gravity, position: Position, message: String, help: String) -> Fault {
        Fault(Some(Box::new(Details { position, message, help, gravity })))
    }
}

/// Shorthand for returning a new [`Fault`].
pub fn fail<T>(position: Position, message: impl Into<String>, help: impl Into<String>) -> Result<T> {
    Err(Fault::new(position, message, help))
}

/// What a translation is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A whole program: the kernels are wanted, and what they use.
    Kernels,
    /// Part of a program: all that is not `static` is wanted, and what is not defined is left to the linker.
    Object,
    /// A file of built-in functions: all that are not `static` are wanted, with no source locations.
    Library,
}

pub struct Context<'a> {
    pub purpose: Purpose,
    pub options: &'a Options,
    /// Files that `#include` finds without looking at the disk.
    pub headers: &'a [(&'a str, &'a str)],
    pub sources: Sources,
    pub symbols: Symbols,
    pub diagnostics: Diagnostics,
    /// Every stage is to stop as soon as it can.
    pub halted: bool,
    errors: usize,
    warnings: usize,
}

impl<'a> Context<'a> {
    pub fn new(purpose: Purpose, options: &'a Options, headers: &'a [(&'a str, &'a str)]) -> Context<'a> {
        Context {
            purpose,
            options,
            headers,
            sources: Sources::default(),
            symbols: Symbols::with_capacity(200),
            diagnostics: Diagnostics::default(),
            halted: false,
            errors: 0,
            warnings: 0,
        }
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        self.symbols.resolve(symbol).expect("symbols come from this interner")
    }

    pub fn spelling(&self, token: &Token) -> &str {
        token.symbol.map_or(token.kind.spelling(), |symbol| self.name(symbol))
    }

    pub fn has_failed(&self) -> bool {
        self.errors > 0
    }

    pub fn report(&mut self, fault: Fault) {
        let Some(details) = fault.0.filter(|_| !self.halted) else { return };
        self.record(Diagnostic::error(details.message).with_help(details.help), details.position);
        self.errors += 1;
        self.halted = details.gravity == Gravity::Fatal || self.errors == limits::ERRORS;
        if self.errors == limits::ERRORS {
            self.diagnostics.push(Diagnostic::error(format!("stopped after {} errors", limits::ERRORS)));
        }
    }

    /// Reports the fault, if there is one.
    pub fn accept<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|fault| self.report(fault)).ok()
    }

    pub fn warn(&mut self, position: Position, message: impl Into<String>, help: &str) {
        if self.options.no_warnings {
            return;
        }
        if self.options.warnings_are_errors {
            self.report(Fault::new(position, message, help));
        } else if self.warnings < limits::WARNINGS {
            self.record(Diagnostic::warning(message).with_help(help), position);
            self.warnings += 1;
        }
    }

    fn record(&mut self, diagnostic: Diagnostic, position: Position) {
        self.diagnostics.push(Diagnostic { excerpt: Some(self.sources.excerpt(position)), ..diagnostic });
    }
}
