//! From a reducible graph to nested loops and branches, along the dominator tree (after Ramsey, "Beyond Relooper", 2022).
//!
//! A block with one way in is written where that way leads to it. Any other follows the statement that its dominator
//! ends with, or the loop that it lies outside of. An edge that neither falls through nor is a `break` or a `continue`
//! is a `goto`. No block is copied, so every barrier stays one barrier.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Dominators, Function, Loops, Terminator};

/// Past this depth nothing more is nested, which C compilers and our own stack are glad of.
const MOST_DEPTH: u32 = 40;

#[derive(PartialEq, Eq)]
pub enum Node {
    /// A block's label, if it needs one, and its instructions.
    Code(Block),
    /// A block's branch. The first arm is for the edge `taken`.
    If {
        block: Block,
        taken: usize,
        arms: [Vec<Node>; 2],
    },
    Loop(Block, Vec<Node>),
    /// Gives the parameters of an edge's target their values.
    Pass(Block, usize),
    Break,
    Continue,
    Goto(Block),
    /// The function ends as this block does.
    Return(Block),
}

#[derive(Clone, Copy)]
struct Surroundings {
    /// Where falling off the end leads.
    next: Option<Block>,
    /// The innermost loop's header, and where a `break` leads.
    within: Option<(Block, Option<Block>)>,
    depth: u32,
}

pub fn of(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Vec<Node> {
    let loops = &Loops::new(function, cfg, dominators);
    let (sizes, is_placed, followers, loop_followers) = Default::default();
    let mut structure = Structure { function, loops, sizes, is_placed, followers, loop_followers };
    structure.place(cfg, dominators);
    structure.sequence(Function::ENTRY, false, Surroundings { next: None, within: None, depth: 0 })
}

struct Structure<'a> {
    function: &'a Function,
    loops: &'a Loops,
    /// How many blocks and instructions each block dominates.
    sizes: SecondaryMap<Block, usize>,
    /// Whether it is among some block's followers, rather than written in its one predecessor's branch.
    is_placed: SecondaryMap<Block, bool>,
    /// What is written after a block's branch, and after the loop that it heads, in order.
    followers: SecondaryMap<Block, Vec<Block>>,
    loop_followers: SecondaryMap<Block, Vec<Block>>,
}

