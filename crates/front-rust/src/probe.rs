//! What a function's twin is made with, and what it finds out.
//!
//! A [`Slot`] has no bytes, only a type. The twin ties each slot's type to that of an expression, in code that cannot
//! run; code that does run then turns the slot into a [`Fact`]. Where a fact may not exist, two traits offer a method of
//! one name, and rustc takes the one whose receiver needs fewer `&`s if its bounds hold.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, AtomicUsize};

use crate::sample::{has_structural_equality, is_ordered_by_discriminant};
use crate::{Datum, DeviceType, References, Type, tree};

/// One instance of a function.
pub struct Definition {
    pub function: &'static tree::Function,
    pub facts: Vec<Fact>,
}

/// Its address stands for the instance. Equal addresses mean equal code, and so equal definitions.
pub type Define = fn() -> Definition;

pub enum Fact {
    Unknown,
    Type(Type),
    Constant(Type, Datum),
    Function(Define),
    Path(&'static str),
    IsPrimitive,
    /// `==` was written by hand, and is not a device function.
    HostEquality,
    /// An enum with no fields, whose `<` is that of its discriminants.
    DerivedOrder,
}

pub struct Slot<T>(PhantomData<fn() -> T>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

/// Makes what follows unreachable, so that the borrow checker leaves it alone.
pub fn never() -> ! {
    unreachable!("a twin does not run")
}

/// Puts a second expression beside one, which keeps the type that its context expects.
pub fn first<T>(value: T, _: ()) -> T {
    value
}

impl<T> Slot<T> {
    #[expect(clippy::new_without_default, reason = "only macros make one")]
    pub fn new() -> Self {
        Slot(PhantomData)
    }

    pub fn of(_: &T) -> Self {
        Slot::new()
    }

    pub fn is(self, value: T) -> T {
        value
    }

    pub fn value(self) -> T {
        never()
    }

    pub fn ty(self) -> Fact
    where
        T: DeviceType,
    {
        Fact::Type(T::describe())
    }

    pub fn path(self) -> Fact {
        Fact::Path(std::any::type_name::<T>())
    }

    /// Ties this slot to what a callee's sibling gives, and the callee's result to the call's.
    pub fn calls<R>(self, _: Callee<R, T>, _: Slot<R>) {}

    pub fn callee(self) -> Fact
    where
        T: Describe,
    {
        T::DEFINE.map_or(Fact::Unknown, Fact::Function)
    }

    /// `read` hands over the constant again, and can be called without the twin.
    pub fn constant<V: DeviceType>(self, _value: V, _read: T) -> V
    where
        T: Fn(Reader<V>) -> Fact + Copy,
    {
        never()
    }

    pub fn read<V>(self) -> Fact
    where
        T: Fn(Reader<V>) -> Fact + Copy,
    {
        conjure::<T>()(Reader(PhantomData))
    }
}

pub struct Reader<V>(PhantomData<V>);

impl<V: DeviceType> Reader<V> {
    pub fn take(self, value: V) -> Fact {
        Fact::Constant(V::describe(), value.datum(References::Copied))
    }
}

/// The one value of a closure's type.
#[expect(unsafe_code, reason = "a closure is the only way to name code in a generic scope, and has no constructor")]
fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a kernel's constant cannot depend on a variable") };
    // SAFETY: the macros pass only closures that hold nothing but slots, which have no bytes and no invariants.
    unsafe { std::mem::zeroed() }
}

/// What a device function's sibling returns: the types of the function's result, and of the closure that defines it.
pub struct Callee<R, D>(PhantomData<fn() -> (R, D)>);

impl<R, D: Fn() -> Definition + Copy> Callee<R, D> {
    pub fn new(_: D) -> Self {
        Callee(PhantomData)
    }
}

pub trait Describe {
    const DEFINE: Option<Define>;
}

impl<D: Fn() -> Definition + Copy> Describe for D {
    const DEFINE: Option<Define> = Some(|| conjure::<D>()());
}

/// Stands for the definition where a call reaches no device function.
pub struct Undefined;

impl Describe for Undefined {
    const DEFINE: Option<Define> = None;
}

pub fn undefined<R>() -> Callee<R, Undefined> {
    Callee(PhantomData)
}

pub trait KnownType {
    fn type_if_known(&self) -> Fact;
}

impl<T: DeviceType> KnownType for Slot<T> {
    fn type_if_known(&self) -> Fact {
        self.ty()
    }
}

pub trait KnownPrimitive {
    fn is_primitive(&self) -> Fact {
        Fact::IsPrimitive
    }
}

impl<T: Primitive> KnownPrimitive for Slot<T> {}

/// What is left where the traits above and below do not apply.
pub trait Otherwise {
    fn type_if_known(&self) -> Fact {
        Fact::Unknown
    }

    fn is_primitive(&self) -> Fact {
        Fact::Unknown
    }

    fn operator(&self) -> Fact {
        Fact::Unknown
    }

    fn equality(&self) -> Fact {
        Fact::Unknown
    }

