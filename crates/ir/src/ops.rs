//! The table of operations: each one's name, type rule, effects and algebra, and what it means.

use crate::{
    Access, AddressSpace, AtomicKind, Estimate, FloatCondition, FunctionId, Global, IntCondition, Ordering, Query,
    Rounding, Shuffle, Slot, SubGroupQuery,
};

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct OpInfo {
    pub name: &'static str,
    pub rule: TypeRule,
    pub effects: Effects,
    /// The first two operands may be exchanged.
    pub commutative: bool,
    pub associative: bool,
}

bitflags::bitflags! {
    /// What an operation does besides giving its result. One with no effect may run anywhere, or not at all.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// Reads memory, so its address must be valid.
        const READS = 1;
        const WRITES = 1 << 1;
        /// Other work-items' writes may become visible here, and this one's to them.
        const SYNCHRONIZES = 1 << 2;
        /// The set of work-items that run it together is part of its meaning.
        const CONVERGENT = 1 << 3;
        /// It may fail the launch, so what follows it is not certain to run.
        const MAY_FAIL = 1 << 4;
    }
}

/// How an operation's operand types and result type relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeRule {
    /// Not an instruction: no block lists it.
    Leaf,
    /// This many integers of the result's type.
    Integer(u8),
    /// Two integers or truth values of the result's type.
    Bitwise,
    /// This many floats of the result's type.
    Float(u8),
    /// Two operands of one type give a truth value.
    Compare,
    /// One operand, of another type than the result.
    Convert,
    /// The operation's description gives the rule.
    Special,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $(($($immediate:ty),*))? = $name:literal, $rule:expr,
       [$($effect:ident),*] $(, $algebra:ident)*;)*) => {
        /// How a value is computed. Operands are written `a, b, c` in order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$doc])* $op $(($($immediate),*))?,)* }

        impl Op {
            #[inline]
            pub fn info(self) -> &'static OpInfo {
                use TypeRule::*;
                match self {
                    $(Op::$op { .. } => &const {
                        OpInfo {
                            $($algebra: true,)*
                            ..OpInfo::plain($name, $rule, Effects::empty()$(.union(Effects::$effect))*)
                        }
                    },)*
                }
            }

            /// The operation of this name, if it has no immediate.
            pub fn without_immediates(name: &str) -> Option<Op> {
                match name {
                    $($name => operations!(@plain $op $($($immediate)*)?),)*
                    _ => None,
                }
            }
        }
    };
    (@plain $op:ident) => { Some(Op::$op) };
    (@plain $op:ident $($immediate:ty)+) => { None };
}

impl OpInfo {
    const fn plain(name: &'static str, rule: TypeRule, effects: Effects) -> OpInfo {
        OpInfo { name, rule, effects, commutative: false, associative: false }
    }
}

