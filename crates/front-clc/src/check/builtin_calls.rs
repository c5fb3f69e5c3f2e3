//! Calls of built-in functions.
//!
//! The specification writes each signature in terms of one generic type, so there are no overloads to search: that
//! type is deduced from the arguments, and it gives every parameter's. Where scalar arguments differ, as in
//! `max(x, 0)`, the usual arithmetic conversions decide.

use lanewright_ir::AddressSpace;

use super::Checker;
use crate::builtins::{self, Call, Shape};
use crate::context::{Result, Symbol, fail};
use crate::source::Position;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Scalar, Type};

impl Checker<'_, '_> {
    pub(super) fn call_builtin(
        &mut self,
        name: Symbol,
        arguments: &mut [ExprId],
        position: Position,
    ) -> Result<ExprId> {
        let Some(named) = builtins::find(self.context.name(name), arguments.len()) else {
            return Err(self.unknown(name, "function", position));
        };
        let builtin = named.builtin;
        self.check_argument_count(name, builtin.parameters.len(), arguments.len(), position)?;
        let Some(mut call) = self.deduce(named, arguments) else {
            let message = format!("`{}` cannot take ({})", self.context.name(name), self.describe_arguments(arguments));
            return fail(position, message, format!("it is declared as {}", named.describe(self.context.name(name))));
        };
        call.is_relaxed |= self.context.options.fast_relaxed_math;
        for (argument, &shape) in arguments.iter_mut().zip(builtin.parameters) {
            if let Some(ty) = self.parameter_type(shape, &call, *argument) {
                *argument = self.convert(*argument, ty);
            }
        }
        let result = call.value_type(builtin.result).unwrap_or_else(|| match arguments.last() {
            Some(&mask) if builtin.result == Shape::Shuffled => Type::Vector(call.element, self.ty(mask).width()),
            _ => Type::Void,
        });
        let list = self.list(arguments);
        Ok(self.node(ExprKind::Builtin(call, list), result, position))
    }

    pub(super) fn builtin_fits_exactly(&self, name: Symbol, arguments: &[ExprId]) -> bool {
        let named = builtins::find(self.context.name(name), arguments.len());
        let named = named.filter(|named| named.builtin.parameters.len() == arguments.len());
        named.and_then(|named| self.deduce(named, arguments)).is_some_and(|call| {
            let mut pairs = arguments.iter().zip(call.builtin.parameters);
            pairs.all(|(&argument, &shape)| self.parameter_type(shape, &call, argument) == Some(self.ty(argument)))
        })
    }

    /// Fills in the generic type, if one lets every argument be passed.
    fn deduce(&self, mut call: Call, arguments: &[ExprId]) -> Option<Call> {
        let builtin = call.builtin;
        let pairs = || builtin.parameters.iter().copied().zip(arguments.iter().copied());
        let binding = |(shape, argument)| match shape {
            Shape::Same => Some(self.ty(argument)).filter(|ty| ty.is_vector()),
            Shape::Out | Shape::Source | Shape::Target | Shape::Atomic | Shape::Data => {
                self.program.types.pointee(self.ty(argument)).map(|pointee| pointee.ty)
            }
            _ => None,
        };
        let bound = pairs().filter_map(binding).min_by_key(|ty| ty.is_vector());
        let scalars = pairs().filter(|pair| pair.0 == Shape::Same).filter_map(|pair| self.ty(pair.1).element());
        call.element = match bound {
            Some(ty) => ty.element().filter(|&element| builtin.elements.contains(element))?,
            None => builtin.elements.nearest(scalars.reduce(|a, b| if a == b { a } else { a.max(b).promoted() }))?,
        };
        if !call.width_is_named {
            call.width = bound.map_or(1, Type::width);
        }
        let all_fit = pairs().all(|(shape, argument)| self.parameter_type(shape, &call, argument).is_some());
        (all_fit && builtin.widths.contains(&call.width)).then_some(call)
    }

    /// The type that an argument is converted to, if it can be passed.
    fn parameter_type(&self, shape: Shape, call: &Call, argument: ExprId) -> Option<Type> {
        let given = self.ty(argument);
        if let Some(ty) = call.value_type(shape) {
            return (given == ty || matches!(given, Type::Scalar(_))).then_some(ty);
        }
        let is_mask =
            matches!(given, Type::Vector(mask, _) if !mask.is_float() && mask.bytes() == call.element.bytes());
        match shape {
            Shape::Mask if call.width == 1 => given.is_integer().then_some(Type::BOOL),
            Shape::Mask => (is_mask && given.width() == call.width).then_some(given),
            Shape::Indices => (is_mask && given.width() != 3 && call.width != 3).then_some(given),
            _ => self.points_to(shape, call, given).then_some(given),
        }
    }

    fn points_to(&self, shape: Shape, call: &Call, pointer: Type) -> bool {
        let Some(pointee) = self.program.types.pointee(pointer) else { return false };
        let (wanted, is_written) = match shape {
            Shape::Out => (Type::numbers(call.element, call.width), true),
            Shape::OutInts => (Type::numbers(Scalar::Int, call.width), true),
            Shape::Source | Shape::Target => (Type::Scalar(call.element), shape == Shape::Target),
            Shape::HalfSource | Shape::HalfTarget => (Type::Scalar(Scalar::Half), shape == Shape::HalfTarget),
            Shape::Atomic if pointee.qualifiers.space() == AddressSpace::Private => return false,
            Shape::Atomic => (Type::Scalar(call.element), true),
            _ => (pointee.ty, false),
        };
        pointee.ty == wanted && !(is_written && pointee.qualifiers.is_read_only())
    }
}
