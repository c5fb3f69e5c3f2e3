//! Ways of changing a function that several passes need.

mod cloner;
mod dispatch;
mod functions;
mod induction;
mod respace;
mod shared_bodies;
mod substitution;
mod types;
mod variables;

pub use cloner::{Cloner, compact};
pub use dispatch::{add_dispatch, repair_stranded};
pub use functions::{drop_unneeded_functions, extract_kernels, lend, needed_functions, roots};
pub use induction::{Induction, Progression};
use lanewright_ir::{Access, Block, Builder, Edge, Flags, Function, Op, Operands, Terminator, Type, Value};
pub use respace::{address_count, coerce, respace};
pub use shared_bodies::{leave_for_call, share_bodies};
use smallvec::SmallVec;
pub use substitution::Substitution;
pub use types::make_structures;
pub use variables::{Variable, Variables, repair_ssa};

use crate::analysis::Analyses;
use crate::pass::Change;

/// Lists a block's instructions anew. `rewrite` may emit others at an instruction's location, and says whether the
/// instruction itself follows them.
pub fn rewrite_block(function: &mut Function, block: Block, mut rewrite: impl FnMut(&mut Builder, Value) -> bool) {
    let capacity = function[block].instructions.len();
    let old = std::mem::replace(&mut function[block].instructions, Vec::with_capacity(capacity));
    let mut builder = Builder::new(function, block);
    for value in old {
        builder.location = builder.function[value].location;
        if rewrite(&mut builder, value) {
            builder.function[block].instructions.push(value);
        }
    }
}

/// Makes an instruction compute something else, for all its users.
pub fn redefine(function: &mut Function, value: Value, op: Op, operands: &[Value]) {
    function[value].op = op;
    function[value].operands = operands.into();
}

/// For an instruction that now runs where it did not before.
pub fn drop_no_wrap(function: &mut Function, value: Value) {
    function[value].flags -= Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
}

/// What is known of an access this many bytes further on.
pub fn access_at(access: Access, offset: u64) -> Access {
    Access { align_log2: access.align_log2.min(offset.trailing_zeros() as u8), ..access }
}

/// The same bits as another scalar type of that width.
pub fn reinterpret(builder: &mut Builder, value: Value, to: Type) -> Value {
    match (builder.ty(value), to) {
        (from, _) if from == to => value,
        (Type::Pointer(_), _) => {
            let integer = builder.emit(Op::PointerToInt, Type::I64, &[value]);
            reinterpret(builder, integer, to)
        }
        (_, Type::Pointer(_)) => {
            let integer = reinterpret(builder, value, Type::I64);
            builder.emit(Op::IntToPointer, to, &[integer])
        }
        _ => builder.emit(Op::Bitcast, to, &[value]),
    }
}

/// Puts a new block on an edge.
pub fn split_edge(function: &mut Function, from: Block, index: usize) -> Block {
    let middle = function.add_block();
    let edge = std::mem::replace(&mut function[from].terminator.edges_mut()[index], Edge::new(middle, &[]));
    function[middle].terminator = Terminator::Jump(edge);
    function[middle].location = function[from].location;
    middle
}

/// Makes a branch always take one of its edges.
pub fn take_edge(function: &mut Function, block: Block, index: usize) {
    function[block].terminator = Terminator::Jump(function[block].terminator.edges()[index].clone());
}

/// Gives every loop a preheader and a single latch.
pub fn normalize_loops(function: &mut Function, analyses: &mut Analyses) -> Change {
    let (cfg, _, loops) = analyses.all(function);
    let mut changed = false;
    for current in loops.iter() {
        let header = loops.header(current);
        let (latches, entries): (SmallVec<[_; 2]>, SmallVec<[_; 2]>) =
            cfg.predecessors(header).iter().copied().partition(|&from| loops.contains(current, from));
        if loops.preheader(current, function, cfg).is_none() {
            gather_edges(function, &entries, header);
            changed = true;
        }
        if latches.len() > 1 {
            gather_edges(function, &latches, header);
            changed = true;
        }
    }
    if changed {
        analyses.clear();
    }
    Change::ControlFlow.when(changed)
}

/// Leads the edges from `sources` to `target` through one new block.
fn gather_edges(function: &mut Function, sources: &[Block], target: Block) {
    if let &[only] = sources {
        let index = usize::from(function[only].terminator.edges()[0].target != target);
        split_edge(function, only, index);
        return;
    }
    let middle = function.add_block();
    let params = function[target].params.clone();
    let args: Operands = params.iter().map(|&param| function.add_param(middle, function[param].ty)).collect();
    function[middle].terminator = Terminator::Jump(Edge { target, args });
    function[middle].location = function[target].location;
    sources.iter().for_each(|&source| redirect(function, source, target, middle));
}

/// Leads a block's edges to `old` to `new`, which takes the same parameters.
pub fn redirect(function: &mut Function, block: Block, old: Block, new: Block) {
    let edges = function[block].terminator.edges_mut().iter_mut();
    edges.filter(|edge| edge.target == old).for_each(|edge| edge.target = new);
}

/// Moves a block to the end of the only one that leads to it, which jumps there. The caller applies `substitution`.
pub fn absorb_successor(function: &mut Function, block: Block, substitution: &mut Substitution) {
    let Terminator::Jump(edge) = function[block].terminator.clone() else { return };
    let mut absorbed = std::mem::take(&mut function[edge.target]);
    absorbed.params.iter().zip(edge.args).for_each(|(&param, argument)| substitution.replace(param, argument));
    let data = &mut function[block];
    data.instructions.append(&mut absorbed.instructions);
    data.terminator = absorbed.terminator;
    data.location = absorbed.location;
}
