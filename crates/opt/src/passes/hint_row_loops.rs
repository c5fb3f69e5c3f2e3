//! `hint-row-loops`: asks for a loop to be unrolled if each work-item walks along a row of its own in it.
//!
//! ```text
//! head(k):                                   head(k): unroll 4
//!     load a + (id * n + k) * 4       =>         load a + (id * n + k) * 4
//! ```
//!
//! On a CPU each such load is a gather. Four trips together read 16 neighbouring bytes for each lane, which is one
//! plain load a lane and a transposition. A hint never changes what a kernel means, so a wrong guess costs only size.

use lanewright_ir::{Block, Function, Op, Unroll, Value};

use crate::Error;
use crate::analysis::{Loops, Uniformity, instructions, passed_to};
use crate::pass::{Change, Context};

const ROW_BYTES: u32 = 16;
/// In a larger loop the loads matter less, and the copies cost more.
const MOST_INSTRUCTIONS: usize = 48;
/// Of all the copies. Short elements that would take more are read a word at a time.
const MOST_COPIED: usize = 320;
/// How many operations deep an address is taken apart.
const MOST_DEPTH: u32 = 10;

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let loops = context.analyses.loops(function);
    let mut hints = Vec::new();
    for id in loops.iter() {
        let header = loops.header(id);
        // One block, or a test and a body.
        let blocks @ ([_] | [_, _]) = loops.blocks(id) else { continue };
        let size = instructions(function, blocks).count();
        if function[header].unroll != Unroll::Unspecified || size > MOST_INSTRUCTIONS {
            continue;
        }
        let (latch, uniformity) = (blocks[blocks.len() - 1], context.uniformity(function));
        let mut entries = context.analyses.cfg(function).predecessors(header).iter().filter(|&&block| block != latch);
        let Some(&entry) = entries.next() else { continue };
        let walk = Walk { function, loops, uniformity, header, entry, latch };
        let Some(load) = instructions(function, blocks).find(|&value| walk.is_along_a_row(value)) else { continue };
        let location = function[load].location;
        let mut tests = blocks.iter().filter_map(|&block| function[block].terminator.operand());
        if tests.all(|test| walk.is_made_of_ids(test, MOST_DEPTH)) {
            let element = function[load].ty.bytes();
            let piece = if size * (ROW_BYTES / element) as usize <= MOST_COPIED { ROW_BYTES } else { 4 };
            context
                .remarks
                .did(location, format_args!("unrolls this loop, to read each work-item's row {piece} bytes at a time"));
            hints.push((header, piece / element));
        } else {
            context.remarks.declined(location, "the work-items' rows differ in length");
        }
    }
    hints.iter().for_each(|&(header, count)| function[header].unroll = Unroll::Times(count));
    Ok(Change::Values.when(!hints.is_empty()))
}

struct Walk<'a> {
    function: &'a Function,
    loops: &'a Loops,
    uniformity: &'a Uniformity,
    header: Block,
    entry: Block,
    latch: Block,
}

/// What an address does.
#[derive(Default)]
struct Motion {
    bytes_per_trip: i64,
    /// Neighbouring work-items' addresses are more than a row's piece apart.
    lanes_are_far: bool,
}

impl Walk<'_> {
    fn is_uniform(&self, value: Value) -> bool {
        self.uniformity.at(self.loops, value, self.header).is_uniform()
    }

    /// Rows whose bounds come from ids, not from data, mostly have one length.
    fn is_made_of_ids(&self, value: Value, depth: u32) -> bool {
        let data = &self.function[value];
        let is_part = |&part: &Value| depth > 0 && self.is_made_of_ids(part, depth - 1);
        match data.op {
            _ if self.is_uniform(value) => true,
            Op::Param => self.step(value).and(self.passed(self.entry, value)).is_some_and(|first| is_part(&first)),
            op => op.is_pure() && data.operands.iter().all(is_part),
        }
    }

    fn is_along_a_row(&self, value: Value) -> bool {
        let (data, mut motion) = (&self.function[value], Motion::default());
        data.op.is_plain_load()
            && matches!(data.ty.bytes(), 1 | 2 | 4 | 8)
            && self.add_term(&mut motion, data.operands[0], 1, MOST_DEPTH).is_some()
            && motion.lanes_are_far
            && motion.bytes_per_trip == data.ty.bytes().into()
    }

    fn add_term(&self, motion: &mut Motion, term: Value, scale: i64, depth: u32) -> Option<()> {
        let (data, depth) = (&self.function[term], depth.checked_sub(1)?);
        let constant = data.operands.get(1).and_then(|&operand| self.function.as_signed_constant(operand));
        match (data.op, constant) {
            (Op::Add | Op::Offset | Op::SExt | Op::ZExt | Op::Trunc, _) => {
                return data.operands.iter().try_for_each(|&operand| self.add_term(motion, operand, scale, depth));
            }
            (Op::Mul, Some(factor)) => {
                return self.add_term(motion, data.operands[0], scale.checked_mul(factor)?, depth);
            }
            (Op::Shl, Some(count @ 0..32)) => {
                return self.add_term(motion, data.operands[0], scale.checked_mul(1 << count)?, depth);
            }
            (Op::Param, _) if self.function[self.header].params.contains(&term) => {
                motion.bytes_per_trip = motion.bytes_per_trip.checked_add(scale.checked_mul(self.step(term)?)?)?;
                return self.add_term(motion, self.passed(self.entry, term)?, scale, depth);
            }
            _ if self.is_uniform(term) => {}
            (Op::WorkItem(..), _) => motion.lanes_are_far |= scale.unsigned_abs() > ROW_BYTES.into(),
            (op, _) => motion.lanes_are_far |= matches!(op, Op::Mul | Op::Load(_)),
        }
        Some(())
    }

    /// What a block passes to a parameter of the header.
    fn passed(&self, source: Block, param: Value) -> Option<Value> {
        passed_to(self.function, source, self.header, param)
    }

    fn step(&self, counter: Value) -> Option<i64> {
        let next = &self.function[self.passed(self.latch, counter)?];
        (matches!(next.op, Op::Add | Op::Offset) && next.operands[0] == counter)
            .then(|| self.function.as_signed_constant(next.operands[1]))?
    }
}
