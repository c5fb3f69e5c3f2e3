//! The terms in which a built-in function's signature is written.

use lanewright_ir::{ImageAccess, ImageKind};

use crate::types::{Opaque, Scalar, Type};

/// How the type of a parameter or a result follows from the generic type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Void,
    Same,
    Element,
    Fixed(Scalar),
    Vector(Scalar, u8),
    /// As many components, of this type.
    Each(Scalar),
    Signed,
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
    /// The type of the first argument.
    First,

    /// Pointers to the generic type, to read or to write.
    In,
    Out,
    /// A pointer to as many `int`s, to write.
    OutInts,
    /// Pointers to elements, to read or to write.
    Source,
    Target,
    HalfSource,
    HalfTarget,
    Atomic,
    /// Pointers to anything.
    AnySource,
    AnyTarget,
    /// `constant void *`
    Descriptor,

    Image(ImageUse),
    Sampler,
    Event,
    /// As many `int`s as the image has coordinates.
    Position,
    /// A `Position`, or as many `float`s.
    Coordinates,
    /// Four elements, or one for a depth image.
    Texel,
    /// What `get_image_dim` gives.
    Extents,
}

/// What a function does with an image, which not every type of image allows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImageUse {
    Sample,
    Read,
    Write,
    ReadBlock,
    WriteBlock,
    Query,
    QueryHeight,
    QueryDepth,
    QueryLayers,
    /// The library looks inside the handle.
    Open,
}

impl ImageUse {
    /// The kind of the image type `ty`, if it allows this use.
    pub fn kind_of(self, ty: Type) -> Option<ImageKind> {
        use ImageKind::*;
        let Type::Opaque(Opaque::Image(kind, access)) = ty else {
            return (self == ImageUse::Open && ty == Type::Opaque(Opaque::AnyImage)).then_some(D2);
        };
        let is_allowed = match self {
            ImageUse::Sample => access == ImageAccess::ReadOnly && kind != D1Buffer,
            ImageUse::Read => access != ImageAccess::WriteOnly,
            ImageUse::Write => access != ImageAccess::ReadOnly,
            ImageUse::ReadBlock => access != ImageAccess::WriteOnly && kind == D2,
            ImageUse::WriteBlock => access != ImageAccess::ReadOnly && kind == D2,
            ImageUse::Query => true,
            ImageUse::QueryHeight => !matches!(kind, D1 | D1Array | D1Buffer),
            ImageUse::QueryDepth => kind == D3,
            ImageUse::QueryLayers => matches!(kind, D1Array | D2Array | D2ArrayDepth),
            ImageUse::Open => false,
        };
        is_allowed.then_some(kind)
    }

    fn describe(self) -> &'static str {
        match self {
            ImageUse::Sample => "a read_only image that is not a buffer",
            ImageUse::Read => "a readable image",
            ImageUse::Write => "a writable image",
            ImageUse::ReadBlock => "a readable image2d_t",
            ImageUse::WriteBlock => "a writable image2d_t",
            ImageUse::Query | ImageUse::Open => "an image",
            ImageUse::QueryHeight => "an image of 2 or 3 dimensions",
            ImageUse::QueryDepth => "image3d_t",
            ImageUse::QueryLayers => "an image array",
        }
    }
}

impl Shape {
    pub fn is_written(self) -> bool {
        use Shape::*;
        matches!(self, Out | OutInts | Target | HalfTarget | Atomic | AnyTarget)
    }

    pub(super) fn describe(self) -> String {
        match self {
            Shape::Fixed(scalar) => scalar.name(),
            Shape::Vector(scalar, width) => return format!("{}{width}", scalar.name()),
            Shape::Each(scalar) => return format!("{}n", scalar.name()),
            Shape::Element => "T",
            Shape::Unsigned => "unsigned Tn",
            Shape::Mask => "n integers of T's size",
            Shape::Indices => "a vector of integers of T's size",
            Shape::In => "const Tn *",
            Shape::Out => "Tn *",
            Shape::OutInts => "intn *",
            Shape::Source => "const T *",
            Shape::Target => "T *",
            Shape::HalfSource => "const half *",
            Shape::HalfTarget => "half *",
            Shape::Atomic => "global or local T *",
            Shape::AnySource => "const void *",
            Shape::AnyTarget => "void *",
            Shape::Image(usage) => usage.describe(),
            Shape::Sampler => "sampler_t",
            Shape::Event => "event_t",
            Shape::Position => "its int coordinates",
            Shape::Coordinates => "its int or float coordinates",
            Shape::Texel => "a texel",
            _ => "Tn",
        }
        .to_owned()
    }
}
