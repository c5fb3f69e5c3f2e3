//! Views of `ndarray`'s arrays, and the reverse. Nothing is copied.

use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension, IntoDimension, ShapeBuilder};

use crate::{Element, Error, View, ViewMut};

/// The extent and the strides of an array.
fn shape<const D: usize>(extent: &[usize], strides: &[isize]) -> Result<([usize; D], [usize; D]), Error> {
    if extent.iter().zip(strides).any(|(&size, &stride)| size > 1 && stride < 0) {
        return Err(Error::launch("a view cannot run backward; call `as_standard_layout` on the array first"));
    }
    Ok((std::array::from_fn(|axis| extent[axis]), std::array::from_fn(|axis| strides[axis].max(0) as usize)))
}

fn has_gaps() -> Error {
    Error::launch("the array has gaps between its elements; convert the whole array, and then take a `sub_view`")
}

/// The array may be in any order of axes, but must have no gaps and no negative strides.
///
/// ```
/// use lanewright::{Device, View, ViewMut, algorithms};
/// use ndarray::{Array2, array};
///
/// let (a, mut product) = (array![[1.0, 2.0], [3.0, 4.0]], Array2::<f32>::zeros((2, 2)));
/// let (left, right) = (View::try_from(a.view())?, View::try_from(a.t())?);
/// algorithms::multiply(&Device::cpu()?, left, right, ViewMut::try_from(product.view_mut())?)?;
/// assert_eq!(product, array![[5.0, 11.0], [11.0, 25.0]]);
/// # Ok::<(), lanewright::Error>(())
/// ```
impl<'a, T: Element, const D: usize> TryFrom<ArrayView<'a, T, Dim<[usize; D]>>> for View<'a, T, D>
where
    Dim<[usize; D]>: Dimension,
{
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, Dim<[usize; D]>>) -> Result<Self, Error> {
        let (extent, strides) = shape(array.shape(), array.strides())?;
        View::with_strides(array.to_slice_memory_order().ok_or_else(has_gaps)?, extent, strides)
    }
}

/// As for [`View`].
impl<'a, T: Element, const D: usize> TryFrom<ArrayViewMut<'a, T, Dim<[usize; D]>>> for ViewMut<'a, T, D>
where
    Dim<[usize; D]>: Dimension,
{
    type Error = Error;

    fn try_from(array: ArrayViewMut<'a, T, Dim<[usize; D]>>) -> Result<Self, Error> {
        let (extent, strides) = shape(array.shape(), array.strides())?;
        ViewMut::with_strides(array.into_slice_memory_order().ok_or_else(has_gaps)?, extent, strides)
    }
}

/// A view of a buffer is fetched from its device. This fails only for an extent that `ndarray` cannot count.
impl<'a, T: Element, const D: usize> TryFrom<View<'a, T, D>> for ArrayView<'a, T, Dim<[usize; D]>>
where
    Dim<[usize; D]>: Dimension,
    [usize; D]: IntoDimension<Dim = Dim<[usize; D]>>,
{
    type Error = Error;

    fn try_from(view: View<'a, T, D>) -> Result<Self, Error> {
        let strides = if view.is_empty() { [0; D] } else { view.strides() };
        ArrayView::from_shape(view.extent().strides(strides), view.span().as_slice())
            .map_err(|it| Error::launch(it.to_string()))
    }
}
