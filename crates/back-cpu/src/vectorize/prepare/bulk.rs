//! Turns `Copy` and `Zero` into loops.
//!
//! ```text
//! zero p, 4000      =>      loop(at = 0): store p + at, 0; at += 4; while at != 4000
//! ```
//!
//! The step is the size that the variable's other accesses have, so that it can still be interleaved.

use lanewright_ir::{Access, Block, Builder, Cfg, Edge, Function, IntCondition, Op, Terminator, Type, Value};
use lanewright_opt::analysis::{Origin, Origins};

use super::private;
use crate::vectorize::split::split_at;

pub fn expand(function: &mut Function) {
    let is_bulk = |function: &Function, value: Value| matches!(function[value].op, Op::Copy(..) | Op::Zero(..));
    if !function.blocks.values().flat_map(|block| &block.instructions).any(|&value| is_bulk(function, value)) {
        return;
    }
    let cfg = Cfg::new(function);
    let origins = Origins::new(function, &cfg);
    let element_sizes = private::element_sizes(function, &cfg, &origins);
    for (before, value, after) in split_at(function, is_bulk) {
        let (Op::Copy(access, size) | Op::Zero(access, size)) = function[value].op else { continue };
        let usual = function[value].operands.iter().find_map(|&pointer| match origins.of(pointer) {
            Origin::Slot(slot) => element_sizes[slot].bytes(),
            _ => None,
        });
        let step = usual.unwrap_or(4).min(1 << size.trailing_zeros().min(3));
        if size > 0 {
            insert_loop(
                function,
                (before, after),
                value,
                Access { align_log2: access.align_log2.min(step.ilog2() as u8), ..access },
                (step, size),
            );
        }
    }
}

fn insert_loop(
    function: &mut Function,
    (before, after): (Block, Block),
    bulk: Value,
    access: Access,
    (step, size): (u32, u32),
) {
    let (pointers, location) = (function[bulk].operands.clone(), function[bulk].location);
    let (body, ty) = (function.add_block(), Type::integer(8 * step).unwrap_or(Type::I8));
    let (at, start, end) = (
        function.add_param(body, Type::I64),
        function.constant(Type::I64, 0),
        function.constant(Type::I64, size.into()),
    );
    function[before].terminator = Terminator::Jump(Edge::new(body, &[start]));
    let mut builder = Builder { function, block: body, location };
    let value = match pointers.get(1) {
        Some(&source) => {
            let source = builder.binary(Op::Offset, source, at);
            builder.load(ty, source, access)
        }
        None => builder.constant(ty, 0),
    };
    let destination = builder.binary(Op::Offset, pointers[0], at);
    builder.store(destination, value, access);
    let next = builder.binary_constant(Op::Add, at, step.into());
    let more = builder.icmp(IntCondition::Ne, next, end);
    builder.terminate(Terminator::Branch(more, [Edge::new(body, &[next]), Edge::new(after, &[])]));
}
