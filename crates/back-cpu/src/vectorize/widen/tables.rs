//! Loads from a small table, by permuting the whole table's words.

use lanewright_ir::{IntCondition, Op};

use super::places::Row;
use super::windows::element_in;
use crate::graph::Node;
use crate::vectorize::regions::Table;
use crate::vir::{Builder, Element, Ty, Vop};

/// The elements at `base` plus `offsets`, which lie in `table`.
pub fn look_up(builder: &mut Builder, row: Row, table: Table, base: Node, offsets: Node) -> Node {
    let start = builder.with_constant(Op::Add, base, table.start.into());
    let offsets = builder.with_constant(Op::Sub, offsets, table.start.into());
    let indices = builder.with_constant(Op::LShr, offsets, 2);
    let words = pick(builder, (start, table.words), (0, table.words.next_power_of_two()), indices);
    element_in(builder, row, words, offsets)
}

/// The word at each index, of those that are among the `count` from `first` on.
fn pick(builder: &mut Builder, (start, words): (Node, u32), (first, count): (u32, u32), indices: Node) -> Node {
    let (ty, lanes, half) = (Ty::Lanes(Element::I32), builder.target.lanes, count / 2);
    let piece = |builder: &mut Builder, first: u32| {
        let address = builder.with_constant(Op::Add, start, (4 * first).into());
        let present = builder.constant(Ty::Mask, (1 << (words - first).min(lanes)) - 1);
        builder.add(Vop::LoadLanes(4), ty, &[address, present])
    };
    if count <= lanes {
        let piece = piece(builder, first);
        builder.add(Vop::Permute, ty, &[piece, indices])
    } else if first + half >= words {
        pick(builder, (start, words), (first, half), indices)
    } else if half == lanes {
        let pieces = [first, first + half].map(|first| piece(builder, first));
        builder.permute_two(pieces, indices)
    } else {
        let [low, high] = [first, first + half].map(|first| pick(builder, (start, words), (first, half), indices));
        let bit = builder.with_constant(Op::And, indices, half.into());
        let is_high = builder.compare_constant(IntCondition::Ne, bit, 0);
        builder.select(is_high, high, low)
    }
}
