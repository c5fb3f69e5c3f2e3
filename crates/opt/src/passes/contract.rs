//! `contract`: takes the liberties that change how floats round. It fuses a multiplication with an addition where both
//! allow it, and under unsafe math multiplies by a reciprocal that several divisions, or several trips, can share.
//!
//! ```text
//!     p = fmul contract a, b
//!     s = fadd contract p, c     =>        s = fma a, b, c
//! ```

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Flags, Function, Op, Value, float_bits};

use crate::Error;
use crate::analysis::{Loops, defining_blocks, instructions, use_counts};
use crate::edit::{redefine, rewrite_block};
use crate::pass::{Change, Context};

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let cfg = context.analyses.cfg(function);
    let mut divisions = SecondaryMap::new();
    let mut has_work = false;
    for data in instructions(function, cfg.order()).map(|value| &function[value]) {
        if data.op == Op::FDiv && data.flags.contains(Flags::UNSAFE_MATH) {
            divisions[data.operands[1]] += 1;
        }
        has_work |= data.op == Op::FMul && data.flags.contains(Flags::CONTRACT);
    }
    if !has_work && divisions.is_empty() {
        return Ok(Change::Nothing);
    }
    let (homes, uses) = (defining_blocks(function, cfg), use_counts(function, cfg));
    let mut contraction = Contraction { loops: context.analyses.loops(function), homes, uses, divisions };
    let mut changed = false;
    for &block in cfg.order() {
        rewrite_block(function, block, |builder, value| {
            let fused = contraction.fuse(builder, value).map(|()| "fused a multiplication with an addition");
            let divided = || contraction.use_reciprocal(builder, value).map(|()| "multiplies by a shared reciprocal");
            if let Some(message) = fused.or_else(divided) {
                context.remarks.did(builder.location, message);
                changed = true;
            }
            true
        });
    }
    Ok(Change::Values.when(changed))
}

struct Contraction<'a> {
    loops: &'a Loops,
    homes: SecondaryMap<Value, Option<Block>>,
    uses: SecondaryMap<Value, u32>,
    /// How many unsafe divisions have each divisor.
    divisions: SecondaryMap<Value, u32>,
}

impl Contraction<'_> {
    fn is_in_same_loop(&self, value: Value, block: Block) -> bool {
        self.homes[value].and_then(|home| self.loops.innermost(home)) == self.loops.innermost(block)
    }

    fn fuse(&mut self, builder: &mut Builder, value: Value) -> Option<()> {
        let function = &*builder.function;
        let data = &function[value];
        let (op @ (Op::FAdd | Op::FSub), &[a, b]) = (data.op, &data.operands[..]) else { return None };
        // A product less itself must stay zero.
        if !data.flags.contains(Flags::CONTRACT) || a == b {
            return None;
        }
        let is_fusable = |&term: &Value| {
            function[term].op == Op::FMul
                && function[term].flags.contains(Flags::CONTRACT)
                && self.is_in_same_loop(term, builder.block)
        };
        let product = [a, b].into_iter().filter(is_fusable).min_by_key(|&term| self.uses[term])?;
        let mut operands =
            [function[product].operands[0], function[product].operands[1], if product == a { b } else { a }];
        if op == Op::FSub {
            let negated = if product == a { 2 } else { 0 };
            operands[negated] = builder.unary(Op::FNeg, operands[negated]);
        }
        self.uses[product] -= 1;
        let flags = builder.function[product].flags;
        builder.function[value].flags &= flags;
        redefine(builder.function, value, Op::Fma, &operands);
        Some(())
    }

    fn use_reciprocal(&self, builder: &mut Builder, value: Value) -> Option<()> {
        let data = builder.function[value].clone();
        let (Op::FDiv, &[a, b]) = (data.op, &data.operands[..]) else { return None };
        let is_shared = self.divisions[b] > 1
            || builder.function.as_constant(b).is_some()
            || !self.is_in_same_loop(b, builder.block);
        if !data.flags.contains(Flags::UNSAFE_MATH) || !is_shared {
            return None;
        }
        // The reciprocal is an exact division, so that this pass leaves it alone when it meets it again.
        let one = builder.constant(data.ty, float_bits(data.ty, 1.0));
        let reciprocal = builder.binary(Op::FDiv, one, b);
        redefine(builder.function, value, Op::FMul, &[a, reciprocal]);
        Some(())
    }
}
