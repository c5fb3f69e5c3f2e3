//! Among which work-items each value is the same.
//!
//! Differences spread through operands, and through control: a join after a divergent branch varies, and so does a
//! value that is used after a loop which work-items leave at different times. Facts are about the work-items that run
//! an instruction together.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    AddressSpace, Block, Cfg, Dominators, Function, LaunchFacts, Op, Query, Shuffle, SubGroupQuery, Terminator, Type,
    Value,
};

use super::{Loop, Loops, defining_blocks, is_reducible, table};

/// From the widest agreement to none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    #[default]
    Grid,
    Group,
    SubGroup,
    /// `base + stride * lane` in each sub-group, modulo the value's width.
    Affine(i64),
    Varying,
}

impl Spread {
    /// Whether the lanes of a sub-group agree.
    pub fn is_uniform(self) -> bool {
        self <= Spread::SubGroup
    }

    fn stride(self) -> Option<i64> {
        match self {
            Spread::Affine(stride) => Some(stride),
            Spread::Varying => None,
            _ => Some(0),
        }
    }

    /// For a value that is either of two, by a choice with this spread.
    fn join(self, other: Spread, choice: Spread) -> Spread {
        if self.stride() == other.stride() && choice.is_uniform() {
            self.max(other).max(choice)
        } else {
            Spread::Varying
        }
    }
}

pub struct Uniformity {
    spreads: SecondaryMap<Value, Option<Spread>>,
    homes: SecondaryMap<Value, Option<Block>>,
    /// The spread of the edge by which work-items reach each block.
    joins: SecondaryMap<Block, Spread>,
    /// The spread of the trip on which they leave each loop.
    exits: SecondaryMap<Loop, Spread>,
}

impl Uniformity {
    pub fn new(
        function: &Function,
        (cfg, dominators, loops): (&Cfg, &Dominators, &Loops),
        launch: Option<&LaunchFacts>,
    ) -> Uniformity {
        let rows_hold_sub_groups = function.kernel.as_ref().is_some_and(|kernel| {
            let group = launch
                .map(|launch| launch.local)
                .or(kernel.required_group_size.filter(|_| !kernel.allows_short_groups));
            group.is_some_and(|[width, height, depth]| {
                width.is_multiple_of(kernel.sub_group_size()) || height * depth == 1
            })
        });
        let facts = Uniformity {
            spreads: table(function),
            homes: defining_blocks(function, cfg),
            joins: SecondaryMap::new(),
            exits: SecondaryMap::new(),
        };
        let mut solver = Solver {
            facts,
            function,
            cfg,
            loops,
            rows_hold_sub_groups,
            is_reducible: is_reducible(cfg, || dominators),
            branches: SecondaryMap::new(),
            changed: true,
        };
        let param = if function.kernel.is_some() { Spread::Grid } else { Spread::Varying };
        function.params().iter().for_each(|&value| solver.facts.spreads[value] = Some(param));
        while std::mem::take(&mut solver.changed) {
            cfg.order().iter().for_each(|&block| solver.visit(block));
        }
        solver.facts
    }

    pub fn home(&self, value: Value) -> Option<Block> {
        self.homes[value]
    }

    /// The spread of `value` where `block` uses it.
    pub fn at(&self, loops: &Loops, value: Value, block: Block) -> Spread {
        let own = self.spreads[value].unwrap_or_default();
        let around = std::iter::successors(self.homes[value].and_then(|home| loops.innermost(home)), |&inner| {
            loops.parent(inner)
        });
        around
            .take_while(|&left| !loops.contains(left, block))
            .fold(own, |spread, left| spread.join(spread, self.exits[left]))
    }
}

struct Solver<'a> {
    facts: Uniformity,
    function: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    /// No sub-group spans two rows of its group.
    rows_hold_sub_groups: bool,
    /// Otherwise joins are not looked for, and every block parameter and load varies.
    is_reducible: bool,
    /// The spread with which each block's branch has been followed.
    branches: SecondaryMap<Block, Spread>,
    changed: bool,
}

