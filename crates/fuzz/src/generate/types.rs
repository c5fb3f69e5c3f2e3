//! The types of OpenCL C that the generator uses.

use std::fmt::{self, Display};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

/// A number or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Type {
    pub class: Class,
    pub bits: u32,
    pub lanes: u32,
}

pub const INT: Type = Type::scalar(Class::Signed, 32);
pub const UINT: Type = Type::scalar(Class::Unsigned, 32);
pub const UCHAR: Type = Type::scalar(Class::Unsigned, 8);
pub const HALF: Type = Type::scalar(Class::Float, 16);
pub const FLOAT: Type = Type::scalar(Class::Float, 32);

impl Type {
    pub const fn scalar(class: Class, bits: u32) -> Type {
        Type { class, bits, lanes: 1 }
    }

    pub fn with_lanes(self, lanes: u32) -> Type {
        Type { lanes, ..self }
    }

    pub fn with_class(self, class: Class) -> Type {
        Type { class, ..self }
    }

    pub fn element(self) -> Type {
        self.with_lanes(1)
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn bytes(self) -> u32 {
        self.bits / 8 * self.lanes.next_power_of_two()
    }
}

impl Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let integer = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        match self.class {
            Class::Signed => write!(formatter, "{integer}")?,
            Class::Unsigned => write!(formatter, "u{integer}")?,
            Class::Float => write!(formatter, "{}", ["half", "float", "double"][self.bits.ilog2() as usize - 4])?,
        }
        if self.is_vector() { write!(formatter, "{}", self.lanes) } else { Ok(()) }
    }
}

/// The type of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Value(Type),
    Array(Rc<Shape>, u32),
    Record(Rc<Record>),
}

/// A structure or a union, whose fields are named `f0`, `f1` and so on. A union's first field covers all of it.
#[derive(Debug, PartialEq, Eq)]
pub struct Record {
    pub name: String,
    pub is_union: bool,
    pub fields: Vec<Shape>,
}

impl Shape {
    pub fn array(element: Type, length: u32) -> Shape {
        Shape::Array(Rc::new(Shape::Value(element)), length)
    }

    pub fn declare(&self, name: &str) -> String {
        match self {
            Shape::Value(ty) => format!("{ty} {name}"),
            Shape::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Shape::Record(record) => format!("{} {name}", record.name),
        }
    }
}
