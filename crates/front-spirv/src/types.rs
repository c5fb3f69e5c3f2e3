//! SPIR-V's types: how each lies in memory, and which scalars make up one of its values.

use std::rc::Rc;

use lanewright_front_clc::shared::Scalar;
use lanewright_ir::{self as ir, AddressSpace, ImageAccess, ImageKind, Layout};
use spirv::{AccessQualifier, Dim, Op, StorageClass};

use crate::binary::{Id, Instruction, Words};
use crate::fault::{Fault, Result, malformed, require, unsupported};
use crate::support::needs_wide_pointers;
use crate::unit::Unit;

/// The specification's own limit on the nesting of structures.
const MOST_DEPTH: u32 = 255;
/// A larger aggregate can be in memory, but not a value.
const MOST_LEAVES: u64 = 4096;
const MOST_SIZE: u64 = 1 << 48;

pub struct Type {
    pub kind: Kind,
    pub layout: Layout,
    /// In order of their offsets. `None` if there are too many.
    leaves: Option<Vec<Leaf>>,
    depth: u32,
}

pub enum Kind {
    Bool,
    /// Of this many bits, up to 128.
    Int(u32),
    Float(Scalar),
    Vector(Rc<Type>, u8),
    Array(Rc<Type>, u64),
    /// Each member's offset and type.
    Struct(Vec<(u64, Rc<Type>)>),
    /// What it points to may be declared later.
    Pointer(AddressSpace, Id),
    Image(ImageKind, ImageAccess),
    Sampler,
    /// An image, then a sampler.
    SampledImage(ImageKind),
    Event,
    /// `void`, an opaque structure or a function: nothing has a value of it.
    Empty,
}

/// One scalar of a value. An integer of an odd width lies in the next wider type, whose other bits are zero. One of more
/// than 64 bits is two leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Leaf {
    pub offset: u64,
    pub ty: ir::Type,
    pub bits: u32,
}

impl Unit<'_> {
    pub fn declare_type(&mut self, instruction: &Instruction) -> Result<()> {
        let (id, operands) = (instruction.operands.get(0)?, instruction.operands.from(1));
        let kind = match instruction.op {
            Op::TypeVoid | Op::TypeOpaque | Op::TypeFunction => Kind::Empty,
            Op::TypeBool => Kind::Bool,
            Op::TypeInt => match operands.get(0)? {
                bits @ 1..=128 => Kind::Int(bits),
                bits => return unsupported(format_args!("an integer of {bits} bits")),
            },
            Op::TypeFloat => match *operands.0 {
                [bits @ (16 | 32 | 64)] => Kind::Float(Scalar::float(bits / 8)),
                _ => return unsupported("a float other than half, float or double"),
            },
            Op::TypeVector => {
                let (component, width) = (self.ty(operands.get(0)?)?, operands.get(1)?);
                let is_scalar = matches!(component.kind, Kind::Bool | Kind::Int(..=64) | Kind::Float(_));
                require(is_scalar, "a vector's components are not numbers or truth values")?;
                require(matches!(width, 2 | 3 | 4 | 8 | 16), "a vector has 2, 3, 4, 8 or 16 components")?;
                Kind::Vector(component, width as u8)
            }
            Op::TypeArray => Kind::Array(self.member_type(operands.get(0)?)?, self.integer(operands.get(1)?)?),
            Op::TypeStruct => {
                let members = operands.0.iter().map(|&member| Ok((0, self.member_type(member)?)));
                Kind::Struct(members.collect::<Result<_>>()?)
            }
            Op::TypePointer => Kind::Pointer(address_space(operands, 0)?, operands.get(1)?),
            Op::TypeForwardPointer => Kind::Pointer(address_space(operands, 0)?, 0),
            Op::TypeImage => image(operands)?,
            Op::TypeSampler => Kind::Sampler,
            Op::TypeSampledImage => Kind::SampledImage(self.ty(operands.get(0)?)?.image_kind()?),
            Op::TypeEvent => Kind::Event,
            other => return unsupported(format_args!("the type Op{other:?}")),
        };
        let ty = Type::new(kind, self.annotations.of(id).is_packed)?;
        self.scalars.spend(ty.leaves.as_ref().map_or(0, Vec::len) as u64)?;
        let completes_pointer = self.types.get(&id).is_some_and(|known| matches!(known.kind, Kind::Pointer(_, 0)));
        if !completes_pointer {
            self.claim(id)?;
        }
        self.types.insert(id, Rc::new(ty));
        Ok(())
    }

    pub fn ty(&self, id: Id) -> Result<Rc<Type>> {
        self.types.get(&id).cloned().ok_or_else(|| Fault::malformed(format_args!("%{id} is not a type")))
    }

    pub fn pointee(&self, pointer: &Type) -> Result<Rc<Type>> {
        if let Kind::Pointer(_, pointee) = pointer.kind { self.ty(pointee) } else { malformed("a pointer is needed") }
    }

    fn member_type(&self, id: Id) -> Result<Rc<Type>> {
        let ty = self.ty(id)?;
        if self.pointer_bits == Some(32) && matches!(ty.kind, Kind::Pointer(..)) {
            return needs_wide_pointers("keep a pointer in a structure or an array");
        }
        Ok(ty)
    }
}

