//! The types of OpenCL C, and their layouts.

mod opaque;
mod scalar;

use cranelift_entity::{PrimaryMap, entity_impl};
use lanewright_ir::{self as ir, AddressSpace, Layout};
use rustc_hash::FxHashMap;

use crate::context::{Context, Symbol};
pub use opaque::Opaque;
pub use scalar::Scalar;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId, "record");

/// An enumeration is its integer type. Functions are not values, so they have no type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    /// What it points to always has an address space.
    Pointer(TypeId),
    /// The elements' qualifiers are kept as the array's. The length is `None` until it is known.
    Array(TypeId, Option<u32>),
    Record(RecordId),
    Opaque(Opaque),
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    pub const INT: Type = Type::Scalar(Scalar::Int);
    pub const LONG: Type = Type::Scalar(Scalar::Long);
    pub const SIZE: Type = Type::Scalar(Scalar::ULong);
    pub const SAMPLER: Type = Type::Opaque(Opaque::Sampler);
    pub const EVENT: Type = Type::Opaque(Opaque::Event);

    /// A scalar if `width` is 1, otherwise a vector.
    pub fn numbers(element: Scalar, width: u8) -> Type {
        if width == 1 { Type::Scalar(element) } else { Type::Vector(element, width) }
    }

    /// The type of a name such as `uint`, `float4` or `size_t`.
    pub fn from_name(name: &str) -> Option<Type> {
        match name {
            "size_t" | "uintptr_t" => return Some(Type::SIZE),
            "ptrdiff_t" | "intptr_t" => return Some(Type::LONG),
            "cl_mem_fence_flags" | "memory_order" | "memory_scope" => return Some(Type::Scalar(Scalar::UInt)),
            "_Float16" | "__fp16" => return Some(Type::Scalar(Scalar::Half)),
            _ => {}
        }
        let (stem, width) = split_width(name)?;
        let element = Scalar::from_name(stem)?;
        (element != Scalar::Bool || width == 1).then(|| Type::numbers(element, width))
    }

    /// The element of a scalar or a vector.
    pub fn element(self) -> Option<Scalar> {
        if let Type::Scalar(element) | Type::Vector(element, _) = self { Some(element) } else { None }
    }

    /// 1 for all but a vector.
    pub fn width(self) -> u8 {
        if let Type::Vector(_, width) = self { width } else { 1 }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector(..))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Type::Pointer(_))
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::Scalar(scalar) if !scalar.is_float())
    }

    /// Whether its values live in memory and not in IR values.
    pub fn is_aggregate(self) -> bool {
        matches!(self, Type::Array(..) | Type::Record(_))
    }

    /// The type of a comparison: `int` for scalars, and signed integers as wide as the elements for vectors.
    pub fn truth(self) -> Type {
        match self {
            Type::Vector(element, width) => Type::Vector(Scalar::integer(element.bytes(), true), width),
            _ => Type::INT,
        }
    }

    pub fn unqualified(self) -> Qualified {
        Qualified { ty: self, qualifiers: Qualifiers::default() }
    }
}

/// Takes a vector width off the end of a name; 1 if there is none.
pub fn split_width(name: &str) -> Option<(&str, u8)> {
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    match &name[stem.len()..] {
        "" => Some((stem, 1)),
        digits @ ("2" | "3" | "4" | "8" | "16") => Some((stem, digits.parse().ok()?)),
        _ => None,
    }
}

pub fn is_vector_width(width: usize) -> bool {
    matches!(width, 2 | 3 | 4 | 8 | 16)
}

pub fn space_name(space: AddressSpace) -> &'static str {
    match space {
        AddressSpace::Global => "global",
        AddressSpace::Constant => "constant",
        AddressSpace::Local => "local",
        AddressSpace::Private => "private",
        AddressSpace::Generic => "generic",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// `atomic_int` and its kin are numbers with this qualifier.
    pub is_atomic: bool,
    pub space: Option<AddressSpace>,
    /// The alignment that a `typedef` gave, in place of the type's own.
    pub align: Option<u16>,
}

impl Qualifiers {
    /// Both sets together. Where only one can hold, `self` wins.
    pub fn union(self, other: Qualifiers) -> Qualifiers {
        Qualifiers {
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_restrict: self.is_restrict || other.is_restrict,
            is_atomic: self.is_atomic || other.is_atomic,
            space: self.space.or(other.space),
            align: self.align.or(other.align),
        }
    }

    pub fn space(self) -> AddressSpace {
        self.space.unwrap_or(AddressSpace::Private)
    }

