//! A kernel's arguments, and the number types that its parameters hold.

use std::fmt;

use lanewright_ir::KernelParam;
use smallvec::SmallVec;

use crate::{Buffer, Image};

#[derive(Clone)]
pub enum Argument {
    /// The bytes of a number, vector or structure.
    Value(SmallVec<[u8; 16]>),
    /// `None` is a null pointer.
    Buffer(Option<Buffer>),
    /// A pointer into memory whose bounds are not known. Nothing keeps that memory alive.
    Address(u64),
    /// This many bytes of local memory.
    Local(u64),
    Image(Image),
    /// The bits of OpenCL C's `CLK_` constants.
    Sampler(u32),
}

impl Argument {
    pub fn value(bytes: &[u8]) -> Argument {
        Argument::Value(bytes.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberClass {
    Signed,
    Unsigned,
    Float,
}

/// One of OpenCL C's scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberType {
    pub class: NumberClass,
    pub bytes: usize,
}

impl NumberType {
    const NAMES: [(&str, NumberClass, usize); 11] = {
        use NumberClass::*;
        [
            ("char", Signed, 1),
            ("uchar", Unsigned, 1),
            ("short", Signed, 2),
            ("ushort", Unsigned, 2),
            ("int", Signed, 4),
            ("uint", Unsigned, 4),
            ("long", Signed, 8),
            ("ulong", Unsigned, 8),
            ("half", Float, 2),
            ("float", Float, 4),
            ("double", Float, 8),
        ]
    };

    pub fn named(name: &str) -> Option<NumberType> {
        Self::NAMES.iter().find(|row| row.0 == name).map(|&(_, class, bytes)| NumberType { class, bytes })
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let row = Self::NAMES.iter().find(|&&(_, class, bytes)| *self == NumberType { class, bytes });
        formatter.write_str(row.map_or("number", |row| row.0))
    }
}

/// A number or a vector of them: what a parameter is, or points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub number: NumberType,
    pub lanes: usize,
    /// It comes from SPIR-V, which does not say whether an integer is signed. `number` takes it to be.
    pub is_signless: bool,
}

impl Element {
    /// `None` for a structure or `void`.
    pub fn of(param: &KernelParam) -> Option<Element> {
        let spelled = param.element_name.as_deref()?;
        let name = spelled.strip_prefix(KernelParam::SIGNLESS).unwrap_or(spelled);
        let (scalar, lanes) = name.split_at(name.find(|letter: char| letter.is_ascii_digit()).unwrap_or(name.len()));
        Some(Element {
            number: NumberType::named(scalar)?,
            lanes: lanes.parse().unwrap_or(1),
            is_signless: name != spelled,
        })
    }

    pub fn accepts(self, given: NumberType) -> bool {
        given == self.number || (self.is_signless && given == self.as_unsigned())
    }

    pub fn as_unsigned(self) -> NumberType {
        NumberType { class: NumberClass::Unsigned, ..self.number }
    }
}
