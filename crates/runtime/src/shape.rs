//! The sizes that a user asks for: checks them, and chooses a group size when there is none.

use lanewright_ir::{Kernel, NdRange};

use crate::accelerator::GroupSizes;
use crate::{ErrorKind, Limits, Result};

/// Each list has one entry for each dimension.
#[derive(Clone, Copy, Debug)]
pub struct Shape<'a> {
    pub global: &'a [u64],
    pub local: Option<&'a [u64]>,
    pub offset: Option<&'a [u64]>,
}

/// The groups that a device can run of one kernel.
pub(crate) struct Room {
    pub sizes: GroupSizes,
    pub extent: [u64; 3],
    /// How many threads or multiprocessors want groups of their own.
    pub units: usize,
}

impl Room {
    pub const CPU_SIZES: GroupSizes = GroupSizes { most: Limits::CPU.group_size, best: 256 };
}

impl<'a> Shape<'a> {
    pub fn new(global: &'a [u64]) -> Shape<'a> {
        Shape { global, local: None, offset: None }
    }

    pub(crate) fn resolve(&self, kernel: &Kernel, room: &Room) -> Result<NdRange> {
        self.check_dimensions()?;
        let global = padded(self.global, 1);
        let offset = padded(self.offset.unwrap_or_default(), 0);
        let total =
            global.into_iter().try_fold(1, u64::checked_mul).filter(|total| (1..=i64::MAX as u64).contains(total));
        let Some(total) = total else {
            let message = format!("the global size {} must make from 1 to 2^63 - 1 work-items", list(self.global));
            return Err(ErrorKind::GlobalSize.because(message));
        };
        if (0..3).any(|axis| offset[axis].checked_add(global[axis]).is_none()) {
            return Err(ErrorKind::GlobalOffset.because("the global offset plus the global size overflows 64 bits"));
        }
        let required = kernel.required_group_size.map(|sizes| sizes.map(u64::from));
        let local = self.local.map(|local| padded(local, 1)).or(required).unwrap_or_else(|| {
            // Small launches get smaller groups, so that every unit has a few.
            choose_group(global, room.extent, (total / (4 * room.units as u64)).max(64).min(room.sizes.best))
        });
        self.check_group(global, local, required, kernel.allows_short_groups, room)?;
        Ok(NdRange { dimensions: self.global.len() as u32, offset, global, local: local.map(|size| size as u32) })
    }

    fn check_dimensions(&self) -> Result<()> {
        let dimensions = self.global.len();
        if !(1..=3).contains(&dimensions) {
            return Err(ErrorKind::Dimensions.because(format!("a launch has 1, 2 or 3 dimensions, not {dimensions}")));
        }
        for (name, sizes) in [("group size", self.local), ("offset", self.offset)] {
            if let Some(sizes) = sizes.filter(|sizes| sizes.len() != dimensions) {
                let (sizes, global) = (list(sizes), list(self.global));
                let message = format!("the {name} {sizes} and the global size {global} differ in their dimensions");
                return Err(ErrorKind::Dimensions.because(message));
            }
        }
        Ok(())
    }

    fn check_group(
        &self,
        global: [u64; 3],
        local: [u64; 3],
        required: Option<[u64; 3]>,
        may_be_short: bool,
        room: &Room,
    ) -> Result<()> {
        let fault = if let Some(required) = required.filter(|&required| required != local) {
            format!("is not {}, which the kernel requires", list(&required))
        } else if !(1..=room.sizes.most).contains(&local.into_iter().fold(1, u64::saturating_mul)) {
            format!("must make from 1 to {} work-items", room.sizes.most)
        } else if (0..3).any(|axis| local[axis] > room.extent[axis]) {
            format!("passes the device's limit of {}", list(&room.extent))
        } else if !may_be_short && (0..3).any(|axis| !global[axis].is_multiple_of(local[axis])) {
            format!("does not divide the global size {}", list(self.global))
        } else {
            return Ok(());
        };
        Err(ErrorKind::GroupSize.because(format!("the group size {} {fault}", list(self.local.unwrap_or(&local)))))
    }
}

/// A group of at most `budget` work-items that divides the launch. It is as wide as it can be in `x`, where
/// neighbours usually touch neighbouring memory, and a whole number of vectors if possible.
fn choose_group(global: [u64; 3], extent: [u64; 3], mut budget: u64) -> [u64; 3] {
    std::array::from_fn(|axis| {
        let (size, most) = (global[axis], budget.min(global[axis]).min(extent[axis]));
        let steps: &[u64] = if axis == 0 { &[64, 16, 1] } else { &[1] };
        let mut candidates = steps.iter().flat_map(|&step| (1..=most / step).rev().map(move |count| count * step));
        let chosen = candidates.find(|&candidate| size.is_multiple_of(candidate)).unwrap_or(1);
        budget /= chosen;
        chosen
    })
}

fn padded(sizes: &[u64], unused: u64) -> [u64; 3] {
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(unused))
}

fn list(sizes: &[u64]) -> String {
    sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOM: &Room = &Room { sizes: Room::CPU_SIZES, extent: Limits::CPU.group_extent, units: 2 };

    #[test]
    fn a_chosen_group_is_wide_and_made_of_whole_vectors() {
        for (global, expected) in [
            (&[1 << 20][..], [256, 1, 1]),
            (&[192 * 1001], [192, 1, 1]),
            (&[16 * 1009], [16, 1, 1]),
            (&[1_000_003], [1, 1, 1]),
            (&[5000], [250, 1, 1]),
            (&[512], [64, 1, 1]),
            (&[7], [7, 1, 1]),
            (&[8, 4096], [8, 32, 1]),
            (&[4, 4, 4096], [4, 4, 16]),
        ] {
            assert_eq!(Shape::new(global).resolve(&Kernel::default(), ROOM).unwrap().local, expected, "{global:?}");
        }
    }

    #[test]
    fn a_required_group_size_is_the_default_and_the_only_choice() {
        let shape = Shape::new(&[64, 64]);
        let kernel = Kernel { required_group_size: Some([8, 2, 1]), ..Kernel::default() };
        assert_eq!(shape.resolve(&kernel, ROOM).unwrap().local, [8, 2, 1]);
        let error = Shape { local: Some(&[4, 4]), ..shape }.resolve(&kernel, ROOM).unwrap_err();
        assert_eq!(error.message, "the group size 4,4 is not 8,2,1, which the kernel requires");
    }

    #[test]
    fn impossible_shapes_are_refused() {
        let line = Shape::new(&[1 << 14]);
        for (shape, kind) in [
            (Shape::new(&[]), ErrorKind::Dimensions),
            (Shape::new(&[1, 1, 1, 1]), ErrorKind::Dimensions),
            (Shape::new(&[4, 0]), ErrorKind::GlobalSize),
            (Shape::new(&[1 << 32, 1 << 32]), ErrorKind::GlobalSize),
            (Shape { offset: Some(&[u64::MAX]), ..line }, ErrorKind::GlobalOffset),
            (Shape { local: Some(&[4, 1]), ..line }, ErrorKind::Dimensions),
            (Shape { local: Some(&[0]), ..line }, ErrorKind::GroupSize),
            (Shape { local: Some(&[3]), ..line }, ErrorKind::GroupSize),
            (Shape { local: Some(&[1 << 13]), ..line }, ErrorKind::GroupSize),
        ] {
            assert_eq!(shape.resolve(&Kernel::default(), ROOM).unwrap_err().kind, kind, "{shape:?}");
        }
    }
}
