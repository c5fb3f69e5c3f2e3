//! Loads whose lanes all lie between the first and the last, within two vectors: two masked loads and a permute.
//!
//! Nothing is read outside the words from the lowest lane's to the highest one's.

use lanewright_ir::{IntCondition, Op};
use smallvec::SmallVec;

use super::places::{Places, Row, offset_by};
use crate::graph::{Node, Nodes};
use crate::vir::{Builder, Element, Ty, Vop};

const WORDS: Ty = Ty::Lanes(Element::I32);

/// Each element must lie within one word. Each also takes a permute, so a long row is better transposed.
pub fn suit(row: Row) -> bool {
    row.align >= row.bytes && row.bytes <= 4 && row.count <= 4
}

/// Loads through windows if every lane is on and within its vector's, and else as `otherwise` does.
pub fn load(
    builder: &mut Builder,
    row: Row,
    places: &[Places],
    masks: &[Node],
    otherwise: impl FnOnce(&mut Builder) -> Nodes,
) -> Nodes {
    let windows: SmallVec<[Window; 4]> = places.iter().map(|&places| Window::around(builder, row, places)).collect();
    let usable: Nodes =
        windows.iter().zip(masks).map(|(window, &mask)| builder.binary(Op::And, mask, window.is_inside)).collect();
    let all = builder.all(&usable);
    let through = |builder: &mut Builder| windows.iter().flat_map(|window| window.load(builder, row)).collect();
    builder.choose(all, false, through, otherwise)
}

/// Each but the base has a value for every lane.
struct Window {
    base: Node,
    /// The offset of its first word.
    start: Node,
    /// From there to the highest lane, and to each lane.
    span: Node,
    distances: Node,
    is_inside: Node,
}

impl Window {
    fn around(builder: &mut Builder, row: Row, places: Places) -> Window {
        let (lanes, (base, offsets)) = (i64::from(builder.target.lanes), places.scattered(builder));
        let (base, offsets) = if row.bytes < 4 { from_aligned_base(builder, base, offsets) } else { (base, offsets) };
        let [first, last] = [0, lanes - 1].map(|lane| {
            let lane = builder.constant(WORDS, lane);
            builder.add(Vop::Permute, WORDS, &[offsets, lane])
        });
        let [low, high] = [Op::SMin, Op::SMax].map(|op| builder.compute(op, &[first, last]));
        let start = if row.bytes < 4 { builder.with_constant(Op::And, low, !3) } else { low };
        let [span, distances] = [high, offsets].map(|offsets| builder.binary(Op::Sub, offsets, start));
        let room = builder.constant(WORDS, 8 * lanes - i64::from(row.total()));
        let reach = builder.compute(Op::UMin, &[span, room]);
        let is_inside = builder.compare(IntCondition::UnsignedLe, distances, reach);
        Window { base, start, span, distances, is_inside }
    }

    fn load(&self, builder: &mut Builder, row: Row) -> Nodes {
        let start = builder.add(Vop::First, Ty::I32, &[self.start]);
        let start = offset_by(builder, self.base, start);
        let pieces = [0, 4 * i64::from(builder.target.lanes)].map(|piece| {
            let address = builder.with_constant(Op::Add, start, piece);
            let words = builder.add(Vop::Ramp { start: piece - i64::from(row.total()), step: 4 }, WORDS, &[]);
            let wanted = builder.compare(IntCondition::SignedLt, words, self.span);
            builder.add(Vop::LoadLanes(4), WORDS, &[address, wanted])
        });
        let element = |index: u32| {
            let distances = builder.with_constant(Op::Add, self.distances, (index * row.bytes).into());
            let indices = builder.with_constant(Op::LShr, distances, 2);
            let words = builder.permute_two(pieces, indices);
            element_in(builder, row, words, distances)
        };
        (0..row.count).map(element).collect()
    }
}

/// The same addresses, from a base that is a multiple of four.
pub fn from_aligned_base(builder: &mut Builder, base: Node, offsets: Node) -> (Node, Node) {
    let wide = builder.ty(offsets).element().is_wide();
    let (aligned, excess) = (builder.with_constant(Op::And, base, !3), builder.with_constant(Op::And, base, 3));
    let excess = if wide { excess } else { builder.convert(Op::Trunc, Element::I32, excess) };
    let excess = builder.splat(excess);
    (aligned, builder.binary(Op::Add, offsets, excess))
}

/// The element that starts at each of `offsets`, from the aligned word that holds it.
pub fn element_in(builder: &mut Builder, row: Row, words: Node, offsets: Node) -> Node {
    if row.bytes == 4 {
        return builder.bitcast(row.element, words);
    }
    let bit_offsets = builder.with_constant(Op::Shl, offsets, 3);
    builder.compute(Op::LShr, &[words, bit_offsets])
}
