//! Loads. A gather is the last resort.
//!
//! | Addresses                        | Code                                             |
//! |----------------------------------|--------------------------------------------------|
//! | uniform                          | a scalar load                                    |
//! | consecutive                      | one load                                         |
//! | probably consecutive             | a test, then one load or a gather                |
//! | a few elements apart             | a few loads and permutes                         |
//! | anywhere in a small table        | permutes of the table                            |
//! | anywhere, for a row of elements  | a 16-byte load for each lane, then a transposition |
//!
//! No byte is read that could fault: only those of active lanes, those between them, and those in the same word.

use lanewright_ir::{IntCondition, Number, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::Widener;
use super::places::{LaneValues, Places, Row, full_or_masked, row_addresses, test_stride, transpose};
use crate::graph::{Node, Nodes};
use crate::vectorize::prepare::{Input, is_narrow_address};
use crate::vir::{Builder, Element, MAX_LANES, Ty, Vop};

/// The most vectors that are loaded and permuted in place of a gather.
pub const MOST_PERMUTES: u32 = 4;

impl Widener<'_> {
    pub(super) fn load(&mut self, value: Value) {
        let data = &self.region.function[value];
        let (Op::Load(access), pointer) = (data.op, data.operands[0]) else { return };
        let row = self.row(pointer, data.ty, access);
        // Each part's elements, one part after another.
        let loaded = if self.shape(pointer).is_uniform() {
            self.load_uniform(value, row)
        } else if let Some(size) = self.small_table(pointer, row) {
            self.look_up(pointer, row, size)
        } else {
            self.load_lanes(pointer, row)
        };
        let count = row.count as usize;
        let parts = |element: usize| {
            (0..self.gang.size()).map(|part| loaded[(part * count + element) % loaded.len()]).collect()
        };
        let mut elements: SmallVec<[Nodes; 4]> = (0..count).map(parts).collect();
        if data.ty.is_aggregate() {
            self.elements.insert(value, elements);
        } else {
            self.define(value, elements.remove(0));
        }
    }

    fn load_uniform(&mut self, value: Value, row: Row) -> Nodes {
        let (shape, pointer) = (self.shape(value), self.region.function[value].operands[0]);
        let count = self.distinct_parts(shape);
        let ty = if row.element.is_float() { Ty::Lanes(row.element) } else { Ty::Scalar(row.element) };
        let is_half = matches!(self.region.function[value].ty, Type::F16 | Type::Vector(Number::F16, _));
        let mut loaded = Nodes::new();
        for (part, places) in self.places(pointer, count).into_iter().enumerate() {
            // A vector with no lane on may have any address, so it reads the frame instead.
            let (active, harmless) = (self.is_active(part, count), self.builder.frame(0));
            let (first, _) = places.scattered(self.builder);
            let first = self.builder.select(active, first, harmless);
            for element in 0..row.count {
                let address = self.builder.with_constant(Op::Add, first, (element * row.bytes).into());
                let element = self.builder.add(Vop::Load(row.bytes as u8), ty, &[address]);
                loaded.push(if shape.is_varying() || is_half { self.builder.splat(element) } else { element });
            }
        }
        loaded
    }

    /// The size of the variable that `pointer` points into, if permutes can stand in for a gather from it.
    fn small_table(&self, pointer: Value, row: Row) -> Option<u32> {
        let (_, Input::Word { size, .. } | Input::Storage { size, .. }) = self.allocation(pointer)? else {
            return None;
        };
        let fits =
            |size: &u32| size.is_multiple_of(4) && (4..=MOST_PERMUTES * 4 * self.builder.target.lanes).contains(size);
        let shape = self.shape(pointer);
        let would_gather = shape.is_varying() && is_narrow_address(&self.region.function, pointer);
        size.filter(fits).filter(|_| would_gather && row.total() == 4 && row.count == 1 && row.align >= 4)
    }

    fn look_up(&mut self, pointer: Value, row: Row, size: u32) -> Nodes {
        let operands = &self.region.function[pointer].operands;
        let (start, lanes, parts) = (self.part(operands[0], 0), self.builder.target.lanes, self.gang.size());
        let load_piece = |first: u32| {
            let address = self.builder.with_constant(Op::Add, start, (4 * first).into());
            let present = self.builder.constant(Ty::Mask, (1 << (size / 4 - first).min(lanes)) - 1);
            (first, self.builder.add(Vop::LoadLanes(4), Ty::Lanes(row.element), &[address, present]))
        };
        let pieces: SmallVec<[(u32, Node); 4]> = (0..size / 4).step_by(lanes as usize).map(load_piece).collect();
        let look_up_part = |part: usize| {
            let offsets = self.lanes(operands[1], part);
            let builder = &mut *self.builder;
            let (indices, nothing) =
                (builder.with_constant(Op::LShr, offsets, 2), builder.undef(Ty::Lanes(row.element)));
            pieces.iter().fold(nothing, |earlier, &(first, piece)| {
                let picked = builder.add(Vop::Permute, Ty::Lanes(row.element), &[piece, indices]);
                let is_here = builder.compare_constant(IntCondition::SignedGt, indices, i64::from(first) - 1);
                builder.select(is_here, picked, earlier)
            })
        };
        (0..parts).map(look_up_part).collect()
    }

    fn load_lanes(&mut self, pointer: Value, row: Row) -> Nodes {
        let (places, likely) = (self.places(pointer, self.gang.size()), self.likely_consecutive(pointer, row));
        let masks = &self.mask.parts;
        let Some(stride) = likely else { return load_gang(self.builder, row, &places, masks) };
        let (holds, strided) = test_stride(self.builder, &places, masks, stride);
        self.builder.choose(
            holds,
            true,
            |builder| load_gang(builder, row, &strided, masks),
            |builder| load_gang(builder, row, &places, masks),
        )
    }
}

