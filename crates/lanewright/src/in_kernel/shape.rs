//! The extent and the strides of a view.

#![expect(clippy::needless_range_loop, reason = "an axis indexes several arrays alike")]
#![expect(unsafe_code, reason = "a stride describes itself")]

use lanewright_front_rust::{Datum, References, Type};

use crate::{DeviceType, Error, device};

#[derive(Clone, Copy, Debug, DeviceType)]
pub(super) struct Shape<const D: usize> {
    pub extent: [usize; D],
    pub strides: [Stride; D],
}

/// A kernel is compiled anew for a stride of 1, since neighbours then share a load.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stride(pub usize);

// SAFETY: the description and the datum are those of a structure with one `usize`.
unsafe impl DeviceType for Stride {
    fn describe() -> Type {
        Type::structure("Stride", std::alloc::Layout::new::<usize>(), vec![("0", 0, Type::USIZE)])
    }

    fn datum(&self, _: References) -> Datum {
        Datum::Parts(vec![Datum::Stride(self.0 as u64)])
    }
}

#[device(library)]
impl<const D: usize> Shape<D> {
    /// With no gaps, and the last axis changing fastest.
    pub fn dense(extent: [usize; D]) -> Self {
        let (mut strides, mut step) = ([Stride(0); D], 1usize);
        #[unroll]
        for back in 0..D {
            strides[D - 1 - back] = Stride(step);
            step = step.saturating_mul(extent[D - 1 - back]);
        }
        Shape { extent, strides }
    }

    pub fn len(self) -> usize {
        let mut count = 1usize;
        #[unroll]
        for axis in 0..D {
            count = count.saturating_mul(self.extent[axis]);
        }
        count
    }

    pub fn contains(self, index: [usize; D]) -> bool {
        let mut is_inside = true;
        #[unroll]
        for axis in 0..D {
            is_inside &= index[axis] < self.extent[axis];
        }
        is_inside
    }

    pub fn offset(self, index: [usize; D]) -> usize {
        let mut offset = 0usize;
        #[unroll]
        for axis in 0..D {
            offset = offset.wrapping_add(index[axis].wrapping_mul(self.strides[axis].0));
        }
        offset
    }

    pub fn check(self, index: [usize; D]) {
        if intrinsic!(checks_bounds() => true) {
            #[unroll]
            for axis in 0..D {
                assert!(index[axis] < self.extent[axis], "index out of bounds of a view");
            }
        }
    }

    pub fn part(self, origin: [usize; D], extent: [usize; D]) -> Self {
        #[unroll]
        for axis in 0..D {
            let whole = self.extent[axis];
            assert!(origin[axis] <= whole && extent[axis] <= whole - origin[axis], "a sub-view is out of bounds");
        }
        Shape { extent, ..self }
    }

    pub fn stepped(mut self, steps: [usize; D]) -> Self {
        #[unroll]
        for axis in 0..D {
            self.extent[axis] = self.extent[axis].div_ceil(steps[axis]);
            self.strides[axis].0 = self.strides[axis].0.wrapping_mul(steps[axis]);
        }
        self
    }

    pub fn transposed(self) -> Self {
        let mut reversed = self;
        #[unroll]
        for axis in 0..D {
            (reversed.extent[axis], reversed.strides[axis]) = (self.extent[D - 1 - axis], self.strides[D - 1 - axis]);
        }
        reversed
    }

    /// For elements of `to` bytes in place of `from`.
    pub fn cast(mut self, from: usize, to: usize) -> Self {
        assert!(self.strides[D - 1].0 == 1, "only a view whose last axis has no gaps can be cast");
        self.extent[D - 1] = self.extent[D - 1].wrapping_mul(from) / to;
        #[unroll]
        for axis in 0..D - 1 {
            let bytes = self.strides[axis].0.wrapping_mul(from);
            assert!(bytes.is_multiple_of(to), "a stride of the view is not a whole number of its new elements");
            self.strides[axis] = Stride(bytes / to);
        }
        self
    }

    /// Without its first axis.
    pub fn inner<const E: usize>(self) -> Shape<E> {
        let mut inner = Shape { extent: [0; E], strides: [Stride(0); E] };
        #[unroll]
        for axis in 0..E {
            (inner.extent[axis], inner.strides[axis]) = (self.extent[axis + 1], self.strides[axis + 1]);
        }
        inner
    }
}

impl<const D: usize> Shape<D> {
    pub fn exactly(extent: [usize; D], length: usize) -> Result<Self, Error> {
        let mismatch = || Error::launch(format!("a view of extent {extent:?} cannot be made of {length} elements"));
        Some(Shape::dense(extent)).filter(|shape| shape.len() == length && length < usize::MAX).ok_or_else(mismatch)
    }

    pub fn within(extent: [usize; D], strides: [usize; D], length: usize) -> Result<Self, Error> {
        let reach = |last: usize, (size, stride): (&usize, usize)| last.checked_add((size - 1).checked_mul(stride)?);
        if !extent.contains(&0) && extent.iter().zip(strides).try_fold(0, reach).is_none_or(|last| last >= length) {
            let message = format!("a view of extent {extent:?} and strides {strides:?} reaches past {length} elements");
            return Err(Error::launch(message));
        }
        Ok(Shape { extent, strides: strides.map(Stride) })
    }
}
