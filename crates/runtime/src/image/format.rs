//! How a colour is kept in a texel.

use ChannelOrder::*;
use ChannelType::*;

/// Each is numbered by its distance from OpenCL's `CL_R`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelOrder {
    R = 0,
    A = 1,
    Rg = 2,
    Ra = 3,
    Rgb = 4,
    Rgba = 5,
    Bgra = 6,
    Argb = 7,
    Intensity = 8,
    Luminance = 9,
    Depth = 13,
    SRgba = 17,
    SBgra = 18,
    Abgr = 19,
}

/// Each is numbered by its distance from OpenCL's `CL_SNORM_INT8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    Snorm8,
    Snorm16,
    Unorm8,
    Unorm16,
    Unorm565,
    Unorm555,
    Unorm101010,
    Signed8,
    Signed16,
    Signed32,
    Unsigned8,
    Unsigned16,
    Unsigned32,
    Half,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    pub order: ChannelOrder,
    pub channel_type: ChannelType,
}

const ALPHA: usize = 3;

const UNPACKED: &[ChannelType] =
    &[Unorm8, Unorm16, Snorm8, Snorm16, Half, Float, Signed8, Signed16, Signed32, Unsigned8, Unsigned16, Unsigned32];
const FRACTIONAL: &[ChannelType] = UNPACKED.split_at(6).0;
const BYTES: &[ChannelType] = &[Unorm8, Snorm8, Signed8, Unsigned8];

const SUPPORTED: [(ChannelOrder, &[ChannelType]); 14] = [
    (Rgba, UNPACKED),
    (R, UNPACKED),
    (Rg, UNPACKED),
    (A, UNPACKED),
    (Ra, UNPACKED),
    (Bgra, BYTES),
    (Argb, BYTES),
    (Abgr, BYTES),
    (Rgb, &[Unorm565, Unorm555, Unorm101010]),
    (Intensity, FRACTIONAL),
    (Luminance, FRACTIONAL),
    (SRgba, &[Unorm8]),
    (SBgra, &[Unorm8]),
    (Depth, &[Unorm16, Float]),
];

impl ImageFormat {
    pub fn supported() -> impl Iterator<Item = ImageFormat> {
        SUPPORTED
            .into_iter()
            .flat_map(|(order, types)| types.iter().map(move |&channel_type| ImageFormat { order, channel_type }))
    }

    /// In bytes: 1, 2, 4, 8 or 16.
    pub fn texel_size(self) -> usize {
        self.channels().map(|(_, bits)| bits as usize).sum::<usize>().next_power_of_two() / 8
    }

    /// The texel that a kernel would write. The colour has the bits of `float`s, `int`s or `uint`s, as the type asks.
    pub fn encode(self, colour: [u32; 4]) -> Vec<u8> {
        let (mut texel, mut position) = (0u128, 0);
        for (component, bits) in self.channels() {
            let is_gamma_encoded = matches!(self.order, SRgba | SBgra) && component != ALPHA;
            let value = if is_gamma_encoded { to_srgb(colour[component]) } else { colour[component] };
            texel |= u128::from(self.channel_type.encode(value, bits) & (u32::MAX >> (32 - bits))) << position;
            position += bits;
        }
        texel.to_le_bytes()[..self.texel_size()].to_vec()
    }

    /// From the lowest bits up: the component of a colour that each channel holds, and its width.
    fn channels(self) -> impl Iterator<Item = (usize, u32)> {
        let components: &[usize] = match self.order {
            R | Intensity | Luminance | Depth => &[0],
            A => &[ALPHA],
            Rg => &[0, 1],
            Ra => &[0, ALPHA],
            Rgb => &[2, 1, 0],
            Rgba | SRgba => &[0, 1, 2, ALPHA],
            Bgra | SBgra => &[2, 1, 0, ALPHA],
            Argb => &[ALPHA, 0, 1, 2],
            Abgr => &[ALPHA, 2, 1, 0],
        };
        let bits = move |component| match self.channel_type {
            Unorm565 if component == 1 => 6,
            Unorm565 | Unorm555 => 5,
            Snorm8 | Unorm8 | Signed8 | Unsigned8 => 8,
            Unorm101010 => 10,
            Snorm16 | Unorm16 | Signed16 | Unsigned16 | Half => 16,
            Signed32 | Unsigned32 | Float => 32,
        };
        components.iter().map(move |&component| (component, bits(component)))
    }
}

impl ChannelType {
    fn encode(self, value: u32, bits: u32) -> u32 {
        let (real, most) = (f32::from_bits(value), u32::MAX >> (32 - bits));
        let signed = |number: i32| number.clamp(!(most >> 1) as i32, (most >> 1) as i32) as u32;
        match self {
            Unorm8 | Unorm16 | Unorm565 | Unorm555 | Unorm101010 => {
                ((real * most as f32).round_ties_even() as u32).min(most)
            }
            Snorm8 | Snorm16 => signed((real * (most >> 1) as f32).round_ties_even() as i32),
            Signed8 | Signed16 | Signed32 => signed(value as i32),
            Unsigned8 | Unsigned16 | Unsigned32 => value.min(most),
            Half => half::f16::from_f32(real).to_bits().into(),
            Float => value,
        }
    }
}

fn to_srgb(bits: u32) -> u32 {
    let linear = f32::from_bits(bits);
    (if linear < 0.0031308 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }).to_bits()
}
