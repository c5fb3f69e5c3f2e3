//! The types of a kernel's values, and how they lie in a device's memory.
//!
//! What the host can share has the host's layout. Everything else has one of our own, with no unions: the variants of
//! an enum lie side by side, so each field keeps one type and can become a register.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use lanewright_ir::{self as ir, AddressSpace, Layout};

/// An array with more leaves than this stays in memory.
const MAX_ARRAY_LEAVES: u64 = 16;

pub(crate) const POINTER: ir::Type = ir::Type::Pointer(AddressSpace::Generic);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    Record(Arc<Record>),
    Array(Arc<Type>, u64),
    Slice(Arc<Type>),
    /// One to an array has a length too, so that it becomes one to a slice with no code.
    Reference(Arc<Type>),
    /// An index into the closures that have been lowered.
    Closure(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Char,
    /// With its bits.
    Signed(u32),
    Unsigned(u32),
    Float(u32),
    Isize,
    Usize,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub(crate) kind: RecordKind,
    pub(crate) fields: Vec<Field>,
    layout: Layout,
    is_plain: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RecordKind {
    Tuple,
    Struct(&'static str),
    /// The first field is the variant's index, and each variant is a further field. It has its discriminants.
    Enum(&'static str, Vec<i128>),
    Atomic,
    Range {
        is_inclusive: bool,
    },
    Iterator(Adaptor),
}

/// The iterators other than ranges. `methods/iterators.rs` gives the fields of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Adaptor {
    References,
    Values,
    Chunks,
    Windows,
    Stepped { is_inclusive: bool },
    StepBy,
    Rev,
    Enumerate,
    Zip,
    Chain,
    Take,
    Skip,
    Copied,
    Map,
    Filter,
    FilterMap,
    TakeWhile,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub name: Cow<'static, str>,
    pub offset: u64,
    pub ty: Type,
}

/// One of the IR values that a value consists of.
#[derive(Clone, Copy)]
pub(crate) enum Leaf {
    Scalar(Scalar),
    Pointer,
    /// A large array, which is known by the address of a private copy.
    Bulk(Layout),
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    pub const USIZE: Type = Type::Scalar(Scalar::Usize);
    pub const U32: Type = Type::Scalar(Scalar::Unsigned(32));

    pub fn unit() -> Type {
        Type::tuple([])
    }

    pub fn tuple(fields: impl IntoIterator<Item = Type>) -> Type {
        Type::numbered(RecordKind::Tuple, fields)
    }

    /// Each field has its name and its offset on the host.
    pub fn structure(name: &'static str, host: std::alloc::Layout, fields: Vec<(&'static str, usize, Type)>) -> Type {
        let kind = RecordKind::Struct(name);
        if !fields.iter().all(|field| field.2.is_plain()) {
            return Type::record(kind, fields.into_iter().map(|(name, _, ty)| (name.into(), ty)));
        }
        let fields = fields.into_iter().map(|(name, at, ty)| Field { name: name.into(), offset: at as u64, ty });
        let layout = Layout { size: host.size() as u64, align: host.align() as u32 };
        Type::Record(Arc::new(Record { kind, fields: fields.collect(), layout, is_plain: true }))
    }

    /// Each variant has its name and its fields. Only an enum with no fields needs `discriminants`.
    pub fn enumeration(
        name: &'static str,
        discriminants: Vec<i128>,
        variants: Vec<(&'static str, Vec<(&'static str, Type)>)>,
    ) -> Type {
        let variants = variants.into_iter().map(|(name, fields)| {
            let fields = fields.into_iter().map(|(name, ty)| (name.into(), ty));
            (name.into(), Type::record(RecordKind::Struct(name), fields))
        });
        Type::record(RecordKind::Enum(name, discriminants), [("".into(), Type::U32)].into_iter().chain(variants))
    }

    pub(crate) fn option(inner: Type) -> Type {
        Type::enumeration("Option", Vec::new(), vec![("None", Vec::new()), ("Some", vec![("0", inner)])])
    }

    pub(crate) fn result(ok: Type, error: Type) -> Type {
        Type::enumeration("Result", Vec::new(), vec![("Ok", vec![("0", ok)]), ("Err", vec![("0", error)])])
    }

    pub(crate) fn fieldless(name: &'static str, variants: &[&'static str], first: i128) -> Type {
        let discriminants = (first..).take(variants.len()).collect();
        Type::enumeration(name, discriminants, variants.iter().map(|&name| (name, Vec::new())).collect())
    }

    pub(crate) fn atomic(inner: Type) -> Type {
        let (layout, fields) = (inner.layout(), vec![Field { name: "".into(), offset: 0, ty: inner }]);
        Type::Record(Arc::new(Record { kind: RecordKind::Atomic, fields, layout, is_plain: true }))
    }

    /// An inclusive range has a third field, which says that its last number has been given.
    pub(crate) fn range(start: Option<Type>, end: Option<Type>, is_inclusive: bool) -> Type {
        let spent = (is_inclusive && start.is_some()).then_some(Type::BOOL);
        let fields = [("start", start), ("end", end), ("spent", spent)];
        let fields = fields.into_iter().filter_map(|(name, ty)| Some((name.into(), ty?)));
        Type::record(RecordKind::Range { is_inclusive }, fields)
    }

    pub(crate) fn numbered(kind: RecordKind, fields: impl IntoIterator<Item = Type>) -> Type {
        Type::record(kind, fields.into_iter().enumerate().map(|(index, ty)| (index.to_string().into(), ty)))
    }

    pub(crate) fn record(kind: RecordKind, fields: impl IntoIterator<Item = (Cow<'static, str>, Type)>) -> Type {
        let mut layout = Layout { size: 0, align: 1 };
        let place = |(name, ty): (_, Type)| {
            let Layout { size, align } = ty.layout();
            let offset = layout.size.next_multiple_of(align.into());
            layout = Layout { size: offset + size, align: layout.align.max(align) };
            Field { name, offset, ty }
        };
        let fields = fields.into_iter().map(place).collect();
        layout.size = layout.size.next_multiple_of(layout.align.into());
        Type::Record(Arc::new(Record { kind, fields, layout, is_plain: false }))
    }

    pub(crate) fn reference(self) -> Type {
        Type::Reference(Arc::new(self))
    }

    /// Whether it lies in memory as on the host, and any bytes are one.
    pub(crate) fn is_plain(&self) -> bool {
        match self {
            Type::Scalar(scalar) => !matches!(scalar, Scalar::Bool | Scalar::Char),
            Type::Record(record) => record.is_plain,
            Type::Array(element, _) | Type::Slice(element) => element.is_plain(),
            Type::Reference(_) | Type::Closure(_) => false,
        }
    }

    pub(crate) fn layout(&self) -> Layout {
        match self {
            Type::Scalar(scalar) => {
                Layout { size: scalar.in_memory().bytes().into(), align: scalar.in_memory().bytes() }
            }
            Type::Record(record) => record.layout,
            Type::Array(element, length) => {
                let Layout { size, align } = element.layout();
                Layout { size: size * length, align }
            }
            Type::Slice(element) => Layout { size: 0, ..element.layout() },
            Type::Reference(target) => Layout { size: if target.element().is_some() { 16 } else { 8 }, align: 8 },
            Type::Closure(_) => Layout { size: 0, align: 1 },
        }
    }

    pub(crate) fn scalar(&self) -> Option<Scalar> {
        if let Type::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    pub(crate) fn element(&self) -> Option<&Type> {
        if let Type::Array(element, _) | Type::Slice(element) = self { Some(element) } else { None }
    }

    pub(crate) fn target(&self) -> Option<&Type> {
        if let Type::Reference(target) = self { Some(target) } else { None }
    }

    /// How many references lead to something else.
    pub(crate) fn depth(&self) -> usize {
        self.target().map_or(0, |target| target.depth() + 1)
    }

    pub(crate) fn kind(&self) -> Option<&RecordKind> {
        if let Type::Record(record) = self { Some(&record.kind) } else { None }
    }

    pub(crate) fn is_enum(&self) -> bool {
        matches!(self.kind(), Some(RecordKind::Enum(..)))
    }

    pub(crate) fn fields(&self) -> &[Field] {
        if let Type::Record(record) = self { &record.fields } else { &[] }
    }

    pub(crate) fn field_index(&self, name: &str) -> Option<usize> {
        self.fields().iter().position(|field| field.name == name)
    }

    /// Whether this type, or one that it is made of or refers to, passes the test.
    pub(crate) fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Record(record) => record.fields.iter().any(|field| field.ty.contains(test)),
                Type::Array(inner, _) | Type::Slice(inner) | Type::Reference(inner) => inner.contains(test),
                Type::Scalar(_) | Type::Closure(_) => false,
            }
    }

    pub(crate) fn is_bulk(&self) -> bool {
        let Type::Array(element, length) = self else { return false };
        element.contains(&Type::is_bulk)
            || (element.leaf_count() as u64).max(1).saturating_mul(*length) > MAX_ARRAY_LEAVES
    }

    pub(crate) fn leaf_count(&self) -> usize {
        let mut count = 0;
        self.visit_leaves(0, &mut |_, _| count += 1);
        count
    }

    /// Each with its offset.
    pub(crate) fn leaves(&self) -> Vec<(u64, Leaf)> {
        let mut leaves = Vec::new();
        self.visit_leaves(0, &mut |offset, leaf| leaves.push((offset, leaf)));
        leaves
    }

    fn visit_leaves(&self, offset: u64, visit: &mut impl FnMut(u64, Leaf)) {
        match self {
            Type::Scalar(scalar) => visit(offset, Leaf::Scalar(*scalar)),
            Type::Record(record) => record.fields.iter().for_each(|it| it.ty.visit_leaves(offset + it.offset, visit)),
            Type::Array(..) if self.is_bulk() => visit(offset, Leaf::Bulk(self.layout())),
            Type::Array(element, length) => {
                (0..*length).for_each(|index| element.visit_leaves(offset + index * element.layout().size, visit))
            }
            Type::Reference(target) => {
                visit(offset, Leaf::Pointer);
                if target.element().is_some() {
                    visit(offset + 8, Leaf::Scalar(Scalar::Usize));
                }
            }
            Type::Slice(_) | Type::Closure(_) => {}
        }
    }

    /// The type of both, where they differ at most in that arrays behind references have become slices.
    pub(crate) fn unify(&self, other: &Type) -> Option<Type> {
        match (self, other) {
            _ if self == other => Some(self.clone()),
            (Type::Reference(a), Type::Reference(b)) => Some(Type::reference(match (a.element(), b.element()) {
                (Some(x), Some(y)) => a.unify(b).or_else(|| Some(Type::Slice(x.unify(y)?.into())))?,
                _ => a.unify(b)?,
            })),
            (Type::Array(a, n), Type::Array(b, m)) if n == m => Some(Type::Array(a.unify(b)?.into(), *n)),
            (Type::Record(a), Type::Record(b))
                if a.kind == b.kind && a.fields.len() == b.fields.len() && !a.is_plain =>
            {
                let both = |(x, y): (&Field, &Field)| Some((x.name.clone(), x.ty.unify(&y.ty)?));
                let fields: Option<Vec<_>> = a.fields.iter().zip(&b.fields).map(both).collect();
                Some(Type::record(a.kind.clone(), fields?))
            }
            _ => None,
        }
    }
}