    pub fn is_read_only(self) -> bool {
        self.is_const || self.space == Some(AddressSpace::Constant)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

impl Qualified {
    /// The type of any name that OpenCL C provides.
    pub fn from_name(name: &str) -> Option<Qualified> {
        let Some(held) = name.strip_prefix("atomic_") else {
            return Type::from_name(name).or_else(|| Opaque::from_name(name).map(Type::Opaque)).map(Type::unqualified);
        };
        let ty = if held == "flag" { Type::INT } else { Type::from_name(held)? };
        let qualifiers = Qualifiers { is_atomic: true, ..Qualifiers::default() };
        matches!(ty, Type::Scalar(scalar) if scalar.bytes() >= 4).then_some(Qualified { ty, qualifiers })
    }
}

/// A structure or a union.
#[derive(Default)]
pub struct Record {
    pub tag: Option<Symbol>,
    /// The first name that a `typedef` gave it.
    pub alias: Option<Symbol>,
    pub is_union: bool,
    pub members: Vec<Member>,
    /// Where each name is in `members`. A name inside an anonymous member leads to that member.
    pub member_indices: FxHashMap<Symbol, u32>,
    /// `None` until the definition ends.
    pub layout: Option<Layout>,
}

#[derive(Clone, Copy)]
pub struct Member {
    /// `None` for an anonymous structure or union.
    pub name: Option<Symbol>,
    pub ty: Qualified,
    pub offset: u64,
    /// An array with no length, whose type here has a length of 0.
    pub is_flexible: bool,
}

#[derive(Default)]
pub struct Types {
    /// Each with its layout, so that finding an array's takes no recursion.
    interned: PrimaryMap<TypeId, (Qualified, Option<Layout>)>,
    handles: FxHashMap<Qualified, TypeId>,
    pub records: PrimaryMap<RecordId, Record>,
}

impl Types {
    fn intern(&mut self, ty: Qualified) -> TypeId {
        let layout = self.layout(ty.ty);
        let id = *self.handles.entry(ty).or_insert_with(|| self.interned.push((ty, None)));
        self.interned[id].1 = layout;
        id
    }

    pub fn get(&self, id: TypeId) -> Qualified {
        self.interned[id].0
    }

    /// `space` is for a pointee that names none.
    pub fn pointer_to(&mut self, mut pointee: Qualified, space: AddressSpace) -> Type {
        pointee.qualifiers.space.get_or_insert(space);
        Type::Pointer(self.intern(pointee))
    }

    pub fn array_of(&mut self, element: Type, length: Option<u32>) -> Type {
        Type::Array(self.intern(element.unqualified()), length)
    }

    pub fn pointee(&self, ty: Type) -> Option<Qualified> {
        if let Type::Pointer(pointee) = ty { Some(self.get(pointee)) } else { None }
    }

    /// `None` for an incomplete type.
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        let natural = |bytes: u32| Layout { size: bytes.into(), align: bytes };
        match ty {
            Type::Void => None,
            Type::Scalar(scalar) => Some(natural(scalar.bytes())),
            Type::Vector(element, width) => Some(natural(element.bytes() * u32::from(width).next_power_of_two())),
            Type::Pointer(_) | Type::Opaque(_) => Some(natural(8)),
            Type::Array(element, length) => {
                let Layout { size, align } = self.interned[element].1?;
                Some(Layout { size: size.saturating_mul(length?.into()), align })
            }
            Type::Record(record) => self.records[record].layout,
        }
    }

    /// An incomplete type counts as one byte, which is how far `void *` steps.
    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).map_or(1, |layout| layout.size)
    }

    pub fn align(&self, ty: Qualified) -> u32 {
        let sized = if let Type::Array(element, _) = ty.ty { self.get(element).ty } else { ty.ty };
        ty.qualifiers.align.map_or_else(|| self.layout(sized).map_or(1, |layout| layout.align), u32::from)
    }

    /// The type of the IR value that holds a `ty`. An aggregate is passed around as its private address.
    pub fn ir(&self, ty: Type) -> ir::Type {
        match ty {
            Type::Void => ir::Type::Void,
            Type::Scalar(scalar) => scalar.ir(),
            Type::Vector(element, width) => ir::Type::Vector(element.number(), width),
            Type::Pointer(pointee) => ir::Type::Pointer(self.get(pointee).qualifiers.space()),
            Type::Array(..) | Type::Record(_) => ir::Type::Pointer(AddressSpace::Private),
            Type::Opaque(Opaque::Image(..) | Opaque::AnyImage) => ir::Type::Image,
            Type::Opaque(Opaque::Sampler) => ir::Type::Sampler,
            Type::Opaque(Opaque::Event) => ir::Type::I64,
        }
    }

    /// The type as a message shows it.
    pub fn describe(&self, ty: Type, context: &Context) -> String {
        self.describe_to_depth(ty, context, 8)
    }

    fn describe_to_depth(&self, ty: Type, context: &Context, depth: u32) -> String {
        let inner = |id: TypeId| self.describe_to_depth(self.get(id).ty, context, depth - 1);
        match ty {
            _ if depth == 0 => "...".to_owned(),
            Type::Void => "void".to_owned(),
            Type::Scalar(scalar) => scalar.name().to_owned(),
            Type::Vector(element, width) => format!("{}{width}", element.name()),
            Type::Pointer(pointee) => {
                let qualifiers = self.get(pointee).qualifiers;
                let constness = if qualifiers.is_const { "const " } else { "" };
                let volatility = if qualifiers.is_volatile { "volatile " } else { "" };
                let atomicity = if qualifiers.is_atomic { "atomic_" } else { "" };
                format!("{} {constness}{volatility}{atomicity}{} *", space_name(qualifiers.space()), inner(pointee))
            }
            Type::Array(element, length) => {
                let mut text = inner(element);
                let brackets = length.map_or("[]".to_owned(), |length| format!("[{length}]"));
                text.insert_str(text.find('[').unwrap_or(text.len()), &brackets);
                text
            }
            Type::Record(record) => match self.records[record] {
                Record { tag: None, alias: Some(alias), .. } => context.name(alias).to_owned(),
                Record { tag, is_union, .. } => {
                    let name = tag.map_or("{...}", |tag| context.name(tag));
                    format!("{} {name}", if is_union { "union" } else { "struct" })
                }
            },
            Type::Opaque(image @ Opaque::Image(_, access)) => format!("{} {}", access.name(), image.name()),
            Type::Opaque(opaque) => opaque.name(),
        }
    }
}
