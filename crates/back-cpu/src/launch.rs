//! Cuts a launch into tiles, and runs them.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use cranelift_entity::EntityRef;
use lanewright_ir::{Argument, Global, KernelFailure, NdRange};
use memmap2::MmapMut;

use crate::frame::{self, Word};
use crate::{Error, Executable, Overrun};

const PAGE: usize = 4096;

/// A kernel with its range and its arguments. Each tile is one task.
pub struct Launch {
    executable: Arc<Executable>,
    /// The frame's words, but for those that describe the tile.
    words: Vec<u64>,
    frame_bytes: usize,
    global: [u64; 3],
    tile: [u64; 3],
    tile_counts: [u64; 3],
    /// For each site of checked code.
    overruns: Mutex<Vec<Option<Overrun>>>,
}

/// The memory in which one thread runs tiles. It grows to suit each launch.
#[derive(Default)]
pub struct Arena {
    pages: Option<MmapMut>,
}

impl Launch {
    /// Runs the [part](lanewright_ir::LaunchFacts::parts) of `range` that the executable was compiled for.
    /// `variables` has the address of each of the module's variables in constant or global memory.
    pub fn new(
        executable: Arc<Executable>,
        range: &NdRange,
        arguments: &[Argument],
        variables: &[u64],
        threads: usize,
    ) -> Result<Launch, Error> {
        let range = &executable.interface.axis.turn_range(range);
        let mut frame = executable.interface.frame.clone();
        let mut words = vec![0; frame.word_count];
        let sizes = arguments
            .iter()
            .filter(|_| executable.interface.checks.is_some())
            .map(|it| Argument::Scalar(size_of_argument(*it)));
        for (index, argument) in arguments.iter().copied().chain(sizes).enumerate() {
            words[frame.index(Word::Argument(index))] = match argument {
                Argument::Scalar(bits) | Argument::Memory { address: bits, .. } => bits,
                Argument::Local(bytes) => frame.reserve(bytes, frame::ALIGNMENT)?.into(),
            };
            if let Argument::Memory { size, .. } = argument {
                words[frame.index(Word::ArgumentSize(index))] = size;
            }
        }
        let first_variable = frame.index(Word::Variable(Global::new(0)));
        words[first_variable..].iter_mut().zip(variables).for_each(|(word, &address)| *word = address);
        words[frame.index(Word::Dimensions)] = range.dimensions.into();
        for (axis, groups) in range.groups().into_iter().enumerate() {
            words[frame.index(Word::GlobalOffset(axis))] = range.offset[axis];
            words[frame.index(Word::GlobalSize(axis))] = range.global[axis];
            words[frame.index(Word::GroupCount(axis))] = groups;
        }
        let tiling = &executable.interface.tiling;
        let global = range.extent_of_groups(tiling.local);
        let tile = tiling.tile_size(global, threads);
        let tile_counts = std::array::from_fn(|axis| global[axis].div_ceil(tile[axis]));
        // A masked vector may be read whole where it straddles the end of the last variable.
        let frame_bytes = frame.size as usize + frame::ALIGNMENT as usize;
        words[frame.index(Word::FrameSize)] = frame_bytes as u64;
        let overruns = Mutex::new(vec![None; executable.interface.checks.as_ref().map_or(0, |(_, sites)| sites.len())]);
        Ok(Launch { executable, words, frame_bytes, global, tile, tile_counts, overruns })
    }

    /// What checked code has refused to do so far.
    pub fn overruns(&self) -> Vec<Overrun> {
        self.overruns.lock().unwrap_or_else(PoisonError::into_inner).iter().flatten().cloned().collect()
    }

    /// Whether one call of [`Self::run`] must run all the tasks.
    pub fn is_indivisible(&self) -> bool {
        self.executable.interface.checks.as_ref().is_some_and(|(records, _)| records.ends_launch)
    }

