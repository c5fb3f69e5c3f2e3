use crate::{DeviceType, Group, device, warp_size};

/// Neighbouring work-items of a [`Group`], called *lanes*, that exchange values with no barrier.
///
/// A group falls into warps of [`warp_size`] lanes, with its last axis changing fastest. The last warp may be short.
/// Reductions and scans need all the lanes of the warp. A shuffle from a lane that is missing, or that took another
/// branch, gives some other lane's value.
///
/// ```
/// use lanewright::{Device, Group, Groups, kernel};
///
/// #[kernel(warp_size = 4)]
/// fn neighbours(group: Group, numbers: &mut [u32]) {
///     let (warp, own) = (group.warp(), numbers[group.global_id()]);
///     numbers[group.global_id()] = 100 * warp.reduce(own, u32::max) + warp.shuffle_xor(own, 1);
/// }
///
/// let mut numbers = [1, 2, 3, 4, 8, 7];
/// neighbours::launch(&Device::cpu()?, Groups::new(1, 6), &mut numbers)?;
/// assert_eq!(numbers, [402, 401, 404, 403, 807, 808]);
/// # Ok::<(), lanewright::Error>(())
/// ```
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Warp(Group<[usize; 3]>);

#[device(library)]
#[expect(clippy::len_without_is_empty, reason = "a warp has at least the lane that asks")]
impl Warp {
    /// The work-item's place in the warp.
    pub fn lane(self) -> usize {
        intrinsic!(sub_group_lane())
    }

    /// The warp's place in its group.
    pub fn id(self) -> usize {
        intrinsic!(sub_group_id())
    }

    /// How many warps the group has.
    pub fn count(self) -> usize {
        intrinsic!(sub_group_count())
    }

    /// How many lanes this warp has.
    pub fn len(self) -> usize {
        let [depth, height, width] = self.0.size();
        let total = depth * height * width;
        if total.is_multiple_of(warp_size()) { warp_size() } else { warp_size().min(total - self.id() * warp_size()) }
    }

    /// Waits for the warp's other lanes, and makes what they have written visible.
    pub fn barrier(self) {
        intrinsic!(sub_group_barrier())
    }

    /// The value of the lane with this number.
    pub fn shuffle<T: Copy>(self, value: T, lane: usize) -> T {
        intrinsic!(shuffle_absolute(value, lane))
    }

    /// The value of the lane whose number is this one's, xor `mask`.
    pub fn shuffle_xor<T: Copy>(self, value: T, mask: usize) -> T {
        intrinsic!(shuffle_xor(value, mask))
    }

    /// The value of the lane that is `distance` before this one.
    pub fn shuffle_up<T: Copy>(self, value: T, distance: usize) -> T {
        intrinsic!(shuffle_up(value, distance))
    }

    /// The value of the lane that is `distance` after this one.
    pub fn shuffle_down<T: Copy>(self, value: T, distance: usize) -> T {
        intrinsic!(shuffle_down(value, distance))
    }

    /// The value of the first lane that gets here.
    pub fn broadcast_first<T: Copy>(self, value: T) -> T {
        intrinsic!(first_active(value))
    }

    /// A bit for each lane that gets here and in which the condition holds.
    pub fn ballot(self, condition: bool) -> u64 {
        intrinsic!(ballot(condition))
    }

    /// Whether the condition holds in any lane that gets here.
    pub fn any(self, condition: bool) -> bool {
        self.ballot(condition) != 0
    }

    /// Whether the condition holds in every lane that gets here.
    pub fn all(self, condition: bool) -> bool {
        self.ballot(!condition) == 0
    }

    /// Combines the values of all the lanes, in order, and gives each the result. `combine` must be associative.
    pub fn reduce<T: Copy>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.shuffle(self.inclusive_scan(value, combine), self.len() - 1)
    }

    /// Combines the values of the lanes up to and including this one, in order.
    pub fn inclusive_scan<T: Copy>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        let mut distance = 1;
        #[unroll]
        while distance < warp_size() {
            let earlier = self.shuffle_up(value, distance);
            if self.lane() >= distance {
                value = combine(earlier, value);
            }
            distance *= 2;
        }
        value
    }

    /// Combines `first` with the values of the lanes before this one, in order.
    pub fn exclusive_scan<T: Copy>(self, first: T, value: T, combine: impl Fn(T, T) -> T) -> T {
        let before = self.shuffle_up(self.inclusive_scan(value, &combine), 1);
        if self.lane() == 0 { first } else { combine(first, before) }
    }
}
