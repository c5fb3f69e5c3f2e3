//! Calls: choosing among a program's own functions, and between them and the built-in ones.

use smallvec::SmallVec;

use super::{Binding, Checker};
use crate::builtins;
use crate::context::{Fault, Result, Symbol, fail};
use crate::source::Position;
use crate::tree::{ExprId, ExprKind, FunctionId};
use crate::types::Type;

/// How far an argument is from a parameter's type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    Exact,
    /// The pointee gains a qualifier, or becomes generic.
    Qualified,
    Promotion,
    Conversion,
    /// A scalar fills a vector of its own type.
    Splat,
    ConvertedSplat,
}

type Matches = SmallVec<[Match; 8]>;

impl Checker<'_, '_> {
    /// Comes before the arguments, so that a function that is not supported is named rather than one of them.
    pub fn check_callable(&self, name: Symbol, position: Position) -> Result<()> {
        match self.binding(name) {
            Some(Binding::Function) => Ok(()),
            None if builtins::exists(self.context.name(name)) => Ok(()),
            _ => Err(self.unknown(name, "function", position)),
        }
    }

    pub fn call(&mut self, name: Symbol, arguments: &mut [ExprId], position: Position) -> Result<ExprId> {
        for argument in arguments.iter_mut() {
            *argument = self.value(*argument)?;
        }
        if self.binding(name) == Some(Binding::Function)
            && let Some(function) = self.choose_overload(name, arguments, position)?
        {
            return self.call_function(function, arguments, position);
        }
        match builtins::special(self.context.name(name)) {
            Some(special) => self.call_special(name, special, arguments, position),
            None => self.call_builtin(name, arguments, position),
        }
    }

    fn call_function(&mut self, function: FunctionId, arguments: &mut [ExprId], position: Position) -> Result<ExprId> {
        let callee = &self.program.functions[function];
        let result = callee.result;
        if callee.parameter_types.len() != arguments.len() {
            return Err(self.wrong_count(callee.name, callee.parameter_types.len(), arguments.len(), position));
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = self.assigned(*argument, self.program.functions[function].parameter_types[index])?;
        }
        if result != Type::Void {
            self.layout(result, position)?;
        }
        self.body.calls.push((function, position));
        let list = self.list(arguments);
        Ok(self.node(ExprKind::Call(function, list), result, position))
    }

    /// `None` if the built-in function of this name is to be called, which a program's own only join.
    fn choose_overload(&self, name: Symbol, arguments: &[ExprId], position: Position) -> Result<Option<FunctionId>> {
        let (text, overloads) = (self.context.name(name), &self.overloads[&name]);
        let joins = |function: FunctionId| self.program.functions[function].is_overloadable || builtins::is_core(text);
        let is_builtin = builtins::exists(text) && joins(overloads[0]);
        if !is_builtin && overloads.len() == 1 {
            return Ok(Some(overloads[0]));
        }
        let viable = overloads.iter().filter_map(|&function| Some((function, self.matches(function, arguments)?)));
        let viable: SmallVec<[_; 4]> = viable.collect();
        let beats = |a: &Matches, b: &Matches| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
        let best = viable.iter().find(|a| viable.iter().all(|b| a.0 == b.0 || beats(&a.1, &b.1)));
        match best {
            Some((function, matches)) if matches.iter().all(|&fit| fit <= Match::Qualified) => Ok(Some(*function)),
            _ if is_builtin && self.builtin_fits_exactly(name, arguments) => Ok(None),
            Some(&(function, _)) => Ok(Some(function)),
            None if is_builtin => Ok(None),
            None => {
                let count = if viable.is_empty() { "no" } else { "more than one" };
                let (name, types) = (self.context.name(name), self.describe_arguments(arguments));
                let help = "cast the arguments to the types of one declaration";
                fail(position, format!("{count} overload of `{name}` takes ({types})"), help)
            }
        }
    }

    fn matches(&self, function: FunctionId, arguments: &[ExprId]) -> Option<Matches> {
        let parameters = &self.program.functions[function].parameter_types;
        if parameters.len() != arguments.len() {
            return None;
        }
        arguments.iter().zip(parameters).map(|(&argument, &to)| self.match_argument(argument, to)).collect()
    }

    fn match_argument(&self, argument: ExprId, to: Type) -> Option<Match> {
        let from = self.ty(argument);
        Some(match (from, to) {
            _ if from == to => Match::Exact,
            (Type::Scalar(a), Type::Scalar(b)) if a.is_float() && a < b => Match::Promotion,
            (Type::Scalar(a), Type::Scalar(b)) if a.promoted() == b => Match::Promotion,
            (Type::Scalar(_), Type::Scalar(_)) | (Type::Pointer(_), Type::BOOL) => Match::Conversion,
            (Type::Scalar(a), Type::Vector(b, _)) if a == b => Match::Splat,
            (Type::Scalar(_), Type::Vector(..)) => Match::ConvertedSplat,
            (_, Type::Opaque(_)) if self.converts_to_opaque(argument, to) => Match::Conversion,
            (_, Type::Pointer(_)) if self.is_null(argument) => Match::Conversion,
            (Type::Pointer(a), Type::Pointer(b)) if self.encloses(to, from) => {
                let (a, b) = (self.program.types.get(a), self.program.types.get(b));
                match (a.ty == b.ty, a.qualifiers.is_const && !b.qualifiers.is_const) {
                    (true, false) => Match::Qualified,
                    _ if b.ty == Type::Void || a.ty == Type::Void || a.ty == b.ty => Match::Conversion,
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    pub(super) fn wrong_count(&self, name: Symbol, wanted: usize, given: usize, position: Position) -> Fault {
        let plural = if wanted == 1 { "" } else { "s" };
        let message = format!("`{}` takes {wanted} argument{plural}, not {given}", self.context.name(name));
        Fault::new(position, message, if wanted > given { "add the missing ones" } else { "remove the extra ones" })
    }

    pub(super) fn describe_arguments(&self, arguments: &[ExprId]) -> String {
        arguments.iter().map(|&argument| self.describe(self.ty(argument))).collect::<Vec<_>>().join(", ")
    }
}
