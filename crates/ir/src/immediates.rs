//! The constant parts of operations: conditions, orderings and flags.

use crate::Op;

/// Declares an enum whose variants each have a name in the text form.
macro_rules! named {
    ($(#[$meta:meta])* $enum:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $enum { $($(#[$doc])* $variant,)* }

        impl $enum {
            pub const ALL: &[$enum] = &[$($enum::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $($enum::$variant => $name,)* }
            }
        }
    };
}

named! {
    IntCondition {
        Eq = "eq",
        Ne = "ne",
        SignedLt = "slt",
        SignedLe = "sle",
        SignedGt = "sgt",
        SignedGe = "sge",
        UnsignedLt = "ult",
        UnsignedLe = "ule",
        UnsignedGt = "ugt",
        UnsignedGe = "uge",
    }
}

impl IntCondition {
    /// The condition that gives the same answer with the operands exchanged.
    pub fn swapped(self) -> Self {
        use IntCondition::*;
        match self {
            Eq | Ne => self,
            SignedLt => SignedGt,
            SignedLe => SignedGe,
            SignedGt => SignedLt,
            SignedGe => SignedLe,
            UnsignedLt => UnsignedGt,
            UnsignedLe => UnsignedGe,
            UnsignedGt => UnsignedLt,
            UnsignedGe => UnsignedLe,
        }
    }

    /// The condition that gives the opposite answer.
    pub fn inverted(self) -> Self {
        use IntCondition::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            SignedLt => SignedGe,
            SignedLe => SignedGt,
            SignedGt => SignedLe,
            SignedGe => SignedLt,
            UnsignedLt => UnsignedGe,
            UnsignedLe => UnsignedGt,
            UnsignedGt => UnsignedLe,
            UnsignedGe => UnsignedLt,
        }
    }

    pub fn is_signed(self) -> bool {
        use IntCondition::*;
        matches!(self, SignedLt | SignedLe | SignedGt | SignedGe)
    }
}

named! {
    /// As in C: when either operand is NaN, only `Ne` and `Unordered` hold.
    FloatCondition {
        Eq = "eq",
        Ne = "ne",
        Lt = "lt",
        Le = "le",
        Gt = "gt",
        Ge = "ge",
        Ordered = "ordered",
        Unordered = "unordered",
    }
}

named! {
    Rounding {
        NearestEven = "nearest",
        Down = "down",
        Up = "up",
        TowardZero = "zero",
    }
}

named! {
    /// A function of an `f32`. The evaluator gives the nearest number.
    Estimate {
        /// Within 2 ULP, but a subnormal result may be zero.
        Exp2 = "exp2",
        /// Within 2^-22: of the result, or between 1/2 and 2 of 1.
        Log2 = "log2",
        /// Within 2^-20, from -2 pi to 2 pi.
        Sin = "sin",
        Cos = "cos",
        /// Within 2 ULP.
        Rsqrt = "rsqrt",
    }
}

named! {
    /// What a work-item can ask about its launch, in one dimension.
    Query {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        /// Of the work-item's own group, which may be short if it is the last.
        LocalSize = "local_size",
        /// Of a group that is not short.
        EnqueuedLocalSize = "enqueued_local_size",
        GroupCount = "group_count",
        GlobalOffset = "global_offset",
        /// The same in every dimension.
        Dimensions = "dimensions",
    }
}

impl Query {
    /// A size is 1 in a dimension that a launch does not have, where all else is 0.
    pub fn is_size(self) -> bool {
        matches!(self, Query::GlobalSize | Query::LocalSize | Query::EnqueuedLocalSize | Query::GroupCount)
    }
}

named! {
    /// What a work-item can ask about its sub-group. A group's work-items, with `x` changing fastest, fall into
    /// consecutive sub-groups of the kernel's size. The last may be short.
    SubGroupQuery {
        /// The kernel's constant.
        Size = "size",
        /// The work-item's place in its sub-group.
        Lane = "lane",
        /// The sub-group's place in its group.
        Id = "id",
        Count = "count",
    }
}

