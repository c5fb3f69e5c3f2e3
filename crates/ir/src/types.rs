//! Types, and how they lie in memory.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// Who shares the memory that a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AddressSpace {
    /// Shared by the whole launch.
    Global,
    /// Shared by the whole launch, and never written during it.
    Constant,
    /// One copy for each work-group.
    Local,
    /// One copy for each work-item.
    Private,
    /// Global, local or private: known only at run time.
    Generic,
}

/// What a source vector is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Number {
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// The type of an instruction that gives no result.
    Void,
    /// A truth value. It is never in memory.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Pointer(AddressSpace),
    /// A 64-bit handle to texels in global memory: the address of their description, below their format.
    Image,
    /// A 64-bit handle to a way of reading images.
    Sampler,
    /// 2 to 16 numbers with no padding. An access to three elements does not touch a fourth.
    Vector(Number, u8),
    Composite(CompositeId),
}

/// An image's handle has its format from this bit up, where code can be specialized on it. The runtime and the library
/// of built-in functions agree on what the format and the description hold.
pub const IMAGE_FORMAT_SHIFT: u32 = 48;

impl From<Number> for Type {
    fn from(number: Number) -> Type {
        match number {
            Number::I8 => Type::I8,
            Number::I16 => Type::I16,
            Number::I32 => Type::I32,
            Number::I64 => Type::I64,
            Number::F16 => Type::F16,
            Number::F32 => Type::F32,
            Number::F64 => Type::F64,
        }
    }
}

impl Type {
    /// The integer type of 8, 16, 32 or 64 bits.
    pub fn integer(bits: u32) -> Option<Type> {
        [Type::I8, Type::I16, Type::I32, Type::I64].into_iter().find(|ty| ty.bits() == bits)
    }

    pub fn number(self) -> Option<Number> {
        Some(match self {
            Type::I8 => Number::I8,
            Type::I16 => Number::I16,
            Type::I32 => Number::I32,
            Type::I64 => Number::I64,
            Type::F16 => Number::F16,
            Type::F32 => Number::F32,
            Type::F64 => Number::F64,
            _ => return None,
        })
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    pub fn is_handle(self) -> bool {
        matches!(self, Type::Image | Type::Sampler)
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Type::Vector(..) | Type::Composite(_))
    }

    pub fn address_space(self) -> Option<AddressSpace> {
        if let Type::Pointer(space) = self { Some(space) } else { None }
    }

    /// The width of a scalar; 0 for any other type.
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 | Type::Pointer(_) | Type::Image | Type::Sampler => 64,
            Type::Void | Type::Vector(..) | Type::Composite(_) => 0,
        }
    }

    /// The size of a scalar in memory.
    pub fn bytes(self) -> u32 {
        self.bits() / 8
    }

    /// A scalar with every bit set. Scalars are kept zero-extended to 64 bits.
    pub fn all_ones(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    /// Reads a scalar's bits as a signed number.
    pub fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits.wrapping_shl(unused) as i64).wrapping_shr(unused)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CompositeId(u32);
entity_impl!(CompositeId, "type");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Composite {
    /// Fields at stated offsets, in ascending order and without overlap.
    Struct { fields: Vec<Field>, layout: Layout },
    /// Elements that lie one after another.
    Array { element: Type, length: u32 },
    /// A pointer, and the number of elements behind it as an `i64`.
    View { element: Type, space: AddressSpace },
    /// An N-dimensional array: a private pointer, and an `i64` extent for each dimension.
    NdArray { element: Type, rank: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub offset: u64,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
}

/// A module's composite types. Equal types have equal handles.
#[derive(Clone, Debug, Default)]
pub struct TypeTable {
    composites: PrimaryMap<CompositeId, Composite>,
    handles: FxHashMap<Composite, CompositeId>,
}

impl TypeTable {
    pub fn intern(&mut self, composite: Composite) -> Type {
        let id = self.handles.entry(composite).or_insert_with_key(|composite| self.composites.push(composite.clone()));
        Type::Composite(*id)
    }

    pub fn get(&self, id: CompositeId) -> &Composite {
        &self.composites[id]
    }

    pub fn composite(&self, ty: Type) -> Option<&Composite> {
        if let Type::Composite(id) = ty { self.composites.get(id) } else { None }
    }

    /// The size of the elements that a view or an N-dimensional array points to.
    pub fn stride(&self, ty: Type) -> Option<u64> {
        match self.composite(ty)? {
            Composite::View { element, .. } | Composite::NdArray { element, .. } => Some(self.layout(*element).size),
            Composite::Struct { .. } | Composite::Array { .. } => None,
        }
    }

    /// The memory that a `new_array` of this type takes, if its extents are constants and it is below 4 GiB.
    pub fn array_layout(&self, ty: Type, extents: impl IntoIterator<Item = Option<u64>>) -> Option<Layout> {
        let Composite::NdArray { element, .. } = *self.composite(ty)? else { return None };
        let Layout { size, align } = self.layout(element);
        let size = extents.into_iter().try_fold(size, |size, extent| size.checked_mul(extent?))?;
        (size <= u32::MAX.into()).then_some(Layout { size, align })
    }

    /// Every composite, each after those that it is made of.
    pub fn iter(&self) -> impl Iterator<Item = (CompositeId, &Composite)> {
        self.composites.iter()
    }

    pub fn layout(&self, ty: Type) -> Layout {
        match ty {
            Type::Vector(number, length) => {
                let element = Type::from(number).bytes();
                Layout { size: u64::from(element) * u64::from(length), align: element }
            }
            Type::Composite(id) => match *self.get(id) {
                Composite::Struct { layout, .. } => layout,
                Composite::Array { element, length } => {
                    let Layout { size, align } = self.layout(element);
                    Layout { size: size.saturating_mul(length.into()), align }
                }
                Composite::View { .. } => Layout { size: 16, align: 8 },
                Composite::NdArray { rank, .. } => Layout { size: 8 + 8 * u64::from(rank), align: 8 },
            },
            scalar => Layout { size: scalar.bytes().into(), align: scalar.bytes().max(1) },
        }
    }

    /// How many fields or elements an aggregate has; 0 for a scalar.
    pub fn field_count(&self, ty: Type) -> u32 {
        match ty {
            Type::Vector(_, length) => length.into(),
            Type::Composite(id) => match self.get(id) {
                Composite::Struct { fields, .. } => fields.len() as u32,
                Composite::Array { length, .. } => *length,
                Composite::View { .. } => 2,
                Composite::NdArray { rank, .. } => 1 + u32::from(*rank),
            },
            _ => 0,
        }
    }

    /// A field or element of an aggregate. A view or an N-dimensional array has a pointer, then its extents.
    pub fn field(&self, ty: Type, index: u32) -> Option<Field> {
        let nth = |ty: Type| Field { offset: self.layout(ty).size.saturating_mul(index.into()), ty };
        match ty {
            _ if index >= self.field_count(ty) => None,
            Type::Vector(number, _) => Some(nth(number.into())),
            Type::Composite(id) => Some(match self.get(id) {
                Composite::Struct { fields, .. } => fields[index as usize],
                Composite::Array { element, .. } => nth(*element),
                Composite::View { .. } | Composite::NdArray { .. } if index > 0 => nth(Type::I64),
                Composite::View { space, .. } => nth(Type::Pointer(*space)),
                Composite::NdArray { .. } => nth(Type::Pointer(AddressSpace::Private)),
            }),
            _ => None,
        }
    }
}
