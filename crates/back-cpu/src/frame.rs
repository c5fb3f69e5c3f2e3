//! The frame: the block of memory in which one thread runs one tile of work-items.
//!
//! It holds, in order: words that describe the launch and the tile; scratch vectors; private variables, local
//! variables and values that cross barriers; and the local memory that the host asked for. Nothing of a kernel's is
//! on the thread's stack.

use cranelift_entity::EntityRef;
use lanewright_ir::{Global, LaunchFacts};

use crate::Error;

/// The most that a frame may take, so that an offset in it is always narrow.
pub const MAX_BYTES: u64 = LaunchFacts::SMALL;
/// The alignment of the largest vector type. The frame itself starts on a page.
pub const ALIGNMENT: u32 = 128;
/// Enough for a vector of 64-bit lanes.
pub const SCRATCH_BYTES: u32 = 128;
/// Enough for the longest pack.
pub const SCRATCH_VECTORS: u32 = 16;

/// The 64-bit words at the start of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    /// Set by the code to 1 more than the number of the failure, if a work-item fails.
    Failure,
    /// The code's own note of which region runs next.
    NextRegion,
    /// Where the tile starts on an axis, in units of the tiling's granule.
    Tile(usize),
    /// How many positions the tile has on an axis.
    Extent(usize),
    GlobalOffset(usize),
    GlobalSize(usize),
    GroupCount(usize),
    Dimensions,
    /// With the local memory that the host asked for.
    FrameSize,
    /// A number, an address, or for local memory an offset in the frame.
    Argument(usize),
    /// How many bytes there are at that address.
    ArgumentSize(usize),
    /// The address of a variable in constant or global memory.
    Variable(Global),
}

#[derive(Clone, Debug)]
pub struct Frame {
    arguments: usize,
    pub word_count: usize,
    scratch: u32,
    pub size: u32,
}

impl Frame {
    const FIXED_WORDS: usize = 19;

    pub fn new(arguments: usize, variables: usize) -> Frame {
        let word_count = Frame::FIXED_WORDS + 2 * arguments + variables;
        let scratch = (8 * word_count as u32).next_multiple_of(ALIGNMENT);
        Frame { arguments, word_count, scratch, size: scratch + SCRATCH_VECTORS * SCRATCH_BYTES }
    }

    pub fn index(&self, word: Word) -> usize {
        match word {
            Word::Failure => 0,
            Word::NextRegion => 1,
            Word::Tile(axis) => 2 + axis,
            Word::Extent(axis) => 5 + axis,
            Word::GlobalOffset(axis) => 8 + axis,
            Word::GlobalSize(axis) => 11 + axis,
            Word::GroupCount(axis) => 14 + axis,
            Word::Dimensions => 17,
            Word::FrameSize => 18,
            Word::Argument(index) => Frame::FIXED_WORDS + index,
            Word::ArgumentSize(index) => Frame::FIXED_WORDS + self.arguments + index,
            Word::Variable(variable) => Frame::FIXED_WORDS + 2 * self.arguments + variable.index(),
        }
    }

    pub fn offset(&self, word: Word) -> u32 {
        8 * self.index(word) as u32
    }

    pub fn scratch(&self, vector: u32) -> u32 {
        self.scratch + vector * SCRATCH_BYTES
    }

    /// Makes room for `bytes`, and gives their offset.
    pub fn reserve(&mut self, bytes: u64, align: u32) -> Result<u32, Error> {
        const PAGE: u32 = 4096;
        if align > PAGE {
            return Err(Error::Limit(format!("a variable is aligned to {align} bytes; the limit is {PAGE}")));
        }
        let start = self.size.next_multiple_of(align);
        let end = u64::from(start).saturating_add(bytes);
        if end > MAX_BYTES {
            return Err(Error::Limit(format!(
                "a work-group needs more than {} MiB of local and private memory; use smaller groups or smaller arrays",
                MAX_BYTES >> 20
            )));
        }
        self.size = end as u32;
        Ok(start)
    }
}