operations! {
    /// A scalar with these bits.
    Const(u64) = "const", Leaf, [];
    /// A value that nothing may depend on. The interpreter takes zero.
    Undef = "undef", Leaf, [];
    /// A parameter of a block.
    Param = "param", Leaf, [];

    Add = "add", Integer(2), [], commutative, associative;
    Sub = "sub", Integer(2), [];
    Mul = "mul", Integer(2), [], commutative, associative;
    /// The upper half of the double-width product.
    SMulHigh = "smul_high", Integer(2), [], commutative;
    UMulHigh = "umul_high", Integer(2), [], commutative;
    /// Rounds toward zero. `a / 0` has every bit set, and `MIN / -1` is `MIN`.
    SDiv = "sdiv", Integer(2), [];
    /// `a / 0` has every bit set.
    UDiv = "udiv", Integer(2), [];
    /// `a - a / b * b`, so `a % 0` is `a`.
    SRem = "srem", Integer(2), [];
    URem = "urem", Integer(2), [];
    SMin = "smin", Integer(2), [], commutative, associative;
    SMax = "smax", Integer(2), [], commutative, associative;
    UMin = "umin", Integer(2), [], commutative, associative;
    UMax = "umax", Integer(2), [], commutative, associative;
    /// The absolute value of `MIN` is `MIN`.
    Abs = "abs", Integer(1), [];
    And = "and", Bitwise, [], commutative, associative;
    Or = "or", Bitwise, [], commutative, associative;
    Xor = "xor", Bitwise, [], commutative, associative;
    /// Shifts and rotations take their count modulo the width.
    Shl = "shl", Integer(2), [];
    LShr = "lshr", Integer(2), [];
    AShr = "ashr", Integer(2), [];
    RotateLeft = "rotate_left", Integer(2), [];
    /// The width, for zero.
    LeadingZeros = "leading_zeros", Integer(1), [];
    CountOnes = "count_ones", Integer(1), [];
    /// Compares integers or pointers.
    ICmp(IntCondition) = "icmp", Compare, [];

    /// Float arithmetic is IEEE 754's: round to nearest even, with subnormals. Which NaN results is not pinned.
    FAdd = "fadd", Float(2), [], commutative;
    FSub = "fsub", Float(2), [];
    FMul = "fmul", Float(2), [], commutative;
    FDiv = "fdiv", Float(2), [];
    /// `a * b + c`, rounded once.
    Fma = "fma", Float(3), [], commutative;
    Sqrt = "sqrt", Float(1), [];
    /// Flips the sign bit.
    FNeg = "fneg", Float(1), [];
    /// Clears the sign bit.
    FAbs = "fabs", Float(1), [];
    /// `a` if `a < b` or `b` is NaN, otherwise `b`.
    FMin = "fmin", Float(2), [];
    /// `a` if `a > b` or `b` is NaN, otherwise `b`.
    FMax = "fmax", Float(2), [];
    /// Rounds to a whole number.
    Round(Rounding) = "round", Float(1), [];
    /// What a GPU's special function unit gives: only as close to the true value as [`Estimate`] says.
    Estimate(Estimate) = "estimate", Float(1), [];
    FCmp(FloatCondition) = "fcmp", Compare, [];

    /// An integer to a narrower integer.
    Trunc = "trunc", Convert, [];
    /// An integer or a truth value to a wider integer.
    ZExt = "zext", Convert, [];
    SExt = "sext", Convert, [];
    /// A float to a float of another width.
    FConvert = "fconvert", Convert, [];
    /// A float to `i32` or `i64`, toward zero. NaN and numbers out of range give `MIN`.
    FloatToSigned = "float_to_signed", Convert, [];
    /// A float to `i32` or `i64`, toward zero. NaN and numbers out of range give all ones.
    FloatToUnsigned = "float_to_unsigned", Convert, [];
    /// `i32` or `i64` to a float.
    SignedToFloat = "signed_to_float", Convert, [];
    UnsignedToFloat = "unsigned_to_float", Convert, [];
    /// Between integers, floats, images and samplers of one width.
    Bitcast = "bitcast", Convert, [];
    /// A pointer to an integer, which keeps the address's low bits.
    PointerToInt = "pointer_to_int", Convert, [];
    /// An integer, extended with zeros, to a pointer.
    IntToPointer = "int_to_pointer", Convert, [];
    /// A pointer to a pointer to the same byte, in another address space.
    CastSpace = "cast_space", Convert, [];

    /// `b` if the truth value `a` holds, otherwise `c`.
    Select = "select", Special, [];
    /// An aggregate, from one operand for each field.
    Aggregate = "aggregate", Special, [];
    /// A field of the aggregate `a`.
    Extract(u32) = "extract", Special, [];
    /// The aggregate `a` with a field replaced by `b`.
    Insert(u32) = "insert", Special, [];

    /// The private address of one of the function's variables.
    SlotAddress(Slot) = "slot_address", Special, [];
    /// The address of one of the module's variables.
    GlobalAddress(Global) = "global_address", Special, [];
    /// The pointer `a`, moved by the `i64` number of bytes `b`. It may only be used to reach `a`'s allocation.
    Offset = "offset", Special, [];
    /// Whether the generic pointer `a` points into global, local or private memory. A null pointer is global.
    IsInSpace(AddressSpace) = "is_in_space", Special, [];

    /// The address of the element at the `i64` index `b` of the view `a`.
    ViewElement = "view_element", Special, [];
    /// The `c` elements of the view `a` from index `b` on.
    SubView = "sub_view", Special, [];
    /// The bytes of the view `a` as elements of another type. The length rounds down.
    ViewCast = "view_cast", Special, [];
    /// The view `a` in another address space.
    ViewCastSpace = "view_cast_space", Special, [];
    /// The elements of the view `a` that start before its first address that is a multiple of this power of two.
    ViewHead(u32) = "view_head", Special, [];
    /// The elements of the view `a` that are not in its head.
    ViewTail(u32) = "view_tail", Special, [];

    /// An N-dimensional array of zeros in private memory, whose extents are the operands, which are `i64` constants.
    /// It lives until its function returns or this instruction runs again.
    NewArray = "new_array", Special, [WRITES];
    /// The address of an element of the array `a`, with an `i64` index for each dimension. The last changes fastest.
    ArrayElement = "array_element", Special, [];
    /// The extent of the array `a` in one dimension.
    ArrayExtent(u8) = "array_extent", Special, [];

    /// Reads at the pointer `a`.
    Load(Access) = "load", Special, [READS];
    /// Writes `b` at the pointer `a`.
    Store(Access) = "store", Special, [WRITES];
    /// Copies this many bytes from `b` to `a`. The two ranges are the same or apart.
    Copy(Access, u32) = "copy", Special, [READS, WRITES];
    /// Clears this many bytes at `a`.
    Zero(Access, u32) = "zero", Special, [WRITES];
    /// Combines the `i32` or `i64` at `a` with `b`, indivisibly, and gives the old value.
    Atomic(AtomicKind, Ordering) = "atomic", Special, [READS, WRITES, SYNCHRONIZES];
    /// Replaces the `i32` or `i64` at `a` by `c` if it equals `b`, indivisibly, and gives the old value.
    CompareExchange(Ordering) = "compare_exchange", Special, [READS, WRITES, SYNCHRONIZES];
    Fence(Ordering) = "fence", Special, [SYNCHRONIZES];
    /// Waits until every work-item of the group has arrived here or has finished.
    Barrier = "barrier", Special, [SYNCHRONIZES, CONVERGENT];

    /// The format of the image `a`, as an `i32`: the bits of its handle from [`IMAGE_FORMAT_SHIFT`](crate::IMAGE_FORMAT_SHIFT) up.
    ImageFormat = "image_format", Convert, [];
    /// The `f32x4` that the sampler `b` finds in the image `a` at the `f32` coordinates `c` and `d`.
    ImageSample = "image_sample", Special, [READS];
    /// Writes the `f32x4` texel `d` to the image `a` at the `i32` coordinates `b` and `c`.
    ImageWrite = "image_write", Special, [WRITES];

    /// A fact about the work-item's sub-group, as an `i32`.
    SubGroup(SubGroupQuery) = "sub_group", Special, [];
    /// The scalar `a`, which its author promises is the same in all *active* lanes: those of the sub-group that run
    /// this together. Lanes that part at a branch join again as early as they can, in the same trip of each loop.
    /// A checked run fails if the promise is broken.
    AssumeUniform = "assume_uniform", Special, [CONVERGENT, MAY_FAIL];
    /// The scalar `a` of the first active lane.
    FirstActive = "first_active", Special, [CONVERGENT];
    /// The scalar `a` of the lane that the `i32` number `b` picks. If that lane is not active, of the first that is.
    Shuffle(Shuffle) = "shuffle", Special, [CONVERGENT];
    /// An `i64` with a bit for each active lane in which the truth value `a` holds.
    Ballot = "ballot", Special, [CONVERGENT];
    /// Waits for the active lanes, and lets them see each other's writes.
    SubGroupBarrier = "sub_group_barrier", Special, [SYNCHRONIZES, CONVERGENT];
    /// Reads a number or a vector for each lane, from the pointer `a` that they all share. Element `i` of lane `l` is
    /// the one at index `i * size + l`, with the kernel's sub-group size.
    BlockRead = "block_read", Special, [READS, CONVERGENT];

    /// Appends a record to the log at the global pointer `a`: the number of further operands, which are scalars, and
    /// then their bits, as 8 bytes each. A log starts with two `i64`s: how many bytes of records it has been offered,
    /// and how many it has room for after these two. A record that does not fit is dropped.
    Print = "print", Special, [READS, WRITES, SYNCHRONIZES];
    /// Unless `a` holds, does what [`Terminator::Fail`](crate::Terminator::Fail) does, with the text of this variable.
    Assert(Global) = "assert", Special, [SYNCHRONIZES, MAY_FAIL];

    /// The [`TargetKind`](crate::TargetKind), as an `i32`. The interpreter is a CPU.
    TargetKind = "target_kind", Special, [];
    /// How many work-items the target runs in lockstep, as an `i32`. The interpreter gives the sub-group size.
    WarpSize = "warp_size", Special, [];
    /// A fact about the launch in dimension 0, 1 or 2, as an `i64`.
    WorkItem(Query, u8) = "work_item", Special, [];
    /// Calls a function with the operands as its parameters. No function may reach itself.
    Call(FunctionId) = "call", Special, [READS, WRITES, SYNCHRONIZES, CONVERGENT, MAY_FAIL];
}

impl Op {
    /// The table's effects. A volatile access counts as a write, so that nothing drops it or moves it.
    #[inline]
    pub fn effects(self) -> Effects {
        let effects = self.info().effects;
        if self.is_volatile() { effects | Effects::WRITES } else { effects }
    }

    /// Whether the result depends on the operands alone, and computing it does nothing else.
    #[inline]
    pub fn is_pure(self) -> bool {
        self.info().effects.is_empty()
    }

    /// Whether the operation may be dropped when nothing uses its result.
    #[inline]
    pub fn is_removable(self) -> bool {
        (Effects::READS | Effects::CONVERGENT).contains(self.effects())
    }

    #[inline]
    pub fn is_convergent(self) -> bool {
        self.info().effects.contains(Effects::CONVERGENT)
    }

    #[inline]
    pub fn is_volatile(self) -> bool {
        matches!(self, Op::Load(access) | Op::Store(access) | Op::Copy(access, _) | Op::Zero(access, _) if access.volatile)
    }

    pub fn is_plain_load(self) -> bool {
        matches!(self, Op::Load(access) if !access.volatile)
    }

    pub fn is_plain_store(self) -> bool {
        matches!(self, Op::Store(access) if !access.volatile)
    }
}
