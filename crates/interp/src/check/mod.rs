//! Watches each step for what the language forbids, and goes on after a fault so that one run finds them all.
//!
//! `races` remembers who last touched each byte, and `definedness` follows uninitialized bits to where they matter.

mod definedness;
mod fault;
mod races;

use std::sync::atomic::{AtomicU8, AtomicU16, Ordering::Relaxed};

use lanewright_ir::{Location, MemoryOrder, NdRange, Op};
use rustc_hash::FxHashMap;

pub use definedness::NEVER_WRITTEN;
pub(crate) use definedness::Shadow;
pub use fault::{Extent, Fault, FaultKind, Sighting};

use crate::code::{Access, Code, Step};
use crate::memory::{self, Area, Memory, Region};
use crate::work_item::{Position, WorkItem};
use races::{History, Races, Touch};

/// After a fault a loop may never end, so the launch is stopped once it has gone on for this many jumps and faults.
const PATIENCE: u32 = 1 << 22;

/// What the checker knows of a region beyond its bytes.
#[derive(Clone, Copy, Default)]
pub struct Traits<'a> {
    pub element_size: Option<u64>,
    pub is_read_only: bool,
    /// For memory that may hold bytes which nobody has written: [`NEVER_WRITTEN`] for each such, and else zero.
    pub marks: Option<&'a [AtomicU16]>,
}

pub(crate) struct Checker<'a> {
    code: &'a Code,
    regions: &'a [Region<'a>],
    traits: &'a [Traits<'a>],
    checks_only_bounds: bool,
    races: Races,
    /// One for each stretch of overlapping regions, then one for local memory.
    histories: Vec<History>,
    /// For each region, its history and where in that it starts.
    places: Vec<(usize, usize)>,
    local_marks: Vec<AtomicU16>,
    /// Where uninitialized bytes were first read.
    origins: definedness::Origins,
    /// Each with its kind and its two locations.
    known: FxHashMap<(FaultKind, Location, Location), usize>,
    pub faults: Vec<Fault>,
    patience: u32,
}

pub(crate) enum Verdict {
    Run,
    Skip,
    Stop,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Read,
    Write,
    Update,
}

/// Tells whether some bytes already are what a store would leave.
type IsThere<'f> = &'f dyn Fn(&[AtomicU8]) -> bool;

/// Some bytes that lie within one variable or region.
#[derive(Clone, Copy)]
struct Span<'m> {
    home: Home,
    object: Region<'m>,
    offset: usize,
    length: usize,
}

#[derive(Clone, Copy)]
enum Home {
    /// The variable starts at this offset in its storage.
    Private(usize),
    Local(usize),
    Region(usize),
}

impl<'m> Span<'m> {
    fn bytes(&self) -> &'m [AtomicU8] {
        &self.object.bytes[self.offset..][..self.length]
    }
}

/// What a step may see of the work-item that takes it.
pub(crate) struct Turn<'t> {
    pub position: Position<'t>,
    pub registers: &'t mut [u64],
    pub shadow: &'t mut Shadow,
    pub memory: &'t Memory<'t>,
}

impl<'a> Checker<'a> {
    pub fn new(
        code: &'a Code,
        range: &NdRange,
        regions: &'a [Region],
        traits: &'a [Traits],
        checks_only_bounds: bool,
    ) -> Self {
        let (mut histories, places) = History::of_regions(regions);
        histories.push(History::new(code.local.size));
        Checker {
            code,
            regions,
            traits,
            checks_only_bounds,
            races: Races::new(range, code.sub_group_size),
            histories,
            places,
            local_marks: definedness::marks(code.local.size),
            origins: Default::default(),
            known: FxHashMap::default(),
            faults: Vec::new(),
            patience: PATIENCE,
        }
    }

    pub fn begin_group(&mut self) {
        self.races.begin_group();
        definedness::fill(&self.local_marks, NEVER_WRITTEN);
    }

    /// The work-items that have waited go on. `finished` is one that returned without coming.
    pub fn pass_barrier(&mut self, waiting: &[WorkItem], finished: Option<Sighting>) {
        self.races.pass_barrier();
        let sight = |item: &WorkItem| Sighting {
            location: item.location(self.code),
            item: item.id(),
            act: "waits at this barrier".into(),
        };
        let elsewhere = waiting.iter().find(|other| !other.is_level_with(&waiting[0]));
        if let Some(second) = elsewhere.map(sight).or(finished).filter(|_| !self.checks_only_bounds) {
            let first = sight(&waiting[0]);
            self.report(FaultKind::DivergentBarrier, [first.location, second.location], |_| (first, Some(second)));
        }
    }

    pub fn pass_sub_group_barrier(&mut self, sub_group: usize) {
        self.races.pass_sub_group_barrier(sub_group);
    }

