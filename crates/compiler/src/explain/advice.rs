//! Ranks what makes a kernel slow, by the cycles that the cost model would save without it.
//!
//! The model takes every loop to run 16 times and knows nothing of caches, so its shares order the findings and no more.

use lanewright_back_cpu::{Observation, Observations, Observed, OneLane, Parting, Pattern, Spread};
use lanewright_ir::{AddressSpace, LaunchFacts, Linkage, Location, Module, Op, Type, ValueData};
use rustc_hash::FxHashMap;

use super::{Finding, key, notes};

const MOST_FINDINGS: usize = 5;
const LEAST_SHARE: f32 = 0.04;
/// Up to this stride, a few loads and permutes stand in for a gather.
const SHORT_STRIDE: u64 = 32;

/// What the findings need to know beyond the machine code.
pub struct Setting<'a> {
    /// Of the kernel's parameters.
    pub names: &'a [&'a str],
    pub facts: &'a LaunchFacts,
    pub math_calls: FxHashMap<Location, bool>,
    pub is_optimized: bool,
}

pub fn findings(observations: &Observations, spills: &[Location], setting: &Setting) -> Vec<Finding> {
    let all = &observations.all;
    let mut ledger = Ledger { findings: Vec::new(), total: all.iter().map(weight).sum::<f32>().max(1.0) };
    if !setting.is_optimized {
        let problem = "optimization is off, so every variable lives in memory and no index is understood";
        ledger.add(Location::UNKNOWN, ledger.total, problem, "Leave out -O0 and -cl-opt-disable.");
        return ledger.findings;
    }
    of_the_launch(&mut ledger, observations, setting.facts);
    let widenings = all.iter().filter(|it| matches!(it.what, Observed::Value { op: Op::FConvert, ty: Type::F64, .. }));
    let widenings: FxHashMap<_, _> = widenings.map(|it| (key(it.location), it.location)).collect();
    for observation in all {
        let (location, cycles) = (observation.location, weight(observation));
        match observation.what {
            // A function's own branches and divisions are not the author's.
            _ if setting.math_calls.get(&location) == Some(&false) => {}
            Observed::Access { .. } if !setting.math_calls.contains_key(&location) => of_an_access(&mut ledger, observation, setting.names),
            _ if let Some(&widening) = widenings.get(&key(location)) && is_varying(observation, |ty| ty == Type::F64) => ledger.add(
                widening,
                cycles * 0.6,
                "a float becomes a double here, and a vector holds half as many of those",
                "If single precision will do, end each literal with `f`, as in `0.5f`, and declare the variables `float`.",
            ),
            _ if setting.math_calls.contains_key(&location) => ledger.add(
                location,
                cycles * 0.4,
                "a built-in function takes many operations, to be precise for every argument",
                "Use its `native_` form or -cl-fast-relaxed-math if a few bits can be spared, or products for a whole power.",
            ),
            Observed::Value { op: Op::SDiv | Op::UDiv | Op::SRem | Op::URem, spread: Spread::Varying, .. } => ledger.add(
                location,
                cycles * 0.9,
                "an integer division has a divisor that is not constant, and vectors have no instruction for that",
                "Make the divisor a constant with -D or a power of two, use 32 bits, or launch in two dimensions and not divide.",
            ),
            Observed::SteadyDivision => ledger.add(
                location,
                cycles * 0.8,
                "a division takes about eight times as long as a product",
                "Compute the reciprocal once, and multiply by it.",
            ),
            Observed::Value { op: Op::Mul, ty: Type::I64, spread: Spread::Varying } => ledger.add(
                location,
                cycles * 0.7,
                "a product of 64-bit integers is slow, and a vector holds half as many",
                "Use `int` or `uint` where the numbers fit.",
            ),
            Observed::Branch { parting: Parting::Anywhere, ends_loop: true } => ledger.add(
                location,
                0.15 * all.iter().filter(|other| other.frequency >= observation.frequency).map(weight).sum::<f32>(),
                "lanes leave this loop on different trips, so a vector runs as long as its slowest",
                "Order the work so that neighbouring work-items take about as many trips.",
            ),
            Observed::Branch { parting: Parting::Anywhere, ends_loop: false } => ledger.add(
                location,
                cycles,
                "this branch diverges, so a vector runs both sides",
                "Order the work so that neighbouring work-items take the same side.",
            ),
            Observed::Value { .. } | Observed::Access { .. } | Observed::Branch { .. } => {}
        }
    }
    for (line, count) in notes::counts(spills) {
        let Some(hottest) =
            all.iter().filter(|it| key(it.location) == line).max_by(|a, b| a.frequency.total_cmp(&b.frequency))
        else {
            continue;
        };
        ledger.add(
            hottest.location,
            0.25 * count as f32 * hottest.frequency,
            "more values are live here than there are registers",
            "Give each work-item fewer results, or unroll less.",
        );
    }
    let mut findings = ledger.findings;
    findings.retain(|finding| finding.share >= LEAST_SHARE);
    findings.sort_by(|a, b| b.share.total_cmp(&a.share));
    findings.truncate(MOST_FINDINGS);
    findings
}