fn load_gang(builder: &mut Builder, row: Row, places: &[Places], masks: &[Node]) -> Nodes {
    let load_parts = |builder: &mut Builder, masks: &[Node]| {
        let mut loaded = Nodes::new();
        for part in 0..places.len() {
            // Vectors of different rows often read the same addresses.
            let elements = match (0..part).find(|&other| (places[other], masks[other]) == (places[part], masks[part])) {
                Some(same) => loaded[same * row.count as usize..][..row.count as usize].into(),
                None => load_row(builder, row, places[part], masks[part]),
            };
            loaded.extend(elements);
        }
        loaded
    };
    if gains_from_full_mask(builder, row, places[0]) {
        full_or_masked(builder, masks, load_parts)
    } else {
        load_parts(builder, masks)
    }
}

fn gains_from_full_mask(builder: &Builder, row: Row, places: Places) -> bool {
    let consecutive = places.stride() == Some(row.total().into());
    if row.is_split_at(places) {
        let short = row.bytes < 4 && places.stride() == Some(row.bytes.into());
        return is_permutable(row, places) || (short && !builder.target.native_masks);
    }
    let is_fused = row.bytes < 4 || (row.total() == 8 && consecutive);
    !is_fused || gains_from_full_mask(builder, row.fused(), places)
}

fn is_permutable(row: Row, places: Places) -> bool {
    let few_apart = |stride: i64| stride != 4 && stride % 4 == 0 && stride.unsigned_abs() <= (4 * MOST_PERMUTES).into();
    row.bytes == 4 && places.stride().is_some_and(few_apart)
}

fn load_row(builder: &mut Builder, row: Row, places: Places, mask: Node) -> Nodes {
    let (whole, full) = (!row.is_split_at(places), builder.is_full(mask));
    if whole && row.bytes < 4 {
        let words = load_row(builder, row.fused(), places, mask);
        let starts = (0..row.total()).step_by(row.bytes as usize);
        starts.map(|start| builder.with_constant(Op::LShr, words[start as usize / 4], (start % 4 * 8).into())).collect()
    } else if whole && row.total() == 8 && (places.stride() == Some(8) || !full) {
        let fused = load_element(builder, row.fused(), places, mask);
        let (low, high) = builder.halves(fused);
        smallvec![builder.bitcast(row.element, low), builder.bitcast(row.element, high)]
    } else if whole && full {
        let addresses = row_addresses(builder, row, places);
        let load = |rows: &Nodes| builder.add(Vop::LoadRows(row.total() as u8), Ty::Lanes(row.element), rows);
        let vectors: Nodes = addresses.iter().map(load).collect();
        transpose(builder, &vectors)[..row.count as usize].into()
    } else {
        let load = |index: u32| {
            let places = places.plus(builder, index * row.bytes);
            load_element(builder, row.single(), places, mask)
        };
        (0..row.count).map(load).collect()
    }
}

