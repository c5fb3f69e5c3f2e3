//! How checked code tells of the accesses that it has refused: by a record for each site, in the frame.

use lanewright_ir::Type;

use crate::Error;
use crate::frame::{ALIGNMENT, Frame, SCRATCH_BYTES};
use crate::vectorize::Site;

/// The accesses of one site that would have left their object.
#[derive(Clone, Debug)]
pub struct Overrun {
    pub site: Site,
    pub count: u64,
    /// The low halves of the global id of one work-item that made such an access, and where in the object that starts.
    pub item: [u64; 3],
    pub offset: i64,
}

/// Where the records lie. Each has a count and the bits of some lanes, then those lanes' indices and three ids.
#[derive(Clone, Copy)]
pub struct Records {
    start: u32,
    sites: u32,
    /// Work-items may wait for each other. One that stopped could leave the others waiting forever, so the first
    /// overrun ends the launch, and one thread runs it all.
    pub ends_launch: bool,
}

impl Records {
    const BYTES: u32 = 5 * SCRATCH_BYTES;

    pub fn reserve(frame: &mut Frame, sites: usize, ends_launch: bool) -> Result<Records, Error> {
        let start = frame.reserve(u64::from(SCRATCH_BYTES) + sites as u64 * u64::from(Records::BYTES), ALIGNMENT)?;
        Ok(Records { start, sites: sites as u32, ends_launch })
    }

    /// A word that is set once a gang has stopped, so that its group does not go on past a barrier.
    pub fn stopped(self) -> u32 {
        self.start
    }

    pub fn count(self, site: u32) -> u32 {
        self.start + SCRATCH_BYTES + site * Records::BYTES
    }

    pub fn lanes(self, site: u32) -> u32 {
        self.count(site) + 8
    }

    pub fn vector(self, site: u32, which: u32) -> u32 {
        self.count(site) + (1 + which) * SCRATCH_BYTES
    }

    pub fn has_ended_launch(self, frame: &[u64]) -> bool {
        self.ends_launch && (0..self.sites).any(|site| frame[self.count(site) as usize / 8] > 0)
    }

    pub fn clear(self, frame: &mut [u64]) {
        (0..self.sites).for_each(|site| frame[self.count(site) as usize / 8] = 0);
    }

    /// Adds the frame's records to those of other threads. Each site keeps its earliest work-item.
    pub fn collect(self, frame: &[u64], sites: &[Site], found: &mut [Option<Overrun>]) {
        let (word, halves) = (|offset: u32| frame[offset as usize / 8], bytemuck::cast_slice::<u64, i32>(frame));
        for ((site, known), number) in
            sites.iter().zip(found).zip(0..).filter(|&(_, number)| word(self.count(number)) > 0)
        {
            let lane = halves[self.lanes(number) as usize / 4].trailing_zeros();
            let narrow = |which: u32| halves[(self.vector(number, which) / 4 + lane) as usize];
            let index =
                if site.ty == Type::I64 { word(self.vector(number, 0) + 8 * lane) as i64 } else { narrow(0).into() };
            let (item, offset) = (
                [1, 2, 3].map(|axis| u64::from(narrow(axis) as u32)),
                index.wrapping_mul(site.scale).wrapping_add(site.displacement),
            );
            let known = known.get_or_insert_with(|| Overrun { site: site.clone(), count: 0, item, offset });
            known.count += word(self.count(number));
            if item.iter().rev().lt(known.item.iter().rev()) {
                (known.item, known.offset) = (item, offset);
            }
        }
    }
}
