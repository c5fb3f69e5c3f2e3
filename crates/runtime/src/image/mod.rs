//! Images: texels in a buffer, and what a kernel is told about them.
//!
//! The kernel's side is `library/image/` of the built-in functions. Its `image.h` mirrors [`Descriptor`] and the word
//! in [`Image::handle`]. Program binaries hold code that relies on both, so neither may change, except by additions.

mod format;

use bytemuck::{Pod, Zeroable};
use lanewright_ir::{IMAGE_FORMAT_SHIFT, ImageKind, LaunchFacts};

pub use format::{ChannelOrder, ChannelType, ImageFormat};

use crate::{Buffer, ErrorKind, Pitches, Result, Strided};

/// Clones share the texels.
#[derive(Clone)]
pub struct Image {
    pub kind: ImageKind,
    pub format: ImageFormat,
    /// In texels. An array's layers lie along the first axis that each of them does not use.
    pub extent: [usize; 3],
    pub pitches: Pitches,
    pub texels: Buffer,
    pub(crate) descriptor: Buffer,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Descriptor {
    texels: u64,
    row_pitch: u64,
    slice_pitch: u64,
    extent: [i32; 4],
}

impl Image {
    /// An image that starts where `texels` does, and must lie within it.
    pub fn new(
        kind: ImageKind,
        format: ImageFormat,
        extent: [usize; 3],
        pitches: Pitches,
        texels: Buffer,
    ) -> Result<Image> {
        let [Ok(x), Ok(y), Ok(z)] = extent.map(i32::try_from) else {
            return Err(ErrorKind::Limit.because(format!("an image of {extent:?} texels is too large")));
        };
        let (row_pitch, slice_pitch) = (pitches.row as u64, pitches.slice as u64);
        let descriptor = Descriptor { texels: texels.address(), row_pitch, slice_pitch, extent: [x, y, z, 1] };
        let descriptor = Buffer::from_bytes(bytemuck::bytes_of(&descriptor))?;
        let image = Image { kind, format, extent, pitches, texels, descriptor };
        image.region([0; 3], extent).map(|_| image)
    }

    /// The bytes of a box of texels. Fails if it is empty, or reaches outside the image.
    pub fn region(&self, origin: [usize; 3], size: [usize; 3]) -> Result<Strided> {
        if (0..3).any(|axis| origin[axis].checked_add(size[axis]).is_none_or(|end| end > self.extent[axis])) {
            let message = format!("{size:?} texels at {origin:?} do not lie in an image of {:?}", self.extent);
            return Err(ErrorKind::OutOfBounds.because(message));
        }
        let in_bytes = |[x, y, z]: [usize; 3]| [x * self.format.texel_size(), y, z];
        Strided::within(&self.texels, in_bytes(origin), in_bytes(size), self.pitches)
    }

    /// The descriptor's address, below a word that code is specialized on. From its lowest bit, that has 5 bits for
    /// the order, 5 for the type, 3 for the logarithm of a texel's size, and 1 that says that offsets need 64 bits.
    pub(crate) fn handle(&self) -> u64 {
        let ImageFormat { order, channel_type } = self.format;
        let size_log2 = u64::from(self.format.texel_size().ilog2());
        let is_large = u64::from(self.texels.size() as u64 > LaunchFacts::SMALL);
        let word = order as u64 | (channel_type as u64) << 5 | size_log2 << 10 | is_large << 13;
        word << IMAGE_FORMAT_SHIFT | self.descriptor.address()
    }
}
