//! Calls of built-in functions.
//!
//! The specification writes each signature in terms of one generic type, so there are few overloads to search: that
//! type is deduced from the arguments, and it gives every parameter's. Where scalar arguments differ, as in
//! `max(x, 0)`, the usual arithmetic conversions decide.

use lanewright_ir::AddressSpace;

use super::Checker;
use crate::builtins::{self, Call, Shape};
use crate::context::{Fault, Result, Symbol};
use crate::source::Position;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Qualified, Scalar, Type};

impl Checker<'_, '_> {
    pub(super) fn call_builtin(
        &mut self,
        name: Symbol,
        arguments: &mut [ExprId],
        position: Position,
    ) -> Result<ExprId> {
        let Some(named) = builtins::find(self.context.name(name)) else {
            return Err(self.unknown(name, "function", position));
        };
        let Some(mut call) = self.resolve(named, arguments) else {
            return Err(self.misfit(name, named, arguments, position));
        };
        call.is_relaxed |= self.context.options.fast_relaxed_math;
        for (argument, &shape) in arguments.iter_mut().zip(call.builtin.parameters) {
            if !self.points_exactly(shape, &call, *argument) {
                let message = format!("`{}` is given `{}`", self.context.name(name), self.describe(self.ty(*argument)));
                self.context.warn(self.position(*argument), message, "add a cast if that is meant");
            }
            if let Some(ty) = self.parameter_type(shape, &call, *argument) {
                *argument = self.convert(*argument, ty);
            }
        }
        let result = match call.builtin.result {
            Shape::Shuffled => Type::Vector(call.element, self.ty(arguments[arguments.len() - 1]).width()),
            Shape::First => self.ty(arguments[0]),
            Shape::Descriptor => self.program.types.pointer_to(Type::Void.unqualified(), AddressSpace::Constant),
            shape => call.value_type(shape).unwrap_or(Type::Void),
        };
        Ok(self.builtin_node(call, arguments, result, position))
    }

    pub(super) fn builtin_node(&mut self, call: Call, arguments: &[ExprId], result: Type, at: Position) -> ExprId {
        let list = self.list(arguments);
        self.node(ExprKind::Builtin(call, list), result, at)
    }

    pub(super) fn builtin_fits_exactly(&self, name: Symbol, arguments: &[ExprId]) -> bool {
        builtins::find(self.context.name(name)).and_then(|named| self.resolve(named, arguments)).is_some_and(|call| {
            arguments.iter().zip(call.builtin.parameters).all(|(&argument, &shape)| {
                self.parameter_type(shape, &call, argument) == Some(self.ty(argument))
                    && self.points_exactly(shape, &call, argument)
            })
        })
    }

    fn resolve(&self, named: Call, arguments: &[ExprId]) -> Option<Call> {
        let mut overloads = named.overloads().filter(|call| call.builtin.argument_counts().contains(&arguments.len()));
        overloads.find_map(|call| self.deduce(call, arguments))
    }

    fn misfit(&self, name: Symbol, named: Call, arguments: &[ExprId], position: Position) -> Fault {
        let Some(near) = named.overloads().find(|call| call.builtin.argument_counts().contains(&arguments.len()))
        else {
            let counts = named.builtin.argument_counts();
            return self.wrong_count(
                name,
                arguments.len().clamp(*counts.start(), *counts.end()),
                arguments.len(),
                position,
            );
        };
        let name = self.context.name(name);
        let message = format!("`{name}` cannot take ({})", self.describe_arguments(arguments));
        Fault::new(position, message, format!("it is declared as {}", near.describe(name)))
    }

