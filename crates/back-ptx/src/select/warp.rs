//! Sub-groups, as warps or as aligned parts of them.
//!
//! Each operation names the lanes that take part: its block's [`Company`], which is kept in a register. Reading
//! `activemask` in its place would give only those lanes that happen to have arrived.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Function, Op, Shuffle, SubGroupQuery, Type, Value};
use lanewright_opt::analysis::{Analyses, Company, Source, Uniformity, instructions, needs_company};

use super::Selector;
use super::integer::Sign;
use crate::code::{Class, Operand, Register};
use crate::{Architecture, Unit, entry};

#[derive(Default)]
pub(super) struct Plan {
    /// The kernel's sub-group size.
    pub size: u32,
    sources: SecondaryMap<Block, Option<Source>>,
    /// For blocks whose source is not `Same`.
    masks: SecondaryMap<Block, Option<Register>>,
    /// No sub-group is short.
    starts_whole: bool,
}

impl Plan {
    /// A branch that all lanes take alike needs no vote, and a loop that has no other no register.
    pub fn new(unit: &Unit, function: &Function, analyses: &Analyses) -> Plan {
        let size = function.kernel.as_ref().map_or(Architecture::WARP_SIZE, |kernel| kernel.sub_group_size());
        let starts_whole = entry::group_size(unit, function)
            .is_some_and(|[x, y, z]| x.wrapping_mul(y).wrapping_mul(z).is_multiple_of(size));
        let (mut plan, cfg) = (Plan { size, starts_whole, ..Plan::default() }, analyses.cfg(function));
        if !instructions(function, cfg.order()).any(|value| needs_company(function[value].op)) {
            return plan;
        }
        let Ok(company) = Company::new(function, analyses) else { unreachable!("`gather-lanes` has run") };
        let (uniformity, loops) =
            (Uniformity::new(function, analyses.all(function), unit.options.launch), analyses.loops(function));
        let agree = |from: Block| {
            function[from].terminator.operand().is_some_and(|test| uniformity.at(loops, test, from).is_uniform())
        };
        for &block in cfg.order() {
            plan.sources[block] = company.source(block).map(|source| match source {
                Source::Taken(from, _) if agree(from) => Source::Same(from),
                _ => source,
            });
        }
        for header in loops.iter().rev().map(|id| loops.header(id)) {
            if let Some(Source::Carried { preheader, latch }) = plan.sources[header]
                && plan.owner(latch) == header
            {
                plan.sources[header] = Some(Source::Same(preheader));
            }
        }
        plan
    }

    /// The block whose register holds this one's company.
    fn owner(&self, mut block: Block) -> Block {
        while let Some(Source::Same(from)) = self.sources[block] {
            block = from;
        }
        block
    }
}

impl Selector<'_, '_> {
    /// At the start of a block.
    pub(super) fn find_company(&mut self) {
        let asked = match self.warp.sources[self.block] {
            Some(Source::Survivors(fork)) => self.mask(fork).into(),
            Some(Source::Start) => {
                let (lanes, first) = (i64::from((u32::MAX >> (32 - self.warp.size)) as i32), self.first_of_sub_group());
                self.compute(Class::Word, "shl.b32", [lanes.into(), first])
            }
            _ => return,
        };
        // A lane that has finished, or that a short group lacks, is not waited for and counts as a no.
        let present = if self.is_whole() {
            asked
        } else {
            let yes = self.compute(Class::Predicate, "mov.pred", [1.into()]);
            self.vote(yes, asked)
        };
        let mask = self.mask(self.block);
        self.assign(mask, present);
    }

    /// At the end of a block, given the condition of its branch.
    pub(super) fn pass_company(&mut self, condition: Option<Register>) {
        let mut taking_first = None;
        for target in self.function[self.block].terminator.successors() {
            let company = match (self.warp.sources[target], condition) {
                (Some(Source::Carried { .. }), _) => self.mask(self.block).into(),
                (Some(Source::Taken(_, edge)), Some(condition)) => {
                    let own = Operand::Register(self.mask(self.block));
                    let first = taking_first.get_or_insert_with(|| self.vote(condition.into(), own.clone())).clone();
                    if edge == 0 { first } else { self.compute(Class::Word, "xor.b32", [own, first]) }
                }
                _ => continue,
            };
            let mask = self.mask(target);
            self.assign(mask, company);
        }
    }

