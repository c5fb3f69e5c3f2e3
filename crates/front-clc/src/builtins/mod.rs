//! The built-in functions. Each is a row of a table, with a function that expands it into IR or into calls of the
//! library. `table` has the rows of OpenCL C 1.2's core, and every other family keeps its rows beside its expansions.

mod atomic;
mod bits;
mod by_name;
mod clang;
mod convert;
mod float;
mod image;
mod integer;
mod memory;
mod names;
mod print;
mod shape;
mod sub_group;
mod table;
mod vector;
mod work_group;
mod work_item;

use std::ops::RangeInclusive;

use lanewright_ir::{self as ir, ImageKind, Op, Rounding, Value};

use crate::emitter::Emitter;
use crate::types::{Scalar, Type};
pub use by_name::{Misfit, Overload};
pub use clang::{ADD_OVERFLOW, MUL_OVERFLOW, SUB_OVERFLOW};
pub use memory::TO_SPACE;
pub use names::{Special, enumerator, exists, find, is_core, special, unsupported_feature};
pub use print::{Conversion, PRINT, conversions};
pub use shape::Shape;

/// A function's signature is written in terms of a generic type, which is an element and a width.
pub struct Builtin {
    name: &'static str,
    pub elements: Elements,
    pub widths: RangeInclusive<u8>,
    pub result: Shape,
    pub parameters: &'static [Shape],
    /// How many of the last parameters may be left out.
    optional: u8,
    expansion: Expansion,
}

impl Builtin {
    pub fn argument_counts(&self) -> RangeInclusive<usize> {
        self.parameters.len() - usize::from(self.optional)..=self.parameters.len()
    }
}

type Expand = fn(&mut Emitter, &Call, &[Value]) -> Value;

#[derive(Clone, Copy)]
enum Expansion {
    /// One operation on each component.
    Op(Op),
    /// Given one component of each argument at a time. A truth value that it gives is widened.
    PerComponent(Expand),
    /// Given the arguments whole. A truth value that it gives becomes an `int`.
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
    pub element_is_named: bool,
    pub width_is_named: bool,
    /// Accuracy may be given up for speed.
    pub is_relaxed: bool,
    /// Of the image that is the first argument.
    pub image: ImageKind,
    target: Scalar,
    saturates: bool,
    rounding: Option<Rounding>,
    operator: work_group::Operator,
}

impl Call {
    pub fn new(builtin: &'static Builtin) -> Call {
        Call {
            builtin,
            element: Scalar::Int,
            width: 1,
            element_is_named: false,
            width_is_named: false,
            is_relaxed: false,
            image: ImageKind::D2,
            target: Scalar::Int,
            saturates: false,
            rounding: None,
            operator: work_group::Operator::Add,
        }
    }

    pub fn with_element(self, element: Scalar) -> Call {
        Call { element, element_is_named: true, ..self }
    }

    /// The call with each row that has its name, to be tried in order.
    pub fn overloads(self) -> impl Iterator<Item = Call> {
        table::rows(self.builtin.name).iter().map(move |builtin| Call { builtin, ..self })
    }

    /// Whether the operator that the name ends with can take the element.
    pub fn operator_fits(&self) -> bool {
        !(self.operator.is_bitwise() && self.element.is_float())
    }

    /// Whether a call with constant arguments is a constant expression.
    pub fn is_constant_expression(&self) -> bool {
        self.builtin.name.starts_with("__builtin_") && matches!(self.builtin.expansion, Expansion::PerComponent(_))
    }

    /// The type of a shape that depends on nothing but the generic type and the kind of image.
    pub fn value_type(&self, shape: Shape) -> Option<Type> {
        let (element, bytes) = (self.element, self.element.bytes());
        let each = |element| Type::numbers(element, self.width);
        Some(match shape {
            Shape::Same => each(element),
            Shape::Element => Type::Scalar(element),
            Shape::Fixed(scalar) => Type::Scalar(scalar),
            Shape::Vector(scalar, width) => Type::Vector(scalar, width),
            Shape::Each(scalar) => each(scalar),
            Shape::Signed => each(Scalar::integer(bytes, true)),
            Shape::Unsigned => each(Scalar::integer(bytes, false)),
            Shape::Wider => each(Scalar::integer(2 * bytes, element.is_signed())),
            Shape::Floats => each(Scalar::float(bytes)),
            Shape::Truth => each(element).truth(),
            Shape::Converted => each(self.target),
            Shape::Texel => Type::numbers(element, if self.image.is_depth() { 1 } else { 4 }),
            Shape::Position => Type::numbers(Scalar::Int, self.image.coordinates()),
            Shape::Extents => Type::Vector(Scalar::Int, if self.image == ImageKind::D3 { 4 } else { 2 }),
            Shape::Sampler => Type::SAMPLER,
            Shape::Event => Type::EVENT,
            _ => return None,
        })
    }

    /// The signature, for a message.
    pub fn describe(&self, name: &str) -> String {
        let parameters: Vec<String> = self.builtin.parameters.iter().map(|shape| shape.describe()).collect();
        let signature = format!("`{name}({})`", parameters.join(", "));
        if !signature.contains('T') {
            return signature;
        }
        let elements = if self.element_is_named { &[self.element] } else { self.builtin.elements.0 };
        let elements: Vec<&str> = elements.iter().map(|element| element.name()).collect();
        let count = match (self.width_is_named, *self.builtin.widths.start(), *self.builtin.widths.end()) {
            (true, ..) => self.width.to_string(),
            (_, 1, 1) => "1".to_owned(),
            (_, least, most) => format!("{least} to {most}"),
        };
        format!("{signature}, where n is {count} and T is {}", elements.join(" | "))
    }

    /// The `native_` and `half_` divisions and roots may use a GPU's estimates.
    fn apply(&self, emitter: &mut Emitter, op: Op, operands: &[Value]) -> Value {
        let may_estimate = self.is_relaxed && matches!(op, Op::FDiv | Op::Sqrt);
        let flags = if may_estimate { ir::Flags::UNSAFE_MATH } else { ir::Flags::empty() };
        emitter.apply(op, flags, emitter.ty(operands[0]), operands)
    }

    pub fn expand(&self, emitter: &mut Emitter, arguments: &[Value]) -> Option<Value> {
        let widen = |emitter: &mut Emitter, value: Value, width: u8| match emitter.ty(value) {
            ir::Type::Bool => emitter.widen_truth(value, self.element, width),
            _ => value,
        };
        Some(match self.builtin.expansion {
            Expansion::Op(op) => emitter.map(self.width, arguments, |emitter, parts| self.apply(emitter, op, parts)),
            Expansion::PerComponent(expand) => emitter.map(self.width, arguments, |emitter, parts| {
                let value = expand(emitter, self, parts);
                widen(emitter, value, self.width)
            }),
            Expansion::Whole(expand) => {
                let value = expand(emitter, self, arguments);
                widen(emitter, value, 1)
            }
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
}
