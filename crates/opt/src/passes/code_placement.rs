//! `code-placement`: sinks values toward their uses, to shorten their lives.
//!
//! ```text
//! a = mul x, x                          branch c, then, out
//! b = load p                        then:
//! branch c, then, out       =>          b = load p      (aggressive, if nothing writes there)
//! then:                                 a = mul x, x
//!     store q, (add a, b)               store q, (add a, b)
//! ```
//!
//! A value first goes to the last block that dominates all its uses, but never into or out of a loop, and never past
//! a barrier. Within a block it then goes just before its first use, in the order that the strategy gives. The default
//! mode moves pure values. The aggressive mode also moves loads, up to the first write that may change them.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Dominators, Function, Op, Value};

use crate::Error;
use crate::analysis::{Alias, Loops, Reach, table};
use crate::pass::{Change, Context};

/// How many dominators are tried for one value. One that is used further away stays.
const MOST_STEPS: usize = 64;
/// How many loads may wait for their uses at once.
const MOST_WAITING_LOADS: usize = 64;

/// The order of the operands that an instruction needs, and of theirs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// Depth first: each operand follows all that computes it. This keeps few values live.
    GroupOperands,
    /// Breadth first: an instruction's operands are next to each other, and to it.
    MinimizeDistance,
}

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    place(function, context, Strategy::GroupOperands, false)
}

pub fn run_aggressive(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    place(function, context, Strategy::GroupOperands, true)
}

pub fn run_breadth_first(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    place(function, context, Strategy::MinimizeDistance, false)
}

pub fn run_aggressive_breadth_first(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    place(function, context, Strategy::MinimizeDistance, true)
}

fn place(function: &mut Function, context: &Context, strategy: Strategy, aggressive: bool) -> Result<Change, Error> {
    let (cfg, dominators, loops) = context.analyses.all(function);
    let alias = aggressive.then(|| context.alias(function));
    let mut changed = sink_across_blocks(
        function,
        context,
        &Sinker { cfg, dominators, loops, alias, epochs: epochs(function, cfg, loops) },
    );
    let mut scheduler = Scheduler {
        strategy,
        alias,
        waiting: table(function),
        depths: table(function),
        loads: Vec::new(),
        placed: Vec::new(),
    };
    for &block in cfg.order() {
        let order = scheduler.order(function, block);
        if let Some((_, &moved)) = order.iter().zip(&function[block].instructions).find(|(new, old)| new != old) {
            context.remarks.did(function[moved].location, "moved values closer to their uses in the block");
            changed = true;
        }
        function[block].instructions = order;
    }
    Ok(Change::Values.when(changed))
}

/// Numbers the stretches between barriers, at each block's start and end. No barrier lies between a point and one
/// that it dominates if they have the same number.
fn epochs(function: &Function, cfg: &Cfg, loops: &Loops) -> SecondaryMap<Block, [u32; 2]> {
    let waits = |block: Block| function[block].instructions.iter().any(|&value| is_barrier(function, value));
    let mut epochs = SecondaryMap::<Block, [u32; 2]>::new();
    if !cfg.order().iter().any(|&block| waits(block)) {
        return epochs;
    }
    for (fresh, &block) in (1..).step_by(2).zip(cfg.order()) {
        let is_quiet_loop = loops.headed_by(block).filter(|&id| !loops.blocks(id).iter().any(|&inner| waits(inner)));
        let sources =
            cfg.predecessors(block).iter().filter(|&&from| !is_quiet_loop.is_some_and(|id| loops.contains(id, from)));
        let start = sources
            .map(|&from| epochs[from][1])
            .reduce(|a, b| if a == b { a } else { 0 })
            .filter(|&epoch| epoch != 0)
            .unwrap_or(fresh);
        epochs[block] = [start, if waits(block) { fresh + 1 } else { start }];
    }
    epochs
}

/// A call may hold a barrier.
fn is_barrier(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Barrier | Op::Call(_))
}

struct Sinker<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    alias: Option<&'a Alias>,
    epochs: SecondaryMap<Block, [u32; 2]>,
}

