//! What a module says about its ids: names, decorations and debug information.

use std::rc::Rc;

use lanewright_ir::{Flags, Rounding};
use rustc_hash::FxHashMap;
use spirv::{
    BuiltIn, Decoration, FPFastMathMode, FPRoundingMode, FunctionParameterAttribute, LinkageType, OpenclDebuginfo100Op,
};

use crate::binary::{Id, Words};
use crate::fault::Result;

#[derive(Default)]
pub struct Annotations {
    pub names: FxHashMap<Id, Rc<str>>,
    pub strings: FxHashMap<Id, Rc<str>>,
    decorations: FxHashMap<Id, Decorations>,
    undecorated: Decorations,
    /// The source's names of functions and variables, by the ids of their descriptions.
    described: FxHashMap<Id, Rc<str>>,
    /// By the function's name and the parameter's number, from 1.
    parameter_names: FxHashMap<(Rc<str>, u32), Rc<str>>,
}

/// Those that change what is translated. The others are hints.
#[derive(Clone, Default)]
pub struct Decorations {
    pub linkage: Option<(Rc<str>, LinkageType)>,
    pub built_in: Option<BuiltIn>,
    pub specialization_id: Option<u32>,
    pub alignment: Option<u32>,
    pub rounding: Option<Rounding>,
    pub flags: Flags,
    pub saturates: bool,
    pub is_packed: bool,
    pub is_by_value: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    pub is_read_only: bool,
    /// Whether a narrow parameter is signed.
    pub is_signed: Option<bool>,
}

const MOST_ALIGNMENT: u32 = 1 << 16;

impl Annotations {
    pub fn of(&self, id: Id) -> &Decorations {
        self.decorations.get(&id).unwrap_or(&self.undecorated)
    }

    pub fn name(&self, id: Id) -> Option<&str> {
        self.names.get(&id).map(|name| &**name).filter(|name| !name.is_empty())
    }

    pub fn parameter_name(&self, function: &str, index: usize) -> Option<&str> {
        self.parameter_names.get(&(function.into(), index as u32 + 1)).map(|name| &**name)
    }