impl Scalar {
    pub(crate) fn ir(self) -> ir::Type {
        match self {
            Scalar::Bool => ir::Type::Bool,
            Scalar::Char => ir::Type::I32,
            Scalar::Float(32) => ir::Type::F32,
            Scalar::Float(_) => ir::Type::F64,
            Scalar::Signed(bits) | Scalar::Unsigned(bits) => ir::Type::integer(bits).unwrap_or(ir::Type::I64),
            Scalar::Isize | Scalar::Usize => ir::Type::I64,
        }
    }

    /// A truth value takes a word, which vector code handles best.
    pub(crate) fn in_memory(self) -> ir::Type {
        if self == Scalar::Bool { ir::Type::I32 } else { self.ir() }
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Scalar::Signed(_) | Scalar::Isize)
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Scalar::Float(_))
    }

    pub(crate) fn is_integer(self) -> bool {
        !matches!(self, Scalar::Float(_) | Scalar::Bool | Scalar::Char)
    }

    /// The least and the greatest integer.
    pub(crate) fn limits(self) -> (i128, i128) {
        let all = i128::from(self.ir().all_ones());
        if self.is_signed() { (!(all >> 1), all >> 1) } else { (0, all) }
    }
}

impl Leaf {
    pub fn ir(self) -> ir::Type {
        match self {
            Leaf::Scalar(scalar) => scalar.ir(),
            Leaf::Pointer => POINTER,
            Leaf::Bulk(_) => ir::Type::Pointer(AddressSpace::Private),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Scalar::Bool => f.write_str("bool"),
            Scalar::Char => f.write_str("char"),
            Scalar::Signed(bits) => write!(f, "i{bits}"),
            Scalar::Unsigned(bits) => write!(f, "u{bits}"),
            Scalar::Float(bits) => write!(f, "f{bits}"),
            Scalar::Isize => f.write_str("isize"),
            Scalar::Usize => f.write_str("usize"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Array(element, length) => write!(f, "[{element}; {length}]"),
            Type::Slice(element) => write!(f, "[{element}]"),
            Type::Reference(target) => write!(f, "&{target}"),
            Type::Closure(_) => f.write_str("{closure}"),
            Type::Record(record) => match &record.kind {
                RecordKind::Struct(name) | RecordKind::Enum(name, _) => f.write_str(name),
                RecordKind::Atomic => write!(f, "Atomic<{}>", record.fields[0].ty),
                RecordKind::Range { .. } => f.write_str("Range"),
                RecordKind::Iterator(_) => f.write_str("impl Iterator"),
                RecordKind::Tuple => {
                    let fields: Vec<_> = record.fields.iter().map(|field| field.ty.to_string()).collect();
                    write!(f, "({})", fields.join(", "))
                }
            },
        }
    }
}
