//! Boxes of bytes within buffers: what rectangular copies and images are made of.

use crate::{Buffer, ErrorKind, Intent, Result};

/// The distances in bytes from one row to the next, and from one slice to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pitches {
    pub row: usize,
    pub slice: usize,
}

impl Pitches {
    /// Replaces each zero by the least that suits slices of this many bytes by this many rows. `None` if a pitch is
    /// less than that.
    pub fn completed(self, width: usize, height: usize) -> Option<Pitches> {
        let at_least =
            |given: usize, least: usize| if given == 0 { Some(least) } else { (given >= least).then_some(given) };
        let row = at_least(self.row, width)?;
        Some(Pitches { row, slice: at_least(self.slice, row.checked_mul(height)?)? })
    }

    /// How far a point lies from the origin. Its first coordinate counts bytes.
    pub fn offset_of(self, [x, y, z]: [usize; 3]) -> Option<usize> {
        x.checked_add(y.checked_mul(self.row)?)?.checked_add(z.checked_mul(self.slice)?)
    }

    /// The bytes from the first of a box to its last; `None` if it is empty, or larger than any memory.
    pub fn span_of(self, [width, height, depth]: [usize; 3]) -> Option<usize> {
        let span = self.offset_of([width, height.checked_sub(1)?, depth.checked_sub(1)?])?;
        (width > 0 && isize::try_from(span).is_ok()).then_some(span)
    }
}

/// Slices of rows of bytes, at ascending addresses.
#[derive(Clone)]
pub struct Strided {
    /// From the box's first byte to its last.
    bytes: Buffer,
    /// The width counts bytes.
    size: [usize; 3],
    pitches: Pitches,
}

impl Strided {
    /// Fails if the box is empty, or does not lie within the buffer.
    pub fn within(buffer: &Buffer, origin: [usize; 3], size: [usize; 3], pitches: Pitches) -> Result<Strided> {
        let Some((offset, span)) = pitches.offset_of(origin).zip(pitches.span_of(size)) else {
            return Err(ErrorKind::OutOfBounds.because(format!("no buffer holds a box of {size:?} at {origin:?}")));
        };
        Ok(Strided { bytes: buffer.part(offset, span)?, size, pitches })
    }

    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.bytes.as_ptr()
    }

    /// From the box's first byte to its last.
    pub fn span(&self) -> &Buffer {
        &self.bytes
    }

    /// Copies a box of the same size, now.
    pub fn copy_from(&self, source: &Strided) -> Result<()> {
        assert_eq!(self.size, source.size);
        if self.is_dense() && source.is_dense() {
            return self.bytes.copy_from(&source.bytes);
        }
        source.bytes.claim(Intent::Read)?;
        self.bytes.claim(Intent::Change)?;
        self.rows()
            .zip(source.rows())
            .for_each(|(to, from)| self.bytes.copy_part(to, &source.bytes, from, self.size[0]));
        Ok(())
    }

    /// Repeats a pattern along every row, now.
    pub fn fill(&self, pattern: &[u8]) -> Result<()> {
        self.bytes.claim(Intent::Change)?;
        let width = self.size[0];
        self.bytes.part(0, width).expect("a box has a first row").fill(pattern);
        self.rows().skip(1).for_each(|row| self.bytes.copy_part(row, &self.bytes, 0, width));
        Ok(())
    }

    /// Whether a byte lies in both. Boxes whose rows only interleave have none.
    pub fn overlaps(&self, other: &Strided) -> bool {
        if !self.bytes.overlaps(&other.bytes) {
            return false;
        }
        let mut theirs = other.rows().map(|row| other.as_ptr().addr() + row).peekable();
        self.rows().map(|row| self.as_ptr().addr() + row).any(|start| {
            while theirs.next_if(|their_start| their_start + other.size[0] <= start).is_some() {}
            theirs.peek().is_some_and(|&their_start| their_start < start + self.size[0])
        })
    }

    fn is_dense(&self) -> bool {
        self.bytes.size() == self.size.iter().product()
    }

    /// The offset of each row.
    fn rows(&self) -> impl Iterator<Item = usize> {
        let ([_, height, depth], Pitches { row, slice }) = (self.size, self.pitches);
        (0..depth).flat_map(move |z| (0..height).map(move |y| y * row + z * slice))
    }
}