    /// Fills in the generic type, if one lets every argument be passed.
    fn deduce(&self, mut call: Call, arguments: &[ExprId]) -> Option<Call> {
        let builtin = call.builtin;
        let pairs = || builtin.parameters.iter().copied().zip(arguments.iter().copied());
        if let Some((Shape::Image(usage), image)) = pairs().next() {
            call.image = usage.kind_of(self.ty(image))?;
        }
        let vector = pairs().filter(|pair| pair.0 == Shape::Same).map(|pair| self.ty(pair.1)).find(|ty| ty.is_vector());
        let pointee = |(shape, argument)| {
            let is_generic = matches!(shape, Shape::In | Shape::Out | Shape::Source | Shape::Target | Shape::Atomic);
            let pointee = self.program.types.pointee(self.ty(argument)).filter(|_| is_generic)?;
            pointee.ty.element().map(|_| pointee.ty)
        };
        let bound = vector.or_else(|| pairs().find_map(pointee));
        let scalars = pairs().filter(|pair| pair.0 == Shape::Same).filter_map(|pair| self.ty(pair.1).element());
        call.element = match bound {
            _ if call.element_is_named => call.element,
            Some(ty) => ty.element().filter(|&element| builtin.elements.contains(element))?,
            None => builtin.elements.nearest(scalars.reduce(|a, b| if a == b { a } else { a.max(b).promoted() }))?,
        };
        if !call.width_is_named {
            call.width = bound.map_or(1, Type::width);
        }
        let all_fit = pairs().all(|(shape, argument)| self.parameter_type(shape, &call, argument).is_some());
        (all_fit && builtin.widths.contains(&call.width) && call.operator_fits()).then_some(call)
    }

    /// The type that an argument is converted to, if it can be passed.
    fn parameter_type(&self, shape: Shape, call: &Call, argument: ExprId) -> Option<Type> {
        let given = self.ty(argument);
        let passed_as = |ty: Type| {
            let converts = match ty {
                Type::Opaque(_) => self.converts_to_opaque(argument, ty),
                _ => matches!(given, Type::Scalar(_)),
            };
            (given == ty || converts).then_some(ty)
        };
        if let Some(ty) = call.value_type(shape) {
            return passed_as(ty);
        }
        let is_mask =
            matches!(given, Type::Vector(mask, _) if !mask.is_float() && mask.bytes() == call.element.bytes());
        match shape {
            Shape::Mask if call.width == 1 => given.is_integer().then_some(Type::BOOL),
            Shape::Mask => (is_mask && given.width() == call.width).then_some(given),
            Shape::Indices => (is_mask && given.width() != 3 && call.width != 3).then_some(given),
            Shape::Image(_) => Some(given),
            Shape::Coordinates => {
                let element = if given.element()?.is_float() { Scalar::Float } else { Scalar::Int };
                passed_as(Type::numbers(element, call.image.coordinates()))
            }
            _ => may_point_to(shape, call, self.program.types.pointee(given)?).then_some(given),
        }
    }

    /// False for a pointer that other compilers would convert with a warning.
    fn points_exactly(&self, shape: Shape, call: &Call, argument: ExprId) -> bool {
        self.program.types.pointee(self.ty(argument)).is_none_or(|pointee| {
            let has_type = pointee.ty == Type::Void || wanted_pointee(shape, call).is_none_or(|ty| ty == pointee.ty);
            has_type && !(shape.is_written() && pointee.qualifiers.is_const)
        })
    }
}

fn wanted_pointee(shape: Shape, call: &Call) -> Option<Type> {
    Some(match shape {
        Shape::In | Shape::Out => Type::numbers(call.element, call.width),
        Shape::OutInts => Type::numbers(Scalar::Int, call.width),
        Shape::Source | Shape::Target | Shape::Atomic => Type::Scalar(call.element),
        Shape::HalfSource | Shape::HalfTarget => Type::Scalar(Scalar::Half),
        _ => return None,
    })
}

/// A pointer to another type will do, unless it is the only argument that tells the overloads apart.
fn may_point_to(shape: Shape, call: &Call, pointee: Qualified) -> bool {
    let is_in_reach = match pointee.qualifiers.space() {
        AddressSpace::Constant => !shape.is_written(),
        AddressSpace::Private => shape != Shape::Atomic,
        _ => true,
    };
    let is_decisive = matches!(shape, Shape::Source | Shape::Atomic) && !call.element_is_named;
    is_in_reach && (!is_decisive || wanted_pointee(shape, call) == Some(pointee.ty))
}
