//! Tells a derived `PartialEq` or `PartialOrd` from one that was written by hand, which nothing in the type system shows.

use crate::types::RecordKind;
use crate::{DeviceType, References};

/// How many base values are tried, which is also how many variants of an enum are reached.
const BASES: u32 = 16;
/// How many of a value's numbers are changed in turn.
const POSITIONS: u32 = 64;

/// Gives the numbers from which a value is made: all the same, except perhaps one.
pub struct Sampler {
    base: u32,
    changed: Option<u32>,
    position: u32,
}

impl Sampler {
    #[expect(clippy::should_implement_trait, reason = "it never ends")]
    pub fn next(&mut self) -> u32 {
        self.position += 1;
        self.base + u32::from(self.changed == Some(self.position - 1))
    }
}

/// Whether `==` compares field by field, as far as changing each field by the least amount can show.
pub fn has_structural_equality<T: DeviceType + PartialEq>() -> bool {
    (0..BASES).all(|base| {
        let mut sampler = Sampler { base, changed: None, position: 0 };
        let Some(original) = T::sample(&mut sampler) else { return true };
        (0..=sampler.position.min(POSITIONS)).all(|position| {
            T::sample(&mut Sampler { base, changed: Some(position), position: 0 }).is_none_or(|other| {
                (original == other) == (original.datum(References::Copied) == other.datum(References::Copied))
            })
        })
    })
}

/// Whether the type is an enum with no fields, and `<` compares the discriminants of each two variants.
pub fn is_ordered_by_discriminant<T: DeviceType + PartialOrd>() -> bool {
    let ty = T::describe();
    let Some(RecordKind::Enum(_, discriminants)) = ty.kind() else { return false };
    let variant = |(number, base)| Some((number, T::sample(&mut Sampler { base, changed: None, position: 0 })?));
    let variants: Vec<_> = discriminants.iter().zip(0..).filter_map(variant).collect();
    !variants.is_empty()
        && variants.iter().all(|(m, a)| variants.iter().all(|(n, b)| a.partial_cmp(b) == m.partial_cmp(n)))
}