impl Solver<'_> {
    fn visit(&mut self, block: Block) {
        let function = self.function;
        for &value in &function[block].instructions {
            let spread = self.transfer(value, block);
            self.raise(value, spread, Spread::Grid);
        }
        if let Terminator::Branch(condition, _) = function[block].terminator {
            let spread = self.facts.at(self.loops, condition, block);
            if std::mem::replace(&mut self.branches[block], spread) != spread {
                self.part(block, spread);
            }
        }
        for edge in function[block].terminator.edges() {
            let choice = if self.is_reducible { self.facts.joins[edge.target] } else { Spread::Varying };
            for (&param, &arg) in
                function[edge.target].params.iter().zip(&edge.args).filter(|&(_, &arg)| function[arg].op != Op::Undef)
            {
                self.raise(param, self.facts.at(self.loops, arg, edge.target), choice);
            }
        }
    }

    fn raise(&mut self, value: Value, spread: Spread, choice: Spread) {
        let risen = self.facts.spreads[value].unwrap_or(spread).join(spread, choice);
        self.changed |= self.facts.spreads[value].replace(risen) != Some(risen);
    }

    fn transfer(&self, value: Value, block: Block) -> Spread {
        let data = &self.function[value];
        let operand = |index: usize| self.facts.at(self.loops, data.operands[index], block);
        let widest = (0..data.operands.len()).map(operand).max().unwrap_or_default();
        let plain = if widest.is_uniform() { widest } else { Spread::Varying };
        let may_be_private = || {
            matches!(self.function[data.operands[0]].ty, Type::Pointer(AddressSpace::Private | AddressSpace::Generic))
        };
        match data.op {
            Op::WorkItem(query, axis) => self.query(query, axis),
            Op::SubGroup(SubGroupQuery::Lane) => Spread::Affine(1),
            Op::SubGroup(SubGroupQuery::Id) | Op::Ballot => Spread::SubGroup,
            Op::SubGroup(SubGroupQuery::Count) => self.group_size(),
            Op::SlotAddress(_) | Op::Atomic(..) | Op::CompareExchange(_) | Op::Call(_) => Spread::Varying,
            Op::Load(access) if access.volatile || may_be_private() || !self.is_reducible => Spread::Varying,
            // Each group has its own local memory, at the same addresses.
            Op::Load(_) if self.function[data.operands[0]].ty == Type::Pointer(AddressSpace::Local) => {
                plain.max(Spread::Group)
            }
            Op::Load(_) | Op::ImageSample => plain,
            Op::AssumeUniform | Op::FirstActive => widest.min(Spread::SubGroup),
            Op::Shuffle(_) if operand(0).is_uniform() => operand(0),
            Op::Shuffle(Shuffle::Absolute) if operand(1).is_uniform() => Spread::SubGroup,
            Op::Select => operand(1).join(operand(2), operand(0)),
            op if !op.is_pure() => Spread::Varying,
            _ if widest.is_uniform() => widest,
            _ => match self
                .stride(value, |index| operand(index).stride())
                .map(|stride| data.ty.sign_extend(stride as u64))
            {
                Some(0) => Spread::SubGroup,
                stride => stride.map_or(Spread::Varying, Spread::Affine),
            },
        }
    }

    fn stride(&self, value: Value, operand: impl Fn(usize) -> Option<i64>) -> Option<i64> {
        let data = &self.function[value];
        let constant = || self.function.as_constant(data.operands[1]);
        Some(match data.op {
            Op::Add | Op::Offset => operand(0)?.wrapping_add(operand(1)?),
            Op::Sub => operand(0)?.wrapping_sub(operand(1)?),
            Op::Mul => operand(0)?.wrapping_mul(constant()? as i64),
            Op::Shl => operand(0)? << (constant()? % u64::from(data.ty.bits())),
            Op::Trunc | Op::CastSpace => operand(0)?,
            _ => return None,
        })
    }

    fn group_size(&self) -> Spread {
        let may_differ = self.function.kernel.as_ref().is_none_or(|kernel| kernel.allows_short_groups);
        if may_differ { Spread::Group } else { Spread::Grid }
    }

    fn query(&self, query: Query, axis: u8) -> Spread {
        match query {
            Query::GlobalId | Query::LocalId if !self.rows_hold_sub_groups => Spread::Varying,
            Query::GlobalId | Query::LocalId if axis == 0 => Spread::Affine(1),
            Query::GlobalId | Query::LocalId => Spread::SubGroup,
            Query::GroupId => Spread::Group,
            Query::LocalSize => self.group_size(),
            Query::GlobalSize
            | Query::EnqueuedLocalSize
            | Query::GroupCount
            | Query::GlobalOffset
            | Query::Dimensions => Spread::Grid,
        }
    }

    /// Follows the work-items that a branch parts, through each loop around it that they leave apart.
    fn part(&mut self, source: Block, spread: Spread) {
        let mut targets: Vec<Block> = self.function[source].terminator.successors().collect();
        let mut within = self.loops.innermost(source);
        while let Some(left) = within {
            if !self.find_joins(&targets, Some(left), spread) || self.facts.exits[left] >= spread {
                return;
            }
            (self.facts.exits[left], self.changed) = (spread, true);
            let successors =
                self.loops.blocks(left).iter().flat_map(|&block| self.function[block].terminator.successors());
            targets = successors.filter(|&target| !self.loops.contains(left, target)).collect();
            within = self.loops.parent(left);
        }
        self.find_joins(&targets, None, spread);
    }

    /// Labels each of `targets`, and lets the labels flow forward: a block that two reach is a join. Tells whether
    /// some of the work-items may leave the loop without the others.
    fn find_joins(&mut self, targets: &[Block], within: Option<Loop>, spread: Spread) -> bool {
        let header = within.map(|id| self.loops.header(id));
        let mut front = BTreeMap::new();
        let mut arrivals: Vec<(Block, usize)> = targets.iter().copied().zip(0..).collect();
        let (mut next_label, mut goes_round, mut leaves) = (targets.len(), false, false);
        loop {
            for (target, label) in arrivals.drain(..) {
                if within.is_some_and(|id| !self.loops.contains(id, target)) {
                    leaves = true;
                } else if Some(target) == header {
                    goes_round = true;
                } else if front
                    .insert(self.cfg.position(target), (target, label))
                    .is_some_and(|(_, other)| other != label)
                {
                    front.insert(self.cfg.position(target), (target, next_label));
                    next_label += 1;
                    self.mark_join(target, spread);
                }
            }
            let Some((position, (block, label))) = front.pop_first() else { break };
            if front.values().all(|&(_, other)| other == label) {
                break;
            }
            let is_onward = |&next: &Block| {
                self.cfg.position(next) > position
                    || Some(next) == header
                    || within.is_some_and(|id| !self.loops.contains(id, next))
            };
            arrivals.extend(self.function[block].terminator.successors().filter(is_onward).map(|next| (next, label)));
        }
        // Work-items that went round while others were still in the trip may meet those at the header, or never.
        if let Some(header) =
            header.filter(|_| goes_round && within.is_some_and(|id| self.loops.latches(id, self.cfg).count() > 1))
        {
            self.mark_join(header, spread);
        }
        leaves || goes_round
    }

    fn mark_join(&mut self, block: Block, spread: Spread) {
        self.changed |= self.facts.joins[block] < spread;
        self.facts.joins[block] = self.facts.joins[block].max(spread);
    }
}