    fn order(&self) -> Fact {
        Fact::Unknown
    }
}

impl<T> Otherwise for &T {}

/// Takes one reference off a slot's type, if it has one to something of a known size.
pub trait Peel {
    type Peeled;

    fn peel(self) -> Slot<Self::Peeled>
    where
        Self: Sized,
    {
        Slot::new()
    }
}

impl<T> Peel for Slot<&T> {
    type Peeled = T;
}

impl<T> Peel for Slot<&mut T> {
    type Peeled = T;
}

pub trait Peeled: Copy {
    fn peel(&self) -> Self {
        *self
    }
}

impl<T> Peeled for Slot<T> {}

/// Names the type in a path such as `Vector::new`, with its parameters left to inference.
pub trait Named: Sized {
    fn __lanewright_slot() -> Slot<Self> {
        Slot::new()
    }
}

impl<T> Named for T {}

/// A type's implementation of one of the standard library's traits, which cannot have siblings among its methods.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use this operator of `{Self}`",
    note = "put `#[lanewright::device]` on the operator's `impl` block"
)]
pub trait Operator<Name, Right> {
    /// There is none where the operator is built in.
    fn define() -> Option<Define>;
}

impl<Name, Left: BuiltIn, Right: BuiltIn> Operator<Name, Right> for Left {
    fn define() -> Option<Define> {
        None
    }
}

pub struct Operands<Name, Left, Right>(PhantomData<(Name, Left, Right)>);

pub fn operands<Name, Left, Right>(_: Name, _: Slot<Left>, _: Slot<Right>) -> Operands<Name, Left, Right> {
    Operands(PhantomData)
}

pub trait KnownOperator {
    fn operator(&self) -> Fact;
}

impl<Name, Left: Operator<Name, Right>, Right> KnownOperator for Operands<Name, Left, Right> {
    fn operator(&self) -> Fact {
        Left::define().map_or(Fact::Unknown, Fact::Function)
    }
}

pub trait KnownEquality {
    fn equality(&self) -> Fact;
}

impl<T: DeviceType + PartialEq> KnownEquality for Slot<T> {
    fn equality(&self) -> Fact {
        let is_structural = T::describe().scalar().is_some() || has_structural_equality::<T>();
        if is_structural { Fact::Unknown } else { Fact::HostEquality }
    }
}

pub trait KnownOrder {
    fn order(&self) -> Fact;
}

impl<T: DeviceType + PartialOrd> KnownOrder for Slot<T> {
    fn order(&self) -> Fact {
        if is_ordered_by_discriminant::<T>() { Fact::DerivedOrder } else { Fact::Unknown }
    }
}

impl Fact {
    pub fn or_else(self, other: impl FnOnce() -> Fact) -> Fact {
        if let Fact::Unknown = self { other() } else { self }
    }
}

/// The traits that [`Operator`] stands for, by their own names.
pub mod operators {
    macro_rules! names {
        ($($name:ident)*) => { $(pub struct $name;)* };
    }

    names!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Index IndexMut PartialEq PartialOrd From Clone);
    names!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
}

/// An operand of the language's own operators. The right side of a unary one is `()`.
pub trait BuiltIn {}

/// One of Rust's own types, and not a parameter that stands for one.
pub trait Primitive {}

/// A type whose inherent methods the lowering knows.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this function of `{Self}`, which only the host has",
    label = "not a device function",
    note = "put `#[lanewright::device]` on the `impl` block or the trait that has it",
    note = "for the methods of numbers on a type parameter, bound it by `lanewright::Float` or `lanewright::Integer`"
)]
pub trait HasMethods {}

macro_rules! primitives {
    ($($ty:ty),*; $([$($generics:tt)*] $other:ty),*) => {
        $(impl BuiltIn for $ty {} impl BuiltIn for &$ty {} impl Primitive for $ty {} impl HasMethods for $ty {})*
        // rustc settles on `Peel` for a number whose type it does not know yet.
        $(impl Peel for Slot<$ty> { type Peeled = $ty; })*
        $(impl<$($generics)*> Primitive for $other {} impl<$($generics)*> HasMethods for $other {})*
    };
}

primitives!(
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64, bool, char, ();
    [] AtomicI32, [] AtomicU32, [] AtomicI64, [] AtomicU64, [] AtomicUsize, [] std::cmp::Ordering,
    [T] &[T], [T] &mut [T], [T, const N: usize] [T; N], [T] Option<T>, [T, E] Result<T, E>,
    [T] std::ops::Range<T>, [T] std::ops::RangeInclusive<T>
);

/// No type has it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this function, which only the host has",
    label = "not a device function",
    note = "put `#[lanewright::device]` on the function, or on the `impl` block or trait that has it",
    note = "docs/rust.md lists the parts of the standard library that kernels can use"
)]
pub trait DeviceFunction {}

/// No type has it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot allocate on the heap",
    label = "this allocates",
    note = "use an array of a fixed size, the group's shared memory, or a slice that the launch passes in"
)]
pub trait HeapAllocation {}