/// Where a module that is not linked yet calls a math function, and whether in its precise form.
pub fn math_calls(module: &Module) -> FxHashMap<Location, bool> {
    let values = module.functions.values().flat_map(|function| function.values.values());
    let call = |data: &ValueData| {
        let Op::Call(callee) = data.op else { return None };
        let callee = &module.functions[callee];
        let is_math = callee.linkage == Linkage::Builtin && callee.result.is_float();
        is_math.then(|| (data.location, !callee.name.contains("_relaxed_")))
    };
    values.filter_map(call).collect()
}

fn of_the_launch(ledger: &mut Ledger, observations: &Observations, facts: &LaunchFacts) {
    let Observations { lanes, most_lanes, efficiency, one_lane, .. } = *observations;
    let [x, y, z] = facts.local;
    let is_narrow = lanes < most_lanes && !(x * y * z).is_multiple_of(most_lanes);
    let filled = efficiency * if is_narrow { lanes as f32 / most_lanes as f32 } else { 1.0 };
    if one_lane == Some(OneLane::MayWait) {
        let polls = |it: &&Observation| matches!(it.what, Observed::Access { op, .. } if op.is_volatile() || !matches!(op, Op::Load(_) | Op::Store(_)));
        ledger.add(
            observations.all.iter().find(polls).map_or(Location::UNKNOWN, |it| it.location),
            ledger.total,
            "a loop may wait here for another work-item, so the kernel runs one at a time, without vectors",
            "Replace the lock or the retry loop by a plain atomic operation, or by a reduction in each group.",
        );
    } else if filled < 0.8 {
        ledger.add(
            Location::UNKNOWN,
            ledger.total * (1.0 - filled),
            &format!("groups of {x},{y},{z} fill {:.0}% of a vector's {most_lanes} lanes", filled * 100.0),
            &format!("Make the group's size in its first dimension a multiple of {most_lanes}, such as 64."),
        );
    }
}

fn of_an_access(ledger: &mut Ledger, observation: &Observation, names: &[&str]) {
    let Observed::Access { op, space, argument, pattern } = observation.what else { return };
    let (what, cycles) = (notes::access(op, space, argument, names), weight(observation));
    let (saved, problem, remedy) = match (op, space, pattern) {
        (Op::Load(_) | Op::Store(_), ..) if pattern <= Pattern::Table => return,
        // To go backwards costs one permute.
        (Op::Load(_) | Op::Store(_), _, Pattern::Strided(-8..0)) => return,
        (Op::Load(_) | Op::Store(_), AddressSpace::Private, _) => (
            0.9,
            format!("the {what} has an index that differs between lanes, so it goes lane by lane"),
            "Index the array only by loop counters, or choose among a few variables with `?:`.",
        ),
        (Op::Load(_) | Op::Store(_), _, Pattern::Strided(bytes)) => (
            if bytes.unsigned_abs() <= SHORT_STRIDE { 0.15 } else { 0.9 },
            format!("the {what} is strided: neighbouring work-items are {bytes} bytes apart"),
            "Give each field or column an array of its own, so that `get_global_id(0)` steps by one element.",
        ),
        (Op::Load(_) | Op::Store(_), ..) => (
            0.9,
            format!(
                "the {what} is {}: each lane has an address of its own",
                if let Op::Load(_) = op { "a gather" } else { "a scatter" }
            ),
            match pattern {
                Pattern::Indirect => {
                    "The index comes from memory. Store the values in the order of their use, or sort the work by that index."
                }
                _ => {
                    "Lay the data out so that `get_global_id(0)` steps by one element: `a[k * n + i]`, not `a[i * m + k]`."
                }
            },
        ),
        (_, AddressSpace::Local, _) => return,
        (.., Pattern::Consecutive | Pattern::Strided(_)) => (
            0.9,
            format!("the {what} goes one lane at a time"),
            "Add up in a private variable and update once, with no atomic if no other work-item touches that element.",
        ),
        _ => (
            0.9,
            format!("the {what} locks memory that every thread wants"),
            "Add up in a private variable or in local memory, and update global memory once at the end.",
        ),
    };
    ledger.add(observation.location, saved * cycles, &problem, remedy);
}

fn weight(observation: &Observation) -> f32 {
    observation.cycles * observation.frequency
}

fn is_varying(observation: &Observation, test: impl Fn(Type) -> bool) -> bool {
    matches!(observation.what, Observed::Value { ty, spread: Spread::Varying, .. } if test(ty))
}

struct Ledger {
    findings: Vec<Finding>,
    total: f32,
}

impl Ledger {
    /// One problem on one line is one finding.
    fn add(&mut self, location: Location, cycles: f32, problem: &str, remedy: &str) {
        let share = cycles / self.total;
        match self.findings.iter_mut().rfind(|known| key(known.location) == key(location) && known.problem == problem) {
            Some(known) => known.share = (known.share + share).min(1.0),
            None => self.findings.push(Finding { location, problem: problem.into(), remedy: remedy.into(), share }),
        }
    }
}
