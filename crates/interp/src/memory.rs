//! What a work-item can reach through a pointer.
//!
//! Bytes are atomics so that regions may overlap, and so that the host may write while a kernel polls.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cranelift_entity::EntityRef;
use lanewright_ir::{AddressSpace, GlobalData};

/// Global or constant memory, and the address by which the kernel knows it.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    /// What a failure calls it.
    pub name: &'a str,
    pub address: u64,
    pub bytes: &'a [AtomicU8],
}

/// Writes a variable's initial contents over zeroed `bytes`, given the address of every variable of its module.
pub fn initialize_variable(variable: &GlobalData, addresses: &[u64], bytes: &mut [u8]) {
    bytes[..variable.contents.len()].copy_from_slice(&variable.contents);
    for relocation in &variable.relocations {
        let pointer = bytes[relocation.offset as usize..].first_chunk_mut().expect("a relocation lies in its variable");
        *pointer = u64::from_le_bytes(*pointer).wrapping_add(addresses[relocation.target.index()]).to_le_bytes();
    }
}

/// The layout of private or of local memory. Its variables are packed in storage, but their addresses are far apart
/// and beyond any that the host uses, so that an overrun of one never lands in another.
pub(crate) struct Area {
    base: u64,
    variables: Vec<(String, Range<usize>)>,
    pub size: usize,
}

impl Area {
    const SPACING: u64 = 1 << 36;
    /// The most bytes that one work-item or one group may have.
    const LIMIT: usize = 16 << 20;

    pub fn private() -> Area {
        Area { base: 0x7000 << 48, variables: Vec::new(), size: 0 }
    }

    pub fn local() -> Area {
        Area { base: 0x6000 << 48, ..Area::private() }
    }

    /// Adds a variable and gives its address, unless the area would pass its limit.
    pub fn add(&mut self, name: &str, size: u64) -> Option<u64> {
        let end = self.size.checked_add(size.try_into().ok()?).filter(|&end| end <= Self::LIMIT)?;
        let address = self.base + self.variables.len() as u64 * Self::SPACING;
        self.variables.push((name.to_owned(), self.size..end));
        self.size = end;
        Some(address)
    }

    pub fn new_storage(&self) -> Vec<AtomicU8> {
        (0..self.size).map(|_| AtomicU8::new(0)).collect()
    }

    /// The variable that starts nearest to an address.
    #[inline]
    pub fn nearest<'a>(&'a self, address: u64, storage: &'a [AtomicU8]) -> Option<Region<'a>> {
        let index = address.checked_sub(self.base - Self::SPACING / 2)? / Self::SPACING;
        let (name, extent) = self.variables.get(index as usize)?;
        Some(Region { name, address: self.base + index * Self::SPACING, bytes: &storage[extent.clone()] })
    }
}

/// One work-item's view of memory.
pub(crate) struct Memory<'a> {
    pub private: (&'a Area, &'a [AtomicU8]),
    pub local: (&'a Area, &'a [AtomicU8]),
    pub regions: &'a [Region<'a>],
}

impl<'a> Memory<'a> {
    /// The bytes at an address. `verb` is for the message, should they not lie within one region or variable.
    #[inline]
    pub fn bytes(&self, address: u64, length: u64, verb: &str) -> Result<&'a [AtomicU8], String> {
        let inside = |region: Region<'a>| {
            let start = address.checked_sub(region.address)? as usize;
            region.bytes.get(start..)?.get(..length as usize)
        };
        let found = match self.variable(address) {
            Some(variable) => inside(variable),
            None => self.regions.iter().copied().find_map(inside),
        };
        found.or((length == 0).then_some(&[])).ok_or_else(|| self.describe_overrun(address, length, verb))
    }

    pub fn space_of(&self, address: u64) -> AddressSpace {
        let areas = [(self.private, AddressSpace::Private), (self.local, AddressSpace::Local)];
        let found = areas.into_iter().find(|((area, storage), _)| area.nearest(address, storage).is_some());
        found.map_or(AddressSpace::Global, |(_, space)| space)
    }

    #[inline]
    fn variable(&self, address: u64) -> Option<Region<'a>> {
        [self.private, self.local].into_iter().find_map(|(area, storage)| area.nearest(address, storage))
    }

    /// What an address that has strayed probably belongs to.
    pub fn nearest(&self, address: u64) -> Option<Region<'a>> {
        let distance = |region: &Region| {
            let last = region.address + (region.bytes.len() as u64).saturating_sub(1);
            address.abs_diff(address.clamp(region.address, last))
        };
        let nearest = self.variable(address).or_else(|| self.regions.iter().copied().min_by_key(distance));
        nearest.filter(|region| distance(region) < Area::SPACING)
    }

    #[cold]
    fn describe_overrun(&self, address: u64, length: u64, verb: &str) -> String {
        let place = match self.nearest(address) {
            Some(Region { name, address: start, bytes }) => {
                let what = if name.is_empty() { "a temporary".to_owned() } else { format!("`{name}`") };
                format!("offset {} of {what} ({} bytes)", address.wrapping_sub(start) as i64, bytes.len())
            }
            None => format!("address {address:#x}"),
        };
        format!("out-of-bounds {verb} of {length} bytes at {place}")
    }
}

/// Keeps an update of several bytes whole, where launches on several threads share a buffer.
pub fn lock_for_update() -> MutexGuard<'static, ()> {
    static UPDATING: Mutex<()> = Mutex::new(());
    UPDATING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The little-endian number in at most eight bytes.
#[inline]
pub(crate) fn read(bytes: &[AtomicU8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(byte.load(Relaxed)))
}

#[inline]
pub(crate) fn write(bytes: &[AtomicU8], bits: u64) {
    bytes.iter().zip(bits.to_le_bytes()).for_each(|(byte, value)| byte.store(value, Relaxed));
}

pub(crate) fn copy(to: &[AtomicU8], from: &[AtomicU8]) {
    to.iter().zip(from).for_each(|(to, from)| to.store(from.load(Relaxed), Relaxed));
}

pub(crate) fn clear(bytes: &[AtomicU8]) {
    bytes.iter().for_each(|byte| byte.store(0, Relaxed));
}
