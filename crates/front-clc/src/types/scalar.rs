//! The types of numbers.

use lanewright_ir as ir;

/// In order of conversion rank, so that the greater of two promoted types is their common type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

/// A row for each scalar, in the same order.
const SCALARS: [(Scalar, &str, ir::Number); 12] = [
    (Scalar::Bool, "bool", ir::Number::I8),
    (Scalar::Char, "char", ir::Number::I8),
    (Scalar::UChar, "uchar", ir::Number::I8),
    (Scalar::Short, "short", ir::Number::I16),
    (Scalar::UShort, "ushort", ir::Number::I16),
    (Scalar::Int, "int", ir::Number::I32),
    (Scalar::UInt, "uint", ir::Number::I32),
    (Scalar::Long, "long", ir::Number::I64),
    (Scalar::ULong, "ulong", ir::Number::I64),
    (Scalar::Half, "half", ir::Number::F16),
    (Scalar::Float, "float", ir::Number::F32),
    (Scalar::Double, "double", ir::Number::F64),
];

impl Scalar {
    pub fn integer(bytes: u32, is_signed: bool) -> Scalar {
        SCALARS[1 + 2 * bytes.ilog2() as usize + usize::from(!is_signed)].0
    }

    pub fn from_name(name: &str) -> Option<Scalar> {
        SCALARS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn float(bytes: u32) -> Scalar {
        SCALARS[Scalar::Half as usize + bytes.ilog2() as usize - 1].0
    }

    /// How the library's names end for this type.
    pub fn suffix(self) -> &'static str {
        ["u8", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"][self as usize]
    }

    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn number(self) -> ir::Number {
        SCALARS[self as usize].2
    }

    pub fn ir(self) -> ir::Type {
        self.number().into()
    }

    /// The IR's type for `width` of these.
    pub fn ir_times(self, width: u8) -> ir::Type {
        if width == 1 { self.ir() } else { ir::Type::Vector(self.number(), width) }
    }

    /// Of a float.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Scalar::Half => 10,
            Scalar::Float => 23,
            _ => 52,
        }
    }

    pub fn bytes(self) -> u32 {
        self.ir().bytes()
    }

    pub fn is_float(self) -> bool {
        self >= Scalar::Half
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long)
    }

    pub fn promoted(self) -> Scalar {
        self.max(Scalar::Int)
    }

    /// An integer type's greatest value.
    pub fn greatest(self) -> u64 {
        self.ir().all_ones() >> u32::from(self.is_signed())
    }

    /// The number that an integer's bits stand for.
    pub fn value_of(self, bits: u64) -> i128 {
        if self.is_signed() { self.ir().sign_extend(bits).into() } else { bits.into() }
    }

    /// The bits of this type's value for a number that it can hold, or nearly so if it is a float.
    pub fn bits_of(self, value: f64) -> u64 {
        if self.is_float() { ir::float_bits(self.ir(), value) } else { value as i64 as u64 & self.ir().all_ones() }
    }
}
