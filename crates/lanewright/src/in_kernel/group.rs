#![expect(unsafe_code, reason = "the lowering knows a group by its description")]

use std::marker::PhantomData;

use lanewright_front_rust::{Datum, GROUP, References, Type};

use super::Warp;
use crate::{DeviceType, Element, Extent, device};

/// The most warps that a group can have for its reductions and scans.
const MAX_WARPS: usize = 512;

/// A work-item's hold on its group: the first parameter of a kernel that is launched over [`Groups`](crate::Groups).
///
/// A barrier, a reduction and a scan must be reached by all the work-items of the group or by none.
///
/// ```
/// use lanewright::{Device, Group, Groups, kernel};
///
/// #[kernel]
/// fn reverse_tiles(group: Group, numbers: &mut [u32], totals: &mut [u32]) {
///     let (tile, i) = (group.shared::<[u32; 4]>(), group.local_id());
///     tile[i] = numbers[group.global_id()];
///     group.barrier();
///     numbers[group.global_id()] = tile[3 - i];
///     totals[group.id()] = group.reduce(tile[i], |a, b| a + b);
/// }
///
/// let (mut numbers, mut totals) = ([1, 2, 3, 4, 5, 6, 7, 8], [0; 2]);
/// reverse_tiles::launch(&Device::cpu()?, Groups::new(2, 4), &mut numbers, &mut totals)?;
/// assert_eq!((numbers, totals), ([4, 3, 2, 1, 8, 7, 6, 5], [10, 26]));
/// # Ok::<(), lanewright::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Group<I = usize>(PhantomData<I>);

// SAFETY: it has no bytes.
unsafe impl<I> DeviceType for Group<I> {
    fn describe() -> Type {
        Type::structure(GROUP, std::alloc::Layout::new::<()>(), Vec::new())
    }

    fn datum(&self, _: References) -> Datum {
        Datum::Parts(Vec::new())
    }
}

#[device(library)]
impl<I: Extent> Group<I> {
    /// The work-item's index in the whole launch.
    pub fn global_id(self) -> I {
        intrinsic!(global_id())
    }

    /// How many work-items the launch has.
    pub fn global_size(self) -> I {
        intrinsic!(global_size())
    }

    /// The work-item's index in its group.
    pub fn local_id(self) -> I {
        intrinsic!(local_id())
    }

    /// How many work-items the group has.
    pub fn size(self) -> I {
        intrinsic!(local_size())
    }

    /// The group's index in the launch.
    pub fn id(self) -> I {
        intrinsic!(group_id())
    }

    /// How many groups the launch has.
    pub fn count(self) -> I {
        intrinsic!(group_count())
    }

    /// The work-item's warp.
    pub fn warp(self) -> Warp {
        intrinsic!(reinterpret(self))
    }

    /// Waits for the group's other work-items, and makes what they have written visible.
    pub fn barrier(self) {
        intrinsic!(barrier())
    }

    /// Memory that the group's work-items share. Each call in the kernel's code has its own, which a loop meets again.
    ///
    /// It starts with arbitrary contents. For a size that the launch gives, use a `#[shared]` parameter.
    pub fn shared<'group, T: Element>(self) -> &'group mut T {
        intrinsic!(shared())
    }

    /// Combines the values of all the work-items, in order, and gives each the result. `combine` must be associative.
    pub fn reduce<T: Element + Copy>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let totals = self.warp_totals(self.warp().inclusive_scan(value, &combine));
        let total = totals[1..].iter().fold(totals[0], |so_far, &next| combine(so_far, next));
        self.barrier();
        total
    }

    /// Combines the values of the work-items up to and including this one, in order.
    pub fn inclusive_scan<T: Element + Copy>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let own = self.warp().inclusive_scan(value, &combine);
        let before = self.warp_totals(own)[..self.warp().id()].iter().copied().reduce(&combine);
        self.barrier();
        before.map_or(own, |before| combine(before, own))
    }

    /// Combines `first` with the values of the work-items before this one, in order.
    pub fn exclusive_scan<T: Element + Copy>(self, first: T, value: T, combine: impl Fn(T, T) -> T) -> T {
        let warp = self.warp();
        let own = warp.inclusive_scan(value, &combine);
        let previous = warp.shuffle_up(own, 1);
        let before = self.warp_totals(own)[..warp.id()].iter().fold(first, |so_far, &next| combine(so_far, next));
        self.barrier();
        if warp.lane() == 0 { before } else { combine(before, previous) }
    }

    /// The value of each warp's last lane. They must be read before the next barrier.
    fn warp_totals<'group, T: Element + Copy>(self, value: T) -> &'group [T] {
        let (warp, totals) = (self.warp(), self.shared::<[T; MAX_WARPS]>());
        assert!(warp.count() <= MAX_WARPS, "a group's reduction or scan takes at most 512 warps");
        if warp.lane() == warp.len() - 1 {
            totals[warp.id()] = value;
        }
        self.barrier();
        &totals[..warp.count()]
    }
}
