use lanewright_runtime::Shape;

/// The work-items of a launch, in 1, 2 or 3 dimensions.
///
/// ```
/// let tiles = lanewright::Grid::new([1024, 512]).group([16, 16]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid<const DIMENSIONS: usize> {
    global: [u64; DIMENSIONS],
    local: Option<[u64; DIMENSIONS]>,
    offset: [u64; DIMENSIONS],
}

impl<const DIMENSIONS: usize> Grid<DIMENSIONS> {
    /// This many work-items, in groups of the size that the kernel requires or else the device chooses.
    pub fn new(size: [usize; DIMENSIONS]) -> Self {
        Grid { global: widen(size), local: None, offset: [0; DIMENSIONS] }
    }

    /// Sets the size of a group. It must divide the grid's, unless the program was built as OpenCL C 2.0 or later.
    #[must_use]
    pub fn group(self, size: [usize; DIMENSIONS]) -> Self {
        Grid { local: Some(widen(size)), ..self }
    }

    /// Sets the global id of the first work-item.
    #[must_use]
    pub fn offset(self, first: [usize; DIMENSIONS]) -> Self {
        Grid { offset: widen(first), ..self }
    }

    pub(crate) fn shape(&self) -> Shape<'_> {
        Shape { global: &self.global, local: self.local.as_ref().map(|local| &local[..]), offset: Some(&self.offset) }
    }
}

fn widen<const N: usize>(sizes: [usize; N]) -> [u64; N] {
    sizes.map(|size| size as u64)
}