impl Structure<'_> {
    fn place(&mut self, cfg: &Cfg, dominators: &Dominators) {
        let (function, loops) = (self.function, self.loops);
        for &block in cfg.order().iter().rev() {
            self.sizes[block] += 1 + function[block].instructions.len();
            dominators.parent(block).into_iter().for_each(|parent| self.sizes[parent] += self.sizes[block]);
            let is_forward = |from: &&Block| cfg.position(**from) < cfg.position(block);
            self.is_placed[block] = cfg.predecessors(block).iter().filter(is_forward).count() > 1;
        }
        // Where a loop's exits do not meet, the one that leads to the most code follows it.
        let mut main_exits = Vec::new();
        for id in loops.iter() {
            let targets = loops.blocks(id).iter().flat_map(|&block| function[block].terminator.successors());
            let exits: Vec<Block> = targets.filter(|&target| !loops.contains(id, target)).collect();
            if exits.iter().all(|&exit| !self.is_placed[exit] || (self.only_returns(exit) && exits.len() > 1)) {
                let candidates = exits.into_iter().filter(|&exit| !function[exit].cold);
                main_exits.extend(candidates.rev().max_by_key(|&exit| self.sizes[exit]));
            }
        }
        main_exits.into_iter().for_each(|exit| self.is_placed[exit] = true);
        for &block in cfg.order().iter().filter(|&&block| self.is_placed[block]) {
            let Some(parent) = dominators.parent(block) else { continue };
            let around = std::iter::successors(loops.innermost(parent), |&inner| loops.parent(inner));
            match around.take_while(|&id| !loops.contains(id, block)).last() {
                Some(left) => self.loop_followers[loops.header(left)].push(block),
                None => self.followers[parent].push(block),
            }
        }
    }

    fn only_returns(&self, block: Block) -> bool {
        self.function[block].instructions.is_empty() && self.function[block].terminator == Terminator::Return(None)
    }

    /// Writes `first` and all that it dominates. If it heads a loop, `is_open` says that this is the loop's body.
    fn sequence(&self, first: Block, mut is_open: bool, around: Surroundings) -> Vec<Node> {
        let (mut nodes, mut pending) = (Vec::new(), vec![first]);
        let may_nest = around.depth < MOST_DEPTH;
        while let Some(block) = pending.pop() {
            if !std::mem::take(&mut is_open) && self.loops.headed_by(block).is_some() {
                pending.extend(self.loop_followers[block].iter().rev());
                if may_nest {
                    let within = Some((block, pending.last().copied().or(around.next)));
                    let inside = Surroundings { next: Some(block), within, depth: around.depth + 1 };
                    nodes.push(Node::Loop(block, self.sequence(block, true, inside)));
                    continue;
                }
            }
            nodes.push(Node::Code(block));
            pending.extend(self.followers[block].iter().rev());
            let here = Surroundings { next: pending.last().copied().or(around.next), ..around };
            let onward = match &self.function[block].terminator {
                Terminator::Jump(_) => 0,
                Terminator::Branch(_, edges) => {
                    let size = |edge: usize| self.nested(block, edge).map_or(0, |target| self.sizes[target]);
                    let leaves = |edge: usize| Some(edges[edge].target) != here.next;
                    let small = usize::from((size(1), !leaves(1)) < (size(0), !leaves(0)));
                    let arm = self.arm(block, small, Surroundings { next: here.next.filter(|_| may_nest), ..here });
                    if may_nest && !escapes(&arm) {
                        let arms = [arm, self.arm(block, 1 - small, here)];
                        nodes.push(Node::If { block, taken: small, arms });
                        continue;
                    }
                    // An arm that never comes back is a guard, and the other goes on at this depth.
                    nodes.push(Node::If { block, taken: small, arms: [arm, Vec::new()] });
                    1 - small
                }
                _ => {
                    nodes.push(Node::Return(block));
                    continue;
                }
            };
            nodes.push(Node::Pass(block, onward));
            match self.nested(block, onward) {
                Some(target) => pending.push(target),
                None => nodes.extend(self.transfer(block, onward, here)),
            }
        }
        nodes
    }

    /// An edge's target, if it is written right there.
    fn nested(&self, block: Block, edge: usize) -> Option<Block> {
        let target = self.function[block].terminator.edges()[edge].target;
        let goes_back = self.loops.headed_by(target).is_some_and(|id| self.loops.contains(id, block));
        (!goes_back && !self.is_placed[target]).then_some(target)
    }

    fn arm(&self, block: Block, edge: usize, around: Surroundings) -> Vec<Node> {
        let rest = match self.nested(block, edge) {
            Some(target) => self.sequence(target, false, Surroundings { depth: around.depth + 1, ..around }),
            None => self.transfer(block, edge, around).into_iter().collect(),
        };
        [Node::Pass(block, edge)].into_iter().chain(rest).collect()
    }

    fn transfer(&self, block: Block, edge: usize, around: Surroundings) -> Option<Node> {
        let target = self.function[block].terminator.edges()[edge].target;
        Some(match around.within {
            _ if around.next == Some(target) => return None,
            Some((header, _)) if header == target => Node::Continue,
            Some((_, exit)) if exit == Some(target) => Node::Break,
            _ if self.only_returns(target) => Node::Return(target),
            _ => Node::Goto(target),
        })
    }
}

fn escapes(nodes: &[Node]) -> bool {
    matches!(nodes.last(), Some(Node::Break | Node::Continue | Node::Goto(_) | Node::Return(_)))
}