    pub fn break_promise(&mut self, [first, other]: [&WorkItem; 2], register: usize) {
        let location = first.location(self.code);
        let sight = |item: &WorkItem| Sighting {
            location,
            item: item.id(),
            act: format!("gives `assume_uniform` {}", item.registers[register]),
        };
        if !self.checks_only_bounds {
            self.report(FaultKind::BrokenPromise, [location; 2], |_| (sight(other), Some(sight(first))));
        }
    }

    /// Looks at a step before it is taken.
    #[inline]
    pub fn watch(&mut self, step: &Step, turn: &mut Turn) -> Verdict {
        match step {
            Step::Access(access) => return self.access(access, turn),
            Step::Jump(_) if !self.faults.is_empty() => match self.patience.checked_sub(1) {
                Some(left) => self.patience = left,
                None => return Verdict::Stop,
            },
            Step::Poll => self.synchronize(turn),
            _ if self.checks_only_bounds => {}
            _ => self.follow(step, turn),
        }
        Verdict::Run
    }

    fn synchronize(&mut self, turn: &mut Turn) {
        let op = turn.position.op(self.code);
        if matches!(op, Op::Atomic(..) | Op::CompareExchange(_) | Op::Load(_)) {
            turn.shadow.has_acquired = true;
            self.races.acquire();
        }
        match op {
            Op::Fence(_) => self.races.release(),
            Op::Atomic(_, ordering) | Op::CompareExchange(ordering) if ordering.order >= MemoryOrder::Release => {
                self.races.release()
            }
            _ => {}
        }
    }

    fn access(&mut self, access: &Access, turn: &mut Turn) -> Verdict {
        let outcome = match *access {
            Access::Load(ref transfer) => {
                let span = self.reach(turn, transfer.pointer, transfer.length, Use::Read, None);
                self.load(transfer, span, turn);
                span.map(drop)
            }
            Access::Store(ref transfer) => {
                let (leaves, values) = (&self.code.leaves[transfer.leaves.clone()], &turn.registers[transfer.value..]);
                let is_there = |bytes: &[AtomicU8]| {
                    leaves.iter().zip(values).all(|(leaf, &bits)| memory::read(&bytes[leaf.clone()]) == bits)
                };
                self.reach(turn, transfer.pointer, transfer.length, Use::Write, Some(&is_there))
                    .map(|span| self.store(transfer, span, turn))
            }
            Access::Copy { to, from, length } => self.reach(turn, from, length, Use::Read, None).and_then(|from| {
                let is_there = |bytes: &[AtomicU8]| {
                    bytes.iter().zip(from.bytes()).all(|(a, b)| a.load(Relaxed) == b.load(Relaxed))
                };
                self.reach(turn, to, length, Use::Write, Some(&is_there)).map(|to| self.copy(to, from, turn))
            }),
            Access::Zero { pointer, length } => {
                self.reach(turn, pointer, length, Use::Write, None).map(|span| self.define(span, turn))
            }
            Access::Atomic { ty, to, pointer, operand, .. }
            | Access::CompareExchange { ty, to, pointer, replacement: operand, .. } => self
                .reach(turn, pointer, ty.bytes().into(), Use::Update, None)
                .map(|span| self.update(span, to, operand, turn)),
            Access::ClearSlots(ref extent) => {
                definedness::fill(&turn.shadow.private[extent.clone()], NEVER_WRITTEN);
                Some(())
            }
            Access::Print { ref values, .. } => {
                values.iter().for_each(|&value| self.require_defined(value, "prints it", turn));
                Some(())
            }
            Access::Sample { .. } | Access::WriteTexel { .. } => Some(()),
        };
        if outcome.is_some() { Verdict::Run } else { Verdict::Skip }
    }

