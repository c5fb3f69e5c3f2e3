use super::sealed::Sealed;
use crate::launch::Shape;
use crate::{DeviceType, Group};

/// The first parameter of a kernel, which says how it is launched.
///
/// | Parameter | Launched over | Groups |
/// |---|---|---|
/// | `usize`, `[usize; 2]`, `[usize; 3]` | an [`Extent`] of that type | the runtime picks them, and guards the edge |
/// | [`Group`], `Group<[usize; 2]>`, `Group<[usize; 3]>` | [`Groups`] | yours, with barriers and shared memory |
#[diagnostic::on_unimplemented(
    message = "a kernel's first parameter cannot be `{Self}`",
    note = "it is the work-item's index, a `usize`, `[usize; 2]` or `[usize; 3]`, or else its `lanewright::Group`"
)]
pub trait Position: DeviceType + Sealed {
    /// What a launch is given.
    type Range;

    #[doc(hidden)]
    fn shape(range: Self::Range) -> Shape;
}

/// A size or an index in one, two or three dimensions: `usize`, `[usize; 2]` or `[usize; 3]`.
///
/// The last axis changes fastest, as in Rust's own arrays: `[row, column]`, and `[height, width]`.
pub trait Extent: Position<Range = Self> + Copy + std::fmt::Debug {
    #[doc(hidden)]
    fn axes(&mut self) -> &mut [usize];
}

macro_rules! extents {
    ($($ty:ty = $axes:expr;)*) => {$(
        impl Sealed for $ty {}

        impl Extent for $ty {
            fn axes(&mut self) -> &mut [usize] {
                $axes(self)
            }
        }

        impl Position for $ty {
            type Range = Self;

            fn shape(mut extent: Self) -> Shape {
                Shape { extent: extent.axes().to_vec(), group: None }
            }
        }
    )*};
}

extents! {
    usize = std::slice::from_mut;
    [usize; 1] = <[usize]>::as_mut;
    [usize; 2] = <[usize]>::as_mut;
    [usize; 3] = <[usize]>::as_mut;
}

/// The groups of an explicit launch.
///
/// ```
/// use lanewright::Groups;
///
/// assert_eq!(Groups::covering([100, 30], [16, 16]), Groups::new([7, 2], [16, 16]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Groups<I = usize> {
    count: I,
    size: I,
}

impl<I: Extent> Groups<I> {
    /// This many groups, each of `size` work-items.
    pub fn new(count: I, size: I) -> Self {
        Groups { count, size }
    }

    /// As many groups as it takes to have a work-item for each index of the extent. The last may reach beyond it.
    pub fn covering(mut extent: I, mut size: I) -> Self {
        extent.axes().iter_mut().zip(size.axes()).for_each(|(total, size)| *total = total.div_ceil((*size).max(1)));
        Groups { count: extent, size }
    }
}

impl<I> Sealed for Group<I> {}

impl<I: Extent> Position for Group<I> {
    type Range = Groups<I>;

    fn shape(Groups { mut count, mut size }: Groups<I>) -> Shape {
        Shape { extent: count.axes().to_vec(), group: Some(size.axes().to_vec()) }
    }
}
