//! Accesses whose lanes lie a few bytes apart, as whole vectors over their span and permutes.
//!
//! All lanes are on. Nothing before the first lane's bytes or after the last one's is touched.

use lanewright_ir::Op;
use smallvec::SmallVec;

use super::places::{Places, Row};
use crate::graph::{Node, Nodes};
use crate::vir::{Builder, Element, MAX_LANES, Target, Ty, Vop};

/// The greatest distance between lanes, in bytes.
const MOST_STRIDE: u64 = 16;
const WORDS: Ty = Ty::Lanes(Element::I32);

pub fn can_load(target: Target, row: Row, places: Places) -> bool {
    let is_near = |stride: i64| {
        (1..=MOST_STRIDE).contains(&stride.unsigned_abs())
            && stride % i64::from(row.bytes) == 0
            && stride != row.bytes.into()
    };
    // Permutes of one vector at a time cost more than transposing the rows.
    let is_cheap = row.count == 1 || row.bytes < 4 || target.native_masks;
    row.bytes <= 4 && is_cheap && places.stride().is_some_and(is_near)
}

pub fn load(builder: &mut Builder, row: Row, first: Node, stride: i64) -> Nodes {
    let lanes = i64::from(builder.target.lanes);
    let last = stride * (lanes - 1);
    let (lowest, end) = (last.min(0), last.max(0) + i64::from(row.total()));
    let length = (4 * lanes).min((end - lowest) & !3);
    let starts: SmallVec<[i64; 4]> = (lowest..end).step_by(length as usize).map(|at| at.min(end - length)).collect();
    let present = builder.constant(Ty::Mask, (1 << (length / 4)) - 1);
    let load_window = |&start: &i64| {
        let address = builder.with_constant(Op::Add, first, start);
        builder.add(Vop::LoadLanes(4), WORDS, &[address, present])
    };
    let windows: Nodes = starts.iter().map(load_window).collect();
    let element = |index: u32| {
        // The window that has a lane's element, and the element's byte in it.
        let place = |lane: usize| {
            let at = lane as i64 * stride + i64::from(index * row.bytes);
            let window = ((at - lowest) / length) as usize;
            (window, (at - starts[window]) as usize)
        };
        let words = select_words(builder, &windows, |lane| (place(lane).0, place(lane).1 / 4));
        let shifted = shift_each(builder, Op::LShr, words, |lane| place(lane).1 % 4 * 8);
        builder.bitcast(row.element, shifted)
    };
    (0..row.count).map(element).collect()
}

/// Whether rows that follow each other without a gap are best stored as whole vectors.
pub fn can_store(target: Target, row: Row, places: Places) -> bool {
    places.stride() == Some(row.total().into())
        && (row.total() == 3 || (row.bytes == 4 && row.count > 2 && target.native_masks))
}

/// `words` has the row's 32-bit elements, or its three bytes as one.
pub fn store(builder: &mut Builder, row: Row, first: Node, words: &[Node]) {
    let lanes = builder.target.lanes as usize;
    let words: Nodes = words.iter().map(|&word| builder.bitcast(Element::I32, word)).collect();
    if row.total() == 3 {
        let [low, high] = [0, 1].map(|next| select_words(builder, &words, |at| (0, (4 * at / 3 + next) % lanes)));
        let low = shift_each(builder, Op::LShr, low, |at| at % 3 * 8);
        let high = shift_each(builder, Op::Shl, high, |at| 24 - at % 3 * 8);
        let (packed, present) =
            (builder.binary(Op::Or, low, high), builder.constant(Ty::Mask, (1 << (3 * lanes / 4)) - 1));
        builder.add(Vop::StoreLanes(4), Ty::Void, &[first, packed, present]);
        return;
    }
    for start in (0..words.len() * lanes).step_by(lanes) {
        let vector = select_words(builder, &words, |at| ((start + at) % words.len(), (start + at) / words.len()));
        let address = builder.with_constant(Op::Add, first, 4 * start as i64);
        builder.store_vector(address, vector);
    }
}

fn pattern(builder: &mut Builder, number: impl Fn(usize) -> usize) -> Node {
    let lanes = builder.target.lanes as usize;
    let numbers: [u8; MAX_LANES] = std::array::from_fn(|lane| number(lane % lanes) as u8);
    match numbers.iter().all(|&other| other == numbers[0]) {
        true => builder.constant(WORDS, numbers[0].into()),
        false => builder.add(Vop::Pattern(numbers), WORDS, &[]),
    }
}

pub fn shift_each(builder: &mut Builder, op: Op, words: Node, count: impl Fn(usize) -> usize) -> Node {
    let counts = pattern(builder, count);
    builder.binary(op, words, counts)
}

/// A vector whose every lane comes from the vector and the lane that `source` names.
fn select_words(builder: &mut Builder, vectors: &[Node], source: impl Fn(usize) -> (usize, usize)) -> Node {
    let (lanes, together) = (builder.target.lanes as usize, if builder.target.native_masks { 2 } else { 1 });
    let indices = pattern(builder, |lane| source(lane).0 % together * lanes + source(lane).1);
    let nothing = builder.undef(WORDS);
    vectors.chunks(together).enumerate().fold(nothing, |earlier, (index, chunk)| {
        let picked = match *chunk {
            [a, b] => builder.permute_two([a, b], indices),
            _ => builder.add(Vop::Permute, WORDS, &[chunk[0], indices]),
        };
        let here = (0..lanes).filter(|&lane| source(lane).0 / together == index).map(|lane| 1 << lane).sum();
        let here = builder.constant(Ty::Mask, here);
        builder.select(here, picked, earlier)
    })
}
