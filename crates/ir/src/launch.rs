//! What every device is told about a launch, and what a compiler may assume about one.

use crate::{IMAGE_FORMAT_SHIFT, KernelParam, ParamKind};

/// The work-items of a launch. A dimension that is not used has sizes of 1 and an offset of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    /// None is zero. Where the local size does not divide it, the last group is short.
    pub global: [u64; 3],
    pub local: [u32; 3],
}

impl NdRange {
    pub fn groups(&self) -> [u64; 3] {
        std::array::from_fn(|axis| self.global[axis].div_ceil(self.local[axis].into()))
    }

    pub fn size_of_group(&self, id: [u64; 3]) -> [u32; 3] {
        let left = |axis: usize| self.global[axis] - id[axis] * u64::from(self.local[axis]);
        std::array::from_fn(|axis| left(axis).min(self.local[axis].into()) as u32)
    }

    /// The box of work-items whose groups have this size. It is empty if there are none.
    pub fn extent_of_groups(&self, size: [u32; 3]) -> [u64; 3] {
        std::array::from_fn(|axis| {
            let rest = self.global[axis] % u64::from(self.local[axis]);
            if size[axis] == self.local[axis] { self.global[axis] - rest } else { rest }
        })
    }
}

/// A kernel's argument, in the form that its [`ParamKind`](crate::ParamKind) asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The bits of a number or a handle.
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
    /// The size of a whole group, if the launch has short ones. Then `local` and `global_class` describe one of its
    /// [parts](Self::parts).
    pub enqueued: Option<[u32; 3]>,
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
        LaunchFacts {
            local: range.local,
            enqueued: (range.extent_of_groups(range.local) != range.global).then_some(range.local),
            global_class: range.global.map(Self::class_of),
            zero_offset: range.offset == [0; 3],
            small_range: (0..3).all(|axis| range.global[axis].saturating_add(range.offset[axis]) <= Self::SMALL),
            small_buffers: extents().all(|extent| extent.end - extent.start <= Self::SMALL),
            disjoint_buffers: extents()
                .enumerate()
                .all(|(index, a)| extents().take(index).all(|b| a.end <= b.start || b.end <= a.start)),
            specialized: Default::default(),
        }
    }

    fn class_of(size: u64) -> u32 {
        let wide = u64::from(Self::WIDE);
        (if size <= wide { size } else { wide + (1 << size.trailing_zeros()).min(wide) }) as u32
    }

    /// Machine code suits groups of one size. These are the facts for each size that the launch's groups have, in
    /// the order in which the parts must start.
    pub fn parts(self, range: &NdRange) -> impl Iterator<Item = LaunchFacts> {
        let corners = if self.enqueued.is_some() { 8 } else { 1 };
        (0..corners).filter_map(move |corner| self.part(range, corner))
    }

    /// `corner` has a bit for each axis on which the part's groups are short.
    fn part(self, range: &NdRange, corner: u32) -> Option<LaunchFacts> {
        let short = |axis: usize| (range.global[axis] % u64::from(range.local[axis])) as u32;
        let local = std::array::from_fn(|axis| if corner >> axis & 1 == 0 { range.local[axis] } else { short(axis) });
        let extent = range.extent_of_groups(local);
        let part = LaunchFacts { local, global_class: extent.map(Self::class_of), ..self };
        (!extent.contains(&0)).then_some(part)
    }

    /// Adds the values of a kernel's specialized arguments, as far as `argument` knows them by their index.
    pub fn specializing(mut self, params: &[KernelParam], argument: impl Fn(usize) -> Option<Argument>) -> LaunchFacts {
        let marked = params.iter().enumerate().filter(|(_, param)| param.is_specialized);
        for (known, (index, param)) in self.specialized.iter_mut().zip(marked) {
            let shift = if let ParamKind::Image(..) = param.kind { IMAGE_FORMAT_SHIFT } else { 0 };
            *known = if let Some(Argument::Scalar(bits)) = argument(index) { Some(bits >> shift) } else { None };
        }
        self
    }

    /// Only what these say about the size of groups.
    pub fn generalized(&self) -> LaunchFacts {
        LaunchFacts { enqueued: self.enqueued, ..LaunchFacts::general(self.local) }
    }

    /// The same, for any number of groups.
    pub fn for_any_global_size(self) -> LaunchFacts {
        LaunchFacts { global_class: LaunchFacts::general(self.local).global_class, ..self }
    }

    /// Facts that hold for every launch whose groups all have this size.
    pub fn general(local: [u32; 3]) -> LaunchFacts {
        LaunchFacts {
            local,
            enqueued: None,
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