    /// Tasks are independent, but a work-group may wait for an earlier one, so they must start in ascending order.
    pub fn tasks(&self) -> u64 {
        self.tile_counts.iter().fold(1, |product, &count| product.saturating_mul(count))
    }

    /// # Safety
    ///
    /// The executable was compiled for facts that hold of this launch, the arguments have the kinds of the kernel's
    /// parameters, and their memory is alive. The kernel stays within it: only checked code sees to that itself.
    #[allow(unsafe_code)]
    pub unsafe fn run(&self, tasks: Range<u64>, arena: &mut Arena) -> Result<(), KernelFailure> {
        let interface = &self.executable.interface;
        let (frame, tiling) = (&interface.frame, &interface.tiling);
        let below = self.executable.spill_bytes.next_multiple_of(PAGE);
        let memory = arena.words(below + self.frame_bytes)?;
        let first_word = below / 8;
        memory[first_word..][..self.words.len()].copy_from_slice(&self.words);
        interface.checks.iter().for_each(|(records, _)| records.clear(&mut memory[first_word..]));
        let [columns, rows, _] = self.tile_counts;
        let mut index = [tasks.start % columns, tasks.start / columns % rows, tasks.start / columns / rows];
        let granules: [u64; 3] = std::array::from_fn(|axis| self.tile[axis].div_ceil(tiling.granule()[axis].into()));
        let mut outcome = Ok(());
        for _ in tasks {
            let size =
                std::array::from_fn(|axis| self.tile[axis].min(self.global[axis] - index[axis] * self.tile[axis]));
            for (axis, extent) in tiling.extents(size).into_iter().enumerate() {
                memory[first_word + frame.index(Word::Tile(axis))] = index[axis] * granules[axis];
                memory[first_word + frame.index(Word::Extent(axis))] = extent;
            }
            // SAFETY: the arena has room on both sides of the frame, which starts on a page and has just been filled
            // in. The caller vouches for the rest.
            unsafe { self.executable.run_tile(memory.as_mut_ptr().add(first_word)) };
            if let Some(failure) = memory[first_word + frame.index(Word::Failure)].checked_sub(1) {
                let known = interface.failures.get(failure as usize).cloned();
                outcome = Err(known.unwrap_or_else(|| {
                    without_location("the kernel wrote outside its local or private memory".into())
                }));
            } else if interface
                .checks
                .as_ref()
                .is_some_and(|(records, _)| records.has_ended_launch(&memory[first_word..]))
            {
                outcome = Err(without_location("stopped at the first overrun".into()));
            }
            if outcome.is_err() {
                break;
            }
            for (index, &count) in index.iter_mut().zip(&self.tile_counts) {
                *index = if *index + 1 == count { 0 } else { *index + 1 };
                if *index != 0 {
                    break;
                }
            }
        }
        if let Some((records, sites)) = &interface.checks {
            records.collect(
                &memory[first_word..],
                sites,
                &mut self.overruns.lock().unwrap_or_else(PoisonError::into_inner),
            );
        }
        outcome
    }
}

impl Arena {
    fn words(&mut self, bytes: usize) -> Result<&mut [u64], KernelFailure> {
        let pages = match self.pages.take().filter(|pages| pages.len() >= bytes) {
            Some(pages) => pages,
            None => MmapMut::map_anon(bytes.next_multiple_of(16 * PAGE)).map_err(|error| {
                without_location(format!("cannot allocate {bytes} bytes of local and private memory: {error}"))
            })?,
        };
        Ok(bytemuck::cast_slice_mut(self.pages.insert(pages)))
    }
}

fn without_location(message: String) -> KernelFailure {
    KernelFailure { message, location: "the launch".to_owned() }
}

/// The bytes that it points to.
pub fn size_of_argument(argument: Argument) -> u64 {
    match argument {
        Argument::Scalar(_) => 0,
        Argument::Memory { size, .. } | Argument::Local(size) => size,
    }
}
