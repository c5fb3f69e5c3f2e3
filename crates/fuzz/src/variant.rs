//! The ways to run a kernel, all of which must agree with the interpreter on unoptimized IR.

use std::fmt::{self, Display};
use std::sync::LazyLock;

use fastrand::Rng;
use lanewright_back_cpu::Isa;
use lanewright_opt::Level;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    pub level: Level,
    /// The code is for any launch with this group size, rather than for this launch's facts.
    pub general: bool,
    pub stage: Stage,
    /// The [`OPTIONAL_PASSES`] run too.
    pub optional_passes: bool,
    /// The machine code checks bounds, and must find nothing.
    pub checks_bounds: bool,
    /// The register allocation is checked, which takes longer than all the rest.
    pub checks_allocation: bool,
}

/// Passes that a CPU's pipeline leaves out unless it is asked.
pub const OPTIONAL_PASSES: [&str; 4] =
    ["unroll-partially", "reduce-strength", "code-placement-aggressive", "cluster-memory"];

/// How far the kernel is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Interpreted after the common stage.
    Common,
    /// Interpreted after the stage for CPUs.
    Cpu,
    /// PTX, on the simulated GPU.
    Ptx,
    /// Machine code. With no layout, the cost model chooses one.
    Machine(Isa, Option<Layout>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub lanes: u32,
    pub gang: u32,
}

/// Every variant that this machine can run, earlier stages first.
pub static ALL: LazyLock<Vec<Variant>> = LazyLock::new(|| {
    let mut stages = vec![Stage::Common, Stage::Cpu, Stage::Ptx];
    for (isa, widths) in [(Isa::Avx2, &[1, 4, 8][..]), (Isa::Avx512, &[1, 4, 8, 16]), (Isa::Portable, &[1, 4, 8])] {
        let layouts = widths.iter().flat_map(|&lanes| [1, 2, 4].map(|gang| Some(Layout { lanes, gang })));
        stages.extend(layouts.chain([None]).filter(|_| isa.is_supported()).map(|layout| Stage::Machine(isa, layout)));
    }
    let mut variants = Vec::new();
    for stage in stages {
        for level in [Level::O0, Level::O1, Level::O2] {
            let exact = Variant {
                level,
                general: false,
                stage,
                optional_passes: false,
                checks_bounds: false,
                checks_allocation: true,
            };
            variants.push(exact);
            variants.extend((stage != Stage::Common).then_some(Variant { general: true, ..exact }));
            let takes_options = level == Level::O2 && !matches!(stage, Stage::Ptx | Stage::Machine(_, Some(_)));
            variants.extend(takes_options.then_some(Variant { optional_passes: true, ..exact }));
            let takes_checks =
                level == Level::O2 && matches!(stage, Stage::Machine(_, None | Some(Layout { gang: 2, .. })));
            variants.extend(takes_checks.then_some(Variant { checks_bounds: true, ..exact }));
        }
    }
    variants
});

impl Variant {
    /// A handful for one seed: what users get by default, each lower level on each instruction set, and a few more.
    pub fn sample(seed: u64) -> Vec<Variant> {
        let mut random = Rng::with_seed(!seed);
        let checks_allocation = random.u32(..16) == 0;
        let mut lower_levels = Vec::new();
        for (level, isa) in [Level::O0, Level::O1]
            .into_iter()
            .flat_map(|level| [Isa::Avx2, Isa::Avx512, Isa::Portable].map(|isa| (level, isa)))
        {
            let fits = |variant: &&Variant| {
                variant.level == level && matches!(variant.stage, Stage::Machine(own, _) if own == isa)
            };
            lower_levels.extend(random.choice(Vec::from_iter(ALL.iter().filter(fits))));
        }
        let mut is_chosen = |variant: &Variant| match *variant {
            Variant { optional_passes: true, .. } | Variant { checks_bounds: true, .. } => random.usize(..12) == 0,
            Variant { stage: Stage::Ptx, .. } => random.usize(..12) == 0,
            Variant { level: Level::O2, general: false, stage: Stage::Machine(_, None), .. } => true,
            Variant { level: Level::O2, .. } => random.usize(..ALL.len()) < 3,
            _ => lower_levels.contains(&variant),
        };
        ALL.iter()
            .filter(|variant| is_chosen(variant))
            .map(|&variant| Variant { checks_allocation, ..variant })
            .collect()
    }

    /// A number that tells it from the others, in any process on this machine.
    pub fn number(self) -> Option<usize> {
        let index = ALL.iter().position(|&other| other == Variant { checks_allocation: true, ..self })?;
        Some(2 * index + usize::from(self.checks_allocation))
    }

    pub fn numbered(number: usize) -> Option<Variant> {
        ALL.get(number / 2).map(|&variant| Variant { checks_allocation: number % 2 == 1, ..variant })
    }

    /// The variants that stop at each stage on the way to this one.
    pub fn earlier(self) -> Vec<Variant> {
        let unchecked = Variant { checks_bounds: false, ..self };
        let common = Variant { general: false, stage: Stage::Common, ..unchecked };
        let cpu = (self.stage != Stage::Ptx).then_some(Variant { stage: Stage::Cpu, ..unchecked });
        [common].into_iter().chain(cpu).take_while(|&variant| variant != self).collect()
    }
}

impl Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}, {} facts, ", self.level, if self.general { "general" } else { "exact" })?;
        if self.optional_passes {
            write!(formatter, "optional passes, ")?;
        }
        if self.checks_bounds {
            write!(formatter, "checked bounds, ")?;
        }
        match self.stage {
            Stage::Common => write!(formatter, "interpreted after the common stage"),
            Stage::Cpu => write!(formatter, "interpreted after the CPU stage"),
            Stage::Ptx => write!(formatter, "PTX back end"),
            Stage::Machine(isa, None) => write!(formatter, "{} back end, its own layout", isa.name()),
            Stage::Machine(isa, Some(Layout { lanes, gang })) => {
                write!(formatter, "{} back end, {lanes} lanes, gang of {gang}", isa.name())
            }
        }
    }
}