fn load_element(builder: &mut Builder, row: Row, places: Places, mask: Node) -> Node {
    let (ty, full) = (Ty::Lanes(row.element), builder.is_full(mask));
    match places {
        Places::Strided { first, stride }
            if stride == row.bytes.into() && (row.bytes >= 4 || full || builder.target.native_masks) =>
        {
            builder.add(Vop::LoadLanes(row.bytes as u8), ty, &[first, mask])
        }
        Places::Strided { first, stride } if full && is_permutable(row, places) => {
            load_and_permute(builder, row, first, stride / 4)
        }
        _ if row.bytes >= 4 => {
            let (base, offsets) = places.scattered(builder);
            builder.add(Vop::Gather, ty, &[base, offsets, mask])
        }
        _ if row.align >= row.bytes => gather_from_words(builder, places, mask),
        _ => {
            let (addresses, results) =
                (places.by_lane(builder, row.frame), LaneValues::results(Element::I32, row.frame.scratch(1)));
            builder.each_lane(mask, &[], |builder, lane, _| {
                let address = addresses.get(builder, lane);
                let loaded = builder.add(Vop::Load(row.bytes as u8), Ty::I32, &[address]);
                results.set(builder, lane, loaded);
                Nodes::new()
            });
            results.vector(builder)
        }
    }
}

/// Loads all from the lowest lane's element to the highest's, which are `step` elements apart, and picks them out.
fn load_and_permute(builder: &mut Builder, row: Row, first: Node, step: i64) -> Node {
    let (ty, lanes) = (Ty::Lanes(row.element), i64::from(builder.target.lanes));
    let (lowest, highest) = ((step * (lanes - 1)).min(0), (step * (lanes - 1)).max(0));
    let mut result = builder.undef(ty);
    for start in (lowest..=highest).step_by(lanes as usize) {
        let start = start.min(highest + 1 - lanes);
        let index_of = |lane: i64| Some(lane * step - start).filter(|index| (0..lanes).contains(index));
        let address = builder.with_constant(Op::Add, first, 4 * start);
        let indices: [u8; MAX_LANES] = std::array::from_fn(|lane| index_of(lane as i64).unwrap_or(0) as u8);
        let (piece, indices) = (
            builder.load_vector(row.element, address),
            builder.add(Vop::Pattern(indices), Ty::Lanes(Element::I32), &[]),
        );
        let picked = builder.add(Vop::Permute, ty, &[piece, indices]);
        let here =
            builder.constant(Ty::Mask, (0..lanes).filter(|&lane| index_of(lane).is_some()).map(|lane| 1 << lane).sum());
        result = builder.select(here, picked, result);
    }
    result
}

/// There is no gather of bytes, so this gathers the aligned words that hold them. Those cannot cross a page.
fn gather_from_words(builder: &mut Builder, places: Places, mask: Node) -> Node {
    let (base, offsets) = places.scattered(builder);
    let wide = builder.ty(offsets).element().is_wide();
    let (aligned_base, excess) = (builder.with_constant(Op::And, base, !3), builder.with_constant(Op::And, base, 3));
    let excess = if wide { excess } else { builder.convert(Op::Trunc, Element::I32, excess) };
    let excess = builder.splat(excess);
    let offsets = builder.binary(Op::Add, offsets, excess);
    let word_offsets = builder.with_constant(Op::And, offsets, !3);
    let words = builder.add(Vop::Gather, Ty::Lanes(Element::I32), &[aligned_base, word_offsets, mask]);
    let offsets = if wide { builder.convert(Op::Trunc, Element::I32, offsets) } else { offsets };
    let bit_offsets = builder.with_constant(Op::Shl, offsets, 3);
    builder.compute(Op::LShr, &[words, bit_offsets])
}
