//! Which values get variables, whether those are signed, and where they are declared.
//!
//! A value with one use nearby is written where it is used, unless the source has a name for it. A load moves so only if
//! no statement lies between, which keeps the order that the optimizer has chosen.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use lanewright_back_opencl::{Fitted, is_pure_call};
use lanewright_ir::{Block, Cfg, Dominators, Flags, Function, FunctionId, IntCondition, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::structure::{self, Node};

/// The most operations in one expression.
const MOST_SIZE: u32 = 8;

pub struct Plan<'a> {
    id: FunctionId,
    pub names: SecondaryMap<Value, Option<&'a str>>,
    pub uses: SecondaryMap<Value, u32>,
    /// It is written out at each of its uses.
    pub is_inline: SecondaryMap<Value, bool>,
    /// Whether its variable is, if that has been settled.
    pub is_signed: SecondaryMap<Value, Option<bool>>,
    /// Variables that are used outside the braces that they are set in, and so are declared at the top.
    pub hoisted: Vec<Value>,
    pub is_hoisted: SecondaryMap<Value, bool>,
    /// The parameters of other blocks that are declared before a block's branch.
    pub declared_in: SecondaryMap<Block, Vec<Value>>,
    pub has_label: SecondaryMap<Block, bool>,
}

impl<'a> Plan<'a> {
    pub fn new(fitted: &'a Fitted, id: FunctionId) -> (Plan<'a>, Vec<Node>) {
        let function = &fitted.module.functions[id];
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(function, &cfg);
        let nodes = structure::of(function, &cfg, &dominators);
        let (uses, is_inline, is_signed, hoisted, is_hoisted, declared_in, has_label) = Default::default();
        let names = fitted.names.for_values(function, &cfg);
        let mut plan = Plan { id, names, uses, is_inline, is_signed, hoisted, is_hoisted, declared_in, has_label };
        let mut scopes = Scopes::default();
        scopes.enter(&nodes, &mut plan.has_label);
        let users = plan.count_uses(function, &cfg);
        for &block in cfg.order() {
            plan.choose_inline(fitted, function, block, &users);
        }
        plan.declare(function, &cfg, &dominators, &scopes, &users);
        (plan, nodes)
    }

    /// Gives the blocks that use each value.
    fn count_uses(&mut self, function: &Function, cfg: &Cfg) -> SecondaryMap<Value, Vec<Block>> {
        let (mut users, mut votes) = (SecondaryMap::<Value, Vec<Block>>::new(), SecondaryMap::<Value, i32>::new());
        for &block in cfg.order() {
            let listed = || function[block].instructions.iter().map(|&value| &function[value]);
            for used in listed().flat_map(|data| data.operands.iter().copied()).chain(function[block].terminator.uses())
            {
                self.uses[used] += 1;
                if users[used].last() != Some(&block) {
                    users[used].push(block);
                }
            }
            listed()
                .for_each(|data| data.operands.iter().for_each(|&operand| votes[operand] += vote(data.op, data.flags)));
        }
        for (value, &vote) in votes.iter().filter(|(_, vote)| **vote != 0) {
            self.is_signed[value] = Some(vote > 0);
        }
        users
    }