impl Type {
    fn new(mut kind: Kind, is_packed: bool) -> Result<Type> {
        let natural = |bytes: u32| Layout { size: bytes.into(), align: bytes };
        let layout = match &mut kind {
            Kind::Bool => natural(1),
            Kind::Int(bits) => natural(bits.next_power_of_two().div_ceil(8)),
            Kind::Float(scalar) => natural(scalar.bytes()),
            Kind::Vector(component, width) => natural(component.layout.align * u32::from(width.next_power_of_two())),
            Kind::Array(element, length) => {
                Layout { size: element.layout.size.saturating_mul(*length), align: element.layout.align }
            }
            Kind::Struct(members) => lay_out(members, is_packed),
            Kind::Pointer(..) | Kind::Image(..) | Kind::Sampler | Kind::Event => natural(8),
            Kind::SampledImage(_) => natural(16),
            Kind::Empty => Layout { size: 0, align: 1 },
        };
        let depth = 1 + match &kind {
            Kind::Array(element, _) => element.depth,
            Kind::Struct(members) => members.iter().map(|(_, member)| member.depth).max().unwrap_or(0),
            _ => 0,
        };
        if layout.size > MOST_SIZE || depth > MOST_DEPTH {
            return Err(Fault::new(format!("a type passes the limit of 2^48 bytes, or of {MOST_DEPTH} levels")));
        }
        let ty = Type { kind, layout, leaves: None, depth };
        Ok(Type { leaves: ty.find_leaves(), ..ty })
    }

    fn find_leaves(&self) -> Option<Vec<Leaf>> {
        let whole = |offset, ty: ir::Type| Leaf { offset, ty, bits: ty.bits() };
        Some(match self.kind {
            Kind::Bool => vec![whole(0, ir::Type::Bool)],
            Kind::Int(bits @ ..=64) => vec![Leaf { offset: 0, ty: ir::Type::integer(8 * self.layout.align)?, bits }],
            Kind::Int(bits) => vec![whole(0, ir::Type::I64), Leaf { offset: 8, ty: ir::Type::I64, bits: bits - 64 }],
            Kind::Float(scalar) => vec![whole(0, scalar.ir())],
            Kind::Pointer(space, _) => vec![whole(0, ir::Type::Pointer(space))],
            Kind::Image(..) => vec![whole(0, ir::Type::Image)],
            Kind::Sampler => vec![whole(0, ir::Type::Sampler)],
            Kind::SampledImage(_) => vec![whole(0, ir::Type::Image), whole(8, ir::Type::Sampler)],
            Kind::Event => vec![whole(0, ir::Type::I64)],
            Kind::Empty => Vec::new(),
            Kind::Array(..) if self.layout.size == 0 => Vec::new(),
            Kind::Vector(..) | Kind::Array(..) | Kind::Struct(_) => {
                let members = || (0..).map_while(|index| self.member(index).ok());
                let add = |count: u64, (_, member): (u64, &Rc<Type>)| {
                    Some(count + member.leaves.as_ref()?.len() as u64).filter(|&count| count <= MOST_LEAVES)
                };
                if let Kind::Array(element, length) = &self.kind {
                    Some(length.saturating_mul(add(0, (0, element))?)).filter(|&count| count <= MOST_LEAVES)?;
                }
                let mut leaves = Vec::with_capacity(members().try_fold(0, add)? as usize);
                for (start, member) in members() {
                    leaves.extend(
                        member.leaves.iter().flatten().map(|leaf| Leaf { offset: start + leaf.offset, ..*leaf }),
                    );
                }
                leaves
            }
        })
    }

    pub fn leaves(&self) -> Result<&[Leaf]> {
        let too_many = || Fault::new(format!("a value passes the limit of {MOST_LEAVES} scalars"));
        self.leaves.as_deref().ok_or_else(too_many)
    }

    /// Whether values of the two are made of the same scalars.
    pub fn is_like(&self, other: &Type) -> bool {
        std::ptr::eq(self, other) || (self.leaves == other.leaves && self.layout.size == other.layout.size)
    }

    /// A member's offset and type.
    pub fn member(&self, index: u64) -> Result<(u64, &Rc<Type>)> {
        let found = match &self.kind {
            Kind::Vector(element, width) => (index < u64::from(*width)).then(|| (index * element.layout.size, element)),
            Kind::Array(element, length) => (index < *length).then(|| (index * element.layout.size, element)),
            Kind::Struct(members) => members.get(index as usize).map(|(offset, member)| (*offset, member)),
            _ => None,
        };
        found.ok_or_else(|| Fault::malformed("a composite has no such member"))
    }

