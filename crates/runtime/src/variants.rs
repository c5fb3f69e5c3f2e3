//! A kernel's machine code, for each kind of launch that it has met.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use lanewright_back_cpu::Executable;
use lanewright_ir::LaunchFacts;

use crate::schedule::Pace;
use crate::{Result, lock};

/// How many variants are specialized on all of a launch's facts, and how many more on its group size alone.
const CAPACITY: usize = 16;
/// How many are kept of a kernel that has specialized arguments. Each is for its own facts, and the oldest makes room.
const CAPACITY_BY_VALUE: usize = 256;

pub(crate) struct Variant {
    pub executable: Arc<Executable>,
    pub pace: Pace,
}

#[derive(Default)]
pub(crate) struct Variants(Mutex<Cache<Arc<Variant>>>);

impl Variants {
    /// Compiles under the lock, so that threads that want the same variant compile it once.
    pub fn get(
        &self,
        facts: LaunchFacts,
        compile: impl FnOnce(&LaunchFacts) -> Result<Executable>,
    ) -> Result<Arc<Variant>> {
        let variant = |executable| Arc::new(Variant { executable: Arc::new(executable), pace: Pace::default() });
        lock(&self.0).get(facts, |facts| compile(facts).map(variant))
    }
}

/// The specialized entries come first, and stay. The general ones follow, and the oldest makes room for the newest.
pub(crate) struct Cache<T>(VecDeque<(LaunchFacts, T)>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Cache(VecDeque::new())
    }
}

impl<T: Clone> Cache<T> {
    pub fn get(&mut self, exact: LaunchFacts, make: impl FnOnce(&LaunchFacts) -> Result<T>) -> Result<T> {
        let is_by_value = exact.specialized[0].is_some();
        let facts = if is_by_value || self.0.len() < CAPACITY { exact } else { exact.generalized() };
        if let Some((_, found)) = self.0.iter().find(|(known, _)| *known == exact || *known == facts) {
            return Ok(found.clone());
        }
        let made = make(&facts)?;
        let (permanent, most) = if is_by_value { (0, CAPACITY_BY_VALUE) } else { (CAPACITY, 2 * CAPACITY) };
        if self.0.len() == most {
            self.0.remove(permanent);
        }
        self.0.push_back((facts, made.clone()));
        Ok(made)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts(width: u32, class: u32) -> LaunchFacts {
        LaunchFacts { global_class: [class; 3], zero_offset: true, ..LaunchFacts::general([width, 1, 1]) }
    }

    #[test]
    fn specializes_up_to_its_capacity_and_then_falls_back() {
        let (mut cache, mut compilations) = (Cache::default(), 0);
        for class in (0..50).chain(0..50) {
            let found = cache.get(facts(8, class), |facts| {
                compilations += 1;
                Ok(*facts)
            });
            let expected = if class < CAPACITY as u32 { facts(8, class) } else { LaunchFacts::general([8, 1, 1]) };
            assert_eq!(found, Ok(expected));
        }
        assert_eq!(compilations, CAPACITY + 1);
    }

    #[test]
    fn each_specialized_value_is_compiled_once_until_it_is_the_oldest_of_too_many() {
        let (mut cache, mut compiled) = (Cache::default(), Vec::new());
        for value in (0..40).chain(0..300).chain([299, 0]) {
            let mut exact = facts(8, 1);
            exact.specialized[0] = Some(value);
            let found = cache.get(exact, |facts| {
                compiled.push(value);
                Ok(*facts)
            });
            assert_eq!(found, Ok(exact));
        }
        assert_eq!(compiled, Vec::from_iter((0..300).chain([0])));
    }

    #[test]
    fn stays_bounded_however_many_group_sizes_there_are() {
        let mut cache = Cache::default();
        for width in 1..500 {
            assert_eq!(cache.get(facts(width, 1), |facts| Ok(facts.local[0])), Ok(width));
        }
        assert_eq!(cache.0.len(), 2 * CAPACITY);
    }
}