    fn choose_inline(
        &mut self,
        fitted: &Fitted,
        function: &Function,
        block: Block,
        users: &SecondaryMap<Value, Vec<Block>>,
    ) {
        let data = &function[block];
        // For each value, the place of the statement that its nearest use is written in, from the block's end.
        let mut roots = FxHashMap::<Value, usize>::default();
        let mut sizes = vec![0; data.instructions.len() + 1];
        roots.extend(data.terminator.uses().map(|value| (value, 0)));
        let passed: FxHashSet<Value> = data.terminator.edges().iter().flat_map(|edge| edge.args.clone()).collect();
        let mut next_statement = 0;
        for (&value, place) in data.instructions.iter().rev().zip(1..) {
            let (op, root) = (function[value].op, roots.get(&value).copied().filter(|_| users[value] == [block]));
            // The parameter that a named value is passed to has its name.
            let is_anonymous = self.names[value].is_none() || passed.contains(&value);
            let is_single = self.uses[value] == 1 && is_anonymous && root.is_some_and(|root| sizes[root] < MOST_SIZE);
            let is_simple = |&operand: &Value| function[operand].op != Op::Offset;
            self.is_inline[value] = match op {
                Op::SlotAddress(_) | Op::GlobalAddress(_) => true,
                Op::Offset if self.uses[value] == 2 => root.is_some() && function[value].operands.iter().all(is_simple),
                Op::Load(_) => is_single && !op.is_volatile() && root == Some(next_statement),
                Op::Extract(_) => {
                    is_single || (root.is_some() && is_anonymous && self.uses[function[value].operands[0]] > 1)
                }
                _ => is_single && (op.is_pure() || is_pure_call(&fitted.module, function, value)),
            };
            let written_in = root.filter(|_| self.is_inline[value]).unwrap_or(place);
            // What is written more than once must find its operands in variables.
            let is_repeated = self.is_inline[value] && self.uses[value] > 1;
            // A vector that may alias is read one component at a time.
            let is_split = matches!((op, function[value].ty), (Op::Load(_), Type::Vector(..)))
                && !fitted.pointees.of(self.id, function[value].operands[0]).is_exact;
            for &operand in &function[value].operands {
                self.uses[operand] += u32::from(is_repeated || is_split) * 2;
                roots.insert(operand, written_in);
            }
            sizes[written_in] += u32::from(!passed.contains(&value));
            if !self.is_inline[value] {
                next_statement = place;
            }
        }
    }

    fn declare(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        dominators: &Dominators,
        scopes: &Scopes,
        users: &SecondaryMap<Value, Vec<Block>>,
    ) {
        for &block in cfg.order() {
            let sees = |home: Block, others: &[Block]| others.iter().all(|&other| scopes.encloses(home, other));
            if let Some(parent) = dominators.parent(block) {
                let is_set_in_sight = sees(parent, cfg.predecessors(block));
                for &param in &function[block].params {
                    let is_in_sight = is_set_in_sight && sees(parent, &users[param]);
                    if is_in_sight { &mut self.declared_in[parent] } else { &mut self.hoisted }.push(param);
                }
            }
            let variables = function[block].instructions.iter().filter(|&&value| !self.is_inline[value]);
            self.hoisted.extend(variables.filter(|&&value| !sees(block, &users[value])));
        }
        self.hoisted.iter().for_each(|&value| self.is_hoisted[value] = true);
    }
}

/// Whether an instruction would rather have signed operands, if it cares.
fn vote(op: Op, flags: Flags) -> i32 {
    match op {
        Op::Add | Op::Sub | Op::Mul => flags.contains(Flags::NO_SIGNED_WRAP).into(),
        Op::SDiv
        | Op::SRem
        | Op::SMin
        | Op::SMax
        | Op::SMulHigh
        | Op::AShr
        | Op::SExt
        | Op::SignedToFloat
        | Op::Abs => 1,
        Op::UDiv | Op::URem | Op::UMin | Op::UMax | Op::UMulHigh | Op::LShr | Op::ZExt | Op::UnsignedToFloat => -1,
        Op::ICmp(IntCondition::Eq | IntCondition::Ne) => 0,
        Op::ICmp(condition) => 2 * i32::from(condition.is_signed()) - 1,
        _ => 0,
    }
}

/// The braces that each block is written in, as a range of numbers that those inside them lie within.
#[derive(Default)]
struct Scopes {
    of_block: SecondaryMap<Block, usize>,
    ranges: Vec<Range<usize>>,
}

impl Scopes {
    fn enter(&mut self, nodes: &[Node], has_label: &mut SecondaryMap<Block, bool>) {
        let scope = self.ranges.len();
        self.ranges.push(scope..scope);
        for node in nodes {
            match node {
                Node::Code(block) => self.of_block[*block] = scope,
                Node::If { arms, .. } => arms.iter().for_each(|arm| self.enter(arm, has_label)),
                Node::Loop(_, body) => self.enter(body, has_label),
                Node::Goto(target) => has_label[*target] = true,
                Node::Pass(..) | Node::Break | Node::Continue | Node::Return(_) => {}
            }
        }
        self.ranges[scope].end = self.ranges.len();
    }

    fn encloses(&self, outer: Block, inner: Block) -> bool {
        self.ranges[self.of_block[outer]].contains(&self.of_block[inner])
    }
}
