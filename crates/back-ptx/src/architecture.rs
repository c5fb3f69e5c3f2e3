//! The generations of NVIDIA's GPUs. They all get the same instructions, and differ in their limits.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A compute capability, such as `sm_90`. Its code also runs on every later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Architecture {
    number: u32,
    /// The first that knows it, or 6.3 if that is later, so that the oldest possible driver takes the text.
    ptx_version: (u8, u8),
    shared_kibibytes: u32,
}

const fn row(number: u32, ptx_version: (u8, u8), shared_kibibytes: u32) -> Architecture {
    Architecture { number, ptx_version, shared_kibibytes }
}

impl Architecture {
    pub const ALL: [Architecture; 13] = [
        row(70, (6, 3), 96),
        row(72, (6, 3), 96),
        row(75, (6, 3), 64),
        row(80, (7, 0), 163),
        row(86, (7, 1), 99),
        row(87, (7, 4), 163),
        row(89, (7, 8), 99),
        row(90, (7, 8), 227),
        row(100, (8, 6), 227),
        row(103, (8, 8), 227),
        row(110, (9, 0), 227),
        row(120, (8, 7), 99),
        row(121, (8, 8), 99),
    ];

    pub const WARP_SIZE: u32 = 32;
    /// The most work-items in a group, and along each of its axes.
    pub const MAX_GROUP_SIZE: u32 = 1024;
    pub const MAX_GROUP_EXTENT: [u32; 3] = [1024, 1024, 64];
    /// The most groups along each axis of one grid.
    pub const MAX_GRID_EXTENT: [u32; 3] = [i32::MAX as u32, 65535, 65535];
    /// The most private memory of a work-item, in bytes.
    pub const MAX_PRIVATE_BYTES: u64 = 512 << 10;

    /// The latest whose code runs on a GPU of this capability.
    pub fn for_capability(major: u32, minor: u32) -> Option<Architecture> {
        Architecture::ALL.into_iter().rfind(|known| known.number <= major * 10 + minor)
    }

    /// The most local memory of a group, in bytes.
    pub fn max_shared_bytes(self) -> u64 {
        u64::from(self.shared_kibibytes) << 10
    }

    pub(crate) fn ptx_version(self) -> (u8, u8) {
        self.ptx_version
    }
}

/// The oldest that today's CUDA toolkit assembles for.
impl Default for Architecture {
    fn default() -> Architecture {
        Architecture::ALL[2]
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "sm_{}", self.number)
    }
}

impl FromStr for Architecture {
    type Err = Error;

    fn from_str(name: &str) -> Result<Architecture, Error> {
        let names = Architecture::ALL.map(|known| known.to_string());
        let index = names.iter().position(|known| known == name);
        let refusal = || Error::Unsupported(format!("the architectures are {}", names.join(", ")));
        index.map(|index| Architecture::ALL[index]).ok_or_else(refusal)
    }
}
