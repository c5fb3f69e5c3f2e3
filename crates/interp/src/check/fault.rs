//! What a checked run finds.

use lanewright_ir::Location;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// How often it happened at these locations.
    pub count: u64,
    pub first: Sighting,
    /// The other side of a race, or where an uninitialized value came to matter.
    pub second: Option<Sighting>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    OutOfBounds,
    Race,
    Uninitialized,
    DivergentBarrier,
    Misaligned,
    ReadOnly,
    BrokenPromise,
}

impl FaultKind {
    pub fn name(self) -> &'static str {
        match self {
            FaultKind::OutOfBounds => "out-of-bounds access",
            FaultKind::Race => "data race",
            FaultKind::Uninitialized => "uninitialized read",
            FaultKind::DivergentBarrier => "divergent barrier",
            FaultKind::Misaligned => "misaligned access",
            FaultKind::ReadOnly => "write to read-only memory",
            FaultKind::BrokenPromise => "broken promise of uniformity",
        }
    }
}

/// One work-item at one place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub location: Location,
    /// Its global id.
    pub item: [u64; 3],
    /// What it does there, such as "reads 4 bytes at index 9 of `a`".
    pub act: String,
}

/// A buffer or a variable.
pub struct Extent<'a> {
    pub name: &'a str,
    pub size: u64,
    /// Where it is not known, an access is taken to be of one element.
    pub element_size: Option<u64>,
}

impl Extent<'_> {
    /// Sets some bytes against the whole. Of a run of elements that leaves it, the first one outside is named.
    pub fn describe(&self, offset: i64, length: u64) -> String {
        let Extent { name, size, element_size } = *self;
        // A number after a dot only tells two variables of one name apart.
        let name = name.rsplit_once('.').filter(|(_, end)| end.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem);
        let name = if name.is_empty() { "a temporary".to_owned() } else { format!("`{name}`") };
        let (element, bytes) = (element_size.unwrap_or(length).max(1), if length == 1 { "byte" } else { "bytes" });
        if (offset, length) == (0, size) && element_size.is_none() {
            return name;
        }
        let first = offset.div_euclid(element as i64);
        if !size.is_multiple_of(element) || offset % element.min(length).max(1) as i64 != 0 {
            return format!("{length} {bytes} at byte {offset} of {name}, whose size is {size} bytes");
        }
        let count = size / element;
        let index =
            if (0..size as i64).contains(&offset) && offset as u64 + length > size { count as i64 } else { first };
        match element_size {
            Some(_) => format!("{length} {bytes} at index {index} of {name}, whose length is {count}"),
            None => format!("{length} {bytes} at index {index} of {name}, whose size is {count} such elements"),
        }
    }
}