    /// `OpDecorate`
    pub fn decorate(&mut self, operands: Words) -> Result<()> {
        let target = self.decorations.entry(operands.get(0)?).or_default();
        match operands.named(1, "decoration", Decoration::from_u32)? {
            Decoration::LinkageAttributes => {
                let (name, rest) = operands.string(2)?;
                target.linkage = Some((name.into(), rest.named(0, "linkage type", LinkageType::from_u32)?));
            }
            Decoration::BuiltIn => target.built_in = Some(operands.named(2, "built-in variable", BuiltIn::from_u32)?),
            Decoration::SpecId => target.specialization_id = Some(operands.get(2)?),
            Decoration::Alignment => target.alignment = Some(operands.named(2, "alignment", alignment)?),
            Decoration::FPRoundingMode => target.rounding = Some(operands.named(2, "rounding mode", rounding)?),
            Decoration::FPFastMathMode => target.flags |= liberties(FPFastMathMode::from_bits_retain(operands.get(2)?)),
            Decoration::NoSignedWrap => target.flags |= Flags::NO_SIGNED_WRAP,
            Decoration::NoUnsignedWrap => target.flags |= Flags::NO_UNSIGNED_WRAP,
            Decoration::SaturatedConversion => target.saturates = true,
            Decoration::CPacked => target.is_packed = true,
            Decoration::Restrict => target.is_restrict = true,
            Decoration::Volatile => target.is_volatile = true,
            Decoration::FuncParamAttr => match FunctionParameterAttribute::from_u32(operands.get(2)?) {
                Some(FunctionParameterAttribute::ByVal) => target.is_by_value = true,
                Some(FunctionParameterAttribute::NoAlias) => target.is_restrict = true,
                Some(FunctionParameterAttribute::NoWrite) => target.is_read_only = true,
                Some(FunctionParameterAttribute::Sext) => target.is_signed = Some(true),
                Some(FunctionParameterAttribute::Zext) => target.is_signed = Some(false),
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    /// `OpGroupDecorate`
    pub fn decorate_as_group(&mut self, operands: Words) -> Result<()> {
        let group = self.of(operands.get(0)?).clone();
        operands.from(1).0.iter().for_each(|&target| self.decorations.entry(target).or_default().add(&group));
        Ok(())
    }

    /// An instruction of a debug set, from its result's id on. Only names are taken, and what is wrong is passed over.
    pub fn describe(&mut self, operands: Words) -> Option<()> {
        let (&[id, _, opcode], args) = operands.0.split_first_chunk()?;
        match (OpenclDebuginfo100Op::from_u32(opcode)?, args) {
            (OpenclDebuginfo100Op::DebugFunction, [name, ..]) => {
                self.described.insert(id, self.strings.get(name)?.clone());
            }
            (OpenclDebuginfo100Op::DebugLocalVariable, [name, _, _, _, _, parent, _, number @ ..]) => {
                let name = self.strings.get(name)?;
                self.described.insert(id, name.clone());
                self.parameter_names.insert((self.described.get(parent)?.clone(), *number.first()?), name.clone());
            }
            (OpenclDebuginfo100Op::DebugDeclare, [description, variable, ..]) => {
                self.names.insert(*variable, self.described.get(description)?.clone());
            }
            _ => {}
        }
        Some(())
    }
}

impl Decorations {
    fn add(&mut self, other: &Decorations) {
        *self = Decorations {
            linkage: self.linkage.take().or_else(|| other.linkage.clone()),
            built_in: self.built_in.or(other.built_in),
            specialization_id: self.specialization_id.or(other.specialization_id),
            alignment: self.alignment.or(other.alignment),
            rounding: self.rounding.or(other.rounding),
            flags: self.flags | other.flags,
            saturates: self.saturates || other.saturates,
            is_packed: self.is_packed || other.is_packed,
            is_by_value: self.is_by_value || other.is_by_value,
            is_restrict: self.is_restrict || other.is_restrict,
            is_volatile: self.is_volatile || other.is_volatile,
            is_read_only: self.is_read_only || other.is_read_only,
            is_signed: self.is_signed.or(other.is_signed),
        }
    }
}

/// A larger promise than any device can use is cut down.
pub fn alignment(bytes: u32) -> Option<u32> {
    bytes.is_power_of_two().then_some(bytes.min(MOST_ALIGNMENT))
}

pub fn rounding(mode: u32) -> Option<Rounding> {
    Some(match FPRoundingMode::from_u32(mode)? {
        FPRoundingMode::RTE => Rounding::NearestEven,
        FPRoundingMode::RTZ => Rounding::TowardZero,
        FPRoundingMode::RTP => Rounding::Up,
        FPRoundingMode::RTN => Rounding::Down,
    })
}

/// How the name of an OpenCL C function ends if it rounds so.
pub fn rounding_suffix(rounding: Option<Rounding>) -> &'static str {
    match rounding {
        None => "",
        Some(Rounding::NearestEven) => "_rte",
        Some(Rounding::TowardZero) => "_rtz",
        Some(Rounding::Up) => "_rtp",
        Some(Rounding::Down) => "_rtn",
    }
}

fn liberties(mode: FPFastMathMode) -> Flags {
    let granted = [
        (FPFastMathMode::NOT_NAN | FPFastMathMode::NOT_INF, Flags::FINITE),
        (FPFastMathMode::NSZ, Flags::NO_SIGNED_ZERO),
        (FPFastMathMode::FAST, Flags::FINITE | Flags::NO_SIGNED_ZERO | Flags::UNSAFE_MATH | Flags::CONTRACT),
    ];
    granted.into_iter().filter(|&(needed, _)| mode.contains(needed)).map(|(_, flags)| flags).collect()
}
