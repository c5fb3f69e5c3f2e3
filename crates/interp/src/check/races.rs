//! Finds two accesses to a byte that nothing orders, of which one writes and not both are atomic.
//!
//! Each byte remembers its last plain write and one other access. A group's clock ticks wherever it synchronizes, so
//! two accesses in it are ordered if a barrier of both came between their times. Atomics order more loosely than they
//! really do: an access counts as published once its group has passed a fence, for any work-item that has read an
//! atomic, or met one that has at a barrier. So no lock or flag is blamed, and a race in a kernel that has both may be
//! missed.

use std::ops::Range;

use lanewright_ir::{Location, NdRange};
use rustc_hash::FxHashMap;

use crate::memory::Region;

#[derive(Clone, Copy)]
pub(super) struct Touch {
    /// The work-item's place in the order in which they start, from 1.
    pub item: u32,
    pub location: Location,
    pub writes: bool,
    pub is_atomic: bool,
    pub is_local: bool,
    /// The work-item has read an atomic.
    pub has_acquired: bool,
}

/// An access in 64 bits; zero stands for none.
#[derive(Clone, Copy)]
struct Record(u64);

impl Record {
    const LATEST_TIME: u32 = (1 << 17) - 1;
    const MOST_SITES: usize = 1 << 13;

    fn new(touch: Touch, time: u32, site: u16) -> Record {
        let flags = u64::from(touch.writes) << 1 | u64::from(touch.is_atomic);
        Record(u64::from(touch.item) << 32 | u64::from(time) << 15 | u64::from(site) << 2 | flags)
    }

    fn item(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn time(self) -> u32 {
        self.0 as u32 >> 15
    }

    fn site(self) -> usize {
        (self.0 >> 2) as usize % Record::MOST_SITES
    }

    fn writes(self) -> bool {
        self.0 & 2 == 2
    }

    fn is_atomic(self) -> bool {
        self.0 & 1 == 1
    }
}

/// The last plain write and another access, for each word of some memory, or for each byte once part of a word has been
/// touched.
pub(super) struct History {
    size: usize,
    grain: usize,
    /// Plain numbers, so that pages which are never touched cost nothing.
    cells: Vec<[u64; 2]>,
}

impl History {
    pub fn new(size: usize) -> History {
        History { size, grain: 4, cells: vec![[0; 2]; size.div_ceil(4)] }
    }

    /// Regions that overlap share one. Also gives each region's history, and where in that it starts.
    pub fn of_regions(regions: &[Region]) -> (Vec<History>, Vec<(usize, usize)>) {
        let start_of = |index: usize| regions[index].bytes.as_ptr().addr();
        let mut order: Vec<usize> = (0..regions.len()).collect();
        order.sort_by_key(|&index| start_of(index));
        let (mut stretches, mut places) = (Vec::<Range<usize>>::new(), vec![(0, 0); regions.len()]);
        for index in order {
            let (start, end) = (start_of(index), start_of(index) + regions[index].bytes.len());
            match stretches.last_mut().filter(|last| start < last.end) {
                Some(last) => last.end = last.end.max(end),
                None => stretches.push(start..end),
            }
            places[index] = (stretches.len() - 1, start - stretches[stretches.len() - 1].start);
        }
        (stretches.iter().map(|stretch| History::new(stretch.len())).collect(), places)
    }

    fn cells(&mut self, bytes: Range<usize>) -> &mut [[u64; 2]] {
        if self.grain > 1 && !(bytes.start | bytes.end).is_multiple_of(self.grain) {
            let mut fine = vec![[0; 2]; self.size];
            fine.chunks_mut(self.grain)
                .zip(&self.cells)
                .filter(|(_, cell)| **cell != [0; 2])
                .for_each(|(bytes, &cell)| bytes.fill(cell));
            (self.cells, self.grain) = (fine, 1);
        }
        let shift = self.grain.ilog2();
        &mut self.cells[bytes.start >> shift..bytes.end >> shift]
    }
}

pub(super) struct Races {
    range: NdRange,
    /// Of a whole group.
    volume: u32,
    sub_group_size: u32,
    /// The number of the current group's first work-item.
    first_item: u32,
    clock: u32,
    last_barrier: u32,
    last_sub_group_barriers: Vec<u32>,
    /// For each group so far, the time of its last fence.
    releases: Vec<u32>,
    /// Some work-item of the group has; and had, before the last barrier.
    any_has_acquired: bool,
    all_have_acquired: bool,
    sites: Vec<Location>,
    site_numbers: FxHashMap<Location, u16>,
}

impl Races {
    pub fn new(range: &NdRange, sub_group_size: u32) -> Races {
        let volume = range.local.iter().product();
        Races {
            range: *range,
            volume,
            sub_group_size,
            first_item: 1,
            clock: 0,
            last_barrier: 0,
            last_sub_group_barriers: vec![0; u32::div_ceil(volume, sub_group_size) as usize],
            releases: Vec::new(),
            any_has_acquired: false,
            all_have_acquired: false,
            sites: vec![Location::UNKNOWN],
            site_numbers: FxHashMap::default(),
        }
    }