    /// The offset and the type of what a chain of indices leads to.
    pub fn nested_member(&self, indices: Words) -> Result<(u64, &Type)> {
        indices.0.iter().try_fold((0, self), |(start, ty), &index| {
            ty.member(index.into()).map(|(offset, member)| (start + offset, &**member))
        })
    }

    /// A vector's component, or else the type itself.
    pub fn component(&self) -> &Type {
        if let Kind::Vector(component, _) = &self.kind { component } else { self }
    }

    pub fn width(&self) -> u8 {
        if let Kind::Vector(_, width) = self.kind { width } else { 1 }
    }

    /// Of an integer, or of each in a vector.
    pub fn integer_bits(&self) -> Result<u32> {
        if let Kind::Int(bits) = self.component().kind { Ok(bits) } else { malformed("an integer is needed") }
    }

    pub fn is_bool(&self) -> bool {
        matches!(self.component().kind, Kind::Bool)
    }

    pub fn is_float(&self) -> bool {
        matches!(self.component().kind, Kind::Float(_))
    }

    /// OpenCL C's type for a number, or for each in a vector.
    pub fn scalar(&self, is_signed: bool) -> Result<Scalar> {
        match self.component().kind {
            Kind::Int(bits @ (8 | 16 | 32 | 64)) => Ok(Scalar::integer(bits / 8, is_signed)),
            Kind::Int(bits) => unsupported(format_args!("this operation on an integer of {bits} bits")),
            Kind::Float(scalar) => Ok(scalar),
            _ => malformed("a number is needed"),
        }
    }

    /// The IR's own type for this, if it is a vector of ordinary numbers.
    pub fn ir_vector(&self) -> Option<ir::Type> {
        let Kind::Vector(component, width) = &self.kind else { return None };
        let is_ordinary = matches!(component.kind, Kind::Int(8 | 16 | 32 | 64) | Kind::Float(_));
        is_ordinary.then(|| Some(component.scalar(false).ok()?.ir_times(*width))).flatten()
    }

    pub fn image_kind(&self) -> Result<ImageKind> {
        match self.kind {
            Kind::Image(kind, _) | Kind::SampledImage(kind) => Ok(kind),
            _ => malformed("an image is needed"),
        }
    }
}

/// Gives each member its offset, as C does.
fn lay_out(members: &mut [(u64, Rc<Type>)], is_packed: bool) -> Layout {
    let (mut size, mut align) = (0u64, 1);
    for (offset, member) in members {
        let own = if is_packed { 1 } else { member.layout.align };
        *offset = size.next_multiple_of(own.into());
        (size, align) = ((*offset + member.layout.size).min(2 * MOST_SIZE), align.max(own));
    }
    Layout { size: size.next_multiple_of(align.into()), align }
}

/// A built-in variable is read into private memory.
pub fn address_space(operands: Words, index: usize) -> Result<AddressSpace> {
    Ok(match operands.named(index, "storage class", StorageClass::from_u32)? {
        StorageClass::CrossWorkgroup => AddressSpace::Global,
        StorageClass::UniformConstant => AddressSpace::Constant,
        StorageClass::Workgroup => AddressSpace::Local,
        StorageClass::Function | StorageClass::Input => AddressSpace::Private,
        StorageClass::Generic => AddressSpace::Generic,
        other => return unsupported(format_args!("the storage class {other:?}")),
    })
}

fn image(operands: Words) -> Result<Kind> {
    let (is_depth, is_array) = (operands.get(2)? == 1, operands.get(3)? == 1);
    let kind = match (operands.named(1, "dimensionality", Dim::from_u32)?, is_array, is_depth) {
        _ if operands.get(4)? != 0 => return unsupported("a multisampled image"),
        (Dim::Dim1D, false, false) => ImageKind::D1,
        (Dim::Dim1D, true, false) => ImageKind::D1Array,
        (Dim::DimBuffer, false, false) => ImageKind::D1Buffer,
        (Dim::Dim2D, false, false) => ImageKind::D2,
        (Dim::Dim2D, true, false) => ImageKind::D2Array,
        (Dim::Dim2D, false, true) => ImageKind::D2Depth,
        (Dim::Dim2D, true, true) => ImageKind::D2ArrayDepth,
        (Dim::Dim3D, false, false) => ImageKind::D3,
        (other, ..) => return unsupported(format_args!("this kind of {other:?} image")),
    };
    let access = match operands.get(7).ok().and_then(AccessQualifier::from_u32) {
        Some(AccessQualifier::ReadOnly) | None => ImageAccess::ReadOnly,
        Some(AccessQualifier::WriteOnly) => ImageAccess::WriteOnly,
        Some(AccessQualifier::ReadWrite) => ImageAccess::ReadWrite,
    };
    Ok(Kind::Image(kind, access))
}
