//! Makes a kernel and a launch from a seed. The kernel has exactly one right result.
//!
//! - It has no races. A work-item writes only cells that it owns, and reads another's only between two barriers that
//!   freeze that memory. Atomics on shared words commute.
//! - Barriers stand only where the group is converged, and every loop has a counter that nothing else writes.
//! - Indices are in range, signed arithmetic cannot overflow, and the bits of a NaN are never seen.
//!
//! Each seed has a taste of its own: it leaves out some constructs and favours others, so that rare ones meet.

mod atomics;
mod control;
mod declarations;
mod expressions;
mod functions;
mod indices;
mod kernel;
mod launch;
mod loads;
mod loops;
mod places;
mod scope;
mod statements;
mod sub_groups;
mod types;

use std::collections::BTreeMap;
use std::rc::Rc;

use fastrand::Rng;
use lanewright_ir::NdRange;
pub use types::Type;

use self::functions::Helper;
use self::scope::{Scope, Site, Variation};
use self::types::{Class, HALF, INT, Record, UINT};
use crate::case::Case;
use crate::tree::Node;

pub fn generate(seed: u64) -> (Node, Case) {
    let mut generator = Generator::new(seed);
    let (program, inputs) = generator.program(&format!("seed_{seed}"));
    let case = Case { range: generator.range, inputs, source: program.source() };
    (program, case)
}

/// Whether OpenCL itself pins the result. The other seeds also use what only Lanewright pins: division by zero,
/// conversions that overflow, the math library's last bits, `half`, sub-groups, and returning before a barrier.
pub fn is_portable(seed: u64) -> bool {
    seed.is_multiple_of(2)
}

struct Generator {
    random: Rng,
    taste: u64,
    portable: bool,
    /// The kernel has local memory and barriers.
    cooperates: bool,
    /// Set if its work-items exchange values in sub-groups.
    sub_group_size: Option<u32>,
    range: NdRange,
    palette: Vec<Type>,
    records: Vec<Rc<Record>>,
    helpers: Vec<Helper>,
    /// The definitions of the small functions that have been used, by name.
    support: BTreeMap<String, String>,
    statements_left: u32,
    names_used: u32,
}

impl Generator {
    fn new(seed: u64) -> Generator {
        let mut random = Rng::with_seed(seed);
        let mut palette = vec![INT, UINT];
        palette.extend((0..random.u32(0..5)).map(|_| any_type(&mut random)));
        let portable = is_portable(seed);
        palette.extend((!portable && random.u32(..8) == 0).then_some(HALF));
        Generator {
            taste: random.u64(..),
            portable,
            sub_group_size: random.choice([4, 8, 8, 16, 32]).filter(|_| !portable && random.u32(..3) == 0),
            cooperates: random.u32(..5) < 2,
            range: launch::any_range(&mut random),
            palette,
            records: Vec::new(),
            helpers: Vec::new(),
            support: BTreeMap::new(),
            statements_left: 0,
            names_used: 0,
            random,
        }
    }

    /// Tries weighted rules until one applies. The first must apply everywhere, and no taste leaves it out.
    fn produce<Rule: Copy>(
        &mut self,
        rules: &[(u32, Rule)],
        mut apply: impl FnMut(&mut Generator, Rule) -> Option<Node>,
    ) -> Node {
        let mut taste = Rng::with_seed(self.taste ^ rules.len() as u64);
        let liking = |index: usize| [0, 1, 1, 3][taste.usize(usize::from(index == 0)..4)];
        let weights: Vec<u32> = (0..).map(liking).zip(rules).map(|(liking, rule)| liking * rule.0).collect();
        loop {
            let index = self.random.usize(..rules.len());
            if self.random.u32(..weights.iter().copied().fold(1, u32::max)) < weights[index]
                && let Some(node) = apply(self, rules[index].1)
            {
                return node;
            }
        }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn pick_any<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        self.random.choice(choices.into_iter().collect::<Vec<_>>())
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names_used += 1;
        format!("{prefix}{}", self.names_used)
    }

    fn some_type(&mut self) -> Type {
        self.palette[self.random.usize(..self.palette.len())]
    }

    fn some_variation(&mut self) -> Variation {
        self.pick(&[Variation::Uniform, Variation::Row, Variation::Affine, Variation::Any, Variation::Any])
    }

    /// A site for an expression that varies at most so much, and often less.
    fn site<'a>(&mut self, scope: &'a Scope, most: Variation) -> Site<'a> {
        let variation = if self.one_in(4) { most } else { self.some_variation().min(most) };
        Site { scope, variation, height: self.pick(&[0, 1, 1, 2, 2, 3]) }
    }
}

fn any_type(random: &mut Rng) -> Type {
    let class = [Class::Signed, Class::Unsigned, Class::Float][random.usize(..3)];
    let bits = 8 << random.u32(if class == Class::Float { 2..4 } else { 0..4 });
    let lanes = if random.u32(..3) == 0 { [2, 2, 2, 3, 3, 4, 4, 4, 8, 16][random.usize(..10)] } else { 1 };
    Type { class, bits, lanes }
}
