//! How to tell which lanes of a sub-group are in a block together, on a machine that does not keep them so.
//!
//! An NVIDIA warp's lanes may drift apart anywhere, and meet only at an instruction that names them all. So each
//! block that needs its *company* gets it from an earlier block's, by a vote in which all of that one's take part.
//! A lane that is *done*, with nothing ahead of it that others take part in, votes by finishing.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Effects, Function, Op};
use rustc_hash::FxHashSet;

use super::{Analyses, Cfg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// All that the sub-group has.
    Start,
    /// All of this block's company.
    Same(Block),
    /// Those of this block's company that are not done.
    Survivors(Block),
    /// Those that took this edge of this block's branch.
    Taken(Block, usize),
    /// At a loop's header, that of the block from which they came.
    Carried { preheader: Block, latch: Block },
}

/// A source for each block that has an operation on sub-groups, and for each block that such a source names.
pub struct Company(SecondaryMap<Block, Option<Source>>);

/// Some lanes pass `block` by, and are not done, so those in it cannot know whom to wait for.
pub struct Bypass {
    pub block: Block,
    /// The edges by which lanes reach the block, and those by which they miss it.
    pub edges: Vec<(Block, Block)>,
}

impl Company {
    /// Every loop has a preheader, and one latch that leads nowhere else.
    pub fn new(function: &Function, analyses: &Analyses) -> Result<Company, Bypass> {
        let cfg = analyses.cfg(function);
        let mut pending = blocks_with(function, cfg, needs_company);
        let mut is_busy = SecondaryMap::<Block, bool>::new();
        let takes_part =
            |op: Op| op.is_volatile() || op.effects().intersects(Effects::CONVERGENT | Effects::SYNCHRONIZES);
        let mut busy = if pending.is_empty() { Vec::new() } else { blocks_with(function, cfg, takes_part) };
        while let Some(block) = busy.pop() {
            if !std::mem::replace(&mut is_busy[block], true) {
                busy.extend(cfg.predecessors(block));
            }
        }
        let mut company = Company(SecondaryMap::new());
        while let Some(block) = pending.pop() {
            if company.0[block].is_none() {
                match *company.0[block].insert(source(function, analyses, &is_busy, block)?) {
                    Source::Start => {}
                    Source::Same(from) | Source::Survivors(from) | Source::Taken(from, _) => pending.push(from),
                    Source::Carried { preheader, latch } => pending.extend([preheader, latch]),
                }
            }
        }
        Ok(company)
    }

    pub fn source(&self, block: Block) -> Option<Source> {
        self.0[block]
    }
}

pub fn needs_company(op: Op) -> bool {
    matches!(op, Op::FirstActive | Op::Shuffle(_) | Op::Ballot | Op::SubGroupBarrier)
}

fn blocks_with(function: &Function, cfg: &Cfg, test: impl Fn(Op) -> bool) -> Vec<Block> {
    let has_one = |&block: &Block| function[block].instructions.iter().any(|&value| test(function[value].op));
    cfg.order().iter().copied().filter(has_one).collect()
}

fn source(
    function: &Function,
    analyses: &Analyses,
    is_busy: &SecondaryMap<Block, bool>,
    block: Block,
) -> Result<Source, Bypass> {
    let (cfg, dominators, loops) = analyses.all(function);
    let is_level = |other: Block| loops.innermost(other) == loops.innermost(block);
    match *cfg.predecessors(block) {
        [] => return Ok(Source::Start),
        [preheader, latch] if loops.headed_by(block).is_some() => return Ok(Source::Carried { preheader, latch }),
        [from] if is_level(from) => {
            return Ok(match function[from].terminator.edges() {
                [_] => Source::Same(from),
                edges => Source::Taken(from, usize::from(edges[0].target != block)),
            });
        }
        _ => {}
    }
    let mut ancestors = std::iter::successors(dominators.parent(block), |&below| dominators.parent(below));
    let fork = ancestors.find(|&above| is_level(above)).expect("the entry or a loop's header is level with it");
    let (mut between, mut seen) = (vec![block], FxHashSet::from_iter([fork, block]));
    let mut next = 0;
    while let Some(&current) = between.get(next) {
        between.extend(cfg.predecessors(current).iter().filter(|&&from| seen.insert(from)));
        next += 1;
    }
    between[0] = fork;
    let edges = between.iter().flat_map(|&from| function[from].terminator.successors().map(move |to| (from, to)));
    let leaving = edges.filter(|&(_, to)| to == block || to == fork || !seen.contains(&to));
    let (edges, finishing): (Vec<_>, Vec<_>) = leaving.partition(|&(_, to)| is_busy[to]);
    match (edges.iter().all(|&(_, to)| to == block), finishing.is_empty()) {
        (true, true) => Ok(Source::Same(fork)),
        (true, false) => Ok(Source::Survivors(fork)),
        (false, _) => Err(Bypass { block, edges }),
    }
}
