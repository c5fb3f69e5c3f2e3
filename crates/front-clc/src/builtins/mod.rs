//! The built-in functions. `table` lists them, and the other files expand those that take only a few operations.

mod convert;
mod float;
mod integer;
mod memory;
mod names;
mod table;
mod vector;
mod work_item;

use std::ops::RangeInclusive;

use lanewright_ir::{self as ir, Op, Rounding, Value};

use crate::emitter::Emitter;
use crate::types::{Scalar, Type};
pub use names::{EXPECT, exists, find, reinterpreted_type, unsupported_feature};

/// A function's signature is written in terms of a generic type, which is an element and a width.
pub struct Builtin {
    name: &'static str,
    pub elements: Elements,
    pub widths: RangeInclusive<u8>,
    pub result: Shape,
    pub parameters: &'static [Shape],
    expansion: Expansion,
}

/// How the type of a parameter or a result follows from the generic type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Void,
    Same,
    Element,
    Fixed(Scalar),
    /// As many components, of this type.
    Each(Scalar),
    Unsigned,
    /// Integers of twice the size.
    Wider,
    /// Floats of the same size.
    Floats,
    /// What a comparison gives.
    Truth,
    /// What the function's name asks for.
    Converted,
    /// Integers of the same size and number, signed or not.
    Mask,
    /// Integers of the same size, in any number.
    Indices,
    /// As many components as there are indices.
    Shuffled,
    /// Pointers to write to: to the generic type, or to as many `int`s.
    Out,
    OutInts,
    /// Pointers to elements, to read or to write.
    Source,
    Target,
    HalfSource,
    HalfTarget,
    Atomic,
    /// A pointer to anything.
    Data,
}

type Expand = fn(&mut Emitter, &Call, &[Value]) -> Value;

#[derive(Clone, Copy)]
enum Expansion {
    /// One operation on each component.
    Op(Op),
    /// Given one component of each argument at a time. A truth value that it gives is widened.
    PerComponent(Expand),
    /// Given the arguments whole.
    Whole(Expand),
    /// Like `Whole`, with no result.
    Effect(fn(&mut Emitter, &Call, &[Value])),
}

/// A set of scalar types.
#[derive(Clone, Copy)]
pub struct Elements(&'static [Scalar]);

impl Elements {
    pub fn contains(self, element: Scalar) -> bool {
        self.0.contains(&element)
    }

    /// The element that scalar arguments of the type `given` convert to. A float never becomes an integer.
    pub fn nearest(self, given: Option<Scalar>) -> Option<Scalar> {
        let Some(given) = given else { return self.0.first().copied() };
        let fallbacks = [Scalar::Int, Scalar::UInt, Scalar::Float].into_iter();
        let fallbacks = fallbacks.filter(|fallback| fallback.is_float() || !given.is_float());
        [given].into_iter().chain(fallbacks).find(|&element| self.contains(element))
    }
}

/// A built-in function with its generic type, and with what the rest of its name asks for.
#[derive(Clone, Copy)]
pub struct Call {
    pub builtin: &'static Builtin,
    pub element: Scalar,
    pub width: u8,
    pub width_is_named: bool,
    /// Accuracy may be given up for speed.
    pub is_relaxed: bool,
    target: Scalar,
    saturates: bool,
    rounding: Option<Rounding>,
}

impl Call {
    /// The type of a shape that depends on nothing but the generic type.
    pub fn value_type(&self, shape: Shape) -> Option<Type> {
        let (element, bytes) = (self.element, self.element.bytes());
        let each = |element| Type::numbers(element, self.width);
        Some(match shape {
            Shape::Same => each(element),
            Shape::Element => Type::Scalar(element),
            Shape::Fixed(scalar) => Type::Scalar(scalar),
            Shape::Each(scalar) => each(scalar),
            Shape::Unsigned => each(Scalar::integer(bytes, false)),
            Shape::Wider => each(Scalar::integer(2 * bytes, element.is_signed())),
            Shape::Floats => each(if bytes == 4 { Scalar::Float } else { Scalar::Double }),
            Shape::Truth => each(element).truth(),
            Shape::Converted => each(self.target),
            _ => return None,
        })
    }

    /// The signature, for a message.
    pub fn describe(&self, name: &str) -> String {
        let parameters: Vec<String> = self.builtin.parameters.iter().map(|&shape| describe_shape(shape)).collect();
        let elements: Vec<&str> = self.builtin.elements.0.iter().map(|element| element.name()).collect();
        let count = match (self.width_is_named, *self.builtin.widths.start(), *self.builtin.widths.end()) {
            (true, ..) => self.width.to_string(),
            (_, 1, 1) => "1".to_owned(),
            (_, least, most) => format!("{least} to {most}"),
        };
        format!("`{name}({})`, where n is {count} and T is {}", parameters.join(", "), elements.join(" | "))
    }

    pub fn expand(&self, emitter: &mut Emitter, arguments: &[Value]) -> Option<Value> {
        Some(match self.builtin.expansion {
            Expansion::Op(op) => emitter.map(self.width, arguments, |emitter, parts| emitter.op(op, parts)),
            Expansion::PerComponent(expand) => emitter.map(self.width, arguments, |emitter, parts| {
                let value = expand(emitter, self, parts);
                if emitter.ty(value) == ir::Type::Bool {
                    emitter.widen_truth(value, self.element, self.width)
                } else {
                    value
                }
            }),
            Expansion::Whole(expand) => expand(emitter, self, arguments),
            Expansion::Effect(expand) => {
                expand(emitter, self, arguments);
                return None;
            }
        })
    }

    /// Picks by the kind of the element.
    fn choose<T>(&self, signed: T, unsigned: T) -> T {
        if self.element.is_signed() { signed } else { unsigned }
    }

    /// How the library's names end for this element.
    fn suffix(&self) -> &'static str {
        if self.element == Scalar::Double { "f64" } else { "f32" }
    }
}

fn describe_shape(shape: Shape) -> String {
    match shape {
        Shape::Fixed(scalar) => scalar.name(),
        Shape::Each(scalar) => return format!("{}n", scalar.name()),
        Shape::Element => "T",
        Shape::Unsigned => "unsigned Tn",
        Shape::Mask => "n integers of T's size",
        Shape::Indices => "a vector of integers of T's size",
        Shape::Out => "Tn *",
        Shape::OutInts => "intn *",
        Shape::Source => "const T *",
        Shape::Target => "T *",
        Shape::HalfSource => "const half *",
        Shape::HalfTarget => "half *",
        Shape::Atomic => "global or local T *",
        Shape::Data => "const Tn *",
        _ => "Tn",
    }
    .to_owned()
}
