//! The interpreter's images and samplers.
//!
//! An image's handle is the address of 16 bytes that start with its width and its height, as two `u32`s. Its texels
//! follow them row by row, each four `f32`s. A sampler's handle is a set of the bits below. Coordinates beyond an edge
//! find the texel at that edge.

use std::array;
use std::sync::atomic::AtomicU8;

use crate::memory::{self, Memory};

/// Coordinates run from 0 to 1, and not to the width or the height.
const NORMALIZED: u64 = 1;
/// The four nearest texels are blended.
const LINEAR: u64 = 2;
/// The size of a texel, and of what precedes the first.
const TEXEL: u64 = 16;

pub(crate) struct Image<'a> {
    memory: &'a Memory<'a>,
    address: u64,
    extents: [u64; 2],
}

impl<'a> Image<'a> {
    pub fn at(memory: &'a Memory<'a>, address: u64) -> Result<Image<'a>, String> {
        let header = memory.bytes(address, TEXEL, "read")?;
        let extents = [&header[..4], &header[4..8]].map(memory::read);
        if extents.contains(&0) {
            return Err("an image has no texels".into());
        }
        Ok(Image { memory, address, extents })
    }

    pub fn sample(&self, sampler: u64, coordinates: [f32; 2]) -> Result<[f32; 4], String> {
        let scale = |axis: usize| if sampler & NORMALIZED == 0 { 1.0 } else { self.extents[axis] as f32 };
        let [x, y] = array::from_fn(|axis| coordinates[axis] * scale(axis));
        if sampler & LINEAR == 0 {
            return self.read(x, y);
        }
        let (x, y) = (x - 0.5, y - 0.5);
        let blend = |a: [f32; 4], b: [f32; 4], at: f32| array::from_fn(|i| a[i] + (b[i] - a[i]) * (at - at.floor()));
        let row = |y| Ok::<_, String>(blend(self.read(x, y)?, self.read(x + 1.0, y)?, x));
        Ok(blend(row(y)?, row(y + 1.0)?, y))
    }

    pub fn write(&self, [x, y]: [u64; 2], texel: &[u64]) -> Result<(), String> {
        if x >= self.extents[0] || y >= self.extents[1] {
            return Err(format!("a write to texel ({}, {}), which is outside its image", x as i32, y as i32));
        }
        self.texel(x, y, "write")?.chunks(4).zip(texel).for_each(|(bytes, &bits)| memory::write(bytes, bits));
        Ok(())
    }

    fn read(&self, x: f32, y: f32) -> Result<[f32; 4], String> {
        let bytes = self.texel((x as u64).min(self.extents[0] - 1), (y as u64).min(self.extents[1] - 1), "read")?;
        Ok(array::from_fn(|channel| f32::from_bits(memory::read(&bytes[channel * 4..][..4]) as u32)))
    }

    fn texel(&self, x: u64, y: u64, verb: &str) -> Result<&'a [AtomicU8], String> {
        self.memory.bytes(self.address.wrapping_add((1 + y * self.extents[0] + x).wrapping_mul(TEXEL)), TEXEL, verb)
    }
}