    pub(super) fn warp_barrier(&mut self) {
        let mask = self.mask(self.block);
        self.perform("bar.warp.sync", [mask.into()]);
    }

    pub(super) fn ballot(&mut self, holds: Value) -> Operand {
        let (holds, mask) = (self.operand(holds), self.mask(self.block));
        let terms = [self.vote(holds, mask.into()), self.first_of_sub_group()];
        let lanes = self.compute(Class::Word, "shr.u32", terms);
        self.widen(lanes, Sign::Unsigned)
    }

    pub(super) fn shuffle(&mut self, op: Op, ty: Type, operands: &[Value]) -> Operand {
        let (mask, first_of_all) = (Operand::Register(self.mask(self.block)), self.first_of_sub_group());
        let mut source = if self.is_whole() {
            first_of_all.clone()
        } else {
            let reversed = self.compute(Class::Word, "brev.b32", [mask.clone()]);
            self.compute(Class::Word, "clz.b32", [reversed])
        };
        if let Op::Shuffle(kind) = op {
            let (lane, mut is_valid) = self.wanted_lane(kind, operands[1]);
            let in_warp = self.compute(Class::Word, "add.s32", [lane, first_of_all]);
            if !self.is_whole() {
                let shifted = self.compute(Class::Word, "shr.u32", [mask.clone(), in_warp.clone()]);
                let bit = self.compute(Class::Word, "and.b32", [shifted, 1.into()]);
                let is_active = self.unpack(Type::Bool, bit);
                is_valid = self.compute(Class::Predicate, "and.pred", [is_valid, is_active]);
            }
            source = self.choose(Class::Word, &is_valid, in_warp, source);
        }
        let value = self.operand(operands[0]);
        let packed = self.pack(ty, value);
        let fetch = |this: &mut Self, word| {
            let word = this.in_register(Class::Word, word).into();
            this.compute(Class::Word, "shfl.sync.idx.b32", [word, source.clone(), 31.into(), mask.clone()])
        };
        if Class::of(ty) != Class::Long {
            let word = fetch(self, packed);
            return self.unpack(ty, word);
        }
        let halves = [(); 2].map(|()| Operand::Register(self.code.registers.push(Class::Word)));
        let long = self.in_register(Class::Long, packed);
        self.emit("mov.b64", Some(Operand::Vector(halves.to_vec())), [long.into()]).has_effect = false;
        let fetched = halves.map(|half| fetch(self, half));
        self.compute(Class::Long, "mov.b64", [Operand::Vector(fetched.into())])
    }

    /// A lane's number in the sub-group, and whether there can be such a lane.
    fn wanted_lane(&mut self, kind: Shuffle, number: Value) -> (Operand, Operand) {
        let (own, given) = (self.sub_group(SubGroupQuery::Lane), self.operand(number));
        let lane = match kind {
            Shuffle::Absolute => given.clone(),
            Shuffle::Xor => self.compute(Class::Word, "xor.b32", [own, given.clone()]),
            Shuffle::Up => self.compute(Class::Word, "sub.s32", [own, given.clone()]),
            Shuffle::Down => self.compute(Class::Word, "add.s32", [own, given.clone()]),
        };
        // A huge distance must not wrap around to a lane.
        let both = self.compute(Class::Word, "or.b32", [lane.clone(), given]);
        let is_valid = self.compute(Class::Predicate, "setp.lt.u32", [both, i64::from(self.warp.size).into()]);
        (lane, is_valid)
    }

    fn vote(&mut self, holds: Operand, mask: Operand) -> Operand {
        self.compute(Class::Word, "vote.sync.ballot.b32", [holds, mask])
    }

    fn mask(&mut self, block: Block) -> Register {
        let owner = self.warp.owner(block);
        *self.warp.masks[owner].get_or_insert_with(|| self.code.registers.push(Class::Word))
    }

    fn is_whole(&self) -> bool {
        self.warp.starts_whole && self.warp.owner(self.block) == Function::ENTRY
    }

    /// The place in its warp of the sub-group's lane 0.
    fn first_of_sub_group(&mut self) -> Operand {
        if self.warp.size == Architecture::WARP_SIZE {
            return 0.into();
        }
        let in_warp = self.compute(Class::Word, "mov.u32", [Operand::name("%laneid")]);
        self.compute(Class::Word, "and.b32", [in_warp, (-i64::from(self.warp.size)).into()])
    }
}
