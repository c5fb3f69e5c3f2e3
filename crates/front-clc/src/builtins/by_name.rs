//! The built-in functions for other front ends, which have IR values and no types of C.

use lanewright_ir::{ImageKind, Type, Value};

use super::{Call, PRINT, Shape, find};
use crate::emitter::Emitter;
use crate::types::{self, Scalar, Types};

/// What picks among a function's overloads, as far as its name does not.
#[derive(Clone, Copy)]
pub struct Overload {
    pub element: Scalar,
    pub width: u8,
    /// Of the image that is the first argument.
    pub image: ImageKind,
    /// Accuracy may be given up for speed.
    pub is_relaxed: bool,
}

/// No overload takes the arguments.
pub struct Misfit;

impl Overload {
    pub const fn of(element: Scalar, width: u8) -> Overload {
        Overload { element, width, image: ImageKind::D2, is_relaxed: false }
    }
}

impl Emitter<'_> {
    /// Does what a call in OpenCL C does, but converts no argument. Gives the result, if the function has one.
    pub fn call_builtin(&mut self, name: &str, overload: Overload, args: &[Value]) -> Result<Option<Value>, Misfit> {
        let named = find(name).ok_or(Misfit)?;
        let call = Call {
            element: if named.element_is_named { named.element } else { overload.element },
            width: if named.width_is_named { named.width } else { overload.width },
            image: overload.image,
            is_relaxed: named.is_relaxed || overload.is_relaxed,
            ..named
        };
        let takes_arguments = |call: &Call| {
            let builtin = call.builtin;
            builtin.argument_counts().contains(&args.len())
                && builtin.elements.contains(call.element)
                && builtin.widths.contains(&call.width)
                && call.operator_fits()
                && builtin.parameters.iter().zip(args).all(|(&shape, &arg)| fits(call, shape, self.ty(arg)))
        };
        Ok(call.overloads().find(takes_arguments).ok_or(Misfit)?.expand(self, args))
    }

    /// `printf`, of a format and then of pointers and 64-bit numbers.
    pub fn print(&mut self, args: &[Value]) -> Option<Value> {
        Call::new(&PRINT).expand(self, args)
    }
}

fn fits(call: &Call, shape: Shape, given: Type) -> bool {
    let is = |ty: types::Type| Types::default().ir(ty) == given;
    match (shape, given) {
        (Shape::Each(scalar), _) if given == scalar.ir() => true,
        (Shape::Mask, _) => is(types::Type::numbers(Scalar::integer(call.element.bytes(), true), call.width)),
        (Shape::Indices, Type::Vector(number, _)) => Type::from(number).is_integer() && call.width != 3,
        (Shape::Indices, _) => false,
        (Shape::Image(_), _) => given == Type::Image,
        (Shape::Coordinates, _) => {
            [Scalar::Int, Scalar::Float].iter().any(|scalar| scalar.ir_times(call.image.coordinates()) == given)
        }
        _ => call.value_type(shape).map_or(given.address_space().is_some(), is),
    }
}
