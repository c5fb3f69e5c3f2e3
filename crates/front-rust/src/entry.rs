//! A kernel as the host sees it: which values and memory its arguments become, and its IR for them.

use std::rc::Rc;

use lanewright_ir::Module;

use crate::lower::{self, constants};
use crate::tree::{self, Role};
use crate::types::RecordKind;
use crate::{Datum, Define, Error, Fact, Memory, Scalar, Source, Type};

/// Below this, a length or a `usize` argument is *small*.
pub(crate) const SMALL: u64 = 1 << 31;

/// One instance of a `#[kernel]` function.
pub struct Entry {
    define: Define,
    function: &'static tree::Function,
    /// The first is the work-item's index, or its group.
    types: Vec<Type>,
}

/// What the IR may take for granted about the arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Every length and every `usize` is small, so that much index arithmetic is known to fit 32 bits.
    pub(crate) is_small: bool,
    /// An implicit launch has work-items beyond its extent.
    pub(crate) has_edge: bool,
    /// For each of the IR's parameters.
    pub(crate) hints: Vec<Hint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Hint {
    None,
    One,
    ReadOnly,
}

/// What one parameter of the IR is given.
pub enum Binding {
    /// A number's bits, and how many bytes it has.
    Number(u64, usize),
    Bytes(Vec<u8>),
    Memory {
        source: Source,
        bytes: usize,
        is_written: bool,
    },
    Shared {
        bytes: u64,
    },
}

impl Entry {
    pub fn new(define: Define) -> Result<Entry, Error> {
        let definition = define();
        let function = definition.function;
        let types = function.params.iter().map(|param| match &definition.facts[param.ty] {
            Fact::Type(ty) if can_be_passed(ty) => Ok(ty.clone()),
            _ => Err(Error {
                message: format!(
                    "`{}: {}` cannot be passed to a kernel; a reference must lead to elements, which are numbers, \
                     atomics, and arrays and structures of those",
                    param.name, param.type_name
                ),
                location: format!("{}:{}:{}", function.file, function.at.0, function.at.1),
            }),
        });
        Ok(Entry { define, function, types: types.collect::<Result<_, _>>()? })
    }

    pub fn name(&self) -> &'static str {
        self.function.name
    }

    /// `extent` is that of an implicit launch. `has_edge` says that its range was rounded up. There is an argument for
    /// each parameter after the first.
    pub fn bind(&self, extent: &[usize], has_edge: bool, arguments: &[Datum]) -> (Variant, Vec<Binding>) {
        let variant = Variant { is_small: true, has_edge, hints: Vec::new() };
        let mut binder = Binder { variant, bindings: Vec::new() };
        extent.iter().for_each(|&size| binder.size(size as u64, Hint::None));
        for ((param, ty), datum) in self.function.params.iter().zip(&self.types).skip(1).zip(arguments) {
            match (param.role, datum) {
                (Role::Shared, &Datum::Bits(length)) => {
                    let bytes = length.saturating_mul(pointee(ty).layout().size);
                    binder.push(Binding::Shared { bytes: bytes.max(1) }, Hint::None);
                    binder.size(length, Hint::None);
                }
                _ => binder.value(ty, Some(datum)),
            }
        }
        (binder.variant, binder.bindings)
    }

    /// The variant for arguments of which nothing is known.
    pub fn general_variant(&self) -> Variant {
        Variant { is_small: false, has_edge: true, hints: Vec::new() }
    }

    /// A module with the kernel and all that it calls.
    pub fn lower(&self, variant: &Variant) -> Result<Module, Error> {
        lower::kernel(Rc::new((self.define)()), &self.types, variant)
    }
}

/// What a reference points at the first of.
pub(crate) fn pointee(reference: &Type) -> &Type {
    match reference.target() {
        Some(Type::Slice(element)) => element,
        target => target.unwrap_or(reference),
    }
}

fn can_be_passed(ty: &Type) -> bool {
    let is_reference = |ty: &Type| ty.target().is_some();
    !ty.contains(&|ty| ty.target().is_some_and(|to| !to.is_plain()) || (ty.is_bulk() && ty.contains(&is_reference)))
}

/// Walks arguments in the order in which `lower/kernel.rs` declares their parameters.
struct Binder {
    variant: Variant,
    bindings: Vec<Binding>,
}

impl Binder {
    fn push(&mut self, binding: Binding, hint: Hint) {
        self.bindings.push(binding);
        self.variant.hints.push(hint);
    }

    fn size(&mut self, size: u64, hint: Hint) {
        self.variant.is_small &= size < SMALL;
        self.push(Binding::Number(size, 8), hint);
    }

    /// There is no datum for the fields of a variant that the value is not.
    fn value(&mut self, ty: &Type, datum: Option<&Datum>) {
        let part = |index: usize| match datum {
            Some(Datum::Parts(parts) | Datum::Variant(_, parts)) => parts.get(index),
            _ => None,
        };
        match (ty, datum) {
            (_, Some(&Datum::Stride(stride))) => self.size(stride, if stride == 1 { Hint::One } else { Hint::None }),
            (Type::Scalar(scalar), _) => {
                let bits = if let Some(&Datum::Bits(bits)) = datum { bits } else { 0 };
                match scalar {
                    Scalar::Usize => self.size(bits, Hint::None),
                    _ => self.push(Binding::Number(bits, scalar.in_memory().bytes() as usize), Hint::None),
                }
            }
            (Type::Reference(_), Some(Datum::Memory(memory))) => self.memory(ty, memory.clone()),
            (Type::Reference(_), _) => {
                self.memory(ty, Memory { source: Source { address: 0, buffer: None }, length: 0, is_mutable: true })
            }
            (Type::Array(..), _) if ty.is_bulk() => {
                let mut bytes = vec![0; (ty.layout().size as usize).max(1)];
                datum.inspect(|datum| constants::write(ty, datum, &mut bytes));
                self.push(Binding::Bytes(bytes), Hint::None);
            }
            (Type::Array(element, length), _) => (0..*length as usize).for_each(|at| self.value(element, part(at))),
            _ if ty.is_enum() => {
                let active = if let Some(&Datum::Variant(index, _)) = datum { index as usize } else { 0 };
                self.push(Binding::Number(active as u64, 4), Hint::None);
                for (index, variant) in ty.fields()[1..].iter().enumerate() {
                    self.value(&variant.ty, datum.filter(|_| index == active));
                }
            }
            _ => ty.fields().iter().enumerate().for_each(|(index, field)| self.value(&field.ty, part(index))),
        }
    }

    fn memory(&mut self, ty: &Type, Memory { source, length, is_mutable }: Memory) {
        let is_written = is_mutable || ty.contains(&|ty| ty.kind() == Some(&RecordKind::Atomic));
        let bytes = length * pointee(ty).layout().size as usize;
        self.push(Binding::Memory { source, bytes, is_written }, if is_written { Hint::None } else { Hint::ReadOnly });
        if let Some(Type::Slice(_)) = ty.target() {
            self.size(length as u64, Hint::None);
        }
    }
}