    pub fn begin_group(&mut self) {
        self.first_item = 1 + self.volume * self.releases.len() as u32;
        self.releases.push(0);
        self.last_sub_group_barriers.fill(0);
        (self.clock, self.last_barrier, self.any_has_acquired, self.all_have_acquired) = (0, 0, false, false);
    }

    pub fn number_of(&self, place_in_group: u32) -> u32 {
        self.first_item + place_in_group
    }

    pub fn pass_barrier(&mut self) {
        (self.last_barrier, self.all_have_acquired) = (self.tick(), self.any_has_acquired);
    }

    pub fn pass_sub_group_barrier(&mut self, sub_group: usize) {
        self.last_sub_group_barriers[sub_group] = self.tick();
        self.all_have_acquired = self.any_has_acquired;
    }

    pub fn release(&mut self) {
        *self.releases.last_mut().expect("a group has begun") = self.tick();
    }

    pub fn acquire(&mut self) {
        self.any_has_acquired = true;
    }

    /// Once a record cannot hold the time, all in the group counts as ordered.
    fn tick(&mut self) -> u32 {
        self.clock = Record::LATEST_TIME.min(self.clock + 1);
        self.clock + u32::from(self.clock == Record::LATEST_TIME)
    }

    /// Notes an access, and gives an earlier one that it races with.
    #[inline]
    pub fn touch(&mut self, history: &mut History, bytes: Range<usize>, touch: Touch) -> Option<Touch> {
        let (own, mut rival) = (Record::new(touch, self.clock, self.site(touch.location)), None);
        for cell in history.cells(bytes) {
            let [write, other] = cell.map(Record);
            let is_open = !self.is_ordered(other, touch);
            if !self.is_ordered(write, touch) {
                rival = Some(write);
            } else if is_open && (other.writes() || touch.writes) && !(other.is_atomic() && touch.is_atomic) {
                rival = Some(other);
            }
            // An access that is not ordered with this one stays, if it races with whatever this one would.
            if touch.writes && !touch.is_atomic {
                cell[0] = own.0;
            } else if !is_open || other.is_atomic() && (touch.writes || !other.writes()) {
                cell[1] = own.0;
            }
        }
        rival.map(|record| Touch {
            item: record.item(),
            location: self.sites[record.site()],
            writes: record.writes(),
            is_atomic: record.is_atomic(),
            ..touch
        })
    }

    #[inline]
    fn is_ordered(&self, earlier: Record, touch: Touch) -> bool {
        let (item, time) = (earlier.item(), earlier.time());
        if item == 0 || item == touch.item {
            return true;
        }
        let is_published = || {
            (touch.has_acquired || self.all_have_acquired) && time < self.releases[((item - 1) / self.volume) as usize]
        };
        if !self.is_in_this_group(item) {
            // Each group's local memory is its own.
            return touch.is_local || is_published();
        }
        let [theirs, ours] = [item, touch.item].map(|number| (number - self.first_item) >> self.sub_group_size.ilog2());
        time < self.last_barrier
            || theirs == ours && time < self.last_sub_group_barriers[ours as usize]
            || is_published()
    }

    pub fn is_in_this_group(&self, item: u32) -> bool {
        item >= self.first_item
    }

    /// The global id of a work-item.
    pub fn id_of(&self, item: u32) -> [u64; 3] {
        let split = |mut number: u64, sizes: [u64; 3]| {
            sizes.map(|size| {
                let digit = number % size;
                number /= size;
                digit
            })
        };
        let group = split(((item - 1) / self.volume).into(), self.range.groups());
        let local = split(((item - 1) % self.volume).into(), self.range.size_of_group(group).map(u64::from));
        std::array::from_fn(|axis| {
            self.range.offset[axis] + group[axis] * u64::from(self.range.local[axis]) + local[axis]
        })
    }

    #[inline]
    fn site(&mut self, location: Location) -> u16 {
        *self.site_numbers.entry(location).or_insert_with(|| {
            self.sites.push(location);
            if self.sites.len() <= Record::MOST_SITES { self.sites.len() as u16 - 1 } else { 0 }
        })
    }
}
