//! Lets a work-item fail while the rest of its group goes on to a barrier. In OpenCL it must not just return: the others
//! would hang, or run on in its place with values that it never computed.
//!
//! ```text
//!     branch ok, rest, broken              branch ok, rest, broken
//! broken:                              broken:
//!     return                               store failed, turn + 2
//! rest:                          =>        jump meet
//!     barrier                          rest:
//!                                          jump meet
//!                                      meet:
//!                                          barrier
//!                                          turn += 2
//!                                          branch load failed == turn, leave, onward
//! ```
//!
//! The work-item cannot know which barrier the others will reach, or whether they will end. So all that a stretch of code
//! between barriers can lead to becomes one barrier, after which each goes its way. The flag holds a turn, so that a
//! work-item that has run ahead and failed does not stop one that is still reading it for the turn before.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    Access, AddressSpace, Block, Builder, Cfg, Function, GlobalData, IntCondition, Layout, Linkage, Module, Op,
    SlotData, Terminator, Type, Value,
};
use lanewright_opt::analysis::Analyses;
use lanewright_opt::{make_reducible, repair_stranded};

use crate::{Native, Span};

const WORD: Layout = Layout { size: 4, align: 4 };
const PLAIN: Access = Access { align_log2: 2, volatile: false };
const SHARED: Access = Access { align_log2: 2, volatile: true };

/// `failing` are the blocks that return because they have failed.
pub fn leave_together(module: &mut Module, function: &mut Function, failing: &[Block]) {
    let original = function.clone();
    let resumptions = cut_at_barriers(module, function);
    let stretches = stretches(function, &resumptions);
    let needs_meeting = |stretch: &Vec<Block>| {
        stretch.iter().any(|block| failing.contains(block)) && stretch.iter().any(|&block| resumptions[block].is_some())
    };
    if !stretches.iter().any(needs_meeting) {
        *function = original;
        return;
    }
    let (failed, turn) = declare_state(module, function);
    for stretch in &stretches {
        if needs_meeting(stretch) {
            meet(function, stretch, &resumptions, failing, (failed, turn));
        } else {
            for &block in stretch.iter().filter(|&&block| resumptions[block].is_some()) {
                at_end(function, block).emit(Op::Barrier, Type::Void, &[]);
            }
        }
    }
    start(function, failed, turn);
    repair_stranded(function, &Analyses::default());
    make_reducible(function);
}

fn at_end(function: &mut Function, block: Block) -> Builder<'_> {
    Builder { location: function[block].location, function, block }
}

/// Ends a block in place of each barrier, and before each collective of the group. Gives the block that goes on from each.
fn cut_at_barriers(module: &Module, function: &mut Function) -> SecondaryMap<Block, Option<Block>> {
    let mut resumptions = SecondaryMap::new();
    for mut block in Cfg::new(function).order().to_vec() {
        let terminator = std::mem::take(&mut function[block].terminator);
        for value in std::mem::take(&mut function[block].instructions) {
            let op = function[value].op;
            let native = if let Op::Call(callee) = op { Native::of(&module.functions[callee]) } else { None };
            if op == Op::Barrier || matches!(native, Some(Native::Collective(it)) if it.span == Span::WorkGroup) {
                let next = function.add_block();
                function[next].location = function[block].location;
                at_end(function, block).jump(next, &[]);
                (resumptions[block], block) = (Some(next), next);
            }
            function[block].instructions.extend((op != Op::Barrier).then_some(value));
        }
        function[block].terminator = terminator;
    }
    resumptions
}

/// The sets of blocks that are joined by edges that cross no barrier.
fn stretches(function: &Function, resumptions: &SecondaryMap<Block, Option<Block>>) -> Vec<Vec<Block>> {
    let (cfg, mut is_seen, mut found) = (Cfg::new(function), SecondaryMap::<Block, bool>::new(), Vec::new());
    for &first in cfg.order() {
        let (mut stretch, mut pending) = (Vec::new(), vec![first]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_seen[block], true) {
                stretch.push(block);
                pending.extend(function[block].terminator.successors().filter(|_| resumptions[block].is_none()));
                pending.extend(cfg.predecessors(block).iter().filter(|&&from| resumptions[from].is_none()));
            }
        }
        found.push(stretch);
    }
    found
}

/// The addresses of the group's flag and of the work-item's turn, which no block lists yet.
fn declare_state(module: &mut Module, function: &mut Function) -> (Value, Value) {
    let (name, space, (contents, relocations)) = ("failed_turn".to_owned(), AddressSpace::Local, Default::default());
    let flag = module.globals.push(GlobalData {
        name,
        linkage: Linkage::Internal,
        space,
        layout: WORD,
        contents,
        relocations,
    });
    let turn = function.slots.push(SlotData { name: "turn".to_owned(), layout: WORD });
    let mut address = |op, space| function.add_value(op, Type::Pointer(space), &[], Default::default());
    (address(Op::GlobalAddress(flag), space), address(Op::SlotAddress(turn), AddressSpace::Private))
}

/// A turn is odd, so that it never equals a flag that has not been set.
fn start(function: &mut Function, failed: Value, turn: Value) {
    let body = std::mem::replace(&mut function[Function::ENTRY].instructions, vec![failed, turn]);
    let mut builder = Builder::new(function, Function::ENTRY);
    let [zero, one] = [0, 1].map(|number| builder.constant(Type::I32, number));
    builder.store(failed, zero, SHARED);
    builder.store(turn, one, PLAIN);
    builder.emit(Op::Barrier, Type::Void, &[]);
    function[Function::ENTRY].instructions.extend(body);
}

fn meet(
    function: &mut Function,
    stretch: &[Block],
    resumptions: &SecondaryMap<Block, Option<Block>>,
    failing: &[Block],
    (failed, turn): (Value, Value),
) {
    let next_turn = |builder: &mut Builder| {
        let current = builder.load(Type::I32, turn, PLAIN);
        builder.binary_constant(Op::Add, current, 2)
    };
    let [meeting, leave, onward] = [(); 3].map(|()| function.add_block());
    function[leave].terminator = Terminator::Return(None);
    let (way, mut ways) = (function.add_param(meeting, Type::I32), Vec::new());
    for &block in stretch {
        let ends = function[block].terminator == Terminator::Return(None);
        let mut builder = at_end(function, block);
        if failing.contains(&block) {
            let next = next_turn(&mut builder);
            builder.store(failed, next, SHARED);
        }
        if ends || resumptions[block].is_some() {
            ways.extend(resumptions[block]);
            let number = builder.constant(Type::I32, if ends { 0 } else { ways.len() as u64 });
            builder.jump(meeting, &[number]);
        }
    }
    let mut builder = Builder::new(function, meeting);
    builder.emit(Op::Barrier, Type::Void, &[]);
    let (next, flag) = (next_turn(&mut builder), builder.load(Type::I32, failed, SHARED));
    builder.store(turn, next, PLAIN);
    let has_failed = builder.icmp(IntCondition::Eq, flag, next);
    builder.branch(has_failed, leave, onward);
    builder.block = onward;
    for (target, number) in ways.into_iter().zip(1..) {
        let (number, otherwise) = (builder.constant(Type::I32, number), builder.function.add_block());
        let is_wanted = builder.icmp(IntCondition::Eq, way, number);
        builder.branch(is_wanted, target, otherwise);
        builder.block = otherwise;
    }
    builder.jump(leave, &[]);
}