    /// `None` if the access must not happen.
    #[inline]
    fn reach<'t>(
        &mut self,
        turn: &Turn<'t>,
        pointer: usize,
        length: u64,
        how: Use,
        is_there: Option<IsThere>,
    ) -> Option<Span<'t>>
    where
        'a: 't,
    {
        let (address, op) = (turn.registers[pointer], turn.position.op(self.code));
        self.require_defined(pointer, "makes an address of it", turn);
        let Some(span) = self.locate(turn.memory, address, length as usize) else {
            self.misuse(FaultKind::OutOfBounds, turn, address, length, how, "");
            return None;
        };
        if self.checks_only_bounds {
            return Some(span);
        }
        let align = match op {
            Op::Load(access) | Op::Store(access) | Op::Copy(access, _) | Op::Zero(access, _) => access.align().into(),
            Op::Atomic(..) | Op::CompareExchange(_) => length,
            _ => 1,
        };
        if !address.is_multiple_of(align) {
            self.misuse(
                FaultKind::Misaligned,
                turn,
                address,
                length,
                how,
                &format!("; its type needs a multiple of {align} bytes"),
            );
        }
        let (history, start) = match span.home {
            Home::Private(_) => return Some(span),
            Home::Region(index) if self.traits[index].is_read_only && how != Use::Read => {
                self.misuse(FaultKind::ReadOnly, turn, address, length, how, "");
                return None;
            }
            Home::Region(index) => self.places[index],
            Home::Local(start) => (self.histories.len() - 1, start),
        };
        let touch = Touch {
            item: turn.shadow.number,
            location: turn.position.location(self.code),
            writes: how != Use::Read,
            is_atomic: how == Use::Update || op.is_volatile(),
            has_acquired: turn.shadow.has_acquired,
            is_local: matches!(span.home, Home::Local(_)),
        };
        let earlier = self.races.touch(
            &mut self.histories[history],
            start + span.offset..start + span.offset + span.length,
            touch,
        );
        // Two writes of one value leave the same result in either order.
        if let Some(earlier) =
            earlier.filter(|earlier| !(earlier.writes && is_there.is_some_and(|test| test(span.bytes()))))
        {
            self.report(FaultKind::Race, [touch.location, earlier.location], |this| {
                let verb = if !earlier.writes {
                    "reads it"
                } else if earlier.is_atomic {
                    "updates it"
                } else {
                    "writes it"
                };
                let apart = if this.races.is_in_this_group(earlier.item) {
                    "with no barrier between"
                } else {
                    "from another group"
                };
                let second = Sighting {
                    location: earlier.location,
                    item: this.races.id_of(earlier.item),
                    act: format!("{verb}, {apart}"),
                };
                (this.sight(turn, address, length, how, ""), Some(second))
            });
        }
        Some(span)
    }

    #[inline]
    fn locate<'t>(&self, memory: &Memory<'t>, address: u64, length: usize) -> Option<Span<'t>> {
        let within = |home: Home, object: Region<'t>| {
            let offset = address.checked_sub(object.address)? as usize;
            (length <= object.bytes.len().checked_sub(offset)?).then_some(Span { home, object, offset, length })
        };
        let in_area = |(area, storage): (&'t Area, &'t [AtomicU8])| {
            area.nearest(address, storage)
                .map(|object| (object.bytes.as_ptr().addr() - storage.as_ptr().addr(), object))
        };
        match (in_area(memory.private), in_area(memory.local)) {
            (Some((start, object)), _) => within(Home::Private(start), object),
            (_, Some((start, object))) => within(Home::Local(start), object),
            // Of two regions with the same bytes, the one that may be written serves.
            _ => {
                let found = memory
                    .regions
                    .iter()
                    .enumerate()
                    .filter_map(|(index, &object)| Some((index, within(Home::Region(index), object)?)));
                found.min_by_key(|&(index, _)| self.traits[index].is_read_only).map(|(_, span)| span)
            }
        }
    }

    #[cold]
    fn misuse(&mut self, kind: FaultKind, turn: &Turn, address: u64, length: u64, how: Use, remark: &str) {
        self.report(kind, [turn.position.location(self.code); 2], |this| {
            (this.sight(turn, address, length, how, remark), None)
        });
    }

    fn sight(&self, turn: &Turn, address: u64, length: u64, how: Use, remark: &str) -> Sighting {
        let verb = ["reads", "writes", "updates"][how as usize];
        let place = match turn.memory.nearest(address) {
            Some(object) => {
                let traits = self
                    .regions
                    .iter()
                    .zip(self.traits)
                    .find(|(region, _)| region.address == object.address && region.name == object.name);
                let (offset, size) = (address.wrapping_sub(object.address) as i64, object.bytes.len() as u64);
                Extent { name: object.name, size, element_size: traits.and_then(|(_, traits)| traits.element_size) }
                    .describe(offset, length)
            }
            None => format!("{length} bytes at the address {address:#x}, which is in no buffer or variable"),
        };
        Sighting {
            location: turn.position.location(self.code),
            item: turn.id(),
            act: format!("{verb} {place}{remark}"),
        }
    }

    /// Only the first fault of a kind at these locations is described.
    fn report(
        &mut self,
        kind: FaultKind,
        [here, there]: [Location; 2],
        describe: impl FnOnce(&Self) -> (Sighting, Option<Sighting>),
    ) {
        match self.known.get(&(kind, here, there)).or(self.known.get(&(kind, there, here))) {
            Some(&index) => {
                self.faults[index].count += 1;
                self.patience = self.patience.saturating_sub(1);
            }
            None => {
                let (first, second) = describe(self);
                self.known.insert((kind, here, there), self.faults.len());
                self.faults.push(Fault { kind, count: 1, first, second });
            }
        }
    }
}

impl Turn<'_> {
    fn id(&self) -> [u64; 3] {
        crate::work_item::global_id(self.registers)
    }
}