named! {
    /// Which lane a shuffle reads, given a number.
    Shuffle {
        Absolute = "absolute",
        /// Its own lane, xor the number.
        Xor = "xor",
        /// Its own lane, less the number.
        Up = "up",
        /// Its own lane, plus the number.
        Down = "down",
    }
}

named! {
    /// What a kernel is compiled to. A kernel sees these as the numbers from 0 on.
    TargetKind {
        Cpu = "cpu",
        Ptx = "ptx",
        SpirV = "spirv",
        OpenClC = "opencl-c",
    }
}

named! {
    ImageKind {
        D1 = "1d",
        D1Array = "1d_array",
        D1Buffer = "1d_buffer",
        D2 = "2d",
        D2Array = "2d_array",
        D2Depth = "2d_depth",
        D2ArrayDepth = "2d_array_depth",
        D3 = "3d",
    }
}

impl ImageKind {
    /// The width of the vector that holds a texel's coordinates.
    pub fn coordinates(self) -> u8 {
        match self {
            ImageKind::D1 | ImageKind::D1Buffer => 1,
            ImageKind::D1Array | ImageKind::D2 | ImageKind::D2Depth => 2,
            ImageKind::D2Array | ImageKind::D2ArrayDepth | ImageKind::D3 => 4,
        }
    }

    pub fn is_depth(self) -> bool {
        matches!(self, ImageKind::D2Depth | ImageKind::D2ArrayDepth)
    }
}

named! {
    /// What a kernel may do with an image.
    ImageAccess {
        ReadOnly = "read_only",
        WriteOnly = "write_only",
        ReadWrite = "read_write",
    }
}

named! {
    /// How an atomic operation combines the old value with its operand.
    AtomicKind {
        Add = "add",
        Sub = "sub",
        And = "and",
        Or = "or",
        Xor = "xor",
        SignedMin = "smin",
        SignedMax = "smax",
        UnsignedMin = "umin",
        UnsignedMax = "umax",
        Exchange = "exchange",
    }
}

impl AtomicKind {
    /// What it does to the old value and its operand, unless it only replaces the one by the other.
    pub fn operation(self) -> Option<Op> {
        Some(match self {
            AtomicKind::Add => Op::Add,
            AtomicKind::Sub => Op::Sub,
            AtomicKind::And => Op::And,
            AtomicKind::Or => Op::Or,
            AtomicKind::Xor => Op::Xor,
            AtomicKind::SignedMin => Op::SMin,
            AtomicKind::SignedMax => Op::SMax,
            AtomicKind::UnsignedMin => Op::UMin,
            AtomicKind::UnsignedMax => Op::UMax,
            AtomicKind::Exchange => return None,
        })
    }
}

named! {
    MemoryOrder {
        Relaxed = "relaxed",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        SequentiallyConsistent = "seq_cst",
    }
}

named! {
    /// The work-items that an ordering concerns.
    Scope {
        SubGroup = "sub_group",
        WorkGroup = "work_group",
        Device = "device",
        System = "system",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ordering {
    pub order: MemoryOrder,
    pub scope: Scope,
}

/// What is known about a load or a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The address is a multiple of two to this power.
    pub align_log2: u8,
    /// The access is never removed, repeated, merged, or reordered with another volatile one.
    pub volatile: bool,
}

impl Access {
    pub fn aligned(align: u32) -> Access {
        Access { align_log2: align.max(1).trailing_zeros() as u8, volatile: false }
    }

    pub fn align(self) -> u32 {
        1 << self.align_log2
    }
}

bitflags::bitflags! {
    /// Liberties that the source language grants for one operation.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// Wherever the result matters, it did not overflow as a signed number.
        const NO_SIGNED_WRAP = 1;
        /// Wherever the result matters, it did not overflow as an unsigned number.
        const NO_UNSIGNED_WRAP = 1 << 1;
        /// May fuse with a neighbour that has this flag too.
        const CONTRACT = 1 << 2;
        /// No operand or result is NaN or infinite.
        const FINITE = 1 << 3;
        /// The sign of a zero does not matter.
        const NO_SIGNED_ZERO = 1 << 4;
        /// May be reassociated, and a division may become a multiplication by the reciprocal.
        const UNSAFE_MATH = 1 << 5;
    }
}
