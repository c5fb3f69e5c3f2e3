//! What every device is told about a launch, and what a compiler may assume about one.

use crate::KernelParam;

/// The work-items of a launch. A dimension that is not used has sizes of 1 and an offset of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    /// Each is a multiple of the local size, and not zero.
    pub global: [u64; 3],
    pub local: [u32; 3],
}

impl NdRange {
    pub fn groups(&self) -> [u64; 3] {
        std::array::from_fn(|axis| self.global[axis] / u64::from(self.local[axis]))
    }
}

/// A kernel's argument, in the form that its [`ParamKind`](crate::ParamKind) asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A number's bits.
    Scalar(u64),
    /// A buffer, or the bytes of a vector or structure. A null pointer has address and size 0.
    Memory { address: u64, size: u64 },
    /// This many bytes of local memory.
    Local(u64),
}

impl Argument {
    /// The number in these little-endian bytes.
    pub fn scalar(bytes: &[u8]) -> Argument {
        Argument::Scalar(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }
}

/// What code may be specialized on. Launches with equal facts can share their code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaunchFacts {
    pub local: [u32; 3],
    /// The global size where it is at most [`Self::WIDE`]; otherwise `WIDE` plus its largest power-of-two factor
    /// up to `WIDE`. So this has the size's small factors of two, and is as large as any layout of lanes cares about.
    pub global_class: [u32; 3],
    pub zero_offset: bool,
    /// Every global size plus its offset is at most [`Self::SMALL`].
    pub small_range: bool,
    /// Every argument covers at most [`Self::SMALL`] bytes.
    pub small_buffers: bool,
    /// No two arguments' bytes overlap.
    pub disjoint_buffers: bool,
    /// The bits of the first arguments that are marked as specialized, in order.
    pub specialized: [Option<u64>; Self::MAX_SPECIALIZED],
}

impl LaunchFacts {
    /// Below 2 GiB by a margin, so that adding a small constant to an id or an offset stays within an `i32`.
    pub const SMALL: u64 = (1 << 31) - (1 << 24);
    pub const WIDE: u32 = 64;
    pub const MAX_SPECIALIZED: usize = 8;

    pub fn of(range: &NdRange, arguments: &[Argument]) -> LaunchFacts {
        let extents = || {
            arguments.iter().filter_map(|argument| match *argument {
                Argument::Memory { address, size } => Some(address..address.saturating_add(size)),
                Argument::Scalar(_) | Argument::Local(_) => None,
            })
        };
        let wide = u64::from(Self::WIDE);
        LaunchFacts {
            local: range.local,
            global_class: range
                .global
                .map(|size| if size <= wide { size } else { wide + (1 << size.trailing_zeros()).min(wide) } as u32),
            zero_offset: range.offset == [0; 3],
            small_range: (0..3).all(|axis| range.global[axis].saturating_add(range.offset[axis]) <= Self::SMALL),
            small_buffers: extents().all(|extent| extent.end - extent.start <= Self::SMALL),
            disjoint_buffers: extents()
                .enumerate()
                .all(|(index, a)| extents().take(index).all(|b| a.end <= b.start || b.end <= a.start)),
            specialized: Default::default(),
        }
    }

    /// Adds the values of a kernel's specialized arguments, as far as `argument` knows them by their index.
    pub fn specializing(mut self, params: &[KernelParam], argument: impl Fn(usize) -> Option<Argument>) -> LaunchFacts {
        let marked = params.iter().enumerate().filter(|(_, param)| param.is_specialized);
        for (known, (index, _)) in self.specialized.iter_mut().zip(marked) {
            *known = if let Some(Argument::Scalar(bits)) = argument(index) { Some(bits) } else { None };
        }
        self
    }

    /// Facts that hold for every launch with this group size.
    pub fn general(local: [u32; 3]) -> LaunchFacts {
        LaunchFacts {
            local,
            global_class: [Self::WIDE + 1; 3],
            zero_offset: false,
            small_range: false,
            small_buffers: false,
            disjoint_buffers: false,
            specialized: Default::default(),
        }
    }
}

/// Why a launch that started did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} at {location}")]
pub struct KernelFailure {
    pub message: String,
    pub location: String,
}