/// Goes backward, so that all of a value's users have their places before it gets its own.
fn sink_across_blocks(function: &mut Function, context: &Context, sinker: &Sinker) -> bool {
    // The last block that dominates a value's uses so far. The entry stands for "too far apart to tell".
    let mut needed_in = table::<Option<Block>>(function);
    let note_use = |needed_in: &mut SecondaryMap<Value, Option<Block>>, value: Value, user: Block| {
        let common =
            sinker.ancestors(needed_in[value].unwrap_or(user)).find(|&block| sinker.dominators.dominates(block, user));
        needed_in[value] = Some(common.unwrap_or(Function::ENTRY));
    };
    let mut arrivals = SecondaryMap::<Block, Vec<Value>>::new();
    for &block in sinker.cfg.order().iter().rev() {
        function[block].terminator.uses().for_each(|value| note_use(&mut needed_in, value, block));
        let (mut staying, mut barrier_follows) = (Vec::new(), false);
        for &value in function[block].instructions.iter().rev() {
            barrier_follows |= is_barrier(function, value);
            let wanted = needed_in[value].filter(|&needed| needed != block && sinker.may_leave_block(function, value));
            let target = wanted.filter(|_| !barrier_follows).and_then(|needed| sinker.furthest_toward(block, needed));
            let target = target.unwrap_or(block);
            if target == block {
                if wanted.is_some() {
                    context.remarks.declined(function[value].location, "a loop or a barrier lies before its uses");
                }
                staying.push(value);
            } else {
                context.remarks.did(function[value].location, "sank a value into the block that uses it");
                arrivals[target].push(value);
            }
            function[value].operands.iter().for_each(|&operand| note_use(&mut needed_in, operand, target));
        }
        staying.reverse();
        function[block].instructions = staying;
    }
    for (block, values) in arrivals.iter() {
        function[block].instructions.splice(0..0, values.iter().rev().copied());
    }
    !arrivals.is_empty()
}

impl Sinker<'_> {
    fn ancestors(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.dominators.parent(block)).take(MOST_STEPS)
    }

    fn may_leave_block(&self, function: &Function, value: Value) -> bool {
        function[value].op.is_pure()
            || (function[value].op.is_plain_load() && self.alias.is_some_and(|alias| alias.place(value).is_read_only))
    }

    fn furthest_toward(&self, home: Block, needed: Block) -> Option<Block> {
        let is_allowed = |&block: &Block| {
            self.loops.innermost(block) == self.loops.innermost(home) && self.epochs[block][0] == self.epochs[home][1]
        };
        self.ancestors(needed)
            .take_while(|&block| block != home && self.dominators.dominates(home, block))
            .find(is_allowed)
    }
}

struct Scheduler<'a> {
    strategy: Strategy,
    alias: Option<&'a Alias>,
    /// The values that have been passed but not placed.
    waiting: SecondaryMap<Value, bool>,
    depths: SecondaryMap<Value, u32>,
    loads: Vec<Value>,
    placed: Vec<Value>,
}

impl Scheduler<'_> {
    fn order(&mut self, function: &Function, block: Block) -> Vec<Value> {
        let (instructions, mut stretch_start) = (&function[block].instructions, 0);
        for (index, &value) in instructions.iter().enumerate() {
            self.waiting[value] = true;
            if self.alias.is_some() && function[value].op.is_plain_load() && self.loads.len() < MOST_WAITING_LOADS {
                self.loads.push(value);
            } else if is_barrier(function, value) {
                self.place_all(function, &instructions[std::mem::replace(&mut stretch_start, index)..=index]);
            } else if !function[value].op.is_pure() {
                self.place_loads_before(function, value);
                self.place(function, value);
            }
        }
        self.place_all(function, &instructions[stretch_start..]);
        self.loads.clear();
        std::mem::take(&mut self.placed)
    }

    /// Places the values that nothing among them uses, and with those all the others.
    fn place_all(&mut self, function: &Function, values: &[Value]) {
        let used: rustc_hash::FxHashSet<Value> =
            values.iter().flat_map(|&value| function[value].operands.iter().copied()).collect();
        values.iter().filter(|value| !used.contains(value)).for_each(|&value| self.place(function, value));
    }

    fn place_loads_before(&mut self, function: &Function, writer: Value) {
        let Some(alias) = self.alias else { return };
        let written = alias.writes(function, writer);
        for load in std::mem::take(&mut self.loads) {
            if written != Reach::Nothing && written.may_change(alias.place(load)) {
                self.place(function, load);
            }
            self.loads.extend(self.waiting[load].then_some(load));
        }
    }

    /// Places a value, after those of its operands that are still waiting.
    fn place(&mut self, function: &Function, root: Value) {
        let mut path = Vec::from_iter(std::mem::take(&mut self.waiting[root]).then_some((root, 0)));
        let mut tree = Vec::new();
        while let Some((value, operand)) = path.pop() {
            match function[value].operands.get(operand) {
                Some(&next) => {
                    path.push((value, operand + 1));
                    path.extend(std::mem::take(&mut self.waiting[next]).then_some((next, 0)));
                }
                None => tree.push(value),
            }
        }
        if self.strategy == Strategy::MinimizeDistance {
            tree.iter().for_each(|&value| self.depths[value] = 0);
            for &user in tree.iter().rev() {
                function[user]
                    .operands
                    .iter()
                    .for_each(|&operand| self.depths[operand] = self.depths[operand].max(self.depths[user] + 1));
            }
            tree.sort_by_key(|&value| std::cmp::Reverse(self.depths[value]));
        }
        self.placed.extend(tree);
    }
}
