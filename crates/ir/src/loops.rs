//! Natural loops, and how they nest. A cycle with several entries is not a loop, unless that is asked for.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::{Block, Cfg, Dominators, Function};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

#[derive(Clone, Debug)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    blocks: Vec<Block>,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Loops {
        Loops::closed_by(function, cfg, |from, header| dominators.dominates(header, from))
    }

    /// Counts a cycle with several entries as a loop too. Its first block in order stands for its header.
    pub fn with_all_cycles(function: &Function, cfg: &Cfg) -> Loops {
        Loops::closed_by(function, cfg, |from, header| cfg.position(from) >= cfg.position(header))
    }

    fn closed_by(function: &Function, cfg: &Cfg, is_back_edge: impl Fn(Block, Block) -> bool + Copy) -> Loops {
        let latches = |header| cfg.predecessors(header).iter().filter(move |&&from| is_back_edge(from, header));
        let headers = cfg.order().iter().copied().filter(|&block| latches(block).next().is_some());
        let mut loops: PrimaryMap<Loop, _> =
            headers.map(|header| LoopData { header, parent: None, depth: 1, blocks: Vec::new() }).collect();
        let mut innermost = SecondaryMap::with_capacity(function.blocks.len());

        // Inner loops first: walk back from the latches, stepping over each loop that is already known.
        let mut stack: Vec<Block> = Vec::new();
        // The blocks that lead into a cycle other than by its header.
        let mut side_entries = SecondaryMap::<Loop, Vec<Block>>::new();
        for current in loops.keys().rev() {
            innermost[loops[current].header] = Some(current);
            stack.extend(latches(loops[current].header));
            while let Some(block) = stack.pop() {
                if cfg.position(block) < cfg.position(loops[current].header) {
                    side_entries[current].push(block);
                    continue;
                }
                let Some(mut outermost) = innermost[block] else {
                    innermost[block] = Some(current);
                    stack.extend(cfg.predecessors(block));
                    continue;
                };
                while let Some(parent) = loops[outermost].parent {
                    outermost = parent;
                }
                if outermost != current {
                    loops[outermost].parent = Some(current);
                    stack.extend(cfg.predecessors(loops[outermost].header));
                    stack.append(&mut side_entries[outermost]);
                }
            }
        }

        for current in loops.keys() {
            loops[current].depth += loops[current].parent.map_or(0, |parent| loops[parent].depth);
        }
        for &block in cfg.order() {
            let mut enclosing = innermost[block];
            while let Some(current) = enclosing {
                loops[current].blocks.push(block);
                enclosing = loops[current].parent;
            }
        }
        Loops { loops, innermost }
    }

    /// Every loop, each before those inside it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// The loops that hold no other.
    pub fn innermost_loops(&self) -> impl Iterator<Item = Loop> {
        self.iter().filter(|&id| self.blocks(id).iter().all(|&block| self.innermost(block) == Some(id)))
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loop that this block heads.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&found| self.header(found) == block)
    }

    pub fn header(&self, of: Loop) -> Block {
        self.loops[of].header
    }

    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of].parent
    }

    /// 1 for an outermost loop.
    pub fn depth(&self, of: Loop) -> u32 {
        self.loops[of].depth
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        let mut enclosing = std::iter::successors(self.innermost(block), |&inner| self.parent(inner));
        enclosing.find(|&found| found <= outer) == Some(outer)
    }

    /// The loop's blocks and those of its inner loops, in reverse postorder, so the header is first.
    pub fn blocks(&self, of: Loop) -> &[Block] {
        &self.loops[of].blocks
    }

    /// The one block that leads into the loop, if it leads nowhere else.
    pub fn preheader(&self, of: Loop, function: &Function, cfg: &Cfg) -> Option<Block> {
        let mut entries = cfg.predecessors(self.header(of)).iter().filter(|&&from| !self.contains(of, from));
        let only = *entries.next()?;
        (entries.next().is_none() && function[only].terminator.edges().len() == 1).then_some(only)
    }

    /// The blocks that lead back to the header, once for each edge.
    pub fn latches(&self, of: Loop, cfg: &Cfg) -> impl Iterator<Item = Block> {
        cfg.predecessors(self.header(of)).iter().copied().filter(move |&from| self.contains(of, from))
    }

    /// Which of a block's edges leaves the loop. A block of the loop has at most one that does.
    pub fn exit_edge(&self, of: Loop, function: &Function, block: Block) -> Option<usize> {
        function[block].terminator.successors().position(|target| !self.contains(of, target))
    }
}
